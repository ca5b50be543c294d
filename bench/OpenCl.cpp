// A CPU peer: peers.h on an OpenCL runtime, through a loader opened at run
// time.

#include "Peers.h"
#include "System.h"
#include "support/Files.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <algorithm>
#include <array>
#include <dlfcn.h>

namespace sarek::bench {

static void *getLoader() {
  static void *loader = dlopen("libOpenCL.so.1", RTLD_NOW);
  return loader;
}

template <typename Function>
static Function *findEntry(const char *name) {
  void *entry = dlsym(getLoader(), name);
  if (!entry)
    fail("the OpenCL loader has no ", name);
  return reinterpret_cast<Function *>(entry);
}

static void require(cl_int status, const char *name) {
  if (status != CL_SUCCESS)
    fail(name, " failed with OpenCL error ", status);
}

/// Calls a function whose last parameter receives its status.
template <typename Function, typename... Arguments>
static auto create(const char *name, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  auto object = findEntry<Function>(name)(arguments..., &status);
  require(status, name);
  return object;
}

#define CL_ENTRY(name) findEntry<decltype(name)>(#name)
#define CL_CALL(name, ...) require(CL_ENTRY(name)(__VA_ARGS__), #name)
#define CL_CREATE(name, ...) create<decltype(name)>(#name, __VA_ARGS__)

template <typename Object, typename Query>
static std::string getText(Query query, Object object, cl_uint property) {
  std::array<char, 1024> text{};
  query(object, property, text.size() - 1, text.data(), nullptr);
  return text.data();
}

namespace {
/// It lasts as long as its process, which frees the context and program.
class OpenCl final : public Contender {
public:
  OpenCl(cl_platform_id platform, cl_device_id device);

  void load(const Workload &workload) override;
  double time(int ahead) override;
  void read(std::span<Word> result) override;

private:
  void unload();
  cl_mem share(const Argument &argument);

  SarekDevice *host = nullptr;
  cl_context context;
  cl_command_queue queue;
  cl_program program;
  cl_kernel kernel = nullptr;
  std::vector<Owned<SarekBuffer>> memory;
  std::vector<cl_mem> buffers;
  cl_uint axes = 1;
  std::array<size_t, 3> global{}, local{};
};
} // namespace

OpenCl::OpenCl(cl_platform_id platform, cl_device_id device) {
  cl_uint units = 0;
  CL_CALL(clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units,
          &units, nullptr);
  description =
      concat(getText(CL_ENTRY(clGetPlatformInfo), platform, CL_PLATFORM_NAME),
             ' ', getText(CL_ENTRY(clGetDeviceInfo), device, CL_DRIVER_VERSION),
             ", ", tools::counted(units, "thread"));

  check(sarekDeviceFind("cpu", &host));
  context = CL_CREATE(clCreateContext, nullptr, 1, &device, nullptr, nullptr);
  queue = CL_CREATE(clCreateCommandQueue, context, device,
                    CL_QUEUE_PROFILING_ENABLE);
  std::string source = tools::readFile(getDataFolder() / "peers.h");
  const char *text = source.c_str();
  program = CL_CREATE(clCreateProgramWithSource, context, 1, &text, nullptr);
  CL_CALL(clBuildProgram, program, 1, &device, "", nullptr, nullptr);
}

void OpenCl::unload() {
  if (kernel)
    CL_CALL(clReleaseKernel, kernel);
  for (cl_mem buffer : buffers)
    CL_CALL(clReleaseMemObject, buffer);
  buffers.clear();
  memory.clear();
}

/// The peer works in place in a buffer of Sarek's, so that both have huge
/// pages.
cl_mem OpenCl::share(const Argument &argument) {
  SarekBuffer *buffer = memory.emplace_back(upload(host, argument)).get();
  return buffers.emplace_back(CL_CREATE(
      clCreateBuffer, context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR,
      sarekBufferSize(buffer),
      reinterpret_cast<void *>(sarekBufferAddress(buffer))));
}

void OpenCl::load(const Workload &workload) {
  unload();
  kernel = CL_CREATE(clCreateKernel, program, workload.name.c_str());
  cl_uint position = 0;
  for (const Argument &argument : workload.arguments) {
    if (argument.isBuffer) {
      cl_mem buffer = share(argument);
      CL_CALL(clSetKernelArg, kernel, position, sizeof(cl_mem),
              static_cast<const void *>(&buffer));
    } else {
      CL_CALL(clSetKernelArg, kernel, position, sizeof(Word),
              argument.words.data());
    }
    ++position;
  }
  axes = workload.size.block[1] > 1 ? 2 : 1;
  for (cl_uint axis = 0; axis < axes; ++axis) {
    local[axis] = workload.size.block[axis];
    global[axis] = workload.size.grid[axis] * local[axis];
  }
}

double OpenCl::time(int ahead) {
  cl_event event = nullptr;
  for (int left = ahead; left >= 0; --left)
    CL_CALL(clEnqueueNDRangeKernel, queue, kernel, axes, nullptr, global.data(),
            local.data(), 0, nullptr, left == 0 ? &event : nullptr);
  CL_CALL(clFinish, queue);
  auto getNanoseconds = [&](cl_profiling_info moment) {
    cl_ulong time = 0;
    CL_CALL(clGetEventProfilingInfo, event, moment, sizeof time, &time,
            nullptr);
    return time;
  };
  cl_ulong elapsed = getNanoseconds(CL_PROFILING_COMMAND_END) -
                     getNanoseconds(CL_PROFILING_COMMAND_START);
  CL_CALL(clReleaseEvent, event);
  return static_cast<double>(elapsed) * 1e-6;
}

void OpenCl::read(std::span<Word> result) {
  CL_CALL(clEnqueueReadBuffer, queue, buffers.front(), CL_TRUE, 0,
          result.size_bytes(), result.data(), 0, nullptr, nullptr);
}

std::unique_ptr<Contender> openOpenCl(std::string_view peer) {
  std::array<cl_platform_id, 16> platforms{};
  if (!getLoader() ||
      CL_ENTRY(clGetPlatformIDs)(platforms.size(), platforms.data(), nullptr) !=
          CL_SUCCESS)
    return nullptr;
  std::string_view title =
      peer == "PoCL" ? "Portable Computing Language" : peer;
  for (cl_platform_id platform : platforms) {
    cl_device_id device = nullptr;
    if (platform &&
        getText(CL_ENTRY(clGetPlatformInfo), platform, CL_PLATFORM_NAME)
            .starts_with(title) &&
        CL_ENTRY(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_CPU, 1, &device,
                                 nullptr) == CL_SUCCESS)
      return std::make_unique<OpenCl>(platform, device);
  }
  return nullptr;
}

} // namespace sarek::bench
