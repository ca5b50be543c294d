// Launches: brings their vectors, holds them to their facts, and starts them.

#include "core/Launch.h"
#include "core/Checks.h"
#include "core/Debug.h"
#include "core/Device.h"
#include "core/Profile.h"
#include "core/Types.h"

using namespace sarek;
using namespace sarek::runtime;

bool Launch::meetsPremise() const {
  const abi::Signature &signature = program->getSignature();
  auto ask = [&](abi::Prover &prover) {
    prover.update(signature, size.grid, size.block,
                  {operands, signature.parameters.size()});
    return prover.holdsAll();
  };
  if (program->areRegistersTaken.test_and_set(std::memory_order_acquire)) {
    abi::Prover own(signature.premise);
    return ask(own);
  }
  bool holds = ask(program->prover);
  program->areRegistersTaken.clear(std::memory_order_release);
  return holds;
}

void Launch::checkFacts() const {
  const abi::Signature &signature = program->getSignature();
  std::optional<abi::Breach> breach;
  if (!signature.facts.empty() || signature.grid)
    breach = abi::findBreach(signature, size.grid, size.block,
                             {operands, signature.parameters.size()});
  if (!breach && !signature.premise.claims.empty() && !meetsPremise())
    breach = abi::describeUnproved();
  if (breach)
    failMismatch(SAREK_ERROR_ARGUMENT, signature.name,
                 {breach->expected, breach->found, breach->parameter});
}

void Launch::start(SarekStream &stream) const {
  const std::string &name = program->getSignature().name;
  if (isDebugged(SAREK_DEBUG_EXECUTE)) [[unlikely]]
    debug(SAREK_DEBUG_EXECUTE, stream.device.id, ": launch '", name,
          "', grid (", abi::join(size.grid), "), block (",
          abi::join(size.block), "), stream ", stream.number);
  auto dispatch = [&](uint64_t log) {
    profile(
        stream,
        {.activity = SAREK_ACTIVITY_KERNEL, .name = name.c_str(), .size = size},
        [&] { Parts(*program, size, operands, log).launch(stream); });
  };
  if (program->usesLog)
    stream.device.log.launchWith({&program->writer, 1}, stream, dispatch);
  else
    dispatch(0);
}

void sarek::runtime::describeOperands(SarekDevice &device,
                                      std::span<const SarekArgument> arguments,
                                      abi::Operand *operands) {
  for (const SarekArgument &argument : arguments) {
    uint64_t address = 0;
    if (const SarekBuffer *buffer = argument.buffer)
      address = argument.offset +
                (buffer->storage ? buffer->storage->getVisibleAddress(device) +
                                       buffer->start
                                 : buffer->address);
    *operands++ = {argument.value, address, argument.shape, argument.strides};
  }
}

void Residency::collect(const Launch &launch) {
  const abi::Parameter *parameter =
      launch.program->getSignature().parameters.data();
  for (const SarekArgument &argument : launch.getArguments()) {
    bool isWritten = parameter++->written;
    const SarekBuffer *buffer = argument.buffer;
    if (!buffer)
      continue;
    if (!buffer->storage) {
      buffer->use(stream);
      continue;
    }
    hasVector = true;
    ByteRange range =
        getView(argument).getRange().at(buffer->start + argument.offset);
    // A kernel may write only part of an array, so the rest must be there.
    if (!range.empty())
      accesses.emplace_back(
          Access{buffer->storage.get(), range,
                 isWritten ? SAREK_ACCESS_WRITE : SAREK_ACCESS_READ});
  }
}

Residency::Residency(SarekStream &stream, std::span<const Launch> launches)
    : stream(stream) {
  size_t count = 0;
  for (const Launch &launch : launches)
    count += launch.getArguments().size();
  accesses.reserve(count);
  for (const Launch &launch : launches)
    collect(launch);
  if (!hasVector)
    return;
  std::ranges::sort(accesses, {}, &Access::storage);
  for (size_t i = 0; i < accesses.size(); ++i)
    if (i == 0 || accesses[i].storage != accesses[i - 1].storage)
      locks.emplace_back(accesses[i].storage->mutex);
  forEach(&Storage::prepare);

  for (const Launch &launch : launches) {
    abi::Operand *operand = launch.operands;
    for (const SarekArgument &argument : launch.getArguments()) {
      const SarekBuffer *buffer = argument.buffer;
      // An empty array lies in no copy, and every back end takes a zero.
      if (buffer && buffer->storage)
        operand->address = getView(argument).isEmpty() || buffer->size == 0
                               ? 0
                               : buffer->storage->getAddress(&stream.device) +
                                     buffer->start + argument.offset;
      ++operand;
    }
  }
}

SarekError *sarekProgramLaunch(SarekProgram *program,
                               const SarekLaunchSize *size,
                               const SarekArgument *arguments, size_t count) {
  return guard([&] {
    SarekDevice &device = require(program, "program").device;
    checkArguments(program->getSignature(), device, arguments, count);
    abi::SmallVector<abi::Operand, kInlineArguments> operands(count);
    Launch launch{program, require(size, "size"), arguments, operands.data()};
    checkSize(program->getSignature(), device, launch.size);
    if (isEmptyGrid(launch.size))
      return;
    describeOperands(device, {arguments, count}, launch.operands);
    SarekStream &stream = device.streams.getCurrent();
    Residency residency(stream, {&launch, 1});
    launch.checkFacts();
    residency.run([&] { launch.start(stream); });
  });
}

static void checkChoice(const SarekChoice &choice, const SarekDevice &device,
                        size_t count) {
  auto isForeign = [&](const auto *part) {
    return part && &part->device != &device;
  };
  if (isForeign(choice.program) || isForeign(choice.start) ||
      isForeign(choice.end) ||
      choice.program->getSignature().parameters.size() != count)
    fail(SAREK_ERROR_ARGUMENT, "kernel '", choice.program->getSignature().name,
         "': the choice must be of ", device.id, ", and take ",
         abi::counted(count, "argument"));
}

SarekError *sarekLaunchChosen(const SarekSignature *general,
                              SarekDevice *device, const SarekLaunchSize *size,
                              const SarekArgument *arguments, size_t count,
                              SarekChooser choose, void *user) {
  return guard([&] {
    const abi::Signature &signature = require(general, "general").value;
    checkSharedMemory(signature, require(device, "device"));
    checkArguments(signature, *device, arguments, count);
    abi::SmallVector<abi::Operand, kInlineArguments> operands(count);
    Launch launch{nullptr, require(size, "size"), arguments, operands.data()};
    checkSize(signature, *device, launch.size);
    describeOperands(*device, {arguments, count}, launch.operands);
    SarekChoice choice{};
    check(require(choose, "choose")(user, &launch.size, launch.operands,
                                    &choice));
    if (!choice.program)
      return;
    checkChoice(choice, *device, count);
    launch.program = choice.program;

    SarekStream &stream = device->streams.getCurrent();
    size_t launches = isEmptyGrid(launch.size) ? 0 : 1;
    Residency residency(stream, {&launch, launches});
    if (choice.start)
      choice.start->set(stream.mark());
    if (launches != 0)
      residency.run([&] { launch.start(stream); });
    if (choice.end)
      choice.end->set(stream.mark());
  });
}
