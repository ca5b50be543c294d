// Opens the ICD loader at run time, and words OpenCL's errors.

#include "backends/opencl/Loader.h"
#include "backends/Library.h"

namespace sarek::runtime::opencl {

static Loader openLoader() {
  void *library = openLibrary("libOpenCL.so.1", "the OpenCL loader");
  const char *problem = "the OpenCL loader is too old";
  // A tool such as Oclgrind preloads entry points of its own.
  auto find = [&](const char *symbol) {
    void *address = dlsym(RTLD_DEFAULT, symbol);
    return address ? address : dlsym(library, symbol);
  };
  Loader loader;
#define SAREK_BIND(name) bind(loader.name, find(#name), #name, problem);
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
