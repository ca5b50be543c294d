// How many threads the process has CPUs for, and its limits leave room for.

#ifndef SAREK_RUNTIME_BACKENDS_CPU_THREADBUDGET_H
#define SAREK_RUNTIME_BACKENDS_CPU_THREADBUDGET_H

#include <cstddef>

namespace sarek::runtime::cpu {

/// It does not follow `ulimit -s`, since compiled code counts on this much.
constexpr size_t kWorkerStackBytes = 4 << 20;

/// The CPUs that this process may use, or as many as its quota pays for.
int countUsableCpus();

/// Lets this thread run on all the process's CPUs, even if the thread that
/// started it is bound to one.
void useAllCpus();

/// At most `wanted`. They take at most half of the memory that the process can
/// still map, and half of its threads if it cannot start them all.
int countAffordableThreads(int wanted);

} // namespace sarek::runtime::cpu

#endif // SAREK_RUNTIME_BACKENDS_CPU_THREADBUDGET_H
