"""Fits an index and the size of its axis to each other, or makes them just miss."""

from dataclasses import dataclass

import numpy as np
from kinds import I8, I16, I32, I64, INDEX

from .expressions import Expressions
from .launches import Buffer, Fault
from .points import Value, exact, greatest, least, wrap

FAR = [2**31, -(2**31), 2**32, 2**32, -(2**32), 2**33, 2**62, 2**63]


@dataclass
class Axis:
    index: Value
    # The size that the axis has in each launch.
    sizes: list
    # A negative index counts from the end.
    from_end: bool = False


class Fitting(Expressions):
    """In these methods, `bad` says for each launch whether it shall fault."""

    def __init__(self, seed, abilities):
        super().__init__(seed, abilities)
        # The accesses and divisions that are still to be written.
        self.sites = self.random.choice([1, 1, 2, 2, 3, 4])
        count = len(self.launches)
        fates = [self.chance(0.65) for _ in range(count)]
        if len(set(fates)) == 1 and self.chance(0.6):
            fates[self.random.randrange(count)] ^= True
        # For each launch that shall fault, the sites that come before the faulty one.
        self.delays = {
            at: self.random.randrange(self.sites)
            for at, launch in enumerate(self.launches)
            if fates[at] and launch.is_checked
        }

    def open_site(self, scope):
        """Says for each launch whether the next access or division shall fault."""
        self.sites -= 1
        bad = [False] * len(self.launches)
        for at in list(self.delays):
            self.delays[at] -= 1
            if self.delays[at] < 0 and (scope.launch == at).any():
                bad[at] = True
                del self.delays[at]
        return bad

    def blame(self, bad, count):
        """Gives all the faults to one of several axes."""
        chosen = self.random.randrange(count)
        return [[one and at == chosen for one in bad] for at in range(count)]

    def expect(self, scope, faulty, is_of_view=False):
        """Notes the points at which an op faults."""
        for at, launch in enumerate(self.launches):
            if threads := set(scope.own.numbers[faulty & (scope.launch == at)]):
                launch.faults.append(Fault(len(threads), is_of_view))

    def choose_miss(self, is_bad, kind):
        """What to add to an offset that fits, and to a size that fits."""
        if not is_bad:
            return 0, 0
        far = self.random.choice(FAR) if kind.bits == 64 else least(kind)
        return self.random.choice([(0, -1)] * 5 + [(-1, 0)] * 4 + [(1, 0), (far, 0)])

    def choose_index(self, scope, limit):
        """A value whose numbers in each launch are within `limit` of each other."""
        value = self.widen(self.expression(scope))
        room = limit - self.span(scope, scope.own)
        if room > 1 and self.chance(0.4):
            # The extremes of this sum are mostly those of a single thread.
            value = self.compact(scope, value, room)
            value = self.op(scope, self.word("addi addi subi"), value, scope.own)
        return self.compact(scope, value, limit)

    def fit(self, scope, bad, limit):
        """Makes an index, for an axis of up to about `limit` elements."""
        if self.chance(0.08):
            return self.fit_data(scope, bad, limit)
        value = self.choose_index(scope, limit)
        ways = [self.fit_size] * 4 + [self.fit_offset] * 2
        ways += [self.fit_wrapping, self.fit_product, self.fit_from_end]
        axis = self.random.choice(ways)(scope, value, bad, limit)
        axis.index = self.cast(axis.index, INDEX)
        for at, is_bad in enumerate(bad):
            is_reached = (scope.launch == at).any()
            if self.chance(0.04 if is_bad else 0 if is_reached else 0.7):
                axis.sizes[at] = 0
        return axis

    def fit_size(self, scope, value, bad, limit):
        """Adds at most a constant, so the guards alone keep the index in range."""
        ranges = self.ranges(scope, value)
        lows = [low for (low, _), no in zip(ranges, bad, strict=True) if not no]
        start = min(lows, default=ranges[0][0] + self.random.randint(0, 1))
        start = 0 if 0 <= start < 8 and self.chance(0.5) else start
        if any(not -4 < low - start <= high - start < limit for low, high in ranges):
            return self.fit_offset(scope, value, bad, limit)
        sizes = [
            max(high - start + 1 - (is_bad and low >= start), 0)
            for (low, high), is_bad in zip(ranges, bad, strict=True)
        ]
        index = self.op(scope, "subi", value, start) if start else value
        is_signed = self.chance(0.8)
        return Axis(self.cast(index, INDEX, is_signed), sizes)

    def fit_offset(self, scope, value, bad, limit):
        value = self.cast(value, INDEX) if self.chance(0.4) else value
        offsets, sizes = [], []
        for (low, high), is_bad in zip(self.ranges(scope, value), bad, strict=True):
            offset, size = self.choose_miss(is_bad, value.kind)
            offsets.append(offset - low)
            sizes.append(size + high - low + 1)
        return Axis(self.shift(scope, value, offsets), sizes)

    def fit_wrapping(self, scope, value, bad, limit):
        """Passes through a narrow type. The index is bad only because that wraps."""
        span, signed = self.span(scope, value), self.chance(0.6)
        narrow = self.random.choice([I32] * 3 + [I16] + [I8] * (span < 256))
        bottom = least(narrow) if signed else 0
        top, is_high = bottom + (1 << narrow.bits) - 1, self.chance(0.6)
        lifts, offsets, sizes = [], [], []
        for (low, high), is_bad in zip(self.ranges(scope, value), bad, strict=True):
            lifts.append(top - high + is_bad if is_high else bottom - low - is_bad)
            offsets.append(-low - lifts[-1])
            sizes.append(high - low + 1)
        value = self.cast(value, self.random.choice([narrow, narrow, I64]))
        value = self.cast(self.shift(scope, value, lifts), narrow)
        value = self.cast(value, self.random.choice([I64, INDEX]), signed)
        return Axis(self.shift(scope, value, offsets), sizes)

    def fit_product(self, scope, value, bad, limit):
        """Divides a product by its factor. It is bad only because the product wraps."""
        ranges = self.ranges(scope, value)
        highs = [high - low for low, high in ranges]
        if min(highs) < 2:
            return self.fit_offset(scope, value, bad, limit)
        value = self.shift(scope, value, [-low for low, _ in ranges])
        kind = self.random.choice([I32, I32, I64])
        pairs = zip(highs, bad, strict=True)
        factors = [greatest(kind) // high + is_bad for high, is_bad in pairs]
        factor = self.given(scope, factors, kind)
        product = self.op(scope, "muli", self.cast(value, kind), factor)
        product = self.cast(product, self.random.choice([kind, I64]))
        index = self.op(scope, "floordivsi", product, factor)
        return Axis(index, [high + 1 for high in highs])

    def fit_from_end(self, scope, value, bad, limit):
        form = self.word("negative both both minus_one positive")
        offsets, sizes = [], []
        for (low, high), is_bad in zip(self.ranges(scope, value), bad, strict=True):
            span = high - low + 1
            first, size = {
                "negative": (-span, span),
                "both": (-((span + 1) // 2), (span + 1) // 2),
                "minus_one": (-1, max(span - 1, 1)),
                "positive": (0, span),
            }[form]
            offset, change = self.choose_miss(is_bad, value.kind)
            if offset == (1 if form in ("negative", "both") else -1):
                # The index would only move towards the other end.
                offset, change = 0, -1
            offsets.append(first - low + offset)
            sizes.append(size + change)
        return Axis(self.shift(scope, value, offsets), sizes, from_end=True)

    def fit_data(self, scope, bad, limit):
        """Loads each thread's index, so that nothing but data tells launches apart."""
        kind, from_end = self.random.choice([I32, I64]), self.chance(0.4)
        size = self.random.randint(1, min(limit, 50))
        first, seed = -size * from_end, self.random.getrandbits(32)
        name = self.parameter(text := f"memref<?x{kind.text}>")
        numbers = exact(np.zeros(len(scope), int))
        for at, launch in enumerate(self.launches):
            choices = [first, size - 1, 0, -from_end, *range(first, size, 3)]
            table = np.random.default_rng(seed).choice(choices, launch.total)
            owners = scope.own.numbers[scope.launch == at].astype(int)
            if bad[at]:
                far = [one for one in FAR if kind == I64 or abs(one) == 2**31]
                misses = [size, first - 1] * 3 + [self.random.choice(far)] * 2
                victim = self.random.choice([owners[0], owners[-1], *owners[::97]])
                table[victim] = wrap(self.random.choice(misses), kind)
            launch.arguments[name] = Buffer(table.astype(kind.dtype), "dense", False, 0)
            numbers[scope.launch == at] = exact(table[owners])
        load = f"memref.load {name}[{self.cast(scope.own, INDEX)}] : {text}"
        index = self.cast(self.define(load, kind, numbers, False), INDEX)
        return Axis(index, [size] * len(bad), from_end)

    def fit_static(self, scope, bad, limit, size=None):
        """Makes an index for an axis that has the same size in all launches."""
        value = self.choose_index(scope, limit)
        value = self.cast(value, INDEX) if self.chance(0.4) else value
        span, from_end = self.span(scope, value), self.chance(0.15)
        size = size or ((span + 1) // 2 if from_end else span)
        offsets = []
        for (low, high), is_bad in zip(self.ranges(scope, value), bad, strict=True):
            offset = sum(self.choose_miss(is_bad, value.kind))
            if is_bad and self.chance(0.5) and offset == -1:
                offset = 1
            offsets.append(
                offset + (size - 1 - high if offset > 0 else -size * from_end - low)
            )
        index = self.cast(self.shift(scope, value, offsets), INDEX)
        return Axis(index, [size] * len(bad), from_end)

    def count_from_end(self, scope, index, size):
        is_negative = (-size.numbers <= index.numbers) & (index.numbers < 0)
        numbers = np.where(is_negative, index.numbers + size.numbers, index.numbers)
        return self.define(
            f"sarek.from_end {index}, {size}", INDEX, numbers, index.uniform
        )
