// The host's arithmetic, which follows the rules of a kernel's. Pipelines and
// the prologues of launches are made of it.

#ifndef SAREK_ABI_ARITHMETIC_H
#define SAREK_ABI_ARITHMETIC_H

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace sarek::abi {

/// Each has a result for all operands, so it may run where a kernel would not
/// have reached it. A number is its bits, with zeros above them.
enum class Operator : uint8_t {
  // On integers, which wrap. A division by zero gives zero.
  Add,
  Sub,
  Mul,
  MulHighS,
  MulHighU,
  DivS,
  DivU,
  RemS,
  RemU,
  CeilDivS,
  CeilDivU,
  FloorDivS,
  MinS,
  MinU,
  MaxS,
  MaxU,
  And,
  Or,
  Xor,
  Shl,
  ShrS,
  ShrU,
  Abs,
  CountOnes,
  CountLeadingZeros,
  CountTrailingZeros,
  Equal,
  LessS,
  LessU,
  /// To the result's width, which may be less.
  ResizeS,
  ResizeU,
  // On floats of 16, 32 or 64 bits.
  AddF,
  SubF,
  MulF,
  DivF,
  Fma,
  Sqrt,
  Floor,
  Ceil,
  Trunc,
  RoundEven,
  CopySign,
  /// These ignore a NaN, and the next two give it. Zeros are ordered by sign.
  MinNum,
  MaxNum,
  Minimum,
  Maximum,
  /// The third operand has a bit for each outcome that counts as true. From the
  /// lowest, they are less, equal, greater and unordered.
  CompareF,
  ResizeF,
  IntToFloat,
  UnsignedToFloat,
  /// These give zero where the result does not fit 64 bits.
  FloatToInt,
  FloatToUnsigned,
  /// The second operand if the first is true, and else the third.
  Select,
  /// If its first operand is true, the step that `result` counts comes next.
  Jump
};

std::string_view getName(Operator kind);
std::optional<Operator> findOperator(std::string_view name);

inline bool dividesIntegers(Operator kind) {
  return kind >= Operator::DivS && kind <= Operator::FloorDivS;
}

struct Operation {
  Operator kind = Operator::Add;
  /// The bits of the first operand and of the result, from 1 to 64.
  uint8_t width = 64, resultWidth = 64;
};

/// The thread's floating-point mode has no effect on this, nor on `run`.
uint64_t compute(Operation operation, uint64_t a, uint64_t b);

struct Step {
  Operation operation;
  /// These are registers. An operand that is not needed names any.
  uint32_t result = 0;
  std::array<uint32_t, 3> operands{};
};

void run(std::span<const Step> steps, uint64_t *registers);

inline uint64_t truncate(uint64_t bits, int64_t width) {
  return bits << (64 - width) >> (64 - width);
}

inline int64_t extend(uint64_t bits, int64_t width) {
  return static_cast<int64_t>(bits << (64 - width)) >> (64 - width);
}

} // namespace sarek::abi

#endif // SAREK_ABI_ARITHMETIC_H
