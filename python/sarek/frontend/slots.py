"""Type inference. A slot is a place where values meet, such as a variable.

Each pass translates the whole kernel with the types found so far. Slots outlive
a pass and only ever widen, so passes repeat until one changes nothing.
"""

from __future__ import annotations

from collections.abc import Hashable

from .builder import Builder
from .conversions import cast, convert, retype
from .problems import Problem
from .promotion import Target, promote, resolve
from .types import BOOL, F32, F64, I32, U32, U64, ArrayType, Scalar, Type, identify
from .values import Composite, Held, Literal, Operand, Value, Weak, describe, kind_of


class Progress:
    """What one pass has learned."""

    def __init__(self) -> None:
        self.slots: list[Slot] = []
        #: Slots that began as integer literals and then proved to be u32 or u64.
        self.unsigned: set[Slot] = set()
        self.must_restart = False
        self.start_pass()

    def start_pass(self) -> None:
        # What took such a slot for an i32 would now clash with it, so is forgotten.
        if self.must_restart:
            for slot in set(self.slots) - self.unsigned:
                slot.clear()
        self.must_restart = False
        #: A slot changed after code had been emitted for it.
        self.is_stale = False
        self.has_learned = False
        #: Integer slots that have been given nothing but literals.
        self.open_integers: set[Slot] = set()


def _join_arrays(first: ArrayType, second: ArrayType) -> ArrayType | None:
    def essence(array: ArrayType) -> Hashable:
        return array.element.text, array.rank, array.shared

    if essence(first) != essence(second):
        return None
    return first._replace(
        dense=first.dense and second.dense,
        wide=max(first.wide, second.wide),
        shape=first.shape if first.shape == second.shape else None,
        constant=first.constant or second.constant,
        allocations=first.allocations | second.allocations,
    )


def cast_array(b: Builder, value: Value, to: ArrayType) -> Value:
    given, wanted = b.spell(value.type), b.spell(to)
    if given == wanted:
        return retype(value, to)
    return b.op(f"memref.cast {value} : {given} to {wanted}", to)


