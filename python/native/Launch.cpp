// The launch path: from `kernel[grid, block](...)` to the engine.

#include "Kernel.h"
#include "Scope.h"
#include "Staging.h"
#include "Vector.h"

#include <algorithm>
#include <bit>

namespace sarek::python {

namespace {
struct Launch {
  nb::object kernel;
  SarekLaunchSize size{};
  /// Whether `size.grid` counts threads, and the block is left to Sarek.
  bool countsThreads = false;
  std::shared_ptr<SarekStream> stream;
};

/// One call of a launch, with its arguments ready for the engine.
class Call {
public:
  Call(const Launch &launch, const nb::tuple &bound);

  /// Converts the values, and checks the arrays against what the kernel does.
  void stage();
  void run();
  void compile();
  nb::bytes show(SarekFormat format);

  SarekLaunchSize size;

private:
  template <typename Work>
  void withoutGil(Work work);

  Kernel &kernel;
  std::vector<Operand> operands;
  nb::object held;
  Specialization &specialization;
  ActiveScope scope;
  SarekDevice *device;
  const SarekKernelDescription &description;
  std::vector<SarekArgument> arguments;
  std::vector<std::string> values;
  Staging staging;
};
} // namespace

/// While it holds a function, launches are passed to that instead of running.
static PyObject *tracer;

static void readSizes(nb::handle given, const char *what, int64_t (&sizes)[3]) {
  auto read = [&](PyObject *item) {
    Py_ssize_t size =
        PyBool_Check(item) ? -1 : PyNumber_AsSsize_t(item, PyExc_OverflowError);
    if (size < 0) {
      PyErr_Clear();
      refuse(std::string(what) +
             " must be one to three integers from 0 to 2^63 - 1, not " +
             spell(given));
    }
    return size;
  };
  PyObject *object = given.ptr();
  sizes[1] = sizes[2] = 1;
  if (!PyTuple_Check(object) && !PyList_Check(object)) {
    sizes[0] = read(object);
    return;
  }
  nb::tuple items(given);
  if (items.size() < 1 || items.size() > 3)
    read(Py_None);
  for (size_t axis = 0; axis < items.size(); ++axis)
    sizes[axis] = read(items[axis].ptr());
}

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

/// Where a launch goes if no `with` says: to the data that cannot move, or that
/// is already somewhere.
static SarekDevice *findHome(const Specialization &specialization,
                             std::span<const Operand> operands) {
  SarekDevice *home = sarekModuleDevice(specialization.module.get());
  for (const Operand &operand : operands) {
    if (operand.place == Place::Cuda)
      return operand.device;
    if (!home)
      home = operand.device;
  }
  return home;
}

Call::Call(const Launch &launch, const nb::tuple &bound)
    : size(launch.size), kernel(*nb::inst_ptr<Kernel>(launch.kernel)),
      operands(kernel.read(bound)), held(kernel.specialize(operands)),
      specialization(*nb::inst_ptr<Specialization>(held)),
      scope(launch.stream.get()),
      device(scope.getDevice(findHome(specialization, operands))),
      description(specialization.describe(operands)), staging(device) {
  if (launch.countsThreads)
    size = cover(launch.size.grid, description.block, *sarekDeviceInfo(device));
}

void Call::stage() {
  size_t count = specialization.parameters.size();
  if (count != description.parameter_count)
    refuse("kernel '" + kernel.name + "': expected " +
           std::to_string(description.parameter_count) + " arguments, found " +
           std::to_string(count));
  arguments.resize(count);
  values.reserve(count);
  for (size_t i = 0; i < count; ++i) {
    const Specialization::Parameter &parameter = specialization.parameters[i];
    Operand &operand = operands[parameter.position];
    kernel.forArgument(parameter.position, [&] {
      if (!parameter.type)
        return staging.add(operand, arguments[i], description.read[i],
                           description.written[i]);
      values.push_back(
          packValue(operand, parameter.type, specialization.signless));
      arguments[i] = {.type = parameter.type, .value = values.back().data()};
    });
  }
}

/// The engine counts its own parameters; the user is told Python's names.
template <typename Work>
void Call::withoutGil(Work work) {
  try {
    Unlocked unlocked;
    staging.bringIn();
    work();
  } catch (const Failure &failure) {
    if (failure.code != SAREK_ERROR_ARGUMENT || failure.argument < 0 ||
        failure.argument >= std::ssize(specialization.parameters))
      throw;
    kernel.refuseArgument(specialization.parameters[failure.argument].position,
                          failure.problem);
  }
}

void Call::run() {
  Owned<SarekError, sarekErrorFree> fault;
  withoutGil([&] {
    if (SarekPipeline *pipeline = specialization.pipeline.get())
      check(sarekPipelineRun(pipeline, device, arguments.data(),
                             arguments.size()));
    else
      check(sarekKernelLaunch(specialization.kernel, device, &size,
                              arguments.data(), arguments.size()));
    fault.reset(staging.finish());
  });
  staging.settle(fault.release());
}

void Call::compile() {
  withoutGil([&] {
    check(sarekKernelPrepare(specialization.kernel, device, &size,
                             arguments.data(), arguments.size()));
  });
}

nb::bytes Call::show(SarekFormat format) {
  SarekOutput *output = nullptr;
  withoutGil([&] {
    if (SarekPipeline *pipeline = specialization.pipeline.get())
      check(sarekPipelineExplain(pipeline, device, arguments.data(),
                                 arguments.size(), &output));
    else
      check(sarekKernelShow(specialization.kernel, device, &size,
                            arguments.data(), arguments.size(), format,
                            &output));
  });
  return takeOutput(output);
}

/// Does `work` with the bound arguments. A mistake in a kernel is shown at the
/// user's line, without the frames of the front end that found it.
template <typename Work>
static auto withArguments(Kernel &kernel, const nb::tuple &arguments,
                          const nb::dict &keywords, Work work) {
  try {
    return work(kernel.bind(arguments, keywords));
  } catch (nb::python_error &error) {
    if (!error.matches(importFrom("errors", "Error")))
      throw;
    PyObject *value = error.value().ptr();
    PyException_SetTraceback(value, Py_None);
    PyException_SetCause(value, nullptr);
    PyErr_Restore(Py_NewRef(Py_TYPE(value)), Py_NewRef(value), nullptr);
    throw nb::python_error();
  }
}

static Kernel &getKernel(const Launch &launch) {
  return *nb::inst_ptr<Kernel>(launch.kernel);
}

static void trace(nb::handle function, const Launch &launch,
                  const nb::tuple &bound) {
  if (launch.stream)
    refuse("a pipeline's launches run on the stream that it is called on, and "
           "cannot name their own");
  SarekLaunchSize size =
      launch.countsThreads ? Call(launch, bound).size : launch.size;
  function(launch.kernel,
           nb::make_tuple(size.grid[0], size.grid[1], size.grid[2]),
           nb::make_tuple(size.block[0], size.block[1], size.block[2]), bound);
}

static void run(const Launch &launch, const nb::args &arguments,
                const nb::kwargs &keywords) {
  PyObject *found = nullptr;
  if (PyContextVar_Get(tracer, Py_None, &found) != 0)
    throw nb::python_error();
  nb::object function = nb::steal(found);
  withArguments(getKernel(launch), arguments, keywords,
                [&](const nb::tuple &bound) {
                  if (!function.is_none())
                    return trace(function, launch, bound);
                  Call call(launch, bound);
                  call.stage();
                  call.run();
                });
}

static void compile(const Launch &launch, const nb::args &arguments,
                    const nb::kwargs &keywords) {
  withArguments(getKernel(launch), arguments, keywords,
                [&](const nb::tuple &bound) {
                  Call call(launch, bound);
                  call.stage();
                  call.compile();
                });
}

static nb::bytes show(const Launch &launch, int format,
                      const nb::tuple &arguments, const nb::dict &keywords) {
  return withArguments(getKernel(launch), arguments, keywords,
                       [&](const nb::tuple &bound) {
                         Call call(launch, bound);
                         call.stage();
                         return call.show(static_cast<SarekFormat>(format));
                       });
}

static nb::object specialize(Kernel &kernel, const nb::args &arguments,
                             const nb::kwargs &keywords) {
  return withArguments(kernel, arguments, keywords,
                       [&](const nb::tuple &bound) {
                         return kernel.specialize(kernel.read(bound));
                       });
}

static Launch configure(nb::pointer_and_handle<Kernel> kernel,
                        nb::handle subscript) {
  Launch launch{nb::borrow(kernel.h)};
  if (!PyTuple_CheckExact(subscript.ptr())) {
    readSizes(subscript, "the grid", launch.size.grid);
    return launch;
  }
  auto items = nb::borrow<nb::tuple>(subscript);
  if (items.size() == 3 && nb::isinstance<Stream>(items[2]))
    launch.stream = nb::cast<Stream &>(items[2]).handle;
  else if (items.size() != 2)
    refuse("a launch is written kernel[grid, block] or kernel[grid, block, "
           "stream], but the brackets hold " +
           spell(subscript));
  readSizes(items[0], "the grid", launch.size.grid);
  if (!items[1].is_none())
    readSizes(items[1], "the block", launch.size.block);
  return launch;
}

static Launch configureThreads(nb::pointer_and_handle<Kernel> kernel,
                               nb::handle threads) {
  Launch launch{nb::borrow(kernel.h), {}, true};
  readSizes(threads, "the number of threads", launch.size.grid);
  return launch;
}

void bindLaunches(nb::module_ &module) {
  tracer = PyContextVar_New("sarek.tracer", Py_None);
  if (!tracer)
    throw nb::python_error();
  module.attr("tracer") = nb::handle(tracer);

  nb::dict formats;
  formats["native"] = 0;
  for (auto [name, format] : {std::pair{"ptx", SAREK_FORMAT_PTX},
                              {"llvm", SAREK_FORMAT_LLVM_IR},
                              {"assembly", SAREK_FORMAT_ASSEMBLY},
                              {"opencl", SAREK_FORMAT_OPENCL},
                              {"spirv", SAREK_FORMAT_SPIRV},
                              {"glsl", SAREK_FORMAT_GLSL},
                              {"msl", SAREK_FORMAT_MSL},
                              {"core", SAREK_FORMAT_CORE},
                              {"remarks", SAREK_FORMAT_REMARKS}})
    formats[name] = static_cast<int>(format);
  module.attr("formats") = formats;

  nb::class_<Launch>(module, "Launch",
                     collectedThrough<Launch, &Launch::kernel>())
      .def("__call__", run, "Runs the kernel with these arguments.")
      .def("compile", compile,
           "Compiles what the call would, and runs nothing.")
      .def("_show", show)
      .def(
          "show",
          [](nb::handle self, nb::handle format, const nb::args &arguments,
             const nb::kwargs &keywords) {
            return nb::cast<Launch &>(self).kernel.attr("_show")(
                self, format, arguments, keywords);
          },
          "The code that the call would run, in a format such as 'ptx'.");

  nb::class_<Kernel>(module, "Kernel",
                     collectedThrough<Kernel, &Kernel::specializations>())
      .def(nb::init<>())
      .def("__getitem__", configure, nb::arg().none())
      .def(
          "over", configureThreads, nb::arg("threads").none(),
          "A launch of at least this many threads, in blocks that Sarek picks.")
      .def("specialize", specialize,
           "The kernel for arguments of these kinds. Nothing is run.")
      .def_ro("_specializations", &Kernel::specializations);
}

} // namespace sarek::python
