// A set of bytes, kept as ranges.

#ifndef SAREK_RUNTIME_CORE_RANGESET_H
#define SAREK_RUNTIME_CORE_RANGESET_H

#include "sarek-abi/StridedView.h"

#include <map>
#include <vector>

namespace sarek::runtime {

using abi::ByteRange;

/// Its functions take ranges that are not empty. They allocate before they
/// change anything, so a lack of memory loses no range.
class RangeSet {
public:
  bool covers(ByteRange range) const {
    auto first = findFirst(range);
    return first != ends.end() && toRange(first).covers(range);
  }

  void add(ByteRange range) {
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

  void remove(ByteRange range) {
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
  std::vector<ByteRange> findInside(ByteRange range) const {
    std::vector<ByteRange> parts;
    for (auto each = findFirst(range);
         each != ends.end() && each->first < range.end; ++each)
      parts.push_back(range.clip(toRange(each)));
    return parts;
  }

  /// The parts of `range` that are not in the set, in order.
  std::vector<ByteRange> findOutside(ByteRange range) const {
    std::vector<ByteRange> gaps;
    for (ByteRange part : findInside(range)) {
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

  static ByteRange toRange(Ends::const_iterator entry) {
    return {entry->first, entry->second};
  }

  /// The first entry that ends after `range` begins.
  Ends::const_iterator findFirst(ByteRange range) const {
    auto next = ends.upper_bound(range.begin);
    if (next != ends.begin() && std::prev(next)->second > range.begin)
      return std::prev(next);
    return next;
  }

  /// It maps the beginning of each range to its end. No two ranges touch.
  Ends ends;
};

} // namespace sarek::runtime

#endif // SAREK_RUNTIME_CORE_RANGESET_H
