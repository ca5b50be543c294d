// The checks that come before every launch. Each throws on failure.

#ifndef SAREK_RUNTIME_CORE_CHECKS_H
#define SAREK_RUNTIME_CORE_CHECKS_H

#include "sarek-abi/Signature.h"
#include "sarek-runtime/Runtime.h"

#include <span>

namespace sarek::runtime {

abi::Signature parseSignature(const char *json);

void checkSharedMemory(const abi::Signature &signature,
                       const SarekDevice &device);

/// Also replaces a block of zeros by the kernel's own. Afterwards, every size
/// of a grid that is not empty fits in 32 bits.
void checkSize(const abi::Signature &signature, const SarekDevice &device,
               SarekLaunchSize &size);

void checkArguments(const abi::Signature &signature, const SarekDevice &device,
                    const SarekArgument *arguments, size_t count);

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
