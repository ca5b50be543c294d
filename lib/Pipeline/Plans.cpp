// Fuses pipelines, and gives their plans the engine's kernels.

#include "PlanBuilder.h"
#include "Runner.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Locations.h"

namespace sarek::engine {

LogicalResult compilePlan(Module &module, PipelineOp pipeline,
                          CompiledPlan &compiled,
                          const llvm::StringMap<Kernel *> &kernels) {
  SmallVector<size_t> kernelOfItem;
  if (failed(buildPlan(pipeline, compiled, kernelOfItem)))
    return failure();
  llvm::StringMap<Kernel *> named = kernels;
  for (const std::unique_ptr<Kernel> &kernel : module.getKernels())
    named.try_emplace(kernel->getName(), kernel.get());
  for (const std::string &name : compiled.plan.kernels) {
    Kernel *kernel = named.lookup(name);
    if (!kernel) {
      kernel = module.adopt(module.getRoot().lookupSymbol<KernelOp>(name));
      compiled.fusedKernels.push_back(kernel);
    }
    compiled.kernels.push_back(kernel);
  }
  for (auto [item, position] : llvm::zip(compiled.items, kernelOfItem))
    item.kernel = static_cast<Kernel *>(compiled.kernels[position]);
  return success();
}

static std::string describePlace(Location loc) {
  return loc->findInstanceOf<FileLineColLoc>() ? describeLocation(loc) + ": "
                                               : "";
}

LogicalResult compileFusedPlan(Module &module, PipelineOp pipeline,
                               CompiledPlan &compiled, const KnownArrays &known,
                               const llvm::StringMap<Kernel *> &kernels) {
  SmallVector<FusionRemark> remarks;
  if (failed(fusePipeline(pipeline, remarks, known)))
    return failure();
  for (const FusionRemark &remark : remarks) {
    module.remark(describePlace(remark.loc) + remark.text);
    compiled.remarks += describePlace(remark.loc) + remark.text + "\n";
    for (const auto &[loc, text] : remark.notes)
      compiled.remarks += "  " + describePlace(loc) + text + "\n";
  }
  return compilePlan(module, pipeline, compiled, kernels);
}

LogicalResult compileFusedCopy(Module &module, PipelineOp pipeline,
                               CompiledPlan &compiled) {
  OwningOpRef<PipelineOp> copy = pipeline.clone();
  copy->setSymName((pipeline.getName() + " (fused)").str());
  SymbolTable(module.getRoot()).insert(*copy);
  LogicalResult result =
      compileFusedPlan(module, *copy, compiled, KnownArrays());
  compiled.plan.signature.name = pipeline.getName();
  return result;
}

/// The arguments that `array` may be, or be a view of.
static void findArguments(Value array, DenseSet<Value> &found) {
  if (!found.insert(array).second)
    return;
  Operation *op = array.getDefiningOp();
  if (!op && isa<PipelineOp>(op = array.getParentBlock()->getParentOp()))
    return;
  // Of a branch or a loop, any array that goes in or is yielded.
  op->walk([&](Operation *inner) {
    if (inner == op || isa<scf::YieldOp>(inner))
      for (Value operand : inner->getOperands())
        if (isa<MemRefType>(operand.getType()))
          findArguments(operand, found);
  });
}

Error describeUses(Module &module, PipelineOp pipeline, CompiledPlan &written) {
  SmallVector<const CoreKernel *> cores;
  for (const BundleItem &item : written.items)
    if (Error error = item.kernel->getCore(*item.types, cores.emplace_back()))
      return error;
  return module.withContext([&](MLIRContext &) {
    for (auto [launch, core] :
         llvm::zip(collectOps<LaunchOp>(pipeline), cores)) {
      for (auto [input, use] :
           llvm::zip(launch.getInputs(), core->signature.parameters)) {
        DenseSet<Value> sources;
        if (use.isBuffer)
          findArguments(input, sources);
        for (auto [argument, parameter] : llvm::zip(
                 pipeline.getArguments(), written.plan.signature.parameters)) {
          parameter.read |= use.read && sources.contains(argument);
          parameter.written |= use.written && sources.contains(argument);
        }
      }
    }
    return success();
  });
}

Error bundlePipelines(Module *source, const SarekTranslation &translation,
                      SmallVectorImpl<BundleItem> &items, abi::Bundle &bundle) {
  Module &module = *source;
  const char *name = translation.kernel;
  SarekFusion fusion = SAREK_FUSION_DEFAULT;
  if (Error error = applyEnvironment(fusion))
    return error;
  for (PipelineOp pipeline : module.getPipelines()) {
    if (name && pipeline.getName() != name)
      continue;
    CompiledPlan written, fused;
    bool fuses = fusion != SAREK_FUSION_OFF && !module.checked;
    if (Error error = module.withContext([&](MLIRContext &) {
          return success(
              succeeded(compilePlan(module, pipeline, written)) &&
              (!fuses || succeeded(compileFusedCopy(module, pipeline, fused))));
        }))
      return error;
    if (Error error = describeUses(module, pipeline, written))
      return error;
    CompiledPlan &chosen = fuses ? fused : written;
    chosen.plan.signature = written.plan.signature;
    bundle.sections.push_back({pipeline::kSectionKind, pipeline.getName().str(),
                               toJson(chosen.plan)});
    // A generic kernel goes in with the types that it is launched with.
    llvm::erase_if(items, [&](const BundleItem &item) {
      return !item.types && item.kernel->isGeneric() &&
             llvm::is_contained(written.kernels, item.kernel);
    });
    items.append(chosen.items);
  }
  return nullptr;
}

} // namespace sarek::engine
