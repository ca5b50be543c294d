"""Helpers and kernels as decorators capture them: source, annotations and options."""

import functools
import inspect
import operator
import weakref
from collections.abc import Mapping, Sequence
from types import FunctionType, MethodType
from typing import Any, NamedTuple

from ..errors import CompileError
from ..interface import Guard
from . import pickling
from .annotations import find_enclosing_names, read_annotations
from .source import Source, is_being_defined
from .types import ArrayType, Type

_CONVERGENCE_CLASSES = ("uniform", "divergent", "synchronizing")


def _check_count(name: str, value: Any, most: int) -> int:
    try:
        count = operator.index(value)
    except TypeError:
        count = 0
    if not 1 <= count <= most:
        raise CompileError(f"{name} must be an integer from 1 to {most}, not {value!r}")
    return count


class Function:
    """A function that kernels can call. On the host it is plain Python."""

    __name__: str
    __qualname__: str

    def __init__(
        self,
        python: Any,
        *,
        max_depth: int | None = None,
        intrinsic: str | None = None,
        native: Mapping[str, str] | None = None,
        is_decorated: bool = True,
    ) -> None:
        if isinstance(python, Function):
            self.__dict__.update(python.__dict__)
        elif isinstance(python, FunctionType):
            self._capture(python, is_decorated)
        else:
            raise CompileError(f"expected a Python function, not {python!r}")
        if intrinsic is not None and intrinsic not in _CONVERGENCE_CLASSES:
            raise CompileError(f"intrinsic must be one of {_CONVERGENCE_CLASSES}")
        if max_depth is not None:
            max_depth = _check_count("max_depth", max_depth, 2**31 - 1)
        self.max_depth = max_depth
        self.native = dict(native or {})
        self.intrinsic = intrinsic
        if self.native and not intrinsic:
            raise CompileError("a function with native code must give its intrinsic")

    def _capture(self, python: FunctionType, is_decorated: bool) -> None:
        self.python = python
        for name in ("__module__", "__name__", "__qualname__", "__doc__"):
            setattr(self, name, getattr(python, name))
        is_local = "<locals>" in python.__qualname__
        is_fresh = is_decorated and not is_local and is_being_defined(python)
        self.source = Source(python, is_fresh=is_fresh)
        #: Whether its annotations keep the values that they had at a decorator.
        self.is_captured = is_decorated
        self.enclosing: dict[str, Any] = {}
        self._read_annotations()

    def _read_annotations(self) -> None:
        if "<locals>" in self.python.__qualname__:
            self.enclosing = self.enclosing | find_enclosing_names(self.python.__code__)
        self.annotations = read_annotations(self.python, self.enclosing)

    def refresh(self) -> None:
        """Follows its annotations, and a reloader that has swapped the code."""
        if self.python.__code__ is not self.source.code:
            self._capture(self.python, is_decorated=False)
        elif not self.is_captured:
            self._read_annotations()

    @property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.python, follow_wrapped=False)

    __signature__ = signature

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self.python(*arguments, **keywords)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __repr__(self) -> str:
        return f"<sarek function {self.__qualname__}>"

    def __reduce__(self) -> str | tuple[Any, ...]:
        if pickling.is_importable(self, self.__module__, self.__qualname__):
            return self.__qualname__
        return pickling.reduce_function(self, adopt)


_adopted: weakref.WeakValueDictionary[int, Function] = weakref.WeakValueDictionary()


def adopt(python: FunctionType) -> Function:
    """The helper for a function without a decorator; the same one while it is held."""
    found = _adopted.get(id(python))
    if found is None:
        found = _adopted[id(python)] = Function(python, is_decorated=False)
    return found


def func(
    function: Any = None,
    /,
    *,
    max_depth: int | None = None,
    intrinsic: str | None = None,
    native: Mapping[str, str] | None = None,
) -> Any:
    """Marks a helper, whose types are inferred at each call.

    Recursion other than tail calls needs `max_depth`, the most frames that are
    live at once. `intrinsic` promises a convergence class, and `native` gives
    code for single back ends, such as PTX under "cuda".
    """
    make = functools.partial(
        Function, max_depth=max_depth, intrinsic=intrinsic, native=native
    )
    return make if function is None else make(function)


class Translation(NamedTuple):
    """A kernel for one list of kinds of arguments."""

    #: A module with one kernel. All that the code depends on is in it.
    text: str
    name: str
    #: For each parameter, the type to pass it as; None if it is a constant.
    parameters: Sequence[Type | ArrayType | None]
    #: While all hold, translating again would give the same text.
    guards: Sequence[Guard]


class Definition(Function):
    """A kernel's function and options."""

    def __init__(
        self,
        python: Any,
        *,
        fma: bool = True,
        fast_math: bool = False,
        block: int | Sequence[int] | None = None,
        warp_size: int | None = None,
    ) -> None:
        super().__init__(python)
        self.fma, self.fast_math = fma, fast_math
        self.block: tuple[int, ...] | None = None
        if block is not None:
            sizes = list(block) if isinstance(block, Sequence) else [block]
            if not 1 <= len(sizes) <= 3:
                raise CompileError(f"a block has one to three axes, not {block!r}")
            sizes += [1] * (3 - len(sizes))
            self.block = tuple(_check_count("a block's size", n, 1024) for n in sizes)
        if warp_size is not None:
            warp_size = _check_count("warp_size", warp_size, 1024)
        self.warp_size = warp_size
