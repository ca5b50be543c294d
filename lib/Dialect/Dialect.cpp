// Registers the dialect, and checks its attributes on other dialects' ops.

#include "Syntax.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/DialectImplementation.h"
#include "sarek/Dialect/Launch.h"
#include "sarek/Dialect/Tiles.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace sarek;

#include "sarek/Dialect/Dialect.cpp.inc"
#include "sarek/Dialect/Enums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "sarek/Dialect/Attributes.cpp.inc"
#define GET_OP_CLASSES
#include "sarek/Dialect/Ops.cpp.inc"

void SarekDialect::initialize() {
  attachUpstreamModels();
  registerAttributes();
  registerBytecodeVersion();
  registerTypes();
  addOperations<
#define GET_OP_LIST
#include "sarek/Dialect/Ops.cpp.inc"
      >();
}

void SarekDialect::registerAttributes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "sarek/Dialect/Attributes.cpp.inc"
      >();
}

void sarek::registerInputDialects(DialectRegistry &registry) {
  registry.insert<SarekDialect, arith::ArithDialect, complex::ComplexDialect,
                  func::FuncDialect, gpu::GPUDialect, math::MathDialect,
                  memref::MemRefDialect, scf::SCFDialect, ub::UBDialect>();
}

Operation *SarekDialect::materializeConstant(OpBuilder &builder,
                                             Attribute value, Type type,
                                             Location loc) {
  return arith::ConstantOp::materialize(builder, value, type, loc);
}

LogicalResult SarekDialect::verifyOperationAttribute(Operation *op,
                                                     NamedAttribute attribute) {
  StringAttr name = attribute.getName();
  if ((name == kSites && isa<ArrayAttr>(attribute.getValue())) ||
      name == kTiledAttribute || name == kTileGridAttribute ||
      isLaunchAttribute(op, attribute))
    return success();
  if (name == kGridAttribute || name == kUserBlockAttribute ||
      name == kMergedAttribute)
    return op->emitError("the attribute ")
           << name
           << " needs three positive sizes, as in 'array<i32: 4, 1, 1>'";
  if (name == kPlanAttribute || name == kSites)
    return op->emitError("the attribute ")
           << name << " needs " << (name == kSites ? "an array" : "a string");
  if (name != kUnroll)
    return op->emitError("unknown attribute ") << name;
  if (!isa<scf::ForOp>(op))
    return op->emitError("only an 'scf.for' can be unrolled");
  auto factor = dyn_cast<IntegerAttr>(attribute.getValue());
  if (!factor || factor.getValue().getActiveBits() > 16 ||
      !factor.getValue().isStrictlyPositive() || factor.getValue().sgt(1024))
    return op->emitError("the unroll factor must be an integer from 1 to 1024");
  return success();
}

LogicalResult SarekDialect::verifyRegionArgAttribute(Operation *op, unsigned,
                                                     unsigned argIndex,
                                                     NamedAttribute attribute) {
  StringAttr name = attribute.getName();
  Attribute value = attribute.getValue();
  if (name == kUnsigned) {
    Type type = cast<FunctionOpInterface>(op).getArgumentTypes()[argIndex];
    if (isa<IntegerType>(getElementTypeOrSelf(type)))
      return success();
    return op->emitError("argument ")
           << argIndex << " is marked unsigned, but has type " << type;
  }
  if ((name == kSlot && isa<SlotAttr>(value)) ||
      ((name == kNoAlias || name == kSmallAttribute ||
        name == kAssumedAttribute) &&
       isa<UnitAttr>(value)) ||
      ((name == kAlign || name == kElementsAttribute) &&
       isa<IntegerAttr>(value)))
    return success();
  return op->emitError("argument ")
         << argIndex << " has an unknown or malformed attribute " << name;
}
