// The list of back ends, and their devices, which are discovered on first need.

#include "core/Registry.h"
#include "backends/BuiltIn.h"
#include "core/Debug.h"
#include "core/Device.h"

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <pthread.h>
#include <utility>

using namespace sarek;
using namespace sarek::runtime;

namespace {

class BackendEntry {
public:
  explicit BackendEntry(const SarekBackend &table) : table(table) {}

  std::deque<SarekDevice> &getDevices() {
    if (state != State::Ready) {
      std::scoped_lock lock(mutex);
      if (state == State::Untouched) {
        state = State::Discovering;
        discover();
        state = State::Ready;
      }
    }
    return isInherited ? noDevices : devices;
  }

  /// Holds locks, so that a child finds nothing half changed. A driver may fork
  /// while it starts, so its discovery is not waited for.
  void beforeFork() {
    if (table.synchronous)
      mutex.lock();
    isHeldForFork = state == State::Ready;
    if (isHeldForFork)
      for (SarekDevice &device : devices)
        device.beforeFork();
  }

  void afterFork(bool isChild) {
    if (isHeldForFork)
      for (SarekDevice &device : devices)
        device.afterFork(isChild);
    if (table.synchronous)
      return mutex.unlock();
    if (!isChild)
      return;
    std::construct_at(&mutex);
    if (isHeldForFork ? !devices.empty() : state != State::Untouched) {
      isInherited = true;
      problem = makeForkError(table.name);
      state = State::Ready;
    }
  }

  /// Why there is no device, or null if there is one.
  const SarekError *getProblem() {
    return getDevices().empty() ? problem : nullptr;
  }

  const SarekBackend &table;

private:
  void discover() {
    int32_t count = 0;
    problem = table.discover(&count);
    if (problem) {
      debug(SAREK_DEBUG_FRAMEWORK, table.name,
            " is unavailable: ", problem->message);
      return;
    }
    problem = sarekErrorCreate(SAREK_ERROR_UNAVAILABLE, "it found no device");
    // One broken device does not hide the others.
    for (int32_t index = 0; index < count; ++index)
      if (SarekError *error = guard([&] { open(index); }))
        sarekErrorFree(std::exchange(problem, error));
  }

  void open(int32_t index) {
    SarekDeviceInfo info{};
    void *handle = nullptr;
    check(table.open(index, &info, &handle));
    if (std::ranges::min(info.max_grid_dims) < 1)
      fail(SAREK_ERROR_INTERNAL, "its device gives no max_grid_dims");
    SarekDevice &device = devices.emplace_back(table, handle, index, info);
    debug(SAREK_DEBUG_DEVICE, "found ", device.id, ": ", device.info.name, ", ",
          device.info.arch, ", ", device.info.total_global_mem >> 20, " MiB");
  }

  std::mutex mutex;
  enum class State : uint8_t { Untouched, Discovering, Ready };
  std::atomic<State> state = State::Untouched;
  bool isHeldForFork = false;
  /// From the parent of a fork, where its driver had been started.
  bool isInherited = false;
  std::deque<SarekDevice> devices, noDevices;
  SarekError *problem = nullptr;
};

class Registry {
public:
  /// Never destroyed: devices outlast every static destructor.
  static Registry &get() {
    static auto *registry = new Registry;
    return *registry;
  }

  void add(const SarekBackend &table) {
    std::scoped_lock lock(mutex);
    for (const BackendEntry &entry : entries) {
      if (&entry.table == &table)
        return;
      if (std::string_view(entry.table.name) == table.name)
        fail(SAREK_ERROR_ARGUMENT, "there is already a back end named '",
             table.name, "'");
    }
    debug(SAREK_DEBUG_FRAMEWORK, "registered ", table.name, " with priority ",
          table.priority);
    auto place = std::ranges::find_if(ordered, [&](BackendEntry *entry) {
      return entry->table.priority < table.priority;
    });
    ordered.insert(place, &entries.emplace_back(table));
  }

  /// Best first. A copy, so that discovery runs without the lock.
  std::vector<BackendEntry *> list() {
    std::scoped_lock lock(mutex);
    return ordered;
  }

private:
  Registry() {
    for (const BuiltInBackend *backend : getBuiltInBackends())
      add(backend->getTable());
    pthread_atfork([] { get().beforeFork(); }, [] { get().afterFork(false); },
                   [] { get().afterFork(true); });
  }

  /// The list is locked last, as a back end's discovery may look at it.
  void beforeFork() {
    std::vector<BackendEntry *> backends = list();
    forkMutex.lock();
    for (BackendEntry *entry : backends)
      entry->beforeFork();
    mutex.lock();
    forking = std::move(backends);
  }

  void afterFork(bool isChild) {
    mutex.unlock();
    for (BackendEntry *entry : forking)
      entry->afterFork(isChild);
    forkMutex.unlock();
  }

  std::mutex mutex, forkMutex;
  std::vector<BackendEntry *> forking;
  std::deque<BackendEntry> entries;
  std::vector<BackendEntry *> ordered;
};

} // namespace

static std::vector<BackendEntry *> listBackends() {
  loadListedPlugins();
  return Registry::get().list();
}

static const char *getName(BackendEntry *entry) { return entry->table.name; }

static int32_t getPriority(const SarekDevice &device) {
  const SarekBackend &table = *device.backend;
  const BuiltInBackend *target = findTarget(device.info);
  if (target && target->isTooOld && target->isTooOld(device.info))
    return std::min(0, table.priority);
  return device.info.is_cpu && table.cpu_priority != 0
             ? std::min(table.cpu_priority, table.priority)
             : table.priority;
}

