// Decides whether a device can run code that was made without it.

#ifndef SAREK_RUNTIME_BUNDLE_ARCH_H
#define SAREK_RUNTIME_BUNDLE_ARCH_H

#include "sarek-abi/Bundle.h"
#include "sarek-runtime/Runtime.h"

namespace sarek::runtime {

bool canRun(const SarekDeviceInfo &device, const abi::BundleCode &code);

} // namespace sarek::runtime

#endif // SAREK_RUNTIME_BUNDLE_ARCH_H
