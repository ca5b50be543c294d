// Sarek itself, running the ports in the folder `kernels`.

#include "Sarek.h"
#include "System.h"

#include <chrono>

namespace sarek::bench {

Sarek::Sarek(SarekDevice *device) : RuntimeContender(device) {
  name = "Sarek";
  description = sarekVersion();
}

/// A back end has a port of its own where its peer fuses other products.
static std::string findPort(const std::string &kernel, const char *backend) {
  std::filesystem::path folder = getDataFolder() / "kernels";
  std::filesystem::path own = folder / concat(kernel, '.', backend, ".mlir");
  return exists(own) ? own : folder / (kernel + ".mlir");
}

void Sarek::load(const Workload &workload) {
  module.reset();
  bind(workload);
  std::string path = findPort(workload.name, sarekDeviceInfo(device)->backend);

  auto begin = std::chrono::steady_clock::now();
  SarekSource source{.name = path.c_str()};
  SarekModule *loaded = nullptr;
  check(sarekModuleLoad(&source, 1, nullptr, &loaded));
  module.reset(loaded);
  check(sarekModuleFindKernel(loaded, workload.name.c_str(), &kernel));
  check(sarekKernelPrepare(kernel, device, &size, arguments.data(),
                           arguments.size()));
  compileMilliseconds = std::chrono::duration<double, std::milli>(
                            std::chrono::steady_clock::now() - begin)
                            .count();
}

void Sarek::launch() {
  check(sarekKernelLaunch(kernel, device, &size, arguments.data(),
                          arguments.size()));
}

} // namespace sarek::bench
