// The bookkeeping behind the Vulkan back end's buffers.

#include "backends/vulkan/FreeRanges.h"

#include <gtest/gtest.h>

using sarek::runtime::vulkan::FreeRanges;

TEST(FreeRanges, GiveTheSmallestThatFits) {
  FreeRanges ranges;
  ranges.give(100, 50);
  ranges.give(200, 20);
  EXPECT_EQ(ranges.take(51), std::nullopt);
  EXPECT_EQ(ranges.take(15), 200);
  EXPECT_EQ(ranges.take(6), 100);
  EXPECT_EQ(ranges.take(5), 215);
  EXPECT_EQ(ranges.take(44), 106);
  EXPECT_EQ(ranges.take(1), std::nullopt);
}

TEST(FreeRanges, JoinOnBothSides) {
  FreeRanges ranges;
  ranges.give(10, 10);
  ranges.give(30, 10);
  EXPECT_EQ(ranges.take(20), std::nullopt);
  ranges.give(20, 10);
  EXPECT_EQ(ranges.take(30), 10);
  EXPECT_EQ(ranges.take(1), std::nullopt);
}
