"""What `for` iterates over: ranges, arrays, tuples, enumerate, zip and reversed."""

from collections.abc import Callable
from typing import NamedTuple

from ... import language
from ..diagnostics import Diagnostic
from ..inference.frame import Frame, implements
from ..ir.module import quote
from ..ir.operands import (
    Composite,
    Literal,
    Tile,
    describe,
    has_tag,
    is_array,
    is_tuple,
)
from ..ir.values import Basis, Operand, Value
from ..operations import arrays
from ..operations.arithmetic import binary
from ..operations.conversions import cast, constant, convert, settle, try_split
from ..operations.host_values import lower
from ..operations.promotion import default_type
from ..types import I64, U64, FixedArrayType
from .references import choose, load, subscript

#: The most iterations that are unrolled.
_MAX_LISTED = 1024


@implements(range)
def _range(
    f: Frame,
    first: Operand,
    stop: Operand | None = None,
    step: Operand | None = None,
    /,
) -> Operand:
    bounds = (
        [first, stop, step or Literal(1)] if stop else [Literal(0), first, Literal(1)]
    )
    for bound in bounds:
        if bound.kind not in ("b", "i", "u"):
            raise Diagnostic(f"range() takes integers, not {describe(bound)}")
    if bounds[2].literal_integer == 0:
        raise Diagnostic("the step of a range cannot be zero")
    return Composite("range", bounds)


@implements(enumerate)
def _enumerate(f: Frame, iterable: Operand, start: Operand | None = None) -> Operand:
    return Composite("enumerate", [iterable, start or Literal(0)])


@implements(zip)
def _zip(
    f: Frame, first: Operand, /, *others: Operand, strict: Operand | None = None
) -> Operand:
    return Composite(
        "strict zip" if strict and lower(strict) else "zip", [first, *others]
    )


@implements(reversed)
def _reversed(f: Frame, iterable: Operand, /) -> Operand:
    return Composite("reversed", [iterable])


@implements(language.unroll)
def _unroll(f: Frame, iterable: Operand, factor: Operand | None = None) -> Operand:
    if factor and (factor.known_integer or 0) < 1:
        raise Diagnostic("the factor must be a positive constant")
    if not factor and try_list_items(f, iterable) is None:
        raise Diagnostic(
            f"only a loop of a constant length, up to {_MAX_LISTED}, "
            "can be unrolled wholly",
            "give a factor",
        )
    return Composite("unroll", [iterable, factor] if factor else [iterable])


def try_list_items(f: Frame, value: Operand) -> list[Operand] | None:
    """The items, if their number is known at compile time."""
    if not isinstance(value, Composite) or is_tuple(value):
        return try_split(f, value)
    if value.tag == "range":
        bounds = [item.value for item in value.items if isinstance(item, Literal)]
        numbers = range(*bounds)[: _MAX_LISTED + 1] if len(bounds) == 3 else None
        if numbers is None or len(numbers) > _MAX_LISTED:
            return None
        return [Literal(number, at_least_32=True) for number in numbers]
    if value.tag in ("zip", "strict zip"):
        lists = [try_list_items(f, item) for item in value.items]
        listed = [items for items in lists if items is not None]
        if len(listed) < len(lists):
            return None
        if value.tag != "zip" and len(set(map(len, listed))) > 1:
            raise Diagnostic("the arguments of zip() differ in length")
        return [Composite(tuple, row) for row in zip(*listed, strict=False)]
    if value.tag not in ("enumerate", "reversed", "unroll"):
        return None
    items = try_list_items(f, value.items[0])
    if items is None or value.tag != "enumerate":
        return items[::-1] if items and value.tag == "reversed" else items
    counts = [binary(f, "+", value.items[1], Literal(at)) for at in range(len(items))]
    return [Composite(tuple, pair) for pair in zip(counts, items, strict=True)]


def list_items(f: Frame, value: Operand) -> list[Operand]:
    items = try_list_items(f, value)
    if items is None:
        hint = "sk.tile.reduce combines a tile's elements" * isinstance(value, Tile)
        raise Diagnostic(f"expected a tuple, not {describe(value)}", hint)
    return items


class Counter(NamedTuple):
    """A signed counter that rises from `start` to below `stop`, and never wraps."""

    start: Value
    stop: Value
    step: Value
    #: Gives the loop's item for a value of the counter.
    item: Callable[[Value], Operand]
    #: Whether the loop certainly runs at least once.
    has_trips: bool = False
    unroll: int = 0


