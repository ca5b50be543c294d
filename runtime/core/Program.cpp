// Loads compiled code, packs a launch's arguments into its slots, and splits a
// grid that is too large for the device.

#include "core/Program.h"
#include "core/Checks.h"
#include "core/Debug.h"
#include "core/Device.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <utility>

using namespace sarek;
using namespace sarek::runtime;

static_assert(std::endian::native == std::endian::little,
              "a slot's low bytes must be its first ones");

static std::atomic<uint64_t> programCount = 0, launchCount = 0;

/// Never zero, which in a log means none.
static uint32_t takeNumber(std::atomic<uint64_t> &count) {
  return 1 + count++ % std::numeric_limits<uint32_t>::max();
}

Parts::Parts(const SarekProgram &program, const SarekLaunchSize &size,
             const abi::Operand *operands, uint64_t log)
    : program(program), signature(program.getSignature()), size(size),
      operands(operands), log(log),
      number(program.numbersLaunches ? takeNumber(launchCount) : 0) {
  for (size_t axis = 0; axis < 3; ++axis)
    grid[axis] = countDispatched(signature, size.grid[axis], axis);
}

static uint64_t readScalar(const void *value, const abi::Slot &slot) {
  const char *bytes = static_cast<const char *>(value) + slot.detail;
  // The usual size needs no call.
  if (uint32_t word = 0; slot.bytes == sizeof(word)) {
    std::memcpy(&word, bytes, sizeof(word));
    return word;
  }
  uint64_t word = 0;
  std::memcpy(&word, bytes, slot.bytes);
  return word;
}

uint64_t Parts::fill(const abi::Slot &slot, const uint64_t *registers) const {
  switch (slot.kind) {
  case abi::SlotKind::GridSize:
    return size.grid[slot.detail];
  case abi::SlotKind::GridBase:
    return base[slot.detail];
  case abi::SlotKind::BlockSize:
    return size.block[slot.detail];
  case abi::SlotKind::Computed:
    return registers[slot.detail];
  case abi::SlotKind::Log:
    return log;
  case abi::SlotKind::KernelId:
    return slot.detail == 0 ? program.writer.id : number;
  case abi::SlotKind::Data:
    return operands[slot.parameter].address;
  case abi::SlotKind::Size:
    return operands[slot.parameter].shape[slot.detail];
  case abi::SlotKind::Scalar:
    return readScalar(operands[slot.parameter].value, slot);
  case abi::SlotKind::Stride:
    break;
  }
  // The caller's stride does not always count, and facts speak of this one.
  return *abi::observe(signature, slot, {operands, signature.parameters.size()})
              .value;
}

void Parts::fillAll(uint64_t *slots, const uint64_t *registers) const {
  for (const abi::Slot &slot : signature.slots)
    *slots++ = fill(slot, registers);
}

bool Parts::fillInputs(uint64_t *registers) const {
  uint64_t changes = 0, *next = registers;
  for (const abi::Slot &input : signature.prologue.inputs) {
    uint64_t word = fill(input, registers);
    changes |= std::exchange(*next++, word) ^ word;
  }
  return changes != 0;
}

void Parts::fillByPrologue(uint64_t *slots) const {
  const abi::Prologue &prologue = signature.prologue;
  // Nobody waits, since a thread that has them does not survive a fork.
  if (program.areRegistersTaken.test_and_set(std::memory_order_acquire)) {
    std::vector<uint64_t> own = prologue.registers;
    fillInputs(own.data());
    abi::run(prologue.steps, own.data());
    return fillAll(slots, own.data());
  }
  if (fillInputs(program.registers.data()))
    abi::run(prologue.steps, program.registers.data());
  fillAll(slots, program.registers.data());
  program.areRegistersTaken.clear(std::memory_order_release);
}

SarekDispatch Parts::take(uint64_t *slots) {
  if (signature.prologue.registers.empty())
    fillAll(slots, nullptr);
  else
    fillByPrologue(slots);
  SarekDispatch part{.slots = slots, .slot_count = signature.slots.size()};
  const int32_t *most = program.device.info.max_grid_dims;
  for (size_t axis = 0; axis < 3; ++axis) {
    part.grid[axis] = static_cast<int32_t>(
        std::min<int64_t>(grid[axis] - base[axis], most[axis]));
    part.block[axis] = signature.dispatchBlock
                           ? (*signature.dispatchBlock)[axis]
                           : static_cast<int32_t>(size.block[axis]);
  }
  for (size_t axis = 0; (base[axis] += most[axis]) >= grid[axis] && axis < 2;
       ++axis)
    base[axis] = 0;
  return part;
}

