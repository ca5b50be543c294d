// Syntax and verifiers of arrays, atomics and the accesses of core form.

#include "Syntax.h"
#include "sarek/Dialect/Generics.h"
#include "sarek/Dialect/Layout.h"

namespace sarek {

static LogicalResult verifyArray(Operation *op, MemRefType type) {
  if (!isData(type.getElementType()))
    return op->emitOpError("cannot hold ") << type.getElementType();
  if (!type.getLayout().isIdentity())
    return op->emitOpError("needs the identity layout");
  return success();
}

LogicalResult SharedOp::verify() {
  if (!isSharedMemory(getType()))
    return emitOpError("needs the memory space #gpu.address_space<workgroup>");
  if (getSizes().size() != getType().getNumDynamicDims())
    return emitOpError("needs one operand for each dynamic size");
  return verifyArray(*this, getType());
}

LogicalResult LocalOp::verify() {
  if (isSharedMemory(getType()))
    return emitOpError("cannot lie in shared memory; use 'sarek.shared'");
  return verifyArray(*this, getType());
}

static size_t getValueCount(AtomicKind kind) {
  if (kind == AtomicKind::Load)
    return 0;
  return kind == AtomicKind::Cas ? 2 : 1;
}

ParseResult AtomicOp::parse(OpAsmParser &parser, OperationState &state) {
  AtomicKind kind{};
  OpAsmParser::UnresolvedOperand buffer;
  SmallVector<OpAsmParser::UnresolvedOperand> indices, values;
  SmallVector<Type> indexTypes;
  MemRefType type;
  SMLoc loc = parser.getCurrentLocation();
  if (parseEnum(parser, kind, "an atomic operation") ||
      parser.parseOperand(buffer) || parser.parseLSquare() ||
      parseSubscripts(parser, indices, indexTypes) || parser.parseRSquare() ||
      parser.parseTrailingOperandList(values) ||
      parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseColonType(type) ||
      parser.resolveOperand(buffer, type, state.operands) ||
      parser.resolveOperands(indices, indexTypes, loc, state.operands) ||
      parser.resolveOperands(values, type.getElementType(), state.operands))
    return failure();
  auto &properties = state.getOrAddProperties<Properties>();
  properties.kind = AtomicKindAttr::get(parser.getContext(), kind);
  properties.operandSegmentSizes = {1, static_cast<int32_t>(indices.size()),
                                    static_cast<int32_t>(values.size())};
  if (kind != AtomicKind::Store)
    state.addTypes(type.getElementType());
  return success();
}

void AtomicOp::print(OpAsmPrinter &printer) {
  printer << ' ' << stringifyEnum(getKind()) << ' ' << getBuffer() << '[';
  printSubscripts(printer, getIndices());
  printer << ']';
  for (Value value : getValues())
    printer << ", " << value;
  printer.printOptionalAttrDict((*this)->getAttrs(), getAttributeNames());
  printer << " : " << getBuffer().getType();
}

LogicalResult AtomicOp::verify() {
  MemRefType buffer = getBuffer().getType();
  Type element = buffer.getElementType();
  if (std::ssize(getIndices()) != buffer.getRank())
    return emitOpError("needs ")
           << buffer.getRank() << " indices, but has " << getIndices().size();
  if (getValues().size() != getValueCount(getKind()))
    return emitOpError("of kind '")
           << stringifyEnum(getKind()) << "' takes " << getValueCount(getKind())
           << " values, but has " << getValues().size();
  if (static_cast<bool>(getOld()) == (getKind() == AtomicKind::Store))
    return emitOpError("has a result unless it is a store");
  for (Value value : llvm::concat<Value>(getValues(), (*this)->getResults()))
    if (value.getType() != element)
      return emitOpError("needs values of type ") << element;

  bool integersOnly =
      llvm::is_contained({AtomicKind::UMin, AtomicKind::UMax, AtomicKind::And,
                          AtomicKind::Or, AtomicKind::Xor},
                         getKind());
  if (!satisfies(element,
                 integersOnly ? Constraint::Integer : Constraint::Number,
                 *this) ||
      (isScalar(element) && getBitWidth(element) < 32))
    return emitOpError("of kind '")
           << stringifyEnum(getKind()) << "' needs "
           << (integersOnly ? "integers" : "integers or floats")
           << " of 32 or 64 bits, not " << element;
  return success();
}

static LogicalResult verifyAccess(Operation *op, MemRefType buffer, Type value,
                                  Type index, Value mask) {
  Type scalar = getElementTypeOrSelf(value);
  Type element = buffer.getElementType();
  bool isPair =
      scalar.isInteger(32) && isScalar(element) && getBitWidth(element) == 16;
  if (!isScalar(scalar) ||
      (scalar != element && !element.isInteger(8) && !isPair))
    return op->emitOpError("cannot access ") << buffer << " as " << value;
  auto vector = dyn_cast<VectorType>(value);
  auto fits = [&](Type type) {
    auto lanes = dyn_cast_or_null<VectorType>(type);
    return !lanes || (vector && lanes.getShape() == vector.getShape());
  };
  if (!fits(index) || !fits(mask ? mask.getType() : Type()))
    return op->emitOpError("needs as many indices and mask bits as values");
  return success();
}

LogicalResult LoadOp::verify() {
  return verifyAccess(*this, getBuffer().getType(), getType(),
                      getIndex().getType(), getMask());
}

LogicalResult StoreOp::verify() {
  return verifyAccess(*this, getBuffer().getType(), getValue().getType(),
                      getIndex().getType(), getMask());
}

LogicalResult TableOp::verify() {
  ShapedType values = getValues().getShapedType();
  if (!isa<DenseIntOrFPElementsAttr>(getValues()) ||
      values.getShape() != getType().getShape() ||
      values.getElementType() != getType().getElementType())
    return emitOpError("needs dense values of its result's shape and type");
  return verifyArray(*this, getType());
}

} // namespace sarek
