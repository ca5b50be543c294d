// Profiles. Work is timed between two markers, which are read only once the
// device has passed them, so profiling does not make the host wait.

#include "core/Profile.h"
#include "core/Device.h"
#include "sarek-abi/Files.h"

#include <algorithm>
#include <chrono>
#include <unistd.h>
#include <utility>

using namespace sarek;
using namespace sarek::runtime;

namespace {

/// One record, which a profile shares with its ancestors.
class Activity {
public:
  explicit Activity(const SarekProfileRecord &given)
      : name(given.name), record(given) {
    record.name = name.c_str();
  }

  /// Reads the times, and lets the markers go. False if that would wait.
  bool settle(bool wait) {
    std::scoped_lock lock(mutex);
    if (!end)
      return true;
    if (!wait && !end->isDone())
      return false;
    record.ms = end->getMillisecondsSince(*start);
    record.start_ms = anchor.time + start->getMillisecondsSince(*anchor.marker);
    start = end = anchor.marker = nullptr;
    return true;
  }

  const std::string name;
  SarekProfileRecord record;
  MarkerRef start, end;
  Anchor anchor;

private:
  std::mutex mutex;
};

using Activities = std::vector<std::shared_ptr<Activity>>;

} // namespace

struct SarekProfile {
  static SarekProfile *retain(SarekProfile *profile) {
    if (profile)
      ++profile->references;
    return profile;
  }
  static void release(SarekProfile *profile) {
    while (profile && --profile->references == 0)
      delete std::exchange(profile, profile->parent);
  }

  void add(const std::shared_ptr<Activity> &activity) {
    // Each pending record holds two of the driver's events.
    constexpr size_t kMostPending = 128;
    std::scoped_lock lock(mutex);
    if (isFreed)
      return;
    activities.push_back(activity);
    while (activities.size() - settled > kMostPending &&
           activities[settled]->settle(false))
      ++settled;
  }

  Activities list() {
    std::scoped_lock lock(mutex);
    return activities;
  }

  SarekProfile *const parent;
  /// Those of its owner, its children, and threads that have it as current.
  std::atomic<size_t> references = 1;
  std::atomic<bool> isFreed = false;
  std::mutex mutex;
  Activities activities;
  size_t settled = 0;
};

static thread_local SarekProfile *current = nullptr;

static SarekProfile *findLive(SarekProfile *profile) {
  while (profile && profile->isFreed)
    profile = profile->parent;
  return profile;
}

static std::vector<SarekProfileRecord> collect(SarekProfile &profile) {
  std::vector<SarekProfileRecord> records;
  for (const std::shared_ptr<Activity> &activity : profile.list()) {
    activity->settle(true);
    records.push_back(activity->record);
  }
  return records;
}

static void writeTrace(std::span<const SarekProfileRecord> records,
                       const std::string &path) {
  try {
    abi::OutputFiles files;
    // The runtime gives no name a special meaning.
    files.add(path == "-" ? "./-" : path, {formatTrace(records)});
    files.commit();
  } catch (const abi::FileError &error) {
    fail(SAREK_ERROR_NOT_FOUND, "cannot write the trace '", path,
         "': ", error.cause);
  }
}

namespace {
/// The profile of SAREK_TRACE, which sees every thread.
class ProcessTrace {
public:
  static ProcessTrace *get() {
    static ProcessTrace *const trace = [] {
      const char *path = std::getenv("SAREK_TRACE");
      return path && *path ? new ProcessTrace(path) : nullptr;
    }();
    return trace;
  }

  /// Exit handlers run in reverse, so this comes again after each driver has
  /// started, and the trace is written before the first one stops.
  static void writeAtExit() {
    std::atexit([] { get()->write(); });
  }

  /// Null in the child of a fork, which would overwrite the parent's file.
  SarekProfile *getProfile() {
    return getpid() == process ? &profile : nullptr;
  }

private:
  explicit ProcessTrace(const char *path) : path(path) { writeAtExit(); }

  void write() {
    if (!getProfile() || std::exchange(isWritten, true))
      return;
    // A device that was lost takes only its own records with it.
    std::vector<SarekProfileRecord> records;
    for (const std::shared_ptr<Activity> &activity : profile.list())
      ignoreFailure([&] {
        activity->settle(true);
        records.push_back(activity->record);
      });
    if (SarekError *error = guard([&] { writeTrace(records, path); })) {
      std::fprintf(stderr, "warning: SAREK_TRACE: %s\n",
                   error->message.c_str());
      sarekErrorFree(error);
    }
  }

  const std::string path;
  const pid_t process = getpid();
  SarekProfile profile{nullptr};
  bool isWritten = false;
};
} // namespace

bool sarek::runtime::isProfiled() {
  return findLive(current) || ProcessTrace::get();
}

