// The object behind the C API's handle of a program, and the splitting of a
// launch into dispatches that fit the device.

#ifndef SAREK_RUNTIME_CORE_PROGRAM_H
#define SAREK_RUNTIME_CORE_PROGRAM_H

#include "core/DeviceLog.h"
#include "sarek-abi/Facts.h"
#include "sarek-abi/Prover.h"

#include <atomic>

struct SarekProgram {
  const sarek::abi::Signature &getSignature() const {
    return *writer.signature;
  }

  SarekDevice &device;
  const sarek::runtime::LogWriter writer;
  const bool usesLog;
  /// Whether each launch needs a number of its own.
  const bool numbersLaunches;
  void *kernel = nullptr;
  /// The results of the prologue and of the premise are kept, as their inputs
  /// seldom change. Only the launch that has set `areRegistersTaken` may use
  /// them.
  mutable std::vector<uint64_t> registers;
  mutable sarek::abi::Prover prover{getSignature().premise};
  mutable std::atomic_flag areRegistersTaken;
};

namespace sarek::runtime {

/// The caller owns the program. `foreign` may be null.
SarekProgram *loadProgram(SarekDevice &device, abi::Signature signature,
                          std::string_view code, const SarekForeign *foreign);

/// The parts of a launch whose size and arguments have been checked.
class Parts {
public:
  /// The grid is not empty.
  Parts(const SarekProgram &program, const SarekLaunchSize &size,
        const abi::Operand *operands, uint64_t log);

  bool empty() const { return base[2] >= grid[2]; }
  /// The next part, whose slots it puts in `slots`.
  SarekDispatch take(uint64_t *slots);
  /// Starts all that are left.
  void launch(SarekStream &stream);

private:
  uint64_t fill(const abi::Slot &slot, const uint64_t *registers) const;
  void fillAll(uint64_t *slots, const uint64_t *registers) const;
  /// Returns whether they differ from what the registers held.
  bool fillInputs(uint64_t *registers) const;
  void fillByPrologue(uint64_t *slots) const;

  const SarekProgram &program;
  const abi::Signature &signature;
  const SarekLaunchSize &size;
  const abi::Operand *operands;
  uint64_t log;
  uint32_t number;
  /// The whole grid, and the start of the next part, in dispatched blocks.
  std::array<int64_t, 3> grid{}, base{};
};

} // namespace sarek::runtime

#endif // SAREK_RUNTIME_CORE_PROGRAM_H
