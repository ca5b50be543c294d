// Says which checks a kernel keeps, and why.

#include "Faults.h"
#include "sarek/Analysis/IntegerOps.h"
#include "sarek/Dialect/Launch.h"

namespace sarek {

void explainChecks(KernelOp kernel) {
  if (!kernel->hasAttr(kRemarksAttribute))
    return;
  DenseSet<std::pair<Location, StringAttr>> explained;
  kernel.walk([&](CheckOp check) {
    bool isIndex = check.getKind() == FaultKind::Bounds;
    if ((!isIndex && check.getKind() != FaultKind::Division) ||
        !explained.insert({check.getLoc(), check.getMessageAttr()}).second)
      return;
    explain(check) << (isIndex ? "the index on " + check.getMessage().str()
                               : "the divisor")
                   << " keeps its check: "
                   << (comesFromData(check.getCondition())
                           ? "it depends on data"
                       : isIndex ? "the launch does not show it to be in range"
                                 : "the launch does not show it to differ from "
                                   "zero");
  });
}

} // namespace sarek
