// Checks a trace, cuts it into runs that can be fused, and caches the results.

#include "TraceRunner.h"
#include "Engine/SourceKernel.h"
#include "sarek-runtime/Profile.h"

#include <list>

namespace sarek::engine {

using pipeline::Operand;
using pipeline::Schedule;
using pipeline::Step;

/// A long trace is fused in pieces, whose patterns tend to repeat.
static constexpr size_t kMaxRun = 256;
/// Bounds the memory of a program whose traces keep changing.
static constexpr size_t kMaxPatterns = 64;

/// Makes every check that the launches would meet, were they run as written.
static Error read(SarekDevice *device, const SarekTrace &trace,
                  Schedule &written) {
  DenseMap<SarekBuffer *, int64_t> temps;
  for (SarekBuffer *buffer : ArrayRef(trace.temps, trace.temp_count))
    if (buffer && temps.try_emplace(buffer, temps.size()).second)
      written.temps.push_back(static_cast<int64_t>(sarekBufferSize(buffer)));
  written.steps.reserve(trace.launch_count);
  for (const SarekTraceLaunch &launch :
       ArrayRef(trace.launches, trace.launch_count)) {
    auto *kernel = reinterpret_cast<Kernel *>(launch.kernel);
    if (!kernel || (!launch.arguments && launch.count != 0))
      return makeError(SAREK_ERROR_ARGUMENT, "a trace holds a null pointer");
    Request request{
        Intent::Check, device, launch.size, {launch.arguments, launch.count}};
    if (Error error = kernel->dispatch(request))
      return error;
    Step &step = written.steps.emplace_back(kernel, request.size);
    step.operands.reserve(launch.count);
    for (const SarekArgument &argument : request.arguments) {
      Operand &operand = step.operands.emplace_back(argument);
      if (auto temp = temps.find(argument.buffer); temp != temps.end()) {
        operand.buffer = nullptr;
        operand.temp = temp->second;
      }
    }
  }
  return nullptr;
}

/// Why the step's kernel cannot be part of a pipeline op, or null.
static const char *findReasonNotToFuse(const Step &step) {
  auto *kernel = static_cast<Kernel *>(step.kernel);
  if (!kernel->isSource())
    return "is compiled already";
  return nullptr;
}

Error TraceRunner::fuse(const Schedule &written, Lookup lookUp,
                        Observer observer, Schedule &fused) {
  ArrayRef<Step> steps = written.steps;
  SmallVector<std::pair<size_t, size_t>> lifetimes(written.temps.size(),
                                                   {steps.size(), 0});
  for (auto [i, step] : llvm::enumerate(steps))
    for (const Operand &operand : step.operands)
      if (operand.temp >= 0)
        lifetimes[operand.temp] = {std::min(lifetimes[operand.temp].first, i),
                                   i};

  fused.temps = written.temps;
  for (size_t first = 0, end = 0; first < steps.size(); first = end) {
    while (end < steps.size() && end - first < kMaxRun &&
           !findReasonNotToFuse(steps[end]))
      ++end;
    end = std::max(end, first + 1);
    ArrayRef<Step> run = steps.slice(first, end - first);
    auto isShared = [&](int64_t temp) {
      return lifetimes[temp].first < first || lifetimes[temp].second >= end;
    };
    std::vector<Operand> arguments;
    const CompiledPipeline *compiled =
        run.size() > 1 ? lookUp(findPattern(run, isShared, arguments), first)
                       : nullptr;
    size_t before = fused.steps.size();
    if (!compiled || compiled->fusedKernels.empty())
      llvm::append_range(fused.steps, run);
    else if (Error error = evaluate(compiled->program, compiled->kernels,
                                    std::move(arguments), fused))
      return error;
    if (compiled)
      observer(*compiled, ArrayRef(fused.steps).drop_front(before));
  }
  return nullptr;
}

/// The launches have passed their checks, so they can run without fusion.
static std::string giveUp(Error error) {
  std::string text = std::string("cannot fuse: ") + sarekErrorMessage(error);
  sarekErrorFree(error);
  sarekDebugLog(SAREK_DEBUG_KERNEL, text.c_str());
  return text + "\n";
}

const CompiledPipeline *TraceRunner::getFused(TracePattern pattern) {
  std::scoped_lock lock(mutex);
  auto found = cache.find(pattern);
  if (found == cache.end()) {
    double start = sarekProfileNow();
    FusedPattern fused;
    if (Error error = fusePattern(pattern, {}, fused)) {
      giveUp(error);
      fused = {};
    }
    sarekProfileAddSpan("fuse", start);
    found = cache.emplace(std::move(pattern), std::move(fused)).first;
    ++runner.fusions;
    isFull = cache.size() > kMaxPatterns;
  }
  return found->second.module ? &found->second.compiled : nullptr;
}

Error TraceRunner::run(SarekDevice *device, const SarekTrace &trace) {
  if (isFull.exchange(false)) {
    std::unique_lock alone(inUse);
    runner.forgetLaunches();
    cache.clear();
  }
  std::shared_lock shared(inUse);
  Schedule written;
  if (Error error = read(device, trace, written))
    return error;
  return runner.run(device, !runner.findReasonNotToFuse(device),
                    [&](bool fuses, Schedule &result) {
                      if (fuses)
                        return fuse(
                            written,
                            [&](TracePattern pattern, size_t) {
                              return getFused(std::move(pattern));
                            },
                            [](auto &&...) {}, result);
                      result = std::move(written);
                      return Error();
                    });
}

static std::vector<std::string> nameArrays(const TracePattern &pattern,
                                           const SarekTraceLaunch *launches) {
  std::vector<std::string> names(pattern.arrays.size());
  for (const TracePattern::Launch &launch : pattern.launches) {
    for (auto [i, input] : llvm::enumerate(launch.inputs))
      if (input.kind == TracePattern::Input::Array &&
          names[input.position].empty())
        names[input.position] = launches->names && launches->names[i]
                                    ? launches->names[i]
                                    : "array " + std::to_string(input.position);
    ++launches;
  }
  return names;
}

Error TraceRunner::explain(SarekDevice *device, const SarekTrace &trace,
                           std::string &text) {
  Schedule written, fused;
  if (Error error = read(device, trace, written))
    return error;
  if (const char *reason = runner.findReasonNotToFuse(device)) {
    text = reason + ("\n" + Runner::describe(written));
    return nullptr;
  }
  DenseSet<void *> seen;
  for (const Step &step : written.steps)
    if (const char *reason = findReasonNotToFuse(step);
        reason && seen.insert(step.kernel).second)
      text += "'" + static_cast<Kernel *>(step.kernel)->getName() +
              "' stays apart: it " + reason + "\n";
  // These are made anew, as the cached pipelines know no names of arrays.
  std::list<FusedPattern> made;
  auto fuseAnew = [&](const TracePattern &pattern,
                      size_t first) -> const CompiledPipeline * {
    Error error =
        fusePattern(pattern, nameArrays(pattern, trace.launches + first),
                    made.emplace_back());
    text += error ? giveUp(error) : "";
    return error ? nullptr : &made.back().compiled;
  };
  auto observe = [&](const CompiledPipeline &compiled, ArrayRef<Step> steps) {
    text += explainFusion(compiled, steps);
  };
  if (Error error = fuse(written, fuseAnew, observe, fused))
    return error;
  text += Runner::describe(fused);
  return nullptr;
}

} // namespace sarek::engine
