"""Pickles functions and classes by value where another process cannot import them."""

import ast
import importlib
import marshal
import sys
from collections.abc import Callable
from types import CellType, FunctionType, ModuleType
from typing import Any

from ..introspection import read_closure
from .source import SourceError, list_body

Adopt = Callable[[FunctionType], Any]


def is_importable(value: object, module: str | None, qualified_name: str) -> bool:
    found: object = sys.modules.get(module or "__main__")
    if found is sys.modules.get("__main__"):
        return False
    for name in qualified_name.split("."):
        found = getattr(found, name, None)
    return found is value


class Call:
    """Unpickles as the result of a call."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self.function, self.arguments = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self.function, self.arguments


def _import(name: str, submodules: list[str]) -> ModuleType:
    for submodule in submodules:
        importlib.import_module(submodule)
    return importlib.import_module(name)


def _find_submodules(package: str, words: set[str]) -> list[str]:
    """Those that code with these words may reach, as after `import a.b`."""
    near = [
        name for word in sorted(words) if (name := f"{package}.{word}") in sys.modules
    ]
    return near + [far for name in near for far in _find_submodules(name, words)]


def prepare(value: Any, adopt: Adopt, words: set[str]) -> Any:
    """`value`, with stand-ins for the modules and functions that pickle refuses."""
    if isinstance(value, ModuleType):
        return Call(_import, value.__name__, _find_submodules(value.__name__, words))
    if isinstance(value, FunctionType):
        is_named = is_importable(value, value.__module__, value.__qualname__)
        return value if is_named else adopt(value)
    if isinstance(value, property):
        return Call(property, prepare(value.fget, adopt, words))
    if isinstance(value, staticmethod | classmethod):
        return Call(type(value), prepare(value.__func__, adopt, words))
    if type(value) in (tuple, list):
        return type(value)(prepare(item, adopt, words) for item in value)
    if type(value) is dict:
        return {key: prepare(item, adopt, words) for key, item in value.items()}
    return value


def list_words(function: Any) -> tuple[set[str], set[str]]:
    """The names and the attributes that a function mentions, decorators aside."""
    try:
        tree = function.source.tree
    except SourceError:
        return set(function.python.__code__.co_names), set()
    pending = [tree.args, *list_body(tree)]
    pending += filter(None, [getattr(tree, "returns", None)])
    names, attributes = set(), set()
    while pending:
        for node in ast.walk(pending.pop()):
            if isinstance(node, ast.Name):
                names.add(node.id)
            elif isinstance(node, ast.Attribute):
                attributes.add(node.attr)
            quoted = getattr(node, "annotation", None) or getattr(node, "returns", None)
            if isinstance(quoted, ast.Constant) and isinstance(quoted.value, str):
                names.update(quoted.value.replace("[", ".").strip("]").split("."))
    return names - set(function.python.__code__.co_varnames), attributes


def reduce_function(function: Any, adopt: Adopt) -> tuple[Any, ...]:
    """The object comes first and its state later, as helpers may be recursive."""
    function.refresh()
    python = function.python
    names, attributes = list_words(function)
    scope = python.__globals__
    free, cells = python.__code__.co_freevars, read_closure(python)
    state = {key: value for key, value in vars(function).items() if key != "python"}
    state["enclosing"] = {k: v for k, v in function.enclosing.items() if k in names}
    parts = (
        state,
        marshal.dumps(python.__code__),
        {name: scope[name] for name in sorted(names - {*free}) if name in scope},
        [(cells[name],) if name in cells else () for name in free],
        python.__defaults__,
        python.__kwdefaults__,
    )
    prepared = prepare(parts, adopt, attributes)
    return _make_empty, (type(function),), prepared, None, None, _fill_function


def _make_empty(cls: type) -> object:
    return object.__new__(cls)


def _fill_function(function: Any, parts: tuple[Any, ...]) -> None:
    state, code, scope, cells, defaults, keyword_defaults = parts
    vars(function).update(state, is_captured=True)
    scope["__name__"] = state["__module__"]
    # C code that imports on the function's behalf looks for this in its globals.
    scope["__builtins__"] = __builtins__
    closure = tuple(CellType(*contents) for contents in cells)
    python = FunctionType(marshal.loads(code), scope, None, defaults, closure)
    python.__kwdefaults__ = keyword_defaults
    function.python = python
    function.source.code = python.__code__
