// Which accesses a thread is sure to come after: those before its barriers, and
// those handed to it through fences and atomics.

#ifndef SAREK_LIB_INTERPRETER_ORDERING_H
#define SAREK_LIB_INTERPRETER_ORDERING_H

#include "sarek/Interpreter/Interpreter.h"

#include <queue>

namespace sarek::interpreter {

/// Who made an access, where and when. A tick of zero means that nobody did.
struct Stamp {
  uint32_t site = 0;
  uint32_t block = 0;
  uint64_t thread : 10 = 0;
  uint64_t tick : 54 = 0;
};

static_assert(kMaxBlockThreads <= 1 << 10);

/// Blocks run one after another, and a clock ticks whenever threads
/// synchronize. Threads are those of the current block, counted x first.
class Ordering {
public:
  explicit Ordering(size_t threadCount) : views(threadCount) {}

  void startBlock(uint32_t number);
  void passBarrier();
  void passWarpBarrier(unsigned warp);
  void passFence(unsigned thread, Scope scope);
  void readAtomically(unsigned thread, const std::byte *address);
  void writeAtomically(unsigned thread, const std::byte *address,
                       bool isGlobal);

  Stamp stamp(unsigned thread, uint32_t site) const {
    return {site, block, thread, now};
  }

  /// Whether program order and barriers alone put `access` before `thread`.
  bool isBehindBarrier(Stamp access, unsigned thread) const {
    if (access.tick < blockStart)
      return false;
    unsigned warp = thread / kWarpSize;
    return access.thread == thread || access.tick < lastBarrier ||
           (access.thread / kWarpSize == warp &&
            access.tick < lastWarpBarrier[warp]);
  }

  bool wasHandedOver(Stamp access, bool isAtomic, unsigned thread);

private:
  /// A set of accesses, as a position in `nodes`. Zero is the empty set. Sets
  /// share their nodes, so that handing one over copies nothing.
  using History = size_t;

  /// Two older sets, and the accesses that `actor` made before `until`.
  struct Node {
    std::array<History, 2> parents;
    uint64_t created;
    uint64_t actor;
    uint64_t until;
  };

  /// What one thread comes after; what its next fence will add to that; and
  /// what its atomics pass on.
  struct View {
    History acquired = 0;
    History seenInBlock = 0, seenOnDevice = 0;
    History releasedToBlock = 0, releasedToDevice = 0;
  };

  /// The part of one set that has been listed, from its newest node back.
  struct Listing {
    History root = 0;
    std::priority_queue<History> frontier;
    DenseMap<uint64_t, uint64_t> until;
  };

  History join(History a, History b);
  History extend(History history, unsigned actor, uint64_t until);
  void share(MutableArrayRef<View> group);
  void listBackTo(History root, uint64_t tick);

  uint32_t block = 0;
  uint64_t now = 0, blockStart = 0, lastBarrier = 0;
  std::array<uint64_t, kMaxBlockThreads / kWarpSize> lastWarpBarrier{};
  std::vector<View> views;
  std::vector<Node> nodes{Node{}};
  /// What the atomics on each address have passed on.
  DenseMap<const std::byte *, History> blockFlags, deviceFlags;
  Listing listing;
};

} // namespace sarek::interpreter

#endif // SAREK_LIB_INTERPRETER_ORDERING_H
