// Inlines the kernels that a pipeline launches, and makes a stage for each
// launch.

#include "Cost.h"
#include "Inside.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Rewriting.h"
#include "sarek/Dialect/Tiles.h"
#include "sarek/Transforms/Passes.h"
#include "sarek/Transforms/RunPasses.h"

namespace sarek::fusion {

LogicalResult InlinedKernels::prepare(PipelineOp pipeline,
                                      SymbolTable &symbols) {
  module = ModuleOp::create(pipeline.getLoc());
  simplifications = getSimplifications(pipeline.getContext());
  SmallVector<LaunchOp> launches = collectOps<LaunchOp>(pipeline);
  SmallVector<FunctionOpInterface> roots;
  for (LaunchOp launch : launches)
    roots.push_back(symbols.lookup<KernelOp>(launch.getKernel()));
  for (Operation &op : *pipeline->getBlock())
    if (isa<ConstOp, memref::GlobalOp>(op))
      module->push_back(op.clone());
  for (FunctionOpInterface function : getReachableFunctions(roots, symbols))
    if (!isa<KernelOp>(function))
      module->push_back(function->clone());

  SymbolTable copies(*module);
  DenseMap<std::pair<Operation *, Attribute>, KernelOp> instances;
  for (auto [launch, root] : llvm::zip(launches, roots)) {
    auto original = cast<KernelOp>(root.getOperation());
    if (hasSlots(original))
      return launch.emitError("kernel '")
             << original.getName()
             << "' has been lowered already; give it as it was written";
    FailureOr<SmallVector<Type>> types = launch.getTypeArguments(original);
    if (failed(types))
      return failure();
    KernelOp &kernel =
        instances[{original, Builder(pipeline).getTypeArrayAttr(*types)}];
    if (!kernel) {
      kernel = original.clone();
      copies.insert(kernel);
      if (!types->empty() && failed(instantiateKernel(kernel, *types)))
        return failure();
    }
    kernelOfLaunch[launch] = kernel;
  }

  return runPasses(*module, addInliningPasses);
}

MemRefType getParameterType(Value array) {
  auto type = cast<MemRefType>(array.getType());
  MemRefLayoutAttrInterface layout;
  if (!type.areTrailingDimsContiguous(type.getRank()))
    layout = StridedLayoutAttr::get(type.getContext(), ShapedType::kDynamic,
                                    type.getStridesAndOffset().first);
  return MemRefType::get(type.getShape(), type.getElementType(), layout);
}

/// Says why a kernel with `op` in it can fuse with no other, if that is so.
static std::optional<StringRef> findObstacle(Operation *op) {
  // An assertion must hold in all of its launch's threads, and fusion may leave
  // some out.
  if (isa<CheckOp>(op))
    return "may fault";
  if (isa<PrintfOp>(op))
    return "prints";
  if (isa<NativeOp>(op))
    return "calls an intrinsic function";
  arith::FastMathFlags flags = arith::FastMathFlags::none;
  if (auto flagged = dyn_cast<arith::ArithFastMathInterface>(op))
    if (arith::FastMathFlagsAttr given = flagged.getFastMathFlagsAttr())
      flags = given.getValue();
  if (bitEnumClear(flags, arith::FastMathFlags::afn) !=
      arith::FastMathFlags::none)
    return "has fast-math flags, under which fusion could change bits";
  if (auto cast = dyn_cast<memref::CastOp>(op))
    if (isHostValue(cast.getSource()) &&
        !memref::CastOp::areCastCompatible(getParameterType(cast.getSource()),
                                           cast.getType()))
      return "takes a view of an array whose type it does not share";
  return std::nullopt;
}

/// A number of the host, as the body sees it. Its casts are repeated in the
/// body, where they can meet equal ones.
static Value import(Emitter &b, Value value) {
  Operation *op = value.getDefiningOp();
  if (!isa_and_nonnull<arith::IndexCastOp, arith::ExtSIOp, arith::TruncIOp>(op))
    return value;
  IRMapping mapping;
  mapping.map(op->getOperand(0), import(b, op->getOperand(0)));
  return b.clone(*op, mapping)->getResult(0);
}

static Value getSize(Emitter &b, memref::DimOp dim, HostValues &host) {
  Value array = skipCasts(dim.getSource());
  std::optional<int64_t> axis = dim.getConstantIndex();
  if (!isHostValue(array) || !axis || *axis < 0 ||
      *axis >= cast<MemRefType>(array.getType()).getRank())
    return {};
  return import(b, host.getSize(array, *axis));
}

/// Makes each access of a reshaped temporary one of the temporary itself.
static void flattenTemps(Stage &stage, HostValues &host) {
  stage.getBody().walk([&](AccessOpInterface op) {
    auto cast = getBuffer(op).getDefiningOp<memref::CastOp>();
    Value flat = cast ? getFlatTemp(cast.getSource().getDefiningOp()) : Value();
    if (!flat)
      return;
    Emitter b(op);
    // In 32 bits, the vectorizer still sees that neighbours stay neighbours.
    stage.assumptions.conditions.insert(host.isWithin(
        host.getSize(flat, 0), std::numeric_limits<int32_t>::max()));
    auto narrow = [&](Value value) {
      return b.resize(value, b.getI32Type(), /*isSigned=*/true);
    };
    Value index = b.i32(0);
    for (auto [axis, subscript] : llvm::enumerate(getIndices(op))) {
      Value size = host.getSize(cast.getSource(), static_cast<int64_t>(axis));
      CheckIndexOp::create(b, b.resize(subscript, b.getIndexType(), true), size,
                           axis);
      index = b.add(b.mul(index, narrow(size)), narrow(subscript));
    }
    index = b.resize(index, b.getIndexType(), /*isSigned=*/true);
    op.getBufferMutable().set(flat);
    op.getIndicesMutable().assign(index);
  });
}

/// Writes each size and id in one way, so that stages can compare them.
static void normalize(Stage &stage, HostValues &host) {
  rewriteValues(stage.getBody().getParentOp(), [&](Emitter &b, Operation *op) {
    if (auto dim = dyn_cast<memref::DimOp>(op))
      return getSize(b, dim, host);
    if (auto dim = dyn_cast<BlockDimOp>(op))
      return b.like(dim, stage.shape.block[static_cast<size_t>(dim.getAxis())]);
    auto id = dyn_cast<IdOpInterface>(op);
    if (!id || !id.findAxis() || !op->getResult(0).getType().isIndex())
      return Value();
    Value narrow = b.clone(*op)->getResult(0);
    narrow.setType(b.getI32Type());
    return b.resize(narrow, b.getIndexType(), /*isSigned=*/true);
  });

  Subscripts analysis(stage.shape);
  SmallVector<std::pair<arith::AddIOp, Axis>> spelledOut;
  stage.getBody().walk([&](arith::AddIOp sum) {
    std::optional<Atom> atom = analysis.evaluate(sum).getAtom();
    if (atom && atom->kind == Atom::GlobalId)
      spelledOut.emplace_back(sum, static_cast<Axis>(atom->axis));
  });
  for (auto [sum, axis] : spelledOut) {
    Emitter b(sum);
    sum.replaceAllUsesWith(
        b.resize(b.id<GlobalIdOp>(axis), sum.getType(), /*isSigned=*/true));
  }
}

/// Adds the assumption that an array that the stage writes overlaps no other.
/// Fusion relies on that once it has changed the stage.
static Verdict separateArrays(Stage &stage, const HostValues &host) {
  for (const auto &[array, use] : stage.arrays) {
    if (!use.written)
      continue;
    auto &others = stage.assumptions.disjoint[array];
    for (const auto &[other, otherUse] : stage.arrays) {
      Overlap overlap = host.getOverlap(array, other);
      if (overlap == Overlap::Unlikely)
        others.insert(other);
      if (overlap == Overlap::Likely)
        return Obstacle{stage.describe() +
                        " takes two views of one array, and writes to one"};
    }
  }
  return std::nullopt;
}

std::unique_ptr<Stage> InlinedKernels::instantiate(LaunchOp launch,
                                                   HostValues &host) const {
  KernelOp kernel = kernelOfLaunch.at(launch);
  auto stage = std::make_unique<Stage>(launch.getLoc());
  stage->launches = {launch};
  stage->simplifications = simplifications;
  auto refuse = [&](const Twine &why) {
    if (!stage->obstacle)
      stage->obstacle = Obstacle{(stage->describe() + " " + why).str()};
  };
  auto refuseAt = [&](Operation *op, StringRef why) {
    if (stage->obstacle)
      return;
    refuse(why);
    stage->obstacle->notes.emplace_back(op->getLoc(), "it does so here");
  };

  SmallVector<OpFoldResult, 3> grid = launch.getGridSizes();
  SmallVector<OpFoldResult, 3> block = launch.getBlockSizes(kernel);
  int64_t threads = 1;
  for (size_t axis = 0; axis < 3; ++axis) {
    stage->shape.grid[axis] = host.getIndex(grid[axis]);
    int64_t size = getConstant(host.getIndex(block[axis])).value_or(0);
    if (size < 1 || size > kMaxBlockThreads / threads ||
        (kernel.getBlock() && (*kernel.getBlock())[axis] != size)) {
      refuse("has a block whose size is not a valid constant");
      continue;
    }
    stage->shape.block[axis] = size;
    threads *= size;
  }
  if (kernel.getWarpSize())
    refuse("demands a warp size");
  // The lowering of tiles chooses which thread touches an element.
  kernel.walk([&](Operation *op) {
    if (isTileOp(op))
      refuseAt(op, "works on tiles");
  });

  Emitter b(stage->getBody().getTerminator());
  IRMapping mapping;
  for (auto [argument, input] :
       llvm::zip(kernel.getArguments(), launch.getInputs())) {
    Value value = host.getRepresentative(input);
    mapping.map(argument,
                isa<MemRefType>(value.getType())
                    ? memref::CastOp::create(b, argument.getType(), value)
                    : import(b, value));
  }
  for (Operation &op : *kernel.getBody())
    if (!isa<ReturnOp>(op))
      b.clone(op, mapping);
  flattenTemps(*stage, host);
  // With a wrong block, folding could lose an access.
  if (!stage->obstacle)
    normalize(*stage, host);
  stage->update();
  if (!stage->obstacle && assumeGoodIndices(*stage, host))
    stage->update();

  stage->getBody().walk([&](Operation *op) {
    if (std::optional<StringRef> why = findObstacle(op))
      refuseAt(op, *why);
  });
  if (stage->footprint.ops > kMaxOps)
    refuse("has more than " + Twine(kMaxOps) + " ops");
  if (!stage->obstacle)
    stage->obstacle = separateArrays(*stage, host);
  stage->shape.assumeValid(host, stage->assumptions);
  if (!stage->obstacle)
    unrollGridLoop(*stage, host);
  return stage;
}

} // namespace sarek::fusion
