"""Sarek's own functions: memory, synchronization, atomics, warps and bits."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Hashable
from typing import Any

from .. import language
from . import arrays
from .builder import names
from .conversions import (
    as_operand,
    cast,
    convert,
    derive,
    make_complex,
    pack,
    retype,
    settle,
    split,
    split_complex,
    truth,
    unpack,
)
from .frame import Frame, implements
from .host_values import MOST_THREADS, as_type, lower
from .iteration import try_list_items
from .problems import Problem
from .promotion import common, default_type, has_sign_clash
from .types import BOOL, F32, I32, I64, SCALARS, U64, ArrayType, Scalar, Type
from .values import (
    NONE,
    Basis,
    Composite,
    Held,
    Open,
    Operand,
    Static,
    Value,
    describe,
    is_array,
    kind_of,
    known_integer,
)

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


def _allocate(f: Frame, name: str, shape: Operand, dtype: Operand) -> Operand:
    element = as_type(dtype)
    extents = try_list_items(f, shape) if isinstance(shape, Composite) else [shape]
    if not extents or not all(kind_of(extent) in ("i", "u") for extent in extents):
        raise Problem(
            f"a shape is an integer or a tuple of them, not {describe(shape)}"
        )
    known = [size for extent in extents if (size := known_integer(extent)) is not None]
    if any(not 0 < size <= I32.high for size in known):
        raise Problem(f"an array cannot have the shape {tuple(known)}")
    is_static = len(known) == len(extents)
    if not is_static and name == "local":
        hint = "use a literal, a global, or an argument annotated sk.Const[int]"
        raise Problem("the shape of a local array must be known at compile time", hint)
    array = ArrayType(element, len(extents), shared=name == "shared")
    array = array._replace(allocations=frozenset([f.place[:2]]))
    if is_static:
        array, sizes = array._replace(shape=tuple(known)), ""
    else:
        sizes = f"({', '.join(arrays.to_index(f, extent) for extent in extents)})"
    return f.op(f"sarek.{name}{sizes} : {f.spell(array)}", array, pure=False)


@implements(language.shared)
def _shared(f: Frame, shape: Operand, dtype: Operand) -> Operand:
    return _allocate(f, "shared", shape, dtype)


@implements(language.local)
def _local(f: Frame, shape: Operand, dtype: Operand) -> Operand:
    return _allocate(f, "local", shape, dtype)


def _wait(name: str, f: Frame) -> Operand:
    f.emit(f"sarek.{name}")
    return NONE


implements(language.barrier)(functools.partial(_wait, "barrier"))
implements(language.warp_barrier)(functools.partial(_wait, "warp_barrier"))


@implements(language.superstep)
def _superstep(f: Frame) -> Operand:
    return Static(language.superstep)


@implements(language.fence)
def _fence(f: Frame, scope: Operand | None = None) -> Operand:
    name = lower(scope) if scope else "device"
    if name not in ("block", "device"):
        raise Problem('the scope of a fence is "block" or "device"')
    return _wait(f"fence {name}", f)


def _atomic(
    kind: str, f: Frame, array: Operand, index: Operand, *values: Operand
) -> Operand:
    if not isinstance(array, Value) or not is_array(array):
        hint = f"write sk.atomic_{kind}(array, index, ...)"
        raise Problem(f"an atomic works on an array, not on {describe(array)}", hint)
    element = array.array.element
    kinds = "iu" if kind in ("and", "or", "xor") else "iuf"
    if (
        not isinstance(element, Scalar)
        or element.kind not in kinds
        or element.bits < 32
    ):
        what = "integers or floats" if "f" in kinds else "integers"
        raise Problem(f"atomic_{kind} needs {what} of 32 or 64 bits, not {element}")
    if kind != "load":
        arrays.check_writable(array)
    subscripts = arrays.list_subscripts(array.array, index)
    if any(map(arrays.is_slice, subscripts)):
        raise Problem(
            f"an atomic needs an index for each of the {array.array.rank} axes"
        )
    target = f"{array}[{arrays.to_indices(f, array, subscripts)}]"
    operands = "".join(f", {convert(f, value, element)}" for value in values)
    prefix = "u" if element.kind == "u" and kind in ("min", "max") else ""
    results = (
        [] if kind == "store" else [f.new_value(element).based_on(Basis.WIDE_DATA)]
    )
    f.emit(
        f"sarek.atomic {prefix}{kind} {target}{operands} : {f.spell(array.type)}",
        results,
    )
    return results[0] if results else NONE


def _update(
    kind: str, f: Frame, array: Operand, index: Operand, value: Operand
) -> Operand:
    return _atomic(kind, f, array, index, value)


for _kind in ("add", "sub", "min", "max", "and", "or", "xor", "exch", "store"):
    implements(getattr(language, f"atomic_{_kind}"))(functools.partial(_update, _kind))


@implements(language.atomic_cas)
def _cas(
    f: Frame, array: Operand, index: Operand, expected: Operand, new: Operand
) -> Operand:
    return _atomic("cas", f, array, index, expected, new)


@implements(language.atomic_load)
def _load(f: Frame, array: Operand, index: Operand) -> Operand:
    return _atomic("load", f, array, index)


def _map_numbers(
    f: Frame, value: Operand, emit: Callable[[Value], Value], key: Hashable = None
) -> Operand:
    """Applies an op on real numbers to each part of a complex, tuple or record."""
    if isinstance(value, Composite) and value.is_tuple and value.items:
        items = enumerate(value.items)
        mapped = [_map_numbers(f, item, emit, (key, at)) for at, item in items]
        return Composite(value.tag, mapped)
    if kind_of(value) in ("f", "c") and isinstance(open := common([value]), Open):
        # A Python float stays one, so the uses of the result decide its width.
        open = open._replace(basis=max(open.basis, Basis.THREAD))
        width = f.width(key)
        moved = _map_numbers(f, width.hold(f, value, open).value, emit)
        return Held(open, settle(f, moved), width)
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
        raise Problem(f"expected numbers, or a tuple or record of them, not {type}")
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
        raise Problem('op must be "add", "mul", "min", "max", "and", "or" or "xor"')
    is_logical = combiner in ("and", "or", "xor")
    if (kind_of(value) == "f" and is_logical) or (
        kind_of(value) == "c" and combiner != "add"
    ):
        raise Problem(f"'{combiner}' does not apply to {describe(value)}")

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
        raise Problem(f"{name}() takes a number, not {describe(value)}")
    return _map_numbers(f, value, emit)


for _name in ("warp_reduce", "block_reduce", "block_scan"):
    implements(getattr(language, _name))(functools.partial(_combine, _name))


def _need_integers(*values: Operand) -> None:
    for value in values:
        if kind_of(value) not in ("i", "u"):
            raise Problem(f"expected an integer, not {describe(value)}")


def _count_bits(name: str, f: Frame, value: Operand) -> Operand:
    _need_integers(value)
    whole = settle(f, value)
    count = cast(f, f.simple(f"math.{name}", whole), I32).as_python_int()
    return count.within(0, whole.scalar.bits).based_on(min(whole.basis, Basis.THREAD))


implements(language.popcount)(functools.partial(_count_bits, "ctpop"))
implements(language.clz)(functools.partial(_count_bits, "ctlz"))
implements(language.ctz)(functools.partial(_count_bits, "cttz"))


@implements(language.mul_hi)
def _mul_hi(f: Frame, a: Operand, b: Operand) -> Operand:
    _need_integers(a, b)
    if clash := has_sign_clash([a, b]):
        raise clash
    scalar = default_type([a, b])
    operands = [convert(f, factor, scalar) for factor in (a, b)]
    text = f"sarek.binary mul_hi {names(operands)} : {f.spell(scalar, signed=True)}"
    return derive(f.op(text, scalar, of=operands), [a, b])


@implements(language.bitcast)
def _bitcast(f: Frame, value: Operand, dtype: Operand) -> Operand:
    wanted = as_type(dtype)
    if kind_of(value) == "f" and not isinstance(value, Value):
        # The bits that are asked for decide the width of a Python float.
        value = convert(f, value, SCALARS.get(f"f{wanted.size * 8}", F32))
    given = settle(f, value)
    widths = {
        t.bits if isinstance(t, Scalar) and t.kind != "c" else None
        for t in (wanted, given.type)
    }
    if None in widths or len(widths) > 1:
        raise Problem(
            f"a bitcast needs real types of one width, not {given.type} and {wanted}"
        )
    spelled = f.spell(given.type), f.spell(wanted)
    if spelled[0] == spelled[1]:
        return retype(given, wanted)
    return f.op(
        f"arith.bitcast {given} : {spelled[0]} to {spelled[1]}", wanted, of=[given]
    )
