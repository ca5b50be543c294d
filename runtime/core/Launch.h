// The steps of a launch that follow its checks, which graphs share.

#ifndef SAREK_RUNTIME_CORE_LAUNCH_H
#define SAREK_RUNTIME_CORE_LAUNCH_H

#include "core/Program.h"
#include "core/Storage.h"

namespace sarek::runtime {

/// A launch with no more arguments than this allocates no memory.
constexpr size_t kInlineArguments = 32;

/// A launch that has passed all checks except that of its program's facts.
struct Launch {
  std::span<const SarekArgument> getArguments() const {
    return {arguments, program->getSignature().parameters.size()};
  }
  bool meetsPremise() const;
  void checkFacts() const;
  /// Starts the kernel, where SAREK_DEBUG and profiles see it.
  void start(SarekStream &stream) const;

  const SarekProgram *program;
  SarekLaunchSize size;
  const SarekArgument *arguments;
  abi::Operand *operands;
};

/// Fills in an operand for each argument. A vector may not be on the device
/// yet, so it gets an address that has the same alignment and overlaps.
void describeOperands(SarekDevice &device,
                      std::span<const SarekArgument> arguments,
                      abi::Operand *operands);

/// Makes the arrays of some launches ready for a stream, and gives vectors
/// their true addresses. It holds their locks, so that nobody sees a vector as
/// written by a kernel that has not been queued.
class Residency {
public:
  Residency(SarekStream &stream, std::span<const Launch> launches);

  /// Calls `start`, which queues the launches, and notes what they did.
  template <typename Start>
  void run(Start start) {
    try {
      start();
      forEach(&Storage::commit);
    } catch (...) {
      forEach(&Storage::abandon);
      throw;
    }
  }

private:
  struct Access {
    Storage *storage;
    ByteRange range;
    SarekAccess kind;
  };

  void collect(const Launch &launch);
  void forEach(void (Storage::*step)(SarekStream *, ByteRange, SarekAccess)) {
    for (const Access &each : accesses)
      (each.storage->*step)(&stream, each.range, each.kind);
  }

  SarekStream &stream;
  /// They are sorted by storage, which is the order in which locks are taken.
  abi::SmallVector<Access, kInlineArguments> accesses;
  abi::SmallVector<std::unique_lock<std::mutex>, kInlineArguments> locks;
  bool hasVector = false;
};

} // namespace sarek::runtime

#endif // SAREK_RUNTIME_CORE_LAUNCH_H
