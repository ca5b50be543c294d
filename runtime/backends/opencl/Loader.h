// OpenCL's entry points, from an ICD loader that is opened at run time.

#ifndef SAREK_RUNTIME_BACKENDS_OPENCL_LOADER_H
#define SAREK_RUNTIME_BACKENDS_OPENCL_LOADER_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace sarek::runtime::opencl {

#define SAREK_OPENCL_FUNCTIONS(X)                                              \
  X(clGetPlatformIDs)                                                          \
  X(clGetPlatformInfo)                                                         \
  X(clGetDeviceIDs)                                                            \
  X(clGetDeviceInfo)                                                           \
  X(clCreateContext)                                                           \
  X(clReleaseContext)                                                          \
  X(clCreateCommandQueue)                                                      \
  X(clReleaseCommandQueue)                                                     \
  X(clFlush)                                                                   \
  X(clFinish)                                                                  \
  X(clCreateBuffer)                                                            \
  X(clSetMemObjectDestructorCallback)                                          \
  X(clReleaseMemObject)                                                        \
  X(clEnqueueMigrateMemObjects)                                                \
  X(clEnqueueReadBuffer)                                                       \
  X(clEnqueueWriteBuffer)                                                      \
  X(clEnqueueCopyBuffer)                                                       \
  X(clEnqueueFillBuffer)                                                       \
  X(clEnqueueMapBuffer)                                                        \
  X(clEnqueueUnmapMemObject)                                                   \
  X(clCreateProgramWithSource)                                                 \
  X(clCreateProgramWithBinary)                                                 \
  X(clBuildProgram)                                                            \
  X(clGetProgramBuildInfo)                                                     \
  X(clGetProgramInfo)                                                          \
  X(clReleaseProgram)                                                          \
  X(clCreateKernel)                                                            \
  X(clGetKernelArgInfo)                                                        \
  X(clCreateSubBuffer)                                                         \
  X(clGetKernelInfo)                                                           \
  X(clGetKernelWorkGroupInfo)                                                  \
  X(clSetKernelArg)                                                            \
  X(clReleaseKernel)                                                           \
  X(clEnqueueNDRangeKernel)                                                    \
  X(clEnqueueMarkerWithWaitList)                                               \
  X(clEnqueueBarrierWithWaitList)                                              \
  X(clGetEventInfo)                                                            \
  X(clWaitForEvents)                                                           \
  X(clGetEventProfilingInfo)                                                   \
  X(clReleaseEvent)

struct Loader {
// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is being declared.
#define SAREK_DECLARE(name) decltype(&::name) name = nullptr;
  SAREK_OPENCL_FUNCTIONS(SAREK_DECLARE)
#undef SAREK_DECLARE
};

/// Opens the library on the first call, and throws if it is not there.
const Loader &cl();

struct Release {
  void operator()(cl_context context) const { cl().clReleaseContext(context); }
  void operator()(cl_command_queue queue) const {
    cl().clReleaseCommandQueue(queue);
  }
  void operator()(cl_mem memory) const { cl().clReleaseMemObject(memory); }
  void operator()(cl_program program) const { cl().clReleaseProgram(program); }
  void operator()(cl_kernel kernel) const { cl().clReleaseKernel(kernel); }
  void operator()(cl_event event) const { cl().clReleaseEvent(event); }
};

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

/// Gives the name of a status, such as "CL_OUT_OF_RESOURCES".
std::string describe(cl_int status);

/// Throws "OpenCL could not ACTION: ..." unless the call succeeded.
void checkStatus(cl_int status, std::string_view action);
/// Checks an allocation, where a lack of resources means a lack of memory.
void checkAllocation(cl_int status, std::string_view action);

/// Calls one of the `clGet...Info` functions for a list.
template <typename T, typename Query, typename... Subject>
std::vector<T> queryList(Query query, Subject... subject) {
  size_t size = 0;
  checkStatus(query(subject..., 0, nullptr, &size), "answer a query");
  std::vector<T> items(size / sizeof(T));
  checkStatus(query(subject..., size, items.data(), nullptr), "answer a query");
  return items;
}

/// Calls one of those functions for text, and trims that.
template <typename Query, typename... Subject>
std::string queryText(Query query, Subject... subject) {
  std::vector<char> letters = queryList<char>(query, subject...);
  std::string text(letters.begin(), letters.end());
  constexpr std::string_view kBlanks(" \n\0", 3);
  text.erase(text.find_last_not_of(kBlanks) + 1);
  return text.erase(0, text.find_first_not_of(kBlanks));
}

/// Calls one of those functions for a value of fixed size.
template <typename T, typename Query, typename... Subject>
T queryValue(Query query, Subject... subject) {
  T value{};
  checkStatus(
      query(subject..., sizeof(T), static_cast<void *>(&value), nullptr),
      "answer a query");
  return value;
}

} // namespace sarek::runtime::opencl

#endif // SAREK_RUNTIME_BACKENDS_OPENCL_LOADER_H
