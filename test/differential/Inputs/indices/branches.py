"""Writes the guards and early exits that bound an index."""

import numpy as np
from kinds import BOOL, INDEX

from .accesses import LIMITS, Accesses
from .points import Value


class Branches(Accesses):
    def __init__(self, seed, abilities):
        super().__init__(seed, abilities)
        self.may_return = self.chance(0.4)

    def offer(self, scope):
        nested = [self.guard] * 6
        nested += [self.ordered, self.within_size, self.nonzero, self.choice, self.flag]
        own = self.weigh(scope, nested)
        own += [self.leave] * 12 * (scope.depth == 0 and self.may_return)
        return super().offer(scope) + own

    def weigh(self, scope, nested):
        """Statements that hold others get rarer with depth."""
        if scope.depth < 2:
            return nested * (2 - scope.depth)
        return nested[:1] * (scope.depth == 2)

    def body(self, scope):
        self.statement(scope)
        if self.sites > 0 and self.chance(0.5):
            self.statement(scope)

    def condition(self, scope):
        """Bounds a value, which becomes the latest of the scope."""
        value = self.expression(scope, uniform=self.chance(0.12))
        focus = value
        if self.chance(0.2):
            # The guard may say little of the value that it is computed from.
            steps = [self.with_number, self.with_value, self.convert, self.near_edge]
            value = self.random.choice(steps)(scope, focus, focus.uniform)
        form = self.word("one one one one between between both either value")
        if form == "between":
            low = self.bound(scope, value, self.word("sge sgt uge ne"))
            high = self.bound(scope, value, self.word("slt sle ult ne"))
            if self.chance(0.3):
                outside = self.join("ori", self.negate(low), self.negate(high))
                condition = self.negate(outside)
            else:
                condition = self.join("andi", low, high)
        elif form == "value":
            relation = self.word("slt sle sgt sge ult ule ugt uge ne eq")
            other = self.pick(scope, recent=0)
            condition = self.compare(scope, relation, value, other)
        else:
            condition = self.bound(scope, value)
        if form in ("both", "either"):
            other = value if self.chance(0.3) else self.pick(scope, recent=0)
            scope.values.append(other)
            name = "andi" if form == "both" else "ori"
            condition = self.join(name, condition, self.bound(scope, other))
        scope.values.append(focus)
        is_rare = 4 * condition.numbers.sum() < len(scope)
        return self.negate(condition) if is_rare and self.chance(0.7) else condition

    def branch(self, scope, condition, fill, other=None):
        """`fill` writes what runs if the condition holds, which may be either arm."""
        arms = [(fill, condition.numbers), (other, ~condition.numbers)]
        if self.chance(0.25):
            condition = self.negate(condition)
            arms.reverse()
        self.lines.append(f"scf.if {condition} {{")
        for (write, rows), closing in zip(arms, ["} else {", "}"], strict=True):
            if write:
                write(scope.enter(rows, condition.uniform))
            self.lines.append(closing)

    def guard(self, scope):
        other = self.body if self.chance(0.25) else None
        self.branch(scope, self.condition(scope), self.body, other)

    def flag(self, scope):
        """The guard is a flag that a loop of no trips or two has set."""
        other, condition = self.condition(scope), self.condition(scope)
        start = self.random.choice([self.truth(other, False), other, condition])
        trips = [self.random.choice([0, 2, 2]) for _ in self.launches]
        begin, step = (self.constant(scope, number, INDEX) for number in (0, 1))
        end, old = self.given(scope, trips, INDEX), self.name()
        name = self.emit(
            f"scf.for {self.name()} = {begin} to {end} step {step} "
            f"iter_args({old} = {start}) -> i1 {{"
        )
        if self.chance(0.3):
            condition = self.join(self.word("andi ori"), condition, other)
        carried = Value(old, BOOL, start.numbers, False)
        new = self.join(self.word("andi ori ori"), carried, condition)
        self.lines += [f"scf.yield {new} : i1", "}"]
        numbers = np.where(end.numbers > 0, new.numbers, start.numbers)
        self.branch(scope, Value(name, BOOL, numbers, False), self.body)

    def leave(self, scope):
        self.exit(scope, "sarek.return")

    def exit(self, scope, text):
        stays = self.condition(scope)
        self.lines.append(f"scf.if {self.negate(stays)} {{ {text} }}")
        scope.keep(stays.numbers, stays.uniform)

    def choice(self, scope):
        """Each arm yields a value, as in `i - 1 if i > 0 else 0`."""
        condition, kind = self.condition(scope), scope.values[-1].kind
        name = self.emit(f"scf.if {condition} -> {kind.text} {{")
        numbers = scope.own.numbers.copy()
        for rows, end in (condition.numbers, "} else {"), (~condition.numbers, "}"):
            value = self.cast(self.expression(scope.enter(rows, False)), kind)
            numbers[rows] = value.numbers
            self.lines += [f"scf.yield {value} : {kind.text}", end]
        scope.values.append(Value(name, kind, numbers, False))
        self.statement(scope)

    def ordered(self, scope):
        """A difference that only a relation between its operands keeps positive."""
        small = self.widen(self.expression(scope))
        large = self.cast(self.pick(scope, recent=0), small.kind)
        if self.chance(0.5):
            large = self.given(scope, self.choose_bounds(scope, small), small.kind)
        condition = self.compare(scope, self.word("sle slt ule ult"), small, large)
        scope.values += [large, small]

        def fill(inner):
            inner.values.append(self.op(inner, "subi", *inner.values[-2:]))
            self.body(inner)

        self.branch(scope, condition, fill)

    def nonzero(self, scope):
        """A division under a guard, which misses the zero in a launch that faults."""
        bad = self.open_site(scope)
        value = self.expression(scope)
        value = self.op(scope, "subi", value, self.choose_bounds(scope, value))
        relation = self.word("ne ne sgt slt")
        miss = 1 if relation == "slt" else -1
        condition = self.compare(scope, relation, value, [miss * one for one in bad])
        scope.values.append(value)
        self.branch(scope, condition, lambda at: self.divide(at, at.values[-1]))

    def limit(self, scope, array, bad, kind):
        """The array's size, or one more in a launch that faults."""
        size = self.cast(self.dim(scope, array), kind)
        return self.shift(scope, size, [int(one) for one in bad])

    def within_size(self, scope):
        """The usual guard, `0 <= i < len(x)`."""
        bad = self.open_site(scope)
        value = self.choose_index(scope, LIMITS[1])
        below = self.random.choice([0, 0, 1, 2])
        lows = [low + below for low, _ in self.ranges(scope, value)]
        value = self.shift(scope, value, [-low for low in lows])
        share = self.random.choice([1, 0.9, 0.6, 0])
        sizes = [max(one, 0) for one in self.choose_bounds(scope, value, share)]
        array = self.declare([sizes])
        limit = self.limit(scope, array, bad, value.kind)
        if self.chance(0.4):
            condition = self.compare(scope, "ult", value, limit)
        else:
            condition = self.compare(scope, "slt", value, limit)
            if below:
                start = self.compare(scope, "sge", value, 0)
                condition = self.join("andi", start, condition)
        scope.values.append(value)

        def fill(inner):
            self.touch(inner, array, [self.cast(inner.values[-1], INDEX)])
            if self.sites > 0 and self.chance(0.3):
                self.statement(inner)

        self.branch(scope, condition, fill)
