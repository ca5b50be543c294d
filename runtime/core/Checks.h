// The checks that come before every launch. Each throws on failure.

#ifndef SAREK_RUNTIME_CORE_CHECKS_H
#define SAREK_RUNTIME_CORE_CHECKS_H

#include "sarek-abi/Signature.h"
#include "sarek-runtime/Checks.h"

#include <span>

struct SarekSignature {
  sarek::abi::Signature value;
};

namespace sarek::runtime {

abi::Signature parseSignature(const char *json);

void checkSharedMemory(const abi::Signature &signature,
                       const SarekDevice &device);

void checkBlockLimits(const abi::Signature &signature,
                      const SarekDevice &device,
                      std::span<const int64_t, 3> block);

/// Also replaces a block of zeros by the kernel's own. Afterwards, every size
/// of a grid that is not empty fits in 32 bits.
void checkSize(const abi::Signature &signature, const SarekDevice &device,
               SarekLaunchSize &size);

void checkArguments(const abi::Signature &signature, const SarekDevice &device,
                    const SarekArgument *arguments, size_t count);

/// The blocks that are dispatched for `blocks` of the launch's own.
inline int64_t countDispatched(const abi::Signature &signature, int64_t blocks,
                               size_t axis) {
  if (signature.dispatchGrid)
    return (*signature.dispatchGrid)[axis];
  int64_t merged = signature.mergedBlocks[axis];
  return merged == 1 ? blocks : (blocks + merged - 1) / merged;
}

inline bool isEmptyGrid(const SarekLaunchSize &size) {
  return size.grid[0] == 0 || size.grid[1] == 0 || size.grid[2] == 0;
}

/// Gives "an array of f32" or "a value of type f32".
std::string describeArgument(bool isArray, const abi::Type *type);

} // namespace sarek::runtime

#endif // SAREK_RUNTIME_CORE_CHECKS_H
