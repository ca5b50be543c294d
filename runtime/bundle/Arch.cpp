// Compares the architecture of a bundle's code with a device's.

#include "bundle/Arch.h"

#include <algorithm>
#include <charconv>

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace sarek::runtime {

#ifdef __x86_64__
/// The level of the x86-64 psABI, from 1 to 4.
static int getHostLevel() {
  unsigned a = 0, b = 0, c = 0, d = 0, basic = 0, extended = 0;
  __get_cpuid(1, &a, &b, &basic, &d);
  __get_cpuid(0x80000001, &a, &b, &extended, &d);
  auto has = [](unsigned bits, unsigned all) { return (bits & all) == all; };
  if (!has(basic, bit_SSE3 | bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT |
                      bit_CMPXCHG16B))
    return 1;
  // The built-in also asks whether the system saves the wide registers.
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi") ||
      !__builtin_cpu_supports("bmi2") ||
      !has(basic, bit_FMA | bit_F16C | bit_MOVBE) || !has(extended, bit_LZCNT))
    return 2;
  __get_cpuid_count(7, 0, &a, &b, &c, &d);
  return __builtin_cpu_supports("avx512f") &&
                 has(b,
                     bit_AVX512BW | bit_AVX512CD | bit_AVX512DQ | bit_AVX512VL)
             ? 4
             : 3;
}

static bool runsOnHost(std::string_view arch) {
  static constexpr std::string_view kLevels[] = {"x86-64", "x86-64-v2",
                                                 "x86-64-v3", "x86-64-v4"};
  static const int level = getHostLevel();
  return std::count(kLevels, kLevels + level, arch) != 0;
}
#elif defined(__aarch64__)
static bool runsOnHost(std::string_view arch) { return arch == "aarch64"; }
#else
static bool runsOnHost(std::string_view) { return false; }
#endif

/// PTX runs on later cards too, unless its name has a suffix, as "sm_90a" has.
static bool runsOnCard(std::string_view arch, std::string_view card) {
  auto parse = [](std::string_view name, int &version) {
    return name.starts_with("sm_") &&
           std::from_chars(name.begin() + 3, name.end(), version).ptr ==
               name.end();
  };
  int needed = 0, present = 0;
  bool isPortable = parse(arch, needed);
  parse(card, present);
  return needed != 0 && (isPortable ? needed <= present : needed == present);
}

static std::vector<std::string_view> getFeatures(std::string_view arch) {
  std::vector<std::string_view> features;
  while (!arch.empty()) {
    std::string_view feature = arch.substr(0, arch.find('+'));
    arch.remove_prefix(std::min(arch.size(), feature.size() + 1));
    // The subgroups' size is compared by itself, as most code does not depend
    // on it.
    if (!feature.starts_with("subgroup="))
      features.push_back(feature);
  }
  std::ranges::sort(features);
  return features;
}

static bool hasFeatures(std::string_view arch, std::string_view device) {
  std::vector<std::string_view> needed = getFeatures(arch);
  std::vector<std::string_view> present = getFeatures(device);
  // These name a driver's faults and limits, which the code must allow for.
  for (std::string_view quirk : {"lavapipe", "cpu"})
    if (std::ranges::count(present, quirk) > std::ranges::count(needed, quirk))
      return false;
  return std::ranges::includes(present, needed);
}

/// The threads of a subgroup, in an architecture of OpenCL or Vulkan.
static int getSubgroupSize(std::string_view arch) {
  if (arch.find("+ptx") != std::string_view::npos)
    return 32;
  int size = 1;
  for (std::string_view name : {"+subgroup", "+subgroup="})
    if (size_t place = arch.find(name); place != std::string_view::npos)
      std::from_chars(arch.begin() + place + name.size(), arch.end(), size);
  return size;
}

bool canRun(const SarekDeviceInfo &device, const abi::BundleCode &code) {
  if (code.target != device.target)
    return false;
  if (code.target == "cpu")
    return runsOnHost(code.arch);
  if (code.target == "cuda")
    return runsOnCard(code.arch, device.arch);
  return hasFeatures(code.arch, device.arch) &&
         (code.warpSize == 0 ||
          getSubgroupSize(code.arch) == getSubgroupSize(device.arch));
}

} // namespace sarek::runtime
