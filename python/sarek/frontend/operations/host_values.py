"""Turns host objects, such as globals, into compile-time constants, and back."""

from types import MethodType, ModuleType
from typing import Any

import numpy as np

from ... import language
from ..annotations import is_type
from ..classes import Instance
from ..dependencies import Dependencies
from ..diagnostics import Diagnostic, diagnosing
from ..dtypes import decode, type_of_dtype
from ..ir.builder import Builder
from ..ir.operands import Composite, Literal, Static, is_tuple
from ..ir.values import Basis, Operand, Value
from ..types import BOOL, I32, I64, ArrayType, Scalar, Type
from .conversions import cast, constant, convert, spell_number, unpack
from .records import construct

#: Each launch compares a table with the copy that was compiled.
_MAX_TABLE_BYTES = 256 << 10

_NUMBERS: tuple[type[Any], ...] = (bool, int, float, complex)

#: The tag of a Composite of a function and the arguments that it was given early.
BOUND = ("bound",)


MAX_THREADS = 1024
_ID_BOUNDS = {
    "thread_id": (0, MAX_THREADS - 1),
    "block_dim": (1, MAX_THREADS),
    "block_id": (0, I32.high - 1),
    "global_id": (0, I32.high - 1),
    "grid_dim": (1, I32.high),
    "lane_id": (0, MAX_THREADS - 1),
    "warp_id": (0, MAX_THREADS - 1),
    "warp_size": (1, MAX_THREADS),
}


def read_id(b: Builder, name: str, axis: str = "") -> Value:
    origin = f"{name} {axis}".strip()
    made = cast(b, b.op(f"sarek.{origin} : i32", I32).within(*_ID_BOUNDS[name]), I64)
    made.origin, made.in_numpy = origin, None
    if name in ("block_dim", "grid_dim", "warp_size"):
        made.basis = Basis.ARGUMENTS
    return made


def lift(b: Builder, dependencies: Dependencies, value: Any) -> Operand:
    """A host object as a compile-time constant."""
    if isinstance(value, np.ndarray | np.void | Instance):
        lifted = _lift_data(b, value)
        dependencies.watch(_itself, value)
        return lifted
    if isinstance(value, np.generic) and not isinstance(value, str):
        return constant(b, value.item(), _scalar_of(value.dtype))
    for number in _NUMBERS:
        if isinstance(value, number):
            return Literal(number(value))
    if isinstance(value, list):
        return lift(b, dependencies, dependencies.elements(value))
    if type(value) is tuple or (isinstance(value, tuple) and hasattr(value, "_make")):
        return Composite(type(value), [lift(b, dependencies, item) for item in value])
    if type(value) is language.Id:
        return read_id(b, value.name)
    if isinstance(value, range):
        bounds = [Literal(number) for number in (value.start, value.stop, value.step)]
        return Composite("range", bounds)
    if isinstance(value, MethodType) and not isinstance(value.__self__, ModuleType):
        parts = value.__func__, value.__self__
        return Composite(BOUND, [lift(b, dependencies, part) for part in parts])
    if isinstance(value, dict | set):
        dependencies.watch(list, value)
    elif hasattr(type(value), "__dlpack__"):
        raise Diagnostic(
            "a vector or tensor must be passed to the kernel as an argument"
        )
    return Static(value)


def _itself(value: Any) -> Any:
    return value


def _scalar_of(dtype: np.dtype[Any]) -> Scalar:
    found = _type_of(dtype)
    if not isinstance(found, Scalar):
        raise Diagnostic(
            f"a constant array cannot hold {found}", "pass it as an argument"
        )
    return found


def _type_of(dtype: Any) -> Type:
    with diagnosing(TypeError):
        return type_of_dtype(dtype)


def _lift_data(b: Builder, value: Any) -> Operand:
    """The caller guards all of the value, so the guards of its parts are dropped."""
    if isinstance(value, Instance):
        fields = [lift(b, Dependencies(), field) for field in value._values()]
        return construct(b, type(value), fields)
    if isinstance(value, np.void):
        found = _type_of(value.dtype)
        members = lift(b, Dependencies(), decode(value, found))
        return unpack(b, convert(b, members, found))
    scalar = _scalar_of(value.dtype)
    if value.ndim == 0:
        return constant(b, value.item(), scalar)
    if value.nbytes > _MAX_TABLE_BYTES or value.size == 0 or scalar.kind == "c":
        raise Diagnostic(
            f"a global array must hold 1 to {_MAX_TABLE_BYTES} bytes of real numbers",
            "pass it as an argument",
        )
    elements = f'"0x{value.tobytes().hex()}"'
    if scalar is BOOL:
        elements = str(value.tolist()).lower()
    table = _get_table(b, scalar, value.shape, elements)
    fits = scalar.is_integer and value.min() >= -(2**24) and value.max() <= 2**24
    table.type = table.array._replace(fits_f32=bool(fits))
    return table


def _get_table(
    b: Builder, scalar: Scalar, shape: tuple[int, ...], elements: str
) -> Value:
    array = ArrayType(scalar, len(shape), shape=shape, constant=True)
    name = b.module.add_table(array, elements)
    return b.op(f"memref.get_global @{name} : {b.spell(array)}", array)


def make_table(b: Builder, numbers: list[Any], scalar: Scalar) -> Value:
    elements = ", ".join(spell_number(number, scalar) for number in numbers)
    return _get_table(b, scalar, (len(numbers),), f"[{elements}]")


def lower(value: Operand) -> Any:
    """The host object for a compile-time constant. Any other value is refused."""
    if isinstance(value, Literal | Static):
        return value.value
    if is_tuple(value):
        return tuple(lower(item) for item in value.items)
    if value.known_integer is not None:
        return value.known_integer
    raise Diagnostic("this must be known at compile time")


def as_type(value: Operand) -> Type:
    """The type that a `dtype` argument names."""
    if isinstance(value, Static) and not value.is_none:
        named = value.value
        is_named = isinstance(named, str) or any(named is kind for kind in _NUMBERS)
        if is_type(named) or is_named or hasattr(named, "__origin__"):
            return _type_of(named)
    raise Diagnostic("expected a type, such as sk.f32 or x.dtype")
