"""`sk.map`, `sk.reduce` and `sk.scan`: whole-array operations without a grid."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from . import _native, scopes
from .arguments import Seen, constant_key, element_of, pack, see
from .errors import CompileError, LaunchError, reported_at_caller
from .foreign import find_producer
from .frontend import Constant, Type, result_type, types
from .layouts import fit_shape
from .vectors import Vector, empty

Operation = Callable[[Any, Any], Any] | str

_KNOWN: list[tuple[object, str]] = [
    (operator.add, "add"), (np.add, "add"), (operator.mul, "mul"), (np.multiply, "mul"),
    (min, "min"), (max, "max"), (operator.and_, "and"), (operator.or_, "or"),
    (operator.xor, "xor"), (np.minimum, "min"), (np.maximum, "max"),
    (np.bitwise_and, "and"), (np.bitwise_or, "or"), (np.bitwise_xor, "xor"),
]  # fmt: skip
_IDENTITIES = {"add": 0, "mul": 1, "or": 0, "xor": 0}
_INTEGERS = [one for one in types.SCALARS.values() if one.is_integer]
#: The elements for each thread.
_REDUCE_EACH, _SCAN_EACH = 32, 8
#: A grid has fewer than 2^31 threads on an axis.
_MAP_PART = 2**30

#: What a mapped function returns, for as long as that specialization is current.
_results: dict[Hashable, tuple[Type, _native.Specialization]] = {}


@functools.cache
def _load_kernels() -> Any:
    """They capture their source, which would slow `import sarek`."""
    from . import collectives

    return collectives


def _read(name: str, value: Any, *, is_array: bool = False) -> Seen:
    try:
        seen = see(value)
    except LaunchError as error:
        raise LaunchError(f"sk.{name}: {error}") from None
    if is_array and not seen.is_array:
        raise LaunchError(f"sk.{name}: expected an array, found {value!r}")
    return seen


def _read_out(name: str, out: Any) -> Seen | None:
    if out is None:
        return None
    target = _read(name, out, is_array=True)
    if not target.dense and _native.repeats_elements(out):
        raise LaunchError(f"sk.{name}: several elements of `out` are the same memory")
    return target


def is_on_host(seen: Seen) -> bool:
    """Whether it is, or in a pipeline stands for, no vector and no CUDA array."""
    return not seen.device or seen.value.__class__ is np.ndarray


def _allocate(shape: tuple[int, ...], element: Type, like: Sequence[Seen]) -> Any:
    """A NumPy array for host arrays, and else a vector where their launch goes."""
    on_host = all(is_on_host(one) for one in like)
    if tracer := _native.current_tracer():
        return tracer.temp(shape, element, on_host)
    if on_host and element is not types.BF16:
        return np.empty(shape, element.dtype)
    foreign = [a.device for a in like if a.device and not isinstance(a.value, Vector)]
    homes = foreign or [array.device for array in like if array.device]
    home = scopes.device(homes[0]) if homes else None
    return empty(shape, element, _native.current_device_id(home))


def copy(out: Any, source: Any) -> Any:
    """Stores an array or a value to `out`, by a launch."""
    return map(_load_kernels().identity, source, out=out)


def _duplicate(source: Seen, like: Sequence[Seen]) -> Any:
    """A C-contiguous copy, for a launch with the arrays `like`."""
    return copy(_allocate(source.shape, source.element, like), source.value)


def _can_reshape(seen: Seen) -> bool:
    """Whether `.reshape(-1)` gives a view with one axis."""
    value = seen.value
    return seen.dense and hasattr(value, "reshape") and type(value) is not np.matrix


def _flatten(source: Seen, like: Sequence[Seen]) -> Any:
    if len(source.shape) == 1:
        return source.value
    whole = source.value if _can_reshape(source) else _duplicate(source, like)
    return whole.reshape(-1)


def _keep_apart(source: Seen, target: Seen) -> Seen:
    """Copies an input that `out` overlaps, unless it does so element for element."""
    if source.is_array and _native.overlap(source.value, target.value) == "partial":
        return see(_duplicate(source, [source, target]))
    return source


def store_by_launch(out: Any, value: Any) -> bool:
    """Makes a launch of a store in a pipeline, if that gives what NumPy's would."""
    if not _native.current_tracer():
        return False
    try:
        target = see(out)
        element = target.element
        if not hasattr(type(value), "__len__") or isinstance(value, tuple | np.void):
            data = pack(value, element.text)
            if element is not types.BF16:
                value = np.frombuffer(data, element.dtype)[0]
            source = None
        else:
            source = see(value)
    except LaunchError:
        return False
    if source is None:
        copy(out, value)
        return True
    shape = fit_shape(source.shape, target.shape) if source.is_array else None
    if shape is None or not _converts_alike(source.element, element):
        return False
    if shape != source.shape:
        if not _can_reshape(source):
            return False
        value = value.reshape(shape)
    dtype = None if source.text == target.text else element
    map(_load_kernels().identity, value, out=out, dtype=dtype)
    return True


