// Lists a kernel's claims, derives the proof of each, and uses those that hold.

#include "Bounds.h"
#include "Narrow.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Rewriting.h"
#include "sarek/Dialect/Statistic.h"
#include "sarek/Proof/Proof.h"

namespace sarek {
#define GEN_PASS_DEF_PROVEPASS
#include "sarek/Proof/Passes.h.inc"

using namespace proof;

namespace {
struct Claim {
  enum Kind : uint8_t {
    /// The condition of a check or a guard is true.
    Passes,
    /// The index of a `from_end` is never negative, or always counts from the
    /// end.
    FromStart,
    FromEnd,
    /// A test for a negative number, or for a divisor that would trap, is
    /// false.
    Zero,
    /// A test whether a number fits in an i32 is true.
    One,
    /// The op gives the same result in 32 bits.
    Narrow,
    /// A value that a branch or a loop passes on lies within an i32, and is
    /// also not negative.
    Fits,
    Natural
  };

  Kind kind;
  Operation *op;
  Value value = nullptr;
};
} // namespace

static Value getCondition(Operation *op) {
  auto check = dyn_cast<CheckOp>(op);
  return check ? check.getCondition() : cast<GuardOp>(op).getCondition();
}

/// Comparisons with other numbers are the user's guards. Their outcome changes
/// with the launch too often to be worth a variant.
static bool testsSign(Operation *op) {
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return compare.getPredicate() == Predicate::slt &&
           getConstant(compare.getRhs()) == 0;
  return isa<arith::ShRSIOp>(op) && getConstant(op->getOperand(1)) ==
                                        getIntegerWidth(op->getResult(0)) - 1;
}

static bool testsFit(Operation *op) {
  auto compare = dyn_cast<arith::CmpIOp>(op);
  std::optional<int64_t> limit =
      compare ? getConstant(compare.getRhs()) : std::nullopt;
  return limit &&
         std::pair(compare.getPredicate(), *limit) ==
             (*limit < 0 ? std::pair(Predicate::sge, llvm::minIntN(32))
                         : std::pair(Predicate::sle, llvm::maxIntN(32)));
}

static bool isUnsigned(Operation *op) {
  return isa<arith::DivUIOp, arith::RemUIOp, arith::ShRUIOp, arith::UIToFPOp>(
      op);
}

static bool needsWholeOperands(Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return !loop.getUnsignedCmp();
  if (auto check = dyn_cast<CheckOp>(op))
    return check.getKind() == FaultKind::Bounds;
  // A sum stays wide, so that it keeps its stride where it needs no `from_end`.
  if (isa<FromEndOp>(op))
    return isIntegerCast(op->getOperand(0).getDefiningOp());
  return isUnsigned(op) ||
         isa<arith::CmpIOp, arith::DivSIOp, arith::RemSIOp, arith::ShRSIOp,
             arith::MinSIOp, arith::MaxSIOp, arith::MinUIOp, arith::MaxUIOp,
             arith::SIToFPOp, math::AbsIOp>(op) ||
         (isa<arith::ShLIOp>(op) && !keepsLowWord(op));
}

static SmallVector<Claim> listClaims(KernelOp kernel) {
  SmallVector<Claim> claims;
  auto addMerged = [&](Operation *op, ValueRange values) {
    for (Value value : values)
      if (value.getType().isInteger(64))
        claims.append({{Claim::Fits, op, value}, {Claim::Natural, op, value}});
  };
  kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<CheckOp, GuardOp>(op))
      claims.push_back({Claim::Passes, op});
    if (isa<FromEndOp>(op))
      claims.append({{Claim::FromStart, op}, {Claim::FromEnd, op}});
    if (testsSign(op))
      claims.push_back({Claim::Zero, op, op->getResult(0)});
    if (testsFit(op))
      claims.push_back({Claim::One, op, op->getResult(0)});
    if (mayTrap(op))
      if (auto safe = op->getOperand(1).getDefiningOp<arith::SelectOp>();
          safe && getConstant(safe.getTrueValue()) == 1)
        claims.push_back({Claim::Zero, safe, safe.getCondition()});
    if (needsWholeOperands(op) && !getWideOperands(op).empty())
      claims.push_back({Claim::Narrow, op});
    if (!isa<scf::IfOp, scf::ForOp, scf::WhileOp>(op))
      return;
    addMerged(op, op->getResults());
    for (Region &region : op->getRegions())
      if (!region.empty())
        addMerged(op, region.getArguments());
  });
  return claims;
}

