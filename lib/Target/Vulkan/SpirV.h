// Writes a `spirv.module` as a binary, and that as GLSL or MSL.

#ifndef SAREK_LIB_TARGET_VULKAN_SPIRV_H
#define SAREK_LIB_TARGET_VULKAN_SPIRV_H

#include "mlir/IR/Operation.h"
#include "llvm/Support/Error.h"

namespace sarek {

using SpirVWords = llvm::SmallVector<uint32_t, 0>;

mlir::FailureOr<SpirVWords> serializeSpirV(mlir::Operation *module);

// These take a module with one entry point.

/// Turns a `WorkgroupSize` variable into specialization constants 0 to 2.
void openBlockSize(SpirVWords &words);

llvm::Expected<std::string> translateToGlsl(llvm::ArrayRef<uint32_t> words);
/// Sets `entry` to the kernel's name in the result, as Metal reserves some.
llvm::Expected<std::string> translateToMsl(llvm::ArrayRef<uint32_t> words,
                                           std::string &entry);

} // namespace sarek

#endif // SAREK_LIB_TARGET_VULKAN_SPIRV_H
