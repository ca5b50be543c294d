// Puts a thread into the floating-point mode that kernels are defined in.

#ifndef SAREK_ABI_IEEEMODE_H
#define SAREK_ABI_IEEEMODE_H

#include <cstdint>

#if defined(__x86_64__)
#include <xmmintrin.h>
#elif !defined(__aarch64__)
#error "The CPU back end needs x86-64 or AArch64"
#endif

namespace sarek::abi {

/// While this lives, floats round to nearest, keep denormals and never trap.
/// Any library that was built with fast-math may have changed the mode. The
/// register is used directly since `fesetenv` costs more than a small launch.
class IeeeMode {
public:
  IeeeMode() : saved(read()) {
    if (differs())
      write(kIeee);
  }
  ~IeeeMode() {
    if (differs())
      write(saved);
  }
  IeeeMode(const IeeeMode &) = delete;
  IeeeMode &operator=(const IeeeMode &) = delete;

private:
#if defined(__x86_64__)
  static constexpr uint64_t kIeee = 0x1F80;
  static constexpr uint64_t kStatusFlags = 0x3F;
  static uint64_t read() { return _mm_getcsr(); }
  static void write(uint64_t mode) { _mm_setcsr(static_cast<unsigned>(mode)); }
#else
  static constexpr uint64_t kIeee = 0;
  static constexpr uint64_t kStatusFlags = 0;
  static uint64_t read() {
    uint64_t mode = 0;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void write(uint64_t mode) {
    asm volatile("msr fpcr, %0" : : "r"(mode) : "memory");
  }
#endif

  bool differs() const { return (saved & ~kStatusFlags) != kIeee; }

  uint64_t saved;
};

} // namespace sarek::abi

#endif // SAREK_ABI_IEEEMODE_H
