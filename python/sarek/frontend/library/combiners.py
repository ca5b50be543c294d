"""The operations by which reductions combine numbers, and the types that they give."""

import operator
from typing import Any

import numpy as np

from ..diagnostics import Diagnostic
from ..ir.builder import Builder
from ..ir.operands import Static, describe, element_of
from ..ir.values import Operand, Value
from ..operations.arithmetic import bound_bits
from ..operations.conversions import cast, derive
from ..types import F32, I64, U64

_LOGICAL = ("and", "or", "xor")
_COMBINERS: dict[Any, str] = {
    **{name: name for name in ("add", "mul", "min", "max", *_LOGICAL)},
    "sum": "add",
    **dict.fromkeys([min, np.fmin], "min"),
    **dict.fromkeys([max, np.fmax], "max"),
    **dict.fromkeys([operator.add, np.add], "add"),
    **dict.fromkeys([operator.mul, np.multiply], "mul"),
    **dict.fromkeys([operator.and_, np.bitwise_and], "and"),
    **dict.fromkeys([operator.or_, np.bitwise_or], "or"),
    **dict.fromkeys([operator.xor, np.bitwise_xor], "xor"),
}


def find_combiner(op: Operand, value: Operand) -> str:
    """The name of the operation that `op` stands for, which must apply to `value`."""
    given = op.value if isinstance(op, Static) else op
    combiner = next((known for key, known in _COMBINERS.items() if key == given), None)
    if combiner is None:
        raise Diagnostic('op must be "add", "mul", "min", "max", "and", "or" or "xor"')
    kind = element_of(value).kind
    if (kind == "f" and combiner in _LOGICAL) or (kind == "c" and combiner != "add"):
        raise Diagnostic(f"'{combiner}' does not apply to {describe(value)}")
    return combiner


def spell_combiner(combiner: str, kind: str) -> str:
    """Its name in the dialect, for numbers of this kind."""
    if combiner not in ("min", "max") or kind not in "bu":
        return combiner
    return f"u{combiner}" if kind == "u" else {"min": "and", "max": "or"}[combiner]


def widen(b: Builder, combiner: str, x: Value) -> Value:
    """As in NumPy, sums and products of integers have 64 bits, and of halves 32."""
    scalar = x.scalar
    if combiner not in ("add", "mul"):
        return x
    if scalar.kind == "f":
        return cast(b, x, F32) if scalar.bits < 32 else x
    is_unsigned = scalar is U64 or (scalar.kind == "u" and combiner == "mul")
    return cast(b, x, U64 if is_unsigned else I64)


def like(made: Value, value: Value) -> Value:
    """Notes that `made` is what `value` is in some thread or element."""
    made = derive(made, [value])
    made.bounds = value.bounds
    return made


def finish(b: Builder, combiner: str, x: Value, total: Value, count: int) -> Value:
    """The result, given the `total` of at most `count` widened numbers like `x`."""
    if combiner in ("min", "max"):
        return like(total, x)
    if combiner in _LOGICAL:
        return derive(total.within(*bound_bits(x, x)) if x.is_integer else total, [x])
    if x.kind == "f":
        return cast(b, total, x.scalar)
    if combiner == "add":
        low, high = x.range
        total.within(min(low, low * count), max(high, high * count))
    total.keeps_64_bits = x.keeps_64_bits
    return total if x.in_numpy else total.as_python_int()
