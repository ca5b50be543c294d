// A device's memory, by address: parts of large allocations, and copies to and
// from them.

#ifndef SAREK_RUNTIME_BACKENDS_VULKAN_MEMORY_H
#define SAREK_RUNTIME_BACKENDS_VULKAN_MEMORY_H

#include "backends/vulkan/FreeRanges.h"
#include "backends/vulkan/Queue.h"

#include <span>

namespace sarek::runtime::vulkan {

/// An allocation of the driver's, with a buffer over all of it.
struct Allocation {
  Owned<VkDeviceMemory> memory;
  Owned<VkBuffer> buffer;
  /// This is null unless the host can reach the memory directly.
  std::byte *mapped = nullptr;
};

/// A device address, as the allocation that holds it and an offset into that.
struct AllocationOffset {
  const Allocation &allocation;
  VkDeviceSize offset;
};

/// Not thread-safe. Every access is ordered by the queue, so a part can be
/// given out again while launches that used it are under way.
class Memory {
public:
  Memory(const Adapter &adapter, VkDevice device, Queue &queue);

  uint64_t allocate(size_t size);
  void release(uint64_t address);
  void write(uint64_t to, const void *from, size_t count);
  void read(void *to, uint64_t from, size_t count);
  void copy(uint64_t to, uint64_t from, size_t size);
  void fill(uint64_t to, uint32_t word, size_t count);

  /// Copies to and from it are queued, where others wait for the queue.
  void *allocatePinned(size_t size);
  void releasePinned(void *data);

  AllocationOffset locate(uint64_t address) const;
  /// Tells who may read what a dispatch writes, without a copy.
  Reader getReader() const { return isUnified ? Reader::Host : Reader::Device; }

private:
  struct Slab {
    Allocation allocation;
    uint64_t size;
    FreeRanges unused;
    /// The size of each part, by its address.
    std::map<uint64_t, uint64_t> parts;
  };
  /// The key is the address of the slab's buffer.
  using Slabs = std::map<uint64_t, Slab>;

  uint32_t findType(uint32_t allowed, VkMemoryPropertyFlags wanted) const;
  Allocation makeAllocation(VkDeviceSize size, VkMemoryPropertyFlags best,
                            VkMemoryPropertyFlags least) const;
  Allocation makeHostAllocation(VkDeviceSize size) const;
  Slab &addSlab(uint64_t size);
  Slab &addSlabFor(uint64_t size);
  void dropEmptySlabs(size_t spares);
  const Allocation &getStaging();
  std::optional<AllocationOffset>
  findPinned(std::span<const std::byte> bytes) const;
  Serial submitCopy(AllocationOffset to, AllocationOffset from,
                    VkDeviceSize size, Reader reader);

  const Loader &vk = getLoader();
  const Adapter &adapter;
  VkDevice device;
  Queue &queue;
  bool isUnified;
  Slabs slabs;
  /// The key is the end of the part that the host may use.
  std::map<const std::byte *, Allocation> pinned;
  /// Two halves: the host works on one while the device copies the other.
  Allocation staging;
  /// The last copy that used it, which a failure can leave under way.
  Serial lastStaged = 0;
};

} // namespace sarek::runtime::vulkan

#endif // SAREK_RUNTIME_BACKENDS_VULKAN_MEMORY_H
