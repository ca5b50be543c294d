// The benchmark's kernels, by number.

#include "Builder.h"

namespace sarek::bench {

std::vector<std::string> getKernelNames() {
  std::vector<std::string> names;
  for (std::span<const Kernel> kernels : {getYardstick(), getOthers()})
    for (const Kernel &kernel : kernels)
      names.emplace_back(kernel.name);
  return names;
}

Workload makeWorkload(size_t kernel, Scale scale) {
  size_t count = getYardstick().size();
  const Kernel &chosen =
      kernel < count ? getYardstick()[kernel] : getOthers()[kernel - count];
  Workload workload{kernel, scale, chosen.name, kernel < count};
  Builder builder(workload);
  chosen.describe(builder);
  return workload;
}

} // namespace sarek::bench
