// Applies relocations, as the psABIs of x86-64 and AArch64 define them.

#include "backends/cpu/Relocations.h"

#include <cstddef>
#include <cstring>
#include <elf.h>

namespace sarek::runtime {

Stub makeStub(uint16_t machine, uint64_t address) {
  if (machine == EM_AARCH64) // ldr x16, .-8; br x16
    return {address, {0x58FFFFD0, 0xD61F0200}};
  return {address, {0xFFF225FF, 0xCCCCFFFF}}; // jmp *-14(%rip)
}

static bool fits(int64_t value, int bits) {
  return value >> (bits - 1) == 0 || value >> (bits - 1) == -1;
}

template <typename Word>
static bool store(std::span<char> bytes, Word word) {
  if (bytes.size() < sizeof word)
    return false;
  std::memcpy(bytes.data(), &word, sizeof word);
  return true;
}

static bool storeDistance(std::span<char> bytes, int64_t distance) {
  return fits(distance, 32) && store<int32_t>(bytes, distance);
}

/// Replaces `width` bits of an instruction, from bit `shift` up.
static bool insert(std::span<char> bytes, uint64_t value, int shift,
                   int width) {
  uint32_t word = 0;
  if (bytes.size() < sizeof word)
    return false;
  std::memcpy(&word, bytes.data(), sizeof word);
  uint32_t mask = ((1U << width) - 1) << shift;
  return store<uint32_t>(bytes, (word & ~mask) | (value << shift & mask));
}

/// A call goes straight to a function that is near enough.
static int64_t getCallDistance(const Relocation &call, int bits) {
  int64_t direct = call.symbol + call.addend - call.place;
  return fits(direct, bits)
             ? direct
             : call.stub + offsetof(Stub, jump) + call.addend - call.place;
}

static bool relocateX86(const Relocation &relocation, std::span<char> bytes) {
  auto [type, place, symbol, addend, stub] = relocation;
  switch (type) {
  case R_X86_64_64:
    return store<uint64_t>(bytes, symbol + addend);
  case R_X86_64_PC32:
    return storeDistance(bytes, symbol + addend - place);
  case R_X86_64_PLT32:
    return storeDistance(bytes, getCallDistance(relocation, 32));
  case R_X86_64_GOTPCREL:
  case R_X86_64_GOTPCRELX:
  case R_X86_64_REX_GOTPCRELX:
    return storeDistance(bytes, stub + addend - place);
  default:
    return false;
  }
}

static bool relocateArm(const Relocation &relocation, std::span<char> bytes) {
  uint64_t target = relocation.symbol + relocation.addend;
  auto page = [&](uint64_t address) {
    int64_t pages = (address >> 12) - (relocation.place >> 12);
    return fits(pages, 21) && insert(bytes, pages, 29, 2) &&
           insert(bytes, pages >> 2, 5, 19);
  };
  auto offset = [&](uint64_t address, int scale) {
    return insert(bytes, (address & 0xFFF) >> scale, 10, 12);
  };
  switch (relocation.type) {
  case R_AARCH64_ABS64:
    return store(bytes, target);
  case R_AARCH64_PREL32:
    return storeDistance(bytes, target - relocation.place);
  case R_AARCH64_CALL26:
  case R_AARCH64_JUMP26: {
    int64_t distance = getCallDistance(relocation, 28);
    return fits(distance, 28) && insert(bytes, distance >> 2, 0, 26);
  }
  case R_AARCH64_ADR_PREL_PG_HI21:
    return page(target);
  case R_AARCH64_ADR_GOT_PAGE:
    return page(relocation.stub);
  case R_AARCH64_LD64_GOT_LO12_NC:
    return offset(relocation.stub, 3);
  case R_AARCH64_ADD_ABS_LO12_NC:
  case R_AARCH64_LDST8_ABS_LO12_NC:
    return offset(target, 0);
  case R_AARCH64_LDST16_ABS_LO12_NC:
    return offset(target, 1);
  case R_AARCH64_LDST32_ABS_LO12_NC:
    return offset(target, 2);
  case R_AARCH64_LDST64_ABS_LO12_NC:
    return offset(target, 3);
  case R_AARCH64_LDST128_ABS_LO12_NC:
    return offset(target, 4);
  default:
    return false;
  }
}

bool relocate(uint16_t machine, const Relocation &relocation,
              std::span<char> bytes) {
  return machine == EM_AARCH64 ? relocateArm(relocation, bytes)
                               : relocateX86(relocation, bytes);
}

} // namespace sarek::runtime
