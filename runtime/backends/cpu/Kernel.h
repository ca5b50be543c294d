// A kernel that has been loaded for the CPU.

#ifndef SAREK_RUNTIME_BACKENDS_CPU_KERNEL_H
#define SAREK_RUNTIME_BACKENDS_CPU_KERNEL_H

#include "sarek-abi/Cpu.h"

#include <atomic>
#include <memory>

namespace sarek::runtime::cpu {

struct Kernel {
  abi::CpuKernel function = nullptr;
  size_t scratchBytes = 0;
  /// Keeps the function mapped, if it came from an object file.
  std::shared_ptr<void> code;
  /// The nanoseconds that a block is expected to take. It is zero if unknown.
  std::atomic<double> blockTime = 0;
};

} // namespace sarek::runtime::cpu

#endif // SAREK_RUNTIME_BACKENDS_CPU_KERNEL_H
