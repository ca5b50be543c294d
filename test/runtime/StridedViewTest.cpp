// The byte range, contiguity and overlap of strided views.

#include "sarek-abi/StridedView.h"

#include <gtest/gtest.h>

#include <set>

namespace sarek::test {

using abi::ByteRange;
using abi::RelativeRange;
using abi::StridedView;
using Numbers = std::vector<int64_t>;
using Bounds = std::pair<int64_t, int64_t>;

static constexpr int64_t kMax = INT64_MAX, kMin = INT64_MIN;

static constexpr int64_t power(int exponent) { return int64_t{1} << exponent; }

/// No strides stand for dense ones.
static StridedView view(const Numbers &shape, const Numbers &strides = {},
                        int64_t bytes = 4) {
  return {shape.size(), shape.data(),
          strides.empty() ? nullptr : strides.data(), bytes};
}

static std::optional<Bounds> findBounds(const StridedView &array) {
  std::optional<RelativeRange> range = array.findRange();
  return range ? std::optional(Bounds(range->begin, range->end)) : std::nullopt;
}

TEST(StridedView, Range) {
  EXPECT_EQ(findBounds(view({})), Bounds(0, 4));
  EXPECT_EQ(findBounds(view({3, 5})), Bounds(0, 60));
  EXPECT_EQ(findBounds(view({3, 5}, {-10, 2})), Bounds(-80, 36));
  EXPECT_EQ(findBounds(view({kMax, kMax}, {0, 0})), Bounds(0, 4));
  EXPECT_EQ(findBounds(view({1, 2}, {kMin, 1})), Bounds(0, 8));
  EXPECT_EQ(findBounds(view({kMax}, {}, 1)), Bounds(0, kMax));
}

TEST(StridedView, AnEmptyArrayCoversNothing) {
  for (const Numbers &shape : {Numbers{0, kMax, kMax}, Numbers{kMax, kMax, 0},
                               Numbers{kMax, -1, kMax}, Numbers{kMin, 2, 2}}) {
    for (const Numbers &strides : {Numbers{}, Numbers{kMin, 0, kMax}}) {
      StridedView array = view(shape, strides);
      EXPECT_TRUE(array.isEmpty() && array.isDense() && array.isContiguous());
      EXPECT_FALSE(array.mayOverlapItself());
      EXPECT_EQ(findBounds(array), Bounds(0, 0));
    }
  }
}

TEST(StridedView, EachStepOfTheRangeIsChecked) {
  EXPECT_FALSE(view({5}, {power(62)}, 1).findRange());
  EXPECT_FALSE(view({2}, {power(62)}, 4).findRange());
  EXPECT_FALSE(view({2}, {kMax}, 1).findRange());
  EXPECT_FALSE(view({2, 2}, {power(62), power(62)}, 1).findRange());
  EXPECT_FALSE(view({2, 2}, {kMin, -1}, 1).findRange());
  // Both ends fit, but their distance does not.
  EXPECT_FALSE(view({2, 2}, {power(62), -power(62)}, 1).findRange());
  // The dense stride of the first axis wraps to zero.
  EXPECT_FALSE(view({2, power(32), power(32)}, {}, 1).findRange());
}

TEST(StridedView, AddressesDoNotWrap) {
  EXPECT_TRUE(view({3}, {-2}).fitsAt(16));
  EXPECT_FALSE(view({3}, {-2}).fitsAt(15));
  EXPECT_TRUE(view({3}).fitsAt(UINT64_MAX - 12));
  EXPECT_FALSE(view({3}).fitsAt(UINT64_MAX - 11));
  EXPECT_FALSE(view({3}, {kMax}).fitsAt(16));
}

/// Compares the answers with a list of the elements' offsets.
static void checkAgainstElements(const Numbers &shape, const Numbers &strides) {
  SCOPED_TRACE(testing::PrintToString(std::pair(shape, strides)));
  Numbers offsets;
  bool isDense = true;
  for (int64_t i = 0; i < shape[0]; ++i)
    for (int64_t j = 0; j < shape[1]; ++j) {
      offsets.push_back(i * strides[0] + j * strides[1]);
      isDense &= offsets.back() == std::ssize(offsets) - 1;
    }
  std::set<int64_t> distinct(offsets.begin(), offsets.end());
  int64_t lowest = *distinct.begin(), end = *distinct.rbegin() + 1;
  bool repeats = distinct.size() != offsets.size();

  StridedView array = view(shape, strides);
  EXPECT_EQ(findBounds(array), Bounds(4 * lowest, 4 * end));
  EXPECT_EQ(array.getCount(), std::ssize(offsets));
  EXPECT_EQ(array.isDense(), isDense);
  EXPECT_EQ(array.isContiguous(),
            !repeats && end - lowest == std::ssize(offsets));
  EXPECT_TRUE(array.mayOverlapItself() || !repeats);
}

TEST(StridedView, AgreesWithItsElements) {
  for (int64_t rows = 1; rows <= 3; ++rows)
    for (int64_t columns = 1; columns <= 3; ++columns)
      for (int64_t down = -4; down <= 4; ++down)
        for (int64_t across = -4; across <= 4; ++across)
          checkAgainstElements({rows, columns}, {down, across});
  EXPECT_FALSE(view({3, 2}, {-10, 2}).mayOverlapItself());
}

TEST(ByteRange, Overlaps) {
  ByteRange range{8, 16};
  EXPECT_TRUE(range.overlaps({15, 20}));
  EXPECT_FALSE(range.overlaps({16, 20}));
  EXPECT_FALSE(range.overlaps({0, 8}));
  EXPECT_FALSE(range.overlaps({12, 12}));
}

} // namespace sarek::test
