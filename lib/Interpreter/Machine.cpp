// Schedules the threads of a launch, and finds those that diverge.

#include "Machine.h"
#include "llvm/Support/FormatVariadic.h"

namespace sarek::interpreter {

/// The position that is `number` when counting x first.
static Dim3 unflatten(uint64_t number, Dim3 sizes) {
  Dim3 position{};
  for (auto [coordinate, size] : llvm::zip(position, sizes)) {
    coordinate = static_cast<int32_t>(number % size);
    number /= size;
  }
  return position;
}

static uint64_t count(Dim3 sizes) {
  return llvm::SaturatingMultiply<uint64_t>(uint64_t(sizes[0]) * sizes[1],
                                            sizes[2]);
}

std::string spell(Dim3 id) {
  return llvm::formatv("({0}, {1}, {2})", id[0], id[1], id[2]);
}

Machine::Machine(const Program &program, KernelOp kernel, const Launch &launch)
    : launch(launch), ordering(count(launch.block)), program(program),
      kernel(kernel) {
  threads.reserve(count(launch.block));
  for (unsigned number = 0; number < count(launch.block); ++number)
    threads.emplace_back(*this, number, unflatten(number, launch.block));
}

std::optional<std::string> Machine::run(const Function &entry,
                                        ArrayRef<Bits> arguments) {
  uint64_t blocks = count(launch.grid);
  for (uint64_t number = 0; number < blocks && !aborted && !earlyRead; ++number)
    runBlock(number, entry, arguments);
  return error;
}

void Machine::runBlock(uint64_t number, const Function &entry,
                       ArrayRef<Bits> arguments) {
  blockNumber = number;
  blockId = unflatten(number, launch.grid);
  ordering.startBlock(number);
  sharedArrays.clear();
  sharedShadow.clear();
  for (Thread &thread : threads) {
    thread.start(entry, arguments);
    thread.traced = launch.traced && launch.traced->block == blockId &&
                    launch.traced->thread == thread.id;
  }

  while (true) {
    promises.clear();
    MutableArrayRef<Thread> all(threads);
    for (size_t first = 0; first < all.size(); first += kWarpSize)
      runWarp(all.drop_front(first).take_front(kWarpSize));
    Thread *waiting = llvm::find_if(
        all, [](Thread &thread) { return thread.state == Thread::Waiting; });
    if (waiting == all.end() || !meet(all, *waiting))
      return;
    if (waiting->meeting->kind == Meeting::Barrier)
      ordering.passBarrier();
  }
}

/// Runs until the lanes end or need the other warps.
void Machine::runWarp(MutableArrayRef<Thread> warp) {
  while (true) {
    for (Thread &thread : warp)
      if (!aborted)
        thread.runUntilBlocked();
    Thread *waiting = llvm::find_if(warp, [](Thread &thread) {
      return thread.state == Thread::Waiting && !thread.meeting->isOfBlock();
    });
    if (waiting == warp.end())
      return;
    if (!meet(warp, *waiting))
      return;
    if (waiting->meeting->kind == Meeting::WarpBarrier)
      ordering.passWarpBarrier(waiting->number / kWarpSize);
  }
}

/// Lets `group` go on, if all of it waits where `first` does.
bool Machine::meet(MutableArrayRef<Thread> group, Thread &first) {
  auto isStopped = [](Thread &thread) {
    return thread.state == Thread::Stopped;
  };
  if (llvm::any_of(group, isStopped))
    return false;
  for (Thread &other : group) {
    if (other.state != Thread::Waiting || other.visit != first.visit) {
      reportDivergence(first, other);
      return false;
    }
  }
  if (first.meeting->exchange) {
    first.meeting->exchange(group);
    if (llvm::any_of(group, isStopped))
      return false;
  }
  for (Thread &thread : group)
    thread.state = Thread::Running;
  return true;
}

void Machine::reportDivergence(Thread &first, Thread &other) {
  std::string note = describeThread(blockNumber, other.number);
  if (other.state != Thread::Waiting)
    note += " left the kernel here";
  else if (other.getOp() == first.getOp())
    note += " waits at the same op, but in another call or trip of a loop";
  else
    note += " waits here";
  abort(first,
        "the threads of a " +
            Twine(first.meeting->isOfBlock() ? "block" : "warp") +
            " diverge at '" + first.getOp()->getName().getStringRef() +
            "', which all must reach together",
        makeNote(other.getOp(), note) + other.describeCalls());
}

std::string Machine::describeThread(uint64_t block, unsigned thread) const {
  return "block " + spell(unflatten(block, launch.grid)) + ", thread " +
         spell(threads[thread].id);
}

void Machine::stop(Thread &thread, const Twine &cause, const Twine &notes) {
  thread.state = Thread::Stopped;
  if (!error)
    error = makeError(thread.getOp(),
                      cause + ", in kernel '" + kernel.getSymName() + "', " +
                          describeThread(blockNumber, thread.number) + notes);
}

void Machine::fault(Thread &thread, const Twine &cause) {
  stop(thread, cause, "");
}

void Machine::abort(Thread &thread, const Twine &cause, const Twine &notes) {
  stop(thread, cause, thread.describeCalls() + notes);
  aborted = true;
}

} // namespace sarek::interpreter
