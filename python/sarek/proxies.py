"""The proxies that a pipeline's function gets for arrays that Sarek cannot watch.

A proxy gives views and shapes as its array does, and turns stores into launches. Any
other use first starts the launches that are waiting, and then goes to the array.
"""

from __future__ import annotations

import copy
import functools
import math
import operator
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from . import _native
from .arguments import read_argument
from .elementwise import is_on_host, store_by_launch
from .introspection import package_of
from .layouts import check_index, find_strides, read_shape
from .vectors import Shape, Vector, allocate

_NEED_NO_CONTENTS: list[Any] = [np.empty_like, np.zeros_like, np.ones_like]
_NEED_NO_CONTENTS += [np.full_like, np.shape, np.ndim, np.size]
#: The members of NumPy's, PyTorch's and CuPy's arrays that describe them.
_DESCRIPTIONS = frozenset({
    "dtype", "ndim", "size", "nbytes", "itemsize", "strides", "device", "numel", "dim",
    "stride", "element_size", "is_contiguous", "is_cuda", "requires_grad",
})  # fmt: skip
#: Results that cannot lead to an array's memory.
_VALUES = (type(None), int, float, complex, str, bytes, np.number, np.bool_, np.dtype)


def can_proxy(value: Any) -> bool:
    """Whether its indices and stores are known to work as NumPy's do."""
    cls = type(value)
    if cls is np.ndarray or cls is np.memmap:
        return not value.dtype.hasobject
    library = package_of(cls.__module__)
    return library in ("torch", "cupy") and hasattr(cls, "__dlpack__")


def replace_in_tuples(value: Any, replace: Callable[[Any], Any]) -> Any:
    """Applies `replace` to a value, or throughout a tuple or a named tuple.

    A tuple in which nothing is replaced stays the same object.
    """
    cls = type(value)
    if cls is not tuple and not (issubclass(cls, tuple) and hasattr(cls, "_make")):
        return replace(value)
    new = [
        replace_in_tuples(x, replace) if issubclass(type(x), tuple) else replace(x)
        for x in value
    ]
    if all(map(operator.is_, value, new)):
        return value
    return tuple(new) if cls is tuple else value._make(new)


def _unwrap(met: list[tuple[ArrayProxy, Any]], value: Any) -> Any:
    """Takes the real arrays, in a list too, and notes each beside its proxy."""
    if issubclass(type(value), ArrayProxy):
        met.append((value, value._unwrap()))
        return met[-1][1]
    if type(value) is list:
        unwrap = functools.partial(_unwrap, met)
        new = [replace_in_tuples(item, unwrap) for item in value]
        return value if all(map(operator.is_, value, new)) else new
    return value


