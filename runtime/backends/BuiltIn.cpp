// The one place that lists the built-in back ends.

#include "backends/BuiltIn.h"
#include "core/Registry.h"

namespace sarek::runtime {

std::vector<const SarekBackend *> getBuiltInBackends() {
  return {&getCudaBackend(), &getVulkanBackend(), &getOpenClBackend(),
          &getCpuBackend()};
}

FinishAll findFinishAll(const SarekBackend &table) {
  // A plugin's table may be a copy.
  return table.open == getCudaBackend().open &&
                 table.allocate == getCudaBackend().allocate
             ? finishCudaContext
             : nullptr;
}

} // namespace sarek::runtime
