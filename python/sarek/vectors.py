"""Vectors: arrays that stay on a device between launches."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self, SupportsIndex

import numpy as np
from numpy.lib.stride_tricks import as_strided

from . import _native, elementwise, scopes
from .arguments import Argument, element_of, pack, read_argument
from .errors import LaunchError
from .frontend import types
from .frontend.types import Type
from .layouts import check_index, find_strides, fit_shape, read_shape

if TYPE_CHECKING:
    from numpy.typing import NDArray

Shape = SupportsIndex | Sequence[SupportsIndex]
_HOST = (1, 0)  # in DLPack's numbers
#: The elements that an iterator reads at a time.
_PIECE = 4096


def _bytes_of(array: NDArray[Any]) -> NDArray[np.uint8]:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8)


class Vector(_native.Vector):
    """An array of any rank. `sk.to_device`, `sk.empty` and `sk.zeros` make them.

    A launch on another device brings the data over by itself.
    """

    _element: types.Type

    def _view(
        self, offset: int, shape: Sequence[int], strides: Sequence[int]
    ) -> Vector:
        view = Vector(self, self._offset + offset, shape, strides)
        view._element = self._element
        return view

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def dtype(self) -> Any:
        """NumPy's dtype; or `sk.bf16`, for which NumPy needs ml_dtypes."""
        try:
            return self._element.dtype
        except TypeError:
            return self._element

    @property
    def ndim(self) -> int:
        return len(self._shape)

    @property
    def size(self) -> int:
        return math.prod(self._shape)

    @property
    def nbytes(self) -> int:
        return self.size * self._element.size

    @property
    def device(self) -> scopes.Device:
        """Where it was made or last used. A launch outside any `with` goes there."""
        return scopes.device(self._device_id)

    @property
    def T(self) -> Vector:
        return self._view(0, self._shape[::-1], self._strides[::-1])

    def to(self, device: str | scopes.Device) -> Self:
        """Moves the vector now, and with it all its views."""
        self._move(scopes.device(device))
        return self

    def reshape(self, *shape: Any) -> Vector:
        """A view where NumPy gives one, and else a copy."""
        wanted = read_shape(self._shape, shape)
        strides = find_strides(self._shape, self._strides, wanted)
        if strides is None:
            return self.copy().reshape(wanted)
        return self._view(0, wanted, strides)

    def ravel(self) -> Vector:
        """A view of a C-contiguous vector, and else a copy, as in NumPy."""
        return (self if self._dense else self.copy()).reshape(-1)

    def copy(self) -> Vector:
        if tracer := _native.current_tracer():
            made: Vector = tracer.temp(self.shape, self._element, False)
        else:
            made = empty(self.shape, self._element, self.device)
        return made.copy_from(self)

    def _placeholder(self, dtype: Any) -> NDArray[Any]:
        """An array of the same layout, whose memory must never be touched."""
        one = np.empty(1, dtype)
        strides = [stride * one.itemsize for stride in self._strides]
        return as_strided(one, self.shape, strides)

    def _view_on_host(self) -> NDArray[Any]:
        """A NumPy array that shares its elements, whatever their type."""
        dtype = self._element.dtype
        if self.size == 0:
            return np.empty(self.shape, dtype)
        strides = [stride * dtype.itemsize for stride in self._strides]
        start = self._offset * dtype.itemsize
        return np.ndarray(self.shape, dtype, self._share_with_host(), start, strides)

    def _read_as(self, dtype: np.dtype[Any]) -> NDArray[Any]:
        values = np.empty(self.shape, dtype)
        self._read(_bytes_of(values))
        return values

    def _read_raw(self) -> NDArray[Any]:
        """The bytes of its elements, even if NumPy has no type for them."""
        return self._read_as(np.dtype(f"V{self._element.size}"))

    def numpy(self) -> NDArray[Any]:
        """A copy on the host. Waits for its launches, and raises their fault."""
        return self._read_as(self._element.dtype)

    def _store(self, values: NDArray[Any]) -> None:
        """`values` has the bytes of elements, and broadcasts to the shape."""
        if self._is_exported and self._has_gaps and self.__dlpack_device__() != _HOST:
            # The gaps would travel to the host and back while others write to them.
            made = empty(values.shape, self._element)
            made._store(values)
            self._copy_by_launch(made, f"cuda:{self.__dlpack_device__()[1]}")
            return
        if not values.flags.c_contiguous or _native.overlap(values, self):
            values = values.copy()
        is_whole = values.shape == self._shape
        strides = (values if is_whole else np.broadcast_to(values, self.shape)).strides
        self._write(_bytes_of(values), [step // values.itemsize for step in strides])

    def _copy_by_launch(self, source: Any, device: str | scopes.Device) -> None:
        home = self.device
        with scopes.device(device):
            elementwise.copy(self, source, allocate)
        self.to(home)

    def _join_pipeline(self, value: Any) -> bool:
        """Whether a store has become a launch of the pipeline that is running."""
        if not (tracer := _native.current_tracer()):
            return False
        if elementwise.store_by_launch(self, value, allocate):
            return True
        tracer._run()
        return False

    def fill(self, value: Any) -> Self:
        """Sets every element. A value that does not fit is an error."""
        is_array = _is_array(value)
        if is_array and math.prod(np.shape(value)) != 1:
            raise LaunchError("fill takes one value; use copy_from for an array")
        if self._join_pipeline(value):
            return self
        if is_array:
            value = np.asarray(value).reshape(())[()]
        element = np.frombuffer(pack(value, self._element.text), np.uint8)
        if self._has_gaps:
            self._store(element.view(f"V{len(element)}").reshape(()))
        else:
            self._fill(element)
        return self

    def copy_from(self, source: Any) -> Self:
        """Copies an array, which may broadcast. Floats may round; integers must fit."""
        if not self._join_pipeline(source):
            self._copy_now(source)
        return self

    def _copy_now(self, source: Any) -> None:
        if hasattr(type(source), "__sarek_proxy__"):
            source = source._unwrap()
        if isinstance(source, Vector) and source._element.text == self._element.text:
            shape = self._fit(source.shape)
            if self._dense and source._dense and source.size == self.size:
                self._copy(source)
            else:
                self._store(source._read_raw().reshape(shape))
        elif _is_foreign(source):
            given = read_argument(source)
            self._fit(given.shape)
            # NumPy takes neither bf16 nor a tensor that requires a gradient.
            needs_launch = getattr(source, "requires_grad", False)
            if given.device or not given.element.is_in_numpy or needs_launch:
                self._copy_by_launch(source, given.device or self.device)
            else:
                self._copy_now(np.from_dlpack(source))
        else:
            shape = self._fit(np.shape(source))
            self._store(self._convert(source).reshape(shape))

    def _fit(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        if (fitted := fit_shape(shape, self.shape)) is None:
            raise LaunchError(
                f"cannot copy the shape {shape} to the shape {self.shape}"
            )
        return fitted

    def _convert(self, source: Any) -> NDArray[Any]:
        dtype, values = self._element.dtype, np.asarray(source)
        try:
            if values.dtype.names != dtype.names:
                raise TypeError("their fields differ")
            if values.size == 0 or {values.dtype.kind, dtype.kind} <= {"i", "u"}:
                if values.size and not np.can_cast(values.dtype, dtype):
                    # NumPy checks the range of Python's integers, but not its own.
                    np.array([int(values.min()), int(values.max())], dtype)
                return values.astype(dtype, copy=False)
            return values.astype(dtype, casting="same_kind", copy=False)
        except (TypeError, OverflowError) as error:
            problem = f"cannot copy {values.dtype} to a vector of {self._element}"
            raise LaunchError(f"{problem}: {error}") from None

    def _select(self, index: Any) -> tuple[Vector, bool]:
        """The view for an index, and whether the index names one element."""
        items = check_index(index)
        # NumPy works out the view, on an array of bytes that is never read.
        whole = self._placeholder(np.uint8)
        part = whole[items if ... in items else (*items, ...)]
        offset = part.ctypes.data - whole.ctypes.data
        is_element = part.ndim == 0 and ... not in items
        return self._view(offset, part.shape, part.strides), is_element

    def _freeze(self) -> NDArray[Any]:
        """A copy to take elements from. A store to their fields would be lost."""
        values = self.numpy()
        values.flags.writeable = False
        return values

    def __getitem__(self, index: Any) -> Any:
        """A view that shares the elements, or the value of one element."""
        view, is_element = self._select(index)
        return view._freeze()[()] if is_element else view

    def __setitem__(self, index: Any, value: Any) -> None:
        view = self._select(index)[0]
        # A tuple is a sequence, unless it is the fields of one element.
        is_row = type(value) is tuple and isinstance(self._element, types.Scalar)
        if is_row or isinstance(value, list | range) or _is_array(value):
            view.copy_from(value)
        else:
            view.fill(value)

    def __len__(self) -> int:
        if not self._shape:
            raise TypeError("a vector of rank 0 has no length")
        return self._shape[0]

    def __eq__(self, other: object) -> Any:
        """Compares the elements, on the host."""
        return self.numpy() == other

    def __ne__(self, other: object) -> Any:
        return self.numpy() != other

    __hash__ = object.__hash__

    def __bool__(self) -> bool:
        return bool(self.numpy())

    def __iter__(self) -> Iterator[Any]:
        if self.ndim != 1:
            return (self[row] for row in range(len(self)))
        if self._is_exported and self.__dlpack_device__() == _HOST:
            return iter(self._view_on_host())
        return self._iterate_in_pieces()

    def _iterate_in_pieces(self) -> Iterator[Any]:
        """As in NumPy, each element has the value that it has when its turn comes."""
        position = 0
        while position < len(self):
            version = self._version
            for value in self[position : position + _PIECE]._freeze():
                yield value
                position += 1
                if self._version != version:
                    break

    def __contains__(self, value: object) -> bool:
        return value in self.numpy()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("NumPy gets a copy of a vector; np.from_dlpack shares it")
        return np.asarray(self.numpy(), dtype)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Shares its memory: on CUDA if it is there, and else on the host."""
        if stream is not None and operator.index(stream) < -1:
            raise ValueError(f"{stream} is not the handle of a CUDA stream")
        own = self.__dlpack_device__()
        wanted = own if dl_device is None else tuple(dl_device)
        if wanted != own and (copy is False or wanted != _HOST):
            raise BufferError(f"the vector is on {self.device.id}")
        if wanted == own and not copy:
            return self._export(stream or 0).__dlpack__(max_version=max_version)
        if wanted == _HOST:
            made = empty(self.shape, self._element, "cpu")
            made._store(self._read_raw())
        else:
            home = f"cuda:{own[1]}"
            made = to_device(self, home)
        capsule = made._export(stream or 0).__dlpack__(max_version=max_version)
        _native.mark_as_copy(capsule)
        return capsule

    def __repr__(self) -> str:
        return f"<sarek vector of {self._element}, {self.shape}, on {self._device_id}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self._read_raw(), self._element)


def _is_array(value: Any) -> bool:
    cls = type(value)
    if cls is float or cls is int:
        return False
    return hasattr(cls, "__dlpack__") or hasattr(cls, "__sarek_proxy__")


def _is_foreign(value: Any) -> bool:
    is_own = isinstance(value, np.ndarray | Vector)
    return not is_own and hasattr(type(value), "__dlpack__")


def _restore(raw: NDArray[Any], element: types.Type) -> Vector:
    vector = empty(raw.shape, element)
    vector._store(raw)
    return vector


def empty(
    shape: Shape, dtype: Any = types.F32, device: str | scopes.Device | None = None
) -> Vector:
    """A vector whose elements are undefined, by default on the current device."""
    return make_vector(shape, dtype, device, -1)


def make_vector(
    shape: Shape, dtype: Any, device: str | scopes.Device | None, temporary: int
) -> Vector:
    """`temporary` is the number of a pipeline's temporary, or else negative."""
    try:
        given: Any = shape if type(shape) is tuple or np.ndim(shape) else [shape]  # type: ignore[arg-type]
        sizes = [operator.index(size) for size in given]
    except (TypeError, ValueError):
        raise LaunchError(f"a shape is made of integers, unlike {shape!r}") from None
    element = element_of(dtype)
    # As in NumPy, the axes of a dtype become axes of the array.
    while isinstance(element, types.FixedArrayType):
        sizes.append(element.length)
        element = element.element
    if any(size < 0 for size in sizes):
        raise LaunchError(f"the shape {shape} has a negative size")
    if math.prod(filter(None, sizes)) * element.size >= 2**63:
        raise LaunchError(f"a vector of shape {shape} is too large")
    vector = Vector(scopes.device(device), element.text, sizes, temporary)
    vector._element = element
    return vector


def allocate(shape: tuple[int, ...], element: Type, like: Sequence[Argument]) -> Any:
    """A NumPy array for host arrays, and else a vector where their launch goes."""
    on_host = all(elementwise.is_on_host(one) for one in like)
    if tracer := _native.current_tracer():
        return tracer.temp(shape, element, on_host)
    if on_host and element.is_in_numpy:
        return np.empty(shape, element.dtype)
    foreign = [a.device for a in like if a.device and not isinstance(a.value, Vector)]
    homes = foreign or [array.device for array in like if array.device]
    home = scopes.device(homes[0]) if homes else None
    return empty(shape, element, _native.current_device_id(home))


def zeros(
    shape: Shape, dtype: Any = types.F32, device: str | scopes.Device | None = None
) -> Vector:
    """A vector whose bytes are all zero."""
    vector = empty(shape, dtype, device)
    vector._fill(np.zeros(vector._element.size, np.uint8))
    return vector


def to_device(array: Any, device: str | scopes.Device | None = None) -> Vector:
    """A vector that holds a copy of any array, or of what `np.asarray` takes."""
    if hasattr(type(array), "__sarek_proxy__"):
        array = array._unwrap()
    if not hasattr(array, "__dlpack__"):
        array = np.asarray(array)
    given = read_argument(array)
    vector = empty(given.shape, given.element, device)
    vector._copy_now(array)
    return vector.to(vector.device)
