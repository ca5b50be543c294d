// The pattern of a trace: its launches without their sizes, values and buffers.
// Traces with one pattern share one fused pipeline.
//
// Integers that are equal in the trace become one number of the pattern. That
// is how fusion learns that a temporary is as long as its input, or that two
// grids agree.

#ifndef SAREK_LIB_PIPELINE_TRACEPATTERN_H
#define SAREK_LIB_PIPELINE_TRACEPATTERN_H

#include "Runner.h"

namespace sarek::engine {

struct TracePattern {
  struct Array {
    const SarekType *type;
    /// Positions among the pattern's numbers.
    std::vector<uint32_t> sizes;
    bool isDense;
    /// Whether the array lies in a temporary that no other launches take, and
    /// that the fused pipeline can therefore create itself. Either all launches
    /// take it in one shape, or all take the whole of it, at least one of them
    /// with a single axis.
    bool isPrivate;
    /// The array that stands for all those in the same temporary: the one with
    /// a single axis if they are private, and otherwise the first.
    uint32_t root;

    auto operator<=>(const Array &) const = default;
  };

  struct Input {
    enum Kind : uint8_t { Array, Number, Value };

    Kind kind;
    /// The position among the pattern's arrays, numbers or values.
    uint32_t position;
    const SarekType *type;

    auto operator<=>(const Input &) const = default;
  };

  /// Stands in `Launch::grid` for a size of 1, in place of a number's position.
  static constexpr uint32_t kOne = ~0U;

  struct Launch {
    Kernel *kernel;
    std::array<uint32_t, 3> grid;
    std::array<int64_t, 3> block;
    std::vector<Input> inputs;

    auto operator<=>(const Launch &) const = default;
  };

  std::vector<Launch> launches;
  std::vector<Array> arrays;
  uint32_t numbers = 0, values = 0;

  auto operator<=>(const TracePattern &) const = default;
};

/// Also collects the arguments of the fused pipeline: the pattern's numbers,
/// then its arrays that are not private, and then its values. `isShared` tells
/// whether steps outside `steps` take a temporary too.
TracePattern findPattern(ArrayRef<pipeline::Step> steps,
                         function_ref<bool(int64_t temp)> isShared,
                         std::vector<pipeline::Operand> &arguments);

struct FusedPattern {
  /// Holds the fused kernels.
  std::unique_ptr<Module> module;
  CompiledPipeline compiled;
};

/// `names` is empty, or names each array in remarks.
Error fusePattern(const TracePattern &pattern, ArrayRef<std::string> names,
                  FusedPattern &fused);

} // namespace sarek::engine

#endif // SAREK_LIB_PIPELINE_TRACEPATTERN_H
