// Decides how long the launches of a pipeline may wait. They wait as long as
// nothing that could see their effects, or change their inputs, has happened.

#include "Trace.h"
#include "Batch.h"
#include "DlPack.h"

#include <algorithm>
#include <mutex>
#include <nanobind/stl/string.h>
#include <optional>
#include <thread>

namespace sarek::python {

/// Bounds the memory of a pipeline whose kernels keep changing.
static constexpr size_t kMaxModules = 512;

namespace {
struct Runner {
  explicit Runner(int fusion) : fusion(static_cast<SarekFusion>(fusion)) {}

  std::shared_ptr<TraceCache> getCache() {
    if (!cache || cache->modules.size() > kMaxModules) {
      auto *made = produce<SarekTraceRunner *>(sarekTraceRunnerCreate, fusion);
      cache = std::make_shared<TraceCache>();
      cache->runner.reset(made);
    }
    return cache;
  }

  SarekFusion fusion;
  std::shared_ptr<TraceCache> cache;
  uint64_t calls = 0;
};

/// One call of a pipeline. It is the base of `Tracer` in tracing.py.
class Trace {
public:
  Trace(Runner &runner, bool explains);
  Trace(const Trace &) = delete;
  ~Trace() { close(); }

  bool take(const Launch &launch, Arguments bound, const Operands &operands,
            nb::object specialization);
  bool precedes(const Span &span, bool writes) const {
    return batch && batch->precedes(span, writes);
  }
  /// Starts the launches so far. An explanation gives the `reason`, if any.
  void run(const char *reason);
  /// Likewise, for one who needs their results.
  void runForResults();
  /// Starts the rest, and returns the explanation.
  nb::bytes finish();
  /// Drops the launches that have not started.
  void close();

  const bool explains;
  const std::thread::id thread = std::this_thread::get_id();
  /// Whether the function may reach its arguments past their proxies.
  bool isExposed = false;

private:
  std::unique_lock<std::recursive_mutex> lock();
  bool isUnguarded(const Operand &operand) const;

