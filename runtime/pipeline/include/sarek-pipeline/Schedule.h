// The launches of one call of a pipeline, all known before the first starts.

#ifndef SAREK_PIPELINE_SCHEDULE_H
#define SAREK_PIPELINE_SCHEDULE_H

#include "sarek-abi/StridedView.h"
#include "sarek-pipeline/HostProgram.h"

#include <span>

namespace sarek::pipeline {

/// Null on success. The receiver owns it.
using Error = SarekError *;

/// A value or an array that owns its description.
struct Operand {
  Operand() = default;
  /// The argument has passed the checks of a launch.
  explicit Operand(const SarekArgument &argument);

  bool isArray() const { return buffer || temp >= 0; }
  abi::StridedView getView() const {
    return {shape.size(), shape.data(), strides.data(), elementSize};
  }
  bool isDense() const { return getView().isDense(); }
  /// Points into this object. A temporary's buffer is left null.
  SarekArgument view() const;

  const SarekType *type = nullptr;
  /// The bytes of a value.
  std::string value;
  /// An array lies in a buffer, or in a temporary of the schedule.
  SarekBuffer *buffer = nullptr;
  int64_t temp = -1;
  /// In bytes.
  int64_t offset = 0;
  int64_t elementSize = 0;
  std::vector<int64_t> shape, strides;
};

struct Step {
  /// What the schedule's launcher knows the kernel by.
  void *kernel;
  SarekLaunchSize size;
  std::vector<Operand> operands;
};

struct Schedule {
  std::vector<Step> steps;
  /// The bytes of each temporary.
  std::vector<int64_t> temps;
};

/// Runs a host program, and adds its launches and temporaries to `schedule`.
/// `kernels` holds a kernel for each name in `program.kernels`.
Error evaluate(const HostProgram &program, std::span<void *const> kernels,
               std::vector<Operand> arguments, Schedule &schedule);

/// Where the temporaries live. Two whose launches do not interleave may share a
/// buffer, and one that no launch takes has none.
struct Placement {
  explicit Placement(const Schedule &schedule);

  std::vector<int64_t> bufferSizes;
  /// For each temporary, a buffer or -1.
  std::vector<int64_t> bufferOfTemp;
};

} // namespace sarek::pipeline

#endif // SAREK_PIPELINE_SCHEDULE_H
