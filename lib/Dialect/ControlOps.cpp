// Syntax, verifiers and expansions of loops, early exits and assertions.

#include "sarek/Dialect/Emitter.h"
#include "sarek/Dialect/OpQueries.h"

namespace sarek {

static bool hasBreak(LoopOp loop) {
  return loop.getRegion()
      .walk<WalkOrder::PreOrder>([](Operation *op) {
        if (isa<LoopOp>(op))
          return WalkResult::skip();
        return isa<BreakOp>(op) ? WalkResult::interrupt()
                                : WalkResult::advance();
      })
      .wasInterrupted();
}

static bool isBranch(Operation *op) {
  return isa<scf::IfOp, scf::IndexSwitchOp, scf::ExecuteRegionOp, MatchOp>(op);
}

bool neverFallsThrough(Operation *op) {
  if (auto loop = dyn_cast<LoopOp>(op))
    return !hasBreak(loop);
  if (!isBranch(op))
    return isExit(op);
  return llvm::all_of(op->getRegions(), [](Region &region) {
    return !region.empty() && neverFallsThrough(region.front());
  });
}

bool neverFallsThrough(Block &block) {
  return llvm::any_of(llvm::reverse(block),
                      [](Operation &op) { return neverFallsThrough(&op); });
}

static LogicalResult verifyValues(Operation *op, TypeRange expected,
                                  const Twine &what) {
  if (llvm::equal(op->getOperandTypes(), expected))
    return success();
  return op->emitOpError("gives (") << op->getOperandTypes() << "), but "
                                    << what << " (" << expected << ")";
}

static InFlightDiagnostic refuseLeavingSuperstep(Operation *exit,
                                                 Operation *superstep) {
  InFlightDiagnostic error = exit->emitOpError("cannot leave a superstep");
  error.attachNote(superstep->getLoc())
      << "every thread must reach the barrier that ends this superstep";
  return error;
}

Values AssertOp::expand(Emitter &b) {
  CheckOp::create(b, FaultKind::Assertion, getCondition(), getMessage(),
                  ValueRange());
  return {};
}

LogicalResult ReturnOp::verify() {
  for (Operation *parent = (*this)->getParentOp(); parent;
       parent = parent->getParentOp()) {
    if (isa<SuperstepOp>(parent))
      return refuseLeavingSuperstep(*this, parent);
    if (isa<KernelOp, FuncOp, PipelineOp>(parent))
      return verifyValues(*this,
                          cast<FunctionOpInterface>(parent).getResultTypes(),
                          "the function returns");
    if (!isBranch(parent) && !isa<LoopOp, scf::ForOp, scf::WhileOp>(parent))
      break;
  }
  return emitOpError("must be in a 'sarek.kernel' or 'sarek.func', with only "
                     "branches and loops around it");
}

static FailureOr<LoopOp> findLoop(Operation *exit) {
  Operation *parent = exit->getParentOp();
  while (parent && isBranch(parent))
    parent = parent->getParentOp();
  if (isa_and_nonnull<SuperstepOp>(parent))
    return refuseLeavingSuperstep(exit, parent);
  if (auto loop = dyn_cast_or_null<LoopOp>(parent))
    return loop;
  return exit->emitOpError(
      "must be in a 'sarek.loop', with only branches between the two");
}

LogicalResult BreakOp::verify() {
  FailureOr<LoopOp> loop = findLoop(*this);
  if (failed(loop))
    return failure();
  return verifyValues(*this, loop->getResultTypes(), "the loop's results are");
}

LogicalResult ContinueOp::verify() {
  FailureOr<LoopOp> loop = findLoop(*this);
  if (failed(loop))
    return failure();
  return verifyValues(*this, loop->getOperandTypes(), "the loop carries");
}

LogicalResult YieldOp::verify() {
  if (auto map = dyn_cast<TileMapOp>((*this)->getParentOp()))
    return verifyValues(*this, map.getType().getValueType(),
                        "the tile's elements are");
  return verifyValues(*this, (*this)->getParentOp()->getResultTypes(),
                      "the enclosing op's results are");
}

ParseResult LoopOp::parse(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::Argument> carried;
  SmallVector<OpAsmParser::UnresolvedOperand> inits;
  OptionalParseResult list = parser.parseOptionalAssignmentList(carried, inits);
  if (list.has_value() && failed(*list))
    return failure();

  SMLoc loc = parser.getCurrentLocation();
  FunctionType type = parser.getBuilder().getFunctionType({}, {});
  if (succeeded(parser.parseOptionalColon()) && parser.parseType(type))
    return failure();
  if (parser.resolveOperands(inits, type.getInputs(), loc, state.operands))
    return failure();
  for (auto [argument, input] : llvm::zip(carried, type.getInputs()))
    argument.type = input;
  state.addTypes(type.getResults());

  Region *body = state.addRegion();
  if (parser.parseRegion(*body, carried))
    return failure();
  if (body->empty())
    body->emplaceBlock();
  return parser.parseOptionalAttrDict(state.attributes);
}

void LoopOp::print(OpAsmPrinter &printer) {
  if (!getInits().empty()) {
    printer << " (";
    llvm::interleaveComma(llvm::zip(getBody()->getArguments(), getInits()),
                          printer, [&](auto pair) {
                            printer << std::get<0>(pair) << " = "
                                    << std::get<1>(pair);
                          });
    printer << ')';
  }
  if (getNumOperands() + getNumResults() != 0) {
    printer << " : ";
    printer.printFunctionalType(*this);
  }
  printer << ' ';
  printer.printRegion(getRegion(), /*printEntryBlockArgs=*/false);
  printer.printOptionalAttrDict((*this)->getAttrs());
}

LogicalResult LoopOp::verifyRegions() {
  if (!llvm::equal(getBody()->getArgumentTypes(), getOperandTypes()))
    return emitOpError("needs one region argument for each initial value");
  if (!getInits().empty() && !neverFallsThrough(*getBody()))
    return emitOpError("carries values, so every path through its body must "
                       "end in 'sarek.continue', 'sarek.break' or "
                       "'sarek.return'");
  return success();
}

} // namespace sarek
