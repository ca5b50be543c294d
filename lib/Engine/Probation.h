// Decides whether a specialized variant is far slower than the code that its
// launches ran before.

#ifndef SAREK_LIB_ENGINE_PROBATION_H
#define SAREK_LIB_ENGINE_PROBATION_H

#include "Tuner.h"

#include <algorithm>
#include <cstdint>

namespace sarek::engine {

/// Cold caches and the system's scheduler seldom add more to a launch. Where a
/// slow launch loses less, another try costs little.
constexpr double kNoiseMilliseconds = 10;

/// The time of one launch.
struct Sample {
  double getPerBlock() const { return milliseconds / blocks; }

  double milliseconds = 0, blocks = 1;
  /// Whether a compile may have taken a core from the launch.
  bool isDisturbed = false;
};

class Probation {
public:
  enum class Verdict : uint8_t { Open, Passed, Failed };

  /// Takes a launch of the former code.
  void addFormer(const Sample &sample) {
    // The first launch finds everything cold, so the second replaces it.
    if (++formerSamples == 2)
      longest = longestPerBlock = 0;
    longest = std::max(longest, sample.milliseconds);
    longestPerBlock = std::max(longestPerBlock, sample.getPerBlock());
  }

  /// Returns the most that the former code would take. The grid may have
  /// changed, so this is the larger of two estimates.
  double getExpected(double blocks) const {
    return std::max(longest, longestPerBlock * blocks);
  }

  /// Takes a launch of the new code. One that is not far slower passes. It
  /// takes four that are to fail, or one that loses more than noise can
  /// explain. Beside a compile, only the latter kind counts, and only half.
  Verdict judge(const Sample &sample) {
    constexpr unsigned kMaxStrikes = 4;
    double expected = getExpected(sample.blocks);
    if (formerSamples == 0 || sample.milliseconds == Tuner::kNoTime ||
        sample.milliseconds < Tuner::kFarSlower * expected)
      return Verdict::Passed;
    if (sample.milliseconds - expected > kNoiseMilliseconds)
      strikes += sample.isDisturbed ? kMaxStrikes / 2 : kMaxStrikes;
    else if (!sample.isDisturbed)
      ++strikes;
    return strikes < kMaxStrikes ? Verdict::Open : Verdict::Failed;
  }

private:
  double longest = 0, longestPerBlock = 0;
  unsigned formerSamples = 0, strikes = 0;
};

} // namespace sarek::engine

#endif // SAREK_LIB_ENGINE_PROBATION_H
