"""The `math` module, and NumPy's functions of the same meaning, in a kernel."""

import cmath
import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ... import language
from ..diagnostics import Diagnostic
from ..inference.elementwise import elementwise, on_elements
from ..inference.frame import Frame, implements
from ..ir.builder import Builder
from ..ir.operands import Composite, Literal, Tile, WeakType, are_literals, describe
from ..ir.values import Basis, Operand, Value
from ..operations.arithmetic import binary, fold, math_op
from ..operations.conversions import cast, constant, convert, settle
from ..operations.deferred import apply
from ..operations.promotion import (
    Target,
    common_float,
    list_numpy_integers,
    promote,
    python_number,
)
from ..types import BOOL, F16, I32, I64
from .builtin_functions import call_formula, need_real, to_integer


def _find(module: Any, names: str) -> list[Any]:
    return [getattr(module, name) for name in names.split()]


#: The functions of one argument that have the same name in `math` and in NumPy.
_UNARY = "sin cos tan sinh cosh tanh sqrt cbrt exp exp2 expm1 log2 log10 log1p fabs"


def _float_target(host: Any, values: list[Operand]) -> Target:
    """The `math` module gives Python's floats, and NumPy its own."""
    if getattr(host, "__module__", "") == "math":
        return python_number("f", values)
    target = common_float(values)
    if not isinstance(host, np.ufunc) or not isinstance(target, WeakType):
        return target
    integers = list_numpy_integers(values)
    if len(integers) == len(values) and all(scalar.bits < 32 for scalar in integers):
        return functools.reduce(promote, integers, F16)
    return target._replace(is_numpy=True)


def _evaluate(
    f: Frame, host: Any, values: list[Operand], compute: Callable[..., Value]
) -> Operand:
    need_real(host.__name__, *values)
    if are_literals(values) and not isinstance(host, np.ufunc):
        return fold(host, *values)
    return apply(f, _float_target(host, values), values, compute)


def _call(name: str, host: Any, f: Frame, *values: Operand) -> Operand:
    def compute(b: Builder, *operands: Value) -> Value:
        return math_op(b, name, *operands, fast=f.session.fast_math)

    return _evaluate(f, host, list(values), compute)


@implements(*_find(math, _UNARY), *_find(np, _UNARY), np.rint, np.log, given=...)
@implements(*_find(math, "asin acos atan asinh acosh atanh"), given=...)
@implements(*_find(np, "arcsin arccos arctan arcsinh arccosh arctanh"), given=...)
@implements(math.erf, math.erfc, math.gamma, math.lgamma, given=...)
@implements(language.rsqrt, language.exp10, given=...)
@elementwise
def _unary(host: Any, f: Frame, x: Operand, /) -> Operand:
    return _call(_name_in_dialect(host), host, f, x)


@implements(*_find(math, "fmod copysign nextafter atan2 pow remainder"), given=...)
@implements(np.fmod, np.copysign, np.nextafter, np.arctan2, np.hypot, given=...)
@elementwise
def _binary(host: Any, f: Frame, x: Operand, y: Operand, /) -> Operand:
    return _call(_name_in_dialect(host), host, f, x, y)


def _name_in_dialect(host: Any) -> str:
    """It is the name in `math`: NumPy's `arcsin` is `asin`."""
    return str(host.__name__).replace("arc", "a").replace("fabs", "abs")


@implements(np.round, given=np.rint)
@implements(np.floor, np.ceil, np.trunc, given=...)
@elementwise
def _round_in_numpy(host: Any, f: Frame, x: Operand, /) -> Operand:
    """An integer stays as it is."""
    return x if x.is_integer else _unary(host, f, x)


@implements(math.floor, math.ceil, math.trunc, given=...)
@elementwise
def _round(host: Any, f: Frame, x: Operand, /) -> Operand:
    return to_integer(f, host, host.__name__, x)


@implements(math.log)
@elementwise
def _log(f: Frame, x: Operand, base: Operand | None = None, /) -> Operand:
    if base is None:
        return _call("log", math.log, f, x)
    # These are exact for powers of ten and of two, whose logarithms programs truncate.
    is_ten = isinstance(base, Literal) and base.value == 10
    host = math.log10 if is_ten else math.log2
    need_real("log", x, base)
    return binary(f, "/", *(_call(host.__name__, host, f, n) for n in (x, base)))


@implements(math.hypot)
@elementwise
def _hypot(f: Frame, x: Operand, /, *others: Operand) -> Operand:
    if not others:
        return _call("abs", math.hypot, f, x)
    return functools.reduce(functools.partial(_call, "hypot", math.hypot, f), others, x)


@implements(language.fma, *([math.fma] if hasattr(math, "fma") else []))
@elementwise
def _fma(f: Frame, a: Operand, b: Operand, c: Operand) -> Operand:
    need_real("fma", a, b, c)
    target = common_float([a, b, c])
    return apply(f, target, [a, b, c], lambda b, *x: b.simple("math.fma", *x))


