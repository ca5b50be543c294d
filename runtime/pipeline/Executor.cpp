// Gives a schedule's temporaries their memory, and starts or replays it.

#include "sarek-pipeline/Executor.h"
#include "sarek-runtime/Checks.h"
#include "sarek-runtime/Graph.h"

#include <algorithm>

namespace sarek::pipeline {

/// Enough for a program that alternates between a few sets of arrays.
static constexpr size_t kRemembered = 8;
/// A graph of one launch saves nothing, and a huge one is slow to make.
static constexpr size_t kMinReplayed = 2, kMaxReplayed = 4096;

struct Executor::Recording {
  ~Recording() { sarekGraphFree(graph); }

  std::vector<SarekProgram *> programs;
  /// With their blocks completed.
  std::vector<SarekLaunchSize> sizes;
  SarekGraph *graph = nullptr;
};

/// A schedule with memory. The buffers go back to the device's pool at once,
/// which hands them out again in stream order.
class Executor::Call {
public:
  Call(SarekDevice *device, const Schedule &schedule)
      : device(device), schedule(schedule) {}
  Call(const Call &) = delete;
  ~Call() {
    // So that the next call gets each buffer for the same temporaries.
    for (size_t i = buffers.size(); i-- > 0;)
      sarekBufferFree(buffers[i]);
  }

  Error allocate() {
    Placement placement(schedule);
    for (int64_t bytes : placement.bufferSizes)
      if (Error error =
              sarekBufferCreate(device, bytes, &buffers.emplace_back()))
        return error;
    for (const Step &step : schedule.steps) {
      for (const Operand &operand : step.operands) {
        arguments.push_back(operand.view());
        if (operand.temp >= 0)
          arguments.back().buffer =
              buffers[placement.bufferOfTemp[operand.temp]];
      }
    }
    const SarekArgument *next = arguments.data();
    for (const Step &step : schedule.steps) {
      launches.push_back({nullptr, step.size, next, step.operands.size()});
      next += step.operands.size();
    }
    return nullptr;
  }

  /// Equal for calls that the device cannot tell apart.
  std::string getKey() const {
    std::string key;
    auto add = [&]<typename... Plain>(const Plain &...values) {
      (key.append(reinterpret_cast<const char *>(&values), sizeof(Plain)), ...);
    };
    add(device);
    const SarekArgument *argument = arguments.data();
    for (const Step &step : schedule.steps) {
      add(step.kernel, step.size, step.operands.size());
      for (const Operand &operand : step.operands) {
        add(operand.type, operand.shape.size());
        if (argument->buffer)
          add(sarekBufferAddress(argument->buffer) + argument->offset);
        for (size_t axis = 0; axis < operand.shape.size(); ++axis)
          add(operand.shape[axis], operand.strides[axis]);
        key += operand.value;
        ++argument;
      }
    }
    return key;
  }

  Arguments getArguments(size_t step) const {
    return {launches[step].arguments, launches[step].count};
  }

  void adopt(const Recording &recording) {
    for (size_t i = 0; i < launches.size(); ++i) {
      launches[i].program = recording.programs[i];
      launches[i].size = recording.sizes[i];
    }
  }

  std::vector<SarekGraphLaunch> launches;

private:
  SarekDevice *device;
  const Schedule &schedule;
  std::vector<SarekBuffer *> buffers;
  std::vector<SarekArgument> arguments;
};

bool Executor::recall(const std::string &key,
                      std::shared_ptr<Recording> &recording) {
  std::scoped_lock lock(mutex);
  auto found = std::ranges::find(
      recent, key, [](const auto &entry) -> auto & { return entry.first; });
  if (found == recent.end())
    return false;
  recent.splice(recent.begin(), recent, found);
  recording = found->second;
  return true;
}

void Executor::remember(const std::string &key,
                        std::shared_ptr<Recording> recording) {
  std::scoped_lock lock(mutex);
  recent.remove_if([&](const auto &entry) { return entry.first == key; });
  recent.emplace_front(key, std::move(recording));
  if (recent.size() > kRemembered)
    recent.pop_back();
}

void Executor::forget() {
  std::scoped_lock lock(mutex);
  recent.clear();
}

Error Executor::run(SarekDevice *device, const Schedule &schedule,
                    bool &started) {
  started = false;
  Call call(device, schedule);
  if (Error error = call.allocate())
    return error;
  size_t count = schedule.steps.size();
  std::string key;
  std::shared_ptr<Recording> recording;
  bool repeats = false;
  if (count >= kMinReplayed && count <= kMaxReplayed) {
    key = call.getKey();
    repeats = recall(key, recording);
  }

  if (!recording) {
    recording = std::make_shared<Recording>();
    for (size_t i = 0; i < count; ++i)
      if (Error error = launcher.prepare(
              schedule.steps[i].kernel, device,
              recording->sizes.emplace_back(schedule.steps[i].size),
              call.getArguments(i), recording->programs.emplace_back()))
        return error;
    call.adopt(*recording);
    if (repeats && std::ranges::count(recording->programs, nullptr) == 0) {
      if (Error error = sarekGraphCreate(device, call.launches.data(), count,
                                         &recording->graph))
        return error;
      remember(key, recording);
    } else if (!repeats && !key.empty()) {
      remember(key, nullptr);
    }
  }

  started = true;
  if (recording->graph) {
    ++replays;
    call.adopt(*recording);
    return sarekGraphReplayWith(recording->graph, call.launches.data(), count);
  }
  for (size_t i = 0; i < count; ++i)
    if (Error error =
            launcher.launch(schedule.steps[i].kernel, device,
                            recording->sizes[i], call.getArguments(i)))
      return error;
  return nullptr;
}

Error Parameters::load(const abi::Signature &given) {
  SarekSignature *parsed = nullptr;
  Error error = sarekSignatureParse(abi::toJson(given).c_str(), &parsed);
  signature = std::shared_ptr<SarekSignature>(parsed, sarekSignatureFree);
  return error;
}

Error Parameters::read(SarekDevice *device, Arguments arguments,
                       std::vector<Operand> &operands) const {
  SarekLaunchSize size{{1, 1, 1}, {1, 1, 1}};
  if (Error error =
          sarekCheckLaunch(static_cast<SarekSignature *>(signature.get()),
                           device, &size, arguments.data(), arguments.size()))
    return error;
  for (const SarekArgument &argument : arguments)
    operands.emplace_back(argument);
  return nullptr;
}

} // namespace sarek::pipeline
