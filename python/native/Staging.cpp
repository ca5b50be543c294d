// Tells vectors, NumPy arrays and CUDA arrays apart, and hands the last two to
// the staging routine that compiled host code uses too.

#include "Staging.h"
#include "DlPack.h"
#include "Scope.h"
#include "Vector.h"

#include <algorithm>
#include <utility>

namespace sarek::python {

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
  operand.memory = storage.exportedOn ? MemoryKind::Cuda : MemoryKind::Host;
  operand.device = storage.exportedOn;
  operand.data = reinterpret_cast<std::byte *>(storage.exportedAddress) +
                 operand.vector->getByteOffset();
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
  if (operand.memory == MemoryKind::Vector) {
    argument = sarekVectorArgument(operand.vector->getHandle());
    argument.offset += operand.vector->getByteOffset();
  }
  argument.type = operand.type;
  argument.rank = layout.shape.size();
  argument.shape = layout.shape.data();
  argument.strides = layout.strides.data();

  if (operand.memory == MemoryKind::Host) {
    waits = true;
    arrays.addHostArray(argument, operand.data, read, written);
  } else if (operand.memory == MemoryKind::Cuda) {
    if (operand.device != device)
      refuse(
          abi::concat("the array is on ", sarekDeviceInfo(operand.device)->id,
                      ", but the launch is on ", sarekDeviceInfo(device)->id));
    if (operand.producer)
      followStream(*operand.producer);
    arrays.addDeviceArray(argument, operand.data);
  }
}

void Staging::noteWrites() {
  for (auto [operand, written] : added)
    if (written && operand->producer && !operand->producer->noteWrite.is_none())
      operand->producer->noteWrite(operand->tensor);
}

void Staging::bringIn() {
  arrays.bringIn();
  for (void *stream : foreignStreams)
    check(sarekStreamWaitNative(sarekStreamCurrent(device), stream));
}

SarekError *Staging::finish() {
  Owned<SarekError, sarekErrorFree> fault;
  if (waits)
    fault.reset(sarekStreamSynchronize(sarekStreamCurrent(device)));
  if (fault && sarekErrorCode(fault.get()) != SAREK_ERROR_FAULT)
    throw cxx::Error(fault.release());
  for (void *stream : foreignStreams)
    check(sarekNativeWaitStream(stream, sarekStreamCurrent(device)));
  // After a fault too, as on a device that works in place.
  arrays.bringOut();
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

} // namespace sarek::python
