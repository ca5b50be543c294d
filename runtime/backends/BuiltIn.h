// The back ends that are built into the runtime. The rest of the runtime knows
// them only through this file, and through their tables.

#ifndef SAREK_RUNTIME_BACKENDS_BUILTIN_H
#define SAREK_RUNTIME_BACKENDS_BUILTIN_H

#include "core/Error.h"
#include "external/Language.h"
#include "sarek-abi/Bundle.h"
#include "sarek-runtime/Backend.h"

#include <span>

namespace sarek::runtime {

/// The priority of the back end that runs native code on the host. No launch
/// falls back from it to a device of lower priority.
constexpr int32_t kHostPriority = 50;

/// Waits for all work on a device, with that of other libraries.
using FinishAll = SarekError *(*)(void *device);

/// A built-in back end: the table that a plugin has too, and what it knows of
/// its kind of code. That knowledge also serves a plugin whose `target` names
/// it. A back end's folder defines this as `kNAMEBackend`.
struct BuiltInBackend {
  /// It must not touch a driver.
  const SarekBackend &(*getTable)();
  /// Whether a device can run a bundle's code for this back end.
  bool (*canRun)(const SarekDeviceInfo &device, const abi::BundleCode &code);
  /// Whether the compiler makes no code for a device, which then ranks last.
  bool (*isTooOld)(const SarekDeviceInfo &device) = nullptr;
  /// It is null unless other libraries can queue work on the back end's memory.
  FinishAll finishAll = nullptr;
  /// The languages in which it takes external kernels.
  std::span<const external::Language> languages;
};

std::span<const BuiltInBackend *const> getBuiltInBackends();

/// Finds the back end whose code a device loads. Returns null if there is none.
const BuiltInBackend *findTarget(const SarekDeviceInfo &device);

/// Returns null unless the table is that of a back end with `finishAll`.
FinishAll findFinishAll(const SarekBackend &table);

/// These are a table's functions for a handle that is a plain C++ object.
template <typename Object>
SarekError *createObject(void *, void **handle) {
  return guard([&] { *handle = new Object; });
}
template <typename Object>
void destroyObject(void *, void *handle) {
  delete static_cast<Object *>(handle);
}

} // namespace sarek::runtime

#endif // SAREK_RUNTIME_BACKENDS_BUILTIN_H
