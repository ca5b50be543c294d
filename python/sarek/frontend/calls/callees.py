"""Finds what a call refers to, and binds the arguments to its parameters."""

import ast
import functools
import inspect
import sys
from types import FunctionType
from typing import Any

from ...introspection import package_of
from ...language import Axes
from .. import classes
from ..annotations import is_type
from ..diagnostics import Diagnostic, diagnosing
from ..function import Definition, Function, adopt
from ..inference.frame import BUILT_INS, Frame
from ..inference.scopes import Scope
from ..inference.variables import Closure
from ..ir.operands import Composite, Static, Tile, describe, has_tag
from ..ir.values import Operand, Value
from ..operations.conversions import convert, unpack
from ..operations.host_values import BOUND, as_type
from ..operations.records import construct
from ..operations.tiles import convert_tile
from ..types import Scalar, Type
from .helpers import call_helper

Keywords = dict[str, Operand]
_signature_of = functools.cache(inspect.signature)


def call(
    f: Frame, callee: Operand, arguments: list[Operand], keywords: Keywords
) -> Operand:
    if has_tag(callee, BOUND):
        return call(f, callee.items[0], [*callee.items[1:], *arguments], keywords)
    if isinstance(callee, Composite) and isinstance(tag := callee.tag, Closure):
        defaults = dict(zip(tag.scope.defaults, callee.items, strict=False))
        values = _bind(tag.scope, arguments, keywords, defaults)
        captured = dict(zip(tag.captured, callee.items[len(defaults) :], strict=True))
        return call_helper(f, tag.function, tag.scope, values, captured)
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
        with diagnosing(TypeError, prefix=f"{name}(): "):
            # An intrinsic declares its parameters in `language`, and so only once.
            if isinstance(callee, FunctionType):
                bound = _signature_of(callee).bind(*arguments, **keywords)
                arguments, keywords = list(bound.args), bound.kwargs
            else:
                _signature_of(handler).bind(f, *arguments, **keywords)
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
        if isinstance(value, Tile):
            return convert_tile(f, value, wanted, explicit=True)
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
    if any(isinstance(argument, Tile) for argument in arguments):
        hint = "tiles take operators, math functions, np.where and sk.tile's functions"
    if isinstance(callee, Axes):
        hint = f"write {callee}.x"
    if getattr(callee, "__module__", "") == "numpy":
        name = f"numpy.{name}"
    raise Diagnostic(f"'{name}' cannot be called in a kernel", hint)


def _is_foreign(function: FunctionType) -> bool:
    """Whether it belongs to NumPy, the standard library or Sarek's host API."""
    file = function.__code__.co_filename
    is_standard = file.startswith(
        (inspect.__file__.removesuffix("inspect.py"), "<frozen")
    )
    if getattr(sys.modules["sarek"], function.__name__, None) is function:
        return True
    return package_of(function.__module__) == "numpy" or (
        is_standard and "site-packages" not in file
    )


def _construct(
    f: Frame, cls: Any, arguments: list[Operand], keywords: Keywords
) -> Operand:
    is_tuple = issubclass(cls, tuple)
    if is_tuple and not hasattr(cls, "_fields"):
        raise Diagnostic(f"'{cls.__name__}' cannot be called in a kernel")
    declared = f.dependencies.defaults(cls.__new__) if is_tuple else cls._defaults
    defaults = {name: f.lift(value) for name, value in declared.items()}
    with diagnosing(TypeError):
        fields = list(classes.bind_fields(cls, arguments, keywords, defaults).values())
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
    with diagnosing(TypeError, prefix=f"{scope.name}(): "):
        bound = signature.bind(*arguments, **keywords)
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
