// The peer: the CUDA driver, called with nothing in between.

#ifndef SAREK_BENCH_RUNTIME_BARECUDA_H
#define SAREK_BENCH_RUNTIME_BARECUDA_H

#include "sarek-c/EngineCxx.h"

#include <functional>

namespace sarek::bench {

using Action = std::function<void()>;

/// Launches one block of the module's `saxpy`, from the same PTX as Sarek's.
Action makeBareLaunch(cxx::Device device, const cxx::Module &module,
                      int32_t block, uint64_t y, uint64_t x);

/// Blocking copies between the driver's own device and pinned memory: to the
/// device, and from it.
std::array<Action, 2> makeBareCopies(cxx::Device device, size_t size);

} // namespace sarek::bench

#endif // SAREK_BENCH_RUNTIME_BARECUDA_H
