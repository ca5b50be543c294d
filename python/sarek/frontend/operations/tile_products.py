"""The matrix product of tiles, and the types and shapes that it takes."""

from ..diagnostics import Diagnostic
from ..ir.builder import Builder, names
from ..ir.operands import Tile, describe, element_of
from ..ir.values import Basis, Operand, Value
from ..types import F32, F64, I32, Scalar
from .conversions import constant, convert
from .promotion import common, default_type
from .tiles import Shape, convert_tile, emit_tile, fill, map_tile, need_tile, new_tile


def _settle_factor(b: Builder, factor: Tile, other: Tile) -> Tile:
    """Python's floats take the type that they would in a product of two numbers."""
    if isinstance(factor.element, Value):
        return factor
    return convert_tile(b, factor, default_type([factor.element, other.element]))


def _find_sum_type(left: Scalar, right: Scalar) -> Scalar:
    if left is right and left.kind == "f":
        return F64 if left is F64 else F32
    if all(side.is_integer and side.bits == 8 for side in (left, right)):
        return I32
    raise Diagnostic(
        f"there is no product of a tile of {left} and a tile of {right}",
        "both must be f16, bf16, f32 or f64, or each i8 or u8; convert with .astype",
    )


def _start_sum(b: Builder, total: Operand, scalar: Scalar, shape: Shape) -> Tile:
    """What the product is added to. It may be widened, but must not lose bits."""
    if total.is_none:
        return fill(b, constant(b, 0, scalar), shape)
    first = element_of(total)
    if not first.kind or common([first, Value(scalar, "")]) is not scalar:
        raise Diagnostic(
            f"this product is summed in {scalar}, so its total cannot be "
            f"{describe(total)}",
            f"start with sk.tile.full({shape}, 0, sk.{scalar})",
        )
    if not isinstance(total, Tile):
        return fill(b, convert(b, total, scalar), shape)
    if any(size not in (1, own) for size, own in zip(total.shape, shape, strict=True)):
        raise Diagnostic(
            f"this product has the shape {shape}, but its total has {total.shape}"
        )
    return map_tile(b, lambda x: convert(b, x, scalar), total, shape)


def multiply_tiles(b: Builder, left: Operand, right: Operand, total: Operand) -> Tile:
    """Emits `total + left @ right`. The total may be None."""
    x, y = (need_tile("a factor of a matrix product", side) for side in (left, right))
    if x.shape[1] != y.shape[0]:
        raise Diagnostic(
            f"tiles of the shapes {x.shape} and {y.shape} have no product",
            "the shapes must be (M, K) and (K, N); .T transposes a tile",
        )
    x, y = _settle_factor(b, x, y), _settle_factor(b, y, x)
    scalar = _find_sum_type(x.type.element, y.type.element)
    shape = x.shape[0], y.shape[1]
    operands = [x.value, y.value, _start_sum(b, total, scalar, shape).value]
    made = new_tile(b, Value(scalar, "").based_on(Basis.WIDE_DATA), shape)
    return emit_tile(b, f"matmul {names(operands)} : {b.types(operands[:2])} ->", made)
