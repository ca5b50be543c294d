// Counts the ops that a compile makes. MLIR has no hook for that, so the linker
// sends three of its functions through here: see `--wrap` in CMakeLists.txt.

#include "MemoryWatch.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Support/Threading.h"

#include <csetjmp>
#include <sys/mman.h>
#include <unistd.h>

using namespace mlir;

namespace {

/// Several usual compiles fit into this.
constexpr size_t kMargin = 64 << 20;
/// Without this much, the allocator takes a page for each allocation of any
/// thread but the first.
constexpr size_t kThreadHeap = 128 << 20;
/// For each op that the passes make, even if they erase it again, and for each
/// that they leave to a code generator.
constexpr size_t kPerMadeOp = 1 << 10, kPerLeftOp = 8 << 10;
/// The margin covers this many ops.
constexpr size_t kFewOps = 1024;

struct Stopped : std::bad_alloc {};

struct Watch {
  bool hasRoom(size_t forOps) const {
    void *room = mmap(nullptr, bytes + forOps, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return room != MAP_FAILED && munmap(room, bytes + forOps) == 0;
  }

  size_t bytes, madeOps = 0;
  /// Set while passes run.
  std::jmp_buf *exit = nullptr;
};

thread_local Watch *current = nullptr;

/// A jump, since an exception would free the blocks that a pass holds while the
/// module still uses their values. What the pass holds is leaked instead.
void countOp() {
  Watch *watch = current;
  if (!watch)
    return;
  ++watch->madeOps;
  if (watch->exit && watch->madeOps % kFewOps == 0 &&
      !watch->hasRoom(watch->madeOps * kPerMadeOp))
    std::longjmp(*watch->exit, 1);
}

} // namespace

bool sarek::engine::runWhileMemoryLasts(size_t bytes,
                                        function_ref<void()> work) {
  bool isFirstThread = llvm::get_threadid() == static_cast<uint64_t>(getpid());
  Watch watch{bytes + kMargin + (isFirstThread ? 0 : kThreadHeap)};
  if (!watch.hasRoom(0))
    return false;
  llvm::SaveAndRestore watching(current, &watch);
  try {
    work();
  } catch (const Stopped &) {
    return false;
  }
  return true;
}

Operation *create(const OperationState &) asm("__real_" SAREK_CREATE_OP);
Operation *countCreate(const OperationState &) asm("__wrap_" SAREK_CREATE_OP);
Operation *countCreate(const OperationState &state) {
  countOp();
  return create(state);
}

Operation *clone(Operation *, IRMapping &,
                 Operation::CloneOptions) asm("__real_" SAREK_CLONE_OP);
Operation *countClone(Operation *, IRMapping &,
                      Operation::CloneOptions) asm("__wrap_" SAREK_CLONE_OP);
Operation *countClone(Operation *op, IRMapping &mapping,
                      Operation::CloneOptions options) {
  countOp();
  return clone(op, mapping, options);
}

LogicalResult run(PassManager *, Operation *) asm("__real_" SAREK_RUN_PASSES);
LogicalResult watchRun(PassManager *,
                       Operation *) asm("__wrap_" SAREK_RUN_PASSES);
LogicalResult watchRun(PassManager *passes, Operation *op) {
  Watch *watch = current;
  if (!watch || watch->exit)
    return run(passes, op);
  std::jmp_buf exit;
  llvm::SaveAndRestore running(watch->exit, &exit);
  if (setjmp(exit) != 0)
    throw Stopped();
  if (failed(run(passes, op)))
    return failure();
  size_t left = 0;
  op->walk([&](Operation *) { ++left; });
  if (left > kFewOps && !watch->hasRoom(left * kPerLeftOp))
    throw Stopped();
  return success();
}
