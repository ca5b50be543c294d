"""What the threads of a warp or a block do together: shuffles, votes and sums."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Hashable
from typing import Any

from ... import language
from ..diagnostics import Diagnostic
from ..inference.frame import Frame, implements
from ..ir.operands import (
    Composite,
    Operand,
    Static,
    StoredWeak,
    WeakType,
    describe,
    kind_of,
)
from ..ir.values import Basis, Value
from ..operations.conversions import (
    as_operand,
    cast,
    convert,
    derive,
    make_complex,
    pack,
    settle,
    split,
    split_complex,
    truth,
    unpack,
)
from ..operations.deferred import store_weak
from ..operations.host_values import MOST_THREADS
from ..operations.promotion import common
from ..types import BOOL, F32, I32, I64, U64, Scalar, Type

_COMBINERS: dict[Any, str] = {
    **{name: name for name in ("add", "mul", "min", "max", "and", "or", "xor")},
    "sum": "add",
    min: "min",
    max: "max",
    operator.add: "add",
    operator.mul: "mul",
    operator.and_: "and",
    operator.or_: "or",
    operator.xor: "xor",
}


def _map_numbers(
    f: Frame, value: Operand, emit: Callable[[Value], Value], key: Hashable = None
) -> Operand:
    """Applies an op on real numbers to each part of a complex, tuple or record."""
    if isinstance(value, Composite) and value.is_tuple and value.items:
        items = enumerate(value.items)
        mapped = [_map_numbers(f, item, emit, (key, at)) for at, item in items]
        return Composite(value.tag, mapped)
    if kind_of(value) in ("f", "c") and isinstance(open := common([value]), WeakType):
        # A Python float stays one, so the uses of the result decide its width.
        open = open._replace(basis=max(open.basis, Basis.THREAD))
        width = f.width(key)
        moved = _map_numbers(f, store_weak(f, width, value, open).value, emit)
        return StoredWeak(open, settle(f, moved), width)
    whole = settle(f, value)
    type = whole.type
    if isinstance(type, Scalar) and type.kind == "c":
        return make_complex(f, *map(emit, split_complex(f, whole)))
    if isinstance(type, Scalar):
        made = derive(emit(whole), [whole])
        made.in_numpy = made.in_numpy and made.scalar
        return made.based_on(max(whole.basis, Basis.THREAD))
    members = split(f, whole)
    if not members or not isinstance(type, Type):
        raise Diagnostic(f"expected numbers, or a tuple or record of them, not {type}")
    return unpack(
        f, pack(f, [settle(f, _map_numbers(f, m, emit)) for m in members], type)
    )


@implements(language.assume_uniform)
def _assume_uniform(f: Frame, value: Operand) -> Operand:
    return _map_numbers(
        f, value, lambda x: f.simple("sarek.assume_uniform", x, pure=False)
    )


def _shuffle(mode: str, f: Frame, value: Operand, lane: Operand) -> Operand:
    source = convert(f, lane, I32)

    def emit(x: Value) -> Value:
        return f.op(
            f"sarek.shuffle {mode} {x}, {source} : {f.spell(x.type)}",
            x.type,
            pure=False,
        )

    return _map_numbers(f, value, emit)


implements(language.shuffle)(lambda f, value, lane: _shuffle("idx", f, value, lane))
implements(language.shuffle_up)(
    lambda f, value, distance: _shuffle("up", f, value, distance)
)
implements(language.shuffle_down)(
    lambda f, value, distance: _shuffle("down", f, value, distance)
)
implements(language.shuffle_xor)(lambda f, value, mask: _shuffle("xor", f, value, mask))


def _vote(name: str, result: Scalar, f: Frame, condition: Operand) -> Operand:
    holds = convert(f, as_operand(truth(f, condition)), BOOL)
    return f.op(f"sarek.{name} {holds}", result, pure=False)


implements(language.vote_any)(functools.partial(_vote, "vote any", BOOL))
implements(language.vote_all)(functools.partial(_vote, "vote all", BOOL))
implements(language.ballot)(functools.partial(_vote, "ballot", U64))


def _accumulate(f: Frame, operation: str, x: Value) -> Value:
    """As in NumPy, sums and products of integers have 64 bits, and of halves 32."""
    scalar, is_sum = x.scalar, operation.endswith("add")
    if scalar.kind == "f":
        wide = cast(f, x, F32) if scalar.bits < 32 else x
        return cast(f, f.simple(operation, wide, pure=False), scalar)
    if scalar is U64 or (scalar.kind == "u" and not is_sum):
        return f.simple(operation, cast(f, x, U64), pure=False)
    low, high = (end * MOST_THREADS for end in x.range)
    if not is_sum or not I32.holds(low, high):
        return f.simple(operation, cast(f, x, I64), pure=False)
    total = f.simple(operation, cast(f, x, I32), pure=False)
    total.within(min(low, x.range[0]), max(high, x.range[1]))
    return cast(f, total, I64) if x.in_numpy else total


def _combine(name: str, f: Frame, value: Operand, op: Operand | None = None) -> Operand:
    given = op.value if isinstance(op, Static) else op or "add"
    combiner = next((known for key, known in _COMBINERS.items() if key == given), None)
    if combiner is None:
        raise Diagnostic('op must be "add", "mul", "min", "max", "and", "or" or "xor"')
    is_logical = combiner in ("and", "or", "xor")
    if (kind_of(value) == "f" and is_logical) or (
        kind_of(value) == "c" and combiner != "add"
    ):
        raise Diagnostic(f"'{combiner}' does not apply to {describe(value)}")

    def emit(x: Value) -> Value:
        kind, how = x.scalar.kind, combiner
        if kind == "b":
            how = {"min": "and", "max": "or"}.get(how, how)
            x = cast(f, x, I32) if how in ("add", "mul") else x
        elif kind == "u" and how in ("min", "max"):
            how = f"u{how}"
        elif how in ("add", "mul"):
            return _accumulate(f, f"sarek.{name} {how}", x)
        return f.simple(f"sarek.{name} {how}", x, pure=False)

    if not kind_of(value):
        raise Diagnostic(f"{name}() takes a number, not {describe(value)}")
    return _map_numbers(f, value, emit)


for _name in ("warp_reduce", "block_reduce", "block_scan"):
    implements(getattr(language, _name))(functools.partial(_combine, _name))
