// Verifiers of pipelines, launches and temporaries.

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "sarek/Dialect/Generics.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Dialect/NumberTypes.h"
#include "sarek/Dialect/OpQueries.h"
#include "sarek/Dialect/Rewriting.h"

namespace sarek {

static bool isHostOp(Operation *op) {
  using namespace arith;
  return isa<LaunchOp, TempOp, DisjointOp, GetConstOp, scf::IfOp, scf::ForOp,
             scf::YieldOp, memref::DimOp, memref::CastOp, memref::SubViewOp,
             memref::TransposeOp, memref::CollapseShapeOp,
             memref::ExpandShapeOp, ConstantOp, AddIOp, SubIOp, MulIOp, DivSIOp,
             DivUIOp, RemSIOp, RemUIOp, CeilDivSIOp, CeilDivUIOp, FloorDivSIOp,
             MinSIOp, MaxSIOp, MinUIOp, MaxUIOp, AndIOp, OrIOp, XOrIOp, ShLIOp,
             ShRSIOp, ShRUIOp, CmpIOp, SelectOp, IndexCastOp, IndexCastUIOp,
             ExtSIOp, ExtUIOp, TruncIOp>(op);
}

static bool isHostFloatOp(Operation *op) {
  using namespace arith;
  return isa<AddFOp, SubFOp, MulFOp, DivFOp, NegFOp, SIToFPOp, ExtFOp,
             TruncFOp>(op);
}

bool isPipelineOp(Operation *op) {
  return isHostOp(op) || (isHostFloatOp(op) &&
                          llvm::none_of(op->getOperandTypes(), isNarrowFloat) &&
                          llvm::none_of(op->getResultTypes(), isNarrowFloat));
}

static LogicalResult verifyHostOp(Operation *op) {
  if (isa<ReturnOp>(op)) {
    if (!isa<PipelineOp>(op->getParentOp()) || op->getNextNode())
      return op->emitError("a pipeline can only return at its end");
    return success();
  }
  if (!isHostOp(op) && !isHostFloatOp(op)) {
    InFlightDiagnostic error =
        op->emitError("'") << op->getName() << "' cannot be used in a pipeline";
    if (isa<memref::LoadOp, memref::StoreOp>(op))
      error.attachNote()
          << "only kernels read and write the contents of arrays";
    if (isa<memref::AllocOp, memref::AllocaOp>(op))
      error.attachNote() << "use 'sarek.temp'";
    return error;
  }
  for (Type type : op->getResultTypes()) {
    auto array = dyn_cast<MemRefType>(type);
    if (array ? !array.isStrided() : !isData(type))
      return op->emitError("a pipeline cannot have a value of type ") << type;
  }
  if (isHostFloatOp(op))
    for (Type type : {op->getOperand(0).getType(), op->getResult(0).getType()})
      if (isNarrowFloat(type))
        return op->emitError("a pipeline computes in f32 and f64, and can "
                             "only pass on ")
               << type;
  return success();
}

LogicalResult PipelineOp::verifyRegions() {
  return checkOps(*this, verifyHostOp);
}

static LogicalResult verifyInPipeline(Operation *op) {
  if (op->getParentOfType<PipelineOp>())
    return success();
  return op->emitError("'")
         << op->getName() << "' can only be used in a 'sarek.pipeline'";
}

LogicalResult TempOp::verify() {
  MemRefType type = getType();
  if (!isData(type.getElementType()) || !type.getLayout().isIdentity() ||
      type.getMemorySpace() ||
      toSignless(type.getElementType()) != type.getElementType() ||
      hasTypeVariable(type))
    return emitError("a temporary holds signless numbers or aggregates, with "
                     "no layout or memory space; it cannot be a ")
           << type;
  if (getSizes().size() != type.getNumDynamicDims())
    return emitError("expected ") << type.getNumDynamicDims() << " sizes for "
                                  << type << ", but got " << getSizes().size();
  return verifyInPipeline(*this);
}

void LaunchOp::build(OpBuilder &builder, OperationState &state,
                     StringRef kernel, ArrayRef<OpFoldResult> grid,
                     ArrayRef<OpFoldResult> block, ValueRange inputs) {
  auto [staticGrid, dynamicGrid] = decomposeMixedValues(grid);
  auto [staticBlock, dynamicBlock] = decomposeMixedValues(block);
  build(builder, state, FlatSymbolRefAttr::get(builder.getContext(), kernel),
        ArrayAttr(), dynamicGrid, builder.getDenseI64ArrayAttr(staticGrid),
        dynamicBlock,
        block.empty() ? nullptr : builder.getDenseI64ArrayAttr(staticBlock),
        inputs);
}

static SmallVector<OpFoldResult, 3>
getThreeSizes(ArrayRef<int64_t> fixed, ValueRange dynamic, Builder builder) {
  SmallVector<OpFoldResult, 3> sizes(getMixedValues(fixed, dynamic, builder));
  sizes.resize(3, builder.getIndexAttr(1));
  return sizes;
}

SmallVector<OpFoldResult, 3> LaunchOp::getGridSizes() {
  return getThreeSizes(getStaticGrid(), getGrid(), Builder(*this));
}

SmallVector<OpFoldResult, 3> LaunchOp::getBlockSizes(KernelOp callee) {
  if (getStaticBlock())
    return getThreeSizes(*getStaticBlock(), getBlock(), Builder(*this));
  return getThreeSizes(SmallVector<int64_t>(*callee.getBlock()), {},
                       Builder(*this));
}

LogicalResult LaunchOp::verify() {
  auto verifySizes = [&](StringRef what, ArrayRef<int64_t> sizes,
                         size_t operands, int64_t least) -> LogicalResult {
    if (sizes.empty() || sizes.size() > 3 ||
        llvm::count(sizes, ShapedType::kDynamic) !=
            static_cast<int64_t>(operands))
      return emitError("the ") << what << " needs one, two or three sizes";
    for (int64_t size : sizes)
      if (ShapedType::isStatic(size) && size < least)
        return emitError("the ") << what << " cannot have the size " << size;
    return success();
  };
  if (failed(verifySizes("grid", getStaticGrid(), getGrid().size(), 0)) ||
      ((getStaticBlock() || !getBlock().empty()) &&
       failed(verifySizes("block",
                          getStaticBlock().value_or(ArrayRef<int64_t>()),
                          getBlock().size(), 1))))
    return failure();
  return verifyInPipeline(*this);
}

/// Whether every array of type `actual` has the shape and layout of `wanted`.
static bool alwaysFits(MemRefType actual, MemRefType wanted) {
  auto implies = [](ArrayRef<int64_t> have, ArrayRef<int64_t> want) {
    return llvm::equal(have, want, [](int64_t have, int64_t want) {
      return ShapedType::isDynamic(want) || have == want;
    });
  };
  if (!implies(actual.getShape(), wanted.getShape()))
    return false;
  // MLIR is slow to find the strides of an identity layout.
  if (wanted.getLayout().isIdentity())
    return actual.getLayout().isIdentity() ||
           (actual.isStrided() &&
            actual.areTrailingDimsContiguous(actual.getRank()));
  return actual.isStrided() && implies(actual.getStridesAndOffset().first,
                                       wanted.getStridesAndOffset().first);
}

/// Whether `value` is, or is a view of, an argument marked unsigned.
static bool isMarkedUnsigned(Value value) {
  while (Operation *op = value.getDefiningOp()) {
    if (!isa<ViewLikeOpInterface, memref::TransposeOp>(op))
      return false;
    value = op->getOperand(0);
  }
  auto pipeline = dyn_cast<PipelineOp>(value.getParentBlock()->getParentOp());
  return pipeline &&
         pipeline.getArgAttr(cast<BlockArgument>(value).getArgNumber(),
                             SarekDialect::kUnsigned);
}

FailureOr<SmallVector<Type>> LaunchOp::getTypeArguments(KernelOp callee) {
  auto error = [&] {
    InFlightDiagnostic diagnostic = emitError("in the launch of '")
                                    << callee.getName() << "': ";
    diagnostic.attachNote(callee.getLoc()) << "the kernel is declared here";
    return diagnostic;
  };
  if (getInputs().size() != callee.getNumArguments())
    return error() << "expected " << callee.getNumArguments()
                   << " arguments, but got " << getInputs().size();
  SmallVector<Type> actual(getInputs().getTypes());
  for (auto [type, declared] : llvm::zip(actual, callee.getArgumentTypes())) {
    auto array = dyn_cast<MemRefType>(type);
    auto wanted = dyn_cast<MemRefType>(declared);
    if (array && wanted && alwaysFits(array, wanted))
      type = MemRefType(
          MemRefType::Builder(wanted).setElementType(array.getElementType()));
  }
  SmallVector<TypeParamAttr> params = getTypeParams(callee);
  FailureOr<SmallVector<Type>> types =
      inferTypeArguments(params, callee.getArgumentTypes(), actual,
                         actual.size(), getTypeArgsAttr(), *this, error);
  if (failed(types) || getTypeArgs())
    return types;
  for (auto [param, type] : llvm::zip(params, *types)) {
    Type variable = VarType::get(getContext(), param.getName());
    for (auto [input, declared] :
         llvm::zip(getInputs(), callee.getArgumentTypes()))
      if (getElementTypeOrSelf(declared) == variable && isMarkedUnsigned(input))
        type = IntegerType::get(getContext(), getBitWidth(type),
                                IntegerType::Unsigned);
  }
  return types;
}

LogicalResult LaunchOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto callee =
      symbols.lookupNearestSymbolFrom<KernelOp>(*this, getKernelAttr());
  if (!callee)
    return emitError("there is no kernel named '") << getKernel() << "'";
  // Its parameters are slots by now.
  if (hasSlots(callee))
    return success();
  std::optional<std::array<int32_t, 3>> fixed = getFixedBlock(callee);
  if (!fixed && !getStaticBlock())
    return emitError("kernel '")
           << getKernel() << "' fixes no block, so the launch must give one";
  if (fixed)
    for (auto [size, wanted] : llvm::zip(getBlockSizes(callee), *fixed))
      if (getConstantIntValue(size).value_or(wanted) != wanted)
        return emitError("kernel '") << getKernel() << "' fixes its block at ["
                                     << ArrayRef(*fixed) << "]";
  return getTypeArguments(callee);
}

} // namespace sarek
