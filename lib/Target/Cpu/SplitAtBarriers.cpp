// Turns the code between barriers into loops over the block's threads.

#include "BlockFunction.h"
#include "Passes.h"
#include "ShareArrays.h"
#include "ThreadRange.h"
#include "TileArray.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"
#include "sarek/Analysis/Uniformity.h"
#include "sarek/Dialect/Expansions.h"
#include "sarek/Dialect/OpQueries.h"
#include "sarek/Dialect/Rewriting.h"

namespace sarek {
#define GEN_PASS_DEF_SPLITATBARRIERSPASS
#include "Passes.h.inc"

/// The most ops that are repeated so that a value need not be saved.
static constexpr int kMaxRecomputedOps = 24;

/// The lanes of a warp must be neighbours in x, so each row of a block must
/// consist of whole warps.
static bool hasWarpsAcrossRows(KernelOp kernel) {
  std::optional<std::array<int32_t, 3>> block = getFixedBlock(kernel);
  return block && containsOp(kernel, synchronizesWarp) &&
         (*block)[0] % kernel.getWarpSize().value_or(1) != 0;
}

/// Whether `root` is or holds an op that the block runs once, between its loops
/// over threads.
static bool splitsThreads(Operation *root) {
  return containsOp(root, [](Operation *op) {
    return isa<BarrierOp>(op) || tiles::handlesTiles(op);
  });
}

namespace {

class Splitter {
public:
  explicit Splitter(KernelOp kernel)
      : kernel(kernel), b(kernel.getLoc(), kernel.getContext()),
        uniformity(kernel), block(getFixedBlock(kernel)) {}

  void run() {
    Block &body = *kernel.getBody();
    if (!body.empty() && isa<ReturnOp>(body.back()))
      body.back().erase();
    hasBarriers = splitsThreads(kernel);
    splitBlock(body);
    // Backwards, so that what is recomputed still has its original operands.
    SmallVector<ThreadsOp> loops = collectOps<ThreadsOp>(kernel);
    for (ThreadsOp threads : llvm::reverse(loops))
      importValues(threads);
    for (Operation *op : blockOps)
      importIntoBlock(op);
    for (LocalOp array : collectOps<LocalOp>(kernel))
      if (outlivesOneLoop(array))
        giveEachThreadItsOwn(array);
    kernel.walk(narrowThreadRange);
    shareArrays(kernel, created);
  }

private:
  int64_t getThreadCapacity() const {
    return countBlockThreads(kernel).value_or(kMaxBlockThreads);
  }

  Value getBlockSize(Axis axis) {
    return block ? b.i32((*block)[static_cast<size_t>(axis)])
                 : b.id<BlockDimOp>(axis);
  }

  Value getThreadIndex() {
    Value index = b.i32(0);
    for (Axis axis : {Axis::Z, Axis::Y, Axis::X}) {
      index = b.mul(index, getBlockSize(axis));
      if (!block || (*block)[static_cast<size_t>(axis)] > 1)
        index = b.add(b.id<ThreadIdOp>(axis), index);
    }
    return b.widen(index);
  }

  Value createArray(Type element, int64_t perThread) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(kernel.getBody());
    Type stored = element.isInteger(1) ? b.getI8Type() : element;
    SharedOp array =
        createSharedArray(b, stored, perThread * getThreadCapacity());
    if (perThread == 1)
      array->setAttr(kSavedAttribute, b.getUnitAttr());
    return created.emplace_back(array);
  }

  void save(Value value, Value array) {
    if (value.getType().isInteger(1))
      value = b.resize(value, b.getI8Type(), /*isSigned=*/false);
    b.store(value, array, getThreadIndex());
  }

  Value restore(Value value, Value index) {
    Value loaded = b.load(getArray(value), index);
    if (std::optional<int64_t> stride = uniformity.get(value).stride)
      loaded.getDefiningOp<LoadOp>().setXStride(*stride);
    return value.getType().isInteger(1) ? b.compare(Predicate::ne, loaded, 0)
                                        : loaded;
  }

  /// The array that holds `value` for each thread.
  Value getArray(Value value) {
    if (Value array = arrays.lookup(value))
      return array;
    Value array = arrays[value] = createArray(value.getType(), 1);
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToEnd(value.getParentBlock());
    save(value, array);
    return array;
  }

  /// Whether `value` has one instance for each thread.
  bool isPerThread(Value value) const {
    return carried.contains(value) || perThread.contains(value.getDefiningOp());
  }

