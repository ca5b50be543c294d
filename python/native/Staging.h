// Puts a launch's arrays where its device can reach them, and brings back what
// the kernel wrote.

#ifndef SAREK_PYTHON_STAGING_H
#define SAREK_PYTHON_STAGING_H

#include "Operand.h"
#include "sarek-runtime/Stream.h"

#include <span>
#include <vector>

namespace sarek::python {

/// Raises a LaunchError, which does not name the argument.
void checkWritable(const Operand &operand, bool written);

class Staging {
public:
  explicit Staging(SarekDevice *device) : device(device) {}

  /// The argument is complete once the arrays are brought in. Both must outlast
  /// this object.
  void add(Operand &operand, SarekArgument &argument, bool read, bool written);

  /// Orders the launch with a CUDA stream of another library, both ways.
  void follow(uintptr_t handle);

  /// Brings the arrays in, and does `work`, without the GIL.
  template <typename Work>
  void inspect(Work work) {
    Unlocked unlocked;
    bringIn();
    work();
  }

  /// Likewise for work that starts launches, whose results it brings back.
  template <typename Work>
  void launch(Work work) {
    noteWrites();
    Owned<SarekError, sarekErrorFree> fault;
    try {
      inspect([&] {
        work();
        fault.reset(finish());
      });
    } catch (const Failure &) {
      abandon();
      throw;
    }
    settle(fault.release());
  }

private:
  /// Tells other libraries first, as a launch that fails may write too.
  void noteWrites();
  void bringIn();
  /// Once the launch has started. Returns its fault, if it had to be waited
  /// for.
  SarekError *finish();
  /// The last step, with the GIL. Shows prints, and raises the fault.
  void settle(SarekError *fault);
  /// In place of that, after a failure.
  void abandon();
  /// Makes other libraries' streams wait for the launch.
  void handBack();
  /// Once the launch is over.
  void bringOut();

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

  struct Added {
    Operand *operand;
    bool written;
  };

  void checkCopies(const Operand &operand, bool written);
  void useExportedMemory(Operand &operand);
  SarekBuffer *allocate(size_t size);
  void wrap(const Operand &operand, SarekArgument &argument);
  void followStream(const Producer &producer);
  void copyGroup(std::span<Copied> group);
  void copyPacked(Copied &array);

  SarekDevice *device;
  /// Whether the launch must be over before Python goes on.
  bool waits = false;
  SmallVector<Added> added;
  std::vector<Copied> copied;
  SmallVector<Owned<SarekBuffer, sarekBufferFree>> buffers;
  const Producer *lastProducer = nullptr;
  std::vector<void *> foreignStreams;
};

} // namespace sarek::python

#endif // SAREK_PYTHON_STAGING_H
