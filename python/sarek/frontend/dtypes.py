"""Between NumPy's dtypes and host values on one side, and types on the other."""

from __future__ import annotations

import enum
import math
import operator
import struct
import typing
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from . import types
from .types import FixedArrayType, RecordType, Scalar, Type, VariantType

_PYTHON_TYPES: dict[object, Type] = {
    bool: types.BOOL,
    int: types.I32,
    float: types.F32,
    complex: types.C64,
}


def type_of_dtype(dtype: Any) -> Type:
    """The type for a Sarek type, a record or variant class, or a NumPy dtype."""
    if isinstance(dtype, Type):
        return dtype
    if isinstance(dtype, type) and hasattr(dtype, "_sarek_type"):
        return typing.cast(Type, dtype._sarek_type)
    if typing.get_origin(dtype) is tuple:
        return types.tuple_type(map(type_of_field, typing.get_args(dtype)))
    if isinstance(dtype, str):
        # NumPy reads the other names, and its "i8" is an integer of 8 bytes.
        named = types.SCALARS.get(dtype) or types.SCALARS_BY_NUMPY_NAME.get(dtype)
        if named and not named.is_in_numpy:
            return named
    if dtype is None:
        raise TypeError("None is not a type")
    return _from_numpy(np.dtype(dtype))


def type_of_field(annotation: Any) -> Type:
    """As `type_of_dtype`, but `int` and `float` are fields of 32 bits."""
    if isinstance(annotation, type) and annotation in _PYTHON_TYPES:
        return _PYTHON_TYPES[annotation]
    return type_of_dtype(annotation)


def _from_numpy(dtype: np.dtype[Any]) -> Type:
    if dtype.subdtype:
        element = _from_numpy(dtype.base)
        for length in reversed(dtype.shape):
            element = FixedArrayType(element, length)
        return element
    if dtype.names:
        return _from_fields(dtype, dtype.names)
    if dtype.name not in types.SCALARS_BY_NUMPY_NAME:
        raise TypeError(f"kernels have no type for the dtype {dtype}")
    if not dtype.isnative:
        raise TypeError(f"the dtype {dtype} is not in this machine's byte order")
    return types.SCALARS_BY_NUMPY_NAME[dtype.name]


def _from_fields(dtype: np.dtype[Any], names: tuple[str, ...]) -> Type:
    assert dtype.fields
    formats = [dtype.fields[name][0] for name in names]
    offsets = [dtype.fields[name][1] for name in names]
    found: Type
    if len(names) > 2 and names[0] == "tag" and len(set(offsets[1:])) == 1:
        payloads = [_from_numpy(f) if f.itemsize else None for f in formats[1:]]
        found = VariantType(names[1:], payloads)
        fits = formats[0] == np.int32 and offsets == [0, *found.offsets]
    else:
        found = RecordType(names, [_from_numpy(field) for field in formats])
        fits = offsets == found.offsets
    if not fits or dtype.itemsize != found.size:
        raise TypeError(
            f"the dtype {dtype} does not have C's layout; "
            "make it with np.dtype(..., align=True)"
        )
    return found


def type_of_value(value: Any) -> types.Kind:
    """The kind of an argument that is not an array."""
    if isinstance(value, np.generic) and not isinstance(value, str):
        return _from_numpy(value.dtype)
    if isinstance(value, bool):
        return types.BOOL
    if isinstance(value, int):
        for scalar in types.PY_INTS.values():
            if scalar.holds(value, value):
                return scalar
        raise OverflowError(f"{value} does not fit in 64 bits")
    if isinstance(value, float):
        return types.PY_FLOAT
    if isinstance(value, complex):
        return types.PY_COMPLEX
    if hasattr(type(value), "_sarek_type"):
        return type_of_dtype(type(value))
    if isinstance(value, tuple):
        members = [type_of_value(item) for item in value]
        if members and all(isinstance(member, Type) for member in members):
            cls = type(value) if hasattr(value, "_fields") else tuple
            return types.tuple_type(typing.cast(list[Type], members), cls)
        return types.Constant(value)
    if value is None or callable(value):
        return types.Constant(value)
    if isinstance(value, str | Type | np.dtype | enum.Enum):
        return types.Constant(value)
    raise TypeError(f"a kernel cannot take a value of type {type(value).__name__}")


def bound_ints(ints: Sequence[int]) -> tuple[int, int]:
    """A range around these ints. One result type of `sk.map` serves for all in it.

    It is the range that the types which hold them share, and past 16 bits that of
    the ints with at most as many bits.
    """
    low, high = min(ints), max(ints)
    integers = [one for one in types.SCALARS.values() if one.is_integer]
    holding = [one for one in integers if one.holds(low, high)]
    limit = 1 << max(16, max(high, ~low).bit_length())
    low = max([-limit, *(one.low for one in holding)])
    return low, min([limit - 1, *(one.high for one in holding)])


