// Stops a compile before the host's memory runs out, as MLIR and LLVM end the
// process when an allocation fails.

#ifndef SAREK_LIB_ENGINE_MEMORYWATCH_H
#define SAREK_LIB_ENGINE_MEMORYWATCH_H

#include "llvm/ADT/STLFunctionalExtras.h"

namespace sarek::engine {

/// Runs `work`, and returns false if it was not started or was stopped. It goes
/// on only while the process could map `bytes`, a margin, and enough for the
/// next step on its ops. It is stopped by an exception from `PassManager::run`,
/// after which the passes' IR is fit only for erasing.
bool runWhileMemoryLasts(size_t bytes, llvm::function_ref<void()> work);

} // namespace sarek::engine

#endif // SAREK_LIB_ENGINE_MEMORYWATCH_H
