"""Reads host objects for a translation, and records a guard for each value read.

Each launch checks the guards, and translates again if one does not hold.
"""

import ast
import builtins
import enum
import operator
import typing
from collections.abc import Callable, Hashable
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, TypeVar

import numpy as np

from ..interface import Guard, Missing
from ..introspection import list_cells, name_defaults
from .annotations import ArrayAnnotation, ConstAnnotation, is_fixed, read_annotations
from .classes import Instance
from .diagnostics import Diagnostic
from .function import Function
from .source import parse
from .types import identify

Answer = TypeVar("Answer")

#: Nobody rebinds the names of these, so they need no guards.
_FIXED_MODULES = ("sarek", "math", "cmath", "numpy", "builtins", "operator")

_OPERATORS = frozenset(
    f"__{name}__"
    for name in ("eq", "ne", "lt", "le", "gt", "ge", "bool", "len", "getitem")
    + ("str", "repr", "format")
)

#: Function arguments with the same code and values usually share one translation. Those
#: with this code (by its address) do not, as a translation has tested their identity.
told_apart: dict[int, CodeType] = {}


def _tell_apart(value: Any) -> None:
    if isinstance(value, FunctionType):
        told_apart[id(value.__code__)] = value.__code__
    elif isinstance(value, tuple):
        for item in value:
            _tell_apart(item)


def _is_immutable(value: Any) -> bool:
    """Whether comparing, indexing or printing it always gives the same."""
    if type(value) is tuple:
        return all(map(_is_immutable, value))
    if isinstance(value, enum.Enum):
        return not any(
            isinstance(member, FunctionType) and name in _OPERATORS
            for cls in type(value).__mro__
            if cls.__module__ != "enum"
            for name, member in vars(cls).items()
        )
    plain = (bool, int, float, complex, str, bytes, FunctionType)
    return type(value) in plain or is_fixed(value)


def _fingerprint(value: Any) -> object:
    """Equal for values that would be lifted to the same constant."""
    if isinstance(value, np.ndarray | np.void):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, Instance):
        return type(value), _fingerprint(value._values())
    if isinstance(value, list | tuple):
        return type(value), [_fingerprint(item) for item in value]
    if typing.get_origin(value) or isinstance(value, ArrayAnnotation | ConstAnnotation):
        return value
    key = identify(value)
    # Holding the object keeps another from taking its address.
    return (key, value) if isinstance(key, int) or type(value) is MethodType else key


