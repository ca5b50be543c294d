"""The operands that expressions evaluate to while a function is translated.

A number is a typed `Value`, a `Literal` or a `Weak`. As in NumPy, the last two take
their type from their use.
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeGuard

from ...language import Axes
from ..diagnostics import Diagnostic
from ..types import F64, ArrayType, Scalar, TileType, Type, identify
from .builder import Builder
from .values import Basis, Operand, Term, Value
from .widths import Width


class Literal(Operand):
    """A Python number that is known at compile time. Its use decides its type."""

    def __init__(self, value: Any, at_least_32: bool = False) -> None:
        self.value = value
        self.kind: str = {bool: "b", int: "i", float: "f", complex: "c"}[type(value)]
        #: A literal that was assigned to a variable takes no type of under 32 bits.
        self.at_least_32 = at_least_32
        if self.kind == "i":
            self.literal_integer, self.bounds = value, (value, value)
        self.term = Term(is_negated=self.kind != "c" and value < 0)


class WeakType(NamedTuple):
    """A type whose width is still to be decided by a use.

    Of the kinds "f" and "c", it is what Python would compute in double precision.
    """

    kind: str
    basis: Basis = Basis.THREAD
    at_least_32: bool = False
    #: The type of its parts where no use decides. It is narrower than f64 for what
    #: stems from a narrower float, such as `math.exp(x)` does.
    usual: Scalar = F64
    #: NumPy's float64 widens an f32 that it meets, where Python's float yields to it.
    is_numpy: bool = False
    #: Whether f32 holds it without rounding.
    is_exact: bool = False


class Weak(Operand):
    """A run-time number whose type its use decides, such as `i / n`.

    `make` emits it for a wanted type. It is pure, so it may run late, or twice.
    """

    def __init__(
        self,
        type: WeakType,
        make: Callable[[Builder, Scalar], Value],
        operands: Sequence[Operand] = (),
    ) -> None:
        self.type, self.make, self.basis = type, make, type.basis
        self.kind: str = type.kind
        #: The two integers, if it is their quotient.
        self.ratio: tuple[Operand, Operand] | None = None
        weak = [item for item in operands if isinstance(item, Weak)]
        #: Whether it is computed from an integer whose slot has no type yet.
        self.awaits_type: bool = any(item.awaits_type for item in weak)
        #: The widths of the held floats that it is computed from.
        self.widths: set[Width] = {width for item in weak for width in item.widths}

    @property
    def at_least_32(self) -> bool:
        return self.type.at_least_32


class StoredWeak(Weak):
    """A weak number that has been computed already, into the SSA value `value`."""

    def __init__(self, type: WeakType, value: Value, width: Width) -> None:
        super().__init__(type, lambda b, wanted: width.read(value, wanted, b.reason))
        self.value, self.width, self.widths = value, width, {width}

    def carried_by(self, value: Value) -> StoredWeak:
        made = StoredWeak(self.type, value.based_on(self.basis), self.width)
        made.awaits_type, made.bounds = self.awaits_type, self.bounds
        return made


class Tile(Operand):
    """A tile in the SSA value `value`. It is no number, so code for numbers refuses it.

    `element` is a stored number that stands for each element, and has all that is known
    of them. Its SSA name means nothing.
    """

    def __init__(self, value: Value, element: Value | StoredWeak) -> None:
        assert isinstance(value.type, TileType)
        self.value, self.element = value, element
        self.type, self.shape = value.type, value.type.shape
        self.basis, value.bounds = element.basis, element.bounds


class Static(Operand):
    """Any other object that is known at compile time: a type, a function or None."""

    def __init__(self, value: Any) -> None:
        self.value = self.static = value
        self.is_none = value is None


class Composite(Operand):
    """Values that travel together: a tuple, a range, a closure, a bound method."""

    def __init__(self, tag: Hashable, items: Sequence[Operand]) -> None:
        self.tag, self.items = tag, tuple(items)


class Unusable(Operand):
    """A variable that must not be read. An empty reason means an earlier error."""

    def __init__(self, reason: str = "") -> None:
        self.reason = reason


NONE = Static(None)


def is_array(value: Operand) -> TypeGuard[Value]:
    return isinstance(value, Value) and isinstance(value.type, ArrayType)


def is_tuple(value: Operand) -> TypeGuard[Composite]:
    """The tag of a tuple is its class, which may be that of a named tuple."""
    tag = value.tag if isinstance(value, Composite) else None
    return isinstance(tag, type) and issubclass(tag, tuple)


def has_tag(value: Operand, tag: Hashable) -> TypeGuard[Composite]:
    return isinstance(value, Composite) and value.tag == tag


def element_of(value: Operand) -> Operand:
    """What stands for a tile's elements. Any other operand stands for itself."""
    return value.element if isinstance(value, Tile) else value


