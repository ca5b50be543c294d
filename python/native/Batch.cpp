// Records launches, finds their temporaries, and hands them to the engine.

#include "Batch.h"
#include "DlPack.h"
#include "Staging.h"

#include <algorithm>
#include <nanobind/stl/string.h>

namespace sarek::python {

bool Batch::belongsTo(const Scope *other) const {
  static const Scope outside;
  const Scope &a = scope ? *scope : outside, &b = other ? *other : outside;
  return a.device == b.device && a.streams == b.streams &&
         a.profile == b.profile;
}

Batch::Array &Batch::findArray(const Operand &operand, Kernel &kernel,
                               size_t position) {
  const Vector *vector = operand.vector;
  // A proxy must not be held: it would keep its temporary alive.
  nb::object object =
      operand.isProxy ? getProxied(operand.given) : nb::borrow(operand.given);
  const void *owner = object.ptr();
  if (vector)
    owner = vector->storage.get();
  for (auto [each, end] = arraysByOwner.equal_range(owner); each != end;
       ++each) {
    Array &known = *each->second;
    const Operand &old = known.operand;
    if (old.type == operand.type && old.data == operand.data &&
        old.whyUnwritable == operand.whyUnwritable &&
        (!vector || known.vector.offset == vector->offset) &&
        std::ranges::equal(old.layout.shape, operand.layout.shape) &&
        std::ranges::equal(old.layout.strides, operand.layout.strides))
      return known;
  }
  Array &array = arrays.emplace_back(
      Array{.operand = operand, .kernel = &kernel, .position = position});
  if (!vector || vector->storage->temporary < 0)
    array.held = std::move(object);
  array.operand.given = array.held;
  if (vector) {
    array.vector = *vector;
    array.operand.vector = &array.vector;
  }
  arraysByOwner.emplace(owner, &array);
  return array;
}

void Batch::add(nb::handle kernelObject, nb::handle specializationObject,
                const SarekLaunchSize &size,
                std::span<const Operand> operands) {
  Kernel &kernel = *nb::inst_ptr<Kernel>(kernelObject);
  auto &specialization = *nb::inst_ptr<Specialization>(specializationObject);
  const SarekKernelDescription &description = specialization.describe(operands);
  Step step{nb::borrow(kernelObject), nb::borrow(specializationObject), size};
  // The function may catch a refusal, so those come before any array is noted.
  for (auto [position, type] : specialization.parameters) {
    const Operand &operand = operands[position];
    bool written = description.written[step.arguments.size()];
    SarekArgument &argument = step.arguments.emplace_back();
    kernel.forArgument(position, [&, type = type] {
      if (!type)
        return checkWritable(operand, written);
      values.push_back(packValue(operand, type, specialization.signless));
      argument = {.type = type, .value = values.back().data()};
    });
  }
  for (auto [position, type] : specialization.parameters) {
    size_t i = step.arrays.size();
    Array *array =
        type ? nullptr : &findArray(operands[position], kernel, position);
    step.arrays.push_back(array);
    if (!array)
      continue;
    if (const Operand &operand = operands[position];
        operand.memory == MemoryKind::Cuda &&
        !operand.producer->getStream.is_none())
      foreignStreams.insert(nb::cast<uintptr_t>(
          operand.producer->getStream(sarekDeviceInfo(operand.device)->index)));
    array->read |= description.read[i];
    if (!description.written[i])
      continue;
    if (array->vector.storage)
      ++array->vector.storage->version;
    if (!std::exchange(array->written, true))
      std::tie(array->kernel, array->position) = std::pair(&kernel, position);
  }
  steps.push_back(std::move(step));
}

bool Batch::precedes(const Span &span, bool writes) const {
  return std::ranges::any_of(arrays, [&](const Array &array) {
    // A running batch changes its operands, but not its vectors.
    return (writes || array.written) &&
           span.overlaps(array.vector.storage ? getSpan(array.vector)
                                              : getSpan(array.operand));
  });
}

bool Batch::writesHostMemory() const {
  return std::ranges::any_of(arrays, [](const Array &array) {
    const Storage *storage = array.vector.storage.get();
    return array.written &&
           (storage ? storage->exports != 0
                    : array.operand.memory == MemoryKind::Host);
  });
}

/// The vectors that have no contents yet, and that nothing else can read later.
std::vector<SarekBuffer *> Batch::findTemps() const {
  std::vector<SarekBuffer *> temps;
  for (const Array &array : arrays) {
    const std::shared_ptr<Storage> &storage = array.vector.storage;
    if (storage && storage->isBlank &&
        std::cmp_equal(storage.use_count(), arraysByOwner.count(storage.get())))
      temps.push_back(sarekVectorArgument(storage->handle.get()).buffer);
  }
  return temps;
}

Home Batch::findHome() const {
  Home home;
  for (const Step &step : steps)
    if (!home.device)
      home.device = sarekModuleDevice(
          nb::inst_ptr<Specialization>(step.specialization)->module.get());
  home.isFixed = home.device != nullptr;
  for (const Array &array : arrays) {
    const Operand &operand = array.operand;
    if (operand.memory == MemoryKind::Cuda)
      return {operand.device, true};
    if (!home.device && operand.vector && !operand.vector->storage->isBlank)
      home.device = operand.device;
  }
  return home;
}

std::set<SarekKernel *> Batch::getKernels() const {
  std::set<SarekKernel *> kernels;
  for (const Step &step : steps)
    kernels.insert(nb::inst_ptr<Specialization>(step.specialization)->kernel);
  return kernels;
}

void Batch::submit(TraceCache &cache, SarekOutput **output) {
  if (steps.empty())
    return;
  std::vector<SarekBuffer *> temps = findTemps();
  ActiveScope active(nullptr, scope);
  Detour detour;
  if (!cache.detours.empty())
    if (auto found = cache.detours.find(getKernels());
        found != cache.detours.end())
      detour = found->second;
  place(active, findHome(), detour,
        [&](SarekDevice *device) { submitTo(device, temps, cache, output); });
  if (detour.to)
    cache.detours[getKernels()] = detour;
}

void Batch::submitTo(SarekDevice *device,
                     const std::vector<SarekBuffer *> &temps, TraceCache &cache,
                     SarekOutput **output) {
  Staging staging(device);
  for (Array &array : arrays)
    array.kernel->forArgument(array.position, [&] {
      staging.add(array.operand, array.argument, array.read, array.written);
    });
  for (uintptr_t stream : foreignStreams)
    staging.follow(stream);
  std::vector<SarekTraceLaunch> list;
  for (Step &step : steps) {
    auto &specialization = *nb::inst_ptr<Specialization>(step.specialization);
    cache.modules.insert(specialization.module);
    if (output && step.names.empty())
      for (const Array *array : step.arrays)
        step.names.push_back(array ? array->name.c_str() : nullptr);
    list.push_back({specialization.kernel, step.size, step.arguments.data(),
                    step.arguments.size(), step.names.data()});
  }

  auto work = [&] {
    for (Step &step : steps)
      for (size_t i = 0; i < step.arrays.size(); ++i)
        if (step.arrays[i])
          step.arguments[i] = step.arrays[i]->argument;
    SarekTrace trace{list.data(), list.size(), temps.data(), temps.size()};
    if (output)
      check(sarekTraceExplain(cache.runner.get(), device, &trace, output));
    else
      check(sarekTraceRun(cache.runner.get(), device, &trace));
  };
  if (output)
    staging.inspect(work);
  else
    staging.launch(work);
}

void Batch::run(TraceCache &cache) { submit(cache, nullptr); }

std::string Batch::explain(TraceCache &cache, nb::handle getName) {
  for (Array &array : arrays)
    array.name =
        array.held.is_valid()
            ? nb::cast<std::string>(getName(array.held))
            : "temporary " + std::to_string(array.vector.storage->temporary);
  SarekOutput *output = nullptr;
  submit(cache, &output);
  if (!output)
    return "";
  nb::bytes text = takeOutput(output);
  return {text.c_str(), text.size()};
}

} // namespace sarek::python
