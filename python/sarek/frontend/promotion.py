"""Which type several numbers meet in."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

from .problems import Problem
from .types import BF16, BOOL, C64, F16, F32, F64, I32, SCALARS, U64, Scalar
from .values import Literal, Operand, Value, Weak

#: A type, or "i" or "f" where the use is still to decide the width.
Target = Scalar | str


def _needs_cast(first: Scalar, second: Scalar) -> Problem:
    unsigned, signed = (first, second) if first.kind == "u" else (second, first)
    return Problem(
        f"mixing {first} and {second} needs a cast",
        f"convert one side, with sk.{unsigned}(...) or sk.{signed}(...)",
    )


def promote(first: Scalar, second: Scalar) -> Scalar:
    """As in NumPy 2, but an integer with a float gives that float."""
    if first is second:
        return first
    low, high = sorted((first, second), key=lambda s: ("buifc".index(s.kind), s.bits))
    if high is C64 and low is F64:
        raise Problem("mixing c64 and f64 needs a cast, as there is no wider complex")
    if {low, high} == {F16, BF16}:
        return F32
    if (low.kind, high.kind) == ("u", "i") and low.bits >= high.bits:
        if low is U64:
            raise _needs_cast(first, second)
        return SCALARS[f"i{2 * low.bits}"]
    return high


def has_sign_clash(values: Iterable[Operand]) -> Problem | None:
    """Arithmetic does not widen a u32 or u64 to meet a signed value."""
    scalars = [value.scalar for value in values if isinstance(value, Value)]
    for first in scalars:
        for second in scalars:
            pair = sorted((first, second), key=lambda scalar: scalar.kind)
            if [scalar.kind for scalar in pair] == ["i", "u"] and pair[1].bits >= 32:
                return _needs_cast(first, second)
    return None


def resolve(
    strong: Scalar | None, weak_kinds: Collection[str], floors: Collection[str]
) -> Target:
    """`floors` are the kinds, "i" or "f", that must have at least 32 bits."""
    if "c" in weak_kinds:
        return promote(strong or C64, C64)
    if "f" in weak_kinds and (strong is None or strong.kind in "biu"):
        return "f"
    if strong is None or (strong is BOOL and weak_kinds):
        return "i"
    if strong.bits < 32 and strong.is_integer and "i" in floors:
        return I32
    if strong.bits < 32 and strong.kind == "f" and "f" in floors:
        return F32
    return strong


def common(values: Sequence[Operand]) -> Target:
    strong: Scalar | None = None
    weak_kinds, floors = set(), set()
    for value in values:
        if isinstance(value, Value):
            strong = promote(strong or value.scalar, value.scalar)
        elif isinstance(value, Literal) and value.kind == "b":
            strong = strong or BOOL
        else:
            assert isinstance(value, Literal | Weak)
            weak_kinds.add(value.kind)
            if value.at_least_32:
                floors.add(value.kind)
    return resolve(strong, weak_kinds, floors)


def default_type(values: Sequence[Operand]) -> Scalar:
    """The type that numbers meet in when no use decides."""
    target = common(values)
    if isinstance(target, Scalar):
        return target
    if target == "i":
        return I32
    slots = [
        slot for value in values if isinstance(value, Weak) for slot in value.slots
    ]
    return F64 if any(slot.is_wide for slot in slots) else F32
