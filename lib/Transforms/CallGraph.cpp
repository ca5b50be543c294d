// Which functions a kernel reaches.

#include "Control.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "sarek/Transforms/Passes.h"

namespace sarek {

FunctionOpInterface getCallee(Operation *op, SymbolTable &symbols) {
  if (auto call = dyn_cast<CallOp>(op))
    return symbols.lookup<FunctionOpInterface>(call.getCallee());
  if (auto call = dyn_cast<func::CallOp>(op))
    return symbols.lookup<FunctionOpInterface>(call.getCallee());
  return {};
}

SmallVector<FunctionOpInterface>
getReachableFunctions(ArrayRef<FunctionOpInterface> roots,
                      SymbolTable &symbols) {
  struct Visit {
    FunctionOpInterface function;
    bool calleesDone;
  };
  SmallVector<Visit> stack;
  for (FunctionOpInterface root : llvm::reverse(roots))
    stack.push_back({root, false});
  DenseSet<Operation *> seen;
  SmallVector<FunctionOpInterface> order;
  while (!stack.empty()) {
    auto [function, calleesDone] = stack.pop_back_val();
    if (calleesDone) {
      order.push_back(function);
    } else if (seen.insert(function).second) {
      stack.push_back({function, true});
      function->walk([&](Operation *op) {
        if (FunctionOpInterface callee = getCallee(op, symbols))
          stack.push_back({callee, false});
      });
    }
  }
  return order;
}

} // namespace sarek
