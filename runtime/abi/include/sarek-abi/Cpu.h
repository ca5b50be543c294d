// How a kernel that was compiled for the CPU is called.

#ifndef SAREK_ABI_CPU_H
#define SAREK_ABI_CPU_H

#include <cstdint>

namespace sarek::abi {

/// A run of blocks that are neighbours in x.
struct CpuRange {
  std::int32_t grid[3];
  std::int32_t block[3];
  std::int32_t beginX;
  std::int32_t endX;
  std::int32_t y;
  std::int32_t z;
};

constexpr int kCpuScratchAlignment = 64;

/// `scratch` belongs to the calling thread, and has the size that the signature
/// gives. Longer runs of blocks make better use of the cache.
using CpuKernel = void (*)(const std::uint64_t *slots, const CpuRange *range,
                           void *scratch);

} // namespace sarek::abi

#endif // SAREK_ABI_CPU_H
