"""Arrays in memory: their sizes, indices and views."""

import functools
from collections.abc import Sequence
from typing import TypeGuard

from ..diagnostics import Diagnostic
from ..ir.builder import Builder
from ..ir.operands import Composite, Literal, Static, describe, has_tag, is_tuple
from ..ir.values import Basis, Operand, Value
from ..types import I32, I64, ArrayType
from .arithmetic import binary
from .conversions import constant, convert, retype, settle

_WHOLE = Composite("slice", [Static(None)] * 3)


def _index_op(b: Builder, text: str) -> str:
    """Values of MLIR's `index` type are passed around by name."""
    return b.op(text, I64).name


def _constant_index(b: Builder, number: int | None) -> str:
    return _index_op(b, f"arith.constant {number} : index")


def _dim(b: Builder, array: Value, axis: int) -> str:
    position = _constant_index(b, axis)
    return _index_op(b, f"memref.dim {array}, {position} : {b.spell(array.type)}")


def to_index(b: Builder, value: Operand) -> str:
    """An integer as an `index`. A u64 of 2^63 or more is then outside every axis."""
    if not value.is_integer:
        hint = "convert it with int(...), or divide with //" if value.kind else ""
        raise Diagnostic(f"an index must be an integer, not {describe(value)}", hint)
    known = value.literal_integer
    if known is None:
        whole = settle(b, value)
        name = "index_castui" if whole.scalar.kind == "u" else "index_cast"
        return _index_op(b, f"arith.{name} {whole} : {b.spell(whole.type)} to index")
    if abs(known) >= I64.high:
        raise Diagnostic(f"the index {known} is outside any array")
    return _constant_index(b, known)


def to_origin(b: Builder, value: Operand) -> str:
    """An `index` that may lie before an axis, where a huge u64 must not wrap to."""
    index = to_index(b, value)
    if value.kind != "u":
        return index
    return _index_op(b, f"arith.minui {index}, {_constant_index(b, 2**62)} : index")


def _may_be_negative(index: Operand) -> bool:
    return index.kind == "i" and (not index.bounds or index.bounds[0] < 0)


def to_position(b: Builder, index: Operand, length: int) -> str:
    """The position among `length` items. A negative index counts from the end."""
    known = index.literal_integer
    if known is not None:
        if not -length <= known < length:
            raise Diagnostic(f"the index {known} is outside an axis of size {length}")
        return _constant_index(b, known % length)
    written = to_index(b, index)
    if not _may_be_negative(index):
        return written
    return _index_op(b, f"sarek.from_end {written}, {_constant_index(b, length)}")


def _to_position_on(b: Builder, index: Operand, array: Value, axis: int) -> str:
    if array.array.shape:
        return to_position(b, index, array.array.shape[axis])
    written = to_index(b, index)
    if not _may_be_negative(index):
        return written
    return _index_op(b, f"sarek.from_end {written}, {_dim(b, array, axis)}")


def extent(b: Builder, array: Value, axis: int) -> Operand:
    if array.array.shape:
        return Literal(array.array.shape[axis], at_least_32=True)
    made = b.op(f"arith.index_cast {_dim(b, array, axis)} : index to i64", I64)
    made.based_on(min(array.basis, Basis.THREAD))
    most = I64.high if array.array.wide == 2 else I32.high
    return made.within(0, most).as_python_int()


def shape(b: Builder, array: Value) -> list[Operand]:
    return [extent(b, array, axis) for axis in range(array.array.rank)]


def size(b: Builder, array: Value) -> Operand:
    extents = shape(b, array)
    if not extents:
        return Literal(1, at_least_32=True)
    total = functools.reduce(functools.partial(binary, b, "*"), extents)
    most = I64.high if array.array.wide else I32.high
    return total.within(0, most) if isinstance(total, Value) else total


def list_subscripts(array: ArrayType, index: Operand) -> list[Operand]:
    """One subscript for each axis, and a None for each new one.

    An axis that `index` leaves out is a whole slice.
    """
    given = list(index.items) if is_tuple(index) else [index]
    at = len(given)
    for position, item in enumerate(given):
        if item.static is Ellipsis:
            at = position
    given = given[:at] + given[at + 1 :]
    count = sum(not item.is_none for item in given)
    if count > array.rank:
        raise Diagnostic(f"an array of rank {array.rank} cannot take {count} indices")
    return [*given[:at], *[_WHOLE] * (array.rank - count), *given[at:]]


def is_element(subscripts: Sequence[Operand]) -> bool:
    """Whether the subscripts pick one element, and not a view."""
    return not any(is_slice(item) or item.is_none for item in subscripts)


def is_slice(value: Operand) -> TypeGuard[Composite]:
    return has_tag(value, "slice")


def to_indices(b: Builder, array: Value, subscripts: Sequence[Operand]) -> str:
    numbered = enumerate(subscripts)
    return ", ".join(_to_position_on(b, index, array, axis) for axis, index in numbered)


