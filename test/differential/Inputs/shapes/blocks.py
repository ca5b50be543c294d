"""Kernels that are written for a GPU's blocks and warps."""

from typing import NamedTuple

from .threads import Threads


class Own(NamedTuple):
    """A shared or local array."""

    name: str
    type: str


class Blocks(Threads):
    def block_kernel(self):
        kinds = [self.halo, self.register_tile, self.diagonals]
        self.pick(*kinds, *[self.warp_rows] * (self.abilities.warps != "none"))()

    def own(self, kind, *shape):
        space = ", #gpu.address_space<workgroup>" * (kind == "shared")
        type = f"memref<{'x'.join(map(str, shape))}xf32{space}>"
        return Own(self.emit(f"sarek.{kind} : {type}"), type)

    def barrier(self):
        self.lines.append("sarek.barrier")

    def halo(self):
        """Each block computes the inside of its tile."""
        wide, high = self.pick(8, 16, 16, 32), self.pick(4, 8)
        width, height = self.pick(40, 75, 130), self.pick(9, 30)
        self.launch.block = wide, high, 1
        self.launch.grid = -(-width // (wide - 2)), -(-height // (high - 2)), 1
        image, out = (self.array("f32", height, width) for _ in range(2))
        tile, fresh = self.own("shared", high, wide), self.own("shared", high, wide)
        tx, ty = self.id("thread_id", "x"), self.id("thread_id", "y")
        x0 = self.id("block_id", "x") * (wide - 2) - 1
        y0 = self.id("block_id", "y") * (high - 2) - 1
        x, y = x0 + tx, y0 + ty
        inside = self.both(
            x.test("sge", 0),
            x.test("slt", width),
            y.test("sge", 0),
            y.test("slt", height),
        )
        with self.when(inside):
            self.store(self.load(image, y, x), tile, ty, tx)
        self.barrier()
        west = (tx - 1).op("maxsi", (0 - x0).op("maxsi", 0))
        east = (tx + 1).op("minsi", (width - 1 - x0).op("minsi", wide - 1))
        north = (ty - 1).op("maxsi", (0 - y0).op("maxsi", 0))
        inner = [tx.test("sgt", 0), tx.test("slt", wide - 1), ty.test("sgt", 0)]
        computes = self.both(inside, *inner, ty.test("slt", high - 1))
        with self.when(computes):
            sides = self.real(
                "subf", self.load(tile, ty, west), self.load(tile, ty, east)
            )
            self.store(
                self.real("addf", sides, self.load(tile, north, tx)), fresh, ty, tx
            )
        self.barrier()
        with self.when(computes):
            self.store(self.load(fresh, ty, tx), out, y, x)

    def warp_rows(self):
        warps, rows, width = (
            self.pick(2, 3, 4),
            self.pick(5, 16),
            self.pick(20, 64, 150),
        )
        self.launch.block, self.launch.grid = (
            (32 * warps, 1, 1),
            (-(-rows // warps), 1, 1),
        )
        source, out = (self.array("f32", rows, width) for _ in range(2))
        flat = self.global_id("x")
        lane, row = self.pick(flat, self.id("thread_id", "x")) % 32, flat // 32
        with self.when(self.id("block_id", "x").test("slt", rows // warps)):
            total = self.fold(
                lane,
                self.size(source, 1),
                self.number(0),
                lambda c, t: self.real("addf", t, self.load(source, row, c)),
                step=32,
            )
            by = self.emit(f"arith.constant {self.pick(1, 5, 16)} : i32")
            other = self.emit(f"sarek.shuffle xor {total}, {by} : f32")
            with self.loop(lane, width, 32) as c:
                self.store(
                    self.real("subf", self.load(source, row, c), other), out, row, c
                )

    def register_tile(self):
        """A product, in which each thread has a square of sums in a local array."""
        side, own, depth = self.pick(4, 8, 16), self.pick(2, 4, 6), self.pick(2, 4)
        rows = self.pick(2, 4)
        threads, steps, blocks = side * rows, self.pick(1, 3), self.pick(1, 3)
        self.launch.block, self.launch.grid = (threads, 1, 1), (blocks, 1, 1)
        a = self.array("f32", rows * own, steps * depth)
        b = self.array("f32", steps * depth, blocks * side * own)
        out = self.array("f32", rows * own, blocks * side * own)
        tile, sums = self.own("shared", depth, side * own), self.own("local", own, own)
        t, first = self.id("thread_id", "x"), self.id("block_id", "x") * (side * own)
        x, y = t % side * own, t // side * own
        square = [(i, j) for i in range(own) for j in range(own)]
        for i, j in square:
            self.store(self.number(0), sums, i, j)
        with self.loop(0, steps * depth, depth) as start:
            with self.loop(t, depth * side * own, threads) as at:
                k, column = at // (side * own), at % (side * own)
                self.store(self.load(b, start + k, first + column), tile, k, column)
            self.barrier()
            for k in range(depth):
                for i, j in square:
                    pair = self.load(a, y + i, start + k), self.load(tile, k, x + j)
                    self.store(
                        self.add_product(self.load(sums, i, j), *pair), sums, i, j
                    )
            self.barrier()
        for i, j in square:
            self.store(self.load(sums, i, j), out, y + i, first + x + j)

    def diagonals(self):
        """A few threads sweep the diagonals of their block's tile."""
        side, blocks = self.pick(4, 8, 16), self.pick(1, 5, 16, 37)
        self.launch.block, self.launch.grid = (side, 1, 1), (blocks, 1, 1)
        cells = self.array("f32", side, blocks * side)
        tile = self.own("shared", side, side + 1)
        t, first = self.id("thread_id", "x"), self.id("block_id", "x") * side
        with self.loop(0, side) as row:
            self.store(self.load(cells, row, first + t), tile, row, t)
        self.barrier()
        with self.loop(0, side - 1) as m:
            with self.when(t.test("sle", m)):
                y, x = m - t + 1, t + 1
                above, left = self.load(tile, y - 1, x), self.load(tile, y, x - 1)
                self.store(
                    self.add_product(above, left, self.load(tile, y, x)), tile, y, x
                )
            self.barrier()
        with self.loop(0, side) as row:
            self.store(self.load(tile, row, t), cells, row, first + t)
