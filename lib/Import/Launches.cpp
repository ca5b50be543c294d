// Turns the host's side of gpu code into pipelines.

#include "Steps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Dialect/OpQueries.h"

namespace sarek::import {

static bool isToken(Type type) { return isa<gpu::AsyncTokenType>(type); }

/// Everything runs in program order, which satisfies every dependency. Device
/// memory becomes the host's, since a call of a pipeline moves its arrays.
static LogicalResult runInOrder(func::FuncOp function,
                                const DenseMap<Attribute, KernelOp> &kernels) {
  SmallVector<Operation *> replaced;
  WalkResult walked = function.walk([&](Operation *op) -> WalkResult {
    Emitter b(op);
    if (auto launch = dyn_cast<gpu::LaunchFuncOp>(op)) {
      KernelOp kernel = kernels.lookup(launch.getKernel());
      if (!kernel || launch.hasClusterSize())
        return LogicalResult(op->emitError("'gpu.launch_func' cannot be taken ")
                             << (kernel ? "with clusters of blocks"
                                        : "for a kernel that is compiled"));
      if (llvm::any_of(launch.getKernelOperands().getTypes(), isToken))
        return LogicalResult(op->emitError("a launch cannot pass a token"));
      auto getSizes = [&](gpu::KernelDim3 sizes) {
        return llvm::map_to_vector(
            Values{sizes.x, sizes.y, sizes.z}, [&](Value size) {
              return getAsOpFoldResult(b.resize(size, b.getIndexType(), true));
            });
      };
      SmallVector<OpFoldResult> grid =
          getSizes(launch.getGridSizeOperandValues());
      LaunchOp::create(b, kernel.getName(), grid,
                       getSizes(launch.getBlockSizeOperandValues()),
                       launch.getKernelOperands());
    } else if (auto array = dyn_cast<gpu::AllocOp>(op)) {
      array.getMemref().replaceAllUsesWith(
          memref::AllocOp::create(b, array.getType(), array.getDynamicSizes(),
                                  array.getSymbolOperands()));
    } else if (auto end = dyn_cast<gpu::DeallocOp>(op)) {
      memref::DeallocOp::create(b, end.getMemref());
    } else if (auto copy = dyn_cast<gpu::MemcpyOp>(op)) {
      memref::CopyOp::create(b, copy.getSrc(), copy.getDst());
    } else if (auto fill = dyn_cast<gpu::MemsetOp>(op)) {
      gpu::MemsetOp::create(b, Type(), ValueRange(), fill.getDst(),
                            fill.getValue());
    } else if (!isa<gpu::WaitOp, gpu::HostRegisterOp, gpu::HostUnregisterOp>(
                   op)) {
      if (isa_and_nonnull<gpu::GPUDialect>(op->getDialect()) ||
          llvm::any_of(op->getOperandTypes(), isToken))
        return LogicalResult(op->emitError("'")
                             << op->getName()
                             << "' cannot be taken in a function that launches "
                                "kernels, or with a token of theirs");
      return WalkResult::advance();
    }
    replaced.push_back(op);
    return WalkResult::advance();
  });
  if (walked.wasInterrupted())
    return failure();
  for (Operation *op : replaced)
    op->dropAllReferences();
  for (Operation *op : replaced)
    op->erase();
  // Such as the casts that registration needed, which would pin an array.
  function.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (op->getNumRegions() == 0 && isOpTriviallyDead(op))
      op->erase();
  });
  return success();
}

/// Whether a pipeline can have such a value.
static bool fitsPipeline(Type type) {
  auto array = dyn_cast<MemRefType>(type);
  if (!array)
    return isScalar(type);
  return array.isStrided() && isData(array.getElementType()) &&
         !array.getMemorySpace();
}

static bool isAllocation(Operation *op) {
  return isa_and_nonnull<memref::AllocOp, memref::AllocaOp>(op) &&
         cast<MemRefType>(op->getResultTypes()[0]).getLayout().isIdentity();
}

