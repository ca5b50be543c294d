// Rewrites ops that other ops can express.

#include "Control.h"
#include "Numbers.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Transforms/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

namespace sarek {
#define GEN_PASS_DEF_DESUGARPASS
#include "sarek/Transforms/Passes.h.inc"

static AtomicKind toAtomicKind(arith::AtomicRMWKind kind) {
  using Kind = arith::AtomicRMWKind;
  switch (kind) {
  case Kind::addf:
  case Kind::addi:
    return AtomicKind::Add;
  case Kind::mins:
  case Kind::minnumf:
    return AtomicKind::Min;
  case Kind::maxs:
  case Kind::maxnumf:
    return AtomicKind::Max;
  case Kind::minu:
    return AtomicKind::UMin;
  case Kind::maxu:
    return AtomicKind::UMax;
  case Kind::andi:
    return AtomicKind::And;
  case Kind::ori:
    return AtomicKind::Or;
  case Kind::xori:
    return AtomicKind::Xor;
  default:
    return AtomicKind::Exch;
  }
}

static std::optional<Values> desugar(Emitter &b, Operation *op) {
  return llvm::TypeSwitch<Operation *, std::optional<Values>>(op)
      .Case([&](ExpandableOpInterface whole) {
        // The convergence check names the op that the user wrote.
        if (synchronizesBlock(op) || synchronizesWarp(op))
          b.setLoc(NameLoc::get(op->getName().getIdentifier(), op->getLoc()));
        return whole.expand(b);
      })
      .Case([&](memref::AtomicRMWOp atomic) -> Values {
        return AtomicOp::create(
                   b, atomic.getType(), toAtomicKind(atomic.getKind()),
                   atomic.getMemref(), atomic.getIndices(), atomic.getValue())
            ->getResults();
      })
      .Case([&](ub::PoisonOp poison) -> Values {
        return {b.undef(poison.getType())};
      })
      .Default([&](Operation *) { return lowerNumberOp(b, op); });
}

/// Also visits the ops that it builds, as an expansion may use any op.
static void desugarAll(Block &block) {
  for (auto next = block.begin(); next != block.end();) {
    Operation *op = &*next++, *previous = op->getPrevNode();
    for (Region &region : op->getRegions())
      llvm::for_each(region, desugarAll);
    Emitter b(op);
    if (std::optional<Values> results = desugar(b, op)) {
      op->replaceAllUsesWith(*results);
      op->erase();
      next = previous ? std::next(previous->getIterator()) : block.begin();
    }
  }
}

namespace {
struct DesugarPass : impl::DesugarPassBase<DesugarPass> {
  void runOnOperation() override {
    if (getOperation().getTypeParams())
      return;
    lowerBranches(*getOperation().getBody());
    desugarAll(*getOperation().getBody());
  }
};
} // namespace

} // namespace sarek
