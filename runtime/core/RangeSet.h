// Ranges of bytes, and sets of them.

#ifndef SAREK_RUNTIME_CORE_RANGESET_H
#define SAREK_RUNTIME_CORE_RANGESET_H

#include <algorithm>
#include <cstddef>
#include <map>
#include <vector>

namespace sarek::runtime {

struct Range {
  size_t size() const { return end - begin; }
  bool empty() const { return begin >= end; }
  bool covers(Range other) const {
    return other.empty() || (begin <= other.begin && other.end <= end);
  }
  /// May be empty.
  Range clip(Range other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
  bool overlaps(Range other) const { return !clip(other).empty(); }
  /// The least range that covers both.
  Range join(Range other) const {
    if (empty() || other.empty())
      return empty() ? other : *this;
    return {std::min(begin, other.begin), std::max(end, other.end)};
  }

  size_t begin = 0, end = 0;
};

/// Its functions take ranges that are not empty. They allocate before they
/// change anything, so a lack of memory loses no range.
class RangeSet {
public:
  bool covers(Range range) const {
    auto first = findFirst(range);
    return first != ends.end() && toRange(first).covers(range);
  }

  void add(Range range) {
    if (covers(range))
      return;
    // Widened by a byte, to join those that only touch it.
    auto each = findFirst({range.begin - (range.begin != 0), range.end});
    if (each != ends.end())
      range.begin = std::min(range.begin, each->first);
    auto joined = ends.try_emplace(range.begin, range.end).first;
    joined->second = std::max(joined->second, range.end);
    for (each = std::next(joined);
         each != ends.end() && each->first <= range.end;
         each = ends.erase(each))
      joined->second = std::max(joined->second, each->second);
  }

  void remove(Range range) {
    auto last = ends.lower_bound(range.end);
    if (last == ends.begin() || std::prev(last)->second <= range.begin)
      return;
    if (size_t end = std::prev(last)->second; end > range.end)
      last = ends.emplace_hint(last, range.end, end);
    auto first = ends.lower_bound(range.begin);
    if (first != ends.begin())
      std::prev(first)->second =
          std::min(std::prev(first)->second, range.begin);
    ends.erase(first, last);
  }

  /// The parts of `range` that are in the set, in order.
  std::vector<Range> findInside(Range range) const {
    std::vector<Range> parts;
    for (auto each = findFirst(range);
         each != ends.end() && each->first < range.end; ++each)
      parts.push_back(range.clip(toRange(each)));
    return parts;
  }

  /// And those that are not.
  std::vector<Range> findOutside(Range range) const {
    std::vector<Range> gaps;
    for (Range part : findInside(range)) {
      if (range.begin < part.begin)
        gaps.push_back({range.begin, part.begin});
      range.begin = part.end;
    }
    if (!range.empty())
      gaps.push_back(range);
    return gaps;
  }

private:
  using Ends = std::map<size_t, size_t>;

  static Range toRange(Ends::const_iterator entry) {
    return {entry->first, entry->second};
  }

  /// The first entry that ends after `range` begins.
  Ends::const_iterator findFirst(Range range) const {
    auto next = ends.upper_bound(range.begin);
    if (next != ends.begin() && std::prev(next)->second > range.begin)
      return std::prev(next);
    return next;
  }

  /// By their beginnings. No two touch.
  Ends ends;
};

} // namespace sarek::runtime

#endif // SAREK_RUNTIME_CORE_RANGESET_H
