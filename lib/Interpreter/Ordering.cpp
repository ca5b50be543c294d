// Which accesses a thread is sure to come after.

#include "Ordering.h"

namespace sarek::interpreter {

// The actors of a block: each thread, the atomics alone of each thread, each
// warp, and the whole block.
static constexpr unsigned kFirstAtomics = kMaxBlockThreads;
static constexpr unsigned kFirstWarp = 2 * kMaxBlockThreads;
static constexpr unsigned kWholeBlock = 3 * kMaxBlockThreads;

static uint64_t identify(uint64_t block, unsigned actor) {
  return block * (kWholeBlock + 1) + actor;
}

void Ordering::startBlock(uint32_t number) {
  block = number;
  blockStart = lastBarrier = ++now;
  llvm::fill(views, View());
  blockFlags.clear();
}

Ordering::History Ordering::join(History a, History b) {
  if (a == 0 || b == 0 || a == b)
    return std::max(a, b);
  nodes.push_back({{a, b}, now, 0, 0});
  return nodes.size() - 1;
}

Ordering::History Ordering::extend(History history, unsigned actor,
                                   uint64_t until) {
  nodes.push_back({{history, 0}, now, identify(block, actor), until});
  return nodes.size() - 1;
}

/// Threads that meet act as one: the fence and the atomic of a hand-over may be
/// those of different threads with a barrier between them.
void Ordering::share(MutableArrayRef<View> group) {
  if (nodes.size() == 1)
    return;
  for (History View::*part :
       {&View::acquired, &View::seenInBlock, &View::seenOnDevice,
        &View::releasedToBlock, &View::releasedToDevice}) {
    History all = 0, previous = 0;
    for (const View &view : group)
      if (std::exchange(previous, view.*part) != view.*part)
        all = join(all, view.*part);
    for (View &view : group)
      view.*part = all;
  }
}

void Ordering::passBarrier() {
  lastBarrier = ++now;
  share(views);
}

void Ordering::passWarpBarrier(unsigned warp) {
  lastWarpBarrier[warp] = ++now;
  share(MutableArrayRef(views)
            .drop_front(warp * kWarpSize)
            .take_front(kWarpSize));
}

void Ordering::passFence(unsigned thread, Scope scope) {
  ++now;
  View &view = views[thread];
  view.acquired = join(view.acquired, std::exchange(view.seenInBlock, 0));
  if (scope == Scope::Device)
    view.acquired = join(view.acquired, std::exchange(view.seenOnDevice, 0));

  unsigned warp = thread / kWarpSize;
  History past = extend(view.acquired, thread, now);
  past = extend(past, kFirstWarp + warp, lastWarpBarrier[warp]);
  view.releasedToBlock = extend(past, kWholeBlock, lastBarrier);
  if (scope == Scope::Device)
    view.releasedToDevice = view.releasedToBlock;
}

void Ordering::readAtomically(unsigned thread, const std::byte *address) {
  View &view = views[thread];
  view.seenInBlock = join(view.seenInBlock, blockFlags.lookup(address));
  view.seenOnDevice = join(view.seenOnDevice, deviceFlags.lookup(address));
}

void Ordering::writeAtomically(unsigned thread, const std::byte *address,
                               bool isGlobal) {
  // The atomic itself goes along, so that the receiver may reset the flag.
  auto passOn = [&](History released, History &flag) {
    flag = extend(join(flag, released), kFirstAtomics + thread, ++now);
  };
  const View &view = views[thread];
  if (view.releasedToBlock != 0)
    passOn(view.releasedToBlock, blockFlags[address]);
  if (view.releasedToDevice != 0 && isGlobal)
    passOn(view.releasedToDevice, deviceFlags[address]);
}

/// A node that is older than an access cannot hold it, so the listing stops
/// there, and goes on if an older access is looked for.
void Ordering::listBackTo(History root, uint64_t tick) {
  if (listing.root != root) {
    listing = Listing();
    listing.root = root;
    listing.frontier.push(root);
  }
  auto &frontier = listing.frontier;
  while (!frontier.empty() && nodes[frontier.top()].created > tick) {
    History newest = frontier.top();
    while (!frontier.empty() && frontier.top() == newest)
      frontier.pop();
    const Node &node = nodes[newest];
    uint64_t &until = listing.until[node.actor];
    until = std::max(until, node.until);
    for (History parent : node.parents)
      if (parent != 0)
        frontier.push(parent);
  }
}

bool Ordering::wasHandedOver(Stamp access, bool isAtomic, unsigned thread) {
  listBackTo(views[thread].acquired, access.tick);
  auto covers = [&](unsigned actor) {
    return access.tick < listing.until.lookup(identify(access.block, actor));
  };
  return covers(access.thread) || covers(kWholeBlock) ||
         covers(kFirstWarp + access.thread / kWarpSize) ||
         (isAtomic && covers(kFirstAtomics + access.thread));
}

} // namespace sarek::interpreter
