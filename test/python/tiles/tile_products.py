"""Writes matrix products for a generated kernel: alone, in loops, and in attention."""

from contextlib import contextmanager

from tile_writer import Axis, Writer, shape_of

SUM_TYPES = ("f32", "f64", "i32")


class Products(Writer):
    """A subclass supplies `tile` and `load`, which write any tile and a loaded one."""

    has_product_loop = False

    def factor_types(self, type):
        if type == "i32":
            return self.choose("i8", "u8"), self.choose("i8", "i8", "u8")
        halves = ["f16", "bf16"] * (4 if self.style == "large" else 1)
        return (self.choose("f32", *halves) if type == "f32" else type,) * 2

    def factor(self, axes, type, depth):
        if self.chance(0.25):
            return self.tile(axes, type, depth - 1)
        if self.chance(0.2):
            return self.load(axes[::-1], type) + ".T"
        return self.load(axes, type)

    def factors(self, axes, inner, types, depth):
        left = self.factor((axes[0], inner), types[0], depth)
        return left, self.factor((inner, axes[1]), types[1], depth)

    def accumulate(self, total, left, right):
        forms = "= tile.matmul({1}, {2}, {0})", "+= {1} @ {2}", "= {1} @ {2} + {0}"
        self.write(f"{total} " + self.choose(*forms).format(total, left, right))

    def variable(self, value):
        """A name that is assigned again, and so is not visible to other expressions."""
        self.write(f"{(name := self.name('v'))} = {value}")
        return name

    def first_total(self, axes, type, depth):
        if self.chance(0.2):
            return self.variable(self.tile(axes, type, depth - 1))
        return self.variable(f"tile.full({shape_of(axes)}, 0, sk.{type})")

    @contextmanager
    def sweep(self, size):
        """Writes a loop along a new axis, and gives that axis."""
        self.has_product_loop = True
        trips, k = self.choose(0, 1, 1, 2, 2, 3, 3, 4, 5, 7, 9), self.name("k")
        axis = self.new_axis(size, k, trips)
        stop = axis.extent if trips else 0
        form = self.choose(*["up"] * 6, "steps", "down", "late", "while")
        if form == "steps":
            axis.origin = f"{k} * {size}"
        if form == "while":
            self.write(f"{k} = 0")
        with self.nested("") as line:
            leaves = self.chance(0.12)
            if is_early := leaves and self.chance(0.5):
                self.leave(axis, "break" if form == "while" else self.choose_exit())
            yield axis
            if form == "while":
                self.write(f"{k} += {size}")
            if leaves and not is_early:
                self.leave(axis, "break")
        if trips and axis.extents and self.chance(0.5):
            stop = self.choose(*axis.extents)
        elif self.chance(0.15):
            stop = f"min({stop}, (sk.block_id.x + sk.block_id.y) * {size} + 1)"
        elif self.chance(0.6):
            stop = self.argument(stop)
        self.lines[line] += {
            "up": f"for {k} in range(0, {stop}, {size}):",
            "steps": f"for {k} in range(({stop} + {size - 1}) // {size}):",
            "down": f"for {k} in range({stop} - {size}, -{size}, -{size}):",
            "late": f"for {k} in range(sk.block_id.x * {size}, {stop}, {size}):",
            "while": f"while {k} < {stop}:",
        }[form]

    def choose_exit(self):
        return self.choose("break", "continue")

    def leave(self, axis, statement):
        at = self.argument(self.choose(0, 1, 2, 3) * axis.size)
        with self.nested(f"if {axis.origin} == {at}:"):
            self.write(statement)

    def product(self, axes, type, depth):
        inner = self.new_axis(self.choose(*self.depths))
        left, right = self.factors(axes, inner, self.factor_types(type), depth)
        if self.chance(0.6):
            return f"{left} @ {right}"
        return f"tile.matmul({left}, {right}, {self.tile(axes, type, depth - 1)})"

    def product_loop(self, axes, type, depth):
        types, size = self.factor_types(type), self.choose(*self.depths)
        totals = [self.first_total(axes, type, depth)]
        form = self.choose(*["one"] * 5, "two", "both", "early", "nested", "scaled")
        if form == "two":
            totals.append(self.first_total(axes, type, 0))
        if form == "early":
            side, fixed = self.choose(0, 1), self.new_axis(size)
            own = (fixed, axes[1]) if side else (axes[0], fixed)
            early = self.factor(own, types[side], depth)

        def write_loop():
            with self.sweep(size) as inner:
                if form == "early" and side:
                    pair = self.factor((axes[0], inner), types[0], depth), early
                elif form == "early":
                    pair = early, self.factor((inner, axes[1]), types[1], depth)
                else:
                    pair = self.factors(axes, inner, types, depth)
                if form == "scaled":
                    self.write(f"{totals[0]} = {totals[0]} * {self.choose(-1, 2)}")
                self.accumulate(totals[0], *pair)
                if form in ("two", "both"):
                    other = self.factors(axes, inner, types, 0)
                    left = self.choose(pair[0], other[0])
                    self.accumulate(totals[-1], left, other[1])

        if form == "nested":
            count = self.argument(self.choose(0, 1, 2, 3))
            with self.nested(f"for {self.name('o')} in range({count}):"):
                write_loop()
        else:
            write_loop()
        return " - ".join(totals)

    def attention(self, axes, type, depth):
        """An online softmax. On whole numbers, a ramp stands in for `exp`."""
        factor, rows = self.factor_types(type)[0], (axes[0], Axis(1))
        inner, size = (
            self.new_axis(self.choose(*self.depths)),
            self.choose(*self.depths),
        )
        query = self.factor((axes[0], inner), factor, 0)
        total = self.first_total(axes, type, 0)
        peak = self.variable(f"tile.full({shape_of(rows)}, -50, sk.{type})")
        weight = self.variable(f"tile.full({shape_of(rows)}, 1, sk.{type})")
        with self.sweep(size) as keys:
            key = self.load((keys, inner), factor)
            scores = self.variable(f"{query} @ {key}.T")
            if not self.is_exact:
                self.write(f"{scores} = {scores} * {self.argument(0.2)}")
            if self.chance(0.6):
                row = f"tile.iota({shape_of(rows)}, 0) + ({axes[0].origin})"
                column = f"tile.iota((1, {size}), 1) + ({keys.origin})"
                self.write(f"{scores} = np.where({row} >= {column}, {scores}, -80)")
            top = self.variable(f"np.maximum({peak}, tile.reduce({scores}, 'max', 1))")
            curve = "np.maximum({} + {}, 0)" if self.is_exact else "np.exp({})"
            shares = self.variable(curve.format(f"{scores} - {top}", 30))
            kept = self.variable(curve.format(f"{peak} - {top}", 1))
            self.write(
                f"{weight} = {weight} * {kept} + tile.reduce({shares}, 'add', 1)"
            )
            self.write(f"{peak}, {total} = {top}, {total} * {kept}")
            values = self.load((keys, axes[1]), factor)
            self.accumulate(total, f"{shares}.astype(sk.{factor})", values)
        return f"{total} + {weight}" if self.is_exact else f"{total} / {weight}"
