// Finds the specialization for a launch's arguments, and checks that it is not
// stale.

#include "Kernel.h"
#include "DlPack.h"
#include "Vector.h"

#include <algorithm>
#include <bit>
#include <nanobind/stl/array.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace sarek::python {

/// Bounds the memory of a kernel whose constants keep changing.
static constexpr Py_ssize_t kMaxSpecializations = 512;

/// A number that was computed again is a new object, but the same constant.
static bool isSame(PyObject *found, PyObject *expected) {
  if (found == expected)
    return true;
  if (Py_TYPE(found) != Py_TYPE(expected))
    return false;
  if (PyFloat_CheckExact(found))
    return std::bit_cast<uint64_t>(PyFloat_AS_DOUBLE(found)) ==
           std::bit_cast<uint64_t>(PyFloat_AS_DOUBLE(expected));
  return PyLong_CheckExact(found) &&
         PyObject_RichCompareBool(found, expected, Py_EQ) == 1;
}

static bool holds(nb::handle guard) {
  static PyObject *missing = importFrom("interface", "Missing").release().ptr();
  if (!PyTuple_CheckExact(guard.ptr()))
    return static_cast<bool>(nb::bool_(guard()));
  PyObject *holder = PyTuple_GET_ITEM(guard.ptr(), 0);
  PyObject *key = PyTuple_GET_ITEM(guard.ptr(), 1);
  nb::object found;
  if (PyDict_Check(holder))
    found = nb::borrow(PyDict_GetItem(holder, key));
  else if (PyCell_Check(holder))
    found = nb::borrow(PyCell_GET(holder));
  else
    found = nb::getattr(holder, key, missing);
  return isSame(found.is_valid() ? found.ptr() : missing,
                PyTuple_GET_ITEM(guard.ptr(), 2));
}

bool Specialization::isCurrent() const {
  for (nb::handle guard : nb::borrow<nb::tuple>(guards))
    if (!holds(guard))
      return false;
  return true;
}

const SarekKernelDescription &
Specialization::describe(std::span<const Operand> operands) {
  if (description)
    return *description;
  // Only types matter here, so any buffer and value will do.
  Owned<SarekVector, sarekVectorFree> empty(
      produce<SarekVector *>(sarekVectorCreate, parseType("u8"), 0));
  std::vector<SarekArgument> arguments;
  for (auto [position, type] : parameters) {
    const Operand &operand = operands[position];
    if (type)
      arguments.push_back({.type = type, .value = &operand});
    else
      arguments.push_back(
          {.type = operand.type,
           .buffer = sarekVectorArgument(empty.get()).buffer,
           .rank = static_cast<int32_t>(operand.layout.shape.size()),
           .shape = operand.layout.shape.data()});
  }
  description = callUnlocked<const SarekKernelDescription *>(
      sarekKernelDescribe, kernel, arguments.data(), arguments.size());
  return *description;
}

void Kernel::refuseArgument(size_t position, const std::string &problem) const {
  std::string which = position < parameterNames.size()
                          ? parameterNames[position]
                          : std::to_string(position);
  refuse("kernel '" + name + "', argument " + which + ": " + problem);
}

nb::tuple Kernel::bind(nb::tuple arguments, const nb::dict &keywords) {
  if (!hasParameters) {
    nb::object answer = nb::find(this).attr("_describe_parameters")();
    if (!hasParameters) {
      name = nb::cast<std::string>(answer[0]);
      parameterNames = nb::cast<std::vector<std::string>>(answer[1]);
      isConstant = nb::cast<std::vector<bool>>(answer[2]);
      takesPositions = nb::cast<bool>(answer[3]);
      hasParameters = true;
    }
  }
  if (keywords.size() == 0 && takesAsIs(arguments.size()))
    return arguments;
  return nb::cast<nb::tuple>(nb::find(this).attr("_bind")(arguments, keywords));
}

void Kernel::read(Arguments arguments, Operands &operands) const {
  operands.reserve(arguments.size());
  for (PyObject *argument : arguments) {
    size_t position = operands.size();
    forArgument(position, [&] {
      operands.emplace_back(argument, position < isConstant.size() &&
                                          isConstant[position]);
    });
  }
}

void Kernel::admit(std::span<const Operand> operands) const {
  for (const Operand &operand : operands)
    if (operand.producer && !operand.producer->admit.is_none())
      forArgument(&operand - operands.data(),
                  [&] { operand.producer->admit(operand.tensor); });
}

/// The fields of `Seen` in arguments.py.
static nb::tuple describeKind(const Operand &operand) {
  static constexpr const char *kNames[] = {"array", "number", "int", "float",
                                           "other"};
  return nb::make_tuple(
      kNames[static_cast<int>(operand.kind)],
      operand.type ? sarekTypeText(operand.type) : "",
      toTuple(operand.layout.shape), operand.layout.getView().isDense(),
      operand.getWidth(),
      operand.device ? sarekDeviceInfo(operand.device)->id : "", operand.given);
}

