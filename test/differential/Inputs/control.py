"""Generates nested branches, loops and early exits."""

from cooperation import Cooperation
from kinds import BOOL, Variant, choose_aggregate


class Control(Cooperation):
    def offer(self, scope):
        nested = [self.branch, self.counted_loop, self.open_loop] * 2
        nested += [self.branch, self.switch, self.take_apart, self.while_loop]
        may_leave = scope.may_return or scope.loop is not None
        own = nested * self.may_nest(scope) + [self.leave] * 3 * may_leave
        return super().offer(scope) + own

    def branch(self, scope):
        uniform, kind = self.chance(0.3), self.choose_kind(scope)
        condition = self.condition(scope, uniform)
        if not uniform and self.chance(0.3):
            condition = self.value(scope, BOOL)
        plain, typed = self.name(), self.name()
        types = f"i32, {kind.text}"
        self.lines.append(f"{plain}, {typed} = scf.if {condition} -> ({types}) {{")
        for closing in ("} else {", "}"):
            inner = scope.enter(converged=scope.converged and uniform)
            self.body(inner)
            values = f"{self.pick(inner)}, {self.value(inner, kind)}"
            self.lines += [f"scf.yield {values} : {types}", closing]
        self.define(scope, plain)
        self.observe(scope, typed, kind)

    def switch(self, scope):
        uniform = self.chance(0.3)
        selector = self.index(self.small(scope, uniform))
        result = self.emit(f"scf.index_switch {selector} -> i32")
        cases = self.random.sample(range(4), self.random.randint(1, 2))
        for head in [*(f"case {case}" for case in cases), "default"]:
            self.lines.append(head + " {")
            inner = scope.enter(converged=scope.converged and uniform)
            self.body(inner)
            self.lines += [f"scf.yield {self.pick(inner)} : i32", "}"]
        self.define(scope, result)

    def take_apart(self, scope):
        kind = self.choose_kind(scope)
        while not isinstance(kind, Variant):
            kind = choose_aggregate(self.random)

        def arm(position, payload, member):
            inner = scope.enter(converged=False)
            if member:
                self.observe(inner, payload, member)
            self.statement(inner)
            return self.pick(inner)

        self.budget -= 1
        self.define(scope, self.match(self.value(scope, kind), kind, arm))

    def counted_loop(self, scope):
        uniform, kind = self.chance(0.5), self.choose_kind(scope)
        begin = self.small(scope, uniform or self.chance(0.5))
        end = self.small(scope, uniform)
        if self.chance(0.1):
            # The counter would wrap on its way past the end.
            begin, end = (self.op("addi", one, 2**31 - 8) for one in (begin, end))
        step = self.constant(self.random.choice([1, 1, 2, 3]))
        counter, plain, typed, plain_result, typed_result = (
            self.name() for _ in range(5)
        )
        starts = f"{plain} = {self.pick(scope)}, {typed} = {self.value(scope, kind)}"
        self.lines.append(
            f"{plain_result}, {typed_result} = scf.for {counter} = {begin} to {end} "
            f"step {step} iter_args({starts}) -> (i32, {kind.text}) : i32 {{"
        )
        inner = scope.enter(converged=scope.converged and uniform, loop=None)
        self.define(inner, counter, uniform)
        self.define(inner, plain)
        inner.typed.append((typed, kind))
        self.body(inner)
        following = self.op("addi", plain, self.pick(inner, self.chance(0.7)))
        values = f"{following}, {self.step(inner, typed, kind)}"
        self.lines.append(f"scf.yield {values} : i32, {kind.text}")
        self.lines.append(self.random.choice(["}", "}", "} {sarek.unroll = 2}"]))
        self.define(scope, plain_result)
        self.observe(scope, typed_result, kind)

    def while_loop(self, scope):
        uniform = self.chance(0.4)
        left, carried, last, result = (self.name() for _ in range(4))
        starts = (
            f"{left} = {self.small(scope, uniform)}, {carried} = {self.pick(scope)}"
        )
        self.lines.append(
            f"{last}, {result} = scf.while ({starts}) : (i32, i32) -> (i32, i32) {{"
        )
        for before in (True, False):
            inner = scope.enter(converged=scope.converged and uniform, loop=None)
            self.define(inner, left, uniform)
            self.define(inner, carried)
            if self.chance(0.6):
                self.body(inner)
            mixed = self.mix(carried, self.pick(inner))
            if before:
                goes_on = self.op("cmpi sgt,", left, 0)
                self.lines += [
                    f"scf.condition({goes_on}) {left}, {mixed} : i32, i32",
                    f"}} do {{ ^bb0({left}: i32, {carried}: i32):",
                ]
            else:
                less = self.op("subi", left, self.random.randint(1, 2))
                self.lines += [f"scf.yield {less}, {mixed} : i32, i32", "}"]
        self.define(scope, last, uniform)
        self.define(scope, result)

    def open_loop(self, scope):
        limit = self.small(scope, self.chance(0.5))
        zero, start = self.constant(0), self.pick(scope)
        counter, carried = self.name(), self.name()
        result = self.emit(
            f"sarek.loop ({counter} = {zero}, {carried} = {start}) "
            ": (i32, i32) -> i32 {"
        )
        inner = scope.enter(converged=False, loop=counter)
        self.define(inner, counter, uniform=True)
        self.define(inner, carried)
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
        self.lines.append(f"scf.if {self.condition(scope, self.chance(0.2))} {{")
        inner = scope.enter(converged=False)
        self.record(inner)
        kinds = ["return"] * scope.may_return + ["break", "continue"] * bool(scope.loop)
        kind = self.random.choice(kinds)
        if kind == "continue":
            self.next_trip(inner)
        elif kind == "break" or scope.in_function:
            self.lines.append(f"sarek.{kind} {self.pick(inner)} : i32")
        else:
            self.lines.append("sarek.return")
        self.lines.append("}")
