// Keeps f64 off the device where the host can do the work, and says why where
// it cannot.

#ifndef SAREK_LIB_COMPILER_F64_H
#define SAREK_LIB_COMPILER_F64_H

#include "sarek-abi/Signature.h"
#include "sarek/Compiler/Pipelines.h"
#include "sarek/Dialect/Ops.h"

namespace sarek {

class Invariance;

/// Replaces the results of the f64 arithmetic that does not vary within a
/// launch by new arguments. For each kernel of the module, it adds the prologue
/// that computes them to `prologues`.
///
///   %s = arith.mulf %a, %a : f64
///   %t = arith.truncf %s : f64 to f32   =>   %t: f32, in a `computed` slot
///
/// It follows the planning passes. What it leaves unused goes with the
/// expansion passes.
std::unique_ptr<Pass>
createHoistF64Pass(const DeviceOptions &device,
                   SmallVectorImpl<abi::Prologue> &prologues);

/// Where f64 values that do not vary are only chosen among, carried or kept in
/// a local array, and then truncated, truncates them first. Returns whether it
/// changed anything.
///
///   truncf(select(%varying, %a, %b))  =>  select(%varying, truncf(%a), ...)
bool narrowChoices(KernelOp kernel, const Invariance &invariance);

/// Says in remarks why a kernel without f64 arrays computes in f64, if it does.
void explainF64(KernelOp kernel);

/// Refuses kernels that use f64. `lack` says that the device has none.
LogicalResult refuseF64(ModuleOp module, StringRef lack);

} // namespace sarek

#endif // SAREK_LIB_COMPILER_F64_H
