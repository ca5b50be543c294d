// Syntax and verifiers of kernels, functions, calls and module constants.

#include "Syntax.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Interfaces/FunctionImplementation.h"
#include "sarek/Dialect/Generics.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Dialect/OpQueries.h"
#include "sarek/Dialect/Rewriting.h"

namespace sarek {

static ParseResult parseTypeParams(OpAsmParser &parser,
                                   SmallVectorImpl<Attribute> &params) {
  return parser.parseCommaSeparatedList(
      AsmParser::Delimiter::OptionalLessGreater, [&]() -> ParseResult {
        StringAttr name;
        Constraint constraint = Constraint::Any;
        if (parseName(parser, name) ||
            (succeeded(parser.parseOptionalColon()) &&
             parseEnum(parser, constraint, "a constraint")))
          return failure();
        params.push_back(
            TypeParamAttr::get(parser.getContext(), name, constraint));
        return success();
      });
}

/// `private @name<T: any>(arguments) -> results`, the op's own clauses,
/// attributes and the body.
template <typename Op>
static ParseResult parseFunction(OpAsmParser &parser, OperationState &state,
                                 function_ref<ParseResult()> parseClauses) {
  Builder &builder = parser.getBuilder();
  StringAttr visibility, name;
  SmallVector<Attribute> params;
  SmallVector<OpAsmParser::Argument> arguments;
  SmallVector<Type> results;
  SmallVector<DictionaryAttr> resultAttrs;
  bool variadic = false;
  if (parseVisibility(parser, visibility) || parser.parseSymbolName(name) ||
      parseTypeParams(parser, params) ||
      function_interface_impl::parseFunctionSignatureWithArguments(
          parser, false, arguments, variadic, results, resultAttrs) ||
      parseClauses() ||
      parser.parseOptionalAttrDictWithKeyword(state.attributes))
    return failure();

  state.addAttribute(Op::getSymNameAttrName(state.name), name);
  if (visibility)
    state.addAttribute(Op::getSymVisibilityAttrName(state.name), visibility);
  if (!params.empty())
    state.addAttribute(Op::getTypeParamsAttrName(state.name),
                       builder.getArrayAttr(params));
  SmallVector<Type> inputs = llvm::map_to_vector(
      arguments, [](OpAsmParser::Argument &arg) { return arg.type; });
  state.addAttribute(Op::getFunctionTypeAttrName(state.name),
                     TypeAttr::get(builder.getFunctionType(inputs, results)));
  call_interface_impl::addArgAndResultAttrs(
      builder, state, arguments, resultAttrs,
      Op::getArgAttrsAttrName(state.name), Op::getResAttrsAttrName(state.name));

  Region *body = state.addRegion();
  OptionalParseResult parsed = parser.parseOptionalRegion(*body, arguments);
  if (!parsed.has_value())
    return success();
  if (body->empty())
    body->emplaceBlock();
  return *parsed;
}

template <typename Op>
static void printFunction(OpAsmPrinter &printer, Op op,
                          function_ref<void()> printClauses) {
  printVisibility(printer, op, op.getSymVisibilityAttr());
  printer << ' ';
  printer.printSymbolName(op.getSymName());
  if (SmallVector<TypeParamAttr> params = getTypeParams(op); !params.empty()) {
    printer << '<';
    llvm::interleaveComma(params, printer, [&](TypeParamAttr param) {
      printer.printKeywordOrString(param.getName());
      printer << ": " << stringifyEnum(param.getConstraint());
    });
    printer << '>';
  }
  function_interface_impl::printFunctionSignature(
      printer, op, op.getArgumentTypes(), false, op.getResultTypes());
  printClauses();
  printer.printOptionalAttrDictWithKeyword(op->getAttrs(),
                                           Op::getAttributeNames());
  if (!op.isExternal()) {
    printer << ' ';
    printer.printRegion(op.getRegion(), /*printEntryBlockArgs=*/false);
  }
}

/// `keyword 12`, if present, as the attribute of the same name.
static ParseResult parseNumberClause(OpAsmParser &parser, OperationState &state,
                                     StringRef keyword) {
  if (failed(parser.parseOptionalKeyword(keyword)))
    return success();
  int32_t number = 0;
  if (parser.parseInteger(number))
    return failure();
  state.addAttribute(keyword, parser.getBuilder().getI32IntegerAttr(number));
  return success();
}

/// Checks that type parameters are distinct, and that all are declared.
static LogicalResult verifyTypeVariables(FunctionOpInterface function) {
  llvm::SmallDenseSet<StringAttr> declared;
  for (TypeParamAttr param : getTypeParams(function))
    if (!declared.insert(param.getName()).second)
      return function.emitError("type parameter ")
             << param.getName().getValue() << " is declared twice";

  llvm::SmallDenseSet<Type> seen;
  auto verify = [&](Operation *op, Type type) {
    if (type.isIntOrIndexOrFloat() || !seen.insert(type).second)
      return WalkResult::advance();
    return type.walk([&](VarType variable) -> WalkResult {
      if (declared.contains(variable.getName()))
        return WalkResult::advance();
      return op->emitError("type variable ")
             << variable.getName().getValue() << " is not a type parameter of '"
             << function.getName() << "'";
    });
  };
  if (verify(function, function.getFunctionType()).wasInterrupted())
    return failure();
  return checkOps(function, [&](Operation *op) {
    SmallVector<Type> types(op->getResultTypes());
    if (auto call = dyn_cast<CallOp>(op); call && call.getTypeArgs())
      llvm::append_range(types,
                         call.getTypeArgs()->getAsValueRange<TypeAttr>());
    return failure(llvm::any_of(
        types, [&](Type type) { return verify(op, type).wasInterrupted(); }));
  });
}

ParseResult KernelOp::parse(OpAsmParser &parser, OperationState &state) {
  return parseFunction<KernelOp>(parser, state, [&]() -> ParseResult {
    if (succeeded(parser.parseOptionalKeyword("block"))) {
      SmallVector<int32_t> sizes;
      if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
            return parser.parseInteger(sizes.emplace_back());
          }))
        return failure();
      state.addAttribute("block",
                         parser.getBuilder().getDenseI32ArrayAttr(sizes));
    }
    return parseNumberClause(parser, state, "warp_size");
  });
}

