// The tests that a Vulkan device is not expected to pass.

#include "Exemptions.h"

namespace sarek::test {

std::vector<Exemption> getVulkanExemptions(const SarekDeviceInfo &device) {
  std::vector<Exemption> list;
  if (device.is_cpu)
    list.push_back({"Access.BufferPast2To31Elements", Exemption::Unsupported,
                    "has at most"});
  if (device.shared_mem_per_block < 48 << 10)
    list.push_back({"Arrays.SharedArrayOf48Kilobytes", Exemption::Unsupported,
                    "bytes of shared memory"});
  if (std::string(device.arch).find("+small_stack") != std::string::npos)
    for (const char *test : {"Arrays.LargeLocalArray", "Recursion.LargeDepth"})
      list.push_back({test, Exemption::Unsupported, "small_stack"});
  return list;
}

} // namespace sarek::test