def type_of(value: Operand) -> Type | ArrayType | None:
    """The type of an SSA value, and None for any other operand."""
    return value.type if isinstance(value, Value) else None


def are_literals(values: Sequence[Operand]) -> TypeGuard[Sequence[Literal]]:
    return all(isinstance(value, Literal) for value in values)


def hull(values: Iterable[Operand]) -> tuple[int, int] | None:
    """The range of integers that all have bounds."""
    ranges = [value.bounds for value in values]
    ends = [end for bounds in ranges for end in bounds or ()]
    return (min(ends), max(ends)) if ends and all(ranges) else None


def with_min_32(value: Operand, at_least_32: bool) -> Operand:
    """The same number, with or without the promise of at least 32 bits."""
    if isinstance(value, Literal):
        return Literal(value.value, at_least_32)
    if isinstance(value, Weak):
        value = copy.copy(value)
        value.type = value.type._replace(at_least_32=at_least_32)
    return value


def describe(value: Operand) -> str:
    """Names the type of a value for a message."""
    if isinstance(value, Value):
        return str(value.type)
    if isinstance(value, Tile):
        rows, columns = value.shape
        return f"a tile of {rows} x {columns} {describe(value.element)}"
    if isinstance(value, Literal | Weak):
        return {"b": "bool", "i": "int", "f": "float", "c": "complex"}[value.kind]
    if isinstance(value, Composite):
        if is_tuple(value):
            return "(" + ", ".join(map(describe, value.items)) + ")"
        return value.tag if isinstance(value.tag, str) else "function"
    if isinstance(value, Static):
        shown = value.value
        if isinstance(shown, Axes):
            return f"{shown} without its .x, .y or .z"
        if shown is None or isinstance(shown, Type):
            return "None" if shown is None else f"the type {shown}"
        return "function" if callable(shown) else type(shown).__name__
    return "nothing"


def does_not_apply(symbol: str, *operands: Operand, hint: str = "") -> Diagnostic:
    described = " and ".join(map(describe, operands))
    return Diagnostic(f"'{symbol}' does not apply to {described}", hint)


# A stored operand is one that a slot has converted: each Weak in it is a StoredWeak.


def leaves(stored: Operand) -> list[Value]:
    """The SSA values that hold a stored operand."""
    if isinstance(stored, Composite):
        return [leaf for item in stored.items for leaf in leaves(item)]
    if isinstance(stored, StoredWeak | Tile):
        return [stored.value]
    return [stored] if isinstance(stored, Value) else []


def rebuild(stored: Operand, carriers: Iterator[Value]) -> Operand:
    """A stored operand of the same form, held in other SSA values."""
    if isinstance(stored, Composite):
        return Composite(stored.tag, [rebuild(item, carriers) for item in stored.items])
    if isinstance(stored, StoredWeak):
        return stored.carried_by(next(carriers))
    if isinstance(stored, Tile):
        element = copy.copy(stored.element)
        element.term = Term()
        return Tile(next(carriers), element)
    if not isinstance(stored, Value):
        return stored
    made = next(carriers).based_on(stored.basis)
    made.in_numpy, made.bounds = stored.in_numpy, stored.bounds
    made.keeps_64_bits = stored.keeps_64_bits
    return made


def renew(b: Builder, stored: Operand, hint: str = "") -> Operand:
    """The same form on new SSA values, such as the results of an op."""
    return rebuild(stored, (b.new_value(leaf.type, hint) for leaf in leaves(stored)))


def form(value: Operand, *, roughly: bool = False) -> Hashable:
    """All of an operand but its SSA names. `roughly` omits what a slot can widen."""
    if isinstance(value, Composite):
        items = tuple(form(item, roughly=roughly) for item in value.items)
        return value.tag, items
    if isinstance(value, Tile):
        return "tile", value.shape, form(value.element, roughly=roughly)
    if roughly and value.kind:
        return "number"
    if roughly and isinstance(value, Value) and isinstance(value.type, ArrayType):
        return value.type.element.text, value.type.rank, value.type.shared
    if isinstance(value, Literal):
        return "literal", identify(value.value), value.at_least_32
    if isinstance(value, Weak):
        return "weak", value.type
    if isinstance(value, Static):
        return "static", identify(value.value)
    if isinstance(value, Value):
        return value.type, value.basis, value.in_numpy, value.keeps_64_bits
    assert isinstance(value, Unusable)
    return "unusable", value.reason
