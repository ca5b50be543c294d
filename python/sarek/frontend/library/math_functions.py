"""The `math` module, and NumPy's functions of the same meaning, in a kernel."""

from __future__ import annotations

import cmath
import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ... import language
from ..calls.callees import call
from ..diagnostics import Diagnostic
from ..inference.frame import Frame, implements
from ..ir.builder import Builder
from ..ir.operands import Composite, Literal, Operand, WeakType, describe, kind_of
from ..ir.values import Basis, Value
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
from . import formulas
from .builtin_functions import need_real, to_integer

#: The dialect's functions that `math` has too, and their names in NumPy.
_SAME = "sin cos tan sinh cosh tanh sqrt cbrt exp exp2 expm1 log2 log10 log1p"
_INVERTED = "sin cos tan sinh cosh tanh"
_UNARY = {name: name for name in _SAME.split()}
_UNARY |= {f"a{name}": f"arc{name}" for name in _INVERTED.split()}
_BINARY = {name: name for name in ("fmod", "copysign", "nextafter")}
_BINARY |= {"atan2": "arctan2"}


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
    literals = [value for value in values if isinstance(value, Literal)]
    if len(literals) == len(values) and not isinstance(host, np.ufunc):
        return fold(host, *literals)
    return apply(f, _float_target(host, values), values, compute)


def _call(name: str, host: Any, f: Frame, *values: Operand) -> Operand:
    def compute(b: Builder, *operands: Value) -> Value:
        return math_op(b, name, *operands, fast=f.session.fast_math)

    return _evaluate(f, host, list(values), compute)


def _define_unary(name: str, host: Any) -> None:
    implements(host)(lambda f, x, /: _call(name, host, f, x))


def _define_binary(name: str, host: Any) -> None:
    implements(host)(lambda f, x, y, /: _call(name, host, f, x, y))


for _name, _in_numpy in _UNARY.items():
    _define_unary(_name, getattr(math, _name))
    _define_unary(_name, getattr(np, _in_numpy))
for _name, _in_numpy in _BINARY.items():
    _define_binary(_name, getattr(math, _name))
    _define_binary(_name, getattr(np, _in_numpy))
for _name in ("rint", "log"):
    _define_unary(_name, getattr(np, _name))
for _name, _host in [
    ("erf", math.erf),
    ("erfc", math.erfc),
    ("gamma", math.gamma),
    ("lgamma", math.lgamma),
    ("abs", math.fabs),
    ("abs", np.fabs),
    ("rsqrt", language.rsqrt),
    ("exp10", language.exp10),
]:
    _define_unary(_name, _host)
_define_binary("pow", math.pow)
_define_binary("remainder", math.remainder)
_define_binary("hypot", np.hypot)


def _round_in_numpy(name: str, f: Frame, x: Operand, /) -> Operand:
    """An integer stays as it is."""
    return x if kind_of(x) in ("i", "u") else _call(name, getattr(np, name), f, x)


implements(np.round)(functools.partial(_round_in_numpy, "rint"))
for _name in ("floor", "ceil", "trunc"):
    implements(getattr(np, _name))(functools.partial(_round_in_numpy, _name))


def _round(host: Any, f: Frame, x: Operand, /) -> Operand:
    return to_integer(f, host, host.__name__, x)


for _host in (math.floor, math.ceil, math.trunc):
    implements(_host)(functools.partial(_round, _host))


@implements(math.log)
def _log(f: Frame, x: Operand, base: Operand | None = None, /) -> Operand:
    if base is None:
        return _call("log", math.log, f, x)
    # These are exact for powers of ten and of two, whose logarithms programs truncate.
    is_ten = isinstance(base, Literal) and base.value == 10
    host = math.log10 if is_ten else math.log2
    need_real("log", x, base)
    return binary(f, "/", *(_call(host.__name__, host, f, n) for n in (x, base)))


@implements(math.hypot)
def _hypot(f: Frame, x: Operand, /, *others: Operand) -> Operand:
    if not others:
        return _call("abs", math.hypot, f, x)
    return functools.reduce(functools.partial(_call, "hypot", math.hypot, f), others, x)


