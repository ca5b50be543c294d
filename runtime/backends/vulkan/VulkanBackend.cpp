// The Vulkan back end. A kernel's slots are its push constants; if there are
// too many, the one push constant is their address. All streams are the one
// queue.

#include "backends/BuiltIn.h"
#include "backends/vulkan/Memory.h"
#include "backends/vulkan/Shader.h"
#include "core/Error.h"

#include <cstdio>
#include <unistd.h>

namespace sarek::runtime::vulkan {
namespace {

struct Context {
  explicit Context(const Adapter &adapter)
      : handle(adapter.createDevice()), queue(adapter, handle.get()),
        memory(adapter, handle.get(), queue) {}

  OwnedDevice handle;
  /// Guards the queue, the memory and the device's events.
  std::mutex mutex;
  Queue queue;
  Memory memory;
};

class Device {
public:
  explicit Device(VkPhysicalDevice handle) : adapter(handle) {}

  /// Creating it takes long and holds memory, so it waits for first use.
  Context &getContext();

  const Adapter adapter;

private:
  std::mutex mutex;
  std::optional<Context> context;
};

struct Kernel {
  std::unique_ptr<Shader> shader;
  /// The address of the slots, or zero if they are pushed.
  uint64_t slots = 0;
};

using Event = std::shared_ptr<const Moment>;

/// Recorded anew at each launch: next to a submission, that costs nothing.
using Graph = std::span<const SarekStep>;

} // namespace

static Device &getDevice(void *device) {
  return *static_cast<Device *>(device);
}

template <typename Body>
static void withLock(void *device, Body body) {
  Context &context = getDevice(device).getContext();
  std::scoped_lock lock(context.mutex);
  body(context);
}

template <typename Body>
static SarekError *onDevice(void *device, Body body) {
  return guard([&] { withLock(device, body); });
}

/// Leaves the device to other threads while it waits.
static SarekError *synchronize(void *device, void *) {
  return guard([&] {
    Serial last = 0;
    withLock(device, [&](Context &context) { last = context.queue.getLast(); });
    getDevice(device).getContext().queue.await(last);
    withLock(device, [&](Context &context) { context.queue.wait(last); });
  });
}

/// A driver for the CPU works in threads of this process, which would crash if
/// they outlived its static objects. A forked child has no such threads.
static void finishBeforeExit(Device &device) {
  struct Finisher {
    ~Finisher() {
      if (getpid() == process)
        for (Device *each : devices)
          sarekErrorFree(synchronize(each, nullptr));
    }
    pid_t process = getpid();
    std::mutex mutex;
    std::vector<Device *> devices;
  };
  static Finisher finisher;
  std::scoped_lock lock(finisher.mutex);
  finisher.devices.push_back(&device);
}

Context &Device::getContext() {
  std::scoped_lock lock(mutex);
  if (context)
    return *context;
  context.emplace(adapter);
  if (adapter.isCpu())
    finishBeforeExit(*this);
  if (adapter.cutsLoopsShort())
    std::fprintf(
        stderr,
        "warning: the lavapipe of %s may silently end a thread's loops "
        "after 65,535 iterations in all; use Mesa 26 or later\n",
        adapter.core12.driverInfo);
  return *context;
}

static SarekError *discover(int32_t *count) {
  return guard([&] { *count = getPhysicalDevices().size(); });
}

static SarekError *open(int32_t index, SarekDeviceInfo *info, void **handle) {
  return guard([&] {
    auto device = std::make_unique<Device>(getPhysicalDevices()[index]);
    *info = device->adapter.describe();
    *handle = device.release();
  });
}

static SarekError *allocate(void *device, size_t size, uint64_t *address) {
  return onDevice(device, [&](Context &context) {
    *address = context.memory.allocate(size);
  });
}

/// A failure means that the device is lost, which the next call reports.
static void release(void *device, uint64_t address) {
  sarekErrorFree(onDevice(
      device, [&](Context &context) { context.memory.release(address); }));
}

static SarekError *write(void *device, void *, uint64_t to, const void *from,
                         size_t size) {
  return onDevice(device, [&](Context &context) {
    context.memory.write(to, {static_cast<const std::byte *>(from), size});
  });
}

static SarekError *read(void *device, void *, void *to, uint64_t from,
                        size_t size) {
  return onDevice(device, [&](Context &context) {
    context.memory.read({static_cast<std::byte *>(to), size}, from);
  });
}

static SarekError *copy(void *device, void *, uint64_t to, uint64_t from,
                        size_t size) {
  return onDevice(
      device, [&](Context &context) { context.memory.copy(to, from, size); });
}

static SarekError *fill(void *device, void *, uint64_t to, uint32_t word,
                        size_t count) {
  return onDevice(
      device, [&](Context &context) { context.memory.fill(to, word, count); });
}

static SarekError *allocatePinned(void *device, size_t size, void **data) {
  return onDevice(device, [&](Context &context) {
    *data = context.memory.allocatePinned(size);
  });
}

static void releasePinned(void *device, void *data) {
  sarekErrorFree(onDevice(
      device, [&](Context &context) { context.memory.releasePinned(data); }));
}

static SarekError *load(void *device, const SarekCode *code, void **handle) {
  return guard([&] {
    Device &owner = getDevice(device);
    auto kernel = std::make_unique<Kernel>();
    kernel->shader = std::make_unique<Shader>(
        owner.adapter, owner.getContext().handle.get(), *code);
    if (code->slot_count > kMostPushedSlots && !code->foreign)
      runtime::check(allocate(device, code->slot_count * sizeof(uint64_t),
                              &kernel->slots));
    *handle = kernel.release();
  });
}

static void unload(void *device, void *handle) {
  std::unique_ptr<Kernel> kernel(static_cast<Kernel *>(handle));
  if (kernel->slots != 0)
    release(device, kernel->slots);
}

/// The update is a command, so it follows the kernel's earlier launches.
static void recordUpdate(VkCommandBuffer commands, Place place,
                         std::span<const std::byte> bytes) {
  constexpr size_t kMostBytes = 65536;
  for (size_t done = 0; done < bytes.size(); done += kMostBytes)
    getLoader().vkCmdUpdateBuffer(
        commands, place.allocation.buffer.get(), place.offset + done,
        std::min(kMostBytes, bytes.size() - done), &bytes[done]);
  recordBarrier(commands, Reader::Device);
}

static void recordSlots(VkCommandBuffer commands, const Memory &memory,
                        const Kernel &kernel, std::span<const uint64_t> slots) {
  if (const Bindings *bindings = kernel.shader->getBindings())
    return bindings->record(commands, kernel.shader->getLayout(), memory,
                            slots);
  std::array<uint64_t, kMostPushedSlots> pushed{kernel.slots};
  if (kernel.slots != 0)
    recordUpdate(commands, memory.locate(kernel.slots), std::as_bytes(slots));
  else
    std::ranges::copy(slots, pushed.begin());
  getLoader().vkCmdPushConstants(commands, kernel.shader->getLayout(),
                                 VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(pushed),
                                 pushed.data());
}

static void recordParts(VkCommandBuffer commands, const Memory &memory,
                        const Kernel &kernel,
                        std::span<const SarekDispatch> parts) {
  for (const SarekDispatch &part : parts) {
    // Parts may overlap, unless each overwrites the slots of the one before.
    if (kernel.slots != 0 && &part != parts.data())
      recordBarrier(commands, Reader::Device);
    recordSlots(commands, memory, kernel, {part.slots, part.slot_count});
    getLoader().vkCmdDispatch(commands, part.grid[0], part.grid[1],
                              part.grid[2]);
  }
}

static SarekError *launchParts(void *device, void *, void *handle,
                               const SarekDispatch *parts, size_t count) {
  return guard([&] {
    const Kernel &kernel = *static_cast<Kernel *>(handle);
    if (const Bindings *bindings = kernel.shader->getBindings())
      bindings->check({parts->slots, parts->slot_count});
    // Compiling must not hold up the device's other users.
    VkPipeline pipeline = kernel.shader->getPipeline(parts->block);
    withLock(device, [&](Context &context) {
      auto record = [&](VkCommandBuffer commands) {
        getLoader().vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                                      pipeline);
        recordParts(commands, context.memory, kernel, {parts, count});
      };
      context.queue.submit(context.memory.getReader(), record);
    });
  });
}

