"""Writes shared and local arrays, warp ops, and loops whose exit hangs on a load."""

import numpy as np
from kinds import I32, I64, INDEX
from source import Statement

from .accesses import Array, spell
from .loops import Loops
from .points import Value, wrap

SHARED = ", #gpu.address_space<workgroup>"
# No other element of a searched array has this value, and a bad load gives 0.
SENTINEL = -7


class Cooperation(Loops):
    def __init__(self, seed, abilities):
        super().__init__(seed, abilities)
        # The statements that start the kernel, and the functions that write its end.
        self.prologue, self.epilogue = [], []

    def offer(self, scope):
        own = [self.private_array] * 3 + [self.search]
        together = [self.wait, self.collective, self.search]
        return super().offer(scope) + own + together * scope.converged

    def wait(self, scope):
        self.lines.append("sarek.barrier")
        self.statement(scope)
        if scope.converged:
            self.lines.append("sarek.barrier")

    def collective(self, scope):
        """Gives a value that comes from other threads."""
        kind = self.random.choice([I32, I64])
        value = self.cast(self.expression(scope), kind)
        blocks = value.numbers.reshape(-1, self.threads)
        form = self.word("max add" + " shuffle shuffle" * self.has_warps())
        if form == "shuffle":
            mask, lanes = self.random.choice([1, 2, 7, 16, 31]), np.arange(self.threads)
            blocks = blocks[:, np.where(lanes ^ mask < len(lanes), lanes ^ mask, lanes)]
            text = f"shuffle xor {value}, {self.constant(scope, mask, I32)}"
        elif form == "max":
            blocks = np.maximum.accumulate(blocks, axis=1)[:, [-1] * self.threads]
            text = f"block_reduce max {value}"
        else:
            blocks, text = wrap(blocks.cumsum(axis=1), kind), f"block_scan add {value}"
        name = self.emit(f"sarek.{text} : {kind.text}")
        scope.values.append(Value(name, kind, blocks.ravel(), form == "max"))
        self.statement(scope)

    def each_element(self, scope, array, is_shared, write):
        """Writes a loop over an array, which the threads divide if they share it."""
        counter, (size,) = self.name(), array.shapes[0]
        first = self.cast(scope.linear, INDEX) if is_shared else None
        first = first or self.constant(scope, 0, INDEX)
        step = self.constant(scope, self.threads if is_shared else 1, INDEX)
        end = self.constant(scope, size, INDEX)
        self.lines.append(f"scf.for {counter} = {first} to {end} step {step} {{")
        write(scope.enter(slice(None), False), counter)
        self.lines.append("}")

    def private_array(self, scope):
        """Accesses an array in shared or local memory."""
        is_shared = self.chance(0.6)
        axis = self.fit_static(scope, self.open_site(scope), 300 if is_shared else 12)
        use = self.choose_use() if is_shared else self.word("load store")
        # No barrier can come between the writes and the end once threads return.
        use = "load" if is_shared and self.may_return else use
        size, suffix = axis.sizes[0], SHARED * is_shared
        is_dynamic = is_shared and self.chance(0.15)
        text = spell(["?" if is_dynamic else size], "i32", suffix=suffix)
        contents = [np.arange(size) ^ 5] * len(self.launches)
        shapes = [(size,)] * len(self.launches)
        array = Array(self.name(), text, I32, use, shapes, contents)

        def fill(scope, counter):
            number = self.emit(f"arith.index_cast {counter} : index to i32")
            five = self.constant(scope, 5, I32)
            number = self.emit(f"arith.xori {number}, {five} : i32")
            self.lines.append(f"memref.store {number}, {array}[{counter}] : {text}")

        def show(scope, counter):
            name = self.emit(f"memref.load {array}[{counter}] : {text}")
            self.record(scope, Value(name, I32, scope.own.numbers, False), mixes=True)

        def finish(scope):
            self.lines += ["sarek.barrier"] * is_shared
            self.each_element(scope, array, is_shared, show)

        self.prologue.append(statement := Statement())
        with self.writing(statement.lines):
            name = "sarek.shared" if is_shared else "sarek.local"
            if is_dynamic:
                name += f"({self.constant(scope, size, INDEX)})"
            self.lines.append(f"{array} = {name} : {text}")
            self.each_element(scope, array, is_shared, fill)
            self.lines += ["sarek.barrier"] * is_shared
        if use != "load":
            self.epilogue.append(finish)
        self.touch(scope, array, self.resolve(scope, array, [axis]))

    def search(self, scope):
        """A loop that ends at a sentinel. It never finds one after a bad load."""
        bad = self.open_site(scope)
        together = ["barrier", "reduce"] + ["vote"] * self.has_warps()
        form = self.random.choice(["alone", *together * scope.converged])
        start = self.widen(self.expression(scope, uniform=form == "barrier"))
        start = self.compact(scope, start, 12)
        ranges = self.ranges(scope, start)
        start = self.cast(self.shift(scope, start, [-r[0] for r in ranges]), INDEX)
        more = self.random.randint(0, 3)
        sizes = [high - low + 1 + more for low, high in ranges]
        # Each element but the last holds the index of a later one.
        contents = [np.arange(1, size + 1) for size in sizes]
        for links, is_bad in zip(contents, bad, strict=True):
            links[-1] = links[-1] if is_bad else SENTINEL
        array = self.declare([sizes], "load", contents)
        self.expect(scope, self.spread(scope, bad).astype(bool))

        at, following, result = self.name(), self.name(), self.name()
        self.lines.append(
            f"{result} = scf.while ({at} = {start}) : (index) -> index {{"
        )
        link = self.emit(f"memref.load {array}[{at}] : {array.text}")
        self.lines += ["sarek.barrier"] * (form == "barrier")
        link = Value(link, array.kind, start.numbers, False)
        stays = self.compare(scope, "ne", link, SENTINEL)
        here = Value(at, INDEX, start.numbers, False)
        after = self.cast(link, INDEX) if self.chance(0.5) else None
        after = self.select(stays, after or self.op(scope, "addi", here, 1), here)
        if form == "vote":
            stays = self.emit(f"sarek.vote any {stays}")
        elif form == "reduce":
            flag = self.emit(f"arith.extui {stays} : i1 to i32")
            flag = self.emit(f"sarek.block_reduce max {flag} : i32")
            flag = Value(flag, I32, start.numbers, True)
            stays = self.compare(scope, "ne", flag, 0)
        self.lines += [
            f"scf.condition({stays}) {after} : index",
            f"}} do {{ ^bb0({following}: index):",
            f"scf.yield {following} : index",
            "}",
        ]
        self.record(scope, Value(result, INDEX, start.numbers, False))
