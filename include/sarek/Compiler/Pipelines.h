// The named pipelines.

#ifndef SAREK_COMPILER_PIPELINES_H
#define SAREK_COMPILER_PIPELINES_H

#include "mlir/Pass/PassManager.h"

namespace sarek {

/// Takes kernels as they are written to core form.
void addCorePasses(mlir::OpPassManager &passes, bool checked);

/// The shared memory that a block may use on the CPU and the interpreter.
constexpr int64_t kCpuSharedLimit = 1 << 20;

struct DeviceOptions {
  /// Whose native bodies of intrinsics to use; empty for the portable ones.
  std::string backend;
  /// Empty for the kernel's own, or for any.
  llvm::SmallVector<int32_t, 3> block;
  /// Only plain `gpu` IR, which is for others to run, may have another size.
  int32_t warpSize = 32;
  int64_t sharedLimit = 48 << 10;
  /// The first axis on which the runtime may split a grid; 3 for none.
  unsigned firstSplitAxis = 3;
  bool isGpu = false;
  /// Whether the math library may use `sarek.approx`.
  bool approximations = false;
  /// Of a GPU, for the cost model; zero if unknown.
  int32_t multiprocessors = 0;
  /// The bytes of arguments that a kernel may take.
  int64_t argumentLimit = std::numeric_limits<int64_t>::max();
  /// Whether something other than Sarek's runtime launches the code, which can
  /// then have no prologue.
  bool hasOtherLauncher = false;
  /// Whether warp ops go through shared memory, for lack of wide subgroups.
  bool emulatesWarps = false;

  static DeviceOptions forCpu() { return {"", {}, 32, kCpuSharedLimit}; }
  static DeviceOptions forCuda() {
    return {"cuda", {}, 32, 48 << 10, 1, true, true, 0, 4 << 10};
  }
};

/// Fits kernels in core form to a device, and refuses those that it cannot run.
void addDeviceChecks(mlir::OpPassManager &passes, const DeviceOptions &device);

/// After the checks, the optimizations that come before any that reads a plan.
void addPlanningPasses(mlir::OpPassManager &passes,
                       const DeviceOptions &device);

/// After those, optimizes and leaves only the part of core form that code
/// generators lower. No later pass changes a kernel's slots.
void addExpansionPasses(mlir::OpPassManager &passes,
                        const DeviceOptions &device);

void addVectorPasses(mlir::OpPassManager &passes, llvm::StringRef isa,
                     bool remarks = false);
void addNVVMPasses(mlir::OpPassManager &passes);

/// Registers the dialect's passes, and the `--sarek-lower-to-*` pipelines.
void registerPassesAndPipelines();

} // namespace sarek

#endif // SAREK_COMPILER_PIPELINES_H
