"""Converts operands to typed values: constants, casts, truth values and aggregates."""

import copy
import functools
import math
from collections.abc import Sequence
from typing import Any

from ..diagnostics import Diagnostic, diagnosing
from ..dtypes import round_to
from ..ir.builder import Builder, names
from ..ir.module import quote
from ..ir.operands import Composite, Literal, Static, Tile, Weak, describe, is_tuple
from ..ir.values import Operand, Value
from ..types import (
    BOOL,
    I32,
    ArrayType,
    FixedArrayType,
    RecordType,
    Scalar,
    Type,
    tuple_type,
)
from .promotion import default_type, numpy_integer, with_parts

_NO_USE = "it is a Python float, and no use of it decides its width"
TILE_HINT = (
    "no thread owns a tile's elements; "
    "write them to an array, such as a shared one, with sk.tile.store"
)


def _does_not_fit(number: Any, scalar: Scalar) -> Diagnostic:
    shown = "this literal" if abs(number) > 10**400 else f"the literal {number}"
    hint = "give it a wider type with a cast, such as sk.i64(...) or sk.f64(...)"
    if scalar.bits >= 64:
        is_u64 = scalar.kind == "i" and 0 <= number < 2**64
        hint = "to wrap at 64 bits, cast the other side with sk.u64(...)" * is_u64
    return Diagnostic(f"{shown} does not fit in {scalar}", hint)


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
        return f"0x{scalar.row.encode(math.nan if math.isnan(real) else real):X}"
    if math.isinf(round_to(real, scalar)):
        raise _does_not_fit(number, scalar)
    text = repr(real)
    return text if "." in text else text.replace("e", ".0e")


def make_complex(b: Builder, real: Value, imag: Value) -> Value:
    scalar = with_parts("c", real.scalar)
    text = f"complex.create {real}, {imag} : {b.spell(scalar)}"
    return b.op(text, scalar, of=[real, imag])


def split_complex(b: Builder, value: Value) -> list[Value]:
    scalar = value.scalar
    return [
        b.op(f"complex.{name} {value} : {b.spell(scalar)}", scalar.part, of=[value])
        for name in ("re", "im")
    ]


def constant(b: Builder, number: Any, scalar: Scalar) -> Value:
    if scalar.kind == "c":
        parts = number.real, number.imag
        return make_complex(b, *(constant(b, part, scalar.part) for part in parts))
    suffix = "" if scalar is BOOL else f" : {b.spell(scalar)}"
    made = b.op(f"arith.constant {spell_number(number, scalar)}{suffix}", scalar, of=[])
    return made.within(int(number), int(number)) if scalar.is_integer else made


def retype(value: Value, type: Type | ArrayType) -> Value:
    """The same SSA value, as a type that is spelled the same."""
    return Value(type, value.name).based_on(value.basis)


def derive(made: Value, operands: Sequence[Operand]) -> Value:
    """Notes whether an integer that is computed from these is Python's or NumPy's."""
    if not made.scalar.is_integer:
        return made
    made = copy.copy(made)
    made.in_numpy = numpy_integer(made.scalar, operands)
    made.keeps_64_bits = any(operand.keeps_64_bits for operand in operands)
    return made


def cast(b: Builder, value: Value, to: Scalar) -> Value:
    given = value.scalar
    if given is to:
        return value
    if to.kind == "c":
        parts = split_complex(b, value) if given.kind == "c" else [value]
        parts = [cast(b, part, to.part) for part in parts]
        return make_complex(b, *[*parts, constant(b, 0, to.part)][:2])
    if given.kind == "c":
        text = f"complex.neq {value}, {constant(b, 0, given)} : {b.spell(given)}"
        return b.op(text, BOOL, of=[value])
    if b.spell(given) == b.spell(to):
        made = retype(value, to)
    else:
        spelled = b.spell(given, signed=True), b.spell(to, signed=True)
        text = f"sarek.cast {value} : {spelled[0]} to {spelled[1]}"
        made = b.op(text, to, of=[value])
    return made.within(*value.range) if to.is_integer and given.kind != "f" else made


def _convert_number(b: Builder, value: Operand, to: Scalar, explicit: bool) -> Value:
    kind = value.kind
    if kind is None:
        hint = TILE_HINT if isinstance(value, Tile) else ""
        raise Diagnostic(f"expected a number of type {to}, not {describe(value)}", hint)
    if kind == "c" and to.kind not in "bc":
        raise Diagnostic(
            f"a complex number cannot become {to}", "use .real, .imag or abs"
        )
    if kind == "f" and to.is_integer and not explicit:
        raise Diagnostic(
            f"{describe(value)} does not become {to} without a cast",
            f"write sk.{to}(...), which rounds towards zero, or divide with //",
        )
    if isinstance(value, Literal):
        number = value.value
        if kind == "f" and to.is_integer:
            number = int(max(to.low, min(to.high, number))) if number == number else 0
        return constant(b, number, to)
    if isinstance(value, Weak):
        if kind == "i" and to.kind in "iuf":
            value = value.make(b, to)
        elif kind != "i" and to.kind in "fc":
            value = value.make(b, with_parts(kind, to.part))
        else:
            with b.because(f"it is a Python float, and becomes {to}"):
                value = settle(b, value)
    assert isinstance(value, Value)
    made = cast(b, value, to)
    if explicit and to.is_integer:
        made = copy.copy(made)
        made.in_numpy = to
    return made