static Step proveNarrow(Operation *op, Steps &steps,
                        function_ref<Step(Value)> get) {
  Step truth = steps.constant(1), word = steps.whole(32);
  Step natural = steps.add(Rule::Meet, word, steps.naturals());
  auto require = [&](Value value, Step range) {
    truth = steps.both(truth, steps.add(Rule::Within, get(value), range));
  };
  for (OpOperand *operand : getWideOperands(op))
    require(operand->get(), isUnsigned(op) ? natural : word);
  if (isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op))
    require(op->getOperand(1), steps.constant(0, 31));
  // The lowest i32 cannot be divided by -1.
  if (isa<arith::RemSIOp>(op))
    require(op->getOperand(1), natural);
  if (isa<arith::ShLIOp, arith::DivSIOp, math::AbsIOp>(op))
    require(op->getResult(0), word);
  return truth;
}

static Step prove(const Claim &claim, Steps &steps,
                  function_ref<Step(Value)> get) {
  Operation *op = claim.op;
  switch (claim.kind) {
  case Claim::Passes:
    return get(getCondition(op));
  case Claim::FromStart:
    return steps.isNatural(get(op->getOperand(0)));
  case Claim::FromEnd: {
    Step index = get(op->getOperand(0));
    Step isNegative = steps.add(Rule::Less, index, steps.constant(0));
    Step moved = steps.add(Rule::Add, index, get(op->getOperand(1)));
    return steps.both(isNegative, steps.isNatural(moved));
  }
  case Claim::Zero:
    return steps.isZero(get(claim.value));
  case Claim::One:
    return get(claim.value);
  case Claim::Narrow:
    return proveNarrow(op, steps, get);
  default:
    Step range = get(claim.value);
    return steps.add(Rule::Within, range,
                     claim.kind == Claim::Fits
                         ? steps.whole(32)
                         : steps.constant(0, llvm::maxIntN(32)));
  }
}

abi::Proof deriveProof(KernelOp kernel, int64_t warpSize) {
  Steps steps;
  Bounds bounds(kernel, warpSize, steps);
  for (Claim claim : listClaims(kernel)) {
    const Context *context = bounds.getContext(
        claim.kind >= Claim::Fits ? claim.value.getParentBlock()
                                  : claim.op->getBlock());
    Step truth = prove(claim, steps,
                       [&](Value value) { return bounds.get(value, context); });
    steps.proof.claims.push_back(bounds.holds(truth, context));
  }
  bounds.finish();
  // What holds for any launch is not proved again for each.
  llvm::BitVector always = findProved(steps.proof);
  for (unsigned claim : always.set_bits())
    steps.proof.claims[claim] = steps.constant(1);
  return keepNeededSteps(steps.proof);
}

int64_t applyClaims(KernelOp kernel, const llvm::BitVector &proved) {
  NarrowValues narrow;
  SmallVector<Operation *> passed;
  SmallVector<Claim> claims = listClaims(kernel);
  for (unsigned position : proved.set_bits()) {
    auto [kind, op, value] = claims[position];
    Emitter b(op);
    if (kind == Claim::Passes && isa<CheckOp>(op))
      passed.push_back(op);
    else if (kind == Claim::Passes || kind == Claim::FromStart)
      op->getResult(0).replaceAllUsesWith(op->getOperand(0));
    else if (kind == Claim::FromEnd)
      op->getResult(0).replaceAllUsesWith(
          b.add(op->getOperand(0), op->getOperand(1)));
    else if (kind == Claim::Zero && isa<arith::SelectOp>(op))
      op->getResult(0).replaceAllUsesWith(op->getOperand(2));
    else if (kind == Claim::Zero || kind == Claim::One)
      value.replaceAllUsesWith(b.like(value, kind == Claim::One));
    else if (kind == Claim::Narrow)
      narrow.ops.insert(op);
    else
      (kind == Claim::Fits ? narrow.fitting : narrow.natural).insert(value);
  }
  for (Operation *check : passed)
    check->erase();
  eraseUnused(*kernel.getBody());
  narrowIntegers(kernel, narrow);
  return std::ssize(passed);
}

namespace {
struct ProvePass : impl::ProvePassBase<ProvePass> {
  void runOnOperation() override {
    KernelOp kernel = getOperation();
    if (failed(requireCoreForm(kernel)))
      return signalPassFailure();
    abi::Proof proof = deriveProof(kernel, kernel.getWarpSize().value_or(0));
    provedChecks += applyClaims(kernel, findProved(proof));
    eraseUnused(*kernel.getBody());
  }
};
} // namespace

} // namespace sarek
