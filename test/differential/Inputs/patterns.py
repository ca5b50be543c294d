"""Adds to the generated kernels the shapes that the optimizer looks for."""

from emitter import SHARED
from functions import Functions
from launch import BUFFER, INPUT_SIZE, PLANES


class Patterns(Functions):
    def offer(self, scope):
        patterns = [self.window, self.overwrite, self.bounded]
        if self.may_nest(scope):
            patterns += [self.fixed_loop]
        if scope.converged:
            patterns += [self.tree, self.tile, self.swap, self.shared_counts]
        return super().offer(scope) + patterns

    def shared_array(self):
        return self.emit(f"sarek.shared : {SHARED}")

    def window(self, scope):
        """Loads at constant distances, which neighbouring threads share."""
        row = self.op("muli", self.emit("sarek.global_id y : i32"), 16)
        centre = self.op("addi", row, "%gx")
        total = self.pick(scope)
        for _ in range(self.random.randint(1, 4)):
            at = self.op("addi", centre, self.random.choice([0, 1, 2, 3, 4, 16, 32]))
            total = self.op(
                "addi", self.op("muli", total, 3), self.load("%in", BUFFER, at)
            )
        self.define(scope, total)

    def overwrite(self, scope):
        """Stores what is there, or what was there before another store."""
        at = self.op("addi", "%own", self.launch.total * self.random.randrange(PLANES))
        old = self.load("%out", BUFFER, at)
        if self.chance(0.5):
            self.record(scope)
        self.store(self.random.choice([old, self.pick(scope)]), "%out", BUFFER, at)
        self.define(scope, self.load("%out", BUFFER, at))

    def bounded(self, scope):
        """A comparison at the edge of what the launch can decide."""
        width = self.launch.block[0] * self.launch.grid[0]
        value, end = self.random.choice(
            [
                ("%gx", width),
                ("%own", self.launch.total),
                ("%tx", self.launch.block[0]),
            ]
        )
        shift = self.random.choice([0, 0, -1, 2**31 - end, 2**31 - end + 1])
        shift = min(shift, 2**31 - 1)
        bound = (end + shift + self.random.randint(-1, 1) + 2**31) % 2**32 - 2**31
        relation = self.random.choice(["slt", "sle", "ult", "sge", "ne"])
        holds = self.op(f"cmpi {relation},", self.op("addi", value, shift), bound)
        self.lines.append(f"scf.if {holds} {{")
        self.record(scope.enter(converged=False))
        self.lines.append("}")

    def fixed_loop(self, scope):
        """All threads make the same trips, or all but one."""
        step = self.random.choice([1, 2, self.launch.block[0]])
        uniform = step != self.launch.block[0]
        begin = self.constant(self.random.randint(-2, 1)) if uniform else "%tx"
        end = self.constant(
            step * self.random.choice([0, 1, 2, 3, 35]) + self.random.randint(0, 1)
        )
        counter, carried = self.name(), self.name()
        result = self.emit(
            f"scf.for {counter} = {begin} to {end} step {self.constant(step)} "
            f"iter_args({carried} = {self.pick(scope)}) -> i32 : i32 {{"
        )
        inner = scope.enter(converged=scope.converged and uniform, loop=None)
        inner.depth += 2
        self.budget -= 1
        self.define(inner, counter, uniform)
        at = self.op("andi", counter, INPUT_SIZE - 1)
        self.define(inner, self.op("addi", carried, self.load("%in", BUFFER, at)))
        self.statement(inner)
        self.lines += [f"scf.yield {self.pick(inner)} : i32", "}"]
        self.define(scope, result)

    def tree(self, scope):
        cells, stride = self.shared_array(), self.name()
        self.store(self.pick(scope), cells, SHARED, "%linear")
        self.barrier()
        half = self.constant(self.launch.threads // 2)
        self.emit(f"scf.while ({stride} = {half}) : (i32) -> i32 {{")
        self.lines.append(
            f"scf.condition({self.op('cmpi sgt,', stride, 0)}) {stride} : i32"
        )
        self.lines.append(f"}} do {{ ^bb0({stride}: i32):")
        self.lines.append(f"scf.if {self.op('cmpi slt,', '%linear', stride)} {{")
        mine = self.op("muli", self.load(cells, SHARED, "%linear"), 5)
        theirs = self.load(cells, SHARED, self.op("addi", "%linear", stride))
        self.store(self.op("addi", mine, theirs), cells, SHARED, "%linear")
        self.lines.append("}")
        self.barrier()
        self.lines += [f"scf.yield {self.op('divsi', stride, 2)} : i32", "}"]
        at = self.random.choice(["%linear", self.constant(0)])
        self.define(scope, self.load(cells, SHARED, at))
        self.barrier()

    def tile(self, scope):
        """A tile that the blocks of a row, of a column, or all blocks share."""
        tile = self.shared_array()
        axis = self.random.choice("xyz")
        start = self.op("muli", self.emit(f"sarek.block_id {axis} : i32"), 128)
        value = self.load("%in", BUFFER, self.op("addi", start, "%linear"))
        self.store(self.op("andi", value, 63), tile, SHARED, "%linear")
        if self.chance(0.5):
            self.store(
                self.op("addi", self.load(tile, SHARED, "%linear"), 1),
                tile,
                SHARED,
                "%linear",
            )
        self.barrier()
        at = self.op("subi", self.constant(self.launch.threads - 1), "%linear")
        self.define(scope, self.load("%in", BUFFER, self.load(tile, SHARED, at)))
        self.barrier()

    def swap(self, scope):
        if self.launch.threads % 2 != 0:
            return
        keys, other = self.shared_array(), self.op("xori", "%linear", 1)
        self.store(self.pick(scope), keys, SHARED, "%linear")
        self.barrier()
        self.lines.append(f"scf.if {self.op('cmpi sgt,', other, '%linear')} {{")
        a, b = self.load(keys, SHARED, "%linear"), self.load(keys, SHARED, other)
        self.lines.append(f"scf.if {self.op('cmpi slt,', a, b)} {{")
        self.store(b, keys, SHARED, "%linear")
        self.store(a, keys, SHARED, other)
        self.lines += ["}", "}"]
        self.barrier()
        self.define(scope, self.load(keys, SHARED, "%linear"))
        self.barrier()

    def shared_counts(self, scope):
        bins = self.shared_array()
        self.store(self.constant(0), bins, SHARED, "%linear")
        self.barrier()
        at = self.index(self.op("remui", self.pick(scope), self.launch.threads))
        self.emit(f"sarek.atomic add {bins}[{at}], {self.pick(scope)} : {SHARED}")
        self.barrier()
        self.define(scope, self.load(bins, SHARED, "%linear"))
        self.barrier()
