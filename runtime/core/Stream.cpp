// Passes a stream's work to the back end, or to its worker.

#include "core/Stream.h"
#include "core/Cancel.h"
#include "core/Debug.h"
#include "core/Device.h"

using namespace sarek::runtime;

template <typename Work>
void SarekStream::run(Work work) {
  if (!worker)
    return work();
  worker->post([this, work = std::move(work)] {
    device.deferFailure(guard(std::cref(work)));
  });
}

bool SarekStream::isImmediate() const {
  return device.backend->synchronous && !worker;
}

void SarekStream::launch(void *kernel, std::span<const SarekDispatch> parts) {
  if (worker) {
    for (const SarekDispatch &part : parts)
      run([=, this,
           slots = std::vector(part.slots, part.slots + part.slot_count)] {
        if (worker->isTaskCancelled())
          failCancelled();
        SarekDispatch own = part;
        own.slots = slots.data();
        device.call(&SarekBackend::launch, handle, kernel, &own);
      });
  } else if (parts.size() > 1 && device.backend->launch_parts) {
    device.call(&SarekBackend::launch_parts, handle, kernel, parts.data(),
                parts.size());
  } else {
    for (const SarekDispatch &part : parts)
      device.call(&SarekBackend::launch, handle, kernel, &part);
  }
}

void SarekStream::write(uint64_t to, const void *from, size_t size) {
  run([=, this] { device.call(&SarekBackend::write, handle, to, from, size); });
}

void SarekStream::read(void *to, uint64_t from, size_t size) {
  run([=, this] { device.call(&SarekBackend::read, handle, to, from, size); });
}

void SarekStream::copy(uint64_t to, uint64_t from, size_t size) {
  run([=, this] { device.call(&SarekBackend::copy, handle, to, from, size); });
}

void SarekStream::fill(uint64_t to, uint32_t word, size_t count) {
  run([=, this] { device.call(&SarekBackend::fill, handle, to, word, count); });
}

MarkerRef SarekStream::mark() {
  auto marker = std::make_shared<Marker>(device);
  marker->stream = number;
  if (worker)
    marker->task = worker->post([marker] { marker->reach(); });
  else if (device.backend->synchronous)
    marker->reach();
  else
    device.call(&SarekBackend::record_event, handle, marker->handle);
  return marker;
}

void SarekStream::waitFor(const MarkerRef &marker) {
  const SarekBackend &backend = *device.backend;
  // A fork waits for workers, so they never wait for a driver, which may fork.
  if (backend.synchronous && marker->device.backend->synchronous)
    run([marker] { marker->wait(); });
  else if (&marker->device != &device)
    marker->wait();
  else if (backend.wait_event)
    device.call(&SarekBackend::wait_event, handle, marker->handle);
}

void SarekStream::follow(SarekStream &other) {
  bool isOneQueue = &other.device == &device && other.handle == handle &&
                    other.worker == worker;
  if (isOneQueue || other.isImmediate())
    return;
  waitFor(other.mark());
}

void SarekStream::finish() {
  if (worker)
    worker->finish();
  else if (!device.backend->synchronous)
    device.call(&SarekBackend::synchronize, handle);
}

SarekError *sarekStreamCreate(SarekDevice *device, SarekStream **stream) {
  return guard([&] {
    require(stream, "stream") = nullptr;
    *stream = &require(device, "device").streams.add([&](SarekStream &made) {
      if (device->backend->synchronous) {
        made.worker = std::make_unique<Worker>();
      } else if (device->backend->create_stream) {
        device->call(&SarekBackend::create_stream, &made.handle);
        made.ownsHandle = true;
      }
    });
    debug(SAREK_DEBUG_DEVICE, device->id, ": created stream ",
          (*stream)->number);
  });
}

static void checkTakesNativeStreams(const SarekDevice &device) {
  if (!device.backend->wrap_stream)
    fail(SAREK_ERROR_UNSUPPORTED, device.id,
         " cannot use a stream of the caller's; only CUDA can");
}

SarekError *sarekStreamWrap(SarekDevice *device, void *native,
                            SarekStream **stream) {
  return guard([&] {
    require(stream, "stream") = nullptr;
    checkTakesNativeStreams(require(device, "device"));
    device->call(&SarekBackend::wrap_stream, native);
    *stream =
        &device->streams.add([&](SarekStream &made) { made.handle = native; });
  });
}

void sarekStreamFree(SarekStream *stream) {
  if (stream && stream->number != 0)
    stream->device.streams.remove(*stream);
}

SarekDevice *sarekStreamDevice(const SarekStream *stream) {
  return &stream->device;
}

void *sarekStreamNative(const SarekStream *stream) { return stream->handle; }

SarekStream *sarekStreamDefault(SarekDevice *device) {
  return &device->streams.getDefault();
}

SarekStream *sarekStreamCurrent(SarekDevice *device) {
  return &device->streams.getCurrent();
}

SarekStream *sarekStreamSetCurrent(SarekStream *stream) {
  if (!stream)
    return nullptr;
  SarekStream *previous = sarekStreamCurrent(&stream->device);
  stream->device.streams.setCurrent(*stream);
  return previous;
}

SarekError *sarekStreamSynchronize(SarekStream *stream) {
  return guard([&] {
    require(stream, "stream").finish();
    stream->device.report(*stream);
  });
}

SarekError *sarekStreamFinish(SarekStream *stream) {
  return guard([&] { require(stream, "stream").finish(); });
}

SarekError *sarekStreamWaitEvent(SarekStream *stream, SarekEvent *event) {
  return guard([&] {
    require(stream, "stream");
    if (MarkerRef marker = require(event, "event").get())
      stream->waitFor(marker);
  });
}

SarekError *sarekStreamWaitStream(SarekStream *stream, SarekStream *other) {
  return guard(
      [&] { require(stream, "stream").follow(require(other, "other")); });
}

static SarekError *orderWithNative(SarekStream *stream, void *native,
                                   bool nativeIsFirst) {
  return guard([&] {
    SarekDevice &device = require(stream, "stream").device;
    checkTakesNativeStreams(device);
    SarekStream foreign(device, 0);
    foreign.handle = native;
    if (nativeIsFirst)
      stream->follow(foreign);
    else
      foreign.follow(*stream);
  });
}

SarekError *sarekStreamWaitNative(SarekStream *stream, void *native) {
  return orderWithNative(stream, native, true);
}

SarekError *sarekNativeWaitStream(void *native, SarekStream *stream) {
  return orderWithNative(stream, native, false);
}
