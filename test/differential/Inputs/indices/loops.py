"""Writes loops, whose counters and carried values become indices."""

from dataclasses import replace

import numpy as np
from kinds import I32, I64, INDEX

from .branches import Branches
from .points import Value, evaluate, greatest, relate, unsigned, wrap

MOST_TRIPS = 70
MOST_POINTS = 30_000
UPDATES = "addi addi addi subi subi muli xori ori andi shli shrsi minsi maxsi remsi"


def run_loop(starts, goes_on, advance):
    """Runs a loop at every point. Gives None if that takes too long.

    Otherwise it gives the points that test the condition and those that run the body,
    each as rows and carried numbers, and the numbers that the loop ends with.
    """
    rows, state = np.arange(len(starts[0])), starts
    tests, trips, ends = [], [], [start.copy() for start in starts]
    while len(tests) < MOST_TRIPS:
        tests.append([rows, *state])
        for end, numbers in zip(ends, state, strict=True):
            end[rows] = numbers
        stays = goes_on(rows, state)
        rows, state = rows[stays], [numbers[stays] for numbers in state]
        trips.append([rows, *state])
        if sum(len(trip[0]) for trip in trips) > MOST_POINTS:
            break
        if len(rows) == 0:
            joined = (zip(*one, strict=True) for one in (tests, trips))
            return *([np.concatenate(part) for part in one] for one in joined), ends
        state = advance(rows, state)
    return None


def list_names(values):
    return ", ".join(map(str, values))


def list_types(values):
    return ", ".join(value.kind.text for value in values)


def list_operands(values):
    return f"{list_names(values)} : {list_types(values)}"


def list_starts(values, recurrences):
    pairs = zip(values, recurrences, strict=True)
    return ", ".join(f"{value} = {start}" for value, (start, _) in pairs)


