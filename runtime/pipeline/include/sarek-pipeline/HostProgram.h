// A host program is a pipeline's host code as instructions over registers,
// which run without a compiler.

#ifndef SAREK_PIPELINE_HOSTPROGRAM_H
#define SAREK_PIPELINE_HOSTPROGRAM_H

#include "sarek-abi/Signature.h"
#include "sarek-runtime/Bundle.h"

namespace sarek::pipeline {

enum class Opcode : uint8_t {
  /// `numbers` holds the value's bits.
  Constant,
  /// Applies `arithmetic` to numbers of `width` bits. A conversion has the
  /// width of its result in `numbers`.
  Compute,
  Select,
  /// Takes an array and an axis.
  Size,
  /// Takes the sizes; `numbers` holds the bytes of an element.
  Temp,
  /// Faults unless the array has the sizes in `numbers`, and the strides after
  /// them, or else is dense.
  Cast,
  /// Takes an array, offsets, sizes and steps; `numbers` marks dropped axes.
  Slice,
  /// `numbers` holds the permutation, or the axes in each group. An expansion
  /// also takes the new sizes.
  Transpose,
  Collapse,
  Expand,
  Disjoint,
  /// Takes the grid, the block and the arguments; `numbers` holds the kernel.
  Launch,
  /// These have bodies, whose `yields` become the results. A loop takes its
  /// bounds, step and initial values, and its first result is the counter.
  If,
  ForS,
  ForU
};

struct Instruction;

struct Body {
  std::vector<Instruction> instructions;
  std::vector<uint32_t> yields;
};

struct Instruction {
  Opcode opcode = Opcode::Constant;
  /// These are the numbers of registers.
  std::vector<uint32_t> operands, results;
  int32_t width = 0;
  std::vector<int64_t> numbers;
  /// The types of a launch's arguments.
  std::vector<const SarekType *> types;
  std::vector<Body> bodies;
  /// Holds "file:line:column" if the instruction can fail.
  std::string location;
  abi::Operator arithmetic = abi::Operator::Add;
};

struct HostProgram {
  /// The name and the parameters, which take the first registers.
  abi::Signature signature;
  std::vector<std::string> kernels;
  uint32_t registers = 0;
  Body body;
};

/// The kind of a bundle's sections that hold host programs.
constexpr const char *kSectionKind = "pipeline";

std::string toJson(const HostProgram &program);

/// Reads what `toJson` wrote. An error calls the pipeline `name`.
SarekError *parseHostProgram(std::string_view name, std::string_view json,
                             HostProgram &program);

/// The sections of `bundle` that hold host programs.
std::vector<SarekBundleSection> listHostPrograms(const SarekBundle *bundle);

} // namespace sarek::pipeline

#endif // SAREK_PIPELINE_HOSTPROGRAM_H
