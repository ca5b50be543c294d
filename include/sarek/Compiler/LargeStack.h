// Gives the compiler a stack that does not depend on its caller's.

#ifndef SAREK_COMPILER_LARGESTACK_H
#define SAREK_COMPILER_LARGESTACK_H

#include "llvm/ADT/STLFunctionalExtras.h"

namespace sarek {

/// Runs `work` on this thread, but on a stack that holds a recursion along the
/// longest chain of ops that a kernel may have. Where the process has no room
/// for one, the thread's own has to do.
void runOnLargeStack(llvm::function_ref<void()> work);

} // namespace sarek

#endif // SAREK_COMPILER_LARGESTACK_H
