"""Calls: finds what is called, and binds its arguments."""

from __future__ import annotations

import ast
import functools
import inspect
import sys
from types import FunctionType
from typing import Any

from ...language import Axes
from .. import classes
from ..annotations import is_type
from ..diagnostics import Diagnostic
from ..function import Definition, Function, adopt
from ..inference.frame import BUILT_INS, Frame
from ..inference.scopes import Scope
from ..inference.variables import Closure, count_defaults
from ..ir.operands import Composite, Operand, Static, describe
from ..ir.values import Value
from ..operations.conversions import convert, unpack
from ..operations.host_values import BOUND, as_type
from ..operations.records import construct
from ..types import Scalar, Type
from .helpers import call_helper

Keywords = dict[str, Operand]


def call(
    f: Frame, callee: Operand, arguments: list[Operand], keywords: Keywords
) -> Operand:
    if isinstance(callee, Composite) and callee.tag == BOUND:
        return call(f, callee.items[0], [*callee.items[1:], *arguments], keywords)
    if isinstance(callee, Composite) and isinstance(callee.tag, Closure):
        return _call_closure(f, callee, callee.tag, arguments, keywords)
    if isinstance(callee, Static):
        return _call_static(f, callee.value, arguments, keywords)
    is_id = isinstance(callee, Value) and callee.origin.startswith(("lane", "warp"))
    if is_id and not arguments and not keywords:
        return callee
    raise Diagnostic(f"{describe(callee)} cannot be called")


def _call_static(
    f: Frame, callee: Any, arguments: list[Operand], keywords: Keywords
) -> Operand:
    name = getattr(callee, "__name__", None) or str(callee)
    if handler := BUILT_INS.get(id(callee)):
        try:
            inspect.signature(handler).bind(f, *arguments, **keywords)
        except TypeError as error:
            raise Diagnostic(f"{name}(): {error}") from None
        return handler(f, *arguments, **keywords)
    if isinstance(callee, Type) and callee.cls:
        callee = callee.cls
    if isinstance(callee, type) and issubclass(callee, classes.Instance | tuple):
        return _construct(f, callee, arguments, keywords)
    if is_type(callee):
        wanted = as_type(Static(callee))
        if keywords or (isinstance(wanted, Scalar) and len(arguments) != 1):
            raise Diagnostic(f"a cast to {wanted} takes one value")
        value = arguments[0] if len(arguments) == 1 else Composite(tuple, arguments)
        return unpack(f, convert(f, value, wanted, explicit=True))
    if isinstance(callee, functools.partial):
        named = callee.keywords
        names = f.dependencies.keys(named)
        early = {name: f.lift(f.dependencies.item(named, name)) for name in names}
        given = [*map(f.lift, callee.args), *arguments]
        return call(f, f.lift(callee.func), given, early | keywords)
    if isinstance(callee, FunctionType) and not _is_foreign(callee):
        callee = adopt(callee)
    if isinstance(callee, Function) and not isinstance(callee, Definition):
        return _call_function(f, callee, arguments, keywords)
    hint = "a kernel can call helpers, the math module, and the intrinsics of sarek"
    if type(callee).__name__ == "Kernel":
        hint = (
            "a kernel cannot call or launch a kernel; make it a helper, with @sk.func"
        )
    if isinstance(callee, Axes):
        hint = f"write {callee}.x"
    if getattr(callee, "__module__", "") == "numpy":
        name = f"numpy.{name}"
    raise Diagnostic(f"'{name}' cannot be called in a kernel", hint)


def _is_foreign(function: FunctionType) -> bool:
    """An error inside NumPy, the standard library or the host API would help nobody."""
    package = (function.__module__ or "").partition(".")[0]
    file = function.__code__.co_filename
    is_standard = file.startswith(
        (inspect.__file__.removesuffix("inspect.py"), "<frozen")
    )
    if getattr(sys.modules["sarek"], function.__name__, None) is function:
        return True
    return package == "numpy" or (is_standard and "site-packages" not in file)


def _construct(
    f: Frame, cls: Any, arguments: list[Operand], keywords: Keywords
) -> Operand:
    is_tuple = issubclass(cls, tuple)
    if is_tuple and not hasattr(cls, "_fields"):
        raise Diagnostic(f"'{cls.__name__}' cannot be called in a kernel")
    declared = f.dependencies.defaults(cls.__new__) if is_tuple else cls._defaults
    defaults = {name: f.lift(value) for name, value in declared.items()}
    try:
        fields = list(classes.bind_fields(cls, arguments, keywords, defaults).values())
    except TypeError as error:
        raise Diagnostic(str(error)) from None
    return Composite(cls, fields) if is_tuple else construct(f, cls, fields)


def _bind(
    scope: Scope, arguments: list[Operand], keywords: Keywords, defaults: Keywords
) -> list[Any]:
    """A value for each parameter."""
    given = scope.tree.args
    if given.kwarg:
        raise Diagnostic(f"'**{given.kwarg.arg}' is not supported in a kernel")
    make = inspect.Parameter
    kinds: dict[ast.arg, Any] = dict.fromkeys(given.posonlyargs, make.POSITIONAL_ONLY)
    kinds |= dict.fromkeys(given.kwonlyargs, make.KEYWORD_ONLY)
    kinds |= {given.vararg: make.VAR_POSITIONAL} if given.vararg else {}
    signature = inspect.Signature(
        [
            make(
                parameter.arg,
                kinds.get(parameter, make.POSITIONAL_OR_KEYWORD),
                default=defaults.get(parameter.arg, make.empty),
            )
            for parameter in scope.parameters
        ]
    )
    try:
        bound = signature.bind(*arguments, **keywords)
    except TypeError as error:
        raise Diagnostic(f"{scope.name}(): {error}") from None
    bound.apply_defaults()
    values = bound.arguments.values()
    return [
        Composite(tuple, value) if type(value) is tuple else value for value in values
    ]


def _call_function(
    f: Frame, function: Function, arguments: list[Operand], keywords: Keywords
) -> Operand:
    scope = f.session.scope_of(function)
    given = scope.tree.args
    declared = {}
    if keywords or given.kwonlyargs or len(arguments) < len(scope.parameters):
        declared = f.dependencies.defaults(function.python)
    defaults = {name: f.lift(value) for name, value in declared.items()}
    values = _bind(scope, arguments, keywords, defaults)
    return call_helper(f, function, scope, values, {})


def _call_closure(
    f: Frame,
    callee: Composite,
    tag: Closure,
    arguments: list[Operand],
    keywords: Keywords,
) -> Operand:
    count = count_defaults(tag.scope)
    given = tag.scope.tree.args
    positional = [*given.posonlyargs, *given.args]
    optional = positional[len(positional) - len(given.defaults) :]
    optional += [
        p for p, d in zip(given.kwonlyargs, given.kw_defaults, strict=True) if d
    ]
    defaults = dict(zip((p.arg for p in optional), callee.items, strict=False))
    values = _bind(tag.scope, arguments, keywords, defaults)
    captured = dict(zip(tag.captured, callee.items[count:], strict=True))
    return call_helper(f, tag.function, tag.scope, values, captured)
