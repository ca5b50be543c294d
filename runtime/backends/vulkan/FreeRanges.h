// The unused addresses of one allocation.

#ifndef SAREK_RUNTIME_BACKENDS_VULKAN_FREERANGES_H
#define SAREK_RUNTIME_BACKENDS_VULKAN_FREERANGES_H

#include <cstdint>
#include <map>
#include <optional>
#include <set>

namespace sarek::runtime::vulkan {

class FreeRanges {
public:
  /// Takes the start of the smallest range that is large enough.
  std::optional<uint64_t> take(uint64_t size) {
    auto fit = bySize.lower_bound({size, 0});
    if (fit == bySize.end())
      return std::nullopt;
    auto [available, start] = *fit;
    remove(byStart.find(start));
    if (available > size)
      insert(start + size, available - size);
    return start;
  }

  /// Joins the range with its neighbours.
  void give(uint64_t start, uint64_t size) {
    if (auto next = byStart.find(start + size); next != byStart.end())
      size += remove(next);
    if (auto before = byStart.lower_bound(start); before != byStart.begin()) {
      --before;
      if (before->first + before->second == start) {
        start = before->first;
        size += remove(before);
      }
    }
    insert(start, size);
  }

private:
  void insert(uint64_t start, uint64_t size) {
    byStart.emplace(start, size);
    bySize.emplace(size, start);
  }

  /// Returns its size.
  uint64_t remove(std::map<uint64_t, uint64_t>::iterator range) {
    auto [start, size] = *range;
    bySize.erase({size, start});
    byStart.erase(range);
    return size;
  }

  std::map<uint64_t, uint64_t> byStart;
  std::set<std::pair<uint64_t, uint64_t>> bySize;
};

} // namespace sarek::runtime::vulkan

#endif // SAREK_RUNTIME_BACKENDS_VULKAN_FREERANGES_H
