// Spinning and sleeping on a word of memory.

#ifndef SAREK_RUNTIME_BACKENDS_CPU_FUTEX_H
#define SAREK_RUNTIME_BACKENDS_CPU_FUTEX_H

#include <atomic>
#include <chrono>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace sarek::runtime::cpu {

using Clock = std::chrono::steady_clock;

/// Data that different threads write lies this far apart. Processors fetch
/// cache lines in pairs.
constexpr size_t kCacheLinePair = 128;

/// Tells the processor that the thread is spinning.
inline void relax() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#else
  asm volatile("isb");
#endif
}

inline void prefetchToWrite(const void *address) {
#ifdef __x86_64__
  // The builtin gives this only for newer targets. Older ones ignore it.
  asm volatile("prefetchw (%0)" : : "r"(address));
#else
  __builtin_prefetch(address, 1);
#endif
}

/// Sleeps if `word` has `value`, and may return early. Unlike `atomic::wait`,
/// it takes a timeout, and has no table of waiters for a fork to leave stale.
template <typename Word>
void sleepOn(const std::atomic<Word> &word, Word value,
             const timespec *timeout = nullptr) {
  static_assert(sizeof(word) == sizeof(int32_t));
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, value, timeout);
}

template <typename Word>
void wakeOne(const std::atomic<Word> &word) {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1);
}

} // namespace sarek::runtime::cpu

#endif // SAREK_RUNTIME_BACKENDS_CPU_FUTEX_H
