// Makes and frees buffers and pinned memory.

#include "core/Buffer.h"
#include "backends/BuiltIn.h"
#include "core/Debug.h"
#include "core/Device.h"
#include "core/Host.h"

#include <algorithm>

using namespace sarek;
using namespace sarek::runtime;

std::unique_ptr<SarekBuffer> SarekBuffer::create(SarekDevice &device,
                                                 size_t size) {
  auto buffer = std::make_unique<SarekBuffer>(&device, size);
  if (size == 0)
    return buffer;
  buffer->block = device.pool.take(size, device.streams.getCurrent());
  buffer->address = buffer->block.address;
  if (!buffer->block.users.empty())
    buffer->formerUser = buffer->block.users.front();
  return buffer;
}

std::unique_ptr<SarekBuffer> SarekBuffer::wrap(SarekDevice &device,
                                               uint64_t address, size_t size) {
  if (!device.backend->wrap && !device.info.shares_host_memory)
    fail(SAREK_ERROR_UNSUPPORTED, device.id,
         " cannot work in the caller's memory; wrap it in a vector");
  auto buffer = std::make_unique<SarekBuffer>(&device, size);
  if (size == 0)
    return buffer;
  if (address == 0 || address + size < address)
    fail(SAREK_ERROR_ARGUMENT, "cannot wrap ", abi::counted(size, "byte"),
         " at address ", address);
  if (device.backend->wrap) {
    device.call(&SarekBackend::wrap, address, size);
    buffer->isWrapped = true;
  }
  buffer->address = address;
  return buffer;
}

void SarekBuffer::addUser(SarekStream &stream) const {
  if (block.size == 0 && !release)
    return;
  std::scoped_lock lock(mutex);
  std::vector<StreamNumber> &users = block.users;
  if (std::ranges::count(users, stream.number) == 0) {
    if (formerUser != kNobody)
      device->streams.order(stream, formerUser);
    std::erase_if(
        users, [&](StreamNumber each) { return !device->streams.find(each); });
    if (!stream.isImmediate())
      users.push_back(stream.number);
  }
  lastUser = stream.number;
}

void SarekBuffer::share() {
  std::scoped_lock lock(mutex);
  block.isShared = findFinishAll(*device->backend) != nullptr;
}

SarekBuffer::~SarekBuffer() {
  if (block.size != 0) {
    device->pool.give(std::move(block));
    return;
  }
  for (StreamNumber each : block.users)
    ignoreFailure([&] { device->streams.finish(each); });
  if (isWrapped)
    device->call(&SarekBackend::unwrap, address, size);
  if (release)
    release(user);
}

SarekError *sarekBufferCreate(SarekDevice *device, size_t size,
                              SarekBuffer **buffer) {
  return guard([&] {
    require(buffer, "buffer") = nullptr;
    *buffer = SarekBuffer::create(require(device, "device"), size).release();
  });
}

SarekError *sarekBufferWrap(SarekDevice *device, uint64_t address, size_t size,
                            SarekRelease release, void *user,
                            SarekBuffer **buffer) {
  return guard([&] {
    require(buffer, "buffer") = nullptr;
    *buffer =
        SarekBuffer::wrap(require(device, "device"), address, size).release();
    (*buffer)->release = release;
    (*buffer)->user = user;
  });
}

void sarekBufferFree(SarekBuffer *buffer) {
  // A vector's own is freed with it.
  if (buffer && !buffer->storage)
    delete buffer;
}

size_t sarekBufferSize(const SarekBuffer *buffer) { return buffer->size; }

uint64_t sarekBufferAddress(const SarekBuffer *buffer) {
  return buffer->address;
}

SarekDevice *sarekBufferDevice(const SarekBuffer *buffer) {
  return buffer->device;
}

SarekError *sarekPinnedAllocate(SarekDevice *device, size_t size, void **data) {
  return guard([&] {
    require(data, "data") = nullptr;
    size = std::max<size_t>(size, 1);
    if (require(device, "device").backend->allocate_pinned)
      device->call(&SarekBackend::allocate_pinned, size, data);
    else
      *data = allocateHost(size).release();
    debug(SAREK_DEBUG_MEMORY, device->id, ": allocated ", size,
          " bytes of pinned memory");
  });
}

void sarekPinnedFree(SarekDevice *device, void *data) {
  if (!device || !data)
    return;
  ignoreFailure([&] { device->streams.finishAll(); });
  if (device->backend->release_pinned)
    device->call(&SarekBackend::release_pinned, data);
  else
    FreeHostMemory()(static_cast<std::byte *>(data));
}
