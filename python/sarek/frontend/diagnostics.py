"""The errors that stop a translation, and their locations in the source."""

import ast
from collections.abc import Iterator
from contextlib import contextmanager
from types import CodeType
from typing import NamedTuple, Self

from ..errors import CompileError, with_carets


class Location(NamedTuple):
    file: str
    line: int
    column: int

    @classmethod
    def of_code(cls, code: CodeType) -> Self:
        """The first line of a function."""
        return cls(code.co_filename, code.co_firstlineno, 1)

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


class Diagnostic(Exception):
    """An error in the user's code. It takes the location of the innermost node."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.message, self.hint = message, hint
        self.location: Location | None = None
        self.callers: list[Location] = []

    def to_error(self, fallback: Location) -> CompileError:
        """`fallback` serves if no node has located it."""
        lines = [f"{self.location or fallback}: error: {self.message}"]
        lines += [f"{caller}: note: called from here" for caller in self.callers[:8]]
        lines += [f"note: {self.hint}"] if self.hint else []
        return CompileError(with_carets("\n".join(lines)))


@contextmanager
def diagnosing(*errors: type[Exception], prefix: str = "") -> Iterator[None]:
    """Reports these exceptions of the host's own code as errors in the kernel."""
    try:
        yield
    except errors as error:
        raise Diagnostic(f"{prefix}{error}") from None


class Pending(Exception):
    """Abandons code that needs a type which is unknown yet, or lost to an error."""


_LOOP_HINT = "write a loop, and keep its results in sk.local(...)"
_UNSUPPORTED: dict[type[ast.AST], tuple[str, str]] = {
    ast.AsyncFor: ("'async for'", ""),
    ast.AsyncFunctionDef: ("'async def'", ""),
    ast.AsyncWith: ("'async with'", ""),
    ast.Await: ("'await'", ""),
    ast.ClassDef: ("a class definition", "define it outside, with @sk.record"),
    ast.Delete: ("'del'", ""),
    ast.Dict: ("a dict", "use a record, or a dict that is a global constant"),
    ast.DictComp: ("a dict comprehension", _LOOP_HINT),
    ast.GeneratorExp: ("a generator expression", _LOOP_HINT),
    ast.Global: ("'global'", "globals are constants; write to an array instead"),
    ast.Import: ("'import'", "import it outside the function"),
    ast.ImportFrom: ("'import'", "import it outside the function"),
    ast.List: ("a list", "use a tuple, or sk.local(n, dtype) to change elements"),
    ast.ListComp: ("a list comprehension", _LOOP_HINT),
    ast.MatchMapping: ("a mapping pattern", ""),
    ast.MatchStar: ("a starred pattern", ""),
    ast.Nonlocal: ("'nonlocal'", "return the new value instead"),
    ast.Raise: ("'raise'", "use 'assert condition, \"message\"'"),
    ast.Set: ("a set", "use a tuple"),
    ast.SetComp: ("a set comprehension", _LOOP_HINT),
    ast.Starred: ("a starred expression here", ""),
    ast.Try: ("'try'", ""),
    ast.TryStar: ("'try'", ""),
    ast.Yield: ("'yield'", ""),
    ast.YieldFrom: ("'yield from'", ""),
}


def unsupported(node: ast.AST) -> Diagnostic:
    what, hint = _UNSUPPORTED.get(type(node), (f"'{type(node).__name__}'", ""))
    return Diagnostic(f"{what} is not supported in a kernel", hint)
