// Follows a function's own arrays through views, control flow and calls.

#include "sarek/Dialect/Layout.h"
#include "sarek/Dialect/OpQueries.h"

namespace sarek {

/// The values of the same function that `use` may pass its memref on to.
static SmallVector<Value> getSuccessors(OpOperand &use) {
  Operation *op = use.getOwner();
  unsigned i = use.getOperandNumber();
  if (isa<BreakOp>(op))
    return {op->getParentOfType<LoopOp>().getResult(i)};
  if (isa<ContinueOp>(op))
    return {op->getParentOfType<LoopOp>().getBody()->getArgument(i)};
  if (auto loop = dyn_cast<LoopOp>(op))
    return {loop.getBody()->getArgument(i)};
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return {loop.getTiedLoopRegionIterArg(&use), loop.getTiedLoopResult(&use)};
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return {loop.getBeforeArguments()[i]};
  if (auto condition = dyn_cast<scf::ConditionOp>(op))
    return {condition.getParentOp().getAfterArguments()[i - 1],
            condition.getParentOp().getResult(i - 1)};
  if (!isa<scf::YieldOp, YieldOp>(op))
    return llvm::filter_to_vector(
        SmallVector<Value>(op->getResults()),
        [](Value result) { return isa<MemRefType>(result.getType()); });
  Operation *parent = op->getParentOp();
  if (auto loop = dyn_cast<scf::WhileOp>(parent))
    return {loop.getBeforeArguments()[i]};
  if (auto loop = dyn_cast<scf::ForOp>(parent))
    return {loop.getRegionIterArg(i), loop.getResult(i)};
  return {parent->getResult(i)};
}

/// Adds all that may be a view of `views`; with `symbols`, in callees too.
static void follow(SetVector<Value> &views, SymbolTable *symbols) {
  for (size_t i = 0; i < views.size(); ++i) {
    for (OpOperand &use : views[i].getUses()) {
      views.insert_range(getSuccessors(use));
      FunctionOpInterface callee =
          symbols ? getCallee(use.getOwner(), *symbols) : nullptr;
      if (callee && !callee.isExternal())
        views.insert(callee.getArgument(use.getOperandNumber()));
    }
  }
}

/// A shared array outlives the helper that makes and returns it.
static bool mayReturnNewArray(Operation *call, SymbolTable &symbols) {
  auto returnsShared = [](Operation *op) {
    return llvm::any_of(op->getResultTypes(), [](Type type) {
      auto buffer = dyn_cast<MemRefType>(type);
      return buffer && isSharedMemory(buffer);
    });
  };
  SetVector<Operation *> sources;
  if (returnsShared(call))
    sources.insert(call);
  for (size_t i = 0; i < sources.size(); ++i) {
    if (isa<SharedOp>(sources[i]))
      return true;
    if (FunctionOpInterface callee = getCallee(sources[i], symbols))
      callee->walk([&](Operation *op) {
        if (returnsShared(op))
          sources.insert(op);
      });
  }
  return false;
}

static bool comesBack(Operation *array, Operation *call, SymbolTable &symbols) {
  SetVector<Value> views, passed;
  for (Value result : array->getResults())
    if (isa<MemRefType>(result.getType()))
      views.insert(result);
  follow(views, nullptr);
  FunctionOpInterface callee = getCallee(call, symbols);
  for (auto [operand, argument] :
       llvm::zip(call->getOperands(), callee.getArguments()))
    if (views.contains(operand))
      passed.insert(argument);
  follow(passed, &symbols);
  return llvm::any_of(
      call->getParentOfType<FunctionOpInterface>().getArguments(),
      [&](Value argument) { return passed.contains(argument); });
}

Operation *findArrayThatComesBack(Operation *call, SymbolTable &symbols) {
  Operation *found = nullptr;
  if (llvm::none_of(call->getOperandTypes(), llvm::IsaPred<MemRefType>))
    return nullptr;
  call->getParentOfType<FunctionOpInterface>()->walk([&](Operation *op) {
    if (!found &&
        (isa<LocalOp, memref::AllocaOp>(op) ||
         mayReturnNewArray(op, symbols)) &&
        comesBack(op, call, symbols))
      found = op;
  });
  return found;
}

} // namespace sarek
