// Reads architectures that are lists of features, such as "name+a+b+size=8".

#ifndef SAREK_RUNTIME_BACKENDS_ARCHFEATURES_H
#define SAREK_RUNTIME_BACKENDS_ARCHFEATURES_H

#include <algorithm>
#include <charconv>
#include <set>
#include <string_view>

namespace sarek::runtime {

/// Leaves out each setting, which is an item with a '='.
inline std::set<std::string_view> getFeatures(std::string_view arch) {
  std::set<std::string_view> features;
  while (!arch.empty()) {
    std::string_view feature = arch.substr(0, arch.find('+'));
    arch.remove_prefix(std::min(arch.size(), feature.size() + 1));
    if (feature.find('=') == std::string_view::npos)
      features.insert(feature);
  }
  return features;
}

/// Whether a device has every feature that code for `arch` needs. `quirk` is a
/// feature that names a driver's faults, for which the code must allow.
inline bool hasFeatures(std::string_view device, std::string_view arch,
                        std::string_view quirk) {
  std::set needed = getFeatures(arch), present = getFeatures(device);
  return present.contains(quirk) == needed.contains(quirk) &&
         std::ranges::includes(present, needed);
}

/// Reads the number that follows `prefix`. Without one, the size is 1.
inline int getSize(std::string_view arch, std::string_view prefix) {
  int size = 1;
  if (size_t place = arch.find(prefix); place != std::string_view::npos)
    std::from_chars(arch.begin() + place + prefix.size(), arch.end(), size);
  return size;
}

} // namespace sarek::runtime

#endif // SAREK_RUNTIME_BACKENDS_ARCHFEATURES_H
