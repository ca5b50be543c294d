// Each rule of interval arithmetic covers all that its operands can give.

#include "sarek-abi/Prover.h"

#include <gtest/gtest.h>

#include <optional>

namespace sarek::abi {
namespace {

constexpr int64_t kMin = Interval().low, kMax = Interval().high;

/// Small numbers, and those at which something overflows.
constexpr std::array<int64_t, 19> kNumbers{
    kMin, kMin + 1, -(1LL << 32), -8, -3,        -2,       -1,  0, 1, 2, 3, 4,
    7,    8,        62,           63, 1LL << 32, kMax - 1, kMax};

/// What a kernel computes. Nothing, where the rule says that no thread has `a`.
std::optional<int64_t> apply(Rule rule, int64_t a, int64_t b) {
  auto bits = static_cast<uint64_t>(a);
  int64_t divisor = b == 0 || (a == kMin && b == -1) ? 1 : b;
  switch (rule) {
  case Rule::Add:
    return bits + b;
  case Rule::Sub:
    return bits - b;
  case Rule::Mul:
    return bits * b;
  case Rule::Div:
    return a / divisor;
  case Rule::Rem:
    return a % divisor;
  case Rule::ShiftRight:
    return a >> (b & 63);
  case Rule::And:
    return a & b;
  case Rule::Or:
    return a | b;
  case Rule::Xor:
    return a ^ b;
  case Rule::Min:
    return std::min(a, b);
  case Rule::Max:
    return std::max(a, b);
  case Rule::Less:
    return a < b;
  case Rule::Except:
    return a != b ? std::optional(a) : std::nullopt;
  case Rule::Below:
    return a < b ? std::optional(a) : std::nullopt;
  case Rule::Above:
    return a > b ? std::optional(a) : std::nullopt;
  default:
    return a < b ? std::optional<int64_t>(b - bits) : std::nullopt;
  }
}

void expectCovered(Rule rule, std::span<const int64_t> first,
                   std::span<const int64_t> second) {
  std::array operands{Interval{first.front(), first.back()},
                      Interval{second.front(), second.back()}};
  Interval result = compute({rule, {0, 1, 1}}, operands.data());
  for (int64_t a : first)
    for (int64_t b : second)
      if (std::optional<int64_t> value = apply(rule, a, b))
        ASSERT_TRUE(result.low <= *value && *value <= result.high)
            << "rule " << static_cast<int>(rule) << " of " << a << " and " << b;
}

TEST(Intervals, EachRuleCoversItsResults) {
  std::vector<std::span<const int64_t>> ranges;
  for (size_t first = 0; first < kNumbers.size(); ++first)
    for (size_t count = 1; first + count <= kNumbers.size(); ++count)
      ranges.push_back(std::span(kNumbers).subspan(first, count));
  using enum Rule;
  for (Rule rule : {Add, Sub, Mul, Div, Rem, ShiftRight, And, Or, Xor, Min, Max,
                    Less, Except, Below, Above, Distance})
    for (auto first : ranges)
      for (auto second : ranges)
        ASSERT_NO_FATAL_FAILURE(expectCovered(rule, first, second));
}

TEST(Intervals, ACounterStaysWithinItsCondition) {
  // for (i = 0; i < n; ++i)
  const std::vector<IntervalStep> steps{
      {Rule::Input, {0}},       {Rule::Constant, {0, 0}},
      {Rule::Constant, {1, 1}}, {Rule::Constant, {kMin, kMax}},
      {Rule::Carry, {1, 3, 6}}, {Rule::Below, {4, 0, 1}},
      {Rule::Add, {5, 2}}};
  ASSERT_TRUE(isWellFormed(steps, 1));
  EXPECT_FALSE(isWellFormed(steps, 0));
  EXPECT_FALSE(isWellFormed(std::span(steps).first(6), 1));
  // The claims are that the counter is at most 999 in the body, and after it.
  Proof proof{{Slot()}, steps, {8, 9}};
  proof.steps.push_back({Rule::Constant, {0, 999}});
  proof.steps.push_back({Rule::Within, {5, 7}});
  proof.steps.push_back({Rule::Within, {4, 7}});
  Prover prover(proof);
  EXPECT_FALSE(prover.holds(0) || prover.holds(1));
  for (int64_t n : {1000, 999, 1001, 0, 1000, 1000}) {
    prover.update({&n, 1});
    EXPECT_EQ(prover.holds(0), n <= 1000) << n;
    EXPECT_EQ(prover.holds(1), n <= 999) << n;
    EXPECT_EQ(prover.holdsAll(), n <= 999) << n;
  }
}

} // namespace
} // namespace sarek::abi