void KernelOp::print(OpAsmPrinter &printer) {
  printFunction(printer, *this, [&] {
    if (getBlock())
      printer << " block [" << *getBlock() << ']';
    if (getWarpSize())
      printer << " warp_size " << *getWarpSize();
  });
}

std::optional<std::array<int32_t, 3>> getFixedBlock(KernelOp kernel) {
  std::optional<ArrayRef<int32_t>> block = kernel.getBlock();
  if (!block)
    return std::nullopt;
  return std::array{(*block)[0], (*block)[1], (*block)[2]};
}

std::optional<int32_t> countBlockThreads(KernelOp kernel) {
  std::optional<std::array<int32_t, 3>> block = getFixedBlock(kernel);
  if (!block)
    return std::nullopt;
  return (*block)[0] * (*block)[1] * (*block)[2];
}

int32_t countPartialLanes(KernelOp kernel) {
  return countBlockThreads(kernel).value_or(0) %
         static_cast<int32_t>(kernel.getWarpSize().value_or(kWarpSize));
}

static LogicalResult verifyBlock(KernelOp kernel, ArrayRef<int32_t> block) {
  if (block.size() != 3 || *llvm::min_element(block) < 1)
    return kernel.emitError(
        "the block needs three positive sizes, as in 'block [256, 1, 1]'");
  if (*llvm::max_element(block) > kMaxBlockThreads ||
      block[0] * block[1] * block[2] > kMaxBlockThreads)
    return kernel.emitError("a block may have at most ")
           << kMaxBlockThreads << " threads, but this one is " << block[0]
           << " x " << block[1] << " x " << block[2];
  return success();
}

/// Checks that the host can pass the arguments of a kernel or pipeline.
static LogicalResult verifyHostArguments(FunctionOpInterface function) {
  for (auto [i, type] : llvm::enumerate(function.getArgumentTypes())) {
    auto buffer = dyn_cast<MemRefType>(type);
    if (!isData(buffer ? buffer.getElementType() : type))
      return function.emitError("argument ")
             << i << " has type " << type
             << ", but must be a number, an aggregate or a ranked memref of "
                "these";
    if (!buffer)
      continue;
    if (!buffer.isStrided())
      return function.emitError("argument ")
             << i << " needs an identity or strided layout";
    auto space =
        dyn_cast_or_null<gpu::AddressSpaceAttr>(buffer.getMemorySpace());
    if (buffer.getMemorySpace() &&
        (!space || space.getValue() != gpu::AddressSpace::Global))
      return function.emitError("argument ")
             << i << " must lie in global memory";
  }
  return success();
}

LogicalResult KernelOp::verify() {
  if (isExternal())
    return emitError("a kernel needs a body");
  if (getNumResults() != 0)
    return emitError("a kernel has no results; write them to a buffer");
  if (getBlock() && failed(verifyBlock(*this, *getBlock())))
    return failure();
  if (getWarpSize() &&
      (!llvm::isPowerOf2_32(*getWarpSize()) || *getWarpSize() > 64))
    return emitError("the warp size must be a power of two up to 64");
  return verifyHostArguments(*this);
}

LogicalResult KernelOp::verifyRegions() { return verifyTypeVariables(*this); }

ParseResult PipelineOp::parse(OpAsmParser &parser, OperationState &state) {
  return parseFunction<PipelineOp>(parser, state, [&] {
    if (succeeded(parser.parseOptionalKeyword("unfused")))
      state.addAttribute("unfused", parser.getBuilder().getUnitAttr());
    return success();
  });
}

void PipelineOp::print(OpAsmPrinter &printer) {
  printFunction(printer, *this, [&] {
    if (getUnfused())
      printer << " unfused";
  });
}

