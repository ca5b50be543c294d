// Prepares a file's text for MLIR's parser.

#include "sarek/Compiler/Source.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "sarek-abi/Limits.h"
#include "llvm/Support/ConvertUTF.h"

namespace sarek {

using llvm::StringRef;
using llvm::Twine;

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
prepareSource(llvm::MemoryBufferRef source) {
  StringRef name = source.getBufferIdentifier(), text = source.getBuffer();
  auto refuse = [&](const Twine &message) {
    return llvm::createStringError(name + ": error: " + message);
  };
  if (text.size() > abi::kMaxSourceBytes)
    return refuse("a source may have at most " +
                  Twine(abi::kMaxSourceMebibytes) + " MiB");
  if (mlir::isBytecode(source)) {
    if (hasDeepRegions(text))
      return refuse("regions nest more than " + Twine(abi::kMaxNesting) +
                    " deep");
    return llvm::MemoryBuffer::getMemBufferCopy(text, name);
  }
  std::string converted;
  llvm::ArrayRef<char> bytes(text.data(), text.size());
  if (llvm::hasUTF16ByteOrderMark(bytes)) {
    // The conversion needs its input aligned.
    std::string utf16 = text.str();
    if (!llvm::convertUTF16ToUTF8String(
            llvm::ArrayRef(utf16.data(), utf16.size()), converted))
      return refuse("the file starts as UTF-16, but is not; save it as UTF-8");
    text = converted;
  }
  text.consume_front("\xEF\xBB\xBF");
  // MLIR ends a comment at a lone carriage return, but counts no line for it.
  if (!text.contains('\n')) {
    converted = text.str();
    llvm::replace(converted, '\r', '\n');
    text = converted;
  }
  if (std::optional<Excess> excess = findExcess(text))
    return llvm::createStringError(name + ":" + Twine(excess->line) + ":" +
                                   Twine(excess->column) +
                                   ": error: " + excess->message);
  return llvm::MemoryBuffer::getMemBufferCopy(text, name);
}

} // namespace sarek
