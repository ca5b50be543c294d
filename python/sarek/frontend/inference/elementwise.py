"""Extends the operations on numbers to tiles, element by element.

The handler for numbers runs on one element of each tile, so tiles follow its rules for
promotion, Python's floats and fast math without a copy of them.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, cast

from ..ir.operands import Literal, Tile, Weak
from ..ir.values import Operand
from ..operations.conversions import settle
from ..operations.tiles import map_tiles
from .frame import Frame, Handler
from .variables import compute_now


def on_elements(
    f: Frame, compute: Callable[..., Operand], operands: Sequence[Operand]
) -> Operand:
    """`compute(*operands)`, which makes a tile if any operand is one."""
    if not any(isinstance(operand, Tile) for operand in operands):
        return compute(*operands)

    def compute_element(*elements: Operand) -> Operand:
        made = compute_now(f, compute(*elements), "element")
        # Only a float can wait in a tile for a use to decide its width.
        is_open = isinstance(made, Weak) and made.kind == "i"
        return settle(f, made) if is_open or isinstance(made, Literal) else made

    return map_tiles(f, compute_element, operands)


def elementwise(handler: Handler) -> Handler:
    """Lets a handler take tiles. It must emit only arithmetic and math functions."""

    @functools.wraps(handler)
    def extended(*arguments: Any, **named: Operand) -> Operand:
        # The frame may follow one argument that `implements` gives.
        count = 1 if isinstance(arguments[0], Frame) else 2
        leading, positional = arguments[:count], arguments[count:]

        def compute(*values: Operand) -> Operand:
            keywords = dict(zip(named, values[len(positional) :], strict=True))
            made: Operand = handler(*leading, *values[: len(positional)], **keywords)
            return made

        return on_elements(leading[-1], compute, [*positional, *named.values()])

    return cast(Handler, extended)
