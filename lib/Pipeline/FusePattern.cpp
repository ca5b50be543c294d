// Writes the pattern of a trace as a pipeline in a new module, and fuses it.

#include "Compiler/Signatures.h"
#include "Engine/SourceKernel.h"
#include "TracePattern.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "sarek/Dialect/Emitter.h"
#include "sarek/Transforms/Passes.h"

namespace sarek::engine {

/// A launch is fused only if its kernel is MLIR.
static Error findInstance(const TracePattern::Launch &launch,
                          Instance *&instance) {
  SmallVector<SarekArgument> arguments;
  for (const TracePattern::Input &input : launch.inputs)
    arguments.push_back({.type = input.type});
  return static_cast<SourceKernel *>(launch.kernel)
      ->inferInstance(arguments, instance);
}

/// Each module has a context of its own, so a kernel travels as text.
static Error print(const Instance &instance, std::string &text) {
  return instance.module.withContext([&](MLIRContext &) {
    OwningOpRef<ModuleOp> alone = isolate(instance.getOp());
    ArrayRef<Type> types = instance.boundTypes;
    if (!types.empty() &&
        failed(instantiateKernel(*alone->getOps<KernelOp>().begin(), types)))
      return failure();
    // Private symbols are renamed where they clash.
    for (auto symbol : alone->getOps<SymbolOpInterface>())
      symbol.setPrivate();
    llvm::raw_string_ostream out(text);
    alone->print(out, OpPrintingFlags().enableDebugInfo().assumeVerified());
    return success();
  });
}

namespace {
class PipelineWriter {
public:
  PipelineWriter(const TracePattern &pattern, ArrayRef<KernelOp> kernels,
                 ModuleOp root)
      : pattern(pattern), kernels(kernels), root(root),
        b(UnknownLoc::get(root.getContext()), root.getContext()) {}

  PipelineOp write(ArrayRef<std::string> names) {
    OperationState state(b.getLoc(), PipelineOp::getOperationName());
    Block &body = state.addRegion()->emplaceBlock();
    auto pipeline = cast<PipelineOp>(Operation::create(state));
    b.setInsertionPointToEnd(&body);
    for (uint32_t i = 0; i < pattern.numbers; ++i)
      numbers.push_back(body.addArgument(b.getIndexType(), b.getLoc()));

    // An array or a value has the type of the first parameter that takes it.
    SmallVector<Type> elements(pattern.arrays.size()), valueTypes;
    for (auto [launch, kernel] : llvm::zip(pattern.launches, kernels)) {
      for (auto [input, type] :
           llvm::zip(launch.inputs, KernelOp(kernel).getArgumentTypes())) {
        if (input.kind == TracePattern::Input::Value)
          valueTypes.push_back(type);
        else if (input.kind == TracePattern::Input::Array &&
                 !elements[input.position])
          elements[input.position] = getElementTypeOrSelf(type);
      }
    }
    arrays.resize(pattern.arrays.size());
    for (bool reshapes : {false, true})
      for (auto [i, array] : llvm::enumerate(pattern.arrays))
        if ((array.isPrivate && array.root != i) == reshapes)
          addArray(i, elements[i],
                   names.empty() ? b.getLoc()
                                 : NameLoc::get(b.getStringAttr(names[i])));
    for (Type type : valueTypes)
      values.push_back(body.addArgument(type, b.getLoc()));
    for (auto [launch, kernel] : llvm::zip(pattern.launches, kernels))
      addLaunch(launch, kernel);

    pipeline.setSymName("trace");
    pipeline.setFunctionType(b.getFunctionType(body.getArgumentTypes(), {}));
    SymbolTable(root).insert(pipeline);
    return pipeline;
  }

