// The uniformity analysis: an optimistic fixed point over structured control.

#include "sarek/Analysis/Uniformity.h"
#include "mlir/IR/Matchers.h"
#include "sarek/Dialect/Emitter.h"
#include "sarek/Dialect/Intrinsics.h"

namespace sarek {

/// Larger strides gain nothing, and could wrap within a row of threads.
static constexpr int64_t kMaxStride = 1 << 16;

Variation Variation::join(const Variation &other) const {
  return {static_cast<uint8_t>(axes | other.axes),
          withinWarp || other.withinWarp,
          stride == other.stride ? stride : std::nullopt};
}

Variation Variation::scrambled() const {
  return {axes, withinWarp,
          variesAlong(Axis::X) ? std::nullopt : std::optional<int64_t>(0)};
}

llvm::raw_ostream &operator<<(llvm::raw_ostream &out, const Variation &value) {
  if (value.isUniform())
    return out << "uniform";
  out << "varies along ";
  for (Axis axis : {Axis::X, Axis::Y, Axis::Z})
    if (value.variesAlong(axis))
      out << stringifyEnum(axis);
  if (value.variesAlong(Axis::X) && value.stride)
    out << ", stride " << *value.stride;
  return out << (value.withinWarp ? "" : ", uniform in a warp");
}

Uniformity::Uniformity(Operation *root) : root(root) {
  auto kernel = isa<KernelOp>(root) ? cast<KernelOp>(root)
                                    : root->getParentOfType<KernelOp>();
  block = getFixedBlock(kernel);
  warpSize = kernel.getWarpSize().value_or(0);
  partialLanes = countPartialLanes(kernel);
  do {
    changed = false;
    visitRegions(root);
  } while (changed);
}

bool Uniformity::isUndefined(Value value) const {
  if (value.getDefiningOp<UndefOp>())
    return true;
  Operation *owner = value.getParentRegion()->getParentOp();
  bool isArgument = owner == root && isa<BlockArgument>(value);
  return !values.contains(value) && !isArgument && root->isAncestor(owner);
}

SmallVector<Value, 3> Uniformity::getDeciders(Operation *op) {
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return {branch.getCondition()};
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return {loop.getLowerBound(), loop.getUpperBound(), loop.getStep()};
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return {loop.getConditionOp().getCondition()};
  return {};
}

Variation Uniformity::getChoice(Operation *op) const {
  Variation choice;
  for (Value decider : getDeciders(op))
    choice = choice.join(get(decider));
  return choice.scrambled();
}

void Uniformity::raise(Value value, Variation variation, Value cause) {
  auto [entry, isNew] = values.try_emplace(value, variation);
  Variation before = isNew ? Variation() : entry->second;
  Variation after = entry->second.join(variation);
  if (before.isUniform() && !after.isUniform() && cause)
    causes[value] = cause;
  changed |= isNew || before != after;
  entry->second = after;
}

void Uniformity::flow(Value from, Value to) {
  if (!isUndefined(from))
    raise(to, get(from), from);
}

/// Makes `to` depend on a choice. Neighbours in x keep their stride if they
/// make the same choice.
void Uniformity::depend(Value on, Value to) {
  if (isUndefined(to))
    return;
  Variation choice = get(on).scrambled();
  if (choice.stride)
    choice.stride = get(to).stride;
  raise(to, choice, on);
}

void Uniformity::visitRegions(Operation *op) {
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps())
      visitOp(&inner);
}

void Uniformity::visitOp(Operation *op) {
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return visitIf(branch);
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return visitFor(loop);
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return visitWhile(loop);
  if (auto store = dyn_cast<StoreOp>(op))
    return visitWrite(op, store.getBuffer());
  if (auto atomic = dyn_cast<AtomicOp>(op))
    visitWrite(op, atomic.getBuffer());
  visitRegions(op);
  if (op->getNumResults() == 0 || isa<UndefOp, LocalOp>(op))
    return;

  Variation variation = transfer(op);
  auto varying = llvm::find_if(op->getOperands(), [&](Value operand) {
    return !get(operand).isUniform();
  });
  bool isSource = varying == op->operand_end() || isa<AtomicOp>(op);
  for (Value result : op->getResults())
    raise(result, variation, isSource ? Value() : *varying);
}

static bool isSameValue(Value a, Value b) {
  Attribute first, second;
  return a == b || (matchPattern(a, m_Constant(&first)) &&
                    matchPattern(b, m_Constant(&second)) && first == second);
}

