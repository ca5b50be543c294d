// Replaces each run of launches in a pipeline by its fused form.

#include "Fuser.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/OpBudget.h"
#include "sarek/Dialect/Statistic.h"

namespace sarek {
#define GEN_PASS_DEF_FUSEPASS
#include "sarek/Fusion/Passes.h.inc"

using namespace fusion;

/// The launches of each block, cut at the branches and loops that hold others.
static SmallVector<SmallVector<LaunchOp>> findRuns(PipelineOp pipeline) {
  SmallVector<SmallVector<LaunchOp>> runs;
  pipeline->walk<WalkOrder::PreOrder>([&](Block *block) {
    runs.emplace_back();
    for (Operation &op : *block) {
      if (auto launch = dyn_cast<LaunchOp>(op))
        runs.back().push_back(launch);
      else if (containsOp<LaunchOp>(&op))
        runs.emplace_back();
    }
  });
  llvm::erase_if(runs, [](ArrayRef<LaunchOp> run) { return run.size() < 2; });
  return runs;
}

static std::string describeFusion(const Stage &stage, const Fuser &fuser,
                                  HostValues &host) {
  llvm::SetVector<Value> gone;
  for (LaunchOp launch : stage.launches)
    for (Value input : launch.getInputs())
      if (Value array = host.getRepresentative(input);
          host.isPrivate(array) &&
          llvm::none_of(fuser.stages, [&](const auto &other) {
            return other->arrays.contains(array);
          }))
        gone.insert(array);
  std::string text = stage.launches.size() == 1
                         ? "kept " + stage.describe() + " for its other outputs"
                         : "fused " + std::to_string(stage.launches.size()) +
                               " launches into " + stage.describe();
  if (gone.size() == 1)
    text += "; " + describeArray(gone.front()) + " is gone";
  else if (!gone.empty())
    text += "; " + std::to_string(gone.size()) + " temporaries are gone";
  return text;
}

/// Returns how many of the launches it has fused.
static int64_t fuseRun(ArrayRef<LaunchOp> launches,
                       const InlinedKernels &kernels, const KnownArrays &known,
                       SymbolTable &symbols,
                       SmallVectorImpl<FusionRemark> &remarks) {
  // Each launch gets its own copy of its kernel.
  int64_t ops = 0;
  for (LaunchOp launch : launches) {
    ops += countOps(kernels.getKernel(launch));
    if (ops <= kOpBudget)
      continue;
    remarks.push_back(
        {launch.getLoc(),
         "these launches are not fused: together they have more than " +
             std::to_string(kOpBudget) + " ops"});
    return 0;
  }
  HostValues host(launches, known);
  Fuser fuser(host);
  for (LaunchOp launch : launches)
    fuser.stages.push_back(kernels.instantiate(launch, host));
  fuser.run();
  DenseSet<LaunchOp> fused;
  for (const std::unique_ptr<Stage> &stage : fuser.stages) {
    if (!stage->changed)
      continue;
    fused.insert_range(stage->launches);
    fuser.assumptions.add(stage->assumptions);
    remarks.push_back(
        {stage->launches.back().getLoc(), describeFusion(*stage, fuser, host)});
    // Outlining asks for these, and must not compute them inside the branch.
    for (Value array : stage->arrays.keys())
      for (int64_t axis : llvm::seq(getParameterType(array).getRank()))
        host.getSize(array, axis);
  }
  fuser.explain(remarks);
  if (fused.empty())
    return 0;

  Emitter &b = host.builder;
  auto launchFused = [&] {
    for (const std::unique_ptr<Stage> &stage : fuser.stages) {
      if (stage->changed)
        outline(*stage, host, symbols);
      else
        b.clone(*stage->launches.front());
    }
    return Values();
  };
  Value holds = host.test(fuser.assumptions);
  if (getConstant(holds) == -1) {
    launchFused();
  } else {
    b.ifElse(holds, launchFused, [&] {
      for (LaunchOp launch : launches)
        b.clone(*launch);
      return Values();
    });
  }
  for (LaunchOp launch : launches)
    launch.erase();
  return fused.size();
}

FailureOr<int64_t> fusePipeline(PipelineOp pipeline,
                                SmallVectorImpl<FusionRemark> &remarks,
                                const KnownArrays &known) {
  SmallVector<SmallVector<LaunchOp>> runs = findRuns(pipeline);
  if (pipeline.getUnfused() || runs.empty())
    return 0;
  SymbolTable symbols(pipeline->getParentOp());
  InlinedKernels kernels;
  if (failed(kernels.prepare(pipeline, symbols)))
    return failure();
  int64_t fused = 0;
  for (ArrayRef<LaunchOp> run : runs)
    fused += fuseRun(run, kernels, known, symbols, remarks);
  // What is left stays as it is: fusing the fallback again would be futile.
  pipeline.setUnfused(true);
  return fused;
}

namespace {
struct FusePass : impl::FusePassBase<FusePass> {
  using FusePassBase::FusePassBase;

  void runOnOperation() override {
    SmallVector<FusionRemark> found;
    for (PipelineOp pipeline : getOperation().getOps<PipelineOp>()) {
      FailureOr<int64_t> fused = fusePipeline(pipeline, found);
      if (failed(fused))
        return signalPassFailure();
      fusedLaunches += *fused;
    }
    if (!remarks)
      return;
    for (const FusionRemark &remark : found) {
      InFlightDiagnostic diagnostic = emitRemark(remark.loc, remark.text);
      for (const auto &[loc, text] : remark.notes)
        diagnostic.attachNote(loc) << text;
    }
  }
};
} // namespace

} // namespace sarek
