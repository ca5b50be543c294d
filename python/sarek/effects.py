"""An effect analysis: it proves that the rest of a pipeline only launches kernels.

Sarek cannot see what the host does with a NumPy array or a tensor that the function
captures or makes. A launch on one may wait only if no later statement can read or write
any array. This module interprets those statements abstractly, starting from the values
of the running frame. It knows launches, arithmetic on numbers, loops, branches and
calls of plain functions. Anything else ends the proof, and the launch starts at once.
"""

import ast
import builtins
import enum
import math
from collections.abc import Iterable, Mapping, Sequence
from types import (
    CodeType,
    FrameType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any

import numpy as np

from . import _native, algorithms, tracing, vectors
from .frontend import types
from .frontend.source import Source, SourceError, Syntax, list_body
from .introspection import name_defaults, read_closure
from .proxies import ArrayProxy, ScalarProxy, can_proxy


class Some(enum.Enum):
    """An abstract value: any value of one kind. Other values stand for themselves."""

    #: A number, a string, a type, or a tuple or range of those.
    NUMBER = enum.auto()
    #: A vector or a proxy, which starts the launches by itself when it must.
    WATCHED = enum.auto()
    #: A value that may only be passed on, or asked for its shape.
    ARRAY = enum.auto()
    LAMBDA = enum.auto()
    #: `kernel.over`, and `kernel[grid, block]`.
    OVER = enum.auto()
    LAUNCH = enum.auto()


NUMBER, WATCHED, ARRAY = Some.NUMBER, Some.WATCHED, Some.ARRAY

_NUMBERS = frozenset({type(None), bool, int, float, complex, str, range, types.Scalar})
_DESCRIPTIONS = frozenset({"shape", "dtype", "ndim", "size", "nbytes", "itemsize"})
_ON_NUMBERS: list[Any] = [range, min, max, abs, round, divmod, int, float, bool]
_ON_NUMBERS += [math.ceil, math.floor, math.prod, math.sqrt, math.exp, math.log]
_ON_NUMBERS += [math.sin, math.cos]
#: Some functions, what they give, and whether they take an array for its shape.
_GROUPS: list[tuple[list[Any], Some, bool]] = [
    (_ON_NUMBERS, NUMBER, False),
    ([np.shape, np.size, np.ndim], NUMBER, True),
    ([np.empty, np.zeros, np.ones, np.full, np.arange], ARRAY, False),
    ([np.empty_like, np.zeros_like, np.ones_like], ARRAY, True),
    ([tracing.temp, vectors.empty, vectors.zeros], WATCHED, False),
]
_KNOWN = {id(function): group[1:] for group in _GROUPS for function in group[0]}
_ALGORITHMS = (algorithms.map, algorithms.reduce, algorithms.scan)
_MAX_DEPTH, _MAX_ITEMS = 6, 256
_MISSING = object()

_trees: dict[tuple[CodeType, str], Syntax | None] = {}


class _Unproven(Exception):
    """The function may do more than launch."""


def _require(condition: object) -> None:
    if not condition:
        raise _Unproven


def _find_body(function: FunctionType) -> Sequence[ast.stmt | ast.expr]:
    key = function.__code__, function.__code__.co_filename
    tree: Any = _trees.get(key, _MISSING)
    if tree is _MISSING:
        if len(_trees) >= 1024:
            _trees.clear()
        try:
            tree = Source(function).tree
        except SourceError:
            tree = None
        _trees[key] = tree
    _require(tree)
    return list_body(tree)


def _abstract(value: Any) -> Any:
    """The kind of a number or an array; any other value as it is."""
    cls = type(value)
    if cls in _NUMBERS or issubclass(cls, np.number | np.bool_ | np.dtype):
        return NUMBER
    if cls is vectors.Vector or cls is ArrayProxy or cls is ScalarProxy:
        return WATCHED
    if cls is tuple:
        items = tuple(map(_abstract, value))
        return NUMBER if all(item is NUMBER for item in items) else items
    if cls is type and value in (np.float32, np.float64, np.int32, np.int64):
        return NUMBER
    return ARRAY if can_proxy(value) else value


def _is_array(value: Any) -> bool:
    return value is WATCHED or value is ARRAY


def _join(first: Any, second: Any) -> Any:
    if first is second or second is _MISSING:
        return first
    if first is _MISSING:
        return second
    if type(first) is type(second) is tuple and len(first) == len(second):
        joined = tuple(map(_join, first, second))
        return first if all(a is b for a, b in zip(first, joined)) else joined  # noqa: B905
    _require(_is_array(first) and _is_array(second))
    return ARRAY


def _look_up(cls: type, name: str) -> Any:
    return next(
        (vars(base)[name] for base in cls.__mro__ if name in vars(base)), _MISSING
    )


class _Proof:
    """The state of one proof. Stores only add possible values, so any order works."""

    def __init__(self, pipeline: type[Any]) -> None:
        self.pipeline = pipeline
        #: What stores have put into objects: by an object's id, and the attribute.
        self.stored: dict[tuple[int, str], Any] = {}
        self.changes = 0
        self.depth = 0

    def store(self, holder: Any, name: str, old: Any, value: Any) -> None:
        self.stored[id(holder), name] = new = _join(old, value)
        self.changes += new is not old

    def read_attribute(self, holder: Any, name: str) -> Any:
        if (found := self.stored.get((id(holder), name), _MISSING)) is not _MISSING:
            return found
        cls = type(holder)
        if cls is ModuleType:
            return _abstract(vars(holder).get(name, _MISSING))
        _require(cls is not Some and not name.startswith("__"))
        _require(type(_look_up(cls, "__getattribute__")) is not FunctionType)
        member = _look_up(cls, name)
        if type(member) is MemberDescriptorType or (
            issubclass(cls, tuple) and name in getattr(cls, "_fields", ())
        ):
            return _abstract(getattr(holder, name, _MISSING))
        is_method = type(member) in (FunctionType, self.pipeline)
        _require(is_method or not hasattr(type(member), "__get__"))
        _require(not issubclass(cls, type))
        if name in (own := vars(holder) if cls.__dictoffset__ else {}):
            return _abstract(own[name])
        return MethodType(member, holder) if is_method else _abstract(member)

    def read_item(self, holder: Any, key: Any = _MISSING) -> Any:
        """One item of a tuple, list or dictionary; without a key, any of them."""
        _require(type(holder) in (tuple, list, dict))
        if (found := self.stored.get((id(holder), ""), _MISSING)) is not _MISSING:
            return found
        if key is not _MISSING:
            try:
                return _abstract(holder[key])
            except (LookupError, TypeError):
                raise _Unproven from None
        _require(len(holder) <= _MAX_ITEMS)
        for item in holder.values() if type(holder) is dict else holder:
            found = _join(found, _abstract(item))
        return found

    def call(self, callee: Any, given: list[Any], named: dict[str, Any]) -> Any:
        if callee is Some.LAUNCH:
            return NUMBER
        if any(callee is algorithm for algorithm in _ALGORITHMS):
            out = named.get("out", NUMBER)
            return WATCHED if out is NUMBER else out
        if callee is len:
            _require(all(type(x) in (Some, tuple, list, dict) for x in given))
            return NUMBER
        # Calling a type casts.
        if callee is Some.OVER or callee is NUMBER or id(callee) in _KNOWN:
            result, takes_array = _KNOWN.get(id(callee), (NUMBER, False))
            rest = given[1:] if takes_array and given and _is_array(given[0]) else given
            _require(all(x is NUMBER for x in (*rest, *named.values())))
            return Some.LAUNCH if callee is Some.OVER else result
        if type(callee) is MethodType:
            return self.call(callee.__func__, [callee.__self__, *given], named)
        if type(callee) is self.pipeline:
            return self.call(callee.function, given, named)
        _require(type(callee) is FunctionType and self.depth < _MAX_DEPTH)
        self.depth += 1
        result = _Body(self, callee, _bind(callee, given, named)).run(
            _find_body(callee)
        )
        self.depth -= 1
        return result


def _bind(function: FunctionType, given: list[Any], named: dict[str, Any]) -> Any:
    """The variables of a function at its start."""
    code = function.__code__
    names = code.co_varnames[: code.co_argcount]
    cells = read_closure(function)
    _require(len(cells) == len(code.co_freevars))
    found = name_defaults(code, function.__defaults__)
    found |= (function.__kwdefaults__ or {}) | cells
    found |= named | dict(zip(names, given, strict=False))
    if code.co_flags & 0x04:  # It has a `*` parameter.
        rest = code.co_varnames[code.co_argcount + code.co_kwonlyargcount]
        found[rest] = tuple(given[len(names) :])
    return found


class _Body:
    """One call of one function."""

    def __init__(
        self, proof: _Proof, function: FunctionType, variables: Mapping[str, Any]
    ) -> None:
        self.proof, self.function = proof, function
        self.variables = {name: _abstract(x) for name, x in variables.items()}
        self.result: Any = _MISSING

    def run(self, body: Iterable[ast.stmt | ast.expr]) -> Any:
        for node in body:
            self.execute(node)
        return NUMBER if self.result is _MISSING else self.result

    def execute(self, node: ast.stmt | ast.expr) -> None:
        match node:
            case ast.Expr(value):
                self.evaluate(value)
            case ast.Assign(targets, value):
                found = self.evaluate(value)
                for target in targets:
                    self.assign(target, found)
            case ast.AugAssign(target, _, value):
                self.numbers(target, value)
            case ast.Return(value) if value:
                self.result = _join(self.result, self.evaluate(value))
            case ast.expr():
                self.result = self.evaluate(node)
            case ast.If(test, body, otherwise):
                self.numbers(test)
                self.run(body + otherwise)
            case ast.For() | ast.While():
                self.loop(node)
            case ast.Return() | ast.Pass() | ast.Break() | ast.Continue():
                pass
            case _:
                raise _Unproven

    def loop(self, node: ast.For | ast.While) -> None:
        """Repeats the body until its stores add nothing."""
        for _ in range(_MAX_DEPTH):
            before = self.proof.changes
            if isinstance(node, ast.While):
                self.numbers(node.test)
            else:
                items = self.evaluate(node.iter)
                _require(type(items) is not dict)
                item = items if items is NUMBER else self.proof.read_item(items)
                self.assign(node.target, item)
            self.run(node.body)
            if self.proof.changes == before:
                self.run(node.orelse)
                return
        raise _Unproven

    def assign(self, target: ast.expr, value: Any) -> None:
        proof = self.proof
        match target:
            case ast.Name(name):
                old = self.variables.get(name, _MISSING)
                self.variables[name] = new = _join(old, value)
                # A helper's variables are new at each call, and so are no change.
                proof.changes += old is not _MISSING and new is not old
                # An inner function would be followed with the old value of its cell.
                is_shared = name in self.function.__code__.co_cellvars
                _require(not is_shared or old is _MISSING or new is old)
            case ast.Tuple(parts):
                items = [NUMBER] * len(parts) if value is NUMBER else value
                _require(type(items) in (tuple, list) and len(items) == len(parts))
                for at, part in enumerate(parts):
                    self.assign(part, proof.read_item(items, at))
            case ast.Attribute(base, name):
                holder = self.evaluate(base)
                _require(
                    type(_look_up(type(holder), "__setattr__")) is not FunctionType
                )
                proof.store(holder, name, proof.read_attribute(holder, name), value)
            case ast.Subscript(base, index):
                holder = self.evaluate(base)
                self.numbers(index)
                if holder is WATCHED:
                    _require(type(value) is Some)
                    return
                _require(type(holder) is not tuple and not isinstance(index, ast.Slice))
                proof.store(holder, "", proof.read_item(holder), value)
            case _:
                raise _Unproven

    def numbers(self, *nodes: ast.expr | None) -> Some:
        for node in nodes:
            if node is not None and self.evaluate(node) is not NUMBER:
                raise _Unproven
        return NUMBER

    def evaluate(self, node: ast.expr) -> Any:
        found = self._evaluate(node)
        if found is _MISSING:
            raise _Unproven
        return found

    def _evaluate(self, node: ast.expr) -> Any:
        match node:
            case ast.Name(name):
                return self.read_name(name)
            case ast.Constant():
                return NUMBER
            case ast.Call():
                return self.call(node)
            case ast.Attribute(base, name):
                return self.read_attribute(self.evaluate(base), name)
            case ast.Subscript(base, index):
                return self.read_item(self.evaluate(base), index)
            case ast.BinOp(left, _, right):
                return self.numbers(left, right)
            case ast.UnaryOp(_, operand):
                return self.numbers(operand)
            case ast.Tuple(parts):
                return _abstract(tuple(map(self.evaluate, parts)))
            case ast.Slice(lower, upper, step):
                return self.numbers(lower, upper, step)
            case ast.Compare(left, _, others):
                return self.numbers(left, *others)
            case ast.BoolOp(_, values):
                return self.numbers(*values)
            case ast.IfExp(test, first, second):
                self.numbers(test)
                return _join(self.evaluate(first), self.evaluate(second))
            case ast.Lambda(parameters):
                self.numbers(*parameters.defaults, *parameters.kw_defaults)
                return Some.LAMBDA
        raise _Unproven

    def read_name(self, name: str) -> Any:
        if name in self.variables:
            return self.variables[name]
        code, scope = self.function.__code__, self.function.__globals__
        _require(name not in code.co_varnames + code.co_cellvars + code.co_freevars)
        _require(not name.startswith("__"))
        return _abstract(scope.get(name, vars(builtins).get(name, _MISSING)))

    def read_attribute(self, holder: Any, name: str) -> Any:
        if _is_array(holder):
            _require(name == "T" or name in _DESCRIPTIONS)
            return holder if name == "T" else NUMBER
        if name == "over" and issubclass(type(holder), _native.Kernel):
            return Some.OVER
        return self.proof.read_attribute(holder, name)

    def read_item(self, holder: Any, index: ast.expr) -> Any:
        self.numbers(index)
        if holder is NUMBER:
            return NUMBER
        if issubclass(type(holder), _native.Kernel):
            return Some.LAUNCH
        parts = index.elts if isinstance(index, ast.Tuple) else [index]
        only_slices = bool(parts) and all(type(part) is ast.Slice for part in parts)
        if _is_array(holder):
            _require(only_slices or holder is WATCHED)
            return holder if only_slices else ARRAY
        _require(not only_slices)
        key = index.value if isinstance(index, ast.Constant) else _MISSING
        return self.proof.read_item(holder, key)

    def call(self, node: ast.Call) -> Any:
        given: list[Any] = []
        for argument in node.args:
            if isinstance(argument, ast.Starred):
                items = self.evaluate(argument.value)
                _require(type(items) is tuple)
                given += items
            else:
                given.append(self.evaluate(argument))
        _require(all(keyword.arg for keyword in node.keywords))
        named = {str(one.arg): self.evaluate(one.value) for one in node.keywords}
        if not isinstance(node.func, ast.Attribute):
            return self.proof.call(self.evaluate(node.func), given, named)
        holder, name = self.evaluate(node.func.value), node.func.attr
        if holder is not WATCHED:
            return self.proof.call(self.read_attribute(holder, name), given, named)
        _require(name in ("fill", "copy_from", "copy", "reshape", "ravel"))
        _require(not named and all(type(value) is Some for value in given))
        return WATCHED if name in ("fill", "copy_from") else ARRAY


def only_launches(
    function: Any, frame: FrameType, busy: set[ast.AST], pipeline: type[Any]
) -> bool:
    """Whether the function that runs in `frame` can touch no array from here on.

    `busy` has the statements from which the proof has failed in this call.
    `pipeline` is the class `sk.Pipeline`, whose objects are followed like functions.
    """
    function = function.__func__ if type(function) is MethodType else function
    if type(function) is not FunctionType or frame.f_code is not function.__code__:
        return False
    rest: Sequence[ast.stmt | ast.expr] = ()
    try:
        line = frame.f_lineno
        rest = [x for x in _find_body(function) if (x.end_lineno or line) >= line]
        _require(rest and rest[0] not in busy)
        _Body(_Proof(pipeline), function, frame.f_locals).run(rest)
    except (_Unproven, RecursionError):
        busy.update(rest[:1])
        return False
    return True
