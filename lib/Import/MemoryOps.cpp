// Lowers the ways in which gpu code makes, copies and updates arrays.

#include "Steps.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Expansions.h"
#include "sarek/Dialect/Layout.h"

namespace sarek::import {

static Value updateAtomically(Emitter &b, Value buffer, ValueRange indices,
                              function_ref<Value(Value)> update) {
  Value now = AtomicOp::create(b, getElementTypeOrSelf(buffer),
                               AtomicKind::Load, buffer, indices, ValueRange())
                  .getOld();
  return updateWithCas(b, buffer, indices, now, update);
}

static Replacement lowerAtomic(Emitter &b, memref::AtomicRMWOp op) {
  using Kind = arith::AtomicRMWKind;
  if (!llvm::is_contained(
          {Kind::mulf, Kind::muli, Kind::maximumf, Kind::minimumf},
          op.getKind()))
    return std::nullopt;
  return Values{
      updateAtomically(b, op.getMemref(), op.getIndices(), [&](Value old) {
        return arith::getReductionOp(op.getKind(), b, b.getLoc(), old,
                                     op.getValue());
      })};
}

static Values lowerAtomic(Emitter &b, memref::GenericAtomicRMWOp op) {
  return {updateAtomically(b, op.getMemref(), op.getIndices(), [&](Value old) {
    return cloneBlock(b, op.body().front(), old).front();
  })};
}

static Replacement lowerCopy(Emitter &b, memref::CopyOp op) {
  Value source = op.getSource(), target = op.getTarget();
  if (!isa<MemRefType>(source.getType()) || !isa<MemRefType>(target.getType()))
    return std::nullopt;
  Values sizes(getValueOrCreateConstantIndexOp(
      b, b.getLoc(), memref::getMixedSizes(b, b.getLoc(), source)));
  Values zeros(sizes.size(), b.constant(b.getIndexType(), 0));
  Values ones(sizes.size(), b.constant(b.getIndexType(), 1));
  scf::buildLoopNest(b, b.getLoc(), zeros, sizes, ones,
                     [&](OpBuilder &inner, Location loc, ValueRange at) {
                       memref::StoreOp::create(
                           inner, loc,
                           memref::LoadOp::create(inner, loc, source, at),
                           target, at);
                     });
  return Values();
}

static Replacement lowerMemoryOp(Emitter &b, Operation *op) {
  if (isa<memref::AllocOp, memref::AllocaOp>(op)) {
    auto type = cast<MemRefType>(op->getResult(0).getType());
    if (isSharedMemory(type) && type.getLayout().isIdentity())
      return Values{SharedOp::create(b, type, op->getOperands())};
    // A heap's array that outlives its function or trip cannot be a local one.
    if (isa<memref::AllocOp>(op) && type.hasStaticShape() &&
        llvm::none_of(op->getUsers(), [](Operation *user) {
          return isa<ReturnOp>(user) || user->hasTrait<OpTrait::IsTerminator>();
        }))
      return Values{LocalOp::create(b, type)};
  }
  if (isa<memref::DeallocOp>(op))
    return Values();
  if (isa<memref::AssumeAlignmentOp, memref::DistinctObjectsOp>(op) ||
      (isa<memref::MemorySpaceCastOp>(op) &&
       op->getOperandTypes() == op->getResultTypes()))
    return Values(op->getOperands());
  if (auto atomic = dyn_cast<memref::AtomicRMWOp>(op))
    return lowerAtomic(b, atomic);
  if (auto atomic = dyn_cast<memref::GenericAtomicRMWOp>(op))
    return lowerAtomic(b, atomic);
  if (auto copy = dyn_cast<memref::CopyOp>(op))
    return lowerCopy(b, copy);
  return std::nullopt;
}

namespace {
/// A part of the dynamic shared memory, as an array of its own.
struct Part {
  int64_t begin, end;
  Value array;
};
} // namespace

static LogicalResult replaceView(Operation *user, Emitter &start,
                                 SmallVectorImpl<Part> &parts) {
  auto view = dyn_cast<memref::ViewOp>(user);
  std::optional<int64_t> begin =
      view ? getConstant(view.getByteShift()) : std::nullopt;
  if (!begin || !view.getType().hasStaticShape() ||
      !isScalar(view.getType().getElementType()))
    return user->emitError("'")
           << user->getName()
           << "' cannot take dynamic shared memory; only a 'memref.view' of "
              "numbers can, with a static shape and a constant offset";
  MemRefType type = view.getType();
  int64_t end =
      *begin + type.getNumElements() * getByteSize(type.getElementType());
  auto *met = llvm::find_if(parts, [&](const Part &other) {
    return other.begin < end && *begin < other.end;
  });
  if (met == parts.end()) {
    start.setLoc(view.getLoc());
    met = &parts.emplace_back(
        Part{*begin, end, SharedOp::create(start, type, ValueRange())});
  }
  if (met->begin != *begin || met->array.getType() != type) {
    InFlightDiagnostic error = view.emitError(
        "views of dynamic shared memory must be the same, or not overlap");
    error.attachNote(met->array.getLoc()) << "the other view is here";
    return error;
  }
  replaceOp(view, {met->array});
  return success();
}

/// Globals and the dynamic memory are one for the block, wherever it is asked
/// for. Each call of a helper would have its own.
static LogicalResult declareBlockArrays(KernelOp kernel) {
  Emitter start(kernel);
  start.setInsertionPointToStart(kernel.getBody());
  // Gives the emitter a place that is never erased.
  Operation *anchor = start.undef(start.getI1Type()).getDefiningOp();
  start.setInsertionPoint(anchor);
  DenseMap<Attribute, Value> globals;
  for (auto use : collectOps<memref::GetGlobalOp>(kernel)) {
    if (!isSharedMemory(use.getType()))
      continue;
    Value &array = globals[use.getNameAttr()];
    start.setLoc(use.getLoc());
    if (!array)
      array = SharedOp::create(start, use.getType(), ValueRange());
    replaceOp(use, array);
  }
  SmallVector<Part> parts;
  for (auto memory : collectOps<gpu::DynamicSharedMemoryOp>(kernel)) {
    SmallVector<Operation *> users(memory->getUsers());
    for (Operation *user : llvm::reverse(users))
      if (failed(replaceView(user, start, parts)))
        return failure();
    memory.erase();
  }
  anchor->erase();
  return success();
}

LogicalResult lowerMemoryOps(Operation *function) {
  rewriteOps(function, lowerMemoryOp);
  auto kernel = dyn_cast<KernelOp>(function);
  return kernel ? declareBlockArrays(kernel) : success();
}

} // namespace sarek::import
