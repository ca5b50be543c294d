// Pieces of syntax that several ops and types share.

#ifndef SAREK_LIB_DIALECT_SYNTAX_H
#define SAREK_LIB_DIALECT_SYNTAX_H

#include "sarek/Dialect/Ops.h"

namespace sarek {

using Operands = SmallVectorImpl<OpAsmParser::UnresolvedOperand>;

/// A keyword or a string.
ParseResult parseName(AsmParser &parser, StringAttr &name);

/// `<4x8xf32>` with `rank` sizes. `problem` is the error for any other number.
ParseResult parseShape(AsmParser &parser, size_t rank, StringRef problem,
                       SmallVectorImpl<int64_t> &shape, Type &element);

/// `: i32`, or nothing for index.
ParseResult parseIdType(OpAsmParser &parser, Type &type);
void printIdType(OpAsmPrinter &printer, Operation *, Type type);

/// `%i, %j`, followed by `: i64` unless they are of index type.
ParseResult parseSubscripts(OpAsmParser &parser, Operands &operands,
                            SmallVectorImpl<Type> &types);
void printSubscripts(OpAsmPrinter &printer, ValueRange operands);

/// Subscripts in parentheses, or nothing.
ParseResult parseSizes(OpAsmParser &parser, Operands &operands,
                       SmallVectorImpl<Type> &types);
void printSizes(OpAsmPrinter &printer, Operation *, ValueRange operands,
                TypeRange);

/// `%a, %b : i32, f32`, or nothing.
ParseResult parseExitValues(OpAsmParser &parser, Operands &operands,
                            SmallVectorImpl<Type> &types);
void printExitValues(OpAsmPrinter &printer, Operation *, ValueRange operands,
                     TypeRange types);

/// `<ui32, f32>`, or nothing.
ParseResult parseTypeArguments(OpAsmParser &parser, ArrayAttr &types);
void printTypeArguments(OpAsmPrinter &printer, Operation *, ArrayAttr types);

/// A type that may be unsigned, which also gives the signless type of values.
ParseResult parseNumberType(OpAsmParser &parser, TypeAttr &declared,
                            Type &value);
void printNumberType(OpAsmPrinter &printer, Operation *, TypeAttr declared,
                     Type);

/// `2` or `2.5`: an i64 or f64, whose type is left out where that is clear.
ParseResult parseLiteral(OpAsmParser &parser, Attribute &value);
void printLiteral(OpAsmPrinter &printer, Operation *, Attribute value);

/// `private`, or nothing.
ParseResult parseVisibility(OpAsmParser &parser, StringAttr &visibility);
void printVisibility(OpAsmPrinter &printer, Operation *, StringAttr visibility);

/// The keyword of a case of an enumeration.
template <typename Enum>
ParseResult parseEnum(AsmParser &parser, Enum &value, StringRef what) {
  SMLoc loc = parser.getCurrentLocation();
  StringRef keyword;
  if (succeeded(parser.parseOptionalKeyword(&keyword))) {
    if (std::optional<Enum> parsed = symbolizeEnum<Enum>(keyword)) {
      value = *parsed;
      return success();
    }
  }
  InFlightDiagnostic error = parser.emitError(loc);
  error << "expected " << what << ", one of: ";
  for (unsigned i = 0; !stringifyEnum(static_cast<Enum>(i)).empty(); ++i)
    error << (i ? ", " : "") << stringifyEnum(static_cast<Enum>(i));
  return error;
}

/// A fill value has the view's element type, so the text does not repeat that.
ParseResult
parseFillType(OpAsmParser &parser, Type view,
              const std::optional<OpAsmParser::UnresolvedOperand> &fill,
              Type &type);
inline void printFillType(OpAsmPrinter &, Operation *, Type, Value, Type) {}

} // namespace sarek

#endif // SAREK_LIB_DIALECT_SYNTAX_H
