// The verifier of core form, and questions about kernels that are in it.

#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Emitter.h"
#include "sarek/Dialect/Intrinsics.h"
#include "sarek/Dialect/Layout.h"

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
  if (isa<scf::IfOp, scf::ForOp, scf::WhileOp, scf::YieldOp, scf::ConditionOp>(
          op))
    return true;
  if (isa_and_nonnull<arith::ArithDialect>(op->getDialect()))
    return !isa<arith::RemFOp, arith::CeilDivSIOp, arith::CeilDivUIOp,
                arith::FloorDivSIOp>(op);
  // The rest of the math dialect is folded with the host's library.
  if (isa<math::AbsFOp, math::AbsIOp, math::CeilOp, math::FloorOp,
          math::TruncOp, math::RoundEvenOp, math::CopySignOp, math::FmaOp,
          math::SqrtOp, math::CountLeadingZerosOp, math::CountTrailingZerosOp,
          math::CtPopOp>(op))
    return true;
  if (isa<ReturnOp>(op))
    return isa<KernelOp>(op->getParentOp()) && !op->getNextNode();
  return isa<ThreadIdOp, BlockIdOp, BlockDimOp, GridDimOp, GlobalIdOp, LaneIdOp,
             WarpIdOp, WarpSizeOp, SharedOp, LocalOp, TableOp, LoadOp, StoreOp,
             AtomicOp, BarrierOp, FenceOp, BlockReduceOp, BlockScanOp,
             AssumeUniformOp, WidenOp, UndefOp, MathOp, ApproxOp, CheckOp,
             PrintfOp, NativeOp, YieldOp>(op) ||
         synchronizesWarp(op);
}

static LogicalResult verifyCoreOp(Operation *op) {
  if (!isCoreOp(op))
    return op->emitOpError("is not part of core form");
  bool makesBuffer = isa<SharedOp, LocalOp, TableOp>(op);
  for (Type type : op->getResultTypes())
    if (makesBuffer ? !isCoreBuffer(type) : !isCoreScalar(type))
      return op->emitOpError("has a result of type ")
             << type << ", which core form does not allow here";
  bool accesses = isa<LoadOp, StoreOp, AtomicOp>(op);
  for (Type type : op->getOperandTypes())
    if (isa<MemRefType>(type) && !accesses)
      return op->emitOpError("takes a buffer; in core form only accesses do");
  return success();
}

LogicalResult verifyCoreForm(KernelOp kernel) {
  if (kernel.getTypeParams())
    return kernel.emitError("a kernel in core form has no type parameters");
  for (auto [i, type] : llvm::enumerate(kernel.getArgumentTypes())) {
    if (!isCoreScalar(type) && !isCoreBuffer(type))
      return kernel.emitError("argument ")
             << i << " has type " << type << ", which core form does not allow";
    if (!getSlot(kernel, i))
      return kernel.emitError("argument ")
             << i << " needs a '" << SarekDialect::kSlot << "' in core form";
  }
  return failure(kernel.getRegion()
                     .walk<WalkOrder::PreOrder>([](Operation *op) {
                       return WalkResult(verifyCoreOp(op));
                     })
                     .wasInterrupted());
}

bool hasSlots(KernelOp kernel) {
  return kernel.getNumArguments() != 0 && getSlot(kernel, 0);
}

SlotAttr getSlot(FunctionOpInterface kernel, unsigned argument) {
  return kernel.getArgAttrOfType<SlotAttr>(argument, SarekDialect::kSlot);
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

static bool synchronizes(Operation *op, Group group) {
  std::optional<Intrinsic> intrinsic = findIntrinsic(op);
  return intrinsic && intrinsic->group == group;
}

bool synchronizesBlock(Operation *op) { return synchronizes(op, Group::Block); }

bool synchronizesWarp(Operation *op) { return synchronizes(op, Group::Warp); }

bool containsOp(Operation *root, function_ref<bool(Operation *)> predicate) {
  return root
      ->walk([&](Operation *op) {
        return predicate(op) ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

int64_t getAccessUnit(Operation *access) {
  if (isa<AtomicOp>(access))
    return 1;
  auto store = dyn_cast<StoreOp>(access);
  Value value = store ? store.getValue() : access->getResult(0);
  Value buffer = access->getOperand(store ? 1 : 0);
  return getByteSize(getElementTypeOrSelf(value)) /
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
    auto atomic = dyn_cast<AtomicOp>(user);
    use.read |= !isa<StoreOp>(user);
    use.written |= atomic ? atomic.getKind() != AtomicKind::Load
                          : !isa<LoadOp, memref::PrefetchOp>(user);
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
