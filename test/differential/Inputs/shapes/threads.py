"""Kernels whose threads do not work together. Each thread has a point of a box."""

import math

from .writer import Index, ShapeWriter

WIDTHS = [5, 14, 16, 24, 33, 56, 64, 100, 150]


class Threads(ShapeWriter):
    def free_kernel(self):
        # The last axis is the one that neighbouring threads usually differ in.
        self.box = [self.pick(1, 2, 4, 9), self.pick(1, 3, 8, 19), self.pick(*WIDTHS)]
        while math.prod(self.box) > 3000:
            self.box[self.pick(0, 1)] = 3
        self.point, inside = (
            self.flat_point() if self.chance(0.45) else self.grid_point()
        )
        if self.chance(0.4):
            true = self.emit("arith.constant true")
            with self.when(self.emit(f"arith.xori {inside}, {true} : i1")):
                self.lines.append("sarek.return")
            self.statements()
        else:
            with self.when(inside):
                self.statements()

    def statements(self):
        kinds = [self.stencil] * 3 + [self.product] * 3
        kinds += [self.triangle, self.own_row, self.histogram, self.records]
        kinds += [self.channels] * 2
        for _ in range(self.pick(1, 1, 1, 2)):
            with self.statement():
                self.pick(*kinds)()

    def global_id(self, axis):
        if self.chance(0.7):
            return self.id("global_id", axis)
        first = self.id("block_id", axis) * self.id("block_dim", axis)
        return first + self.id("thread_id", axis)

    def flat_point(self):
        planes, height, width = self.box
        total, block = math.prod(self.box), self.pick(32, 64, 96, 256)
        self.launch.block = block, 1, 1
        self.launch.grid = -(-total // block) + self.pick(0, 0, 1), 1, 1
        flat = self.global_id("x")
        rest = flat // width
        plane = self.pick(lambda: rest // height, lambda: flat // (width * height))()
        return [plane, rest % height, flat % width], flat.test("slt", total)

    def grid_point(self):
        block = self.pick((16, 4, 1), (32, 2, 1), (8, 8, 1), (4, 4, 2), (20, 3, 1))
        axes = self.pick("zyx", "zyx", "zyx", "zxy", "yzx")
        sizes = dict(zip(axes, self.box, strict=True))
        self.launch.block = block
        self.launch.grid = tuple(
            -(-sizes[axis] // size) for axis, size in zip("xyz", block, strict=True)
        )
        point = [self.global_id(axis) for axis in axes]
        tests = [at.test("slt", size) for at, size in zip(point, self.box, strict=True)]
        return point, self.both(*tests)

    def write(self, value):
        self.store(value, self.array("f32", *self.box), *self.point)

    def border(self, mode, at, size):
        """Brings an index that is at most two past an edge into its axis."""
        if mode == "clamp":
            return at.op("maxsi", 0).op("minsi", size - 1)
        if mode == "wrap":
            return (at + size * 2) % size
        mirror = self.emit(f"arith.select {at.test('slt', 0)}, {0 - at}, {at} : index")
        return Index(self, mirror).op("minsi", size - 1)

    def stencil(self):
        planes, height, width = self.box
        plane, y, x = self.point
        mode, reach = self.word("clamp wrap mirror guard cut"), self.pick(1, 1, 2)
        scale, channels = self.pick(1, 1, 2), self.pick(1, 1, 2, 3, 4)
        element = self.word("f32 f32 i8 i32 f64")
        image = self.array(element, height * scale, width * scale, channels)
        weights = self.array("f32", planes, 2 * reach + 1, 2 * reach + 1)
        sizes = self.size(image, 0), self.size(image, 1)
        used = self.random.sample(range(channels), self.random.randint(1, channels))
        is_pooling = self.chance(0.2)

        def tap(at, total):
            offsets = [at[0] - y * scale + reach, at[1] - x * scale + reach]
            pairs = list(zip(at, sizes, strict=True))
            if mode in ("clamp", "wrap", "mirror"):
                at = [self.border(mode, one, size) for one, size in pairs]

            def add(total=total):
                for channel in used:
                    value = self.load_real(image, *at, channel)
                    if is_pooling:
                        total = self.real("maxnumf", total, value)
                    else:
                        weight = self.load(weights, plane, *offsets)
                        total = self.add_product(total, value, weight)
                return total

            if mode != "guard":
                return add()
            tests = [t for i, n in pairs for t in (i.test("sge", 0), i.test("slt", n))]
            return self.either(self.both(*tests), add, total)

        def window(axis, total, body):
            centre = (y, x)[axis] * scale
            if mode == "cut":
                begin = (centre - reach).op("maxsi", 0)
                end = (centre + (reach + 1)).op("minsi", sizes[axis])
                return self.fold(begin, end, total, body)
            return self.fold(-reach, reach + 1, total, lambda d, t: body(centre + d, t))

        def row(i, total):
            return window(1, total, lambda j, inner: tap([i, j], inner))

        self.write(window(0, self.number(0), row))

    def operand(self, length):
        """Gives a function of the trip, which loads by one coordinate or two."""
        axes = self.pick([2], [2], [1], [1], [0, 1], [0, 2], [])
        sizes, at = [self.box[a] for a in axes], [self.point[a] for a in axes]
        element, scale = self.word("f32 f32 f32 i8"), self.chance(0.3)
        is_row = self.chance(0.5)
        array = self.array(element, *([*sizes, length] if is_row else [length, *sizes]))

        def load(k):
            value = self.load_real(array, *([*at, k] if is_row else [k, *at]))
            return self.real("mulf", self.number(1.5), value) if scale else value

        return load

    def product(self):
        length, begin = self.pick(7, 16, 33, 40), self.pick(0, 0, 0, 1)
        a, b = self.operand(length), self.operand(length)
        if self.chance(0.4):
            zero = self.number(0)
            self.write(
                self.fold(
                    begin, length, zero, lambda k, t: self.add_product(t, a(k), b(k))
                )
            )
            return
        out = self.array("f32", *self.box)
        if self.chance(0.5):
            self.store(self.number(0), out, *self.point)
        end = self.point[self.pick(1, 2)] % length if self.chance(0.2) else length
        with self.loop(begin, end) as k:
            skips = self.chance(0.2)
            with self.when((k % 3).test("ne", 1 if skips else 5)):
                total = self.add_product(self.load(out, *self.point), a(k), b(k))
                self.store(total, out, *self.point)
            if self.chance(0.5):
                self.store(
                    self.real("negf", self.load(out, *self.point)), out, *self.point
                )

    def triangle(self):
        plane, y, p = self.point
        count, length = self.box[2], self.pick(3, 9, 17)
        data, out = self.array("f32", length, count), self.array("f32", count, count)
        bounds = self.pick(lambda: (p, count), lambda: (p + 1, count), lambda: (0, p))()
        with self.when((plane + y).test("eq", 0)), self.loop(*bounds) as q:
            self.store(self.number(0), out, p, q)
            with self.loop(0, length) as i:
                pair = self.load(data, i, p), self.load(data, i, q)
                self.store(self.add_product(self.load(out, p, q), *pair), out, p, q)

    def own_row(self):
        count, length = self.pick(4, 5, 9), self.pick(4, 9, 16)
        own, others = (
            self.array("f32", *self.box, length),
            self.array("f32", count, length),
        )

        def visit(j, best):
            def add(d, total):
                mine = self.load(own, *self.point, d)
                return self.add_product(total, mine, self.load(others, j, d))

            start = best if self.chance(0.2) else self.number(0)
            return self.real("minnumf", best, self.fold(0, length, start, add))

        self.write(self.fold(0, count, self.number(9), visit))

    def histogram(self):
        bins = self.pick(1, 7, 100, 256)
        keys, counts = self.array("i32", *self.box, limit=bins), self.array("i32", bins)
        key = self.load(keys, *self.point)
        at = self.emit(f"arith.index_cast {key} : i32 to index")
        value = self.emit(f"arith.index_cast {self.point[2] - 9} : index to i32")
        kind = self.word("add add add min max umin umax and or xor")
        self.emit(f"sarek.atomic {kind} {counts.name}[{at}], {value} : {counts.type}")

    def records(self):
        fields = self.pick(*range(2, 10), 16, 21)
        element = self.word("f32 i8 i32 f64")
        source = self.array(element, *self.box, fields)
        out = self.array(element, *self.box, fields)
        order = self.random.sample(range(fields), fields - self.pick(0, 0, 1))
        with self.when((self.point[2] % 7).test("ne", self.pick(3, 9))):
            for to, field in enumerate(order):
                self.store(self.load(source, *self.point, field), out, *self.point, to)

    def channels(self):
        """Each field of a record is computed in the same way."""
        fields, element = self.pick(*range(2, 10)), self.word("f32 i8 i32 f64")
        source = self.array(element, *self.box, fields)
        out = source if self.chance(0.3) else self.array(element, *self.box, fields)
        other = self.array(self.word("f32 i8"), *self.box, fields)
        biases = self.array("f32", fields)
        weight = self.load_real(self.array("f32", *self.box), *self.point)
        operand = self.pick(
            lambda field: self.load_real(other, *self.point, field),
            lambda field: self.load(biases, field),
            lambda field: weight,
        )
        name, clamps = self.word("addf mulf maximumf subf"), self.chance(0.4)
        cast = {"i8": "fptoui", "i32": "fptosi", "f64": "extf"}.get(element)
        with self.when((self.point[2] % 7).test("ne", self.pick(3, 9, 9))):
            values = [self.load_real(source, *self.point, at) for at in range(fields)]
            for field, value in enumerate(values):
                value = self.real(name, value, operand(field))
                if clamps or element == "i8":
                    value = self.real("maximumf", value, self.number(0))
                    value = self.real("minimumf", value, self.number(255))
                if cast:
                    value = self.emit(f"arith.{cast} {value} : f32 to {element}")
                self.store(value, out, *self.point, field)
