// What an OpenCL device can do, as the name of its architecture tells.

#ifndef SAREK_LIB_TARGET_OPENCL_ARCH_H
#define SAREK_LIB_TARGET_OPENCL_ARCH_H

#include "sarek/Dialect/Ops.h"
#include "llvm/Support/Error.h"

namespace sarek {

/// What a device has beyond OpenCL C 1.2.
struct OpenClArch {
  /// Takes text like "opencl1.2+fp64+int64_atomics".
  static llvm::Expected<OpenClArch> parse(StringRef text);

  /// Whether the device's own instructions can do warp ops.
  bool hasWarps() const { return ptx || subgroupSize == kWarpSize; }

  bool fp64 = false;
  bool int64Atomics = false;
  /// The private arrays of a whole block lie on one thread's stack.
  bool cpu = false;
  /// NVIDIA's compiler, which takes inline PTX.
  bool ptx = false;
  /// A size that `intel_reqd_sub_group_size` accepts, or 1.
  int32_t subgroupSize = 1;
};

} // namespace sarek

#endif // SAREK_LIB_TARGET_OPENCL_ARCH_H
