// Syntax and verifiers of the ops on tuples, records, arrays and variants.

#include "Syntax.h"
#include "sarek/Dialect/Layout.h"

namespace sarek {

using Unresolved = OpAsmParser::UnresolvedOperand;

static SmallVector<Type> getValueTypes(Type aggregate) {
  SmallVector<Type> types;
  for (int64_t i = 0, count = getMemberCount(aggregate); i < count; ++i)
    types.push_back(toSignless(getMemberType(aggregate, i)));
  return types;
}

ParseResult PackOp::parse(OpAsmParser &parser, OperationState &state) {
  SmallVector<Unresolved> members;
  Type type;
  SMLoc loc = parser.getCurrentLocation();
  if (parser.parseOperandList(members) ||
      parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseColonType(type))
    return failure();
  if (!isa<TupleType, RecordType, ArrayType>(type))
    return parser.emitError(loc, "expected a tuple, record or array, not ")
           << type;
  state.addTypes(type);
  return parser.resolveOperands(members, getValueTypes(type), loc,
                                state.operands);
}

void PackOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getMembers();
  printer.printOptionalAttrDict((*this)->getAttrs());
  printer << " : " << getType();
}

LogicalResult PackOp::verify() {
  if (llvm::equal(getOperandTypes(), getValueTypes(getType())))
    return success();
  return emitOpError("needs one value for each member of ") << getType();
}

namespace {
/// `%container[%i, %j]["field", 2, %k] : type`, where only a buffer takes the
/// first list.
struct MemberSyntax {
  ParseResult parse(OpAsmParser &parser, OperationState &state, bool inBuffer) {
    Builder &builder = parser.getBuilder();
    SMLoc loc = parser.getCurrentLocation();
    SmallVector<Attribute> entries;
    auto parseEntry = [&]() -> ParseResult {
      Unresolved position;
      OptionalParseResult dynamic = parser.parseOptionalOperand(position);
      if (!dynamic.has_value())
        return parser.parseAttribute(entries.emplace_back());
      positions.push_back(position);
      entries.push_back(builder.getUnitAttr());
      return *dynamic;
    };
    if (parser.parseOperand(container) ||
        (inBuffer &&
         parser.parseOperandList(indices, AsmParser::Delimiter::Square)) ||
        parser.parseCommaSeparatedList(AsmParser::Delimiter::Square,
                                       parseEntry) ||
        parser.parseOptionalAttrDict(state.attributes) ||
        parser.parseColonType(type))
      return failure();

    ArrayAttr path = builder.getArrayAttr(entries);
    state.addAttribute("path", path);
    SmallVector<PathStep> steps;
    FailureOr<Type> found =
        resolvePath(inBuffer ? getElementTypeOrSelf(type) : type, path, steps,
                    [&] { return parser.emitError(loc); });
    if (failed(found))
      return failure();
    member = toSignless(*found);
    return success();
  }

  ParseResult resolve(OpAsmParser &parser, OperationState &state) const {
    Type index = parser.getBuilder().getIndexType();
    return failure(parser.resolveOperand(container, type, state.operands) ||
                   parser.resolveOperands(indices, index, state.operands) ||
                   parser.resolveOperands(positions, index, state.operands));
  }

  /// The same, with a value of the member's type in front.
  ParseResult parseWithValue(OpAsmParser &parser, OperationState &state,
                             bool inBuffer) {
    Unresolved value;
    return failure(parser.parseOperand(value) || parser.parseComma() ||
                   parse(parser, state, inBuffer) ||
                   parser.resolveOperand(value, member, state.operands) ||
                   resolve(parser, state));
  }

  int32_t indexCount() const { return static_cast<int32_t>(indices.size()); }
  int32_t positionCount() const {
    return static_cast<int32_t>(positions.size());
  }

  Unresolved container;
  SmallVector<Unresolved> indices, positions;
  Type type, member;
};
} // namespace

template <typename Op>
static void printPath(OpAsmPrinter &printer, Op op, Type type) {
  auto position = op.getPositions().begin();
  printer << '[';
  llvm::interleaveComma(op.getPath(), printer, [&](Attribute entry) {
    if (isa<UnitAttr>(entry))
      printer << *position++;
    else
      printer.printAttributeWithoutType(entry);
  });
  printer << ']';
  printer.printOptionalAttrDict(op->getAttrs(), Op::getAttributeNames());
  printer << " : " << type;
}