static bool canMove(Operation *op) {
  if (!llvm::all_of(op->getOperandTypes(), fitsPipeline) ||
      !llvm::all_of(op->getResultTypes(), fitsPipeline))
    return false;
  if (auto end = dyn_cast<memref::DeallocOp>(op)) {
    Operation *array = end.getMemref().getDefiningOp();
    return isAllocation(array) && array->getBlock() == op->getBlock();
  }
  if (op->getNumRegions() != 0)
    return isa<scf::IfOp, scf::ForOp>(op) &&
           llvm::all_of(op->getRegions(), [](Region &region) {
             return llvm::all_of(region.getOps(), [](Operation &inner) {
               return canMove(&inner);
             });
           });
  return isAllocation(op) || isa<memref::CopyOp, gpu::MemsetOp>(op) ||
         isPipelineOp(op);
}

namespace {

/// Makes pipelines of the runs of neighbouring ops that hold a launch.
class Outliner {
public:
  Outliner(func::FuncOp function, SymbolTable &symbols)
      : function(function), symbols(symbols) {}

  void run() {
    Block &entry = function.front();
    if (function.getBody().hasOneBlock() && function.getNumResults() == 0 &&
        llvm::all_of(function.getArgumentTypes(), fitsPipeline) &&
        llvm::all_of(entry.without_terminator(),
                     [](Operation &op) { return canMove(&op); }))
      return replaceFunction();
    for (Block &block : function)
      outline(block);
  }

private:
  static bool launches(Operation *op) {
    return containsOp<LaunchOp, gpu::MemsetOp>(op);
  }

  PipelineOp createPipeline(const Twine &name, TypeRange arguments) {
    OpBuilder builder(function);
    OperationState state(function.getLoc(), PipelineOp::getOperationName());
    state.addAttribute("sym_name", builder.getStringAttr(name));
    state.addAttribute("function_type",
                       TypeAttr::get(builder.getFunctionType(arguments, {})));
    state.addRegion();
    return cast<PipelineOp>(builder.create(state));
  }

  void finish(PipelineOp pipeline) {
    symbols.insert(pipeline);
    rewriteOps(pipeline, [&](Emitter &b, Operation *op) -> Replacement {
      if (isAllocation(op))
        return Values{
            TempOp::create(b, op->getResultTypes()[0], op->getOperands())};
      if (isa<memref::CopyOp, gpu::MemsetOp>(op))
        launchTransfer(op, symbols);
      else if (!isa<memref::DeallocOp, func::ReturnOp>(op))
        return std::nullopt;
      return Values();
    });
  }

  void replaceFunction() {
    PipelineOp pipeline =
        createPipeline(function.getName(), function.getArgumentTypes());
    pipeline.setVisibility(function.getVisibility());
    constexpr StringLiteral kInterface = "llvm.emit_c_interface";
    if (Attribute wanted = function->getAttr(kInterface))
      pipeline->setAttr(kInterface, wanted);
    pipeline.getRegion().takeBody(function.getBody());
    symbols.erase(function);
    finish(pipeline);
  }

  /// Leaves in `run` only what nothing outside needs. The rest depends on no
  /// launch, and so may stay on the host, ahead of the call.
  static void keepOnHost(SetVector<Operation *> &run) {
    Block *block = run.front()->getBlock();
    for (Operation *op : llvm::to_vector(llvm::reverse(run)))
      if (!canMove(op) || llvm::any_of(op->getUsers(), [&](Operation *user) {
            return !run.contains(block->findAncestorOpInBlock(*user));
          }))
        run.remove(op);
  }

