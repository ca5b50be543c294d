// The form of a trace: its launches without their sizes, values and buffers.
//
// Integers that are equal in the trace are one number of the form, which is how
// fusion learns that a temporary is as long as its input, or two grids agree.

#ifndef SAREK_LIB_PIPELINE_FORM_H
#define SAREK_LIB_PIPELINE_FORM_H

#include "Runner.h"

namespace sarek::engine {

struct Form {
  struct Array {
    const SarekType *type;
    /// Numbers of the form.
    std::vector<uint32_t> sizes;
    bool isDense;
    /// It lies in a temporary that these launches alone take: always in this
    /// shape, or else whole, and at least once with one axis.
    bool isPrivate;
    /// Of the arrays that lie in one temporary, the first; or the one with a
    /// single axis if they are private.
    uint32_t root;

    auto operator<=>(const Array &) const = default;
  };

  struct Input {
    enum Kind : uint8_t { Array, Number, Value };

    Kind kind;
    /// Among those of its kind.
    uint32_t position;
    const SarekType *type;

    auto operator<=>(const Input &) const = default;
  };

  /// Stands for a grid's size of 1.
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

  auto operator<=>(const Form &) const = default;
};

/// The fused plan of a form takes its numbers, then its arrays that are not
/// private, and then its values. `isShared` tells the temporaries that other
/// steps take too.
Form findForm(ArrayRef<pipeline::Step> steps,
              function_ref<bool(int64_t temp)> isShared,
              std::vector<pipeline::Operand> &arguments);

struct FusedForm {
  /// Holds the fused kernels.
  std::unique_ptr<Module> module;
  CompiledPlan compiled;
};

/// `names` is empty, or names each array in remarks.
Error fuseForm(const Form &form, ArrayRef<std::string> names, FusedForm &fused);

} // namespace sarek::engine

#endif // SAREK_LIB_PIPELINE_FORM_H
