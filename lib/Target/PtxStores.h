// Works around a fault of NVIDIA's assembler in narrow stores.

#ifndef SAREK_TARGET_PTXSTORES_H
#define SAREK_TARGET_PTXSTORES_H

#include "llvm/ADT/StringRef.h"

#include <string>

namespace sarek {

/// A store that is narrower than its register takes the low bits. But where a
/// float instruction wrote the register, ptxas 13.0 converts the float to an
/// integer instead. This gives each such store a masked copy of the register.
std::string maskNarrowStores(llvm::StringRef ptx);

} // namespace sarek

#endif // SAREK_TARGET_PTXSTORES_H
