"""Generates calls of generic functions, and of recursive ones."""

from control import Control
from emitter import LOCAL, SHARED

VARIABLE = "!sarek.var<T>"


class Functions(Control):
    def offer(self, scope):
        return [*super().offer(scope), self.generic] + [self.call] * 2 * self.may_nest(
            scope
        )

    def symbol(self):
        return "@f" + self.name()[2:]

    def generic_steps(self, value, kind):
        binary, unary = "min max", "neg abs"
        if not kind.fraction:
            binary += " add sub mul and or xor shl shr mul_hi div rem"
            unary += " not popcount clz ctz"
        elif self.abilities.denormals:
            binary += " add sub mul div"
        for _ in range(self.random.randint(1, 3)):
            name, other = self.word(binary), self.random.choice(["%a", "%b"])
            if self.chance(0.2) or (name in ("div", "rem") and not kind.fraction):
                literal = self.random.choice([2, 3, 7, 8, 100])
                other = self.emit(f"sarek.literal {literal} as {VARIABLE}")
            text = f"binary {name} {value}, {other}"
            text = f"unary {self.word(unary)} {value}" if self.chance(0.25) else text
            value = self.emit(f"sarek.{text} : {VARIABLE}")
        return value

    def generic(self, scope):
        """One function that calls itself, at one number type or two."""
        symbol, first = self.symbol(), self.choose_number()
        constraint = "float" if first.fraction else "integer"
        with self.writing(self.current.functions):
            self.lines.append(
                f"sarek.func private {symbol}<T: {constraint}>(%a: {VARIABLE}, "
                f"%b: {VARIABLE}, %fuel: i32) -> {VARIABLE} max_depth 9 {{"
            )
            value = self.generic_steps("%a", first)
            relation = self.word("eq ne lt le gt ge")
            holds = self.emit(f"sarek.compare {relation} {value}, %b : {VARIABLE}")
            spent = self.op("cmpi sle,", "%fuel", 0)
            done = self.emit(f"arith.ori {holds}, {spent} : i1")
            self.lines.append(f"scf.if {done} {{ sarek.return {value} : {VARIABLE} }}")
            value = self.emit(
                f"sarek.call {symbol}(%b, {value}, {self.op('subi', '%fuel', 1)}) "
                f": ({VARIABLE}, {VARIABLE}, i32) -> {VARIABLE}"
            )
            if self.chance(0.4):
                value = self.generic_steps(value, first)
            self.lines += [f"sarek.return {value} : {VARIABLE}", "}"]
        for kind in (first, self.choose_number()):
            if bool(kind.fraction) != bool(first.fraction):
                continue
            sign = "u" if not kind.fraction and self.chance(0.5) else ""
            values = [
                self.value(scope, kind),
                self.value(scope, kind),
                self.small(scope),
            ]
            result = self.emit(
                f"sarek.call {symbol}<{sign}{kind.text}>({', '.join(values)}) "
                f": ({kind.text}, {kind.text}, i32) -> {kind.text}"
            )
            self.observe(scope, result, kind)

    def get_parameters(self):
        """A function sees all that the kernel sees."""
        own = {"%shared": SHARED, "%local": LOCAL, "%fuel": "i32", "%carried": "i32"}
        return {**self.launch.parameters, **own}

    def emit_call(self, symbol, fuel, carried):
        parameters = self.get_parameters()
        values = ", ".join([*list(parameters)[:-2], fuel, carried])
        types = ", ".join(parameters.values())
        return self.emit(f"sarek.call {symbol}({values}) : ({types}) -> i32")

    def call(self, scope):
        form = self.word("plain tail tail mutual stack tree")
        deep, uniform = form in ("stack", "tree"), self.chance(0.5)
        cycle = [self.symbol() for _ in range(2 if form == "mutual" else 1)]
        parameters = ", ".join(f"{n}: {t}" for n, t in self.get_parameters().items())
        converged = scope.converged and uniform and not deep
        with self.writing(self.current.functions):
            for symbol, callee in zip(cycle, reversed(cycle), strict=True):
                self.lines.append(
                    f"sarek.func private {symbol}({parameters}) -> i32"
                    f"{' max_depth 4' * deep} {{"
                )
                inner = self.open_scope().enter(
                    depth=scope.depth + 2,
                    converged=converged,
                    may_return=not converged,
                    in_function=True,
                )
                self.define(inner, "%fuel", uniform)
                self.define(inner, "%carried")
                self.body(inner)
                result = self.mix("%carried", self.pick(inner))
                if form != "plain":
                    result = self.recur(inner, callee, form, result)
                self.lines += [f"sarek.return {result} : i32", "}"]
        fuel = self.op("andi", self.pick(scope, uniform), 3)
        result = self.emit_call(cycle[0], fuel, self.pick(scope))
        self.record(scope, result)
        self.define(scope, result)

    def recur(self, scope, callee, form, value):
        spent = self.op("cmpi sle,", "%fuel", 0)
        self.lines.append(f"scf.if {spent} {{ sarek.return {value} : i32 }}")
        result = self.emit_call(callee, self.op("subi", "%fuel", 1), value)
        if form == "tree":
            result = self.emit_call(callee, self.op("subi", "%fuel", 2), result)
        if form in ("stack", "tree"):
            self.statement(scope)
            result = self.mix(result, self.pick(scope))
        return result
