"""Python's built-in functions in a kernel."""

import ast
import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from ..calls.attributes import find_member
from ..calls.callees import call
from ..calls.iteration import as_sequence, list_items
from ..diagnostics import Diagnostic, diagnosing
from ..inference.elementwise import elementwise
from ..inference.frame import Frame, implements
from ..ir.builder import Builder
from ..ir.operands import (
    Composite,
    Literal,
    Static,
    Tile,
    Weak,
    WeakType,
    are_literals,
    describe,
    hull,
    is_array,
)
from ..ir.values import Basis, Operand, Value
from ..operations.arithmetic import binary, fold, math_op, wrap_as_i32
from ..operations.conversions import (
    as_operand,
    cast,
    combine,
    convert,
    make_complex,
    settle,
    truth,
)
from ..operations.deferred import apply, defer, measure
from ..operations.host_values import as_type
from ..operations.promotion import common, is_exact_in, join, python_number
from ..syntax.expressions import operate
from ..types import BOOL, F32, F64, I64, U64, Scalar


def need_real(name: str, *values: Operand) -> None:
    for value in values:
        if value.kind in (None, "c"):
            raise Diagnostic(f"{name}() takes real numbers, not {describe(value)}")


def call_formula(name: str, f: Frame, /, *values: Operand, **named: Operand) -> Operand:
    """Calls a helper of `formulas`, which loads only for the kernels that need one."""
    from . import formulas

    return call(f, f.lift(getattr(formulas, name)), list(values), named)


@implements(len)
def _len(f: Frame, value: Operand, /) -> Operand:
    if isinstance(text := value.static, str):
        return Literal(len(text))
    is_single = is_array(value) and not value.array.rank
    if value.kind or isinstance(value, Static | Tile) or is_single:
        raise Diagnostic(f"{describe(value)} has no length")
    return as_sequence(f, value).length


@implements(bool)
def _bool(f: Frame, value: Operand, /) -> Operand:
    return as_operand(truth(f, value))


@implements(tuple)
def _tuple(f: Frame, value: Operand, /) -> Operand:
    return Composite(tuple, list_items(f, value))


def _round_ratio(f: Frame, name: str, ratio: tuple[Operand, Operand]) -> Operand | None:
    """Rounds a quotient, as in `math.ceil(n / 256)`, in integers, to be exact."""
    ranges = [
        (part.scalar.low, part.scalar.high)
        if isinstance(part, Value)
        else (part.known_integer or 0,) * 2
        for part in ratio
    ]
    low, high = min(low for low, _ in ranges), max(high for _, high in ranges)
    for scalar in (I64, U64):
        if scalar.holds(low, high):
            operands = [convert(f, part, scalar, explicit=True) for part in ratio]
            return call_formula("round_ratio", f, *operands, Static(name))
    return None


def to_integer(
    f: Frame, host: Callable[[Any], int], name: str, value: Operand
) -> Operand:
    """Rounds as `host` does. The result is an i64, and saturates."""
    need_real(host.__name__, value)
    if isinstance(value, Literal):
        return fold(host, value)
    if value.kind != "f":
        return _to_python_int(f, value)
    ratio = value.ratio if isinstance(value, Weak) else None
    if ratio and (exact := _round_ratio(f, name, ratio)):
        return exact.as_python_int() if isinstance(exact, Value) else exact
    with f.because(f"it is a Python float, and {host.__name__}() takes it"):
        real = settle(f, value)
    whole = real if name == "trunc" else math_op(f, name, real)
    made = cast(f, whole, I64).as_python_int()
    # What is left of the float, as in `p - int(p)`, must have the same precision.
    is_varying = real.type is F64 and value.basis is not Basis.ARGUMENTS
    return made.based_on(Basis.WIDE_DATA) if is_varying else made


def _to_python_int(f: Frame, value: Operand) -> Operand:
    """People write `int(x[i])` so that what follows does not wrap."""
    if not isinstance(value, Value) or (value.is_python_int and value.type is U64):
        return value
    return cast(f, value, I64 if I64.holds(*value.range) else U64).as_python_int()


@implements(int)
@elementwise
def _int(f: Frame, value: Operand, /) -> Operand:
    return to_integer(f, int, "trunc", value)


@implements(round)
@elementwise
def _round(f: Frame, value: Operand, ndigits: Operand | None = None) -> Operand:
    if isinstance(value, Literal) and isinstance(ndigits, Literal):
        return fold(round, value, ndigits)
    if ndigits and not ndigits.is_none:
        hint = "scale it yourself, as in round(x * 100) / 100"
        raise Diagnostic(
            "round() to a number of digits is not supported in a kernel", hint
        )
    return to_integer(f, round, "rint", value)


@implements(float)
@elementwise
def _float(f: Frame, value: Operand, /) -> Operand:
    if isinstance(text := value.static, str):
        return fold(lambda: float(text))
    need_real("float", value)
    if isinstance(value, Literal):
        return fold(float, value)
    type = python_number("f", [value])._replace(usual=F64)
    type = type._replace(is_exact=is_exact_in(value, F32))
    return apply(f, type, [value], lambda _, same: same)


@implements(complex)
def _complex(f: Frame, real: Operand, imag: Operand | None = None) -> Operand:
    parts = [real] if imag is None else [real, imag]
    if real.kind != "c" or imag:
        need_real("complex", *parts)
    if are_literals(parts):
        return fold(complex, *parts)

    def run(b: Builder, scalar: Scalar) -> Value:
        if imag is None:
            return convert(b, real, scalar)
        return make_complex(b, *(convert(b, part, scalar.part) for part in parts))

    return defer(f, python_number("c", parts), parts, run)


