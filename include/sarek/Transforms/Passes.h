// Passes from the sarek dialect to itself, and their steps that others use.

#ifndef SAREK_TRANSFORMS_PASSES_H
#define SAREK_TRANSFORMS_PASSES_H

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "sarek/Dialect/Ops.h"

namespace sarek {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "sarek/Transforms/Passes.h.inc"

/// Adds the passes that leave each kernel one function, without generics,
/// recursion, calls or early exits.
void addInliningPasses(OpPassManager &passes);

/// Adds the passes that take a module's kernels as they are written, flatten
/// them and check their convergence.
void addFlatteningPasses(OpPassManager &passes, bool checked);

/// Replaces the type variables of a generic kernel, after checking `types`.
LogicalResult instantiateKernel(KernelOp kernel, ArrayRef<Type> types);

/// Moves the symbols of `source` into `target`. A declaration takes the other
/// module's public definition; private symbols are renamed where they clash.
LogicalResult linkModules(ModuleOp target, OwningOpRef<ModuleOp> source);

/// The functions that `roots` reach through calls, callees first.
SmallVector<FunctionOpInterface>
getReachableFunctions(ArrayRef<FunctionOpInterface> roots,
                      SymbolTable &symbols);

/// Erases each `sarek.func` and `sarek.const`, and each `func.func` that needs
/// the dialect or calls one that does. No kernel may still use them.
void eraseHelpers(ModuleOp module);

/// The arguments on whose values the sizes of shared arrays depend, given a
/// kernel in core form.
SmallVector<unsigned> getSizingArguments(KernelOp kernel);

} // namespace sarek

#endif // SAREK_TRANSFORMS_PASSES_H
