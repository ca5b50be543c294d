// Merges each recursive cycle into one function, whose tail calls are a loop.

#include "Control.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Generics.h"
#include "sarek/Dialect/OpQueries.h"
#include "sarek/Transforms/Passes.h"

namespace sarek {
#define GEN_PASS_DEF_TAILRECURSIONTOLOOPPASS
#include "sarek/Transforms/Passes.h.inc"

/// Whether the function returns the results of `op` unchanged, and does nothing
/// else after it.
static bool isInTailPosition(Operation *op) {
  Operation *next = op->getNextNode();
  if (!next)
    return isa<FuncOp>(op->getParentOp()) && op->getNumResults() == 0;
  if (!llvm::equal(next->getOperands(), op->getResults()))
    return false;
  if (isa<ReturnOp>(next))
    return true;
  if (isa<BreakOp>(next))
    return isInTailPosition(next->getParentOfType<LoopOp>());
  return isa<scf::YieldOp, YieldOp>(next) &&
         isa<scf::IfOp, scf::IndexSwitchOp, MatchOp>(op->getParentOp()) &&
         isInTailPosition(op->getParentOp());
}

/// The recursive cycles of `module`, by Kosaraju's algorithm.
static SmallVector<SmallVector<FuncOp>> findCycles(ModuleOp module,
                                                   SymbolTable &symbols) {
  SmallVector<FunctionOpInterface> functions;
  DenseMap<Operation *, SmallVector<FuncOp>> callers;
  for (FuncOp function : module.getOps<FuncOp>()) {
    functions.push_back(function);
    function.walk([&](CallOp call) {
      callers[getCallee(call, symbols)].push_back(function);
    });
  }
  SmallVector<SmallVector<FuncOp>> cycles;
  DenseSet<Operation *> assigned;
  functions = getReachableFunctions(functions, symbols);
  for (FunctionOpInterface first : llvm::reverse(functions)) {
    if (!isa<FuncOp>(first) || !assigned.insert(first).second)
      continue;
    SmallVector<FuncOp> cycle{cast<FuncOp>(first)};
    for (size_t i = 0; i < cycle.size(); ++i)
      for (FuncOp caller : callers.lookup(cycle[i]))
        if (assigned.insert(caller).second)
          cycle.push_back(caller);
    if (cycle.size() > 1 || llvm::is_contained(callers[first], cycle.front()))
      cycles.push_back(cycle);
  }
  return cycles;
}

namespace {

/// The state of the loop is the member to run, if there are several, and the
/// arguments of all members. One step gives the next state, the results of all
/// members, and whether it has returned.
class CycleMerger {
public:
  CycleMerger(ArrayRef<FuncOp> cycle, SymbolTable &symbols)
      : members(cycle), symbols(symbols),
        b(members.front().getLoc(), members.front().getContext()) {
    if (members.size() > 1)
      stateTypes.push_back(b.getI32Type());
    // Members that return the same types share a place, so that the result of
    // a tail call arrives where its first caller looks.
    DenseMap<Type, size_t> places;
    for (FuncOp member : members) {
      firstArgument.push_back(stateTypes.size());
      llvm::append_range(stateTypes, member.getArgumentTypes());
      auto [place, isNew] = places.try_emplace(
          b.getTupleType(member.getResultTypes()), resultTypes.size());
      firstResult.push_back(place->second);
      if (isNew)
        llvm::append_range(resultTypes, member.getResultTypes());
      if (std::optional<uint32_t> limit = member.getMaxDepth())
        maxDepth = std::min(maxDepth.value_or(*limit), *limit);
    }
  }

  LogicalResult run() {
    for (FuncOp member : members)
      for (CallOp call : collectOps<CallOp>(member))
        if (failed(classify(call)))
          return failure();
    if (members.size() == 1 && tailCalls.empty())
      return success();

    for (auto [index, member] : llvm::enumerate(members))
      makeStep(member, index);
    merged = members.size() == 1 ? members.front() : createMerged();
    for (CallOp call : otherCalls) {
      b.moveTo(call);
      replaceOp(call, callMerged(*findCallee(call), call.getOperands()));
    }
    buildLoop();
    return success();
  }

private:
  std::optional<size_t> findCallee(CallOp call) {
    for (auto [index, member] : llvm::enumerate(members))
      if (member.getName() == call.getCallee())
        return index;
    return std::nullopt;
  }

  LogicalResult classify(CallOp call) {
    std::optional<size_t> callee = findCallee(call);
    if (!callee)
      return success();
    FuncOp function = members[*callee];
    SmallVector<Type> types = *getTypeArguments(call, function);
    for (auto [param, type] : llvm::zip(getTypeParams(function), types))
      if (members.size() > 1 ||
          type != VarType::get(b.getContext(), param.getName()))
        return call.emitError("run --sarek-monomorphize before this pass");
    bool isLast = isInTailPosition(call);
    Operation *array = isLast ? findArrayThatComesBack(call, symbols) : nullptr;
    if (isLast && !array) {
      tailCalls.push_back(call);
      return success();
    }
    otherCalls.push_back(call);
    if (maxDepth)
      return success();
    InFlightDiagnostic error = call.emitError("this recursive call of '")
                               << call.getCallee().split('<').first
                               << "' is not a tail call";
    if (array)
      error.attachNote(array->getLoc())
          << "it passes this array on, and the next call makes another";
    error.attachNote(function.getLoc())
        << (array ? "make the arrays outside the recursion"
                  : "return the call's result unchanged")
        << ", or bound the recursion, as in 'max_depth 32'"
        << " or, in Python, '@sk.func(max_depth=32)'";
    return error;
  }

