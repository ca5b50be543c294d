"""Traces one call of a pipeline, with its proxies, its temporaries and its result."""

from __future__ import annotations

import ast
import os
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _native, reachable, scopes
from .arguments import read_argument
from .errors import LaunchError
from .frontend import types
from .proxies import ArrayProxy, ProxyOwner, ScalarProxy, can_proxy, replace_in_tuples
from .vectors import Shape, Vector, make_vector

_OWN_FOLDER = os.path.dirname(__file__) + os.sep
#: Arguments that lead to no memory that a proxy could share.
_PLAIN = frozenset({Vector, int, float, bool, str, type(None)})


def _is_on_host(array: Any) -> bool:
    cls = type(array)
    return cls is np.ndarray or (cls is not Vector and not read_argument(array).device)


class Tracer(ProxyOwner):
    """Records the launches of one call, which the device gets only later."""

    def __init__(
        self, runner: _native.TraceRunner, function: Callable[..., Any], explains: bool
    ) -> None:
        super().__init__(runner, explains)
        self.is_open, self.proxies = True, []
        self._function = function
        self._given: tuple[tuple[Any, ...], dict[str, Any]] = (), {}
        #: One proxy for each array argument, by its id, so that `out is x` still holds.
        self._hidden: dict[int, ArrayProxy] = {}
        self._temp_count = 0
        #: Where a temporary counts as being until a launch has used it.
        self._device: scopes.Device | None = None
        self._is_on_host: bool | None = None
        #: The statements from which the function is known to do more than launch.
        self._busy: set[ast.AST] = set()

    def call(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        """Runs the function. Its last launches are still held afterwards."""
        self._given = arguments, keywords
        others: list[Any] = []

        def hide(value: Any) -> Any:
            if type(value) is Vector:
                self._is_on_host = False
            if type(value) in _PLAIN:
                return value
            if not can_proxy(value):
                others.append(value)
                return value
            if id(value) not in self._hidden:
                self._hidden[id(value)] = ArrayProxy(value, self)
            return self._hidden[id(value)]

        def replace_all(replace: Callable[[Any], Any]) -> Any:
            named = {k: replace_in_tuples(v, replace) for k, v in keywords.items()}
            return replace_in_tuples(arguments, replace), named

        given, named = replace_all(hide)
        if self._hidden:
            arrays = [one._array for one in self._hidden.values()]
            found = reachable.find_arrays([self._function, *others], arrays)
            known = [
                one
                for one in arrays
                if reachable.may_recognize(self._function, found, one)
            ]
            self._is_exposed = bool(known) or reachable.may_overlap(found, arrays)
            if not others and self._is_on_host is None:
                self._is_on_host = all(map(_is_on_host, arrays))
            if known:
                for one in known:
                    del self._hidden[id(one)]
                given, named = replace_all(lambda x: self._hidden.get(id(x), x))
        token = _native.tracer.set(self)
        try:
            return self._function(*given, **named)
        finally:
            _native.tracer.reset(token)

    def _reveal(self, result: list[Any]) -> None:
        """Puts real arrays in place of the proxies that the function has kept.

        The list holds its result, so that the caller does not keep those alive.
        """
        self._hidden.clear()
        if not self._has_proxies():
            return
        # All these proxies are alive at the start, so their ids are distinct.
        revealed: dict[int, Any] = {}

        def replace(value: Any) -> Any:
            if not issubclass(type(value), ArrayProxy) or value._tracer is not self:
                return value
            if id(value) not in revealed:
                revealed[id(value)] = value._reveal()
            return revealed[id(value)]

        result[:] = [replace_in_tuples(value, replace) for value in result]
        if self._has_proxies():
            for holder in reachable.walk([self._function, *self._given, result]):
                for _ in reachable.replace_members(holder, replace):
                    if not self._has_proxies():
                        return

    def _has_proxies(self) -> bool:
        while self.proxies and self.proxies[-1]() is None:
            self.proxies.pop()
        return bool(self.proxies)

    def close(self, result: list[Any]) -> None:
        """Drops what is still held. `result` is as for `_reveal`."""
        self.is_open = False
        self._close()
        try:
            self._reveal(result)
        finally:
            self._given = (), {}

    def temp(self, shape: Shape, dtype: Any, on_host: bool) -> Any:
        """A proxy for a NumPy array if it is to be `on_host`, or else a vector."""
        self._device = self._device or scopes.device()
        vector = make_vector(shape, dtype, self._device, self._temp_count)
        self._temp_count += 1
        if on_host and vector._element.is_in_numpy:
            return ArrayProxy(vector, self)
        return vector

    def total(self, dtype: Any, on_host: bool) -> ScalarProxy:
        vector = self.temp(1, dtype, False)
        return ScalarProxy(vector, self, on_host and vector._element.is_in_numpy)

    def has_only_host_arguments(self) -> bool:
        if self._is_on_host is None:
            arrays = (array for _, array in self._list_arrays())
            self._is_on_host = all(map(_is_on_host, arrays))
        return self._is_on_host

    def _list_arrays(self) -> list[tuple[int | str, Any]]:
        """The arrays among the arguments, each with its position or keyword."""
        pending: list[tuple[int | str, Any]] = [*enumerate(self._given[0])]
        pending += self._given[1].items()
        arrays, met = [], set()
        for place, value in pending:
            if hasattr(type(value), "__dlpack__"):
                arrays.append((place, value))
            elif isinstance(value, tuple | list | dict) and id(value) not in met:
                met.add(id(value))
                items = value.values() if isinstance(value, dict) else value
                pending += [(place, item) for item in items]
        return arrays

    # `native/Trace.cpp` calls the rest.

    def _name_array(self, array: Any) -> str:
        code = getattr(self._function, "__code__", None)
        names = code.co_varnames[: code.co_argcount] if code else ()
        # The array itself comes before another that it merely overlaps.
        for place, given in sorted(
            self._list_arrays(), key=lambda x: x[1] is not array
        ):
            if given is array or _native.overlap(given, array):
                if isinstance(place, int) and place >= len(names):
                    return f"argument {place}"
                return f"'{names[place] if isinstance(place, int) else place}'"
        return "a captured array"

    def _locate(self) -> str:
        """The start of a message about the user's line that is running."""
        frame = sys._getframe()
        while frame.f_back and frame.f_code.co_filename.startswith(_OWN_FOLDER):
            frame = frame.f_back
        return f"{frame.f_code.co_filename}:{frame.f_lineno}:1: "

    def _read_totals(self, arguments: list[Any]) -> tuple[Any, ...] | None:
        """Replaces each result of `sk.reduce` by its number. None if there is none."""
        if not any(type(value) is ScalarProxy for value in arguments):
            return None
        return tuple(x._unwrap() if type(x) is ScalarProxy else x for x in arguments)


def temp(shape: Shape, dtype: Any = types.F32) -> Any:
    """An array for the launches of a pipeline. It starts undefined.

    It has memory from the first launch that takes it to the last, and none if
    fusion leaves no such launch. One that the function keeps becomes a real array.
    """
    tracer = _native.current_tracer()
    if tracer is None:
        raise LaunchError(
            "sk.temp is for use in an @sk.pipeline; elsewhere use sk.empty"
        )
    return tracer.temp(shape, dtype, tracer.has_only_host_arguments())
