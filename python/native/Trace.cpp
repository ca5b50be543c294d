// Records the launches of a pipeline, and hands them to the engine at once.

#include "Kernel.h"
#include "Scope.h"
#include "Staging.h"
#include "Vector.h"
#include "sarek-c/Pipeline.h"

#include <algorithm>
#include <deque>
#include <nanobind/stl/array.h>
#include <nanobind/stl/string.h>
#include <set>
#include <unordered_map>

namespace sarek::python {

/// Bounds the memory of a pipeline whose kernels keep changing.
static constexpr size_t kMaxModules = 512;

namespace {
/// The engine's plans, and the kernels that they point to.
struct Plans {
  std::set<std::shared_ptr<SarekModule>> modules;
  Owned<SarekTraceRunner, sarekTraceRunnerFree> runner;
};

struct Runner {
  explicit Runner(int fusion) : fusion(static_cast<SarekFusion>(fusion)) {}

  std::shared_ptr<Plans> getPlans() {
    if (!plans || plans->modules.size() > kMaxModules) {
      SarekTraceRunner *made = nullptr;
      check(sarekTraceRunnerCreate(fusion, &made));
      plans = std::make_shared<Plans>();
      plans->runner.reset(made);
    }
    return plans;
  }

  SarekFusion fusion;
  std::shared_ptr<Plans> plans;
};

class Trace {
public:
  void add(nb::pointer_and_handle<Kernel> kernel, std::array<int64_t, 3> grid,
           std::array<int64_t, 3> block, const nb::tuple &bound);
  /// With `describe`, which names an array, only explains.
  nb::object finish(Runner &runner, const nb::list &temps, nb::handle describe);
  bool uses(const Vector &vector) const;

private:
  /// One for all the launches that take the same object.
  struct Array {
    void checkUnchanged(const Operand &now) const;

    Operand operand;
    /// Whom to name in an error: its first writer, or else its first user.
    Kernel *kernel;
    size_t position;
    bool read = false, written = false;
    SarekArgument argument{};
    std::string name;
    /// Of a host array that the function holds as it is, and so could write to.
    std::string sample;
  };

  struct Launch {
    /// Keeps the kernel and the arguments alive.
    nb::object held;
    const Specialization *specialization;
    SarekLaunchSize size;
    std::vector<SarekArgument> arguments;
    /// For each argument; null for a value.
    std::vector<Array *> arrays;
    std::vector<const char *> names;
  };

  SarekDevice *findHome(const std::vector<SarekBuffer *> &temps) const;
  void stage(Staging &staging);

