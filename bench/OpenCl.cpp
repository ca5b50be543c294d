// peers.h on an OpenCL driver, through a loader opened at run time.

#include "Peers.h"
#include "System.h"
#include "support/Tool.h"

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
  std::string result = text.data();
  result.erase(result.find_last_not_of(' ') + 1);
  return result.erase(0, result.find_first_not_of(' '));
}

namespace {
enum class Rival : uint8_t { NativeCpu, OpenClBackend };

/// The context and program last as long as the process.
class OpenCl final : public Contender {
public:
  OpenCl(cl_platform_id platform, cl_device_id device, Rival rival);

  void load(const Workload &workload) override;
  double time(int ahead) override;
  void read(std::span<Word> result) override;

private:
  void unload();
  cl_mem share(const Argument &argument);
  cl_mem copy(const Argument &argument);
  void launch(cl_event *event);
  double timeKernel();
  double timeBetweenMarkers();

  Rival rival;
  /// Null on a GPU.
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

OpenCl::OpenCl(cl_platform_id platform, cl_device_id device, Rival rival)
    : rival(rival) {
  cl_device_type type = 0;
  CL_CALL(clGetDeviceInfo, device, CL_DEVICE_TYPE, sizeof type, &type, nullptr);
  bool isCpu = type & CL_DEVICE_TYPE_CPU;
  cl_uint units = 0;
  CL_CALL(clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units,
          &units, nullptr);
  description =
      concat(getText(CL_ENTRY(clGetPlatformInfo), platform, CL_PLATFORM_NAME),
             ' ', getText(CL_ENTRY(clGetDeviceInfo), device, CL_DRIVER_VERSION),
             ", ", tools::counted(units, isCpu ? "thread" : "multiprocessor"));

  if (isCpu)
    check(sarekDeviceFind("cpu", &host));
  context = CL_CREATE(clCreateContext, nullptr, 1, &device, nullptr, nullptr);
  queue = CL_CREATE(clCreateCommandQueue, context, device,
                    CL_QUEUE_PROFILING_ENABLE);
  std::string source = tools::readFile(getDataFolder() / "peers.h") +
                       tools::readFile(getDataFolder() / "others.h");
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

cl_mem OpenCl::copy(const Argument &argument) {
  size_t bytes = argument.words.size_bytes();
  cl_mem buffer = buffers.emplace_back(
      CL_CREATE(clCreateBuffer, context, CL_MEM_READ_WRITE, bytes, nullptr));
  CL_CALL(clEnqueueWriteBuffer, queue, buffer, CL_TRUE, 0, bytes,
          argument.words.data(), 0, nullptr, nullptr);
  return buffer;
}

void OpenCl::load(const Workload &workload) {
  unload();
  kernel = CL_CREATE(clCreateKernel, program, workload.name.c_str());
  cl_uint position = 0;
  for (const Argument &argument : workload.arguments) {
    if (argument.isBuffer) {
      cl_mem buffer = host ? share(argument) : copy(argument);
      CL_CALL(clSetKernelArg, kernel, position, sizeof(cl_mem),
              static_cast<const void *>(&buffer));
    } else {
      CL_CALL(clSetKernelArg, kernel, position, sizeof(Word),
              argument.words.data());
    }
    ++position;
  }
  axes = workload.size.block[1] > 1 ? 2 : 1;
  if (workload.size.grid[2] > 1)
    axes = 3;
  for (cl_uint axis = 0; axis < axes; ++axis) {
    local[axis] = workload.size.block[axis];
    global[axis] = workload.size.grid[axis] * local[axis];
  }
}

void OpenCl::launch(cl_event *event) {
  CL_CALL(clEnqueueNDRangeKernel, queue, kernel, axes, nullptr, global.data(),
          local.data(), 0, nullptr, event);
}

static int64_t getNanoseconds(cl_event event, cl_profiling_info moment) {
  cl_ulong time = 0;
  CL_CALL(clWaitForEvents, 1, &event);
  CL_CALL(clGetEventProfilingInfo, event, moment, sizeof time, &time, nullptr);
  return static_cast<int64_t>(time);
}

double OpenCl::timeKernel() {
  cl_event event = nullptr;
  launch(&event);
  int64_t elapsed = getNanoseconds(event, CL_PROFILING_COMMAND_END) -
                    getNanoseconds(event, CL_PROFILING_COMMAND_START);
  CL_CALL(clReleaseEvent, event);
  return static_cast<double>(elapsed) * 1e-6;
}

/// As the events of Sarek's OpenCL back end do, so that both pay the same.
double OpenCl::timeBetweenMarkers() {
  cl_event start = nullptr, end = nullptr;
  CL_CALL(clEnqueueMarkerWithWaitList, queue, 0, nullptr, &start);
  launch(nullptr);
  CL_CALL(clEnqueueMarkerWithWaitList, queue, 0, nullptr, &end);
  int64_t elapsed = getNanoseconds(end, CL_PROFILING_COMMAND_END) -
                    getNanoseconds(start, CL_PROFILING_COMMAND_END);
  CL_CALL(clReleaseEvent, start);
  CL_CALL(clReleaseEvent, end);
  return static_cast<double>(elapsed) * 1e-6;
}

double OpenCl::time(int ahead) {
  for (int i = 0; i < ahead; ++i)
    launch(nullptr);
  return rival == Rival::NativeCpu ? timeKernel() : timeBetweenMarkers();
}

void OpenCl::read(std::span<Word> result) {
  CL_CALL(clEnqueueReadBuffer, queue, buffers.front(), CL_TRUE, 0,
          result.size_bytes(), result.data(), 0, nullptr, nullptr);
}

/// The first device of the type for which `suits(platform, device)` holds.
template <typename Suits>
static std::unique_ptr<Contender> open(cl_device_type type, Rival rival,
                                       Suits suits) {
  constexpr size_t kMost = 16;
  std::array<cl_platform_id, kMost> platforms{};
  if (!getLoader() || CL_ENTRY(clGetPlatformIDs)(kMost, platforms.data(),
                                                 nullptr) != CL_SUCCESS)
    return nullptr;
  for (cl_platform_id platform : platforms) {
    std::array<cl_device_id, kMost> devices{};
    if (!platform ||
        CL_ENTRY(clGetDeviceIDs)(platform, type, kMost, devices.data(),
                                 nullptr) != CL_SUCCESS)
      continue;
    for (cl_device_id device : devices)
      if (device && suits(platform, device))
        return std::make_unique<OpenCl>(platform, device, rival);
  }
  return nullptr;
}

std::unique_ptr<Contender> openOpenCl(std::string_view peer) {
  std::string_view title =
      peer == "PoCL" ? "Portable Computing Language" : peer;
  return open(CL_DEVICE_TYPE_CPU, Rival::NativeCpu,
              [&](cl_platform_id platform, cl_device_id) {
                return getText(CL_ENTRY(clGetPlatformInfo), platform,
                               CL_PLATFORM_NAME)
                    .starts_with(title);
              });
}

Peers findOpenClPeers(SarekDevice *device) {
  std::string_view name = sarekDeviceInfo(device)->name;
  Peers peers;
  if (auto peer = open(CL_DEVICE_TYPE_ALL, Rival::OpenClBackend,
                       [&](cl_platform_id, cl_device_id each) {
                         return getText(CL_ENTRY(clGetDeviceInfo), each,
                                        CL_DEVICE_NAME) == name;
                       })) {
    peer->name = "OpenCL C";
    peers.push_back(std::move(peer));
  }
  return peers;
}

} // namespace sarek::bench
