// Loads compiled code, packs a launch's arguments into its slots, and splits a
// grid that is too large for the device.

#include "core/Checks.h"
#include "core/Device.h"
#include "core/Error.h"
#include "core/StackArray.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>

using namespace sarek;
using namespace sarek::runtime;

struct SarekProgram {
  SarekDevice &device;
  const LogWriter writer;
  const bool usesLog;
  void *kernel = nullptr;
};

static_assert(std::endian::native == std::endian::little,
              "a slot's low bytes must be its first ones");

namespace {
class Launch {
public:
  /// The size and the arguments have been checked.
  Launch(const SarekProgram &program, const SarekLaunchSize &size,
         const SarekArgument *arguments, uint64_t log)
      : program(program), signature(*program.writer.signature), size(size),
        arguments(arguments), log(log) {}

  void run() {
    SarekDevice &device = program.device;
    if (device.backend.launch_parts &&
        !std::ranges::equal(size.grid, device.info.max_grid_dims,
                            std::less_equal()))
      return runPartsTogether();
    StackArray<uint64_t> slots(signature.slots.size());
    forEachPart([&] {
      SarekDispatch part = describePart(slots.data());
      check(device.backend.launch(device.handle, program.kernel, &part));
    });
  }

private:
  template <typename Visit>
  void forEachPart(Visit visit) {
    const int32_t *most = program.device.info.max_grid_dims;
    for (base[2] = 0; base[2] < size.grid[2]; base[2] += most[2])
      for (base[1] = 0; base[1] < size.grid[1]; base[1] += most[1])
        for (base[0] = 0; base[0] < size.grid[0]; base[0] += most[0])
          visit();
  }

  void runPartsTogether() {
    constexpr size_t kMostParts = 32;
    size_t width = signature.slots.size(), count = 0;
    std::array<SarekDispatch, kMostParts> parts;
    std::vector<uint64_t> slots(kMostParts * width);
    SarekDevice &device = program.device;
    auto flush = [&] {
      check(device.backend.launch_parts(device.handle, program.kernel,
                                        parts.data(), count));
      count = 0;
    };
    forEachPart([&] {
      if (count == kMostParts)
        flush();
      parts[count] = describePart(slots.data() + count * width);
      ++count;
    });
    flush();
  }

  /// Fills `slots` for the part at `base`.
  SarekDispatch describePart(uint64_t *slots) const {
    for (size_t i = 0; i < signature.slots.size(); ++i)
      slots[i] = fill(signature.slots[i]);
    SarekDispatch part{.slots = slots, .slot_count = signature.slots.size()};
    for (size_t axis = 0; axis < 3; ++axis) {
      part.grid[axis] = static_cast<int32_t>(
          std::min<int64_t>(size.grid[axis] - base[axis],
                            program.device.info.max_grid_dims[axis]));
      part.block[axis] = static_cast<int32_t>(size.block[axis]);
    }
    return part;
  }

  uint64_t fill(const abi::Slot &slot) const {
    switch (slot.kind) {
    case abi::SlotKind::GridSize:
      return size.grid[slot.detail];
    case abi::SlotKind::GridBase:
      return base[slot.detail];
    case abi::SlotKind::Log:
      return log;
    case abi::SlotKind::KernelId:
      return program.writer.id;
    default:
      return fillFrom(slot, arguments[slot.parameter]);
    }
  }

  uint64_t fillFrom(const abi::Slot &slot,
                    const SarekArgument &argument) const {
    auto axis = static_cast<int32_t>(slot.detail);
    if (slot.kind == abi::SlotKind::Data)
      return argument.buffer->address + argument.offset;
    if (slot.kind == abi::SlotKind::Size)
      return argument.shape[axis];
    if (slot.kind == abi::SlotKind::Stride)
      return signature.parameters[slot.parameter].strides
                 ? getStride(argument, axis)
                 : getDenseStride(argument, axis);
    uint64_t word = 0;
    std::memcpy(&word, static_cast<const char *>(argument.value) + slot.detail,
                slot.bytes);
    return word;
  }

  const SarekProgram &program;
  const abi::Signature &signature;
  const SarekLaunchSize &size;
  const SarekArgument *arguments;
  uint64_t log;
  /// The first block of the part that is being dispatched.
  std::array<int64_t, 3> base{};
};
} // namespace

/// Never zero, which in a log means no kernel.
static uint32_t takeProgramId() {
  static std::atomic<uint64_t> loaded = 0;
  return 1 + loaded++ % std::numeric_limits<uint32_t>::max();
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
    return {slot.bytes, false};
  default:
    return {sizeof(int32_t), false};
  }
}

static void loadKernel(SarekProgram &program, const void *code, size_t size) {
  const abi::Signature &signature = *program.writer.signature;
  std::vector<SarekSlot> slots(signature.slots.size());
  std::ranges::transform(signature.slots, slots.begin(), describe);
  SarekCode image{.entry = signature.entry.c_str(),
                  .data = code,
                  .size = size,
                  .scratch_bytes = signature.scratchBytes,
                  .slots = slots.data(),
                  .slot_count = slots.size()};
  if (signature.block)
    std::ranges::copy(*signature.block, image.block);
  SarekDevice &device = program.device;
  check(device.backend.load(device.handle, &image, &program.kernel));
}

SarekError *sarekProgramLoad(SarekDevice *device, const char *signature,
                             const void *code, size_t size,
                             SarekProgram **program) {
  return guard([&] {
    require(program, "program") = nullptr;
    require(static_cast<const char *>(code), "code");
    auto kernel = std::make_shared<abi::Signature>(parseSignature(signature));
    checkSharedMemory(*kernel, require(device, "device"));
    bool usesLog = std::ranges::count(kernel->slots, abi::SlotKind::Log,
                                      &abi::Slot::kind) != 0;
    std::unique_ptr<SarekProgram> made(
        new SarekProgram{*device, {takeProgramId(), kernel}, usesLog});
    loadKernel(*made, code, size);
    *program = made.release();
  });
}

void sarekProgramFree(SarekProgram *program) {
  if (program)
    program->device.backend.unload(program->device.handle, program->kernel);
  delete program;
}

SarekError *sarekProgramLaunch(SarekProgram *program,
                               const SarekLaunchSize *size,
                               const SarekArgument *arguments, size_t count) {
  return guard([&] {
    SarekDevice &device = require(program, "program").device;
    SarekLaunchSize resolved = require(size, "size");
    checkArguments(*program->writer.signature, device, arguments, count);
    checkSize(*program->writer.signature, device, resolved);
    if (hasZero(resolved.grid))
      return;
    auto launch = [&](uint64_t log) {
      Launch(*program, resolved, arguments, log).run();
    };
    if (program->usesLog)
      device.log.launchWith(program->writer, launch);
    else
      launch(0);
  });
}
