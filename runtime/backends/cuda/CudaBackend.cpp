// The CUDA back end's devices, memory, streams and events. Its default stream
// is CUDA's legacy one, which orders its work with that of other libraries.

#include "backends/BuiltIn.h"
#include "backends/cuda/Device.h"
#include "backends/cuda/Nvrtc.h"

#include <algorithm>
#include <charconv>

namespace sarek::runtime::cuda {

static SarekError *discover(int32_t *count) {
  return guard([&] {
    if (Result result = getDriver().cuInit(0); result != kSuccess)
      fail(SAREK_ERROR_UNAVAILABLE, describe(result));
    check(getDriver().cuDeviceGetCount(count), "count its devices");
  });
}

static SarekDeviceInfo queryDevice(Device &device) {
  const Driver &driver = getDriver();
  auto query = [&](int attribute) {
    int value = 0;
    check(driver.cuDeviceGetAttribute(&value, attribute, device.ordinal),
          "read a device's limits");
    return value;
  };
  size_t memory = 0;
  check(driver.cuDeviceTotalMem(&memory, device.ordinal),
        "read the size of a device's memory");
  check(driver.cuDeviceGetName(device.name.data(),
                               static_cast<int>(device.name.size() - 1),
                               device.ordinal),
        "read a device's name");
  device.arch = abi::concat("sm_", query(kMajor), query(kMinor));
  int version = 0;
  check(driver.cuDriverGetVersion(&version), "read its version");
  device.version =
      abi::concat("CUDA ", version / 1000, '.', version % 1000 / 10);
  device.sharedBytes =
      std::max(query(kMaxSharedBytes), query(kMaxOptInSharedBytes));
  // Before CUDA 12.3, a caller could not capture such a launch in a graph.
  device.startsEarly =
      query(kMajor) >= 9 && version >= 12030 && driver.cuLaunchKernelEx;
  return {
      .name = device.name.data(),
      .arch = device.arch.c_str(),
      .max_threads_per_block = query(kMaxThreadsPerBlock),
      .max_block_dims = {query(kMaxBlockX), query(kMaxBlockY),
                         query(kMaxBlockZ)},
      .max_grid_dims = {query(kMaxGridX), query(kMaxGridY), query(kMaxGridZ)},
      .shared_mem_per_block = device.sharedBytes,
      .total_global_mem = static_cast<int64_t>(memory),
      .warp_size = query(kWarpSize),
      .multiprocessor_count = query(kMultiprocessors),
      .supports_fp64 = true,
      .supports_atomics = true,
      .compute_capability = {query(kMajor), query(kMinor)},
      .max_registers_per_block = query(kMaxRegisters),
      .clock_rate_khz = query(kClockRate),
      .driver = device.version.c_str()};
}

static SarekError *open(int32_t index, SarekDeviceInfo *info, void **handle) {
  return guard([&] {
    auto device = std::make_unique<Device>();
    check(getDriver().cuDeviceGet(&device->ordinal, index), "find the device");
    *info = queryDevice(*device);
    *handle = device.release();
  });
}

static Event toEvent(void *event) { return static_cast<Event>(event); }

static SarekError *allocate(void *device, size_t size, uint64_t *address) {
  return onDevice(device, [&](const Driver &driver) {
    check(driver.cuMemAlloc(address, size),
          abi::concat("allocate ", size, " bytes"));
  });
}

static void release(void *device, uint64_t address) {
  destroy(device, &Driver::cuMemFree, address);
}

static SarekError *allocatePinned(void *device, size_t size, void **data) {
  return onDevice(device, [&](const Driver &driver) {
    check(driver.cuMemHostAlloc(data, size, kPortableMemory),
          abi::concat("pin ", size, " bytes"));
  });
}

static void releasePinned(void *device, void *data) {
  destroy(device, &Driver::cuMemFreeHost, data);
}

/// A kernel that touched a foreign address would end CUDA for the process.
/// Arrays are wrapped at every launch, so pages that have passed are
/// remembered.
static SarekError *wrap(void *device, uint64_t address, size_t) {
  constexpr int kPageBits = 12, kSlotBits = 6;
  static std::array<std::atomic<uint64_t>, 1 << kSlotBits> passed;
  uint64_t page = (address >> kPageBits) + 1;
  // Fibonacci hashing, as allocations are aligned to many pages.
  std::atomic<uint64_t> &slot =
      passed[page * 0x9E3779B97F4A7C15 >> (64 - kSlotBits)];
  if (slot.load(std::memory_order_relaxed) == page)
    return nullptr;
  return onDevice(device, [&](const Driver &driver) {
    unsigned type = 0;
    Result result =
        driver.cuPointerGetAttribute(&type, kPointerMemoryType, address);
    if (result == kInvalidValue)
      fail(SAREK_ERROR_ARGUMENT, "address ", address,
           " is not of memory that CUDA knows; wrap the host's in a vector");
    check(result, "look up an address");
    slot.store(page, std::memory_order_relaxed);
  });
}

static SarekError *write(void *device, void *stream, uint64_t to,
                         const void *from, size_t size) {
  return call(device, "copy to the device", &Driver::cuMemcpyHtoDAsync, to,
              from, size, toStream(stream));
}

static SarekError *read(void *device, void *stream, void *to, uint64_t from,
                        size_t size) {
  return call(device, "copy from the device", &Driver::cuMemcpyDtoHAsync, to,
              from, size, toStream(stream));
}

static SarekError *copy(void *device, void *stream, uint64_t to, uint64_t from,
                        size_t size) {
  return call(device, "copy within the device", &Driver::cuMemcpyDtoDAsync, to,
              from, size, toStream(stream));
}

static SarekError *fill(void *device, void *stream, uint64_t to, uint32_t word,
                        size_t count) {
  return call(device, "fill a buffer", &Driver::cuMemsetD32Async, to, word,
              count, toStream(stream));
}

static SarekError *createStream(void *device, void **handle) {
  return call(device, "create a stream", &Driver::cuStreamCreate,
              reinterpret_cast<Stream *>(handle), kNonBlockingStream);
}

static void destroyStream(void *device, void *stream) {
  destroy(device, &Driver::cuStreamDestroy, toStream(stream));
}

static SarekError *wrapStream(void *device, void *native) {
  return onDevice(device, [&](const Driver &driver) {
    Context context = nullptr;
    check(driver.cuStreamGetCtx(toStream(native), &context), "use the stream");
    if (context != static_cast<Device *>(device)->getContext())
      fail(SAREK_ERROR_ARGUMENT,
           "the stream does not belong to the device's primary context");
  });
}

static SarekError *synchronize(void *device, void *stream) {
  return onDevice(device, [&](const Driver &driver) {
    check(driver.cuStreamSynchronize(toStream(stream)), "finish its work");
    // The caller's own work is not on the stand-in.
    if (toStream(stream) != stream)
      check(driver.cuStreamSynchronize(static_cast<Stream>(stream)),
            "finish its work");
  });
}

static SarekError *createEvent(void *device, void **handle) {
  return call(device, "create an event", &Driver::cuEventCreate,
              reinterpret_cast<Event *>(handle), kDefaultEvent);
}

static void destroyEvent(void *device, void *event) {
  destroy(device, &Driver::cuEventDestroy, toEvent(event));
}

static SarekError *recordEvent(void *device, void *stream, void *event) {
  return call(device, "record an event", &Driver::cuEventRecord, toEvent(event),
              toStream(stream));
}

static SarekError *waitEvent(void *device, void *stream, void *event) {
  return call(device, "wait for an event", &Driver::cuStreamWaitEvent,
              toStream(stream), toEvent(event), 0);
}

static SarekError *queryEvent(void *device, void *event, bool wait,
                              bool *done) {
  return onDevice(device, [&](const Driver &driver) {
    Result result = wait ? driver.cuEventSynchronize(toEvent(event))
                         : driver.cuEventQuery(toEvent(event));
    *done = result == kSuccess;
    if (result != kNotReady)
      check(result, "wait for an event");
  });
}

static SarekError *elapsed(void *device, void *start, void *end,
                           double *milliseconds) {
  float time = 0;
  SarekError *error =
      call(device, "time the events", &Driver::cuEventElapsedTime, &time,
           toEvent(start), toEvent(end));
  *milliseconds = time;
  return error;
}

static constexpr SarekBackend kTable{.abi_version = SAREK_BACKEND_ABI_VERSION,
                                     .name = "cuda",
                                     .version = SAREK_VERSION,
                                     .priority = 100,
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
                                     .create_stream = createStream,
                                     .destroy_stream = destroyStream,
                                     .wait_event = waitEvent,
                                     .wrap_stream = wrapStream,
                                     .wrap = wrap,
                                     .unwrap = [](void *, uint64_t, size_t) {},
                                     .allocate_pinned = allocatePinned,
                                     .release_pinned = releasePinned,
                                     .create_graph = createGraph,
                                     .destroy_graph = destroyGraph,
                                     .launch_graph = launchGraph};

/// PTX runs on later cards too, unless its name has a suffix, as "sm_90a" has.
static bool canRun(const SarekDeviceInfo &device, const abi::BundleCode &code) {
  auto parse = [](std::string_view name, int &version) {
    return name.starts_with("sm_") &&
           std::from_chars(name.begin() + 3, name.end(), version).ptr ==
               name.end();
  };
  int needed = 0, present = 0;
  bool isPortable = parse(code.arch, needed);
  parse(device.arch, present);
  return needed != 0 && (isPortable ? needed <= present : needed == present);
}

/// The compiler needs sm_70. CUDA C and PTX may still run on an older card.
static bool isTooOld(const SarekDeviceInfo &device) {
  int32_t major = device.compute_capability[0];
  return major != 0 && major < 7;
}

static SarekError *finishAll(void *device) {
  std::scoped_lock lock(static_cast<Device *>(device)->recording);
  return call(device, "finish its work", &Driver::cuCtxSynchronize);
}

} // namespace sarek::runtime::cuda

namespace sarek::runtime {
extern constexpr BuiltInBackend kCudaBackend{
    .getTable = []() -> auto & { return cuda::kTable; },
    .canRun = cuda::canRun,
    .isTooOld = cuda::isTooOld,
    .finishAll = cuda::finishAll,
    .languages = external::kCudaLanguages};
} // namespace sarek::runtime
