// Markers, and the events of the C API that hold them.

#include "core/Marker.h"
#include "core/Device.h"
#include "sarek-runtime/Profile.h"

using namespace sarek::runtime;

Marker::Marker(SarekDevice &device) : device(device) {
  if (device.backend->synchronous)
    return;
  std::unique_lock lock(device.clock.mutex);
  std::vector<void *> &spares = device.clock.spareEvents;
  if (spares.empty()) {
    lock.unlock();
    device.call(&SarekBackend::create_event, &handle);
    return;
  }
  handle = spares.back();
  spares.pop_back();
}

Marker::~Marker() {
  constexpr size_t kMostSpares = 1024;
  if (device.backend->synchronous)
    return;
  std::unique_lock lock(device.clock.mutex);
  if (device.clock.spareEvents.size() < kMostSpares) {
    ignoreFailure([&] { device.clock.spareEvents.push_back(handle); });
    return;
  }
  lock.unlock();
  device.call(&SarekBackend::destroy_event, handle);
}

void Marker::reach() {
  time = sarekProfileNow();
  done = true;
}

bool Marker::query(bool wait) {
  if (device.backend->synchronous) {
    // A stream that has been freed has done its work.
    if (auto owner = wait && !done ? device.streams.find(stream) : nullptr)
      owner->worker->finish(task);
  } else if (bool reached = done; !reached) {
    device.call(&SarekBackend::query_event, handle, wait, &reached);
    if (reached)
      done = true;
  }
  return done;
}

double Marker::getMillisecondsSince(Marker &start) {
  start.wait();
  wait();
  double milliseconds = time - start.time;
  if (!device.backend->synchronous)
    device.call(&SarekBackend::elapsed, start.handle, handle, &milliseconds);
  return milliseconds;
}

SarekError *sarekEventCreate(SarekDevice *device, SarekEvent **event) {
  return guard([&] {
    require(event, "event") = nullptr;
    *event = new SarekEvent{require(device, "device")};
  });
}

void sarekEventFree(SarekEvent *event) { delete event; }

SarekError *sarekEventRecord(SarekEvent *event) {
  return guard([&] {
    SarekDevice &device = require(event, "event").device;
    event->set(device.streams.getCurrent().mark());
  });
}

SarekError *sarekEventRecordOn(SarekEvent *event, SarekStream *stream) {
  return guard([&] {
    SarekDevice &device = require(event, "event").device;
    if (&require(stream, "stream").device != &device)
      fail(SAREK_ERROR_ARGUMENT, "an event of ", device.id,
           " cannot be recorded on a stream of ", stream->device.id);
    event->set(stream->mark());
  });
}

SarekError *sarekEventQuery(SarekEvent *event, bool *done) {
  return guard([&] {
    MarkerRef marker = require(event, "event").get();
    require(done, "done") = !marker || marker->isDone();
  });
}

SarekError *sarekEventSynchronize(SarekEvent *event) {
  return guard([&] {
    if (MarkerRef marker = require(event, "event").get())
      marker->wait();
  });
}

SarekError *sarekEventElapsed(SarekEvent *start, SarekEvent *end,
                              double *milliseconds) {
  return guard([&] {
    SarekDevice &device = require(start, "start").device;
    if (&require(end, "end").device != &device)
      fail(SAREK_ERROR_ARGUMENT, "the events must be on one device, not on ",
           device.id, " and ", end->device.id);
    MarkerRef first = start->get(), last = end->get();
    if (!first || !last)
      fail(SAREK_ERROR_ARGUMENT, "the ", first ? "end" : "start",
           " event has not been recorded");
    require(milliseconds, "milliseconds") = last->getMillisecondsSince(*first);
  });
}