def _count_range(f: Frame, start: Operand, stop: Operand, step: Operand) -> Counter:
    typed = [bound for bound in (start, stop) if isinstance(bound, Value)]
    scalar = U64 if typed and default_type(typed) is U64 else I64
    known = step.known_integer or None
    first, last = (cast(f, convert(f, bound, scalar), I64) for bound in (start, stop))
    stride = convert(f, step if known is None else Literal(abs(known)), I64)

    # Flipping bits turns any range into a rising, signed one: the sign bit orders
    # u64, and all bits reverse the order.
    masks = [constant(f, I64.low, I64)] if scalar is U64 else []
    is_falling = known is not None and known < 0
    is_rising = not is_falling and (step.kind != "i" or stride.range[0] >= 0)
    if not is_falling and stride.range[0] < 1:
        if not is_rising:
            masks.append(f.simple("arith.shrsi", stride, constant(f, 63, I64)))
            most = max(map(abs, stride.range))
            stride = f.simple("math.absi", stride).within(0, most)
        moves = f.compare("sgt", stride, constant(f, 0, I64))
        message = quote("the step of a range is zero, or too large")
        f.emit(f"sarek.assert {moves}, {message}")

    def flip(value: Value) -> Value:
        for mask in masks:
            value = f.simple("arith.xori", value, mask)
        if not is_falling:
            return value
        # As a difference, it is a form that the analysis of indices follows.
        flipped = f.simple("arith.subi", constant(f, -1, I64), value)
        return flipped.within(~value.range[1], ~value.range[0])

    low = first.range[0] if is_rising else last.range[0] + 1
    high = first.range[1] if is_falling else last.range[1] - 1
    if not is_rising and not is_falling:
        low, high = min(low, first.range[0]), max(high, first.range[1])

    def item(counter: Value) -> Operand:
        made = cast(f, flip(counter), scalar).as_python_int()
        if scalar is I64:
            made.within(low, high)
        return made.based_on(max(Basis.THREAD, start.basis))

    has_trips = False
    if scalar is I64 and (is_falling or is_rising):
        below, above = (last, first) if is_falling else (first, last)
        has_trips = below.range[1] < above.range[0]
    return Counter(flip(first), flip(last), stride, item, has_trips)


class _Sequence(NamedTuple):
    length: Operand
    item: Callable[[Operand], Operand]


def _count_trips(f: Frame, counter: Counter) -> Operand:
    ends = [end for part in counter[:3] if (end := part.known_integer) is not None]
    if len(ends) == 3 and ends[2]:
        return Literal(max(0, -((ends[0] - ends[1]) // ends[2])))
    start, stop, step = counter[:3]
    span = f.simple("arith.subi", f.simple("arith.maxsi", start, stop), start)
    trips = f.simple("arith.ceildivui", span, step, pure=False)
    most = max(stop.range[1] - start.range[0], 0)
    return trips.within(0, min(most, I64.high)).as_python_int()


def as_sequence(f: Frame, value: Operand) -> _Sequence:
    if is_array(value) and value.array.rank:
        length = arrays.extent(f, value, 0)
        return _Sequence(length, lambda at: load(f, subscript(f, value, at)))
    if isinstance(value, Value) and isinstance(value.type, FixedArrayType):
        length = Literal(value.type.length)
        return _Sequence(length, lambda at: load(f, subscript(f, value, at)))
    if not isinstance(value, Composite):
        raise Diagnostic(f"a loop cannot go through {describe(value)}")
    parts = value.items
    if is_tuple(value):
        return _Sequence(
            Literal(len(parts)),
            lambda at: choose(f, list(parts), arrays.to_index(f, at)),
        )
    if value.tag == "range":
        counter = _count_range(f, *parts)

        def item(at: Operand) -> Operand:
            offset = f.simple("arith.muli", convert(f, at, I64), counter.step)
            return counter.item(f.simple("arith.addi", counter.start, offset))

        return _Sequence(_count_trips(f, counter), item)
    if value.tag in ("zip", "strict zip"):
        return _zip_sequences(
            f, [as_sequence(f, part) for part in parts], value.tag != "zip"
        )
    if value.tag not in ("enumerate", "reversed", "unroll"):
        raise Diagnostic(f"a loop cannot go through {describe(value)}")
    inner = as_sequence(f, parts[0])
    if value.tag == "reversed":
        last = binary(f, "-", inner.length, Literal(1))

        def mirrored(at: Operand) -> Operand:
            position = settle(f, binary(f, "-", last, at))
            return inner.item(position.within(0, position.range[1]))

        return inner._replace(item=mirrored)
    if value.tag == "enumerate":
        return inner._replace(
            item=lambda at: Composite(
                tuple, [binary(f, "+", at, parts[1]), inner.item(at)]
            )
        )
    return inner


def _zip_sequences(f: Frame, parts: list[_Sequence], is_strict: bool) -> _Sequence:
    shortest, *others = (convert(f, part.length, I64) for part in parts)
    for length in others:
        if is_strict:
            message = quote("the arguments of zip() differ in length")
            f.emit(f"sarek.assert {f.compare('eq', shortest, length)}, {message}")
        most = min(shortest.range[1], length.range[1])
        shortest = f.simple("arith.minsi", shortest, length).within(0, most)
    return _Sequence(
        shortest.as_python_int(),
        lambda at: Composite(tuple, [part.item(at) for part in parts]),
    )


def count(f: Frame, value: Operand) -> Counter:
    if has_tag(value, "range"):
        return _count_range(f, *value.items)
    if has_tag(value, "unroll") and len(value.items) == 2:
        return count(f, value.items[0])._replace(unroll=lower(value.items[1]))
    sequence = as_sequence(f, value)
    trips = _count_range(f, Literal(0), sequence.length, Literal(1))
    return trips._replace(item=lambda counter: sequence.item(trips.item(counter)))


def is_written_out(value: Operand) -> bool:
    """Whether a loop over it is unrolled during the translation.

    The items of a tuple may differ in type, or be constants that the body needs.
    """
    if not isinstance(value, Composite) or value.tag == "range":
        return False
    if is_tuple(value):
        return len(value.items) <= 64 or not all(item.kind for item in value.items)
    if value.tag == "unroll":
        return len(value.items) == 1
    return any(map(is_written_out, value.items))
