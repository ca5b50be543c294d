// Errors, ownership and the GIL: what every file of the extension needs.

#ifndef SAREK_PYTHON_SUPPORT_H
#define SAREK_PYTHON_SUPPORT_H

#include "sarek-abi/StridedView.h"
#include "sarek-runtime/Cxx.h"

#include <nanobind/nanobind.h>

namespace sarek::python {

namespace nb = nanobind;
using abi::SmallVector;
using cxx::check;
using cxx::Owned;
using cxx::produce;

/// It becomes one of Sarek's Python exceptions, and may be thrown without the
/// GIL.
inline cxx::Error makeError(SarekErrorCode code, const std::string &message) {
  return cxx::Error(sarekErrorCreate(code, message.c_str()));
}

/// Makes the error Python's current exception.
void setError(const cxx::Error &failure);

/// Raises a LaunchError.
[[noreturn]] inline void refuse(const std::string &message) {
  throw makeError(SAREK_ERROR_ARGUMENT, message);
}

/// An attribute of the module `sarek.MODULE`.
nb::object importFrom(const char *module, const char *name);
/// Python's `repr`, cut to fit in a message.
std::string spell(nb::handle object);
nb::tuple toTuple(const auto &range) {
  nb::list items;
  for (const auto &item : range)
    items.append(item);
  return nb::tuple(items);
}
const SarekType *parseType(const char *text);

/// Lets other Python threads run while it exists.
class Unlocked {
public:
  enum class Purpose : uint8_t {
    /// A fork and the exit wait for it, and it does not start during a fork.
    Call,
    /// They wait for this too, but it starts even during a fork: the collector
    /// may run it while its thread has a lock that the fork needs.
    Free,
    /// It does not enter the engine.
    Wait
  };

  explicit Unlocked(Purpose purpose = Purpose::Call);
  Unlocked(const Unlocked &) = delete;
  ~Unlocked();

private:
  bool isCounted;
  PyThreadState *state;
};

/// Calls a function of the C API without the GIL, and throws its error. If
/// there is a `Result`, the function's last parameter receives it.
template <typename Result = void>
Result callUnlocked(auto function, auto... arguments) {
  Unlocked unlocked;
  if constexpr (std::is_void_v<Result>)
    check(function(arguments...));
  else
    return produce<Result>(function, arguments...);
}

/// For objects that wait for a device when they are freed. The last reference
/// must be dropped with the GIL. `kept` lives until then.
template <typename T, typename... Kept>
std::shared_ptr<T> share(T *pointer, void (*free)(T *), Kept... kept) {
  return {pointer, [free, kept...](T *last) {
            (static_cast<void>(kept), ...);
            Unlocked unlocked(Unlocked::Purpose::Free);
            free(last);
          }};
}

/// Shows Python's collector the one member through which `T` can be in a cycle.
template <typename T, nb::object T::*Member>
int traverse(PyObject *self, visitproc visit, void *arg) {
  Py_VISIT(Py_TYPE(self));
  if (nb::inst_ready(self))
    Py_VISIT((nb::inst_ptr<T>(self)->*Member).ptr());
  return 0;
}

template <typename Function>
PyType_Slot makeSlot(int which, Function *function) {
  return {which, reinterpret_cast<void *>(function)};
}

void bindDevices(nb::module_ &module);
void bindKernels(nb::module_ &module);
void bindLaunches(nb::module_ &module);
void bindModules(nb::module_ &module);
void bindOverlaps(nb::module_ &module);
void bindProcess(nb::module_ &module);
void bindTraces(nb::module_ &module);
void bindTypes(nb::module_ &module);
void bindVectors(nb::module_ &module);
void watchInterrupts();

} // namespace sarek::python

#endif // SAREK_PYTHON_SUPPORT_H