void Uniformity::visitIf(scf::IfOp op) {
  visitRegions(op);
  for (OpResult result : op.getResults()) {
    Value a = op.thenYield().getOperand(result.getResultNumber());
    Value b = op.elseYield().getOperand(result.getResultNumber());
    flow(a, result);
    flow(b, result);
    if (!isUndefined(a) && !isUndefined(b) && !isSameValue(a, b))
      depend(op.getCondition(), result);
  }
}

void Uniformity::visitFor(scf::ForOp op) {
  flow(op.getLowerBound(), op.getInductionVar());
  depend(op.getStep(), op.getInductionVar());
  for (auto [init, carried] :
       llvm::zip(op.getInitArgs(), op.getRegionIterArgs()))
    flow(init, carried);
  visitRegions(op);
  for (auto [init, carried, next, result] :
       llvm::zip(op.getInitArgs(), op.getRegionIterArgs(),
                 op.getYieldedValues(), op.getResults())) {
    flow(next, carried);
    flow(carried, result);
    if (next != carried && !isSameValue(init, next))
      for (Value decider : getDeciders(op))
        depend(decider, result);
  }
}

/// Whether a value in the first region of `loop` is the same on every trip.
static bool isInvariant(scf::WhileOp loop, Value value) {
  if (!loop->isAncestor(value.getParentRegion()->getParentOp()) ||
      matchPattern(value, m_Constant()))
    return true;
  auto carried = dyn_cast<BlockArgument>(value);
  if (!carried)
    return false;
  Value next = loop.getYieldOp().getOperand(carried.getArgNumber());
  auto forwarded = dyn_cast<BlockArgument>(next);
  if (forwarded && forwarded.getOwner() == loop.getAfterBody())
    next = loop.getConditionOp().getArgs()[forwarded.getArgNumber()];
  return next == carried ||
         isSameValue(next, loop.getInits()[carried.getArgNumber()]);
}

void Uniformity::visitWhile(scf::WhileOp op) {
  for (auto [init, carried] : llvm::zip(op.getInits(), op.getBeforeArguments()))
    flow(init, carried);
  for (Operation &inner : *op.getBeforeBody())
    visitOp(&inner);
  scf::ConditionOp condition = op.getConditionOp();
  for (auto [value, forwarded, result] : llvm::zip(
           condition.getArgs(), op.getAfterArguments(), op.getResults())) {
    flow(value, forwarded);
    flow(value, result);
    if (!isInvariant(op, value))
      depend(condition.getCondition(), result);
  }
  for (Operation &inner : *op.getAfterBody())
    visitOp(&inner);
  for (auto [next, carried] :
       llvm::zip(op.getYieldOp().getOperands(), op.getBeforeArguments()))
    flow(next, carried);
}

/// A local array is as uniform as what is written to it, where, and when.
void Uniformity::visitWrite(Operation *op, Value buffer) {
  if (!buffer.getDefiningOp<LocalOp>())
    return;
  SmallVector<Value> influences(op->getOperands());
  for (Operation *parent = op->getParentOp(); parent != root;
       parent = parent->getParentOp())
    llvm::append_range(influences, getDeciders(parent));
  for (Value influence : influences)
    raise(buffer, get(influence).scrambled(), influence);
}

Variation Uniformity::getThreadId(Axis axis) const {
  auto position = static_cast<unsigned>(axis);
  if (block && (*block)[position] == 1)
    return {};
  bool withinWarp = true;
  if (block && warpSize != 0) {
    int64_t below = 1;
    for (unsigned i = 0; i < position; ++i)
      below *= (*block)[i];
    withinWarp = below % warpSize != 0;
  }
  return {static_cast<uint8_t>(1U << position), withinWarp,
          axis == Axis::X ? 1 : 0};
}

Variation Uniformity::transfer(Operation *op) const {
  if (auto id = dyn_cast<ThreadIdOp>(op))
    return getThreadId(id.getAxis());
  if (auto id = dyn_cast<GlobalIdOp>(op))
    return getThreadId(id.getAxis());
  if (isa<AssumeUniformOp, BlockReduceOp>(op))
    return {};
  if (isa<WarpIdOp>(op))
    return {0b111, false, std::nullopt};
  std::optional<Intrinsic> intrinsic = findIntrinsic(op);
  bool spansWarp = intrinsic && intrinsic->group == Group::Warp;
  if (intrinsic && intrinsic->convergence != Convergence::Uniform && !spansWarp)
    return Variation::unknown();

  Variation result;
  for (Value operand : op->getOperands())
    result = result.join(get(operand));
  if (spansWarp)
    return transferInWarp(op, result);
  result = result.scrambled();
  if (result.variesAlong(Axis::X))
    result.stride = getStride(op);
  if (isa<LoadOp>(op) && result.stride == 0)
    result.axes &= ~1U;
  if (result.stride && std::abs(*result.stride) > kMaxStride)
    result.stride = std::nullopt;
  result.withinWarp &= !isSameForWarp(op);
  return result;
}

