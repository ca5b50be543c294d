// Offers kernels in other languages as the engine does its own.

#ifndef SAREK_LIB_ENGINE_EXTERNALKERNEL_H
#define SAREK_LIB_ENGINE_EXTERNALKERNEL_H

#include "sarek-runtime/External.h"
#include "sarek/Engine/Kernel.h"

namespace sarek::engine {

/// A source that is compiled for each device on which it is launched.
class ExternalSource {
public:
  ExternalSource(StringRef name, StringRef text,
                 const SarekModuleOptions &options);
  ~ExternalSource();

  /// Compiles for the device of the options, or else for one that suits.
  Error load(std::vector<std::unique_ptr<Kernel>> &kernels);
  /// Also finds an instance of a template, which `load` cannot list.
  Error getKernel(const char *kernelName, Kernel *&kernel);
  Error getHandle(SarekDevice *device, const char *kernelName,
                  SarekExternalKernel *&handle);

  SarekDevice *getDevice() const { return home; }

private:
  Error getModule(SarekDevice *device, SarekExternalModule *&module);

  const std::string name, text;
  const std::vector<std::string> defines;
  const int64_t sharedBytes;
  SarekDevice *home;
  std::recursive_mutex mutex;
  llvm::DenseMap<SarekDevice *, SarekExternalModule *> modules;
  llvm::StringMap<std::unique_ptr<Kernel>> instantiated;
};

} // namespace sarek::engine

#endif // SAREK_LIB_ENGINE_EXTERNALKERNEL_H