  Values place(ValueRange values, size_t first, TypeRange types) {
    Values all = b.undefs(types);
    llvm::copy(values, all.begin() + first);
    return all;
  }

  Values makeState(size_t member, ValueRange arguments) {
    Values state = place(arguments, firstArgument[member], stateTypes);
    if (members.size() > 1)
      state.front() = b.i32(static_cast<int64_t>(member));
    return state;
  }

  void endStep(Values state, ValueRange results, bool returns) {
    llvm::append_range(state, results);
    Location loc = b.getLoc();
    if (returns)
      b.setLoc(
          NameLoc::get(b.getStringAttr(ReturnOp::getOperationName()), loc));
    state.push_back(b.i1(returns));
    ReturnOp::create(b, loc, state);
  }

  /// Makes each return and each tail call of `member` the end of a step.
  void makeStep(FuncOp member, size_t index) {
    b.setLoc(member.getLoc());
    b.setInsertionPointToEnd(member.getBody());
    if (member.getNumResults() == 0)
      ReturnOp::create(b, ValueRange());
    for (ReturnOp exit : collectOps<ReturnOp>(member)) {
      b.moveTo(exit);
      Values state = b.undefs(stateTypes);
      endStep(state, place(exit.getValues(), firstResult[index], resultTypes),
              true);
      exit.erase();
    }
    for (CallOp &call : tailCalls) {
      if (!call || !member->isAncestor(call))
        continue;
      b.moveTo(call);
      Values state = makeState(*findCallee(call), call.getOperands());
      endStep(state, b.undefs(resultTypes), false);
      replaceOp(call, b.undefs(call.getResultTypes()));
      call = nullptr;
    }
  }

  FuncOp createMerged() {
    FuncOp first = members.front();
    auto function = cast<FuncOp>(first->cloneWithoutRegions());
    function.removeArgAttrsAttr();
    function.removeResAttrsAttr();
    function.removeIntrinsicAttr();
    function.removeNativeAttr();
    function.setFunctionType(b.getFunctionType(stateTypes, resultTypes));
    // Messages name the member whose limit applies.
    for (FuncOp member : members)
      if (maxDepth && member.getMaxDepth() == maxDepth)
        first = member;
    function.setSymName((first.getName() + "<cycle>").str());
    function.setPrivate();
    symbols.insert(function, first->getIterator());
    return function;
  }

  Values callMerged(size_t member, ValueRange arguments) {
    auto call = CallOp::create(b, resultTypes, merged.getName(), ArrayAttr(),
                               makeState(member, arguments));
    return call.getResults().slice(firstResult[member],
                                   members[member].getNumResults());
  }

  Values runStep(size_t member, ValueRange state) {
    auto inlineMember = [&] {
      Block &body = *bodies[member];
      return inlineBlock(
          b, body, state.slice(firstArgument[member], body.getNumArguments()));
    };
    if (member + 1 == members.size())
      return inlineMember();
    return b.ifElse(
        b.compare(Predicate::eq, state.front(), static_cast<int64_t>(member)),
        inlineMember, [&] { return runStep(member + 1, state); });
  }

  void buildLoop() {
    SmallVector<Type> stepTypes = stateTypes;
    stepTypes.append(resultTypes);
    stepTypes.push_back(b.getI1Type());
    for (FuncOp member : members) {
      structureExits(*member.getBody(), stepTypes, member.getLoc());
      bodies.emplace_back(member.getBlocks().remove(*member.getBody()));
    }

    b.setLoc(merged.getLoc());
    b.setInsertionPointToEnd(merged.addEntryBlock());
    Values last = b.whileLoop(
        merged.getArguments(),
        [&](ValueRange state) {
          Values step = runStep(0, state);
          Value goesOn = b.bitNot(step.pop_back_val());
          step.insert(step.begin(), goesOn);
          return step;
        },
        [&](ValueRange step) {
          return Values(step.take_front(stateTypes.size()));
        });
    ReturnOp::create(b, ValueRange(last).take_back(resultTypes.size()));

    for (auto [index, member] : llvm::enumerate(members)) {
      member.removeMaxDepthAttr();
      if (member == merged)
        continue;
      b.setInsertionPointToEnd(member.addEntryBlock());
      ReturnOp::create(b, callMerged(index, member.getArguments()));
    }
    merged.setMaxDepth(otherCalls.empty() ? std::nullopt : maxDepth);
  }

  SmallVector<FuncOp> members;
  SymbolTable &symbols;
  Emitter b;
  SmallVector<Type> stateTypes, resultTypes;
  SmallVector<size_t> firstArgument, firstResult;
  std::optional<uint32_t> maxDepth;
  SmallVector<CallOp> tailCalls, otherCalls;
  SmallVector<std::unique_ptr<Block>> bodies;
  FuncOp merged;
};

struct TailRecursionToLoopPass
    : impl::TailRecursionToLoopPassBase<TailRecursionToLoopPass> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    for (ArrayRef<FuncOp> cycle : findCycles(getOperation(), symbols))
      if (failed(CycleMerger(cycle, symbols).run()))
        return signalPassFailure();
  }
};

} // namespace
} // namespace sarek
