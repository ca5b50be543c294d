// The steps of the conversion from the gpu dialect, in their order.

#ifndef SAREK_LIB_IMPORT_STEPS_H
#define SAREK_LIB_IMPORT_STEPS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "sarek/Dialect/OpBudget.h"

namespace sarek::import {

/// Replaces types in the values and the signatures inside `root`.
void replaceTypes(Operation *root, function_ref<Type(Type)> replace);

/// Gives a memref of workgroup memory Sarek's spelling of that, and one of
/// global or private memory no memory space.
Type normalizeMemorySpace(Type type);

/// Lowers the ops of the `affine` and `index` dialects.
LogicalResult lowerIndexing(Operation *root);

/// Leaves one block in each region, and no parallel loops.
LogicalResult structureControlFlow(Operation *function);

/// Lowers ids, barriers, shuffles, reductions, assertions and prints.
LogicalResult lowerThreadOps(Operation *function);

/// Lowers allocations, copies, and the atomics that the dialect lacks.
LogicalResult lowerMemoryOps(Operation *function);

/// Turns the matrices of `gpu.subgroup_mma_*` into `!sarek.array`.
LogicalResult lowerMatrices(Operation *function);

/// Gives `buffer` one axis, so that `indices` can run on into the next row.
/// Returns false, and changes nothing, if it has several and is not dense.
bool flattenRows(Emitter &b, Value &buffer, Values &indices);

/// Turns vectors into `!sarek.array`, and their ops into one for each element.
LogicalResult scalarizeVectors(Operation *function);

/// Replaces the launches of `function`, which may itself be replaced, by
/// pipelines. `kernels` gives the kernel for what a launch names.
LogicalResult outlinePipelines(func::FuncOp function, SymbolTable &symbols,
                               const DenseMap<Attribute, KernelOp> &kernels);

/// Replaces a `memref.copy` or `gpu.memset` in a pipeline by a launch.
void launchTransfer(Operation *transfer, SymbolTable &symbols);

} // namespace sarek::import

#endif // SAREK_LIB_IMPORT_STEPS_H
