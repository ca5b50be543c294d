// Reads the CPU controller of cgroup v1 and v2.

#include "backends/cpu/CpuQuota.h"

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <limits>
#include <sstream>

namespace sarek::runtime::cpu {

using std::filesystem::path;

static bool listsCpu(const std::string &names) {
  return ("," + names + ",").find(",cpu,") != std::string::npos;
}

/// The process's group, from lines of the form "id:controllers:group".
static std::optional<path> findGroup(const path &process, bool isV2) {
  std::ifstream file(process / "cgroup");
  for (std::string id, controllers, group;
       std::getline(file, id, ':') && std::getline(file, controllers, ':') &&
       std::getline(file, group);)
    if (isV2 ? controllers.empty() : listsCpu(controllers))
      return group;
  return std::nullopt;
}

/// The kernel writes a space in a path as "\040".
static path unescape(std::string text) {
  auto isOctal = [](char digit) { return digit >= '0' && digit <= '7'; };
  for (size_t at = 0; at + 3 < text.size(); ++at)
    if (text[at] == '\\' && std::all_of(&text[at + 1], &text[at + 4], isOctal))
      text.replace(
          at, 4, 1,
          static_cast<char>(std::stoi(text.substr(at + 1, 3), nullptr, 8)));
  return text;
}

/// No quota is written "max" in v2, and -1 in v1.
static std::optional<int> readOwnQuota(const path &folder, bool isV2) {
  int64_t quota = 0, period = 0;
  if (isV2) {
    std::ifstream(folder / "cpu.max") >> quota >> period;
  } else {
    std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
    std::ifstream(folder / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0)
    return std::nullopt;
  return std::min<int64_t>((quota - 1) / period + 1,
                           std::numeric_limits<int>::max());
}

std::optional<int> readCpuQuota(const path &process) {
  std::optional<int> lowest;
  std::ifstream mounts(process / "mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    std::istringstream fields(line);
    std::string skipped, root, point, type, options;
    fields >> skipped >> skipped >> skipped >> root >> point;
    while (fields && skipped != "-")
      fields >> skipped;
    fields >> type >> skipped >> options;
    bool isV2 = type == "cgroup2";
    if (!isV2 && (type != "cgroup" || !listsCpu(options)))
      continue;
    // A container's mount shows only the groups from `root` down.
    path below = findGroup(process, isV2)
                     .value_or(path())
                     .lexically_relative(unescape(root));
    if (below.empty() || *below.begin() == "..")
      continue;
    path folder = unescape(point);
    for (const path &name : "." / below) {
      folder /= name;
      if (std::optional<int> quota = readOwnQuota(folder, isV2))
        lowest = std::min(*quota, lowest.value_or(*quota));
    }
  }
  return lowest;
}

} // namespace sarek::runtime::cpu
