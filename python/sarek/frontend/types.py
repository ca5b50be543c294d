"""The types of the kernel language, and the kinds of arguments that a launch has."""

from __future__ import annotations

import importlib
import re
from collections.abc import Hashable, Iterable, Sequence
from types import MethodType
from typing import Any, NamedTuple

import numpy as np

from .. import _native


class Type:
    """The type of a value, or of an array's elements."""

    #: What messages call it.
    name: str
    #: The runtime's spelling. Types with one text have one layout, and mix freely.
    text: str
    size: int
    alignment: int
    #: The `sk.record` or `sk.variant` class, where that is known.
    cls: type | None = None
    #: This is false for a number type that NumPy has only with ml_dtypes.
    is_in_numpy = True

    _dtype: np.dtype[Any] | None = None

    @property
    def dtype(self) -> np.dtype[Any]:
        # Python 3.11's cached_property holds a lock, which a fork could leave locked.
        if self._dtype is None:
            self._dtype = self._make_dtype()
        return self._dtype

    def _make_dtype(self) -> np.dtype[Any]:
        raise NotImplementedError

    def __or__(self, other: None) -> Type:
        """For annotations. Any parameter may be None."""
        return self if other is None else NotImplemented

    def __repr__(self) -> str:
        return self.name


class Scalar(Type):
    """A number type. Calling it casts."""

    def __init__(self, row: _native.NumberType) -> None:
        #: Its row in the table of number types, which also converts floats.
        self.row = row
        self.name = self.text = row.name
        #: As in NumPy: "b", "i", "u", "f" or "c".
        self.kind = row.kind
        self.size, self.alignment = row.size, row.alignment
        self.bits = 1 if self.kind == "b" else 8 * row.size
        self.is_in_numpy = row.is_in_numpy
        self.is_integer = self.kind in "iu"
        self.is_narrow_float = self.kind == "f" and self.bits < 32
        #: The range of an integer or a bool.
        self.low = -(1 << self.bits - 1) if self.kind == "i" else 0
        self.high = self.low + (1 << self.bits) - 1

    @property
    def part(self) -> Scalar:
        """The type of a complex number's parts. A real type is its own."""
        return SCALARS[f"f{self.bits // 2}"] if self.kind == "c" else self

    @property
    def is_double(self) -> bool:
        return self.part is F64

    def holds(self, low: int, high: int) -> bool:
        """Whether an integer type has all the numbers of this range."""
        return self.low <= low and high <= self.high

    def _make_dtype(self) -> np.dtype[Any]:
        if not self.is_in_numpy:
            try:
                importlib.import_module("ml_dtypes")
            except ImportError:
                raise TypeError(f"NumPy has {self} only with ml_dtypes") from None
        return np.dtype(self.row.numpy_name)

    def __call__(self, value: Any) -> Any:
        """On the host, gives the NumPy scalar that the cast in a kernel would."""
        if self.is_integer and isinstance(value, float | np.floating):
            real = float(value)
            value = int(max(self.low, min(self.high, real))) if real == real else 0
        elif isinstance(value, np.generic):
            return value.astype(self.dtype)
        return self.dtype.type(value)

    def __reduce__(self) -> str:
        return self.name.upper()


SCALARS = {row.name: Scalar(row) for row in _native.number_types}
SCALARS_BY_NUMPY_NAME = {one.row.numpy_name: one for one in SCALARS.values()}
# Each type needs a name here, by which pickle finds it.
BOOL = SCALARS["bool"]
I8, I16, I32, I64 = (SCALARS[f"i{n}"] for n in (8, 16, 32, 64))
U8, U16, U32, U64 = (SCALARS[f"u{n}"] for n in (8, 16, 32, 64))
F16, F32, F64 = (SCALARS[f"f{n}"] for n in (16, 32, 64))
BF16 = SCALARS["bf16"]
C64, C128 = SCALARS["c64"], SCALARS["c128"]


class PythonNumber(Scalar):
    """The kind of an argument that is one of Python's numbers, and not NumPy's.

    Its `usual` type is that of an int, and of a float until a use asks for more.
    """

    def __init__(self, name: str, usual: Scalar) -> None:
        super().__init__(usual.row)
        self.name, self.usual = name, usual


#: By the spelling of the narrowest of these types that holds the int.
PY_INTS = {one.text: PythonNumber(one.name, one) for one in (I32, I64, U64)}
PY_FLOAT = PythonNumber("float", F32)
PY_COMPLEX = PythonNumber("complex", C64)


class Aggregate(Type):
    """A type with members. It is rebuilt from `_parts`, and compared by them."""

    _parts: tuple[Hashable, ...]
    offsets: list[int]

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Aggregate)
            and type(other) is type(self)
            and other._parts == self._parts
        )

    def __hash__(self) -> int:
        return hash(self.text)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._parts

    def _lay_out(
        self, kind: str, members: Sequence[Type | None], count: int = 1
    ) -> None:
        given = [(one.size, one.alignment) if one else (0, 1) for one in members]
        if count * max(1, sum(size for size, _ in given)) >= 2**62:
            raise TypeError("a type must have fewer than 2^62 bytes")
        self.size, self.alignment, self.offsets = _native.lay_out(kind, given, count)


def _spell_name(name: str) -> str:
    if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        return name
    return '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'


