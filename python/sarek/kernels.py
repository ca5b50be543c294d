"""`sk.kernel`. Its launch path is in C++, which calls here for what is slow."""

from __future__ import annotations

import functools
import inspect
import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, overload

from . import _native
from .arguments import Seen
from .binding import Binder
from .errors import CompileError, LaunchError, with_carets
from .frontend import ArrayType, Constant, Definition, Kind
from .frontend.module import spell_name
from .locks import translating

Path = str | os.PathLike[str]
Block = int | Sequence[int] | None


class KernelStatistics(NamedTuple):
    launches: int
    #: Programs that are loaded: one for each device, block and kind of arguments.
    variants: int
    compiles: int
    cache_loads: int
    #: Launches that the tuner timed.
    trials: int


class Specialization(_native.Specialization):
    """A kernel for one kind of arguments."""

    #: What a Python kernel was translated for.
    kinds: Sequence[Kind] = ()

    def __init__(
        self,
        module: _native.Module,
        index: int,
        parameters: list[tuple[int, str | None]],
        *,
        name: str,
        text: str | None,
        guards: Sequence[Any] = (),
        signless: bool = False,
    ) -> None:
        super().__init__(module, index, parameters, tuple(guards), signless)
        self.identity = module, index
        #: The position of each argument that is passed, and its type if a value.
        self.parameters = parameters
        #: The kernel's symbol, and the MLIR that holds it if there is any.
        self.name, self.text = name, text


class Launchable(_native.Kernel):
    """What Python's kernels share with those that `sk.load` gives."""

    __name__: str

    def _describe_parameters(self) -> tuple[str, list[str], list[bool], bool]:
        """Its name, its parameters', which are constants, and if all are positional."""
        raise NotImplementedError

    def _bind(self, arguments: tuple[Any, ...], keywords: Any) -> tuple[Any, ...]:
        raise NotImplementedError

    def _specialize(self, seen: list[tuple[Any, ...]]) -> _native.Specialization:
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
        code = launch._show(_native.formats[format], *arguments, **keywords)
        return code if format == "spirv" else code.decode(errors="replace")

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
            _write_bundle(path, [(self, code)], arch, block)
        else:
            save(path, self, arch=arch, block=block)

    def statistics(self) -> KernelStatistics:
        rows = [one._statistics() for one in self._list_current()]
        return KernelStatistics(*(sum(row[i] for row in rows) for i in range(5)))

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
    path: Path, chosen: list[tuple[Launchable, Specialization]], arch: str, block: Block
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
        chosen += [(one, code) for code in current]
    _write_bundle(path, chosen, arch, block)


@functools.lru_cache(maxsize=128)
def _load(name: str, text: str, checked: bool, settings: object) -> _native.Module:
    """A closure that is made again, or unpickled again, shares its compiled code."""
    source = text.encode(errors="surrogateescape")
    return _native.Module(f"<{name}>".encode(), source, checked, [], 0)


def _widen(kinds: Sequence[Kind]) -> Kind:
    arrays = [kind for kind in kinds if isinstance(kind, ArrayType)]
    if not arrays:
        return kinds[0]
    return arrays[0]._replace(dense=all(array.dense for array in arrays))


class Kernel(Launchable):
    """A Python function that runs on a grid: `kernel[grid, block](*arguments)`."""

    def __init__(self, definition: Definition, checked: bool = False) -> None:
        super().__init__()
        self.definition, self.checked = definition, checked
        for name in ("__module__", "__name__", "__qualname__", "__doc__"):
            setattr(self, name, getattr(definition, name))

    @property
    def __signature__(self) -> inspect.Signature:
        return self.definition.signature

    def _describe_parameters(self) -> tuple[str, list[str], list[bool], bool]:
        self._constants = self.definition.constants
        self._binder = Binder(self.__name__, self.__signature__)
        parameters = self._binder.signature.parameters.values()
        if any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in parameters):
            code = self.definition.python.__code__
            place = f"{code.co_filename}:{code.co_firstlineno}:1"
            problem = "a kernel cannot have '*' or '**' parameters"
            raise CompileError(with_carets(f"{place}: error: {problem}"))
        return self._binder.describe(self._constants)

    def _bind(self, arguments: tuple[Any, ...], keywords: Any) -> tuple[Any, ...]:
        python = self.definition.python
        defaults = python.__defaults__ or (), python.__kwdefaults__ or {}
        return self._binder.bind(arguments, keywords, *defaults)

    def _specialize(self, seen: list[tuple[Any, ...]]) -> Specialization:
        kinds = [
            Constant(argument.value) if position in self._constants else argument.kind
            for position, argument in enumerate(map(Seen._make, seen))
        ]
        return self._translate(kinds)

    def _list_for_bundle(self) -> list[Specialization]:
        """Of kinds that differ only in their strides, the most general serves all."""
        groups: dict[tuple[object, ...], list[Sequence[Kind]]] = {}
        for one in self._list_current():
            key = tuple(
                k._replace(dense=False) if isinstance(k, ArrayType) else k
                for k in one.kinds
            )
            groups.setdefault(key, []).append(one.kinds)
        return [
            self._translate([_widen(same) for same in zip(*group, strict=True)])
            for group in groups.values()
        ]

    def _translate(self, kinds: Sequence[Kind], symbol: str = "") -> Specialization:
        try:
            translation = self.definition.translate(kinds)
        except RecursionError:
            raise CompileError(f"kernel '{self.__name__}' nests too deeply") from None
        parameters = [
            (position, None if isinstance(wanted, ArrayType) else wanted.text)
            for position, wanted in enumerate(translation.parameters)
            if wanted is not None
        ]
        name, text = translation.name, translation.text
        if symbol:
            old, new = (f"\nsarek.kernel @{spell_name(x)}(" for x in (name, symbol))
            name, text = symbol, f"\n{text}".replace(old, new)[1:]
        settings = frozenset(x for x in os.environ.items() if x[0].startswith("SAREK_"))
        # Threads that met the kernel at once would each load and compile a module.
        with translating:
            module = _load(name, text, self.checked, settings)
        made = Specialization(
            module, 0, parameters, name=name, text=text, guards=translation.guards
        )
        made.kinds = kinds
        return made

    def __reduce__(self) -> str | tuple[Any, ...]:
        if self.definition.is_importable(self):
            return self.definition.__qualname__
        return Kernel, (self.definition, self.checked)


@overload
def kernel(function: Callable[..., None], /, **options: Any) -> Kernel: ...
@overload
def kernel(
    *,
    fma: bool = ...,
    fast_math: bool = ...,
    block: Block = ...,
    warp_size: int | None = ...,
    checked: bool = ...,
) -> Callable[[Callable[..., None]], Kernel]: ...
def kernel(function: Any = None, /, *, checked: bool = False, **options: Any) -> Any:
    """Marks a function as a kernel: the program of one thread of a grid.

    `fma=False` keeps products and sums apart, and `fast_math` allows a device's
    coarser math instructions. `block` fixes the block's size, `warp_size` the warp's.
    `checked` makes a bad index or an integer division by zero a KernelError.
    """

    def decorate(python: Any) -> Kernel:
        return Kernel(Definition(python, **options), checked)

    return decorate if function is None else decorate(function)
