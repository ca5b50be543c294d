// Chooses how many threads of a block run together.

#ifndef SAREK_LIB_TARGET_CPU_GANG_H
#define SAREK_LIB_TARGET_CPU_GANG_H

#include "Shapes.h"
#include "sarek/Optimize/Plan.h"

namespace sarek {

struct VectorIsa {
  /// 32-bit lanes in a register.
  int lanes;
  int registers;
  /// An LLVM intrinsic that permutes such a register by run-time indices.
  StringRef permute;
  bool hasMaskRegisters = false;
  /// Whether vectors convert between floats and 64-bit integers.
  bool convertsLongs = false;

  static std::optional<VectorIsa> find(StringRef name);
  /// Reports an unknown name at `op`.
  static std::optional<VectorIsa> find(StringRef name, Operation *op);
};

/// Whether one instruction permutes such a vector by run-time indices.
bool canPermute(const VectorIsa &isa, int lanes, Type element);

/// The threads that run together: `parts` vectors of `lanes` neighbours in x.
/// The parts follow one another along `axis`. Several parts hide the latency of
/// a loop's chain of operations, and share the loads that they have in common.
struct Gang {
  int lanes = 1;
  int parts = 1;
  Axis axis = Axis::X;

  int getSize() const { return lanes * parts; }
  int getExtent(Axis along) const {
    return (along == Axis::X ? lanes : 1) * (along == axis ? parts : 1);
  }
};

/// The lanes of each vector in a block of this kernel.
int chooseLanes(KernelOp kernel, const VectorIsa &isa);

/// With `remarks`, it names the accesses that do not suit SIMD lanes.
Gang chooseGang(ThreadsOp threads, const Uniformity &uniformity,
                const Shapes &shapes, const VectorIsa &isa, const Plan &plan,
                bool remarks);

/// If `index` is `thread_id x ^ uniform`, moved by uniform amounts, the xor.
arith::XOrIOp findLanePermutation(Value index, const Uniformity &uniformity);

} // namespace sarek

#endif // SAREK_LIB_TARGET_CPU_GANG_H