def _clamp(b: Builder, bound: Operand, length: Value, low: Value, high: Value) -> Value:
    """As in Python, a negative bound of a slice counts from the end."""
    if not bound.is_integer:
        raise Diagnostic(
            f"the bounds of a slice must be integers, not {describe(bound)}"
        )
    value = convert(b, bound, I64)
    if bound.kind == "u":
        value = b.simple("arith.minui", value, length)
    elif value.range[0] < 0:
        is_negative = b.compare("slt", value, constant(b, 0, I64))
        value = b.select(is_negative, b.simple("arith.addi", value, length), value)
        value = b.simple("arith.maxsi", value, low)
    return b.simple("arith.minsi", value, high)


def _resolve_slice(b: Builder, piece: Composite, whole: Operand) -> list[Operand]:
    """The offset, size and stride that a slice takes of an axis."""
    start, stop, stride = piece.items
    step = 1 if stride.is_none else stride.known_integer
    if not step:
        raise Diagnostic("the step of a slice must be a constant other than zero")
    if step == 1 and start.is_none and stop.is_none:
        return [Literal(0), whole, Literal(1)]
    length, zero = convert(b, whole, I64), constant(b, 0, I64)
    low, high = zero, length
    if step < 0:
        low = constant(b, -1, I64)
        high = b.simple("arith.addi", length, low)
    first, last = (low, high) if step > 0 else (high, low)
    first = first if start.is_none else _clamp(b, start, length, low, high)
    last = last if stop.is_none else _clamp(b, stop, length, low, high)
    span = b.simple("arith.subi", *((last, first) if step > 0 else (first, last)))
    count = b.simple("arith.maxsi", span, zero)
    if abs(step) > 1:
        count = b.simple("arith.ceildivsi", count, constant(b, abs(step), I64))
    return [b.simple("arith.maxsi", first, zero), count, Literal(step)]


def _strided(array: ArrayType, rank: int) -> ArrayType:
    return array._replace(rank=rank, dense=False, shape=None)


def _add_axes(b: Builder, array: Value, subscripts: Sequence[Operand]) -> Value:
    """The array with a new axis of size 1 for each None among the subscripts."""
    rank = array.array.rank
    if not rank:
        raise Diagnostic("an array of rank 0 cannot take a new axis")
    source = cast_array(b, array, _strided(array.array, rank))
    groups: list[list[int]] = [[] for _ in range(rank)]
    sizes, axis = [], 0
    for position, subscript in enumerate(subscripts):
        groups[min(axis, rank - 1)].append(position)
        is_new = subscript.is_none
        sizes.append(_constant_index(b, 1) if is_new else _dim(b, source, axis))
        axis += not is_new
    made = _strided(array.array, len(sizes))
    text = f"memref.expand_shape {source} {groups} output_shape [{', '.join(sizes)}]"
    types = f"{b.spell(source.type)} into {b.spell(made)}"
    return b.op(f"{text} : {types}", made, pure=False)


def view(b: Builder, array: Value, subscripts: Sequence[Operand]) -> Value:
    """Emits a view. An integer drops its axis, a slice keeps it, and None adds one."""
    if any(subscript.is_none for subscript in subscripts):
        array = _add_axes(b, array, subscripts)
        subscripts = [_WHOLE if item.is_none else item for item in subscripts]
    offsets, sizes, strides = [], [], []
    for axis, subscript in enumerate(subscripts):
        if is_slice(subscript):
            offset, count, step = _resolve_slice(b, subscript, extent(b, array, axis))
            offsets.append(to_index(b, offset))
            sizes.append(to_index(b, count))
            strides.append(_constant_index(b, step.known_integer))
        else:
            offsets.append(_to_position_on(b, subscript, array, axis))
            sizes.append("1")
            strides.append("1")
    made = _strided(array.array, sum(map(is_slice, subscripts)))
    lists = " ".join(f"[{', '.join(part)}]" for part in (offsets, sizes, strides))
    text = f"memref.subview {array}{lists} : {b.spell(array.type)} to {b.spell(made)}"
    return b.op(text, made, pure=False)


def cast_array(b: Builder, value: Value, to: ArrayType) -> Value:
    given, wanted = b.spell(value.type), b.spell(to)
    if given == wanted:
        return retype(value, to)
    return b.op(f"memref.cast {value} : {given} to {wanted}", to)


def transpose(b: Builder, array: Value) -> Value:
    made = _strided(array.array, array.array.rank)
    if made.rank < 2:
        return array
    axes = [f"d{axis}" for axis in range(made.rank)]
    order = f"({', '.join(axes)}) -> ({', '.join(reversed(axes))})"
    source, spelled = cast_array(b, array, made), b.spell(made)
    return b.op(f"memref.transpose {source} {order} : {spelled} to {spelled}", made)


def check_writable(array: Value) -> None:
    if array.array.constant:
        hint = "pass it as an argument"
        raise Diagnostic("a global array is a constant, and cannot be written", hint)
