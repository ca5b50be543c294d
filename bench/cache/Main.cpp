// sarek-bench-cache: how long a new process takes to get a kernel ready, from
// its source file to a loaded program, with an empty cache and with a full one.

#include "../System.h"
#include "sarek-c/EngineCxx.h"
#include "support/CommandLine.h"
#include "support/Tool.h"

#include <algorithm>
#include <cstdio>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace sarek;

static constexpr tools::Option kOptions[] = {
    {"--device", "NAME", "default: SAREK_DEVICE, else the best one"},
    {"--quick", "", "one kernel and one process"}};

static constexpr const char *kKernels[] = {"triad", "matmul_tiled",
                                           "black_scholes", "softmax", "nbody"};

/// Opening the device is the driver's cost, and is left out. Nothing is
/// launched, so the arguments need only have the right types.
static double prepare(const char *id, const std::string &name, bool isCached) {
  cxx::Device device(id);
  cxx::Buffer<uint64_t> memory(device, 1024);
  const std::array<int64_t, 8> ones{1, 1, 1, 1, 1, 1, 1, 1};
  std::string path = bench::getDataFolder() / "kernels" / (name + ".mlir");

  double start = sarekProfileNow();
  cxx::Module module = cxx::Module::load(path.c_str());
  SarekKernel *kernel = module.kernel(name.c_str()).get();
  std::vector<SarekArgument> arguments;
  for (size_t i = 0; i < sarekKernelParameterCount(kernel); ++i) {
    auto [type, variable, rank] = sarekKernelParameter(kernel, i);
    arguments.push_back(rank == SAREK_RANK_VALUE
                            ? SarekArgument{type, ones.data()}
                            : SarekArgument{type, nullptr, memory.get(),
                                            256 * i, rank, ones.data()});
  }
  SarekLaunchSize size =
      cxx::toSize(1, name == "matmul_tiled" ? cxx::Dim3(16, 16) : 256);
  cxx::check(sarekKernelPrepare(kernel, device.get(), &size, arguments.data(),
                                arguments.size()));
  double milliseconds = sarekProfileNow() - start;
  if ((sarekKernelStatistics(kernel).compiles == 0) != isCached)
    tools::fail("'", name, "' was ", isCached ? "not " : "", "in the cache");
  return milliseconds;
}

/// This process never opens a device or a module, so each child starts cold.
static double prepareInChild(const char *id, const std::string &name,
                             bool isCached) {
  static auto *result = static_cast<double *>(
      mmap(nullptr, sizeof(double), PROT_READ | PROT_WRITE,
           MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  std::fflush(stdout);
  pid_t child = result == MAP_FAILED ? -1 : fork();
  if (child == 0)
    _exit(tools::runTool("sarek-bench-cache",
                         [&] { *result = prepare(id, name, isCached); }));
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0)
    tools::fail("the process for '", name, "' failed");
  return *result;
}

static void run(const tools::CommandLine &line) {
  std::string folder =
      std::filesystem::temp_directory_path() / "sarek-bench-XXXXXX";
  if (!mkdtemp(folder.data()))
    tools::fail("cannot make a folder such as ", folder);
  tools::Owned<std::string> cleanup(
      &folder, [](std::string *path) { std::filesystem::remove_all(*path); });
  setenv("SAREK_CACHE_DIR", folder.c_str(), 1);
  setenv("SAREK_TUNE", "auto", 1);

  bool isQuick = line.has("--quick");
  std::printf("%-16s %10s %10s\n", "kernel", "cold ms", "cached ms");
  for (const char *name :
       std::span(kKernels, isQuick ? 1 : std::size(kKernels))) {
    double cold = prepareInChild(line.get("--device"), name, false);
    std::vector<double> cached(isQuick ? 1 : 3);
    for (double &each : cached)
      each = prepareInChild(line.get("--device"), name, true);
    std::ranges::sort(cached);
    std::printf("%-16s %10.1f %10.2f\n", name, cold, cached[cached.size() / 2]);
  }
}

int main(int argc, char **argv) {
  constexpr tools::Usage kUsage{"sarek-bench-cache", "[OPTION]...", kOptions};
  return tools::runTool(kUsage.tool, [&] {
    if (auto line = tools::CommandLine::parse(kUsage, argc, argv))
      run(*line);
  });
}