def convert(b: Builder, value: Operand, to: Type, *, explicit: bool = False) -> Value:
    """Converts as a store does. Only an `explicit` one makes an integer of a float."""
    if isinstance(to, Scalar):
        return _convert_number(b, value, to, explicit)
    if isinstance(value, Value) and isinstance(value.type, Type):
        if value.type.text == to.text:
            return retype(value, to)
    elif is_tuple(value):
        members = list_members(to)
        if members and len(members) == len(value.items):
            pairs = zip(value.items, members, strict=True)
            return pack(b, [convert(b, item, member) for item, member in pairs], to)
    raise Diagnostic(f"expected {to}, not {describe(value)}")


def convert_named(b: Builder, value: Operand, to: Type, what: str) -> Value:
    """As `convert`, but an error says `what` was being converted."""
    try:
        return convert(b, value, to)
    except Diagnostic as diagnostic:
        diagnostic.message = f"{what}: {diagnostic.message}"
        raise


def list_members(type: Type | ArrayType) -> Sequence[Type]:
    if isinstance(type, FixedArrayType):
        return [type.element] * type.length
    return type.members if isinstance(type, RecordType) else ()


def pack(b: Builder, members: Sequence[Value], type: Type) -> Value:
    return b.op(f"sarek.pack {names(members)} : {b.spell(type)}", type, of=members)


def split(b: Builder, value: Value) -> list[Operand]:
    """The members of a record, a packed tuple or a fixed array."""
    type = value.type
    parts = []
    for position, member in enumerate(list_members(type)):
        text = f"sarek.get {value}[{spell_step(type, position)}] : {b.spell(type)}"
        parts.append(unpack(b, b.op(text, member, of=[value])))
    return parts


def try_split(b: Builder, value: Operand) -> list[Operand] | None:
    """The items of a tuple or a fixed array, and None for any other operand."""
    if isinstance(value, Value) and isinstance(value.type, FixedArrayType):
        return split(b, value)
    return list(value.items) if is_tuple(value) else None


def spell_step(type: Type | ArrayType, position: int) -> str:
    """One step of the path to a member."""
    if isinstance(type, RecordType) and not type.is_positional:
        return quote(type.names[position])
    return str(position)


def unpack(b: Builder, value: Value) -> Operand:
    """Splits a packed tuple. Tuples stay packed only in memory and in aggregates."""
    if isinstance(value.type, RecordType) and value.type.is_tuple:
        return Composite(value.type.tuple_class, split(b, value))
    return value


def settle(b: Builder, value: Operand) -> Value:
    """Makes one SSA value of an operand, in the type that it has if no use decides."""
    if isinstance(value, Value):
        return value
    if value.kind:
        with b.because(b.reason or _NO_USE):
            return derive(convert(b, value, default_type([value])), [value])
    if is_tuple(value) and value.items:
        members = [settle(b, item) for item in value.items]
        types = [member.type for member in members if isinstance(member.type, Type)]
        if len(types) == len(members):
            return pack(b, members, tuple_type(types))
    raise Diagnostic(f"expected a value that a thread can hold, not {describe(value)}")


def settle_bits(b: Builder, value: Operand) -> Value:
    """As `settle`, for an op whose result depends on the width of an i32."""
    made = settle(b, value)
    return cast(b, made, I32) if made.in_numpy is I32 else made


def truth(b: Builder, value: Operand) -> Value | bool:
    """Emits `bool(value)`. Returns a Python bool if that is known at compile time."""
    if isinstance(value, Literal):
        return bool(value.value)
    if value.kind:
        return convert(b, value, BOOL)
    if is_tuple(value):
        return bool(value.items)
    if isinstance(value, Static):
        if not any(hasattr(type(value.value), m) for m in ("__bool__", "__len__")):
            return True
        with diagnosing(TypeError, ValueError):
            return b.dependencies.ask(bool, value.value)
    if isinstance(value, Composite) and not isinstance(value.tag, str):
        return True
    hint = "choose with np.where, and combine masks with &, | and ~"
    raise Diagnostic(
        f"{describe(value)} is neither true nor false", hint * isinstance(value, Tile)
    )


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
