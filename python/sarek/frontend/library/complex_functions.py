"""`cmath.exp` and `cmath.rect`, with C99's results for infinities and NaNs.

They are not helpers in Python, whose comparisons would force a weak float
into f64.
"""

import cmath
import functools
import math
from collections.abc import Sequence

import numpy as np

from ..diagnostics import Diagnostic
from ..inference.frame import Frame, implements
from ..ir.builder import Builder
from ..ir.operands import Literal, describe
from ..ir.values import Operand, Value
from ..operations.arithmetic import fold, math_op
from ..operations.conversions import constant, convert, make_complex, split_complex
from ..operations.deferred import defer
from ..operations.promotion import python_number
from ..types import Scalar
from .builtin_functions import need_real


def _compare(b: Builder, predicate: str, x: Value, number: float) -> Value:
    return b.compare(predicate, x, constant(b, number, x.scalar))


def _is_unbounded(b: Builder, predicate: str, x: Value) -> Value:
    """Whether `x` is infinite; with the predicate "ueq", a NaN counts too."""
    return _compare(b, predicate, b.simple("math.absf", x), math.inf)


def _rotate(
    b: Builder, factors: Sequence[Value], angle: Value, is_limit: Value, fast: bool
) -> Value:
    """The number at this angle whose radius is the product of the factors.

    The first factor has the sign. `is_limit` says that the radius is truly zero or
    infinite, and so is known whatever the angle.
    """
    multiply = functools.partial(b.simple, "arith.mulf")
    real, imag = (
        functools.reduce(multiply, factors, math_op(b, name, angle, fast=fast))
        for name in ("cos", "sin")
    )
    radius, zero = factors[0], constant(b, 0, angle.scalar)
    # A number on the real axis stays there, even if its radius is not finite.
    sign = b.select(b.compare("uno", radius, radius), zero, radius)
    on_axis = multiply(b.simple("math.copysign", zero, sign), angle)
    imag = b.select(_compare(b, "oeq", angle, 0), on_axis, imag)

    has_no_angle = b.simple("arith.andi", is_limit, _is_unbounded(b, "ueq", angle))
    size = b.simple("math.absf", radius)
    return make_complex(
        b,
        b.select(has_no_angle, size, real),
        b.select(has_no_angle, multiply(size, zero), imag),
    )


@implements(cmath.rect)
def _rect(f: Frame, r: Operand, phi: Operand, /) -> Operand:
    need_real("rect", r, phi)
    if isinstance(r, Literal) and isinstance(phi, Literal):
        return fold(cmath.rect, r, phi)

    def run(b: Builder, scalar: Scalar) -> Value:
        radius, angle = convert(b, r, scalar.part), convert(b, phi, scalar.part)
        limits = _compare(b, "oeq", radius, 0), _is_unbounded(b, "oeq", radius)
        is_limit = b.simple("arith.ori", *limits)
        return _rotate(b, [radius], angle, is_limit, f.session.fast_math)

    return defer(f, python_number("c", [r, phi]), [r, phi], run)


@implements(cmath.exp)
def _exp(f: Frame, z: Operand, /) -> Operand:
    if z.kind is None:
        raise Diagnostic(f"exp() takes a number, not {describe(z)}")
    if isinstance(z, Literal):
        return fold(cmath.exp, z)

    def run(b: Builder, scalar: Scalar) -> Value:
        x, angle = split_complex(b, convert(b, z, scalar))
        # The radius overflows before the parts do, so a large one is taken in halves.
        largest = np.finfo(np.float64 if scalar.is_double else np.float32).max
        is_large = _compare(b, "ogt", x, math.floor(math.log(largest)))
        half = b.simple("arith.mulf", x, constant(b, 0.5, x.scalar))
        fast = f.session.fast_math
        first = math_op(b, "exp", b.select(is_large, half, x), fast=fast)
        second = b.select(is_large, first, constant(b, 1, x.scalar))
        return _rotate(b, [first, second], angle, _is_unbounded(b, "oeq", x), fast)

    return defer(f, python_number("c", [z]), [z], run)
