// The host's arithmetic, which follows the rules of a kernel's.

#include "sarek-abi/Arithmetic.h"
#include "sarek-abi/IeeeMode.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace sarek::abi {

// In the order of the enumerators.
static constexpr std::string_view kNames[] = {
    "add",           "sub",           "mul",
    "mul_high_s",    "mul_high_u",    "div_s",
    "div_u",         "rem_s",         "rem_u",
    "ceil_div_s",    "ceil_div_u",    "floor_div_s",
    "min_s",         "min_u",         "max_s",
    "max_u",         "and",           "or",
    "xor",           "shl",           "shr_s",
    "shr_u",         "abs",           "popcount",
    "clz",           "ctz",           "equal",
    "less_s",        "less_u",        "resize_s",
    "resize_u",      "add_f",         "sub_f",
    "mul_f",         "div_f",         "fma",
    "sqrt",          "floor",         "ceil",
    "trunc",         "round_even",    "copy_sign",
    "min_num",       "max_num",       "minimum",
    "maximum",       "compare_f",     "resize_f",
    "int_to_float",  "uint_to_float", "float_to_int",
    "float_to_uint", "select",        "jump"};
static_assert(std::size(kNames) == static_cast<size_t>(Operator::Jump) + 1);

std::string_view getName(Operator kind) {
  return kNames[static_cast<size_t>(kind)];
}

std::optional<Operator> findOperator(std::string_view name) {
  const auto *found = std::ranges::find(kNames, name);
  if (found == std::end(kNames))
    return std::nullopt;
  return static_cast<Operator>(found - kNames);
}

static uint64_t divide(Operator kind, uint64_t a, uint64_t b, int width) {
  using enum Operator;
  if (b == 0)
    return 0;
  if (kind == RemU)
    return a % b;
  if (kind == DivU || kind == CeilDivU)
    return a / b + (kind == CeilDivU && a % b != 0 ? 1 : 0);
  int64_t x = extend(a, width), y = extend(b, width);
  if (y == -1)
    return kind == RemS ? 0 : -a;
  if (kind == RemS)
    return x % y;
  bool inexact = x % y != 0, negative = (x < 0) != (y < 0);
  if (inexact && kind == (negative ? FloorDivS : CeilDivS))
    return x / y + (negative ? -1 : 1);
  return x / y;
}

static double toReal(uint64_t bits, int width) {
  if (width == 64) [[likely]]
    return std::bit_cast<double>(bits);
  if (width == 16)
    return std::bit_cast<_Float16>(static_cast<uint16_t>(bits));
  return std::bit_cast<float>(static_cast<uint32_t>(bits));
}

template <typename Number>
static uint64_t toBits(Number value, int width) {
  if (width == 64) [[likely]]
    return std::bit_cast<uint64_t>(static_cast<double>(value));
  if (width == 16)
    return std::bit_cast<uint16_t>(static_cast<_Float16>(value));
  return std::bit_cast<uint32_t>(static_cast<float>(value));
}

static uint64_t choose(Operator kind, uint64_t a, uint64_t b, int width) {
  using enum Operator;
  double x = toReal(a, width), y = toReal(b, width);
  if (std::isunordered(x, y))
    return std::isnan(x) == (kind == Minimum || kind == Maximum) ? a : b;
  bool below = x == y ? std::signbit(x) : x < y;
  return below == (kind == MinNum || kind == Minimum) ? a : b;
}

static int getOutcome(double x, double y) {
  if (std::isunordered(x, y))
    return 3;
  return (x >= y ? 1 : 0) + (x > y ? 1 : 0);
}