static SarekError *launch(void *device, void *, void *kernel,
                          const SarekDispatch *dispatch) {
  return launchParts(device, nullptr, kernel, dispatch, 1);
}

static SarekError *createGraph(void *, const SarekStep *steps, size_t count,
                               void **graph) {
  return guard([&] { *graph = new Graph(steps, count); });
}

static void destroyGraph(void *, void *graph) {
  delete static_cast<Graph *>(graph);
}

static SarekError *launchGraph(void *device, void *, void *graph) {
  return guard([&] {
    Graph steps = *static_cast<Graph *>(graph);
    auto getKernel = [&](size_t i) -> const Kernel & {
      return *static_cast<Kernel *>(steps[i].kernel);
    };
    std::vector<VkPipeline> pipelines(steps.size());
    for (size_t i = 0; i < steps.size(); ++i)
      pipelines[i] = getKernel(i).shader->getPipeline(steps[i].dispatch.block);
    withLock(device, [&](Context &context) {
      auto record = [&](VkCommandBuffer commands) {
        for (size_t i = 0; i < steps.size(); ++i) {
          if (i != 0)
            recordBarrier(commands, Reader::Device);
          getLoader().vkCmdBindPipeline(
              commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipelines[i]);
          recordParts(commands, context.memory, getKernel(i),
                      {&steps[i].dispatch, 1});
        }
      };
      context.queue.submit(context.memory.getReader(), record);
    });
  });
}

