// Loads modules.

#include "Diagnostics.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "sarek/Compiler/Source.h"
#include "sarek/Dialect/Refusal.h"
#include "sarek/Engine/Kernel.h"
#include "sarek/Transforms/Passes.h"

namespace sarek::engine {

Error makeError(SarekErrorCode code, const Twine &message) {
  return sarekErrorCreate(code, message.str().c_str());
}

static StringRef getVariable(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

Module::Module(const SarekModuleOptions &options)
    : checked(options.checked),
      cpuArch(options.cpu_arch ? options.cpu_arch
                               : getVariable("SAREK_CPU_ARCH")),
      context(MLIRContext::Threading::DISABLED) {
  if (options.trace) {
    traced.emplace();
    llvm::copy(options.trace_block, traced->block.begin());
    llvm::copy(options.trace_thread, traced->thread.begin());
  }
  DialectRegistry registry;
  registerInputDialects(registry);
  registerTranslations(registry);
  context.appendDialectRegistry(registry);
  context.loadDialect<SarekDialect>();
  context.printOpOnDiagnostic(false);
}

Module::~Module() = default;

static SarekErrorCode getErrorCode(Diagnostic &diagnostic) {
  std::optional<Refusal> refusal = getRefusal(diagnostic);
  if (!refusal)
    return SAREK_ERROR_COMPILE;
  if (refusal == Refusal::Argument)
    return SAREK_ERROR_ARGUMENT;
  return refusal == Refusal::Limit ? SAREK_ERROR_LIMIT
                                   : SAREK_ERROR_UNSUPPORTED;
}

Error Module::withContext(function_ref<LogicalResult(MLIRContext &)> work) {
  std::scoped_lock lock(mutex);
  std::string message;
  SarekErrorCode code = SAREK_ERROR_INTERNAL;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() != DiagnosticSeverity::Error ||
        !message.empty())
      return;
    message = render(diagnostic, texts);
    code = getErrorCode(diagnostic);
  });
  if (succeeded(work(context)))
    return nullptr;
  return makeError(
      code, message.empty() ? "the compiler failed without a reason" : message);
}

Error Module::parse(const SarekSource &source) {
  StringRef name = source.name ? source.name : "<source>";
  std::unique_ptr<llvm::MemoryBuffer> file;
  if (!source.text) {
    auto opened = llvm::MemoryBuffer::getFile(name);
    if (!opened)
      return makeError(SAREK_ERROR_NOT_FOUND, "cannot read '" + name + "': " +
                                                  opened.getError().message());
    file = std::move(*opened);
  }
  auto text = prepareSource(
      {file ? file->getBuffer() : StringRef(source.text, source.size), name});
  if (!text)
    return makeError(SAREK_ERROR_COMPILE, llvm::toString(text.takeError()));

  llvm::SourceMgr input;
  input.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(**text), SMLoc());
  texts.AddNewSourceBuffer(std::move(*text), SMLoc());
  return withContext([&](MLIRContext &context) {
    OwningOpRef<ModuleOp> parsed = parseSourceFile<ModuleOp>(input, &context);
    if (!parsed)
      return failure();
    if (root)
      return success(succeeded(linkModules(*root, std::move(parsed))) &&
                     succeeded(verify(*root)));
    root = std::move(parsed);
    return success();
  });
}

Error Module::load(ArrayRef<SarekSource> sources) {
  StringRef check = getVariable("SAREK_CHECK");
  if (!llvm::is_contained({"", "0", "1"}, check))
    return makeError(SAREK_ERROR_ARGUMENT,
                     "SAREK_CHECK must be 0 or 1, not '" + check + "'");
  checked |= check == "1";
  if (sources.empty())
    return makeError(SAREK_ERROR_ARGUMENT,
                     "a module needs at least one source");
  for (const SarekSource &source : sources)
    if (Error error = parse(source))
      return error;
  for (KernelOp kernel : root->getOps<KernelOp>())
    kernels.push_back(std::make_unique<Kernel>(*this, kernel));
  return nullptr;
}

Error Module::findKernel(const char *name, Kernel *&kernel) const {
  SmallVector<std::string> names;
  for (const std::unique_ptr<Kernel> &candidate : kernels) {
    if (name ? candidate->getName() == name : kernels.size() == 1) {
      kernel = candidate.get();
      return nullptr;
    }
    names.push_back("'" + candidate->getName() + "'");
  }
  if (kernels.empty())
    return makeError(SAREK_ERROR_NOT_FOUND,
                     "the module has no 'sarek.kernel' at its top level");
  if (!name)
    return makeError(SAREK_ERROR_ARGUMENT,
                     "the module has several kernels; name one of " +
                         llvm::join(names, ", "));
  return makeError(SAREK_ERROR_NOT_FOUND,
                   "there is no kernel named '" + Twine(name) +
                       "'; the module has " + llvm::join(names, ", "));
}

} // namespace sarek::engine
