// Sarek itself, running the ports in the folder `kernels`.

#include "Sarek.h"
#include "System.h"

#include <chrono>

namespace sarek::bench {

Sarek::Sarek(SarekDevice *device) : RuntimeContender(device) {
  name = "Sarek";
  description = sarekVersion();
}

static std::filesystem::path getPath(const std::string &stem) {
  return getDataFolder() / "kernels" / (stem + ".mlir");
}

bool hasPort(const std::string &kernel, const std::string &variant) {
  return exists(getPath(concat(kernel, '.', variant)));
}

void Sarek::load(const Workload &workload) {
  module.reset();
  bind(workload);
  std::string path = getPath(hasPort(workload.name, variant)
                                 ? concat(workload.name, '.', variant)
                                 : workload.name);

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
