// The engine's entries in the runtime's cache. Each is a small bundle.

#ifndef SAREK_LIB_ENGINE_CODECACHE_H
#define SAREK_LIB_ENGINE_CODECACHE_H

#include "sarek/Engine/Module.h"

namespace sarek::engine {

/// Covers a module's texts with their names, the options, and the build of the
/// compiler.
std::string getSourcesKey(const llvm::SourceMgr &texts, bool checked);

/// Covers the kernel's IR with its locations, all that it calls and reads, the
/// options, and the build of the compiler.
std::string getKernelKey(KernelOp kernel, ArrayRef<const abi::Type *> types,
                         bool checked);

/// Covers all that the compiler is told of a device, and its driver.
std::string getDeviceKey(const SarekDeviceInfo &device, StringRef cpuArch);

std::optional<abi::Bundle> readCache(StringRef key);
void writeCache(StringRef key, const abi::Bundle &entry);

} // namespace sarek::engine

#endif // SAREK_LIB_ENGINE_CODECACHE_H
