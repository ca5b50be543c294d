"""Type promotion: finds the common type of several numbers."""

import functools
from collections.abc import Sequence

from ..diagnostics import Diagnostic
from ..dtypes import round_to
from ..ir.operands import Literal, Weak, WeakType, hull
from ..ir.values import Basis, Operand, Value, basis_of
from ..types import (
    BOOL,
    C64,
    C128,
    F32,
    F64,
    I32,
    I64,
    SCALARS,
    U32,
    U64,
    Scalar,
)

Target = Scalar | WeakType


def _needs_cast(first: Scalar, second: Scalar) -> Diagnostic:
    unsigned, signed = (first, second) if first.kind == "u" else (second, first)
    return Diagnostic(
        f"mixing {first} and {second} needs a cast",
        f"the {signed} may be negative; "
        f"convert one side, with sk.{unsigned}(...) or sk.{signed}(...)",
    )


def with_parts(kind: str, part: Scalar) -> Scalar:
    """The type of the kind "f" or "c" whose parts have at least this precision."""
    return part if kind == "f" else C128 if part is F64 else C64


def _holds(wide: Scalar, other: Scalar) -> bool:
    """Whether one float type has every number of another."""
    return (
        wide.row.exponent_bits >= other.row.exponent_bits
        and wide.row.fraction_bits >= other.row.fraction_bits
    )


def promote(first: Scalar, second: Scalar) -> Scalar:
    """As in NumPy 2, which however takes u64 and a signed integer to f64."""
    if first is second:
        return first
    low, high = sorted((first, second), key=lambda s: ("buifc".index(s.kind), s.bits))
    if high.kind in "fc":
        needed = low.part
        if low.kind not in "fc":
            needed = high.part if low.bits <= 8 else F32 if low.bits == 16 else F64
        wider = [needed, high.part, F32]
        widest = next(t for t in wider if _holds(t, needed) and _holds(t, high.part))
        return with_parts(high.kind, widest)
    if (low.kind, high.kind) == ("u", "i") and low.bits >= high.bits:
        if low is U64:
            raise _needs_cast(first, second)
        return SCALARS[f"i{2 * low.bits}"]
    return high


def _yields(value: Value, other: Value) -> bool:
    """As in NumPy, a Python int takes the type of an i32, u32 or u64 that it meets.

    That needs it to be certain to fit. `wrap_as_i32` deals with one that is not.
    """
    if value.kind != "i" or not other.scalar.holds(*value.range):
        return False
    if other.scalar in (U32, U64):
        return not (value.in_numpy and value.in_numpy.kind == "i")
    is_python = value.type is I64 and value.in_numpy is not I64
    is_element = other.type is I32 and other.in_numpy is I32
    return is_python and is_element and not value.keeps_64_bits


def _list_integer_types(values: Sequence[Operand]) -> list[Scalar]:
    typed = [value for value in values if isinstance(value, Value)]
    others = {(value.type, value.in_numpy): value for value in typed}.values()
    return [v.scalar for v in typed if not any(_yields(v, other) for other in others)]


def has_sign_clash(values: Sequence[Operand]) -> Diagnostic | None:
    """The error, if a u32 or u64 meets a signed value. Arithmetic widens neither."""
    scalars = _list_integer_types(values)
    for first in scalars:
        for second in scalars:
            pair = sorted((first, second), key=lambda scalar: scalar.kind)
            if [scalar.kind for scalar in pair] == ["i", "u"] and pair[1].bits >= 32:
                return _needs_cast(first, second)
    return None


def _needs_32_bits(values: Sequence[Operand], kinds: str) -> bool:
    weak = [value for value in values if isinstance(value, Literal | Weak)]
    return any(value.at_least_32 and value.kind in kinds for value in weak)


def _common_integer(values: Sequence[Operand]) -> Target:
    strong = functools.reduce(promote, _list_integer_types(values), BOOL)
    at_least_32 = _needs_32_bits(values, "i")
    if strong is BOOL and any(value.kind != "b" for value in values):
        return WeakType("i", basis_of(values), at_least_32)
    return I64 if at_least_32 and strong.bits < 32 else strong


def list_numpy_integers(values: Sequence[Operand]) -> list[Scalar]:
    return [value.in_numpy for value in values if value.in_numpy]


def numpy_integer(result: Scalar, values: Sequence[Operand]) -> Scalar | None:
    """NumPy's type for an integer that is computed from these; None for a Python int.

    A narrow one with a Python int that it may not hold counts as a Python int.
    """
    known = list_numpy_integers(values)
    if not known or not result.is_integer:
        return None
    if result is I64 and I32 in known:
        is_wide = any(value.keeps_64_bits for value in values)
        is_wide |= not all(I32.holds(scalar.low, scalar.high) for scalar in known)
        return I64 if is_wide else I32
    if result.bits < 32 or any(scalar.bits >= 32 for scalar in known):
        return result
    narrow = functools.reduce(promote, known)
    ints = [value for value in values if value.is_python_int]
    bounds = hull(ints) if ints else (0, 0)
    return narrow if bounds and narrow.holds(*bounds) else None


