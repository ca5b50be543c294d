// Refuses kernels whose regions would nest too deeply once they are lowered.

#include "Control.h"
#include "sarek/Dialect/OpQueries.h"
#include "sarek/Transforms/Passes.h"

namespace sarek {

/// Passes recur over regions, and over the locations of inlined ops.
static constexpr int64_t kMaxDepth = 1024;

namespace {
class DepthCheck {
public:
  explicit DepthCheck(SymbolTable &symbols) : symbols(symbols) {}

  /// Its callees must have come first, unless they recur.
  LogicalResult add(FunctionOpInterface function) {
    deepest = 0;
    visitRegions(function, 0);
    depths[function] = deepest;
    return success(deepest <= kMaxDepth);
  }

private:
  /// Returns whether `op` holds an exit. The arms of a switch become a chain.
  bool visitRegions(Operation *op, int64_t depth) {
    bool hasExit = false;
    for (Region &region : op->getRegions()) {
      for (Block &block : region)
        hasExit |= visit(block, depth);
      depth += isa<MatchOp, scf::IndexSwitchOp>(op) ? 1 : 0;
    }
    return hasExit;
  }

  bool visit(Block &block, int64_t start) {
    int64_t depth = start;
    for (Operation &op : block) {
      FunctionOpInterface callee = getCallee(&op, symbols);
      reach(&op, callee ? depth + 1 + depths.lookup(callee) : depth);
      if (deepest > kMaxDepth)
        break;
      // What follows an exit goes under a guard.
      if (visitRegions(&op, depth + 1) || isExit(&op))
        ++depth;
    }
    return depth != start;
  }

  void reach(Operation *op, int64_t depth) {
    // An implicit yield has no location in the source, so blame its parent.
    if (isa<scf::YieldOp>(op))
      op = op->getParentOp();
    if (depth > kMaxDepth && deepest <= kMaxDepth)
      op->emitError("regions, calls, cases and early exits nest more than ")
          << kMaxDepth << " deep here";
    deepest = std::max(deepest, depth);
  }

  SymbolTable &symbols;
  DenseMap<Operation *, int64_t> depths;
  int64_t deepest = 0;
};
} // namespace

LogicalResult checkDepth(ArrayRef<FunctionOpInterface> functions,
                         SymbolTable &symbols) {
  DepthCheck check(symbols);
  return success(llvm::all_of(functions, [&](FunctionOpInterface function) {
    return succeeded(check.add(function));
  }));
}

} // namespace sarek
