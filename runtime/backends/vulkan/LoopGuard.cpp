// Wraps a shader's entry point in a function that tests the budget of loops.

#include "backends/vulkan/LoopGuard.h"
#include "core/Error.h"

#include <algorithm>
#include <utility>

namespace sarek::runtime::vulkan {

/// The driver's optimizer may compute a trip or two ahead of the loop.
static constexpr uint32_t kTrips = 8;

/// What the loop makes of zero: each trip triples it and adds one.
static constexpr uint32_t kLastState = [] {
  uint32_t state = 0;
  for (uint32_t trip = 0; trip < kTrips; ++trip)
    state = state * 3 + 1;
  return state;
}();

namespace {

/// What the tests read and write in the device's memory.
struct Record {
  /// The driver cannot unroll a loop whose trips it reads from here.
  uint32_t trips = kTrips;
  /// The last kernel whose test failed, or zero.
  uint32_t kernel = 0;
};

class Wrapper {
public:
  explicit Wrapper(const Spirv &spirv)
      : spirv(spirv), instructions(splitModule(spirv.words)),
        bound(spirv.words[kBoundWord]), inner(bound++) {}

  Words wrap(uint64_t record, uint32_t kernel) {
    for (const Instruction &each : instructions)
      if (isEntry(each))
        buildEntry(each.operands[0], each.operands[3], record, kernel);
    Words module(spirv.words.begin(), spirv.words.begin() + kHeaderWords);
    module[kBoundWord] = bound;
    append(module, spv::OpCapability, {spv::CapabilityInt64});
    append(module, spv::OpCapability,
           {spv::CapabilityPhysicalStorageBufferAddresses});
    bool hasExtension = false;
    for (const Instruction &each : instructions) {
      if (each.opcode != spv::OpCapability &&
          !std::exchange(hasExtension, true))
        append(module, spv::OpExtension, {}, "SPV_KHR_physical_storage_buffer");
      if (each.opcode == spv::OpFunction)
        std::ranges::copy(std::exchange(declarations, {}),
                          std::back_inserter(module));
      Words operands(each.operands.begin(), each.operands.end());
      if (each.is(spv::OpMemoryModel, 1))
        operands[0] = spv::AddressingModelPhysicalStorageBuffer64;
      if (isEntry(each))
        operands[1] = inner;
      append(module, each.opcode, operands);
    }
    std::ranges::copy(code, std::back_inserter(module));
    return module;
  }

private:
  bool isEntry(const Instruction &each) const {
    return each.is(spv::OpFunction, 4) && each.operands[1] == spirv.entry;
  }

  /// A module may declare each scalar type only once.
  uint32_t getType(spv::Op opcode, Words operands = {}) {
    for (const Instruction &each : instructions)
      if (each.is(opcode, 1) &&
          std::ranges::equal(each.operands.subspan(1), operands))
        return each.operands[0];
    operands.insert(operands.begin(), bound);
    append(declarations, opcode, operands);
    return bound++;
  }

  uint32_t define(Words &section, spv::Op opcode, uint32_t type,
                  Words operands) {
    operands.insert(operands.begin(), {type, bound});
    append(section, opcode, operands);
    return bound++;
  }

