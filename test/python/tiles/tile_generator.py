"""Draws a random tile kernel from a seed, with its arguments and its right results."""

import math
import random
from typing import NamedTuple

import numpy as np
from intervals import FLOATS, INTEGERS, Numbers, Unpredictable
from tile_arrays import Array, draw_contents
from tile_oracle import predict
from tile_products import SUM_TYPES, Products
from tile_writer import ALL_TYPES, Axis, shape_of

#: These limits keep a kernel quick to compile, and within the memory of any device.
_MOST_NAMES = 36
_MOST_SHARED_ELEMENTS = 2048
_MOST_ELEMENTS_PER_THREAD = 128


class Generator(Products):
    """Each form of tile is a method, which gives an expression or else None."""

    def tile(self, axes, type, depth):
        """Writes a random tile, and gives its name."""
        alike = [name for name, *its in self.visible if its == [shape_of(axes), type]]
        if alike and self.chance(0.2):
            return self.choose(*alike)
        if type == "bool":
            return self.define(self.mask(axes, depth), axes, type)
        if depth <= 0 or self.count > _MOST_NAMES:
            if self.chance(0.9):
                return self.load(axes, type)
            return self.define(self.constant(axes, type), axes, type)
        forms = [self.arithmetic] * 4 + [self.cast, self.transpose] * 2
        forms += [self.unary, self.select, self.branch, self.swap, self.through_shared]
        forms += [self.reduction] * (12 if 1 in shape_of(axes) else 0)
        forms += [self.product, self.product_loop] * (2 if type in SUM_TYPES else 0)
        forms += [self.chain] * (3 if type in ("f16", "bf16", "i8", "u8") else 0)
        while (expression := self.choose(*forms)(axes, type, depth)) is None:
            pass
        return self.define(expression, axes, type)

    def load(self, axes, type):
        fill = f", fill={self.literal(type)}" if self.chance(0.15) else ""
        array, origin = self.new_array(type, axes), self.origin(axes)
        text = f"tile.load({array}, {origin}, {shape_of(axes)}{fill})"
        return self.define(text, axes, type)

    def constant(self, axes, type):
        if self.chance(0.4):
            return f"tile.full({shape_of(axes)}, {self.literal(type)}, sk.{type})"
        index = f"tile.iota({shape_of(axes)}, {self.choose(0, 1, -1)})"
        return f"({index} % 5).astype(sk.{type})"

    def operand(self, axes, type, depth):
        """A number or a tile that broadcasts to the axes."""
        if self.chance(0.25):
            number = self.literal(type)
            is_argument = type in FLOATS and self.chance(0.5)
            return self.argument(float(number)) if is_argument else number
        kept = self.choose((0, 1), (0, 1), (0,), (1,), (0,), (1,), ())
        own = [axis if at in kept else Axis(1) for at, axis in enumerate(axes)]
        return self.tile(own, type, depth - 1)

    def arithmetic(self, axes, type, depth):
        forms = ["{} + {}", "{} - {}", "{} * {}", "{} * {} + {}"]
        forms += ["np.maximum({}, {})", "np.minimum({}, {})"]
        form = self.choose(*forms, *["{} ^ {}", "{} & {}"] * (type in INTEGERS))
        first = self.tile(axes, type, depth - 1)
        count = form.count("{}") - 1
        return form.format(
            first, *(self.operand(axes, type, depth) for _ in range(count))
        )

    def unary(self, axes, type, depth):
        forms = ["-{}", "abs({})"]
        if type in FLOATS and not self.is_exact:
            forms += ["np.exp(np.minimum({}, 2))", "{0} / (abs({0}) + 1)"]
        return self.choose(*forms).format(self.tile(axes, type, depth - 1))

    def mask(self, axes, depth):
        form = self.choose("index", "index", "data", "data", "loaded", "both")
        if form == "index":
            row = f"tile.iota({shape_of(axes)}, 0) + ({axes[0].origin})"
            return f"{row} >= tile.iota((1, {axes[1].size}), 1) + ({axes[1].origin})"
        if form == "loaded":
            return self.load(axes, "bool")
        if form == "both":
            return "{} & ~{}".format(*(self.tile(axes, "bool", 0) for _ in range(2)))
        type = self.choose(*ALL_TYPES)
        left, right = self.tile(axes, type, depth - 1), self.operand(axes, type, 0)
        return f"{left} {self.choose('<', '>', '>=')} {right}"

    def select(self, axes, type, depth):
        mask, first = self.tile(axes, "bool", depth), self.tile(axes, type, depth - 1)
        return f"np.where({mask}, {first}, {self.operand(axes, type, depth)})"

    def cast(self, axes, type, depth):
        source = self.choose(*ALL_TYPES, "bool")
        return f"{self.tile(axes, source, depth - 1)}.astype(sk.{type})"

    def chain(self, axes, type, depth):
        """A product that is made small enough to be a factor of another."""
        wide = "f32" if type in FLOATS else "i32"
        product = self.define(self.product(axes, wide, depth - 1), axes, wide)
        is_whole = self.is_exact or type in INTEGERS
        return f"({product} {'% 5' if is_whole else '* 0.125'}).astype(sk.{type})"

    def transpose(self, axes, type, depth):
        return self.tile(axes[::-1], type, depth - 1) + ".T"

    def reduction(self, axes, type, depth):
        axis = self.choose(*(at for at in (0, 1) if axes[at].size == 1))
        own, kept = list(axes), axes[1 - axis].size
        # Reducing a tile that is at hand brings its own rows or columns back to it.
        shapes = [shape for _, shape, _ in self.visible if shape[1 - axis] == kept]
        sizes = [shape[axis] for shape in shapes if shape[axis] > 1]
        own[axis] = self.new_axis(self.choose(*sizes or self.depths))
        source = self.choose(type, type, type, "bool", *["u8"] * (type in INTEGERS))
        ops = ["add", "add", "min", "max", *["xor", "or", "and"] * (source in INTEGERS)]
        whole, op = self.tile(own, source, depth), self.choose(*ops)
        text = f"tile.reduce({whole}, {op!r}, {self.choose(axis, axis - 2)})"
        return text if source in FLOATS else f"{text}.astype(sk.{type})"

    def branch(self, axes, type, depth):
        if self.chance(0.3):
            first, second = (self.tile(axes, type, depth - 1) for _ in range(2))
            return f"{first} if {self.condition()} else {second}"
        name = self.name("v")
        for header in (f"if {self.condition()}:", "else:"):
            with self.nested(header):
                self.write(f"{name} = {self.tile(axes, type, depth - 1)}")
        return name

    def swap(self, axes, type, depth):
        a, b = (self.variable(self.tile(axes, type, d)) for d in (depth - 1, 0))
        count = self.argument(self.choose(0, 1, 2, 3))
        with self.nested(f"for {(trip := self.name('o'))} in range({count}):"):
            turn = ".T" * (axes[0].size == axes[1].size and self.chance(0.5))
            self.write(f"{a}, {b} = {b}{turn}, {a} + {self.operand(axes, type, 1)}")
            if self.chance(0.4):
                with self.nested(f"if {trip} == 1:"):
                    self.write(f"{a}, {b} = {b}, {a}")
        return self.choose(a, f"{a} - {b}")

    def through_shared(self, axes, type, depth):
        shape = rows, columns = shape_of(axes)
        if self.shared_elements + rows * columns > _MOST_SHARED_ELEMENTS:
            return None
        name = self.new_shared(type, shape)
        self.write(f"tile.store({name}, (0, 0), {self.tile(axes, type, depth - 1)})")
        form = self.choose("threads", "threads", "update", "number", "tiles")
        if form == "number":
            number = f"sk.assume_uniform({name}[{rows - 1}, {columns // 2}])"
            return f"{self.tile(axes, type, 0)} + {self.variable(number)}"
        if form == "threads":
            source, name = name, self.new_shared(type, shape[::-1]) + ".T"
            value = f"{source}[{rows - 1} - e // {columns}, e % {columns}]"
        else:
            value = f"{name}[e // {columns}, e % {columns}] * {self.literal(type)}"
        if form != "tiles":
            with self.nested(f"for e in own({rows * columns}):"):
                self.write(f"{name}[e // {columns}, e % {columns}] = {value}")
        origin = self.choose((0, 0), (0, 0), (1, 0), (-1, 2))
        return f"tile.load({name}, {origin}, {shape})"

    def output(self, axes, type, value):
        """Stores a tile where no other block does. Gives the place, as arguments."""
        kinds = FLOATS if type in FLOATS else INTEGERS if type in INTEGERS else [type]
        stored = self.choose(*kinds) if self.chance(0.3) else type
        array = self.new_array(stored, axes, is_output=True)
        place = f"{array}, {self.origin(axes)}"
        self.write(f"tile.store({place}, {value})")
        return place, stored

    def result(self, axes):
        """Writes a tile, mostly a product with an epilogue, and stores it."""
        if self.chance({"large": 0.85, "medium": 0.6, "odd": 0.45}[self.style]):
            type = self.choose(*["f32"] * 6, "f64", "i32")
            forms = [self.product_loop] * 5 + [self.product]
            form = self.choose(*forms, *[self.attention] * 2 * (type in FLOATS))
            value = self.define(form(axes, type, 2), axes, type)
            for _ in range(self.choose(0, 0, 1, 2)):
                sums = f"tile.reduce({value}, {self.choose('add', 'max')!r}, {{}})"
                other = sums.format(self.choose(0, 1)) + f".astype(sk.{type})"
                other = other if self.chance(0.3) else self.operand(axes, type, 1)
                form = self.choose("{} + {}", "{} * {}", "np.maximum({}, {})")
                value = self.define(form.format(value, other), axes, type)
        else:
            type = self.choose(*ALL_TYPES, "bool")
            value = self.tile(axes, type, self.choose(1, 2, 3, 3))
        if self.chance(0.15):
            axes, value = axes[::-1], f"{value}.T"
        place, type = self.output(axes, type, value)
        if self.chance(0.2) and type != "bool":
            again = self.define(f"tile.load({place}, {shape_of(axes)})", axes, type)
            changed = f"{again} + {self.operand(axes, type, 1)}"
            if self.chance(0.5):
                self.write(f"tile.store({place}, {changed})")
            else:
                self.output(axes, type, changed)

    def write_kernel(self):
        most = max(math.prod(self.block) * _MOST_ELEMENTS_PER_THREAD, 512)
        while math.prod(shape := self.random.choices(self.sizes, k=2)) > most:
            pass
        width, height = self.grid
        rows = self.new_axis(shape[0], f"sk.block_id.y * {shape[0]}", height)
        if self.chance(0.85):
            columns = self.new_axis(shape[1], f"sk.block_id.x * {shape[1]}", width)
            for _ in range(self.choose(1, 1, 1, 2)):
                self.result((rows, columns))
            return
        # Each block goes through several tiles of the result.
        count = self.choose(2, 3, 4)
        columns = self.new_axis(shape[1], f"j * {shape[1]}", count)
        stop = self.argument(count)
        with self.nested(f"for j in range(sk.block_id.x, {stop}, {width}):"):
            self.result((rows, columns))


