// Prepares a file's text for MLIR's parser.

#include "sarek/Compiler/Source.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "llvm/Support/ConvertUTF.h"

namespace sarek {

using llvm::StringRef;

static constexpr int kMaxNesting = 256;

/// The position of the first bracket that nests too deeply.
static std::optional<size_t> findDeepNesting(StringRef text) {
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    char c = text[i];
    if (c == '"') {
      for (++i; i < text.size() && text[i] != '"' && text[i] != '\n'; ++i)
        i += text[i] == '\\' ? 1 : 0;
    } else if (text.substr(i).starts_with("//")) {
      i = std::min(text.find_first_of("\r\n", i), text.size());
    } else if (StringRef("{([<").contains(c)) {
      if (++depth > kMaxNesting)
        return i;
    } else if (StringRef("})]").contains(c) ||
               (c == '>' && i > 0 && text[i - 1] != '-')) {
      depth = std::max(depth - 1, 0);
    }
  }
  return std::nullopt;
}

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
prepareSource(llvm::MemoryBufferRef source) {
  StringRef name = source.getBufferIdentifier(), text = source.getBuffer();
  if (mlir::isBytecode(source))
    return llvm::MemoryBuffer::getMemBufferCopy(text, name);
  std::string converted;
  llvm::ArrayRef<char> bytes(text.data(), text.size());
  if (llvm::hasUTF16ByteOrderMark(bytes)) {
    // The conversion needs its input aligned.
    std::string utf16 = text.str();
    if (!llvm::convertUTF16ToUTF8String(
            llvm::ArrayRef(utf16.data(), utf16.size()), converted))
      return llvm::createStringError(name +
                                     ": error: the file starts as UTF-16, "
                                     "but is not; save it as UTF-8");
    text = converted;
  }
  text.consume_front("\xEF\xBB\xBF");
  if (std::optional<size_t> position = findDeepNesting(text)) {
    StringRef before = text.take_front(*position);
    return llvm::createStringError(name + ":" +
                                   llvm::Twine(before.count('\n') + 1) + ":" +
                                   llvm::Twine(*position - before.rfind('\n')) +
                                   ": error: brackets nest more than " +
                                   llvm::Twine(kMaxNesting) + " deep");
  }
  return llvm::MemoryBuffer::getMemBufferCopy(text, name);
}

} // namespace sarek
