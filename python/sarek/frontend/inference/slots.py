"""Type inference. A slot is the type of a value where paths of control meet.

Each pass translates the whole kernel with the types found so far. Slots outlive a pass
and only ever widen, so passes repeat until one changes nothing.
"""

from __future__ import annotations

import copy
from collections.abc import Hashable

from ..diagnostics import Diagnostic
from ..ir.builder import Builder
from ..ir.operands import (
    Composite,
    Literal,
    StoredWeak,
    Tile,
    Weak,
    WeakType,
    describe,
    form,
    hull,
    with_min_32,
)
from ..ir.values import Basis, Operand, Value
from ..ir.widths import Width
from ..operations.arrays import cast_array
from ..operations.conversions import convert
from ..operations.deferred import store_weak
from ..operations.promotion import Target, join, numpy_integer, python_integer
from ..operations.tiles import map_tile
from ..types import I32, I64, U32, U64, ArrayType, Scalar, Type, identify


class Progress:
    """What a pass has inferred, which decides whether another pass is needed."""

    def __init__(self) -> None:
        self.slots: list[Slot] = []
        self.widths: list[Width] = []
        #: Slots that began as integer literals and then proved to be i32, u32 or u64.
        self.retyped: set[Slot] = set()
        self.must_restart = self.has_new_types = False
        self.start_pass()

    def start_pass(self) -> None:
        # Other slots took a retyped one for an i64, so they must be inferred again.
        if self.must_restart:
            for slot in set(self.slots) - self.retyped:
                slot.clear()
        # A use that asked for f64 may be an f32 under the new types.
        if self.has_new_types:
            for width in self.widths:
                width.clear()
        self.must_restart = self.has_new_types = False
        #: Something changed after code had been emitted for it.
        self.is_stale = False
        self.has_learned = False
        #: Integer slots that have been given nothing but literals.
        self.open_integers: set[Slot] = set()
        #: Slots, widths and functions' results, from which a replay finds what to redo.
        self.used: set[Hashable] = set()
        self.changed: set[Hashable] = set()

    def new_width(self) -> Width:
        self.widths.append(Width(self._note_wider_float))
        return self.widths[-1]

    def _note_wider_float(self, width: Width) -> None:
        self.changed.add(width)
        self.is_stale = True

    def note_new_type(self) -> None:
        self.is_stale = self.has_new_types = True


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
        fits_f32=first.fits_f32 and second.fits_f32,
        allocations=first.allocations | second.allocations,
    )


