// Stops a thread in the middle of compiled code, which has no checks for that.

#ifndef SAREK_RUNTIME_BACKENDS_CPU_INTERRUPTER_H
#define SAREK_RUNTIME_BACKENDS_CPU_INTERRUPTER_H

#include <functional>

namespace sarek::runtime::cpu {

/// Runs `work`, and abandons it if `mustStop` returns true. That is called once
/// in 20 ms of the thread's CPU time, from a signal handler or before `work`.
///
/// `work` must take no locks, allocate nothing and need no destructors. In
/// return, `mustStop` may do whatever a function that `work` called could do.
///
/// Returns false without running `work` if the thread cannot be interrupted.
bool runInterruptibly(const std::function<void()> &work,
                      const std::function<bool()> &mustStop);

} // namespace sarek::runtime::cpu

#endif // SAREK_RUNTIME_BACKENDS_CPU_INTERRUPTER_H
