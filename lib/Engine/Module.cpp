// Loads modules.

#include "BundledKernel.h"
#include "ExternalKernel.h"
#include "SourceKernel.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "sarek-runtime/Profile.h"
#include "sarek/Compiler/Source.h"
#include "sarek/Import/Import.h"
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
    : checked(!options.unchecked), demandsChecks(options.checked),
      cpuArch(options.cpu_arch ? options.cpu_arch
                               : getVariable("SAREK_CPU_ARCH")),
      tuning(options.tuning), options(options) {
  if (options.trace) {
    traced.emplace();
    llvm::copy(options.trace_block, traced->block.begin());
    llvm::copy(options.trace_thread, traced->thread.begin());
  }
}

Module::~Module() { keepContext(); }

std::unique_ptr<Module> Module::copy(StringRef replacement) const {
  auto made = std::make_unique<Module>(
      SarekModuleOptions{.cpu_arch = cpuArch.c_str(), .unchecked = !checked});
  auto add = [&](StringRef text, StringRef name) {
    made->texts.AddNewSourceBuffer(
        llvm::MemoryBuffer::getMemBufferCopy(text, name), SMLoc());
  };
  if (!replacement.empty())
    add(replacement, "<snapshot>");
  else
    for (unsigned id = 1; id <= texts.getNumBuffers(); ++id)
      add(texts.getMemoryBuffer(id)->getBuffer(),
          texts.getMemoryBuffer(id)->getBufferIdentifier());
  return made;
}

bool Module::wantsRemarks() const {
  return options.remark_handler || sarekDebugEnabled(SAREK_DEBUG_KERNEL);
}

void Module::remark(const Twine &line) const {
  if (!wantsRemarks())
    return;
  std::string text = line.str();
  sarekDebugLog(SAREK_DEBUG_KERNEL, text.c_str());
  if (options.remark_handler)
    options.remark_handler(options.remark_user, text.c_str());
}

Error Module::loadSource(const SarekSource &source, bool isAlone) {
  StringRef name = source.name ? source.name : "<source>";
  std::unique_ptr<llvm::MemoryBuffer> file;
  if (!source.text) {
    auto opened = llvm::MemoryBuffer::getFile(name);
    if (!opened)
      return makeError(SAREK_ERROR_NOT_FOUND, "cannot read '" + name + "': " +
                                                  opened.getError().message());
    file = std::move(*opened);
  }
  StringRef bytes =
      file ? file->getBuffer() : StringRef(source.text, source.size);
  bool isBundle = abi::isBundle(bytes) || name.ends_with_insensitive(".sarek");
  if (!isBundle &&
      sarekExternalKindOf(name.str().c_str()) == SAREK_EXTERNAL_NONE) {
    if (options.define_count != 0 || options.shared_bytes != 0)
      return makeError(SAREK_ERROR_ARGUMENT,
                       "'" + name +
                           "' is MLIR, which takes neither macros nor "
                           "a size of shared memory");
    return addText(name, bytes);
  }
  if (!isAlone)
    return makeError(SAREK_ERROR_ARGUMENT,
                     "'" + name +
                         "' is not MLIR, so it cannot be linked with "
                         "other sources");
  if (options.checked)
    return makeError(SAREK_ERROR_UNSUPPORTED,
                     "'" + name +
                         "' is not MLIR, so no checks can be added to it");
  // This is only a warning, since the variable also applies to the process's
  // other modules.
  if (demandsChecks)
    llvm::errs() << "sarek: warning: SAREK_CHECK adds no checks to '" << name
                 << "', which is not MLIR\n";
  if (!isBundle) {
    external = std::make_unique<ExternalSource>(name, bytes, options);
    return external->load(kernels);
  }
  SarekBundle *loaded = nullptr;
  if (Error error = sarekBundleLoad(name.str().c_str(), bytes.data(),
                                    bytes.size(), &loaded))
    return error;
  bundle.reset(loaded);
  kernels = getBundledKernels(loaded, bytes);
  return nullptr;
}

Error Module::addText(StringRef name, StringRef bytes) {
  auto text = prepareSource({bytes, name});
  if (!text)
    return makeError(SAREK_ERROR_COMPILE, llvm::toString(text.takeError()));
  texts.AddNewSourceBuffer(std::move(*text), SMLoc());
  return nullptr;
}

LogicalResult Module::parseTexts() {
  for (; parsedTexts < texts.getNumBuffers(); ++parsedTexts) {
    llvm::SourceMgr input;
    input.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(
                                 *texts.getMemoryBuffer(parsedTexts + 1)),
                             SMLoc());
    OwningOpRef<ModuleOp> parsed = parseSourceFile<ModuleOp>(input, &*context);
    if (!parsed || failed(importGpuDialect(*parsed)))
      return failure();
    if (!root)
      root = std::move(parsed);
    else if (failed(linkModules(*root, std::move(parsed))) ||
             failed(verify(*root)))
      return failure();
  }
  return success();
}