  /// The new function takes over the entry point's id, and so its modes.
  void buildEntry(uint32_t voidType, uint32_t functionType, uint64_t record,
                  uint32_t kernel) {
    uint32_t boolean = getType(spv::OpTypeBool);
    uint32_t word = getType(spv::OpTypeInt, {32, 0});
    uint32_t wide = getType(spv::OpTypeInt, {64, 0});
    uint32_t pointer = getType(spv::OpTypePointer,
                               {spv::StorageClassPhysicalStorageBuffer, word});
    auto constant = [&](uint32_t value) {
      return define(declarations, spv::OpConstant, word, {value});
    };
    auto pointTo = [&](uint64_t address) {
      Words halves{static_cast<uint32_t>(address),
                   static_cast<uint32_t>(address >> 32)};
      return define(code, spv::OpConvertUToPtr, pointer,
                    {define(declarations, spv::OpConstant, wide, halves)});
    };
    uint32_t start = bound++, head = bound++, next = bound++, end = bound++;
    uint32_t failed = bound++, last = bound++, count = bound++, state = bound++;
    uint32_t zero = constant(0), one = constant(1), three = constant(3);

    append(code, spv::OpFunction, {voidType, spirv.entry, 0, functionType});
    append(code, spv::OpLabel, {start});
    define(code, spv::OpFunctionCall, voidType, {inner});
    uint32_t trips = define(code, spv::OpLoad, word,
                            {pointTo(record + offsetof(Record, trips)),
                             spv::MemoryAccessAlignedMask, sizeof(uint32_t)});
    append(code, spv::OpBranch, {head});

    // The driver could tell the last count from the trips, but not the state.
    append(code, spv::OpLabel, {head});
    uint32_t oldCount =
        define(code, spv::OpPhi, word, {zero, start, count, next});
    uint32_t oldState =
        define(code, spv::OpPhi, word, {zero, start, state, next});
    append(code, spv::OpIAdd, {word, count, oldCount, one});
    uint32_t tripled = define(code, spv::OpIMul, word, {oldState, three});
    append(code, spv::OpIAdd, {word, state, tripled, one});
    uint32_t goesOn = define(code, spv::OpINotEqual, boolean, {count, trips});
    append(code, spv::OpLoopMerge, {end, next, 0});
    append(code, spv::OpBranchConditional, {goesOn, next, end});
    append(code, spv::OpLabel, {next});
    append(code, spv::OpBranch, {head});

    append(code, spv::OpLabel, {end});
    uint32_t isShort =
        define(code, spv::OpINotEqual, boolean, {state, constant(kLastState)});
    append(code, spv::OpSelectionMerge, {last, 0});
    append(code, spv::OpBranchConditional, {isShort, failed, last});
    append(code, spv::OpLabel, {failed});
    append(code, spv::OpStore,
           {pointTo(record + offsetof(Record, kernel)), constant(kernel),
            spv::MemoryAccessAlignedMask, sizeof(uint32_t)});
    append(code, spv::OpBranch, {last});
    append(code, spv::OpLabel, {last});
    append(code, spv::OpReturn);
    append(code, spv::OpFunctionEnd);
  }

  const Spirv &spirv;
  std::vector<Instruction> instructions;
  uint32_t bound;
  /// The new id of the shader's own function.
  uint32_t inner;
  Words declarations, code;
};

} // namespace

static void clear(Memory &memory, uint64_t address) {
  Record blank;
  memory.write(address, &blank, sizeof blank);
}

void LoopGuard::protect(Spirv &spirv, std::string_view kernel, Memory &memory) {
  if (record == 0) {
    uint64_t address = memory.allocate(sizeof(Record));
    clear(memory, address);
    record = address;
  }
  size_t place = std::ranges::find(kernels, kernel) - kernels.begin();
  if (place == kernels.size())
    kernels.emplace_back(kernel);
  spirv.words = Wrapper(spirv).wrap(record, place + 1);
}

void LoopGuard::takeFault(Memory &memory, const Adapter &adapter) {
  if (record == 0)
    return;
  Record found;
  memory.read(&found, record, sizeof found);
  if (found.kernel == 0)
    return;
  clear(memory, record);
  fail(SAREK_ERROR_FAULT, "the loops of kernel '",
       found.kernel <= kernels.size() ? kernels[found.kernel - 1] : "?",
       "' were cut short, so its results are wrong: the lavapipe of ",
       adapter.core12.driverInfo,
       " allows a thread 65,535 iterations in all; use Mesa 26 or later, or "
       "the cpu device");
}

} // namespace sarek::runtime::vulkan