/// Leaves the result's upper bits to the caller. It is inlined into the loop
/// that every launch with a prologue runs.
[[gnu::always_inline]] static inline uint64_t
apply(Operation operation, uint64_t a, uint64_t b, uint64_t c) {
  using enum Operator;
  auto [kind, width, resultWidth] = operation;
  auto integer = [&operation](uint64_t bits) {
    return extend(bits, operation.width);
  };
  // Rounding twice, through a double, is exact for all but `fma`.
  auto real = [&operation](uint64_t bits) {
    return toReal(bits, operation.width);
  };
  switch (kind) {
  case Add:
    return a + b;
  case Sub:
    return a - b;
  case Mul:
    return a * b;
  case MulHighS:
    return static_cast<__int128>(integer(a)) * integer(b) >> width;
  case MulHighU:
    return static_cast<unsigned __int128>(a) * b >> width;
  case MinS:
    return std::min(integer(a), integer(b));
  case MinU:
    return std::min(a, b);
  case MaxS:
    return std::max(integer(a), integer(b));
  case MaxU:
    return std::max(a, b);
  case And:
    return a & b;
  case Or:
    return a | b;
  case Xor:
    return a ^ b;
  case Shl:
    return a << b % width;
  case ShrS:
    return integer(a) >> b % width;
  case ShrU:
    return a >> b % width;
  case Abs:
    return integer(a) < 0 ? -a : a;
  case CountOnes:
    return std::popcount(a);
  case CountLeadingZeros:
    return width - std::bit_width(a);
  case CountTrailingZeros:
    return a == 0 ? width : std::countr_zero(a);
  case Equal:
    return a == b ? 1 : 0;
  case LessS:
    return integer(a) < integer(b) ? 1 : 0;
  case LessU:
    return a < b ? 1 : 0;
  case ResizeS:
    return integer(a);
  case ResizeU:
    return a;
  case AddF:
    return toBits(real(a) + real(b), width);
  case SubF:
    return toBits(real(a) - real(b), width);
  case MulF:
    return toBits(real(a) * real(b), width);
  case DivF:
    return toBits(real(a) / real(b), width);
  case Fma:
    if (width == 64)
      return toBits(std::fma(real(a), real(b), real(c)), width);
    return toBits(std::fma(static_cast<float>(real(a)),
                           static_cast<float>(real(b)),
                           static_cast<float>(real(c))),
                  width);
  case Sqrt:
    return toBits(std::sqrt(real(a)), width);
  case Floor:
    return toBits(std::floor(real(a)), width);
  case Ceil:
    return toBits(std::ceil(real(a)), width);
  case Trunc:
    return toBits(std::trunc(real(a)), width);
  case RoundEven:
    return toBits(std::rint(real(a)), width);
  case CopySign: {
    uint64_t sign = uint64_t{1} << (width - 1);
    return (a & ~sign) | (b & sign);
  }
  case MinNum:
  case MaxNum:
  case Minimum:
  case Maximum:
    return choose(kind, a, b, width);
  case CompareF:
    return c >> getOutcome(real(a), real(b)) & 1;
  case ResizeF:
    return toBits(real(a), resultWidth);
  case IntToFloat:
    return toBits(integer(a), resultWidth);
  case UnsignedToFloat:
    return toBits(a, resultWidth);
  case FloatToInt:
    return real(a) >= -0x1p63 && real(a) < 0x1p63
               ? static_cast<int64_t>(real(a))
               : 0;
  case FloatToUnsigned:
    return real(a) >= 0 && real(a) < 0x1p64 ? static_cast<uint64_t>(real(a))
                                            : 0;
  case Select:
    return (a & 1) != 0 ? b : c;
  default:
    return divide(kind, a, b, width);
  }
}

/// It is not inlined, so that no arithmetic moves past a change of the mode.
[[gnu::noinline]] static void runSteps(std::span<const Step> steps,
                                       uint64_t *registers) {
  // The compiler's loops make at most 64 trips, and none lies in another, so
  // only a malformed prologue uses up these jumps.
  size_t jumps = 128 * steps.size();
  for (size_t next = 0; next < steps.size();) {
    const auto &[operation, result, operands] = steps[next++];
    uint64_t a = registers[operands[0]];
    uint64_t b = registers[operands[1]], c = registers[operands[2]];
    if (operation.kind == Operator::Jump) {
      if ((a & 1) != 0 && jumps != 0) {
        --jumps;
        next = result;
      }
    } else if (operation.width == 64 && operation.resultWidth == 64) {
      // Most steps are of this kind, and their copy needs no shifts.
      registers[result] = apply({operation.kind, 64, 64}, a, b, c);
    } else {
      registers[result] =
          truncate(apply(operation, a, b, c), operation.resultWidth);
    }
  }
}

void run(std::span<const Step> steps, uint64_t *registers) {
  IeeeMode mode;
  runSteps(steps, registers);
}

uint64_t compute(Operation operation, uint64_t a, uint64_t b) {
  std::array registers{a, b};
  run(std::array{Step{operation, 0, {0, 1, 1}}}, registers.data());
  return registers[0];
}

} // namespace sarek::abi
