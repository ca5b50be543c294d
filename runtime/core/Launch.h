// The steps of a launch that follow its checks, which graphs share.

#ifndef SAREK_RUNTIME_CORE_LAUNCH_H
#define SAREK_RUNTIME_CORE_LAUNCH_H

#include "core/Program.h"
#include "core/StackArray.h"
#include "core/Storage.h"

namespace sarek::runtime {

/// A launch that has passed its checks, but for the facts of its program.
struct Launch {
  std::span<const SarekArgument> getArguments() const {
    return {arguments, program->getSignature().parameters.size()};
  }
  void checkFacts() const;
  /// Starts the kernel, where SAREK_DEBUG and profiles see it.
  void start(SarekStream &stream) const;

  const SarekProgram *program;
  SarekLaunchSize size;
  const SarekArgument *arguments;
  abi::Operand *operands;
};

/// Gives a vector the address that shows its alignment and overlaps.
void describeOperands(SarekDevice &device,
                      std::span<const SarekArgument> arguments,
                      abi::Operand *operands);

/// Makes the arrays of some launches ready for a stream, and gives vectors
/// their true addresses. It holds their locks, so that nobody sees a vector as
/// written by a kernel that has not been queued.
class Residency {
public:
  Residency(SarekStream &stream, std::span<const Launch> launches);
  ~Residency() { unlock(); }
  Residency(const Residency &) = delete;
  Residency &operator=(const Residency &) = delete;

  /// Calls `start`, which queues the launches, and notes what they did.
  template <typename Start>
  void run(Start start) {
    try {
      start();
      commit();
    } catch (...) {
      abandon();
      throw;
    }
  }

private:
  struct Access {
    Storage *storage;
    size_t begin, end;
    SarekAccess kind;
  };

  void collect(const Launch &launch);
  void lockAndPrepare();
  void unlock();
  void commit();
  void abandon();

  SarekStream &stream;
  /// Ordered by storage, which is the order of locking.
  StackArray<Access> accesses;
  size_t count = 0, locked = 0;
  bool hasVector = false;
};

} // namespace sarek::runtime

#endif // SAREK_RUNTIME_CORE_LAUNCH_H