template <typename Op>
static LogicalResult verifyPath(Op op, Type aggregate, Type value) {
  SmallVector<PathStep> steps;
  FailureOr<Type> member = resolvePath(aggregate, op.getPath(), steps,
                                       [&] { return op.emitError(); });
  if (failed(member))
    return failure();
  if (llvm::count_if(op.getPath(), llvm::IsaPred<UnitAttr>) !=
      std::ssize(op.getPositions()))
    return op.emitOpError("needs one operand for each run-time position");
  if (toSignless(*member) != value)
    return op.emitOpError("reaches a member of type ")
           << *member << ", not " << value;
  return success();
}

template <typename Op>
static LogicalResult verifyMemberAccess(Op op, Type value) {
  MemRefType buffer = op.getBuffer().getType();
  if (std::ssize(op.getIndices()) != buffer.getRank())
    return op.emitOpError("needs ") << buffer.getRank() << " indices, but has "
                                    << op.getIndices().size();
  return verifyPath(op, buffer.getElementType(), value);
}

ParseResult GetOp::parse(OpAsmParser &parser, OperationState &state) {
  MemberSyntax syntax;
  if (syntax.parse(parser, state, false) || syntax.resolve(parser, state))
    return failure();
  state.addTypes(syntax.member);
  return success();
}

void GetOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getAggregate();
  printPath(printer, *this, getAggregate().getType());
}

LogicalResult GetOp::verify() {
  return verifyPath(*this, getAggregate().getType(), getType());
}

ParseResult SetOp::parse(OpAsmParser &parser, OperationState &state) {
  MemberSyntax syntax;
  if (syntax.parseWithValue(parser, state, false))
    return failure();
  state.addTypes(syntax.type);
  return success();
}

void SetOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getValue() << ", " << getAggregate();
  printPath(printer, *this, getType());
}

LogicalResult SetOp::verify() {
  return verifyPath(*this, getType(), getValue().getType());
}

ParseResult LoadMemberOp::parse(OpAsmParser &parser, OperationState &state) {
  MemberSyntax syntax;
  if (syntax.parse(parser, state, true) || syntax.resolve(parser, state))
    return failure();
  state.getOrAddProperties<Properties>().operandSegmentSizes = {
      1, syntax.indexCount(), syntax.positionCount()};
  state.addTypes(syntax.member);
  return success();
}

void LoadMemberOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getBuffer() << '[' << getIndices() << ']';
  printPath(printer, *this, getBuffer().getType());
}

LogicalResult LoadMemberOp::verify() {
  return verifyMemberAccess(*this, getType());
}

ParseResult StoreMemberOp::parse(OpAsmParser &parser, OperationState &state) {
  MemberSyntax syntax;
  if (syntax.parseWithValue(parser, state, true))
    return failure();
  state.getOrAddProperties<Properties>().operandSegmentSizes = {
      1, 1, syntax.indexCount(), syntax.positionCount()};
  return success();
}

void StoreMemberOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getValue() << ", " << getBuffer() << '[' << getIndices()
          << ']';
  printPath(printer, *this, getBuffer().getType());
}

LogicalResult StoreMemberOp::verify() {
  return verifyMemberAccess(*this, getValue().getType());
}

/// The types of the values that a case holds: one, or none.
static FailureOr<SmallVector<Type, 1>>
getPayloadTypes(VariantType variant, StringAttr label,
                function_ref<InFlightDiagnostic()> error) {
  std::optional<int64_t> position = findMember(variant, label);
  if (!position)
    return error() << "variant " << variant.getName() << " has no case "
                   << label << "; its cases are " << variant.getNames();
  Type payload = variant.getMembers()[*position];
  if (isa<NoneType>(payload))
    return SmallVector<Type, 1>();
  return SmallVector<Type, 1>{toSignless(payload)};
}

ParseResult WrapOp::parse(OpAsmParser &parser, OperationState &state) {
  StringAttr label;
  SmallVector<Unresolved> payload;
  VariantType type;
  SMLoc loc = parser.getCurrentLocation();
  if (parseName(parser, label) ||
      parser.parseOperandList(payload, AsmParser::Delimiter::OptionalParen) ||
      parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseColonType(type))
    return failure();
  auto types =
      getPayloadTypes(type, label, [&] { return parser.emitError(loc); });
  state.addAttribute("label", label);
  state.addTypes(type);
  return failure(failed(types) ||
                 parser.resolveOperands(payload, *types, loc, state.operands));
}

