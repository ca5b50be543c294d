// Splits one vector over all devices, runs a kernel on each part at the same
// time, and gathers the result. With an argument, it writes a trace there.

#include "sarek-c/EngineCxx.h"

#include <cstdio>
#include <numeric>

namespace sk = sarek::cxx;

/// Replaces each number by the steps that it takes to reach 1.
static constexpr std::string_view kSource = R"(
sarek.kernel @collatz(%x: memref<?xi64>) {
  %c0 = arith.constant 0 : index
  %i = sarek.global_id x
  %length = memref.dim %x, %c0 : memref<?xi64>
  %inside = arith.cmpi ult, %i, %length : index
  scf.if %inside {
    %zero = arith.constant 0 : i64
    %one = arith.constant 1 : i64
    %three = arith.constant 3 : i64
    %start = memref.load %x[%i] : memref<?xi64>
    %end:2 = scf.while (%n = %start, %steps = %zero) : (i64, i64) -> (i64, i64) {
      %more = arith.cmpi sgt, %n, %one : i64
      scf.condition(%more) %n, %steps : i64, i64
    } do {
    ^step(%n: i64, %steps: i64):
      %odd = arith.trunci %n : i64 to i1
      %triple = arith.muli %n, %three : i64
      %up = arith.addi %triple, %one : i64
      %down = arith.shrui %n, %one : i64
      %next = arith.select %odd, %up, %down : i64
      %count = arith.addi %steps, %one : i64
      scf.yield %next, %count : i64, i64
    }
    memref.store %end#1, %x[%i] : memref<?xi64>
  }
}
)";

static int64_t countSteps(int64_t n) {
  int64_t steps = 0;
  for (; n > 1; ++steps)
    n = n % 2 != 0 ? 3 * n + 1 : n / 2;
  return steps;
}

static double getWeight(const SarekDeviceInfo &info) {
  if (std::string_view(info.backend) == "interpreter")
    return 0.002;
  return info.is_cpu ? 1 : 10;
}

static bool run(const char *tracePath) {
  constexpr int64_t kBlock = 128;
  sk::Module module = sk::Module::parse("collatz.mlir", kSource);
  std::vector<int64_t> numbers(200'000);
  std::iota(numbers.begin(), numbers.end(), 1);
  auto vector = sk::Vector<int64_t>::wrap(numbers);

  sk::Profile profile;
  auto profiled = profile.use();
  std::vector<sk::Device> devices = sk::Device::list();
  std::vector<double> weights;
  std::vector<sk::Stream> streams;
  for (sk::Device device : devices) {
    weights.push_back(getWeight(device.info()));
    // On a stream of its own, even a launch on the CPU returns at once.
    streams.emplace_back(device);
  }
  std::vector<sk::Vector<int64_t>> parts = vector.partition(devices, weights);
  for (size_t i = 0; i < devices.size(); ++i) {
    auto current = streams[i].use();
    int64_t blocks = (std::ssize(parts[i]) + kBlock - 1) / kBlock;
    module.kernel().launch(devices[i], blocks, kBlock, parts[i]);
  }
  vector.gather();

  for (size_t i = 0; i < devices.size(); ++i) {
    devices[i].synchronize();
    double milliseconds = 0;
    for (const SarekProfileTotal &total : profile.totals())
      if (total.activity == SAREK_ACTIVITY_KERNEL &&
          total.device == devices[i].get())
        milliseconds += total.total_ms;
    std::printf("%-14s %7zu numbers in %.3f ms\n", devices[i].info().id,
                parts[i].size(), milliseconds);
  }
  if (tracePath)
    profile.writeTrace(tracePath);

  int64_t wrong = 0;
  for (int64_t i = 0; i < std::ssize(numbers); ++i)
    wrong += numbers[i] != countSteps(i + 1);
  std::printf("%zu results, %lld wrong\n", numbers.size(),
              static_cast<long long>(wrong));
  return wrong == 0;
}

int main(int argc, char **argv) {
  try {
    return run(argc > 1 ? argv[1] : nullptr) ? 0 : 1;
  } catch (const std::exception &error) {
    std::fprintf(stderr, "sarek-split: error: %s\n", error.what());
    return 1;
  }
}