@implements(abs, np.abs)
@elementwise
def _abs(f: Frame, value: Operand, /) -> Operand:
    if method := find_member(f, value, "__abs__"):
        return call(f, method, [], {})
    if isinstance(value, Literal):
        return fold(abs, value)
    if value.kind == "c":
        return measure(f, "abs", value)
    need_real("abs", value)

    def compute(b: Builder, x: Value) -> Value:
        kind = x.scalar.kind
        made = b.simple(f"math.abs{kind}", x) if kind in "if" else x
        return made.within(0, max(map(abs, x.range))) if kind == "i" else made

    return wrap_as_i32(f, apply(f, common([value]), [value], compute), [value])


def _fold_extreme(name: str, x: Any, y: Any) -> Any:
    """As on a device: NaN is ignored, and -0 is below +0."""
    if x != x or y != y:
        return y if x != x else x
    pick = min if name == "min" else max
    chosen = pick(x, y, key=lambda n: (n, math.copysign(1, n) if n == 0 else 0))
    return float(chosen) if isinstance(x + y, float) else chosen


@implements(min, np.fmin, given="min")
@implements(max, np.fmax, given="max")
def _extreme(name: str, f: Frame, first: Operand, /, *others: Operand) -> Operand:
    values = [first, *others] if others else list_items(f, first)
    if not values:
        raise Diagnostic(f"{name}() needs at least one value")
    return _pick_extreme(name, f, *values)


@elementwise
def _pick_extreme(name: str, f: Frame, *values: Operand) -> Operand:
    need_real(name, *values)
    if are_literals(values):
        pair = functools.partial(_fold_extreme, name)
        return fold(lambda *numbers: functools.reduce(pair, numbers), *values)

    def pick(b: Builder, x: Value, y: Value) -> Value:
        suffix = {"f": "numf", "i": "si"}.get(x.scalar.kind, "ui")
        made = b.simple(f"arith.{name}{suffix}", x, y)
        choose = min if name == "min" else max
        return (
            made.within(*map(choose, x.range, y.range)) if x.scalar.is_integer else made
        )

    def compute(b: Builder, *operands: Value) -> Value:
        return functools.reduce(functools.partial(pick, b), operands)

    return apply(f, join(values), values, compute)


@implements(np.minimum, given="minimum")
@implements(np.maximum, given="maximum")
@elementwise
def _propagate_nan(name: str, f: Frame, x: Operand, y: Operand, /) -> Operand:
    need_real(name, x, y)
    if "f" not in (x.kind, y.kind):
        return _extreme(name[:3], f, x, y)
    return apply(
        f, common([x, y]), [x, y], lambda b, *xy: b.simple(f"arith.{name}f", *xy)
    )


@implements(np.where)
@elementwise
def _where(f: Frame, condition: Operand, x: Operand, y: Operand, /) -> Operand:
    """As in NumPy, Python's float takes the type of a float on the other side."""
    for value in (condition, x, y):
        if not value.kind:
            raise Diagnostic(f"where() takes numbers and tiles, not {describe(value)}")
    holds, target = convert(f, condition, BOOL), common([x, y])
    if isinstance(target, WeakType) or target.is_integer:
        target = join([x, y])
    if isinstance(target, WeakType):
        target = target._replace(basis=max(target.basis, holds.basis))

    def choose(b: Builder, first: Value, second: Value) -> Value:
        made, bounds = b.select(holds, first, second), hull([first, second])
        return made.within(*bounds) if bounds else made

    return apply(f, target, [x, y], choose)


@implements(divmod)
@elementwise
def _divmod(f: Frame, x: Operand, y: Operand, /) -> Operand:
    return Composite(tuple, [binary(f, "//", x, y), binary(f, "%", x, y)])


@implements(sum)
def _sum(f: Frame, items: Operand, /, start: Operand | None = None) -> Operand:
    total = start or Literal(0)
    for item in list_items(f, items):
        total = operate(f, ast.Add(), total, item)
    return total


@implements(all, given="and")
@implements(any, given="or")
def _quantify(name: str, f: Frame, items: Operand, /) -> Operand:
    return as_operand(
        combine(f, name, [truth(f, item) for item in list_items(f, items)])
    )


@implements(operator.add, np.add, given=ast.Add())
@implements(operator.sub, np.subtract, given=ast.Sub())
@implements(operator.mul, np.multiply, given=ast.Mult())
@implements(operator.matmul, np.matmul, given=ast.MatMult())
@implements(operator.truediv, np.divide, given=ast.Div())
@implements(operator.floordiv, np.floor_divide, given=ast.FloorDiv())
@implements(operator.mod, np.mod, given=ast.Mod())
@implements(operator.pow, np.power, given=ast.Pow())
@implements(operator.and_, np.bitwise_and, given=ast.BitAnd())
@implements(operator.or_, np.bitwise_or, given=ast.BitOr())
@implements(operator.xor, np.bitwise_xor, given=ast.BitXor())
def _operate(node: ast.operator, f: Frame, x: Operand, y: Operand, /) -> Operand:
    return operate(f, node, x, y)


@implements(np.dtype)
def _dtype(f: Frame, dtype: Operand, /) -> Operand:
    return Static(as_type(dtype))


@implements(np.finfo, given=functools.cache(np.finfo))
@implements(np.iinfo, given=functools.cache(np.iinfo))
def _describe_type(info: Any, f: Frame, dtype: Operand, /) -> Operand:
    with diagnosing(TypeError, ValueError):
        return Static(info(as_type(dtype).dtype))
