// Gives a kernel a parameter for each tensor map that it uses.

#ifndef SAREK_LIB_TARGET_CUDA_TENSORMAPS_H
#define SAREK_LIB_TARGET_CUDA_TENSORMAPS_H

#include "sarek/Dialect/Ops.h"

namespace sarek::cuda {

/// The text of the instruction that gives the address of a tensor map. Its
/// inputs are the buffer's address, and the view's rows, columns and row
/// stride.
constexpr StringLiteral kTensorMap = "tensor_map";
/// On that instruction: the bytes of an element, and the box's rows and
/// columns.
constexpr StringLiteral kBoxAttribute = "box";

inline bool isTensorMap(Operation *op) {
  auto instruction = dyn_cast<InstructionOp>(op);
  return instruction && instruction.getText() == kTensorMap;
}

/// Replaces those instructions by new parameters, after the slots. For each, a
/// comment in the PTX tells the runtime what to pass. Returns their number.
unsigned addTensorMaps(gpu::GPUFuncOp kernel);

/// Marks the last `count` parameters as maps that are passed by value.
void describeTensorMaps(FunctionOpInterface kernel, unsigned count);

} // namespace sarek::cuda

#endif // SAREK_LIB_TARGET_CUDA_TENSORMAPS_H
