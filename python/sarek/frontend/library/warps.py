"""Operations across a warp or a block: shuffles, votes and reductions."""

from collections.abc import Callable, Hashable
from typing import Any

from ... import language
from ..diagnostics import Diagnostic
from ..inference.frame import Frame, implements
from ..ir.operands import Composite, Static, StoredWeak, WeakType, describe, is_tuple
from ..ir.values import Basis, Operand, Value
from ..operations.conversions import (
    as_operand,
    convert,
    make_complex,
    pack,
    settle,
    split,
    split_complex,
    truth,
    unpack,
)
from ..operations.deferred import store_weak
from ..operations.host_values import MAX_THREADS
from ..operations.promotion import common
from ..types import BOOL, I32, U64, Scalar, Type
from .combiners import find_combiner, finish, like, spell_combiner, widen


def _map_numbers(
    f: Frame, value: Operand, emit: Callable[[Value], Value], key: Hashable = None
) -> Operand:
    """Applies an op on real numbers to each part of a complex, tuple or record."""
    if is_tuple(value) and value.items:
        items = enumerate(value.items)
        mapped = [_map_numbers(f, item, emit, (key, at)) for at, item in items]
        return Composite(value.tag, mapped)
    if value.kind in ("f", "c") and isinstance(weak := common([value]), WeakType):
        # A Python float stays one, so the uses of the result decide its width.
        weak = weak._replace(basis=max(weak.basis, Basis.THREAD))
        width = f.width(key)
        moved = _map_numbers(f, store_weak(f, width, value, weak).value, emit)
        return StoredWeak(weak, settle(f, moved), width)
    whole = settle(f, value)
    type = whole.type
    if isinstance(type, Scalar) and type.kind == "c":
        return make_complex(f, *map(emit, split_complex(f, whole)))
    if isinstance(type, Scalar):
        return emit(whole).based_on(max(whole.basis, Basis.THREAD))
    members = split(f, whole)
    if not members or not isinstance(type, Type):
        raise Diagnostic(f"expected numbers, or a tuple or record of them, not {type}")
    return unpack(
        f, pack(f, [settle(f, _map_numbers(f, m, emit)) for m in members], type)
    )


@implements(language.assume_uniform)
def _assume_uniform(f: Frame, value: Operand) -> Operand:
    return _map_numbers(
        f, value, lambda x: like(f.simple("sarek.assume_uniform", x, pure=False), x)
    )


@implements(language.shuffle_up, given="up")
@implements(language.shuffle_down, given="down")
@implements(language.shuffle_xor, given="xor")
@implements(language.shuffle, given="idx")
def _shuffle(mode: str, f: Frame, value: Operand, lane: Operand) -> Operand:
    source = convert(f, lane, I32)

    def emit(x: Value) -> Value:
        text = f"sarek.shuffle {mode} {x}, {source} : {f.spell(x.type)}"
        return like(f.op(text, x.type, pure=False), x)

    return _map_numbers(f, value, emit)


@implements(language.vote_any, given="vote any")
@implements(language.vote_all, given="vote all")
@implements(language.ballot, given="ballot")
def _vote(name: str, f: Frame, condition: Operand) -> Operand:
    holds = convert(f, as_operand(truth(f, condition)), BOOL)
    return f.op(f"sarek.{name} {holds}", U64 if name == "ballot" else BOOL, pure=False)


@implements(language.warp_reduce, language.block_reduce, language.block_scan, given=...)
def _combine(host: Any, f: Frame, value: Operand, op: Operand | None = None) -> Operand:
    name, combiner = host.__name__, find_combiner(op or Static("add"), value)

    def emit(x: Value) -> Value:
        operation = f"sarek.{name} {spell_combiner(combiner, x.scalar.kind)}"
        total = f.simple(operation, widen(f, combiner, x), pure=False)
        return finish(f, combiner, x, total, MAX_THREADS)

    if not value.kind:
        raise Diagnostic(f"{name}() takes a number, not {describe(value)}")
    return _map_numbers(f, value, emit)
