// Replaces a load by the value that the thread has already loaded from the
// element or stored to it, and erases a store that the thread overwrites
// unread.

#include "Stage.h"

namespace sarek::fusion {

namespace {

/// The value of an element that the thread has loaded or stored.
struct Content {
  Value array;
  SmallVector<Value, 2> subscripts;
  Value value;
  /// A store in the current block that nothing has had a chance to read.
  Operation *unreadStore = nullptr;
};
using Memory = SmallVector<Content>;

class Forwarder {
public:
  explicit Forwarder(bool mayOverlap) : mayOverlap(mayOverlap) {}

  bool run(Block &body) {
    body.walk([&](Operation *op) {
      for (Value operand : op->getOperands())
        if (isa<MemRefType>(operand.getType()) &&
            (!getBuffer(op) || writesBuffer(op)) && !isa<memref::CastOp>(op))
          mayChange.insert(skipCasts(operand));
    });
    visit(body, {});
    return changed;
  }

private:
  void visit(Block &block, Memory memory) {
    for (Operation &op : llvm::make_early_inc_range(block)) {
      if (op.getNumRegions() != 0)
        visitRegions(&op, memory);
      else if (!isMemoryEffectFree(&op) && !isa<CheckIndexOp>(op))
        visitEffect(&op, memory);
    }
  }

  /// Forgets what `op` may change. Other threads' stores are seen only after a
  /// barrier, a fence or an atomic: without one there would be a race.
  void forget(Operation *op, Memory &memory) const {
    if (Value array = getBuffer(op); array && !isa<AtomicOp>(op)) {
      if (!writesBuffer(op) || array.getDefiningOp<LocalOp>() ||
          array.getDefiningOp<SharedOp>())
        return;
      if (isHostValue(array) && !mayOverlap) {
        llvm::erase_if(memory, [&](Content &c) { return c.array == array; });
        return;
      }
    } else if (op->getNumRegions() != 0 || isMemoryEffectFree(op) ||
               isa<CheckIndexOp>(op)) {
      return;
    }
    llvm::erase_if(memory, [&](Content &c) {
      return mayOverlap || mayChange.contains(c.array);
    });
  }

  void visitEffect(Operation *op, Memory &memory) {
    Value array = getBuffer(op);
    if (!isa<memref::LoadOp, memref::StoreOp>(op) || !isHostValue(array)) {
      for (Content &content : memory)
        content.unreadStore = nullptr;
      return forget(op, memory);
    }
    auto *same = llvm::find_if(memory, [&](const Content &content) {
      return content.array == array &&
             llvm::equal(content.subscripts, getIndices(op));
    });
    if (writesBuffer(op)) {
      if (same != memory.end() && same->unreadStore) {
        same->unreadStore->erase();
        changed = true;
      }
      forget(op, memory);
      memory.push_back({array, getIndices(op), op->getOperand(0), op});
    } else if (same != memory.end()) {
      replaceOp(op, same->value);
      changed = true;
    } else {
      for (Content &content : memory)
        if (content.array == array || mayOverlap)
          content.unreadStore = nullptr;
      memory.push_back({array, getIndices(op), op->getResult(0)});
    }
  }

  void visitRegions(Operation *op, Memory &memory) {
    for (Content &content : memory)
      content.unreadStore = nullptr;
    Memory before = memory;
    if (!memory.empty())
      op->walk([&](Operation *inner) { forget(inner, memory); });
    // The body of a loop also follows its own earlier iterations.
    for (Region &region : op->getRegions())
      if (!region.empty())
        visit(region.front(), isa<scf::IfOp>(op) ? before : memory);
  }

  bool mayOverlap;
  bool changed = false;
  /// The arrays that are written, or that have views.
  DenseSet<Value> mayChange;
};

} // namespace

bool forwardAccesses(Block &body, bool mayOverlap) {
  return Forwarder(mayOverlap).run(body);
}

} // namespace sarek::fusion
