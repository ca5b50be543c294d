// The type of tiles, and the verifiers and builders of their ops.

#include "Syntax.h"
#include "mlir/IR/DialectImplementation.h"
#include "sarek/Dialect/Generics.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Dialect/Tiles.h"

namespace sarek {

Type TileType::parse(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  SmallVector<int64_t> shape;
  Type element;
  if (parseShape(parser, 2, "a tile has two sizes, as in '<64x32xf32>'", shape,
                 element))
    return {};
  return parser.getChecked<TileType>(loc, parser.getContext(), shape[0],
                                     shape[1], element);
}

void TileType::print(AsmPrinter &printer) const {
  printer << '<' << getRows() << 'x' << getColumns() << 'x' << getElement()
          << '>';
}

LogicalResult TileType::verify(function_ref<InFlightDiagnostic()> error,
                               int64_t rows, int64_t columns, Type element) {
  if (rows < 1 || columns < 1 || rows > kMaxTileElements / columns)
    return error() << "a tile cannot be " << rows << " x " << columns
                   << "; it has from 1 to " << kMaxTileElements << " elements";
  if (!isa<VarType>(element) && (!isScalar(element) || element.isIndex()))
    return error() << "a tile cannot hold " << element
                   << "; it holds i1, or integers or floats of up to 64 bits";
  return success();
}

Type TileType::getValueType() const { return toSignless(getElement()); }

ParseResult
parseFillType(OpAsmParser &, Type view,
              const std::optional<OpAsmParser::UnresolvedOperand> &fill,
              Type &type) {
  if (fill)
    type = getElementTypeOrSelf(view);
  return success();
}

static LogicalResult verifyElement(Operation *op, Value array, TileType tile) {
  if (getElementTypeOrSelf(array) == tile.getValueType())
    return success();
  return op->emitOpError("needs a tile of the array's type ")
         << getElementTypeOrSelf(array) << ", not of " << tile.getElement();
}

static LogicalResult verifyFill(Operation *op, Value fill, TileType tile) {
  if (fill && fill.getType() != tile.getValueType())
    return op->emitOpError("needs a fill value of type ")
           << tile.getValueType();
  return success();
}

LogicalResult TileLoadOp::verify() {
  return success(succeeded(verifyElement(*this, getView(), getType())) &&
                 succeeded(verifyFill(*this, getFill(), getType())));
}

LogicalResult TileStoreOp::verify() {
  return verifyElement(*this, getView(), getValue().getType());
}

LogicalResult TileReadOp::verify() {
  return success(succeeded(verifyElement(*this, getBuffer(), getType())) &&
                 succeeded(verifyFill(*this, getFill(), getType())));
}

LogicalResult TileWriteOp::verify() {
  return verifyElement(*this, getBuffer(), getValue().getType());
}

Values TileFullOp::expand(Emitter &b) {
  return {mapTiles(b, getType(), {}, [&](ValueRange) { return getValue(); })};
}

static LogicalResult verifyAxis(Operation *op, uint32_t axis) {
  if (axis > 1)
    return op->emitOpError("needs the axis 0 or 1");
  return success();
}

LogicalResult TileIotaOp::verify() {
  Type element = getType().getElement();
  if (!element.isInteger(32) && !element.isInteger(64))
    return emitOpError("gives integers of 32 or 64 bits, not ") << element;
  return verifyAxis(*this, getAxis());
}

LogicalResult TileMapOp::verify() {
  if (getBody()->getNumArguments() != getInputs().size())
    return emitOpError("needs one argument of its region for each input");
  for (auto [input, argument] :
       llvm::zip(getInputs(), getBody()->getArguments())) {
    TileType type = getTileType(input);
    if (argument.getType() != type.getValueType())
      return emitOpError("needs an argument of type ")
             << type.getValueType() << " for " << type;
    for (int axis : {0, 1})
      if (type.getSize(axis) != 1 &&
          type.getSize(axis) != getType().getSize(axis))
        return emitOpError("cannot broadcast ")
               << type << " to " << getType()
               << "; each size must be the result's, or 1";
  }
  return success();
}

static LogicalResult verifyResult(Operation *op, TileType expected) {
  if (op->getResult(0).getType() == expected)
    return success();
  return op->emitOpError("gives ")
         << expected << ", not " << op->getResult(0).getType();
}

LogicalResult TileTransposeOp::verify() {
  return verifyResult(*this, getValue().getType().transposed());
}

Type getSumType(Type element) {
  if (element.isInteger(8))
    return IntegerType::get(element.getContext(), 32);
  if (!isa<FloatType>(element))
    return {};
  return element.isF64() ? element : Float32Type::get(element.getContext());
}

LogicalResult TileMatmulOp::verify() {
  TileType lhs = getLhs().getType(), rhs = getRhs().getType();
  if (lhs.getColumns() != rhs.getRows() ||
      getType().getRows() != lhs.getRows() ||
      getType().getColumns() != rhs.getColumns())
    return emitOpError("needs tiles of the shapes M x K, K x N and M x N, not ")
           << lhs << ", " << rhs << " and " << getType();
  // The types of a generic function are checked once they are known.
  if (llvm::any_of(getOperandTypes(), hasTypeVariable))
    return success();
  Type sum = getSumType(lhs.getElement());
  if (!sum || lhs.getValueType() != rhs.getValueType())
    return emitOpError("cannot multiply ")
           << lhs.getElement() << " by " << rhs.getElement()
           << "; both must be f16, bf16, f32, f64 or integers of 8 bits";
  if (getType().getValueType() != sum)
    return emitOpError("sums products of ")
           << lhs.getElement() << " in " << sum << ", not in "
           << getType().getElement();
  return success();
}

LogicalResult TileReduceOp::verify() {
  if (failed(verifyAxis(*this, getAxis())))
    return failure();
  return verifyResult(*this, getValue().getType().withSize(getAxis(), 1));
}

SmallVector<OpOperand *> getTileInputs(Operation *op) {
  SmallVector<OpOperand *> inputs(
      llvm::make_pointer_range(op->getOpOperands()));
  for (Region &region : op->getRegions())
    region.walk([&](Operation *inner) {
      for (OpOperand &operand : inner->getOpOperands())
        if (!region.isAncestor(operand.get().getParentRegion()))
          inputs.push_back(&operand);
    });
  return inputs;
}

Value mapTiles(Emitter &b, TileType result, ValueRange inputs,
               function_ref<Value(ValueRange)> compute) {
  auto map = TileMapOp::create(b, result, inputs);
  OpBuilder::InsertionGuard guard(b);
  Block *body = b.createBlock(&map.getRegion());
  for (Value input : inputs)
    body->addArgument(getTileType(input).getValueType(), b.getLoc());
  YieldOp::create(b, compute(body->getArguments()));
  return map;
}

TileWindow TileWindow::of(ValueRange all) {
  return {all[0],           all[1],           {all[2], all[3]},
          {all[4], all[5]}, {all[6], all[7]}, all[8]};
}

TileWindow TileWindow::transposed() const {
  TileWindow other = *this;
  for (auto *pair : {&other.sizes, &other.strides, &other.origin})
    std::ranges::reverse(*pair);
  return other;
}

Values TileWindow::getOperands() const {
  return {buffer,     offset,    sizes[0],  sizes[1], strides[0],
          strides[1], origin[0], origin[1], valid};
}

void TileWindow::assignTo(Operation *access) const {
  Values operands = getOperands();
  access->setOperands(0, operands.size(), operands);
}

Value readTile(Emitter &b, TileType type, const TileWindow &window,
               Value fill) {
  Values operands = window.getOperands();
  operands.push_back(fill);
  return TileReadOp::create(b, TypeRange(type), operands);
}

void writeTile(Emitter &b, Value tile, const TileWindow &window) {
  Values operands = window.getOperands();
  operands.push_back(tile);
  TileWriteOp::create(b, TypeRange(), operands);
}

LogicalResult InstructionOp::verify() {
  if (getTied() != 0 &&
      (getTied() != getNumResults() || getTied() > getNumOperands() ||
       getResultTypes() != getInputs().take_front(getTied()).getTypes()))
    return emitOpError("needs one tied input of each result's type, or none");
  return success();
}

void InstructionOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  if (getPure())
    return;
  effects.emplace_back(MemoryEffects::Read::get());
  effects.emplace_back(MemoryEffects::Write::get());
}

} // namespace sarek
