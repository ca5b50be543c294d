"""Comparisons, which are exact whatever the types of their operands."""

import math
from typing import Any

import numpy as np

from ..annotations import is_type
from ..diagnostics import Diagnostic, diagnosing
from ..dtypes import round_to, type_of_dtype
from ..ir.builder import Builder
from ..ir.operands import Literal, Static, Weak, does_not_apply
from ..ir.values import Basis, Operand, Value
from ..types import BOOL, F32, F64, I32, I64, U64, RecordType
from .arithmetic import math_op
from .conversions import (
    cast,
    combine,
    constant,
    convert,
    negate,
    settle,
    split,
    try_split,
)
from .operators import FOLDS, NAMES
from .promotion import default_type, is_exact_in

#: These pairs of kinds are compared with their sides swapped.
_MIRRORED_KINDS = [("f", "u"), ("f", "i"), ("f", "b"), ("u", "i"), ("u", "b")]
_MIRRORED = {"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

Condition = Value | bool


def _emit(b: Builder, symbol: str, x: Value, y: Value) -> Value:
    name, kind = NAMES[symbol], x.scalar.kind
    if kind == "c":
        text = f"complex.{name.replace('ne', 'neq')} {x}, {y} : {b.spell(x.type)}"
        return b.op(text, BOOL, of=[x, y])
    if kind == "f":
        return b.compare("une" if name == "ne" else f"o{name}", x, y)
    prefix = "" if name in ("eq", "ne") else "s" if kind == "i" else "u"
    return b.compare(prefix + name, x, y)


def _against_neighbour(
    b: Builder, symbol: str, x: Value, near: Any, exact: Any
) -> Condition:
    """Compares with `exact` by way of `near`, the closest number of x's type."""
    if near != exact:
        if symbol in ("==", "!="):
            return symbol == "!="
        is_inclusive = (near < exact) == (symbol[0] == "<")
        symbol = symbol[0] + "=" * is_inclusive
    return _emit(b, symbol, x, constant(b, near, x.scalar))


def _needs_no_f64(values: list[Operand]) -> bool:
    """Whether these are Python floats, which f32 holds exactly."""
    return all(
        isinstance(value, Weak)
        and value.basis is Basis.THREAD
        and is_exact_in(value, F32)
        for value in values
    )


def _with_literal(
    b: Builder, symbol: str, value: Operand, literal: Literal
) -> Condition:
    exact = literal.value
    if value.kind == "f":
        scalar = default_type([value, literal])
        is_narrowed = _needs_no_f64([value])
        scalar = F32 if is_narrowed else scalar
        try:
            near = round_to(float(exact), scalar)
        except OverflowError:
            near = math.inf if exact > 0 else -math.inf
        # A float literal has the type of its use, unless that cannot hold it.
        if literal.kind == "f" and not math.isinf(near) and not is_narrowed:
            return _emit(
                b, symbol, convert(b, value, scalar), constant(b, exact, scalar)
            )
        return _against_neighbour(b, symbol, convert(b, value, scalar), near, exact)
    x = settle(b, value)
    if not x.scalar.low <= exact <= x.scalar.high:
        return bool(FOLDS[symbol](0, exact))
    return _against_neighbour(b, symbol, x, math.floor(exact), exact)


def _integer_with_float(b: Builder, symbol: str, whole: Value, real: Value) -> Value:
    scalar = F32 if real.scalar.bits < 32 else real.scalar
    real, rounded = cast(b, real, scalar), cast(b, whole, scalar)
    roughly = _emit(b, symbol, rounded, real)
    if max(map(abs, whole.range)) <= 2 ** (24 if scalar is F32 else 53):
        return roughly
    if I32.holds(*whole.range):
        # Devices convert a float to 32 bits faster than to 64.
        whole = cast(b, whole, I32)
    # Rounding keeps the order, so only a tie needs a closer look. The float is then
    # a whole number, which the integer's type holds unless it is one past the end.
    is_inside = _emit(b, "<", real, constant(b, whole.scalar.high + 1, scalar))
    closely = _emit(b, symbol, whole, cast(b, real, whole.scalar))
    closely = b.select(is_inside, closely, constant(b, FOLDS[symbol](0, 1), BOOL))
    return b.select(_emit(b, "==", rounded, real), closely, roughly)


def _with_threshold(b: Builder, symbol: str, whole: Value, real: Value) -> Condition:
    """Compares with an f64 that does not vary, by the integers next to it.

    The host can work those out, so the threads need no f64.
    """
    if symbol in ("==", "!="):
        sides = [_with_threshold(b, side, whole, real) for side in ("<=", ">=")]
        is_equal = combine(b, "and", sides)
        return is_equal if symbol == "==" else negate(b, is_equal)
    bound = math_op(b, "ceil" if symbol in ("<", ">=") else "floor", real)
    holds = _emit(b, symbol, cast(b, whole, I64), cast(b, bound, I64))
    # All integers compare alike with a NaN, and with a float that is past them all.
    is_inside = _emit(b, ">=", real, constant(b, I64.low, F64))
    is_below_end = _emit(b, "<", real, constant(b, I64.high + 1, F64))
    is_inside = b.simple("arith.andi", is_inside, is_below_end)
    return b.select(is_inside, holds, _emit(b, symbol, constant(b, 0, F64), real))


def _numbers(b: Builder, symbol: str, left: Operand, right: Operand) -> Condition:
    kinds = left.kind, right.kind
    if "c" in kinds and symbol not in ("==", "!="):
        raise Diagnostic("complex numbers have no order")
    if isinstance(left, Literal) and isinstance(right, Literal):
        return bool(FOLDS[symbol](left.value, right.value))
    if "c" in kinds:
        scalar = default_type([left, right])
        return _emit(b, symbol, convert(b, left, scalar), convert(b, right, scalar))
    if isinstance(right, Literal):
        return _with_literal(b, symbol, left, right)
    if isinstance(left, Literal) or kinds in _MIRRORED_KINDS:
        return _numbers(b, _MIRRORED[symbol], right, left)
    if kinds[0] != "f" and kinds[1] == "f":
        whole = settle(b, left)
        real = convert(b, right, F32) if _needs_no_f64([right]) else settle(b, right)
        is_threshold = real.scalar is F64 and real.basis is Basis.ARGUMENTS
        if is_threshold and whole.type is not U64:
            return _with_threshold(b, symbol, whole, real)
        return _integer_with_float(b, symbol, whole, real)
    if isinstance(left, Weak) and left.kind == "i":
        left = settle(b, left)
    if isinstance(right, Weak) and right.kind == "i":
        return _numbers(b, symbol, left, settle(b, right))
    if kinds[0] == "i" and isinstance(right, Value) and right.type is U64:
        signed = convert(b, left, I64)
        is_negative = _emit(b, "<", signed, constant(b, 0, I64))
        otherwise = _emit(b, symbol, cast(b, signed, U64), right)
        return b.select(is_negative, constant(b, FOLDS[symbol](-1, 0), BOOL), otherwise)
    scalar = F32 if _needs_no_f64([left, right]) else default_type([left, right])
    return _emit(b, symbol, convert(b, left, scalar), convert(b, right, scalar))


def _sequences(
    b: Builder, symbol: str, left: list[Operand], right: list[Operand]
) -> Condition:
    """Compares two tuples: the first pair that differs decides, or else the lengths."""
    if symbol == "!=":
        return negate(b, _sequences(b, "==", left, right))
    result: Condition = bool(FOLDS[symbol](len(left), len(right)))
    for x, y in reversed(list(zip(left, right, strict=False))):
        result = combine(b, "and", [compare(b, "==", x, y), result])
        if symbol != "==":
            result = combine(b, "or", [compare(b, symbol[0], x, y), result])
    return result


def _statics(b: Builder, symbol: str, left: Any, right: Any) -> bool:
    try:
        if is_type(left) or is_type(right):
            left, right = type_of_dtype(left).text, type_of_dtype(right).text
    except (TypeError, ValueError):
        return symbol == "!="
    with diagnosing(TypeError, ValueError):
        return bool(b.dependencies.ask(FOLDS[symbol], left, right))


def compare(b: Builder, symbol: str, left: Operand, right: Operand) -> Condition:
    if left.kind and right.kind:
        with b.because("it is a Python float, and is compared"):
            return _numbers(b, symbol, left, right)
    if isinstance(left, Static) and isinstance(right, Static):
        return _statics(b, symbol, left.value, right.value)
    first, second = try_split(b, left), try_split(b, right)
    if first is not None and second is not None:
        return _sequences(b, symbol, first, second)
    if symbol in ("==", "!="):
        statics = [side.value for side in (left, right) if isinstance(side, Static)]
        if statics and isinstance(statics[0], str | None):
            return symbol == "!="
        records = [side for side in (left, right) if isinstance(side, Value)]
        layouts = [r.type.text for r in records if isinstance(r.type, RecordType)]
        if len(layouts) == 2 and layouts[0] == layouts[1]:
            return _sequences(b, symbol, split(b, records[0]), split(b, records[1]))
    raise does_not_apply(symbol, left, right)


def is_same(b: Builder, left: Operand, right: Operand) -> Condition:
    """Python's `is`, where the answer does not depend on how CPython stores numbers."""
    if isinstance(left, Static) and isinstance(right, Static):
        values = left.value, right.value
        is_dtype = all(
            is_type(value) and not isinstance(value, np.dtype) for value in values
        )
        if is_dtype:
            return _statics(b, "==", *values)
        return b.dependencies.is_same(*values)
    if isinstance(left, Static) or isinstance(right, Static):
        return False
    if left.kind == right.kind == "b":
        return compare(b, "==", left, right)
    raise Diagnostic("'is' compares only with None, types and bools", "write '=='")
