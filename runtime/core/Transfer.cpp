// Copies between buffers and the host, and fills.

#include "core/Transfer.h"
#include "core/Buffer.h"
#include "core/Debug.h"
#include "core/Device.h"
#include "core/Host.h"
#include "core/Profile.h"
#include "core/Storage.h"

#include <array>
#include <bit>
#include <cstring>

using namespace sarek;
using namespace sarek::runtime;

template <typename Work>
static void observe(SarekStream &stream, const char *name, size_t size,
                    Work work) {
  debug(SAREK_DEBUG_TRANSFER, stream.device.id, ": ", name, ", ", size,
        " bytes");
  profile(stream,
          {.activity = SAREK_ACTIVITY_TRANSFER, .name = name, .bytes = size},
          work);
}

void sarek::runtime::upload(SarekStream &stream, uint64_t to, const void *from,
                            size_t size) {
  observe(stream, "host to device", size,
          [&] { stream.write(to, from, size); });
  stream.device.bytesWritten += size;
}

void sarek::runtime::download(SarekStream &stream, void *to, uint64_t from,
                              size_t size) {
  observe(stream, "device to host", size, [&] { stream.read(to, from, size); });
  stream.device.bytesRead += size;
}

void sarek::runtime::copyWithin(SarekStream &stream, uint64_t to, uint64_t from,
                                size_t size) {
  if (to == from)
    return;
  observe(stream, "within the device", size, [&] {
    if (to >= from + size || from >= to + size)
      return stream.copy(to, from, size);
    auto between = SarekBuffer::create(stream.device, size);
    between->use(stream);
    stream.copy(between->address, from, size);
    stream.copy(to, between->address, size);
  });
}

/// The word whose repetition is that of the pattern, if there is one.
static std::optional<uint32_t> findWord(std::span<const std::byte> pattern) {
  std::array<std::byte, sizeof(uint32_t)> word{};
  for (size_t i = 0; i < word.size() * pattern.size(); ++i) {
    std::byte next = pattern[i % pattern.size()];
    if (i >= word.size() && word[i % word.size()] != next)
      return std::nullopt;
    word[i % word.size()] = next;
  }
  return std::bit_cast<uint32_t>(word);
}

void sarek::runtime::fillWith(SarekStream &stream, uint64_t to,
                              std::span<const std::byte> pattern,
                              size_t count) {
  size_t size = pattern.size() * count;
  observe(stream, "fill", size, [&] {
    if (std::optional<uint32_t> word = findWord(pattern);
        word && (to | size) % sizeof(*word) == 0)
      return stream.fill(to, *word, size / sizeof(*word));
    // The device doubles a seed from the host.
    constexpr size_t kSeedBytes = size_t{64} << 10;
    size_t copies = std::min(count, kSeedBytes / pattern.size() + 1);
    std::vector<std::byte> seed(copies * pattern.size());
    fillHost(seed.data(), pattern, copies);
    stream.write(to, seed.data(), seed.size());
    stream.finish();
    for (size_t done = seed.size(); done < size; done *= 2)
      stream.copy(to + done, to, std::min(done, size - done));
  });
}

static void checkRange(const char *verb, const SarekBuffer &buffer,
                       size_t offset, size_t size) {
  if (offset > buffer.size || size > buffer.size - offset)
    fail(SAREK_ERROR_ARGUMENT, "cannot ", verb, " ", abi::counted(size, "byte"),
         " at offset ", offset, " of a buffer of ",
         abi::counted(buffer.size, "byte"));
}

static SarekStream &useOnCurrentStream(const SarekBuffer &buffer) {
  SarekStream &stream = buffer.device->streams.getCurrent();
  buffer.use(stream);
  return stream;
}

/// Within the storage of a vector's buffer.
static ByteRange locate(const SarekBuffer &buffer, size_t offset, size_t size) {
  return {buffer.start + offset, buffer.start + offset + size};
}

static void write(SarekBuffer &buffer, size_t offset, const void *data,
                  size_t size, bool wait) {
  checkRange("write", buffer, offset, size);
  if (size == 0)
    return;
  require(static_cast<const char *>(data), "data");
  if (buffer.storage)
    return buffer.storage->visit(
        locate(buffer, offset, size), SAREK_ACCESS_DISCARD,
        [&](void *own) { std::memmove(own, data, size); });
  SarekStream &stream = useOnCurrentStream(buffer);
  upload(stream, buffer.address + offset, data, size);
  if (wait)
    stream.finish();
}

static void read(const SarekBuffer &buffer, size_t offset, void *data,
                 size_t size, bool wait) {
  checkRange("read", buffer, offset, size);
  if (size == 0)
    return;
  require(static_cast<char *>(data), "data");
  if (buffer.storage)
    return buffer.storage->visit(
        locate(buffer, offset, size), SAREK_ACCESS_READ,
        [&](void *own) { std::memmove(data, own, size); });
  SarekStream &stream = useOnCurrentStream(buffer);
  download(stream, data, buffer.address + offset, size);
  if (wait)
    stream.finish();
}