def _list_floats(values: Sequence[Operand]) -> list[Scalar]:
    return [v.scalar for v in values if isinstance(v, Value) and v.scalar.kind in "fc"]


def _list_usual(values: Sequence[Operand]) -> list[Scalar]:
    """The narrow floats that the weak ones among these stem from."""
    weak = [value.type for value in values if isinstance(value, Weak)]
    return [type.usual for type in weak if type.usual is not F64]


def _weak(kind: str, values: Sequence[Operand], narrow: Sequence[Scalar]) -> WeakType:
    at_least_32 = _needs_32_bits(values, "fc")
    minimum = [F32] if at_least_32 and narrow else []
    usual = functools.reduce(promote, [*narrow, *minimum]) if narrow else F64
    return WeakType(kind, basis_of(values), at_least_32, usual)


def common_float(values: Sequence[Operand], *, is_product: bool = False) -> Target:
    """The type of arithmetic whose result is a float or a complex number."""
    kind = "c" if any(value.kind == "c" for value in values) else "f"
    floats, narrow = _list_floats(values), _list_usual(values)
    integers = list_numpy_integers(values)
    is_numpy = any(isinstance(v, Weak) and v.type.is_numpy for v in values)
    if floats:
        minimum = [F32] if _needs_32_bits(values, "fc") else []
        own = functools.reduce(promote, [*floats, *narrow, *minimum])
        mixed = functools.reduce(promote, integers, own)
        if own.is_double or not (is_numpy or mixed.is_double):
            return with_parts(kind, mixed.part)
    made = _weak(kind, values, narrow)._replace(is_numpy=is_numpy or bool(integers))
    if is_product and (floats or narrow):
        # To round the integer costs no more than the other factor has lost already.
        others = [value for value in values if value.kind in ("f", "c")]
        return made._replace(basis=max(basis_of(others), min(made.basis, Basis.THREAD)))
    return made


def common(values: Sequence[Operand], *, is_product: bool = False) -> Target:
    """The type of arithmetic on these numbers. A quotient counts as a product."""
    if any(value.kind in ("f", "c") for value in values):
        return common_float(values, is_product=is_product)
    return _common_integer(values)


def python_number(kind: str, values: Sequence[Operand]) -> WeakType:
    """The type of the Python float or complex that a function makes of these."""
    parts = [scalar.part for scalar in _list_floats(values)]
    narrow = [part for part in parts if part is not F64] + _list_usual(values)
    made = _weak(kind, values, narrow)
    if F64 in parts and made.basis is Basis.THREAD:
        return made._replace(basis=Basis.WIDE_DATA)
    if narrow and F64 not in parts and made.basis is Basis.ARGUMENTS:
        return made._replace(basis=Basis.THREAD)
    return made


def is_exact_in(value: Operand, scalar: Scalar) -> bool:
    """Whether a float type certainly holds the parts of a number without rounding."""
    if isinstance(value, Literal):
        parts = value.value.real, value.value.imag
        return all(
            part != part
            or (abs(part) < 2**1024 and round_to(float(part), scalar) == part)
            or abs(part) == float("inf")
            for part in parts
        )
    if isinstance(value, Weak):
        if value.kind != "i":
            return value.type.is_exact and scalar.bits >= 32
        bounds = value.bounds or (I64.low, I64.high)
    else:
        assert isinstance(value, Value)
        if value.scalar.kind in "fc":
            return promote(value.scalar.part, scalar) is scalar
        bounds = value.range
    # If a type holds two neighbouring integers, it holds all that are smaller.
    most = max(map(abs, bounds))
    return all(round_to(float(whole), scalar) == whole for whole in (most, most - 1))


def python_integer(low: int, high: int) -> Scalar:
    """The type of a Python int of this range."""
    return U64 if low >= 0 and I64.high < high <= U64.high else I64


def join(values: Sequence[Operand]) -> Target:
    """The type of a choice among these numbers, which must hold each exactly."""
    target = common(values)
    if isinstance(target, WeakType):
        is_exact = target.kind != "i" and all(is_exact_in(v, F32) for v in values)
        return target._replace(is_exact=is_exact)
    if target.is_integer:
        weak = [value for value in values if not isinstance(value, Value)]
        for bounds in filter(None, (hull([value]) for value in weak)):
            if not target.holds(*bounds):
                target = promote(target, python_integer(*bounds))
        return target
    if target.kind == "b" or target.is_double:
        return target
    if _needs_32_bits(values, "i"):
        target = promote(target, F32)
    if all(is_exact_in(value, target.part) for value in values):
        return target
    made = python_number(target.kind, values)
    ints = [value for value in values if value.literal_integer is not None]
    is_wide = not all(is_exact_in(value, F32) for value in ints)
    return made._replace(basis=Basis.WIDE_DATA) if is_wide else made


def default_type(values: Sequence[Operand]) -> Scalar:
    """The common type of these numbers if no use decides it."""
    target = common(values)
    if isinstance(target, Scalar):
        return target
    if target.kind == "i":
        return python_integer(*hull(values) or (0, 0))
    is_double = target.usual is F64 or target.basis is not Basis.THREAD
    return with_parts(target.kind, F64 if is_double else F32)