  void outline(ArrayRef<Operation *> ops) {
    if (llvm::none_of(ops, launches))
      return;
    SetVector<Operation *> run(llvm::from_range, ops);
    keepOnHost(run);
    // An array of the host is freed there, after the call.
    SmallVector<Operation *> ends;
    for (Operation *op : ops)
      if (isa<memref::DeallocOp>(op) &&
          !run.contains(op->getOperand(0).getDefiningOp()) && run.remove(op))
        ends.push_back(op);

    Emitter b(*llvm::find_if(run, launches));
    b.setInsertionPointAfter(ops.back());
    Operation *place = b.undef(b.getI1Type()).getDefiningOp();
    Region region;
    Block &body = region.emplaceBlock();
    for (Operation *op : run)
      op->moveBefore(&body, body.end());
    Values inputs = closeOver(body);
    PipelineOp pipeline = createPipeline(function.getName() + "_launches",
                                         ValueRange(inputs).getTypes());
    pipeline.setPrivate();
    pipeline.getRegion().takeBody(region);
    finish(pipeline);
    b.setInsertionPoint(place);
    CallOp::create(b, TypeRange(), pipeline.getName(), ArrayAttr(), inputs);
    for (Operation *end : ends)
      end->moveBefore(place);
    place->erase();
  }

  /// Makes arguments of the values that `body` uses, and returns those values.
  /// `makeRegionIsolatedFromAbove` would miss the uses in nested regions.
  static Values closeOver(Block &body) {
    SetVector<Operation *> inside;
    body.walk([&](Operation *op) { inside.insert(op); });
    IRMapping mapping;
    Values inputs;
    for (Operation *op : inside)
      for (OpOperand &use : op->getOpOperands()) {
        Value value = use.get();
        if (value.getParentBlock() == &body ||
            inside.contains(value.getParentBlock()->getParentOp()))
          continue;
        if (!mapping.contains(value)) {
          if (auto constant = value.getDefiningOp<arith::ConstantOp>())
            body.push_front(constant->clone(mapping));
          else
            mapping.map(inputs.emplace_back(value),
                        body.addArgument(value.getType(), value.getLoc()));
        }
        use.set(mapping.lookup(value));
      }
    return inputs;
  }

  void outline(Block &block) {
    SmallVector<Operation *> run;
    for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
      // Results may stay on the host only if making them launches nothing.
      if (!op->hasTrait<OpTrait::IsTerminator>() &&
          (isMemoryEffectFree(op) ||
           (canMove(op) && (op->use_empty() || op->getNumRegions() == 0)))) {
        run.push_back(op);
        continue;
      }
      outline(std::exchange(run, {}));
      for (Region &region : op->getRegions())
        for (Block &inner : region)
          outline(inner);
    }
    outline(run);
  }

  func::FuncOp function;
  SymbolTable &symbols;
};

} // namespace

LogicalResult outlinePipelines(func::FuncOp function, SymbolTable &symbols,
                               const DenseMap<Attribute, KernelOp> &kernels) {
  if (!containsOp<gpu::LaunchFuncOp, gpu::AllocOp, gpu::DeallocOp,
                  gpu::MemcpyOp, gpu::MemsetOp, gpu::WaitOp,
                  gpu::HostRegisterOp, gpu::HostUnregisterOp>(function))
    return success();
  if (failed(lowerIndexing(function)))
    return failure();
  // Upstream computes even fixed sizes by affine maps. Fusion needs constants.
  SmallVector<Operation *> sums;
  function.walk([&](Operation *op) {
    if (isa_and_nonnull<arith::ArithDialect>(op->getDialect()) &&
        llvm::all_of(op->getResultTypes(),
                     [](Type type) { return type.isIntOrIndex(); }))
      sums.push_back(op);
  });
  (void)applyOpPatternsGreedily(sums, FrozenRewritePatternSet(),
                                GreedyRewriteConfig().setStrictness(
                                    GreedyRewriteStrictness::ExistingOps));
  if (failed(runInOrder(function, kernels)))
    return failure();
  SmallVector<Operation *> launches;
  function.walk([&](Operation *op) {
    if (isa<LaunchOp, gpu::MemsetOp>(op))
      launches.push_back(op);
  });
  for (Operation *launch : launches)
    for (Type type : launch->getOperandTypes())
      if (!fitsPipeline(type))
        return launch->emitError("a launch cannot pass a value of type ")
               << type;
  if (!launches.empty())
    Outliner(function, symbols).run();
  return success();
}

} // namespace sarek::import
