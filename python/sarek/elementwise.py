"""Launches that work element by element: `sk.map`'s, and copies between arrays.

A vector copies by such a launch, and the launch may need a new vector for an input
that overlaps its output. The caller therefore passes in the function that allocates.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _native
from .arguments import Argument, pack, read_argument
from .errors import LaunchError, reported_at_caller
from .frontend import Type, types
from .layouts import fit_shape
from .locks import translating

#: Makes an array of a shape and an element type, for a launch with these arguments.
Allocate = Callable[[tuple[int, ...], Type, Sequence[Argument]], Any]

#: A grid has fewer than 2^31 threads on an axis.
_MAP_PART = 2**30


@functools.cache
def load_kernels() -> Any:
    """The kernels capture their source as they load, which would slow the import."""
    with translating:
        from . import collectives

    return collectives


def read_input(name: str, value: Any, *, is_array: bool = False) -> Argument:
    try:
        argument = read_argument(value)
    except LaunchError as error:
        raise LaunchError(f"sk.{name}: {error}") from None
    if is_array and not argument.is_array:
        raise LaunchError(f"sk.{name}: expected an array, found {value!r}")
    return argument


def read_out(name: str, out: Any) -> Argument | None:
    if out is None:
        return None
    target = read_input(name, out, is_array=True)
    if not target.dense and _native.repeats_elements(out):
        raise LaunchError(f"sk.{name}: several elements of `out` are the same memory")
    return target


def is_on_host(argument: Argument) -> bool:
    """Whether it is neither a vector nor a CUDA array, nor a proxy for one."""
    return not argument.device or argument.value.__class__ is np.ndarray


@reported_at_caller
def copy(out: Any, value: Any, allocate: Allocate, *, casts: bool = False) -> Any:
    """Stores an array or a value to `out` by a launch, as `sk.map` would."""
    source, target = read_input("map", value), read_out("map", out)
    assert target
    broadcast([source], target)
    inputs = [keep_apart(source, target, allocate)]
    launch_map(*plan_map(load_kernels().identity, inputs, target, casts))
    return out


def duplicate(source: Argument, like: Sequence[Argument], allocate: Allocate) -> Any:
    """A C-contiguous copy, for a launch with the arrays `like`."""
    return copy(allocate(source.shape, source.element, like), source.value, allocate)


def can_reshape(argument: Argument) -> bool:
    """Whether `.reshape(-1)` gives a view with one axis."""
    value = argument.value
    return argument.dense and hasattr(value, "reshape") and type(value) is not np.matrix


def keep_apart(source: Argument, target: Argument, allocate: Allocate) -> Argument:
    """Copies an input that `out` overlaps, unless it does so element for element."""
    if source.is_array and _native.overlap(source.value, target.value) == "partial":
        return read_argument(duplicate(source, [source, target], allocate))
    return source


def store_by_launch(out: Any, value: Any, allocate: Allocate) -> bool:
    """In a pipeline, stores by a launch if that gives NumPy's result, and says so."""
    if not _native.current_tracer():
        return False
    try:
        target = read_argument(out)
        element = target.element
        if not hasattr(type(value), "__len__") or isinstance(value, tuple | np.void):
            data = pack(value, element.text)
            if element.is_in_numpy:
                value = np.frombuffer(data, element.dtype)[0]
            source = None
        else:
            source = read_argument(value)
    except LaunchError:
        return False
    if source is None:
        copy(out, value, allocate)
        return True
    shape = fit_shape(source.shape, target.shape) if source.is_array else None
    if shape is None or not _converts_alike(source.element, element):
        return False
    if shape != source.shape:
        if not can_reshape(source):
            return False
        value = value.reshape(shape)
    casts = source.text != target.text and isinstance(element, types.Scalar)
    copy(out, value, allocate, casts=casts)
    return True


def _converts_alike(given: Type, wanted: Type) -> bool:
    """Whether a kernel's cast needs no check, and rounds as NumPy's does."""
    if not isinstance(given, types.Scalar) or not isinstance(wanted, types.Scalar):
        return given.text == wanted.text
    if wanted.kind in "fc":
        return given.kind != "c" or wanted.kind == "c"
    return given.kind in "biu" and wanted.holds(given.low, given.high)


def broadcast(inputs: Sequence[Argument], target: Argument | None) -> tuple[int, ...]:
    shapes = [argument.shape for argument in inputs if argument.is_array]
    if not shapes and not target:
        raise LaunchError("sk.map needs an array, as an input or as `out`")
    first = target.shape if target else shapes[0]
    if shapes.count(first) == len(shapes):
        return first
    try:
        shape = np.broadcast_shapes(*shapes, target.shape if target else ())
    except ValueError:
        shape = None
    if shape is None or (target and shape != target.shape):
        goal = f"to {target.shape}" if target else "together"
        raise LaunchError(f"sk.map: the shapes {shapes} do not broadcast {goal}")
    return shape


def plan_map(
    function: Any, inputs: Sequence[Argument], target: Argument, casts: bool
) -> tuple[Any, tuple[int, ...], list[Any]]:
    """The kernel, its threads, and its arguments."""
    values = [argument.value for argument in inputs]
    out, shape = target.value, target.shape
    axes: tuple[tuple[bool, ...] | None, ...]
    if len(shape) > 1 and all(
        a.shape == shape and can_reshape(a) for a in (*inputs, target) if a.is_array
    ):
        pairs = zip(inputs, values, strict=True)
        values = [value.reshape(-1) if a.is_array else value for a, value in pairs]
        out, shape = out.reshape(-1), (math.prod(shape),)
        axes = tuple((False,) if argument.is_array else None for argument in inputs)
    else:
        axes = tuple(
            _find_stretched(a.shape, shape) if a.is_array else None for a in inputs
        )
    threads = (*shape[:-3:-1], math.prod(shape[:-2]))
    return (
        load_kernels().make_map(len(shape), axes, casts),
        threads,
        [out, function, *values],
    )


def _find_stretched(own: tuple[int, ...], whole: tuple[int, ...]) -> tuple[bool, ...]:
    """Whether each axis is stretched."""
    if own == whole:
        return (False,) * len(own)
    return tuple(
        a != b for a, b in zip(own, whole[len(whole) - len(own) :], strict=True)
    )


def launch_map(kernel: Any, threads: tuple[int, ...], arguments: list[Any]) -> None:
    """Launches what `plan_map` gives, in parts if one grid cannot hold it."""
    if threads[0] <= _MAP_PART:
        kernel.over(threads)(*arguments)
        return
    for start in range(0, threads[0], _MAP_PART):
        part = (..., slice(start, start + _MAP_PART))
        cut = [
            x[part] if read_argument(x).shape[-1:] == threads[:1] else x
            for x in arguments
        ]
        kernel.over((cut[0].shape[-1], *threads[1:]))(*cut)
