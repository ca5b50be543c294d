// The CPU back end: one device, which calls native functions of this process.

#include "backends/BuiltIn.h"
#include "backends/cpu/NativeObject.h"
#include "backends/cpu/Scheduler.h"
#include "core/Error.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <fstream>
#include <limits>
#include <unistd.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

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
    return Scheduler::getDefaultThreads();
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

static void unload(void *, void *kernel) {
  delete static_cast<Kernel *>(kernel);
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
                     .unload = unload,
                     .launch = launch};
  sarekBackendUseHost(&table);
  return table;
}

static const SarekBackend &getTable() {
  static const SarekBackend table = makeTable();
  return table;
}

#ifdef __x86_64__
/// The level of the x86-64 psABI, from 1 to 4.
static int getHostLevel() {
  unsigned a = 0, b = 0, c = 0, d = 0, basic = 0, extended = 0;
  __get_cpuid(1, &a, &b, &basic, &d);
  __get_cpuid(0x80000001, &a, &b, &extended, &d);
  auto has = [](unsigned bits, unsigned all) { return (bits & all) == all; };
  if (!has(basic, bit_SSE3 | bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT |
                      bit_CMPXCHG16B))
    return 1;
  // The built-in also asks whether the system saves the wide registers.
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi") ||
      !__builtin_cpu_supports("bmi2") ||
      !has(basic, bit_FMA | bit_F16C | bit_MOVBE) || !has(extended, bit_LZCNT))
    return 2;
  __get_cpuid_count(7, 0, &a, &b, &c, &d);
  return __builtin_cpu_supports("avx512f") &&
                 has(b,
                     bit_AVX512BW | bit_AVX512CD | bit_AVX512DQ | bit_AVX512VL)
             ? 4
             : 3;
}

static bool runsOnHost(std::string_view arch) {
  static constexpr std::string_view kLevels[] = {"x86-64", "x86-64-v2",
                                                 "x86-64-v3", "x86-64-v4"};
  static const int level = getHostLevel();
  return std::count(kLevels, kLevels + level, arch) != 0;
}
#else
static bool runsOnHost(std::string_view arch) { return arch == "aarch64"; }
#endif

} // namespace sarek::runtime::cpu

namespace sarek::runtime {
extern constexpr BuiltInBackend kCpuBackend{
    .getTable = cpu::getTable,
    .canRun = [](const SarekDeviceInfo &, const abi::BundleCode &code) {
      return cpu::runsOnHost(code.arch);
    }};
} // namespace sarek::runtime
