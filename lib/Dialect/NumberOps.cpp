// Syntax and verifiers of generic arithmetic and math functions.

#include "Syntax.h"
#include "sarek/Dialect/Generics.h"
#include "sarek/Dialect/Layout.h"

namespace sarek {

/// Checks a declared type against a constraint and the type of its values.
static LogicalResult verifyDeclared(Operation *op, Type declared, Type value,
                                    Constraint constraint,
                                    bool allowBool = false) {
  if (toSignless(declared) != value)
    return op->emitOpError("declares ")
           << declared << ", but works on " << value;
  if (satisfies(declared, constraint, op) ||
      (allowBool && declared.isSignlessInteger(1)))
    return success();
  InFlightDiagnostic error =
      op->emitOpError("needs a type that meets the constraint '")
      << stringifyEnum(constraint) << "', not " << declared;
  if (auto variable = dyn_cast<VarType>(declared))
    error.attachNote() << "declare the type parameter as '"
                       << variable.getName().getValue() << ": "
                       << stringifyEnum(constraint) << "'";
  return error;
}

LogicalResult LiteralOp::verify() {
  return verifyDeclared(*this, getTypeAttr().getValue(), getResult().getType(),
                        Constraint::Number);
}

LogicalResult BinaryOp::verify() {
  bool integersOnly = getKind() >= BinaryKind::And;
  return verifyDeclared(*this, getTypeAttr().getValue(), getResult().getType(),
                        integersOnly ? Constraint::Integer
                                     : Constraint::Number);
}

LogicalResult UnaryOp::verify() {
  bool integersOnly = getKind() >= UnaryKind::Not;
  return verifyDeclared(*this, getTypeAttr().getValue(), getResult().getType(),
                        integersOnly ? Constraint::Integer
                                     : Constraint::Number);
}

LogicalResult CompareOp::verify() {
  return verifyDeclared(*this, getTypeAttr().getValue(), getLhs().getType(),
                        Constraint::Number);
}

LogicalResult CastOp::verify() {
  if (failed(verifyDeclared(*this, getFrom(), getValue().getType(),
                            Constraint::Number, /*allowBool=*/true)))
    return failure();
  return verifyDeclared(*this, getTo(), getType(), Constraint::Number,
                        /*allowBool=*/true);
}

unsigned getArity(MathFunction function) {
  switch (function) {
  case MathFunction::Fma:
    return 3;
  case MathFunction::Atan2:
  case MathFunction::Pow:
  case MathFunction::Hypot:
  case MathFunction::Fmin:
  case MathFunction::Fmax:
  case MathFunction::Fmod:
  case MathFunction::Remainder:
  case MathFunction::Nextafter:
  case MathFunction::Copysign:
  case MathFunction::Ldexp:
    return 2;
  default:
    return 1;
  }
}

static FunctionType getMathSignature(MathFunction function, Type type) {
  Type exponent = IntegerType::get(type.getContext(), 32);
  SmallVector<Type> inputs(getArity(function), type), results{type};
  if (function == MathFunction::Ldexp)
    inputs.back() = exponent;
  if (function == MathFunction::Frexp)
    results.push_back(exponent);
  return FunctionType::get(type.getContext(), inputs, results);
}

void MathOp::build(OpBuilder &builder, OperationState &state,
                   MathFunction function, ValueRange inputs) {
  build(builder, state,
        getMathSignature(function, inputs.front().getType()).getResults(),
        function, inputs);
}

ParseResult MathOp::parse(OpAsmParser &parser, OperationState &state) {
  MathFunction function{};
  SmallVector<OpAsmParser::UnresolvedOperand> inputs;
  SMLoc loc = parser.getCurrentLocation();
  if (parseEnum(parser, function, "a math function") ||
      parser.parseOperandList(inputs))
    return failure();
  auto &properties = state.getOrAddProperties<Properties>();
  properties.function = MathFunctionAttr::get(parser.getContext(), function);
  if (succeeded(parser.parseOptionalKeyword("fastmath")) &&
      parser.parseCustomAttributeWithFallback(properties.fastmath))
    return failure();
  Type type;
  if (parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseColonType(type))
    return failure();
  FunctionType signature = getMathSignature(function, type);
  state.addTypes(signature.getResults());
  return parser.resolveOperands(inputs, signature.getInputs(), loc,
                                state.operands);
}

void MathOp::print(OpAsmPrinter &printer) {
  printer << ' ' << stringifyEnum(getFunction()) << ' ' << getInputs();
  if (getFastmath() != arith::FastMathFlags::none) {
    printer << " fastmath";
    printer.printStrippedAttrOrType(getFastmathAttr());
  }
  printer.printOptionalAttrDict((*this)->getAttrs(), getAttributeNames());
  printer << " : " << getType(0);
}

LogicalResult MathOp::verify() {
  if (getNumResults() == 0)
    return emitOpError("needs a result");
  FunctionType signature = getMathSignature(getFunction(), getType(0));
  if (!llvm::equal(signature.getInputs(), getOperandTypes()) ||
      !llvm::equal(signature.getResults(), getResultTypes()))
    return emitOpError("needs the signature ") << signature;
  return verifyDeclared(*this, getType(0), getType(0), Constraint::Float);
}

} // namespace sarek