def _apply(function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
    """Calls a function with real arrays, and notes if its result may lead to one."""
    met: list[tuple[ArrayProxy, Any]] = []
    unwrap = functools.partial(_unwrap, met)
    keywords = {key: replace_in_tuples(x, unwrap) for key, x in keywords.items()}
    result = function(*replace_in_tuples(arguments, unwrap), **keywords)
    if isinstance(result, _VALUES):
        return result
    for proxy, array in met:
        if result is array:
            return proxy
    for proxy, array in met:
        is_plain = type(result) is type(array) is np.ndarray
        if not is_plain or np.may_share_memory(result, array):
            proxy._expose()
    return result


class ProxyOwner(_native.Trace):
    """What a proxy needs of the running call of a pipeline, which made it."""

    is_open: bool
    #: Every proxy that was made. Those that outlive the function have escaped.
    proxies: list[weakref.ref[ArrayProxy]]

    def temp(self, shape: Shape, dtype: Any, on_host: bool) -> Any:
        raise NotImplementedError


class ArrayProxy:
    """An argument of a pipeline, or a temporary that is to be a NumPy array."""

    __slots__ = ("__weakref__", "_array", "_tracer")
    #: The launch path takes `_array` in its place.
    __sarek_proxy__ = True
    #: The argument or a view of it; for a temporary, a vector.
    _array: Any
    _tracer: ProxyOwner

    def __init__(self, array: Any, tracer: ProxyOwner) -> None:
        _set_array(self, array)
        _set_tracer(self, tracer)
        tracer.proxies.append(weakref.ref(self))

    def _reveal(self) -> Any:
        """The array that the function would have had."""
        array = self._array
        return array._view_on_host() if type(array) is Vector else array

    def _unwrap(self) -> Any:
        """The real array, once the launches that are waiting have been started."""
        if self._tracer.is_open:
            self._tracer._run()
        _native.run_held_launches(self._array, True)
        return self._reveal()

    def _expose(self) -> None:
        # A vector knows by itself for how long NumPy shares it.
        if type(self._array) is not Vector:
            self._tracer._is_exposed = True

    def _placeholder(self) -> Any:
        """An array with the same shape, type and strides, which must not be read."""
        array = self._array
        return array._placeholder(array.dtype) if type(array) is Vector else array

    def _is_numpy(self) -> bool:
        return isinstance(self._array, np.ndarray | Vector)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """`isinstance` asks for this."""
        return np.ndarray if type(self._array) is Vector else type(self._array)

    @property
    def shape(self) -> Any:
        return self._array.shape

    @property
    def dtype(self) -> Any:
        return self._array.dtype

    def __len__(self) -> int:
        return len(self._array)

    def __getattr__(self, name: str) -> Any:
        if name in _DESCRIPTIONS:
            return getattr(self._placeholder(), name)
        # NumPy must ask `__array__`, whose result keeps a temporary shared.
        if name.startswith("__array") or name in ArrayProxy.__slots__:
            raise AttributeError(name)
        member = getattr(self.__class__, name, None)
        if callable(member):
            return lambda *given, **named: _apply(_call, self, name, *given, **named)
        if member is None:
            return getattr(self._placeholder(), name)
        return _apply(getattr, self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        real = self._unwrap()
        _apply(setattr, real, name, value)
        # The new shape of a temporary is that of its NumPy array alone.
        _set_array(self, real)
        self._expose()

    @property
    def T(self) -> ArrayProxy:
        return ArrayProxy(self._array.T, self._tracer)

    def reshape(self, *shape: Any, **options: Any) -> Any:
        """A view where NumPy gives one, and else a copy."""
        if not options:
            array = self._array
            if type(array) is Vector or self._can_view(shape):
                return ArrayProxy(array.reshape(*shape), self._tracer)
            if self._is_numpy():
                return self.copy().reshape(*shape)
        return _apply(_call, self, "reshape", *shape, **options)

    def _can_view(self, shape: tuple[Any, ...]) -> bool:
        array = self._array
        strides = array.stride() if hasattr(array, "stride") else array.strides
        wanted = read_shape(array.shape, shape)
        return find_strides(array.shape, strides, wanted) is not None

    def ravel(self, *order: Any, **options: Any) -> Any:
        if not order and not options:
            if read_argument(self).dense:
                return self.reshape(-1)
            if self._is_numpy():
                return self.copy().reshape(-1)
        return _apply(_call, self, "ravel", *order, **options)

    def copy(self, *order: Any, **options: Any) -> Any:
        if order or options or not self._tracer.is_open:
            return _apply(_call, self, "copy", *order, **options)
        given = read_argument(self)
        if self._is_numpy() and self.dtype != given.element.dtype:
            return _apply(_call, self, "copy")
        other = self._tracer.temp(given.shape, given.element, is_on_host(given))
        return other.copy_from(self)

    def _select(self, index: Any) -> tuple[Any, bool] | None:
        """The view, and whether it is of one element. None if NumPy would copy."""
        try:
            items = check_index(index)
        except IndexError:
            return None
        view = self._array[items if ... in items else (*items, ...)]
        return view, not view.shape and ... not in items

    def __getitem__(self, index: Any) -> Any:
        if selected := self._select(index):
            view, is_element = selected
            if not is_element or not self._is_numpy():
                return ArrayProxy(view, self._tracer)
            # An element with fields is a view, which a store may go through.
            if not view.dtype.names:
                _native.run_held_launches(view, False)
                return view[()]
        return _apply(operator.getitem, self, index)

    def __setitem__(self, index: Any, value: Any) -> None:
        selected = self._select(index)
        view = selected and ArrayProxy(selected[0], self._tracer)
        if view is None or not store_by_launch(view, value, allocate):
            _apply(operator.setitem, self, index, value)

    def fill(self, value: Any) -> Any:
        self[...] = value
        return self

    copy_from = fill

    def numpy(self, *arguments: Any, **keywords: Any) -> Any:
        if self._is_numpy():
            return _apply(np.array, self, order="C")
        return _apply(_call, self, "numpy", *arguments, **keywords)

    def __iter__(self) -> Iterator[Any]:
        return (self[row] for row in range(len(self)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        self._expose()
        return np.array(self._unwrap(), dtype, copy=copy)

    def __array_ufunc__(
        self, ufunc: Any, method: str, *arguments: Any, **keywords: Any
    ) -> Any:
        return _apply(getattr(ufunc, method), *arguments, **keywords)

    def __array_function__(
        self, function: Any, classes: Any, arguments: Any, keywords: Any
    ) -> Any:
        if function in _NEED_NO_CONTENTS and arguments and arguments[0] is self:
            return _apply(function, self._placeholder(), *arguments[1:], **keywords)
        return _apply(function, *arguments, **keywords)

    @classmethod
    def __torch_function__(
        cls, function: Any, classes: Any, arguments: Any = (), keywords: Any = None
    ) -> Any:
        return _apply(function, *arguments, **keywords or {})

    def __reduce_ex__(self, protocol: Any) -> Any:
        return _apply(_call, self, "__reduce_ex__", protocol)

    __hash__ = object.__hash__


_set_array = vars(ArrayProxy)["_array"].__set__
_set_tracer = vars(ArrayProxy)["_tracer"].__set__


def _call(array: Any, name: str, /, *arguments: Any, **keywords: Any) -> Any:
    return getattr(array, name)(*arguments, **keywords)


def _forward(name: str, function: Callable[..., Any]) -> None:
    def method(self: ArrayProxy, *others: Any) -> Any:
        return _apply(function, self, *others)

    setattr(ArrayProxy, f"__{name}__", method)


def _forward_operators() -> None:
    for name in (
        "add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul", "lshift",
        "rshift", "and", "or", "xor",
    ):  # fmt: skip
        function = getattr(operator, f"__{name}__")
        _forward(name, function)
        _forward(f"r{name}", lambda a, b, function=function: function(b, a))
        _forward(f"i{name}", getattr(operator, f"__i{name}__"))
    for name in (
        "eq", "ne", "lt", "le", "gt", "ge", "neg", "pos", "abs", "invert", "index",
        "contains",
    ):  # fmt: skip
        _forward(name, getattr(operator, f"__{name}__"))
    for function in (
        bool, int, float, complex, str, repr, format, round, divmod, copy.copy,
        copy.deepcopy, math.floor, math.ceil, math.trunc,
    ):  # fmt: skip
        _forward(function.__name__, function)
    _forward("rdivmod", lambda a, b: divmod(b, a))
    _forward("buffer", lambda array, flags: memoryview(array))


_forward_operators()


class ScalarProxy(ArrayProxy):
    """What `sk.reduce` gives: an array of one element, and a number to the host."""

    __slots__ = ("_is_on_host",)
    #: An index takes it for an integer.
    __sarek_number__ = True
    _is_on_host: bool

    def __init__(self, vector: Vector, tracer: ProxyOwner, is_on_host: bool) -> None:
        super().__init__(vector, tracer)
        object.__setattr__(self, "_is_on_host", is_on_host)

    def _reveal(self) -> Any:
        return super()._reveal() if self._is_on_host else self._array

    def _unwrap(self) -> Any:
        return self._array[0]

    def __setitem__(self, index: Any, value: Any) -> None:
        self._array[index] = value

    def __getitem__(self, index: Any) -> Any:
        return self._unwrap()[index] if isinstance(index, str) else self._array[index]

    def __hash__(self) -> int:
        return hash(self._unwrap())

    def numpy(self, *arguments: Any, **keywords: Any) -> Any:
        return self._array.numpy()
