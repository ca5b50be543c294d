// Switches to a mapped stack, whose pages cost nothing until they are used.

#include "sarek/Compiler/LargeStack.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Compiler.h"

#include <exception>
#include <sys/mman.h>
#include <ucontext.h>

namespace sarek {

static constexpr size_t kMostBytes = 256 << 20, kLeastBytes = 16 << 20;
static constexpr size_t kGuardBytes = 1 << 20;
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

/// Takes at most a quarter of what the process can map. A smaller heap holds
/// only shorter chains.
static llvm::MutableArrayRef<char> mapStack() {
  for (size_t size = kMostBytes; size >= kLeastBytes; size /= 2) {
    void *mapped =
        mmap(nullptr, 4 * size, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (mapped == MAP_FAILED)
      continue;
    munmap(mapped, 3 * size);
    char *stack = static_cast<char *>(mapped) + 3 * size;
    madvise(stack, size, MADV_NOHUGEPAGE);
    mprotect(stack, kGuardBytes, PROT_NONE);
    return {stack, size};
  }
  return {};
}

void runOnLargeStack(llvm::function_ref<void()> work) {
  llvm::MutableArrayRef<char> stack;
  if (kMaySwitch)
    stack = mapStack();
  if (stack.empty())
    return work();
  llvm::scope_exit unmap([&] { munmap(stack.data(), stack.size()); });
  ucontext_t caller, callee;
  if (getcontext(&callee) != 0)
    return work();
  callee.uc_stack = {.ss_sp = stack.data(), .ss_size = stack.size()};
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
