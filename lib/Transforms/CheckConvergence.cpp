// Refuses barriers and warp ops that some threads may not reach.

#include "Control.h"
#include "sarek/Analysis/Uniformity.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Tiles.h"
#include "sarek/Transforms/Passes.h"

namespace sarek {
#define GEN_PASS_DEF_CHECKCONVERGENCEPASS
#define GEN_PASS_DEF_CHECKCORECONVERGENCEPASS
#define GEN_PASS_DEF_CHECKWARPSPASS
#include "sarek/Transforms/Passes.h.inc"

static std::string describe(Operation *op) {
  if (auto native = dyn_cast<NativeOp>(op))
    return ("'" + native.getIntrinsic() + "'").str();
  // Part of an expanded op has that op's name in its location.
  OperationName kind = op->getName();
  if (auto loc = op->getLoc()->findInstanceOf<NameLoc>())
    if (auto whole =
            RegisteredOperationName::lookup(loc.getName(), op->getContext());
        whole && (whole->hasInterface<ExpandableOpInterface>() ||
                  whole->hasTrait<trait::Tiled>()))
      kind = *whole;
  if (kind.hasTrait<trait::Tiled>())
    return "an operation on tiles";
  StringRef name = kind.stripDialect();
  if (auto id = dyn_cast<IdOpInterface>(op); id && id.findAxis())
    return ("'" + name + "." + stringifyEnum(*id.findAxis()) + "'").str();
  bool isPlainWord = name == "barrier" || name == "superstep";
  return isPlainWord ? name.str() : ("'" + name + "'").str();
}

static std::string describeSource(Operation *op) {
  return isa<AtomicOp>(op) ? "the result of an atomic" : describe(op);
}

/// The exit that set `flag` inside a branch, if there is one.
static NameLoc findExit(Value flag) {
  auto branch = flag.getDefiningOp<scf::IfOp>();
  if (!branch)
    return getExitOfFlag(flag);
  unsigned position = cast<OpResult>(flag).getResultNumber();
  for (scf::YieldOp yield : {branch.thenYield(), branch.elseYield()})
    if (NameLoc exit = findExit(yield.getOperand(position)))
      return exit;
  return {};
}

/// Leads from a branch or loop to the source of its variation.
static void explain(InFlightDiagnostic &error, Operation *control,
                    const Uniformity &uniformity) {
  SmallVector<Value, 3> deciders = Uniformity::getDeciders(control);
  Value value = *llvm::find_if(deciders, [&](Value decider) {
    return !uniformity.get(decider).isUniform();
  });
  NameLoc exit;
  Operation *array = nullptr;
  for (; Value cause = uniformity.getCause(value); value = cause) {
    auto branch = value.getDefiningOp<scf::IfOp>();
    if (!exit && branch && cause == branch.getCondition())
      exit = findExit(value);
    if (!array)
      array = value.getDefiningOp<LocalOp>();
  }

  StringRef verb = exit ? exit.getName().strref().split('.').second : "";
  if (exit)
    error.attachNote(exit.getChildLoc()) << "some threads " << verb << " here";
  else if (isa<scf::IfOp>(control))
    error.attachNote(control->getLoc()) << "only some threads take this branch";
  else
    error.attachNote(control->getLoc())
        << "threads may leave this loop at different times";
  if (array)
    error.attachNote(array->getLoc())
        << "the variation passes through this array";
  if (Operation *source = value.getDefiningOp())
    error.attachNote(source->getLoc())
        << "the condition depends on " << describeSource(source);
  if (verb == "return")
    error.attachNote(UnknownLoc::get(control->getContext()))
        << "keep all threads running, and guard the accesses instead: "
           "'if i < n: ...'";
}

/// The outermost branch or loop around `op` for which `varies` holds.
static Operation *findControl(Operation *op, const Uniformity &uniformity,
                              function_ref<bool(Variation)> varies) {
  Operation *found = nullptr;
  for (Operation *parent = op->getParentOp(); !isa<KernelOp>(parent);
       parent = parent->getParentOp())
    if (varies(uniformity.getChoice(parent)))
      found = parent;
  return found;
}

static LogicalResult
checkEach(KernelOp kernel, AnalysisManager analyses,
          function_ref<bool(Operation *)> applies,
          function_ref<LogicalResult(Operation *, const Uniformity &)> check) {
  if (!containsOp(kernel, applies))
    return success();
  auto &uniformity = analyses.getAnalysis<Uniformity>();
  return checkOps(kernel, [&](Operation *op) {
    return applies(op) ? check(op, uniformity) : success();
  });
}

static LogicalResult checkTileInputs(Operation *op,
                                     const Uniformity &uniformity) {
  for (OpOperand *input : getTileInputs(op)) {
    Value value = input->get();
    if (isa<MemRefType>(value.getType()) || uniformity.get(value).isUniform())
      continue;
    InFlightDiagnostic error =
        emitError(op->getLoc(), "a tile belongs to the whole block, but its "
                                "threads may disagree on an operand here");
    while (Value cause = uniformity.getCause(value))
      value = cause;
    if (Operation *source = value.getDefiningOp())
      error.attachNote(source->getLoc())
          << "the operand depends on " << describeSource(source);
    error.attachNote(UnknownLoc::get(op->getContext()))
        << "to make a tile of the threads' own numbers, store them to a shared "
           "array and load that";
    return error;
  }
  return success();
}

static LogicalResult checkBlockOp(Operation *op, const Uniformity &uniformity) {
  Operation *control = findControl(
      op, uniformity, [](Variation choice) { return !choice.isUniform(); });
  if (!control)
    return isTileOp(op) ? checkTileInputs(op, uniformity) : success();
  InFlightDiagnostic error =
      emitError(op->getLoc())
      << describe(op) << " may not be reached by every thread of the block";
  explain(error, control, uniformity);
  return error;
}

static LogicalResult checkWarpOp(Operation *op, const Uniformity &uniformity) {
  auto kernel = op->getParentOfType<KernelOp>();
  int64_t warpSize = kernel.getWarpSize().value_or(1);
  auto refuse = [&] { return emitError(op->getLoc()) << describe(op); };
  if (!kernel.getBlock())
    return refuse() << " needs the block's size; give the kernel a 'block' "
                       "clause, or name a block when translating it";
  if (isTileOp(op))
    return success();
  if (isa<WarpMatmulOp>(op) && countPartialLanes(kernel) != 0)
    return refuse() << " needs whole warps; give the block a multiple of "
                    << warpSize << " threads";
  if (auto shuffle = dyn_cast<ShuffleOp>(op))
    if (std::optional<int64_t> lane = getConstant(shuffle.getLane());
        lane && (*lane < 0 || *lane >= warpSize))
      return refuse() << " names lane " << *lane << ", but a warp has "
                      << warpSize << " lanes";
  Operation *control = findControl(op, uniformity, [&](Variation choice) {
    return choice.withinWarp && warpSize > 1;
  });
  if (!control)
    return success();
  InFlightDiagnostic error =
      refuse() << " may not be reached by every thread of the warp";
  explain(error, control, uniformity);
  return error;
}

namespace {

struct CheckCoreConvergencePass
    : impl::CheckCoreConvergencePassBase<CheckCoreConvergencePass> {
  void runOnOperation() override {
    if (failed(requireFlatForm(getOperation())))
      return signalPassFailure();
    if (failed(checkEach(getOperation(), getAnalysisManager(),
                         synchronizesBlock, checkBlockOp)))
      signalPassFailure();
    markAllAnalysesPreserved();
  }
};

struct CheckWarpsPass : impl::CheckWarpsPassBase<CheckWarpsPass> {
  void runOnOperation() override {
    if (failed(requireCoreForm(getOperation())))
      return signalPassFailure();
    KernelOp kernel = getOperation();
    // The first check of barriers may have run before the block was known, and
    // have taken all warps to be equally long.
    bool hasNewVariation = countPartialLanes(kernel) != 0 &&
                           containsOp<BallotOp, WarpReduceOp>(kernel);
    if (failed(checkEach(kernel, getAnalysisManager(), needsFixedBlock,
                         checkWarpOp)) ||
        (hasNewVariation && failed(checkEach(kernel, getAnalysisManager(),
                                             synchronizesBlock, checkBlockOp))))
      signalPassFailure();
    markAllAnalysesPreserved();
  }
};

struct CheckConvergencePass
    : impl::CheckConvergencePassBase<CheckConvergencePass> {
  void runOnOperation() override {
    // A pipeline can only run on ops inside the pass's own.
    OwningOpRef<ModuleOp> copy = getOperation().clone();
    // A launch would no longer fit its kernel.
    for (PipelineOp pipeline : copy->getOps<PipelineOp>())
      pipeline.getBody()->clear();
    getOperation().push_back(*copy);
    OpPassManager passes(ModuleOp::getOperationName());
    addFlatteningPasses(passes, /*checked=*/false);
    if (failed(runPipeline(passes, *copy)))
      signalPassFailure();
  }
};

} // namespace

void addInliningPasses(OpPassManager &passes) {
  passes.addPass(createCheckSupportedPass());
  passes.addPass(createMonomorphizePass());
  passes.addPass(createTailRecursionToLoopPass());
  passes.addPass(createStructureExitsPass());
  passes.addPass(createBoundRecursionPass());
  passes.addPass(createInlinePass());
  passes.addNestedPass<KernelOp>(createDesugarPass());
}

void addFlatteningPasses(OpPassManager &passes, bool checked) {
  addInliningPasses(passes);
  OpPassManager &kernel = passes.nest<KernelOp>();
  kernel.addPass(createFlattenPass({checked}));
  kernel.addPass(createCheckCoreConvergencePass());
}

} // namespace sarek
