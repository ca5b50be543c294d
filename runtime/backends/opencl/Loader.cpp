// Opens the ICD loader at run time, and words OpenCL's errors.

#include "backends/opencl/Loader.h"
#include "core/Error.h"

#include <dlfcn.h>

namespace sarek::runtime::opencl {

template <typename Pointer>
static void bind(void *library, const char *symbol, Pointer &pointer) {
  // A tool such as Oclgrind preloads entry points of its own.
  void *address = dlsym(RTLD_DEFAULT, symbol);
  pointer =
      reinterpret_cast<Pointer>(address ? address : dlsym(library, symbol));
  if (!pointer)
    fail(SAREK_ERROR_UNAVAILABLE, "the OpenCL loader is too old: it lacks ",
         symbol);
}

static Loader openLoader() {
  void *library = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library)
    fail(SAREK_ERROR_UNAVAILABLE, "cannot load the OpenCL loader: ", dlerror());
  Loader loader;
#define SAREK_BIND(name) bind(library, #name, loader.name);
  SAREK_OPENCL_FUNCTIONS(SAREK_BIND)
#undef SAREK_BIND
  return loader;
}

const Loader &cl() {
  static const Loader loader = openLoader();
  return loader;
}

std::string describe(cl_int status) {
  switch (status) {
#define SAREK_NAME(name)                                                       \
  case name:                                                                   \
    return #name;
    SAREK_NAME(CL_DEVICE_NOT_AVAILABLE)
    SAREK_NAME(CL_COMPILER_NOT_AVAILABLE)
    SAREK_NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE)
    SAREK_NAME(CL_OUT_OF_RESOURCES)
    SAREK_NAME(CL_OUT_OF_HOST_MEMORY)
    SAREK_NAME(CL_MAP_FAILURE)
    SAREK_NAME(CL_PROFILING_INFO_NOT_AVAILABLE)
    SAREK_NAME(CL_BUILD_PROGRAM_FAILURE)
    SAREK_NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    SAREK_NAME(CL_INVALID_VALUE)
    SAREK_NAME(CL_INVALID_COMMAND_QUEUE)
    SAREK_NAME(CL_INVALID_BINARY)
    SAREK_NAME(CL_INVALID_BUILD_OPTIONS)
    SAREK_NAME(CL_INVALID_ARG_VALUE)
    SAREK_NAME(CL_INVALID_ARG_SIZE)
    SAREK_NAME(CL_INVALID_WORK_GROUP_SIZE)
    SAREK_NAME(CL_INVALID_WORK_ITEM_SIZE)
    SAREK_NAME(CL_INVALID_GLOBAL_WORK_SIZE)
    SAREK_NAME(CL_INVALID_BUFFER_SIZE)
#undef SAREK_NAME
  default:
    return abi::concat("error ", status);
  }
}

void checkStatus(cl_int status, std::string_view action) {
  if (status == CL_SUCCESS)
    return;
  bool lacksMemory = status == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                     status == CL_OUT_OF_HOST_MEMORY ||
                     status == CL_INVALID_BUFFER_SIZE;
  fail(lacksMemory ? SAREK_ERROR_OUT_OF_MEMORY : SAREK_ERROR_DRIVER,
       "OpenCL could not ", action, ": ", describe(status));
}

void checkAllocation(cl_int status, std::string_view action) {
  if (status == CL_OUT_OF_RESOURCES)
    fail(SAREK_ERROR_OUT_OF_MEMORY, "OpenCL could not ", action, ": ",
         describe(status));
  checkStatus(status, action);
}

} // namespace sarek::runtime::opencl
