// The host's arithmetic, which follows the rules of a kernel's.

#include "Operations.h"

#include <algorithm>
#include <bit>

namespace sarek::pipeline {

static uint64_t divide(Opcode opcode, uint64_t a, uint64_t b, int32_t width) {
  if (b == 0)
    refuse("the host divides by zero");
  if (opcode == Opcode::RemU)
    return a % b;
  if (opcode == Opcode::DivU || opcode == Opcode::CeilDivU)
    return a / b + (opcode == Opcode::CeilDivU && a % b != 0 ? 1 : 0);
  int64_t x = extend(a, width), y = extend(b, width);
  if (y == -1)
    return opcode == Opcode::RemS ? 0 : -a;
  if (opcode == Opcode::RemS)
    return x % y;
  bool inexact = x % y != 0, negative = (x < 0) != (y < 0);
  if (inexact && opcode == (negative ? Opcode::FloorDivS : Opcode::CeilDivS))
    return x / y + (negative ? -1 : 1);
  return x / y;
}

static double toReal(uint64_t bits, int64_t width) {
  if (width == 32)
    return std::bit_cast<float>(static_cast<uint32_t>(bits));
  return std::bit_cast<double>(bits);
}

template <typename Number>
static uint64_t toBits(Number value, int64_t width) {
  if (width == 32)
    return std::bit_cast<uint32_t>(static_cast<float>(value));
  return std::bit_cast<uint64_t>(static_cast<double>(value));
}

uint64_t computeNumber(const Instruction &instruction, uint64_t a, uint64_t b) {
  int32_t width = instruction.width;
  if (width < 1 || width > 64)
    throw std::out_of_range("width");
  a = truncate(a, width);
  b = truncate(b, width);
  int64_t x = extend(a, width), y = extend(b, width);
  // Rounding twice, through a double, is exact for these four operations.
  double p = toReal(a, width), q = toReal(b, width);
  switch (instruction.opcode) {
  case Opcode::Add:
    return a + b;
  case Opcode::Sub:
    return a - b;
  case Opcode::Mul:
    return a * b;
  case Opcode::MinS:
    return std::min(x, y);
  case Opcode::MinU:
    return std::min(a, b);
  case Opcode::MaxS:
    return std::max(x, y);
  case Opcode::MaxU:
    return std::max(a, b);
  case Opcode::And:
    return a & b;
  case Opcode::Or:
    return a | b;
  case Opcode::Xor:
    return a ^ b;
  case Opcode::Shl:
    return a << b % width;
  case Opcode::ShrS:
    return x >> b % width;
  case Opcode::ShrU:
    return a >> b % width;
  case Opcode::Equal:
    return a == b ? 1 : 0;
  case Opcode::LessS:
    return x < y ? 1 : 0;
  case Opcode::LessU:
    return a < b ? 1 : 0;
  case Opcode::ResizeS:
    return x;
  case Opcode::ResizeU:
    return a;
  case Opcode::AddF:
    return toBits(p + q, width);
  case Opcode::SubF:
    return toBits(p - q, width);
  case Opcode::MulF:
    return toBits(p * q, width);
  case Opcode::DivF:
    return toBits(p / q, width);
  case Opcode::ResizeF:
    return toBits(p, instruction.numbers.at(0));
  case Opcode::IntToFloat:
    return toBits(x, instruction.numbers.at(0));
  default:
    return divide(instruction.opcode, a, b, width);
  }
}

} // namespace sarek::pipeline
