// A thread takes pieces from the front of its share, and a thief from the back.
// A worker leaves its seat only with an empty share, and an offer is withdrawn
// only then too. So all pieces have run once every seat is closed.

#include "backends/cpu/Job.h"
#include "core/Cancel.h"

#include <algorithm>
#include <span>
#include <utility>

namespace sarek::runtime::cpu {

using State = Seat::State;
using Nanoseconds = std::chrono::duration<double, std::nano>;

/// Taking pieces costs little beside running them for this long.
static constexpr Nanoseconds kGrainTime(4'000);
/// A launch is long if it takes more than this on each of its threads.
static constexpr Nanoseconds kLongTime(15'000);

/// How many pieces fill `kGrainTime`, if `count` of them take `time`.
static uint32_t getGrain(uint32_t count, Nanoseconds time, uint32_t most) {
  double fitting = count * (kGrainTime / std::max(time, Nanoseconds(1)));
  return static_cast<uint32_t>(std::clamp<double>(fitting, 1, most));
}

Job::Job(const Kernel &kernel, const SarekDispatch &dispatch, ThreadPool &pool,
         int threads)
    : pieces(kernel, dispatch, threads), pool(pool), team(pool.takeTeam()),
      threads(std::min(threads, static_cast<int>(pieces.size()))) {}

void Job::offer(int worker) {
  seats[worker].busy = {};
  seats[worker].job.store(this, std::memory_order_relaxed);
  seats[worker].state.store(State::Offered, std::memory_order_release);
}

/// That includes the workers that have left because the launch seemed short.
void Job::callEveryoneIfLate(Progress &progress, Clock::time_point now) {
  if (now < progress.deadline)
    return;
  progress.deadline = Clock::time_point::max();
  auto hasWork = [](const Seat &seat) { return !seat.share.load().empty(); };
  if (std::none_of(seats, seats + invited, hasWork))
    return;
  int before = invited.exchange(threads);
  isLong = true;
  for (int worker = 1; worker < threads; ++worker) {
    if (seats[worker].state != State::Closed)
      continue;
    if (worker < before)
      progress.busy += seats[worker].busy;
    offer(worker);
  }
  pool.wake(threads);
}

/// Takes a small part, which leaves the rest for thieves if the work is uneven.
Run Job::takeOwn(const Progress &progress) {
  constexpr uint32_t kParts = 8;
  std::atomic<Run> &share = seats[progress.thread].share;
  uint32_t row = pieces.getPiecesPerRow();
  for (Run left = share; !left.empty();) {
    uint32_t count = std::max(left.size() / kParts, progress.grain);
    uint32_t end = left.begin + count;
    if (2 * count > row)
      end = (end + row / 2) / row * row;
    if (end + progress.grain / 2 >= left.end)
      end = left.end;
    if (share.compare_exchange_weak(left, {end, left.end}))
      return {left.begin, end};
  }
  return {};
}

void Job::runOwn(Progress &progress) {
  Clock::time_point last = Clock::now();
  while (!pieces.isStopped()) {
    callEveryoneIfLate(progress, last);
    Run run = takeOwn(progress);
    if (run.empty())
      return;
    pieces.run(run, [&] { callEveryoneIfLate(progress, Clock::now()); });
    Clock::time_point now = Clock::now();
    Clock::duration time = now - std::exchange(last, now);
    progress.busy += time;
    progress.grain = getGrain(run.size(), time, 2 * run.size());
  }
}

/// Moves half of the victim's share to the thief's own, which is empty.
bool Job::stealFrom(Seat &victim, const Progress &thief) const {
  for (Run left = victim.share; !left.empty();) {
    bool isLittle = left.size() < thief.grain;
    // A thread that is at work will soon have run so few itself.
    if (isLittle && victim.state != State::Offered)
      return false;
    uint32_t middle = left.begin + (isLittle ? 0 : left.size() / 2);
    if (uint32_t row = pieces.getPiecesPerRow(); left.size() >= 2 * row)
      middle = std::max(middle / row * row, left.begin);
    if (victim.share.compare_exchange_weak(left, {left.begin, middle})) {
      seats[thief.thread].share = {middle, left.end};
      return true;
    }
  }
  return false;
}

bool Job::steal(Progress &thief) {
  // The thief's own pieces say nothing about those of a thread that lags.
  if (isLong || thief.busy > kLongTime)
    thief.grain = 1;
  int count = invited;
  for (int step = 1; step < count && !pieces.isStopped(); ++step)
    if (stealFrom(seats[(thief.thread + step) % count], thief))
      return true;
  return false;
}

void Job::help(int worker) {
  Progress progress{worker, firstGrain};
  do
    runOwn(progress);
  while ((isLong || progress.busy > kLongTime) && steal(progress));
  // The cache misses of its arrival are no part of the work. If they counted, a
  // tiny launch on many threads would seem long enough to keep them.
  constexpr std::chrono::nanoseconds kArrivalTime(500);
  seats[worker].busy =
      std::max(progress.busy - kArrivalTime, progress.busy / 4);
}

/// Returns whether the seat is closed. A worker that has not come is not waited
/// for: it may be asleep, or busy with another launch.
bool Job::close(Seat &seat) {
  State state = seat.state;
  if (state == State::Offered &&
      (seat.share.load().empty() || pieces.isStopped()))
    return seat.state.compare_exchange_strong(state, State::Closed);
  return state == State::Closed;
}

/// Sleeps until the worker leaves, or until the cancel handler may be due.
void Job::await(Seat &seat) {
  constexpr timespec kTimeout{
      .tv_nsec = std::chrono::nanoseconds(kCancelInterval / 4).count()};
  State taken = State::Taken;
  seat.state.compare_exchange_strong(taken, State::Awaited);
  sleepOn(seat.state, State::Awaited, &kTimeout);
  pieces.poll();
}

/// The caller steals until every seat is closed.
void Job::finish(Progress &progress) {
  for (Clock::time_point idleSince = Clock::now();;) {
    if (steal(progress)) {
      runOwn(progress);
      idleSince = Clock::now();
      continue;
    }
    Seat *open = nullptr;
    for (int worker = 1; worker < invited; ++worker)
      if (!close(seats[worker]))
        open = &seats[worker];
    if (!open)
      return;
    Clock::time_point now = Clock::now();
    if (now >= progress.deadline)
      callEveryoneIfLate(progress, now);
    else if (now - idleSince > kSpinTime)
      await(*open);
    else
      relax();
  }
}

double Job::run(int sharers, double work) {
  uint32_t count = pieces.size();
  sharers = std::min(sharers, threads);
  // If the launch is far longer than expected, a thread that learns it from its
  // first pieces must not have taken more than its part of the whole.
  firstGrain = getGrain(count, Nanoseconds(work), (count - 1) / threads + 1);
  invited.store(sharers, std::memory_order_relaxed);
  isLong.store(sharers == threads && Nanoseconds(work) > kLongTime * sharers,
               std::memory_order_relaxed);
  auto getStart = [&](uint64_t thread) {
    return static_cast<uint32_t>(thread * count / sharers);
  };
  // The seats' cache lines then arrive together, not one after the other.
  for (int worker = 1; worker < sharers; ++worker)
    prefetchToWrite(&seats[worker]);
  for (int thread = 0; thread < sharers; ++thread) {
    seats[thread].share.store({getStart(thread), getStart(thread + 1)},
                              std::memory_order_relaxed);
    if (thread != 0)
      offer(thread);
  }
  if (sharers > 1)
    pool.wake(sharers);

  Progress progress{0, firstGrain};
  if (!isLong)
    progress.deadline =
        Clock::now() + std::chrono::duration_cast<Clock::duration>(std::max(
                           kLongTime, Nanoseconds(2 * work / sharers)));
  runOwn(progress);
  finish(progress);
  for (Seat &seat : std::span(seats, invited)) {
    progress.busy += seat.busy;
    if (pieces.isStopped())
      seat.share = Run();
  }
  pieces.check();
  return Nanoseconds(progress.busy).count();
}

} // namespace sarek::runtime::cpu