class Slot:
    def __init__(
        self, progress: Progress, name: str, is_variable: bool = False
    ) -> None:
        self._progress, self._name, self._is_variable = progress, name, is_variable
        self._children: dict[Hashable, Slot] = {}
        progress.slots.append(self)
        self.clear()

    def clear(self) -> None:
        self._is_empty = True
        self._strong: Type | ArrayType | None = None
        self._weak_kinds: set[str] = set()
        #: The kinds of number that it holds in at least 32 bits.
        self.floors: set[str] = set()
        #: Until a second value comes, the slot is this compile-time constant.
        self._constant: Literal | None = None
        self._varies = False
        #: Whether a slot of weak floats has a use as f64, and what it is made from.
        self.is_wide = False
        self._inputs: set[Slot] = set()

    def _child(self, value: Composite, position: int) -> Slot:
        key = value.tag, len(value.items), position
        if key not in self._children:
            self._children[key] = Slot(self._progress, self._name, self._is_variable)
        return self._children[key]

    def _target(self) -> Target | Type | ArrayType:
        if self._strong is None or isinstance(self._strong, Scalar):
            return resolve(self._strong, self._weak_kinds, self.floors)
        return self._strong

    def _state(self) -> Hashable:
        target = self._target()
        has_floor = isinstance(target, str) and target in self.floors
        return target, has_floor, self._constant is None

    def accept(self, value: Operand, *, varies: bool = False) -> None:
        """Widens the slot to hold `value`. `varies` says that others will follow."""
        if isinstance(value, Composite):
            for position, item in enumerate(value.items):
                self._child(value, position).accept(item, varies=varies)
            return
        if not isinstance(value, Value | Literal | Weak):
            return
        before = None if self._is_empty else self._state()
        was_open = not self._is_empty and self._target() == "i"
        if isinstance(value, Value):
            self._accept_type(value.type, value)
        elif isinstance(value, Literal) and value.kind == "b":
            self._accept_type(BOOL, value)
        else:
            self._accept_weak(value)
        self._varies |= varies or not self._stays_constant(value)
        is_constant = isinstance(value, Literal) and not self._varies
        self._constant = value if isinstance(value, Literal) and is_constant else None
        self._is_empty = False
        if before != self._state():
            self._progress.has_learned = True
            self._progress.is_stale |= before is not None
        if (
            was_open
            and self._strong in (U32, U64)
            and self not in self._progress.unsigned
        ):
            self._progress.unsigned.add(self)
            self._progress.must_restart = True

    def _stays_constant(self, value: Operand) -> bool:
        if not isinstance(value, Literal):
            return False
        known = self._constant
        return known is None or identify(known.value) == identify(value.value)

    def _clash(self, value: Operand) -> Problem:
        given, held = describe(value), str(self._strong or "a number")
        if given == held:
            return Problem(f"{self._name} cannot be both a shared array and another")
        return Problem(
            f"{self._name} cannot be both {held} and {given}",
            "a variable has one type; use another name" if self._is_variable else "",
        )

    def _accept_type(self, type: Type | ArrayType, value: Operand) -> None:
        held = self._strong
        joined: Type | ArrayType | None = None
        if isinstance(type, Scalar) and (held is None or isinstance(held, Scalar)):
            joined = promote(held or type, type)
            resolve(joined, self._weak_kinds, self.floors)
        elif self._is_empty:
            joined = type
        elif isinstance(type, ArrayType) and isinstance(held, ArrayType):
            joined = _join_arrays(held, type)
        elif isinstance(type, Type) and isinstance(held, Type):
            joined = None if type.text != held.text else held if held.cls else type
        if joined is None:
            raise self._clash(value)
        self._strong = joined

    def _accept_weak(self, value: Literal | Weak) -> None:
        if self._strong is not None and not isinstance(self._strong, Scalar):
            raise self._clash(value)
        resolve(self._strong, {value.kind}, self.floors)
        self._weak_kinds.add(value.kind)
        if self._is_variable and self._is_empty:
            self.floors = {"i", "f"}
        if value.at_least_32:
            self.floors.add(value.kind)
        if isinstance(value, Weak) and value.kind == "f":
            self._inputs |= value.slots

    def store(self, b: Builder, value: Operand) -> Operand:
        """A value that the slot has accepted, in the form that the slot holds."""
        if isinstance(value, Composite):
            items = enumerate(value.items)
            stored = [self._child(value, at).store(b, item) for at, item in items]
            return Composite(value.tag, stored)
        if not isinstance(value, Value) and not kind_of(value):
            return value
        if self._constant:
            return Literal(self._constant.value, self._constant.kind in self.floors)
        target = self._target()
        if isinstance(target, ArrayType):
            assert isinstance(value, Value)
            return cast_array(b, value, target)
        if isinstance(target, Type):
            return convert(b, value, target)
        if target == "f":
            return Held(self, "f", convert(b, value, F64 if self.is_wide else F32))
        self._progress.open_integers.add(self)
        return Held(self, "i", b.new_value(I32))

    def assign(self, b: Builder, value: Operand, *, varies: bool = False) -> Operand:
        self.accept(value, varies=varies)
        return self.store(b, value)

    def read(self, b: Builder, held: Value, wanted: Scalar) -> Value:
        if wanted is F64 and held.type is F32:
            self._widen()
        return cast(b, held, wanted)

    def _widen(self) -> None:
        pending = [self]
        while pending:
            slot = pending.pop()
            if not slot.is_wide and slot._target() == "f":
                slot.is_wide = self._progress.is_stale = True
                pending += slot._inputs

    def close_integer(self) -> None:
        """Nothing has given the slot a type, so it takes the default."""
        self._strong = I32
