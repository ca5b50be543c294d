// Entry points that the back end finds before the loader's. They pass each call
// on, unless a test makes it fail.

#ifndef SAREK_TEST_OPENCL_FAULTYLOADER_H
#define SAREK_TEST_OPENCL_FAULTYLOADER_H

#include "../runtime/DriverFault.h"
#include "backends/opencl/Loader.h"

namespace sarek::test {

extern DriverFault openClFault;

/// If not zero, the next kernel is accepted, and its event ends with this.
extern cl_int nextKernelOutcome;

/// Whether a device that is opened calls itself a GPU.
extern bool pretendsToBeGpu;

} // namespace sarek::test

#endif // SAREK_TEST_OPENCL_FAULTYLOADER_H
