// The list of targets, and whether this machine has them.

#include "Targets.h"
#include "Exemptions.h"

#include <cstdlib>

namespace sarek::test {

const std::vector<Target> &getTargets() {
  static const std::vector<Target> targets = {
      {"interpreter", "interpreter"},
      {"cpu", "cpu"},
      {"cpu_v3", "cpu", "x86-64-v3"},
      {"cpu_v2", "cpu", "x86-64-v2"},
      {"cuda", "cuda"},
      {"opencl", "opencl"},
      {"vulkan", "vulkan"},
  };
  return targets;
}

static bool hostSupports(const std::string &level) {
#ifdef __x86_64__
  if (level == "x86-64-v3")
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __builtin_cpu_supports("bmi2");
  return __builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("popcnt");
#else
  return false;
#endif
}

SarekDevice *findDevice(const Target &target, std::string &reason) {
  if (target.cpuArch && !hostSupports(target.cpuArch)) {
    reason = std::string("this CPU cannot run ") + target.cpuArch;
    return nullptr;
  }
  SarekDevice *device = nullptr;
  SarekError *error = sarekDeviceFind(target.device.c_str(), &device);
  if (!error)
    return device;
  reason = sarekErrorMessage(error);
  sarekErrorFree(error);
  return nullptr;
}

std::vector<Exemption> getExemptions(const Target &target,
                                     const SarekDevice *device) {
  if (device && target.device == "opencl")
    return getOpenClExemptions(*sarekDeviceInfo(device));
  if (device && target.device == "vulkan")
    return getVulkanExemptions(*sarekDeviceInfo(device));
  return target.exemptions;
}

bool hasFeature(const SarekDevice *device, const std::string &feature) {
  return device && (sarekDeviceInfo(device)->arch + std::string("+"))
                           .find("+" + feature + "+") != std::string::npos;
}

bool keepsDenormals(const SarekDevice *device, int width) {
  return !device || sarekDeviceInfo(device)->backend != std::string("vulkan") ||
         hasFeature(device, "denorm" + std::to_string(width));
}

bool isRequired(const Target &target) {
  const char *list = std::getenv("SAREK_TEST_REQUIRE");
  return list &&
         ("," + std::string(list) + ",").find("," + target.name + ",") !=
             std::string::npos;
}

} // namespace sarek::test
