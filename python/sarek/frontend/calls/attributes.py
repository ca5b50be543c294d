"""Reads attributes: of arrays, numbers and host objects, and the methods of records."""

import sys
from typing import Any

from ... import language, tile
from ...introspection import list_cells, read_closure
from ..diagnostics import Diagnostic
from ..inference.frame import Frame, implements
from ..ir.operands import (
    Composite,
    Literal,
    Static,
    Tile,
    describe,
    is_array,
    is_tuple,
    type_of,
)
from ..ir.values import Operand, Value
from ..operations import arrays, tiles
from ..operations.arithmetic import fold
from ..operations.conversions import constant, derive, split
from ..operations.deferred import apply, measure
from ..operations.host_values import BOUND, as_type, read_id
from ..operations.promotion import common, default_type
from ..types import (
    I32,
    FixedArrayType,
    RecordType,
    Scalar,
    Type,
    VariantType,
    positional_names,
)
from .callees import call


def _of_static(f: Frame, holder: Any, name: str) -> Operand:
    if isinstance(holder, language.Axes):
        if name not in ("x", "y", "z"):
            raise Diagnostic(f"{holder} has the axes x, y and z, but no '{name}'")
        return read_id(f, holder.name, name)
    if isinstance(holder, Type):
        if name in ("type", "dtype"):
            return Static(holder)
        if name == "itemsize":
            return Literal(holder.size)
        if name == "kind" and isinstance(holder, Scalar):
            return Static(holder.kind)
        if holder.cls is None:
            raise Diagnostic(f"the type {holder} has no attribute '{name}'")
        holder = holder.cls
    if name == "dtype" and hasattr(holder, "_sarek_type"):
        return Static(holder._sarek_type)
    try:
        return f.lift(f.dependencies.attribute(holder, name))
    except AttributeError as error:
        hint = ""
        if holder is sys.modules["sarek"] and name == "grid":
            hint = "write sk.global_id.x"
        elif holder is tile:
            hint = f"it has {', '.join(tile.__all__)}"
        raise Diagnostic(str(error), hint) from None


def _of_array(f: Frame, array: Value, name: str) -> Operand | None:
    match name:
        case "shape":
            return Composite(tuple, arrays.shape(f, array))
        case "ndim":
            return Literal(array.array.rank)
        case "size":
            return arrays.size(f, array)
        case "dtype":
            return Static(array.array.element)
        case "itemsize":
            return Literal(array.array.element.size)
        case "T":
            return arrays.transpose(f, array)
    return None


def _conjugate(value: Any) -> None:
    """Stands for the method of that name."""


@implements(_conjugate)
def conjugate(f: Frame, value: Operand) -> Operand:
    if value.kind != "c":
        return value
    return apply(f, common([value]), [value], lambda b, z: b.simple("complex.conj", z))


def _of_number(f: Frame, value: Operand, name: str) -> Operand | None:
    if name == "conjugate":
        return Composite(BOUND, [Static(_conjugate), value])
    if name == "dtype":
        return Static(I32 if value.in_numpy is I32 else default_type([value]))
    if name not in ("real", "imag"):
        return None
    if isinstance(value, Literal):
        return fold(lambda number: getattr(number, name), value)
    if value.kind == "c":
        return measure(f, name[:2], value)
    if name == "real":
        return value
    if isinstance(value, Value):
        return derive(constant(f, 0, value.scalar), [value])
    return Literal(0.0 if value.kind == "f" else 0)


def astype(tile: Any, dtype: Any) -> None:
    """Stands for the method of tiles."""


@implements(astype)
def _astype(f: Frame, tile: Tile, dtype: Operand) -> Operand:
    return tiles.convert_tile(f, tile, as_type(dtype), explicit=True)


def _of_tile(f: Frame, tile: Tile, name: str) -> Operand | None:
    match name:
        case "shape":
            return Composite(tuple, [Literal(size) for size in tile.shape])
        case "ndim":
            return Literal(2)
        case "dtype":
            return _of_number(f, tile.element, name)
        case "T":
            return tiles.transpose(f, tile)
        case "astype":
            return Composite(BOUND, [Static(astype), tile])
    return None


def _find_class(f: Frame, layout: Type, member: str) -> type | None:
    """A NumPy array has no record class, so this seeks one that the function sees."""
    python, dependencies = f.function.python, f.dependencies

    def fits(cls: Any) -> bool:
        declared = getattr(cls, "_sarek_type", None) if isinstance(cls, type) else None
        return bool(declared and declared.text == layout.text and member in vars(cls))

    nearby = list(f.function.enclosing.values())
    cells, held = list_cells(python), read_closure(python)
    nearby += [dependencies.cell(cells[name]) for name in held if fits(held[name])]
    names = [name for name, value in list(python.__globals__.items()) if fits(value)]
    found = set(filter(fits, nearby))
    found = found or {dependencies.item(python.__globals__, name) for name in names}
    return found.pop() if len(found) == 1 else None


def find_member(f: Frame, value: Operand, name: str) -> Operand | None:
    """A method, property or constant of a record's or variant's class."""
    layout = type_of(value)
    if not isinstance(layout, RecordType | VariantType):
        return None
    cls: Any = layout.cls or _find_class(f, layout, name)
    if cls is None:
        return None
    if name not in vars(cls):
        f.dependencies.inherited(cls, name)
        return None
    member, receiver = vars(cls)[name], Value(cls._sarek_type, str(value))
    found = f.lift(f.dependencies.attribute(cls, name))
    if isinstance(member, property):
        return call(f, f.lift(member.fget), [receiver], {})
    if isinstance(member, staticmethod | classmethod) or not callable(member):
        return found
    return Composite(BOUND, [found, receiver])


def _of_aggregate(f: Frame, value: Value, name: str) -> Operand | None:
    type = value.type
    if name == "dtype":
        return Static(type)
    if isinstance(type, FixedArrayType) and name == "shape":
        inner = split(f, value)[0]
        rest = _of_aggregate(f, inner, name) if isinstance(inner, Value) else None
        more = rest.items if isinstance(rest, Composite) else ()
        return Composite(tuple, [Literal(type.length), *more])
    return find_member(f, value, name)


def get_attribute(f: Frame, value: Operand, name: str) -> Operand:
    found: Operand | None = None
    if isinstance(value, Static):
        return _of_static(f, value.value, name)
    if value.kind:
        found = _of_number(f, value, name)
    elif isinstance(value, Value):
        found = (_of_array if is_array(value) else _of_aggregate)(f, value, name)
    elif isinstance(value, Tile):
        found = _of_tile(f, value, name)
    elif is_tuple(value):
        fields = getattr(value.tag, "_fields", positional_names(len(value.items)))
        found = value.items[fields.index(name)] if name in fields else None
    if found:
        return found
    hint = ""
    if isinstance(value, Tile):
        hint = "it has T, astype, dtype, ndim and shape; see also sk.tile.reduce"
    elif isinstance(value, Value) and isinstance(value.type, VariantType):
        hint = "take a variant apart with 'match'"
    elif isinstance(value, Value) and isinstance(value.type, RecordType):
        hint = f"its fields are {', '.join(value.type.names)}"
        if not value.type.cls:
            hint += "; for methods, annotate the array as sk.Array[TheClass]"
    raise Diagnostic(f"{describe(value)} has no attribute '{name}'", hint)
