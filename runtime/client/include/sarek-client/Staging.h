// Puts the caller's arrays where a device can reach them, and brings back what
// kernels wrote.

#ifndef SAREK_CLIENT_STAGING_H
#define SAREK_CLIENT_STAGING_H

#include "sarek-abi/StridedView.h"
#include "sarek-runtime/Cxx.h"

namespace sarek::client {

/// Copies each element of `from` to the same index of `to`. The pointers are
/// the origins of the two views, which have one shape.
void copyElements(std::byte *to, const abi::StridedView &toView,
                  const std::byte *from, const abi::StridedView &fromView);

/// An array is given as an argument with its type, rank, shape and strides, and
/// the address of its origin, at which the caller has checked that it fits.
/// Staging fills in the buffer and the offset, and may replace the strides.
/// Its functions throw `cxx::Error`.
class Staging {
public:
  enum class Mode : uint8_t {
    /// Arrays go to buffers of the device.
    Buffers,
    /// Arrays go to vectors, which move only when a launch needs them. This is
    /// for launches that are not known yet, and may be on other devices.
    Vectors
  };

  Staging(SarekDevice *device, Mode mode) : device(device), mode(mode) {}

  /// Takes an array that lies in the device's own memory.
  void addDeviceArray(SarekArgument &argument, std::byte *origin);
  /// The argument is complete after `bringIn`, and must outlast this object.
  void addHostArray(SarekArgument &argument, std::byte *origin, bool read,
                    bool written);

  // Most launches have nothing to copy, and are spared the calls.
  void bringIn() {
    if (!arrays.empty())
      stageGroups();
  }
  /// Copies back once the launches are over. The gaps between an array's
  /// elements are left alone, as another thread may be writing to them.
  void bringOut() {
    if (!arrays.empty())
      copyBack();
  }

private:
  struct Array {
    SarekArgument *argument;
    std::byte *origin;
    /// The layout on the host, and its addresses.
    abi::StridedView view;
    abi::ByteRange range;
    bool read, written;
    /// The strides of a copy that leaves out the gaps, if there is one.
    std::vector<int64_t> packedStrides;
  };

  SarekBuffer *createVector(std::byte *memory, size_t size);
  SarekBuffer *allocate(size_t size);
  void stageGroups();
  void stageGroup(std::span<Array> group, abi::ByteRange range);
  void stagePacked(Array &array);
  void copyBack();

  SarekDevice *device;
  Mode mode;
  /// The host arrays that the device does not use in place.
  std::vector<Array> arrays;
  abi::SmallVector<cxx::Owned<SarekBuffer, sarekBufferFree>> buffers;
  std::vector<cxx::Owned<SarekVector, sarekVectorFree>> vectors;
};

} // namespace sarek::client

#endif // SAREK_CLIENT_STAGING_H
