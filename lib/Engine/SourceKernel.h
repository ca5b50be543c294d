// A kernel in MLIR, which is compiled as it is launched.

#ifndef SAREK_LIB_ENGINE_SOURCEKERNEL_H
#define SAREK_LIB_ENGINE_SOURCEKERNEL_H

#include "Instance.h"
#include "sarek/Engine/Kernel.h"

namespace sarek::engine {

class SourceKernel : public Kernel {
public:
  /// `sourcesKey`, unless it is empty, covers all that the kernel depends on.
  SourceKernel(Module &module, KernelOp op, StringRef sourcesKey = {});
  /// Makes a kernel from the cache's list, without parsing its module.
  SourceKernel(Module &module, StringRef name, StringRef sourcesKey,
               ArrayRef<SarekParameter> listed);

  Error dispatch(Request &request) override;
  Error describe(ArrayRef<SarekArgument> arguments,
                 const SarekKernelDescription *&description) override;
  SarekKernelStatistics getStatistics() override;
  bool isSource() const override { return true; }

  Error getInstance(ArrayRef<const abi::Type *> types, Instance *&instance);
  /// Gets the instance that takes these arguments, which need not be valid.
  Error inferInstance(ArrayRef<SarekArgument> arguments, Instance *&instance);
  /// Gets the instance that a translation names, and what it may assume. Among
  /// `several` kernels, only the generic ones take the type arguments.
  Error resolve(const SarekTranslation &translation, bool several,
                Instance *&instance, Assumptions &assumptions);
  const AppendOnlyList<Instance> &getInstances() const { return instances; }

  Module &module;

private:
  /// This is null unless the kernel is generic. Its module then keeps its IR.
  KernelOp genericOp;
  const std::string sourcesKey;

  Error inferTypes(ArrayRef<SarekArgument> arguments,
                   TypeArguments &types) const;
  Instance *findInstance(ArrayRef<const abi::Type *> types) const;

  /// Held while an instance is made, so that it is made once.
  std::mutex mutex;
  AppendOnlyList<Instance> instances;
  std::atomic<const Variant *> lastLaunched;
};

} // namespace sarek::engine

#endif // SAREK_LIB_ENGINE_SOURCEKERNEL_H
