// Loads CPU code into this process, through ORC.

#include "NativeCode.h"
#include "sarek/Target/CodeGenerator.h"
#include "llvm/ExecutionEngine/Orc/ExecutionUtils.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"

#include <atomic>

namespace sarek::engine {

using namespace llvm;

static Expected<std::unique_ptr<orc::LLJIT>> createLinker() {
  initializeTargets();
  auto linker =
      orc::LLJITBuilder().setPlatformSetUp(orc::setUpInactivePlatform).create();
  if (!linker)
    return linker;
  // Code for an old CPU calls these for fma, rounding and f16. The process may
  // not have made them global.
  for (const char *library : {"libm.so.6", "libgcc_s.so.1"}) {
    if (auto symbols = orc::DynamicLibrarySearchGenerator::Load(library, '\0'))
      (*linker)->getProcessSymbolsJITDylib()->addGenerator(std::move(*symbols));
    else
      consumeError(symbols.takeError());
  }
  return linker;
}

Expected<std::shared_ptr<void>> loadNativeCode(StringRef object,
                                               StringRef symbol) {
  // Never freed, as a module may outlive static destructors.
  static std::string problem;
  static orc::LLJIT *linker = []() -> orc::LLJIT * {
    auto created = createLinker();
    if (created)
      return created->release();
    problem = toString(created.takeError());
    return nullptr;
  }();
  if (!linker)
    return createStringError(problem);

  static std::atomic<uint64_t> count;
  auto library = linker->createJITDylib("kernel" + std::to_string(count++));
  if (!library)
    return library.takeError();
  std::shared_ptr<orc::JITDylib> owner(&*library, [](orc::JITDylib *code) {
    consumeError(linker->getExecutionSession().removeJITDylib(*code));
  });
  if (llvm::Error error = linker->addObjectFile(
          *library, MemoryBuffer::getMemBufferCopy(object)))
    return error;
  auto address = linker->lookup(*library, symbol);
  if (!address)
    return address.takeError();
  return std::shared_ptr<void>(owner, address->toPtr<void *>());
}

} // namespace sarek::engine