  KnownArrays known;

private:
  void addArray(size_t i, Type element, Location loc) {
    const TracePattern::Array &array = pattern.arrays[i];
    SmallVector<int64_t> unknown(array.sizes.size(), ShapedType::kDynamic);
    MemRefLayoutAttrInterface layout;
    if (!array.isDense)
      layout =
          StridedLayoutAttr::get(b.getContext(), ShapedType::kDynamic, unknown);
    auto type = MemRefType::get(unknown, element, layout);
    SmallVector<Value, 2> sizes;
    for (uint32_t size : array.sizes)
      sizes.push_back(numbers[size]);
    if (!array.isPrivate) {
      arrays[i] = b.getBlock()->addArgument(type, loc);
      known[arrays[i]] = {sizes, arrays[array.root]};
    } else if (array.root == i) {
      arrays[i] = TempOp::create(b, loc, type, sizes);
    } else {
      ReassociationIndices all =
          llvm::to_vector<2>(llvm::seq<int64_t>(type.getRank()));
      arrays[i] = memref::ExpandShapeOp::create(
          b, loc, type, arrays[array.root], all, getAsOpFoldResult(sizes));
    }
  }

  Value getInput(const TracePattern::Input &input, Type wanted) {
    if (input.kind == TracePattern::Input::Value)
      return values[input.position];
    if (input.kind == TracePattern::Input::Number)
      return b.resize(numbers[input.position], wanted, /*isSigned=*/true);
    Value array = arrays[input.position];
    wanted = MemRefType(
        MemRefType::Builder(cast<MemRefType>(wanted)).setMemorySpace({}));
    if (array.getType() == wanted ||
        !memref::CastOp::areCastCompatible(array.getType(), wanted))
      return array;
    return memref::CastOp::create(b, wanted, array);
  }

  void addLaunch(const TracePattern::Launch &launch, KernelOp kernel) {
    SmallVector<OpFoldResult> grid, block;
    for (auto [blocks, threads] : llvm::zip(launch.grid, launch.block)) {
      grid.push_back(blocks == TracePattern::kOne
                         ? OpFoldResult(b.getIndexAttr(1))
                         : numbers[blocks]);
      block.push_back(b.getIndexAttr(threads));
    }
    Values inputs;
    for (auto [input, type] :
         llvm::zip(launch.inputs, kernel.getArgumentTypes()))
      inputs.push_back(getInput(input, type));
    LaunchOp::create(b, kernel.getLoc(), kernel.getName(), grid, block, inputs);
  }

  const TracePattern &pattern;
  ArrayRef<KernelOp> kernels;
  ModuleOp root;
  Emitter b;
  Values numbers, arrays, values;
};
} // namespace

Error fusePattern(const TracePattern &pattern, ArrayRef<std::string> names,
                  FusedPattern &fused) {
  SmallVector<Instance *> instances;
  llvm::MapVector<Instance *, std::pair<Kernel *, std::string>> texts;
  for (const TracePattern::Launch &launch : pattern.launches) {
    if (Error error = findInstance(launch, instances.emplace_back()))
      return error;
    auto &[original, text] = texts[instances.back()];
    original = launch.kernel;
    if (Error error = text.empty() ? print(*instances.back(), text) : nullptr)
      return error;
  }

  const Module &first = instances.front()->module;
  bool checked = llvm::any_of(
      instances, [](Instance *instance) { return instance->module.checked; });
  fused.module = std::make_unique<Module>(
      SarekModuleOptions{.checked = checked,
                         .cpu_arch = first.cpuArch.c_str(),
                         .tuning = first.tuning,
                         .unchecked = !checked});
  Module &module = *fused.module;
  if (Error error = module.load(SarekSource{"<trace>", "", 0}))
    return error;
  return module.withContext([&](MLIRContext &context) {
    DenseMap<Instance *, KernelOp> imported;
    llvm::StringMap<Kernel *> originals;
    for (const auto &[instance, source] : texts) {
      OwningOpRef<ModuleOp> parsed = parseSourceString<ModuleOp>(
          source.second, ParserConfig(&context, /*verifyAfterParse=*/false));
      if (!parsed)
        return failure();
      imported[instance] = *parsed->getOps<KernelOp>().begin();
      if (failed(linkModules(module.getRoot(), std::move(parsed))))
        return failure();
      originals[imported[instance].getName()] = source.first;
    }
    SmallVector<KernelOp> kernels = llvm::map_to_vector(
        instances, [&](Instance *instance) { return imported[instance]; });
    PipelineWriter writer(pattern, kernels, module.getRoot());
    PipelineOp pipeline = writer.write(names);
    return success(succeeded(verify(module.getRoot())) &&
                   succeeded(fuseAndCompile(module, pipeline, fused.compiled,
                                            writer.known, originals)));
  });
}

} // namespace sarek::engine
