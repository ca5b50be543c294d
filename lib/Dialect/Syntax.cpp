// Pieces of syntax that several ops and types share.

#include "Syntax.h"
#include "sarek/Dialect/Layout.h"

#include <charconv>

namespace sarek {

ParseResult parseName(AsmParser &parser, StringAttr &name) {
  std::string text;
  if (parser.parseKeywordOrString(&text))
    return failure();
  name = parser.getBuilder().getStringAttr(text);
  return success();
}

ParseResult parseIdType(OpAsmParser &parser, Type &type) {
  type = parser.getBuilder().getIndexType();
  return failure(succeeded(parser.parseOptionalColon()) &&
                 failed(parser.parseType(type)));
}

void printIdType(OpAsmPrinter &printer, Operation *, Type type) {
  if (!type.isIndex())
    printer << " : " << type;
}

ParseResult parseSubscripts(OpAsmParser &parser, Operands &operands,
                            SmallVectorImpl<Type> &types) {
  Type type;
  if (parser.parseOperandList(operands) || parseIdType(parser, type))
    return failure();
  types.assign(operands.size(), type);
  return success();
}

void printSubscripts(OpAsmPrinter &printer, ValueRange operands) {
  printer << operands;
  if (!operands.empty())
    printIdType(printer, nullptr, operands.front().getType());
}

ParseResult parseSizes(OpAsmParser &parser, Operands &operands,
                       SmallVectorImpl<Type> &types) {
  if (failed(parser.parseOptionalLParen()))
    return success();
  return failure(parseSubscripts(parser, operands, types) ||
                 parser.parseRParen());
}

void printSizes(OpAsmPrinter &printer, Operation *, ValueRange operands,
                TypeRange) {
  if (operands.empty())
    return;
  printer << '(';
  printSubscripts(printer, operands);
  printer << ')';
}

/// Whether the text, which ends in a zero byte, is the results of the next op.
static bool startsDefinition(const char *text) {
  auto skip = [&](StringRef extra, bool letters) {
    while (*text && (extra.contains(*text) || llvm::isDigit(*text) ||
                     (letters && llvm::isAlpha(*text))))
      ++text;
  };
  while (*text == '%') {
    ++text;
    skip("$._-", /*letters=*/true);
    skip(":, \t\r\n", /*letters=*/false);
  }
  return *text == '=';
}

ParseResult parseExitValues(OpAsmParser &parser, Operands &operands,
                            SmallVectorImpl<Type> &types) {
  if (startsDefinition(parser.getCurrentLocation().getPointer()))
    return success();
  return failure(parser.parseOperandList(operands) ||
                 (!operands.empty() && parser.parseColonTypeList(types)));
}

void printExitValues(OpAsmPrinter &printer, Operation *, ValueRange operands,
                     TypeRange types) {
  if (!operands.empty())
    printer << ' ' << operands << " : " << types;
}

ParseResult parseTypeArguments(OpAsmParser &parser, ArrayAttr &types) {
  if (failed(parser.parseOptionalLess()))
    return success();
  SmallVector<Type> list;
  if (parser.parseTypeList(list) || parser.parseGreater())
    return failure();
  types = parser.getBuilder().getTypeArrayAttr(list);
  return success();
}

void printTypeArguments(OpAsmPrinter &printer, Operation *, ArrayAttr types) {
  if (!types || types.empty())
    return;
  printer << '<';
  llvm::interleaveComma(types.getAsValueRange<TypeAttr>(), printer);
  printer << '>';
}

ParseResult parseNumberType(OpAsmParser &parser, TypeAttr &declared,
                            Type &value) {
  if (parser.parseType(value))
    return failure();
  declared = TypeAttr::get(value);
  value = toSignless(value);
  return success();
}

void printNumberType(OpAsmPrinter &printer, Operation *, TypeAttr declared,
                     Type) {
  printer << declared.getValue();
}

ParseResult parseLiteral(OpAsmParser &parser, Attribute &value) {
  return parser.parseAttribute(value);
}

void printLiteral(OpAsmPrinter &printer, Operation *, Attribute value) {
  auto real = dyn_cast<FloatAttr>(value);
  if (!real)
    return printer.printAttributeWithoutType(value);
  // These are printed as bits, which need their type.
  if (!real.getValue().isFinite())
    return printer.printAttribute(value);
  std::array<char, 32> digits{};
  std::string text(
      digits.data(),
      std::to_chars(digits.begin(), digits.end(), real.getValueAsDouble()).ptr);
  if (text.find('.') == std::string::npos)
    text.insert(std::min(text.find('e'), text.size()), ".0");
  printer << text;
}

ParseResult parseVisibility(OpAsmParser &parser, StringAttr &visibility) {
  StringRef keyword;
  if (succeeded(parser.parseOptionalKeyword(&keyword, {"private", "public"})))
    visibility = parser.getBuilder().getStringAttr(keyword);
  return success();
}

void printVisibility(OpAsmPrinter &printer, Operation *,
                     StringAttr visibility) {
  if (visibility)
    printer << ' ' << visibility.getValue();
}

} // namespace sarek
