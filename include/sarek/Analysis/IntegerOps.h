// What single integer ops compute. The analyses all read ops through these.

#ifndef SAREK_ANALYSIS_INTEGEROPS_H
#define SAREK_ANALYSIS_INTEGEROPS_H

#include "sarek/Analysis/Polynomial.h"
#include "sarek/Dialect/Emitter.h"

namespace sarek {

/// The bits of an integer or an index, or zero for any other value.
unsigned getIntegerWidth(Value value);

/// Whether `op` extends or truncates an integer. It may be null.
bool isIntegerCast(Operation *op);
/// Whether it is such a cast, and one that fills new bits with the sign.
bool isSignedCast(Operation *op);
/// Whether `op` takes the minimum or the maximum of two integers.
bool isClamp(Operation *op);

/// The atom for a thread's id, a block's id or a global id. `op` may be null.
std::optional<Atom> matchId(Operation *op);

/// If `op` adds, subtracts, multiplies, flips all bits or shifts left by a
/// constant, its result as a polynomial of its operands.
std::optional<Polynomial> expandOp(Operation *op,
                                   function_ref<Polynomial(Value)> operand);
/// The same for one op alone: each operand is a constant or an opaque atom.
std::optional<Polynomial> expandOp(Operation *op);

/// A part of the result of an integer division, however it is spelled.
///
///   x >> 5      the quotient of x and 32
///   x & 31      their remainder
///   x & -32     the multiple of 32 that is x without that remainder
struct Division {
  enum Part : uint8_t { Quotient, Remainder, Multiple };
  enum Rounding : uint8_t { TowardZero, Down, Unsigned };

  Part part;
  Rounding rounding;
  Value dividend;
  /// The divisor if it is a positive constant, and otherwise zero.
  int64_t divisor;
};
/// `valueOf` tells which operands count as constants.
std::optional<Division> matchDivision(
    Operation *op,
    function_ref<std::optional<int64_t>(Value)> valueOf = getConstant);

/// The result of a select or a branch.
struct Choice {
  Value condition, whenTrue, whenFalse;
};
std::optional<Choice> matchChoice(Value value);

/// The operands that pass their values on to `value`, if that is a result or an
/// argument of a branch or a loop, other than a counter. A loop's own operand
/// comes first.
SmallVector<OpOperand *, 2> getIncoming(Value value);

/// `value` and all that it depends on, through operands, branches and loops.
llvm::SetVector<Value> collectSources(Value value);

/// Whether `value` depends on memory or on other threads, be it through
/// arithmetic, branches or loops.
bool comesFromData(Value value);

} // namespace sarek

#endif // SAREK_ANALYSIS_INTEGEROPS_H
