// Runs schedules on the engine's kernels.

#include "Runner.h"
#include "sarek-abi/Text.h"
#include "sarek-runtime/Profile.h"

namespace sarek::engine {

using pipeline::Arguments;
using pipeline::Schedule;

Error applyEnvironment(SarekFusion &fusion) {
  if (fusion < SAREK_FUSION_DEFAULT || fusion > SAREK_FUSION_ALWAYS)
    return makeError(SAREK_ERROR_ARGUMENT, "that is no kind of fusion");
  const char *variable = std::getenv("SAREK_FUSE");
  StringRef setting = variable ? variable : "";
  if (!llvm::is_contained({"", "0", "1"}, setting))
    return makeError(SAREK_ERROR_ARGUMENT,
                     "SAREK_FUSE must be 0 or 1, not '" + setting + "'");
  if (fusion == SAREK_FUSION_DEFAULT && setting == "0")
    fusion = SAREK_FUSION_OFF;
  return nullptr;
}

static Error prepare(void *kernel, SarekDevice *device, SarekLaunchSize &size,
                     Arguments arguments, SarekProgram *&program) {
  Request request{
      Intent::Peek, device, size, {arguments.data(), arguments.size()}};
  Error error = static_cast<Kernel *>(kernel)->dispatch(request);
  size = request.size;
  program = request.program;
  return error;
}

static Error launch(void *kernel, SarekDevice *device,
                    const SarekLaunchSize &size, Arguments arguments) {
  Request request{
      Intent::Launch, device, size, {arguments.data(), arguments.size()}};
  return static_cast<Kernel *>(kernel)->dispatch(request);
}

Runner::Runner(SarekFusion fusion)
    : fusion(fusion), executor({prepare, launch}) {}

const char *Runner::findReasonNotToFuse(const SarekDevice *device) const {
  if (fusion == SAREK_FUSION_OFF)
    return "fusion is switched off";
  if (fusion == SAREK_FUSION_DEFAULT &&
      StringRef(sarekDeviceInfo(device)->backend) == "interpreter")
    return "the interpreter runs launches as they are written";
  return nullptr;
}

Error Runner::run(SarekDevice *device, bool fused, Scheduler schedule) {
  ++calls;
  bool started = false;
  auto start = [&](const Schedule &steps) {
    Error error = executor.run(device, steps, started);
    launches += started ? steps.steps.size() : 0;
    return error;
  };
  Schedule first;
  if (Error error = schedule(fused, first))
    return error;
  if (!fused)
    return start(first);

  std::vector<const void *> kernels{device};
  for (const pipeline::Step &step : first.steps)
    kernels.push_back(step.kernel);
  std::string problem;
  if (std::unique_lock lock(mutex); kernels != refused) {
    lock.unlock();
    Error error = start(first);
    if (!error || started)
      return error;
    problem = sarekErrorMessage(error);
    sarekErrorFree(error);
  }
  // If the fault is the user's, this reports it in the user's terms.
  Schedule second;
  if (Error error = schedule(false, second))
    return error;
  if (Error error = start(second))
    return error;
  ++refusals;
  if (!problem.empty())
    sarekDebugLog(SAREK_DEBUG_KERNEL, ("running unfused: " + problem).c_str());
  std::scoped_lock lock(mutex);
  refused = kernels;
  return nullptr;
}

std::string Runner::describe(const Schedule &schedule) {
  constexpr size_t kMostListed = 32;
  size_t count = schedule.steps.size();
  std::string text = abi::concat("this call makes ", count,
                                 count == 1 ? " launch" : " launches");
  for (auto [i, step] :
       llvm::enumerate(ArrayRef(schedule.steps).take_front(kMostListed)))
    text +=
        (i == 0 ? ": " : ", ") + static_cast<Kernel *>(step.kernel)->getName();
  if (count > kMostListed)
    text += ", ...";
  pipeline::Placement placement(schedule);
  size_t temps =
      placement.bufferOfTemp.size() - llvm::count(placement.bufferOfTemp, -1);
  if (temps != 0)
    text += abi::concat("\n", temps,
                        temps == 1 ? " temporary takes " : " temporaries take ",
                        llvm::sum_of(placement.bufferSizes), " bytes in ",
                        abi::counted(placement.bufferSizes.size(), "buffer"));
  return text + "\n";
}

SarekPipelineStatistics Runner::getStatistics() const {
  return {calls, launches, fusions, executor.replays, refusals};
}

std::string explainFusion(const CompiledPipeline &fused,
                          ArrayRef<pipeline::Step> steps) {
  bool isUsed = llvm::any_of(steps, [&](const pipeline::Step &step) {
    return llvm::is_contained(fused.fusedKernels, step.kernel);
  });
  if (isUsed || steps.empty() || fused.fusedKernels.empty())
    return fused.remarks;
  return fused.remarks + "but these arguments overlap, or a size is out of "
                         "range, so the launches run as they are written\n";
}

} // namespace sarek::engine
