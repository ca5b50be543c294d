// Buffers, and copies between them and the host.

#include "core/Device.h"
#include "core/Error.h"

using namespace sarek;
using namespace sarek::runtime;

SarekError *sarekBufferCreate(SarekDevice *device, size_t size,
                              SarekBuffer **buffer) {
  return guard([&] {
    require(buffer, "buffer") = nullptr;
    std::unique_ptr<SarekBuffer> made(
        new SarekBuffer{require(device, "device"), size});
    if (size != 0)
      check(device->backend.allocate(device->handle, size, &made->address));
    *buffer = made.release();
  });
}

void sarekBufferFree(SarekBuffer *buffer) {
  if (buffer && buffer->size != 0)
    buffer->device.backend.release(buffer->device.handle, buffer->address);
  delete buffer;
}

size_t sarekBufferSize(const SarekBuffer *buffer) { return buffer->size; }

uint64_t sarekBufferAddress(const SarekBuffer *buffer) {
  return buffer->address;
}

static void checkCopy(const char *verb, const SarekBuffer *buffer,
                      size_t offset, const void *data, size_t size) {
  size_t available = require(buffer, "buffer").size;
  if (offset > available || size > available - offset)
    fail(SAREK_ERROR_ARGUMENT, "cannot ", verb, " ", abi::counted(size, "byte"),
         " at offset ", offset, " of a buffer of ",
         abi::counted(available, "byte"));
  if (size != 0)
    require(static_cast<const char *>(data), "data");
}

SarekError *sarekBufferWrite(SarekBuffer *buffer, size_t offset,
                             const void *data, size_t size) {
  return guard([&] {
    checkCopy("write", buffer, offset, data, size);
    if (size != 0)
      check(buffer->device.backend.write(buffer->device.handle,
                                         buffer->address + offset, data, size));
  });
}

SarekError *sarekBufferRead(const SarekBuffer *buffer, size_t offset,
                            void *data, size_t size) {
  return guard([&] {
    checkCopy("read", buffer, offset, data, size);
    if (size != 0)
      check(buffer->device.backend.read(buffer->device.handle, data,
                                        buffer->address + offset, size));
  });
}
