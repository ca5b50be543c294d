"""`sk.map`, `sk.reduce` and `sk.scan`: whole-array operations without a grid."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from . import _native
from .arguments import Argument, constant_key, element_of, pack, read_argument
from .elementwise import (
    broadcast,
    can_reshape,
    copy,
    duplicate,
    is_on_host,
    keep_apart,
    launch_map,
    load_kernels,
    plan_map,
    read_input,
    read_out,
)
from .errors import CompileError, LaunchError, reported_at_caller
from .foreign import find_producer
from .frontend import Constant, Type, result_type, types
from .frontend.dtypes import bound_ints
from .vectors import allocate

Operation = Callable[[Any, Any], Any] | str

_KNOWN: list[tuple[object, str]] = [
    (operator.add, "add"), (np.add, "add"), (operator.mul, "mul"), (np.multiply, "mul"),
    (min, "min"), (max, "max"), (operator.and_, "and"), (operator.or_, "or"),
    (operator.xor, "xor"), (np.minimum, "min"), (np.maximum, "max"),
    (np.bitwise_and, "and"), (np.bitwise_or, "or"), (np.bitwise_xor, "xor"),
]  # fmt: skip
_IDENTITIES = {"add": 0, "mul": 1, "or": 0, "xor": 0}
#: How many elements each thread combines, in a reduction and in a scan.
_REDUCE_EACH, _SCAN_EACH = 32, 8

#: The result type of each mapped function. It holds while the specialization does.
_results: dict[Hashable, tuple[Type, _native.Specialization]] = {}


def _flatten(source: Argument, like: Sequence[Argument]) -> Any:
    if len(source.shape) == 1:
        return source.value
    whole = source.value if can_reshape(source) else duplicate(source, like, allocate)
    return whole.reshape(-1)


@reported_at_caller
def map(function: Any, /, *inputs: Any, out: Any = None, dtype: Any = None) -> Any:
    """Applies a function to each element. Inputs broadcast as in NumPy.

    The result is `out`; or else a new array of `dtype`, by default the function's
    result type. That is a vector, unless all inputs are on the host.
    """
    if not callable(function):
        raise LaunchError(f"sk.map takes a function first, not {function!r}")
    given = [read_input("map", value) for value in inputs]
    target = read_out("map", out)
    shape = broadcast(given, target)
    if target and dtype is not None and element_of(dtype).text != target.element.text:
        raise LaunchError(f"sk.map: `dtype` is not that of `out`, {target.element}")
    key = None
    if target:
        given = [keep_apart(argument, target, allocate) for argument in given]
    elif dtype is not None:
        out = allocate(shape, element_of(dtype), given)
    else:
        kinds = [a.element if a.is_array else a.kind for a in given]
        constants = (constant_key(k.value) if type(k) is Constant else k for k in kinds)
        # A Python int takes the type of the elements that it meets, if it fits that.
        ints = [int(a.value) for a in given if a.what == "int"]
        key = constant_key(function), *constants, bound_ints(ints) if ints else None
        known = _results.get(key)
        if known and known[1].is_current():
            element, key = known[0], None
        elif inferred := result_type(function, kinds, ints):
            element = inferred
        else:
            raise CompileError("the function of sk.map must return a value")
        out = allocate(shape, element, given)

    casts = dtype is not None and isinstance(element_of(dtype), types.Scalar)
    target = target or read_argument(out)
    kernel, threads, arguments = plan_map(function, given, target, casts)
    if key is not None:
        if len(_results) >= 256:
            _results.clear()
        _results[key] = target.element, kernel.specialize(*arguments)
    launch_map(kernel, threads, arguments)
    return out


class _Fold:
    """What a reduction and a scan share: the operation, the types, the first value."""

    def __init__(
        self,
        name: str,
        operation: Operation,
        x: Any,
        dtype: Any,
        target: Argument | None,
    ) -> None:
        self.kernels = collectives = load_kernels()
        self.source = read_input(name, x, is_array=True)
        self.arrays = [self.source, target] if target else [self.source]
        self.count = math.prod(self.source.shape)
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
        own = self.source.element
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
        if isinstance(self.element, types.Scalar) and not self.element.is_in_numpy:
            # An f32 holds the number exactly, and NumPy has that without ml_dtypes.
            return np.float32(self.element.row.decode(int.from_bytes(data, "little")))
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
        tiles = self.count_tiles(read_argument(x).shape[0], _REDUCE_EACH)
        how = self._describe(is_partial)
        if tiles == 1:
            self.kernels.reduce_tiles[1](out, x, *how, initial, _REDUCE_EACH, in_order)
            return
        totals = allocate((tiles,), self.partial, self.arrays)
        self.kernels.reduce_tiles[tiles](totals, x, *how, None, _REDUCE_EACH, in_order)
        self.reduce(out, totals, initial, in_order, True)

    def scan(
        self, out: Any, x: Any, initial: Any, exclusive: bool, is_partial: bool = False
    ) -> None:
        tiles, carries = self.count_tiles(read_argument(x).shape[0], _SCAN_EACH), None
        how = self._describe(is_partial)
        if tiles > 1:
            carries = allocate((tiles,), self.partial, self.arrays)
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
    target = read_out("reduce", out)
    if target and math.prod(target.shape) != 1:
        raise LaunchError(f"sk.reduce: `out` needs one element, not {target.shape}")
    fold = _Fold("reduce", operation, x, dtype, target)
    initial = fold.read_initial(initial, None if fold.count else "an empty reduction")
    in_order = not (commutative or fold.name)
    values = _flatten(fold.source, fold.arrays)
    tracer = _native.current_tracer()
    if target and (len(target.shape) == 1 or can_reshape(target)):
        fold.reduce(_flatten(target, fold.arrays), values, initial, in_order)
        return out
    if tracer and not target:
        total = tracer.total(fold.element, is_on_host(fold.source))
    else:
        total = allocate((1,), fold.element, fold.arrays)
    fold.reduce(total, values, initial, in_order)
    if target:
        return copy(out, total.reshape(()), allocate)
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
    target = read_out("scan", out)
    fold = _Fold("scan", operation, x, dtype, target)
    if target and target.shape != (fold.count,):
        problem = f"needs the shape ({fold.count},), not {target.shape}"
        raise LaunchError(f"sk.scan: `out` {problem}")
    initial = fold.read_initial(initial, "an exclusive scan" if exclusive else None)
    values = read_argument(_flatten(fold.source, fold.arrays))
    if target:
        values = keep_apart(values, target, allocate)
    else:
        out = allocate((fold.count,), fold.element, fold.arrays)
    fold.scan(out, values.value, initial, exclusive)
    return out
