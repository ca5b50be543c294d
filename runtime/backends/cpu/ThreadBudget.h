// How many more threads the process's limits leave room for.

#ifndef SAREK_RUNTIME_BACKENDS_CPU_THREADBUDGET_H
#define SAREK_RUNTIME_BACKENDS_CPU_THREADBUDGET_H

namespace sarek::runtime::cpu {

/// At most `wanted`. They take at most half of the memory that the process can
/// still map, and half of its threads if it cannot start them all.
int countAffordableThreads(int wanted);

} // namespace sarek::runtime::cpu

#endif // SAREK_RUNTIME_BACKENDS_CPU_THREADBUDGET_H
