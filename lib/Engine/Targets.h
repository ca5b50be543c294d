// The compiler's targets for the runtime's devices.

#ifndef SAREK_LIB_ENGINE_TARGETS_H
#define SAREK_LIB_ENGINE_TARGETS_H

#include "sarek/Engine/Module.h"

namespace sarek::engine {

/// Tells a target what a device knows better than its architecture.
void fitToDevice(DeviceOptions &options, const SarekDeviceInfo &device);
/// The architecture that a device's code is compiled for.
llvm::Expected<std::string> getArchFor(const SarekDeviceInfo &device,
                                       StringRef cpuArch);
/// Whether a driver loads the device's code, and not the runtime itself.
bool hasDriver(const SarekDeviceInfo &device);

/// Runs `work` with exclusive use of a target for the device. LLVM's tables
/// make a target large and slow to build, so all kernels take turns on a few.
Error withTarget(const SarekDeviceInfo &device, StringRef cpuArch,
                 function_ref<Error(Target &)> work);

} // namespace sarek::engine

#endif // SAREK_LIB_ENGINE_TARGETS_H
