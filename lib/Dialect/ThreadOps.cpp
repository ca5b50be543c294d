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
  if (auto tile = dyn_cast<TileType>(type); tile && isa<TileReduceOp>(op))
    type = tile.getValueType();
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

LogicalResult WarpMatmulOp::verify() {
  if (getNumOperands() != 16 || getNumResults() != 4)
    return emitOpError("takes 16 numbers, and gives 4");
  Type factor = getLhs()[0].getType(), sum = getResult(0).getType();
  bool isWide = sum.isF32() || sum.isF64() || sum.isSignlessInteger(32);
  if (!llvm::all_equal(getInputs().drop_back(4).getTypes()) ||
      !llvm::all_equal(getResultTypes()) ||
      getTotal().getTypes() != getResultTypes() ||
      !(factor == sum ? isWide : factor.isF16() && sum.isF32()))
    return emitOpError("needs numbers that are all f32, f64 or i32, or else "
                       "factors of f16 and a total of f32");
  return success();
}

Values SuperstepOp::expand(Emitter &b) {
  Values results = inlineBlock(b, *getBody());
  BarrierOp::create(b);
  return results;
}

} // namespace sarek