  std::shared_ptr<TraceCache> cache;
  /// Other threads start the launches too, if they use the same arrays.
  std::recursive_mutex mutex;
  std::optional<Batch> batch;
  /// Whether the rest of the function is known to touch no array's contents.
  bool onlyLaunches = false;
  /// That of a batch. It is raised again at the end, since whoever caught it
  /// cannot know which launches it cost.
  std::optional<cxx::Error> failure;
  std::string explanation;
};
} // namespace

/// Holds the Trace of the current thread or task.
static PyObject *variable;
/// Those of all threads. The GIL guards it.
static auto &openTraces = *new std::vector<Trace *>;

/// A task may have copied the variable, and have outlived the call.
static Trace *getOwnTrace() {
  if (openTraces.empty())
    return nullptr;
  PyObject *found = nullptr;
  if (PyContextVar_Get(variable, Py_None, &found) != 0)
    throw nb::python_error();
  Trace *trace = nullptr;
  if (!nb::try_cast(nb::steal(found), trace))
    return nullptr;
  return std::ranges::count(openTraces, trace) != 0 ? trace : nullptr;
}

Trace::Trace(Runner &runner, bool explains)
    : explains(explains), cache(runner.getCache()) {
  runner.calls += !explains;
  openTraces.push_back(this);
}

std::unique_lock<std::recursive_mutex> Trace::lock() {
  std::unique_lock held(mutex, std::try_to_lock);
  if (!held) {
    Unlocked unlocked(Unlocked::Purpose::Wait);
    held.lock();
  }
  return held;
}

void Trace::close() {
  auto held = lock();
  std::erase(openTraces, this);
  batch.reset();
}

void Trace::run(const char *reason) {
  auto held = lock();
  if (!batch)
    return;
  try {
    if (explains) {
      nb::object self = nb::find(this);
      explanation += batch->explain(*cache, self.attr("_name_array"));
      if (reason)
        explanation += nb::cast<std::string>(self.attr("_locate")()) +
                       "the launches so far start here, as " + reason + "\n";
    } else {
      batch->run(*cache);
    }
  } catch (const cxx::Error &caught) {
    failure = caught;
    batch.reset();
    throw;
  } catch (...) {
    failure =
        makeError(SAREK_ERROR_ARGUMENT,
                  "the pipeline went on after its launches were interrupted");
    batch.reset();
    throw;
  }
  batch.reset();
}

void Trace::runForResults() {
  if (explains)
    refuse(nb::cast<std::string>(nb::find(this).attr("_locate")()) +
           "the pipeline uses the contents of an array here, which explain "
           "cannot do, as it runs nothing");
  run(nullptr);
}

nb::bytes Trace::finish() {
  auto held = lock();
  if (failure)
    throw cxx::Error(*failure);
  run(nullptr);
  return nb::bytes(explanation.data(), explanation.size());
}

/// Whether the function can read or write the array without Sarek's knowledge.
bool Trace::isUnguarded(const Operand &operand) const {
  if (operand.kind != Kind::Array)
    return false;
  if (operand.vector)
    return operand.vector->storage->exports != 0;
  if (operand.producer && operand.producer->immutable)
    return false;
  // A proxy starts only the launches of the call that made it.
  static nb::handle name = PyUnicode_InternFromString("_tracer");
  return !operand.isProxy || isExposed ||
         nb::inst_ptr<Trace>(nb::getattr(operand.given, name)) != this;
}

/// Whether the kernel's code depends on what can change in place, such as a
/// global array.
static bool readsTables(const Specialization &specialization) {
  for (nb::handle guard : nb::borrow<nb::tuple>(specialization.guards))
    if (!PyTuple_CheckExact(guard.ptr()))
      return true;
  return false;
}

bool Trace::take(const Launch &launch, Arguments bound,
                 const Operands &operands, nb::object specialization) {
  auto held = lock();
  const auto &chosen = *nb::inst_ptr<Specialization>(specialization);
  auto isConverted = [](const Operand &one) { return one.original.is_valid(); };
  if (launch.stream || chosen.pipeline ||
      std::ranges::any_of(operands, isConverted)) {
    run("the next launch cannot wait with them");
    return explains;
  }
  if (batch && readsTables(chosen) && batch->writesHostMemory()) {
    run("the next kernel may hold an array that they write as a constant");
    specialization = launch.getKernel().specialize(operands);
  }
  if (!explains)
    launch.getKernel().admit(operands);
  std::shared_ptr<const Scope> scope = getScope();
  if (batch && !batch->belongsTo(scope.get()))
    run("the next launch has another device, stream or profile");
  SarekLaunchSize size =
      launch.countsThreads ? Call(launch, bound).getSize() : launch.size;
  if (!batch)
    batch.emplace(std::move(scope));
  batch->add(launch.kernel, specialization, size, operands);

  if (onlyLaunches || std::ranges::none_of(operands, [&](const Operand &one) {
        return isUnguarded(one);
      }))
    return true;
  onlyLaunches = nb::cast<bool>(nb::find(this).attr("_only_launches")());
  if (!onlyLaunches)
    run("the function may use an array of this launch that Sarek cannot watch");
  return true;
}

/// The traces may close while another's launches run, so Python holds them.
static void runOthers(const Trace *own, const Span &span, bool writes) {
  SmallVector<nb::object, 2> found;
  for (Trace *trace : openTraces)
    if (trace != own && !trace->explains && trace->precedes(span, writes))
      found.emplace_back(nb::find(trace));
  for (nb::handle trace : found)
    nb::inst_ptr<Trace>(trace)->run(nullptr);
}

/// In a pipeline, `sk.reduce` gives an array of one element. A kernel that does
/// not compile with that gets the number, as it would outside.
static bool launchWithTotals(const Launch &launch, Arguments bound,
                             const nb::python_error &error) {
  Trace *own = getOwnTrace();
  if (!own || !error.matches(importFrom("errors", "Error")))
    return false;
  nb::list given;
  for (PyObject *argument : bound)
    given.append(nb::handle(argument));
  nb::object numbers = nb::find(own).attr("_read_totals")(given);
  return !numbers.is_none() &&
         holdBack(launch, viewOf(nb::borrow<nb::tuple>(numbers)));
}

bool holdBack(const Launch &launch, Arguments bound) {
  if (openTraces.empty())
    return false;
  Kernel &kernel = launch.getKernel();
  Operands operands;
  kernel.read(bound, operands);
  nb::object held;
  try {
    held = kernel.specialize(operands);
  } catch (const nb::python_error &error) {
    if (launchWithTotals(launch, bound, error))
      return true;
    throw;
  }
  Specialization &specialization = *nb::inst_ptr<Specialization>(held);
  const SarekKernelDescription &description = specialization.describe(operands);
  // The launch itself reports this.
  if (specialization.parameters.size() != description.parameter_count)
    return false;
  Trace *own = getOwnTrace();
  if (!own || openTraces.size() > 1)
    for (size_t i = 0; i < description.parameter_count; ++i)
      if (auto [position, type] = specialization.parameters[i]; !type)
        runOthers(own, getSpan(operands[position]), description.written[i]);
  return own && own->take(launch, bound, operands, std::move(held));
}

void runHeldLaunches() {
  if (Trace *own = getOwnTrace())
    own->run("the function waits for them, or orders other work after them");
}

static void runBefore(const Span &span, bool writes) {
  Trace *own = getOwnTrace();
  runOthers(own, span, writes);
  if (own && own->precedes(span, writes))
    own->runForResults();
}

void runHeldLaunches(const Vector &vector, bool writes) {
  if (!openTraces.empty())
    runBefore(getSpan(vector), writes);
}

void exposeArguments() {
  if (Trace *own = getOwnTrace())
    own->isExposed = true;
}

void forgetOtherTraces() {
  std::erase_if(openTraces, [](const Trace *trace) {
    return trace->thread != std::this_thread::get_id();
  });
}

void bindTraces(nb::module_ &module) {
  variable = PyContextVar_New("sarek.tracer", Py_None);
  if (!variable)
    throw nb::python_error();
  module.attr("tracer") = nb::handle(variable);
  module.def("current_tracer", [] {
    Trace *own = getOwnTrace();
    return own ? nb::find(own) : nb::none();
  });
  module.def("run_held_launches", [](nb::handle array, bool writes) {
    if (!openTraces.empty())
      runBefore(getSpan(Operand(array, false)), writes);
  });

  nb::class_<Runner>(module, "TraceRunner")
      .def(nb::init<int>())
      .def("statistics", [](Runner &self) {
        SarekPipelineStatistics counts =
            sarekTraceStatistics(self.getCache()->runner.get());
        return nb::make_tuple(self.calls, counts.launches, counts.plans,
                              counts.replays, counts.refusals);
      });
  nb::class_<Trace>(module, "Trace")
      .def(nb::init<Runner &, bool>())
      .def_rw("_is_exposed", &Trace::isExposed)
      .def("_run", &Trace::runForResults)
      .def("_finish", &Trace::finish)
      .def("_close", &Trace::close);
}

} // namespace sarek::python
