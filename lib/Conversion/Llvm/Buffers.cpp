// Lowers buffers to pointers, and their accesses to LLVM's.

#include "sarek/Conversion/LlvmLowering.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Expansions.h"
#include "sarek/Dialect/Launch.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Dialect/Rewriting.h"

namespace sarek {

using Ordering = LLVM::AtomicOrdering;

Value createGlobal(Emitter &b, FunctionOpInterface function, Operation *array,
                   unsigned addressSpace) {
  auto type = cast<MemRefType>(array->getResult(0).getType());
  auto table = dyn_cast<TableOp>(array);
  Emitter outside(function);
  // `_x` is followed by hex digits in the symbol of any kernel.
  std::string name;
  for (unsigned number = 0;; ++number) {
    name = function.getName().split('.').first.str() + "_xs" +
           std::to_string(number);
    if (!SymbolTable::lookupSymbolIn(function->getParentOp(), name))
      break;
  }
  bool hasValues = table && type.getNumElements() != 0;
  Type element = toStoredType(type.getElementType());
  auto alignment = array->getAttrOfType<IntegerAttr>(kAlignmentAttribute);
  auto global = LLVM::GlobalOp::create(
      outside,
      LLVM::LLVMArrayType::get(element,
                               std::max<int64_t>(type.getNumElements(), 1)),
      /*isConstant=*/hasValues, LLVM::Linkage::Internal, name,
      hasValues ? cast<DenseElementsAttr>(table.getValues()).bitcast(element)
                : Attribute(),
      alignment ? alignment.getInt() : kArrayAlignment, addressSpace);
  return LLVM::AddressOfOp::create(b, global);
}

namespace {

class AccessLowering {
public:
  AccessLowering(Operation *op, Value pointer, Type element,
                 const MemoryModel &model)
      : b(op), pointer(pointer), element(element),
        isWideAligned(model.concurrentThreads),
        scope(
            cast<LLVM::LLVMPointerType>(pointer.getType()).getAddressSpace() ==
                    model.globalSpace
                ? model.deviceScope
                : model.blockScope) {}

  Value lower(LoadOp op) {
    Value at = getAddress(op.getIndex(), op.getMask() != nullptr);
    Type type = op.getType();
    // LLVM 22 joins a masked load with a select on the same mask, and makes it
    // where the select is, even past a store. It does not look through a
    // freeze.
    if (isa<VectorType>(op.getIndex().getType()))
      return LLVM::FreezeOp::create(
          b,
          LLVM::masked_gather::create(b, type, at, getMask(op.getMask(), type),
                                      b.constant(type, 0), align(type)));
    if (op.getMask())
      return LLVM::FreezeOp::create(
          b, LLVM::MaskedLoadOp::create(b, type, at, op.getMask(),
                                        b.constant(type, 0), align(type)));
    return LLVM::LoadOp::create(b, type, at, align(type),
                                /*isVolatile=*/op->hasAttr(kOpaqueAttribute));
  }

  void lower(StoreOp op) {
    Value at = getAddress(op.getIndex(), op.getMask() != nullptr),
          value = op.getValue();
    Type type = value.getType();
    if (isa<VectorType>(op.getIndex().getType()))
      LLVM::masked_scatter::create(b, value, at, getMask(op.getMask(), type),
                                   align(type));
    else if (op.getMask())
      LLVM::MaskedStoreOp::create(b, value, at, op.getMask(), align(type));
    else
      LLVM::StoreOp::create(b, value, at, align(type));
  }

  void lowerStreaming(StoreOp op) {
    isWideAligned = true;
    LLVM::StoreOp::create(b, op.getValue(), getAddress(op.getIndex(), false),
                          std::min(align(op.getValue().getType()), 64U),
                          /*isVolatile=*/false, /*isNonTemporal=*/true);
  }

  void lower(memref::PrefetchOp op) {
    Value index = b.resize(op.getIndices().front(), b.getI64Type(), true);
    LLVM::Prefetch::create(b, getAddress(index, /*mayBeOutside=*/true),
                           op.getIsWrite(), op.getLocalityHint(), /*cache=*/1);
  }

  Value lower(AddressOp op) {
    return LLVM::PtrToIntOp::create(
        b, op.getType(), getAddress(op.getIndex(), /*mayBeOutside=*/true));
  }

