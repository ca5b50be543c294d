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
  int64_t merged = signature.mergedBlocks[axis];
  return merged == 1 ? blocks : (blocks + merged - 1) / merged;
}

/// The first byte of an array that is not empty, and the one after its last,
/// counted from the start of its buffer. False if they do not fit in 64 bits.
bool findReach(const SarekArgument &array, int64_t &begin, int64_t &end);

inline bool hasZero(std::span<const int64_t> sizes) {
  for (int64_t size : sizes)
    if (size == 0)
      return true;
  return false;
}

/// The stride that an axis has in a row-major, dense array of this shape. It
/// wraps only if no buffer can hold the array, or the array is empty.
inline int64_t getDenseStride(const SarekArgument &array, int32_t axis) {
  uint64_t stride = 1;
  for (int32_t inner = axis + 1; inner < array.rank; ++inner)
    stride *= static_cast<uint64_t>(array.shape[inner]);
  return static_cast<int64_t>(stride);
}

inline int64_t getStride(const SarekArgument &array, int32_t axis) {
  return array.strides ? array.strides[axis] : getDenseStride(array, axis);
}

} // namespace sarek::runtime

#endif // SAREK_RUNTIME_CORE_CHECKS_H
