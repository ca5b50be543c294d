// Questions about a module's calls: cycles, tail calls, and where buffers go.

#include "Calls.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/SetVector.h"

namespace sarek::interpreter {

Calls::Calls(KernelOp kernel) : symbols(kernel->getParentOp()) {
  SetVector<Operation *> functions;
  functions.insert(kernel);
  for (size_t i = 0; i < functions.size(); ++i) {
    Operation *caller = functions[i];
    caller->walk([&](Operation *op) {
      if (FunctionOpInterface callee = getCallee(op)) {
        functions.insert(callee);
        callees[caller].push_back(callee);
        callers[callee].push_back(caller);
      }
    });
  }
}

const Cycle *Calls::getCycle(Operation *function) {
  if (auto known = cycleOf.find(function); known != cycleOf.end())
    return known->second;
  auto reach = [&](Edges &edges) {
    SetVector<Operation *> reached(llvm::from_range, edges[function]);
    for (size_t i = 0; i < reached.size(); ++i)
      reached.insert_range(edges[reached[i]]);
    return reached;
  };
  SetVector<Operation *> below = reach(callees);
  if (!below.contains(function))
    return cycleOf[function] = nullptr;

  Cycle &cycle = cycles.emplace_back();
  for (Operation *member : reach(callers)) {
    if (!below.contains(member))
      continue;
    cycleOf[member] = &cycle;
    auto func = dyn_cast<FuncOp>(member);
    if (func && func.getMaxDepth())
      cycle.maxDepth = std::min<int64_t>(cycle.maxDepth.value_or(INT64_MAX),
                                         *func.getMaxDepth());
  }
  return &cycle;
}

bool Calls::mayBeWritten(Value buffer) {
  SetVector<Value> views;
  views.insert(buffer);
  for (size_t i = 0; i < views.size(); ++i) {
    for (OpOperand &use : views[i].getUses()) {
      Operation *user = use.getOwner();
      FunctionOpInterface callee = getCallee(user);
      if (callee && !callee.isExternal())
        views.insert(callee.getArgument(use.getOperandNumber()));
      else if (isa<ViewLikeOpInterface, memref::TransposeOp>(user))
        views.insert(user->getResult(0));
      else if (!isa<memref::LoadOp, LoadMemberOp, TileLoadOp, memref::DimOp,
                    memref::RankOp>(user))
        return true;
    }
  }
  return false;
}

/// The op whose results `exit` gives, if it leaves a branch or `sarek.loop`.
static Operation *getExited(Operation *exit) {
  if (isa<BreakOp>(exit))
    return exit->getParentOfType<LoopOp>();
  Operation *parent = exit->getParentOp();
  if (isa<scf::YieldOp, YieldOp>(exit) &&
      isa<scf::IfOp, scf::IndexSwitchOp, MatchOp>(parent))
    return parent;
  return nullptr;
}

/// What the function returns, if that is all it does after `op`.
static std::optional<SmallVector<Value>> getReturnedAfter(Operation *op) {
  Operation *next = op->getNextNode();
  if (!next) {
    if (isa<FunctionOpInterface>(op->getParentOp()))
      return SmallVector<Value>();
    return std::nullopt;
  }
  if (isa<ReturnOp, func::ReturnOp>(next))
    return SmallVector<Value>(next->getOperands());
  Operation *exited = getExited(next);
  std::optional<SmallVector<Value>> returned;
  if (exited)
    returned = getReturnedAfter(exited);
  if (returned)
    for (Value &value : *returned)
      if (value.getDefiningOp() == exited)
        value = next->getOperand(cast<OpResult>(value).getResultNumber());
  return returned;
}

bool Calls::isTailCall(Operation *call) {
  std::optional<SmallVector<Value>> returned = getReturnedAfter(call);
  return returned && llvm::equal(*returned, call->getResults()) &&
         !findArrayThatComesBack(call, symbols);
}

} // namespace sarek::interpreter
