// Interval arithmetic, by which the host bounds a kernel's integers before a
// launch. The compiler writes the steps, and also runs them itself.

#ifndef SAREK_ABI_INTERVALS_H
#define SAREK_ABI_INTERVALS_H

#include <array>
#include <cstdint>
#include <limits>
#include <span>

namespace sarek::abi {

/// The signed 64-bit numbers from `low` to `high`; by default, all of them. It
/// is empty for a value that no thread computes. A truth value is 0 or 1.
struct Interval {
  int64_t low = std::numeric_limits<int64_t>::min();
  int64_t high = std::numeric_limits<int64_t>::max();

  bool isEmpty() const { return low > high; }
  bool isTrue() const { return low > 0; }
  bool operator==(const Interval &) const = default;
};

/// How a step's result follows from its operands `a`, `b` and `c`. These are
/// the results of earlier steps, unless a rule says that they are numbers. A
/// result that could pass 64 bits is the whole range.
enum class Rule : uint8_t {
  /// From the number `a` to the number `b`.
  Constant,
  /// The value of the input with the number `a`.
  Input,
  /// 2 to the power of `a`.
  Power,
  Add,
  Sub,
  Mul,
  /// These two round towards zero. A divisor of zero counts as one.
  Div,
  Rem,
  ShiftRight,
  And,
  Or,
  Xor,
  Min,
  Max,
  /// The values of either operand, of both, and of `a` that differ from `b`.
  Hull,
  Meet,
  Except,
  /// `a` if it lies within `b`, which is the range of a type, and else `b`.
  Wrap,
  /// True if `a` lies within `b`, and else false.
  Within,
  /// The truth values that `a < b` can have.
  Less,
  /// What is left of `a` if it is less, or greater, than `b` by at least the
  /// number `c`, which is 0 or 1.
  Below,
  Above,
  /// `b - a`, where that is known to be at least the number `c`.
  Distance,
  /// What is left of `a` if it is `b` plus a multiple of `c`.
  Align,
  /// `b` where `a` is true, and `c` where it is false.
  Choose,
  /// What a loop carries. It starts as `a`, stays within `b`, and becomes `c`
  /// after each trip. `c` may be a later step.
  Carry
};

struct IntervalStep {
  Rule rule = Rule::Constant;
  std::array<int64_t, 3> operands{};

  /// How many of the operands, from the first on, are steps.
  size_t countSources() const;
  auto operator<=>(const IntervalStep &) const = default;
};

/// The result of a step that is neither an input nor carried.
Interval compute(const IntervalStep &step, const Interval *results);

/// Gives a result for each of the `chosen` steps, which are in their order. If
/// `inputs` is null, they may have any value.
void run(std::span<const IntervalStep> steps, std::span<const uint32_t> chosen,
         const Interval *inputs, Interval *results);

/// Whether `run` may be given these steps, with so many inputs.
bool isWellFormed(std::span<const IntervalStep> steps, size_t inputs);

} // namespace sarek::abi

#endif // SAREK_ABI_INTERVALS_H
