// A module: MLIR, from which kernels are compiled as they are launched; or a
// bundle; or a source in another language.

#ifndef SAREK_ENGINE_MODULE_H
#define SAREK_ENGINE_MODULE_H

#include "sarek-abi/Bundle.h"
#include "sarek-c/Engine.h"
#include "sarek-runtime/Bundle.h"
#include "sarek/Compiler/Compiler.h"
#include "sarek/Interpreter/Interpreter.h"
#include "llvm/Support/SourceMgr.h"

#include <atomic>
#include <mutex>

namespace sarek::engine {

/// Null on success. The receiver owns it.
using Error = SarekError *;

Error makeError(SarekErrorCode code, const Twine &message);

/// Finds `name` among the `names` of a module's kernels or pipelines, whichever
/// `noun` says. A null name means the only one.
Error findName(ArrayRef<std::string> names, const char *name, StringRef noun,
               size_t &position);

class ExternalSource;
class Kernel;

using Remarks = SmallVector<std::string, 0>;

/// A kernel that is to go into a bundle.
struct BundleItem {
  Kernel *kernel;
  /// These, if present, replace the type arguments and the block of the
  /// translation, and drop its values.
  std::optional<SmallVector<const abi::Type *>> types;
  std::optional<std::array<int32_t, 3>> block;
};

class Module {
public:
  explicit Module(const SarekModuleOptions &options);
  ~Module();

  Error load(ArrayRef<SarekSource> sources);

  ArrayRef<std::unique_ptr<Kernel>> getKernels() const { return kernels; }
  /// A null name means the only kernel.
  Error findKernel(const char *name, Kernel *&kernel) const;
  /// Finds the kernels that a translation is of. A null name means all of them.
  Error findKernels(const char *name, SmallVectorImpl<Kernel *> &found) const;

  /// Returns none unless the module is MLIR. Do not call this in `withContext`.
  SmallVector<PipelineOp> getPipelines();
  /// Returns null unless the module is MLIR. Call this only in `withContext`,
  /// since a module is parsed on demand, and may drop its IR afterwards.
  ModuleOp getRoot() const { return root.get(); }
  /// Returns null unless the module is a bundle.
  SarekBundle *getBundle() const { return bundle.get(); }
  /// Returns null unless the module is in another language.
  SarekDevice *getExternalDevice() const;
  /// Makes a kernel that has been added to the root launchable, without listing
  /// it. Call this only in `withContext`.
  Kernel *adopt(KernelOp op);

  /// Makes every format but bundles, which `bundleModule` makes.
  Error translate(const SarekTranslation &translation, Binary &binary);

  /// Runs `work` with exclusive use of the module's MLIR context, on a large
  /// stack. If it fails, the error holds the first diagnostic that it gave.
  Error withContext(function_ref<LogicalResult(MLIRContext &)> work,
                    Remarks *remarks = nullptr);
  /// Does the same on the caller's stack, for work that calls back into the
  /// host's program, which may check where its stack lies.
  Error withContextOnThisStack(function_ref<LogicalResult(MLIRContext &)> work,
                               Remarks *remarks = nullptr);

  /// From now on the module never drops its IR.
  void keepContext();

  /// Returns a module that can compile the same code, and that shares nothing
  /// with this one. It lists no kernels. A `replacement` that is not empty
  /// takes the place of the sources.
  std::unique_ptr<Module> copy(StringRef replacement) const;

  bool wantsRemarks() const;
  /// Passes a line to the remark handler, and to SAREK_DEBUG=kernel.
  void remark(const Twine &line) const;

  /// Whether launches and bundles have checks, and whether the user has asked
  /// for them, so that code for other launchers has them too.
  bool checked, demandsChecks;
  std::string cpuArch;
  std::optional<interpreter::ThreadId> traced;
  SarekTuning tuning;
  std::optional<Plan> forcedPlan;

private:
  friend class Instance;

  void markAsRecent();
  Error readSettings();
  Error linkIntrinsics();
  Error loadSource(const SarekSource &source, bool isAlone);
  Error addText(StringRef name, StringRef bytes);
  LogicalResult parseTexts();
  Error listKernels();

  /// The pointers in these options are valid only while the module loads.
  SarekModuleOptions options;

  std::mutex mutex;
  std::optional<MLIRContext> context;
  /// Keeps the sources' text, for messages.
  llvm::SourceMgr texts;
  unsigned parsedTexts = 0;
  OwningOpRef<ModuleOp> root;
  /// The core forms of the instances, by their keys.
  llvm::StringMap<CoreKernel> cores;
  /// Whether `texts` give all of the IR, and nothing outside `withContext`
  /// refers to it.
  std::atomic<bool> canParseAgain = false;
  std::unique_ptr<SarekBundle, void (*)(SarekBundle *)> bundle{nullptr,
                                                               sarekBundleFree};
  std::unique_ptr<ExternalSource> external;
  std::vector<std::unique_ptr<Kernel>> kernels, adopted;
};

/// The formats of the engine and of every back end.
ArrayRef<SarekFormatInfo> getFormats();

} // namespace sarek::engine

#endif // SAREK_ENGINE_MODULE_H
