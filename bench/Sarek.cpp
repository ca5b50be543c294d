// Sarek itself, running the ports in the folder `kernels`.

#include "Sarek.h"
#include "System.h"
#include "sarek-runtime/Cache.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <future>

namespace sarek::bench {

/// More than the engine takes to find the arguments stable, and then to tune.
static constexpr int kSettlingLaunches = 12;

Sarek::Sarek(SarekDevice *device, SarekTuning tuning)
    : RuntimeContender(device), tuning(tuning) {
  bool isTuned = tuning != SAREK_TUNING_OFF;
  name = isTuned ? "Sarek" : "untuned";
  description =
      concat(sarekVersion(), ", SAREK_TUNE=", isTuned ? "eager" : "off");
}

static std::filesystem::path getPath(const std::string &stem) {
  return getDataFolder() / "kernels" / (stem + ".mlir");
}

bool hasPort(const std::string &kernel, const std::string &variant) {
  return exists(getPath(concat(kernel, '.', variant)));
}

Sarek::Port Sarek::compile(const Workload &workload, const char *plan) const {
  std::string stem = hasPort(workload.name, variant)
                         ? concat(workload.name, '.', variant)
                         : workload.name;
  std::string path = getPath(file.empty() ? stem : file);
  SarekSource source{.name = path.c_str()};
  SarekModuleOptions options{.tuning = tuning, .plan = plan};
  options.unchecked = unchecked;
  SarekModule *loaded = nullptr;
  check(sarekModuleLoad(&source, 1, &options, &loaded));
  Port made{{loaded, sarekModuleFree}};
  check(sarekModuleFindKernel(loaded, workload.name.c_str(), &made.kernel));
  check(sarekKernelPrepare(made.kernel, device, &size, arguments.data(),
                           arguments.size()));
  return made;
}

void Sarek::load(const Workload &workload) {
  port = {};
  bind(workload);
  sarekCacheClear(/*disk=*/false);
  auto begin = std::chrono::steady_clock::now();
  port = compile(workload, nullptr);
  compileMilliseconds = std::chrono::duration<double, std::milli>(
                            std::chrono::steady_clock::now() - begin)
                            .count();
  compileMilliseconds /= static_cast<double>(
      std::max<uint64_t>(sarekKernelStatistics(port.kernel).compiles, 1));
  if (std::string_view(sarekDeviceInfo(device)->backend) == "interpreter")
    return;
  for (int i = 0; i < kSettlingLaunches; ++i) {
    time(0);
    sarekWaitForCompiles(INFINITY);
  }
  restoreResult(workload);
}

std::vector<double> Sarek::sweep(const Workload &workload,
                                 std::span<const std::string> plans) {
  std::vector<std::future<Port>> ports;
  for (const std::string &plan : plans)
    ports.push_back(std::async(
        std::launch::async, [&] { return compile(workload, plan.c_str()); }));
  for (std::future<Port> &other : ports)
    other.wait();
  std::vector<double> times;
  for (std::future<Port> &other : ports) {
    port = other.get();
    times.push_back(std::min({time(1), time(1), time(1)}));
  }
  return times;
}

void Sarek::launch() {
  check(sarekKernelLaunch(port.kernel, device, &size, arguments.data(),
                          arguments.size()));
}

} // namespace sarek::bench
