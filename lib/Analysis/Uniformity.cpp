// The uniformity analysis: an optimistic fixed point over structured control.

#include "sarek/Analysis/Uniformity.h"
#include "sarek/Analysis/Buffers.h"
#include "sarek/Dialect/CoreForm.h"

namespace sarek {

/// Larger strides gain nothing, and could wrap within a row of threads.
static constexpr int64_t kMaxStride = 1 << 16;

static constexpr Variation kByThread{kThreadIds, true, std::nullopt};
static constexpr Variation kByWarp{kThreadIds, false, std::nullopt};

Variation Variation::join(const Variation &other) const {
  return {static_cast<Ids>(ids | other.ids), withinWarp || other.withinWarp,
          stride == other.stride ? stride : std::nullopt,
          static_cast<Ids>(presence | other.presence)};
}

Variation Variation::scrambled() const {
  return {ids, withinWarp,
          variesAlong(Axis::X) ? std::nullopt : std::optional<int64_t>(0),
          presence};
}

llvm::raw_ostream &operator<<(llvm::raw_ostream &out, const Variation &value) {
  auto printAxes = [&](StringRef text, Ids inX) {
    out << text;
    for (unsigned axis : {0, 1, 2})
      if (value.ids & inX << axis)
        out << "xyz"[axis];
  };
  printAxes(value.isUniform() ? "uniform" : "varies along ", kThreadX);
  if (value.variesAlong(Axis::X) && value.stride)
    out << ", stride " << *value.stride;
  if (!value.isUniform() && !value.withinWarp)
    out << ", uniform in a warp";
  if (value.ids & kBlockIds)
    printAxes("; blocks differ along ", kBlockX);
  return out;
}

Uniformity::Uniformity(Operation *op, Ids ofShared)
    : root(op), ofShared(ofShared) {
  auto kernel = cast<KernelOp>(op);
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

Ids Uniformity::getIds(Operation *op) const {
  if (isa<AtomicOp>(op))
    return kAllIds;
  Ids ids = 0;
  for (Value decider : getDeciders(op))
    ids |= getIds(decider);
  if (op->getNumRegions() == 0)
    for (Value value : op->getNumResults() != 0 ? ValueRange(op->getResults())
                                                : op->getOperands())
      ids |= getIds(value);
  return ids;
}

Ids Uniformity::getControl(Operation *op) const {
  Ids ids = 0;
  while ((op = op->getParentOp()) != root)
    ids |= getIds(op);
  return ids;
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
  // No thread has a tile's elements to itself.
  if (auto map = dyn_cast<TileMapOp>(op))
    for (auto [input, element] :
         llvm::zip(map.getInputs(), map.getBody()->getArguments()))
      raise(element, {static_cast<Ids>(get(input).ids & kBlockIds)}, {});
  if (auto write = dyn_cast<TileWriteOp>(op))
    return visitWrite(op, write.getBuffer());
  visitRegions(op);
  if (isa<SharedOp>(op))
    return raise(op->getResult(0), {ofShared}, {});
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
    if (isUndefined(a) != isUndefined(b))
      raise(result, {0, false, get(result).stride, getIds(op.getCondition())},
            {});
    else if (!isSameValue(a, b))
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

/// An array depends on what is written to it, where, and when. All threads of
/// a block see the same shared array, so only the block's ids count there.
void Uniformity::visitWrite(Operation *op, Value buffer) {
  if (buffer.getDefiningOp<SharedOp>())
    return raise(buffer,
                 {static_cast<Ids>((getIds(op) | getControl(op)) & kBlockIds)},
                 {});
  if (!buffer.getDefiningOp<LocalOp>())
    return;
  SmallVector<Value> influences(op->getOperands());
  for (Operation *parent = op->getParentOp(); parent != root;
       parent = parent->getParentOp())
    llvm::append_range(influences, getDeciders(parent));
  for (Value influence : influences)
    raise(buffer, get(influence).scrambled(), influence);
  // No thread can do an atomic for another.
  if (isa<AtomicOp>(op))
    raise(buffer, {0, false, get(buffer).stride, kAllIds}, {});
}

Variation Uniformity::getThreadId(size_t axis) const {
  if (block && (*block)[axis] == 1)
    return {};
  bool withinWarp = true;
  if (block && warpSize != 0) {
    int64_t below = 1;
    for (size_t i = 0; i < axis; ++i)
      below *= (*block)[i];
    withinWarp = below % warpSize != 0;
  }
  return {static_cast<Ids>(kThreadX << axis), withinWarp, axis == 0 ? 1 : 0};
}

Variation Uniformity::transfer(Operation *op) const {
  if (std::optional<Atom> id = matchId(op)) {
    Variation result =
        id->kind == Atom::BlockId ? Variation() : getThreadId(id->axis);
    result.ids |= id->kind == Atom::ThreadId ? 0 : kBlockX << id->axis;
    return result;
  }
  // Whether a kernel is accepted must not depend on its checks.
  if (auto guard = dyn_cast<GuardOp>(op))
    return get(guard.getIndex());
  Variation operands;
  for (Value operand : op->getOperands())
    operands = operands.join(get(operand));
  if (auto map = dyn_cast<TileMapOp>(op))
    operands = operands.join(get(map.getBody()->back().getOperand(0)));
  Variation result = transferInBlock(op, operands);
  // Apart from a place in the block, a divergent result may also differ between
  // blocks. So may a native body's, which can read the block's id.
  auto intrinsic = dyn_cast<ConvergenceOpInterface>(op);
  bool isUnknown = isa<NativeOp, InstructionOp>(op) ||
                   (intrinsic && !isa<IdOpInterface>(op) &&
                    intrinsic.getConvergence() == Convergence::Divergent);
  result.ids |= isUnknown ? kBlockIds : operands.ids & kBlockIds;
  result.presence =
      operands.presence & (isa<AssumeUniformOp>(op) ? kBlockIds : kAllIds);
  return result;
}

/// Finds how the result differs between the threads of one block.
Variation Uniformity::transferInBlock(Operation *op, Variation operands) const {
  if (isa<InstructionOp>(op))
    return kByThread;
  if (auto intrinsic = dyn_cast<ConvergenceOpInterface>(op)) {
    ThreadGroup agreeing = intrinsic.getAgreeingGroup();
    bool agreesInWarp = agreeing == ThreadGroup::Warp;
    if (agreeing == ThreadGroup::Block)
      return {};
    if (isa<ShuffleOp>(op) || (agreesInWarp && synchronizesWarp(op)))
      return transferInWarp(op, operands);
    if (intrinsic.getConvergence() != Convergence::Uniform)
      return agreesInWarp ? kByWarp : kByThread;
  }

  Variation result = operands.scrambled();
  if (result.variesAlong(Axis::X))
    result.stride = getStride(op);
  if (isa<LoadOp>(op) && result.stride == 0)
    result.ids &= ~kThreadX;
  if (result.stride < -kMaxStride || result.stride > kMaxStride)
    result.stride = std::nullopt;
  result.withinWarp &= !isSameForWarp(op);
  return result;
}

Variation Uniformity::transferInWarp(Operation *op, Variation operands) const {
  auto shuffle = dyn_cast<ShuffleOp>(op);
  if (!shuffle) {
    // A ballot or a sum tells a partial warp from the whole ones before it.
    bool warpsDiffer = block && partialLanes != 0 && !isa<VoteOp>(op) &&
                       (*block)[0] * (*block)[1] * (*block)[2] > warpSize;
    return operands.isUniform() && !warpsDiffer ? Variation() : kByWarp;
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
  return broadcasts || !value.withinWarp ? kByWarp : kByThread;
}

std::optional<int64_t> Uniformity::getStride(Operation *op) const {
  if (auto load = dyn_cast<LoadOp>(op))
    return load.getXStride();
  if (llvm::any_of(op->getOperands(),
                   [&](Value operand) { return !get(operand).stride; }))
    return std::nullopt;
  // A rising sequence that wraps turns negative, which `widen` rules out. A
  // falling one may wrap from an unused negative value to a used positive one.
  if (isa<arith::TruncIOp>(op) ||
      (isa<WidenOp>(op) && get(op->getOperand(0)).stride >= 0))
    return get(op->getOperand(0)).stride;
  std::optional<Polynomial> sum = expandOp(op);
  if (!sum)
    return std::nullopt;
  uint64_t stride = 0;
  for (const auto &[monomial, coefficient] : sum->getTerms()) {
    if (monomial.size() > 1)
      return std::nullopt;
    for (Atom atom : monomial)
      stride +=
          static_cast<uint64_t>(coefficient) * *get(atom.getValue()).stride;
  }
  return static_cast<int64_t>(stride);
}

/// Whether `value` is the lane plus a multiple of the warp size, in a block
/// whose rows each start a warp.
static bool countsLanes(Value value, bool hasWholeRows) {
  while (isIntegerCast(value.getDefiningOp()) && getIntegerWidth(value) >= 32)
    value = value.getDefiningOp()->getOperand(0);
  std::optional<Atom> id = matchId(value.getDefiningOp());
  return id == Atom::id(Atom::ThreadId, 0) ||
         (hasWholeRows && id == Atom::id(Atom::GlobalId, 0));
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
