"""Generates race-free kernels with nested divergent control flow."""

import random
from dataclasses import dataclass, replace

INPUT_SIZE = 4096
PLANES = 3
COUNTERS = 8
LOCAL_SIZE = 4
BLOCKS = [
    (1, 1, 1), (3, 1, 1), (17, 1, 1), (32, 1, 1), (64, 1, 1), (100, 1, 1), (128, 1, 1),
    (8, 4, 1), (16, 4, 1), (16, 8, 1), (32, 2, 1), (5, 3, 2), (12, 8, 1), (1, 32, 1),
    (20, 4, 1), (4, 4, 4),
]  # fmt: skip
BUFFER = "memref<?xi32>"
SHARED = "memref<128xi32, #gpu.address_space<workgroup>>"
LOCAL = f"memref<{LOCAL_SIZE}xi32>"


@dataclass
class Scope:
    """The values in reach, and what may be done here."""

    values: list
    uniform: list
    depth: int = 0
    # Every thread of the block is here.
    converged: bool = True
    may_return: bool = False
    # The counter of a loop that may be left.
    loop: str | None = None

    def enter(self, **changes):
        return replace(
            self,
            values=list(self.values),
            uniform=list(self.uniform),
            depth=self.depth + 1,
            **changes,
        )


class Generator:
    def __init__(self, seed, warps):
        """With `warps`, kernels may rely on warps of 32 threads."""
        self.warps = warps
        self.random = random.Random(seed)
        self.block = self.random.choice(BLOCKS)
        self.grid = (self.random.choice([1, 2, 3, 4, 5]), self.random.randint(1, 4), 1)
        self.threads = self.block[0] * self.block[1] * self.block[2]
        self.total = self.threads * self.grid[0] * self.grid[1]
        self.lines = []
        self.count = 0

    def name(self):
        self.count += 1
        return f"%v{self.count}"

    def emit(self, text):
        name = self.name()
        self.lines.append(f"{name} = {text}")
        return name

    def constant(self, value):
        return self.emit(f"arith.constant {value} : i32")

    def op(self, name, a, b):
        b = self.constant(b) if isinstance(b, int) else b
        return self.emit(f"arith.{name} {a}, {b} : i32")

    def index(self, value):
        return self.emit(f"arith.index_cast {value} : i32 to index")

    def load(self, buffer, kind, at):
        return self.emit(f"memref.load {buffer}[{self.index(at)}] : {kind}")

    def store(self, value, buffer, kind, at):
        self.lines.append(f"memref.store {value}, {buffer}[{self.index(at)}] : {kind}")

    def pick(self, scope, uniform=False):
        pool = scope.uniform if uniform else scope.values
        return self.random.choice(pool[-6:] if self.random.random() < 0.5 else pool)

    def small(self, scope, uniform=False):
        mask = self.random.choice([1, 3, 3, 7])
        return self.op("andi", self.pick(scope, uniform), mask)

    def condition(self, scope, uniform=False):
        relation = self.random.choice(["slt", "sge", "ult", "sgt", "eq", "ne", "ule"])
        if self.random.random() < 0.4 and not uniform:
            a = self.random.choice(self.ids)
            b = self.op("andi", self.pick(scope, True), self.random.choice([3, 63]))
        else:
            a, b = self.small(scope, uniform), self.small(scope, uniform)
        return self.emit(f"arith.cmpi {relation}, {a}, {b} : i32")

    def define(self, scope, value, uniform=False):
        scope.values.append(value)
        if uniform:
            scope.uniform.append(value)

    def arithmetic(self, scope):
        uniform = self.random.random() < 0.3
        name = self.random.choice(
            [
                "addi",
                "addi",
                "subi",
                "muli",
                "xori",
                "andi",
                "shli",
                "shrsi",
                "divsi",
                "remui",
                "minsi",
            ]
        )
        b = self.random.choice([self.pick(scope, uniform), self.random.randint(-3, 9)])
        if name in ("divsi", "remui"):
            b = self.op("ori", self.pick(scope, uniform), 1)
        self.define(scope, self.op(name, self.pick(scope, uniform), b), uniform)

    def guarded_division(self, scope):
        divisor, dividend = self.small(scope), self.pick(scope)
        nonzero = self.op("cmpi ne,", divisor, 0)
        result = self.emit(f"scf.if {nonzero} -> i32 {{")
        self.lines.append(f"scf.yield {self.op('divsi', dividend, divisor)} : i32")
        self.lines.append(f"}} else {{ scf.yield {dividend} : i32 }}")
        self.define(scope, result)

    def read(self, scope):
        x, offset = self.random.choice(self.ids), self.small(scope, True)
        at = self.random.choice(
            [
                lambda: self.op("addi", x, offset),
                lambda: self.op("addi", self.op("muli", x, 3), offset),
                lambda: self.op("xori", x, self.op("andi", self.pick(scope, True), 63)),
                lambda: self.op("subi", self.constant(INPUT_SIZE - 1), x),
                lambda: self.op("andi", self.pick(scope), INPUT_SIZE - 1),
            ]
        )()
        self.define(scope, self.load("%in", BUFFER, at))

    def record(self, scope):
        plane = self.op("remui", self.pick(scope, self.random.random() < 0.7), PLANES)
        at = self.op("addi", self.op("muli", plane, self.total), self.own)
        mixed = self.op("muli", self.load("%out", BUFFER, at), 31)
        self.store(self.op("addi", mixed, self.pick(scope)), "%out", BUFFER, at)

    def local(self, scope):
        uniform = self.random.random() < 0.6
        at = self.op("andi", self.pick(scope, uniform), LOCAL_SIZE - 1)
        if self.random.random() < 0.5:
            self.store(self.pick(scope, uniform), "%local", LOCAL, at)
        else:
            self.define(scope, self.load("%local", LOCAL, at))

    def atomic(self, scope):
        uniform = self.random.random() < 0.5
        at = self.index(self.op("andi", self.pick(scope, uniform), COUNTERS - 1))
        self.emit(f"sarek.atomic add %counts[{at}], {self.pick(scope)} : {BUFFER}")

    def exchange(self, scope):
        self.store(self.pick(scope), "%shared", SHARED, self.linear)
        self.lines.append("sarek.barrier")
        uniform = self.random.random() < 0.3
        at = self.op("remui", self.pick(scope, uniform), self.threads)
        self.define(scope, self.load("%shared", SHARED, at), uniform)
        self.lines.append("sarek.barrier")

    def collective(self, scope):
        value = self.pick(scope)
        choices = [f"block_reduce add {value}", f"block_scan xor {value}"]
        if self.warps and self.threads % 32 == 0:
            mode = self.random.choice(["idx", "up", "down", "xor"])
            lane = self.op("andi", self.pick(scope), 31)
            choices += [f"shuffle {mode} {value}, {lane}", f"warp_reduce max {value}"]
        text = self.random.choice(choices)
        self.define(scope, self.emit(f"sarek.{text} : i32"), "block_reduce" in text)

    def body(self, scope):
        for _ in range(self.random.randint(1, 5)):
            self.statement(scope)

    def branch(self, scope):
        uniform = self.random.random() < 0.3
        result = self.emit(f"scf.if {self.condition(scope, uniform)} -> i32 {{")
        for closing in ("} else {", "}"):
            inner = scope.enter(converged=scope.converged and uniform)
            self.body(inner)
            self.lines += [f"scf.yield {self.pick(inner)} : i32", closing]
        self.define(scope, result)

    def counted_loop(self, scope):
        uniform = self.random.random() < 0.5
        begin = self.small(scope, uniform or self.random.random() < 0.5)
        end = self.small(scope, uniform)
        step = self.constant(self.random.choice([1, 1, 2, 3]))
        counter, first, second, results = (self.name() for _ in range(4))
        self.lines.append(
            f"{results}:2 = scf.for {counter} = {begin} to {end} step {step} "
            f"iter_args({first} = {self.pick(scope)}, {second} = {self.pick(scope)}) "
            "-> (i32, i32) : i32 {"
        )
        inner = scope.enter(converged=scope.converged and uniform, loop=None)
        self.define(inner, counter, uniform)
        inner.values += [first, second]
        self.body(inner)
        following = self.op("addi", second, self.pick(inner, True))
        self.lines.append(f"scf.yield {self.pick(inner)}, {following} : i32, i32")
        self.lines.append(self.random.choice(["}", "}", "} {sarek.unroll = 2}"]))
        scope.values += [f"{results}#0", f"{results}#1"]

    def open_loop(self, scope):
        limit = self.small(scope, self.random.random() < 0.5)
        zero, start = self.constant(0), self.pick(scope)
        counter, carried = self.name(), self.name()
        result = self.emit(
            f"sarek.loop ({counter} = {zero}, {carried} = {start}) "
            ": (i32, i32) -> i32 {"
        )
        inner = scope.enter(converged=False, loop=counter)
        inner.values += [counter, carried]
        done = self.op("cmpi sge,", counter, limit)
        self.lines.append(f"scf.if {done} {{ sarek.break {carried} : i32 }}")
        self.body(inner)
        self.next_trip(inner)
        self.lines.append("}")
        self.define(scope, result)

    def next_trip(self, scope):
        counter = self.op("addi", scope.loop, 1)
        self.lines.append(f"sarek.continue {counter}, {self.pick(scope)} : i32, i32")

    def leave(self, scope):
        self.lines.append(f"scf.if {self.condition(scope)} {{")
        inner = scope.enter(converged=False)
        self.record(inner)
        kinds = ["return"] * scope.may_return + ["break", "continue"] * bool(scope.loop)
        kind = self.random.choice(kinds)
        if kind == "continue":
            self.next_trip(inner)
        elif kind == "break":
            self.lines.append(f"sarek.break {self.pick(inner)} : i32")
        else:
            self.lines.append("sarek.return")
        self.lines.append("}")

    def get_patterns(self, scope):
        """Statements of further kinds, for a subclass to give."""
        return []

    def statement(self, scope):
        choices = [self.arithmetic, self.arithmetic, self.read, self.record]
        choices += [self.record, self.local, self.atomic, self.guarded_division]
        if scope.depth < 3:
            choices += [self.branch, self.branch, self.counted_loop, self.open_loop]
        if scope.converged:
            choices += [self.exchange, self.exchange, self.collective]
        if scope.may_return or scope.loop:
            choices += [self.leave, self.leave]
        self.random.choice(choices + self.get_patterns(scope))(scope)

    def linearize(self, ids, sizes):
        value = ids[-1]
        for inner, size in zip(ids[-2::-1], sizes[-2::-1], strict=True):
            value = self.op("addi", self.op("muli", value, size), inner)
        return value

    def generate(self):
        thread = [self.emit(f"sarek.thread_id {axis} : i32") for axis in "xyz"]
        block = [self.emit(f"sarek.block_id {axis} : i32") for axis in "xyz"]
        self.linear = self.linearize(thread, self.block)
        first = self.op("muli", self.linearize(block, self.grid), self.threads)
        self.own = self.op("addi", first, self.linear)
        self.ids = [thread[0], thread[0], thread[1], self.own]
        self.ids.append(self.emit("sarek.global_id x : i32"))
        self.lines.append(f"%shared = sarek.shared : {SHARED}")
        self.lines.append(f"%local = sarek.local : {LOCAL}")
        for i in range(LOCAL_SIZE):
            self.store("%n", "%local", LOCAL, self.constant(i))
        # Blocks can be merged only if they reach the same barriers.
        uniform = ["%n", self.constant(5), *block[: self.random.choice([0, 0, 1, 2])]]
        scope = Scope([*uniform, *block, *self.ids, thread[2]], uniform)
        for _ in range(self.random.randint(0, 6)):
            self.statement(scope)
        # Threads may return once no barrier follows.
        scope = replace(scope, converged=False, may_return=True)
        self.body(scope)
        for _ in range(3):
            self.record(scope)
        arguments = f"%out: {BUFFER}, %counts: {BUFFER}, %in: {BUFFER}, %n: i32"
        return "\n".join([f"sarek.kernel @generated({arguments}) {{", *self.lines, "}"])
