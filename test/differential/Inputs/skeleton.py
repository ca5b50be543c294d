"""Generates kernels of little but branches, loops and barriers.

Conditions and addresses are computed at the start, so a driver meets nearly empty
basic blocks, which it seldom does in the other kernels.
"""

from emitter import SHARED
from generator import Generator
from launch import BUFFER, PLANES


class Skeleton(Generator):
    def fill(self, scope):
        self.budget = self.random.randint(4, 14)
        # Each is a pair: values that threads may differ in, and uniform ones.
        self.conditions = [
            [self.bit(uniform) for _ in range(3)] for uniform in (False, True)
        ]
        self.counts = [
            [self.op("andi", self.input(uniform), 3) for _ in range(2)]
            for uniform in (False, True)
        ]
        self.cells = [
            self.index(self.op("addi", "%own", plane * self.launch.total))
            for plane in range(PLANES)
        ]
        self.own_slot = self.index("%linear")
        self.other_slot = self.index(
            self.op("remui", self.op("addi", "%linear", 1), self.launch.threads)
        )
        self.store("%own", "%shared", SHARED, "%linear")
        self.barrier()
        while self.budget > 0:
            self.statement(scope)

    def input(self, uniform):
        first = self.linearize(["%bx", "%by"], self.launch.grid[:2])
        at = self.op("addi", first if uniform else "%linear", self.count)
        return self.load("%in", BUFFER, at)

    def bit(self, uniform):
        return self.op("cmpi sgt,", self.input(uniform), -20)

    def offer(self, scope):
        nested = [self.fork] * 4 + [self.repeat, self.repeat_while]
        own = [self.mark] * 2 + nested * self.may_nest(scope)
        return own + [self.pass_on, self.wait] * scope.converged

    def body(self, scope):
        self.budget -= 1
        for _ in range(self.random.randint(1, 3)):
            self.statement(scope)

    def mark(self, scope, value=None):
        value = value or self.constant(self.count)
        cell = f"%out[{self.random.choice(self.cells)}]"
        if self.chance(0.5):
            self.emit(f"sarek.atomic add {cell}, {value} : {BUFFER}")
        else:
            mixed = self.mix(self.emit(f"memref.load {cell} : {BUFFER}"), value)
            self.lines.append(f"memref.store {mixed}, {cell} : {BUFFER}")

    def wait(self, scope):
        self.barrier()

    def pass_on(self, scope):
        """Some threads write, and then some read their neighbour's value."""

        def write():
            value = self.op("addi", "%own", self.count)
            slot = f"%shared[{self.own_slot}]"
            self.lines.append(f"memref.store {value}, {slot} : {SHARED}")

        def read():
            slot = f"%shared[{self.other_slot}]"
            self.mark(scope, self.emit(f"memref.load {slot} : {SHARED}"))

        for access in (write, read):
            self.lines.append(f"scf.if {self.random.choice(self.conditions[0])} {{")
            access()
            if self.chance(0.5):
                self.lines.append("} else {")
                self.statement(scope.enter(converged=False))
            self.lines.append("}")
            self.barrier()

    def fork(self, scope):
        uniform = scope.converged and self.chance(0.6)
        self.lines.append(f"scf.if {self.random.choice(self.conditions[uniform])} {{")
        for closing in self.random.choice([["}"], ["} else {", "}"]]):
            self.body(scope.enter(converged=uniform))
            self.lines.append(closing)

    def repeat(self, scope):
        uniform = scope.converged and self.chance(0.7)
        zero, one = self.constant(0), self.constant(1)
        end = self.random.choice([*self.counts[uniform], self.constant(2)])
        self.lines.append(
            f"scf.for {self.name()} = {zero} to {end} step {one} : i32 {{"
        )
        self.body(scope.enter(converged=uniform))
        self.lines.append("}")

    def repeat_while(self, scope):
        uniform = scope.converged and self.chance(0.7)
        left, start = self.name(), self.random.choice(self.counts[uniform])
        self.emit(f"scf.while ({left} = {start}) : (i32) -> i32 {{")
        if self.chance(0.5):
            self.body(scope.enter(converged=uniform))
        self.lines += [
            f"scf.condition({self.op('cmpi sgt,', left, 0)}) {left} : i32",
            f"}} do {{ ^bb0({left}: i32):",
        ]
        self.body(scope.enter(converged=uniform))
        self.lines += [f"scf.yield {self.op('subi', left, 1)} : i32", "}"]
