// The Vulkan back end's table of functions. All streams are the one queue.

#include "backends/ArchFeatures.h"
#include "backends/BuiltIn.h"
#include "backends/vulkan/Device.h"
#include "backends/vulkan/Shader.h"
#include "core/Error.h"

namespace sarek::runtime::vulkan {

using Event = std::shared_ptr<const Moment>;

/// Recorded anew at each launch: next to a submission, that costs nothing.
using Graph = std::span<const SarekStep>;

static Device &getDevice(void *device) {
  return *static_cast<Device *>(device);
}

template <typename Body>
static SarekError *onDevice(void *device, Body body) {
  return guard([&] { getDevice(device).withLock(body); });
}

static SarekError *synchronize(void *device, void *) {
  return guard([&] { getDevice(device).synchronize(); });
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

/// Gives the table's function for a copy or a fill, which `Method` does.
template <auto Method, typename... Arguments>
static SarekError *transfer(void *device, void *, Arguments... arguments) {
  return onDevice(device, [&](Context &context) {
    (context.memory.*Method)(arguments...);
  });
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
    Spirv spirv = readSpirv(*code, owner.adapter.getAllFeatures());
    if (spirv.hasLoop && owner.adapter.cutsLoopsShort())
      owner.withLock([&](Context &context) {
        context.loopGuard.protect(spirv, code->entry, context.memory);
      });
    auto kernel =
        std::make_unique<Shader>(owner.adapter, owner.getContext().handle.get(),
                                 *code, std::move(spirv));
    if (code->slot_count > kMostPushedSlots && !code->foreign)
      runtime::check(
          allocate(device, kLargestBatch * code->slot_count * sizeof(uint64_t),
                   &kernel->slotBuffer));
    *handle = kernel.release();
  });
}

static void unload(void *device, void *handle) {
  std::unique_ptr<Shader> kernel(static_cast<Shader *>(handle));
  if (kernel->slotBuffer != 0)
    release(device, kernel->slotBuffer);
}

static SarekError *launchParts(void *device, void *, void *handle,
                               const SarekDispatch *parts, size_t count) {
  return guard([&] {
    Shader &kernel = *static_cast<Shader *>(handle);
    if (const Bindings *bindings = kernel.getBindings())
      bindings->check({parts->slots, parts->slot_count});
    // Compiling must not hold up the device's other users.
    VkPipeline pipeline = kernel.getPipeline(parts->block);
    Context &context = getDevice(device).getContext();
    std::scoped_lock lock(context.mutex);
    context.backlog.launch(kernel, pipeline, {parts, count});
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

static SarekError *launchGraph(void *device, void *, void *graph) {
  return guard([&] {
    Graph steps = *static_cast<Graph *>(graph);
    auto getKernel = [&](size_t i) -> Shader & {
      return *static_cast<Shader *>(steps[i].kernel);
    };
    std::vector<VkPipeline> pipelines(steps.size());
    for (size_t i = 0; i < steps.size(); ++i)
      pipelines[i] = getKernel(i).getPipeline(steps[i].dispatch.block);
    getDevice(device).withLock([&](Context &context) {
      auto record = [&](VkCommandBuffer commands) {
        for (size_t i = 0; i < steps.size(); ++i) {
          if (i != 0)
            recordBarrier(commands, Reader::Device);
          getKernel(i).record(commands, context.memory, pipelines[i],
                              {&steps[i].dispatch, 1});
        }
      };
      context.queue.submit(context.memory.getReader(), record);
    });
  });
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
    int64_t ticks =
        abi::extend(last.ticks - first.ticks, adapter.timestampBits);
    *milliseconds =
        static_cast<double>(ticks) * adapter.core.limits.timestampPeriod * 1e-6;
  });
}

static SarekError *takeFault(void *device) {
  const Adapter &adapter = getDevice(device).adapter;
  if (!adapter.cutsLoopsShort())
    return nullptr;
  return onDevice(device, [&](Context &context) {
    context.loopGuard.takeFault(context.memory, adapter);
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
                                     .write = transfer<&Memory::write>,
                                     .read = transfer<&Memory::read>,
                                     .copy = transfer<&Memory::copy>,
                                     .fill = transfer<&Memory::fill>,
                                     .load = load,
                                     .unload = unload,
                                     .launch = launch,
                                     .synchronize = synchronize,
                                     .create_event = createObject<Event>,
                                     .destroy_event = destroyObject<Event>,
                                     .record_event = recordEvent,
                                     .query_event = queryEvent,
                                     .elapsed = elapsed,
                                     .allocate_pinned = allocatePinned,
                                     .release_pinned = releasePinned,
                                     .launch_parts = launchParts,
                                     .create_graph = createGraph,
                                     .destroy_graph = destroyObject<Graph>,
                                     .launch_graph = launchGraph,
                                     .take_fault = takeFault};

static bool canRun(const SarekDeviceInfo &device, const abi::BundleCode &code) {
  return hasFeatures(device.arch, code.arch, "lavapipe") &&
         (code.warpSize == 0 || getSize(code.arch, "+subgroup=") ==
                                    getSize(device.arch, "+subgroup="));
}

} // namespace sarek::runtime::vulkan

namespace sarek::runtime {
extern constexpr BuiltInBackend kVulkanBackend{
    .getTable = []() -> auto & { return vulkan::kTable; },
    .canRun = vulkan::canRun,
    .languages = vulkan::kLanguages};
} // namespace sarek::runtime
