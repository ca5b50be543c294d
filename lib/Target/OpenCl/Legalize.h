// Fits a kernel to what an OpenCL device has.

#ifndef SAREK_LIB_TARGET_OPENCL_LEGALIZE_H
#define SAREK_LIB_TARGET_OPENCL_LEGALIZE_H

#include "Arch.h"

namespace sarek::opencl {

/// Refuses what `arch` lacks. Leaves only atomics that are one built-in, and of
/// the warp ops only barriers, ballots and `shuffle idx` of an i32.
LogicalResult legalize(KernelOp kernel, const OpenClArch &arch);

/// Whether a legal kernel needs subgroups of the size that `arch` names.
bool usesSubgroups(KernelOp kernel, const OpenClArch &arch);

} // namespace sarek::opencl

#endif // SAREK_LIB_TARGET_OPENCL_LEGALIZE_H
