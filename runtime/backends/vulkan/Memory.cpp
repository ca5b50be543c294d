// Cuts buffers from slabs, since a driver may allow only 4096 allocations.

#include "backends/vulkan/Memory.h"
#include "core/Error.h"
#include "core/Host.h"

#include <algorithm>
#include <cstdlib>

namespace sarek::runtime::vulkan {

/// A buffer of more than half of this has a slab of its own.
static constexpr uint64_t kSlabBytes = uint64_t{64} << 20;

static constexpr VkMemoryPropertyFlags kLocal =
    VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
static constexpr VkMemoryPropertyFlags kMappable =
    VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
/// The host reads other mappable memory very slowly.
static constexpr VkMemoryPropertyFlags kCached =
    kMappable | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
static constexpr uint32_t kNoType = VK_MAX_MEMORY_TYPES;

static bool isStagingForced() {
  const char *setting = std::getenv("SAREK_VULKAN_STAGING");
  return setting && std::string_view(setting) == "1";
}

Memory::Memory(const Adapter &adapter, VkDevice device, Queue &queue)
    : adapter(adapter), device(device), queue(queue),
      isUnified(
          adapter.core.deviceType != VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU &&
          findType(~0U, kLocal | kCached) != kNoType && !isStagingForced()) {}

/// Of two types, a driver lists the one with fewer properties first.
uint32_t Memory::findType(uint32_t allowed,
                          VkMemoryPropertyFlags wanted) const {
  for (uint32_t type = 0; type < adapter.memory.memoryTypeCount; ++type) {
    VkMemoryPropertyFlags flags =
        adapter.memory.memoryTypes[type].propertyFlags;
    // Other properties need features that are not enabled.
    if ((allowed >> type & 1) && (flags & wanted) == wanted &&
        (flags & ~(kLocal | kCached)) == 0)
      return type;
  }
  return kNoType;
}

Allocation Memory::makeAllocation(VkDeviceSize size, VkMemoryPropertyFlags best,
                                  VkMemoryPropertyFlags least) const {
  std::string action = abi::concat("allocate ", size, " bytes");
  if (slabs.size() + pinned.size() + (staging.memory ? 1 : 0) >=
      adapter.core.limits.maxMemoryAllocationCount)
    check(VK_ERROR_TOO_MANY_OBJECTS, action);
  Allocation made;
  made.buffer = create(device, vk.vkCreateBuffer, vk.vkDestroyBuffer,
                       {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                        .size = size,
                        .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                 VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                                 VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                 VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                                 VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT,
                        .sharingMode = VK_SHARING_MODE_EXCLUSIVE},
                       action);
  VkMemoryRequirements needs{};
  vk.vkGetBufferMemoryRequirements(device, made.buffer.get(), &needs);
  VkMemoryPropertyFlags flags =
      findType(needs.memoryTypeBits, best) != kNoType ? best : least;
  uint32_t type = findType(needs.memoryTypeBits, flags);
  if (type == kNoType)
    fail(SAREK_ERROR_DRIVER, "the Vulkan device has no memory for buffers");
  uint32_t heap = adapter.memory.memoryTypes[type].heapIndex;
  if (needs.size > adapter.memory.memoryHeaps[heap].size)
    check(VK_ERROR_OUT_OF_DEVICE_MEMORY, action);

  VkMemoryAllocateFlagsInfo addressable{
      .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
      .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  made.memory = create(device, vk.vkAllocateMemory, vk.vkFreeMemory,
                       {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                        .pNext = &addressable,
                        .allocationSize = needs.size,
                        .memoryTypeIndex = type},
                       action);
  check(vk.vkBindBufferMemory(device, made.buffer.get(), made.memory.get(), 0),
        action);
  void *mapped = nullptr;
  if (flags & kMappable)
    check(
        vk.vkMapMemory(device, made.memory.get(), 0, VK_WHOLE_SIZE, 0, &mapped),
        action);
  made.mapped = static_cast<std::byte *>(mapped);
  return made;
}

Allocation Memory::makeHostAllocation(VkDeviceSize size) const {
  return makeAllocation(size, kCached, kMappable);
}

Memory::Slab &Memory::addSlab(uint64_t size) {
  // A buffer's own address may be less aligned than its parts must be.
  Slab slab{makeAllocation(size + kBufferAlignment,
                           isUnified ? kLocal | kCached : kLocal, kLocal),
            size};
  VkBufferDeviceAddressInfo info{
      .sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
      .buffer = slab.allocation.buffer.get()};
  uint64_t address = vk.vkGetBufferDeviceAddress(device, &info);
  slab.unused.give(roundUp(address, kBufferAlignment), size);
  return slabs.emplace(address, std::move(slab)).first->second;
}

Memory::Slab &Memory::addSlabFor(uint64_t size) {
  try {
    return addSlab(size > kSlabBytes / 2 ? size : kSlabBytes);
  } catch (const SarekError &error) {
    if (error.code != SAREK_ERROR_OUT_OF_MEMORY)
      throw;
  }
  dropEmptySlabs(0);
  return addSlab(size);
}

uint64_t Memory::allocate(size_t size) {
  uint64_t most = std::min<uint64_t>(adapter.core11.maxMemoryAllocationSize,
                                     adapter.describe().total_global_mem) -
                  2 * kBufferAlignment;
  if (size > most)
    fail(SAREK_ERROR_OUT_OF_MEMORY, "cannot allocate ", size,
         " bytes; a buffer on ", adapter.core.deviceName, " has at most ",
         most);
  uint64_t padded = roundUp(size, kBufferAlignment);
  auto takeFrom = [&](Slab &slab) {
    std::optional<uint64_t> address = slab.unused.take(padded);
    if (address)
      slab.parts.emplace(*address, padded);
    return address;
  };
  for (auto &[start, slab] : slabs)
    if (std::optional<uint64_t> address = takeFrom(slab))
      return *address;
  return *takeFrom(addSlabFor(padded));
}

/// Keeps `spares` of the usual size, so that a loop that allocates and frees
/// does not call the driver.
void Memory::dropEmptySlabs(size_t spares) {
  for (auto each = slabs.begin(); each != slabs.end();) {
    const Slab &slab = each->second;
    if (!slab.parts.empty()) {
      ++each;
    } else if (slab.size == kSlabBytes && spares != 0) {
      --spares;
      ++each;
    } else {
      queue.finish();
      each = slabs.erase(each);
    }
  }
}

void Memory::release(uint64_t address) {
  Slab &slab = std::prev(slabs.upper_bound(address))->second;
  slab.unused.give(address, slab.parts.extract(address).mapped());
  if (slab.parts.empty())
    dropEmptySlabs(1);
}

AllocationOffset Memory::locate(uint64_t address) const {
  const auto &[start, slab] = *std::prev(slabs.upper_bound(address));
  return {slab.allocation, address - start};
}

void *Memory::allocatePinned(size_t size) {
  if (size > adapter.core11.maxMemoryAllocationSize - kBufferAlignment)
    check(VK_ERROR_OUT_OF_HOST_MEMORY, abi::concat("pin ", size, " bytes"));
  Allocation made = makeHostAllocation(size + kBufferAlignment);
  std::byte *data =
      toPointer(roundUp(toAddress(made.mapped), kBufferAlignment));
  pinned.emplace(data + size, std::move(made));
  return data;
}

void Memory::releasePinned(void *data) {
  auto found = pinned.upper_bound(static_cast<std::byte *>(data));
  if (found != pinned.end() && found->second.mapped <= data)
    pinned.erase(found);
}

std::optional<AllocationOffset>
Memory::findPinned(std::span<const std::byte> bytes) const {
  auto found = pinned.lower_bound(bytes.data() + bytes.size());
  if (found == pinned.end() || found->second.mapped > bytes.data())
    return std::nullopt;
  return AllocationOffset{
      found->second,
      static_cast<VkDeviceSize>(bytes.data() - found->second.mapped)};
}

} // namespace sarek::runtime::vulkan
