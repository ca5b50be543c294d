// Stages the arrays of a launch from Python, and orders the launch with the
// other libraries that use them.

#ifndef SAREK_PYTHON_STAGING_H
#define SAREK_PYTHON_STAGING_H

#include "Operand.h"
#include "sarek-client/Staging.h"
#include "sarek-runtime/Stream.h"

#include <vector>

namespace sarek::python {

/// Raises a LaunchError, which does not name the argument, if the kernel writes
/// to an array that it must not.
void checkWritable(const Operand &operand, bool written);

class Staging {
public:
  explicit Staging(SarekDevice *device)
      : device(device), arrays(device, client::Staging::Mode::Buffers) {}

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

  /// Does the same for work that starts launches, and brings their results
  /// back.
  template <typename Work>
  void launch(Work work) {
    noteWrites();
    Owned<SarekError, sarekErrorFree> fault;
    try {
      inspect([&] {
        work();
        fault.reset(finish());
      });
    } catch (const cxx::Error &) {
      abandon();
      throw;
    }
    settle(fault.release());
  }

private:
  /// Tells other libraries first, as a launch that fails may write too.
  void noteWrites();
  void bringIn();
  /// Waits for the launch if that is needed, copies back, and returns the
  /// launch's fault.
  SarekError *finish();
  /// This last step holds the GIL. It shows prints, and raises the fault.
  void settle(SarekError *fault);
  /// Replaces `settle` after a failure.
  void abandon();

  struct Added {
    Operand *operand;
    bool written;
  };

  void checkCopies(const Operand &operand, bool written);
  void useExportedMemory(Operand &operand);
  void followStream(const Producer &producer);

  SarekDevice *device;
  /// Whether the launch must be over before Python goes on.
  bool waits = false;
  SmallVector<Added> added;
  client::Staging arrays;
  const Producer *lastProducer = nullptr;
  std::vector<void *> foreignStreams;
};

} // namespace sarek::python

#endif // SAREK_PYTHON_STAGING_H
