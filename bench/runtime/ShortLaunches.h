// How soon the CPU's threads start and finish a launch, beside OpenMP's.

#ifndef SAREK_BENCH_RUNTIME_SHORTLAUNCHES_H
#define SAREK_BENCH_RUNTIME_SHORTLAUNCHES_H

#include "sarek-runtime/Cxx.h"

namespace sarek::bench {

/// Prints the time of one launch in a series, for several amounts of work.
void measureShortLaunches(cxx::Device cpu, bool isQuick);

} // namespace sarek::bench

#endif // SAREK_BENCH_RUNTIME_SHORTLAUNCHES_H
