// A kernel as Python sees it: one specialization for each kind of arguments.

#ifndef SAREK_PYTHON_KERNEL_H
#define SAREK_PYTHON_KERNEL_H

#include "Operand.h"
#include "Placement.h"
#include "sarek-c/Pipeline.h"

#include <span>
#include <vector>

namespace sarek::python {

struct Module {
  std::shared_ptr<SarekModule> handle;
};

/// A pipeline of a module.
struct Pipeline {
  std::shared_ptr<SarekModule> module;
  std::shared_ptr<SarekPipeline> handle;
};

/// The engine's kernel for one kind of arguments.
struct Specialization {
  struct Parameter {
    /// Which of the launch's arguments it takes.
    size_t position;
    /// What a value is converted to. Null for an array.
    const SarekType *type;
  };

  /// Whether all that the code took for constant still has its value.
  bool isCurrent() const;
  /// Asks the engine on the first call, and keeps the answer.
  const SarekKernelDescription &describe(std::span<const Operand> operands);

  std::shared_ptr<SarekModule> module;
  SarekKernel *kernel = nullptr;
  std::vector<Parameter> parameters;
  /// Whether its integers are MLIR's, which have no sign.
  bool signless = false;
  /// A tuple; see interface.py.
  nb::object guards;
  const SarekKernelDescription *description = nullptr;
  /// If there is one, it takes the place of the kernel.
  std::shared_ptr<SarekPipeline> pipeline;
  Detour detour;
  /// It grows with each launch in the process, so it tells the latest.
  uint64_t launchNumber = 0;
};

using Arguments = std::span<PyObject *const>;

inline Arguments viewOf(const nb::tuple &tuple) {
  return {&PyTuple_GET_ITEM(tuple.ptr(), 0), tuple.size()};
}

/// The base of the Python classes in kernels.py, which do the slow work.
struct Kernel {
  /// Whether this many positional arguments need no `bind`.
  bool takesAsIs(size_t count) const {
    return takesPositions && count == parameterNames.size();
  }
  /// Applies keywords and defaults.
  nb::tuple bind(nb::tuple arguments, const nb::dict &keywords);
  void read(Arguments arguments, Operands &operands) const;
  /// Lets the libraries of the arrays refuse a launch that is to run.
  void admit(std::span<const Operand> operands) const;
  /// Returns the Specialization for these arguments.
  nb::object specialize(std::span<const Operand> operands);

  [[noreturn]] void refuseArgument(size_t position,
                                   const std::string &problem) const;

  /// Makes the LaunchErrors of `work` name the argument.
  template <typename Work>
  void forArgument(size_t position, Work work) const {
    try {
      work();
    } catch (const cxx::Error &failure) {
      if (failure.code() != SAREK_ERROR_ARGUMENT)
        throw;
      refuseArgument(position, failure.what());
    } catch (nb::python_error &error) {
      if (!error.matches(importFrom("errors", "LaunchError")))
        throw;
      refuseArgument(position, nb::str(error.value()).c_str());
    }
  }

  /// The parameters are asked for at the first launch, since annotations may
  /// name what is defined later.
  bool hasParameters = false;
  std::string name;
  std::vector<std::string> parameterNames;
  std::vector<bool> isConstant;
  /// Whether a launch may pass just the parameters, in order.
  bool takesPositions = false;
  /// A dictionary from keys to Specializations, the oldest first.
  nb::object specializations = nb::dict();
  /// The entry of that dictionary that was found last, and its key's words.
  nb::handle last;
  SmallVector<uint64_t, 16> lastWords;
};

/// Copies the text or binary, and frees the output.
nb::bytes takeOutput(SarekOutput *output);

} // namespace sarek::python

#endif // SAREK_PYTHON_KERNEL_H
