// Finds a call's specialization, device and size, and hands it to the engine.

#include "Call.h"

#include <algorithm>
#include <bit>

namespace sarek::python {

/// Turns a count of threads into a grid and a block. The blocks are few, since
/// each one is compiled anew.
static SarekLaunchSize cover(const int64_t (&threads)[3],
                             const int32_t (&fixed)[3],
                             const SarekDeviceInfo &device) {
  SarekLaunchSize size{{}, {fixed[0], fixed[1], fixed[2]}};
  if (fixed[0] == 0) {
    auto atMost = [](int64_t count, int64_t limit) -> int64_t {
      return std::bit_ceil<uint64_t>(std::clamp<int64_t>(count, 1, limit));
    };
    int64_t left =
        std::bit_floor<uint32_t>(std::min(256, device.max_threads_per_block));
    // A warp's worth of x comes first, and x takes whatever y and z leave.
    int64_t x = atMost(threads[0], std::min<int64_t>(32, left));
    size.block[1] = atMost(threads[1], left / x);
    left /= size.block[1];
    size.block[2] = atMost(
        threads[2], std::min<int64_t>(left / x, std::bit_floor<uint32_t>(
                                                    device.max_block_dims[2])));
    size.block[0] = left / size.block[2];
  }
  for (int axis = 0; axis < 3; ++axis)
    size.grid[axis] = threads[axis] / size.block[axis] +
                      (threads[axis] % size.block[axis] != 0);
  return size;
}

static Home findHome(const Specialization &specialization,
                     std::span<const Operand> operands) {
  SarekDevice *own = sarekModuleDevice(specialization.module.get());
  Home home{own, own != nullptr};
  for (const Operand &operand : operands) {
    if (operand.memory == MemoryKind::Cuda)
      return {operand.device, true};
    if (!home.device)
      home.device = operand.device;
  }
  return home;
}

/// The call on one device.
struct Call::Attempt {
  Attempt(SarekDevice *device, const SarekLaunchSize &size)
      : device(device), size(size), staging(device) {}

  SarekDevice *device;
  SarekLaunchSize size;
  SmallVector<SarekArgument> arguments;
  SmallVector<std::string> values;
  Staging staging;
};

nb::object Call::specialize(Arguments bound) {
  kernel.read(bound, operands);
  return kernel.specialize(operands);
}

Call::Call(const Launch &launch, Arguments bound)
    : launch(launch), kernel(launch.getKernel()), held(specialize(bound)),
      specialization(*nb::inst_ptr<Specialization>(held)),
      scope(launch.stream.get()), home(findHome(specialization, operands)),
      description(specialization.describe(operands)) {}

SarekLaunchSize Call::getSize(const SarekDevice *device) const {
  return launch.countsThreads ? cover(launch.size.grid, description.block,
                                      *sarekDeviceInfo(device))
                              : launch.size;
}

SarekLaunchSize Call::getSize() const {
  return getSize(scope.getDevice(home.device));
}

void Call::stage(Attempt &attempt) {
  size_t count = specialization.parameters.size();
  if (count != description.parameter_count)
    refuse("kernel '" + kernel.name + "': expected " +
           std::to_string(description.parameter_count) + " arguments, found " +
           std::to_string(count));
  // Staging and the engine keep pointers into these.
  attempt.arguments.reserve(count);
  attempt.values.reserve(count);
  for (size_t i = 0; i < count; ++i) {
    const Specialization::Parameter &parameter = specialization.parameters[i];
    Operand &operand = operands[parameter.position];
    SarekArgument &argument = attempt.arguments.emplace_back();
    kernel.forArgument(parameter.position, [&] {
      if (!parameter.type)
        return attempt.staging.add(operand, argument, description.read[i],
                                   description.written[i]);
      std::string &bytes = attempt.values.emplace_back(
          packValue(operand, parameter.type, specialization.signless));
      argument = {.type = parameter.type, .value = bytes.data()};
    });
  }
}

template <typename Work>
void Call::perform(Work work) {
  place(scope, home, specialization.detour, [&](SarekDevice *device) {
    Attempt attempt(device, getSize(device));
    stage(attempt);
    try {
      work(attempt);
    } catch (const cxx::Error &failure) {
      // The engine counts its own parameters; the user is told Python's names.
      int32_t index = sarekErrorArgument(failure.get());
      if (failure.code() != SAREK_ERROR_ARGUMENT || index < 0 ||
          index >= std::ssize(specialization.parameters))
        throw;
      kernel.refuseArgument(specialization.parameters[index].position,
                            abi::concat("expected ", failure.expected(),
                                        ", found ", failure.found()));
    }
  });
}

void Call::run() {
  // The GIL guards it.
  static uint64_t launches = 0;
  kernel.admit(operands);
  specialization.launchNumber = ++launches;
  perform([&](Attempt &on) {
    on.staging.launch([&] {
      if (SarekPipeline *pipeline = specialization.pipeline.get())
        check(sarekPipelineRun(pipeline, on.device, on.arguments.data(),
                               on.arguments.size()));
      else
        check(sarekKernelLaunch(specialization.kernel, on.device, &on.size,
                                on.arguments.data(), on.arguments.size()));
    });
  });
}

void Call::compile() {
  perform([&](Attempt &on) {
    on.staging.inspect([&] {
      check(sarekKernelPrepare(specialization.kernel, on.device, &on.size,
                               on.arguments.data(), on.arguments.size()));
    });
  });
}

nb::bytes Call::show(SarekFormat format) {
  SarekOutput *output = nullptr;
  // Another back end's refusal says nothing of the device.
  home.isFixed |= format != 0;
  perform([&](Attempt &on) {
    on.staging.inspect([&] {
      if (SarekPipeline *pipeline = specialization.pipeline.get())
        check(sarekPipelineExplain(pipeline, on.device, on.arguments.data(),
                                   on.arguments.size(), &output));
      else
        check(sarekKernelShow(specialization.kernel, on.device, &on.size,
                              on.arguments.data(), on.arguments.size(), format,
                              &output));
    });
  });
  return takeOutput(output);
}

} // namespace sarek::python
