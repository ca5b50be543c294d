// The tuner's schedules, on made-up times.

#include "Engine/Tuner.h"

#include <gtest/gtest.h>

namespace sarek::engine {

static constexpr Tuner::TimeBudget kPlenty{1e9, 100, 1};

/// Returns the plans of the launches until it is settled. A plan's first launch
/// takes `cold` times as long.
static std::string race(Tuner &tuner, std::vector<double> times,
                        double cold = 1) {
  std::string order;
  while (!tuner.isSettled() && order.size() < 100) {
    size_t plan = tuner.peek(kPlenty).plan;
    char digit = static_cast<char>('0' + plan);
    tuner.start(plan);
    tuner.finish(plan,
                 times[plan] * (order.find(digit) == order.npos ? cold : 1));
    order += digit;
  }
  return order;
}

TEST(Tuner, EagerTakesSixLaunchesAndSkipsWhatIsDropped) {
  Tuner five(5, true), three(4, true), one(1, true);
  EXPECT_EQ(race(five, {5, 4, 2, 3, 6}), "012340");
  EXPECT_EQ(five.getBest(), 2);
  EXPECT_FALSE(five.peek(kPlenty).timed);
  three.drop(1);
  EXPECT_EQ(race(three, {5, 1, 6, 4}, 3), "023023");
  EXPECT_EQ(three.getBest(), 3);
  EXPECT_EQ(race(one, {1}), "");
}

TEST(Tuner, EagerNeverWaitsForATime) {
  Tuner tuner(3, true);
  for (size_t i = 0; i < 6; ++i) {
    ASSERT_EQ(tuner.peek(kPlenty).plan, i % 3);
    tuner.start(i % 3);
  }
  EXPECT_EQ(tuner.peek(kPlenty).plan, 0);
  for (size_t i = 0; i < 6; ++i) {
    EXPECT_FALSE(tuner.isSettled());
    tuner.finish(i % 3, i % 3 == 1 ? 1 : 2);
  }
  EXPECT_TRUE(tuner.isSettled());
  EXPECT_EQ(tuner.getBest(), 1);
}

TEST(Tuner, KeepsTheFavouriteAgainstNoiseAndUnknownTimes) {
  for (bool eager : {true, false}) {
    for (double favourite : {1.01, Tuner::kNoTime}) {
      Tuner tuner(2, eager);
      race(tuner, {favourite, favourite / 1.01});
      EXPECT_TRUE(tuner.isSettled());
      EXPECT_EQ(tuner.getBest(), 0);
    }
  }
}

TEST(Tuner, AutoEndsAClearRaceEarly) {
  Tuner tuner(4, false);
  EXPECT_EQ(race(tuner, {4, 9, 2, 1.9}, 5), "1010"
                                            "2020"
                                            "3232323232");
  EXPECT_EQ(tuner.getBest(), 3);
}

TEST(Tuner, AutoTriesNothingThatItHasNotEarned) {
  Tuner tuner(3, false);
  EXPECT_EQ(tuner.peek({103, 100, 1}).plan, 0);
  EXPECT_FALSE(tuner.peek({103, 100, 1}).timed);
  EXPECT_EQ(tuner.peek({104, 100, 1}).plan, 1);
  tuner.start(1);
  EXPECT_FALSE(tuner.peek(kPlenty).timed);
  tuner.finish(1, 1);
  tuner.start(0);
  tuner.finish(0, 1);
  EXPECT_EQ(tuner.peek({3, 100, 1}).plan, 0);
  EXPECT_EQ(tuner.peek({4, 100, 1}).plan, 1);
}

} // namespace sarek::engine
