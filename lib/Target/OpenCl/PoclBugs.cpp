// Finds and rewrites the shapes of code that PoCL gets wrong.

#include "PoclBugs.h"
#include "sarek/Analysis/Buffers.h"
#include "sarek/Analysis/Uniformity.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Emitter.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Dialect/Predication.h"

#include "mlir/IR/Matchers.h"

namespace sarek::opencl {

/// Guarded code is slower, so a kernel with no more paths keeps its branches.
static constexpr int64_t kMaxPaths = 16;

static bool isChoice(Operation &op) {
  return op.getNumRegions() != 0 && containsOp<BarrierOp>(&op);
}

/// Stops counting once there are too many.
static int64_t countPaths(Region &region) {
  int64_t paths = 1;
  for (Operation &op : region.getOps()) {
    if (!isChoice(op))
      continue;
    int64_t first = countPaths(op.getRegion(0));
    int64_t second = isa<scf::ForOp>(op) ? 1 : countPaths(op.getRegion(1));
    paths *= isa<scf::WhileOp>(op) ? first * second : first + second;
    paths = std::min(paths, kMaxPaths + 1);
  }
  return paths;
}

void boundPathsOfBarriers(KernelOp kernel) {
  if (countPaths(kernel->getRegion(0)) > kMaxPaths)
    predicate(kernel, {.isMeeting = llvm::IsaPred<BarrierOp>});
}

static void ensureBarrierBefore(Operation *op) {
  if (isa<BarrierOp>(op) || isa_and_present<BarrierOp>(op->getPrevNode()))
    return;
  Emitter b(op);
  BarrierOp::create(b);
}

void isolateChoicesOfBarriers(KernelOp kernel) {
  SmallVector<Operation *> choices;
  kernel.getBody()->walk([&](Operation *op) {
    if (isChoice(*op))
      choices.push_back(op);
  });
  for (Operation *op : choices) {
    ensureBarrierBefore(op);
    ensureBarrierBefore(op->getNextNode());
    for (Region &region : op->getRegions())
      for (Block &block : region) {
        ensureBarrierBefore(&block.front());
        ensureBarrierBefore(block.getTerminator());
      }
  }
  // PoCL takes a basic block of a single barrier for the start of a choice,
  // even if threads choose the branch that ends it.
  for (BarrierOp op : collectOps<BarrierOp>(kernel))
    if (op->getParentOp() != kernel)
      OpBuilder(op).clone(*op);
}

bool mustBeKeptApart(Block &block) {
  return block.getParent()->getRegionNumber() == 1 &&
         isa<BarrierOp>(block.front());
}

namespace {

/// The accesses to a buffer, and to those that may overlap it.
struct Traffic {
  void add(Operation *access, const std::optional<ElementSpan> &span) {
    if (count++ == 0)
      first = span;
    isWritten |= !isa<LoadOp>(access);
    isScattered |= !span || !first || span->buffer != first->buffer ||
                   span->base != first->base;
  }

  /// Two accesses are joined into one, across a third that they depend on.
  bool mayBeReordered() const { return count > 2 && isWritten && isScattered; }

  unsigned count = 0;
  std::optional<ElementSpan> first;
  bool isWritten = false, isScattered = false;
};

} // namespace

/// What leads up to it may be computed in too few bits.
static bool narrows(Operation *op) {
  return isa<arith::TruncIOp>(op) &&
         llvm::is_contained({8U, 16U}, getBitWidth(op->getResult(0).getType()));
}

DenseSet<Operation *> findOpsToKeepScalar(KernelOp kernel) {
  DenseSet<Operation *> hazards;
  DenseMap<Value, Traffic> traffic;
  Ranges ranges(kernel);
  IndexAnalysis indices(ranges, IndexAnalysis::Linear);
  kernel.walk([&](Operation *op) {
    if (isa<BarrierOp>(op))
      traffic.clear();
    if (narrows(op) || isa<BarrierOp>(op))
      hazards.insert(op);
    if (!isa<LoadOp, StoreOp>(op))
      return;
    Value buffer = getBuffer(op);
    std::optional<ElementSpan> span = findSpan(op, indices);
    traffic.try_emplace(buffer);
    for (auto &[other, seen] : traffic)
      if (other == buffer || mayAlias(other, buffer))
        seen.add(op, span);
    if (Traffic &own = traffic[buffer]; own.mayBeReordered()) {
      hazards.insert(op);
      own = {};
    }
  });
  return hazards;
}

DenseSet<Operation *> findLoopsToKeepWhole(KernelOp kernel) {
  DenseSet<Operation *> loops;
  if (containsOp<BarrierOp>(kernel))
    kernel.walk([&](LoopLikeOpInterface loop) {
      if (!containsOp<BarrierOp>(loop))
        loops.insert(loop);
    });
  return loops;
}

DenseSet<Value> findValuesToKeepPerThread(KernelOp kernel) {
  DenseSet<Value> kept;
  if (!containsOp<BarrierOp>(kernel))
    return kept;
  Uniformity uniformity(kernel);
  auto isUniform = [&](Value x) { return uniformity.get(x).isUniform(); };
  kernel.getBody()->walk([&](Operation *op) {
    if (op->getNumRegions() == 0 || uniformity.getChoice(op).isUniform())
      return;
    // Whatever a loop computes may be rewritten in terms of its trips.
    for (Value result : op->getResults())
      if (std::optional<Choice> choice = matchChoice(result);
          !choice ||
          (isUniform(choice->whenTrue) && isUniform(choice->whenFalse)))
        kept.insert(result);
    op->walk([&](StoreOp store) {
      if (store.getBuffer().getDefiningOp<LocalOp>() &&
          (!isa<scf::IfOp>(op) || isUniform(store.getValue())))
        kept.insert(store.getBuffer());
    });
  });
  return kept;
}

/// The value whose C variable also serves `value`.
static Value getVariable(Value value) {
  if (auto loop = value.getDefiningOp<scf::ForOp>())
    return loop.getRegionIterArg(cast<OpResult>(value).getResultNumber());
  auto argument = dyn_cast<BlockArgument>(value);
  auto loop = dyn_cast<scf::WhileOp>(value.getParentBlock()->getParentOp());
  if (argument && loop && argument.getOwner() == loop.getAfterBody())
    return loop.getResult(argument.getArgNumber());
  return value;
}

SetVector<Value> findConditionsToKeepInMemory(KernelOp kernel) {
  SetVector<Value> kept;
  DenseMap<Operation *, unsigned> barriersBefore;
  unsigned barriers = 0;
  kernel.getBody()->walk<WalkOrder::PreOrder>([&](Operation *op) {
    barriersBefore[op] = barriers;
    for (Value value : op->getOperands()) {
      if (!value.getType().isInteger(1) || matchPattern(value, m_Constant()) ||
          (isa<BlockArgument>(value) &&
           value.getParentBlock() == kernel.getBody()))
        continue;
      Operation *source = value.getDefiningOp();
      Operation *firstToSeeIt =
          source ? source->getNextNode() : &value.getParentBlock()->front();
      if (barriersBefore.lookup(firstToSeeIt) != barriers)
        kept.insert(getVariable(value));
    }
    barriers += isa<BarrierOp>(op);
  });
  return kept;
}

} // namespace sarek::opencl
