// Verifiers of the ops through which threads exchange values.

#include "sarek/Dialect/Generics.h"

namespace sarek {

static LogicalResult verifyNumber(Operation *op, Type type) {
  if (type.isInteger(1) || satisfies(type, Constraint::Number, op))
    return success();
  return op->emitOpError("needs a number, not ") << type;
}

static LogicalResult verifyCombiner(Operation *op, Combiner combiner,
                                    Type type) {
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

LogicalResult BlockReduceOp::verify() {
  return verifyCombiner(*this, getCombiner(), getType());
}

LogicalResult BlockScanOp::verify() {
  return verifyCombiner(*this, getCombiner(), getType());
}

LogicalResult WarpReduceOp::verify() {
  return verifyCombiner(*this, getCombiner(), getType());
}

} // namespace sarek
