"""`sk.kernel`. Its launch path is in C++, which calls here for what is slow."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, overload

from . import _native
from .binding import Binder
from .errors import LaunchError
from .frontend import ArrayType, Definition, Kind, read_parameters
from .frontend.annotations import find_constants
from .frontend.diagnostics import Diagnostic, Location
from .frontend.pickling import is_importable
from .locks import translating
from .saved import Block, Path
from .specializations import Specialization, list_kinds, specialize


class KernelStatistics(NamedTuple):
    """What a kernel has done, on all devices and for all kinds of arguments."""

    launches: int
    #: Programs that are loaded: one for each device, block and kind of arguments.
    variants: int
    compiles: int
    cache_loads: int
    #: Launches that the tuner timed.
    trials: int
    #: The plan of the latest launch, as "vectors=2". None if there has been no launch,
    #: or if the kernel was loaded from a bundle or from another language.
    plan: str | None = None
    #: Whether further launches like the latest will run the same code.
    settled: bool = False


class Launchable(_native.Kernel):
    """What Python's kernels share with those that `sk.load` gives."""

    __name__: str

    def _describe_parameters(self) -> tuple[str, list[str], list[bool], bool]:
        """Describes the parameters to the launch path.

        It gives the kernel's name, the name of each parameter, whether each is a
        constant, and whether all are positional.
        """
        raise NotImplementedError

    def _bind(self, arguments: tuple[Any, ...], keywords: Any) -> tuple[Any, ...]:
        raise NotImplementedError

    def _specialize(self, described: list[tuple[Any, ...]]) -> _native.Specialization:
        raise NotImplementedError

    def _list_current(self) -> list[Specialization]:
        found = list(self._specializations.values())
        return list({one.identity: one for one in found if one.is_current()}.values())

    def _show(
        self, launch: _native.Launch, format: str, arguments: Any, keywords: Any
    ) -> str | bytes:
        if format == "mlir":
            text: str | None = self.specialize(*arguments, **keywords).text
            if text is None:
                raise LaunchError(f"kernel '{self.__name__}' was not loaded from MLIR")
            return text
        if not isinstance(format, str) or format not in _native.formats:
            known = ", ".join(["mlir", *_native.formats])
            raise LaunchError(f"unknown format {format!r}; the formats are {known}")
        number, is_binary = _native.formats[format]
        code = launch._show(number, *arguments, **keywords)
        return code if is_binary else code.decode(errors="replace")

    def show(self, format: str, /, *arguments: Any, **keywords: Any) -> Any:
        """The code for these arguments, as text, or for "spirv" as bytes.

        The formats are "mlir", "core", "ptx", "spirv", "glsl", "msl", "opencl",
        "llvm", "assembly", "remarks", and "native" for the device's own.
        `kernel[grid, block].show` gives the code of one exact launch.
        """
        return self._show(self.over(1 << 20), format, arguments, keywords)

    def _list_for_bundle(self) -> list[Specialization]:
        return self._list_current()

    def save(
        self,
        path: Path,
        /,
        *arguments: Any,
        arch: str = "",
        block: Block = None,
        **keywords: Any,
    ) -> None:
        """Writes a bundle, for these kinds of arguments or else all met so far."""
        if arguments or keywords:
            code = self.specialize(*arguments, **keywords)
            _write_bundle(path, [code], arch, block)
        else:
            save(path, self, arch=arch, block=block)

    def statistics(self) -> KernelStatistics:
        """Counts launches and compiles, and gives the plan of the latest launch."""
        total = KernelStatistics(0, 0, 0, 0, 0)
        for one in sorted(self._list_current(), key=lambda one: one._launch_number):
            own = KernelStatistics(*one._statistics())
            counts = (a + b for a, b in zip(total[:5], own[:5], strict=True))
            latest = own if own.plan else total
            total = KernelStatistics._make((*counts, latest.plan, latest.settled))
        return total

    def __call__(self, /, *arguments: Any, **keywords: Any) -> None:
        name = self.__name__
        raise LaunchError(
            f"kernel '{name}' needs a size: write {name}[grid, block](...) "
            f"or {name}.over(threads)(...)"
        )

    def __deepcopy__(self, memo: object) -> Launchable:
        """As with a function, a copy is the kernel itself."""
        return self

    # Without this, Python would iterate by subscripts, for ever.
    __iter__ = None

    def __repr__(self) -> str:
        return f"<sarek kernel {self.__name__}>"


