// The sizes and data of each kernel's launch.

#ifndef SAREK_BENCH_WORKLOADS_H
#define SAREK_BENCH_WORKLOADS_H

#include "sarek-runtime/Runtime.h"

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace sarek::bench {

/// All data is held as 32-bit words.
using Word = uint32_t;

enum class Scale : uint8_t { Quick, Cpu, Gpu };

/// A number, or the contents of a buffer before the first launch.
struct Argument {
  /// Of the number or element, as `sarekTypeParse` spells it.
  std::string type;
  bool isBuffer = false;
  int64_t length = 1;
  std::span<const Word> words;
  std::shared_ptr<const std::vector<Word>> owner;
};

/// A kernel's result is its first argument.
struct Workload {
  size_t kernel = 0;
  Scale scale = Scale::Quick;
  std::string name;
  bool isYardstick = false;
  SarekLaunchSize size{};
  std::vector<Argument> arguments;
  /// The share of an integer result that rounding may change.
  double mayDiffer = 0;
  /// The least that any code must move and compute.
  double bytes = 0, operations = 0;
};

std::vector<std::string> getKernelNames();

/// `kernel` is a position among the names. Every process gets the same data.
Workload makeWorkload(size_t kernel, Scale scale);

} // namespace sarek::bench

#endif // SAREK_BENCH_WORKLOADS_H
