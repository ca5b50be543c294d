"""The names of the kernel language. The front end translates them."""

import builtins
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import numpy as np

from .errors import Error
from .frontend import types as _types
from .frontend.classes import record, variant
from .frontend.dtypes import decode, encode
from .frontend.function import func

if TYPE_CHECKING:
    # To a type checker, `Const[int]` is an int, and an array is anything.
    _Value = TypeVar("_Value")
    Const = Annotated[_Value, None]
    Array: Any
    FixedArray: Any
else:
    from .frontend.annotations import Array, Const, FixedArray

# These are `Any` so that type checkers take them both as annotations and as casts.
bool: Any = _types.BOOL
i8: Any = _types.I8
i16: Any = _types.I16
i32: Any = _types.I32
i64: Any = _types.I64
u8: Any = _types.U8
u16: Any = _types.U16
u32: Any = _types.U32
u64: Any = _types.U64
f16: Any = _types.F16
bf16: Any = _types.BF16
f32: Any = _types.F32
f64: Any = _types.F64
c64: Any = _types.C64
c128: Any = _types.C128


def _outside(name: str) -> Error:
    return Error(f"sk.{name} has a meaning only inside a kernel")


class Id:
    """A number that says where a thread is."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __repr__(self) -> str:
        return f"sk.{self.name}"

    def __reduce__(self) -> str:
        return self.name


class Axes(Id):
    """An int for each axis of the launch."""

    @property
    def x(self) -> int:
        raise _outside(self.name)

    y = z = x


thread_id = Axes("thread_id")
block_id = Axes("block_id")
block_dim = Axes("block_dim")
grid_dim = Axes("grid_dim")
global_id = Axes("global_id")
lane_id: Any = Id("lane_id")
warp_id: Any = Id("warp_id")
warp_size: Any = Id("warp_size")


def shared(shape: Any, dtype: Any) -> Any:
    """An array that the block's threads share. It starts undefined."""
    raise _outside("shared")


def local(shape: Any, dtype: Any) -> Any:
    """An array of a constant shape, private to the thread. It starts undefined."""
    raise _outside("local")


def barrier() -> None:
    """Waits for every thread of the block, and orders their memory accesses."""
    raise _outside("barrier")


def superstep() -> Any:
    """`with sk.superstep():` runs its body and then a barrier."""
    raise _outside("superstep")


def warp_barrier() -> None:
    """Waits for every thread of the warp."""
    raise _outside("warp_barrier")


def fence(scope: str = "device") -> None:
    """Orders this thread's memory accesses for the "block" or the "device"."""
    raise _outside("fence")


def assume_uniform(value: Any) -> Any:
    """Promises that all threads of the block have this same value."""
    return value


def unroll(iterable: Any, factor: int | None = None) -> Any:
    """Asks for a loop to be unrolled by a factor, or wholly."""
    return iterable


def atomic_add(array: Any, index: Any, value: Any) -> Any:
    """Adds to an element in one step, and returns the old value as all updates do."""
    raise _outside("atomic_add")


def atomic_sub(array: Any, index: Any, value: Any) -> Any:
    raise _outside("atomic_sub")


def atomic_min(array: Any, index: Any, value: Any) -> Any:
    raise _outside("atomic_min")


def atomic_max(array: Any, index: Any, value: Any) -> Any:
    raise _outside("atomic_max")


def atomic_and(array: Any, index: Any, value: Any) -> Any:
    raise _outside("atomic_and")


def atomic_or(array: Any, index: Any, value: Any) -> Any:
    raise _outside("atomic_or")


def atomic_xor(array: Any, index: Any, value: Any) -> Any:
    raise _outside("atomic_xor")


def atomic_exch(array: Any, index: Any, value: Any) -> Any:
    raise _outside("atomic_exch")


def atomic_cas(array: Any, index: Any, expected: Any, new: Any) -> Any:
    """Stores `new` if the element has the bits of `expected`."""
    raise _outside("atomic_cas")


def atomic_load(array: Any, index: Any) -> Any:
    raise _outside("atomic_load")


def atomic_store(array: Any, index: Any, value: Any) -> None:
    raise _outside("atomic_store")


def shuffle(value: Any, lane: int) -> Any:
    """The value that another lane of the warp has."""
    raise _outside("shuffle")


def shuffle_up(value: Any, distance: int) -> Any:
    """The value of lane `lane_id - distance`, or one's own if there is none."""
    raise _outside("shuffle_up")


def shuffle_down(value: Any, distance: int) -> Any:
    """The value of lane `lane_id + distance`, or one's own if there is none."""
    raise _outside("shuffle_down")


def shuffle_xor(value: Any, mask: int) -> Any:
    """The value of lane `lane_id ^ mask`."""
    raise _outside("shuffle_xor")


def vote_any(condition: Any) -> builtins.bool:
    """Whether the condition holds in some lane of the warp."""
    raise _outside("vote_any")


def vote_all(condition: Any) -> builtins.bool:
    """Whether the condition holds in every lane of the warp."""
    raise _outside("vote_all")


def ballot(condition: Any) -> int:
    """A u64 with a bit for each lane of the warp in which the condition holds."""
    raise _outside("ballot")


def warp_reduce(value: Any, op: Any = "add") -> Any:
    """Combines the warp's values by add, mul, min, max, and, or, or xor."""
    raise _outside("warp_reduce")


def block_reduce(value: Any, op: Any = "add") -> Any:
    """Combines the block's values, in the same order on every device."""
    raise _outside("block_reduce")


def block_scan(value: Any, op: Any = "add") -> Any:
    """Combines a thread's value with those of the block's threads before it."""
    raise _outside("block_scan")


def popcount(value: Any) -> Any:
    """The number of set bits."""
    raise _outside("popcount")


def clz(value: Any) -> Any:
    """The number of leading zero bits."""
    raise _outside("clz")


def ctz(value: Any) -> Any:
    """The number of trailing zero bits."""
    raise _outside("ctz")


def mul_hi(a: Any, b: Any) -> Any:
    """The high half of the product of two integers."""
    raise _outside("mul_hi")


def bitcast(value: Any, dtype: Any) -> Any:
    """The same bits as another type of the same width."""
    return np.asarray(value).view(dtype)[()]


def fma(a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`, rounded once."""
    raise _outside("fma")


def rsqrt(x: Any) -> Any:
    """`1 / sqrt(x)`."""
    return 1 / np.sqrt(x)


def exp10(x: Any) -> Any:
    """`10 ** x`."""
    return 10.0**x


__all__ = [
    "Array", "Const", "FixedArray", "assume_uniform", "atomic_add", "atomic_and",
    "atomic_cas", "atomic_exch", "atomic_load", "atomic_max", "atomic_min",
    "atomic_or", "atomic_store", "atomic_sub", "atomic_xor", "ballot", "barrier",
    "bf16", "bitcast", "block_dim", "block_id", "block_reduce", "block_scan", "bool",
    "c64", "c128", "clz", "ctz", "decode", "encode", "exp10", "f16", "f32", "f64",
    "fence", "fma", "func", "global_id", "grid_dim", "i8", "i16", "i32", "i64",
    "lane_id", "local", "mul_hi", "popcount", "record", "rsqrt", "shared", "shuffle",
    "shuffle_down", "shuffle_up", "shuffle_xor", "superstep", "thread_id", "u8", "u16",
    "u32", "u64", "unroll", "variant", "vote_all", "vote_any", "warp_barrier",
    "warp_id", "warp_reduce", "warp_size",
]  # fmt: skip
