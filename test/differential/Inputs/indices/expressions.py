"""Writes integer arithmetic and conditions, and follows their values."""

import math
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from kinds import BOOL, I8, I16, I32, I64, INDEX
from source import Statement, Writer

from .launches import make_launches
from .points import (
    DIVISIONS,
    OPS,
    Scope,
    Value,
    evaluate,
    exact,
    least,
    relate,
    unsigned,
    wrap,
)

OUT = "memref<?x?xi64>"
KINDS = [I32] * 4 + [I64] * 3 + [INDEX] * 3 + [I8, I16]
IDS = "global_id global_id global_id thread_id thread_id block_id block_dim grid_dim"
MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}


class Expressions(Writer):
    def __init__(self, seed, abilities):
        super().__init__(seed, abilities)
        self.launches = make_launches(seed)
        self.block, self.threads = self.launches[0].block, self.launches[0].threads
        self.parameters = {"%out": OUT}
        self.slots = 0
        # Most kernels compute in one type, as real ones do.
        self.usual = self.random.choice([I32, I64, INDEX])

    @contextmanager
    def grouping(self):
        """Makes a statement, which the shrinker may leave out."""
        self.lines.append(statement := Statement())
        with self.writing(statement.lines):
            yield

    def define(self, text, kind, numbers, uniform):
        """Writes an op without effects, which the shrinker drops if it is unused."""
        with self.grouping():
            return Value(self.emit(text), kind, numbers, uniform)

    def choose_kind(self):
        return self.usual if self.chance(0.6) else self.random.choice(KINDS)

    def spread(self, scope, numbers):
        """Gives each point the number of its launch."""
        return np.array(numbers, object)[scope.launch]

    def split(self, scope, value):
        """The numbers of a value in each launch."""
        return [value.numbers[scope.launch == at] for at in range(len(self.launches))]

    def ranges(self, scope, value):
        """The least and greatest number in each launch; zeros if it has no points."""
        parts = self.split(scope, value)
        return [(min(part, default=0), max(part, default=0)) for part in parts]

    def span(self, scope, value):
        return max(high - low + 1 for low, high in self.ranges(scope, value))

    def vary(self, number):
        """A number for each launch, which is near this one."""
        change = self.random.choice([0, 1, 1, 2, -1])
        return [number + change * launch.variation for launch in self.launches]

    def constant(self, scope, number, kind):
        number = wrap(number, kind)
        numbers = np.full(len(scope), number, object)
        return self.define(
            f"arith.constant {number} : {kind.text}", kind, numbers, True
        )

    def parameter(self, text):
        name = f"%p{len(self.parameters)}"
        self.parameters[name] = text
        for launch in self.launches:
            launch.arguments[name] = None
        return name

    def given(self, scope, numbers, kind):
        """A constant or an argument, with one number for each launch."""
        numbers = [wrap(int(number), kind) for number in numbers]
        if len(set(numbers)) == 1 and self.chance(0.5):
            return self.constant(scope, numbers[0], kind)
        name = self.parameter(kind.text)
        for launch, number in zip(self.launches, numbers, strict=True):
            launch.arguments[name] = number
        return Value(name, kind, self.spread(scope, numbers), True)

    def operand(self, scope, b, kind):
        """Makes a value of a number, or of a list with a number for each launch."""
        if isinstance(b, Value):
            return self.cast(b, kind)
        return (self.given if isinstance(b, list) else self.constant)(scope, b, kind)

    def op(self, scope, name, a, b):
        b = self.operand(scope, b, a.kind)
        numbers = evaluate(name, a.numbers, b.numbers, a.kind)
        if name in ("addi", "muli", "andi", "minsi", "maxsi") and self.chance(0.3):
            a, b = b, a
        text = f"arith.{name} {a}, {b} : {a.kind.text}"
        return self.define(text, a.kind, numbers, a.uniform and b.uniform)

    def shift(self, scope, value, offsets):
        """Adds each launch's offset."""
        if not any(offsets):
            return value
        if self.chance(0.3):
            return self.op(scope, "subi", value, [-offset for offset in offsets])
        return self.op(scope, "addi", value, offsets)

    def cast(self, value, kind, signed=True):
        if value.kind == kind:
            return value
        if INDEX in (value.kind, kind):
            name = "index_cast" if signed else "index_castui"
        elif kind.bits < value.kind.bits:
            name = "trunci"
        else:
            name = "extsi" if signed else "extui"
        numbers = value.numbers if signed else unsigned(value.numbers, value.kind)
        text = f"arith.{name} {value} : {value.kind.text} to {kind.text}"
        return self.define(text, kind, wrap(numbers, kind), value.uniform)

    def widen(self, value):
        if value.kind.bits >= 32:
            return value
        return self.cast(value, self.usual, self.chance(0.5))

    def compare(self, scope, relation, a, b):
        b = self.operand(scope, b, a.kind)
        holds = relate(relation, a.numbers, b.numbers, a.kind)
        if self.chance(0.3):
            a, b, relation = b, a, relation[:-2] + MIRRORED[relation[-2:]]
        text = f"arith.cmpi {relation}, {a}, {b} : {a.kind.text}"
        return self.define(text, BOOL, holds, a.uniform and b.uniform)

    def join(self, name, a, b):
        if name != "xori" and self.chance(0.25):
            return self.short_circuit(name == "ori", a, b)
        holds = OPS[name](a.numbers, b.numbers)
        text = f"arith.{name} {a}, {b} : i1"
        return self.define(text, BOOL, holds, a.uniform and b.uniform)

    def short_circuit(self, is_or, a, b):
        """Spells `and` or `or` as a choice, as a front end does."""
        decided = self.truth(a, is_or)
        return self.select(a, decided, b) if is_or else self.select(a, b, decided)

    def truth(self, like, holds):
        numbers = np.full(len(like.numbers), holds)
        return self.define(f"arith.constant {str(holds).lower()}", BOOL, numbers, True)

    def negate(self, condition):
        return self.join("xori", condition, self.truth(condition, True))

    def select(self, condition, a, b):
        return self.define(
            f"arith.select {condition}, {a}, {b} : {a.kind.text}",
            a.kind,
            np.where(condition.numbers, a.numbers, b.numbers),
            condition.uniform and a.uniform and b.uniform,
        )

    def identify(self, scope, name, axis, kind=None):
        """Reads an id, or a size of the launch."""
        kind, at = kind or self.usual, "xyz".index(axis)
        grid = [launch.grid for launch in self.launches]
        blocks = self.spread(scope, [one[at] for one in grid])
        below = self.spread(scope, [math.prod(one[:at]) for one in grid])
        block = scope.own.numbers // self.threads // below % blocks
        thread = scope.linear.numbers // math.prod(self.block[:at]) % self.block[at]
        numbers = {
            "thread_id": thread,
            "block_id": block,
            "global_id": block * self.block[at] + thread,
            "block_dim": 0 * thread + self.block[at],
            "grid_dim": blocks,
        }[name]
        own = I32 if kind.bits <= 32 or self.chance(0.2) else INDEX
        text = f"sarek.{name} {axis}" + " : i32" * (own == I32)
        uniform = name not in ("thread_id", "global_id")
        return self.cast(self.define(text, own, numbers, uniform), kind)

    def linearize(self, scope, ids, sizes):
        value = self.identify(scope, ids, "z")
        for axis in "yx":
            value = self.op(scope, "muli", value, self.identify(scope, sizes, axis))
            value = self.op(scope, "addi", value, self.identify(scope, ids, axis))
        return value

    def open_scope(self):
        totals = [launch.total for launch in self.launches]
        numbers = exact(np.concatenate([np.arange(total) for total in totals]))
        own = Value("", self.usual, numbers, False)
        linear = replace(own, numbers=numbers % self.threads)
        scope = Scope(np.repeat(range(len(totals)), totals), own, linear, [])
        scope.linear = self.linearize(scope, "thread_id", "block_dim")
        block = self.linearize(scope, "block_id", "grid_dim")
        first = self.op(scope, "muli", block, self.threads)
        scope.own = self.op(scope, "addi", first, scope.linear)
        return scope

    def record(self, scope, value, mixes=False):
        """Stores a value to a row of `%out`, or mixes it in where a loop may repeat."""
        if value.kind.bits == 64 and self.chance(0.15):
            # Only the low word of what leads here is needed.
            value = self.cast(value, I32)
        value = self.cast(value, I64, self.chance(0.8))
        row = self.constant(scope, self.slots, INDEX)
        cell = f"%out[{row}, {self.cast(scope.own, INDEX)}] : {OUT}"
        self.slots += 1
        if mixes or scope.depth > 0 and self.chance(0.7):
            old = replace(value, name=self.emit(f"memref.load {cell}"))
            value = self.op(scope, "addi", self.op(scope, "muli", old, 31), value)
        self.lines.append(f"memref.store {value}, {cell}")

    def leaf(self, scope, uniform=False):
        if uniform and self.chance(0.5):
            numbers = self.vary(self.random.randint(-3, 40))
            return self.given(scope, numbers, self.choose_kind())
        if not uniform and self.chance(0.4):
            return self.random.choice([scope.own] * 4 + [scope.linear])
        if not uniform and self.chance(0.05):
            lane = scope.linear.numbers % 32
            name, numbers = self.random.choice(
                [("lane_id", lane), ("warp_id", scope.linear.numbers // 32)]
            )
            if self.has_warps():
                return self.define(f"sarek.{name} : i32", I32, numbers, False)
        name = self.word("block_id block_id block_dim grid_dim" if uniform else IDS)
        grid = self.launches[0].grid
        axes = [a for at, a in enumerate("xyz") if grid[at] * self.block[at] > 1]
        axis = self.random.choice(["x", *axes])
        return self.identify(scope, name, axis, self.choose_kind())

    def has_warps(self):
        whole = self.threads % 32 == 0
        return {"all": True, "whole": whole, "none": False}[self.abilities.warps]

    def pick(self, scope, uniform=False, recent=0.6):
        """Prefers the latest value, which a guard or a loop has just bounded."""
        pool = [value for value in scope.values if value.uniform or not uniform]
        if pool and self.chance(recent):
            return pool[-1]
        if pool and self.chance(0.5):
            return self.random.choice(pool[-4:])
        return self.leaf(scope, uniform)

    def expression(self, scope, uniform=False):
        """Mostly a short one, whose range an interval can give exactly."""
        value = self.pick(scope, uniform)
        steps = [self.with_number] * 4 + [self.with_value] * 3 + [self.nest] * 3
        steps += [self.near_edge] * 3 + [self.convert, self.choose]
        rare = [self.absolute, self.absolute, self.remainder, self.remainder]
        steps.append(self.random.choice([*rare, self.count_bits]))
        for _ in range(self.random.choice([0, 0, 1, 1, 1, 2, 2, 3, 5])):
            value = self.random.choice(steps)(scope, value, uniform)
        return value

    def apply(self, scope, name, a, b):
        """Adds instead, where a division would fault or be unspecified."""
        b = self.operand(scope, b, a.kind)
        overflows = (a.numbers == least(a.kind)) & (b.numbers == -1)
        is_undefined = name in DIVISIONS and (overflows | (b.numbers == 0)).any()
        return self.op(scope, "addi" if is_undefined else name, a, b)

    def choose_op(self):
        return self.random.choice([*OPS, *DIVISIONS, *["addi", "subi", "muli"] * 2])

    def with_number(self, scope, value, uniform):
        name = self.choose_op()
        if name.startswith("sh"):
            number = self.random.choice([1, 1, 2, 3, 5, 16, 24, 31, 32, 33, 63])
        elif self.chance(0.15):
            number = self.random.choice([I32, value.kind]).choose_bits(self.random)
        else:
            number = self.random.choice([1, 2, 3, 4, 5, 7, 8, 15, 31, 32, -1, -2, -7])
        other = self.operand(scope, self.vary(number), value.kind)
        a, b = (other, value) if self.chance(0.15) else (value, other)
        return self.apply(scope, name, a, b)

    def with_value(self, scope, value, uniform):
        other = self.pick(scope, uniform, recent=0.1)
        return self.apply(scope, self.choose_op(), value, other)

    def nest(self, scope, value, uniform):
        """Makes a flat index of two, whose extremes few points reach."""
        inner = self.pick(scope, uniform, recent=0)
        widths = [high - low + 1 for low, high in self.ranges(scope, inner)]
        row = self.op(scope, "muli", self.widen(value), widths)
        return self.op(scope, self.word("addi addi subi"), row, inner)

    def near_edge(self, scope, value, uniform):
        """Moves an extreme to about where some type wraps, and computes on."""
        bits = self.random.choice([31, 31, 31, 31, 32, 32, 7, 8, 15, 16, 63])
        if value.kind.bits < 64 and self.chance(0.5):
            value = self.cast(value, self.random.choice([I64, INDEX]))
        edge, form = 1 << min(bits, value.kind.bits), self.word("high high low zero by")
        # What one launch proves of the value may be false in the next.
        errors = [self.random.choice([0, 0, 1, 1, 3, None]) for _ in self.launches]
        errors = errors if self.chance(0.5) else [errors[0] or 0] * len(errors)
        numbers = []
        for (low, high), error in zip(self.ranges(scope, value), errors, strict=True):
            if error is None:
                numbers.append(1)
            elif form == "by":
                numbers.append((edge - 1) // max(-low, high, 1) + error)
            elif form == "high":
                numbers.append(edge - 1 - high + error)
            else:
                numbers.append(-edge * (form == "low") - low - error)
        value = self.op(scope, "muli" if form == "by" else "addi", value, numbers)
        after = [self.convert, self.with_number, self.with_value, self.absolute]
        if self.chance(0.8):
            value = self.random.choice(after + [self.hazard] * 2)(scope, value, uniform)
        return value

    def hazard(self, scope, value, uniform):
        """An op whose result in 32 bits differs only for a few operands."""
        name, numbers = self.random.choice(
            [
                (self.word("divsi remsi floordivsi"), [-1, -1, 2, 7]),
                (self.word("divui remui minui maxui"), [3, 2**31 - 1, 2**31, -1]),
                (self.word("minsi maxsi"), [0, 2**31 - 1, -(2**31)]),
                (self.word("shli shrsi shrui"), [0, 1, 31, 32]),
            ]
        )
        number = self.random.choice(numbers)
        return self.apply(scope, name, value, [number] * len(self.launches))

    def remainder(self, scope, value, uniform):
        """Spells it `x - x / y * y`, as a flat index is taken apart."""
        divisor = self.random.choice([2, 3, 7, 16, 40, -3])
        divisor = self.operand(scope, self.vary(divisor), value.kind)
        quotient = self.apply(scope, self.word("divsi floordivsi"), value, divisor)
        return self.op(scope, "subi", value, self.op(scope, "muli", quotient, divisor))

    def count_bits(self, scope, value, uniform):
        value = self.cast(value, I64) if value.kind == INDEX else value
        name, bits = self.word("ctpop ctlz"), value.kind.bits
        numbers = [
            one.bit_count() if name == "ctpop" else bits - one.bit_length()
            for one in unsigned(value.numbers, value.kind)
        ]
        text = f"math.{name} {value} : {value.kind.text}"
        return self.define(text, value.kind, exact(numbers), value.uniform)

    def convert(self, scope, value, uniform):
        for _ in range(self.random.randint(1, 2)):
            value = self.cast(value, self.random.choice(KINDS), self.chance(0.6))
        return value

    def absolute(self, scope, value, uniform):
        if self.chance(0.5):
            value = self.op(scope, "subi", value, self.choose_bounds(scope, value))
        value = self.cast(value, I64) if value.kind == INDEX else value
        numbers = wrap(abs(value.numbers), value.kind)
        text = f"math.absi {value} : {value.kind.text}"
        return self.define(text, value.kind, numbers, value.uniform)

    def choose(self, scope, value, uniform):
        condition = self.bound(scope, value)
        other = self.cast(self.pick(scope, uniform, recent=0.1), value.kind)
        if self.chance(0.5):
            other = self.cast(self.with_number(scope, value, uniform), value.kind)
        return self.select(condition, value, other)

    def choose_bounds(self, scope, value, share=None):
        """For each launch a number that the value takes, with that share below it."""
        share = self.random.random() if share is None else share
        parts = [sorted(set(part)) or [0] for part in self.split(scope, value)]
        return [part[round(share * (len(part) - 1))] for part in parts]

    def bound(self, scope, value, relation=None):
        """A comparison that mostly cuts off a few of the value's numbers."""
        relation = relation or self.word(
            "slt slt slt sle sgt sge sge ult ult ule ugt uge ne ne eq"
        )
        cut = self.random.choice([0, 0.02, 0.1, 0.3]) * self.random.random()
        is_upper = relation[1] == "l" or relation in ("eq", "ne") and self.chance(0.5)
        bounds = self.choose_bounds(scope, value, 1 - cut if is_upper else cut)
        if self.chance(0.25):
            # The guard is on another value than the index, as in `i + 1 < n`.
            offset = self.random.choice([1, 2, -1, -2])
            value = self.op(scope, "addi", value, offset)
            bounds = [bound + offset for bound in bounds]
        return self.compare(scope, relation, value, bounds)

    def compact(self, scope, value, limit):
        """Brings each launch's numbers within `limit` of each other."""
        for form in self.word("shift divide rest mask clamp"), "mask":
            span = self.span(scope, value)
            if span <= limit:
                break
            most = min(limit, 127) if value.kind == I8 else limit
            size = self.random.randint(max(most // 4, 1), most)
            if form == "shift":
                count = min((span // size).bit_length(), value.kind.bits - 1)
                value = self.op(scope, self.word("shrsi shrsi shrui"), value, count)
            elif form == "divide":
                name = self.word("divsi divui floordivsi ceildivsi")
                value = self.apply(scope, name, value, self.vary(span // size + 2))
            elif form == "rest":
                name = self.word("remsi remui")
                value = self.apply(scope, name, value, self.vary(size // 2 + 1))
            elif form == "mask":
                value = self.op(scope, "andi", value, (1 << size.bit_length() - 1) - 1)
            else:
                lows = self.choose_bounds(scope, value)
                value = self.op(scope, "maxsi", value, lows)
                value = self.op(scope, "minsi", value, [n + size - 1 for n in lows])
        return value
