"""Generates statements in which the threads of a block work together."""

from emitter import SHARED
from memory import Memory


class Cooperation(Memory):
    # Leaves room within lavapipe's 32 KiB for a plan that merges blocks.
    shared_bytes = 8192

    def offer(self, scope):
        own = [self.exchange, self.exchange, self.typed_exchange, self.collective]
        whole = self.launch.threads % 32 == 0
        if {"all": True, "whole": whole, "none": False}[self.abilities.warps]:
            own += [self.warp_op, self.warp_vote]
        return super().offer(scope) + own * scope.converged

    def partner(self, scope, uniform=False):
        return self.op("remui", self.pick(scope, uniform), self.launch.threads)

    def exchange(self, scope):
        self.store(self.pick(scope), "%shared", SHARED, "%linear")
        self.barrier()
        uniform = self.chance(0.3)
        value = self.load("%shared", SHARED, self.partner(scope, uniform))
        self.define(scope, value, uniform)
        self.barrier()

    def typed_exchange(self, scope):
        kind, threads = self.choose_stored(scope), self.launch.threads
        if threads * kind.size > self.shared_bytes:
            return self.exchange(scope)
        self.shared_bytes -= threads * kind.size
        text = f"memref<{threads}x{kind.text}, #gpu.address_space<workgroup>>"
        array = self.emit(f"sarek.shared : {text}")
        self.lines.append("sarek.superstep {")
        inner = scope.enter(converged=False, may_return=False, loop=None)
        if self.may_nest(scope):
            self.body(inner)
        self.store(self.value(inner, kind), array, text, "%linear")
        self.lines.append("}")
        value = self.load(array, text, self.partner(scope))
        self.barrier()
        self.observe(scope, value, kind)

    def combine(self, scope, name):
        kind = self.choose_number()
        combiners = "min max"
        if not kind.fraction:
            combiners += " add mul and or xor umin umax"
        elif self.abilities.denormals:
            combiners += " add add mul"
        text = f"{self.word(combiners)} {self.value(scope, kind)} : {kind.text}"
        self.observe(scope, self.emit(f"sarek.{name} {text}"), kind)

    def collective(self, scope):
        if self.chance(0.3):
            total = self.emit(f"sarek.block_reduce add {self.pick(scope)} : i32")
            return self.define(scope, total, uniform=True)
        self.combine(scope, self.word("block_reduce block_scan"))

    def warp_op(self, scope):
        if self.chance(0.3):
            return self.combine(scope, "warp_reduce")
        kind, mode = self.choose_number(), self.word("idx up down xor")
        lane = self.op("andi", self.pick(scope, self.chance(0.5)), 31)
        text = f"{mode} {self.value(scope, kind)}, {lane} : {kind.text}"
        self.observe(scope, self.emit(f"sarek.shuffle {text}"), kind)

    def warp_vote(self, scope):
        """Some warps only."""
        warp = self.emit("sarek.warp_id : i32")
        self.lines.append(f"scf.if {self.op('cmpi ne,', warp, 1)} {{")
        kind = self.random.choice(["vote any", "vote all", "ballot"])
        result = self.emit(f"sarek.{kind} {self.condition(scope)}")
        text = "i64 to i32" if kind == "ballot" else "i1 to i32"
        self.record(scope, self.emit(f"sarek.cast {result} : {text}"))
        self.lines.append("}")
