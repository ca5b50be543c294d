// The device, streams and profile that `with` statements have chosen. They are
// kept in a context variable, and so are local to a thread or task.

#ifndef SAREK_PYTHON_SCOPE_H
#define SAREK_PYTHON_SCOPE_H

#include "Support.h"
#include "sarek-runtime/Profile.h"
#include "sarek-runtime/Stream.h"

#include <vector>

namespace sarek::python {

struct Device {
  SarekDevice *handle;
};

struct Stream {
  std::shared_ptr<SarekStream> handle;
};

struct Scope {
  SarekDevice *device = nullptr;
  /// Of several on one device, the last counts.
  std::vector<std::shared_ptr<SarekStream>> streams;
  std::shared_ptr<SarekProfile> profile;
  std::shared_ptr<const Scope> outer;
};

/// Null outside every `with`.
std::shared_ptr<const Scope> getScope();

/// Makes Python's scope the runtime's, on this thread, while it exists.
class ActiveScope {
public:
  /// A `stream` takes the place of the scope's own, and chooses the device.
  explicit ActiveScope(SarekStream *stream = nullptr,
                       std::shared_ptr<const Scope> given = getScope());
  ActiveScope(const ActiveScope &) = delete;
  ~ActiveScope();

  /// The chosen device, else `fallback`, else the default one.
  SarekDevice *getDevice(SarekDevice *fallback = nullptr) const;
  bool namesDevice() const { return device != nullptr; }

private:
  std::shared_ptr<const Scope> scope;
  SarekDevice *device = nullptr;
  SmallVector<SarekStream *, 2> replacedStreams;
  SarekProfile *replacedProfile = nullptr;
};

void initializeScopes();
/// Enters a copy of the current scope, changed by each argument that is given.
void enterScope(SarekDevice *device, std::shared_ptr<SarekStream> stream,
                std::shared_ptr<SarekProfile> profile);
void leaveScope();

/// Notes that `sk.synchronize` must wait for the device.
void markUsed(SarekDevice *device);
const std::vector<SarekDevice *> &getUsedDevices();
/// In the child of a fork, whose parent will wait for its own work.
void forgetUsedDevices();

/// Writes what kernels have printed to `sys.stdout`, then raises the error.
void report(SarekError *error);
/// Waits without the GIL for a stream or a device, and reports.
template <typename Queue>
void synchronize(SarekError *(*wait)(Queue *), Queue *queue) {
  report([&] {
    Unlocked unlocked;
    return wait(queue);
  }());
}

/// Another library's CUDA stream. The legacy default one has two names, 0
/// and 1.
inline void *toNativeStream(uintptr_t handle) {
  return handle == 1 ? nullptr : reinterpret_cast<void *>(handle);
}

} // namespace sarek::python

#endif // SAREK_PYTHON_SCOPE_H
