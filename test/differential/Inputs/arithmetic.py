"""Generates arithmetic on every number type, where its result is specified."""

from emitter import Emitter
from kinds import BF16, BOOL, F16, F32, I32, I64, INDEX, INTEGERS, NUMBERS, Number
from launch import EDGES

INTEGER_OPS = "addi subi muli andi ori xori shli shrsi shrui minsi maxsi minui maxui"
DIVISIONS = "divsi divui remsi remui ceildivsi floordivsi ceildivui"
FLOAT_OPS = "addf addf subf mulf mulf divf minnumf maxnumf minimumf maximumf"
ROUNDINGS = "absf floor ceil trunc round roundeven sqrt"
INTEGER_RELATIONS = "eq ne slt sle sgt sge ult ule ugt uge"
FLOAT_RELATIONS = "oeq one olt ole ogt oge ueq une ult ule ugt uge ord uno"


def integer_like(kind):
    return Number(f"i{kind.bits}", kind.bits)


class Arithmetic(Emitter):
    def offer(self, scope):
        own = [self.small_arithmetic, self.guarded_division] + [self.expression] * 4
        return super().offer(scope) + own

    def convert(self, name, value, source, target):
        return self.emit(f"arith.{name} {value} : {source.text} to {target.text}")

    def flush(self, value, kind):
        """Hides whether a device keeps denormals."""
        if self.abilities.denormals or not kind.fraction or kind == F16:
            return value
        size = self.emit(f"math.absf {value} : {kind.text}")
        tiny = self.op("cmpf olt,", size, 2 * kind.least_normal, kind)
        return self.select(tiny, self.constant(0, kind), value, kind.text)

    def without_nan(self, value, kind):
        """A NaN's sign and payload are unspecified."""
        is_nan = self.op("cmpf uno,", value, value, kind)
        marker = self.constant(3 * kind.least_normal + 1, kind)
        return self.select(is_nan, marker, value, kind.text)

    def cast(self, value, source, target):
        signed = self.chance(0.5)
        if source == target:
            return value
        if INDEX in (source, target) and (source.fraction or target.fraction):
            return self.cast(self.cast(value, source, I64), I64, target)
        if INDEX in (source, target):
            name = "index_cast" if signed else "index_castui"
        elif {source, target} == {F16, BF16}:
            return self.cast(self.cast(value, source, F32), F32, target)
        elif source.fraction and target.fraction:
            name = "extf" if source.bits < target.bits else "truncf"
        elif source.bits == target.bits and self.chance(0.4):
            name = "bitcast"
            value = self.without_nan(value, source) if source.fraction else value
        elif source.fraction:
            name = "fptosi" if signed else "fptoui"
        elif target.fraction:
            name = "sitofp" if signed else "uitofp"
        elif source.bits > target.bits:
            name = "trunci"
        else:
            name = "extsi" if signed else "extui"
        result = self.convert(name, value, source, target)
        if name == "bitcast" and target.fraction:
            result = self.without_nan(result, target)
        return self.flush(result, target)

    def value(self, scope, kind):
        """Some value of a kind: one that there is, or a new one."""
        same = [name for name, other in scope.typed if other == kind]
        others = [pair for pair in scope.typed if isinstance(pair[1], Number)]
        if same and self.chance(0.5):
            return self.random.choice(same[-4:])
        if kind == BOOL:
            return self.comparison(scope)
        if self.chance(0.25):
            bits = kind.choose_bits(self.random)
            bits -= 0 if kind.fraction else (bits >> kind.bits - 1) << kind.bits
            return self.flush(self.constant(bits, kind), kind)
        if others and self.chance(0.3):
            return self.cast(*self.random.choice(others[-4:]), kind)
        if self.chance(0.4):
            return self.cast(self.pick(scope), I32, kind)
        at = self.op("addi", self.pick(scope), self.random.randrange(EDGES))
        at = self.op("andi", at, EDGES - 1)
        edge = self.load("%edges", self.launch.parameters["%edges"], at)
        source = self.launch.kinds["%edges"]
        return self.cast(self.flush(edge, source), source, kind)

    def choose_number(self):
        return self.random.choice([*NUMBERS, *[self.launch.kinds["%edges"]] * 4])

    def comparison(self, scope):
        kind = self.choose_number()
        a, b = self.value(scope, kind), self.value(scope, kind)
        if kind.fraction:
            return self.op(f"cmpf {self.word(FLOAT_RELATIONS)},", a, b, kind)
        return self.op(f"cmpi {self.word(INTEGER_RELATIONS)},", a, b, kind)

    def divisor(self, value, kind):
        """Neither 0 nor -1."""
        bad = self.op("cmpi ule,", self.op("addi", value, 1, kind), 1, kind)
        return self.select(bad, self.constant(3, kind), value, kind.text)

    def integer_step(self, a, b, kind):
        if self.chance(0.25) and kind != BOOL:
            return self.op(self.word(DIVISIONS), a, self.divisor(b, kind), kind)
        if kind in INTEGERS and self.chance(0.15):
            return self.emit(
                f"math.{self.word('ctpop ctlz cttz absi')} {a} : {kind.text}"
            )
        if kind in INTEGERS and self.chance(0.15):
            low, high = self.name(), self.name()
            name = self.word("mulsi_extended mului_extended")
            self.lines.append(f"{low}, {high} = arith.{name} {a}, {b} : {kind.text}")
            return self.op("xori", low, high, kind) if self.chance(0.5) else high
        return self.op(self.word(INTEGER_OPS), a, b, kind)

    def float_step(self, scope, a, b, kind):
        if self.chance(0.6):
            return self.op(self.word(FLOAT_OPS), a, b, kind)
        text = self.random.choice(
            [
                *[lambda: f"math.{self.word(ROUNDINGS)} {a}"] * 4,
                lambda: f"arith.negf {a}",
                lambda: f"arith.remf {a}, {b}",
                lambda: f"math.copysign {a}, {self.without_nan(b, kind)}",
                lambda: f"math.fma {a}, {b}, {self.value(scope, kind)}",
            ]
        )()
        return self.emit(f"{text} : {kind.text}")

    def step(self, scope, a, kind):
        b = self.value(scope, kind)
        a, b = (b, a) if self.chance(0.3) else (a, b)
        if self.chance(0.1):
            return self.select(self.value(scope, BOOL), a, b, kind.text)
        if kind.fraction:
            return self.flush(self.float_step(scope, a, b, kind), kind)
        return self.integer_step(a, b, kind)

    def digest(self, value, kind):
        """An i32 that depends on every specified bit of a value."""
        if kind.fraction:
            value = self.without_nan(value, kind)
            value = self.convert("bitcast", value, kind, integer_like(kind))
            kind = integer_like(kind)
        if kind == INDEX:
            value, kind = self.cast(value, INDEX, I64), I64
        if kind == I64:
            high = self.convert("trunci", self.op("shrui", value, 32, I64), I64, I32)
            return self.mix(high, self.convert("trunci", value, I64, I32))
        return self.cast(value, kind, I32)

    def observe(self, scope, value, kind):
        """Makes a new value available, and lets it show in the results."""
        digest = self.op("addi", self.digest(value, kind), 1)
        if self.chance(0.8):
            self.record(scope, digest)
        self.define(scope, digest)
        if (value, kind) not in scope.typed and value not in scope.values:
            scope.typed.append((value, kind))

    def expression(self, scope):
        kind = INDEX if self.chance(0.08) else self.choose_number()
        value = self.value(scope, kind)
        for _ in range(self.random.randint(1, 3)):
            value = self.step(scope, value, kind)
        self.observe(scope, value, kind)

    def small_arithmetic(self, scope):
        """Keeps values near the ids, where the compiler knows strides and ranges."""
        uniform = self.chance(0.3)
        name = self.word(f"addi addi muli divsi remui {INTEGER_OPS}")
        b = self.pick(scope, uniform)
        b = self.constant(self.random.randint(-3, 9)) if self.chance(0.5) else b
        b = self.divisor(b, I32) if name in DIVISIONS else b
        self.define(scope, self.op(name, self.pick(scope, uniform), b), uniform)

    def guarded_division(self, scope):
        divisor, dividend = self.small(scope), self.pick(scope)
        nonzero = self.op("cmpi ne,", divisor, 0)
        result = self.emit(f"scf.if {nonzero} -> i32 {{")
        self.lines.append(f"scf.yield {self.op('divsi', dividend, divisor)} : i32")
        self.lines.append(f"}} else {{ scf.yield {dividend} : i32 }}")
        self.define(scope, result)
