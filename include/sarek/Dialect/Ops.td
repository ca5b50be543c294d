// All ops of the dialect, by subject.

#ifndef SAREK_OPS_TD
#define SAREK_OPS_TD

include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/OpAsmInterface.td"
include "mlir/IR/RegionKindInterface.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/FunctionInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "mlir/Dialect/Arith/IR/ArithBase.td"
include "sarek/Dialect/Attributes.td"
include "sarek/Dialect/Interfaces.td"
include "sarek/Dialect/Types.td"

// Keeps upstream passes from moving, merging or deleting an op.
def Sarek_Pinned : MemoryEffects<[MemRead, MemWrite]>;

include "sarek/Dialect/FunctionOps.td"
include "sarek/Dialect/ControlOps.td"
include "sarek/Dialect/ThreadOps.td"
include "sarek/Dialect/WarpOps.td"
include "sarek/Dialect/MemoryOps.td"
include "sarek/Dialect/NumberOps.td"
include "sarek/Dialect/AggregateOps.td"
include "sarek/Dialect/TileOps.td"
include "sarek/Dialect/PipelineOps.td"
include "sarek/Dialect/CoreOps.td"

#endif // SAREK_OPS_TD
