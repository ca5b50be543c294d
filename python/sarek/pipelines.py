"""`sk.pipeline`: a host function whose launches are fused."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from types import MethodType
from typing import Any, Literal, NamedTuple, overload

from . import _native
from .errors import LaunchError
from .frontend import pickling
from .frontend.function import adopt
from .tracing import Spare, Tracer

Fuse = bool | Literal["always"]


class PipelineStatistics(NamedTuple):
    calls: int
    launches: int
    #: How often launches were fused anew.
    plans: int
    #: Calls that ran as one graph.
    replays: int
    #: Calls that ran as written because the device refused a fused kernel.
    refusals: int


class Pipeline:
    """A function that launches kernels. They start together, once it has returned."""

    __name__: str
    __qualname__: str

    def __init__(self, function: Callable[..., Any], fuse: Fuse = True) -> None:
        if not callable(function):
            raise LaunchError(f"sk.pipeline takes a function, not {function!r}")
        if fuse not in (True, False, "always"):
            raise LaunchError(f"`fuse` must be True, False or 'always', not {fuse!r}")
        if inspect.isgeneratorfunction(function) or inspect.iscoroutinefunction(
            function
        ):
            raise LaunchError("a pipeline cannot be a generator or a coroutine")
        self.__name__ = self.__qualname__ = "pipeline"
        functools.update_wrapper(self, function, updated=())
        self.function, self.fuse = function, fuse
        self._runner = _native.TraceRunner((True, False, "always").index(fuse))
        self._spare: Spare = {}
        code = getattr(function, "__code__", None)
        names = code.co_varnames[: code.co_argcount] if code else ()
        self._names = [f"'{name}'" for name in names]

    def _trace(self, arguments: Any, keywords: Any, *, explains: bool) -> Any:
        tracer, names = Tracer(self._spare), self._names
        hidden = [
            tracer.hide(value, names[i] if i < len(names) else f"argument {i}")
            for i, value in enumerate(arguments)
        ]
        named = {key: tracer.hide(value, f"'{key}'") for key, value in keywords.items()}
        token = _native.tracer.set(tracer)
        try:
            try:
                result = self.function(*hidden, **named)
            finally:
                _native.tracer.reset(token)
            if result is not None:
                tracer.keep(result)
            explanation = tracer.finish(self._runner, explains=explains)
            if explains:
                return explanation.decode(errors="replace").rstrip()
            return None if result is None else tracer.reveal(result)
        finally:
            self._spare = tracer.close()

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        if _native.tracer.get() is not None:
            return self.function(*arguments, **keywords)
        return self._trace(arguments, keywords, explains=False)

    def explain(self, /, *arguments: Any, **keywords: Any) -> str:
        """What this call would fuse, and what prevents the rest. Nothing is run."""
        return str(self._trace(arguments, keywords, explains=True))

    def statistics(self) -> PipelineStatistics:
        return PipelineStatistics(*self._runner.statistics())

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __reduce__(self) -> str | tuple[Any, ...]:
        if pickling.is_importable(self, self.__module__, self.__qualname__):
            return self.__qualname__
        return Pipeline, (pickling.prepare(self.function, adopt, set()), self.fuse)

    def __repr__(self) -> str:
        return f"<sarek pipeline {self.__name__}>"


@overload
def pipeline(function: Callable[..., Any], /, *, fuse: Fuse = ...) -> Pipeline: ...
@overload
def pipeline(*, fuse: Fuse = ...) -> Callable[[Callable[..., Any]], Pipeline]: ...
def pipeline(function: Any = None, /, *, fuse: Fuse = True) -> Any:
    """Marks a host function whose launches may be fused, with the same results.

    It runs at each call, and may not read the contents of its arrays. `fuse=False`
    keeps each launch, and `fuse="always"` fuses for the interpreter too.
    """
    if function is None:
        return lambda function: Pipeline(function, fuse)
    return Pipeline(function, fuse)