class Loops(Branches):
    def offer(self, scope):
        nested = [self.counted_loop] * 5 + [self.open_loop] * 3 + [self.grid_stride]
        return super().offer(scope) + self.weigh(scope, nested)

    def grid_stride(self, scope):
        """All threads share the elements of an array."""
        bad = self.open_site(scope)
        totals = [launch.total for launch in self.launches]
        share = self.random.choice([0, 0.5, 1, 1.01, 2, 2.7])
        array = self.declare([[int(share * total) for total in totals]])
        end = self.limit(scope, array, bad, self.usual)
        step = self.given(scope, totals, self.usual)

        def fill(inner):
            self.touch(inner, array, [self.cast(inner.values[-1], INDEX)])

        self.write_for(scope, scope.own, end, step, fill)

    def choose_recurrence(self, scope, counter):
        """Gives the start of a carried value, and the ops that update it.

        An op's operand is a number, a value from outside, or None for the counter.
        """
        kind = self.choose_kind()
        start = self.cast(self.expression(scope), kind)
        if self.chance(0.4):
            start = self.operand(scope, self.vary(self.random.randint(0, 3)), kind)
        updates = []
        for _ in range(self.random.choice([1, 1, 1, 2])):
            name, number = self.word(UPDATES), self.random.choice([1, 1, 2, 3, 7, 16])
            if name == "remsi" or self.chance(0.4):
                updates.append((name, self.constant(scope, number, kind)))
            elif kind == counter.kind and self.chance(0.4):
                updates.append((name, None))
            elif self.chance(0.5):
                number = self.random.choice([number, number, -number, 2**28, 2**30])
                updates.append((name, self.given(scope, self.vary(number), kind)))
            else:
                updates.append((name, self.cast(self.pick(scope, recent=0), kind)))
        return start, updates

    def advance(self, recurrences, rows, state):
        """The first recurrence is the counter's. Where `updates` is None, the value
        is the one that its predecessor had on the previous trip."""
        following = []
        for at, (start, updates) in enumerate(recurrences):
            numbers = state[at - 1 if updates is None else at]
            for name, operand in updates or []:
                other = state[0] if operand is None else operand.numbers[rows]
                numbers = evaluate(name, numbers, other, start.kind)
            following.append(numbers)
        return following

    def write_advance(self, scope, recurrences, rows, values):
        following = []
        for at, (_, updates) in enumerate(recurrences):
            value = values[at - 1 if updates is None else at]
            for name, operand in updates or []:
                other = values[0] if operand is None else operand.take(rows)
                value = self.op(scope, name, value, other)
            following.append(value)
        return following

    def choose_carried(self, scope, counter):
        count = self.random.choice([0, 0, 1, 1, 1, 2])
        carried = [self.choose_recurrence(scope, counter) for _ in range(count)]
        if carried and self.chance(0.2):
            carried.append((carried[-1][0], None))
        return carried

    def bind(self, recurrences, state, uniform):
        """Names the counter and the carried values."""
        return [
            Value(self.name(), start.kind, numbers, uniform and at == 0)
            for at, ((start, _), numbers) in enumerate(
                zip(recurrences, state, strict=True)
            )
        ]

    def expose(self, scope, values):
        scope.values += self.random.sample(values, len(values))

    def counted_loop(self, scope):
        kind, uniform = self.random.choice([self.usual, I32, I64]), self.chance(0.6)
        form = self.word("plain plain plain value value window top")
        trips = self.random.choice([1, 2, 3, 4, 5, 9, 17, 40])
        step = self.random.choice([1, 1, 1, 2, 3, 4, 7])
        if form == "plain" and self.chance(0.1):
            step = 2 ** self.random.choice([26, 28, 29, 30])
        begin = self.operand(scope, self.vary(self.random.choice([0, 0, 1, -2])), kind)
        if form != "plain":
            value = self.widen(self.expression(scope, uniform))
            value = self.cast(self.compact(scope, value, step * trips + 1), kind)
            ranges = self.ranges(scope, value)
        length = step * trips - self.random.randrange(step)
        if form == "plain":
            end = self.given(scope, self.vary(min(length, greatest(kind) - 2)), kind)
        elif form == "window":
            begin, end = value, self.op(scope, "addi", value, self.vary(length))
        elif form == "top":
            # The counter would wrap on its way past the end.
            top = self.random.choice([2**31 - 1, greatest(kind)])
            begin = self.shift(scope, value, [top - 1 - high for _, high in ranges])
            end = self.given(scope, [top] * len(ranges), kind)
        elif self.chance(0.5):
            begin, end = value, self.given(scope, [r[1] + 1 for r in ranges], kind)
        else:
            begin, end = self.given(scope, [r[0] for r in ranges], kind), value
        steps = self.vary(step) if self.chance(0.3) else step
        step = self.operand(scope, steps, kind)
        if len(scope) == 0 or step.numbers.max() <= 0:
            step = self.constant(scope, 1, kind)
        carried = self.choose_carried(scope, begin)
        self.write_for(scope, begin, end, step, self.body, carried)

    def write_for(self, scope, begin, end, step, fill, carried=()):
        recurrences, kind = [(begin, []), *carried], begin.kind
        is_unsigned = self.chance(0.08) and all(step.numbers > 0)
        first, last = (
            unsigned(one.numbers, kind) if is_unsigned else one.numbers
            for one in (begin, end)
        )

        # The last of the carried numbers is the counter, which never wraps.
        def advance(rows, state):
            _, *others = self.advance(recurrences, rows, state)
            counter = state[-1] + step.numbers[rows]
            return [wrap(counter, kind), *others, counter]

        def goes_on(rows, state):
            return (state[-1] < last[rows]) & (step.numbers[rows] > 0)

        starts = [start.numbers for start, _ in recurrences]
        if not (walk := run_loop([*starts, first], goes_on, advance)):
            return
        _, (rows, *state, _), (_, *ends, _) = walk
        uniform = begin.uniform and end.uniform and step.uniform
        values = self.bind(recurrences, state, uniform)
        results = self.bind(carried, ends, False)
        head = f"scf.for {'unsigned ' * is_unsigned}{values[0]} = {begin} to {end}"
        head += f" step {step}"
        if carried:
            head = f"{list_names(results)} = {head} iter_args"
            head += f"({list_starts(values[1:], carried)}) -> ({list_types(results)})"
        self.lines.append(head + f" : {kind.text}" * (kind != INDEX) + " {")
        inner = scope.enter(rows, uniform)
        self.expose(inner, values)
        fill(inner)
        if carried:
            _, *following = self.write_advance(inner, recurrences, rows, values)
            self.lines.append(f"scf.yield {list_operands(following)}")
        self.lines.append(self.random.choice(["}"] * 5 + ["} {sarek.unroll = 2}"]))
        self.conclude(scope, results)

    def conclude(self, scope, results):
        self.expose(scope, results)
        for result in results:
            self.record(scope, result)

    def choose_counter(self, scope):
        """Gives the recurrence of a loop's counter, and the relation and the bound
        that keep the loop going."""
        start = self.widen(self.expression(scope, uniform=self.chance(0.5)))
        form = self.word("up up down down double halve")
        step = self.random.choice([1, 1, 2, 3, 5])
        if form in ("double", "halve"):
            start = self.compact(scope, start, 3000)
            lows = [low for low, _ in self.ranges(scope, start)]
            start = self.shift(scope, start, [1 - low for low in lows])
        else:
            start = self.compact(scope, start, step * self.random.choice([3, 9, 30]))
        ranges, more = self.ranges(scope, start), self.random.choice([0, 1, 2, 6])
        if form == "up":
            name, relations = "addi", "slt slt sle ult ule" + " ne" * (step == 1)
            bounds = [high + more for _, high in ranges]
        elif form == "down":
            name, relations = "subi", "sgt sgt sge ugt" + " ne" * (step == 1)
            bounds = [low - more for low, _ in ranges]
        elif form == "double":
            name, step = self.random.choice([("shli", 1), ("muli", 2), ("muli", 3)])
            relations = "slt sle ult"
            bounds = self.vary(self.random.choice([16, 100, 4096, 2**29, 2**30]))
        else:
            name, step = self.random.choice([("shrui", 1), ("shrsi", 2), ("divsi", 2)])
            relations, bounds = "sgt ugt ne", 0
        updates = [(name, self.constant(scope, step, start.kind))]
        bound = self.operand(scope, bounds, start.kind)
        return (start, updates), self.word(relations), bound

    def open_loop(self, scope):
        """Writes an `scf.while`, or a `sarek.loop` that a `break` leaves."""
        counter, relation, bound = self.choose_counter(scope)
        recurrences = [counter, *self.choose_carried(scope, counter[0])]
        walk = run_loop(
            [start.numbers for start, _ in recurrences],
            lambda rows, at: relate(relation, at[0], bound.numbers[rows], bound.kind),
            lambda rows, state: self.advance(recurrences, rows, state),
        )
        if not walk:
            return
        (tested, *before), (rows, *state), ends = walk
        is_while = self.chance(0.7)
        uniform = counter[0].uniform and is_while
        results = self.bind(recurrences, ends, uniform)
        values, types = self.bind(recurrences, before, uniform), list_types(results)
        self.lines.append(
            f"{list_names(results)} = {'scf.while' if is_while else 'sarek.loop'} "
            f"({list_starts(values, recurrences)}) : ({types}) -> ({types}) {{"
        )
        inner = scope.enter(tested, uniform)
        self.expose(inner, values)
        if self.chance(0.25):
            self.body(inner)
        stays = self.compare(inner, relation, values[0], bound.take(tested))
        operands = list_operands(values)
        if is_while:
            values = self.bind(recurrences, state, uniform)
            arguments = ", ".join(f"{value}: {value.kind.text}" for value in values)
            self.lines.append(f"scf.condition({stays}) {operands}")
            self.lines.append(f"}} do {{ ^bb0({arguments}):")
        else:
            done = self.negate(stays)
            self.lines.append(f"scf.if {done} {{ sarek.break {operands} }}")
            pairs = zip(values, state, strict=True)
            values = [replace(value, numbers=numbers) for value, numbers in pairs]
        inner = scope.enter(rows, uniform)
        self.expose(inner, values)
        following = list_operands(self.write_advance(inner, recurrences, rows, values))
        if not is_while and self.chance(0.4):
            self.exit(inner, f"sarek.continue {following}")
        self.body(inner)
        closing = "scf.yield" if is_while else "sarek.continue"
        self.lines += [f"{closing} {following}", "}"]
        self.conclude(scope, results)
