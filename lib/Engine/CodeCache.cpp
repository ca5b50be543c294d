// Makes the cache's keys, and reads and writes its entries.

#include "CodeCache.h"
#include "sarek-abi/Text.h"
#include "sarek-runtime/Cache.h"
#include "sarek/Transforms/Passes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/TargetParser/Host.h"

#include <link.h>
#include <sys/stat.h>

namespace sarek::engine {

static bool holdsThisCode(const dl_phdr_info &file) {
  auto here = reinterpret_cast<uintptr_t>(&holdsThisCode) - file.dlpi_addr;
  return llvm::any_of(ArrayRef(file.dlpi_phdr, file.dlpi_phnum),
                      [&](const auto &segment) {
                        return segment.p_type == PT_LOAD &&
                               here - segment.p_vaddr < segment.p_memsz;
                      });
}

/// Returns the build id of a loaded file, or else its size and time.
static std::string identify(const dl_phdr_info &file) {
  for (const auto &segment : ArrayRef(file.dlpi_phdr, file.dlpi_phnum)) {
    if (segment.p_type != PT_NOTE)
      continue;
    const char *at =
        reinterpret_cast<const char *>(file.dlpi_addr + segment.p_vaddr);
    for (const char *end = at + segment.p_memsz; at < end;) {
      const auto *note = reinterpret_cast<const ElfW(Nhdr) *>(at);
      const char *data = at + sizeof *note + llvm::alignTo(note->n_namesz, 4);
      if (note->n_type == NT_GNU_BUILD_ID)
        return {data, note->n_descsz};
      at = data + llvm::alignTo(note->n_descsz, 4);
    }
  }
  struct stat status{};
  stat(*file.dlpi_name ? file.dlpi_name : "/proc/self/exe", &status);
  return abi::concat(status.st_size, ' ', status.st_mtim.tv_sec, ' ',
                     status.st_mtim.tv_nsec);
}

static std::string findBuild() {
  std::string build;
  dl_iterate_phdr(
      [](dl_phdr_info *file, size_t, void *result) {
        if (!holdsThisCode(*file))
          return 0;
        *static_cast<std::string *>(result) = identify(*file);
        return 1;
      },
      &build);
  return build;
}

static std::string makeKey(StringRef kind, StringRef text, bool checked) {
  static const std::string &build = *new std::string(llvm::toHex(findBuild()));
  return abi::concat(
      kind.str(), ' ',
      llvm::toHex(llvm::BLAKE3::hash(llvm::arrayRefFromStringRef(text))),
      checked ? " checked " : " ", build, '\n');
}

std::string getSourcesKey(const llvm::SourceMgr &texts, bool checked) {
  std::string all;
  for (unsigned id = 1; id <= texts.getNumBuffers(); ++id) {
    const llvm::MemoryBuffer &text = *texts.getMemoryBuffer(id);
    for (StringRef part : {text.getBufferIdentifier(), text.getBuffer()})
      all += abi::concat(part.size(), ' ', std::string_view(part));
  }
  return makeKey("sources", all, checked);
}

std::string getKernelKey(KernelOp kernel, ArrayRef<const abi::Type *> types,
                         bool checked) {
  std::string text;
  llvm::raw_string_ostream out(text);
  for (const abi::Type *type : types)
    out << '\n' << type->text;
  auto flags =
      OpPrintingFlags().enableDebugInfo().useLocalScope().assumeVerified();
  auto root = cast<ModuleOp>(kernel->getParentOp());
  for (Operation &op : *root.getBody())
    if (isa<ConstOp, memref::GlobalOp>(op))
      op.print(out << '\n', flags);
  SymbolTable symbols(root);
  for (FunctionOpInterface function : getReachableFunctions({kernel}, symbols))
    function->print(out << '\n', flags);
  return makeKey("kernel", text, checked);
}

static std::string describeHost() {
  SmallVector<StringRef> features;
  llvm::StringMap<bool> all = llvm::sys::getHostCPUFeatures();
  for (const auto &[name, present] : all)
    if (present)
      features.push_back(name);
  llvm::sort(features);
  return llvm::sys::getHostCPUName().str() + " " + llvm::join(features, ",");
}

std::string getDeviceKey(const SarekDeviceInfo &device, StringRef cpuArch) {
  std::string key = abi::concat(
      device.target, ' ', device.arch, '\n', device.name, '\n', device.driver,
      '\n', device.warp_size, ' ', device.shared_mem_per_block, ' ',
      device.is_cpu ? 0 : device.multiprocessor_count, '\n');
  const TargetBackend *backend = findTargetBackend(device.target);
  if (!backend || !backend->isHost)
    return key;
  static const std::string &host = *new std::string(describeHost());
  return abi::concat(key, cpuArch.str(), ' ', host, '\n');
}

std::optional<abi::Bundle> readCache(StringRef key) {
  std::optional<abi::Bundle> entry;
  sarekCacheGet(
      key.data(), key.size(),
      [](void *result, const void *value, size_t size) {
        std::string problem;
        *static_cast<std::optional<abi::Bundle> *>(result) =
            abi::readBundle({static_cast<const char *>(value), size}, problem);
      },
      &entry);
  return entry;
}

void writeCache(StringRef key, const abi::Bundle &entry) {
  std::string value = abi::writeBundle(entry);
  sarekCachePut(key.data(), key.size(), value.data(), value.size());
}

} // namespace sarek::engine
