// Computes in 16 bits the sums of which only such bits are kept.

#include "Support.h"
#include "sarek/Dialect/Rewriting.h"

namespace sarek {
#define GEN_PASS_DEF_NARROWSUMSPASS
#include "sarek/Optimize/Passes.h.inc"

static constexpr unsigned kBits = 16;
/// This bounds the stack.
static constexpr int kMaxDepth = 200;

/// The low bits of `value`, which no higher bit of a sum's operands changes.
static Value narrow(Emitter &b, Value value, int depth) {
  Operation *op = value.getDefiningOp();
  Type type = b.getIntegerType(kBits);
  if (depth < kMaxDepth && isIntegerCast(op)) {
    Value source = op->getOperand(0);
    return getIntegerWidth(source) > kBits
               ? narrow(b, source, value.hasOneUse() ? depth + 1 : kMaxDepth)
               : b.resize(source, type, isSignedCast(op));
  }
  if (depth == kMaxDepth || !value.hasOneUse() ||
      !isa_and_nonnull<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op))
    return b.resize(value, type, /*isSigned=*/false);
  Value left = narrow(b, op->getOperand(0), depth + 1);
  Value right = narrow(b, op->getOperand(1), depth + 1);
  return b
      .create(op->getLoc(), op->getName().getIdentifier(), {left, right}, type)
      ->getResult(0);
}

namespace {
struct NarrowSumsPass : impl::NarrowSumsPassBase<NarrowSumsPass> {
  void runOnOperation() override {
    if (failed(requireCoreForm(getOperation())))
      return signalPassFailure();
    if (isTiled(getOperation()))
      return markAllAnalysesPreserved();
    bool changed = false;
    rewriteValues(getOperation(), [&](Emitter &b, Operation *op) -> Value {
      Operation *shift = isa<arith::TruncIOp>(op)
                             ? op->getOperand(0).getDefiningOp()
                             : nullptr;
      if (!isa_and_nonnull<arith::ShRSIOp, arith::ShRUIOp>(shift) ||
          !shift->hasOneUse() || getIntegerWidth(op->getResult(0)) != 8 ||
          getIntegerWidth(op->getOperand(0)) <= kBits)
        return {};
      int64_t count = getConstant(shift->getOperand(1)).value_or(-1);
      if (count < 0 || count + 8 > kBits)
        return {};
      changed = true;
      Value sum = narrow(b, shift->getOperand(0), 0);
      return b.resize(arith::ShRUIOp::create(b, sum, b.like(sum, count)),
                      b.getI8Type(), /*isSigned=*/false);
    });
    if (changed)
      eraseUnused(*getOperation().getBody());
  }
};
} // namespace

} // namespace sarek
