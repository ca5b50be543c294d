"""Computes in the operands' common type, or waits until a use gives one."""

from collections.abc import Callable, Sequence

from ..ir.builder import Builder
from ..ir.operands import StoredWeak, Weak, WeakType
from ..ir.values import Basis, Operand, Value
from ..ir.widths import Width
from ..types import F32, F64, I32, I64, Scalar
from .conversions import cast, convert, derive
from .promotion import Target, with_parts

_WIDE_DATA = "it comes from an integer array of 32 or 64 bits, or from an f64"

Compute = Callable[..., Value]


def measure(b: Builder, name: str, value: Operand) -> Operand:
    """The "re", "im" or "abs" of a complex number, which has the width of its parts."""
    assert isinstance(value, Value | Weak)
    target = (
        value.scalar.part if isinstance(value, Value) else value.type._replace(kind="f")
    )

    def run(b: Builder, part: Scalar) -> Value:
        whole = convert(b, value, with_parts("c", part))
        text = f"complex.{name} {whole} : {b.spell(whole.type)}"
        return b.op(text, part, pure=name != "abs", of=[whole])

    return defer(b, target, [value], run)


def apply(
    b: Builder, target: Target, operands: Sequence[Operand], compute: Compute
) -> Operand:
    """Calls `compute(b, *operands)` in the target type, or once a use gives one."""

    def run(b: Builder, scalar: Scalar) -> Value:
        return compute(b, *(convert(b, operand, scalar) for operand in operands))

    return defer(b, target, operands, run)


def defer(
    b: Builder,
    target: Target,
    operands: Sequence[Operand],
    run: Callable[[Builder, Scalar], Value],
) -> Operand:
    """Calls `run` with the type to compute in: now, or once a use gives one."""
    if isinstance(target, Scalar):
        result = derive(run(b, target), operands)
        is_i32 = result.in_numpy is I32 and I32.holds(*result.range)
        return cast(b, result, I32) if is_i32 else result
    if target.kind == "i":
        # Weak integers last only while inference may still give a slot a type.
        open_ended = Weak(target, lambda b, wanted: b.new_value(wanted), operands)
        return open_ended if open_ended.awaits_type else derive(run(b, I64), operands)
    location = b.location

    def make(b: Builder, wanted: Scalar) -> Value:
        reasons = [_WIDE_DATA] if target.basis is Basis.WIDE_DATA else []
        reasons += sorted(w.thread_reason for w in made.widths if w.thread_reason)
        is_double = wanted.is_double or reasons or target.basis is Basis.ARGUMENTS
        scalar = with_parts(target.kind, F64 if is_double else F32)
        with b.inside(b.block, location), b.because(reasons[0] if reasons else ""):
            return cast(b, run(b, scalar), wanted)

    made = Weak(target, make, operands)
    return made


def carrier_type(width: Width, type: WeakType) -> Scalar:
    """The type of the SSA value that holds a stored float or complex number."""
    is_double = width.is_double and not type.is_exact
    return with_parts(type.kind, F64 if is_double else F32)


def store_weak(b: Builder, width: Width, value: Operand, type: WeakType) -> StoredWeak:
    """Computes a number now, and keeps the result as a number of this weak type."""
    if isinstance(value, Weak):
        width.inputs |= value.widths
    carrier = carrier_type(width, type)
    if carrier.is_double and type.basis is not Basis.ARGUMENTS:
        width.thread_reason = width.reason or "some use of it is f64"
    with b.because(width.reason):
        return StoredWeak(type, convert(b, value, carrier), width)