nb::object Kernel::specialize(std::span<const Operand> operands) {
  // With the operands' own keys, these hold all that a kernel may depend on.
  SmallVector<uint64_t, 16> words;
  bool hasKeys = false;
  for (const Operand &operand : operands) {
    words.emplace_back(reinterpret_cast<uintptr_t>(operand.type));
    words.emplace_back(static_cast<uint64_t>(operand.kind) |
                       operand.layout.getView().isDense() << 8 |
                       operand.getWidth() << 16 |
                       operand.layout.shape.size() << 24);
    hasKeys |= operand.key.is_valid();
  }
  auto isUsable = [](nb::handle found) {
    return found.is_valid() && nb::inst_ptr<Specialization>(found)->isCurrent();
  };
  nb::object found;
  if (!hasKeys && std::ranges::equal(words, lastWords) &&
      isUsable(found = nb::borrow(last)))
    return found;

  nb::object key = nb::bytes(words.data(), words.size() * sizeof(uint64_t));
  for (const Operand &operand : operands)
    if (operand.key.is_valid())
      key = nb::make_tuple(key, operand.key);
  PyObject *table = specializations.ptr();
  found = nb::borrow(PyDict_GetItemWithError(table, key.ptr()));
  if (PyErr_Occurred())
    throw nb::python_error();
  if (!hasKeys) {
    last = found;
    lastWords = words;
  }
  if (isUsable(found))
    return found;

  nb::list kinds;
  for (const Operand &operand : operands)
    kinds.append(describeKind(operand));
  found = nb::find(this).attr("_specialize")(kinds);
  for (auto [position, type] : nb::cast<Specialization &>(found).parameters)
    if (position >= operands.size() ||
        (operands[position].kind == Kind::Array) != (type == nullptr))
      throw makeError(SAREK_ERROR_INTERNAL,
                      "kernel '" + name +
                          "' was specialized to other arguments");
  // Other threads may run while an entry goes, so it stays alive until `last`
  // cannot be it.
  nb::object replaced = nb::borrow(PyDict_GetItem(table, key.ptr()));
  if (!replaced.is_valid() && PyDict_Size(table) >= kMaxSpecializations)
    replaced = specializations.attr("pop")(*nb::iter(specializations));
  specializations[key] = found;
  last = nb::handle();
  return found;
}

static std::vector<Specialization::Parameter>
readParameters(const nb::list &given) {
  std::vector<Specialization::Parameter> parameters;
  for (nb::handle parameter : given) {
    nb::object type = parameter[1];
    parameters.push_back(
        {nb::cast<size_t>(parameter[0]),
         type.is_none() ? nullptr : parseType(nb::str(type).c_str())});
  }
  return parameters;
}

static void createForPipeline(Specialization *self, const Pipeline &pipeline,
                              const nb::list &parameters) {
  new (self) Specialization{.module = pipeline.module,
                            .parameters = readParameters(parameters),
                            .signless = true,
                            .guards = nb::tuple(),
                            .description =
                                sarekPipelineDescription(pipeline.handle.get()),
                            .pipeline = pipeline.handle};
}

static void createSpecialization(Specialization *self, const Module &module,
                                 size_t index, const nb::list &parameters,
                                 nb::tuple guards, bool signless) {
  Specialization made{module.handle,
                      sarekModuleKernelAt(module.handle.get(), index)};
  if (!made.kernel)
    throw nb::index_error("the module has no such kernel");
  made.parameters = readParameters(parameters);
  for (nb::handle guard : guards)
    if (PyTuple_CheckExact(guard.ptr()) && nb::len(guard) != 3)
      throw nb::value_error("a guard needs a holder, a key and a value");
  made.guards = std::move(guards);
  made.signless = signless;
  new (self) Specialization(std::move(made));
}

/// A kind, a name and the contents.
using Section = std::array<std::string, 3>;

static nb::bytes
makeBundle(const std::vector<Specialization *> &specializations,
           const std::string &arch, const std::vector<int32_t> &block,
           const std::vector<Section> &sections) {
  std::vector<SarekKernel *> kernels;
  for (Specialization *specialization : specializations)
    if (std::ranges::find(kernels, specialization->kernel) == kernels.end())
      kernels.push_back(specialization->kernel);
  SarekTranslation translation{.format = SAREK_FORMAT_BUNDLE,
                               .arch = arch.empty() ? nullptr : arch.c_str(),
                               .launched = true};
  std::copy_n(block.begin(), std::min<size_t>(block.size(), 3),
              translation.block);
  auto *output = callUnlocked<SarekOutput *>(
      sarekKernelsToBundle, kernels.data(), kernels.size(), &translation);
  Owned<SarekOutput, sarekOutputFree> owned(output);
  for (const auto &[kind, name, text] : sections)
    check(sarekOutputAddSection(output, kind.c_str(), name.c_str(), text.data(),
                                text.size()));
  return takeOutput(owned.release());
}

/// The fields of `KernelStatistics` in kernels.py.
static nb::tuple getStatistics(Specialization &self) {
  SarekKernelStatistics counts{};
  // Another thread's launch may be compiling, and hold the kernel's lock.
  if (Unlocked unlocked; self.kernel)
    counts = sarekKernelStatistics(self.kernel);
  return nb::make_tuple(counts.launches, counts.variants, counts.compiles,
                        counts.cache_loads, counts.trials,
                        counts.plan ? nb::object(nb::str(counts.plan))
                                    : nb::none(),
                        counts.settled);
}

void bindKernels(nb::module_ &module) {
  static PyType_Slot slots[] = {
      makeSlot(Py_tp_traverse,
               traverse<Specialization, &Specialization::guards>),
      {}};
  nb::class_<Specialization>(module, "Specialization", nb::type_slots(slots))
      .def("__init__", createSpecialization)
      .def("__init__", createForPipeline)
      .def("is_current", &Specialization::isCurrent)
      .def_ro("_launch_number", &Specialization::launchNumber)
      .def("_statistics", getStatistics);
  module.def("wait_for_compiles", [](double milliseconds) {
    Unlocked unlocked;
    return sarekWaitForCompiles(milliseconds);
  });
  module.def("make_bundle", makeBundle);
  module.def(
      "describe_argument",
      [](nb::handle argument) {
        return describeKind(Operand(argument, false));
      },
      nb::arg().none());
}

} // namespace sarek::python
