// One call of a launch: from Python's arguments to the engine.

#ifndef SAREK_PYTHON_CALL_H
#define SAREK_PYTHON_CALL_H

#include "Kernel.h"
#include "Scope.h"
#include "Staging.h"

namespace sarek::python {

/// What `kernel[grid, block]` stands for.
struct Launch {
  Kernel &getKernel() const { return *nb::inst_ptr<Kernel>(kernel); }

  nb::object kernel;
  SarekLaunchSize size{};
  /// Whether `size.grid` counts threads, and the block is left to Sarek.
  bool countsThreads = false;
  std::shared_ptr<SarekStream> stream;
};

class Call {
public:
  Call(const Launch &launch, Arguments bound);

  /// Converts the values, and checks the arrays against what the kernel does.
  void stage();
  void run();
  void compile();
  nb::bytes show(SarekFormat format);

  SarekLaunchSize size;

private:
  nb::object specialize(Arguments bound);
  template <typename Work>
  void namingArguments(Work work);

  Kernel &kernel;
  Operands operands;
  nb::object held;
  Specialization &specialization;
  ActiveScope scope;
  SarekDevice *device;
  const SarekKernelDescription &description;
  SmallVector<SarekArgument> arguments;
  SmallVector<std::string> values;
  Staging staging;
};

} // namespace sarek::python

#endif // SAREK_PYTHON_CALL_H