void Parts::launch(SarekStream &stream) {
  size_t width = signature.slots.size();
  if (std::ranges::equal(grid, program.device.info.max_grid_dims,
                         std::less_equal())) {
    abi::SmallVector<uint64_t, 128> slots(width);
    SarekDispatch whole = take(slots.data());
    return stream.launch(program.kernel, {&whole, 1});
  }
  constexpr size_t kMostParts = 32;
  std::array<SarekDispatch, kMostParts> parts;
  std::vector<uint64_t> slots(kMostParts * width);
  while (!empty()) {
    size_t count = 0;
    for (; count < kMostParts && !empty(); ++count)
      parts[count] = take(slots.data() + count * width);
    stream.launch(program.kernel, {parts.data(), count});
  }
}

static SarekSlot describe(const abi::Slot &slot) {
  switch (slot.kind) {
  case abi::SlotKind::Data:
  case abi::SlotKind::Log:
    return {sizeof(uint64_t), true};
  case abi::SlotKind::Size:
  case abi::SlotKind::Stride:
    return {sizeof(int64_t), false};
  case abi::SlotKind::Scalar:
  case abi::SlotKind::Computed:
    return {slot.bytes, false};
  default:
    return {sizeof(int32_t), false};
  }
}

static void loadKernel(SarekProgram &program, std::string_view code,
                       const SarekForeign *foreign) {
  const abi::Signature &signature = program.getSignature();
  std::vector<SarekSlot> slots(signature.slots.size());
  std::ranges::transform(signature.slots, slots.begin(), describe);
  SarekCode image{.entry = signature.entry.c_str(),
                  .data = code.data(),
                  .size = code.size(),
                  .scratch_bytes = signature.scratchBytes,
                  .slots = slots.data(),
                  .slot_count = slots.size(),
                  .foreign = foreign};
  if (signature.block)
    std::ranges::copy(*signature.block, image.block);
  if (const auto &block = signature.dispatchBlock) {
    checkBlockLimits(
        signature, program.device,
        std::array<int64_t, 3>{(*block)[0], (*block)[1], (*block)[2]});
    std::ranges::copy(*block, image.block);
  }
  double start = sarekProfileNow();
  program.device.pool.makingRoom([&] {
    program.device.call(&SarekBackend::load, &image, &program.kernel);
  });
  sarekProfileAddSpan(("load " + signature.name).c_str(), start);
  debug(SAREK_DEBUG_KERNEL, program.device.id, ": loaded '", signature.name,
        "', ", code.size(), " bytes of code");
}

SarekProgram *sarek::runtime::loadProgram(SarekDevice &device,
                                          abi::Signature signature,
                                          std::string_view code,
                                          const SarekForeign *foreign) {
  auto kernel = std::make_shared<abi::Signature>(std::move(signature));
  checkSharedMemory(*kernel, device);
  bool usesLog = std::ranges::count(kernel->slots, abi::SlotKind::Log,
                                    &abi::Slot::kind) != 0;
  bool numbersLaunches = std::ranges::any_of(kernel->slots, [](abi::Slot slot) {
    return slot.kind == abi::SlotKind::KernelId && slot.detail != 0;
  });
  std::unique_ptr<SarekProgram> made(new SarekProgram{
      device, {takeNumber(programCount), kernel}, usesLog, numbersLaunches});
  made->registers = kernel->prologue.registers;
  abi::run(kernel->prologue.steps, made->registers.data());
  loadKernel(*made, code, foreign);
  return made.release();
}

SarekError *sarekProgramLoad(SarekDevice *device, const char *signature,
                             const void *code, size_t size,
                             SarekProgram **program) {
  return guard([&] {
    require(program, "program") = nullptr;
    std::string_view bytes(&require(static_cast<const char *>(code), "code"),
                           size);
    abi::Signature kernel = parseSignature(signature);
    *program = loadProgram(require(device, "device"), std::move(kernel), bytes,
                           nullptr);
  });
}

void sarekProgramFree(SarekProgram *program) {
  if (!program)
    return;
  ignoreFailure([&] { program->device.streams.finishAll(); });
  program->device.call(&SarekBackend::unload, program->kernel);
  delete program;
}
