// The verifier of core form, and questions about kernels that are in it.

#include "sarek/Dialect/CoreForm.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/BuiltinDialect.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Dialect/Rewriting.h"
#include "sarek/Dialect/Tiles.h"
#include "sarek/Dialect/WideAccess.h"

namespace sarek {

static bool isCoreScalar(Type type) {
  return isScalar(type) && !type.isIndex();
}

static bool isCoreBuffer(Type type) {
  auto buffer = dyn_cast<MemRefType>(type);
  return buffer && buffer.getRank() == 1 && buffer.getLayout().isIdentity() &&
         isCoreScalar(buffer.getElementType()) &&
         !buffer.getElementType().isInteger(1);
}

static bool isCoreOp(Operation *op) {
  if (isa_and_nonnull<arith::ArithDialect>(op->getDialect()))
    return !isa<arith::RemFOp, arith::CeilDivSIOp, arith::CeilDivUIOp,
                arith::FloorDivSIOp>(op);
  if (isa<scf::IfOp, scf::ForOp, scf::WhileOp, scf::YieldOp, scf::ConditionOp>(
          op))
    return true;
  // The rest of the math dialect is folded with the host's library.
  if (isa<math::AbsFOp, math::AbsIOp, math::CeilOp, math::FloorOp,
          math::TruncOp, math::RoundEvenOp, math::CopySignOp, math::FmaOp,
          math::SqrtOp, math::CountLeadingZerosOp, math::CountTrailingZerosOp,
          math::CtPopOp>(op))
    return true;
  if (isa<ReturnOp>(op))
    return isa<KernelOp>(op->getParentOp()) && !op->getNextNode();
  return op->hasTrait<trait::Core>();
}

namespace {
/// Core form, and the forms just before and after it.
enum class Stage : uint8_t { Flat, Core, Gpu };
} // namespace

static bool isWide(Type type) {
  auto wide = dyn_cast<VectorType>(type);
  if (!wide || wide.getRank() != 1 || wide.isScalable() ||
      !isCoreScalar(wide.getElementType()) ||
      wide.getElementType().isInteger(1))
    return false;
  int64_t count = wide.getNumElements();
  return (count == 2 || count == 4) &&
         count * getByteSize(wide.getElementType()) <= 16;
}

static bool isAllowed(Operation *op, Stage stage) {
  if (auto part = dyn_cast<vector::ExtractOp>(op))
    return !part.hasDynamicPosition();
  // Folding turns `from_elements` and `extract` into the others.
  if (isa<vector::FromElementsOp, vector::BroadcastOp, vector::ToElementsOp>(
          op))
    return true;
  if (stage == Stage::Flat &&
      isa_and_nonnull<arith::ArithDialect>(op->getDialect()))
    return true;
  if (stage == Stage::Gpu &&
      isa<gpu::ThreadIdOp, gpu::BlockIdOp, gpu::BlockDimOp, gpu::GridDimOp,
          gpu::BarrierOp, gpu::ShuffleOp, gpu::ReturnOp>(op))
    return true;
  return isCoreOp(op);
}

/// For a type that is not one of core form's scalars.
static bool isAllowedResult(Operation *op, Type type, Stage stage) {
  if (isa<ArrayOpInterface>(op))
    return isCoreBuffer(type);
  // The back ends have types of their own for parts of tiles.
  if (!isa<BuiltinDialect, SarekDialect>(type.getDialect()))
    return isa<InstructionOp, UndefOp, arith::SelectOp, scf::IfOp, scf::ForOp,
               scf::WhileOp>(op);
  if (isa<TileType>(type))
    return stage != Stage::Gpu && isTiled(op->getParentOfType<KernelOp>());
  if (isWide(type))
    return isa<LoadOp, vector::FromElementsOp, vector::BroadcastOp,
               arith::ConstantOp>(op);
  return stage == Stage::Gpu && type.isIndex();
}

/// `hint` follows the error as a note.
static LogicalResult verifyForm(FunctionOpInterface kernel, Stage stage,
                                StringRef hint = "") {
  auto refuse = [&](InFlightDiagnostic &&error) -> LogicalResult {
    if (!hint.empty())
      error.attachNote() << hint;
    return error;
  };
  if (isa<KernelOp>(kernel) && cast<KernelOp>(kernel).getTypeParams())
    return kernel.emitError("a kernel in core form has no type parameters");
  if (kernel.isExternal())
    return refuse(kernel.emitError("a kernel in core form has a body"));
  for (auto [i, type] : llvm::enumerate(kernel.getArgumentTypes())) {
    if (!isCoreScalar(type) && !isCoreBuffer(type))
      return refuse(kernel.emitError("argument ")
                    << i << " has type " << type
                    << ", which core form does not allow");
    if (!getSlot(kernel, i))
      return refuse(kernel.emitError("argument ")
                    << i << " needs a '" << SarekDialect::kSlot
                    << "' in core form");
  }
  // This runs before every pass, and most results have one of a few types.
  SmallVector<Type, 8> scalars;
  auto isKnownScalar = [&](Type type) {
    if (llvm::is_contained(scalars, type))
      return true;
    return isCoreScalar(type) && scalars.emplace_back(type);
  };
  auto verifyOp = [&](Operation *op) -> LogicalResult {
    if (!isAllowed(op, stage))
      return refuse(op->emitOpError("is not part of core form"));
    for (Type type : op->getResultTypes())
      if (!isKnownScalar(type) && !isAllowedResult(op, type, stage))
        return refuse(op->emitOpError("has a result of type ")
                      << type << ", which core form does not allow here");
    for (OpOperand &operand : op->getOpOperands()) {
      Type type = operand.get().getType();
      if (isa<MemRefType>(type) && !isa<AccessOpInterface>(op))
        return refuse(
            op->emitOpError("takes a buffer; in core form only accesses do"));
      if (isa<VectorType>(type) &&
          (operand.getOperandNumber() != 0 ||
           !isa<StoreOp, vector::ExtractOp, vector::ToElementsOp>(op)))
        return refuse(op->emitOpError(
            "takes a vector; in core form one is only stored or taken apart"));
    }
    return success();
  };
  return checkOps(kernel, verifyOp);
}

LogicalResult verifyCoreForm(KernelOp kernel) {
  return verifyForm(kernel, Stage::Core);
}

LogicalResult requireCoreForm(KernelOp kernel) {
  return verifyForm(kernel, Stage::Core,
                    "this pass takes what --sarek-lower-to-core leaves");
}

LogicalResult requireFlatForm(KernelOp kernel) {
  return verifyForm(
      kernel, Stage::Flat,
      "this pass takes what --sarek-flatten or --sarek-lower-to-core leaves");
}

LogicalResult requireCoreForm(gpu::GPUModuleOp module) {
  for (gpu::GPUFuncOp kernel : module.getOps<gpu::GPUFuncOp>()) {
    if (!kernel.getWorkgroupAttributions().empty() ||
        !kernel.getPrivateAttributions().empty())
      return kernel.emitError("this kernel has been lowered to the memref "
                              "dialect; only upstream's passes take it on");
    if (failed(
            verifyForm(kernel, Stage::Gpu,
                       "this pass takes what --convert-sarek-to-gpu leaves; "
                       "--sarek-lower-to-gpu goes on to upstream's dialects")))
      return failure();
  }
  return success();
}

bool hasSlots(KernelOp kernel) {
  return kernel.getNumArguments() != 0 && getSlot(kernel, 0);
}

SlotAttr getSlot(FunctionOpInterface kernel, unsigned argument) {
  return kernel.getArgAttrOfType<SlotAttr>(argument, SarekDialect::kSlot);
}

bool isLog(Value buffer) {
  auto argument = dyn_cast<BlockArgument>(buffer);
  return argument &&
         getSlot(cast<FunctionOpInterface>(argument.getOwner()->getParentOp()),
                 argument.getArgNumber())
                 .getKind() == SlotKind::Log;
}

bool recordsFault(Operation *op) {
  auto branch = dyn_cast<scf::IfOp>(op);
  return branch &&
         llvm::any_of(branch.thenBlock()->getOps<AtomicOp>(), [](AtomicOp cas) {
           return cas.getKind() == AtomicKind::Cas && isLog(cas.getBuffer());
         });
}

Value addSlot(KernelOp kernel, Type type, SlotKind kind, unsigned detail) {
  Builder builder(kernel);
  auto slot = SlotAttr::get(kernel.getContext(), kind, 0, detail);
  // Only a type that cannot take more arguments makes this fail.
  (void)kernel.insertArgument(kernel.getNumArguments(), type,
                              builder.getDictionaryAttr(builder.getNamedAttr(
                                  SarekDialect::kSlot, slot)),
                              kernel.getLoc());
  return kernel.getArguments().back();
}

static bool isSharedBy(Operation *op, ThreadGroup group) {
  auto intrinsic = dyn_cast<ConvergenceOpInterface>(op);
  return intrinsic && intrinsic.getGroup() == group;
}

bool synchronizesBlock(Operation *op) {
  return isSharedBy(op, ThreadGroup::Block);
}

bool synchronizesWarp(Operation *op) {
  return isSharedBy(op, ThreadGroup::Warp);
}

bool synchronizes(Operation *op) {
  return synchronizesBlock(op) || synchronizesWarp(op);
}

bool needsFixedBlock(Operation *op) {
  return synchronizesWarp(op) || isTileOp(op);
}

bool containsOp(Operation *root, function_ref<bool(Operation *)> predicate) {
  return root
      ->walk([&](Operation *op) {
        return predicate(op) ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

int64_t getAccessUnit(Operation *access) {
  Value buffer = cast<AccessOpInterface>(access).getBufferMutable().get();
  return getByteSize(getElementTypeOrSelf(getAccessedType(access))) /
         getByteSize(getElementTypeOrSelf(buffer));
}

bool mayTrap(Operation *op) {
  if (!isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp>(op))
    return false;
  int64_t divisor = getConstant(op->getOperand(1)).value_or(0);
  return divisor == 0 || divisor == -1;
}

BufferUse getBufferUse(Value buffer) {
  BufferUse use;
  for (Operation *user : buffer.getUsers()) {
    auto access = dyn_cast<AccessOpInterface>(user);
    use.read |= !isa<StoreOp, TileWriteOp>(user);
    use.written |=
        access ? access.writesBuffer() : !isa<memref::PrefetchOp>(user);
  }
  return use;
}

template <typename Op>
static int64_t getArrayBytes(Operation *kernel) {
  uint64_t total = 0;
  kernel->walk([&](Op array) {
    MemRefType type = array.getType();
    if (!type.hasStaticShape())
      return;
    uint64_t bytes = llvm::SaturatingMultiply<uint64_t>(
        type.getNumElements(), getByteSize(type.getElementType()));
    // Far above any limit, and far below an overflow of the sum.
    total += llvm::alignTo(std::min(bytes, uint64_t{1} << 42), kArrayAlignment);
  });
  return static_cast<int64_t>(total);
}

int64_t getSharedBytes(Operation *kernel) {
  return getArrayBytes<SharedOp>(kernel);
}

int64_t getLocalBytes(Operation *kernel) {
  return getArrayBytes<LocalOp>(kernel);
}

} // namespace sarek
