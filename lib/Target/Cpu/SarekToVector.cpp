// Turns a kernel that is split at its barriers into loops over blocks and
// gangs.

#include "BlockFunction.h"
#include "GroupChains.h"
#include "Passes.h"
#include "Vectorizer.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"
#include "sarek/Analysis/Trips.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Launch.h"
#include "sarek/Dialect/Rewriting.h"
#include "sarek/Dialect/Statistic.h"
#include "sarek/Dialect/Tiles.h"
#include "sarek/Optimize/Passes.h"

namespace sarek {
#define GEN_PASS_DEF_CONVERTSAREKTOVECTORPASS
#include "Passes.h.inc"

static void forEach(Emitter &b, Value begin, Value end, int64_t step,
                    function_ref<void(Value)> body) {
  b.forLoop(begin, end, b.i32(step), {}, [&](Value i, ValueRange) {
    body(i);
    return Values();
  });
}

namespace {

class KernelVectorizer {
public:
  KernelVectorizer(KernelOp kernel, VectorIsa isa, const Plan &plan,
                   bool remarks)
      : kernel(kernel), b(kernel), budget(kernel), target(isa), plan(plan),
        remarks(remarks || kernel->hasAttr(kRemarksAttribute)),
        block(getFixedBlock(kernel)) {}

  LogicalResult run() {
    for (unsigned i = 0; i < kRangeArguments; ++i)
      range.push_back(
          kernel.getBody()->addArgument(b.getI32Type(), b.getLoc()));
    SmallVector<ThreadsOp> loops = collectOps<ThreadsOp>(kernel);
    // With nothing shared, blocks that are neighbours can run row by row, which
    // keeps the accesses to a row of an image together. Joined rows are there
    // to share loads, which the next rows of the block then find in the cache.
    rowByRow =
        loops.size() == 1 && !containsOp<SharedOp>(kernel) &&
        !kernel->hasAttr(kMergedAttribute) &&
        llvm::all_of(*kernel.getBody(), [&](Operation &op) {
          return &op == loops.front() ||
                 isa<ArrayOpInterface, arith::ConstantOp, BlockDimOp>(op);
        });
    for (ThreadsOp threads : loops)
      groupChains(*threads.getBody(), target.registers / 2);
    Uniformity uniformity = prepare(loops);
    int lanes = chooseLanes(kernel, target);
    Shapes shapes(kernel, uniformity, lanes,
                  canPermute(target, lanes, b.getI32Type()), hasWholeVectors());
    for (LocalOp array : kernel.getOps<LocalOp>())
      if (!array->use_empty())
        localArrays[array->user_begin()->getParentOfType<ThreadsOp>()]
            .push_back(array);
    for (ThreadsOp threads : loops)
      if (failed(lower(threads, uniformity, shapes)))
        return failure();
    for (ThreadsOp threads : loops)
      threads.erase();
    if (!rowByRow)
      loopOverBlocks();
    replaceIds();
    createFunction();
    return success();
  }

  int64_t simdLoops = 0, scalarLoops = 0;

private:
  Value getBlockSize(Axis axis) {
    auto position = static_cast<size_t>(axis);
    return block ? b.i32((*block)[position]) : range[kBlockSize + position];
  }

  bool hasWholeVectors() const {
    // With warp ops, a gang is a whole warp however few threads are left.
    return block && (*block)[0] % chooseLanes(kernel, target) == 0 &&
           (countPartialLanes(kernel) == 0 ||
            !containsOp(kernel, synchronizesWarp));
  }

  /// Leaves only `scf.for` loops whose bounds are uniform by the analysis that
  /// it returns. A guard or a conversion may make further bounds vary.
  Uniformity prepare(ArrayRef<ThreadsOp> loops) {
    if (!hasWholeVectors())
      for (ThreadsOp threads : loops)
        guardLastVector(threads);
    while (true) {
      Uniformity uniformity(kernel);
      SmallVector<scf::ForOp> varying = collectOps<scf::ForOp>(kernel);
      llvm::erase_if(varying, [&](scf::ForOp loop) {
        return uniformity.getChoice(loop).isUniform();
      });
      if (varying.empty())
        return uniformity;
      for (scf::ForOp loop : varying)
        convertToWhile(loop);
    }
  }