def positional_names(count: int) -> tuple[str, ...]:
    """What NumPy calls fields that have no names."""
    return tuple(f"f{position}" for position in range(count))


class RecordType(Aggregate):
    """Fields in C's layout. Without a class, f0, f1, ... are those of a tuple."""

    def __init__(
        self,
        names: Sequence[str],
        members: Sequence[Type],
        cls: type | None = None,
        tuple_class: type = tuple,
    ) -> None:
        self.names, self.members, self.cls = tuple(names), tuple(members), cls
        #: A named tuple keeps its names.
        self.tuple_class = tuple_class
        self._parts = (self.names, self.members, cls, tuple_class)
        self.is_positional = self.names == positional_names(len(names))
        self.is_tuple = self.is_positional and cls is None
        self._lay_out("record", members)
        fields = list(zip(names, members, strict=True))
        if self.is_positional:
            self.text = "(" + ",".join(member.text for member in members) + ")"
            self.name = "(" + ", ".join(member.name for member in members) + ")"
        else:
            texts = (f"{_spell_name(name)}:{member.text}" for name, member in fields)
            self.text = "{" + ",".join(texts) + "}"
            self.name = "{" + ", ".join(f"{n}: {m}" for n, m in fields) + "}"
        if cls:
            self.name = cls.__name__

    def _make_dtype(self) -> np.dtype[Any]:
        formats = [member.dtype for member in self.members]
        return np.dtype(list(zip(self.names, formats, strict=True)), align=True)


def tuple_type(members: Iterable[Type], tuple_class: type = tuple) -> RecordType:
    listed = tuple(members)
    return RecordType(positional_names(len(listed)), listed, None, tuple_class)


class FixedArrayType(Aggregate):
    """An array that is a value, as a field of a record is."""

    def __init__(self, element: Type, length: int) -> None:
        self.element, self.length = element, length
        self._parts = (element, length)
        self.name = f"FixedArray[{element}, {length}]"
        self.text = f"[{length}]{element.text}"
        self._lay_out("array", [element], length)

    def _make_dtype(self) -> np.dtype[Any]:
        inner = self.element.dtype
        return np.dtype((inner.base, (self.length, *inner.shape)))


class VariantType(Aggregate):
    """An i32 tag, and then a union of the payloads of the cases that have one."""

    def __init__(
        self,
        names: Sequence[str],
        payloads: Sequence[Type | None],
        cls: type | None = None,
    ) -> None:
        self.names, self.payloads, self.cls = tuple(names), tuple(payloads), cls
        self._parts = (self.names, self.payloads, cls)
        self._lay_out("variant", payloads)
        cases = (
            _spell_name(name) + (f":{payload.text}" if payload else "")
            for name, payload in zip(names, payloads, strict=True)
        )
        self.text = "<" + ",".join(cases) + ">"
        self.name = cls.__name__ if cls else "<" + " | ".join(names) + ">"

    def _make_dtype(self) -> np.dtype[Any]:
        formats = [case.dtype if case else np.dtype([]) for case in self.payloads]
        layout: Any = {
            "names": ["tag", *self.names],
            "formats": [np.int32, *formats],
            "offsets": [0, *self.offsets],
            "itemsize": self.size,
        }
        made: np.dtype[Any] = np.dtype(layout, align=True)
        return made


class TileType(Type):
    """A matrix of real numbers that a whole block holds. It never lies in memory."""

    def __init__(self, element: Scalar, shape: tuple[int, int]) -> None:
        self.element, self.shape = element, shape
        self.name = self.text = f"{shape[0]}x{shape[1]}x{element}"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TileType) and other.text == self.text

    def __hash__(self) -> int:
        return hash(self.text)


class ArrayType(NamedTuple):
    """The type of an array in memory. A launch gives the first four fields."""

    element: Type
    rank: int
    #: Row-major without gaps; otherwise the strides may be any.
    dense: bool = True
    #: 1 if the number of elements is past the range of i32, and 2 if an extent is.
    #: This bounds its sizes, so that an index meets an i32 or a u32 without a test.
    wide: int = 0
    #: The extents, if all are known at compile time.
    shape: tuple[int, ...] | None = None
    shared: bool = False
    constant: bool = False
    #: Whether it is a constant whose elements are all exact in f32.
    fits_f32: bool = False
    #: The file and line of each `shared` or `local` that it may come from.
    allocations: frozenset[tuple[str, int]] = frozenset()

    def __str__(self) -> str:
        return f"Array[{self.element}, {self.rank}]"


def identify(value: Any) -> object:
    """A key that tells apart what `==` does not, such as 1, 1.0 and True.

    What can change in place is known by its address, so keep it alive.
    """
    if isinstance(value, tuple):
        return type(value), tuple(identify(item) for item in value)
    if isinstance(value, float | complex | np.number):
        return type(value), np.asarray(value).tobytes()
    if isinstance(value, int | str | bytes | range | Type | np.dtype):
        return type(value), value
    if isinstance(value, MethodType):
        return MethodType, id(value.__func__), identify(value.__self__)
    return id(value)


class Constant:
    """An argument that is known at compile time."""

    __slots__ = ("_key", "value")

    def __init__(self, value: Any) -> None:
        self.value = value
        self._key = identify(value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Constant) and other._key == self._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __repr__(self) -> str:
        return repr(self.value)


Kind = Type | ArrayType | Constant
