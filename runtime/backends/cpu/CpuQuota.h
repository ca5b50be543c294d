// How many CPUs' worth of time the process's control groups allow it.

#ifndef SAREK_RUNTIME_BACKENDS_CPU_CPUQUOTA_H
#define SAREK_RUNTIME_BACKENDS_CPU_CPUQUOTA_H

#include <filesystem>
#include <optional>

namespace sarek::runtime::cpu {

/// The lowest quota of the process's group and of those above it, rounded up.
/// `process` is its folder in /proc.
std::optional<int> readCpuQuota(const std::filesystem::path &process);

} // namespace sarek::runtime::cpu

#endif // SAREK_RUNTIME_BACKENDS_CPU_CPUQUOTA_H