class Dependencies:
    """All that a translation has read from the host.

    A guard keeps the first answer, so a change during the translation breaks it.
    """

    def __init__(self) -> None:
        self.guards: dict[Hashable, Guard] = {}

    def item(self, holder: dict[Any, Any], key: Hashable) -> Any:
        """Reads an item of a dict. Returns Missing if the key is absent."""
        _tell_apart(key)
        value = holder.get(key, Missing)
        self.guards.setdefault((id(holder), "item", key), (holder, key, value))
        return value

    def cell(self, cell: CellType) -> Any:
        value = cell.cell_contents
        self.guards.setdefault(id(cell), (cell, None, value))
        return value

    def elements(self, holder: list[Any]) -> tuple[Any, ...]:
        copy = tuple(holder)
        self.guards.setdefault(
            id(holder),
            lambda: len(holder) == len(copy) and all(map(operator.is_, holder, copy)),
        )
        return copy

    def keys(self, holder: dict[str, Any]) -> list[str]:
        """Reads the keys. The caller guards each item, so this guards the count."""
        count = len(holder)
        self.guards.setdefault((id(holder), "keys"), lambda: len(holder) == count)
        return list(holder)

    def _stored(self, holder: Any, name: str) -> Any:
        """An attribute that stays one object until it is assigned."""
        value = getattr(holder, name)
        self.guards.setdefault((id(holder), "attribute", name), (holder, name, value))
        return value

    def inherited(self, cls: type, name: str) -> None:
        """Guards against the class getting a member of its own by this name."""
        value = getattr(cls, name, Missing)
        if getattr(cls, name, Missing) is value:
            self.guards.setdefault((id(cls), "attribute", name), (cls, name, value))

    def attribute(self, holder: Any, name: str) -> Any:
        """Reads an attribute, or raises AttributeError."""
        value = getattr(holder, name)
        if isinstance(holder, ModuleType):
            if holder.__name__ in _FIXED_MODULES:
                return value
            if name in vars(holder):
                return self.item(vars(holder), name)
        if isinstance(holder, np.dtype | np.finfo | np.iinfo) or type(holder) is str:
            return value
        if isinstance(holder, enum.Enum) and name in ("name", "value"):
            return value
        _tell_apart(holder)
        if getattr(holder, name) is value and not isinstance(holder, dict | CellType):
            return self._stored(holder, name)
        # A property or a method gives a new object each time.
        return self.watch(getattr, holder, name)

    def watch(self, question: Callable[..., Answer], *subjects: Any) -> Answer:
        """Returns `question(*subjects)`, which each launch then calls again."""
        answer = question(*subjects)
        first = _fingerprint(answer)

        def holds() -> bool:
            try:
                return _fingerprint(question(*subjects)) == first
            except Exception:
                # The next translation meets it too, and says where.
                return False

        self.guards.setdefault((question, identify(subjects)), holds)
        return answer

    def ask(self, question: Callable[..., Answer], *subjects: Any) -> Answer:
        """Like `watch`, but adds no guard if the subjects are immutable."""
        # No function equals a string or None.
        if not any(type(one) is str or one is None for one in subjects[1:]):
            _tell_apart(subjects)
        if _is_immutable(subjects):
            return question(*subjects)
        return self.watch(question, *subjects)

    def is_same(self, left: Any, right: Any) -> bool:
        if type(left) is type(right):
            _tell_apart((left, right))
        return left is right

    def follow(self, function: Function) -> None:
        """Guards a function's code, and annotations that no decorator has captured."""
        python = function.python
        self._stored(python, "__code__")
        if function.is_captured:
            return
        try:
            written = self._stored(python, "__annotations__")
        except NameError:
            return
        for name in [*function.signature.parameters, "return"]:
            if isinstance(text := self.item(written, name), str):
                self._follow_postponed(function, text)

    def _follow_postponed(self, function: Function, text: str) -> None:
        def is_settled(node: ast.AST) -> bool:
            """Whether the guards on its names are enough."""
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                return False
            if isinstance(node, ast.Name | ast.Attribute):
                return is_fixed(read(node))
            parts = ast.iter_child_nodes(node)
            return not isinstance(node, ast.Call) and all(map(is_settled, parts))

        def read(node: ast.AST) -> Any:
            if isinstance(node, ast.Attribute):
                return self.attribute(read(node.value), node.attr)
            if isinstance(node, ast.Name):
                return self.lookup(function, node.id, is_annotation=True)
            raise Diagnostic("this is no name")

        try:
            if is_settled(parse(text, "eval")):
                return
        except (Diagnostic, AttributeError, SyntaxError):
            pass
        python, names, first = function.python, function.enclosing, function.annotations
        self.guards.setdefault(
            (id(python), "annotations"),
            lambda: read_annotations(python, names) == first,
        )

    def defaults(self, python: FunctionType) -> dict[str, Any]:
        """Reads a function's default values, by the names of their parameters."""
        code = python.__code__
        found = name_defaults(code, self._stored(python, "__defaults__"))
        if code.co_kwonlyargcount:
            named = self._stored(python, "__kwdefaults__") or {}
            found |= {name: self.item(named, name) for name in named}
        return found

    def lookup(self, function: Function, name: str, is_annotation: bool) -> Any:
        """Reads a name from the function's closure, its globals or the built-ins."""
        python = function.python
        if python.__closure__ and name in (cells := list_cells(python)):
            try:
                return self.cell(cells[name])
            except ValueError:
                raise Diagnostic(
                    f"the closure's variable '{name}' has no value"
                ) from None
        if is_annotation and name in function.enclosing:
            return function.enclosing[name]
        value = self.item(python.__globals__, name)
        if value is Missing:
            value = getattr(builtins, name, Missing)
            # A program may put names of its own among the built-in ones.
            if getattr(value, "__module__", "") != "builtins":
                value = self.item(vars(builtins), name)
        if value is Missing:
            raise Diagnostic(f"name '{name}' is not defined")
        return value