  /// The last vector of a row reaches past the block.
  void guardLastVector(ThreadsOp threads) {
    Block *body = threads.getBody();
    SmallVector<Operation *> ops =
        llvm::to_vector(llvm::make_pointer_range(*body));
    b.setInsertionPointToStart(body);
    Value x = b.id<ThreadIdOp>(Axis::X);
    b.ifThen(b.compare(Predicate::slt, x, getBlockSize(Axis::X)), [&] {
      for (Operation *op : ops)
        op->moveBefore(b.getBlock(), b.getInsertionPoint());
    });
  }

  LogicalResult lower(ThreadsOp threads, const Uniformity &uniformity,
                      const Shapes &shapes) {
    Gang gang = chooseGang(threads, uniformity, shapes, target, plan, remarks);
    if (failed(budget.check(threads.getLoc(),
                            (gang.parts - 1) * countOps(threads))))
      return failure();
    ++(gang.lanes == 1 ? scalarLoops : simdLoops);
    if (remarks && gang.lanes == 1)
      emitRemark(threads.getLoc(),
                 "threads run one by one, as SIMD would not pay");
    else if (remarks)
      emitRemark(threads.getLoc(), "threads run as ")
          << gang.parts << " x " << gang.lanes << " lanes along "
          << stringifyEnum(gang.axis);
    growLocalArrays(threads, gang.getSize());

    b.setInsertionPoint(threads);
    b.setLoc(threads.getLoc());
    auto forRow = [&](Value y, Value z) {
      int width = gang.getExtent(Axis::X);
      forEach(b, b.bitAnd(threads.getBegin(), b.i32(-width)), threads.getEnd(),
              width, [&](Value x) {
                if (gang.lanes == 1)
                  emitScalar(threads, {x, y, z});
                else
                  Vectorizer(b, budget, uniformity, shapes, target, gang,
                             {x, y, z})
                      .emit(*threads.getBody());
              });
    };
    if (unrollsRows(threads, gang)) {
      for (int32_t y = 0; y < (*block)[1]; y += gang.getExtent(Axis::Y))
        Vectorizer(b, budget, uniformity, shapes, target, gang,
                   {b.i32(0), b.i32(y), b.i32(0)})
            .emit(*threads.getBody());
      return success();
    }
    forEach(b, b.i32(0), getBlockSize(Axis::Z), 1, [&](Value z) {
      forEach(b, b.i32(0), getBlockSize(Axis::Y), gang.getExtent(Axis::Y),
              [&](Value y) {
                if (!rowByRow)
                  return forRow(y, z);
                forEach(b, range[kBeginX], range[kEndX], 1, [&](Value x) {
                  blockX = x;
                  forRow(y, z);
                });
              });
    });
    return success();
  }

  /// In a small block with barriers, the tests of a row's id then become
  /// constants, and a row's values can stay in registers for the next.
  bool unrollsRows(ThreadsOp threads, const Gang &gang) {
    constexpr int64_t kMaxRows = 16, kMaxOps = 2000;
    Operation *parent = threads->getParentOp();
    if (!block || gang.lanes == 1 || !isLikelyBranch(parent) ||
        threads->getParentRegion()->getRegionNumber() != 0)
      return false;
    int64_t rows = (*block)[1] / gang.getExtent(Axis::Y);
    return (*block)[2] == 1 && (*block)[0] <= gang.getExtent(Axis::X) &&
           rows <= kMaxRows &&
           rows * gang.parts * countOps(threads) <= kMaxOps &&
           budget.tryToCopy(threads, rows);
  }

  void emitScalar(ThreadsOp threads, std::array<Value, 3> ids) {
    IRMapping mapping;
    for (Operation &op : *threads.getBody())
      b.clone(op, mapping);
    b.getBlock()->walk([&](Operation *op) {
      op->removeAttr(kStreamingAttribute);
      if (auto id = dyn_cast<ThreadIdOp>(op))
        replaceOp(op, ids[static_cast<size_t>(id.getAxis())]);
    });
  }

  /// Each thread of the gang needs its own copy.
  void growLocalArrays(ThreadsOp threads, int copies) {
    for (LocalOp array : localArrays.lookup(threads))
      array.getResult().setType(
          array.getType().clone(array.getType().getNumElements() * copies));
  }

