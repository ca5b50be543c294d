// Wraps arrays that the device can reach, and copies the others. Arrays that
// overlap on the host share one buffer, so that they overlap on the device too.

#include "Staging.h"
#include "DlPack.h"
#include "Scope.h"
#include "Vector.h"

#include <algorithm>
#include <utility>

namespace sarek::python {

static std::unique_ptr<std::byte[]> makeScratch(size_t size) {
  return std::make_unique_for_overwrite<std::byte[]>(size);
}

SarekBuffer *Staging::allocate(size_t size) {
  SarekBuffer *buffer = nullptr;
  check(sarekBufferCreate(device, size, &buffer));
  return buffers.emplace_back(buffer).get();
}

void Staging::wrap(const Operand &operand, SarekArgument &argument) {
  Reach reach = operand.layout.getReach();
  int64_t bytes = sarekTypeSize(operand.type);
  argument.offset = -reach.begin * bytes;
  check(sarekBufferWrap(
      device, reinterpret_cast<uintptr_t>(operand.data) - argument.offset,
      reach.size() * bytes, nullptr, nullptr, &argument.buffer));
  buffers.emplace_back(argument.buffer);
}

void Staging::followStream(const Producer &producer) {
  if (std::exchange(lastProducer, &producer) == &producer)
    return;
  uintptr_t handle = 0;
  if (producer.getStream.is_none())
    // Nothing else keeps such a library from reading or freeing too early.
    waits = true;
  else
    handle =
        nb::cast<uintptr_t>(producer.getStream(sarekDeviceInfo(device)->index));
  follow(handle);
}

void Staging::follow(uintptr_t handle) {
  void *stream = toNativeStream(handle);
  if (stream != sarekStreamNative(sarekStreamCurrent(device)) &&
      std::ranges::find(foreignStreams, stream) == foreignStreams.end())
    foreignStreams.push_back(stream);
}

/// A converted array has lost its overlaps, so it must have none that matter.
void Staging::checkCopies(const Operand &operand, bool written) {
  auto getGiven = [](const Operand &one) {
    return one.original.is_valid() ? one.original : one.array;
  };
  for (auto [other, otherWritten] : added)
    if ((operand.original.is_valid() || other->original.is_valid()) &&
        operand.array.is_valid() && other->array.is_valid() &&
        (written || otherWritten))
      importFrom("arguments", "check_apart")(getGiven(operand),
                                             getGiven(*other));
}

/// Another argument may be an export of the vector. Only by their real
/// addresses can the two be seen to overlap.
void Staging::useExportedMemory(Operand &operand) {
  Storage &storage = *operand.vector->storage;
  if (storage.exports == 0 ||
      (storage.exportedOn && storage.exportedOn != device))
    return;
  storage.restoreExports();
  operand.place = storage.exportedOn ? Place::Cuda : Place::Host;
  operand.device = storage.exportedOn;
  operand.data = reinterpret_cast<std::byte *>(storage.exportedAddress) +
                 operand.vector->offset * sarekTypeSize(operand.type);
}

void checkWritable(const Operand &operand, bool written) {
  if (written && operand.whyUnwritable)
    refuse(std::string("the kernel writes to it, but ") +
           operand.whyUnwritable);
}

void Staging::add(Operand &operand, SarekArgument &argument, bool read,
                  bool written) {
  checkWritable(operand, written);
  checkCopies(operand, written);
  added.emplace_back(Added{&operand, written});
  if (operand.vector) {
    operand.vector->storage->noteUse(written);
    useExportedMemory(operand);
  }
  const Layout &layout = operand.layout;
  int64_t bytes = sarekTypeSize(operand.type);
  if (operand.place == Place::Vector) {
    argument = sarekVectorArgument(operand.vector->storage->handle.get());
    argument.offset += operand.vector->offset * bytes;
  }
  argument.type = operand.type;
  argument.rank = layout.shape.size();
  argument.shape = layout.shape.data();
  argument.strides = layout.strides.data();

  switch (operand.place) {
  case Place::Vector:
    return;
  case Place::Cuda:
    if (operand.device != device)
      refuse(std::string("the array is on ") +
             sarekDeviceInfo(operand.device)->id + ", but the launch is on " +
             sarekDeviceInfo(device)->id);
    if (operand.producer)
      followStream(*operand.producer);
    break;
  case Place::Host:
    waits = true;
    break;
  }
  Reach reach = layout.getReach();
  if (reach.size() == 0)
    argument.buffer = allocate(0);
  else if (operand.place == Place::Cuda ||
           sarekDeviceInfo(device)->shares_host_memory)
    wrap(operand, argument);
  else
    copied.push_back({&operand, &argument, read, written,
                      operand.data + reach.begin * bytes,
                      operand.data + reach.end * bytes});
}

void Staging::copyPacked(Copied &array) {
  const Operand &operand = *array.operand;
  int64_t bytes = sarekTypeSize(operand.type);
  size_t size = operand.layout.getCount() * bytes;
  array.packed = operand.layout.getDense();
  array.argument->strides = array.packed.strides.data();
  array.argument->buffer = allocate(size);
  auto scratch = makeScratch(size);
  copyElements(scratch.get(), array.packed, operand.data, operand.layout,
               bytes);
  check(sarekBufferWrite(array.argument->buffer, 0, scratch.get(), size));
}

void Staging::copyGroup(std::span<Copied> group) {
  std::byte *begin = group.front().begin;
  std::byte *end = std::ranges::max_element(group, {}, &Copied::end)->end;
  // Arrays of several types keep their alignment. One alone starts its buffer,
  // where wide loads can be used.
  size_t lead = group.size() > 1 ? reinterpret_cast<uintptr_t>(begin) % 16 : 0;
  SarekBuffer *buffer = allocate(lead + (end - begin));
  bool used = false;
  for (Copied &array : group) {
    array.argument->buffer = buffer;
    array.argument->offset = lead + (array.operand->data - begin);
    // A kernel need not write every element, so outputs are copied in too.
    used |= array.read || array.written;
  }
  if (used)
    check(sarekBufferWrite(buffer, lead, begin, end - begin));
}

void Staging::noteWrites() {
  for (auto [operand, written] : added)
    if (written && operand->producer && !operand->producer->noteWrite.is_none())
      operand->producer->noteWrite(operand->tensor);
}

void Staging::bringIn() {
  std::ranges::sort(copied, {}, &Copied::begin);
  for (auto first = copied.begin(); first != copied.end();) {
    auto last = first + 1;
    for (std::byte *end = first->end; last != copied.end() && last->begin < end;
         ++last)
      end = std::max(end, last->end);
    const Layout &layout = first->operand->layout;
    // A column of a matrix is not worth a copy of the whole matrix.
    if (last == first + 1 && layout.getReach().size() > 2 * layout.getCount() &&
        !layout.mayRepeat())
      copyPacked(*first);
    else
      copyGroup({first, last});
    first = last;
  }
  for (void *stream : foreignStreams)
    check(sarekStreamWaitNative(sarekStreamCurrent(device), stream));
}

SarekError *Staging::finish() {
  Owned<SarekError, sarekErrorFree> fault;
  if (waits)
    fault.reset(sarekStreamSynchronize(sarekStreamCurrent(device)));
  if (fault && sarekErrorCode(fault.get()) != SAREK_ERROR_FAULT)
    raise(fault.release());
  handBack();
  // After a fault too, as on a device that works in place.
  bringOut();
  return fault.release();
}

void Staging::settle(SarekError *fault) {
  Owned<SarekError, sarekErrorFree> owned(fault);
  markUsed(device);
  for (auto [operand, written] : added) {
    if (operand->vector) {
      operand->vector->storage->device = device;
      operand->vector->storage->restoreExports();
    } else if (operand->original.is_valid() && written) {
      operand->original[nb::ellipsis()] = operand->array;
    }
  }
  if (waits)
    report(owned.release());
}

/// What started before the failure may still be using the caller's arrays.
void Staging::abandon() {
  markUsed(device);
  {
    Unlocked unlocked;
    SarekStream *stream = sarekStreamCurrent(device);
    for (void *foreign : foreignStreams)
      sarekErrorFree(sarekNativeWaitStream(foreign, stream));
    // The caller's failure is the cause of any here, or the more useful one.
    if (waits)
      sarekErrorFree(sarekStreamFinish(stream));
  }
  for (auto [operand, written] : added)
    if (operand->vector)
      operand->vector->storage->restoreExports();
}

void Staging::handBack() {
  for (void *stream : foreignStreams)
    check(sarekNativeWaitStream(stream, sarekStreamCurrent(device)));
}

void Staging::bringOut() {
  for (const Copied &array : copied) {
    if (!array.written)
      continue;
    const Operand &operand = *array.operand;
    const Layout &there =
        array.packed.shape.empty() ? operand.layout : array.packed;
    int64_t bytes = sarekTypeSize(operand.type);
    Reach reach = there.getReach();
    size_t size = reach.size() * bytes;
    size_t offset = array.argument->offset + reach.begin * bytes;
    const SarekBuffer *buffer = array.argument->buffer;
    if (&there == &operand.layout && reach.size() == there.getCount() &&
        !there.mayRepeat()) {
      check(sarekBufferRead(buffer, offset, array.begin, size));
      continue;
    }
    // The gaps are not this array's: another thread may be writing to them.
    auto scratch = makeScratch(size);
    check(sarekBufferRead(buffer, offset, scratch.get(), size));
    copyElements(operand.data, operand.layout,
                 scratch.get() - reach.begin * bytes, there, bytes);
  }
}

} // namespace sarek::python
