// A CUDA device, and the way that the back end's functions enter its context.

#ifndef SAREK_RUNTIME_BACKENDS_CUDA_DEVICE_H
#define SAREK_RUNTIME_BACKENDS_CUDA_DEVICE_H

#include "backends/cuda/Driver.h"
#include "core/Error.h"
#include "sarek-runtime/Backend.h"

#include <array>
#include <atomic>
#include <mutex>

namespace sarek::runtime::cuda {

struct Device {
  /// The primary one, which other libraries in the process share. Creating it
  /// takes long and holds memory, so it waits for first use.
  Context getContext() {
    if (!context) {
      Context retained = nullptr;
      check(driver.cuDevicePrimaryCtxRetain(&retained, ordinal),
            "open the device");
      context = retained;
    }
    return context;
  }

  const Driver &driver = getDriver();
  Ordinal ordinal = 0;
  std::array<char, 256> name{};
  std::string arch, version;
  /// The shared memory that a block can have, if its kernel asks for it.
  int sharedBytes = 0;
  /// Whether a launch may start before the one ahead of it has ended.
  bool startsEarly = false;
  std::atomic<Context> context = nullptr;
  /// Waiting for the whole context would spoil a graph that is being recorded.
  std::mutex recording;
};

/// Makes a device's context current, and then restores the caller's. A thread
/// that had none is left with none: CUDA's runtime would take the device of a
/// context that stayed for the one that its caller has chosen.
class ContextScope {
public:
  explicit ContextScope(Device &device) : driver(device.driver) {
    Context wanted = device.getContext(), found = nullptr;
    driver.cuCtxGetCurrent(&found);
    if (found == wanted)
      return;
    check(driver.cuCtxPushCurrent(wanted), "select the device");
    isPushed = true;
  }
  ~ContextScope() {
    if (Context popped = nullptr; isPushed)
      driver.cuCtxPopCurrent(&popped);
  }
  ContextScope(const ContextScope &) = delete;
  ContextScope &operator=(const ContextScope &) = delete;

  bool isTemporary() const { return isPushed; }

private:
  const Driver &driver;
  bool isPushed = false;
};

/// The per-thread default stream is another in each thread, but any thread may
/// wait for a stream's work. The legacy one stands in, as CUDA orders it with
/// all of them.
inline Stream toStream(void *stream) {
  return reinterpret_cast<uintptr_t>(stream) == kPerThreadStream
             ? nullptr
             : static_cast<Stream>(stream);
}

template <typename Body>
SarekError *onDevice(void *handle, Body body) {
  return guard([&] {
    Device &device = *static_cast<Device *>(handle);
    ContextScope scope(device);
    body(device.driver);
  });
}

/// Calls one function of the driver.
template <typename Function, typename... Arguments>
SarekError *call(void *device, std::string_view action,
                 Function Driver::*function, Arguments... arguments) {
  return onDevice(device, [&](const Driver &driver) {
    check((driver.*function)(arguments...), action);
  });
}

/// Failures are dropped: the driver is shutting down, or will repeat them at
/// the next synchronization.
template <typename Function, typename Object>
void destroy(void *device, Function Driver::*function, Object object) {
  sarekErrorFree(call(device, "free an object", function, object));
}

// The table's functions for code, launches and graphs, from Kernel.cpp.
SarekError *load(void *device, const SarekCode *code, void **handle);
void unload(void *device, void *handle);
SarekError *launch(void *handle, void *ownStream, void *ownKernel,
                   const SarekDispatch *dispatch);
SarekError *createGraph(void *device, const SarekStep *steps, size_t count,
                        void **handle);
void destroyGraph(void *device, void *graph);
SarekError *launchGraph(void *device, void *stream, void *graph);

} // namespace sarek::runtime::cuda

#endif // SAREK_RUNTIME_BACKENDS_CUDA_DEVICE_H
