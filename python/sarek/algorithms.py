"""`sk.map`, `sk.reduce` and `sk.scan`: whole-array operations without a grid."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from . import _native, scopes
from .arguments import Seen, constant_key, element_of, pack, see
from .errors import CompileError, LaunchError, reported_at_caller
from .frontend import Constant, Type, result_type, types
from .vectors import Vector, empty

# `collectives` is imported where it is needed, as its kernels capture their source.

Operation = Callable[[Any, Any], Any] | str

_KNOWN: list[tuple[object, str]] = [
    (operator.add, "add"), (np.add, "add"), (operator.mul, "mul"), (np.multiply, "mul"),
    (min, "min"), (max, "max"), (operator.and_, "and"), (operator.or_, "or"),
    (operator.xor, "xor"),
]  # fmt: skip
_IDENTITIES = {"add": 0, "mul": 1, "or": 0, "xor": 0}
#: The elements for each thread.
_REDUCE_EACH, _SCAN_EACH = 32, 8
#: A grid has fewer than 2^31 threads on an axis.
_MAP_PART = 2**30

#: What a mapped function returns, for as long as that specialization is current.
_results: dict[Hashable, tuple[Type, _native.Specialization]] = {}


def _read(name: str, value: Any, *, is_array: bool = False) -> Seen:
    try:
        seen = see(value)
    except LaunchError as error:
        raise LaunchError(f"sk.{name}: {error}") from None
    if is_array and not seen.is_array:
        raise LaunchError(f"sk.{name}: expected an array, found {value!r}")
    return seen


def _find_device(arrays: Sequence[Seen]) -> scopes.Device:
    """Where a launch with these arrays goes."""
    foreign = [a.device for a in arrays if a.device and not isinstance(a.value, Vector)]
    homes = foreign or [array.device for array in arrays if array.device]
    home = scopes.device(homes[0]) if homes else None
    return scopes.device(_native.current_device_id(home))


def _allocate(
    shape: tuple[int, ...], element: Type, like: Sequence[Seen], *, is_result: bool
) -> Any:
    """A NumPy array if it is the result of host arrays, and else a vector."""
    if (tracer := _native.tracer.get()) is not None:
        return tracer.temp(shape, element)
    if is_result and element is not types.BF16 and not any(x.device for x in like):
        return np.empty(shape, element.dtype)
    return empty(shape, element, _find_device(like))


def _keep_apart(source: Any, out: Any) -> Any:
    """Copies an input that `out` overlaps, unless it does so element for element."""
    if not _overlaps_partly(*(getattr(one, "_array", one) for one in (source, out))):
        return source
    if (tracer := _native.tracer.get()) is not None:
        return tracer.temp(source.shape, see(source).element).copy_from(source)
    return source.copy()


def _overlaps_partly(source: Any, out: Any) -> bool:
    if isinstance(source, np.ndarray) and isinstance(out, np.ndarray):
        if np.may_share_memory(source, out):
            places = [(a.ctypes.data, a.shape, a.strides) for a in (source, out)]
            return places[0] != places[1]
    elif isinstance(source, Vector) and isinstance(out, Vector) and source._shares(out):
        views = [(v._offset, v._shape, v._strides) for v in (source, out)]
        return views[0] != views[1]
    return False


def _broadcast(seen: Sequence[Seen], target: Seen | None) -> tuple[int, ...]:
    shapes = [argument.shape for argument in seen if argument.is_array]
    if not shapes and not target:
        raise LaunchError("sk.map needs an array, as an input or as `out`")
    try:
        shape = np.broadcast_shapes(*shapes, target.shape if target else ())
    except ValueError:
        shape = None
    if shape is None or (target and shape != target.shape):
        goal = f"to {target.shape}" if target else "together"
        raise LaunchError(f"sk.map: the shapes {shapes} do not broadcast {goal}")
    return shape


def _plan_map(
    function: Any, seen: Sequence[Seen], out: Any, shape: tuple[int, ...], casts: bool
) -> tuple[Any, tuple[int, ...], list[Any]]:
    """The kernel, its threads, and its arguments."""
    from .collectives import make_map

    arrays = [argument for argument in (*seen, see(out)) if argument.is_array]
    values = [_keep_apart(argument.value, out) for argument in seen]
    axes: tuple[tuple[bool, ...] | None, ...]
    if len(shape) > 1 and all(
        a.dense and a.shape == shape and hasattr(a.value, "reshape") for a in arrays
    ):
        pairs = zip(seen, values, strict=True)
        values = [value.reshape(-1) if a.is_array else value for a, value in pairs]
        out, shape = out.reshape(-1), (math.prod(shape),)
        axes = tuple((False,) if argument.is_array else None for argument in seen)
    else:
        axes = tuple(
            _find_stretched(a.shape, shape) if a.is_array else None for a in seen
        )
    threads = (*shape[:-3:-1], math.prod(shape[:-2]))
    return make_map(len(shape), axes, casts), threads, [out, function, *values]


def _find_stretched(own: tuple[int, ...], whole: tuple[int, ...]) -> tuple[bool, ...]:
    """Whether each axis is stretched."""
    return tuple(
        a != b for a, b in zip(own, whole[len(whole) - len(own) :], strict=True)
    )


def _infer(function: Any, kinds: Sequence[types.Kind]) -> Type:
    found = result_type(function, kinds)
    if found is None:
        raise CompileError("the function of sk.map must return a value")
    return found


@reported_at_caller
def map(function: Any, /, *inputs: Any, out: Any = None, dtype: Any = None) -> Any:
    """Applies a function to each element. Inputs broadcast as in NumPy.

    The result is `out`; or else a new array of `dtype`, by default the function's
    result type. That is a vector, unless all inputs are on the host.
    """
    if not callable(function):
        raise LaunchError(f"sk.map takes a function first, not {function!r}")
    seen = [_read("map", value) for value in inputs]
    target = None if out is None else _read("map", out, is_array=True)
    shape = _broadcast(seen, target)
    if target and dtype is not None and element_of(dtype).text != target.element.text:
        raise LaunchError(f"sk.map: `dtype` is not that of `out`, {target.element}")
    key = None
    if out is None and dtype is not None:
        out = _allocate(shape, element_of(dtype), seen, is_result=True)
    elif out is None:
        kinds = [a.element if a.is_array else a.kind for a in seen]
        constants = (constant_key(k.value) if type(k) is Constant else k for k in kinds)
        key = constant_key(function), *constants
        known = _results.get(key)
        element = known[0] if known and known[1].is_current() else None
        element = element or _infer(function, kinds)
        out = _allocate(shape, element, seen, is_result=True)

    casts = dtype is not None and isinstance(element_of(dtype), types.Scalar)
    kernel, threads, arguments = _plan_map(function, seen, out, shape, casts)
    if key is not None:
        if len(_results) >= 256:
            _results.clear()
        _results[key] = see(out).element, kernel.specialize(*arguments)
    if threads[0] <= _MAP_PART:
        kernel.over(threads)(*arguments)
        return out
    for start in range(0, threads[0], _MAP_PART):
        part = (..., slice(start, start + _MAP_PART))
        cut = [x[part] if see(x).shape[-1:] == threads[:1] else x for x in arguments]
        kernel.over((cut[0].shape[-1], *threads[1:]))(*cut)
    return out


def _choose_type(dtype: Any, target: Seen | None) -> Any:
    return target.element if dtype is None and target else dtype


class _Fold:
    """What a reduction and a scan share: the operation, the type, the first value."""

    def __init__(self, name: str, operation: Operation, x: Any, dtype: Any) -> None:
        from . import collectives

        self.kernels = collectives
        self.seen = _read(name, x, is_array=True)
        self.count = math.prod(self.seen.shape)
        self.values = x if len(self.seen.shape) == 1 else x.reshape(-1)
        known = next((text for one, text in _KNOWN if one is operation), operation)
        self.name = known if isinstance(known, str) else None
        self.combine = collectives.OPERATIONS.get(self.name or "", operation)
        if not callable(self.combine):
            names = ", ".join(collectives.OPERATIONS)
            raise LaunchError(
                f"sk.{name} takes a function first, or one of {names}; "
                f"not {operation!r}"
            )
        self.element = self._widen() if dtype is None else element_of(dtype)
        is_number = isinstance(self.element, types.Scalar)
        self.convert = self.element if is_number else collectives.identity

    def _widen(self) -> Type:
        """Bools count, and sums and products of narrow integers do not wrap."""
        own = self.seen.element
        grows = self.name in ("add", "mul")
        if own is types.BOOL:
            if (
                grows
                or not self.name
                and result_type(self.combine, [own] * 2) is not own
            ):
                return types.I64 if self.seen.wide else types.I32
        elif grows and own in (types.I8, types.I16, types.U8, types.U16):
            return types.I64
        return own

    def read_initial(self, initial: Any, needed_for: str | None) -> Any:
        if initial is None and needed_for:
            initial = _IDENTITIES.get(self.name or "")
            if initial is None:
                raise LaunchError(f"{needed_for} needs `initial`")
        if initial is None:
            return None
        try:
            data = pack(initial, self.element.text)
        except LaunchError as error:
            raise LaunchError(
                f"`initial` must be of type {self.element}: {error}"
            ) from None
        return np.frombuffer(data, self.element.dtype)[0]

    def allocate(self, count: int) -> Any:
        return _allocate((count,), self.element, [self.seen], is_result=False)

    def count_tiles(self, count: int, each: int) -> int:
        return max(1, -(-count // (self.kernels.BLOCK * each)))

    def reduce(self, out: Any, x: Any, initial: Any, each: int, in_order: bool) -> None:
        launch = self.kernels.reduce_tiles[out.shape[0]]
        launch(out, x, self.combine, self.convert, initial, each, in_order)

    def scan(self, out: Any, x: Any, initial: Any, exclusive: bool) -> None:
        tiles, carries = self.count_tiles(out.shape[0], _SCAN_EACH), None
        if tiles > 1:
            carries = self.allocate(tiles)
            self.reduce(carries, x, None, _SCAN_EACH, True)
            self.scan(carries, carries, initial, False)
        self.kernels.scan_tiles[tiles](
            out, x, carries, self.combine, self.convert, initial, _SCAN_EACH, exclusive
        )


@reported_at_caller
def reduce(
    operation: Operation,
    x: Any,
    /,
    initial: Any = None,
    *,
    dtype: Any = None,
    commutative: bool = False,
    out: Any = None,
) -> Any:
    """Combines all elements by an associative function, and returns a NumPy scalar.

    They stay in row-major order, unless the operation is known or declared to be
    `commutative`, which is faster. The type is `dtype`, or that of `x`, widened for
    a sum of bools or narrow integers. With `out`,
    an array of one element, that receives the result and is returned.
    """
    target = None if out is None else _read("reduce", out, is_array=True)
    if target and math.prod(target.shape) != 1:
        raise LaunchError(f"sk.reduce: `out` needs one element, not {target.shape}")
    fold = _Fold("reduce", operation, x, _choose_type(dtype, target))
    initial = fold.read_initial(initial, None if fold.count else "an empty reduction")
    in_order = not (commutative or fold.name)
    values, count = fold.values, fold.count
    with _find_device([fold.seen, *filter(None, [target])]):
        while (count := fold.count_tiles(count, _REDUCE_EACH)) > 1:
            values, whole = fold.allocate(count), values
            fold.reduce(values, whole, None, _REDUCE_EACH, in_order)
        total = fold.allocate(1) if out is None else out
        flat = total if len(total.shape) == 1 else total.reshape(-1)
        fold.reduce(flat, values, initial, _REDUCE_EACH, in_order)
        return total if out is not None or _native.tracer.get() else total[0]


@reported_at_caller
def scan(
    operation: Operation,
    x: Any,
    /,
    initial: Any = None,
    *,
    exclusive: bool = False,
    dtype: Any = None,
    out: Any = None,
) -> Any:
    """The running results of an associative function, over `x` in row-major order.

    An `exclusive` scan leaves out each element's own value, and starts with
    `initial`. The result has one axis; it is `out`, or an array as `sk.map` makes.
    """
    target = None if out is None else _read("scan", out, is_array=True)
    fold = _Fold("scan", operation, x, _choose_type(dtype, target))
    if target and target.shape != (fold.count,):
        problem = f"needs the shape ({fold.count},), not {target.shape}"
        raise LaunchError(f"sk.scan: `out` {problem}")
    initial = fold.read_initial(initial, "an exclusive scan" if exclusive else None)
    with _find_device([fold.seen, *filter(None, [target])]):
        if out is None:
            out = _allocate((fold.count,), fold.element, [fold.seen], is_result=True)
        fold.scan(out, _keep_apart(fold.values, out), initial, exclusive)
    return out
