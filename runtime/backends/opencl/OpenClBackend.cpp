// The OpenCL back end's table of functions, and its events.

#include "backends/BuiltIn.h"
#include "backends/opencl/Kernel.h"
#include "core/Error.h"

namespace sarek::runtime::opencl {
namespace {

struct OpenDevice {
  explicit OpenDevice(cl_device_id id) : device(id), memory(device) {}

  Device device;
  Memory memory;
};

/// An OpenCL event marks one command, so each recording makes a new one.
class Event {
public:
  void record(cl_command_queue queue) {
    cl_event next = nullptr;
    checkStatus(cl().clEnqueueMarkerWithWaitList(queue, 0, nullptr, &next),
                "record an event");
    std::scoped_lock lock(mutex);
    marker.reset(next);
  }

  cl_ulong getNanoseconds() {
    std::scoped_lock lock(mutex);
    cl_event last = marker.get();
    checkStatus(cl().clWaitForEvents(1, &last), "wait for an event");
    return queryValue<cl_ulong>(cl().clGetEventProfilingInfo, last,
                                CL_PROFILING_COMMAND_END);
  }

private:
  std::mutex mutex;
  Owned<cl_event> marker;
};

} // namespace

static Device &getDevice(void *handle) {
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

static SarekError *synchronize(void *device) {
  return guard([&] {
    checkStatus(cl().clFinish(getDevice(device).getQueue()), "finish its work");
  });
}

static SarekError *allocate(void *device, size_t size, uint64_t *address) {
  return guard([&] { *address = getMemory(device).allocate(size); });
}

static void release(void *device, uint64_t address) {
  sarekErrorFree(guard([&] { getMemory(device).release(address); }));
}

static SarekError *write(void *device, uint64_t to, const void *from,
                         size_t size) {
  return guard([&] {
    auto [object, offset] = getMemory(device).find(to);
    checkStatus(cl().clEnqueueWriteBuffer(getDevice(device).getQueue(), object,
                                          CL_TRUE, offset, size, from, 0,
                                          nullptr, nullptr),
                "copy to the device");
  });
}

static SarekError *read(void *device, void *to, uint64_t from, size_t size) {
  return guard([&] {
    auto [object, offset] = getMemory(device).find(from);
    checkStatus(cl().clEnqueueReadBuffer(getDevice(device).getQueue(), object,
                                         CL_TRUE, offset, size, to, 0, nullptr,
                                         nullptr),
                "copy from the device");
  });
}

static SarekError *load(void *device, const SarekCode *code, void **kernel) {
  return guard([&] { *kernel = new Kernel(getDevice(device), *code); });
}

/// Waits, since a driver may still be compiling the kernel on a thread of its
/// own, which the end of the process would crash. A failure comes again at the
/// next synchronization.
static void unload(void *device, void *kernel) {
  sarekErrorFree(synchronize(device));
  delete static_cast<Kernel *>(kernel);
}

static SarekError *launch(void *device, void *kernel,
                          const SarekDispatch *dispatch) {
  return guard([&] {
    static_cast<Kernel *>(kernel)->launch(getMemory(device), *dispatch);
  });
}

static SarekError *createEvent(void *, void **event) {
  return guard([&] { *event = new Event; });
}

static void destroyEvent(void *, void *event) {
  delete static_cast<Event *>(event);
}

static SarekError *recordEvent(void *device, void *event) {
  return guard([&] {
    static_cast<Event *>(event)->record(getDevice(device).getQueue());
  });
}

static SarekError *elapsed(void *, void *start, void *end,
                           double *milliseconds) {
  return guard([&] {
    cl_ulong first = static_cast<Event *>(start)->getNanoseconds();
    cl_ulong last = static_cast<Event *>(end)->getNanoseconds();
    *milliseconds =
        static_cast<double>(static_cast<int64_t>(last - first)) * 1e-6;
  });
}

static constexpr SarekBackend kTable{.abi_version = SAREK_BACKEND_ABI_VERSION,
                                     .name = "opencl",
                                     .priority = 80,
                                     .cpu_priority = 45,
                                     .discover = discover,
                                     .open = open,
                                     .synchronize = synchronize,
                                     .allocate = allocate,
                                     .release = release,
                                     .write = write,
                                     .read = read,
                                     .load = load,
                                     .unload = unload,
                                     .launch = launch,
                                     .create_event = createEvent,
                                     .destroy_event = destroyEvent,
                                     .record_event = recordEvent,
                                     .elapsed = elapsed};

} // namespace sarek::runtime::opencl

const SarekBackend &sarek::runtime::getOpenClBackend() {
  return opencl::kTable;
}
