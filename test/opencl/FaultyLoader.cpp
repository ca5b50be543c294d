// Wraps the real loader's functions.

#include "FaultyLoader.h"

#include <dlfcn.h>

#include <tuple>
#include <utility>

namespace sarek::test {

DriverFault openClFault;
cl_int nextKernelOutcome = CL_SUCCESS;
bool pretendsToBeGpu = false;

static void *findReal(const char *name) {
  return dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), name);
}

#define SAREK_REAL(name) reinterpret_cast<decltype(&(name))>(findReal(#name))

static cl_int enqueueKernel(cl_command_queue queue, cl_kernel kernel,
                            cl_uint rank, const size_t *offset,
                            const size_t *global, const size_t *local,
                            cl_uint count, const cl_event *earlier,
                            cl_event *event) {
  cl_int outcome = std::exchange(nextKernelOutcome, CL_SUCCESS);
  if (outcome == CL_SUCCESS)
    return SAREK_REAL(clEnqueueNDRangeKernel)(
        queue, kernel, rank, offset, global, local, count, earlier, event);
  if (!event)
    return CL_SUCCESS;
  cl_context context = nullptr;
  SAREK_REAL(clGetKernelInfo)(kernel, CL_KERNEL_CONTEXT, sizeof(cl_context),
                              static_cast<void *>(&context), nullptr);
  *event = SAREK_REAL(clCreateUserEvent)(context, nullptr);
  return SAREK_REAL(clSetUserEventStatus)(*event, outcome);
}

static cl_int describeDevice(cl_device_id device, cl_device_info what,
                             size_t size, void *value, size_t *written) {
  cl_int status =
      SAREK_REAL(clGetDeviceInfo)(device, what, size, value, written);
  if (pretendsToBeGpu && what == CL_DEVICE_TYPE && value)
    *static_cast<cl_device_type *>(value) = CL_DEVICE_TYPE_GPU;
  return status;
}

static void *findNext(const char *name) {
  std::string_view wanted = name;
  if (wanted == "clEnqueueNDRangeKernel")
    return reinterpret_cast<void *>(enqueueKernel);
  if (wanted == "clGetDeviceInfo")
    return reinterpret_cast<void *>(describeDevice);
  return findReal(name);
}

/// Each use has a lambda of its own as `Name`, which returns the name.
template <typename Name, typename Result, typename... Parameters>
static Result intercept(Parameters... arguments) {
  static auto *next =
      reinterpret_cast<Result (*)(Parameters...)>(findNext(Name()()));
  std::string_view name = Name()();
  if (name.starts_with("clRelease") || !openClFault.strikes(name))
    return next(arguments...);
  cl_int status =
      openClFault.status == 0 ? CL_OUT_OF_HOST_MEMORY : openClFault.status;
  if constexpr (std::is_pointer_v<Result>) {
    if (cl_int *last =
            std::get<sizeof...(Parameters) - 1>(std::tie(arguments...)))
      *last = status;
    return nullptr;
  } else {
    return status;
  }
}

template <typename Name, typename Result, typename... Parameters>
static void *wrap(Name, Result (*)(Parameters...)) {
  return reinterpret_cast<void *>(intercept<Name, Result, Parameters...>);
}

} // namespace sarek::test

// An indirect function is defined without spelling out its parameters.
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is being declared.
#define SAREK_WRAP(name)                                                       \
  extern "C" void *choose_##name() {                                           \
    return sarek::test::wrap([] { return #name; }, decltype (&name)());        \
  }                                                                            \
  extern "C" [[gnu::visibility("default"),                                     \
               gnu::ifunc("choose_" #name)]] decltype(name) name;
// NOLINTEND(bugprone-macro-parentheses)
SAREK_OPENCL_FUNCTIONS(SAREK_WRAP)
