// Finds the stores that may bypass a CPU's cache.

#ifndef SAREK_LIB_OPTIMIZE_STREAMSTORES_H
#define SAREK_LIB_OPTIMIZE_STREAMSTORES_H

#include "Support.h"

namespace sarek {

/// Whether a row of threads fills whole, aligned cache lines of an argument
/// that the kernel never reads.
bool fillsLines(StoreOp store, IndexAnalysis &indices);

} // namespace sarek

#endif // SAREK_LIB_OPTIMIZE_STREAMSTORES_H
