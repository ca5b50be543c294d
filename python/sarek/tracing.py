"""What a pipeline's function sees of its arrays: their shapes, but no contents."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from . import _native, algorithms
from .arguments import element_of, pack, see
from .errors import LaunchError
from .frontend import types
from .vectors import Shape, Vector, check_index, empty

#: Unused vectors stand for temporaries, by shape and type. They take no memory, but
#: reserving a large one's addresses takes longer than a GPU's launch.
Spare = dict[tuple[tuple[int, ...], str], list[Vector]]

_NEED_NO_CONTENTS: list[Any] = [np.empty_like, np.zeros_like, np.ones_like]
_NEED_NO_CONTENTS += [np.full_like, np.shape, np.ndim, np.size]


class TracedArray:
    """An array argument of a pipeline, or a temporary, while the pipeline is traced."""

    __slots__ = ("_array", "_base", "_name", "_views", "shape")
    #: The launch path takes `_array` in its place.
    __sarek_proxy__ = True

    def __init__(self, array: Any, name: str, base: TracedArray | None = None) -> None:
        self._array, self._name, self._base = array, name, base
        self.shape: tuple[int, ...] = tuple(array.shape)
        self._views: list[TracedArray] = []
        if base is not None:
            base._views.append(self)

    @property
    def _root(self) -> TracedArray:
        return self if self._base is None else self._base

    def _end(self) -> None:
        for view in (self, *self._views):
            del view._array

    def __getattr__(self, name: str) -> NoReturn:
        if name == "_array":
            raise LaunchError(
                "a temporary ends with its pipeline; return it from there to keep it"
            )
        raise AttributeError(f"{self!r} has no attribute {name!r}")

    @property
    def dtype(self) -> Any:
        if isinstance(self._array, np.ndarray | Vector):
            return self._array.dtype
        element = see(self._array).element
        return element if element is types.BF16 else element.dtype

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * see(self._array).element.size

    @property
    def T(self) -> TracedArray:
        return TracedArray(self._array.T, self._name, self._root)

    def __len__(self) -> int:
        return self.shape[0] if self.shape else len(self._array)

    def reshape(self, *shape: Any) -> TracedArray:
        """A view of an array without gaps, and else a copy, as in NumPy."""
        source = self if see(self._array).dense else self.copy()
        return TracedArray(source._array.reshape(*shape), source._name, source._root)

    def ravel(self) -> TracedArray:
        return self.reshape(-1)

    def _select(self, index: Any) -> tuple[TracedArray, bool]:
        items = check_index(index)
        view = self._array[items if ... in items else (*items, ...)]
        is_element = not view.shape and ... not in items
        return TracedArray(view, self._name, self._root), is_element

    def __getitem__(self, index: Any) -> TracedArray:
        view, is_element = self._select(index)
        return self._refuse() if is_element else view

    def __setitem__(self, index: Any, value: Any) -> None:
        view = self._select(index)[0]
        if see(value).is_array:
            view.copy_from(value)
        else:
            view.fill(value)

    def fill(self, value: Any) -> TracedArray:
        """Sets every element, by a launch."""
        element = see(self._array).element
        if element is not types.BF16:
            value = np.frombuffer(pack(value, element.text), element.dtype)[0]
        return self.copy_from(value)

    def copy_from(self, source: Any) -> TracedArray:
        """Copies an array, by a launch."""
        from .collectives import identity

        algorithms.map(identity, source, out=self)
        return self

    def copy(self) -> TracedArray:
        other: TracedArray = temp(self.shape, see(self._array).element)
        return other.copy_from(self)

    def _refuse(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise LaunchError(
            f"a pipeline may not read the contents of {self._name}: its launches "
            "start only once its function has returned"
        )

    def __array_function__(
        self, function: Any, classes: Any, arguments: Any, keywords: Any
    ) -> Any:
        if (
            function not in _NEED_NO_CONTENTS
            or not arguments
            or arguments[0] is not self
        ):
            self._refuse()
        return function(np.empty(self.shape, self.dtype), *arguments[1:], **keywords)

    __array__ = __bool__ = __float__ = __int__ = __index__ = _refuse
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = _refuse
    __hash__ = object.__hash__
    numpy = item = tolist = sum = min = max = mean = any = all = _refuse

    def __repr__(self) -> str:
        return f"<{self._name} of a pipeline, of shape {self.shape}>"


def replace_arrays(value: Any, replace: Callable[[Any], Any]) -> Any:
    """Applies `replace` to a value, or throughout a tuple, list or dictionary.

    A container in which nothing is replaced stays the same object.
    """
    kind = type(value)
    if kind is dict:
        old = list(value.values())
    elif kind is list or (
        isinstance(value, tuple) and (kind is tuple or _is_named(kind))
    ):
        old = value
    else:
        return replace(value)
    new = [replace_arrays(item, replace) for item in old]
    if all(a is b for a, b in zip(old, new, strict=True)):
        return value
    if kind is dict:
        return dict(zip(value, new, strict=True))
    return kind._make(new) if _is_named(kind) else kind(new)


def _is_named(kind: type) -> bool:
    return hasattr(kind, "_make")


class Tracer(_native.Trace):
    """Takes the launches of one call of a pipeline, in place of the device."""

    def __init__(self, spare: Spare) -> None:
        super().__init__()
        self._spare = spare
        self.temps: list[TracedArray] = []
        #: By identity, so that `out is x` holds where it would without a pipeline.
        self._arguments: dict[int, TracedArray] = {}
        self._kept: list[TracedArray] = []

    def hide(self, value: Any, name: str) -> Any:
        """Gives an argument as the pipeline's function is to see it."""

        def replace(item: Any) -> Any:
            if not hasattr(type(item), "__dlpack__"):
                return item
            if id(item) not in self._arguments:
                self._arguments[id(item)] = TracedArray(item, name)
            return self._arguments[id(item)]

        return replace_arrays(value, replace)

    def temp(self, shape: Shape, dtype: Any) -> TracedArray:
        element, vector = element_of(dtype), None
        if type(shape) is int or type(shape) is tuple:
            with contextlib.suppress(LookupError, TypeError):
                sizes = shape if isinstance(shape, tuple) else (shape,)
                vector = self._spare[sizes, element.text].pop()
        if vector is None:
            vector = empty(shape, element)
        made = TracedArray(vector, f"temporary {len(self.temps)}")
        self.temps.append(made)
        return made

    def keep(self, result: Any) -> None:
        """Makes real arrays of the temporaries in `result`."""

        def note(item: Any) -> Any:
            if type(item) is TracedArray and any(t is item._root for t in self.temps):
                self._kept.append(item._root)
                self.temps = [t for t in self.temps if t is not item._root]
            return item

        replace_arrays(result, note)

    def reveal(self, result: Any) -> Any:
        """As from `sk.map`, new arrays are NumPy's if all arguments are on the host."""

        def replace(item: Any) -> Any:
            if type(item) is not TracedArray:
                return item
            view = item._array
            is_new = any(one is item._root for one in self._kept)
            if is_new and view.dtype is not types.BF16 and self._is_on_host():
                return view.numpy()
            return view

        return replace_arrays(result, replace)

    def _is_on_host(self) -> bool:
        return not any(see(one).device for one in self._arguments.values())

    def finish(self, runner: _native.TraceRunner, *, explains: bool) -> Any:
        def describe(array: Any) -> str:
            return array._name if type(array) is TracedArray else "a captured array"

        vectors = [one._array for one in self.temps]
        return self._finish(runner, vectors, describe if explains else None)

    def close(self) -> Spare:
        """Returns the vectors that the next call may use."""
        spare: Spare = {}
        for one in self.temps:
            key = one.shape, one._array._element.text
            spare.setdefault(key, []).append(one._array)
            one._end()
        # Views point to their base, and would keep arrays alive until a collection.
        for one in (*self.temps, *self._arguments.values(), *self._kept):
            one._views.clear()
        return spare


def temp(shape: Shape, dtype: Any = types.F32) -> Any:
    """An array that only the launches of a pipeline see. It starts undefined.

    It has memory from the first launch that takes it to the last, and none if
    fusion leaves no such launch.
    """
    tracer = _native.tracer.get()
    if tracer is None:
        raise LaunchError(
            "sk.temp is for use in an @sk.pipeline; elsewhere use sk.empty"
        )
    return tracer.temp(shape, dtype)
