// Fills memory, and copies through mapped, pinned or staging memory.

#include "backends/vulkan/Memory.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace sarek::runtime::vulkan {

static constexpr size_t kStagingHalf = size_t{4} << 20;

const Allocation &Memory::getStaging() {
  if (!staging.mapped)
    staging = makeHostAllocation(2 * kStagingHalf);
  queue.wait(lastStaged);
  return staging;
}

Serial Memory::submitCopy(AllocationOffset to, AllocationOffset from,
                          VkDeviceSize size, Reader reader) {
  return queue.submit(reader, [&](VkCommandBuffer commands) {
    VkBufferCopy region{from.offset, to.offset, size};
    vk.vkCmdCopyBuffer(commands, from.allocation.buffer.get(),
                       to.allocation.buffer.get(), 1, &region);
  });
}

void Memory::copy(uint64_t to, uint64_t from, size_t size) {
  submitCopy(locate(to), locate(from), size, getReader());
}

void Memory::fill(uint64_t to, uint32_t word, size_t count) {
  AllocationOffset place = locate(to);
  queue.submit(getReader(), [&](VkCommandBuffer commands) {
    vk.vkCmdFillBuffer(commands, place.allocation.buffer.get(), place.offset,
                       count * sizeof(word), word);
  });
}

/// Where the piece that starts `done` bytes into a copy is staged.
static size_t getHalf(size_t done) { return done % (2 * kStagingHalf); }

void Memory::write(uint64_t to, const void *from, size_t count) {
  std::span bytes(static_cast<const std::byte *>(from), count);
  if (std::optional<AllocationOffset> source = findPinned(bytes)) {
    submitCopy(locate(to), *source, bytes.size(), getReader());
    return;
  }
  if (AllocationOffset place = locate(to); place.allocation.mapped) {
    queue.finish();
    std::memmove(place.allocation.mapped + place.offset, bytes.data(),
                 bytes.size());
    return;
  }
  const Allocation &stage = getStaging();
  for (size_t done = 0; done < bytes.size(); done += kStagingHalf) {
    size_t size = std::min(kStagingHalf, bytes.size() - done);
    std::memcpy(stage.mapped + getHalf(done), &bytes[done], size);
    Serial serial = submitCopy(locate(to + done), {stage, getHalf(done)}, size,
                               getReader());
    queue.wait(std::exchange(lastStaged, serial));
  }
  queue.finish();
}

void Memory::read(void *to, uint64_t from, size_t count) {
  std::span bytes(static_cast<std::byte *>(to), count);
  if (std::optional<AllocationOffset> target = findPinned(bytes)) {
    submitCopy(*target, locate(from), bytes.size(), Reader::Host);
    return;
  }
  if (AllocationOffset place = locate(from); place.allocation.mapped) {
    queue.finish();
    std::memmove(bytes.data(), place.allocation.mapped + place.offset,
                 bytes.size());
    return;
  }
  const Allocation &stage = getStaging();
  auto getSize = [&](size_t done) {
    return std::min(kStagingHalf, bytes.size() - done);
  };
  auto fetch = [&](size_t done) {
    return lastStaged = submitCopy({stage, getHalf(done)}, locate(from + done),
                                   getSize(done), Reader::Host);
  };
  Serial next = fetch(0);
  for (size_t done = 0; done < bytes.size(); done += kStagingHalf) {
    Serial current = next;
    if (done + kStagingHalf < bytes.size())
      next = fetch(done + kStagingHalf);
    queue.wait(current);
    std::memcpy(&bytes[done], stage.mapped + getHalf(done), getSize(done));
  }
}

} // namespace sarek::runtime::vulkan
