"""What an expression evaluates to while a function is translated."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ..language import Axes
from .types import BOOL, ArrayType, Scalar, Type, identify

if TYPE_CHECKING:
    from .builder import Builder
    from .slots import Slot


class Value:
    """An SSA value of the emitted code."""

    def __init__(self, type: Type | ArrayType, name: str) -> None:
        self.type, self.name = type, name
        #: What is known of an integer's range, beyond its type.
        self.bounds: tuple[int, int] | None = None
        #: The id that it is, such as "block_dim x".
        self.origin = ""
        #: The float that an integer was made from. Python's integers have no
        #: limit, so a wider type is made from that again.
        self.source: Value | None = None

    @property
    def scalar(self) -> Scalar:
        assert isinstance(self.type, Scalar)
        return self.type

    @property
    def array(self) -> ArrayType:
        assert isinstance(self.type, ArrayType)
        return self.type

    @property
    def range(self) -> tuple[int, int]:
        return self.bounds or (self.scalar.low, self.scalar.high)

    def within(self, low: int, high: int) -> Value:
        """Notes a range, unless the value could have wrapped."""
        if self.scalar.low <= low <= high <= self.scalar.high:
            self.bounds = low, high
        return self

    def __str__(self) -> str:
        return self.name


class Literal:
    """A Python number that is known now. It takes its type from its use."""

    def __init__(self, value: Any, at_least_32: bool = False) -> None:
        self.value = value
        self.kind = {bool: "b", int: "i", float: "f", complex: "c"}[type(value)]
        #: Set once it has been through a variable.
        self.at_least_32 = at_least_32


class Weak:
    """A run-time number that takes its width from its use, as `i / n` does.

    `make` emits it as a given type. It is pure, so it may run late, or twice.
    """

    def __init__(
        self,
        kind: str,
        make: Callable[[Builder, Scalar], Value],
        operands: Sequence[Operand] = (),
    ) -> None:
        self.kind, self.make = kind, make
        #: The two integers, if it is their quotient.
        self.ratio: tuple[Operand, Operand] | None = None
        weak = [item for item in operands if isinstance(item, Weak | Literal)]
        self.at_least_32: bool = any(w.at_least_32 and w.kind == kind for w in weak)
        #: The slots without a fixed width that it is computed from.
        self.slots: set[Slot] = set()
        for item in weak:
            if isinstance(item, Weak) and item.kind == kind:
                self.slots |= item.slots


class Held(Weak):
    """The content of a slot that has only been given weak numbers."""

    def __init__(self, slot: Slot, kind: str, value: Value) -> None:
        super().__init__(kind, lambda b, wanted: slot.read(b, value, wanted))
        self.slot, self.value = slot, value
        self.slots = {slot}
        self.at_least_32 = kind in slot.floors


class Static:
    """Any other Python object that is known now: a type, a function, None."""

    def __init__(self, value: Any) -> None:
        self.value = value


class Composite:
    """Values that travel together: a tuple, a range, a closure, a bound method."""

    def __init__(self, tag: Hashable, items: Sequence[Operand]) -> None:
        self.tag, self.items = tag, tuple(items)

    @property
    def is_tuple(self) -> bool:
        return isinstance(self.tag, type) and issubclass(self.tag, tuple)


class Unusable:
    """A variable that must not be read. An empty reason means an earlier error."""

    def __init__(self, reason: str = "") -> None:
        self.reason = reason


Operand = Value | Literal | Weak | Static | Composite | Unusable

NONE = Static(None)


def is_none(value: Operand) -> bool:
    return isinstance(value, Static) and value.value is None


def is_array(value: Operand) -> bool:
    return isinstance(value, Value) and isinstance(value.type, ArrayType)


def kind_of(value: Operand) -> str | None:
    """One of "b", "i", "u", "f" and "c" for a number, and else None."""
    if isinstance(value, Literal | Weak):
        return value.kind
    if isinstance(value, Value) and isinstance(value.type, Scalar):
        return value.type.kind
    return None


def literal_integer(value: Operand) -> int | None:
    return value.value if isinstance(value, Literal) and value.kind == "i" else None


def known_integer(value: Operand) -> int | None:
    """Also sees typed values. No error or type may depend on those: conditions on
    them are not folded, so the code may never run."""
    if isinstance(value, Value) and value.bounds and value.type is not BOOL:
        return value.bounds[0] if value.bounds[0] == value.bounds[1] else None
    return literal_integer(value)


def describe(value: Operand) -> str:
    """Names the type of a value for a message."""
    if isinstance(value, Value):
        return str(value.type)
    if isinstance(value, Literal | Weak):
        return {"b": "bool", "i": "int", "f": "float", "c": "complex"}[value.kind]
    if isinstance(value, Composite):
        if value.is_tuple:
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


# A stored value is one that a slot has given its form: it holds no Weak but Held.


def leaves(stored: Operand) -> list[Value]:
    """The SSA values that carry it."""
    if isinstance(stored, Composite):
        return [leaf for item in stored.items for leaf in leaves(item)]
    if isinstance(stored, Held):
        return [stored.value]
    return [stored] if isinstance(stored, Value) else []


def rebuild(stored: Operand, carriers: Iterator[Value]) -> Operand:
    """The same form, on other SSA values."""
    if isinstance(stored, Composite):
        return Composite(stored.tag, [rebuild(item, carriers) for item in stored.items])
    if isinstance(stored, Held):
        return Held(stored.slot, stored.kind, next(carriers))
    return next(carriers) if isinstance(stored, Value) else stored


def form(value: Operand, *, roughly: bool = False) -> Hashable:
    """All of a value but its SSA names; `roughly` leaves out what a slot can widen."""
    if isinstance(value, Composite):
        items = tuple(form(item, roughly=roughly) for item in value.items)
        return value.tag, items
    if roughly and kind_of(value):
        return "number"
    if roughly and isinstance(value, Value) and isinstance(value.type, ArrayType):
        return value.type.element.text, value.type.rank, value.type.shared
    if isinstance(value, Literal):
        return "literal", identify(value.value), value.at_least_32
    if isinstance(value, Weak):
        carrier = value.value.type if isinstance(value, Held) else None
        return "weak", value.kind, value.at_least_32, carrier
    if isinstance(value, Static):
        return "static", identify(value.value)
    return value.type if isinstance(value, Value) else ("unusable", value.reason)
