// The CUDA back end. All work goes to the default stream of a device's primary
// context, which orders it with that of other libraries in the process.

#include "backends/BuiltIn.h"
#include "backends/cuda/Driver.h"
#include "core/Error.h"
#include "core/StackArray.h"

#include <memory>
#include <mutex>

namespace sarek::runtime::cuda {
namespace {

constexpr OpaqueStream *kDefaultStream = nullptr;

struct Device {
  /// Creating a context takes long and holds memory, so it waits for first use.
  Context getContext() {
    std::scoped_lock lock(mutex);
    if (!context) {
      Context retained = nullptr;
      check(getDriver().cuDevicePrimaryCtxRetain(&retained, ordinal),
            "open the device");
      context = retained;
    }
    return context;
  }

  Ordinal ordinal = 0;
  std::array<char, 256> name{};
  std::string arch;
  std::mutex mutex;
  Context context = nullptr;
};

struct Kernel {
  std::string entry;
  Module module = nullptr;
  Function function = nullptr;
  /// What the kernel's registers leave room for.
  int maxThreads = 0;
};

/// Makes a device's context current, and then restores the caller's.
class ContextScope {
public:
  explicit ContextScope(Device &device) {
    check(getDriver().cuCtxPushCurrent(device.getContext()),
          "select the device");
  }
  ~ContextScope() {
    Context popped = nullptr;
    getDriver().cuCtxPopCurrent(&popped);
  }
  ContextScope(const ContextScope &) = delete;
  ContextScope &operator=(const ContextScope &) = delete;
};

} // namespace

template <typename Body>
static SarekError *onDevice(void *device, Body body) {
  return guard([&] {
    ContextScope scope(*static_cast<Device *>(device));
    body(getDriver());
  });
}

/// Frees something once no launch can be using it. Failures are dropped: the
/// driver is shutting down, or will repeat them at the next synchronization.
template <typename Free>
static void freeWhenIdle(void *device, Free free) {
  sarekErrorFree(onDevice(device, [&](const Driver &driver) {
    driver.cuStreamSynchronize(kDefaultStream);
    free(driver);
  }));
}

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
  return {
      .name = device.name.data(),
      .arch = device.arch.c_str(),
      .max_threads_per_block = query(kMaxThreadsPerBlock),
      .max_block_dims = {query(kMaxBlockX), query(kMaxBlockY),
                         query(kMaxBlockZ)},
      .max_grid_dims = {query(kMaxGridX), query(kMaxGridY), query(kMaxGridZ)},
      .shared_mem_per_block = query(kMaxSharedBytes),
      .total_global_mem = static_cast<int64_t>(memory),
      .warp_size = query(kWarpSize),
      .multiprocessor_count = query(kMultiprocessors),
      .is_cpu = false};
}

static SarekError *open(int32_t index, SarekDeviceInfo *info, void **handle) {
  return guard([&] {
    auto device = std::make_unique<Device>();
    check(getDriver().cuDeviceGet(&device->ordinal, index), "find the device");
    *info = queryDevice(*device);
    *handle = device.release();
  });
}

static SarekError *synchronize(void *device) {
  return onDevice(device, [](const Driver &driver) {
    check(driver.cuStreamSynchronize(kDefaultStream), "finish its work");
  });
}

static SarekError *allocate(void *device, size_t size, uint64_t *address) {
  return onDevice(device, [&](const Driver &driver) {
    check(driver.cuMemAlloc(address, size),
          abi::concat("allocate ", size, " bytes"));
  });
}

static void release(void *device, uint64_t address) {
  freeWhenIdle(device,
               [&](const Driver &driver) { driver.cuMemFree(address); });
}

static SarekError *write(void *device, uint64_t to, const void *from,
                         size_t size) {
  return onDevice(device, [&](const Driver &driver) {
    check(driver.cuMemcpyHtoD(to, from, size), "copy to the device");
    // The driver returns as soon as pageable memory has been staged.
    check(driver.cuStreamSynchronize(kDefaultStream), "copy to the device");
  });
}

static SarekError *read(void *device, void *to, uint64_t from, size_t size) {
  return onDevice(device, [&](const Driver &driver) {
    check(driver.cuMemcpyDtoH(to, from, size), "copy from the device");
  });
}

