// Loads CPU code into this process.

#ifndef SAREK_LIB_ENGINE_NATIVECODE_H
#define SAREK_LIB_ENGINE_NATIVECODE_H

#include "llvm/Support/Error.h"

namespace sarek::engine {

/// Links an object file, and returns the address of `symbol` in it. The code
/// stays loaded while a copy of the pointer lives.
llvm::Expected<std::shared_ptr<void>> loadNativeCode(llvm::StringRef object,
                                                     llvm::StringRef symbol);

} // namespace sarek::engine

#endif // SAREK_LIB_ENGINE_NATIVECODE_H