  Value lower(AtomicOp op) {
    Value at = getAddress(op.getIndices().front(), false);
    AtomicKind kind = op.getKind();
    ValueRange values = op.getValues();
    Ordering ordering = Ordering::monotonic;
    if (kind == AtomicKind::Load)
      return LLVM::LoadOp::create(b, element, at, align(element), false, false,
                                  false, false, ordering, scope);
    if (kind == AtomicKind::Store) {
      LLVM::StoreOp::create(b, values.front(), at, align(element), false, false,
                            false, ordering, scope);
      return {};
    }
    if (kind == AtomicKind::Cas)
      return compareAndSwap(at, values[0], values[1]);
    return LLVM::AtomicRMWOp::create(b, getOperation(kind), at, values.front(),
                                     ordering, scope, align(element));
  }

private:
  unsigned align(Type type) const {
    auto vector = dyn_cast<VectorType>(type);
    return getByteSize(getElementTypeOrSelf(type)) *
           (vector && isWideAligned ? vector.getNumElements() : 1);
  }

  Value getMask(Value mask, Type type) {
    return mask ? mask
                : b.constant(cast<VectorType>(type).clone(b.getI1Type()), 1);
  }

  Value getAddress(Value index, bool mayBeOutside) {
    Type type = pointer.getType();
    if (auto lanes = dyn_cast<VectorType>(index.getType()))
      type = lanes.clone(type);
    return LLVM::GEPOp::create(b, type, toStoredType(element), pointer,
                               ValueRange(index),
                               mayBeOutside ? LLVM::GEPNoWrapFlags::none
                                            : LLVM::GEPNoWrapFlags::inbounds);
  }

  LLVM::AtomicBinOp getOperation(AtomicKind kind) const {
    using Operation = LLVM::AtomicBinOp;
    bool real = isa<FloatType>(element);
    switch (kind) {
    case AtomicKind::Add:
      return real ? Operation::fadd : Operation::add;
    case AtomicKind::Sub:
      return real ? Operation::fsub : Operation::sub;
    case AtomicKind::Min:
      return Operation::min;
    case AtomicKind::Max:
      return Operation::max;
    case AtomicKind::UMin:
      return Operation::umin;
    case AtomicKind::UMax:
      return Operation::umax;
    case AtomicKind::And:
      return Operation::_and;
    case AtomicKind::Or:
      return Operation::_or;
    case AtomicKind::Xor:
      return Operation::_xor;
    default:
      return Operation::xchg;
    }
  }

  /// Returns the old value.
  Value compareAndSwap(Value at, Value expected, Value wanted) {
    Type bits = b.getIntegerType(getBitWidth(element));
    Value before = b.bitcast(expected, bits);
    Value outcome = LLVM::AtomicCmpXchgOp::create(
        b, at, before, b.bitcast(wanted, bits), Ordering::monotonic,
        Ordering::monotonic, scope, align(element));
    return b.bitcast(LLVM::ExtractValueOp::create(b, outcome, 0), element);
  }

