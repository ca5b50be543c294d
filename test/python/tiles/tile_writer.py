"""The source of a generated tile kernel as it grows, and the choices that it shares."""

from contextlib import contextmanager
from dataclasses import dataclass, field

from intervals import FLOATS, INTEGERS
from tile_arrays import draw_array

ALL_TYPES = [*FLOATS, *FLOATS, "f32", *INTEGERS]
#: For each style of kernel: its blocks, the sizes of its tiles, and their depths, which
#: are the sizes of the axes that products sum over.
_STYLES = {
    "large": (
        [(128,), (128,), (256,), (256,), (384,), (32, 8)],
        [16, 32, 48, *[64] * 5, 80, 96, *[128] * 5, 192, 256, 256],
        [16, 32, 32, 48, 64, 64, 64, 128],
    ),
    "medium": (
        [(32,), (64,), (96,), (128,), (256,), (384,), (16, 4), (8, 4, 4)],
        [8, 16, 16, 24, 32, 32, 48, 64, 64],
        [4, 8, 16, 16, 24, 32, 64],
    ),
    "odd": (
        [(1,), (1,), (7,), (3, 5), (2, 3, 7), (33,), (32,), (64,), (96,), (256,)],
        [1, 2, 3, 4, 5, 7, 8, 13, 16, 17, 31, 33, 65, 100],
        [1, 2, 3, 5, 8, 15, 16, 17, 40],
    ),
}
_GRIDS = [(1, 1), (1, 1), (2, 1), (1, 2), (2, 2), (3, 2), (2, 3), (5, 1), (1, 5)]


@dataclass
class Axis:
    """Where the tiles of an expression lie on one axis of their arrays."""

    size: int
    origin: str = "0"
    #: The extent of most arrays on this axis, and the source that reads theirs.
    extent: int = 1
    extents: list[str] = field(default_factory=list)


class Writer:
    def __init__(self, random, style, is_exact):
        self.random, self.style, self.is_exact = random, style, is_exact
        blocks, self.sizes, self.depths = _STYLES[style]
        self.block, self.grid = random.choice(blocks), random.choice(_GRIDS)
        #: Whether arrays have the sizes and addresses that allow the widest copies.
        self.is_aligned = self.chance({"large": 0.7, "medium": 0.5, "odd": 0.1}[style])
        #: By the name of each parameter: an Array or a number.
        self.parameters = {}
        self.head, self.lines, self.indent = [], [], 1
        #: The name, shape and type of each tile that may be used here.
        self.visible = []
        self.shared_elements = self.count = 0

    def chance(self, probability):
        return self.random.random() < probability

    def choose(self, *options):
        return self.random.choice(options)

    def name(self, prefix):
        self.count += 1
        return f"{prefix}{self.count}"

    def write(self, line):
        self.lines.append("    " * self.indent + line)

    def define(self, expression, axes, type):
        name = self.name("t")
        self.write(f"{name} = {expression}")
        self.visible.append((name, shape_of(axes), type))
        return name

    @contextmanager
    def nested(self, header):
        """Gives the number of the header's line, so that it can be completed later."""
        self.write(header)
        known, self.indent = len(self.visible), self.indent + 1
        yield len(self.lines) - 1
        del self.visible[known:]
        self.indent -= 1

    def argument(self, value):
        self.parameters[name := self.name("n")] = value
        return name

    def new_axis(self, size, origin="0", steps=1):
        """An axis on which `origin` moves over this number of tiles."""
        extent = size * steps
        if self.chance(0.5):
            extent += self.random.randint(1 - size, 9)
        if self.is_aligned:
            extent += -extent % 8
        return Axis(size, origin, max(extent, 1))

    def new_array(self, type, axes, *, is_output=False):
        """The source of a matrix that about covers the axes."""
        is_aligned = self.is_aligned and self.chance(0.95)
        shape = [axis.extent for axis in axes]
        if self.chance(0.15):
            change = self.choose(-8, 8, 16) if is_aligned else self.choose(-3, -1, 1, 2)
            at = self.choose(0, 1)
            shape[at] = max(
                shape[at] + change, 0 if self.chance(0.1) else shape[at] % 8
            )
        array = draw_array(
            self.random, type, shape, is_aligned=is_aligned, is_output=is_output
        )
        self.parameters[name := self.name("out" if is_output else "x")] = array
        for at, axis in enumerate(axes):
            axis.extents.append(f"{name}{array.kernel_view}.shape[{at}]")
        return name + array.kernel_view

    def new_shared(self, type, shape):
        self.shared_elements += shape[0] * shape[1]
        self.head.append(
            f"    {(name := self.name('s'))} = sk.shared({shape}, sk.{type})"
        )
        return name

    def origin(self, axes):
        """The axes' origin, now and then moved off its grid or before the array."""
        shifts = (
            [-8, 8, -16] if self.is_aligned and self.chance(0.7) else [-5, -1, 1, 3]
        )
        parts = [axis.origin for axis in axes]
        for at in (0, 1):
            if axes[at].size > 1 and self.chance(0.1):
                shift = self.choose(*shifts)
                parts[at] += f" + {self.argument(shift) if self.chance(0.3) else shift}"
        return f"({parts[0]}, {parts[1]})"

    def literal(self, type):
        if type == "bool":
            return self.choose("True", "False")
        if type in FLOATS and not self.is_exact:
            return self.choose("0.5", "-1.25", "0.3", "2")
        return str(
            self.choose(1, 2, 3) if type[0] == "u" else self.choose(-2, -1, 2, 3)
        )

    def condition(self):
        """One on which the threads of a block agree."""
        if self.chance(0.5):
            return f"{self.argument(self.choose(0, 1))} > 0"
        return self.choose("sk.block_id.x % 2 == 0", "sk.block_id.y > 0")

    def render(self):
        head = f"def kernel({', '.join(self.parameters)}):"
        return "\n".join([head, *self.head, *self.lines, ""])


def shape_of(axes):
    return axes[0].size, axes[1].size
