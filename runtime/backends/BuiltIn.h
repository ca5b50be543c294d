// The tables of the back ends that are built into the library.

#ifndef SAREK_RUNTIME_BACKENDS_BUILTIN_H
#define SAREK_RUNTIME_BACKENDS_BUILTIN_H

#include "sarek-runtime/Backend.h"

namespace sarek::runtime {

const SarekBackend &getCpuBackend();
const SarekBackend &getCudaBackend();
const SarekBackend &getOpenClBackend();
const SarekBackend &getVulkanBackend();

} // namespace sarek::runtime

#endif // SAREK_RUNTIME_BACKENDS_BUILTIN_H
