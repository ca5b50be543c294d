// The tuner's schedules and a favourite's probation, on made-up times.

#include "Engine/Tuner.h"
#include "Engine/Probation.h"

#include <gtest/gtest.h>

namespace sarek::engine {

static constexpr Tuner::TimeBudget kPlenty{1e9, 1};

/// Returns the plans of the launches until it is settled. A plan's first launch
/// takes `cold` times as long.
static std::string race(Tuner &tuner, std::vector<double> times,
                        double cold = 1, double noise = Tuner::kNoTime) {
  std::string order;
  while (!tuner.isSettled() && order.size() < 100) {
    size_t plan = tuner.peek(kPlenty).plan;
    char digit = static_cast<char>('0' + plan);
    tuner.start(plan);
    tuner.finish(plan,
                 times[plan] * (order.find(digit) == order.npos ? cold : 1),
                 noise);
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

static std::string repeat(const std::string &round, int count) {
  return count == 0 ? "" : round + repeat(round, count - 1);
}

TEST(Tuner, AutoEndsAClearLossEarlyAndConfirmsAWin) {
  Tuner tuner(5, false);
  EXPECT_EQ(race(tuner, {4, 9, 2, 2.1, 1.9}, 5),
            "1010" + repeat("20", 6) + repeat("02", 6) + repeat("32", 5) +
                repeat("42", 6) + repeat("24", 6));
  EXPECT_EQ(tuner.getBest(), 4);
}

TEST(Tuner, LongLaunchesGetFewTrialsAndAFarSlowerPlanGetsOne) {
  Tuner tuner(5, false);
  EXPECT_EQ(race(tuner, {200, 900, 400, 210, 90}, 1, /*noise=*/10), "10"
                                                                    "2"
                                                                    "3030"
                                                                    "4040");
  EXPECT_EQ(tuner.getBest(), 4);
}

/// The challenger is faster only where there is almost nothing to do.
TEST(Tuner, TheLightestLaunchDoesNotDecide) {
  constexpr double kWork[] = {0, 0, 0, 0, 1, 3, 20, 9, 3, 1, 0, 0};
  for (size_t first = 0; first < std::size(kWork); ++first) {
    Tuner tuner(2, false);
    for (size_t i = first; !tuner.isSettled(); ++i) {
      size_t plan = tuner.peek(kPlenty).plan;
      double work = kWork[i % std::size(kWork)];
      tuner.start(plan);
      tuner.finish(plan, plan == 0 ? 0.2 + work : 0.1 + 2 * work, 10);
    }
    EXPECT_EQ(tuner.getBest(), 0) << first;
  }
}

TEST(Tuner, ADiscardedTrialIsMadeAgain) {
  Tuner tuner(2, false);
  tuner.start(1);
  tuner.discard(1);
  EXPECT_EQ(race(tuner, {1, 2}), "1010");
}

TEST(Tuner, AutoTriesNothingThatItHasNotEarned) {
  Tuner tuner(3, false);
  EXPECT_EQ(tuner.peek({3, 1}).plan, 0);
  EXPECT_FALSE(tuner.peek({3, 1}).timed);
  EXPECT_EQ(tuner.peek({4, 1}).plan, 1);
  tuner.start(1);
  EXPECT_FALSE(tuner.peek(kPlenty).timed);
  tuner.finish(1, 1);
  tuner.start(0);
  tuner.finish(0, 1);
  EXPECT_EQ(tuner.peek({3, 1}).plan, 0);
  EXPECT_EQ(tuner.peek({4, 1}).plan, 1);
}

/// Returns the verdicts on new code, where the former took 1 ms for 100 blocks.
static std::string judge(const std::vector<Sample> &samples) {
  Probation probation;
  for (double milliseconds : {50.0, 1.0, 0.5})
    probation.addFormer({milliseconds, 100});
  std::string verdicts;
  for (const Sample &sample : samples)
    verdicts += "?+-"[static_cast<int>(probation.judge(sample))];
  return verdicts;
}

TEST(Probation, AFarSlowerFavouriteIsGivenUpSoonerTheMoreItCosts) {
  EXPECT_EQ(judge({{12, 100}}), "-");
  EXPECT_EQ(judge({{2, 100}, {3, 100}, {2, 100}, {2, 100}}), "?\?\?-");
  EXPECT_EQ(judge({{12, 100, true}, {12, 100, true}}), "?-");
}

TEST(Probation, NoiseAndOtherGridsCostNoFavouriteItsPlace) {
  EXPECT_EQ(judge({{9, 100}, {1.9, 100}}), "?+");
  EXPECT_EQ(judge(std::vector(5, Sample{9, 100, true})), std::string(5, '?'));
  EXPECT_EQ(judge({{15, 1000}}), "+");
  EXPECT_EQ(judge({{0.5, 1}}), "+");
  EXPECT_EQ(judge({{Tuner::kNoTime, 100}}), "+");
}

} // namespace sarek::engine