  /// Sends a varying value that control flow carries through an array. All of
  /// `targets` receive it, from all of `sources`.
  void carryInMemory(ArrayRef<Value> targets, ArrayRef<OpOperand *> sources) {
    if (llvm::all_of(targets, [&](Value target) {
          return isTile(target) || uniformity.get(target).isUniform();
        }))
      return;
    Value array = createArray(targets.front().getType(), 1);
    for (Value target : targets) {
      arrays[target] = array;
      carried.insert(target);
    }
    for (OpOperand *source : sources)
      handOvers[source->getOwner()].emplace_back(source, array);
  }

  void carryInMemory(Operation *op) {
    if (auto branch = dyn_cast<scf::IfOp>(op)) {
      for (auto [i, result] : llvm::enumerate(branch.getResults()))
        carryInMemory({result}, {&branch.thenYield()->getOpOperand(i),
                                 &branch.elseYield()->getOpOperand(i)});
    } else if (auto loop = dyn_cast<scf::ForOp>(op)) {
      for (auto [i, argument] : llvm::enumerate(loop.getRegionIterArgs()))
        carryInMemory({argument, loop.getResult(i)},
                      {&loop.getInitArgsMutable()[i],
                       &loop.getBody()->back().getOpOperand(i)});
    } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
      for (auto [i, argument] : llvm::enumerate(loop.getBeforeArguments()))
        carryInMemory({argument}, {&loop->getOpOperand(i),
                                   &loop.getYieldOp()->getOpOperand(i)});
      for (auto [i, argument] : llvm::enumerate(loop.getAfterArguments()))
        carryInMemory({argument, loop.getResult(i)},
                      {&loop.getConditionOp().getArgsMutable()[i]});
    }
  }

  /// Stores the varying values that `op` passes on, in the loop before it if
  /// there is one.
  void handOver(Operation *op, ThreadsOp previous) {
    SmallVector<std::pair<Value, Value>> stores;
    for (auto [operand, array] : handOvers.lookup(op)) {
      Value value = operand->get();
      b.setInsertionPoint(op);
      operand->set(b.undef(value.getType()));
      if (arrays.lookup(value) == array || value.getDefiningOp<UndefOp>())
        continue;
      stores.emplace_back(value, array);
    }
    if (stores.empty())
      return;
    if (!previous ||
        !llvm::all_of(llvm::make_first_range(stores), [&](Value value) {
          return isAvailableIn(value, previous);
        }))
      previous = gather({}, op, *op->getBlock());
    b.setInsertionPointToEnd(previous.getBody());
    for (auto [value, array] : stores)
      save(value, array);
  }

  static bool isAvailableIn(Value value, ThreadsOp threads) {
    Operation *op = value.getDefiningOp();
    return !op || op->getBlock() != threads->getBlock() ||
           op->isBeforeInBlock(threads);
  }

  /// Moves the ops of `run` into a new loop over threads before `next`.
  ThreadsOp gather(ArrayRef<Operation *> run, Operation *next, Block &parent) {
    b.setInsertionPoint(&parent, next ? next->getIterator() : parent.end());
    b.setLoc(run.empty() ? kernel.getLoc() : run.back()->getLoc());
    Value first = b.i32(0);
    auto threads = ThreadsOp::create(b, first, getBlockSize(Axis::X));
    Block &body = threads.getRegion().emplaceBlock();
    for (Operation *op : run)
      op->moveBefore(&body, body.end());
    return threads;
  }

  /// Whether `op` can run once for the block, ahead of the loop for `run`.
  bool isPerBlock(Operation *op, bool runWrites) const {
    if (isa<ArrayOpInterface>(op))
      return true;
    if (!hasBarriers || op->getNumRegions() != 0 || isa<ThreadIdOp>(op) ||
        llvm::any_of(op->getOperands(),
                     [&](Value operand) { return isPerThread(operand); }))
      return false;
    if (auto load = dyn_cast<LoadOp>(op))
      return !runWrites && !load.getBuffer().getDefiningOp<LocalOp>();
    return isMemoryEffectFree(op) || isa<AssumeUniformOp>(op);
  }

  void splitBlock(Block &body) {
    SmallVector<Operation *> run;
    bool runWrites = false;
    // The loop before the last barrier, while nothing else has run since.
    ThreadsOp previous;
    for (Operation &op : llvm::make_early_inc_range(body)) {
      bool isTerminator = op.hasTrait<OpTrait::IsTerminator>();
      if (!isTerminator && !splitsThreads(&op)) {
        if (isPerBlock(&op, runWrites))
          continue;
        run.push_back(&op);
        perThread.insert(&op);
        runWrites |= containsOp<StoreOp, AtomicOp, FenceOp>(&op);
        continue;
      }
      runWrites = false;
      if (!run.empty())
        previous = gather(std::exchange(run, {}), &op, body);
      if (isa<BarrierOp>(op)) {
        op.erase();
        continue;
      }
      carryInMemory(&op);
      handOver(&op, std::exchange(previous, nullptr));
      blockOps.push_back(&op);
      if (isTileOp(&op))
        continue;
      for (Region &region : op.getRegions())
        if (!region.empty())
          splitBlock(region.front());
    }
    if (!run.empty())
      gather(run, nullptr, body);
  }

