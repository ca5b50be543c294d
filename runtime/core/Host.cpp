// Memory and events for back ends that run on the host.

#include "core/Error.h"
#include "sarek-runtime/Backend.h"

#include <atomic>
#include <chrono>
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

using Clock = std::chrono::steady_clock;
using Event = std::atomic<Clock::time_point>;
} // namespace

static constexpr size_t kAlignment = 256;
static constexpr size_t kHugePage = size_t{2} << 20;

static uintptr_t roundUp(uintptr_t value, uintptr_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

static std::byte *toPointer(uint64_t address) {
  return reinterpret_cast<std::byte *>(address);
}

static uint64_t label(uint64_t address, Origin origin) {
  std::memcpy(toPointer(address) - sizeof(origin), &origin, sizeof(origin));
  return address;
}

static uint64_t allocateSmall(size_t size) {
  void *start = std::malloc(sizeof(Origin) + kAlignment + size);
  if (!start)
    return 0;
  auto first = reinterpret_cast<uintptr_t>(start) + sizeof(Origin);
  return label(roundUp(first, kAlignment), {start});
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

static SarekError *allocate(void *, size_t size, uint64_t *address) {
  return guard([&] {
    *address = 0;
    if (size <= std::numeric_limits<size_t>::max() / 2)
      *address = size < kHugePage ? allocateSmall(size) : allocateLarge(size);
    if (*address == 0)
      fail(SAREK_ERROR_OUT_OF_MEMORY, "cannot allocate ", size,
           " bytes of host memory");
  });
}

static void release(void *, uint64_t address) {
  Origin origin;
  std::memcpy(&origin, toPointer(address) - sizeof(origin), sizeof(origin));
  if (origin.mappedBytes != 0)
    munmap(origin.start, origin.mappedBytes);
  else
    std::free(origin.start);
}

// A caller can take a buffer's address, so the two sides of a copy may overlap.
static SarekError *write(void *, uint64_t to, const void *from, size_t size) {
  std::memmove(toPointer(to), from, size);
  return nullptr;
}

static SarekError *read(void *, void *to, uint64_t from, size_t size) {
  std::memmove(to, toPointer(from), size);
  return nullptr;
}

static SarekError *createEvent(void *, void **event) {
  return guard([&] { *event = new Event; });
}

static void destroyEvent(void *, void *event) {
  delete static_cast<Event *>(event);
}

static SarekError *recordEvent(void *, void *event) {
  static_cast<Event *>(event)->store(Clock::now());
  return nullptr;
}

static SarekError *elapsed(void *, void *start, void *end,
                           double *milliseconds) {
  *milliseconds = std::chrono::duration<double, std::milli>(
                      static_cast<Event *>(end)->load() -
                      static_cast<Event *>(start)->load())
                      .count();
  return nullptr;
}

void sarekBackendUseHost(SarekBackend *backend) {
  backend->allocate = allocate;
  backend->release = release;
  backend->write = write;
  backend->read = read;
  backend->create_event = createEvent;
  backend->destroy_event = destroyEvent;
  backend->record_event = recordEvent;
  backend->elapsed = elapsed;
}