static void publish(const std::shared_ptr<Activity> &activity) {
  for (SarekProfile *each = current; each; each = each->parent)
    each->add(activity);
  if (ProcessTrace *trace = ProcessTrace::get(); trace && trace->getProfile())
    trace->getProfile()->add(activity);
}

/// Renewed now and then: clocks drift, and CUDA's times are floats. That is the
/// one moment at which profiling waits for the stream.
static Anchor getAnchor(SarekStream &stream) {
  constexpr double kLifetimeMs = 10'000;
  SarekDevice &device = stream.device;
  std::unique_lock lock(device.clock.mutex);
  Anchor anchor = device.clock.anchor;
  lock.unlock();
  if (anchor.marker && sarekProfileNow() - anchor.time < kLifetimeMs)
    return anchor;
  bool isFirst = !anchor.marker;
  anchor.marker =
      (device.backend->synchronous ? device.streams.getDefault() : stream)
          .mark();
  anchor.marker->wait();
  anchor.time = sarekProfileNow();
  if (isFirst && ProcessTrace::get())
    ProcessTrace::writeAtExit();
  Anchor former = anchor;
  lock.lock();
  std::swap(device.clock.anchor, former);
  lock.unlock();
  return anchor;
}

MarkerRef sarek::runtime::beginActivity(SarekStream &stream) {
  getAnchor(stream);
  return stream.mark();
}

void sarek::runtime::endActivity(SarekStream &stream,
                                 const SarekProfileRecord &record,
                                 MarkerRef start) {
  MarkerRef end = stream.mark();
  auto activity = std::make_shared<Activity>(record);
  activity->record.device = &stream.device;
  activity->record.stream = static_cast<uint32_t>(stream.number);
  activity->start = std::move(start);
  activity->end = std::move(end);
  activity->anchor = getAnchor(stream);
  publish(activity);
}

double sarekProfileNow() {
  return std::chrono::duration<double, std::milli>(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

void sarekProfileAddSpan(const char *name, double startMs) {
  ignoreFailure([&] {
    if (name && isProfiled())
      publish(std::make_shared<Activity>(
          SarekProfileRecord{.activity = SAREK_ACTIVITY_HOST,
                             .name = name,
                             .stream = static_cast<uint32_t>(gettid()),
                             .start_ms = startMs,
                             .ms = sarekProfileNow() - startMs}));
  });
}

SarekError *sarekProfileCreate(SarekProfile *parent, SarekProfile **profile) {
  return guard([&] {
    require(profile, "profile") = nullptr;
    *profile = new SarekProfile{parent};
    SarekProfile::retain(parent);
  });
}

void sarekProfileFree(SarekProfile *profile) {
  if (!profile)
    return;
  std::unique_lock lock(profile->mutex);
  profile->isFreed = true;
  profile->activities = Activities();
  lock.unlock();
  SarekProfile::release(profile);
}

SarekProfile *sarekProfileSetCurrent(SarekProfile *profile) {
  SarekProfile *former = std::exchange(current, SarekProfile::retain(profile));
  SarekProfile *live = findLive(former);
  SarekProfile::release(former);
  return live;
}

SarekProfile *sarekProfileCurrent() { return findLive(current); }

template <typename Entry>
static void deliver(const std::vector<Entry> &entries, Entry *to,
                    size_t capacity, size_t *count) {
  require(count, "count") = entries.size();
  if (capacity != 0)
    std::copy_n(entries.begin(), std::min(capacity, entries.size()),
                &require(to, "entries"));
}

SarekError *sarekProfileRecords(SarekProfile *profile,
                                SarekProfileRecord *records, size_t capacity,
                                size_t *count) {
  return guard([&] {
    deliver(collect(require(profile, "profile")), records, capacity, count);
  });
}

SarekError *sarekProfileTotals(SarekProfile *profile, SarekProfileTotal *totals,
                               size_t capacity, size_t *count) {
  return guard([&] {
    using Key = std::tuple<SarekActivity, std::string_view, SarekDevice *>;
    std::map<Key, size_t> places;
    std::vector<SarekProfileTotal> sums;
    for (const SarekProfileRecord &each :
         collect(require(profile, "profile"))) {
      auto [place, isNew] = places.try_emplace(
          {each.activity, each.name, each.device}, sums.size());
      if (isNew)
        sums.push_back({each.activity, each.name, each.device, 0, 0, each.ms});
      SarekProfileTotal &sum = sums[place->second];
      ++sum.count;
      sum.total_ms += each.ms;
      sum.min_ms = std::min(sum.min_ms, each.ms);
      sum.max_ms = std::max(sum.max_ms, each.ms);
      sum.bytes += each.bytes;
    }
    std::ranges::sort(sums, std::greater(), &SarekProfileTotal::total_ms);
    deliver(sums, totals, capacity, count);
  });
}

SarekError *sarekProfileWriteTrace(SarekProfile *profile, const char *path) {
  return guard([&] {
    writeTrace(collect(require(profile, "profile")), &require(path, "path"));
  });
}
