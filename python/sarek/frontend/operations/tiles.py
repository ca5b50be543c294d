"""Emits the ops that make tiles, and runs code for numbers on their elements."""

import copy
from collections.abc import Callable, Sequence

from ..diagnostics import Diagnostic
from ..ir.builder import Block, Builder, names
from ..ir.operands import (
    Composite,
    StoredWeak,
    Tile,
    Weak,
    describe,
    is_tuple,
    leaves,
)
from ..ir.values import Basis, Operand, Value
from ..types import Scalar, TileType, Type
from .conversions import convert

Shape = tuple[int, int]

#: The limit of the dialect's tile type.
_MAX_ELEMENTS = 1 << 18


def tile_type(element: Type, shape: Shape) -> TileType:
    if not isinstance(element, Scalar) or element.kind == "c":
        raise Diagnostic(f"a tile holds bools, integers or floats, not {element}")
    if min(shape) < 1 or shape[0] * shape[1] > _MAX_ELEMENTS:
        raise Diagnostic(
            f"a tile cannot have the shape {shape}; "
            f"it has from 1 to {_MAX_ELEMENTS} elements",
            "go through the array in a loop over smaller tiles" * (min(shape) > 0),
        )
    return TileType(element, shape)


def new_tile(b: Builder, element: Value | StoredWeak, shape: Shape) -> Tile:
    """A tile of numbers like `element`. The caller emits the op that gives it."""
    if isinstance(element, Value):
        # The host cannot compute a tile, even if it stems from arguments alone.
        element = copy.copy(element).based_on(max(element.basis, Basis.THREAD))
    return Tile(b.new_value(tile_type(leaves(element)[0].scalar, shape)), element)


def emit_tile(b: Builder, text: str, tile: Tile) -> Tile:
    """Emits the op that gives `tile`. Its text ends before the result's type."""
    b.emit(f"sarek.tile_{text} {b.spell(tile.type)}", [tile.value])
    return tile


def fill(b: Builder, number: Value, shape: Shape) -> Tile:
    return emit_tile(b, f"full {number} :", new_tile(b, number, shape))


def transpose(b: Builder, tile: Tile) -> Tile:
    made = new_tile(b, tile.element, (tile.shape[1], tile.shape[0]))
    return emit_tile(b, f"transpose {tile.value} : {b.spell(tile.type)} ->", made)


def broadcast(shapes: Sequence[Shape]) -> Shape:
    """The shape of a result. A size of 1 is repeated to match any other."""
    made = max(rows for rows, _ in shapes), max(columns for _, columns in shapes)
    if any(shape[axis] not in (1, made[axis]) for shape in shapes for axis in (0, 1)):
        listed = " and ".join(map(str, dict.fromkeys(shapes)))
        raise Diagnostic(
            f"tiles of the shapes {listed} do not match",
            "on each axis the sizes must be equal, or one of them 1",
        )
    return made


def _take_element(b: Builder, tile: Tile) -> Value | StoredWeak:
    """The operand for an argument of a map's region."""
    carrier = copy.copy(leaves(tile.element)[0])
    carrier.name = b.new_name()
    if isinstance(tile.element, Value):
        return carrier
    element = tile.element.carried_by(carrier)
    element.term = tile.element.term
    return element


def _compute_outside(block: Block, number: Operand) -> Operand:
    """Keeps a weak number's ops out of a map's region, since they may read a table."""
    if not isinstance(number, Weak):
        return number

    def make(b: Builder, wanted: Scalar) -> Value:
        with b.inside(block):
            return number.make(b, wanted)

    moved = copy.copy(number)
    moved.make = make
    return moved


def map_tiles(
    b: Builder,
    compute: Callable[..., Operand],
    operands: Sequence[Operand],
    shape: Shape | None = None,
) -> Operand:
    """Calls `compute` on the operands, with an element in place of each tile.

    It gives a stored number or a tuple of them, and may emit only arithmetic. The
    result has a tile for each number, and is broadcast to `shape` if that is given.
    """
    tiles = list(dict.fromkeys(x for x in operands if isinstance(x, Tile)))
    whole = broadcast([tile.shape for tile in tiles] + ([shape] if shape else []))
    elements = {tile: _take_element(b, tile) for tile in tiles}
    given = [
        elements[x] if isinstance(x, Tile) else _compute_outside(b.block, x)
        for x in operands
    ]
    with b.inside(Block()) as body:
        result = compute(*given)
    inputs = [tile.value for tile in tiles]
    arguments = [leaves(element)[0] for element in elements.values()]

    def emit(number: Operand) -> Operand:
        if is_tuple(number):
            return Composite(number.tag, [emit(item) for item in number.items])
        assert isinstance(number, Value | StoredWeak)
        made, yielded = new_tile(b, number, whole), leaves(number)
        for source, argument in zip(inputs, arguments, strict=True):
            if yielded[0].name == argument.name and source.type == made.type:
                made.value.name = source.name
                return made
        with b.inside(Block()) as region:
            b.splice(body)
            b.emit("sarek.yield" + b.typed(yielded))
        types = f"({b.types(inputs)}) -> {b.spell(made.type)}"
        label = ", ".join(f"{x}: {b.spell(x.type)}" for x in arguments)
        head = f"sarek.tile_map({names(inputs)}) : {types} {{"
        b.nest([made.value], head, f"^element({label}):", region, "}")
        return made

    return emit(result)


def map_tile(
    b: Builder, compute: Callable[..., Operand], tile: Tile, shape: Shape | None = None
) -> Tile:
    """`map_tiles` for one tile and one result."""
    made = map_tiles(b, compute, [tile], shape)
    assert isinstance(made, Tile)
    return made


def convert_tile(b: Builder, tile: Tile, to: Type, *, explicit: bool = False) -> Tile:
    """Converts each element as `convert` does."""
    scalar = tile_type(to, tile.shape).element
    return map_tile(b, lambda x: convert(b, x, scalar, explicit=explicit), tile)


def need_tile(what: str, value: Operand) -> Tile:
    if not isinstance(value, Tile):
        hint = "make one with sk.tile.load or sk.tile.full"
        raise Diagnostic(f"{what} must be a tile, not {describe(value)}", hint)
    return value
