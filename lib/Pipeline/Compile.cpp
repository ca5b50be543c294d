// Fuses and compiles the pipelines of a module, for a call or for a bundle.

#include "Engine/SourceKernel.h"
#include "Runner.h"
#include "mlir/Support/DebugStringHelper.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Locations.h"
#include "sarek/Transforms/RunPasses.h"

namespace sarek::engine {

static std::string describePlace(Location loc) {
  return loc->findInstanceOf<FileLineColLoc>() ? describeLocation(loc) + ": "
                                               : "";
}

LogicalResult fuseAndCompile(Module &module, PipelineOp pipeline,
                             CompiledPipeline &compiled,
                             const KnownArrays &known,
                             const llvm::StringMap<Kernel *> &kernels) {
  SmallVector<FusionRemark> remarks;
  if (failed(fusePipeline(pipeline, remarks, known)))
    return failure();
  if (shouldPrintIr())
    llvm::errs()
        << "// -----// IR Dump After FusePass (sarek-fuse) //----- //\n" +
               debugString(*pipeline->getParentOp()) + "\n\n";
  for (const FusionRemark &remark : remarks) {
    module.remark(describePlace(remark.loc) + remark.text);
    compiled.remarks += describePlace(remark.loc) + remark.text + "\n";
    for (const auto &[loc, text] : remark.notes)
      compiled.remarks += "  " + describePlace(loc) + text + "\n";
  }
  return compilePipeline(module, pipeline, compiled, kernels);
}

LogicalResult fuseAndCompileCopy(Module &module, PipelineOp pipeline,
                                 CompiledPipeline &compiled) {
  OwningOpRef<PipelineOp> copy = pipeline.clone();
  copy->setSymName((pipeline.getName() + " (fused)").str());
  SymbolTable(module.getRoot()).insert(*copy);
  LogicalResult result = fuseAndCompile(module, *copy, compiled, KnownArrays());
  compiled.program.signature.name = pipeline.getName();
  return result;
}

/// Collects the values that `array` may be, or may be a view of.
static void findArguments(Value array, DenseSet<Value> &found) {
  if (!found.insert(array).second)
    return;
  Operation *op = array.getDefiningOp();
  if (!op && isa<PipelineOp>(op = array.getParentBlock()->getParentOp()))
    return;
  // A branch or a loop may give any array that it takes or yields.
  op->walk([&](Operation *inner) {
    if (inner == op || isa<scf::YieldOp>(inner))
      for (Value operand : inner->getOperands())
        if (isa<MemRefType>(operand.getType()))
          findArguments(operand, found);
  });
}

Error describeUses(Module &module, PipelineOp pipeline,
                   CompiledPipeline &written) {
  SmallVector<Instance *> instances;
  for (const BundleItem &item : written.items) {
    auto *kernel = static_cast<SourceKernel *>(item.kernel);
    if (Error error =
            kernel->getInstance(*item.types, instances.emplace_back()))
      return error;
  }
  return module.withContext([&](MLIRContext &) {
    for (auto [launch, instance] :
         llvm::zip(collectOps<LaunchOp>(pipeline), instances)) {
      for (auto [input, use] :
           llvm::zip(launch.getInputs(), instance->signature.parameters)) {
        DenseSet<Value> sources;
        if (use.isBuffer)
          findArguments(input, sources);
        for (auto [argument, parameter] :
             llvm::zip(pipeline.getArguments(),
                       written.program.signature.parameters)) {
          parameter.read |= use.read && sources.contains(argument);
          parameter.written |= use.written && sources.contains(argument);
        }
      }
    }
    return success();
  });
}

Error bundleModule(Module &module, const SarekTranslation &translation,
                   Binary &binary) {
  const char *name = translation.kernel;
  SmallVector<PipelineOp> pipelines = module.getPipelines();
  llvm::erase_if(pipelines, [&](PipelineOp pipeline) {
    return name && pipeline.getName() != name;
  });
  SmallVector<Kernel *> kernels;
  if (!name || pipelines.empty())
    if (Error error = module.findKernels(name, kernels))
      return error;
  SmallVector<BundleItem> items;
  for (Kernel *kernel : kernels)
    items.push_back({kernel});

  abi::Bundle bundle;
  SarekFusion fusion = SAREK_FUSION_DEFAULT;
  if (Error error = applyEnvironment(fusion))
    return error;
  for (PipelineOp pipeline : pipelines) {
    CompiledPipeline written, fused;
    bool fuses = fusion != SAREK_FUSION_OFF;
    if (Error error = module.withContext([&](MLIRContext &) {
          return success(
              succeeded(compilePipeline(module, pipeline, written)) &&
              (!fuses ||
               succeeded(fuseAndCompileCopy(module, pipeline, fused))));
        }))
      return error;
    if (Error error = describeUses(module, pipeline, written))
      return error;
    CompiledPipeline &chosen = fuses ? fused : written;
    chosen.program.signature = written.program.signature;
    bundle.sections.push_back({pipeline::kSectionKind, pipeline.getName().str(),
                               toJson(chosen.program)});
    // A generic kernel goes in with the types that it is launched with.
    llvm::erase_if(items, [&](const BundleItem &item) {
      return !item.types && item.kernel->isGeneric() &&
             llvm::is_contained(written.kernels, item.kernel);
    });
    items.append(chosen.items);
  }
  return makeBundle(items, translation, bundle, binary);
}

} // namespace sarek::engine
