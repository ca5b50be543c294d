"""Operations across a warp or a block: shuffles, votes and reductions."""

import operator
from collections.abc import Callable, Hashable
from typing import Any

from ... import language
from ..diagnostics import Diagnostic
from ..inference.frame import Frame, implements
from ..ir.operands import Composite, Static, StoredWeak, WeakType, describe, is_tuple
from ..ir.values import Basis, Operand, Value
from ..operations.arithmetic import bound_bits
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
from ..operations.host_values import MAX_THREADS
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


def _like(made: Value, value: Value) -> Value:
    """Notes that `made` is what `value` is in some thread."""
    made = derive(made, [value])
    made.bounds = value.bounds
    return made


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
        f, value, lambda x: _like(f.simple("sarek.assume_uniform", x, pure=False), x)
    )


@implements(language.shuffle_up, given="up")
@implements(language.shuffle_down, given="down")
@implements(language.shuffle_xor, given="xor")
@implements(language.shuffle, given="idx")
def _shuffle(mode: str, f: Frame, value: Operand, lane: Operand) -> Operand:
    source = convert(f, lane, I32)

    def emit(x: Value) -> Value:
        text = f"sarek.shuffle {mode} {x}, {source} : {f.spell(x.type)}"
        return _like(f.op(text, x.type, pure=False), x)

    return _map_numbers(f, value, emit)


@implements(language.vote_any, given="vote any")
@implements(language.vote_all, given="vote all")
@implements(language.ballot, given="ballot")
def _vote(name: str, f: Frame, condition: Operand) -> Operand:
    holds = convert(f, as_operand(truth(f, condition)), BOOL)
    return f.op(f"sarek.{name} {holds}", U64 if name == "ballot" else BOOL, pure=False)


def _accumulate(f: Frame, operation: str, x: Value) -> Value:
    """As in NumPy, sums and products of integers have 64 bits, and of halves 32."""
    scalar, is_sum = x.scalar, operation.endswith("add")
    if scalar.kind == "f":
        wide = cast(f, x, F32) if scalar.bits < 32 else x
        return cast(f, f.simple(operation, wide, pure=False), scalar)
    is_unsigned = scalar is U64 or (scalar.kind == "u" and not is_sum)
    total = f.simple(operation, cast(f, x, U64 if is_unsigned else I64), pure=False)
    if is_sum:
        low, high = x.range
        total.within(min(low, low * MAX_THREADS), max(high, high * MAX_THREADS))
    total.keeps_64_bits = x.keeps_64_bits
    return total if x.in_numpy else total.as_python_int()


@implements(language.warp_reduce, language.block_reduce, language.block_scan, given=...)
def _combine(host: Any, f: Frame, value: Operand, op: Operand | None = None) -> Operand:
    name = host.__name__
    given = op.value if isinstance(op, Static) else op or "add"
    combiner = next((known for key, known in _COMBINERS.items() if key == given), None)
    if combiner is None:
        raise Diagnostic('op must be "add", "mul", "min", "max", "and", "or" or "xor"')
    is_logical = combiner in ("and", "or", "xor")
    if (value.kind == "f" and is_logical) or (value.kind == "c" and combiner != "add"):
        raise Diagnostic(f"'{combiner}' does not apply to {describe(value)}")

    def emit(x: Value) -> Value:
        kind, how = x.scalar.kind, combiner
        if how in ("add", "mul"):
            return _accumulate(f, f"sarek.{name} {how}", x)
        if kind == "b":
            how = {"min": "and", "max": "or"}.get(how, how)
        elif kind == "u" and how in ("min", "max"):
            how = f"u{how}"
        made = f.simple(f"sarek.{name} {how}", x, pure=False)
        if not is_logical:
            return _like(made, x)
        return derive(made.within(*bound_bits(x, x)) if x.is_integer else made, [x])

    if not value.kind:
        raise Diagnostic(f"{name}() takes a number, not {describe(value)}")
    return _map_numbers(f, value, emit)
