// Takes a pipeline that the default device refuses to the next devices.

#ifndef SAREK_PIPELINE_FALLBACK_H
#define SAREK_PIPELINE_FALLBACK_H

#include "sarek-runtime/Runtime.h"

namespace sarek::pipeline {

/// `run` takes a device. A pipeline that is refused has started nothing. The
/// caller knows only of `device`, so this waits for any other that it uses.
template <typename Run>
SarekError *runWithFallback(SarekDevice *device, Run run) {
  auto isRefusal = [](const SarekError *error) {
    return error && sarekErrorCode(error) == SAREK_ERROR_UNSUPPORTED;
  };
  SarekError *first = run(device);
  while (isRefusal(first) && (device = sarekDeviceFallback(device))) {
    SarekError *error = run(device);
    if (!isRefusal(error)) {
      sarekErrorFree(first);
      return error ? error : sarekDeviceSynchronize(device);
    }
    sarekErrorFree(error);
  }
  return first;
}

} // namespace sarek::pipeline

#endif // SAREK_PIPELINE_FALLBACK_H
