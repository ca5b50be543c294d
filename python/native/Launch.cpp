// Binds `kernel[grid, block]` and its call. They use Python's own slots, as
// nanobind's dispatch would be a third of a warm launch.

#include "Call.h"
#include "Trace.h"

#include <structmember.h>

namespace sarek::python {

namespace {
struct LaunchObject {
  PyObject head;
  vectorcallfunc call;
  Launch launch;
};
} // namespace

static PyTypeObject *launchType;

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

static Launch &getLaunch(PyObject *self) {
  return reinterpret_cast<LaunchObject *>(self)->launch;
}

/// Turns exceptions into Python's. A mistake in a kernel is shown at the user's
/// line, without the frames of the front end that found it.
template <typename Work>
static PyObject *guard(Work work) {
  try {
    try {
      return work().release().ptr();
    } catch (const cxx::Error &failure) {
      setError(failure);
    }
  } catch (nb::python_error &error) {
    if (!error.matches(importFrom("errors", "Error"))) {
      error.restore();
      return nullptr;
    }
    PyObject *value = error.value().ptr();
    PyException_SetTraceback(value, Py_None);
    PyException_SetCause(value, nullptr);
    PyErr_Restore(Py_NewRef(Py_TYPE(value)), Py_NewRef(value), nullptr);
  } catch (const std::bad_alloc &) {
    PyErr_NoMemory();
  } catch (const std::exception &exception) {
    PyErr_SetString(PyExc_RuntimeError, exception.what());
  }
  return nullptr;
}

static nb::tuple makeTuple(Arguments items) {
  return toTuple(SmallVector<nb::handle>(items.begin(), items.end()));
}

/// The values of keywords follow the positional arguments.
static nb::dict makeKeywords(Arguments positional, PyObject *names) {
  nb::dict keywords;
  for (Py_ssize_t i = 0; names && i < PyTuple_GET_SIZE(names); ++i)
    keywords[nb::handle(PyTuple_GET_ITEM(names, i))] =
        nb::handle(positional.data()[positional.size() + i]);
  return keywords;
}

/// Does `work` with one argument for each of the kernel's parameters.
template <typename Work>
static nb::object withBound(Kernel &kernel, Arguments positional,
                            PyObject *names, Work work) {
  if (!names && kernel.takesAsIs(positional.size()))
    return work(positional);
  nb::tuple bound =
      kernel.bind(makeTuple(positional), makeKeywords(positional, names));
  return work(viewOf(bound));
}

static PyObject *run(PyObject *self, PyObject *const *items, size_t flagged,
                     PyObject *names) {
  const Launch &launch = getLaunch(self);
  auto work = [&](Arguments bound) -> nb::object {
    if (holdBack(launch, bound))
      return nb::none();
    Call(launch, bound).run();
    return nb::none();
  };
  Arguments given(items, PyVectorcall_NARGS(flagged));
  return guard(
      [&] { return withBound(launch.getKernel(), given, names, work); });
}

static PyObject *compile(PyObject *self, PyObject *const *items,
                         Py_ssize_t count, PyObject *names) {
  const Launch &launch = getLaunch(self);
  auto work = [&](Arguments bound) -> nb::object {
    Call(launch, bound).compile();
    return nb::none();
  };
  return guard([&] {
    return withBound(launch.getKernel(), Arguments(items, count), names, work);
  });
}

/// The first argument is the format: its name, or for `_show` its number.
template <bool IsNamed>
static PyObject *show(PyObject *self, PyObject *const *items, Py_ssize_t count,
                      PyObject *names) {
  const Launch &launch = getLaunch(self);
  return guard([&] {
    if (count == 0)
      refuse("show needs a format, such as 'ptx'");
    nb::handle format = items[0];
    Arguments given(items + 1, count - 1);
    if (IsNamed)
      return launch.kernel.attr("_show")(nb::handle(self), format,
                                         makeTuple(given),
                                         makeKeywords(given, names));
    return withBound(launch.getKernel(), given, names, [&](Arguments bound) {
      return Call(launch, bound)
          .show(static_cast<SarekFormat>(nb::cast<int>(format)));
    });
  });
}

static Kernel &getKernel(PyObject *self) {
  if (!nb::inst_ready(self))
    refuse("the kernel was not made by sk.kernel or sk.load");
  return *nb::inst_ptr<Kernel>(self);
}

static PyObject *specialize(PyObject *self, PyObject *const *items,
                            Py_ssize_t count, PyObject *names) {
  return guard([&] {
    Kernel &kernel = getKernel(self);
    return withBound(kernel, Arguments(items, count), names,
                     [&](Arguments bound) {
                       Operands operands;
                       kernel.read(bound, operands);
                       return kernel.specialize(operands);
                     });
  });
}

static nb::object makeLaunch(PyObject *kernel) {
  getKernel(kernel);
  auto *made = PyObject_GC_New(LaunchObject, launchType);
  if (!made)
    throw nb::python_error();
  made->call = run;
  new (&made->launch) Launch{nb::borrow(kernel)};
  PyObject_GC_Track(made);
  return nb::steal(&made->head);
}

static void freeLaunch(PyObject *self) {
  PyObject_GC_UnTrack(self);
  getLaunch(self).~Launch();
  PyObject_GC_Del(self);
  Py_DECREF(launchType);
}

static int traverseLaunch(PyObject *self, visitproc visit, void *arg) {
  Py_VISIT(launchType);
  Py_VISIT(getLaunch(self).kernel.ptr());
  return 0;
}

static PyObject *configure(PyObject *kernel, PyObject *subscript) {
  return guard([&] {
    nb::object made = makeLaunch(kernel);
    Launch &launch = getLaunch(made.ptr());
    if (!PyTuple_CheckExact(subscript)) {
      readSizes(subscript, "the grid", launch.size.grid);
      return made;
    }
    Arguments items = viewOf(nb::borrow<nb::tuple>(subscript));
    if (items.size() == 3 && nb::isinstance<Stream>(items[2]))
      launch.stream = nb::cast<Stream &>(nb::handle(items[2])).handle;
    else if (items.size() != 2)
      refuse("a launch is written kernel[grid, block], or kernel[grid, block, "
             "stream] with an sk.Stream, but the brackets hold " +
             spell(subscript));
    readSizes(items[0], "the grid", launch.size.grid);
    if (items[1] != Py_None)
      readSizes(items[1], "the block", launch.size.block);
    return made;
  });
}

static PyObject *configureThreads(PyObject *kernel, PyObject *threads) {
  return guard([&] {
    nb::object made = makeLaunch(kernel);
    Launch &launch = getLaunch(made.ptr());
    launch.countsThreads = true;
    readSizes(threads, "the number of threads", launch.size.grid);
    return made;
  });
}

template <typename Function>
static PyMethodDef makeMethod(const char *name, Function *function,
                              const char *doc) {
  return {name,
          reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function)),
          METH_FASTCALL | METH_KEYWORDS, doc};
}

