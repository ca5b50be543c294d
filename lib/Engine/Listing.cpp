// Lists a module's kernels. Making a context and parsing take most of the time
// that a cached kernel needs, so the cache keeps the list too, and such a
// module is parsed only if something must be compiled.

#include "CodeCache.h"
#include "SourceKernel.h"

namespace sarek::engine {

/// The list has a section for each kernel, and then one for each parameter.
static abi::Bundle writeListing(ArrayRef<std::unique_ptr<Kernel>> kernels) {
  abi::Bundle listing;
  for (const std::unique_ptr<Kernel> &kernel : kernels) {
    listing.sections.push_back({"kernel", kernel->getName()});
    for (const SarekParameter &parameter : kernel->getParameters())
      listing.sections.push_back(
          {"parameter", parameter.type ? sarekTypeText(parameter.type) : "",
           std::to_string(parameter.rank)});
  }
  return listing;
}

static SarekParameter readParameter(const abi::BundleSection &section) {
  SarekParameter parameter{.rank = std::stoi(section.bytes)};
  sarekErrorFree(sarekTypeParse(section.name.c_str(), &parameter.type));
  return parameter;
}

Error Module::listKernels() {
  std::string key = getSourcesKey(texts, checked);
  std::optional<abi::Bundle> listing = readCache(key);
  for (ArrayRef rest = listing ? ArrayRef(listing->sections)
                               : ArrayRef<abi::BundleSection>();
       !rest.empty();) {
    StringRef name = rest.consume_front().name;
    std::vector<SarekParameter> parameters;
    while (!rest.empty() && rest.front().kind == "parameter")
      parameters.push_back(readParameter(rest.consume_front()));
    kernels.push_back(
        std::make_unique<SourceKernel>(*this, name, key, parameters));
  }
  if (!kernels.empty()) {
    canParseAgain = true;
    return nullptr;
  }

  unsigned given = texts.getNumBuffers();
  if (Error error = linkIntrinsics())
    return error;
  // A pipeline or a generic kernel needs the IR at every launch. And the key
  // does not cover what a plugin defines, or may define next time.
  bool isPlain =
      texts.getNumBuffers() == given && root->getOps<PipelineOp>().empty() &&
      llvm::none_of(
          root->getOps<KernelOp>(),
          [](KernelOp each) { return each.getTypeParams().has_value(); }) &&
      llvm::none_of(root->getOps<FunctionOpInterface>(),
                    [](FunctionOpInterface each) { return each.isExternal(); });
  for (KernelOp kernel : root->getOps<KernelOp>())
    kernels.push_back(
        std::make_unique<SourceKernel>(*this, kernel, isPlain ? key : ""));
  // An empty list tells the next process to parse, without counting as a miss.
  if (!listing)
    writeCache(key, isPlain ? writeListing(kernels) : abi::Bundle());
  canParseAgain = isPlain;
  markAsRecent();
  return nullptr;
}

} // namespace sarek::engine