  bool isCheapToRecompute(Value value, int &budget) const {
    if (!isPerThread(value))
      return true;
    Operation *op = value.getDefiningOp();
    if (carried.contains(value) || --budget < 0 || op->getNumRegions() != 0 ||
        !isMemoryEffectFree(op) ||
        (getCostClass(op) > CostClass::Simple &&
         (getCostClass(op) != CostClass::IntegerDivision || mayTrap(op))))
      return false;
    return llvm::all_of(op->getOperands(), [&](Value operand) {
      return isCheapToRecompute(operand, budget);
    });
  }

  Value recompute(Value value, IRMapping &copies) {
    if (!isPerThread(value))
      return value;
    if (!copies.contains(value)) {
      for (Value operand : value.getDefiningOp()->getOperands())
        recompute(operand, copies);
      b.clone(*value.getDefiningOp(), copies);
    }
    return copies.lookup(value);
  }

  /// All loads come first, so the stores at the end may reuse their arrays.
  void importValues(ThreadsOp threads) {
    llvm::SetVector<Value> inputs;
    threads.walk([&](Operation *op) {
      for (Value operand : op->getOperands())
        if (isPerThread(operand) &&
            operand.getParentBlock() != threads.getBody())
          inputs.insert(operand);
    });
    b.setLoc(threads.getLoc());
    b.setInsertionPointToStart(threads.getBody());
    IRMapping copies;
    for (Value input : inputs) {
      int budget = kMaxRecomputedOps;
      replaceAllUsesInRegionWith(input,
                                 isCheapToRecompute(input, budget)
                                     ? recompute(input, copies)
                                     : restore(input, getThreadIndex()),
                                 threads.getRegion());
    }
  }

  /// What steers the block is uniform, so the first thread's value serves.
  void importIntoBlock(Operation *op) {
    b.setInsertionPoint(op);
    SmallVector<OpOperand *> inputs(
        llvm::make_pointer_range(op->getOpOperands()));
    for (OpOperand *input : isTileOp(op) ? getTileInputs(op) : inputs)
      if (isPerThread(input->get()))
        input->set(restore(input->get(), b.i64(0)));
  }

  static bool outlivesOneLoop(LocalOp array) {
    ThreadsOp only;
    for (Operation *user : array->getUsers()) {
      auto threads = user->getParentOfType<ThreadsOp>();
      if ((only && only != threads) ||
          threads->getParentOfType<LoopLikeOpInterface>())
        return true;
      only = threads;
    }
    return false;
  }

  /// The threads' copies of an element are neighbours.
  void giveEachThreadItsOwn(LocalOp array) {
    MemRefType type = array.getType();
    Value all = createArray(type.getElementType(), type.getNumElements());
    for (OpOperand &use : llvm::make_early_inc_range(array->getUses())) {
      Operation *access = use.getOwner();
      OpOperand &index = access->getOpOperand(use.getOperandNumber() + 1);
      b.setInsertionPoint(access);
      Value own = b.mul(getThreadIndex(), getAccessUnit(access));
      index.set(b.add(b.mul(index.get(), getThreadCapacity()), own));
      use.set(all);
    }
    array.erase();
  }

  KernelOp kernel;
  Emitter b;
  Uniformity uniformity;
  std::optional<std::array<int32_t, 3>> block;
  /// Without barriers the whole body is one loop, and nothing is hoisted.
  bool hasBarriers = false;
  DenseSet<Operation *> perThread;
  /// Varying arguments and results of the control flow around barriers.
  DenseSet<Value> carried;
  DenseMap<Value, Value> arrays;
  SmallVector<SharedOp> created;
  DenseMap<Operation *, SmallVector<std::pair<OpOperand *, Value>>> handOvers;
  /// That control flow, its terminators, and the ops of tiles.
  SmallVector<Operation *> blockOps;
};

struct SplitAtBarriersPass
    : impl::SplitAtBarriersPassBase<SplitAtBarriersPass> {
  void runOnOperation() override {
    if (failed(verifyCoreForm(getOperation())))
      return signalPassFailure();
    expandGlobalIds(getOperation());
    if (hasWarpsAcrossRows(getOperation()))
      layOutBlockAsRow(getOperation());
    Splitter(getOperation()).run();
  }
};

} // namespace
} // namespace sarek
