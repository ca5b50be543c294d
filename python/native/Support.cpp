// The extension's entry point, and its errors.

#include "Support.h"
#include "sarek-c/Engine.h"

#include <cstring>

namespace sarek::python {

nb::object importFrom(const char *module, const char *name) {
  // An import may run hooks and switch threads, which would deadlock while a
  // static is initialized. The package has imported these modules already.
  nb::str path(("sarek." + std::string(module)).c_str());
  nb::object found =
      nb::borrow(PyDict_GetItem(PyImport_GetModuleDict(), path.ptr()));
  return (found.is_valid() ? found : nb::module_::import_(path)).attr(name);
}

std::string spell(nb::handle object) {
  nb::object brief = nb::module_::import_("reprlib").attr("repr")(object);
  return nb::str(brief).c_str();
}

const SarekType *parseType(const char *text) {
  return produce<const SarekType *>(sarekTypeParse, text);
}

void setError(const cxx::Error &failure) {
  if (failure.code() == SAREK_ERROR_CANCELLED && PyErr_CheckSignals() != 0)
    return;
  const char *name = "LaunchError";
  if (failure.code() == SAREK_ERROR_COMPILE ||
      failure.code() == SAREK_ERROR_UNSUPPORTED)
    name = "CompileError";
  else if (failure.code() == SAREK_ERROR_FAULT)
    name = "KernelError";
  else if (failure.code() == SAREK_ERROR_DRIVER ||
           failure.code() == SAREK_ERROR_INTERNAL ||
           failure.code() == SAREK_ERROR_CANCELLED)
    name = "Error";
  // Messages quote files, which may be in any encoding.
  nb::object message = nb::steal(PyUnicode_DecodeUTF8(
      failure.what(), std::strlen(failure.what()), "replace"));
  PyErr_SetObject(importFrom("errors", name).ptr(),
                  importFrom("errors", "with_carets")(message).ptr());
}

static void translate(const std::exception_ptr &thrown, void *) {
  try {
    std::rethrow_exception(thrown);
  } catch (const cxx::Error &failure) {
    setError(failure);
  }
}

} // namespace sarek::python

NB_MODULE(_native, module) {
  using namespace sarek::python;
  // Caches of types and devices last as long as the process.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.attr("version") = sarekVersion();
  bindTypes(module);
  bindDevices(module);
  bindVectors(module);
  bindModules(module);
  bindKernels(module);
  bindLaunches(module);
  bindOverlaps(module);
  bindTraces(module);
  bindProcess(module);
  watchInterrupts();
}
