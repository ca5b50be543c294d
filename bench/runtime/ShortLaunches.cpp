// All sides call the same native function, so only the scheduling differs.

#include "ShortLaunches.h"
#include "sarek-abi/Cpu.h"
#include "support/Tool.h"

#include <algorithm>
#include <cstdio>
#include <dlfcn.h>
#include <functional>
#include <thread>

namespace sarek::bench {

static constexpr int kBlocks = 256;

namespace {
/// A block counts up a cache line of its own, `steps` times.
struct Work {
  struct alignas(128) Line {
    volatile uint64_t count = 0;
  };

  [[gnu::noinline]] void run(int begin, int end) {
    for (Line &line : std::span(lines).subspan(begin, end - begin)) {
      uint64_t count = line.count;
      for (int step = 0; step < steps; ++step)
        asm volatile("" : "+r"(++count));
      line.count = count;
    }
  }

  int steps;
  std::array<Line, kBlocks> lines{};
};

/// The calls that GCC makes of `#pragma omp parallel for`.
struct OpenMp {
  void run(Work &work, int threads) const {
    using Call = std::pair<const OpenMp *, Work *>;
    auto body = [](void *data) {
      auto [self, shared] = *static_cast<Call *>(data);
      int thread = self->getThread(), count = self->countThreads();
      shared->run(thread * kBlocks / count, (thread + 1) * kBlocks / count);
    };
    Call call{this, &work};
    parallel(body, &call, threads, 0);
  }

  template <typename Function>
  Function *find(const char *name) const {
    return reinterpret_cast<Function *>(library ? dlsym(library, name)
                                                : nullptr);
  }

  using Parallel = void(void (*)(void *), void *, unsigned, unsigned);
  void *library = dlopen("libgomp.so.1", RTLD_NOW);
  Parallel *parallel = find<Parallel>("GOMP_parallel");
  int (*getThread)() = find<int()>("omp_get_thread_num");
  int (*countThreads)() = find<int()>("omp_get_num_threads");
};
} // namespace

static cxx::Program loadWork(cxx::Device cpu) {
  abi::CpuKernel kernel = [](const uint64_t *slots, const abi::CpuRange *range,
                             void *) {
    reinterpret_cast<Work *>(slots[0])->run(range->beginX, range->endX);
  };
  constexpr const char *kSignature =
      R"({"name": "work", "entry": "work", "parameters": [{"type": "u64"}],
          "slots": [{"kind": "scalar"}]})";
  return {cpu,
          kSignature,
          {reinterpret_cast<const char *>(&kernel), sizeof(kernel)}};
}

/// The median microseconds of a launch.
static double measure(int steps, bool isQuick,
                      const std::function<void(Work &)> &launch) {
  constexpr int kSeries = 100;
  // The other side's threads must have stopped spinning.
  if (!isQuick)
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  Work work{steps};
  std::vector<double> times(isQuick ? 1 : 15);
  for (double &time : times) {
    double start = sarekProfileNow();
    for (int i = 0; i < kSeries; ++i)
      launch(work);
    time = (sarekProfileNow() - start) * 1e3 / kSeries;
  }
  for (const Work::Line &line : work.lines)
    if (line.count != times.size() * kSeries * steps)
      tools::fail("the short launches gave a wrong result");
  std::ranges::sort(times);
  return times[times.size() / 2];
}

void measureShortLaunches(cxx::Device cpu, bool isQuick) {
  int threads = cpu.info().multiprocessor_count;
  OpenMp openMp;
  for (int steps : {4, 32, 128, 256, 1024}) {
    cxx::Program program = loadWork(cpu);
    double alone =
        measure(steps, isQuick, [](Work &work) { work.run(0, kBlocks); });
    double ours = measure(steps, isQuick, [&](Work &work) {
      program.launch(kBlocks, 1, reinterpret_cast<uint64_t>(&work));
    });
    std::printf("  %6.1f us of work on %3d threads:     %8.2f us", alone,
                threads, ours);
    if (openMp.parallel)
      std::printf("  OpenMP %.2f us", measure(steps, isQuick, [&](Work &work) {
                    openMp.run(work, threads);
                  }));
    std::printf("\n");
  }
}

} // namespace sarek::bench
