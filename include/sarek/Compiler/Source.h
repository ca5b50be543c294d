// Prepares a file's text for MLIR's parser.

#ifndef SAREK_COMPILER_SOURCE_H
#define SAREK_COMPILER_SOURCE_H

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

#include <optional>

namespace sarek {

/// Returns bytecode as it is, and text as UTF-8 without a byte-order mark.
/// Refuses what is past the limits on size and nesting, as MLIR could overflow
/// the stack on it, or never finish.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
prepareSource(llvm::MemoryBufferRef source);

/// Where a text passes a limit. Lines and columns count from 1.
struct Excess {
  size_t line, column;
  std::string message;
};

/// Finds the first place where brackets, aliases or affine expressions nest too
/// deeply, where aliases expand too far, or where MLIR's parser would crash.
std::optional<Excess> findExcess(llvm::StringRef text);

/// False for malformed bytecode, which is for MLIR's reader to report.
bool hasDeepRegions(llvm::StringRef bytecode);

} // namespace sarek

#endif // SAREK_COMPILER_SOURCE_H
