// For each back end, the tests that one of its devices is not expected to pass.

#ifndef SAREK_TEST_EXEMPTIONS_H
#define SAREK_TEST_EXEMPTIONS_H

#include "Targets.h"

namespace sarek::test {

/// `device` is the target's, or null if that is absent.
std::vector<Exemption> getExemptions(const Target &target,
                                     const SarekDevice *device);

std::vector<Exemption> getOpenClExemptions(const SarekDeviceInfo &device);
std::vector<Exemption> getVulkanExemptions(const SarekDeviceInfo &device);

} // namespace sarek::test

#endif // SAREK_TEST_EXEMPTIONS_H
