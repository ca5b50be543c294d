// Loads code on a CUDA device, and launches it, singly or as a graph.

#include "backends/cuda/Adapt.h"
#include "backends/cuda/Device.h"
#include "backends/cuda/TensorMaps.h"
#include "sarek-abi/SmallVector.h"

#include <algorithm>
#include <span>

namespace sarek::runtime::cuda {
namespace {
struct Kernel {
  std::string entry;
  Module module = nullptr;
  Function function = nullptr;
  /// What the kernel's registers leave room for.
  int maxThreads = 0;
  /// For foreign code: the slot at which each parameter starts.
  std::vector<uint32_t> starts;
  /// The size of its dynamic shared array.
  int64_t sharedBytes = 0;
  /// Whether its code waits for the launch before it.
  bool waits = false;
  std::vector<TensorMapRecipe> maps;
};

/// Whether a launch starts once the one before has ended, or may start earlier.
enum class Start : uint8_t { InTurn, Early };
} // namespace

static Module loadModule(const Driver &driver, const SarekCode &code,
                         const std::string &image) {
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

/// A block gets more than 48 KiB only if its kernel has asked for that.
static void reserveSharedMemory(const Device &device, const Kernel &kernel) {
  if (kernel.sharedBytes == 0)
    return;
  int staticBytes = 0;
  check(device.driver.cuFuncGetAttribute(&staticBytes, kFunctionStaticBytes,
                                         kernel.function),
        "read a kernel's limits");
  if (int64_t needed = staticBytes + kernel.sharedBytes;
      needed > device.sharedBytes)
    fail(SAREK_ERROR_LIMIT, "kernel '", kernel.entry, "' needs ", needed,
         " bytes of shared memory, but ", device.name.data(), " has ",
         device.sharedBytes);
  check(device.driver.cuFuncSetAttribute(kernel.function,
                                         kFunctionMaxDynamicBytes,
                                         static_cast<int>(kernel.sharedBytes)),
        abi::concat("give '", kernel.entry, "' its shared memory"));
}

SarekError *load(void *device, const SarekCode *code, void **handle) {
  return onDevice(device, [&](const Driver &driver) {
    const auto &owner = *static_cast<Device *>(device);
    auto kernel = std::make_unique<Kernel>();
    kernel->entry = code->entry;
    // The driver takes no size: PTX must end in a zero byte.
    std::string image(static_cast<const char *>(code->data), code->size);
    if (const SarekForeign *foreign = code->foreign) {
      for (size_t i = 0; i < foreign->count; ++i)
        kernel->starts.push_back(foreign->parameters[i].slot);
      kernel->sharedBytes = foreign->shared_bytes;
    } else {
      kernel->maps =
          findTensorMaps(findBody(image, code->entry), code->slot_count);
      kernel->sharedBytes = makeSharedArraysDynamic(image, code->entry);
      kernel->waits =
          owner.startsEarly && addWaitForEarlierLaunch(image, code->entry);
    }
    kernel->module = loadModule(driver, *code, image);
    if (SarekError *error = guard([&] {
          findFunction(driver, *kernel);
          reserveSharedMemory(owner, *kernel);
        })) {
      driver.cuModuleUnload(kernel->module);
      runtime::check(error);
    }
    *handle = kernel.release();
  });
}

void unload(void *device, void *handle) {
  std::unique_ptr<Kernel> kernel(static_cast<Kernel *>(handle));
  destroy(device, &Driver::cuModuleUnload, kernel->module);
}

static Result tryToStart(const Driver &driver, Stream stream,
                         const Kernel &kernel, const SarekDispatch &dispatch,
                         Start when) {
  const int32_t *grid = dispatch.grid;
  const int32_t *block = dispatch.block;
  if (int threads = block[0] * block[1] * block[2]; threads > kernel.maxThreads)
    fail(SAREK_ERROR_LIMIT, "kernel '", kernel.entry, "': a block of ", threads,
         " threads is too large; its registers leave room for ",
         kernel.maxThreads);
  // The driver knows each parameter's size, and only reads that many bytes.
  abi::SmallVector<void *, 128> parameters(dispatch.slot_count +
                                           kernel.maps.size());
  for (size_t i = 0; i < dispatch.slot_count; ++i)
    parameters[i] = const_cast<uint64_t *>(&dispatch.slots[i]);
  for (size_t i = 0; i < kernel.starts.size(); ++i)
    parameters[i] = parameters[kernel.starts[i]];
  std::array<TensorMap, abi::kMaxTensorMaps> maps;
  for (size_t i = 0; i < kernel.maps.size(); ++i) {
    kernel.maps[i].encode(driver, dispatch.slots, maps[i] = {});
    parameters[dispatch.slot_count + i] = &maps[i];
  }
  void **values = dispatch.slot_count != 0 ? parameters.data() : nullptr;
  auto sharedBytes = static_cast<unsigned>(kernel.sharedBytes);
  if (!kernel.waits || when == Start::InTurn)
    return driver.cuLaunchKernel(kernel.function, grid[0], grid[1], grid[2],
                                 block[0], block[1], block[2], sharedBytes,
                                 stream, values, nullptr);
  static constexpr LaunchAttribute kEarly{kMayStartEarly, {1}};
  LaunchConfig config{.sharedBytes = sharedBytes,
                      .stream = stream,
                      .attributes = &kEarly,
                      .attributeCount = 1};
  std::ranges::copy(dispatch.grid, config.grid);
  std::ranges::copy(dispatch.block, config.block);
  return driver.cuLaunchKernelEx(&config, kernel.function, values, nullptr);
}

static void start(const Driver &driver, Stream stream, const Kernel &kernel,
                  const SarekDispatch &dispatch, Start when) {
  if (Result result = tryToStart(driver, stream, kernel, dispatch, when);
      result != kSuccess)
    check(result, abi::concat("launch '", kernel.entry, "'"));
}

SarekError *launch(void *handle, void *ownStream, void *ownKernel,
                   const SarekDispatch *dispatch) {
  // Whose context this thread had at its last launch. It rarely changes, and
  // the driver starts no kernel in a wrong one, so a launch need not ask first.
  static thread_local const Device *usual = nullptr;
  return guard([&] {
    auto &device = *static_cast<Device *>(handle);
    Stream stream = toStream(ownStream);
    const auto &kernel = *static_cast<Kernel *>(ownKernel);
    if (usual == &device && tryToStart(device.driver, stream, kernel, *dispatch,
                                       Start::Early) == kSuccess)
      return;
    ContextScope scope(device);
    usual = scope.isTemporary() ? nullptr : &device;
    start(device.driver, stream, kernel, *dispatch, Start::Early);
  });
}

/// Captures the steps on a stream of its own, which disturbs no other thread.
SarekError *createGraph(void *device, const SarekStep *steps, size_t count,
                        void **handle) {
  return onDevice(device, [&](const Driver &driver) {
    constexpr std::string_view kAction = "record a graph";
    std::scoped_lock lock(static_cast<Device *>(device)->recording);
    Stream stream = nullptr;
    check(driver.cuStreamCreate(&stream, kNonBlockingStream), kAction);
    std::unique_ptr<OpaqueStream, Result (*)(Stream)> ownedStream(
        stream, driver.cuStreamDestroy);
    check(driver.cuStreamBeginCapture(stream, kRelaxedCapture), kAction);
    SarekError *error = guard([&] {
      for (const SarekStep &step : std::span(steps, count))
        start(driver, stream, *static_cast<Kernel *>(step.kernel),
              step.dispatch, Start::InTurn);
    });
    Graph graph = nullptr;
    Result ended = driver.cuStreamEndCapture(stream, &graph);
    std::unique_ptr<OpaqueGraph, Result (*)(Graph)> ownedGraph(
        graph, driver.cuGraphDestroy);
    runtime::check(error);
    check(ended, kAction);
    GraphExec executable = nullptr;
    check(driver.cuGraphInstantiateWithFlags(&executable, graph, 0), kAction);
    *handle = executable;
  });
}

/// The driver puts it off until the graph's launches are done.
void destroyGraph(void *device, void *graph) {
  destroy(device, &Driver::cuGraphExecDestroy, static_cast<GraphExec>(graph));
}

SarekError *launchGraph(void *device, void *stream, void *graph) {
  return call(device, "launch a graph", &Driver::cuGraphLaunch,
              static_cast<GraphExec>(graph), toStream(stream));
}

} // namespace sarek::runtime::cuda
