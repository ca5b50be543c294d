"""Generates accesses to global, shared and local memory, and atomics."""

from aggregates import Aggregates
from emitter import LOCAL
from kinds import F32, F64, I32, I64, INDEX, Product
from launch import BUFFER, CELLS, COUNTERS, INPUT_SIZE

# Each has counters of its own, on which the order of threads does not show.
COMMUTING = ["add", "sub", "min", "max", "umax", "or", "xor", "add"]


class Memory(Aggregates):
    def offer(self, scope):
        own = [self.read, self.read, self.local, self.typed_local, self.cell, self.cell]
        return (
            super().offer(scope) + own + [self.count_up, self.own_atomic, self.chosen]
        )

    def choose_stored(self, scope):
        kind = self.choose_kind(scope)
        return I64 if kind == INDEX else kind

    def read(self, scope):
        x, offset = self.any_id(), self.small(scope, True)
        at = self.random.choice(
            [
                lambda: self.op("addi", x, offset),
                lambda: self.op("addi", self.op("muli", "%gx", 3), offset),
                lambda: self.op("xori", x, self.op("andi", self.pick(scope, True), 63)),
                lambda: self.op("subi", self.constant(INPUT_SIZE - 1), x),
                lambda: self.op("andi", self.pick(scope), INPUT_SIZE - 1),
            ]
        )()
        self.define(scope, self.load("%in", BUFFER, at))

    def local(self, scope):
        uniform = self.chance(0.6)
        at = self.op("andi", self.pick(scope, uniform), 3)
        if self.chance(0.5):
            self.store(self.pick(scope, uniform), "%local", LOCAL, at)
        else:
            self.define(scope, self.load("%local", LOCAL, at))

    def typed_local(self, scope):
        kind, size = self.choose_stored(scope), self.random.randint(1, 3)
        text = f"memref<{size}x{kind.text}>"
        array = self.emit(f"sarek.local : {text}")
        first = self.value(scope, kind)
        for at in range(size):
            self.store(first, array, text, self.constant(at))
        second = self.step(scope, first, kind)
        self.store(second, array, text, self.op("remui", self.pick(scope), size))
        at = self.op("remui", self.pick(scope), size)
        self.observe(scope, self.load(array, text, at), kind)

    def own_cell(self, scope, name):
        column = self.op("andi", self.pick(scope, self.chance(0.5)), 1)
        return f"{name}[{self.index('%own')}, {self.index(column)}]"

    def cell(self, scope):
        """Updates an element, or a member of one, and stores it to either column."""
        name = self.random.choice(CELLS)
        kind, text = self.launch.kinds[name], self.launch.parameters[name]
        load, store, path = "memref.load", "memref.store", ""
        if isinstance(kind, Product) and self.chance(0.6):
            load, store = "sarek.load_member", "sarek.store_member"
            path, kind = self.choose_path(scope, kind)
        old = self.emit(f"{load} {self.own_cell(scope, name)}{path} : {text}")
        new = self.step(scope, self.flush(old, kind), kind)
        self.lines.append(f"{store} {new}, {self.own_cell(scope, name)}{path} : {text}")
        self.observe(scope, new, kind)

    def chosen(self, scope):
        """Writes through a view of a buffer that is chosen as the kernel runs."""
        condition = self.condition(scope, self.chance(0.5))
        buffer = self.select(condition, "%out", "%mirror", BUFFER)
        text = "memref<2xi32, strided<[?], offset: ?>>"
        own, stride = self.index("%own"), self.constant(self.launch.total, INDEX)
        view = self.emit(
            f"memref.subview {buffer}[{own}] [2] [{stride}] : {BUFFER} to {text}"
        )
        at = self.op("andi", self.pick(scope), 1)
        self.store(
            self.mix(self.load(view, text, at), self.pick(scope)), view, text, at
        )

    def count_up(self, scope):
        position = self.random.randrange(len(COMMUTING))
        share = COUNTERS // len(COMMUTING)
        at = self.op("andi", self.pick(scope, self.chance(0.5)), share - 1)
        at = self.index(self.op("addi", at, position * share))
        value = self.pick(scope)
        self.emit(
            f"sarek.atomic {COMMUTING[position]} %counts[{at}], {value} : {BUFFER}"
        )

    def own_atomic(self, scope):
        """Without contention, the old value is specified too."""
        kind, text = self.launch.kinds["%numbers"], self.launch.parameters["%numbers"]
        if kind not in (I32, I64, F32, F64):
            return self.count_up(scope)
        cell = self.own_cell(scope, "%numbers")
        names = "add sub min max exch cas load"
        name = self.word(names if kind.fraction else f"{names} umin umax and or xor")
        # Small whole numbers never add up to a denormal, and cas compares bits.
        whole = kind.fraction and name in ("add", "sub", "cas")
        first, *values = [
            self.convert("sitofp", self.small(scope), I32, kind)
            if whole
            else self.value(scope, kind)
            for _ in range({"cas": 3, "load": 1}.get(name, 2))
        ]
        self.lines.append(f"memref.store {first}, {cell} : {text}")
        old = self.emit(f"sarek.atomic {name} {', '.join([cell, *values])} : {text}")
        self.observe(scope, old, kind)
