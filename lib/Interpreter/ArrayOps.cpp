// Shared and local arrays, and constant tables.

#include "Decoder.h"
#include "sarek/Dialect/Layout.h"
#include "llvm/Support/FormatVariadic.h"

namespace sarek::interpreter {

static constexpr uint64_t kMaxArrayMebibytes = 64;

static constexpr uint64_t kTooLarge = (kMaxArrayMebibytes << 20) + 1;

/// At most `kTooLarge`, which a negative size gives too.
static uint64_t countBytes(ArrayRef<int64_t> shape, int64_t elementBytes) {
  uint64_t bytes = elementBytes;
  for (int64_t size : shape) {
    if (size < 0)
      return kTooLarge;
    bytes = llvm::SaturatingMultiply<uint64_t>(bytes, size);
  }
  return std::min(bytes, kTooLarge);
}

static std::string describeBadShape(ArrayRef<int64_t> shape) {
  return llvm::formatv("an array needs sizes that are not negative, and may "
                       "hold {0} MiB, but this one is {1:$[ x ]}",
                       kMaxArrayMebibytes, llvm::iterator_range(shape));
}

static void makeUndefined(Array &array, Array::Space space, Operation *origin,
                          uint64_t bytes) {
  array.space = space;
  array.watched = space == Array::Shared;
  array.origin = origin;
  array.bytes.resize(bytes);
  array.defined.assign(bytes, 0);
}

static void emitShared(Decoder &decoder, SharedOp op) {
  auto type = cast<MemRefType>(decoder.typeOf(op));
  Builder builder(op);
  decoder.emit([site = decoder.makeSite(), result = decoder[op],
                elementBytes = getByteSize(type.getElementType()),
                sizes = decoder.materialize(getMixedValues(
                    type.getShape(), op.getSizes(), builder))](Thread &thread) {
    SmallVector<int64_t> shape;
    for (Register size : sizes)
      shape.push_back(int64_t(thread[size]));
    uint64_t bytes = countBytes(shape, elementBytes);
    Machine &machine = thread.machine;
    if (bytes == kTooLarge)
      return machine.abort(thread, describeBadShape(shape));
    Array &array = machine.sharedArrays[thread.identifyCallChain(site)];
    if (!array.origin)
      makeUndefined(array, Array::Shared, thread.getOp(), bytes);
    if (array.bytes.size() != bytes)
      return machine.abort(thread, "a shared array must have the same size in "
                                   "every thread and each time its op runs");
    thread.getMemRef(result).cover(array, shape);
  });
}

static void emitLocal(Decoder &decoder, Value result) {
  auto type = cast<MemRefType>(decoder.typeOf(result));
  if (!type.hasStaticShape() || !type.getLayout().isIdentity() ||
      isSharedMemory(type))
    return decoder.fail("a private array needs a static shape and the identity "
                        "layout, and cannot lie in shared memory");
  ArrayRef<int64_t> shape = type.getShape();
  uint64_t bytes = countBytes(shape, getByteSize(type.getElementType()));
  if (bytes == kTooLarge)
    return decoder.fail(describeBadShape(shape));
  decoder.emit([site = decoder.makeSite(), target = decoder[result], shape,
                bytes](Thread &thread) {
    Array &array = thread.getLocalArray(site);
    makeUndefined(array, Array::Local, thread.getOp(), bytes);
    thread.getMemRef(target).cover(array, shape);
  });
}

static std::vector<std::byte> encodeTable(DenseElementsAttr values) {
  std::vector<std::byte> bytes;
  auto append = [&](Attribute number) {
    Bits bits = toBits(number);
    bytes.insert(bytes.end(), asBytes(&bits),
                 asBytes(&bits) +
                     getByteSize(cast<TypedAttr>(number).getType()));
  };
  for (Attribute value : values.getValues<Attribute>()) {
    if (auto parts = dyn_cast<ArrayAttr>(value))
      llvm::for_each(parts, append);
    else
      append(value);
  }
  return bytes;
}

static void emitTable(Decoder &decoder, memref::GetGlobalOp op) {
  auto global =
      cast<memref::GlobalOp>(decoder.program.calls.lookUp(op.getName()));
  auto values =
      dyn_cast_or_null<DenseIntOrFPElementsAttr>(global.getConstantInitValue());
  MemRefType type = op.getType();
  if (!values || !type.getLayout().isIdentity())
    return decoder.fail("global '" + op.getName() +
                        "' must be constant, with dense values and the "
                        "identity layout");
  ArrayRef<int64_t> shape = type.getShape();
  if (countBytes(shape, getByteSize(type.getElementType())) == kTooLarge)
    return decoder.fail(describeBadShape(shape));
  Array &array = decoder.program.tables[global];
  if (!array.origin)
    array = {Array::Constant, false, global, encodeTable(values), {}};
  decoder.emit([&array, shape, result = decoder[op]](Thread &thread) {
    thread.getMemRef(result).cover(array, shape);
  });
}

bool decodeArray(Decoder &decoder, Operation *op) {
  if (auto shared = dyn_cast<SharedOp>(op))
    emitShared(decoder, shared);
  else if (isa<LocalOp, memref::AllocaOp>(op))
    emitLocal(decoder, op->getResult(0));
  else if (auto table = dyn_cast<memref::GetGlobalOp>(op))
    emitTable(decoder, table);
  else
    return false;
  return true;
}

} // namespace sarek::interpreter
