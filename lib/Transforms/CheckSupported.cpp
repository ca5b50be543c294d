// Refuses the ops and types that kernels cannot use.

#include "Control.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Transforms/Passes.h"

namespace sarek {
#define GEN_PASS_DEF_CHECKSUPPORTEDPASS
#include "sarek/Transforms/Passes.h.inc"

/// LLVM's time grows with the square of their number.
static constexpr unsigned kMaxParameters = 1024;

static bool isSupportedType(Type type) {
  if (auto buffer = dyn_cast<MemRefType>(type))
    return buffer.isStrided() && isData(buffer.getElementType());
  return isa<TileType>(type) || (isData(type) && toSignless(type) == type);
}

static bool isSupportedOp(Operation *op) {
  Dialect *dialect = op->getDialect();
  if (isa_and_nonnull<SarekDialect>(dialect))
    return !op->hasTrait<trait::Internal>();
  if (isa_and_nonnull<arith::ArithDialect>(dialect))
    return !isa<arith::ScalingExtFOp, arith::ScalingTruncFOp>(op);
  if (isa_and_nonnull<math::MathDialect>(dialect))
    return true;
  return isa<scf::IfOp, scf::ForOp, scf::WhileOp, scf::IndexSwitchOp,
             scf::ExecuteRegionOp, scf::YieldOp, scf::ConditionOp,
             memref::LoadOp, memref::StoreOp, memref::DimOp, memref::RankOp,
             memref::CastOp, memref::SubViewOp, memref::TransposeOp,
             memref::CollapseShapeOp, memref::ExpandShapeOp, memref::AllocaOp,
             memref::GetGlobalOp, memref::AtomicRMWOp, func::CallOp,
             func::ReturnOp, ub::PoisonOp, complex::ConstantOp,
             complex::CreateOp, complex::ReOp, complex::ImOp, complex::AddOp,
             complex::SubOp, complex::MulOp, complex::DivOp, complex::NegOp,
             complex::ConjOp, complex::EqualOp, complex::NotEqualOp,
             complex::AbsOp>(op);
}

static LogicalResult checkAtomic(memref::AtomicRMWOp op) {
  using Kind = arith::AtomicRMWKind;
  if (llvm::is_contained(
          {Kind::mulf, Kind::muli, Kind::maximumf, Kind::minimumf},
          op.getKind()))
    return op.emitError("there is no atomic '")
           << stringifyEnum(op.getKind())
           << "'; use a loop around 'sarek.atomic cas'";
  if (getBitWidth(op.getType()) < 32)
    return op.emitError("atomics need 32 or 64 bits, not ") << op.getType();
  return success();
}

static LogicalResult checkTable(memref::GetGlobalOp op, SymbolTable &symbols) {
  auto table = symbols.lookup<memref::GlobalOp>(op.getName());
  if (table.isExternal())
    return op.emitError("table '")
           << op.getName() << "' is declared, but no module defines it";
  if (!table.getConstant() ||
      !isa<DenseIntOrFPElementsAttr>(table.getInitialValueAttr()) ||
      !isScalar(op.getType().getElementType()) ||
      !op.getType().getLayout().isIdentity())
    return op.emitError("a kernel can only use a 'constant' global with dense "
                        "numbers; pass other memory as an argument");
  return success();
}

static LogicalResult checkElementOp(Operation *op) {
  auto isNumber = [](Type type) { return isData(type); };
  if (!isMemoryEffectFree(op) || op->getNumRegions() != 0 ||
      isa<IdOpInterface>(op) ||
      !llvm::all_of(op->getOperandTypes(), isNumber) ||
      !llvm::all_of(op->getResultTypes(), isNumber))
    return op->emitError("'")
           << op->getName()
           << "' cannot compute a tile's elements; only arithmetic and math "
              "functions can";
  return success();
}

static LogicalResult checkOp(Operation *op, SymbolTable &symbols) {
  if (!isSupportedOp(op))
    return op->emitError("'")
           << op->getName() << "' cannot be used in a kernel";
  for (Type type : op->getResultTypes())
    if (!isSupportedType(type))
      return op->emitError("a kernel cannot have a value of type ") << type;
  if (isa<TileMapOp>(op->getParentOp()) && failed(checkElementOp(op)))
    return failure();
  for (Region &region : op->getRegions())
    if (!region.empty() && !region.hasOneBlock())
      return op->emitError("a kernel needs structured control flow");
  if (auto rounding = dyn_cast<arith::TruncFOp>(op))
    if (rounding.getRoundingmode().value_or(
            arith::RoundingMode::to_nearest_even) !=
        arith::RoundingMode::to_nearest_even)
      return op->emitError("kernels only round to nearest");
  if (auto array = dyn_cast<memref::AllocaOp>(op))
    if (!array.getType().hasStaticShape() ||
        !array.getType().getLayout().isIdentity() ||
        isSharedMemory(array.getType()))
      return op->emitError("a local array needs a static shape, the identity "
                           "layout and private memory");
  if (auto atomic = dyn_cast<memref::AtomicRMWOp>(op))
    return checkAtomic(atomic);
  if (auto table = dyn_cast<memref::GetGlobalOp>(op))
    return checkTable(table, symbols);
  if (auto constant = dyn_cast<GetConstOp>(op))
    if (symbols.lookup<ConstOp>(constant.getName()).isDeclaration())
      return op->emitError("constant '")
             << constant.getName() << "' is declared, but no module defines it";
  FunctionOpInterface callee = getCallee(op, symbols);
  if (callee && callee.isExternal())
    return op->emitError("function '")
           << callee.getName() << "' is declared, but no module defines it";
  return success();
}

static LogicalResult checkFunction(FunctionOpInterface function,
                                   SymbolTable &symbols) {
  if (function.isExternal())
    return success();
  if (isa<PipelineOp>(function))
    return function.emitError("a kernel cannot call the pipeline '")
           << function.getName() << "', not even through a helper";
  if (isa<KernelOp>(function) && function.getNumArguments() > kMaxParameters)
    return function.emitError("a kernel may have at most ")
           << kMaxParameters << " parameters; pass the rest in an array";
  for (Type type : function.getArgumentTypes())
    if (!isSupportedType(type))
      return function.emitError("a kernel cannot have a value of type ")
             << type
             << (type.isUnsignedInteger()
                     ? "; use the signless type with 'sarek.unsigned'"
                     : "");
  if (!function.getFunctionBody().hasOneBlock())
    return function.emitError("a kernel needs structured control flow");
  return checkOps(function,
                  [&](Operation *op) { return checkOp(op, symbols); });
}

namespace {
struct CheckSupportedPass : impl::CheckSupportedPassBase<CheckSupportedPass> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    SmallVector<FunctionOpInterface> kernels;
    for (KernelOp kernel : getOperation().getOps<KernelOp>())
      if (!hasSlots(kernel))
        kernels.push_back(kernel);
    SmallVector<FunctionOpInterface> functions =
        getReachableFunctions(kernels, symbols);
    for (FunctionOpInterface function : functions)
      if (failed(checkFunction(function, symbols)))
        return signalPassFailure();
    if (failed(checkDepth(functions, symbols)))
      return signalPassFailure();
    markAllAnalysesPreserved();
  }
};
} // namespace

} // namespace sarek
