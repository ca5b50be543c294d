"""The front end: translates a Python function to MLIR of the sarek dialect.

The modules in this folder hold the types and what the decorators capture, and load
with `import sarek`. The translator is in the subfolders, and loads with the first
kernel. Each subfolder is a layer that imports only those below it: `ir`, `operations`,
`inference`, `calls`, `syntax`, `library` and `kernels`.
"""

from collections.abc import Sequence
from typing import Any

from ..locks import translating
from . import types
from .annotations import Annotation
from .function import Definition, Function, Translation
from .types import PY_FLOAT, ArrayType, Constant, Kind, Type

__all__ = [
    "PY_FLOAT", "ArrayType", "Constant", "Definition", "Function", "Kind",
    "Translation", "Type", "read_parameters", "result_type", "translate", "types",
]  # fmt: skip


def read_parameters(definition: Definition) -> list[Annotation]:
    """The annotation of each of a kernel's parameters."""
    with translating:
        from .kernels import kernel

        return kernel.read_parameters(definition)


def translate(
    definition: Definition, kinds: Sequence[Kind], symbol: str = ""
) -> Translation:
    """Translates a kernel for these arguments. A `symbol` replaces its name.

    Raises CompileError, or LaunchError if an annotation refuses a kind.
    """
    with translating:
        from .kernels import kernel

        return kernel.translate(definition, kinds, symbol)


def result_type(
    function: Any, kinds: Sequence[Kind], ints: Sequence[int] = ()
) -> Type | None:
    """The element type of an array that holds a function's results for these kinds.

    `ints` are the values of the arguments that are Python ints. As in NumPy, they do
    not widen a narrow integer type that holds them.
    """
    with translating:
        from .kernels import kernel

        return kernel.infer_result(function, kinds, ints)
