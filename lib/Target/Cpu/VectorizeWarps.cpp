// The warp ops of a gang that is exactly one warp. Every lane is active, but
// for those that a partial warp lacks.

#include "Vectorizer.h"

namespace sarek {

void Vectorizer::emitShuffle(ShuffleOp op) {
  Lanes value = get(op.getValue());
  if (!isVector(op)) {
    values[op] = value;
    return;
  }
  Lanes result;
  for (int part = 0; part < gang.parts; ++part) {
    Value own = b.add(iota(b.getI32Type(), 1), part * gang.lanes);
    Value last = b.like(own, gang.getSize() - 1);
    Value source = b.bitAnd(getVector(get(op.getLane()), part), last);
    if (op.getMode() == ShuffleMode::Xor) {
      source = b.bitXor(own, source);
    } else if (op.getMode() != ShuffleMode::Index) {
      source = op.getMode() == ShuffleMode::Up ? b.sub(own, source)
                                               : b.add(own, source);
      source = b.createOrFold<arith::SelectOp>(
          b.compare(Predicate::ule, source, last), source, own);
    }
    Value lane = b.bitAnd(source, b.like(own, gang.lanes - 1));
    Value shuffled = permute(getVector(value, 0), lane);
    for (int from = 1; from < gang.parts; ++from) {
      Value beyond = b.compare(Predicate::uge, source, from * gang.lanes);
      shuffled =
          b.select(beyond, permute(getVector(value, from), lane), shuffled);
    }
    result.parts.push_back(shuffled);
  }
  values[op] = result;
}

void Vectorizer::emitVote(Operation *op, const Mask &mask) {
  auto vote = dyn_cast<VoteOp>(op);
  bool needsAll = vote && vote.getKind() == VoteKind::All;
  Values votes = restrict(mask, op->getOperand(0), !needsAll).parts;
  Value outcome;
  if (vote) {
    outcome = needsAll ? b.bitNot(any(votes)) : any(votes);
  } else {
    outcome = b.i64(0);
    for (auto [part, lanes] : llvm::enumerate(votes)) {
      Value bits = b.resize(getBits(lanes), b.getI64Type(), false);
      outcome =
          b.bitOr(b.mul(bits, int64_t{1} << (part * gang.lanes)), outcome);
    }
  }
  Value result = op->getResult(0);
  bind(result, conform({{outcome}}, result));
}

} // namespace sarek
