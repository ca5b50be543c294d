// Syntax and verifiers of the dialect's types.

#include "Syntax.h"
#include "mlir/IR/DialectImplementation.h"
#include "sarek/Dialect/Layout.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

#define GET_TYPEDEF_CLASSES
#include "sarek/Dialect/Types.cpp.inc"

namespace sarek {

void SarekDialect::registerTypes() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "sarek/Dialect/Types.cpp.inc"
      >();
}

using ErrorFn = function_ref<InFlightDiagnostic()>;

/// Members are checked when they are made, so sizes cannot overflow.
static LogicalResult verifyMembers(ErrorFn error, ArrayRef<Type> members,
                                   int64_t repeats = 1) {
  if (members.empty())
    return error() << "an aggregate needs at least one member";
  int64_t bytes = 0;
  for (Type member : members) {
    if (!isData(member))
      return error() << "a member must be a number, an aggregate or a type "
                        "variable, not "
                     << member;
    bytes += getByteSize(member);
  }
  if (repeats > kMaxAggregateBytes || bytes * repeats > kMaxAggregateBytes)
    return error() << "an aggregate may hold at most " << kMaxAggregateBytes
                   << " bytes";
  return success();
}

static LogicalResult verifyNames(ErrorFn error, ArrayRef<StringAttr> names,
                                 size_t memberCount) {
  if (names.size() != memberCount)
    return error() << "each member needs one name";
  llvm::SmallDenseSet<StringAttr> seen;
  for (StringAttr name : names)
    if (!seen.insert(name).second)
      return error() << "the name " << name << " is used twice";
  return success();
}

/// `<Name, first: type, second: type>`. A member without a type is `none`.
template <typename NamedType>
static Type parseNamedMembers(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  StringAttr name;
  SmallVector<StringAttr> names;
  SmallVector<Type> members;
  if (parser.parseLess() || parseName(parser, name))
    return {};
  while (succeeded(parser.parseOptionalComma())) {
    members.push_back(parser.getBuilder().getNoneType());
    if (parseName(parser, names.emplace_back()))
      return {};
    if (succeeded(parser.parseOptionalColon()) &&
        parser.parseType(members.back()))
      return {};
  }
  if (parser.parseGreater())
    return {};
  return parser.getChecked<NamedType>(loc, parser.getContext(), name,
                                      ArrayRef(names), ArrayRef(members));
}

template <typename NamedType>
static void printNamedMembers(AsmPrinter &printer, NamedType type) {
  printer << '<';
  printer.printKeywordOrString(type.getName());
  for (auto [name, member] : llvm::zip(type.getNames(), type.getMembers())) {
    printer << ", ";
    printer.printKeywordOrString(name);
    if (!isa<NoneType>(member))
      printer << ": " << member;
  }
  printer << '>';
}

Type VarType::parse(AsmParser &parser) {
  StringAttr name;
  if (parser.parseLess() || parseName(parser, name) || parser.parseGreater())
    return {};
  return get(parser.getContext(), name);
}

void VarType::print(AsmPrinter &printer) const {
  printer << '<';
  printer.printKeywordOrString(getName());
  printer << '>';
}

Type TupleType::parse(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  SmallVector<Type> members;
  if (parser.parseLess() || parser.parseTypeList(members) ||
      parser.parseGreater())
    return {};
  return parser.getChecked<TupleType>(loc, parser.getContext(),
                                      ArrayRef(members));
}

void TupleType::print(AsmPrinter &printer) const {
  printer << '<';
  llvm::interleaveComma(getMembers(), printer);
  printer << '>';
}

LogicalResult TupleType::verify(ErrorFn error, ArrayRef<Type> members) {
  return verifyMembers(error, members);
}

Type RecordType::parse(AsmParser &parser) {
  return parseNamedMembers<RecordType>(parser);
}

void RecordType::print(AsmPrinter &printer) const {
  printNamedMembers(printer, *this);
}

LogicalResult RecordType::verify(ErrorFn error, StringAttr,
                                 ArrayRef<StringAttr> names,
                                 ArrayRef<Type> members) {
  return success(succeeded(verifyNames(error, names, members.size())) &&
                 succeeded(verifyMembers(error, members)));
}

ParseResult parseShape(AsmParser &parser, size_t rank, StringRef problem,
                       SmallVectorImpl<int64_t> &shape, Type &element) {
  SMLoc loc = parser.getCurrentLocation();
  if (parser.parseLess() ||
      parser.parseDimensionList(shape, /*allowDynamic=*/false) ||
      parser.parseType(element) || parser.parseGreater())
    return failure();
  if (shape.size() != rank)
    return parser.emitError(loc, problem);
  return success();
}

Type ArrayType::parse(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  SmallVector<int64_t> shape;
  Type element;
  if (parseShape(parser, 1, "expected one size, as in '<4 x f32>'", shape,
                 element))
    return {};
  return parser.getChecked<ArrayType>(loc, parser.getContext(), shape.front(),
                                      element);
}

void ArrayType::print(AsmPrinter &printer) const {
  printer << '<' << getSize() << " x " << getElement() << '>';
}

LogicalResult ArrayType::verify(ErrorFn error, int64_t size, Type element) {
  if (size < 1)
    return error() << "an array needs at least one element";
  return verifyMembers(error, element, size);
}

Type VariantType::parse(AsmParser &parser) {
  return parseNamedMembers<VariantType>(parser);
}

void VariantType::print(AsmPrinter &printer) const {
  printNamedMembers(printer, *this);
}

LogicalResult VariantType::verify(ErrorFn error, StringAttr,
                                  ArrayRef<StringAttr> names,
                                  ArrayRef<Type> members) {
  if (members.empty())
    return error() << "a variant needs at least one case";
  for (Type payload : members)
    if (!isa<NoneType>(payload) && failed(verifyMembers(error, payload)))
      return failure();
  return verifyNames(error, names, members.size());
}

} // namespace sarek