LogicalResult PipelineOp::verify() {
  if (isExternal())
    return emitError("a pipeline needs a body");
  if (getNumResults() != 0)
    return emitError("a pipeline has no results; write them to a buffer");
  if (getTypeParams())
    return emitError("a pipeline has no type parameters");
  return success(succeeded(verifyHostArguments(*this)) &&
                 succeeded(verifyTypeVariables(*this)));
}

ParseResult FuncOp::parse(OpAsmParser &parser, OperationState &state) {
  return parseFunction<FuncOp>(parser, state, [&]() -> ParseResult {
    if (parseNumberClause(parser, state, "max_depth"))
      return failure();
    if (succeeded(parser.parseOptionalKeyword("intrinsic"))) {
      Convergence convergence{};
      if (parseEnum(parser, convergence, "a convergence class"))
        return failure();
      state.addAttribute(
          "intrinsic", ConvergenceAttr::get(parser.getContext(), convergence));
    }
    DictionaryAttr native;
    return failure(succeeded(parser.parseOptionalKeyword("native")) &&
                   parser.parseAttribute(native, "native", state.attributes));
  });
}

void FuncOp::print(OpAsmPrinter &printer) {
  printFunction(printer, *this, [&] {
    if (getMaxDepth())
      printer << " max_depth " << *getMaxDepth();
    if (getIntrinsic())
      printer << " intrinsic " << stringifyEnum(*getIntrinsic());
    if (getNative())
      printer << " native " << *getNative();
  });
}

/// LLVM would abort on an operand that does not exist.
static LogicalResult verifyPtx(FuncOp function, StringRef text) {
  unsigned count = function.getNumResults() + function.getNumArguments();
  while (text.contains('$')) {
    text = text.split('$').second;
    unsigned number = 0;
    if (!text.consume_front("$") && !text.consume_front("{:uid}") &&
        (text.consumeInteger(10, number) || number >= count))
      return function.emitError("in inline PTX, '$' must be followed by the "
                                "number of one of the ")
             << count << " results and arguments, by '$' or by '{:uid}'";
  }
  return success();
}

LogicalResult FuncOp::verify() {
  if (getMaxDepth() && getMaxDepthAttr().getInt() < 1)
    return emitError("max_depth must be at least 1");
  if (!getNative())
    return success();
  if (!getIntrinsic())
    return emitError("only an intrinsic has native bodies; add 'intrinsic' "
                     "and a convergence class");
  for (NamedAttribute body : getNativeAttr())
    if (!isa<StringAttr>(body.getValue()))
      return emitError("the native body ") << body.getName() << " must be text";
  for (Type type :
       llvm::concat<const Type>(getArgumentTypes(), getResultTypes()))
    if (!isScalar(type))
      return emitError("an intrinsic with native bodies takes and returns only "
                       "numbers, not ")
             << type;
  auto ptx = getNativeAttr().getAs<StringAttr>("cuda");
  return ptx ? verifyPtx(*this, ptx) : success();
}

LogicalResult FuncOp::verifyRegions() {
  if (!isExternal() && getNumResults() != 0 &&
      !neverFallsThrough(getRegion().front()))
    return emitError("'") << getSymName()
                          << "' can reach its end without returning a value";
  return verifyTypeVariables(*this);
}

FunctionOpInterface getCallee(Operation *op, SymbolTable &symbols) {
  if (auto call = dyn_cast<CallOp>(op))
    return symbols.lookup<FunctionOpInterface>(call.getCallee());
  if (auto call = dyn_cast<func::CallOp>(op))
    return symbols.lookup<FunctionOpInterface>(call.getCallee());
  return {};
}

LogicalResult CallOp::verifySymbolUses(SymbolTableCollection &symbols) {
  Operation *callee = symbols.lookupNearestSymbolFrom(*this, getCalleeAttr());
  if (isa_and_nonnull<KernelOp>(callee))
    return emitError("'") << getCallee()
                          << "' is a kernel and cannot be called";
  if (isa_and_nonnull<PipelineOp>(callee) &&
      !(*this)->getParentOfType<func::FuncOp>())
    return emitError("'") << getCallee()
                          << "' is a pipeline, which only a 'func.func' of the "
                             "host can call";
  if (!isa_and_nonnull<FuncOp, func::FuncOp, PipelineOp>(callee))
    return emitError("there is no function named '") << getCallee() << "'";
  return getTypeArguments(*this, cast<FunctionOpInterface>(callee));
}

LogicalResult ConstOp::verify() {
  if (!isScalar(getType()) || toSignless(getType()) != getType())
    return emitError("a constant must be a signless number, not ") << getType();
  if (getValue() && getValue()->getType() != getType())
    return emitError("the value has type ")
           << getValue()->getType() << ", but the constant has type "
           << getType();
  return success();
}

LogicalResult GetConstOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto constant =
      symbols.lookupNearestSymbolFrom<ConstOp>(*this, getNameAttr());
  if (!constant)
    return emitError("there is no constant named '") << getName() << "'";
  if (constant.getType() != getType())
    return emitError("'") << getName() << "' has type " << constant.getType()
                          << ", not " << getType();
  return success();
}

} // namespace sarek