void WrapOp::print(OpAsmPrinter &printer) {
  printer << ' ';
  printer.printKeywordOrString(getLabel());
  if (getPayload())
    printer << '(' << getPayload() << ')';
  printer.printOptionalAttrDict((*this)->getAttrs(), getAttributeNames());
  printer << " : " << getType();
}

LogicalResult WrapOp::verify() {
  auto types =
      getPayloadTypes(getType(), getLabelAttr(), [&] { return emitError(); });
  if (failed(types))
    return failure();
  if (!llvm::equal(*types, getOperandTypes()))
    return emitOpError("needs the payload (") << *types << ")";
  return success();
}

ParseResult MatchOp::parse(OpAsmParser &parser, OperationState &state) {
  Unresolved variant;
  VariantType type;
  if (parser.parseOperand(variant) ||
      parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseColonType(type) ||
      parser.resolveOperand(variant, type, state.operands) ||
      parser.parseOptionalArrowTypeList(state.types))
    return failure();

  auto parseArm = [&](ArrayRef<OpAsmParser::Argument> arguments) {
    Region *arm = state.addRegion();
    if (parser.parseRegion(*arm, arguments))
      return failure();
    ensureTerminator(*arm, parser.getBuilder(), state.location);
    return success();
  };
  SmallVector<Attribute> labels;
  while (succeeded(parser.parseOptionalKeyword("case"))) {
    SMLoc loc = parser.getCurrentLocation();
    StringAttr label;
    SmallVector<OpAsmParser::Argument> arguments;
    if (parseName(parser, label) ||
        parser.parseArgumentList(arguments,
                                 AsmParser::Delimiter::OptionalParen))
      return failure();
    auto types =
        getPayloadTypes(type, label, [&] { return parser.emitError(loc); });
    if (failed(types))
      return failure();
    if (types->size() != arguments.size())
      return parser.emitError(loc, "case ")
             << label
             << (types->empty() ? " has no payload" : " has one payload");
    for (auto [argument, payload] : llvm::zip(arguments, *types))
      argument.type = payload;
    labels.push_back(label);
    if (failed(parseArm(arguments)))
      return failure();
  }
  state.addAttribute("labels", parser.getBuilder().getArrayAttr(labels));
  return failure(succeeded(parser.parseOptionalKeyword("default")) &&
                 failed(parseArm({})));
}

void MatchOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getVariant();
  printer.printOptionalAttrDict((*this)->getAttrs(), getAttributeNames());
  printer << " : " << getVariant().getType();
  printer.printOptionalArrowTypeList(getResultTypes());
  for (auto [i, arm] : llvm::enumerate(getArms())) {
    printer.printNewline();
    if (i < getLabels().size()) {
      printer << "case ";
      printer.printKeywordOrString(cast<StringAttr>(getLabels()[i]));
    } else {
      printer << "default";
    }
    if (arm.getNumArguments() != 0)
      printer << '(' << arm.getArgument(0) << ')';
    printer << ' ';
    printer.printRegion(arm, /*printEntryBlockArgs=*/false,
                        /*printBlockTerminators=*/getNumResults() != 0);
  }
}

LogicalResult MatchOp::verifyRegions() {
  VariantType type = getVariant().getType();
  bool hasDefault = getArms().size() == getLabels().size() + 1;
  if (!hasDefault && getArms().size() != getLabels().size())
    return emitOpError("needs one arm for each label, and at most one more");
  if (hasDefault && getArms().back().getNumArguments() != 0)
    return emitOpError("passes no payload to its default arm");

  llvm::SmallDenseSet<StringAttr> covered;
  for (auto [label, arm] :
       llvm::zip(getLabels().getAsRange<StringAttr>(), getArms())) {
    auto types = getPayloadTypes(type, label, [&] { return emitError(); });
    if (failed(types))
      return failure();
    if (!llvm::equal(*types, arm.getArgumentTypes()))
      return emitOpError("passes (") << *types << ") to case " << label;
    if (!covered.insert(label).second)
      return emitError("case ") << label << " has two arms";
  }
  for (StringAttr label : type.getNames())
    if (!hasDefault && !covered.contains(label))
      return emitError("the match does not cover case ")
             << label << "; add an arm for it, or 'default'";
  return success();
}

} // namespace sarek
