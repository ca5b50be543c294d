"""The launch path's slow cases: `native/Operand.cpp` calls these functions."""

import array
import mmap
from collections.abc import Hashable
from types import FunctionType
from typing import Any, Literal, NamedTuple

import numpy as np

from . import _native
from .errors import LaunchError
from .foreign import find_producer
from .frontend import Function, dtypes, types
from .frontend.annotations import read_current_annotations
from .frontend.dependencies import told_apart
from .frontend.type_parser import parse_type

#: Classes of constants that are equal only if they mean the same.
_SIMPLE = frozenset({type(None), bool, str, types.Scalar, Function})


class Argument(NamedTuple):
    """One argument, as the launch path has read it."""

    what: Literal["array", "number", "int", "float", "other"]
    #: The spelling of a number's type, or of an array's elements.
    text: str
    shape: tuple[int, ...]
    #: These two are as in `ArrayType`.
    dense: bool
    wide: int
    #: The id of a vector's or a CUDA array's device.
    device: str
    value: Any

    @property
    def is_array(self) -> bool:
        return self.what == "array"

    @property
    def element(self) -> types.Type:
        return parse_type(self.text)

    @property
    def kind(self) -> types.Kind:
        if self.is_array:
            return types.ArrayType(self.element, len(self.shape), self.dense, self.wide)
        if self.what == "other":
            return dtypes.type_of_value(self.value)
        if self.what == "int":
            return types.PY_INTS[self.text]
        return self.element if self.text else types.PY_FLOAT


def read_argument(value: Any) -> Argument:
    return Argument(*_native.describe_argument(value))


def reader_for(cls: type) -> tuple[str, Any]:
    """Says how the launch path reads a class of argument. It caches the answer."""
    if cls is np.ndarray:
        return "numpy", None
    if issubclass(cls, _native.Vector):
        return "vector", None
    if hasattr(cls, "__sarek_proxy__"):
        return "proxy", None
    if cls is bool or issubclass(cls, np.generic):
        scalar = types.SCALARS_BY_NUMPY_NAME.get(np.dtype(cls).name)
        return ("scalar", scalar.text) if scalar else ("other", None)
    if hasattr(cls, "__dlpack__") and not issubclass(cls, np.ndarray):
        return "foreign", find_producer(cls)
    return "other", None


def _regular(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The dtype of the same values, in C's layout and this machine's byte order."""
    if dtype.subdtype:
        return np.dtype((_regular(dtype.base), dtype.shape))
    if not dtype.names:
        return dtype if dtype.isnative else dtype.newbyteorder()
    try:
        dtypes.type_of_dtype(dtype)
    except TypeError:
        fields = [(name, _regular(dtype[name])) for name in dtype.names]
        return np.dtype(fields, align=True)
    return dtype


#: A cache. Finding a type takes longer than a launch, and a pipeline asks at each call.
_builtin_elements: dict[np.dtype[Any], types.Type] = {}


def element_of(dtype: Any) -> types.Type:
    """The type in which kernels see a dtype, a Sarek type or a record class."""
    is_builtin = isinstance(dtype, np.dtype) and dtype.isbuiltin == 1
    if is_builtin and (known := _builtin_elements.get(dtype)):
        return known
    if type(dtype).__module__ == "torch":
        dtype = str(dtype).removeprefix("torch.")
    try:
        is_numpy = isinstance(dtype, np.dtype)
        element = dtypes.type_of_dtype(_regular(dtype) if is_numpy else dtype)
    except (TypeError, ValueError) as error:
        raise LaunchError(str(error)) from None
    if element.size == 0:
        raise LaunchError(f"the elements of {dtype} have no bytes")
    if is_builtin:
        _builtin_elements[dtype] = element
    return element


def describe_element(dtype: np.dtype[Any]) -> tuple[str, int, bool]:
    element = element_of(dtype)
    return element.text, element.alignment, _regular(dtype) is not dtype


def regular_copy(original: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    return original.astype(_regular(original.dtype), order="C")


def check_apart(original: np.ndarray[Any, Any], other: np.ndarray[Any, Any]) -> None:
    effort: Any = 100_000
    try:
        overlaps = np.shares_memory(original, other, max_work=effort)
    except np.exceptions.TooHardError:
        overlaps = True
    if overlaps:
        raise LaunchError(
            "it overlaps an earlier argument, and one of the two is packed, "
            "unaligned or byte-swapped, so that the kernel would get a copy; use "
            "np.dtype(..., align=True), in this machine's byte order"
        )


def constant_key(value: Any) -> Hashable:
    """A key that is equal for constants that give the same code."""
    cls: Any = type(value)
    if cls is not FunctionType or vars(value) or id(value.__code__) in told_apart:
        return (cls, value) if cls in _SIMPLE else types.Constant(value)
    # A lambda in a loop is a new object each time, and is translated only once.
    try:
        is_annotated = value.__annotations__
        has_values = value.__closure__ or value.__defaults__ or value.__kwdefaults__
        if not has_values and not is_annotated:
            # The specialization under this key keeps both objects alive.
            return id(value.__code__), id(value.__globals__)
        cells = tuple(cell.cell_contents for cell in value.__closure__ or ())
    except (NameError, ValueError):
        # An annotation or a cell has no value yet.
        return types.Constant(value)
    keywords = tuple((value.__kwdefaults__ or {}).items())
    parts = value.__code__, value.__globals__, cells, value.__defaults__, keywords
    annotations = read_current_annotations(value) if is_annotated else {}
    return "function", types.Constant(parts), *annotations.items()


def classify(value: Any) -> tuple[Any, ...]:
    """Reads an argument that is none of the classes that `reader_for` knows."""
    if type(value) in _SIMPLE or type(value) is FunctionType:
        return "key", constant_key(value)
    if isinstance(value, np.ndarray):
        if hasattr(value, "_mask"):
            raise LaunchError("a kernel would ignore the mask; pass .filled() or .data")
        return "numpy", np.asarray(value)
    if isinstance(value, bytes | bytearray | memoryview | array.array | mmap.mmap):
        return "numpy", np.asarray(memoryview(value))
    try:
        kind = dtypes.type_of_value(value)
    except (TypeError, OverflowError) as error:
        is_sequence = isinstance(value, list | range) or hasattr(value, "__array__")
        hint = "; convert it with np.asarray" if is_sequence else ""
        raise LaunchError(f"{error}{hint}") from None
    return "key", constant_key(value) if isinstance(kind, types.Constant) else kind


def pack(value: Any, text: str) -> bytes:
    """The bytes of a value of the type that is spelled `text`."""
    try:
        return dtypes.to_bytes(value, parse_type(text))
    except (TypeError, ValueError, OverflowError) as error:
        raise LaunchError(str(error)) from None
