"""Writes accesses to arrays of every kind, and divisions."""

from dataclasses import dataclass, replace

import numpy as np
from kinds import I8, I16, I32, I64, INDEX, Number

from .fitting import Fitting
from .launches import Broadcast, Buffer
from .points import DIVISIONS, Value, exact, least

RECORD = "!sarek.record<Cell, tag: i8, value: i32, row: !sarek.array<3 x i32>>"
RECORD_DTYPE = np.dtype([("tag", "i1"), ("value", "i4"), ("row", "i4", 3)], align=True)
# The most elements on an axis, for each rank.
LIMITS = {1: 5000, 2: 60, 3: 14}
LAYOUTS = ["dense"] * 4 + ["sparse", "reversed", "columns", "padded"]


def spell(shape, element, strided=False, suffix=""):
    strides = ", ".join("?" * len(shape))
    layout = f", strided<[{strides}], offset: ?>" * strided
    return f"memref<{''.join(f'{size}x' for size in shape)}{element}{layout}{suffix}>"


@dataclass
class Array:
    """Is only read, only stored to, or only updated by one atomic op, so it has no
    race whatever its indices are."""

    name: str
    text: str
    # The type of the elements, or of the numbers in them if they are records.
    kind: Number
    # "load", "store", or the name of an atomic op.
    use: str
    # The shape in each launch.
    shapes: list
    # The elements in each launch, or None where they are not followed.
    contents: list | None = None
    is_records: bool = False

    def __str__(self):
        return self.name


