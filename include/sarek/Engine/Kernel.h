// A kernel of a module, with the code that has been compiled from it.

#ifndef SAREK_ENGINE_KERNEL_H
#define SAREK_ENGINE_KERNEL_H

#include "sarek/Engine/Module.h"

namespace sarek::engine {

class Kernel {
public:
  Kernel(Module &module, KernelOp op);
  ~Kernel();

  const std::string &getName() const { return name; }
  bool isGeneric() const { return generic; }
  ArrayRef<SarekParameter> getParameters() const { return parameters; }

  /// Checks a launch, and finds or compiles the program that suits it. The
  /// program belongs to the kernel. Completes the block of `size`.
  Error prepare(SarekDevice *device, SarekLaunchSize &size,
                ArrayRef<SarekArgument> arguments, SarekProgram *&program);

  /// The kernel in core form, for some type arguments.
  Error getCore(ArrayRef<const abi::Type *> types, const CoreKernel *&core);

private:
  struct Instance;
  struct Variant;

  Error getInstance(ArrayRef<const abi::Type *> types, Instance *&instance);
  Error load(const Instance &instance, Variant &variant);

  Module &module;
  KernelOp op;
  std::string name;
  bool generic;
  std::vector<SarekParameter> parameters;
  /// Held while compiling, so that threads that want one variant make it once.
  std::mutex mutex;
  std::vector<std::unique_ptr<Instance>> instances;
};

} // namespace sarek::engine

#endif // SAREK_ENGINE_KERNEL_H