Error Module::readSettings() {
  for (const char *name : {"SAREK_CHECK", "SAREK_PRINT_IR"})
    if (StringRef value = getVariable(name);
        !llvm::is_contained({"", "0", "1"}, value))
      return makeError(SAREK_ERROR_ARGUMENT,
                       Twine(name) + " must be 0 or 1, not '" + value + "'");
  demandsChecks |= getVariable("SAREK_CHECK") == "1";
  checked = demandsChecks || (checked && getVariable("SAREK_CHECK") != "0");

  StringRef mode = getVariable("SAREK_TUNE");
  if (tuning == SAREK_TUNING_DEFAULT)
    tuning = llvm::StringSwitch<SarekTuning>(mode)
                 .Case("off", SAREK_TUNING_OFF)
                 .Cases({"", "auto"}, SAREK_TUNING_AUTO)
                 .Case("eager", SAREK_TUNING_EAGER)
                 .Default(SAREK_TUNING_DEFAULT);
  if (tuning == SAREK_TUNING_DEFAULT)
    return makeError(SAREK_ERROR_ARGUMENT,
                     "SAREK_TUNE must be off, auto or eager, not '" + mode +
                         "'");

  StringRef text = options.plan ? options.plan : getVariable("SAREK_PLAN");
  if (text.empty())
    return nullptr;
  llvm::Expected<Plan> plan = Plan::parse(text);
  if (!plan)
    return makeError(SAREK_ERROR_ARGUMENT,
                     (options.plan ? "" : "SAREK_PLAN: ") +
                         toString(plan.takeError()));
  forcedPlan = *plan;
  return nullptr;
}

/// Parses the module, and adds the back ends' own intrinsics that it declares.
Error Module::linkIntrinsics() {
  if (Error error = withContext([](MLIRContext &) { return success(); }))
    return error;
  SmallVector<std::string> declared;
  for (auto function : root->getOps<FunctionOpInterface>())
    if (function.isExternal())
      declared.push_back(function.getName().str());
  for (const std::string &name : declared)
    if (const char *definition = sarekBackendFindIntrinsic(name.c_str()))
      if (Error error = addText("<" + name + ">", definition))
        return error;
  return withContext([](MLIRContext &) { return success(); });
}

Error Module::load(ArrayRef<SarekSource> sources) {
  if (Error error = readSettings())
    return error;
  if (sources.empty())
    return makeError(SAREK_ERROR_ARGUMENT,
                     "a module needs at least one source");
  for (const SarekSource &source : sources)
    if (Error error = loadSource(source, sources.size() == 1))
      return error;
  return texts.getNumBuffers() == 0 ? nullptr : listKernels();
}

SmallVector<PipelineOp> Module::getPipelines() {
  std::scoped_lock lock(mutex);
  // A module whose kernels the cache lists has no pipelines.
  if (!root)
    return {};
  return llvm::to_vector(root->getOps<PipelineOp>());
}

Kernel *Module::adopt(KernelOp op) {
  return adopted.emplace_back(std::make_unique<SourceKernel>(*this, op)).get();
}

SarekDevice *Module::getExternalDevice() const {
  return external ? external->getDevice() : nullptr;
}

Error findName(ArrayRef<std::string> names, const char *name, StringRef noun,
               size_t &position) {
  position = name ? llvm::find(names, name) - names.begin() : 0;
  if (name ? position < names.size() : names.size() == 1)
    return nullptr;
  if (names.empty())
    return makeError(SAREK_ERROR_NOT_FOUND,
                     "the module has no 'sarek." + noun + "' at its top level");
  std::string list = "'" + llvm::join(names, "', '") + "'";
  if (!name)
    return makeError(SAREK_ERROR_ARGUMENT, "the module has several " + noun +
                                               "s; name one of " + list);
  return makeError(SAREK_ERROR_NOT_FOUND, "there is no " + noun + " named '" +
                                              name + "'; the module has " +
                                              list);
}

Error Module::findKernel(const char *name, Kernel *&kernel) const {
  SmallVector<std::string> names = llvm::map_to_vector(
      kernels, [](const auto &each) { return each->getName(); });
  size_t position = 0;
  Error error = findName(names, name, "kernel", position);
  if (error && external) {
    sarekErrorFree(error);
    return external->getKernel(name, kernel);
  }
  kernel = error ? nullptr : kernels[position].get();
  return error;
}

} // namespace sarek::engine
