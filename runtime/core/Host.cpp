// The host's memory, and the memory functions of back ends that work in it.

#include "core/Host.h"
#include "core/Error.h"
#include "sarek-runtime/Backend.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <sys/mman.h>

using namespace sarek::runtime;

namespace {
/// Lies just before a buffer's first byte.
struct Origin {
  void *start = nullptr;
  /// Zero for memory from `malloc`.
  size_t mappedBytes = 0;
};
} // namespace

static constexpr size_t kHugePage = size_t{2} << 20;

static uint64_t label(uint64_t address, Origin origin) {
  std::memcpy(toPointer(address) - sizeof(origin), &origin, sizeof(origin));
  return address;
}

static uint64_t allocateSmall(size_t size) {
  void *start = std::malloc(sizeof(Origin) + kBufferAlignment + size);
  if (!start)
    return 0;
  auto first = reinterpret_cast<uintptr_t>(start) + sizeof(Origin);
  return label(roundUp(first, kBufferAlignment), {start});
}

static uint64_t allocateLarge(size_t size) {
  // Within a huge page the address decides the cache set, so buffers that all
  // began on a boundary would evict each other's elements of equal index.
  static std::atomic<size_t> allocations = 0;
  size_t stagger = (1 + allocations++ % 16) * 4096;
  size_t used = roundUp(stagger + size, kHugePage);
  size_t mapped = used + kHugePage;
  void *start = mmap(nullptr, mapped, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED)
    return 0;
  uintptr_t boundary = roundUp(reinterpret_cast<uintptr_t>(start), kHugePage);
#ifdef MADV_HUGEPAGE
  // Only advice: where it is refused, ordinary pages serve.
  madvise(toPointer(boundary), used, MADV_HUGEPAGE);
#endif
  return label(boundary + stagger, {start, mapped});
}

void FreeHostMemory::operator()(std::byte *data) const {
  Origin origin;
  std::memcpy(&origin, data - sizeof(origin), sizeof(origin));
  if (origin.mappedBytes != 0)
    munmap(origin.start, origin.mappedBytes);
  else
    std::free(origin.start);
}

HostMemory sarek::runtime::allocateHost(size_t size) {
  uint64_t address = 0;
  if (size <= std::numeric_limits<size_t>::max() / 2)
    address = size < kHugePage ? allocateSmall(size) : allocateLarge(size);
  if (address == 0)
    fail(SAREK_ERROR_OUT_OF_MEMORY, "cannot allocate ", size,
         " bytes of host memory");
  return HostMemory(toPointer(address));
}

void sarek::runtime::fillHost(std::byte *to, std::span<const std::byte> pattern,
                              size_t count) {
  size_t size = pattern.size() * count;
  if (size == 0)
    return;
  if (std::ranges::count(pattern, pattern[0]) == std::ssize(pattern)) {
    std::memset(to, std::to_integer<int>(pattern[0]), size);
    return;
  }
  // The source doubles only while it stays in the cache.
  constexpr size_t kCachedBytes = size_t{16} << 10;
  std::memmove(to, pattern.data(), pattern.size());
  for (size_t done = pattern.size(), step = done; done < size; done += step) {
    step = std::min(done <= kCachedBytes ? done : step, size - done);
    std::memcpy(to + done, to, step);
  }
}

static SarekError *allocate(void *, size_t size, uint64_t *address) {
  return guard([&] { *address = toAddress(allocateHost(size).release()); });
}

static void release(void *, uint64_t address) {
  FreeHostMemory()(toPointer(address));
}

// A caller can take a buffer's address, so the two sides of a copy may overlap.
static SarekError *copy(void *, void *, uint64_t to, uint64_t from,
                        size_t size) {
  std::memmove(toPointer(to), toPointer(from), size);
  return nullptr;
}

static SarekError *write(void *, void *, uint64_t to, const void *from,
                         size_t size) {
  return copy(nullptr, nullptr, to, toAddress(from), size);
}

static SarekError *read(void *, void *, void *to, uint64_t from, size_t size) {
  return copy(nullptr, nullptr, toAddress(to), from, size);
}

static SarekError *fill(void *, void *, uint64_t to, uint32_t word,
                        size_t count) {
  fillHost(toPointer(to), std::as_bytes(std::span(&word, 1)), count);
  return nullptr;
}

void sarekBackendUseHost(SarekBackend *backend) {
  backend->synchronous = true;
  backend->allocate = allocate;
  backend->release = release;
  backend->write = write;
  backend->read = read;
  backend->copy = copy;
  backend->fill = fill;
}
