"""Finds the source of a function, and keeps the text that the function came from."""

import ast
import functools
import gc
import inspect
import linecache
import os
import sys
import time
import tokenize
from collections.abc import Sequence
from types import CodeType, FunctionType
from typing import Any

from ..introspection import walk_code
from ..locks import translating

Syntax = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

_LOADED_AT = time.time()


class SourceError(Exception):
    """The text of a function is lost."""


def parse(text: str, mode: str = "exec") -> Any:
    """CPython keeps one depth for all threads' calls of `ast.parse`, and raises
    SystemError if they interleave. Only a collection lets another thread run there."""
    with translating:
        collects = gc.isenabled()
        gc.disable()
        try:
            return ast.parse(text, mode=mode)
        finally:
            if collects:
                gc.enable()


_parse = functools.lru_cache(maxsize=32)(parse)


@functools.lru_cache(maxsize=4)
def _compile(text: str, file: str) -> CodeType:
    return compile(text, file, "exec", dont_inherit=True)


def is_being_defined(function: FunctionType) -> bool:
    """Whether the top level of a function's own file is running."""
    top = "<module>", function.__code__.co_filename
    frame: Any = sys._getframe()
    while frame and (frame.f_code.co_name, frame.f_code.co_filename) != top:
        frame = frame.f_back
    return frame is not None


def list_body(tree: Syntax) -> Sequence[ast.stmt | ast.expr]:
    """The statements of a `def`, or the one expression of a lambda."""
    return tree.body if isinstance(tree.body, list) else [tree.body]


def find_defaults(tree: Syntax) -> dict[str, ast.expr]:
    """The expression for each default value, by its parameter, in their order."""
    given = tree.args
    positional = [*given.posonlyargs, *given.args]
    named = [*positional[len(positional) - len(given.defaults) :], *given.kwonlyargs]
    pairs = zip(named, [*given.defaults, *given.kw_defaults], strict=True)
    return {parameter.arg: value for parameter, value in pairs if value}


def _first_line(node: Syntax) -> int:
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])


def _holds(node: ast.Lambda, code: CodeType) -> bool:
    """Whether the lambda's body spans all of the code's instructions."""
    body = node.body
    start = body.lineno, body.col_offset
    end = body.end_lineno or 0, body.end_col_offset or 0
    spans = [
        ((line or 0, column or 0), (last_line or 0, last_column))
        for line, last_line, column, last_column in code.co_positions()
        if last_column
    ]
    own = (node.lineno, node.col_offset)
    inner = sum(isinstance(part, ast.Lambda) for part in ast.walk(body))
    return (
        bool(spans)
        and inner == sum(part.co_name == "<lambda>" for part in walk_code(code)) - 1
        and all(start <= low and high <= end for low, high in spans if low != own)
    )


class Source:
    """The lines of a function's file, as they were when it was captured."""

    def __init__(self, function: FunctionType, *, is_fresh: bool = False) -> None:
        """`is_fresh` says that the file's own top level has just defined it."""
        self.code = function.__code__
        self.file = self.code.co_filename
        linecache.checkcache(self.file)
        self.lines = linecache.getlines(self.file, function.__globals__)
        if not self.lines:
            try:
                self.lines = inspect.findsource(function)[0]
            except (OSError, TypeError):
                self.lines = []
        self._may_be_edited = not is_fresh and self._is_newer_than_process()
        self._tree: Syntax | None = None

    def _is_newer_than_process(self) -> bool:
        entry = linecache.cache.get(self.file, ())
        if len(entry) > 1 and entry[1] is None:
            return False  # a notebook's cell
        try:
            return os.stat(self.file).st_mtime > _LOADED_AT
        except (OSError, ValueError):
            return False

    @property
    def tree(self) -> Syntax:
        if self._tree is None:
            self._tree = self._find()
        return self._tree

    def _find(self) -> Syntax:
        name = self.code.co_name
        if not self.lines and self.file == "<dynamic-code>":
            raise SourceError(
                f"'{name}' was pickled without its source; define it outside the "
                "task that uses it, with @sk.kernel or @sk.func"
            )
        if not self.lines:
            raise SourceError(
                f"the source of '{name}' cannot be found; define it in a file or a "
                "notebook cell, not at the plain prompt or in a string given to exec"
            )
        found = None
        try:
            if not self._may_be_edited or self._gives_the_code():
                found = self._find_lambda() if name == "<lambda>" else self._find_def()
        except (SyntaxError, tokenize.TokenError):
            pass
        if found is None:
            raise SourceError(
                f"the file has changed since '{name}' was defined; "
                "reload its module, or start again"
            )
        return found

    def _gives_the_code(self) -> bool:
        # pytest rewrites the assertions of the files that it collects.
        if any("@pytest_ar" in code.co_names for code in walk_code(self.code)):
            return True
        module = _compile("".join(self.lines), self.file)
        return any(
            code.co_firstlineno == self.code.co_firstlineno
            and _summarize(code) == _summarize(self.code)
            for code in walk_code(module)
        )

    def _find_def(self) -> Syntax | None:
        first = self.code.co_firstlineno
        block = "".join(inspect.getblock(self.lines[first - 1 :]))
        head = "if 1:" if block[:1].isspace() and first > 1 else ""
        for node in ast.walk(_parse(head + "\n" * (first - 1) + block)):
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                is_same = node.name == self.code.co_name and _first_line(node) == first
                return node if is_same else None
        return None

    def _find_lambda(self) -> Syntax | None:
        candidates = [
            node
            for node in ast.walk(_parse("".join(self.lines)))
            if isinstance(node, ast.Lambda) and node.lineno == self.code.co_firstlineno
        ]
        if len(candidates) > 1:
            candidates = [node for node in candidates if _holds(node, self.code)]
        # The walk goes inwards, so the last is the innermost.
        return candidates[-1] if candidates else None

    def column(self, line: int, offset: int) -> int:
        """The column, counted in characters from 1, of a byte offset."""
        text = self.lines[line - 1] if line <= len(self.lines) else ""
        if text.isascii():
            return offset + 1
        return len(text.encode()[:offset].decode(errors="ignore")) + 1

    def __getstate__(self) -> dict[str, Any]:
        """The function's own lines travel, and no others."""
        try:
            tree = self.tree
        except SourceError:
            return {"file": self.file, "lines": [], "_tree": None}
        start = _first_line(tree) - 1
        lines = ["\n"] * start + self.lines[start : tree.end_lineno]
        return {"file": self.file, "lines": lines, "_tree": tree}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if os.path.exists(self.file):
            return
        # Messages quote lines from linecache, which never drops an undated entry.
        known = list(linecache.getlines(self.file))
        known += ["\n"] * (len(self.lines) - len(known))
        for at, line in enumerate(self.lines):
            known[at] = line if line.strip() else known[at]
        linecache.cache[self.file] = (0, None, known, self.file)


def _summarize(code: CodeType) -> tuple[Any, ...]:
    """What a function does, without the flags that a notebook's compiler adds."""
    constants = [
        _summarize(item) if isinstance(item, CodeType) else repr(item)
        for item in code.co_consts
        if not isinstance(item, frozenset)
    ]
    return code.co_code, code.co_names, code.co_varnames, constants
