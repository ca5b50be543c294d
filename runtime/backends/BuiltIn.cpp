// The one place that lists the built-in back ends.

#include "backends/BuiltIn.h"
#include "core/Registry.h"

namespace sarek::runtime {

std::vector<const SarekBackend *> getBuiltInBackends() {
  return {&getCudaBackend(), &getVulkanBackend(), &getOpenClBackend(),
          &getCpuBackend()};
}

} // namespace sarek::runtime
