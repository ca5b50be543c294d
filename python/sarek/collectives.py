"""The kernels behind `sk.map`, `sk.reduce` and `sk.scan`.

The trees in which values are combined do not depend on the device, and need no
identity element: a thread without values takes no part.
"""

import functools
import linecache
from typing import Any

import numpy as np

from . import language as sk
from .frontend.types import SCALARS
from .kernels import Kernel, kernel

BLOCK = 256


def identity(value: Any) -> Any:
    return value


#: The operations that are known to commute, by the names that `block_reduce` takes.
OPERATIONS = {
    "add": lambda a, b: a + b,
    "mul": lambda a, b: a * b,
    "min": lambda a, b: np.minimum(a, b),
    "max": lambda a, b: np.maximum(a, b),
    "and": lambda a, b: a & b,
    "or": lambda a, b: a | b,
    "xor": lambda a, b: a ^ b,
}
#: What NumPy does for those that would leave the bools.
ON_BOOLS = {"add": OPERATIONS["or"], "mul": OPERATIONS["and"]}


def _round_and_widen(narrow: Any) -> Any:
    return lambda value: sk.f32(narrow(value))


#: Sums and products of narrow floats are kept in f32, and rounded once.
IN_F32: dict[Any, Any] = {
    one: _round_and_widen(one) for one in SCALARS.values() if one.is_narrow_float
}


@kernel(block=BLOCK)
def reduce_tiles(
    out: Any,
    x: Any,
    combine: Any,
    convert: Any,
    wider: Any,
    initial: Any,
    each: sk.Const[int],
    in_order: sk.Const[bool],
) -> None:
    """Each block combines a tile, in which each thread has `each` elements.

    Partial results have the type `wider`, or that of `out` if it is None.
    """
    part = sk.shared(BLOCK, out.dtype if wider is None else wider)
    t = sk.thread_id.x
    start = sk.block_id.x * (BLOCK * each)
    count = min(len(x) - start, BLOCK * each)
    # Where the order is free, neighbouring threads read neighbouring elements.
    first = t * each if in_order else t
    step = 1 if in_order else BLOCK
    if first < count:
        total = convert(x[start + first])
        if count == BLOCK * each:
            for k in range(1, each):
                total = combine(total, convert(x[start + first + k * step]))
        else:
            for at in range(first + step, min(count, first + each * step), step):
                total = combine(total, convert(x[start + at]))
        part[t] = total
    threads = (count + each - 1) // each if in_order else min(count, BLOCK)
    distance = 1 if in_order else BLOCK // 2
    while 0 < distance < BLOCK:
        leads = t & 2 * distance - 1 == 0 if in_order else t < distance
        sk.barrier()
        if leads and t + distance < threads:
            part[t] = combine(part[t], part[t + distance])
        distance = distance * 2 if in_order else distance // 2
    if t == 0:
        if initial is None:
            out[sk.block_id.x] = part[0]
        elif count == 0:
            out[0] = initial
        else:
            out[0] = combine(initial, part[0])


@kernel(block=BLOCK)
def scan_tiles(
    out: Any,
    x: Any,
    carries: Any,
    combine: Any,
    convert: Any,
    wider: Any,
    initial: Any,
    each: sk.Const[int],
    exclusive: sk.Const[bool],
) -> None:
    """`carries`, if there are several tiles, is the scan of their totals."""
    # `before[t]` becomes all that precedes thread t. Only the very first thread
    # may have nothing before it.
    before = sk.shared(BLOCK, out.dtype if wider is None else wider)
    spare = sk.shared(BLOCK, before.dtype)
    narrow = convert if wider is None else wider
    t, block = sk.thread_id.x, sk.block_id.x
    start = block * (BLOCK * each)
    count = min(len(x) - start, BLOCK * each)
    first, last = t * each, min(t * each + each, count)
    lowest = 1 if initial is None and block == 0 else 0
    if t == 0:
        if initial is not None:
            before[0] = initial
        if carries is not None:  # noqa: SIM102 (only this test is a constant)
            if block > 0:
                before[0] = carries[block - 1]
    if last < count and first < last:
        total = convert(x[start + first])
        for k in range(1, each):
            total = combine(total, convert(x[start + first + k]))
        before[t + 1] = total
    distance = 1
    while distance * each < count:
        takes_part = first < count and t - distance >= lowest
        sk.barrier()
        if takes_part:
            spare[t] = combine(before[t - distance], before[t])
        sk.barrier()
        if takes_part:
            before[t] = spare[t]
        distance *= 2
    if first < count:
        value = convert(x[start + first])
        running = narrow(combine(before[t], value)) if t >= lowest else value
        out[start + first] = before[t] if exclusive else running
        for at in range(first + 1, last):
            following = narrow(combine(running, convert(x[start + at])))
            out[start + at] = running if exclusive else following
            running = following


def _locate(rank: int) -> list[str]:
    """Lines that find the indices `i0`, `i1`, ... and open the guarded block."""
    if rank <= 1:
        limit = "len(out)" if rank else "1"
        return ["i0 = sk.global_id.x", f"if i0 < {limit}:"]
    # The last two axes are the grid's x and y, and the others share its z.
    x, y = rank - 1, rank - 2
    lines = [f"i{x}, i{y}, z = sk.global_id.x, sk.global_id.y, sk.global_id.z"]
    for axis in range(y - 1, 0, -1):
        lines.append(f"i{axis}, z = z % out.shape[{axis}], z // out.shape[{axis}]")
    lines += ["i0 = z"] if y else []
    outer = "i0 < out.shape[0]" if y else "z == 0"
    return [*lines, f"if i{x} < out.shape[{x}] and i{y} < out.shape[{y}] and {outer}:"]


@functools.cache
def make_map(
    rank: int, inputs: tuple[tuple[bool, ...] | None, ...], casts: bool
) -> Kernel:
    """Each input is None for a value, or tells which of an array's axes broadcast."""
    operands = []
    for position, axes in enumerate(inputs):
        first = rank - len(axes or ())
        indices = ["0" if on else f"i{first + at}" for at, on in enumerate(axes or ())]
        subscript = "" if axes is None else f"[{', '.join(indices) or '()'}]"
        operands.append(f"x{position}{subscript}")
    names = "".join(f", x{position}" for position in range(len(inputs)))
    target = ", ".join(f"i{axis}" for axis in range(rank)) or "()"
    value = f"function({', '.join(operands)})"
    value = f"out.dtype({value})" if casts else value
    store = f"    out[{target}] = {value}"
    lines = [f"def map(out, function{names}):\n"]
    lines += [f"    {line}\n" for line in [*_locate(rank), store]]
    # The front end and error messages read source from this cache.
    file = f"<sk.map {store.strip()}>"
    linecache.cache[file] = (0, None, lines, file)
    scope: dict[str, Any] = {"sk": sk, "__name__": __name__}
    exec(compile("".join(lines), file, "exec"), scope)
    return kernel(scope["map"])