/// The first among equals. The back end must have a device.
static SarekDevice &getBestDevice(BackendEntry &entry) {
  return *std::ranges::max_element(entry.getDevices(), {}, getPriority);
}

static std::vector<SarekDevice *> listDevices() {
  std::vector<SarekDevice *> all;
  auto project = [](SarekDevice *device) { return getPriority(*device); };
  for (BackendEntry *entry : listBackends())
    for (SarekDevice &device : entry->getDevices())
      all.insert(std::ranges::upper_bound(all, getPriority(device),
                                          std::greater(), project),
                 &device);
  return all;
}

SarekError *sarekBackendRegister(const SarekBackend *backend) {
  return guard([&] {
    checkTable(require(backend, "backend"));
    Registry::get().add(*backend);
  });
}

const SarekBackend *sarekBackendTable(const char *name) {
  return queryOrZero([&]() -> const SarekBackend * {
    for (BackendEntry *entry : listBackends())
      if (std::string_view(&require(name, "name")) == entry->table.name)
        return &entry->table;
    return nullptr;
  });
}

size_t sarekBackendCount() {
  return queryOrZero([] { return listBackends().size(); });
}

const char *sarekBackendName(size_t index) {
  return queryOrZero([&] { return listBackends().at(index)->table.name; });
}

const char *sarekBackendUnavailableReason(size_t index) {
  return queryOrZero([&] {
    const SarekError *problem = listBackends().at(index)->getProblem();
    return problem ? problem->message.c_str() : nullptr;
  });
}

size_t sarekDeviceCount() {
  return queryOrZero([] { return listDevices().size(); });
}

SarekDevice *sarekDeviceAt(size_t index) {
  return queryOrZero([&] { return listDevices().at(index); });
}

static void checkAvailable(BackendEntry &entry) {
  if (const SarekError *problem = entry.getProblem())
    fail(SAREK_ERROR_UNAVAILABLE, "the ", entry.table.name,
         " back end is unavailable: ", problem->message);
}

static SarekDevice &findBestDevice() {
  SarekDevice *best = nullptr;
  for (BackendEntry *entry : listBackends()) {
    // The drivers of back ends that cannot win stay unloaded.
    if (best && getPriority(*best) >= entry->table.priority)
      break;
    // A wrong setting is reported, not answered with a slower device.
    const SarekError *problem = entry->getProblem();
    if (problem && problem->code != SAREK_ERROR_ARGUMENT)
      continue;
    checkAvailable(*entry);
    SarekDevice &device = getBestDevice(*entry);
    if (!best || getPriority(device) > getPriority(*best))
      best = &device;
  }
  if (!best)
    fail(SAREK_ERROR_UNAVAILABLE, "no back end has a device");
  return *best;
}

static SarekDevice &findDevice(std::string_view id, std::string_view origin) {
  std::string_view name = id.substr(0, id.find(':'));
  std::vector<BackendEntry *> backends = listBackends();
  auto entry = std::ranges::find(backends, name, getName);
  if (entry == backends.end())
    fail(SAREK_ERROR_NOT_FOUND, "unknown device '", id, "'", origin,
         "; use one of ", abi::join(backends, getName),
         ", with an optional ':N'");
  checkAvailable(**entry);
  if (name == id)
    return getBestDevice(**entry);
  std::deque<SarekDevice> &devices = (*entry)->getDevices();
  auto device = std::ranges::find(devices, id, &SarekDevice::id);
  if (device == devices.end())
    fail(SAREK_ERROR_NOT_FOUND, "unknown device '", id, "'", origin, "; the ",
         name, " back end has ",
         abi::join(devices, [](const SarekDevice &each) { return each.id; }));
  return *device;
}

/// Null unless SAREK_DEVICE names one.
static const char *getPreferredDevice() {
  const char *id = std::getenv("SAREK_DEVICE");
  return id && *id ? id : nullptr;
}

SarekError *sarekDeviceFind(const char *id, SarekDevice **device) {
  return guard([&] {
    require(device, "device") = nullptr;
    checkListedPlugins();
    if (id)
      *device = &findDevice(id, "");
    else if (const char *preferred = getPreferredDevice())
      *device = &findDevice(preferred, " in SAREK_DEVICE");
    else
      *device = &findBestDevice();
  });
}

SarekDevice *sarekDeviceFallback(const SarekDevice *device) {
  return queryOrZero([&]() -> SarekDevice * {
    if (getPreferredDevice() ||
        getPriority(require(device, "device")) <= kHostPriority)
      return nullptr;
    std::vector<SarekDevice *> all = listDevices();
    auto found = std::ranges::find(all, device);
    return all.end() - found > 1 ? found[1] : nullptr;
  });
}

SarekError *sarekBackendFind(const char *name, SarekBackendInfo *info) {
  return guard([&] {
    checkListedPlugins();
    std::string_view wanted = name ? name : findBestDevice().info.backend;
    std::vector<BackendEntry *> backends = listBackends();
    auto entry = std::ranges::find(backends, wanted, getName);
    if (entry == backends.end())
      fail(SAREK_ERROR_NOT_FOUND, "unknown back end '", wanted,
           "'; use one of ", abi::join(backends, getName));
    const SarekBackend &table = (*entry)->table;
    const SarekError *problem = (*entry)->getProblem();
    require(info, "info") = {table.name, table.version ? table.version : "",
                             table.priority, table.execution_model,
                             problem ? problem->message.c_str() : nullptr};
  });
}
