// The tests that an OpenCL device is not expected to pass.

#include "Exemptions.h"

namespace sarek::test {

std::vector<Exemption> getOpenClExemptions(const SarekDeviceInfo &device) {
  std::vector<Exemption> list;
  if (device.is_cpu)
    list.push_back(
        {"Arrays.LargeLocalArray", Exemption::Unsupported, "bytes of stack"});
  return list;
}

} // namespace sarek::test
