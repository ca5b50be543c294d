"""Finds the objects that a pipeline's function can get hold of.

They are its arguments, closure and defaults, the globals that its code names, and
all that those hold or call. Libraries are taken to keep no arrays of the user's.
"""

import array
import collections
import contextvars
import dis
import functools
import gc
import math
import mmap
import sys
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from types import CellType, CodeType, FunctionType, MemberDescriptorType, ModuleType
from typing import Any

import numpy as np

from . import _native
from .errors import LaunchError
from .introspection import LIBRARIES, package_of, walk_code
from .proxies import replace_in_tuples

#: The packages that are taken to keep none of the user's arrays.
_LIBRARIES = LIBRARIES | {"torch", "cupy", "jax", "jaxlib", "ml_dtypes"}
#: With these, code finds objects that it does not name.
_REFLECTION = frozenset({
    "globals", "vars", "getattr", "eval", "exec", "modules", "__import__",
    "import_module",
})  # fmt: skip
#: These hold an object that the garbage collector does not show.
_OPAQUE = (np.flatiter, np.nditer, np.broadcast, contextvars.ContextVar)
#: A search ends where it would cost more than fusion is likely to gain. It takes
#: about as long over an object as a launch does over this many elements.
_ELEMENTS_PER_OBJECT = 2048
_MIN_OBJECTS, _MAX_MEMBERS = 200, 10_000
_BUFFERS = (np.ndarray, np.void, bytearray, memoryview, array.array, mmap.mmap)
_ATOMS = (type(None), int, float, complex, str, bytes, range, np.dtype, np.ufunc)
_ATOMS += (np.number, np.bool_, CodeType)  # type: ignore[assignment]


class Unknown:
    """A walk gives this class where the function could reach anything."""


@functools.lru_cache(maxsize=1024)
def _is_library(module: str | None) -> bool:
    return package_of(module) in _LIBRARIES


def _find_kind(cls: type) -> str:
    """How a walk goes through the class's objects; empty if it need not."""
    if issubclass(cls, _ATOMS):
        return ""
    library = package_of(cls.__module__)
    if library == "sarek":
        # A kernel's code does not run on the host, but a helper's may.
        return {"Function": "python", "Pipeline": "function"}.get(cls.__name__, "")
    if library == "logging":
        return ""
    if issubclass(cls, _OPAQUE) or any(x.__module__ == "_ctypes" for x in cls.__mro__):
        return "pointer"
    if issubclass(cls, _BUFFERS) or hasattr(cls, "__dlpack__"):
        return "array"
    for base, kind in (FunctionType, "code"), (ModuleType, "module"), (type, "class"):
        if issubclass(cls, base):
            return kind
    return "object"


_classify: Callable[[type], str] = functools.lru_cache(maxsize=1024)(_find_kind)


@functools.lru_cache(maxsize=1024)
def _read_code(code: CodeType) -> tuple[frozenset[str], frozenset[str], bool]:
    """The names that it and its inner functions use, the modules that they import,
    and whether they use the operator `is`."""
    parts = list(walk_code(code))
    steps = [step for part in parts for step in dis.get_instructions(part)]
    names = frozenset(name for part in parts for name in part.co_names)
    imports = frozenset(x.argval for x in steps if x.opname == "IMPORT_NAME")
    return names, imports, any(x.opname == "IS_OP" for x in steps)


def walk(roots: Iterable[Any]) -> Iterator[Any]:
    """Gives each object before it looks inside, so the caller may change it."""
    pending = list(roots)
    met: dict[int, Any] = {}
    # Of modules and classes, only the members that some code names are followed.
    names: set[str] = set()
    namespaces: list[Mapping[str, Any]] = []
    while pending:
        value = pending.pop()
        kind = _classify(type(value))
        if not kind or id(value) in met:
            continue
        met[id(value)] = value
        if kind == "module":
            if not _is_library(vars(value).get("__name__")):
                yield vars(value)
                namespaces.append(vars(value))
                pending += map(vars(value).get, names)
        elif kind == "class":
            if not _is_library(value.__module__):
                members = vars(value)
                namespaces.append(members)
                pending += value.__bases__
                # A library may call any method of a class that extends its own.
                is_open = any(_is_library(x.__module__) for x in value.__mro__[:-1])
                for key, member in members.items():
                    if is_open or key in names or key.startswith("__"):
                        pending.append(member)
        elif kind == "code":
            pending += value.__closure__ or ()
            pending += value.__defaults__, value.__kwdefaults__, vars(value) or None
            scope = value.__globals__
            if not _is_library(scope.get("__name__")):
                yield scope
                own, imports, _ = _read_code(value.__code__)
                if not own.isdisjoint(_REFLECTION):
                    yield Unknown
                pending += map(scope.get, own)
                pending += map(sys.modules.get, imports)
                for members in namespaces:
                    pending += map(members.get, own - names)
                names |= own
        elif kind == "array":
            yield value
            # These members of an array lead to other memory than its own.
            for name in names & {"base", "grad"}:
                pending.append(getattr(value, name, None))
            if isinstance(value, np.ndarray) and value.dtype.hasobject:
                pending.append(value.tolist())
        elif kind == "pointer":
            yield Unknown
        elif kind == "object":
            yield value
            if type(value) in (list, dict) and len(value) > _MAX_MEMBERS:
                yield Unknown
            held = gc.get_referents(value)
            if any(map(_classify, set(map(type, held)))):
                pending += held
            if isinstance(value, weakref.ref):
                pending.append(value())
        else:
            pending.append(getattr(value, kind))


