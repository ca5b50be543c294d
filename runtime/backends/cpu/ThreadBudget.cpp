// Tries the limits out, as there are too many kinds of them to read.

#include "backends/cpu/ThreadBudget.h"
#include "backends/cpu/CpuQuota.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <sched.h>
#include <sys/mman.h>
#include <system_error>
#include <thread>
#include <unistd.h>
#include <vector>

namespace sarek::runtime::cpu {

/// It has room for the 8192 CPUs that Linux supports.
using CpuSet = std::array<cpu_set_t, 8192 / CPU_SETSIZE>;

/// A process's CPUs are those of its main thread.
static bool readCpus(CpuSet &cpus) {
  return sched_getaffinity(getpid(), sizeof(cpus), cpus.data()) == 0;
}

int countUsableCpus() {
  CpuSet cpus{};
  int count = readCpus(cpus)
                  ? CPU_COUNT_S(sizeof(cpus), cpus.data())
                  : static_cast<int>(std::thread::hardware_concurrency());
  return std::clamp(readCpuQuota("/proc/self").value_or(count), 1,
                    std::max(count, 1));
}

void useAllCpus() {
  if (CpuSet cpus{}; readCpus(cpus))
    sched_setaffinity(0, sizeof(cpus), cpus.data());
}

static bool canMap(size_t bytes, int protection) {
  void *room = mmap(nullptr, bytes, protection,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return room != MAP_FAILED && munmap(room, bytes) == 0;
}

static bool hasRoomTwice(size_t threads) {
  // A stack and as much for blocks' arrays, and the heap that glibc sets aside.
  constexpr size_t kUsed = 2 * kWorkerStackBytes, kSetAside = 64 << 20;
  return canMap(2 * threads * kUsed, PROT_READ | PROT_WRITE) &&
         canMap(2 * threads * (kUsed + kSetAside), PROT_NONE);
}

/// How many of `count` threads can exist at once.
static int countStarts(int count) {
  std::mutex gate;
  std::vector<std::jthread> threads;
  threads.reserve(count);
  std::scoped_lock closed(gate);
  for (int started = 0; started < count; ++started) {
    try {
      threads.emplace_back([&] { std::scoped_lock passing(gate); });
    } catch (const std::system_error &) {
      return started;
    }
  }
  return count;
}

int countAffordableThreads(int wanted) {
  while (wanted > 0 && !hasRoomTwice(wanted))
    --wanted;
  int started = countStarts(wanted);
  return started == wanted ? wanted : started / 2;
}

} // namespace sarek::runtime::cpu
