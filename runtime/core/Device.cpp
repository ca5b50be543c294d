// Synchronization with a device, and what becomes of it in a fork.

#include "core/Device.h"

using namespace sarek;
using namespace sarek::runtime;

SarekDevice::SarekDevice(const SarekBackend &table, void *handle, int32_t index,
                         const SarekDeviceInfo &description)
    : backend(&table), handle(handle), id(abi::concat(table.name, ':', index)),
      info(description), streams(*this), pool(*this), log(*this) {
  info.id = id.c_str();
  info.backend = table.name;
  info.target = table.target ? table.target : table.name;
  info.index = index;
  for (const char **text : {&info.name, &info.arch, &info.driver})
    *text = *text ? *text : "";
}

void SarekDevice::deferFailure(SarekError *error) {
  if (SarekError *none = nullptr;
      error && !deferred.compare_exchange_strong(none, error))
    sarekErrorFree(error);
}

void SarekDevice::report(SarekStream &stream) {
  if (deferred)
    check(deferred.exchange(nullptr));
  if (backend->take_fault)
    call(&SarekBackend::take_fault);
  log.report(stream);
}

SarekError *sarek::runtime::makeForkError(const char *subject) {
  return guard([&] {
    fail(SAREK_ERROR_UNAVAILABLE, subject,
         " was started before fork(), and its driver does not work in the "
         "child; use the cpu device there, or start the process with exec "
         "(Python's 'spawn')");
  });
}

/// Makes a function of the table refuse, or do nothing if it only frees.
template <typename Result, typename... Parameters>
static void disable(Result (*&function)(void *, Parameters...)) {
  function = [](void *device, Parameters...) -> Result {
    if constexpr (!std::is_void_v<Result>)
      return makeForkError(static_cast<SarekDevice *>(device)->info.id);
  };
}

static const SarekBackend *makeRefusingTable(const SarekBackend &original) {
  auto &table = *new SarekBackend(original);
  auto disableAll = [](auto &...functions) { (disable(functions), ...); };
  disableAll(table.allocate, table.release, table.write, table.read, table.copy,
             table.fill, table.load, table.unload, table.launch,
             table.synchronize, table.create_event, table.destroy_event,
             table.record_event, table.query_event, table.elapsed,
             table.create_stream, table.destroy_stream, table.wait_event,
             table.wrap_stream, table.wrap, table.unwrap, table.allocate_pinned,
             table.release_pinned, table.launch_parts, table.create_graph,
             table.destroy_graph, table.launch_graph, table.take_fault);
  return &table;
}

/// Takes no lock that is held across a call to a driver, as drivers fork too.
void SarekDevice::beforeFork() {
  if (backend->synchronous) {
    // The child has no workers, so it must find their results.
    ignoreFailure([&] { streams.finishAll(); });
    log.mutex.lock();
  }
  pool.mutex.lock();
  streams.mutex.lock();
  clock.mutex.lock();
}

void SarekDevice::afterFork(bool isChild) {
  if (isChild && backend->synchronous) {
    streams.replaceWorkers();
  } else if (isChild) {
    backend = makeRefusingTable(*backend);
    handle = this;
    pool.abandon();
    std::construct_at(&log, *this);
  }
  clock.mutex.unlock();
  streams.mutex.unlock();
  pool.mutex.unlock();
  if (backend->synchronous)
    log.mutex.unlock();
}

const SarekDeviceInfo *sarekDeviceInfo(const SarekDevice *device) {
  return &device->info;
}

SarekError *sarekDeviceSynchronize(SarekDevice *device) {
  return guard([&] {
    uint64_t returns = require(device, "device").pool.countReturns();
    device->streams.finishAll();
    device->pool.noteIdle(returns);
    device->report(device->streams.getDefault());
  });
}