def _write_bundle(
    path: Path, chosen: list[Specialization], arch: str, block: Block
) -> None:
    with translating:
        from .saved.writing import write_bundle
    write_bundle(path, chosen, arch, block)


def save(
    path: Path, /, *kernels: Launchable, arch: str = "", block: Block = None
) -> None:
    """Writes one bundle of these kernels, for the arguments that they have met.

    It has code for every back end, unless `arch` lists some, as "sm_90,x86-64-v3".
    With `block` it runs only that size.
    """
    chosen = []
    for one in kernels:
        if not (current := one._list_for_bundle()):
            raise LaunchError(
                f"kernel '{one.__name__}' has met no arguments yet: launch it, or "
                f"call {one.__name__}.specialize(...) with some, before saving it"
            )
        chosen += current
    _write_bundle(path, chosen, arch, block)


def _widen(kinds: Sequence[Kind]) -> Kind:
    arrays = [kind for kind in kinds if isinstance(kind, ArrayType)]
    if not arrays:
        return kinds[0]
    return arrays[0]._replace(dense=all(array.dense for array in arrays))


class Kernel(Launchable):
    """A Python function that runs on a grid: `kernel[grid, block](*arguments)`."""

    def __init__(self, definition: Definition, was_checked: bool = False) -> None:
        """Pickles of version 0.1 pass `was_checked`, whose False is not an opt-out."""
        super().__init__()
        self.definition = definition
        #: As given to `kernel`.
        self.checked: bool | None = was_checked or None
        for name in ("__module__", "__name__", "__qualname__", "__doc__"):
            setattr(self, name, getattr(definition, name))

    @property
    def __signature__(self) -> inspect.Signature:
        return self.definition.signature

    def _describe_parameters(self) -> tuple[str, list[str], list[bool], bool]:
        self._constants = find_constants(read_parameters(self.definition))
        self._binder = Binder(self.__name__, self.__signature__)
        parameters = self._binder.signature.parameters.values()
        if any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in parameters):
            refusal = Diagnostic("a kernel cannot have '*' or '**' parameters")
            raise refusal.to_error(Location.of_code(self.definition.python.__code__))
        return self._binder.describe(self._constants)

    def _bind(self, arguments: tuple[Any, ...], keywords: Any) -> tuple[Any, ...]:
        python = self.definition.python
        defaults = python.__defaults__ or (), python.__kwdefaults__ or {}
        return self._binder.bind(arguments, keywords, *defaults)

    def _specialize(self, described: list[tuple[Any, ...]]) -> Specialization:
        kinds = list_kinds(described, self._constants)
        return specialize(self.definition, kinds, self.checked)

    def _list_for_bundle(self) -> list[Specialization]:
        """Where kinds differ only in strides, the most general one serves for all."""
        groups: dict[tuple[object, ...], list[Sequence[Kind]]] = {}
        for one in self._list_current():
            key = tuple(
                k._replace(dense=False) if isinstance(k, ArrayType) else k
                for k in one.kinds
            )
            groups.setdefault(key, []).append(one.kinds)
        widest = (list(map(_widen, zip(*x, strict=True))) for x in groups.values())
        return [specialize(self.definition, kinds, self.checked) for kinds in widest]

    def __reduce__(self) -> str | tuple[Any, ...]:
        name = self.definition.__qualname__
        if is_importable(self, self.definition.__module__, name):
            return name
        return _make_kernel, (self.definition, self.checked)


def _make_kernel(definition: Definition, checked: bool | None) -> Kernel:
    made = Kernel(definition)
    made.checked = checked
    return made


@overload
def kernel(function: Callable[..., None], /, **options: Any) -> Kernel: ...
@overload
def kernel(
    *,
    fma: bool = ...,
    fast_math: bool = ...,
    block: Block = ...,
    warp_size: int | None = ...,
    checked: bool | None = ...,
) -> Callable[[Callable[..., None]], Kernel]: ...
def kernel(
    function: Any = None, /, *, checked: bool | None = None, **options: Any
) -> Any:
    """Marks a function as a kernel: the program of one thread of a grid.

    `fma=False` keeps products and sums apart, and `fast_math` allows a device's
    coarser math instructions. `block` fixes the block's size, `warp_size` the warp's.

    A bad index or an integer division by zero is a KernelError, unless SAREK_CHECK
    is 0. `checked=False` leaves out the checks, unless it is 1. `checked=True` keeps
    them always, even in code that is translated for another launcher.
    """

    def decorate(python: Any) -> Kernel:
        return _make_kernel(Definition(python, **options), checked)

    return decorate if function is None else decorate(function)