Variation Uniformity::transferInWarp(Operation *op, Variation operands) const {
  const Variation byWarp{0b111, false, std::nullopt};
  auto shuffle = dyn_cast<ShuffleOp>(op);
  if (!shuffle) {
    // A ballot or a sum tells a partial warp from the whole ones before it.
    bool warpsDiffer = block && partialLanes != 0 && !isa<VoteOp>(op) &&
                       (*block)[0] * (*block)[1] * (*block)[2] > warpSize;
    return operands.isUniform() && !warpsDiffer ? Variation() : byWarp;
  }
  Variation value = get(shuffle.getValue());
  if (value.isUniform())
    return {};
  // Lanes keep their own values if a partial warp lacks the one they all read.
  bool hasSource =
      partialLanes == 0 ||
      static_cast<uint64_t>(getConstant(shuffle.getLane()).value_or(-1)) <
          static_cast<uint64_t>(partialLanes);
  bool broadcasts = shuffle.getMode() == ShuffleMode::Index && hasSource &&
                    !get(shuffle.getLane()).withinWarp;
  return broadcasts || !value.withinWarp ? byWarp : Variation::unknown();
}

std::optional<int64_t> Uniformity::getStride(Operation *op) const {
  if (auto load = dyn_cast<LoadOp>(op))
    return load.getXStride();
  if (!isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::ShLIOp,
           arith::TruncIOp, WidenOp>(op))
    return std::nullopt;
  Value lhs = op->getOperands().front(), rhs = op->getOperands().back();
  std::optional<int64_t> a = get(lhs).stride, b = get(rhs).stride;
  if (!a || !b)
    return std::nullopt;
  if (isa<arith::AddIOp>(op))
    return *a + *b;
  if (isa<arith::SubIOp>(op))
    return *a - *b;
  if (isa<arith::TruncIOp>(op))
    return a;
  // A rising sequence that wraps turns negative, which `widen` rules out. A
  // falling one may wrap from an unused negative value to a used positive one.
  if (isa<WidenOp>(op))
    return *a >= 0 ? a : std::nullopt;

  std::optional<int64_t> factor = getConstant(rhs);
  if (isa<arith::ShLIOp>(op) && factor)
    factor = *factor >= 0 && *factor <= 16 ? int64_t{1} << *factor
                                           : std::optional<int64_t>();
  if (!factor || *factor > kMaxStride || *factor < -kMaxStride)
    return std::nullopt;
  return *a * *factor;
}

/// Whether `value` is the lane plus a multiple of the warp size, in a block
/// whose rows each start a warp.
static bool countsLanes(Value value, bool hasWholeRows) {
  while (isa_and_nonnull<WidenOp, arith::ExtSIOp, arith::ExtUIOp>(
      value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  if (auto id = value.getDefiningOp<ThreadIdOp>())
    return id.getAxis() == Axis::X;
  auto id = value.getDefiningOp<GlobalIdOp>();
  return hasWholeRows && id && id.getAxis() == Axis::X;
}

/// Recognises ops that drop the lane, as `thread_id x / 32` and
/// `thread_id x < 64` do.
bool Uniformity::isSameForWarp(Operation *op) const {
  if (!block || warpSize == 0 || op->getNumOperands() != 2)
    return false;
  bool hasWholeRows = (*block)[0] % warpSize == 0;
  if ((!hasWholeRows && (*block)[1] * (*block)[2] != 1) ||
      !countsLanes(op->getOperand(0), hasWholeRows))
    return false;
  std::optional<int64_t> constant = getConstant(op->getOperand(1));
  if (!constant)
    return false;
  bool multiple = *constant % warpSize == 0;
  if (isa<arith::DivSIOp, arith::DivUIOp, arith::AndIOp>(op))
    return multiple;
  if (isa<arith::ShRSIOp, arith::ShRUIOp>(op))
    return *constant >= llvm::Log2_64(warpSize);
  auto compare = dyn_cast<arith::CmpIOp>(op);
  if (!compare)
    return false;
  switch (compare.getPredicate()) {
  case Predicate::eq:
  case Predicate::ne:
    return false;
  case Predicate::slt:
  case Predicate::ult:
  case Predicate::sge:
  case Predicate::uge:
    return multiple;
  default:
    return *constant % warpSize == warpSize - 1;
  }
}

} // namespace sarek
