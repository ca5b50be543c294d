// The relocations that LLVM emits for position-independent code.

#ifndef SAREK_RUNTIME_BACKENDS_CPU_RELOCATIONS_H
#define SAREK_RUNTIME_BACKENDS_CPU_RELOCATIONS_H

#include <cstdint>
#include <span>

namespace sarek::runtime {

/// Holds a symbol's address, and code that jumps there: a slot of the global
/// offset table and of the procedure linkage table in one.
struct alignas(16) Stub {
  uint64_t address;
  uint32_t jump[2];
};

Stub makeStub(uint16_t machine, uint64_t address);

/// All are addresses that the code will run at.
struct Relocation {
  uint32_t type;
  uint64_t place;
  uint64_t symbol;
  int64_t addend;
  /// The symbol's.
  uint64_t stub;
};

/// Patches the start of `bytes`. False if the type is unknown, or the result
/// does not fit.
bool relocate(uint16_t machine, const Relocation &relocation,
              std::span<char> bytes);

} // namespace sarek::runtime

#endif // SAREK_RUNTIME_BACKENDS_CPU_RELOCATIONS_H
