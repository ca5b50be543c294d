"""Vectors: arrays that stay on a device between launches."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterator, Sequence
from typing import Any, Self, SupportsIndex

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from . import _native, scopes
from .arguments import element_of, pack, see
from .errors import LaunchError
from .frontend import types

Shape = SupportsIndex | Sequence[SupportsIndex]
_HOST = (1, 0)  # in DLPack's numbers


def _bytes_of(array: NDArray[Any]) -> NDArray[np.uint8]:
    return array.reshape(-1).view(np.uint8)


def check_index(index: Any) -> tuple[Any, ...]:
    """Refuses what NumPy would copy for, so that the result is a view."""
    checked: list[Any] = []
    for item in index if isinstance(index, tuple) else (index,):
        if item is None or item is ... or isinstance(item, slice):
            checked.append(item)
        elif isinstance(item, int | np.integer) and not isinstance(item, bool):
            checked.append(int(item))
        else:
            raise IndexError(
                f"a vector takes integers and slices, not {type(item).__name__}; "
                "index its .numpy() instead"
            )
    return tuple(checked)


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
        """A view of a vector without gaps, and else a copy, as in NumPy."""
        outline = np.broadcast_to(np.uint8(0), self.shape).reshape(*shape).shape
        strides = [math.prod(outline[axis + 1 :]) for axis in range(len(outline))]
        return (self if self._dense else self.copy())._view(0, outline, strides)

    def copy(self) -> Vector:
        return empty(self.shape, self._element, self.device).copy_from(self)

    def _check_untraced(self) -> None:
        tracer = _native.tracer.get()
        if tracer is not None and tracer._uses(self):
            raise LaunchError(
                "a pipeline may not use the contents of a vector that it has launched "
                "a kernel on: its launches start only once its function has returned"
            )

    def _read_reach(self, dtype: np.dtype[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """All from its lowest element to its highest, and its own view of that."""
        self._check_untraced()
        begin, end = self._reach
        reach = np.empty(end - begin, dtype)
        self._read(self._offset + begin, _bytes_of(reach))
        strides = [stride * dtype.itemsize for stride in self._strides]
        start = -begin * dtype.itemsize
        return reach, np.ndarray(self.shape, dtype, reach, start, strides)

    def _read_raw(self) -> NDArray[Any]:
        """The bytes of its elements, even if NumPy has no type for them."""
        return self._read_reach(np.dtype(f"V{self._element.size}"))[1]

    def numpy(self) -> NDArray[Any]:
        """A copy on the host. Waits for its launches, and raises their fault."""
        view = self._read_reach(self._element.dtype)[1]
        return view if self._dense else view.copy()

    def _store(self, values: NDArray[Any]) -> None:
        """`values` has the bytes of elements, and broadcasts to the shape."""
        if self._dense:
            whole = np.ascontiguousarray(np.broadcast_to(values, self.shape))
            self._write(self._offset, _bytes_of(whole))
            return
        reach, view = self._read_reach(values.dtype)
        view[...] = values
        self._write(self._offset + self._reach[0], _bytes_of(reach))

    def fill(self, value: Any) -> Self:
        """Sets every element. A value that does not fit is an error."""
        self._check_untraced()
        element = np.frombuffer(pack(value, self._element.text), np.uint8)
        if self._dense:
            self._fill(self._offset, self.size, element)
        else:
            self._store(element.view(f"V{len(element)}").reshape(()))
        return self

    def copy_from(self, source: Any) -> Self:
        """Copies an array of the same shape. Floats may round; integers must fit."""
        self._check_untraced()
        if isinstance(source, Vector) and source._element.text == self._element.text:
            source._check_untraced()
            self._check_shape(source.shape)
            if self._dense and source._dense:
                self._copy(self._offset, source, source._offset, self.size)
            else:
                self._store(source._read_raw())
        elif _is_foreign(source):
            self._copy_foreign(source)
        else:
            self._check_shape(np.shape(source))
            self._store(self._convert(source))
        return self

    def _check_shape(self, shape: tuple[int, ...]) -> None:
        if shape != self.shape:
            raise LaunchError(
                f"cannot copy the shape {shape} to the shape {self.shape}"
            )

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

    def _copy_foreign(self, source: Any) -> None:
        from .algorithms import map
        from .collectives import identity

        seen = see(source)
        self._check_shape(seen.shape)
        if not seen.device and seen.element is not types.BF16:
            self.copy_from(np.from_dlpack(source))
            return
        home = self.device
        with scopes.device(seen.device or home):
            map(identity, source, out=self)
        self.to(home)

    def _select(self, index: Any) -> tuple[Vector, bool]:
        """The view for an index, and whether the index names one element."""
        items = check_index(index)
        # NumPy works out the view, on an array of bytes that is never read.
        outline = as_strided(np.empty(1, np.uint8), self.shape, self._strides)
        part = outline[items if ... in items else (*items, ...)]
        offset = part.ctypes.data - outline.ctypes.data
        is_element = part.ndim == 0 and ... not in items
        return self._view(offset, part.shape, part.strides), is_element

    def __getitem__(self, index: Any) -> Any:
        """A view that shares the elements, or the value of one element."""
        view, is_element = self._select(index)
        return view.numpy()[()] if is_element else view

    def __setitem__(self, index: Any, value: Any) -> None:
        view = self._select(index)[0]
        is_array = isinstance(value, np.ndarray | Vector | list | range)
        if is_array or _is_foreign(value):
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
        if self.ndim == 1:
            return iter(self.numpy())
        return (self[row] for row in range(len(self)))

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
        self._check_untraced()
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
            made = empty(self.shape, self._element, home).copy_from(self).to(home)
        capsule = made._export(stream or 0).__dlpack__(max_version=max_version)
        _native.mark_as_copy(capsule)
        return capsule

    def __repr__(self) -> str:
        return f"<sarek vector of {self._element}, {self.shape}, on {self._device_id}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self._read_raw(), self._element)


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
    vector = Vector(scopes.device(device), element.text, sizes)
    vector._element = element
    return vector


def zeros(
    shape: Shape, dtype: Any = types.F32, device: str | scopes.Device | None = None
) -> Vector:
    """A vector whose bytes are all zero."""
    vector = empty(shape, dtype, device)
    vector._fill(0, vector.size, np.zeros(vector._element.size, np.uint8))
    return vector


def to_device(array: Any, device: str | scopes.Device | None = None) -> Vector:
    """A vector that holds a copy of any array, or of what `np.asarray` takes."""
    if not hasattr(array, "__dlpack__"):
        array = np.asarray(array)
    seen = see(array)
    vector = empty(seen.shape, seen.element, device)
    return vector.copy_from(array).to(vector.device)
