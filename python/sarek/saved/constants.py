"""Describes a constant argument in text that another process can compare."""

import ast
import enum
import functools
import hashlib
import weakref
from collections.abc import Iterator
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from ..errors import LaunchError
from ..frontend import Function, Type, pickling
from ..frontend.annotations import ConstAnnotation, read_current_annotations
from ..frontend.function import adopt
from ..frontend.source import SourceError, list_body
from ..introspection import LIBRARIES, package_of, read_closure

_PLAIN = (type(None), bool, int, float, complex, str, bytes, range)

#: The text, names and attributes of each function that has been spelled.
_texts: weakref.WeakKeyDictionary[CodeType, tuple[str, set[str], set[str]]]
_texts = weakref.WeakKeyDictionary()


class Spelled(str):
    """Stands for the constant that it spells, as the default of a saved kernel."""


def is_plain(value: Any) -> bool:
    """Whether its spelling can never change."""
    if type(value) is tuple:
        return all(map(is_plain, value))
    return type(value) in _PLAIN or isinstance(value, Spelled | Type | np.number)


def _is_library(module: object) -> bool:
    """A library's functions, classes and modules are spelled by their names alone."""
    return package_of(module) in LIBRARIES


def _is_machinery(name: str) -> bool:
    """Whether Python or Sarek has added this member, and not the class's author."""
    added = ("_abc_impl", "_asdict", "_make", "_replace", "_sarek_type", "_token")
    return name in added or name[0] == name[-1] == "_"


def _read_text(value: Function | FunctionType) -> tuple[str, set[str], set[str]]:
    code = (value.python if isinstance(value, Function) else value).__code__
    if code not in _texts:
        function = value if isinstance(value, Function) else adopt(value)
        function.refresh()
        try:
            tree = function.source.tree
            text = "\n".join(map(ast.unparse, [tree.args, *list_body(tree)]))
        except SourceError:
            text = code.co_code.hex()
        _texts[code] = text, *pickling.list_words(function)
    return _texts[code]


class _Speller:
    """Writes plain data as it is, and any other object as a name and a digest."""

    def __init__(self) -> None:
        #: Each object met so far and its spelling, by address. This ends cycles.
        self._seen: dict[int, tuple[Any, str]] = {}

    def spell(self, value: Any) -> str:
        if isinstance(value, Spelled):
            return str(value)
        if type(value) in _PLAIN or isinstance(value, np.dtype):
            return repr(value)
        if isinstance(value, np.number | np.bool_):
            return f"np.{value.dtype}({value.item()!r})"
        if type(value) is tuple:
            return "(" + ", ".join(map(self.spell, value)) + ")"
        if isinstance(value, Type) and not value.cls:
            return f"sk.{value.text}"
        if isinstance(value, ModuleType):
            return value.__name__
        is_named = isinstance(value, type) or (
            callable(value) and not isinstance(value, MethodType | functools.partial)
        )
        name = getattr(value, "__qualname__", None) if is_named else None
        module = getattr(value, "__module__", "numpy")
        if name and _is_library(module) and pickling.is_importable(value, module, name):
            return f"{module}.{name}"
        if id(value) not in self._seen:
            name = (name or type(value).__name__).rpartition(".")[2]
            if isinstance(value, enum.Enum):
                name += f".{value.name}"
            self._seen[id(value)] = value, name
            parts = "\n".join(map(self.spell, self._list_parts(value)))
            digest = hashlib.sha256(parts.encode(errors="replace")).hexdigest()
            self._seen[id(value)] = value, f"{name} #{digest[:16]}"
        return self._seen[id(value)][1]

    def _list_parts(self, value: Any) -> Iterator[Any]:
        if isinstance(value, Function | FunctionType):
            yield from self._list_function(value)
        elif isinstance(value, type):
            yield from self._list_class(value)
        elif isinstance(value, Type):
            yield value.cls
        elif isinstance(value, np.ndarray | np.void):
            yield value.dtype, value.shape, hashlib.sha256(value.tobytes()).hexdigest()
        elif isinstance(value, MethodType):
            yield value.__func__, value.__self__
        elif isinstance(value, functools.partial):
            yield value.func, value.args, value.keywords
        elif isinstance(value, staticmethod | classmethod):
            yield value.__func__
        elif isinstance(value, property):
            yield value.fget
        elif isinstance(value, set | frozenset):
            yield from sorted(_Speller().spell(item) for item in value)
        elif isinstance(value, list | tuple | dict):
            yield type(value)
            yield from value.items() if isinstance(value, dict) else value
        elif isinstance(value, enum.Enum):
            named = vars(value).items()
            yield (
                type(value),
                value.value,
                *(x for x in named if not _is_machinery(x[0])),
            )
        else:
            yield from self._list_object(value)

    def _list_object(self, value: Any) -> Iterator[Any]:
        yield type(value)
        try:
            reduced = value.__reduce_ex__(2)
        except TypeError:
            # With its address, it matches in this process alone.
            reduced = repr(value)
        if isinstance(reduced, str):
            yield reduced
            return
        yield from reduced[1:3]
        for contents in reduced[3:5]:
            yield from contents or ()

    def _list_class(self, cls: type) -> Iterator[Any]:
        for base in cls.__mro__:
            if _is_library(base.__module__):
                continue
            for name, member in vars(base).items():
                is_written = isinstance(member, Function) or (
                    isinstance(member, FunctionType)
                    and not member.__code__.co_filename.startswith("<string")
                    and not _is_library(member.__globals__.get("__name__"))
                )
                if is_written or not _is_machinery(name):
                    # A slot or a named tuple's field has no state of its own.
                    is_field = (
                        hasattr(member, "__set__") and type(member) is not property
                    )
                    yield name, None if is_field else member
        yield getattr(getattr(cls, "_sarek_type", None), "text", None)

    def _list_function(self, value: Function | FunctionType) -> Iterator[Any]:
        text, names, attributes = _read_text(value)
        if isinstance(value, Function):
            python, annotations = value.python, value.annotations
            yield value.max_depth, value.intrinsic, value.native
        else:
            python, annotations = value, read_current_annotations(value)
            yield None, None, {}
        yield text, python.__defaults__, python.__kwdefaults__, vars(python)
        for name, meaning in annotations.items():
            is_const = isinstance(meaning, ConstAnnotation)
            yield name, getattr(meaning, "of", None) if is_const else repr(meaning)
        scope = {name: python.__globals__.get(name) for name in names}
        scope |= read_closure(python)
        pending, modules = sorted(scope.items()), set()
        while pending:
            name, found = pending.pop()
            yield name, found
            if not isinstance(found, ModuleType) or _is_library(found.__name__):
                continue
            if found not in modules:
                modules.add(found)
                members = vars(found)
                pending += [(x, members[x]) for x in sorted(attributes & {*members})]


def spell_constant(value: Any) -> str:
    try:
        return _Speller().spell(value)
    except RecursionError:
        raise LaunchError("a constant argument nests too deeply to be saved") from None
