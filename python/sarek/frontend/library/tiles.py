"""The functions of `sk.tile`."""

import math

import numpy as np

from ... import tile as api
from ..calls.callees import call
from ..calls.references import Reference
from ..diagnostics import Diagnostic
from ..inference.frame import Frame, implements
from ..ir.operands import (
    NONE,
    Literal,
    Static,
    StoredWeak,
    Tile,
    describe,
    is_array,
    is_tuple,
)
from ..ir.values import Basis, Operand, Value
from ..operations import arrays, tiles
from ..operations.conversions import convert
from ..operations.deferred import store_weak
from ..operations.host_values import as_type
from ..operations.tile_products import multiply_tiles
from ..types import I32, I64
from .combiners import find_combiner, finish, spell_combiner, widen


def _read_shape(shape: Operand) -> tiles.Shape:
    sizes = shape.items if is_tuple(shape) else ()
    if len(sizes) != 2 or not all(size.is_integer for size in sizes):
        raise Diagnostic(
            f"the shape of a tile is a tuple of two integers, not {describe(shape)}",
            "a single row has the shape (1, n)",
        )
    rows, columns = (size.known_integer for size in sizes)
    if rows is None or columns is None:
        hint = "use a literal, a global, or an argument annotated sk.Const[int]"
        raise Diagnostic("the shape of a tile must be known at compile time", hint)
    return rows, columns


def _read_axis(axis: Operand) -> int:
    known = axis.known_integer
    if known is None or not -2 <= known < 2:
        raise Diagnostic("the axis of a tile is one of the constants 0, 1, -1 and -2")
    return known % 2


def _need_matrix(array: Operand) -> Value:
    if not is_array(array) or array.array.rank != 2:
        rank = array.array.rank if is_array(array) else 0
        hint = "take a matrix of it, as in x[b]" if rank > 2 else ""
        raise Diagnostic(
            f"tiles lie in arrays of rank 2, not in {describe(array)}",
            "write x[None, :] for a row, or x[:, None] for a column"
            if rank == 1
            else hint,
        )
    if array.array.allocations and not array.array.shared:
        raise Diagnostic(
            "a tile belongs to the whole block, and a local array to one thread",
            "use sk.shared",
        )
    return array


def _spell_origin(f: Frame, origin: Operand) -> str:
    if not is_tuple(origin) or len(origin.items) != 2:
        raise Diagnostic(
            f"the origin of a tile is a tuple of two integers, not {describe(origin)}"
        )
    return ", ".join(arrays.to_origin(f, index) for index in origin.items)


@implements(api.load)
def _load(
    f: Frame,
    array: Operand,
    origin: Operand,
    shape: Operand,
    fill: Operand | None = None,
) -> Operand:
    view = _need_matrix(array)
    type = tiles.tile_type(view.array.element, _read_shape(shape))
    text = f"load {view}[{_spell_origin(f, origin)}]"
    basis = Reference(view, "", (), type.element).basis
    if fill:
        outside = convert(f, fill, type.element)
        text, basis = f"{text} fill {outside}", max(basis, outside.basis)
    made = tiles.new_tile(f, Value(type.element, "").based_on(basis), type.shape)
    return tiles.emit_tile(f, f"{text} : {f.spell(view.type)} ->", made)


@implements(api.store)
def _store(f: Frame, array: Operand, origin: Operand, t: Operand) -> Operand:
    view = _need_matrix(array)
    arrays.check_writable(view)
    target = f"{view}[{_spell_origin(f, origin)}]"
    given = tiles.need_tile("what sk.tile.store writes", t)
    stored = tiles.convert_tile(f, given, view.array.element).value
    types = f"{f.spell(stored.type)} -> {f.spell(view.type)}"
    f.emit(f"sarek.tile_store {stored}, {target} : {types}")
    return NONE


@implements(api.full)
def _full(f: Frame, shape: Operand, value: Operand, dtype: Operand) -> Operand:
    type = tiles.tile_type(as_type(dtype), _read_shape(shape))
    # The number is of the named type, even if it is one of Python's ints.
    number = convert(f, convert(f, value, type.element), type.element, explicit=True)
    return tiles.fill(f, number, type.shape)


@implements(api.iota)
def _iota(f: Frame, shape: Operand, axis: Operand, dtype: Operand = NONE) -> Operand:
    sizes, along = _read_shape(shape), _read_axis(axis)
    wanted = None if dtype.is_none else as_type(dtype)
    index = Value(I32 if wanted is I32 else I64, "").within(0, sizes[along] - 1)
    made = tiles.new_tile(f, index.as_python_int(), sizes)
    tiles.emit_tile(f, f"iota {along} :", made)
    return tiles.convert_tile(f, made, wanted, explicit=True) if wanted else made


@implements(api.matmul)
def _matmul(f: Frame, a: Operand, b: Operand, total: Operand = NONE) -> Operand:
    return multiply_tiles(f, a, b, total)


def _emit_reduction(
    f: Frame, combiner: str, tile: Tile, axis: int, element: Value | StoredWeak
) -> Tile:
    shape = (tile.shape[0], 1) if axis else (1, tile.shape[1])
    how = spell_combiner(combiner, tile.type.element.kind)
    text = f"reduce {how} {tile.value} axis {axis} : {f.spell(tile.type)} ->"
    return tiles.emit_tile(f, text, tiles.new_tile(f, element, shape))


def _combine(f: Frame, combiner: str, tile: Tile, axis: int) -> Tile:
    element = tile.element
    if isinstance(element, StoredWeak):
        # A Python float stays one, so the uses of the result decide its width.
        weak, width = element.type._replace(is_exact=False), f.width("reduction")
        held = tiles.map_tile(f, lambda x: store_weak(f, width, x, weak), tile)
        return _emit_reduction(f, combiner, held, axis, held.element)
    wide = tiles.map_tile(f, lambda x: widen(f, combiner, x), tile)
    total = Value(wide.type.element, "").based_on(max(element.basis, Basis.THREAD))
    return tiles.map_tile(
        f,
        lambda x: finish(f, combiner, element, x, tile.shape[axis]),
        _emit_reduction(f, combiner, wide, axis, total),
    )


@implements(api.reduce)
def _reduce(f: Frame, t: Operand, op: Operand, axis: Operand) -> Operand:
    tile, along = tiles.need_tile("what sk.tile.reduce combines", t), _read_axis(axis)
    if op.static is not np.minimum and op.static is not np.maximum:
        return _combine(f, find_combiner(op, tile), tile, along)
    extreme = _combine(f, op.static.__name__[:3], tile, along)
    if tile.element.kind != "f":
        return extreme
    # These two functions pass a NaN on, which the dialect's reductions ignore.
    is_nan = tiles.need_tile("a mask", call(f, Static(np.isnan), [tile], {}))
    has_nan = _combine(f, "or", is_nan, along)
    return call(f, Static(np.where), [has_nan, Literal(math.nan), extreme], {})
