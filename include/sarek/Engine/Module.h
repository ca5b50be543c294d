// A parsed module, from which kernels are compiled as they are launched.

#ifndef SAREK_ENGINE_MODULE_H
#define SAREK_ENGINE_MODULE_H

#include "sarek-c/Engine.h"
#include "sarek/Compiler/Compiler.h"
#include "sarek/Interpreter/Interpreter.h"
#include "llvm/Support/SourceMgr.h"

#include <mutex>

namespace sarek::engine {

/// Null on success. The receiver owns it.
using Error = SarekError *;

Error makeError(SarekErrorCode code, const Twine &message);

class Kernel;

class Module {
public:
  explicit Module(const SarekModuleOptions &options);
  ~Module();

  Error load(ArrayRef<SarekSource> sources);

  ArrayRef<std::unique_ptr<Kernel>> getKernels() const { return kernels; }
  /// A null name means the only kernel.
  Error findKernel(const char *name, Kernel *&kernel) const;

  Error translate(const SarekTranslation &translation, Binary &binary);

  /// Runs `work` alone in the module's context. If it fails, the error holds
  /// the first diagnostic that it gave.
  Error withContext(function_ref<LogicalResult(MLIRContext &)> work);

  bool checked;
  std::string cpuArch;
  std::optional<interpreter::ThreadId> traced;

private:
  Error parse(const SarekSource &source);

  std::mutex mutex;
  MLIRContext context;
  /// Keeps the sources' text, for messages.
  llvm::SourceMgr texts;
  OwningOpRef<ModuleOp> root;
  std::vector<std::unique_ptr<Kernel>> kernels;
};

} // namespace sarek::engine

#endif // SAREK_ENGINE_MODULE_H
