// Synchronization with a device, and the events that time its work.

#include "core/Device.h"
#include "core/Error.h"

#include <atomic>

using namespace sarek::runtime;

struct SarekEvent {
  SarekDevice &device;
  void *handle = nullptr;
  std::atomic<bool> recorded = false;
};

const SarekDeviceInfo *sarekDeviceInfo(const SarekDevice *device) {
  return &device->info;
}

SarekError *sarekDeviceSynchronize(SarekDevice *device) {
  return guard([&] {
    require(device, "device");
    check(device->backend.synchronize(device->handle));
    device->log.report();
  });
}

SarekError *sarekEventCreate(SarekDevice *device, SarekEvent **event) {
  return guard([&] {
    require(event, "event") = nullptr;
    std::unique_ptr<SarekEvent> made(new SarekEvent{require(device, "device")});
    check(device->backend.create_event(device->handle, &made->handle));
    *event = made.release();
  });
}

void sarekEventFree(SarekEvent *event) {
  if (event)
    event->device.backend.destroy_event(event->device.handle, event->handle);
  delete event;
}

SarekError *sarekEventRecord(SarekEvent *event) {
  return guard([&] {
    SarekDevice &device = require(event, "event").device;
    check(device.backend.record_event(device.handle, event->handle));
    event->recorded = true;
  });
}

SarekError *sarekEventElapsed(SarekEvent *start, SarekEvent *end,
                              double *milliseconds) {
  return guard([&] {
    SarekDevice &device = require(start, "start").device;
    if (&require(end, "end").device != &device)
      fail(SAREK_ERROR_ARGUMENT, "the events must be on one device, not on ",
           device.id, " and ", end->device.id);
    if (!start->recorded || !end->recorded)
      fail(SAREK_ERROR_ARGUMENT, "the ", start->recorded ? "end" : "start",
           " event has not been recorded");
    check(device.backend.elapsed(device.handle, start->handle, end->handle,
                                 &require(milliseconds, "milliseconds")));
  });
}
