// Switches to a mapped stack, whose pages cost nothing until they are used.

#include "sarek/Compiler/LargeStack.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Compiler.h"

#include <exception>
#include <sys/mman.h>
#include <ucontext.h>

namespace sarek {

static constexpr size_t kStackBytes = 256 << 20, kGuardBytes = 1 << 20;
/// The sanitizers do not follow a change of stacks.
static constexpr bool kMaySwitch =
    !LLVM_ADDRESS_SANITIZER_BUILD && !LLVM_THREAD_SANITIZER_BUILD;

namespace {
struct Job {
  llvm::function_ref<void()> work;
  std::exception_ptr thrown;
};
} // namespace

/// `makecontext` cannot pass a pointer.
static thread_local Job *starting = nullptr;

static void enter() {
  Job &job = *starting;
  try {
    job.work();
  } catch (...) {
    job.thrown = std::current_exception();
  }
}

static char *mapStack() {
  // Twice the size is asked for, so that as much is left for the heap.
  void *mapped =
      mmap(nullptr, 2 * kStackBytes, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (mapped == MAP_FAILED)
    return nullptr;
  munmap(mapped, kStackBytes);
  char *stack = static_cast<char *>(mapped) + kStackBytes;
  madvise(stack, kStackBytes, MADV_NOHUGEPAGE);
  mprotect(stack, kGuardBytes, PROT_NONE);
  return stack;
}

void runOnLargeStack(llvm::function_ref<void()> work) {
  char *stack = kMaySwitch ? mapStack() : nullptr;
  if (!stack)
    return work();
  llvm::scope_exit unmap([&] { munmap(stack, kStackBytes); });
  ucontext_t caller, callee;
  if (getcontext(&callee) != 0)
    return work();
  callee.uc_stack = {.ss_sp = stack, .ss_flags = 0, .ss_size = kStackBytes};
  callee.uc_link = &caller;
  makecontext(&callee, enter, 0);
  Job job{work, nullptr};
  starting = &job;
  if (swapcontext(&caller, &callee) != 0)
    work();
  starting = nullptr;
  if (job.thrown)
    std::rethrow_exception(job.thrown);
}

} // namespace sarek
