// The limit on the number of ops, which bounds the memory that a compile takes.
// `runPasses` checks it after each pass. A pass that multiplies code also
// checks it as it goes, since it could otherwise exhaust the memory before it
// ends.

#ifndef SAREK_DIALECT_OPBUDGET_H
#define SAREK_DIALECT_OPBUDGET_H

#include "sarek/Dialect/Rewriting.h"

namespace sarek {

constexpr int64_t kOpBudget = 4'000'000;
/// Inlining gets only this share, since every later pass multiplies its result.
constexpr int64_t kInliningBudget = kOpBudget / 20;

/// Counts `root` and all the ops inside it.
int64_t countOps(Operation *root);

/// Counts the ops of `root`, and then those of each builder that it listens to.
class OpBudget : public OpBuilder::Listener {
public:
  explicit OpBudget(Operation *root);

  /// Adds `count` ops that are about to be made, and fails if the total is over
  /// the budget. The first failure is reported at `loc`.
  LogicalResult check(Location loc, int64_t count = 0);

  /// Reserves `copies` copies of `op` for an optional optimization, or returns
  /// false if they would leave too little room for the passes that must follow.
  bool tryToCopy(Operation *op, int64_t copies);

  void notifyOperationInserted(Operation *, OpBuilder::InsertPoint) override {
    ++ops;
  }

private:
  int64_t ops = 0;
  /// An estimate of the ops once math functions are expanded.
  int64_t expandedOps = 0;
  bool isReported = false;
};

/// Like `rewriteOps`, for rewrites that multiply code. It stops with an error
/// at the op whose expansion passes the budget.
LogicalResult
expandOps(Operation *root,
          function_ref<Replacement(Emitter &, Operation *)> expand);

} // namespace sarek

#endif // SAREK_DIALECT_OPBUDGET_H
