// The tests that a Vulkan device is not expected to pass.

#include "Exemptions.h"

namespace sarek::test {

std::vector<Exemption> getVulkanExemptions(const SarekDeviceInfo &) {
  return {};
}

} // namespace sarek::test