def _converts_alike(given: Type, wanted: Type) -> bool:
    """Whether a kernel's cast needs no check, and rounds as NumPy's does."""
    if not isinstance(given, types.Scalar) or not isinstance(wanted, types.Scalar):
        return given.text == wanted.text
    if wanted.kind in "fc":
        return given.kind != "c" or wanted.kind == "c"
    return given.kind in "biu" and wanted.low <= given.low <= given.high <= wanted.high


def _broadcast(seen: Sequence[Seen], target: Seen | None) -> tuple[int, ...]:
    shapes = [argument.shape for argument in seen if argument.is_array]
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


def _plan_map(
    function: Any, seen: Sequence[Seen], target: Seen, casts: bool
) -> tuple[Any, tuple[int, ...], list[Any]]:
    """The kernel, its threads, and its arguments."""
    values = [argument.value for argument in seen]
    out, shape = target.value, target.shape
    axes: tuple[tuple[bool, ...] | None, ...]
    if len(shape) > 1 and all(
        a.shape == shape and _can_reshape(a) for a in (*seen, target) if a.is_array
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
    return (
        _load_kernels().make_map(len(shape), axes, casts),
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


def _infer(function: Any, kinds: Sequence[types.Kind], ints: Sequence[int]) -> Type:
    found = result_type(function, kinds, ints)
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
    target = _read_out("map", out)
    shape = _broadcast(seen, target)
    if target and dtype is not None and element_of(dtype).text != target.element.text:
        raise LaunchError(f"sk.map: `dtype` is not that of `out`, {target.element}")
    key = None
    if target:
        seen = [_keep_apart(argument, target) for argument in seen]
    elif dtype is not None:
        out = _allocate(shape, element_of(dtype), seen)
    else:
        kinds = [a.element if a.is_array else a.kind for a in seen]
        constants = (constant_key(k.value) if type(k) is Constant else k for k in kinds)
        # A Python int takes the type of the elements that it meets, if it fits that.
        ints = [int(a.value) for a in seen if a.what == "int"]
        fits = [one.holds(min(ints), max(ints)) for one in _INTEGERS] if ints else ()
        key = constant_key(function), *constants, *fits
        known = _results.get(key)
        if known and known[1].is_current():
            element, key = known[0], None
        else:
            element = _infer(function, kinds, ints)
        out = _allocate(shape, element, seen)

    casts = dtype is not None and isinstance(element_of(dtype), types.Scalar)
    target = target or see(out)
    kernel, threads, arguments = _plan_map(function, seen, target, casts)
    if key is not None:
        if len(_results) >= 256:
            _results.clear()
        _results[key] = target.element, kernel.specialize(*arguments)
    if threads[0] <= _MAP_PART:
        kernel.over(threads)(*arguments)
        return out
    for start in range(0, threads[0], _MAP_PART):
        part = (..., slice(start, start + _MAP_PART))
        cut = [x[part] if see(x).shape[-1:] == threads[:1] else x for x in arguments]
        kernel.over((cut[0].shape[-1], *threads[1:]))(*cut)
    return out


class _Fold:
    """What a reduction and a scan share: the operation, the types, the first value."""

    def __init__(
        self, name: str, operation: Operation, x: Any, dtype: Any, target: Seen | None
    ) -> None:
        self.kernels = collectives = _load_kernels()
        self.seen = _read(name, x, is_array=True)
        self.arrays = [self.seen, target] if target else [self.seen]
        self.count = math.prod(self.seen.shape)
        known = next((text for one, text in _KNOWN if one is operation), operation)
        self.name = known if isinstance(known, str) else None
        self.combine = collectives.OPERATIONS.get(self.name or "", operation)
        if not callable(self.combine):
            names = ", ".join(collectives.OPERATIONS)
            raise LaunchError(
                f"sk.{name} takes a function first, or one of {names}; "
                f"not {operation!r}"
            )
        #: The type of the result, to which each element is cast first.
        if dtype is not None:
            self.element = element_of(dtype)
        else:
            self.element = target.element if target else self._widen()
        #: The type of the partial results.
        self.partial = self.element
        is_number = isinstance(self.element, types.Scalar)
        self.convert = self.element if is_number else collectives.identity
        if self.name in ("add", "mul") and self.element in collectives.IN_F32:
            self.partial = types.F32
            self.convert = collectives.IN_F32[self.element]
        elif self.element is types.BOOL:
            self.combine = collectives.ON_BOOLS.get(self.name or "", self.combine)

    def _widen(self) -> Type:
        """As in NumPy, sums and products of bools and integers have 64 bits."""
        own = self.seen.element
        if not isinstance(own, types.Scalar) or own.kind not in "biu":
            return own
        if self.name in ("add", "mul"):
            return types.U64 if own.kind == "u" else types.I64
        if own is types.BOOL and not self.name:
            return own if result_type(self.combine, [own] * 2) is own else types.I64
        return own

    def read_initial(self, initial: Any, needed_for: str | None) -> Any:
        if initial is None and needed_for:
            initial = self._find_identity()
            if initial is None:
                raise LaunchError(f"{needed_for} needs `initial`")
        if initial is None:
            return None
        if hasattr(type(initial), "__sarek_proxy__"):
            initial = initial._unwrap()
        elif hasattr(type(initial), "__dlpack__"):
            if admit := find_producer(type(initial)).admit:
                admit(initial)
            _native.run_held_launches(initial, False)
        try:
            data = pack(initial, self.element.text)
        except LaunchError as error:
            raise LaunchError(
                f"`initial` must be of type {self.element}: {error}"
            ) from None
        if self.element is types.BF16:
            # It is the upper half of an f32, which NumPy has without ml_dtypes.
            return np.frombuffer(bytes(2) + data, np.float32)[0]
        return np.frombuffer(data, self.element.dtype)[0]

    def _find_identity(self) -> int | None:
        element = self.element
        if self.name == "and" and isinstance(element, types.Scalar):
            return -1 if element.kind == "i" else element.high
        return _IDENTITIES.get(self.name or "")

    def count_tiles(self, count: int, each: int) -> int:
        return max(1, -(-count // (self.kernels.BLOCK * each)))

    def _describe(self, is_partial: bool) -> tuple[Any, ...]:
        """The kernels' `combine`, `convert` and `wider`, for `x` or for partials."""
        if self.partial is self.element:
            return self.combine, self.convert, None
        return self.combine, self.partial if is_partial else self.convert, self.partial

    def reduce(
        self, out: Any, x: Any, initial: Any, in_order: bool, is_partial: bool = False
    ) -> None:
        tiles = self.count_tiles(see(x).shape[0], _REDUCE_EACH)
        how = self._describe(is_partial)
        if tiles == 1:
            self.kernels.reduce_tiles[1](out, x, *how, initial, _REDUCE_EACH, in_order)
            return
        totals = _allocate((tiles,), self.partial, self.arrays)
        self.kernels.reduce_tiles[tiles](totals, x, *how, None, _REDUCE_EACH, in_order)
        self.reduce(out, totals, initial, in_order, True)

    def scan(
        self, out: Any, x: Any, initial: Any, exclusive: bool, is_partial: bool = False
    ) -> None:
        tiles, carries = self.count_tiles(see(x).shape[0], _SCAN_EACH), None
        how = self._describe(is_partial)
        if tiles > 1:
            carries = _allocate((tiles,), self.partial, self.arrays)
            self.kernels.reduce_tiles[tiles](carries, x, *how, None, _SCAN_EACH, True)
            self.scan(carries, carries, initial, False, True)
        launch = self.kernels.scan_tiles[tiles]
        launch(out, x, carries, *how, initial, _SCAN_EACH, exclusive)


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
    `commutative`, which is faster. The type is `dtype`, or that of `out`, or as in
    NumPy. `out` is an array of one element that receives the result, and is returned.
    """
    target = _read_out("reduce", out)
    if target and math.prod(target.shape) != 1:
        raise LaunchError(f"sk.reduce: `out` needs one element, not {target.shape}")
    fold = _Fold("reduce", operation, x, dtype, target)
    initial = fold.read_initial(initial, None if fold.count else "an empty reduction")
    in_order = not (commutative or fold.name)
    values = _flatten(fold.seen, fold.arrays)
    tracer = _native.current_tracer()
    if target and (len(target.shape) == 1 or _can_reshape(target)):
        fold.reduce(_flatten(target, fold.arrays), values, initial, in_order)
        return out
    if tracer and not target:
        total = tracer.total(fold.element, is_on_host(fold.seen))
    else:
        total = _allocate((1,), fold.element, fold.arrays)
    fold.reduce(total, values, initial, in_order)
    if target:
        return copy(out, total.reshape(()))
    return total if tracer else total[0]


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
    target = _read_out("scan", out)
    fold = _Fold("scan", operation, x, dtype, target)
    if target and target.shape != (fold.count,):
        problem = f"needs the shape ({fold.count},), not {target.shape}"
        raise LaunchError(f"sk.scan: `out` {problem}")
    initial = fold.read_initial(initial, "an exclusive scan" if exclusive else None)
    values = see(_flatten(fold.seen, fold.arrays))
    if target:
        values = _keep_apart(values, target)
    else:
        out = _allocate((fold.count,), fold.element, fold.arrays)
    fold.scan(out, values.value, initial, exclusive)
    return out