def _holds_nothing(function: Any) -> bool:
    """A quick test for the usual pipeline, which names only kernels and libraries."""
    if type(function) is not FunctionType or function.__closure__ or vars(function):
        return False
    names, imports, _ = _read_code(function.__code__)
    if function.__defaults__ or function.__kwdefaults__ or imports:
        return False
    scope = function.__globals__
    for value in map(scope.get, names):
        if type(value) is ModuleType:
            if not _is_library(value.__name__):
                return False
        elif _classify(type(value)):
            return False
    return names.isdisjoint(_REFLECTION)


def find_arrays(roots: Sequence[Any], given: list[Any]) -> list[Any] | None:
    """The arrays that the roots lead to; None if they may lead to any.

    The size of the `given` arrays bounds the search.
    """
    if len(roots) == 1 and _holds_nothing(roots[0]):
        return []
    found = []
    elements = sum(math.prod(one.shape) for one in given)
    most = _MIN_OBJECTS + elements // _ELEMENTS_PER_OBJECT
    for count, value in enumerate(walk(roots)):
        if value is Unknown or count == most:
            return None
        if _classify(type(value)) == "array":
            found.append(np.asarray(value) if isinstance(value, np.void) else value)
    return found


def may_overlap(found: list[Any] | None, given: list[Any]) -> bool:
    try:
        return found is None or (bool(found) and _native.any_overlap(found, given))
    except (LaunchError, ValueError):
        return True


def may_recognize(function: Any, found: list[Any] | None, array: Any) -> bool:
    """Whether `is` or `id` could tell the function that it got a proxy for this."""
    code = getattr(function, "__code__", None)
    if code and "id" in _read_code(code)[0]:
        return True
    if found is None:
        return bool(code and _read_code(code)[2])
    return any(one is array for one in found)


def replace_members(holder: Any, replace: Callable[[Any], Any]) -> Iterator[None]:
    """Applies `replace` to what an object holds, itself or in tuples.

    It pauses after each change. A list's newest items come first, so that the caller
    need not search all of a long one.
    """
    keys: Iterable[Any]
    key: Any
    load: Callable[[Any, Any], Any]
    store: Callable[[Any, Any, Any], None]
    cls = type(holder)
    if issubclass(cls, dict):
        keys, load, store = list(dict.keys(holder))[::-1], dict.get, dict.__setitem__
    elif issubclass(cls, list | collections.deque):
        base: Any = list if issubclass(cls, list) else collections.deque
        keys = range(base.__len__(holder))[::-1]
        load, store = base.__getitem__, base.__setitem__
    else:
        keys = _list_attributes(holder)
        load, store = object.__getattribute__, object.__setattr__
    for key in keys:
        try:
            old = load(holder, key)
        except (AttributeError, IndexError, ValueError):
            continue  # The slot or the cell is empty.
        if (new := replace_in_tuples(old, replace)) is not old:
            store(holder, key, new)
            # The caller is about to ask whether anything still holds this.
            del old
            yield


def _list_attributes(holder: Any) -> list[str]:
    cls = type(holder)
    if cls is CellType:
        return ["cell_contents"]
    if _classify(cls) != "object":
        return []
    names = list(vars(holder)) if cls.__dictoffset__ else []
    for base in cls.__mro__:
        if "__slots__" in vars(base):
            names += [
                k for k, x in vars(base).items() if type(x) is MemberDescriptorType
            ]
    return names