class Program(NamedTuple):
    source: str
    grid: tuple[int, int]
    block: tuple[int, ...]
    parameters: dict[str, Array | int | float]
    #: For each array: all of its memory before the launch, and after it.
    before: dict[str, Numbers]
    after: dict[str, Numbers]
    #: Whether the data are small whole numbers, which leave one right result.
    is_exact: bool
    has_product_loop: bool

    def bind(self, memory):
        """The kernel's arguments, given all the memory of each array."""
        given = self.parameters.items()
        return [x.view(memory[name]) if name in memory else x for name, x in given]

    def __str__(self):
        lines = [f"grid {self.grid}, block {self.block}, exact {self.is_exact}"]
        lines += [f"{name} = {value}" for name, value in self.parameters.items()]
        return "".join(f"# {line}\n" for line in lines) + self.source


def _is_telling(before, after, is_exact):
    """Whether a kernel writes an array, and its bounds would show a wrong value."""
    is_written = (before.low != after.low) | (before.high != after.high)
    if after.is_exact or is_exact or after.type not in FLOATS:
        return after.is_exact and is_written.any()
    written = after[is_written]
    share = 2.0**-4 if after.type.endswith("16") else 2.0**-7
    return np.mean(written.high - written.low) <= share * np.mean(written.magnitude)


def _draw(source, style, is_exact):
    g = Generator(source, style, is_exact)
    g.write_kernel()
    data = np.random.default_rng(source.getrandbits(64))
    arrays = {name: x for name, x in g.parameters.items() if isinstance(x, Array)}
    before = {name: draw_contents(data, x, is_exact) for name, x in arrays.items()}
    after = {name: contents.move(np.array) for name, contents in before.items()}
    launch = g.render(), g.grid, g.block, g.parameters
    program = Program(*launch, before, after, is_exact, g.has_product_loop)
    predict(program.source, g.grid, program.bind(after))
    outputs = [name for name, array in arrays.items() if array.is_output]
    if not all(_is_telling(before[name], after[name], is_exact) for name in outputs):
        raise Unpredictable("its results would hide a fault")
    return program


def generate(seed):
    source = random.Random(seed)
    style = source.choice(["large", "large", "medium", "odd"])
    is_exact = source.random() < 0.6
    while True:
        try:
            return _draw(source, style, is_exact)
        except Unpredictable:
            continue
