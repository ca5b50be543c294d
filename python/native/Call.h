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

  void run();
  void compile();
  nb::bytes show(SarekFormat format);
  /// Gives the size for the device that is tried first.
  SarekLaunchSize getSize() const;

private:
  struct Attempt;

  nb::object specialize(Arguments bound);
  SarekLaunchSize getSize(const SarekDevice *device) const;
  /// Converts the values, and checks the arrays against what the kernel does.
  void stage(Attempt &attempt);
  /// Calls `work` with an Attempt, for each device until one takes the kernel.
  template <typename Work>
  void perform(Work work);

  const Launch &launch;
  Kernel &kernel;
  Operands operands;
  nb::object held;
  Specialization &specialization;
  ActiveScope scope;
  Home home;
  const SarekKernelDescription &description;
};

} // namespace sarek::python

#endif // SAREK_PYTHON_CALL_H
