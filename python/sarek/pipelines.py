"""`sk.pipeline`: a host function whose launches are fused."""

import functools
import inspect
import sys
from collections.abc import Callable
from types import MethodType
from typing import Any, Literal, NamedTuple, overload

from . import _native
from .errors import Error, LaunchError
from .frontend import pickling
from .frontend.function import adopt
from .locks import translating
from .tracing import Tracer

Fuse = bool | Literal["always"]
_NO_LAUNCH = "this call makes 0 launches"


class PipelineStatistics(NamedTuple):
    calls: int
    launches: int
    #: How often launches were fused anew.
    plans: int
    #: Calls that ran as one graph.
    replays: int
    #: Calls that ran as written because the device refused a fused kernel.
    refusals: int


@functools.cache
def _load_effects() -> Any:
    """Few pipelines need this analysis, so `import sarek` leaves it out."""
    with translating:
        from . import effects

    return effects


class _ProvingTracer(Tracer):
    """Adds the effect analysis, which `tracing` cannot import without a cycle."""

    def _only_launches(self) -> bool:
        """`native/Trace.cpp` asks whether the function can still touch an array."""
        frame, call = sys._getframe(), Tracer.call.__code__
        while frame.f_back and frame.f_back.f_code is not call:
            frame = frame.f_back
        prove = _load_effects().only_launches
        return bool(prove(self._function, frame, self._busy, Pipeline))


class Pipeline:
    """A function that launches kernels. They start together, as late as they can."""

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

    def _trace(self, arguments: Any, keywords: Any, *, explains: bool) -> Any:
        tracer, result = _ProvingTracer(self._runner, self.function, explains), []
        try:
            try:
                result.append(tracer.call(arguments, keywords))
            except Error:
                raise
            except BaseException:
                # Without a pipeline, the launches so far would have run.
                tracer._finish()
                raise
            explanation = tracer._finish()
        finally:
            tracer.close(result)
        return explanation.decode(errors="replace").rstrip() if explains else result[0]

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        if _native.current_tracer() is not None:
            return self.function(*arguments, **keywords)
        return self._trace(arguments, keywords, explains=False)

    def explain(self, /, *arguments: Any, **keywords: Any) -> str:
        """What this call would fuse, and what prevents the rest. No launch is run."""
        return self._trace(arguments, keywords, explains=True) or _NO_LAUNCH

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

    It runs at each call. Its launches wait until it returns, or needs their results.
    `fuse=False` keeps each launch, and `fuse="always"` fuses for the interpreter too.
    """
    if function is None:
        return lambda function: Pipeline(function, fuse)
    return Pipeline(function, fuse)
