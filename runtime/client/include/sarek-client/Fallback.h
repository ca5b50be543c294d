// Takes work that the default device refuses to the next devices.

#ifndef SAREK_CLIENT_FALLBACK_H
#define SAREK_CLIENT_FALLBACK_H

#include "sarek-runtime/Runtime.h"

#include <exception>
#include <functional>

namespace sarek::client {

/// Calls `run` with one device after another, and returns the first that does
/// not refuse. To refuse, `run` throws a `Failure` whose `code` is
/// SAREK_ERROR_UNSUPPORTED before it has started anything. If `getNext` gives
/// no further device, the first refusal is thrown.
template <typename Failure, typename Run,
          typename GetNext = decltype(&sarekDeviceFallback)>
SarekDevice *runWithFallback(SarekDevice *device, Run run,
                             GetNext getNext = sarekDeviceFallback) {
  for (std::exception_ptr refusal;;) {
    try {
      run(device);
      return device;
    } catch (const Failure &failure) {
      if (std::invoke(&Failure::code, failure) != SAREK_ERROR_UNSUPPORTED)
        throw;
      refusal = refusal ? refusal : std::current_exception();
    }
    if (!(device = getNext(device)))
      std::rethrow_exception(refusal);
  }
}

} // namespace sarek::client

#endif // SAREK_CLIENT_FALLBACK_H
