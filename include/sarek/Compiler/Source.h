// Prepares a file's text for MLIR's parser.

#ifndef SAREK_COMPILER_SOURCE_H
#define SAREK_COMPILER_SOURCE_H

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace sarek {

/// Returns the text as UTF-8 without a byte-order mark. Refuses nesting so deep
/// that the parser's recursion could overflow the stack.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
prepareSource(llvm::MemoryBufferRef source);

} // namespace sarek

#endif // SAREK_COMPILER_SOURCE_H