@implements(math.degrees, np.degrees, math.radians, np.radians, given=...)
@elementwise
def _scale(host: Any, f: Frame, x: Operand, /) -> Operand:
    def compute(b: Builder, angle: Value) -> Value:
        return b.simple(
            "arith.mulf", angle, constant(b, float(host(1.0)), angle.scalar)
        )

    return _evaluate(f, host, [x], compute)


@implements(math.isnan, math.isinf, math.isfinite, given=...)
@implements(np.isnan, np.isinf, np.isfinite, given=...)
@elementwise
def _classify(host: Any, f: Frame, x: Operand, /) -> Operand:
    name = host.__name__
    need_real(name, x)
    if isinstance(x, Literal):
        return fold(getattr(math, name), x)
    if x.kind != "f":
        return Literal(name == "isfinite")
    real = settle(f, x)
    return f.op(f"math.{name} {real} : {real.type}", BOOL, of=[real])


@implements(math.ldexp, np.ldexp, given=...)
@elementwise
def _ldexp(host: Any, f: Frame, x: Operand, exponent: Operand, /) -> Operand:
    need_real("ldexp", x)
    if not exponent.is_integer:
        raise Diagnostic(f"the exponent must be an integer, not {describe(exponent)}")
    count = settle(f, exponent)
    if not I32.holds(*count.range):
        limits = [
            constant(f, limit, count.scalar)
            for limit in (I32.high, max(I32.low, count.scalar.low))
        ]
        sign = "s" if count.scalar is I64 else "u"
        count = f.simple(
            f"arith.max{sign}i",
            f.simple(f"arith.min{sign}i", count, limits[0]),
            limits[1],
        )
    count = cast(f, count, I32)
    target = _float_target(host, [x])
    if isinstance(target, WeakType):
        target = target._replace(
            basis=max(target.basis, min(count.basis, Basis.THREAD))
        )
    return apply(f, target, [x], lambda b, real: math_op(b, "ldexp", real, count))


def _as_result(f: Frame, host: Any, x: Operand) -> Operand:
    """A number as the float that this function would make of it."""
    need_real(host.__name__, x)
    return apply(f, _float_target(host, [x]), [x], lambda _, same: same)


@implements(math.frexp, np.frexp, given=...)
@elementwise
def _frexp(host: Any, f: Frame, x: Operand, /) -> Operand:
    real = settle(f, _as_result(f, host, x))
    results = [f.new_value(type).based_on(real.basis) for type in (real.type, I32)]
    f.emit(f"sarek.math frexp {real} : {real.type}", results)
    fraction, exponent = results
    exponent = cast(f, exponent.within(-1074, 1024), I64).as_python_int()
    return Composite(tuple, [_as_result(f, host, fraction), exponent])


@implements(math.modf, np.modf, given=...)
@elementwise
def _modf(host: Any, f: Frame, x: Operand, /) -> Operand:
    real = settle(f, _as_result(f, host, x))
    whole = math_op(f, "trunc", real)
    is_whole = f.compare("oeq", real, whole)
    rest = f.select(
        is_whole, constant(f, 0, real.scalar), f.simple("arith.subf", real, whole)
    )
    parts = math_op(f, "copysign", rest, real), whole
    return Composite(tuple, [_as_result(f, host, part) for part in parts])


def _refuse_tiles(host: Any, values: Sequence[Operand]) -> None:
    """A formula with branches or loops cannot run on a tile's elements."""
    if any(isinstance(value, Tile) for value in values):
        raise Diagnostic(
            f"{host.__name__}() does not take tiles",
            "write it with operators, math functions and np.where",
        )


@implements(*_find(math, "gcd isqrt lcm factorial comb perm"), given=...)
def _by_integer_formula(host: Any, f: Frame, *values: Operand) -> Operand:
    _refuse_tiles(host, values)
    if not all(value.is_integer for value in values):
        raise Diagnostic(f"{host.__name__}() takes integers")
    if are_literals(values):
        return fold(host, *values)
    numbers = [to_integer(f, int, "trunc", value) for value in values]
    if host in (math.lcm, math.factorial, math.comb, math.perm):
        # These take no u64.
        numbers = [convert(f, number, I64).as_python_int() for number in numbers]
    result = call_formula(host.__name__, f, *numbers)
    return result.as_python_int() if isinstance(result, Value) else result


@implements(pow)
def _pow(f: Frame, base: Operand, exp: Operand, mod: Operand | None = None) -> Operand:
    if mod is None:
        return on_elements(f, functools.partial(binary, f, "**"), [base, exp])
    return _by_integer_formula(pow, f, base, exp, mod)


@implements(math.isclose, math.prod, math.dist, cmath.phase, given=...)
@implements(np.sign, np.clip, given=...)
def _by_formula(host: Any, f: Frame, /, *values: Operand, **named: Operand) -> Operand:
    if host not in (np.sign, np.clip):
        _refuse_tiles(host, values)
    return call_formula(host.__name__, f, *values, **named)
