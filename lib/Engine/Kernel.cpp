// What all kinds of kernels share.

#include "Background.h"
#include "SourceKernel.h"

namespace sarek::engine {

Error Kernel::getSource(SourceKernel *&source) {
  if (isSource()) {
    source = static_cast<SourceKernel *>(this);
    return nullptr;
  }
  return makeError(SAREK_ERROR_UNSUPPORTED,
                   "kernel '" + name +
                       "' was not loaded from MLIR, so it cannot be compiled "
                       "for another use");
}

bool waitForCompiles(double milliseconds) { return waitForJobs(milliseconds); }

} // namespace sarek::engine
