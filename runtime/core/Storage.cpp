// Keeps the copies of a vector coherent. A range becomes stale somewhere only
// after it has become current elsewhere, so no failure loses a value.

#include "core/Storage.h"
#include "core/Device.h"
#include "core/Transfer.h"

#include <cstring>

namespace sarek::runtime {

/// A transfer costs about as much as this many more bytes in it.
static constexpr size_t kTransferGrain = size_t{64} << 10;

static SarekDevice *getDevice(SarekStream *stream) {
  return stream ? &stream->device : nullptr;
}

static SarekStream *getStream(SarekDevice *device) {
  return device ? &device->streams.getCurrent() : nullptr;
}

static bool usesHostCopy(SarekDevice *device) {
  return !device || device->info.shares_host_memory;
}

/// It lies in a part of the address space that no hardware has. Should it wrap,
/// two vectors merely seem to overlap.
static uint64_t takeNominalAddress(size_t size) {
  constexpr uint64_t kStart = uint64_t{1} << 62;
  static std::atomic<uint64_t> used = 0;
  uint64_t padded = (size / kBufferAlignment + 1) * kBufferAlignment;
  return kStart + used.fetch_add(padded) % kStart;
}

Storage::Storage(size_t size) : nominal(takeNominalAddress(size)), size(size) {}

Storage::Storage(size_t size, void *data)
    : nominal(toAddress(data)), size(size) {
  host.extent = getWhole();
  host.address = nominal;
  if (size != 0)
    host.current.add(getWhole());
}

Storage::~Storage() {
  if (!host.extent.empty()) {
    ignoreFailure([&] { host.hazards.resolve(nullptr, getWhole(), true); });
    if (!hostMemory)
      ignoreFailure([&] { bringToHost(getWhole()); });
  }
  views.clear();
  if (release)
    release(user);
}

Storage::Copy *Storage::find(SarekDevice *device) {
  if (usesHostCopy(device))
    return &host;
  auto found = std::ranges::find(copies, device, &Copy::device);
  return found == copies.end() ? nullptr : &*found;
}

void Storage::reserveHost() {
  if (!host.extent.empty())
    return;
  hostMemory = allocateHost(size);
  host.address = toAddress(hostMemory.get());
  host.extent = getWhole();
}

/// Gives a device's copy new memory, and keeps what is current in it.
void Storage::grow(Copy &copy, ByteRange extent) {
  size_t padding = (nominal + extent.begin) % kBufferAlignment;
  auto buffer = SarekBuffer::create(*copy.device, padding + extent.size());
  uint64_t address = buffer->address + padding - extent.begin;
  if (copy.buffer) {
    SarekStream &stream = *getStream(copy.device);
    copy.hazards.resolve(&stream, copy.extent, true);
    copy.buffer->use(stream);
    buffer->use(stream);
    for (ByteRange part : copy.current.findInside(copy.extent))
      copyWithin(stream, address + part.begin, copy.address + part.begin,
                 part.size());
    copy.hazards.add(stream, copy.extent, true);
  }
  copy.buffer = std::move(buffer);
  copy.address = address;
  copy.extent = extent;
}

Storage::Copy &Storage::reserve(SarekDevice *device, ByteRange range,
                                Purpose purpose) {
  Copy *copy = find(device);
  if (copy == &host) {
    reserveHost();
    auto isOwn = [&](const auto &view) { return view->device == device; };
    if (device && device->backend->wrap && std::ranges::none_of(views, isOwn))
      views.push_back(SarekBuffer::wrap(*device, host.address, size));
    return host;
  }
  if (!copy)
    copy = &*copies.insert(copies.end(), Copy{device});
  // Only a partition makes less than the whole, so a copy rarely grows twice.
  if (!copy->extent.covers(purpose == Purpose::Map ? getWhole() : range))
    grow(*copy,
         purpose == Purpose::Partition ? copy->extent.join(range) : getWhole());
  return *copy;
}

void Storage::bringToHost(ByteRange range) {
  for (Copy &copy : copies) {
    if (host.current.covers(range))
      return;
    for (ByteRange gap : host.current.findOutside(range)) {
      for (ByteRange part : copy.current.findInside(gap)) {
        reserveHost();
        SarekStream &stream = *getStream(copy.device);
        host.hazards.resolve(nullptr, part, true);
        copy.hazards.resolve(&stream, part, false);
        copy.buffer->use(stream);
        download(stream, toPointer(host.address + part.begin),
                 copy.address + part.begin, part.size());
        stream.finish();
        host.current.add(part);
      }
    }
  }
}

void Storage::bringToDevice(Copy &copy, SarekStream &stream, ByteRange range) {
  // Scattered writes by the host leave many small gaps, which go as one.
  std::vector<ByteRange> parts;
  for (ByteRange gap : copy.current.findOutside(range)) {
    bringToHost(gap);
    for (ByteRange part : host.current.findInside(gap)) {
      ByteRange between{parts.empty() ? 0 : parts.back().end, part.begin};
      if (!parts.empty() && between.size() < kTransferGrain &&
          host.current.covers(between))
        parts.back().end = part.end;
      else
        parts.push_back(part);
    }
  }
  for (ByteRange part : parts) {
    host.hazards.resolve(nullptr, part, false);
    copy.hazards.resolve(&stream, part, true);
    upload(stream, copy.address + part.begin,
           toPointer(host.address + part.begin), part.size());
    // The host's copy is then free to change, and other streams to read.
    stream.finish();
    copy.current.add(part);
  }
}

void Storage::prepare(SarekStream *stream, ByteRange range,
                      SarekAccess access) {
  Copy &copy = reserve(getDevice(stream), range, Purpose::Use);
  if (copy.buffer)
    copy.buffer->use(*stream);
  if (access != SAREK_ACCESS_DISCARD && !copy.current.covers(range)) {
    if (&copy == &host)
      bringToHost(range);
    else
      bringToDevice(copy, *stream, range);
  }
  copy.hazards.resolve(stream, range, access != SAREK_ACCESS_READ);
}

uint64_t Storage::getAddress(SarekDevice *device) {
  Copy *copy = find(device);
  return copy && !copy->extent.empty() ? copy->address : nominal;
}

void Storage::commit(SarekStream *stream, ByteRange range, SarekAccess access) {
  Copy &copy = *find(getDevice(stream));
  bool writes = access != SAREK_ACCESS_READ;
  if (stream) {
    copy.hazards.add(*stream, range, writes);
    home = &stream->device;
  }
  if (!writes)
    return;
  copy.current.add(range);
  if (&copy != &host)
    host.current.remove(range);
  for (Copy &other : copies)
    if (&other != &copy)
      other.current.remove(range);
}

void Storage::abandon(SarekStream *stream, ByteRange range,
                      SarekAccess access) {
  Copy &copy = *find(getDevice(stream));
  bool writes = access != SAREK_ACCESS_READ;
  if (stream)
    copy.hazards.add(*stream, range, writes);
  if (!writes)
    return;
  // Copies may differ now. The host's wins, as a device may be lost.
  for (ByteRange part : host.current.findInside(range))
    for (Copy &other : copies)
      other.current.remove(part);
}

uint64_t Storage::getVisibleAddress(SarekDevice &device) {
  if (!hasMappedCopy)
    return nominal;
  std::scoped_lock lock(mutex);
  Copy *copy = find(&device);
  return copy && copy->isMapped ? copy->address : nominal;
}

/// The device on which to overwrite the range, or null for the host.
SarekDevice *Storage::findHome(ByteRange range) {
  Copy *copy = find(home);
  bool isUsable = home && !home->isInherited() && copy;
  return isUsable && copy->extent.covers(range) ? home : nullptr;
}

void Storage::prepareOnHost(ByteRange range, SarekAccess access) {
  // Whoever reads one element is about to read its neighbours.
  if (access == SAREK_ACCESS_READ && range.size() < kTransferGrain &&
      !host.current.covers(range))
    bringToHost(getWhole().clip({range.begin / kTransferGrain * kTransferGrain,
                                 roundUp(range.end, kTransferGrain)}));
  prepare(nullptr, range, access);
}

void Storage::fill(ByteRange range, std::span<const std::byte> pattern) {
  std::scoped_lock lock(mutex);
  SarekDevice *device = findHome(range);
  SarekStream *stream = usesHostCopy(device) ? nullptr : getStream(device);
  prepare(stream, range, SAREK_ACCESS_DISCARD);
  uint64_t address = getAddress(getDevice(stream)) + range.begin;
  size_t count = range.size() / pattern.size();
  perform(stream, range, SAREK_ACCESS_DISCARD, [&] {
    if (stream)
      fillWith(*stream, address, pattern, count);
    else
      fillHost(toPointer(address), pattern, count);
  });
}

void Storage::copyFrom(ByteRange range, Storage &source,
                       ByteRange sourceRange) {
  std::unique_lock own(mutex, std::defer_lock);
  std::unique_lock theirs(source.mutex, std::defer_lock);
  if (&source == this)
    own.lock();
  else
    std::lock(own, theirs);

  // On a device that has the source already, and else on the host.
  SarekStream *stream = nullptr;
  for (SarekDevice *device : {source.findHome(sourceRange), findHome(range)})
    if (Copy *copy = source.find(device);
        copy && copy != &source.host && copy->current.covers(sourceRange))
      stream = getStream(device);
  source.prepare(stream, sourceRange, SAREK_ACCESS_READ);
  prepare(stream, range, SAREK_ACCESS_DISCARD);
  uint64_t to = getAddress(getDevice(stream)) + range.begin;
  uint64_t from = source.getAddress(getDevice(stream)) + sourceRange.begin;
  perform(stream, range, SAREK_ACCESS_DISCARD, [&] {
    if (stream)
      copyWithin(*stream, to, from, range.size());
    else
      std::memmove(toPointer(to), toPointer(from), range.size());
    source.commit(stream, sourceRange, SAREK_ACCESS_READ);
  });
}

uint64_t Storage::move(ByteRange range, SarekDevice *device, SarekAccess access,
                       Purpose purpose) {
  std::scoped_lock lock(mutex);
  Copy &copy = reserve(device, range, purpose);
  SarekStream *stream = getStream(device);
  prepare(stream, range, access);
  commit(stream, range, access);
  if (purpose == Purpose::Map)
    hasMappedCopy = copy.isMapped = true;
  if (copy.isMapped && copy.buffer)
    copy.buffer->share();
  return copy.address + range.begin;
}

/// A byte that is current nowhere counts as current everywhere.
bool Storage::isCurrent(ByteRange range, SarekDevice *device) {
  std::scoped_lock lock(mutex);
  Copy *copy = find(device);
  auto holdsSome = [](const Copy &other, ByteRange gap) {
    return !other.current.findInside(gap).empty();
  };
  for (ByteRange gap :
       copy ? copy->current.findOutside(range) : std::vector{range})
    if (holdsSome(host, gap) ||
        std::ranges::any_of(
            copies, [&](const Copy &other) { return holdsSome(other, gap); }))
      return false;
  return true;
}

void Storage::evict(SarekDevice &device) {
  std::scoped_lock lock(mutex);
  Copy *copy = find(&device);
  if (!copy || copy == &host)
    return;
  for (ByteRange part : copy->current.findInside(getWhole()))
    bringToHost(part);
  std::erase_if(copies, [&](const Copy &each) { return &each == copy; });
}

} // namespace sarek::runtime
