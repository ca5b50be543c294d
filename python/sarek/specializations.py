"""A specialization is a kernel's code for one list of kinds of arguments."""

import functools
import os
from collections.abc import Collection, Sequence
from typing import Any

from . import _native
from .arguments import Argument
from .errors import CompileError
from .frontend import ArrayType, Constant, Definition, Kind, translate
from .locks import translating


class Specialization(_native.Specialization):
    """A kernel for one kind of arguments."""

    #: For a kernel that was translated from Python: its source, whether it checks
    #: indices, and the kinds of arguments that it was translated for.
    definition: Definition | None = None
    checked: bool | None = None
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


def list_kinds(described: list[Any], constants: Collection[int]) -> list[Kind]:
    """The kind of each argument that the launch path has described."""
    return [
        Constant(argument.value) if position in constants else argument.kind
        for position, argument in enumerate(map(Argument._make, described))
    ]


@functools.lru_cache(maxsize=128)
def _load(
    name: str, text: str, checked: bool | None, settings: object
) -> _native.Module:
    """A closure that is made again, or unpickled again, shares its compiled code."""
    source = text.encode(errors="surrogateescape")
    return _native.Module(f"<{name}>".encode(), source, checked, [], 0)


def specialize(
    definition: Definition,
    kinds: Sequence[Kind],
    checked: bool | None,
    symbol: str = "",
) -> Specialization:
    """Translates and loads a Python kernel. A `symbol` replaces its name."""
    try:
        translation = translate(definition, kinds, symbol)
    except RecursionError:
        raise CompileError(f"kernel '{definition.__name__}' nests too deeply") from None
    parameters = [
        (position, None if isinstance(wanted, ArrayType) else wanted.text)
        for position, wanted in enumerate(translation.parameters)
        if wanted is not None
    ]
    name, text = translation.name, translation.text
    settings = frozenset(x for x in os.environ.items() if x[0].startswith("SAREK_"))
    # Threads that met the kernel at once would each load and compile a module.
    with translating:
        module = _load(name, text, checked, settings)
    made = Specialization(
        module, 0, parameters, name=name, text=text, guards=translation.guards
    )
    made.definition, made.kinds, made.checked = definition, kinds, checked
    return made
