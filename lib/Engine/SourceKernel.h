// A kernel in MLIR, which is compiled as it is launched.

#ifndef SAREK_LIB_ENGINE_SOURCEKERNEL_H
#define SAREK_LIB_ENGINE_SOURCEKERNEL_H

#include "Instance.h"
#include "sarek/Engine/Kernel.h"

namespace sarek::engine {

struct Variant;

class SourceKernel : public Kernel {
public:
  SourceKernel(Module &module, KernelOp op);

  Error dispatch(Request &request) override;
  Error describe(ArrayRef<SarekArgument> arguments,
                 const SarekKernelDescription *&description) override;
  SarekKernelStatistics getStatistics() override;
  KernelOp getOp() const override { return op; }
  Error inferTypes(ArrayRef<SarekArgument> arguments,
                   SmallVectorImpl<const abi::Type *> &types) const override;
  Error getSource(SourceKernel *&source) override;

  /// Also tells which variant it chose.
  Error dispatch(Request &request, const Variant *&variant);

  Error getInstance(ArrayRef<const abi::Type *> types, Instance *&instance);
  /// The instance that takes these arguments, which need not be valid.
  Error inferInstance(ArrayRef<SarekArgument> arguments, Instance *&instance);
  const AppendOnlyList<Instance> &getInstances() const { return instances; }

  Module &module;
  KernelOp op;

private:
  Instance *findInstance(ArrayRef<const abi::Type *> types) const;

  /// Held while an instance is made, so that it is made once.
  std::mutex mutex;
  AppendOnlyList<Instance> instances;
  std::atomic<const Variant *> lastLaunched;
};

} // namespace sarek::engine

#endif // SAREK_LIB_ENGINE_SOURCEKERNEL_H