@implements(language.fma, *([math.fma] if hasattr(math, "fma") else []))
def _fma(f: Frame, a: Operand, b: Operand, c: Operand) -> Operand:
    need_real("fma", a, b, c)
    target = common_float([a, b, c])
    return apply(f, target, [a, b, c], lambda b, *x: b.simple("math.fma", *x))


def _scale(host: Any, factor: float, f: Frame, x: Operand, /) -> Operand:
    def compute(b: Builder, angle: Value) -> Value:
        return b.simple("arith.mulf", angle, constant(b, factor, angle.scalar))

    return _evaluate(f, host, [x], compute)


for _host in (math.degrees, np.degrees, math.radians, np.radians):
    implements(_host)(functools.partial(_scale, _host, float(_host(1.0))))


def _classify(name: str, f: Frame, x: Operand, /) -> Operand:
    need_real(name, x)
    if isinstance(x, Literal):
        return fold(getattr(math, name), x)
    if kind_of(x) != "f":
        return Literal(name == "isfinite")
    real = settle(f, x)
    return f.op(f"math.{name} {real} : {real.type}", BOOL, of=[real])


for _name in ("isnan", "isinf", "isfinite"):
    implements(getattr(math, _name), getattr(np, _name))(
        functools.partial(_classify, _name)
    )


def _ldexp(host: Any, f: Frame, x: Operand, exponent: Operand, /) -> Operand:
    need_real("ldexp", x)
    if kind_of(exponent) not in ("i", "u"):
        raise Diagnostic(f"the exponent must be an integer, not {describe(exponent)}")
    count = settle(f, exponent)
    if count.range[1] > I32.high:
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


def _frexp(host: Any, f: Frame, x: Operand, /) -> Operand:
    real = settle(f, _as_result(f, host, x))
    results = [f.new_value(type).based_on(real.basis) for type in (real.type, I32)]
    f.emit(f"sarek.math frexp {real} : {real.type}", results)
    fraction, exponent = results
    return Composite(tuple, [_as_result(f, host, fraction), exponent.as_python_int()])


def _modf(host: Any, f: Frame, x: Operand, /) -> Operand:
    real = settle(f, _as_result(f, host, x))
    whole = math_op(f, "trunc", real)
    is_whole = f.compare("oeq", real, whole)
    rest = f.select(
        is_whole, constant(f, 0, real.scalar), f.simple("arith.subf", real, whole)
    )
    parts = math_op(f, "copysign", rest, real), whole
    return Composite(tuple, [_as_result(f, host, part) for part in parts])


_BY_HOST: dict[str, Any] = {"ldexp": _ldexp, "frexp": _frexp, "modf": _modf}
for _name, _handler in _BY_HOST.items():
    for _host in (getattr(math, _name), getattr(np, _name)):
        implements(_host)(functools.partial(_handler, _host))


def _by_integer_formula(host: Any, f: Frame, *values: Operand) -> Operand:
    if not all(kind_of(value) in ("i", "u") for value in values):
        raise Diagnostic(f"{host.__name__}() takes integers")
    literals = [value for value in values if isinstance(value, Literal)]
    if len(literals) == len(values):
        return fold(host, *literals)
    numbers = [to_integer(f, int, "trunc", value) for value in values]
    if host in (math.lcm, math.factorial, math.comb, math.perm):
        # These outgrow their operands.
        numbers = [convert(f, number, I64).as_python_int() for number in numbers]
    result = call(f, f.lift(getattr(formulas, host.__name__)), numbers, {})
    return result.as_python_int() if isinstance(result, Value) else result


for _host in (math.gcd, math.isqrt, math.lcm, math.factorial, math.comb, math.perm):
    implements(_host)(functools.partial(_by_integer_formula, _host))


@implements(pow)
def _pow(f: Frame, base: Operand, exp: Operand, mod: Operand | None = None) -> Operand:
    if mod is None:
        return binary(f, "**", base, exp)
    return _by_integer_formula(pow, f, base, exp, mod)


def _by_helper(helper: Any, f: Frame, /, *values: Operand, **named: Operand) -> Operand:
    return call(f, f.lift(helper), list(values), named)


for _host in (
    math.isclose,
    math.prod,
    math.dist,
    cmath.phase,
    np.sign,
    np.clip,
):
    implements(_host)(functools.partial(_by_helper, getattr(formulas, _host.__name__)))
