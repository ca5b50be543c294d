// The CPU back end: one device, which calls native functions of this process.

#include "backends/BuiltIn.h"
#include "backends/cpu/NativeObject.h"
#include "backends/cpu/Scheduler.h"
#include "backends/cpu/ThreadBudget.h"
#include "core/Error.h"

#include <charconv>
#include <cstring>
#include <fstream>
#include <limits>
#include <unistd.h>

namespace sarek::runtime::cpu {
namespace {
struct Device {
  std::string name;
  Scheduler scheduler;
};
} // namespace

static int getThreadCount() {
  constexpr int kMaxThreads = 1024;
  const char *text = std::getenv("SAREK_THREADS");
  if (!text || !*text)
    return countUsableCpus();
  int threads = 0;
  auto [end, error] = std::from_chars(text, text + std::strlen(text), threads);
  if (error != std::errc() || *end || threads < 1 || threads > kMaxThreads)
    fail(SAREK_ERROR_ARGUMENT, "SAREK_THREADS must be a number from 1 to ",
         kMaxThreads, ", not '", text, "'");
  return threads;
}

/// Empty if the system does not tell.
static std::string readCpuInfo(std::string_view key) {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    size_t colon = line.find(": ");
    if (line.starts_with(key) && colon != std::string::npos)
      return line.substr(colon + 2);
  }
  return "";
}

static std::string getModelName() {
  std::string name = readCpuInfo("model name");
  return name.empty() ? "CPU" : name;
}

static int32_t getClockRate() {
  std::string text = readCpuInfo("cpu MHz");
  int32_t megahertz = 0;
  std::from_chars(text.data(), text.data() + text.size(), megahertz);
  return megahertz * 1000;
}

static SarekError *discover(int32_t *count) {
  *count = 1;
  return nullptr;
}

static SarekError *open(int32_t, SarekDeviceInfo *info, void **handle) {
  return guard([&] {
    constexpr int32_t kAny = std::numeric_limits<int32_t>::max();
    int threads = getThreadCount();
    auto *device = new Device{getModelName(), Scheduler(threads)};
    *handle = device;
    *info = {.name = device->name.c_str(),
             .arch = "native",
             .max_threads_per_block = 1024,
             .max_block_dims = {1024, 1024, 1024},
             .max_grid_dims = {kAny, kAny, kAny},
             .shared_mem_per_block = 1 << 20,
             .total_global_mem =
                 sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
             .warp_size = 32,
             .multiprocessor_count = threads,
             .is_cpu = true,
             .supports_fp64 = true,
             .supports_atomics = true,
             .shares_host_memory = true,
             .clock_rate_khz = getClockRate(),
             .driver = "Sarek " SAREK_VERSION};
  });
}

static SarekError *load(void *, const SarekCode *code, void **kernel) {
  return guard([&] {
    std::string_view bytes(static_cast<const char *>(code->data), code->size);
    if (isNativeObject(bytes)) {
      std::shared_ptr<void> entry = loadNativeObject(bytes, code->entry);
      *kernel = new Kernel{reinterpret_cast<abi::CpuKernel>(entry.get()),
                           static_cast<size_t>(code->scratch_bytes), entry};
      return;
    }
    abi::CpuKernel function = nullptr;
    if (code->size != sizeof(function))
      fail(SAREK_ERROR_ARGUMENT, "code for the CPU is the ", sizeof(function),
           " bytes of a function pointer, but '", code->entry, "' has ",
           abi::counted(code->size, "byte"));
    std::memcpy(static_cast<void *>(&function), code->data, sizeof(function));
    if (!function)
      fail(SAREK_ERROR_ARGUMENT, "the function pointer of '", code->entry,
           "' is NULL");
    *kernel = new Kernel{function, static_cast<size_t>(code->scratch_bytes)};
  });
}

static SarekError *launch(void *device, void *, void *kernel,
                          const SarekDispatch *dispatch) {
  return guard([&] {
    static_cast<Device *>(device)->scheduler.run(*static_cast<Kernel *>(kernel),
                                                 *dispatch);
  });
}

static SarekBackend makeTable() {
  SarekBackend table{.abi_version = SAREK_BACKEND_ABI_VERSION,
                     .name = "cpu",
                     .version = SAREK_VERSION,
                     .priority = kHostPriority,
                     .execution_model = SAREK_EXECUTION_NATIVE,
                     .discover = discover,
                     .open = open,
                     .load = load,
                     .unload = destroyObject<Kernel>,
                     .launch = launch};
  sarekBackendUseHost(&table);
  return table;
}

static const SarekBackend &getTable() {
  static const SarekBackend table = makeTable();
  return table;
}

static bool canRun(const SarekDeviceInfo &, const abi::BundleCode &code) {
#ifdef __x86_64__
  return code.arch == "x86-64" ||
         (code.arch == "x86-64-v2" && __builtin_cpu_supports("x86-64-v2")) ||
         (code.arch == "x86-64-v3" && __builtin_cpu_supports("x86-64-v3")) ||
         (code.arch == "x86-64-v4" && __builtin_cpu_supports("x86-64-v4"));
#else
  return code.arch == "aarch64";
#endif
}

} // namespace sarek::runtime::cpu

namespace sarek::runtime {
extern constexpr BuiltInBackend kCpuBackend{.getTable = cpu::getTable,
                                            .canRun = cpu::canRun};
} // namespace sarek::runtime
