// A counter of what a pass has done. MLIR's own `Pass::Statistic` is compiled
// to nothing in release builds of LLVM, which are the ones that are packaged.

#ifndef SAREK_DIALECT_STATISTIC_H
#define SAREK_DIALECT_STATISTIC_H

#include "mlir/Pass/Pass.h"

namespace sarek {

/// After `llvm::EnableStatistics`, this adds to one total for all instances of
/// the pass, which `llvm::PrintStatistics` prints. Before, it does nothing.
struct Statistic {
  void operator+=(int64_t count) const;
  void operator++() const { *this += 1; }

  const mlir::Pass *pass;
  const char *name, *description;
};

} // namespace sarek

#endif // SAREK_DIALECT_STATISTIC_H
