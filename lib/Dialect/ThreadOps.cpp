// Verifiers and expansions of the ops that threads run together.

#include "sarek/Dialect/Emitter.h"
#include "sarek/Dialect/Generics.h"

namespace sarek {

static LogicalResult verifyNumber(Operation *op, Type type) {
  if (type.isInteger(1) || satisfies(type, Constraint::Number, op))
    return success();
  return op->emitOpError("needs a number, not ") << type;
}

LogicalResult verifyCombiner(Operation *op) {
  Combiner combiner = cast<CombiningOpInterface>(op).getCombiner();
  Type type = op->getResult(0).getType();
  bool anyNumber = llvm::is_contained(
      {Combiner::Add, Combiner::Mul, Combiner::Min, Combiner::Max}, combiner);
  bool logical = llvm::is_contained(
      {Combiner::And, Combiner::Or, Combiner::Xor}, combiner);
  if ((logical && type.isInteger(1)) ||
      satisfies(type, anyNumber ? Constraint::Number : Constraint::Integer, op))
    return success();
  return op->emitOpError("cannot apply '")
         << stringifyEnum(combiner) << "' to " << type;
}

LogicalResult AssumeUniformOp::verify() {
  return verifyNumber(*this, getType());
}

LogicalResult ShuffleOp::verify() { return verifyNumber(*this, getType()); }

Values SuperstepOp::expand(Emitter &b) {
  Values results = inlineBlock(b, *getBody());
  BarrierOp::create(b);
  return results;
}

} // namespace sarek
