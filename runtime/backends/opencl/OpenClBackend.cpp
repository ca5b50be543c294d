// The OpenCL back end's table of functions, and its events.

#include "backends/ArchFeatures.h"
#include "backends/BuiltIn.h"
#include "backends/opencl/Kernel.h"
#include "backends/opencl/Program.h"
#include "core/Error.h"

namespace sarek::runtime::opencl {
namespace {

struct OpenDevice {
  explicit OpenDevice(cl_device_id id) : device(id), memory(device) {}

  Device device;
  Memory memory;
};

/// An OpenCL event marks one command, so each recording makes a new one.
using Event = Owned<cl_event>;

} // namespace

Device &getDevice(void *handle) {
  return static_cast<OpenDevice *>(handle)->device;
}

static Memory &getMemory(void *handle) {
  return static_cast<OpenDevice *>(handle)->memory;
}

static const std::vector<cl_device_id> &getIds() {
  static const std::vector<cl_device_id> ids = findDevices();
  return ids;
}

static SarekError *discover(int32_t *count) {
  return guard([&] { *count = static_cast<int32_t>(getIds().size()); });
}

static SarekError *open(int32_t index, SarekDeviceInfo *info, void **handle) {
  return guard([&] {
    *handle = new OpenDevice(getIds().at(index));
    *info = getDevice(*handle).getInfo();
  });
}

/// Queues a command, and sends it off.
template <typename Enqueue>
static SarekError *submit(void *device, void *stream, std::string_view action,
                          Enqueue enqueue) {
  return guard([&] {
    cl_command_queue queue = getDevice(device).getQueue(stream);
    checkStatus(
        getDevice(device).getCommands().submit(
            queue, [&](cl_event *event) { return enqueue(queue, event); }),
        action);
  });
}

/// OpenCL has no status for a kernel's crash. These are what drivers give.
static void checkCompletion(cl_int status, std::string_view action) {
  constexpr cl_int kNvidiaIllegalAccess = -9999;
  if (status == CL_OUT_OF_RESOURCES || status == CL_INVALID_COMMAND_QUEUE ||
      status == kNvidiaIllegalAccess)
    fail(SAREK_ERROR_FAULT, "a kernel probably crashed: ", describe(status),
         "; SAREK_CHECK=1 finds accesses outside an array");
  checkStatus(status, action);
}

static SarekError *synchronize(void *device, void *stream) {
  return guard([&] {
    checkCompletion(finish(getDevice(device).getQueue(stream)),
                    "finish its work");
    getDevice(device).getCommands().check();
  });
}

static SarekError *allocate(void *device, size_t size, uint64_t *address) {
  return guard([&] { *address = getMemory(device).allocate(size); });
}

static void release(void *device, uint64_t address) {
  getMemory(device).release(address);
}

static SarekError *wrap(void *device, uint64_t address, size_t size) {
  return guard([&] { getMemory(device).wrap(address, size); });
}

static void unwrap(void *device, uint64_t address, size_t size) {
  getMemory(device).unwrap(address, size);
}

static SarekError *allocatePinned(void *device, size_t size, void **data) {
  return guard([&] { *data = getMemory(device).allocatePinned(size); });
}

static void releasePinned(void *device, void *data) {
  ignoreFailure([&] { getMemory(device).releasePinned(data); });
}

static SarekError *write(void *device, void *stream, uint64_t to,
                         const void *from, size_t size) {
  return submit(
      device, stream, "copy to the device", [&](auto queue, cl_event *event) {
        auto [object, offset] = getMemory(device).find(to);
        return cl().clEnqueueWriteBuffer(queue, object.get(), CL_FALSE, offset,
                                         size, from, 0, nullptr, event);
      });
}

static SarekError *read(void *device, void *stream, void *to, uint64_t from,
                        size_t size) {
  return submit(
      device, stream, "copy from the device", [&](auto queue, cl_event *event) {
        auto [object, offset] = getMemory(device).find(from);
        return cl().clEnqueueReadBuffer(queue, object.get(), CL_FALSE, offset,
                                        size, to, 0, nullptr, event);
      });
}

static SarekError *copy(void *device, void *stream, uint64_t to, uint64_t from,
                        size_t size) {
  return submit(device, stream, "copy within the device",
                [&](auto queue, cl_event *event) {
                  Memory::ObjectOffset source = getMemory(device).find(from);
                  Memory::ObjectOffset target = getMemory(device).find(to);
                  return cl().clEnqueueCopyBuffer(
                      queue, source.object.get(), target.object.get(),
                      source.offset, target.offset, size, 0, nullptr, event);
                });
}

static SarekError *fill(void *device, void *stream, uint64_t to, uint32_t word,
                        size_t count) {
  return submit(
      device, stream, "fill a buffer", [&](auto queue, cl_event *event) {
        auto [object, offset] = getMemory(device).find(to);
        return cl().clEnqueueFillBuffer(queue, object.get(), &word, sizeof word,
                                        offset, count * sizeof word, 0, nullptr,
                                        event);
      });
}

static SarekError *load(void *device, const SarekCode *code, void **kernel) {
  return guard([&] { *kernel = new Kernel(getDevice(device), *code); });
}

static SarekError *launch(void *device, void *stream, void *kernel,
                          const SarekDispatch *dispatch) {
  return guard([&] {
    static_cast<Kernel *>(kernel)->launch(
        getMemory(device), getDevice(device).getQueue(stream), *dispatch);
  });
}

static SarekError *createStream(void *device, void **stream) {
  return guard([&] { *stream = getDevice(device).createQueue().release(); });
}

static void destroyStream(void *, void *stream) {
  Release()(static_cast<cl_command_queue>(stream));
}

static cl_event getMarker(void *event) {
  return static_cast<Event *>(event)->get();
}

static SarekError *recordEvent(void *device, void *stream, void *event) {
  return submit(device, stream, "record an event", [&](auto queue, cl_event *) {
    cl_event marker = nullptr;
    cl_int status =
        cl().clEnqueueMarkerWithWaitList(queue, 0, nullptr, &marker);
    static_cast<Event *>(event)->reset(marker);
    return status;
  });
}

static SarekError *waitEvent(void *device, void *stream, void *event) {
  return submit(
      device, stream, "wait for an event", [&](auto queue, cl_event *) {
        cl_event marker = getMarker(event);
        return cl().clEnqueueBarrierWithWaitList(queue, 1, &marker, nullptr);
      });
}

static SarekError *queryEvent(void *device, void *event, bool wait,
                              bool *done) {
  return guard([&] {
    cl_event marker = getMarker(event);
    // A state above CL_COMPLETE is on the way there, and one below an error.
    cl_int state = wait ? cl().clWaitForEvents(1, &marker)
                        : queryValue<cl_int>(cl().clGetEventInfo, marker,
                                             CL_EVENT_COMMAND_EXECUTION_STATUS);
    if (state <= CL_COMPLETE)
      getDevice(device).getCommands().check();
    checkCompletion(std::min(state, CL_SUCCESS), "wait for an event");
    *done = state == CL_COMPLETE;
  });
}

static SarekError *elapsed(void *, void *start, void *end,
                           double *milliseconds) {
  return guard([&] {
    auto getNanoseconds = [](void *event) {
      return queryValue<cl_ulong>(cl().clGetEventProfilingInfo,
                                  getMarker(event), CL_PROFILING_COMMAND_END);
    };
    auto time =
        static_cast<int64_t>(getNanoseconds(end) - getNanoseconds(start));
    *milliseconds = static_cast<double>(time) * 1e-6;
  });
}

static constexpr SarekBackend kTable{.abi_version = SAREK_BACKEND_ABI_VERSION,
                                     .name = "opencl",
                                     .version = SAREK_VERSION,
                                     .priority = 80,
                                     .cpu_priority = 45,
                                     .execution_model = SAREK_EXECUTION_JIT,
                                     .discover = discover,
                                     .open = open,
                                     .allocate = allocate,
                                     .release = release,
                                     .write = write,
                                     .read = read,
                                     .copy = copy,
                                     .fill = fill,
                                     .load = load,
                                     .unload = destroyObject<Kernel>,
                                     .launch = launch,
                                     .synchronize = synchronize,
                                     .create_event = createObject<Event>,
                                     .destroy_event = destroyObject<Event>,
                                     .record_event = recordEvent,
                                     .query_event = queryEvent,
                                     .elapsed = elapsed,
                                     .create_stream = createStream,
                                     .destroy_stream = destroyStream,
                                     .wait_event = waitEvent,
                                     .wrap = wrap,
                                     .unwrap = unwrap,
                                     .allocate_pinned = allocatePinned,
                                     .release_pinned = releasePinned};

static bool canRun(const SarekDeviceInfo &device, const abi::BundleCode &code) {
  auto getSubgroupSize = [](std::string_view arch) {
    return getFeatures(arch).contains("ptx") ? 32 : getSize(arch, "+subgroup");
  };
  return hasFeatures(device.arch, code.arch, "cpu") &&
         (code.warpSize == 0 ||
          getSubgroupSize(code.arch) == getSubgroupSize(device.arch));
}

} // namespace sarek::runtime::opencl

namespace sarek::runtime {
extern constexpr BuiltInBackend kOpenClBackend{
    .getTable = []() -> auto & { return opencl::kTable; },
    .canRun = opencl::canRun,
    .languages = opencl::kLanguages};
} // namespace sarek::runtime
