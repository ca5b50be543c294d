// Keeps drivers from rewrites that change a kernel's meaning. docs/vulkan.md
// has a reproducer for each.

#include "Legalize.h"
#include "sarek/Analysis/Counters.h"
#include "sarek/Analysis/IntegerOps.h"
#include "sarek/Analysis/NvidiaBugs.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Dialect/Refusal.h"

namespace sarek {

/// Zero, since a grid has fewer than 2^31 blocks, but a compiler knows none of
/// its bits.
static Value getOpaqueZero(Emitter &b) {
  Value blocks = b.resize(gpu::GridDimOp::create(b, gpu::Dimension::x),
                          b.getI32Type(), /*isSigned=*/true);
  return b.bitAnd(blocks, arith::ShRSIOp::create(b, blocks, b.i32(31)));
}

Value hide(Emitter &b, Value number) {
  // The driver would cancel a second `xor` against the first.
  constexpr StringLiteral kHidden = "sarek.hidden";
  if (Operation *op = number.getDefiningOp(); op && op->hasAttr(kHidden))
    return number;
  Type type = number.getType();
  Type integer = b.getIntegerType(getBitWidth(type));
  Value bits = b.bitcast(number, integer);
  Value zero = b.resize(getOpaqueZero(b), integer, false);
  Value hidden = b.bitcast(arith::XOrIOp::create(b, bits, zero), type);
  hidden.getDefiningOp()->setAttr(kHidden, b.getUnitAttr());
  return hidden;
}

static void hide(OpOperand &operand) {
  Emitter b(operand.getOwner());
  operand.set(hide(b, operand.get()));
}

static void hideResult(Operation *op) {
  SmallVector<OpOperand *> uses =
      llvm::to_vector(llvm::make_pointer_range(op->getResult(0).getUses()));
  Emitter b(op);
  b.setInsertionPointAfter(op);
  Value hidden = hide(b, op->getResult(0));
  for (OpOperand *use : uses)
    use->set(hidden);
}

/// The bits of an integer that masks and shifts may leave set.
static uint64_t findPossibleBits(Value number, int depth = 3) {
  if (std::optional<int64_t> known = getConstant(number))
    return *known;
  Operation *op = number.getDefiningOp();
  if (depth == 0 || !isa_and_present<arith::AndIOp, arith::ShRUIOp>(op))
    return UINT64_MAX;
  uint64_t left = findPossibleBits(op->getOperand(0), depth - 1);
  if (isa<arith::AndIOp>(op))
    return left & findPossibleBits(op->getOperand(1), depth - 1);
  std::optional<int64_t> right = getConstant(op->getOperand(1));
  return right ? left >> (*right & 63) : UINT64_MAX;
}

static void avoidNvidiaBugs(Operation *op) {
  if (mayNegateNarrowInteger(op) || mayBecomeMagnitude(op))
    hideResult(op);
  if (mayShiftWideBy31(op) ||
      (addsHugeConstant(op) && op->getResult(0).getType().isInteger(64)))
    hide(op->getOpOperand(1));
  // It turns a product with such a bit into a choice, by a test whose constants
  // have arbitrary high words.
  if (op->getNumResults() == 1 && op->getResult(0).getType().isInteger(64) &&
      !isa<arith::ConstantOp>(op) && findPossibleBits(op->getResult(0)) == 1)
    hideResult(op);
  // It would count in a byte, as if that were widened with its sign.
  bool countsWidened = isa<math::CtPopOp>(op) &&
                       op->getOperand(0).getDefiningOp<arith::ExtUIOp>();
  if (countsWidened || narrowsDouble(op))
    hide(op->getOpOperand(0));
}

void hideConstantsFromApproximations(Operation *function) {
  for (ApproxOp approximation : collectOps<ApproxOp>(function))
    if (matchPattern(approximation.getValue(), m_Constant()))
      hide(approximation.getValueMutable());
}

/// Lavapipe computes with a constant zero, and `x - x`, as if in integers.
static void hideIdentities(Operation *op) {
  for (OpOperand &operand : op->getOpOperands())
    if (matchPattern(operand.get(), m_AnyZeroFloat()))
      hide(operand);
  if (isa<arith::SubFOp>(op) && op->getOperand(0) == op->getOperand(1))
    hide(op->getOpOperand(1));
}

/// Lavapipe loads from a uniform address even if no thread is active. Unlike a
/// thread's id, its lane varies to the driver in a block of any shape.
static void makeAddressVary(LoadOp load) {
  Emitter b(load);
  Value thread = b.resize(gpu::LaneIdOp::create(b, IntegerAttr()),
                          b.getI32Type(), /*isSigned=*/true);
  Value zero = b.bitAnd(thread, getOpaqueZero(b));
  load.getIndexMutable().assign(
      b.add(load.getIndex(), b.resize(zero, b.getI64Type(), false)));
}

/// Whether `value` may keep all bits of a number but its sign, or only that.
static bool maySplitOffSign(Value value) {
  Operation *op = value.getDefiningOp();
  if (isa_and_present<arith::TruncIOp, arith::ExtUIOp, arith::ExtSIOp>(op))
    return maySplitOffSign(op->getOperand(0));
  if (auto sum = dyn_cast_if_present<arith::AddIOp>(op))
    return sum.getLhs() == sum.getRhs();
  return isa_and_present<arith::AndIOp, arith::MulIOp, arith::ShLIOp,
                         arith::RemUIOp, arith::RemSIOp>(op);
}

/// Lavapipe may test the bits below an integer's sign as a float, and then
/// takes a small number for zero, as it would a denormal.
static void hideBitsBelowSign(arith::CmpIOp comparison) {
  for (OpOperand &operand : comparison->getOpOperands())
    if (getBitWidth(operand.get().getType()) >= 32 &&
        maySplitOffSign(operand.get()))
      hide(operand);
}

static void avoidLavapipeBugs(Operation *op, Operation *function) {
  if (auto comparison = dyn_cast<arith::CmpIOp>(op))
    hideBitsBelowSign(comparison);
  if (isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::DivFOp>(op))
    hideIdentities(op);
  if (auto load = dyn_cast<LoadOp>(op); load && op->getParentOp() != function)
    makeAddressVary(load);
}

/// Lavapipe 22 fills up each row of a block to whole subgroups, with lanes that
/// access no memory but still run loops. If they pass more barriers than the
/// others, their subgroup is never finished.
static void keepSpareLanesOut(Operation *loop) {
  Emitter b(loop);
  auto narrow = [&](Value id) { return b.resize(id, b.getI32Type(), true); };
  Value x = hide(b, narrow(gpu::ThreadIdOp::create(b, gpu::Dimension::x)));
  Value isThread = b.compare(
      Predicate::ult, x, narrow(gpu::BlockDimOp::create(b, gpu::Dimension::x)));
  if (auto counted = dyn_cast<scf::ForOp>(loop))
    return counted.setUpperBound(
        b.select(isThread, counted.getUpperBound(), counted.getLowerBound()));
  scf::ConditionOp test = cast<scf::WhileOp>(loop).getConditionOp();
  b.setInsertionPoint(test);
  test.getConditionMutable().set(b.bitAnd(isThread, test.getCondition()));
}

LogicalResult avoidDriverBugs(Operation *function, const VulkanArch &arch) {
  SetVector<Operation *> steps = findStepsThatMayWrap(function);
  function->walk(avoidNvidiaBugs);
  for (Operation *step : steps)
    hide(step->getOpOperand(1));
  // Mesa's drivers fold a narrowing and a widening into nothing.
  for (arith::ExtFOp widening : collectOps<arith::ExtFOp>(function))
    hide(widening.getInMutable());
  // They also count the trips of a loop over floats as if no sum were rounded.
  for (scf::WhileOp loop : collectOps<scf::WhileOp>(function))
    for (OpOperand &initial : loop.getInitsMutable())
      if (isa<FloatType>(initial.get().getType()))
        hide(initial);
  if (!arch.has(VulkanFeature::Lavapipe))
    return success();
  function->walk([&](Operation *op) { avoidLavapipeBugs(op, function); });
  auto block = cast<gpu::GPUFuncOp>(function).getKnownBlockSize();
  if (!block || block->front() % arch.subgroupSize != 0)
    function->walk([](Operation *op) {
      if (isa<scf::ForOp, scf::WhileOp>(op) && containsOp<gpu::BarrierOp>(op))
        keepSpareLanesOut(op);
    });
  // It ignores conditions past 80 levels, and adds some levels of its own.
  constexpr int kMaxNesting = 64;
  return checkNesting(function, kMaxNesting, "lavapipe would run wrongly");
}

} // namespace sarek
