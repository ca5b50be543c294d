// Moves the contents of each `gpu.module` to the top level, as kernels and
// their helpers, and runs the steps that rewrite them.

#include "Steps.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/DLTI/DLTI.h"
#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/PassManager.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Import/Import.h"
#include "sarek/Transforms/Passes.h"
#include "sarek/Transforms/RunPasses.h"

namespace sarek {
#define GEN_PASS_DEF_CONVERTGPUTOSAREKPASS
#include "sarek/Import/Passes.h.inc"

using namespace import;

void import::replaceTypes(Operation *root, function_ref<Type(Type)> replace) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](Type type) { return replace(type); });
  root->walk([&](Operation *op) {
    replacer.replaceElementsIn(
        op, /*replaceAttrs=*/isa<FunctionOpInterface, memref::GlobalOp>(op),
        /*replaceLocs=*/false, /*replaceTypes=*/true);
  });
}

Type import::normalizeMemorySpace(Type type) {
  auto buffer = dyn_cast<BaseMemRefType>(type);
  if (!buffer || !buffer.getMemorySpace())
    return type;
  // The numbers are those of NVVM and ROCDL.
  constexpr int64_t kGlobal = 1, kWorkgroup = 3, kPrivate = 5;
  Attribute space = buffer.getMemorySpace();
  Attribute shared = getSharedMemorySpace(type.getContext());
  auto number = dyn_cast<IntegerAttr>(space);
  if (number && number.getValue() == kWorkgroup)
    space = shared;
  else if (number
               ? number.getValue() == kGlobal || number.getValue() == kPrivate
               : isa<gpu::AddressSpaceAttr>(space) && space != shared)
    space = {};
  if (auto ranked = dyn_cast<MemRefType>(type))
    return MemRefType(MemRefType::Builder(ranked).setMemorySpace(space));
  return UnrankedMemRefType::get(buffer.getElementType(), space);
}

/// Moves the body of `source`, which has one block, into `target`.
static void moveBody(gpu::GPUFuncOp source, FunctionOpInterface target) {
  Emitter b(source);
  Block &body = source.front();
  b.setInsertionPointToStart(&body);
  auto declare = [&](BlockArgument array, bool isShared) {
    b.setLoc(array.getLoc());
    Type type = array.getType();
    array.replaceAllUsesWith(
        isShared ? Value(SharedOp::create(b, type, ValueRange()))
                 : Value(LocalOp::create(b, type)));
  };
  for (BlockArgument array : source.getWorkgroupAttributions())
    declare(array, /*isShared=*/true);
  for (BlockArgument array : source.getPrivateAttributions())
    declare(array, /*isShared=*/false);
  unsigned count = source.getFunctionType().getNumInputs();
  body.eraseArguments(count, body.getNumArguments() - count);
  Operation *exit = &body.back();
  Emitter end(exit);
  ReturnOp::create(end, exit->getOperands());
  exit->erase();
  target.getFunctionBody().takeBody(source.getBody());
}

/// Upstream's folding leaves these before a launch, where no warp holds them.
static void sinkConstantMatrices(ModuleOp root) {
  for (auto matrix : collectOps<gpu::SubgroupMmaConstantMatrixOp>(root)) {
    if (matrix->getParentOfType<gpu::LaunchOp>() ||
        matrix->getParentOfType<gpu::GPUModuleOp>())
      continue;
    for (OpOperand &use : llvm::make_early_inc_range(matrix->getUses()))
      use.set(Emitter(use.getOwner()).clone(*matrix)->getResult(0));
    matrix.erase();
  }
}

/// Takes the place of `source`, as a kernel or a function.
static Operation *convertFunction(gpu::GPUFuncOp source) {
  OpBuilder builder(source);
  OperationState state(source.getLoc(), source.isKernel()
                                            ? KernelOp::getOperationName()
                                            : FuncOp::getOperationName());
  state.addAttribute("sym_name", source.getNameAttr());
  state.addAttribute("function_type", source.getFunctionTypeAttr());
  if (source.isKernel() && source.getKnownBlockSize())
    state.addAttribute("block", source.getKnownBlockSizeAttr());
  state.addRegion();
  Operation *function = builder.create(state);
  moveBody(source, cast<FunctionOpInterface>(function));
  source.erase();
  return function;
}

static LogicalResult convertContents(gpu::GPUModuleOp module) {
  replaceTypes(module, normalizeMemorySpace);
  if (failed(lowerIndexing(module)))
    return failure();
  for (Operation &op : llvm::make_early_inc_range(*module.getBody())) {
    if (!isa<gpu::GPUFuncOp, func::FuncOp, memref::GlobalOp>(op))
      return op.emitError("'")
             << op.getName() << "' cannot be taken from a 'gpu.module'";
    if (isa<memref::GlobalOp>(op))
      continue;
    if (failed(structureControlFlow(&op)))
      return failure();
    auto source = dyn_cast<gpu::GPUFuncOp>(op);
    Operation *function = source ? convertFunction(source) : &op;
    if (failed(lowerThreadOps(function)) || failed(lowerMemoryOps(function)) ||
        failed(lowerMatrices(function)) || failed(scalarizeVectors(function)))
      return failure();
  }
  return success();
}

