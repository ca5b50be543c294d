// Lowers what is left of the dialect in a `gpu.module` to portable dialects.

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "sarek/Conversion/Passes.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Expansions.h"

namespace sarek {
#define GEN_PASS_DEF_CONVERTSAREKTOMEMREFPASS
#include "sarek/Conversion/Passes.h.inc"

static Value placeArray(Emitter &b, Operation *array, gpu::GPUFuncOp function) {
  auto type = cast<MemRefType>(array->getResult(0).getType());
  if (isa<SharedOp>(array))
    return function.addWorkgroupAttribution(type, array->getLoc());
  if (isa<LocalOp>(array))
    return function.addPrivateAttribution(
        MemRefType::Builder(type).setMemorySpace(gpu::AddressSpaceAttr::get(
            b.getContext(), gpu::AddressSpace::Private)),
        array->getLoc());
  Emitter outside(function);
  SymbolTable symbols(function->getParentOp());
  auto table = memref::GlobalOp::create(
      outside, "table", b.getStringAttr("private"), type,
      cast<TableOp>(array).getValues(), /*constant=*/true, IntegerAttr());
  return memref::GetGlobalOp::create(b, type, symbols.insert(table));
}

/// A memref of `type`, and the indices in it, for an access to a buffer.
static std::pair<Value, Values> locate(Emitter &b, Value buffer, Value index,
                                       Type type) {
  index = b.resize(index, b.getIndexType(), /*isSigned=*/true);
  auto bytes = cast<MemRefType>(buffer.getType());
  if (bytes.getElementType() == type)
    return {buffer, {index}};
  return {memref::ViewOp::create(b, bytes.clone({}, type), buffer, index,
                                 ValueRange()),
          {}};
}

static std::optional<arith::AtomicRMWKind> getUpstreamKind(AtomicKind kind,
                                                           bool real) {
  using Kind = arith::AtomicRMWKind;
  switch (kind) {
  case AtomicKind::Add:
    return real ? Kind::addf : Kind::addi;
  case AtomicKind::Min:
    return real ? Kind::minnumf : Kind::mins;
  case AtomicKind::Max:
    return real ? Kind::maxnumf : Kind::maxs;
  case AtomicKind::UMin:
    return Kind::minu;
  case AtomicKind::UMax:
    return Kind::maxu;
  case AtomicKind::And:
    return Kind::andi;
  case AtomicKind::Or:
    return Kind::ori;
  case AtomicKind::Xor:
    return Kind::xori;
  case AtomicKind::Exch:
  case AtomicKind::Store:
    return Kind::assign;
  default:
    return std::nullopt;
  }
}

static Value lowerAtomic(Emitter &b, AtomicOp op) {
  Value buffer = op->getOperand(0);
  Type type = getElementTypeOrSelf(buffer);
  Values indices = locate(b, buffer, op.getIndices().front(), type).second;
  if (auto kind = getUpstreamKind(op.getKind(), isa<FloatType>(type)))
    return memref::AtomicRMWOp::create(b, *kind, op.getValues().front(), buffer,
                                       indices);
  auto update = memref::GenericAtomicRMWOp::create(b, buffer, indices);
  b.setInsertionPointToEnd(&update.body().front());
  memref::AtomicYieldOp::create(
      b,
      applyAtomic(b, op.getKind(), update.getCurrentValue(), op.getValues()));
  return update;
}

static Value orOverWarp(Emitter &b, Value value) {
  return gpu::SubgroupReduceOp::create(b, value, gpu::AllReduceOperation::OR,
                                       /*uniform=*/false);
}

static Value lowerValue(Emitter &b, Operation *op, gpu::GPUFuncOp function) {
  if (isa<ArrayOpInterface>(op))
    return placeArray(b, op, function);
  if (auto load = dyn_cast<LoadOp>(op)) {
    auto [memref, indices] =
        locate(b, load.getBuffer(), load.getIndex(), load.getType());
    return memref::LoadOp::create(b, memref, indices);
  }
  if (auto atomic = dyn_cast<AtomicOp>(op))
    return lowerAtomic(b, atomic);
  if (auto vote = dyn_cast<VoteOp>(op)) {
    bool isAny = vote.getKind() == VoteKind::Any;
    Value objects = isAny ? vote.getCondition() : b.bitNot(vote.getCondition());
    return b.compare(isAny ? Predicate::ne : Predicate::eq,
                     orOverWarp(b, b.resize(objects, b.getI32Type(), false)),
                     0);
  }
  if (auto ballot = dyn_cast<BallotOp>(op)) {
    Value lane = b.resize(gpu::LaneIdOp::create(b, IntegerAttr()),
                          b.getI64Type(), false);
    Value bit = b.resize(ballot.getCondition(), b.getI64Type(), false);
    return orOverWarp(b, arith::ShLIOp::create(b, bit, lane));
  }
  return dropPromise(b, op);
}

static LogicalResult lower(Operation *op, gpu::GPUFuncOp function) {
  Emitter b(op);
  if (auto store = dyn_cast<StoreOp>(op)) {
    auto [memref, indices] = locate(b, store.getBuffer(), store.getIndex(),
                                    store.getValue().getType());
    memref::StoreOp::create(b, store.getValue(), memref, indices);
  } else if (isa<FenceOp>(op)) {
    LLVM::FenceOp::create(b, LLVM::AtomicOrdering::seq_cst);
  } else if (isa<WarpBarrierOp>(op)) {
    LLVM::FenceOp::create(b, LLVM::AtomicOrdering::seq_cst);
    orOverWarp(b, b.i32(0));
    LLVM::FenceOp::create(b, LLVM::AtomicOrdering::seq_cst);
  } else if (Value result = lowerValue(b, op, function)) {
    for (Value old : op->getResults())
      old.replaceAllUsesWith(result);
  } else {
    return op->emitOpError("must be lowered before this pass");
  }
  op->erase();
  return success();
}

namespace {
struct ConvertSarekToMemRefPass
    : impl::ConvertSarekToMemRefPassBase<ConvertSarekToMemRefPass> {
  void runOnOperation() override {
    if (!getOperation().getName().starts_with("sarek_kernels"))
      return;
    if (failed(requireCoreForm(getOperation())))
      return signalPassFailure();
    for (gpu::GPUFuncOp function : collectOps<gpu::GPUFuncOp>(getOperation())) {
      if (function.getNumArguments() != 0 && getSlot(function, 0))
        function.removeArgAttrsAttr();
      WalkResult walked = function.getBody().walk([&](Operation *op) {
        return isa<SarekDialect>(op->getDialect())
                   ? WalkResult(lower(op, function))
                   : WalkResult::advance();
      });
      if (walked.wasInterrupted())
        return signalPassFailure();
    }
  }
};
} // namespace

} // namespace sarek
