// Gives a module its MLIR context, and takes it away again. A context is most
// of the memory that a small kernel needs, so of the modules that can be parsed
// again, only those that were used last keep theirs.

#include "Diagnostics.h"
#include "sarek/Compiler/LargeStack.h"
#include "sarek/Dialect/Locations.h"
#include "sarek/Engine/Module.h"
#include "sarek/Import/Import.h"

namespace sarek::engine {

static constexpr size_t kMaxContexts = 8;

/// The modules whose context may be dropped, the one used last at the end. The
/// lock is held while one is dropped, so that its module cannot be freed.
static SmallVector<Module *, kMaxContexts + 1> recent;
static std::mutex recentMutex;

void Module::markAsRecent() {
  std::scoped_lock lock(recentMutex);
  llvm::erase(recent, this);
  if (!canParseAgain)
    return;
  recent.push_back(this);
  for (size_t i = 0; i + kMaxContexts < recent.size();) {
    Module &oldest = *recent[i];
    std::unique_lock unused(oldest.mutex, std::try_to_lock);
    if (!unused) {
      ++i;
      continue;
    }
    oldest.cores.clear();
    oldest.root = nullptr;
    oldest.context.reset();
    oldest.parsedTexts = 0;
    recent.erase(recent.begin() + i);
  }
}

void Module::keepContext() {
  if (!canParseAgain.exchange(false))
    return;
  markAsRecent();
}

Error Module::withContext(function_ref<LogicalResult(MLIRContext &)> work,
                          Remarks *remarks) {
  Error error = nullptr;
  runOnLargeStack([&] { error = withContextOnThisStack(work, remarks); });
  return error;
}

Error Module::withContextOnThisStack(
    function_ref<LogicalResult(MLIRContext &)> work, Remarks *remarks) {
  std::scoped_lock lock(mutex);
  if (canParseAgain)
    markAsRecent();
  if (!context) {
    DialectRegistry registry;
    registerImportDialects(registry);
    for (const TargetBackend *backend : getTargetBackends())
      backend->registerTranslations(registry);
    context.emplace(registry, MLIRContext::Threading::DISABLED);
    context->loadDialect<SarekDialect>();
    context->printOpOnDiagnostic(false);
  }
  std::unique_ptr<SarekError, void (*)(SarekError *)> first(nullptr,
                                                            sarekErrorFree);
  ScopedDiagnosticHandler handler(&*context, [&](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error && !first)
      first.reset(toError(diagnostic, texts));
    if (diagnostic.getSeverity() == DiagnosticSeverity::Remark && remarks)
      remarks->push_back(describeLocation(diagnostic.getLocation()) +
                         ": remark: " + diagnostic.str());
  });
  if (succeeded(parseTexts()) && succeeded(work(*context)))
    return nullptr;
  return first ? first.release()
               : makeError(SAREK_ERROR_INTERNAL,
                           "the compiler failed without a reason");
}

} // namespace sarek::engine