def round_to(value: float, scalar: Scalar) -> float:
    """The nearest number of a float type; infinite past its range."""
    return scalar.row.decode(scalar.row.encode(value))


def _pack_scalar(value: Any, scalar: Scalar) -> bytes:
    if isinstance(value, str | bytes) or np.ndim(value) != 0:
        raise TypeError(f"{value!r} is not a number")
    if scalar.kind in "biu":
        whole = operator.index(bool(value) if isinstance(value, np.bool_) else value)
        if not scalar.low <= whole <= scalar.high:
            raise OverflowError(f"{whole} does not fit in {scalar}")
        return whole.to_bytes(scalar.size, "little", signed=scalar.kind == "i")
    if scalar.kind == "c":
        parts = complex(value).real, complex(value).imag
        return b"".join(_pack_scalar(part, scalar.part) for part in parts)
    bits = scalar.row.encode(float(value))
    if math.isinf(scalar.row.decode(bits)) and not math.isinf(value):
        raise OverflowError(f"{value} does not fit in {scalar}")
    return bits.to_bytes(scalar.size, "little")


def _list_members(value: Any, count: int, wanted: Type) -> list[Any]:
    if hasattr(value, "_sarek_type"):
        value = value._values()
    if not isinstance(value, tuple | list | np.ndarray | np.void):
        raise TypeError(f"{value!r} is not a {wanted}")
    members = list(typing.cast(Iterable[Any], value))
    if len(members) != count:
        raise TypeError(f"{wanted} has {count} members, not {len(members)}")
    return members


def to_bytes(value: Any, wanted: Type) -> bytes:
    """A host value as it lies in memory. Raises TypeError or OverflowError."""
    if isinstance(wanted, Scalar):
        return _pack_scalar(value, wanted)
    if isinstance(value, np.void) and _from_numpy(value.dtype).text == wanted.text:
        return value.tobytes()
    if isinstance(wanted, FixedArrayType):
        items = _list_members(value, wanted.length, wanted)
        return b"".join(to_bytes(item, wanted.element) for item in items)
    given = getattr(value, "_sarek_type", None)
    if given.text != wanted.text if given else isinstance(wanted, VariantType):
        raise TypeError(f"{value!r} is not a {wanted}")
    data = b""
    if isinstance(wanted, VariantType):
        data = struct.pack("<i", value._tag).ljust(wanted.offsets[0], b"\0")
        if payload := wanted.payloads[value._tag]:
            fields = value._values()
            data += to_bytes(fields[0] if value._is_bare else fields, payload)
    else:
        assert isinstance(wanted, RecordType)
        items = _list_members(value, len(wanted.members), wanted)
        for position, member in enumerate(wanted.members):
            data = data.ljust(wanted.offsets[position], b"\0")
            data += to_bytes(items[position], member)
    return data.ljust(wanted.size, b"\0")


def encode(values: Iterable[Any], dtype: Any) -> np.ndarray[Any, Any]:
    """A NumPy array that holds these records or variants."""
    element = type_of_dtype(dtype)
    data = bytearray().join(to_bytes(value, element) for value in values)
    return np.frombuffer(data, element.dtype)


def _decode(item: Any, found: Type) -> Any:
    if isinstance(found, FixedArrayType):
        return tuple(_decode(part, found.element) for part in item)
    if isinstance(found, RecordType):
        fields = [_decode(item[at], member) for at, member in enumerate(found.members)]
        return found.cls(*fields) if found.cls else tuple(fields)
    if isinstance(found, VariantType) and found.cls:
        tag = int(item["tag"])
        if not 0 <= tag < len(found.names):
            raise ValueError(f"the tag {tag} names no case of {found}")
        case, payload = getattr(found.cls, found.names[tag]), found.payloads[tag]
        content = _decode(item[tag + 1], payload) if payload else ()
        return case(content) if case._is_bare else case(*content)
    return item.item()


def decode(array: Any, dtype: Any) -> Any:
    """The records or variants in a NumPy array, as nested lists, or one element."""
    element = type_of_dtype(dtype)
    if _from_numpy(array.dtype).text != element.text:
        raise TypeError(f"the array does not hold values of type {element}")
    if array.ndim == 0:
        return _decode(array[()] if isinstance(array, np.ndarray) else array, element)
    return [decode(row, element) for row in array]
