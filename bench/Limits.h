// How fast a device moves bytes and multiplies, as measured.

#ifndef SAREK_BENCH_LIMITS_H
#define SAREK_BENCH_LIMITS_H

#include "Workloads.h"

namespace sarek::bench {

/// In one millisecond.
struct Limits {
  /// Read and written by the faster of a kernel's copy and the driver's own.
  double bytes;
  /// Multiply-adds of f32.
  double operations;
};

Limits measureLimits(SarekDevice *device, Scale scale);

} // namespace sarek::bench

#endif // SAREK_BENCH_LIMITS_H