class Accesses(Fitting):
    def offer(self, scope):
        """The statements that may stand here; a repeated one is more likely."""
        own = [self.access] * 5 + [self.stencil, self.slice, self.row, self.clamped]
        return own + [self.division, self.vast, self.table] + [self.compute] * 2

    def statement(self, scope):
        with self.grouping():
            self.random.choice(self.offer(scope))(scope)

    def compute(self, scope):
        scope.values.append(value := self.expression(scope))
        self.record(scope, value)

    def choose_contents(self, shapes, dtype):
        """Launches have the same elements as far as their arrays go."""
        numbers = np.random.default_rng(self.random.getrandbits(32))
        whole = np.zeros(np.max(shapes, axis=0), dtype)
        for field in [whole[name] for name in dtype.names or []] or [whole]:
            field[...] = numbers.integers(-4, 40, field.shape)
        return [whole[tuple(slice(size) for size in shape)] for shape in shapes]

    def choose_use(self):
        atomic = self.word("add add max umin or")
        return self.random.choice(["load"] * 4 + ["store"] * 2 + [atomic])

    def declare(self, sizes, use=None, contents=None, records=0.2):
        """Adds an array argument. `sizes` has a list for each axis, and `records` is
        the chance that the elements are records."""
        use, shapes = use or self.choose_use(), list(zip(*sizes, strict=True))
        is_plain = use in ("load", "store") and not contents
        is_records = is_plain and self.chance(records)
        kind = self.random.choice([I32, I32, I64] + [I8, I16] * is_plain)
        kind = I32 if is_records else kind
        if contents:
            contents = [one.astype(kind.dtype) for one in contents]
        else:
            dtype = RECORD_DTYPE if is_records else kind.dtype
            contents = self.choose_contents(shapes, dtype)
        layout, lead = self.random.choice(LAYOUTS), self.random.choice([0, 0, 0, 1, 3])
        shape = [s[0] if len(set(s)) == 1 and self.chance(0.15) else "?" for s in sizes]
        element = RECORD if is_records else kind.text
        text = spell(shape, element, layout != "dense" or self.chance(0.1))
        name = self.parameter(text)
        for launch, one in zip(self.launches, contents, strict=True):
            launch.arguments[name] = Buffer(one, layout, use != "load", lead)
        return Array(name, text, kind, use, shapes, contents, is_records)

    def dim(self, scope, array, axis=0):
        position = self.constant(scope, axis, INDEX)
        numbers = self.spread(scope, [shape[axis] for shape in array.shapes])
        text = f"memref.dim {array}, {position} : {array.text}"
        return self.define(text, INDEX, numbers, True)

    def resolve(self, scope, array, axes):
        """Gives the indices, with the negative ones counted from the end."""
        return [
            self.count_from_end(scope, axis.index, self.dim(scope, array, at))
            if axis.from_end
            else axis.index
            for at, axis in enumerate(axes)
        ]

    def find_outside(self, scope, numbers, sizes):
        return (numbers < 0) | (numbers >= self.spread(scope, sizes))

    def follow_load(self, scope, array, indices, outside, field):
        """Gives the loaded numbers. A bad load gives 0."""
        numbers = exact(np.zeros(len(scope), int))
        for at, contents in enumerate(array.contents):
            rows = (scope.launch == at) & ~outside
            places = tuple(index.numbers[rows].astype(int) for index in indices)
            numbers[rows] = exact((contents[field] if field else contents)[places])
        return numbers

    def choose_stored(self, scope, array, indices):
        """Threads that store to one element store the same value."""
        places = list(zip(scope.launch, *(i.numbers for i in indices), strict=True))
        owned = set(zip(places, scope.own.numbers, strict=True))
        if array.use != "store" or len(owned) == len(set(places)):
            return self.cast(self.pick(scope), array.kind)
        return self.op(scope, "addi", self.cast(indices[0], array.kind), 41)

    def touch(self, scope, array, indices, member=None):
        """Writes the access. `member` is an index into the row of a record."""
        outside = np.zeros(len(scope), bool)
        for at, index in enumerate(indices):
            sizes = [shape[at] for shape in array.shapes]
            outside |= self.find_outside(scope, index.numbers, sizes)
        every = [*indices, member] if member else indices
        if member:
            outside |= (member.numbers < 0) | (member.numbers >= 3)
        self.expect(scope, outside)
        cell = f"{array}[{', '.join(map(str, indices))}]"
        path = f'["row", {member}]' if member else '["value"]' * array.is_records
        if array.use != "load":
            value = self.choose_stored(scope, array, every)
            if array.use != "store":
                self.emit(f"sarek.atomic {array.use} {cell}, {value} : {array.text}")
            else:
                name = "sarek.store_member" if path else "memref.store"
                self.lines.append(f"{name} {value}, {cell}{path} : {array.text}")
            return None
        if array.is_records and not member and self.chance(0.5):
            whole = self.emit(f"memref.load {cell} : {array.text}")
            name = self.emit(f"sarek.get {whole}{path} : {RECORD}")
        else:
            name = "sarek.load_member" if path else "memref.load"
            name = self.emit(f"{name} {cell}{path} : {array.text}")
        value = Value(name, array.kind, exact(np.zeros(len(scope), int)), False)
        if array.contents:
            field = "row" if member else "value" * array.is_records
            numbers = self.follow_load(scope, array, every, outside, field)
            value = replace(value, numbers=numbers)
            scope.values.insert(self.random.choice([0, len(scope.values)]), value)
        self.record(scope, value)
        return value

    def access(self, scope):
        rank = self.random.choice([1, 1, 1, 1, 2, 2, 3])
        blamed = self.blame(self.open_site(scope), rank)
        axes = [self.fit(scope, bad, LIMITS[rank]) for bad in blamed]
        array = self.declare([axis.sizes for axis in axes])
        self.touch(scope, array, self.resolve(scope, array, axes))

    def stencil(self, scope):
        """Loads neighbours, whose checks the compiler may share."""
        bad = self.open_site(scope)
        value = self.choose_index(scope, LIMITS[1])
        centre = self.fit_size(scope, value, bad, LIMITS[1])
        distances = [0, *self.random.sample([1, 2, 3, 8], self.random.randint(1, 2))]
        self.random.shuffle(distances)
        sizes = [size + max(distances) for size in centre.sizes]
        array = self.declare([sizes], "load")
        for distance in distances:
            index = self.op(scope, "addi", centre.index, distance)
            self.touch(scope, array, [self.cast(index, INDEX)])

    def slice(self, scope):
        """Indexes a subview, whose start may differ among the threads."""
        outer, inner = self.blame(self.open_site(scope), 2)
        start, axis = self.fit(scope, outer, 500), self.fit(scope, inner, 100)
        step = self.random.choice([1, 1, 2, 3, -1, -2])
        reaches = [max(count - 1, 0) * abs(step) for count in axis.sizes]
        sizes = [size + reach for size, reach in zip(start.sizes, reaches, strict=True)]
        array = self.declare([sizes], records=0)
        first = start.index
        if start.from_end:
            size = self.given(scope, start.sizes, INDEX)
            first = self.count_from_end(scope, first, size)
        first = self.shift(scope, first, [reach * (step < 0) for reach in reaches])
        count = self.given(scope, axis.sizes, INDEX)
        last = first.numbers + (count.numbers - 1) * step
        outside = self.find_outside(scope, first.numbers, sizes)
        outside |= self.find_outside(scope, last, sizes)
        self.expect(scope, outside & (count.numbers > 0), is_of_view=True)
        text = spell("?", array.kind.text, strided=True)
        name = self.emit(
            f"memref.subview {array}[{first}] [{count}] "
            f"[{self.constant(scope, step, INDEX)}] : {array.text} to {text}"
        )
        shapes = [(size,) for size in axis.sizes]
        view = Array(name, text, array.kind, array.use, shapes)
        self.touch_view(scope, view, self.resolve(scope, view, [axis]))

    def touch_view(self, scope, view, indices):
        """The views of threads overlap, so all stores are of one value."""
        if view.use != "store":
            self.touch(scope, view, indices)
            return
        sizes = [size for (size,) in view.shapes]
        self.expect(scope, self.find_outside(scope, indices[0].numbers, sizes))
        value = self.constant(scope, 77, view.kind)
        self.lines.append(f"memref.store {value}, {view}[{indices[0]}] : {view.text}")

    def row(self, scope):
        """Indexes a row or a column of a matrix."""
        blamed = self.blame(self.open_site(scope), 2)
        axes = [self.fit(scope, bad, LIMITS[2]) for bad in blamed]
        array = self.declare([axis.sizes for axis in axes], records=0)
        indices, kept = self.resolve(scope, array, axes), self.random.randrange(2)
        chosen, sizes = indices[1 - kept], axes[1 - kept].sizes
        outside = self.find_outside(scope, chosen.numbers, sizes)
        self.expect(scope, outside, is_of_view=True)
        zero, one = (self.constant(scope, number, INDEX) for number in (0, 1))
        slices = [(chosen, 1, one), (zero, self.dim(scope, array, kept), one)]
        parts = zip(*slices[:: 1 if kept else -1], strict=True)
        offsets, counts, steps = (", ".join(map(str, part)) for part in parts)
        text = spell("?", array.kind.text, strided=True)
        name = self.emit(
            f"memref.subview {array}[{offsets}] [{counts}] [{steps}] "
            f": {array.text} to {text}"
        )
        shapes = [(size,) for size in axes[kept].sizes]
        view = Array(name, text, array.kind, array.use, shapes)
        self.touch_view(scope, view, [indices[kept]])

    def clamped(self, scope):
        """Computes the index from the array's own size."""
        bad = self.open_site(scope)
        value = self.choose_index(scope, LIMITS[1])
        value = self.shift(scope, value, [-r[0] for r in self.ranges(scope, value)])
        form = self.word("backwards clamp rest")
        share = 1 if form == "backwards" else None
        sizes = [high + 1 for high in self.choose_bounds(scope, value, share)]
        pairs = zip(sizes, bad, strict=True)
        if form == "backwards":
            sizes = [size - is_bad for size, is_bad in pairs]
        else:
            sizes = [0 if is_bad else size for size, is_bad in pairs]
        array = self.declare([sizes])
        size = self.cast(self.dim(scope, array), value.kind)
        if form == "rest":
            self.expect(scope, size.numbers == 0)
            index = self.op(scope, self.word("remsi remui"), value, size)
        elif form == "clamp":
            last = self.op(scope, "subi", size, 1)
            index = self.op(scope, self.word("minsi minui"), value, last)
        else:
            index = self.op(scope, "subi", self.op(scope, "subi", size, 1), value)
        self.touch(scope, array, [self.cast(index, INDEX)])

    def vast(self, scope):
        """Loads from an array of about 2^31 or 2^32 elements."""
        bad = self.open_site(scope)
        value = self.choose_index(scope, 2**31)
        value = self.cast(value, self.random.choice([I64, INDEX]))
        size = self.random.choice([2**31, 2**32, 2**32, 2**33]) + self.random.choice(
            [-1, 0, 1, 2, 100]
        )
        offsets, sizes = [], []
        for (_, high), is_bad in zip(self.ranges(scope, value), bad, strict=True):
            longer = is_bad and self.chance(0.5)
            offsets.append(size - 1 - high + longer)
            sizes.append(size - (is_bad and not longer))
        index = self.cast(self.shift(scope, value, offsets), INDEX)
        if (index.numbers < 0).any():
            index = self.op(scope, "maxsi", index, 0)
        name = self.parameter(text := spell("?", "i32", strided=True))
        for launch, size in zip(self.launches, sizes, strict=True):
            launch.arguments[name] = Broadcast(np.array([19], np.int32), size)
        array = Array(name, text, I32, "load", [(size,) for size in sizes])
        self.touch(scope, array, [index])

    def table(self, scope):
        """Indexes a constant table, or the row in a record."""
        bad = self.open_site(scope)
        if self.chance(0.5):
            return self.record_row(scope, bad)
        axis = self.fit_static(scope, bad, 40)
        shapes = [(size,) for size in axis.sizes]
        contents = self.choose_contents(shapes, I32.dtype)
        text, symbol = spell(shapes[0], "i32"), f"@table{self.count}"
        self.current.functions.append(
            f'memref.global "private" constant {symbol} : {text} = '
            f"dense<{contents[0].tolist()}>"
        )
        name = self.emit(f"memref.get_global {symbol} : {text}")
        array = Array(name, text, I32, "load", shapes, contents)
        self.touch(scope, array, self.resolve(scope, array, [axis]))

    def record_row(self, scope, bad):
        outer, inner = self.blame(bad, 2)
        axis, column = self.fit(scope, outer, 500), self.fit_static(scope, inner, 3, 3)
        use = self.word("load store")
        array = self.declare([axis.sizes], use, records=1)
        member = column.index
        if column.from_end:
            member = self.count_from_end(scope, member, self.constant(scope, 3, INDEX))
        self.touch(scope, array, self.resolve(scope, array, [axis]), member)

    def division(self, scope):
        """The divisor comes next to zero, from one side or from both."""
        bad = self.open_site(scope)
        value = self.expression(scope)
        form, offsets = self.word("above above below gap"), []
        if form == "gap":
            value = self.op(scope, "muli", value, 2)
        middles = self.choose_bounds(scope, value)
        for at, (low, high) in enumerate(self.ranges(scope, value)):
            zero = {"above": low, "below": high, "gap": middles[at]}[form]
            offsets.append(-zero + (not bad[at]) * (-1 if form == "below" else 1))
        divisor = self.shift(scope, value, offsets)
        if ((divisor.numbers == 0) & ~self.spread(scope, bad).astype(bool)).any():
            # The value takes every number of its type.
            divisor = self.op(scope, "ori", divisor, 1)
        self.divide(scope, divisor)

    def divide(self, scope, divisor):
        dividend = self.cast(self.pick(scope, recent=0.2), divisor.kind)
        if (dividend.numbers == least(divisor.kind)).any():
            dividend = self.op(scope, "ori", dividend, 1)
        self.expect(scope, divisor.numbers == 0)
        name = self.random.choice(list(DIVISIONS))
        result = self.op(scope, name, dividend, divisor)
        self.record(scope, result)
        if not (divisor.numbers == 0).any():
            scope.values.append(result)