SarekError *sarekBufferWrite(SarekBuffer *buffer, size_t offset,
                             const void *data, size_t size) {
  return guard(
      [&] { write(require(buffer, "buffer"), offset, data, size, true); });
}

SarekError *sarekBufferWriteAsync(SarekBuffer *buffer, size_t offset,
                                  const void *data, size_t size) {
  return guard(
      [&] { write(require(buffer, "buffer"), offset, data, size, false); });
}

SarekError *sarekBufferRead(const SarekBuffer *buffer, size_t offset,
                            void *data, size_t size) {
  return guard(
      [&] { read(require(buffer, "buffer"), offset, data, size, true); });
}

SarekError *sarekBufferReadAsync(const SarekBuffer *buffer, size_t offset,
                                 void *data, size_t size) {
  return guard(
      [&] { read(require(buffer, "buffer"), offset, data, size, false); });
}

/// The buffer's bytes once the current stream is done with them, if they are
/// the host's own.
static std::byte *findOnHost(const SarekBuffer &buffer, size_t offset) {
  if (!buffer.device || !buffer.device->info.shares_host_memory)
    return nullptr;
  useOnCurrentStream(buffer).finish();
  return toPointer(buffer.address + offset);
}

static void copyThroughHost(SarekBuffer &to, size_t toOffset,
                            const SarekBuffer &from, size_t fromOffset,
                            size_t size) {
  std::byte *source = findOnHost(from, fromOffset);
  std::byte *target = findOnHost(to, toOffset);
  if (source && target) {
    std::memmove(target, source, size);
  } else if (source) {
    write(to, toOffset, source, size, true);
  } else if (target) {
    read(from, fromOffset, target, size, true);
  } else {
    constexpr size_t kPieceBytes = size_t{16} << 20;
    HostMemory piece = allocateHost(std::min(size, kPieceBytes));
    for (size_t done = 0; done < size; done += kPieceBytes) {
      size_t bytes = std::min(kPieceBytes, size - done);
      read(from, fromOffset + done, piece.get(), bytes, true);
      write(to, toOffset + done, piece.get(), bytes, true);
    }
  }
}

/// Between a vector and a buffer, on the buffer's device.
static void copyWithVector(const SarekBuffer &vector, size_t vectorOffset,
                           const SarekBuffer &buffer, size_t bufferOffset,
                           size_t size, SarekAccess access) {
  Storage &storage = *vector.storage;
  ByteRange range = locate(vector, vectorOffset, size);
  std::scoped_lock lock(storage.mutex);
  SarekStream &stream = useOnCurrentStream(buffer);
  storage.prepare(&stream, range, access);
  uint64_t own = storage.getAddress(buffer.device) + range.begin;
  uint64_t other = buffer.address + bufferOffset;
  storage.perform(&stream, range, access, [&] {
    if (access == SAREK_ACCESS_READ)
      copyWithin(stream, other, own, size);
    else
      copyWithin(stream, own, other, size);
  });
}

SarekError *sarekBufferCopy(SarekBuffer *to, size_t toOffset,
                            const SarekBuffer *from, size_t fromOffset,
                            size_t size) {
  return guard([&] {
    checkRange("write", require(to, "to"), toOffset, size);
    checkRange("read", require(from, "from"), fromOffset, size);
    if (size == 0)
      return;
    if (to->storage && from->storage)
      return to->storage->copyFrom(locate(*to, toOffset, size), *from->storage,
                                   locate(*from, fromOffset, size));
    if (to->storage)
      return copyWithVector(*to, toOffset, *from, fromOffset, size,
                            SAREK_ACCESS_DISCARD);
    if (from->storage &&
        from->storage->isCurrent(locate(*from, fromOffset, size), to->device))
      return copyWithVector(*from, fromOffset, *to, toOffset, size,
                            SAREK_ACCESS_READ);
    if (to->device != from->device)
      return copyThroughHost(*to, toOffset, *from, fromOffset, size);
    useOnCurrentStream(*from);
    copyWithin(useOnCurrentStream(*to), to->address + toOffset,
               from->address + fromOffset, size);
  });
}

SarekError *sarekBufferFill(SarekBuffer *buffer, size_t offset,
                            const void *pattern, size_t patternSize,
                            size_t count) {
  return guard([&] {
    size_t size = 0;
    if (__builtin_mul_overflow(patternSize, count, &size))
      fail(SAREK_ERROR_ARGUMENT, "cannot fill ", count, " times ",
           abi::counted(patternSize, "byte"));
    checkRange("fill", require(buffer, "buffer"), offset, size);
    if (size == 0)
      return;
    std::span bytes(
        &require(static_cast<const std::byte *>(pattern), "pattern"),
        patternSize);
    if (buffer->storage)
      return buffer->storage->fill(locate(*buffer, offset, size), bytes);
    fillWith(useOnCurrentStream(*buffer), buffer->address + offset, bytes,
             count);
  });
}
