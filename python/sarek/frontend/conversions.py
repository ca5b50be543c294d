"""Gives values a type: constants, casts, truth, and packing into aggregates."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

from .builder import Builder, names
from .dtypes import round_to
from .module import quote
from .problems import Problem
from .promotion import Target, default_type
from .types import (
    BOOL,
    C64,
    F32,
    F64,
    I32,
    ArrayType,
    FixedArrayType,
    RecordType,
    Scalar,
    Type,
    tuple_type,
)
from .values import Composite, Literal, Operand, Static, Value, Weak, describe, kind_of

_INFINITIES = {"f16": 0x7C00, "bf16": 0x7F80, "f32": 0x7F800000, "f64": 0x7FF << 52}


def _does_not_fit(number: Any, scalar: Scalar) -> Problem:
    shown = "this literal" if abs(number) > 10**400 else f"the literal {number}"
    hint = "give it a wider type with a cast, such as sk.i64(...) or sk.f64(...)"
    return Problem(
        f"{shown} does not fit in {scalar}", hint if scalar.bits < 64 else ""
    )


def spell_number(number: Any, scalar: Scalar) -> str:
    """A number as an attribute of that type would hold it."""
    if scalar is BOOL:
        return "true" if number else "false"
    if scalar.is_integer:
        if not scalar.low <= number <= scalar.high:
            raise _does_not_fit(number, scalar)
        return str(int(number) - (int(number) >> scalar.bits - 1 > 0) * 2**scalar.bits)
    try:
        real = float(number)
    except OverflowError:
        raise _does_not_fit(number, scalar) from None
    if not math.isfinite(real):
        bits = _INFINITIES[scalar.name]
        bits |= bits >> 1 if math.isnan(real) else (real < 0) << scalar.bits - 1
        return f"0x{bits:X}"
    if math.isinf(round_to(real, scalar)):
        raise _does_not_fit(number, scalar)
    text = repr(real)
    return text if "." in text else text.replace("e", ".0e")


def constant(b: Builder, number: Any, scalar: Scalar) -> Value:
    if scalar is C64:
        parts = [constant(b, part, F32) for part in (number.real, number.imag)]
        return b.op(f"complex.create {names(parts)} : complex<f32>", C64)
    suffix = "" if scalar is BOOL else f" : {b.spell(scalar)}"
    made = b.op(f"arith.constant {spell_number(number, scalar)}{suffix}", scalar)
    return made.within(int(number), int(number)) if scalar.is_integer else made


def retype(value: Value, type: Type | ArrayType) -> Value:
    """The same SSA value, as a type that is spelled the same."""
    return Value(type, value.name)


def _truncate(b: Builder, real: Value) -> Value:
    """The float for the integer that `real` becomes: NaN and -0 give +0."""
    whole = b.simple("sarek.math trunc", real)
    zero = constant(b, 0, real.scalar)
    return b.select(b.compare("one", whole, zero), whole, zero)


def cast(b: Builder, value: Value, to: Scalar) -> Value:
    given = value.scalar
    if given is to:
        return value
    if to is C64:
        parts = [cast(b, value, F32), constant(b, 0, F32)]
        return b.op(f"complex.create {names(parts)} : complex<f32>", C64)
    if given is C64:
        return b.op(f"complex.neq {value}, {constant(b, 0, C64)} : complex<f32>", BOOL)
    if value.source and to.kind == "f":
        return cast(b, _truncate(b, value.source), to)
    if value.source and to.kind == "i" and to.bits > given.bits:
        return cast(b, value.source, to)
    if b.spell(given) == b.spell(to):
        made = retype(value, to)
    else:
        spelled = b.spell(given, signed=True), b.spell(to, signed=True)
        made = b.op(f"sarek.cast {value} : {spelled[0]} to {spelled[1]}", to)
    return made.within(*value.range) if to.is_integer and given.kind != "f" else made


def _convert_number(b: Builder, value: Operand, to: Scalar, explicit: bool) -> Value:
    kind = kind_of(value)
    if kind is None:
        raise Problem(f"expected a number of type {to}, not {describe(value)}")
    if kind == "c" and to.kind not in "bc":
        raise Problem(f"a complex number cannot become {to}", "use .real, .imag or abs")
    if kind == "f" and to.is_integer and not explicit:
        raise Problem(
            f"{describe(value)} does not become {to} without a cast",
            f"write sk.{to}(...), which rounds towards zero, or divide with //",
        )
    if isinstance(value, Literal):
        number = value.value
        if kind == "f" and to.is_integer:
            number = int(max(to.low, min(to.high, number))) if number == number else 0
        return constant(b, number, to)
    if isinstance(value, Weak):
        is_direct = to.kind == "f" or (to.is_integer and kind == "i")
        value = value.make(b, to if is_direct else default_type([value]))
    assert isinstance(value, Value)
    return cast(b, value, to)


def convert(b: Builder, value: Operand, to: Type, *, explicit: bool = False) -> Value:
    """As a store does. Only an `explicit` cast takes a float to an integer."""
    if isinstance(to, Scalar):
        return _convert_number(b, value, to, explicit)
    if isinstance(value, Value) and isinstance(value.type, Type):
        if value.type.text == to.text:
            return retype(value, to)
    elif isinstance(value, Composite) and value.is_tuple:
        members = list_members(to)
        if members and len(members) == len(value.items):
            pairs = zip(value.items, members, strict=True)
            return pack(b, [convert(b, item, member) for item, member in pairs], to)
    raise Problem(f"expected {to}, not {describe(value)}")


def list_members(type: Type | ArrayType) -> Sequence[Type]:
    if isinstance(type, FixedArrayType):
        return [type.element] * type.length
    return type.members if isinstance(type, RecordType) else ()


def pack(b: Builder, members: Sequence[Value], type: Type) -> Value:
    return b.op(f"sarek.pack {names(members)} : {b.spell(type)}", type)


def split(b: Builder, value: Value) -> list[Operand]:
    """The members of a record, a packed tuple or a fixed array."""
    type = value.type
    parts = []
    for position, member in enumerate(list_members(type)):
        step = spell_step(type, position)
        parts.append(
            unpack(b, b.op(f"sarek.get {value}[{step}] : {b.spell(type)}", member))
        )
    return parts


def spell_step(type: Type | ArrayType, position: int) -> str:
    """One step of the path to a member."""
    if isinstance(type, RecordType) and not type.is_positional:
        return quote(type.names[position])
    return str(position)


def unpack(b: Builder, value: Value) -> Operand:
    """Tuples are packed only in memory and in other aggregates."""
    if isinstance(value.type, RecordType) and value.type.is_tuple:
        return Composite(value.type.tuple_class, split(b, value))
    return value


def settle(b: Builder, value: Operand) -> Value:
    """One SSA value, of the type that it has when no use decides."""
    if isinstance(value, Value):
        return value
    if kind_of(value):
        return convert(b, value, default_type([value]))
    if isinstance(value, Composite) and value.is_tuple and value.items:
        members = [settle(b, item) for item in value.items]
        types = [member.type for member in members if isinstance(member.type, Type)]
        if len(types) == len(members):
            return pack(b, members, tuple_type(types))
    raise Problem(f"expected a value that a thread can hold, not {describe(value)}")


def truth(b: Builder, value: Operand) -> Value | bool:
    """Python's `bool(value)`, as a Python bool if that is known now."""
    if isinstance(value, Literal):
        return bool(value.value)
    if kind_of(value):
        return convert(b, value, BOOL)
    if isinstance(value, Composite) and value.is_tuple:
        return bool(value.items)
    if isinstance(value, Static):
        # The truth of any other object could change without a guard noticing.
        if isinstance(value.value, None | str | bytes | dict | set | frozenset):
            return bool(value.value)
        if not any(hasattr(type(value.value), m) for m in ("__bool__", "__len__")):
            return True
    if isinstance(value, Composite) and not isinstance(value.tag, str):
        return True
    raise Problem(f"{describe(value)} is neither true nor false")


