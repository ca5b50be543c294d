// Puts a launch's arrays where its device can reach them, and brings back what
// the kernel wrote.

#ifndef SAREK_PYTHON_STAGING_H
#define SAREK_PYTHON_STAGING_H

#include "Operand.h"
#include "sarek-runtime/Stream.h"

#include <span>

namespace sarek::python {

class Staging {
public:
  explicit Staging(SarekDevice *device) : device(device) {}

  /// The argument is complete after `bringIn`. Both must outlast this object.
  void add(Operand &operand, SarekArgument &argument, bool read, bool written);

  /// Whether the launch must be over before Python goes on.
  bool mustWait() const { return waits; }

  // These three need no GIL.
  void bringIn();
  /// Makes other libraries' streams wait for the launch.
  void handBack();
  /// Once the launch is over.
  void bringOut();

private:
  /// An array in the host's memory that the device needs a copy of.
  struct Copied {
    Operand *operand;
    SarekArgument *argument;
    bool read, written;
    /// Its bytes.
    std::byte *begin, *end;
    /// If it has a shape, the copy leaves out the gaps.
    Layout packed;
  };

  SarekBuffer *allocate(size_t size);
  void wrap(const Operand &operand, SarekArgument &argument);
  void followStream(const Producer &producer);
  void copyGroup(std::span<Copied> group);
  void copyPacked(Copied &array);

  SarekDevice *device;
  bool waits = false;
  std::vector<Copied> copied;
  std::vector<Owned<SarekBuffer, sarekBufferFree>> buffers;
  const Producer *lastProducer = nullptr;
  std::vector<SarekStream *> foreignStreams;
};

} // namespace sarek::python

#endif // SAREK_PYTHON_STAGING_H