  std::deque<Array> arrays;
  std::unordered_map<PyObject *, Array *> arrayOfObject;
  std::deque<std::string> values;
  std::vector<Launch> launches;
};
} // namespace

static SarekBuffer *getBuffer(const Vector &vector) {
  return sarekVectorArgument(vector.storage->handle.get()).buffer;
}

/// The elements of a small host array, or some spread over a large one. Empty
/// if the function sees only a stand-in.
static std::string takeSample(const Operand &operand) {
  constexpr int64_t kMostSampled = 4096;
  std::string sample;
  if (operand.place != Place::Host ||
      nb::hasattr(operand.given.type(), "__sarek_proxy__"))
    return sample;
  const Layout &layout = operand.layout;
  int64_t count = layout.getCount(), bytes = sarekTypeSize(operand.type);
  int64_t step = (count + kMostSampled - 1) / kMostSampled;
  for (int64_t element = 0; element < count; element += step) {
    int64_t offset = 0, rest = element;
    for (size_t axis = layout.shape.size(); axis-- > 0;) {
      offset += rest % layout.shape[axis] * layout.strides[axis];
      rest /= layout.shape[axis];
    }
    sample.append(reinterpret_cast<const char *>(operand.data + offset * bytes),
                  bytes);
  }
  return sample;
}

void Trace::Array::checkUnchanged(const Operand &now) const {
  if (!sample.empty() && takeSample(now) != sample)
    kernel->refuseArgument(
        position,
        "the pipeline changed the array after this launch, but launches start "
        "only once its function has returned; use sk.temp and its .fill, or a "
        "new array");
}

/// Constants and values are read now, as a launch that ran would read them.
void Trace::add(nb::pointer_and_handle<Kernel> kernel,
                std::array<int64_t, 3> grid, std::array<int64_t, 3> block,
                const nb::tuple &bound) {
  Operands operands;
  kernel.p->read(viewOf(bound), operands);
  nb::object held = kernel.p->specialize(operands);
  Specialization &specialization = *nb::inst_ptr<Specialization>(held);
  const SarekKernelDescription &description = specialization.describe(operands);
  if (specialization.parameters.size() != description.parameter_count)
    refuse("kernel '" + kernel.p->name + "': expected " +
           std::to_string(description.parameter_count) + " arguments, found " +
           std::to_string(specialization.parameters.size()));
  Launch launch{nb::make_tuple(kernel.h, held, bound),
                &specialization,
                {{grid[0], grid[1], grid[2]}, {block[0], block[1], block[2]}}};
  for (auto [position, type] : specialization.parameters) {
    size_t i = launch.arguments.size();
    Operand &operand = operands[position];
    SarekArgument &argument = launch.arguments.emplace_back();
    Array *&array = launch.arrays.emplace_back();
    if (type) {
      kernel.p->forArgument(position, [&, type = type] {
        values.push_back(packValue(operand, type, specialization.signless));
      });
      argument = {.type = type, .value = values.back().data()};
      continue;
    }
    Array *&known = arrayOfObject[operand.given.ptr()];
    if (known)
      known->checkUnchanged(operand);
    else
      known = &arrays.emplace_back(Array{.operand = operand,
                                         .kernel = kernel.p,
                                         .position = position,
                                         .sample = takeSample(operand)});
    array = known;
    array->read |= description.read[i];
    if (description.written[i] && !std::exchange(array->written, true))
      std::tie(array->kernel, array->position) = std::pair(kernel.p, position);
  }
  launches.push_back(std::move(launch));
}

bool Trace::uses(const Vector &vector) const {
  return std::ranges::any_of(arrays, [&](const Array &array) {
    return array.operand.vector &&
           array.operand.vector->storage == vector.storage;
  });
}

SarekDevice *Trace::findHome(const std::vector<SarekBuffer *> &temps) const {
  SarekDevice *home = nullptr;
  for (const Launch &launch : launches)
    home = home ? home : sarekModuleDevice(launch.specialization->module.get());
  for (const Array &array : arrays) {
    const Operand &operand = array.operand;
    if (operand.place == Place::Cuda)
      return operand.device;
    if (!home && operand.vector &&
        std::ranges::find(temps, getBuffer(*operand.vector)) == temps.end())
      home = operand.device;
  }
  return home;
}

void Trace::stage(Staging &staging) {
  for (Array &array : arrays) {
    array.checkUnchanged(array.operand);
    array.kernel->forArgument(array.position, [&] {
      staging.add(array.operand, array.argument, array.read, array.written);
    });
  }
}

nb::object Trace::finish(Runner &runner, const nb::list &vectors,
                         nb::handle describe) {
  bool explains = !describe.is_none();
  std::vector<SarekBuffer *> temps;
  for (nb::handle vector : vectors)
    temps.push_back(getBuffer(nb::cast<Vector &>(vector)));
  ActiveScope scope;
  SarekDevice *device = scope.getDevice(findHome(temps));
  std::shared_ptr<Plans> plans = runner.getPlans();
  for (const Launch &launch : launches)
    plans->modules.insert(launch.specialization->module);
  if (explains)
    for (Array &array : arrays)
      array.name = nb::cast<std::string>(describe(array.operand.given));
  Staging staging(device);
  stage(staging);

  SarekOutput *output = nullptr;
  auto work = [&] {
    std::vector<SarekTraceLaunch> list;
    for (Launch &launch : launches) {
      for (size_t i = 0; i < launch.arrays.size(); ++i) {
        const Array *array = launch.arrays[i];
        if (array)
          launch.arguments[i] = array->argument;
        if (explains)
          launch.names.push_back(array ? array->name.c_str() : nullptr);
      }
      list.push_back({launch.specialization->kernel, launch.size,
                      launch.arguments.data(), launch.arguments.size(),
                      explains ? launch.names.data() : nullptr});
    }
    SarekTrace trace{list.data(), list.size(), temps.data(), temps.size()};
    if (explains)
      check(sarekTraceExplain(plans->runner.get(), device, &trace, &output));
    else
      check(sarekTraceRun(plans->runner.get(), device, &trace));
  };
  if (explains) {
    staging.inspect(work);
    return takeOutput(output);
  }
  staging.launch(work);
  return nb::none();
}

void bindTraces(nb::module_ &module) {
  nb::class_<Runner>(module, "TraceRunner")
      .def(nb::init<int>())
      .def("statistics", [](Runner &self) {
        auto [calls, launches, plans, replays, refusals] =
            sarekTraceStatistics(self.getPlans()->runner.get());
        return nb::make_tuple(calls, launches, plans, replays, refusals);
      });
  nb::class_<Trace>(module, "Trace")
      .def(nb::init<>())
      .def("__call__", &Trace::add)
      .def("_finish", &Trace::finish, nb::arg(), nb::arg(), nb::arg().none())
      .def("_uses", &Trace::uses);
}

} // namespace sarek::python