def as_operand(condition: Value | bool) -> Operand:
    return Literal(condition) if isinstance(condition, bool) else condition


def negate(b: Builder, condition: Value | bool) -> Value | bool:
    if isinstance(condition, bool):
        return not condition
    return b.simple("arith.xori", condition, constant(b, True, BOOL))


def combine(b: Builder, name: str, conditions: Sequence[Value | bool]) -> Value | bool:
    """The "and" or the "or" of conditions that have all been computed."""
    decisive = name == "or"
    if any(condition is decisive for condition in conditions):
        return decisive
    values = [condition for condition in conditions if isinstance(condition, Value)]
    if not values:
        return not decisive
    return functools.reduce(functools.partial(b.simple, f"arith.{name}i"), values)


Compute = Callable[..., Value]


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
    if isinstance(target, Scalar):
        return run(b, target)
    if target == "i":
        # Weak integers last only while inference may still give a slot a type.
        open_ended = Weak("i", lambda b, wanted: b.new_value(wanted), operands)
        return open_ended if open_ended.slots else run(b, I32)
    place = b.place

    def make(b: Builder, wanted: Scalar) -> Value:
        with b.inside(b.block, place):
            return cast(b, run(b, F64 if wanted is F64 else F32), wanted)

    return Weak("f", make, operands)
