// The host's memory.

#ifndef SAREK_RUNTIME_CORE_HOST_H
#define SAREK_RUNTIME_CORE_HOST_H

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace sarek::runtime {

constexpr size_t kBufferAlignment = 256;

inline uint64_t roundUp(uint64_t value, uint64_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

inline std::byte *toPointer(uint64_t address) {
  return reinterpret_cast<std::byte *>(address);
}

inline uint64_t toAddress(const void *pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}

struct FreeHostMemory {
  void operator()(std::byte *data) const;
};
using HostMemory = std::unique_ptr<std::byte, FreeHostMemory>;

/// Aligned as a buffer is.
HostMemory allocateHost(size_t size);

void fillHost(std::byte *to, std::span<const std::byte> pattern, size_t count);

} // namespace sarek::runtime

#endif // SAREK_RUNTIME_CORE_HOST_H
