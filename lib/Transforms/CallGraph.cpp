// Which functions a kernel reaches.

#include "Control.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "sarek/Transforms/Passes.h"

namespace sarek {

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

static bool usesDialect(Type type) {
  return type
      .walk([](Type part) {
        return WalkResult(failure(isa<SarekDialect>(part.getDialect())));
      })
      .wasInterrupted();
}

void eraseHelpers(ModuleOp module) {
  SymbolTable symbols(module);
  SetVector<Operation *> helpers;
  DenseMap<Operation *, SmallVector<Operation *>> callers;
  for (Operation &op : *module.getBody()) {
    auto function = dyn_cast<func::FuncOp>(op);
    if (isa<FuncOp, ConstOp>(op) ||
        (function && usesDialect(function.getFunctionType())))
      helpers.insert(&op);
    if (!function)
      continue;
    function.walk([&](Operation *inner) {
      if (FunctionOpInterface callee = getCallee(inner, symbols))
        callers[callee].push_back(function);
      else if (isa_and_nonnull<SarekDialect>(inner->getDialect()))
        helpers.insert(function);
    });
  }
  for (size_t i = 0; i < helpers.size(); ++i)
    helpers.insert_range(callers.lookup(helpers[i]));
  for (Operation *helper : helpers)
    helper->erase();
}

} // namespace sarek