  void loopOverBlocks() {
    SmallVector<Operation *> ops;
    for (Operation &op : *kernel.getBody())
      if (!isa<ArrayOpInterface>(op))
        ops.push_back(&op);
    b.setInsertionPointToEnd(kernel.getBody());
    forEach(b, range[kBeginX], range[kEndX], 1, [&](Value x) {
      blockX = x;
      for (Operation *op : ops)
        op->moveBefore(b.getBlock(), b.getInsertionPoint());
    });
  }

  void replaceIds() {
    rewriteValues(kernel, [&](Emitter &, Operation *op) -> Value {
      if (auto id = dyn_cast<BlockIdOp>(op))
        return std::array{blockX, range[kBlockIdY],
                          range[kBlockIdZ]}[static_cast<size_t>(id.getAxis())];
      if (auto dim = dyn_cast<BlockDimOp>(op))
        return range[kBlockSize + static_cast<size_t>(dim.getAxis())];
      if (auto dim = dyn_cast<GridDimOp>(op))
        return range[kGridSize + static_cast<size_t>(dim.getAxis())];
      auto promise = dyn_cast<AssumeUniformOp>(op);
      return promise ? promise.getValue() : Value();
    });
  }

  void createFunction() {
    b.setInsertionPointToEnd(kernel.getBody());
    func::ReturnOp::create(b);
    b.setInsertionPoint(kernel);
    auto function = func::FuncOp::create(
        b, kernel.getLoc(), getPrefixedEntry(kernel.getName()) + ".blocks",
        b.getFunctionType(kernel.getBody()->getArgumentTypes(), {}));
    for (unsigned i = 0; i < kernel.getNumArguments(); ++i)
      function.setArgAttrs(i, kernel.getArgAttrDict(i));
    function->setAttr(kKernelAttribute, kernel.getSymNameAttr());
    function.getBody().takeBody(kernel.getRegion());
    kernel.erase();
  }

  KernelOp kernel;
  Emitter b;
  OpBudget budget;
  VectorIsa target;
  Plan plan;
  bool remarks;
  std::optional<std::array<int32_t, 3>> block;
  SmallVector<Value, kRangeArguments> range;
  /// Those that each loop over threads uses.
  DenseMap<Operation *, SmallVector<LocalOp>> localArrays;
  bool rowByRow = false;
  Value blockX;
};

struct ConvertSarekToVectorPass
    : impl::ConvertSarekToVectorPassBase<ConvertSarekToVectorPass> {
  using ConvertSarekToVectorPassBase::ConvertSarekToVectorPassBase;

  void runOnOperation() override {
    std::optional<VectorIsa> found = VectorIsa::find(isa, getOperation());
    if (!found)
      return signalPassFailure();
    for (KernelOp kernel : collectOps<KernelOp>(getOperation())) {
      if (containsOp(kernel, [](Operation *op) {
            return llvm::isa<BarrierOp, GlobalIdOp, ReturnOp>(op) ||
                   (llvm::isa<ThreadIdOp>(op) &&
                    !op->getParentOfType<ThreadsOp>());
          })) {
        kernel.emitError("run --sarek-split-at-barriers before this pass");
        return signalPassFailure();
      }
      if (containsOp(kernel, [&](Operation *op) {
            return llvm::isa<MathOp, CheckOp, PrintfOp, WarpReduceOp, LaneIdOp,
                             WarpIdOp, WarpSizeOp>(op) ||
                   (synchronizesBlock(op) && !isTileOp(op)) ||
                   (synchronizesWarp(op) && !kernel.getWarpSize());
          })) {
        kernel.emitError("this kernel has not been specialized and expanded; "
                         "use --sarek-lower-to-vector");
        return signalPassFailure();
      }
      FailureOr<Plan> plan = getPlan(kernel);
      if (failed(plan))
        return signalPassFailure();
      KernelVectorizer vectorizer(kernel, *found, *plan, remarks);
      if (failed(vectorizer.run()))
        return signalPassFailure();
      simdLoops += vectorizer.simdLoops;
      scalarLoops += vectorizer.scalarLoops;
    }
  }
};

} // namespace
} // namespace sarek
