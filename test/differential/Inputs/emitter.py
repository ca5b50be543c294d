"""What every kind of generated statement builds on."""

from dataclasses import dataclass, field, replace

from kinds import I32, Number, Product
from launch import BUFFER, PLANES, Launch
from source import Statement, Writer

SHARED = "memref<128xi32, #gpu.address_space<workgroup>>"
LOCAL = "memref<4xi32>"


@dataclass(frozen=True)
class Abilities:
    """What all the devices under comparison have."""

    # The blocks that get warp ops: "all", those of "whole" warps, or "none".
    warps: str = "all"
    denormals: bool = True


@dataclass
class Scope:
    """The values in reach, and what may be done here."""

    # Those of i32, and the ones among them that the block's threads agree on.
    values: list
    uniform: list
    # Pairs of a name and a kind.
    typed: list = field(default_factory=list)
    depth: int = 0
    # Every thread of the block is here.
    converged: bool = True
    may_return: bool = False
    in_function: bool = False
    # The counter of a loop that may be left.
    loop: str | None = None

    def enter(self, **changes):
        copies = {n: list(getattr(self, n)) for n in ("values", "uniform", "typed")}
        return replace(self, **{**copies, "depth": self.depth + 1, **changes})


class Emitter(Writer):
    def __init__(self, seed, abilities):
        super().__init__(seed, abilities)
        self.launch = Launch(seed)
        self.launches = [self.launch]
        # The statements that may still hold others.
        self.budget = self.random.randint(2, 8)

    def offer(self, scope):
        """The statements that may stand here; a repeated one is more likely."""
        return [self.record]

    def statement(self, scope):
        outer, statement = self.current, Statement()
        values, typed = len(scope.values), len(scope.typed)
        self.lines.append(statement)
        self.current = statement
        with self.writing(statement.lines):
            self.random.choice(self.offer(scope))(scope)
        defined = [(name, I32) for name in scope.values[values:]] + scope.typed[typed:]
        with self.writing(statement.stand_ins):
            for name, kind in defined:
                self.lines.append(f"{name} = {self.stand_in(kind)}")
        self.current = outer

    def body(self, scope):
        self.budget -= 1
        for _ in range(self.random.randint(1, 4)):
            self.statement(scope)

    def may_nest(self, scope):
        return scope.depth < 4 and self.budget > 0

    def stand_in(self, kind):
        if isinstance(kind, Number):
            return f"arith.constant {'1.0' if kind.fraction else 1} : {kind.text}"
        if isinstance(kind, Product):
            members = [self.emit(self.stand_in(member)) for _, member in kind.members]
            return f"sarek.pack {', '.join(members)} : {kind.text}"
        return f"sarek.wrap empty : {kind.text}"

    def constant(self, value, kind=I32):
        """A float is given by its bits."""
        return self.emit(
            f"arith.constant {hex(value) if kind.fraction else value} : {kind.text}"
        )

    def op(self, name, a, b, kind=I32):
        b = self.constant(b, kind) if isinstance(b, int) else b
        return self.emit(f"arith.{name} {a}, {b} : {kind.text}")

    def select(self, condition, a, b, text="i32"):
        return self.emit(f"arith.select {condition}, {a}, {b} : {text}")

    def index(self, value):
        return self.emit(f"arith.index_cast {value} : i32 to index")

    def load(self, buffer, kind, at):
        return self.emit(f"memref.load {buffer}[{self.index(at)}] : {kind}")

    def store(self, value, buffer, kind, at):
        self.lines.append(f"memref.store {value}, {buffer}[{self.index(at)}] : {kind}")

    def barrier(self):
        self.lines.append("sarek.barrier")

    def pick(self, scope, uniform=False):
        pool = scope.uniform if uniform else scope.values
        return self.random.choice(pool[-6:] if self.chance(0.5) else pool)

    def any_id(self):
        return self.random.choice(["%tx", "%tx", "%ty", "%own", "%gx"])

    def small(self, scope, uniform=False):
        mask = self.random.choice([1, 3, 3, 7])
        return self.op("andi", self.pick(scope, uniform), mask)

    def condition(self, scope, uniform=False):
        relation = self.random.choice(["slt", "sge", "ult", "sgt", "eq", "ne", "ule"])
        if self.chance(0.4) and not uniform:
            a = self.any_id()
            b = self.op("andi", self.pick(scope, True), self.random.choice([3, 63]))
        else:
            a, b = self.small(scope, uniform), self.small(scope, uniform)
        return self.op(f"cmpi {relation},", a, b)

    def define(self, scope, value, uniform=False):
        scope.values.append(value)
        if uniform:
            scope.uniform.append(value)

    def mix(self, a, b):
        return self.op("addi", self.op("muli", a, 31), b)

    def record(self, scope, value=None):
        """Mixes a value into one of the thread's results."""
        plane = self.op("remui", self.pick(scope, self.chance(0.7)), PLANES)
        at = self.op("addi", self.op("muli", plane, self.launch.total), "%own")
        buffer = self.random.choice(["%out", "%out", "%mirror"])
        mixed = self.mix(self.load(buffer, BUFFER, at), value or self.pick(scope))
        self.store(mixed, buffer, BUFFER, at)

    def linearize(self, ids, sizes):
        value = ids[-1]
        for inner, size in zip(ids[-2::-1], sizes[-2::-1], strict=True):
            value = self.op("addi", self.op("muli", value, size), inner)
        return value

    def open_scope(self):
        """Defines the ids that a kernel or function starts with."""
        thread, block = ["%tx", "%ty", "%tz"], ["%bx", "%by", "%bz"]
        for axis in "xyz":
            self.lines.append(f"%t{axis} = sarek.thread_id {axis} : i32")
            self.lines.append(f"%b{axis} = sarek.block_id {axis} : i32")
        self.lines.append("%gx = sarek.global_id x : i32")
        plane = self.linearize(thread[1:], self.launch.block[1:])
        row = self.op("muli", plane, self.launch.block[0])
        first = self.op(
            "muli", self.linearize(block, self.launch.grid), self.launch.threads
        )
        self.lines.append(f"%linear = arith.addi {row}, %tx : i32")
        self.lines.append(f"%own = arith.addi {first}, %linear : i32")
        # Blocks can be merged only if they reach the same barriers.
        uniform = ["%n", self.constant(5), *block[: self.random.choice([0, 0, 1, 2])]]
        return Scope([*uniform, *block, "%tz", "%ty", "%gx", "%tx", "%own"], uniform)