static SarekError *createEvent(void *, void **event) {
  return guard([&] { *event = new Event; });
}

static void destroyEvent(void *, void *event) {
  delete static_cast<Event *>(event);
}

static SarekError *recordEvent(void *device, void *, void *event) {
  return onDevice(device, [&](Context &context) {
    *static_cast<Event *>(event) = context.queue.mark();
  });
}

static SarekError *queryEvent(void *device, void *event, bool wait,
                              bool *done) {
  return guard([&] {
    const Queue &queue = getDevice(device).getContext().queue;
    Serial serial = (*static_cast<Event *>(event))->serial;
    if (wait)
      queue.await(serial);
    *done = wait || queue.isDone(serial);
  });
}

static SarekError *elapsed(void *device, void *start, void *end,
                           double *milliseconds) {
  return onDevice(device, [&](Context &context) {
    const Adapter &adapter = getDevice(device).adapter;
    if (adapter.timestampBits == 0)
      fail(SAREK_ERROR_UNSUPPORTED, adapter.core.deviceName,
           " has no timestamps, which timing needs");
    const Moment &first = **static_cast<Event *>(start);
    const Moment &last = **static_cast<Event *>(end);
    context.queue.wait(std::max(first.serial, last.serial));
    // The counter may have wrapped, and the events may be in either order.
    uint32_t unused = 64 - adapter.timestampBits;
    int64_t ticks =
        static_cast<int64_t>((last.ticks - first.ticks) << unused) >> unused;
    *milliseconds =
        static_cast<double>(ticks) * adapter.core.limits.timestampPeriod * 1e-6;
  });
}

static constexpr SarekBackend kTable{.abi_version = SAREK_BACKEND_ABI_VERSION,
                                     .name = "vulkan",
                                     .version = SAREK_VERSION,
                                     .priority = 70,
                                     .cpu_priority = 40,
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
                                     .unload = unload,
                                     .launch = launch,
                                     .synchronize = synchronize,
                                     .create_event = createEvent,
                                     .destroy_event = destroyEvent,
                                     .record_event = recordEvent,
                                     .query_event = queryEvent,
                                     .elapsed = elapsed,
                                     .allocate_pinned = allocatePinned,
                                     .release_pinned = releasePinned,
                                     .launch_parts = launchParts,
                                     .create_graph = createGraph,
                                     .destroy_graph = destroyGraph,
                                     .launch_graph = launchGraph};

} // namespace sarek::runtime::vulkan

const SarekBackend &sarek::runtime::getVulkanBackend() {
  return vulkan::kTable;
}