  Emitter b;
  Value pointer;
  Type element;
  /// A GPU's vectors are aligned to their size, a CPU's only to an element.
  bool isWideAligned;
  StringRef scope;
};

} // namespace

/// Leaves only the atomics that are one of LLVM's instructions.
static Replacement expandAtomic(Emitter &b, AtomicOp op,
                                const MemoryModel &model) {
  Value buffer = op.getBuffer();
  if (isPrivateAtomic(op) ||
      (buffer.getDefiningOp<SharedOp>() && !model.concurrentThreads))
    return Values(op->getNumResults(), expandPrivateAtomic(b, op));
  // LLVM's own float minimum leaves the order of zeros open.
  if (!isFloatMinOrMax(op))
    return std::nullopt;
  Type type = getElementTypeOrSelf(buffer);
  auto guess = AtomicOp::create(b, type, AtomicKind::Load, buffer,
                                op.getIndices(), ValueRange());
  return Values{expandToCas(b, op, guess.getOld())};
}

static void lowerAccesses(Value buffer, Value pointer, Type element,
                          const MemoryModel &model) {
  for (Operation *op : llvm::to_vector(buffer.getUsers())) {
    AccessLowering lowering(op, pointer, element, model);
    if (op->hasAttr(kStreamingAttribute))
      lowering.lowerStreaming(cast<StoreOp>(op));
    else if (auto store = dyn_cast<StoreOp>(op))
      lowering.lower(store);
    else if (auto prefetch = dyn_cast<memref::PrefetchOp>(op))
      lowering.lower(prefetch);
    else if (auto load = dyn_cast<LoadOp>(op))
      load.replaceAllUsesWith(lowering.lower(load));
    else if (auto address = dyn_cast<AddressOp>(op))
      address.replaceAllUsesWith(lowering.lower(address));
    else if (Value old = lowering.lower(cast<AtomicOp>(op)))
      op->getResult(0).replaceAllUsesWith(old);
    op->erase();
  }
}

/// LLVM takes `noalias` to mean that nothing else changes the memory during the
/// call, not even across a barrier or a fence.
static DictionaryAttr describePointer(FunctionOpInterface function,
                                      BlockArgument buffer, bool synchronizes) {
  Builder builder(function);
  unsigned position = buffer.getArgNumber();
  bool written = getBufferUse(buffer).written;
  NamedAttrList attributes;
  if (!written)
    attributes.set(LLVM::LLVMDialect::getReadonlyAttrName(),
                   builder.getUnitAttr());
  if (function.getArgAttr(position, SarekDialect::kNoAlias) &&
      (!written || !synchronizes))
    attributes.set(LLVM::LLVMDialect::getNoAliasAttrName(),
                   builder.getUnitAttr());
  // A load that stays inside may then leave the branches and loops around it.
  if (auto count =
          function.getArgAttrOfType<IntegerAttr>(position, kElementsAttribute);
      count && !written)
    attributes.set(
        LLVM::LLVMDialect::getDereferenceableAttrName(),
        builder.getI64IntegerAttr(count.getInt() *
                                  getByteSize(getElementTypeOrSelf(buffer))));
  if (Attribute alignment = function.getArgAttr(position, SarekDialect::kAlign))
    attributes.set(LLVM::LLVMDialect::getAlignAttrName(), alignment);
  return attributes.getDictionary(function.getContext());
}

void lowerBuffers(FunctionOpInterface function, const MemoryModel &model,
                  ArrayPlacer placeArray) {
  rewriteOps(function, [&](Emitter &b, Operation *op) {
    auto atomic = dyn_cast<AtomicOp>(op);
    return atomic ? expandAtomic(b, atomic, model) : Replacement();
  });
  Block &entry = function.front();
  bool synchronizes = containsOp<OrderingOpInterface>(function);
  // Streaming stores are not ordered with the one that reports the launch done.
  if (containsOp(function, [](Operation *op) {
        return op->hasAttr(kStreamingAttribute);
      })) {
    Emitter b(entry.getTerminator());
    FenceOp::create(b, Scope::Device);
  }
  for (BlockArgument argument : entry.getArguments()) {
    auto type = dyn_cast<MemRefType>(argument.getType());
    function.setArgAttrs(argument.getArgNumber(),
                         type
                             ? describePointer(function, argument, synchronizes)
                             : DictionaryAttr());
    if (!type)
      continue;
    // Lowering an access does not ask for the type of its buffer.
    argument.setType(
        LLVM::LLVMPointerType::get(function.getContext(), model.globalSpace));
    lowerAccesses(argument, argument, type.getElementType(), model);
  }
  function.setType(
      FunctionType::get(function.getContext(), entry.getArgumentTypes(), {}));

  Emitter b(function.getLoc(), function.getContext());
  for (Operation *array : collectOps<ArrayOpInterface>(function)) {
    b.setInsertionPointToStart(&entry);
    Value buffer = array->getResult(0);
    lowerAccesses(buffer,
                  isa<TableOp>(array)
                      ? createGlobal(b, function, array, model.globalSpace)
                      : placeArray(b, array),
                  getElementTypeOrSelf(buffer), model);
    array->erase();
  }

  for (FenceOp fence : collectOps<FenceOp>(function)) {
    b.setInsertionPoint(fence);
    if (fence.getScope() == Scope::Device)
      LLVM::FenceOp::create(b, Ordering::seq_cst, model.deviceScope);
    else if (model.concurrentThreads)
      LLVM::FenceOp::create(b, Ordering::seq_cst, model.blockScope);
    fence.erase();
  }
}

} // namespace sarek