static Module loadModule(const Driver &driver, const SarekCode &code) {
  // The driver takes no size: PTX must end in a zero byte.
  std::string image(static_cast<const char *>(code.data), code.size);
  std::string log(size_t{16} << 10, '\0');
  std::array options{kJitErrorLog, kJitErrorLogSize};
  std::array<void *, 2> values{log.data(),
                               reinterpret_cast<void *>(log.size())};
  Module module = nullptr;
  Result result = driver.cuModuleLoadDataEx(
      &module, image.c_str(), options.size(), options.data(), values.data());
  log = log.substr(0, log.find('\0'));
  if (result != kSuccess && !log.empty())
    fail(SAREK_ERROR_DRIVER, "CUDA could not compile '", code.entry,
         "': ", describe(result), "\n", log);
  check(result, abi::concat("load '", code.entry, "'"));
  return module;
}

static void findFunction(const Driver &driver, Kernel &kernel) {
  Result result = driver.cuModuleGetFunction(&kernel.function, kernel.module,
                                             kernel.entry.c_str());
  if (result == kNotFound)
    fail(SAREK_ERROR_NOT_FOUND, "the code has no entry named '", kernel.entry,
         "'");
  check(result, abi::concat("load '", kernel.entry, "'"));
  check(driver.cuFuncGetAttribute(&kernel.maxThreads, kFunctionMaxThreads,
                                  kernel.function),
        "read a kernel's limits");
}

static SarekError *load(void *device, const SarekCode *code, void **handle) {
  return onDevice(device, [&](const Driver &driver) {
    auto kernel = std::make_unique<Kernel>();
    kernel->entry = code->entry;
    kernel->module = loadModule(driver, *code);
    if (SarekError *error = guard([&] { findFunction(driver, *kernel); })) {
      driver.cuModuleUnload(kernel->module);
      runtime::check(error);
    }
    *handle = kernel.release();
  });
}

static void unload(void *device, void *handle) {
  std::unique_ptr<Kernel> kernel(static_cast<Kernel *>(handle));
  freeWhenIdle(device, [&](const Driver &driver) {
    driver.cuModuleUnload(kernel->module);
  });
}

static SarekError *launch(void *device, void *handle,
                          const SarekDispatch *dispatch) {
  return onDevice(device, [&](const Driver &driver) {
    const Kernel &kernel = *static_cast<Kernel *>(handle);
    const int32_t *grid = dispatch->grid;
    const int32_t *block = dispatch->block;
    if (int threads = block[0] * block[1] * block[2];
        threads > kernel.maxThreads)
      fail(SAREK_ERROR_LIMIT, "kernel '", kernel.entry, "': a block of ",
           threads, " threads is too large; its registers leave room for ",
           kernel.maxThreads);
    // The driver knows each parameter's size, and only reads that many bytes.
    StackArray<void *> parameters(dispatch->slot_count);
    for (size_t i = 0; i < dispatch->slot_count; ++i)
      parameters[i] = const_cast<uint64_t *>(&dispatch->slots[i]);
    Result result = driver.cuLaunchKernel(
        kernel.function, grid[0], grid[1], grid[2], block[0], block[1],
        block[2], 0, kDefaultStream,
        dispatch->slot_count != 0 ? parameters.data() : nullptr, nullptr);
    if (result != kSuccess)
      check(result, abi::concat("launch '", kernel.entry, "'"));
  });
}

static SarekError *createEvent(void *device, void **handle) {
  return onDevice(device, [&](const Driver &driver) {
    Event event = nullptr;
    check(driver.cuEventCreate(&event, kDefaultEvent), "create an event");
    *handle = event;
  });
}

static void destroyEvent(void *device, void *event) {
  sarekErrorFree(onDevice(device, [&](const Driver &driver) {
    driver.cuEventDestroy(static_cast<Event>(event));
  }));
}

static SarekError *recordEvent(void *device, void *event) {
  return onDevice(device, [&](const Driver &driver) {
    check(driver.cuEventRecord(static_cast<Event>(event), kDefaultStream),
          "record an event");
  });
}

static SarekError *elapsed(void *device, void *start, void *end,
                           double *milliseconds) {
  return onDevice(device, [&](const Driver &driver) {
    for (void *event : {start, end})
      check(driver.cuEventSynchronize(static_cast<Event>(event)),
            "wait for an event");
    float time = 0;
    check(driver.cuEventElapsedTime(&time, static_cast<Event>(start),
                                    static_cast<Event>(end)),
          "time the events");
    *milliseconds = time;
  });
}

static constexpr SarekBackend kTable{.abi_version = SAREK_BACKEND_ABI_VERSION,
                                     .name = "cuda",
                                     .priority = 100,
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

} // namespace sarek::runtime::cuda

const SarekBackend &sarek::runtime::getCudaBackend() { return cuda::kTable; }
