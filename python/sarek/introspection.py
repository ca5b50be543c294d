"""Reads what Python's functions hold, and tells libraries from the user's own code."""

import contextlib
import sys
from collections.abc import Iterator
from types import CellType, CodeType, FunctionType
from typing import Any

#: The packages whose code and state no user of Sarek is expected to change.
LIBRARIES = sys.stdlib_module_names | {"numpy", "sarek"}


def package_of(module: object) -> str:
    """The first part of a module's name. `__module__` may hold anything at all."""
    return str(module).partition(".")[0]


def walk_code(code: CodeType) -> Iterator[CodeType]:
    """The code of a function, and that of all the functions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from walk_code(constant)


def read_closure(function: FunctionType) -> dict[str, Any]:
    """The value of each variable in a function's closure that has one yet."""
    found = {}
    for name, cell in list_cells(function).items():
        with contextlib.suppress(ValueError):
            found[name] = cell.cell_contents
    return found


def list_cells(function: FunctionType) -> dict[str, CellType]:
    cells = function.__closure__ or ()
    return dict(zip(function.__code__.co_freevars, cells, strict=True))


def name_defaults(code: CodeType, values: tuple[Any, ...] | None) -> dict[str, Any]:
    """Gives each item of a function's `__defaults__` the name of its parameter."""
    names = code.co_varnames[: code.co_argcount]
    return dict(zip(reversed(names), reversed(values or ()), strict=False))
