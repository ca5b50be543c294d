// The steps of lowering faults.

#ifndef SAREK_LIB_TRANSFORMS_FAULTS_H
#define SAREK_LIB_TRANSFORMS_FAULTS_H

#include "DeviceLog.h"

namespace sarek {

/// The threads that reach an op together, and do it alike.
enum class Agreement : uint8_t { Block, Warp, Thread };

/// The agreement of each check, access and loop of a kernel.
DenseMap<Operation *, Agreement> findAgreements(KernelOp kernel);

/// Says in a remark why each check is still there.
void explainChecks(KernelOp kernel);

/// Makes an `scf.while` of each long loop that its own checks should end. Lets
/// each loop that could wait for a value from a thread that has faulted watch
/// the log. Returns the shared arrays that it has added.
DenseSet<Value> openLoops(KernelOp kernel, DeviceLog &log);

/// Adds values to the operands of an op.
inline void appendOperands(Operation *op, ValueRange values) {
  op->insertOperands(op->getNumOperands(), values);
}

/// Adds arguments with the types of `like` to a block.
inline Values addArguments(Block &block, ValueRange like) {
  Values added;
  for (Value value : like)
    added.push_back(block.addArgument(value.getType(), value.getLoc()));
  return added;
}

} // namespace sarek

#endif // SAREK_LIB_TRANSFORMS_FAULTS_H
