"""Draws the arrays of a generated tile kernel: their layouts, views and contents."""

from typing import NamedTuple

import numpy as np
from intervals import FLOATS, INTEGERS, Numbers, round_to, storage_of


class Array(NamedTuple):
    """A dense block of memory, of which the kernel's argument is a view."""

    type: str
    #: The shape of all its memory, and the subscripts that the host applies to that.
    shape: tuple[int, ...]
    host_view: str
    #: The subscripts by which the kernel gets a matrix of its argument.
    kernel_view: str
    is_output: bool

    def view(self, whole):
        return eval("x" + self.host_view, {"x": whole})

    def __str__(self):
        return f"{self.type}{list(self.shape)}{self.host_view}"


def _draw_slice(random, size, is_aligned):
    """The extent of an axis, and a slice of it that has `size` elements."""
    if is_aligned:
        before, after = random.choice([0, 8, 16]), random.choice([0, 8, 24])
        return before + size + after, f"{before}:{before + size}"
    match random.choice(["whole", "part", "part", "step", "reversed"]):
        case "part":
            before, after = random.randrange(4), random.randrange(4)
            return before + size + after, f"{before}:{before + size}"
        case "step":
            step = random.choice([2, 3, -2])
            return size * abs(step), f"::{step}"
        case "reversed":
            return size, "::-1"
    return size, ":"


def draw_array(random, type, shape, *, is_aligned, is_output):
    """An array whose matrix has this shape. Aligned ones keep rows on 8 elements."""
    if 1 in shape and random.random() < 0.5:
        axis = shape.index(1)
        extent, piece = _draw_slice(random, shape[1 - axis], is_aligned)
        new_axis = "[:, None]" if axis else "[None, :]"
        return Array(type, (extent,), f"[{piece}]", new_axis, is_output)
    is_transposed = random.random() < 0.25
    extents, piece = shape[::-1] if is_transposed else shape, ""
    if random.random() < (0.2 if is_aligned else 0.7):
        axes = [_draw_slice(random, size, is_aligned) for size in extents]
        extents, piece = (axes[0][0], axes[1][0]), f"{axes[0][1]}, {axes[1][1]}"
    # The kernel takes the steps after a random one, and the host those before it.
    steps = [f"[..., {piece}]"] * bool(piece)
    if random.random() < 0.25:
        batch = random.choice([(2,), (3,), (2, 2)])
        picks = ["1", "-1", "0", "sk.block_id.x % 2"][: 3 if is_output else 4]
        index = ", ".join(random.choice(picks) for _ in batch)
        extents, split = (*batch, *extents), random.randint(0, len(steps))
        steps += [f"[{index}]", ".T" * is_transposed]
    else:
        steps.append(".T" * is_transposed)
        split = random.randint(0, len(steps))
    views = "".join(steps[:split]), "".join(steps[split:])
    return Array(type, tuple(extents), *views, is_output)


def draw_contents(generator, array, is_exact):
    """Small whole numbers, or else numbers that use all their bits."""
    type, shape = array.type, array.shape
    if type == "bool":
        return Numbers(type, generator.random(shape) < 0.5)
    if type in FLOATS and not is_exact:
        return Numbers(type, round_to(generator.standard_normal(shape), type))
    low, high = (0, 5) if type[0] == "u" else (-3, 3)
    if not is_exact:
        limits = np.iinfo(INTEGERS[type])
        low, high = max(limits.min, -1000), min(limits.max, 1000)
    return Numbers(type, generator.integers(low, high + 1, shape))


def _memory_type(type):
    return np.dtype(f"f{int(type[1:]) // 8}") if type in FLOATS else storage_of(type)


def encode(values, type):
    """The elements as they lie in memory. A bf16 is the upper half of an f32."""
    if type == "bf16":
        return (values.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)
    return values.astype(_memory_type(type))


def decode(raw, type):
    if type == "bf16":
        return (raw.view(np.uint16).astype(np.uint32) << 16).view(np.float32)
    return raw.view(_memory_type(type))