static void bindLaunchType(nb::module_ &module) {
  static PyMethodDef methods[] = {
      makeMethod("compile", compile,
                 "Compiles what the call would, and runs nothing."),
      makeMethod(
          "show", show<true>,
          "The code that the call would run, in a format such as 'ptx'."),
      makeMethod("_show", show<false>, nullptr),
      {}};
  static PyMemberDef members[] = {
      {"__vectorcalloffset__", T_PYSSIZET, sizeof(PyObject), READONLY}, {}};
  PyType_Slot slots[] = {makeSlot(Py_tp_call, PyVectorcall_Call),
                         makeSlot(Py_tp_dealloc, freeLaunch),
                         makeSlot(Py_tp_traverse, traverseLaunch),
                         makeSlot(Py_tp_members, members),
                         makeSlot(Py_tp_methods, methods),
                         {}};
  PyType_Spec spec{"sarek._native.Launch", sizeof(LaunchObject), 0,
                   Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL |
                       Py_TPFLAGS_IMMUTABLETYPE |
                       Py_TPFLAGS_DISALLOW_INSTANTIATION,
                   slots};
  PyObject *type = PyType_FromSpec(&spec);
  if (!type)
    throw nb::python_error();
  launchType = reinterpret_cast<PyTypeObject *>(type);
  module.attr("Launch") = nb::handle(type);
}

void bindLaunches(nb::module_ &module) {
  bindLaunchType(module);
  static PyMethodDef methods[] = {
      {"over", configureThreads, METH_O,
       "A launch of at least this many threads, in blocks that Sarek picks."},
      makeMethod("specialize", specialize,
                 "The kernel for arguments of these kinds. Nothing is run."),
      {}};
  static PyType_Slot slots[] = {
      makeSlot(Py_mp_subscript, configure),
      makeSlot(Py_tp_methods, methods),
      makeSlot(Py_tp_traverse, traverse<Kernel, &Kernel::specializations>),
      {}};
  nb::class_<Kernel>(module, "Kernel", nb::type_slots(slots))
      .def(nb::init<>())
      .def_ro("_specializations", &Kernel::specializations);
}

} // namespace sarek::python
