// The tables of the back ends that are built into the library.

#ifndef SAREK_RUNTIME_BACKENDS_BUILTIN_H
#define SAREK_RUNTIME_BACKENDS_BUILTIN_H

#include "sarek-runtime/Backend.h"

namespace sarek::runtime {

const SarekBackend &getCpuBackend();
const SarekBackend &getCudaBackend();
const SarekBackend &getOpenClBackend();
const SarekBackend &getVulkanBackend();

/// Waits for all work on a device, with that of other libraries.
using FinishAll = SarekError *(*)(void *device);
/// Null unless other libraries can queue work on the back end's memory.
FinishAll findFinishAll(const SarekBackend &table);
SarekError *finishCudaContext(void *device);

} // namespace sarek::runtime

#endif // SAREK_RUNTIME_BACKENDS_BUILTIN_H
