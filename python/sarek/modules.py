"""`sk.load`: kernels from MLIR, from bundles, and from other languages."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterator, Mapping
from typing import Any

from . import _native
from .arguments import Argument
from .errors import LaunchError
from .frontend import Type
from .frontend.type_parser import parse_type
from .frontend.types import SCALARS
from .kernels import Launchable
from .locks import translating
from .saved import SECTION
from .specializations import Specialization

#: The type's spelling, or else the name of a type parameter; and the rank.
Parameter = tuple[str, str, int]
_RANK_OF_VALUES = -1


def _fits(parameter: Parameter, argument: Argument) -> bool:
    text, _, rank = parameter
    if argument.is_array:
        return rank == len(argument.shape) and parse_type(text) == argument.element
    is_float = text in SCALARS and SCALARS[text].kind == "f"
    return rank == _RANK_OF_VALUES and (is_float or argument.what != "float")


class LoadedKernel(Launchable):
    """A kernel of a module. A bundle may hold it for several lists of types."""

    def __init__(
        self, module: Module, name: str, index: int, overloads: list[list[Parameter]]
    ) -> None:
        super().__init__()
        self.__name__, self._module = name, module
        self._index, self._overloads = index, overloads

    def _describe_parameters(self) -> tuple[str, list[str], list[bool], bool]:
        count = len(self._overloads[0])
        return self.__name__, [str(at) for at in range(count)], [False] * count, True

    def _bind(self, arguments: tuple[Any, ...], keywords: Any) -> tuple[Any, ...]:
        counts = sorted({len(parameters) for parameters in self._overloads})
        if keywords:
            raise LaunchError(f"kernel '{self.__name__}' takes no keywords")
        if len(arguments) not in counts:
            raise LaunchError(
                f"kernel '{self.__name__}': expected {' or '.join(map(str, counts))} "
                f"argument{'' if counts == [1] else 's'}, found {len(arguments)}"
            )
        return arguments

    def _convert(
        self, described: list[tuple[Any, ...]]
    ) -> list[tuple[int, str | None]]:
        """Follows the closest overload. If that does not fit, the engine says why."""
        arguments = [Argument(*fields) for fields in described]

        def score(parameters: list[Parameter]) -> tuple[int, int]:
            pairs = list(zip(parameters, arguments, strict=True))
            exact = sum(parameter[0] == argument.text for parameter, argument in pairs)
            return sum(_fits(*pair) for pair in pairs), exact

        fitting = [one for one in self._overloads if len(one) == len(arguments)]
        declared = fitting[0] if len(fitting) == 1 else max(fitting, key=score)
        return list(enumerate(_choose_value_types(self.__name__, declared, arguments)))

    def _specialize(self, described: list[tuple[Any, ...]]) -> _native.Specialization:
        return Specialization(
            self._module._native,
            self._index,
            self._convert(described),
            name=self.__name__,
            text=self._module.text,
            signless=True,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Module.kernel, (self._module, self.__name__)


class _PipelineLauncher(LoadedKernel):
    """Lets a pipeline's arguments take the path of a kernel's."""

    def __init__(self, module: Module, name: str) -> None:
        self._pipeline = _native.Pipeline(module._native, name)
        super().__init__(module, name, 0, [self._pipeline.parameters()])

    def _specialize(self, described: list[tuple[Any, ...]]) -> _native.Specialization:
        return _native.Specialization(self._pipeline, self._convert(described))


class LoadedPipeline:
    """A pipeline of a module. It is called without a grid."""

    def __init__(self, module: Module, name: str) -> None:
        self.__name__, self._module = name, module
        self._opened: _native.Launch | None = None

    @property
    def _launch(self) -> _native.Launch:
        # Python 3.11's cached_property holds a lock, which a fork would leave locked.
        if self._opened is None:
            self._opened = _PipelineLauncher(self._module, self.__name__)[1]
        return self._opened

    def __call__(self, *arguments: Any) -> None:
        self._launch(*arguments)

    def explain(self, *arguments: Any) -> str:
        """What this call would fuse and launch, and why. It runs nothing."""
        return self._launch._show(0, *arguments).decode(errors="replace")

    def __repr__(self) -> str:
        return f"<sarek pipeline {self.__name__}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.getitem, (self._module, self.__name__)


def _read_signature(text: str) -> list[Parameter]:
    # Only bundles need this module, which would slow `import sarek`.
    with translating:
        import json

    return [
        (one["type"], "", len(one["shape"]) if "shape" in one else _RANK_OF_VALUES)
        for one in json.loads(text).get("parameters", [])
    ]


def _choose_value_types(
    name: str, declared: list[Parameter], arguments: list[Argument]
) -> list[str | None]:
    """What each value is converted to, and None for each array."""
    pairs = list(zip(declared, arguments, strict=True))
    # A number of a type parameter takes the type that an array gives that.
    bound = {
        variable: a.text for (_, variable, _), a in pairs if variable and a.is_array
    }
    chosen: list[str | None] = []
    for position, ((text, variable, rank), argument) in enumerate(pairs):
        if argument.is_array:
            chosen.append(None)
        elif rank == _RANK_OF_VALUES and (text or variable in bound):
            chosen.append(text or bound[variable])
        elif isinstance(kind := argument.kind, Type):
            chosen.append(kind.text)
        else:
            problem = f"expected a number or an array, found {argument.value!r}"
            raise LaunchError(f"kernel '{name}', argument {position}: {problem}")
    return chosen


class Module:
    """The kernels and pipelines of one source, as `module.name` or `module["name"]`.

    The ending of `name` tells the source's language, which is MLIR by default. A
    module with one kernel launches it: `module[grid, block](...)`.
    """

    def __init__(
        self,
        source: str | bytes,
        name: str | os.PathLike[str] = "<module>",
        *,
        checked: bool | None = None,
        defines: Mapping[str, object] | None = None,
        shared_bytes: int = 0,
    ) -> None:
        data = source.encode() if isinstance(source, str) else bytes(source)
        macros = [f"{macro}={value}" for macro, value in (defines or {}).items()]
        self.name = os.fsdecode(name)
        self._state = data, self.name, checked, defines, shared_bytes
        self._native = _native.Module(
            os.fsencode(name), data, checked, macros, shared_bytes
        )
        is_mlir = isinstance(source, str) or self.name.lower().endswith(".mlir")
        self.text = data.decode(errors="replace") if is_mlir else None
        signatures = _native.bundle_signatures(data)
        self.kernels: dict[str, Launchable] = {}
        for index, symbol in enumerate(self._native.kernel_names()):
            overloads = [_read_signature(text) for text in signatures.get(symbol, [])]
            overloads = overloads or [self._native.parameters(index)]
            self.kernels[symbol] = LoadedKernel(self, symbol, index, overloads)
        for symbol, section in _native.bundle_sections(data, SECTION).items():
            with translating:
                from .saved.loading import SavedKernel
            saved = SavedKernel(self, self._native, symbol, section, self.name)
            for other in saved.symbols - {symbol}:
                self.kernels.pop(other, None)
            self.kernels[symbol] = saved
        self.pipelines = {
            n: LoadedPipeline(self, n) for n in self._native.pipeline_names()
        }
        self._members: dict[str, Any] = {**self.kernels, **self.pipelines}

    def kernel(self, name: str | None = None) -> Launchable:
        """The kernel of this name, or else the only one."""
        if name is None and len(self.kernels) == 1:
            (name,) = self.kernels
        if name not in self.kernels:
            problem = "needs the name of a" if name is None else f"has no '{name}'"
            known = ", ".join(self.kernels) or "none"
            raise LaunchError(f"{self.name} {problem} kernel; it has {known}")
        return self.kernels[name]

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            return self.pipelines.get(key) or self.kernel(key)
        return self.kernel()[key]

    def __getattr__(self, name: str) -> Any:
        members = vars(self).get("_members", {})
        if name not in members:
            known = ", ".join(members) or "nothing"
            raise AttributeError(f"the module has no '{name}'; it has {known}")
        return members[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __repr__(self) -> str:
        return f"<sarek module {self.name}: {', '.join(self)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _make_module, self._state


def _make_module(
    data: bytes, name: str, checked: bool | None, defines: Any, shared: int
) -> Module:
    return Module(data, name, checked=checked, defines=defines, shared_bytes=shared)


def _restore(
    data: bytes, name: str, was_checked: bool, defines: Any, shared: int
) -> Module:
    """Pickles of version 0.1 call this. Their False is not an opt-out."""
    return _make_module(data, name, was_checked or None, defines, shared)


def load(
    path: str | os.PathLike[str],
    *,
    checked: bool | None = None,
    defines: Mapping[str, object] | None = None,
    shared_bytes: int = 0,
) -> Module:
    """Reads MLIR, a bundle, CUDA C, PTX, OpenCL C, GLSL or SPIR-V.

    `defines` are macros, and `shared_bytes` sizes a dynamic shared array; both
    are for the other languages. `checked` is for MLIR, and is as in `sk.kernel`.
    """
    try:
        with open(os.fspath(path), "rb") as file:
            data = file.read()
    except OSError as error:
        raise LaunchError(f"cannot read {os.fspath(path)}: {error.strerror}") from None
    return _make_module(data, os.fspath(path), checked, defines, shared_bytes)