namespace {
struct ConvertGpuToSarekPass
    : impl::ConvertGpuToSarekPassBase<ConvertGpuToSarekPass> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registerImportDialects(registry);
  }

  /// Outlining names every kernel of a function alike, but not their modules.
  static std::string chooseName(KernelOp kernel, gpu::GPUModuleOp module,
                                const DenseMap<Attribute, int> &counts) {
    if (counts.lookup(kernel.getNameAttr()) == 1)
      return kernel.getName().str();
    if (module.getName().starts_with(kernel.getName()))
      return module.getName().str();
    return (module.getName() + "." + kernel.getName()).str();
  }

  LogicalResult moveOut(ArrayRef<gpu::GPUModuleOp> modules,
                        SymbolTable &symbols) {
    DenseMap<Attribute, int> counts;
    for (gpu::GPUModuleOp module : modules) {
      for (KernelOp kernel : module.getOps<KernelOp>())
        ++counts[kernel.getNameAttr()];
      symbols.remove(module);
    }
    for (gpu::GPUModuleOp module : modules) {
      for (Operation &op : llvm::make_early_inc_range(*module.getBody())) {
        StringAttr old = SymbolTable::getSymbolName(&op);
        auto kernel = dyn_cast<KernelOp>(op);
        std::string stem =
            kernel ? chooseName(kernel, module, counts) : old.str();
        StringAttr name = StringAttr::get(&getContext(), stem);
        for (int i = 0;
             symbols.lookup(name) || (name != old && module.lookupSymbol(name));
             ++i)
          name = StringAttr::get(&getContext(), stem + "_" + Twine(i));
        if (failed(SymbolTable::replaceAllSymbolUses(old, name,
                                                     &module.getBodyRegion())))
          return failure();
        SymbolTable::setSymbolName(&op, name);
        if (kernel)
          kernels[SymbolRefAttr::get(module.getNameAttr(),
                                     FlatSymbolRefAttr::get(old))] = kernel;
        else
          SymbolTable::setSymbolVisibility(&op,
                                           SymbolTable::Visibility::Private);
      }
      for (Operation &op : llvm::make_early_inc_range(*module.getBody())) {
        op.moveBefore(module);
        symbols.insert(&op);
      }
      module.erase();
    }
    return success();
  }

  LogicalResult convert(ModuleOp root) {
    sinkConstantMatrices(root);
    OpPassManager outlining(ModuleOp::getOperationName());
    outlining.addPass(createGpuLaunchSinkIndexComputationsPass());
    outlining.addPass(createGpuKernelOutliningPass());
    if (containsOp<gpu::LaunchOp>(root) && failed(runPipeline(outlining, root)))
      return failure();

    SmallVector<gpu::GPUModuleOp> modules(root.getOps<gpu::GPUModuleOp>());
    for (gpu::GPUModuleOp module : modules)
      if (failed(convertContents(module)))
        return failure();
    SymbolTable symbols(root);
    kernels.clear();
    if (failed(moveOut(modules, symbols)))
      return failure();
    // The host's functions pass arrays to each other, so all or none change.
    if (containsOp<gpu::LaunchFuncOp>(root))
      replaceTypes(root, normalizeMemorySpace);
    for (func::FuncOp function : llvm::to_vector(root.getOps<func::FuncOp>()))
      if (failed(outlinePipelines(function, symbols, kernels)))
        return failure();
    for (gpu::LaunchFuncOp launch : collectOps<gpu::LaunchFuncOp>(root))
      if (launch->getParentOfType<ModuleOp>() == root)
        return launch.emitError("a launch must stand in a 'func.func'");
    root->removeAttr(gpu::GPUDialect::getContainerModuleAttrName());

    // A call of what was a `func.func` or `gpu.func` may now need another op.
    rewriteOps(root, [&](Emitter &b, Operation *op) -> Replacement {
      auto call = dyn_cast<func::CallOp>(op);
      if (!call || op->getParentOfType<ModuleOp>() != root ||
          isa_and_nonnull<func::FuncOp>(symbols.lookup(call.getCallee())))
        return std::nullopt;
      return CallOp::create(b, op->getResultTypes(), call.getCallee(),
                            ArrayAttr(), op->getOperands())
          ->getResults();
    });
    OpPassManager check(ModuleOp::getOperationName());
    check.addPass(createCheckSupportedPass());
    return runPipeline(check, root);
  }

  void runOnOperation() override {
    if (failed(convert(getOperation())))
      signalPassFailure();
  }

  DenseMap<Attribute, KernelOp> kernels;
};
} // namespace

void registerImportDialects(DialectRegistry &registry) {
  registerInputDialects(registry);
  registry.insert<affine::AffineDialect, cf::ControlFlowDialect, DLTIDialect,
                  index::IndexDialect, vector::VectorDialect>();
}

LogicalResult importGpuDialect(ModuleOp module) {
  if (!containsOp<gpu::GPUModuleOp, gpu::LaunchOp>(module))
    return success();
  return runPasses(module, [](OpPassManager &passes) {
    passes.addPass(createConvertGpuToSarekPass());
  });
}

} // namespace sarek