class Slot:
    """If it `changes`, as a loop's variable does, it never holds a constant."""

    def __init__(self, progress: Progress, name: str, changes: bool = False) -> None:
        self._progress, self._name, self._changes = progress, name, changes
        self._children: dict[Hashable, Slot] = {}
        self._width = progress.new_width()
        progress.slots.append(self)
        self.clear()

    def clear(self) -> None:
        self._target: Target | Type | ArrayType | None = None
        #: One of each form of number that it has been given.
        self._numbers: dict[Hashable, Operand] = {}
        self._basis = Basis.ARGUMENTS
        #: The range of its integers, if that is known.
        self._bounds: tuple[int, int] | None = None
        self._has_stored = False
        #: Until a second value comes, the slot is this compile-time constant.
        self._constant: Literal | None = None

    def _child(self, value: Composite | Tile, position: int = 0) -> Slot:
        """The slot of a composite's item, or of a tile's elements."""
        key: Hashable = (
            value.shape
            if isinstance(value, Tile)
            else (value.tag, len(value.items), position)
        )
        if key not in self._children:
            self._children[key] = Slot(self._progress, self._name, self._changes)
        return self._children[key]

    @property
    def _is_open_integer(self) -> bool:
        return isinstance(self._target, WeakType) and self._target.kind == "i"

    def _in_numpy(self) -> Scalar | None:
        if not isinstance(self._target, Scalar):
            return None
        return numpy_integer(self._target, list(self._numbers.values()))

    def _keeps_64_bits(self) -> bool:
        return any(number.keeps_64_bits for number in self._numbers.values())

    def _state(self) -> Hashable:
        known = self._constant and form(self._constant)
        # An open integer is translated again in any case, once it has a type.
        bounds = None if self._is_open_integer else self._bounds
        family = self._in_numpy(), self._keeps_64_bits()
        return self._target, self._basis, family, bounds, known

    def accept(self, value: Operand, *, varies: bool = False) -> None:
        """Widens the slot to hold `value`, or raises a Diagnostic.

        `varies` says that not all of a launch takes the path that brings it.
        """
        if isinstance(value, Composite):
            for position, item in enumerate(value.items):
                self._child(value, position).accept(item, varies=varies)
            return
        if isinstance(value, Tile):
            self._child(value).accept(value.element, varies=varies)
            return
        if not isinstance(value, Value | Literal | Weak):
            return
        progress, before = self._progress, self._state()
        progress.used |= {self, self._width}
        was_empty, was_open = self._target is None, self._is_open_integer
        if value.kind:
            self._accept_number(value)
        else:
            assert isinstance(value, Value)
            self._accept_type(value)
        self._basis = max(self._basis, value.basis, Basis(varies))
        if before != self._state():
            progress.has_learned = True
            progress.changed.add(self)
            if not was_empty:
                progress.note_new_type()
        if (
            was_open
            and self._target in (I32, U32, U64)
            and self not in progress.retyped
        ):
            progress.retyped.add(self)
            progress.must_restart = True

    def _clash(self, value: Operand) -> Diagnostic:
        given = describe(value)
        held = "a number" if isinstance(self._target, WeakType) else str(self._target)
        if given == held:
            return Diagnostic(f"{self._name} cannot be both a shared array and another")
        return Diagnostic(f"{self._name} cannot be both {held} and {given}")

    def _accept_type(self, value: Value) -> None:
        held, type = self._target, value.type
        joined: Type | ArrayType | None = None
        if held is None:
            joined = type
        elif isinstance(type, ArrayType) and isinstance(held, ArrayType):
            joined = _join_arrays(held, type)
        elif isinstance(type, Type) and isinstance(held, Type):
            joined = None if type.text != held.text else held if held.cls else type
        if joined is None:
            raise self._clash(value)
        self._target = joined

    def _accept_number(self, value: Value | Literal | Weak) -> None:
        if self._target is not None and not self._numbers:
            raise self._clash(value)
        key = form(value), value.bounds
        if key in self._numbers:
            return
        known = list(self._numbers.values())
        # Only what starts as a literal is widened to 32 bits.
        is_typed = any(isinstance(number, Value) for number in known)
        number = with_min_32(value, False) if is_typed else value
        self._target = join([*known, number])
        self._numbers[key] = number

        if isinstance(value, Literal) and not known and not self._changes:
            self._constant = value
        elif self._constant and not (
            isinstance(value, Literal)
            and identify(value.value) == identify(self._constant.value)
        ):
            self._constant = None
        # A range that a loop or a recursion extends might grow in every pass.
        bounds = hull(self._numbers.values())
        is_growing = self._has_stored and isinstance(value, Value)
        is_lost = bool(known) and (is_growing or not self._bounds)
        self._bounds = None if is_lost and bounds != self._bounds else bounds

    def store(self, b: Builder, value: Operand) -> Operand:
        """A value that the slot has accepted, in the form that the slot holds."""
        if isinstance(value, Composite):
            items = enumerate(value.items)
            stored = [self._child(value, at).store(b, item) for at, item in items]
            return Composite(value.tag, stored)
        if isinstance(value, Tile):
            elements = self._child(value)
            return map_tile(b, lambda element: elements.store(b, element), value)
        target = self._target
        if not isinstance(value, Value | Literal | Weak) or target is None:
            return value
        self._has_stored = True
        if self._constant:
            return self._constant
        if isinstance(target, WeakType):
            return self._store_weak(b, value, target)
        if isinstance(target, ArrayType):
            assert isinstance(value, Value)
            made = cast_array(b, value, target)
        else:
            made = convert(b, value, target)
        made = copy.copy(made).based_on(self._basis)
        made.in_numpy, made.bounds = self._in_numpy(), self._bounds
        made.keeps_64_bits = self._keeps_64_bits()
        return made

    def _store_weak(self, b: Builder, value: Operand, type: WeakType) -> StoredWeak:
        type = type._replace(basis=max(type.basis, min(self._basis, Basis.THREAD)))
        if type.kind != "i":
            return store_weak(b, self._width, value, type)
        self._progress.open_integers.add(self)
        held = StoredWeak(type, b.new_value(I64), self._width)
        held.awaits_type, held.bounds = True, self._bounds
        return held

    def assign(self, b: Builder, value: Operand, *, varies: bool = False) -> Operand:
        self.accept(value, varies=varies)
        return self.store(b, value)

    def close_integer(self) -> None:
        """Nothing has given the slot a type, so it holds a Python int."""
        known = [item for item in self._numbers.values() if hull([item])]
        stand_in = Value(python_integer(*hull(known) or (0, 0)), "").as_python_int()
        stand_in.basis, stand_in.bounds = self._basis, self._bounds
        self.accept(stand_in)
