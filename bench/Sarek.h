// Sarek itself, running the ports in the folder `kernels`.

#ifndef SAREK_BENCH_SAREK_H
#define SAREK_BENCH_SAREK_H

#include "Contender.h"
#include "sarek-c/Engine.h"

namespace sarek::bench {

bool hasPort(const std::string &kernel, const std::string &variant);

class Sarek final : public RuntimeContender {
public:
  explicit Sarek(SarekDevice *device);

  void load(const Workload &workload) override;

  /// Of the last `load`, from the text to code that is ready on the device.
  double getCompileMilliseconds() const { return compileMilliseconds; }

  /// `load` takes KERNEL.VARIANT.mlir where there is one, and else KERNEL.mlir.
  std::string variant;

private:
  void launch() override;

  Owned<SarekModule> module{nullptr, sarekModuleFree};
  SarekKernel *kernel = nullptr;
  double compileMilliseconds = 0;
};

} // namespace sarek::bench

#endif // SAREK_BENCH_SAREK_H
