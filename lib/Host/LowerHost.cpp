// Moves a module's pipelines and kernels into a constant, and leaves functions
// that run them.

#include "Calls.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Host/Passes.h"
#include "sarek/Transforms/Passes.h"
#include "llvm/Support/MemoryBuffer.h"

namespace sarek {
#define GEN_PASS_DEF_LOWERHOSTPASS
#include "sarek/Host/Passes.h.inc"

/// `roots`, and the symbols that they use in any number of steps.
static SetVector<Operation *> getReached(ArrayRef<PipelineOp> roots,
                                         SymbolTable &symbols) {
  SetVector<Operation *> reached(roots.begin(), roots.end());
  for (size_t i = 0; i < reached.size(); ++i)
    reached[i]->walk([&](Operation *op) {
      op->getAttrDictionary().walk([&](FlatSymbolRefAttr name) {
        if (Operation *symbol = symbols.lookup(name.getAttr()))
          reached.insert(symbol);
      });
    });
  return reached;
}

namespace {
struct LowerHostPass : impl::LowerHostPassBase<LowerHostPass> {
  using LowerHostPassBase::LowerHostPassBase;

  FailureOr<std::string> makeImage(ArrayRef<PipelineOp> pipelines,
                                   SymbolTable &symbols) {
    Location loc = getOperation().getLoc();
    if (!bundle.empty()) {
      auto file = llvm::MemoryBuffer::getFile(bundle);
      if (!file)
        return emitError(loc, "cannot read the bundle '")
               << bundle.getValue() << "': " << file.getError().message();
      return (*file)->getBuffer().str();
    }
    OwningOpRef<ModuleOp> image = ModuleOp::create(loc);
    for (Operation *symbol : getReached(pipelines, symbols))
      image->push_back(symbol->clone());
    // Errors that no launch could avoid come now, and not at the first call.
    getOperation().push_back(*image);
    OpPassManager check(ModuleOp::getOperationName());
    check.addPass(createCheckConvergencePass());
    LogicalResult checked = runPipeline(check, *image);
    image.get()->remove();
    std::string bytes;
    llvm::raw_string_ostream stream(bytes);
    if (failed(checked) || failed(writeBytecodeToFile(*image, stream)))
      return failure();
    return bytes;
  }

  /// Drops the pipelines that no function could stand for, unless one must.
  FailureOr<SmallVector<PipelineOp>> selectPipelines(SymbolTable &symbols) {
    SmallVector<PipelineOp> pipelines;
    for (PipelineOp pipeline :
         llvm::to_vector(getOperation().getOps<PipelineOp>())) {
      ArrayRef<Type> types = pipeline.getArgumentTypes();
      const Type *own = llvm::find_if_not(types, isHostType);
      if (own == types.end()) {
        pipelines.push_back(pipeline);
        continue;
      }
      bool isCalled = !pipeline.symbolKnownUseEmpty(getOperation());
      (isCalled ? emitError(pipeline.getLoc()) : emitRemark(pipeline.getLoc()))
          << "pipeline '" << pipeline.getName()
          << "' gets no function: upstream's dialects cannot pass " << *own;
      if (isCalled)
        return failure();
      symbols.erase(pipeline);
    }
    return pipelines;
  }

  LogicalResult lower(ModuleOp module) {
    SymbolTable symbols(module);
    FailureOr<SmallVector<PipelineOp>> pipelines = selectPipelines(symbols);
    if (failed(pipelines) || pipelines->empty())
      return pipelines;
    FailureOr<std::string> image = makeImage(*pipelines, symbols);
    if (failed(image))
      return failure();
    for (func::FuncOp function : module.getOps<func::FuncOp>()) {
      for (CallOp call : collectOps<CallOp>(function)) {
        if (!symbols.lookup<PipelineOp>(call.getCallee()))
          continue;
        Emitter b(call);
        func::CallOp::create(b, call.getCallee(), TypeRange(),
                             call.getInputs());
        call.erase();
      }
    }
    CallBuilder builder(module, symbols, *image, !bundle.empty());
    for (PipelineOp pipeline : *pipelines)
      builder.replace(pipeline);
    return success();
  }

  void runOnOperation() override {
    if (failed(lower(getOperation())))
      return signalPassFailure();
    if (keepKernels)
      return;
    for (KernelOp kernel : llvm::to_vector(getOperation().getOps<KernelOp>()))
      kernel.erase();
    eraseHelpers(getOperation());
  }
};
} // namespace

} // namespace sarek
