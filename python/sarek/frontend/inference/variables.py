"""Reads and assigns variables, and converts values as their annotations ask."""

import ast
from collections.abc import Callable, Hashable
from typing import NamedTuple

from ..annotations import (
    KINDS,
    Annotation,
    ArrayAnnotation,
    ConstAnnotation,
    fit_array,
    understand,
)
from ..diagnostics import Diagnostic, Pending
from ..function import Function
from ..ir.operands import (
    Composite,
    Literal,
    StoredWeak,
    Tile,
    Unusable,
    Weak,
    describe,
    is_array,
    leaves,
    with_min_32,
)
from ..ir.values import Operand, Value
from ..operations.conversions import convert_named, derive, retype, settle, unpack
from ..operations.deferred import apply, store_weak
from ..operations.host_values import lower
from ..operations.promotion import python_number
from ..source import parse
from ..types import F64, I32, I64, Scalar, Type
from .frame import Env, Frame, translates
from .scopes import Scope, Variable

UNASSIGNED = "may be unassigned here"


class Closure(NamedTuple):
    """The tag of a function that is defined in a kernel.

    Its items are its default arguments, and then the values of `captured`.
    """

    function: Function
    scope: Scope
    #: What it captures of the function that holds it in a variable. Python binds
    #: late, so these are read only when the closure is.
    late: tuple[Variable, ...]
    captured: tuple[Variable, ...] = ()


def list_closures(value: Operand) -> list[Closure]:
    if not isinstance(value, Composite):
        return []
    own = [value.tag] if isinstance(value.tag, Closure) else []
    return own + [closure for item in value.items for closure in list_closures(item)]


def _rebind(value: Operand, change: Callable[[Closure, Env], Closure]) -> Operand:
    """Lets `change` edit what each closure in a value has captured."""
    if not isinstance(value, Composite):
        return value
    tag = value.tag
    count = len(tag.scope.defaults if isinstance(tag, Closure) else value.items)
    items = [_rebind(item, change) for item in value.items[:count]]
    if not isinstance(tag, Closure):
        return Composite(tag, items)
    captured = dict(zip(tag.captured, value.items[count:], strict=True))
    tag = change(tag, captured)._replace(captured=tuple(captured))
    return Composite(tag, [*items, *captured.values()])


def bind(f: Frame, value: Operand) -> Operand:
    """Gives the closures in a value the present values of what they capture."""

    def capture(closure: Closure, captured: Env) -> Closure:
        pending = list(closure.late)
        while pending:
            variable = pending.pop()
            if variable not in captured:
                captured[variable] = f.env.get(variable, Unusable(UNASSIGNED))
                for inner in list_closures(captured[variable]):
                    pending += inner.late
        return closure._replace(late=())

    return _rebind(value, capture)


def _unbind(f: Frame, value: Operand) -> Operand:
    def release(closure: Closure, captured: Env) -> Closure:
        own = [v for v in captured if f.scope.variables.get(v.name) is v]
        for variable in own:
            del captured[variable]
        return closure._replace(late=(*closure.late, *own))

    return _rebind(value, release)


@translates(ast.Name)
def read_name(f: Frame, node: ast.Name) -> Operand:
    variable = f.scope.resolve(node.id)
    if variable is None:
        return f.lift(f.dependencies.lookup(f.function, node.id, f.in_annotation))
    value = f.env.get(variable, Unusable(UNASSIGNED))
    if isinstance(value, Unusable):
        if not value.reason:
            raise Pending
        is_unassigned = value.reason == UNASSIGNED
        hint = "give it a value before the branch or loop" if is_unassigned else ""
        raise Diagnostic(f"variable '{node.id}' {value.reason}", hint)
    return bind(f, value)


def compute_now(f: Frame, value: Operand, key: Hashable) -> Operand:
    """Computes the weak numbers in a value, so that their uses share the results."""
    if isinstance(value, Composite):
        items = [compute_now(f, x, (key, at)) for at, x in enumerate(value.items)]
        return Composite(value.tag, items)
    if isinstance(value, Weak) and value.kind == "i" and not value.awaits_type:
        made = settle(f, value)
        return made.within(*value.bounds) if value.bounds else made
    if (
        isinstance(value, Weak)
        and value.kind != "i"
        and not isinstance(value, StoredWeak)
    ):
        held = store_weak(f, f.width(key), value, value.type)
        held.term, value = value.term, held
    return value


def _as_variable(value: Operand) -> Operand:
    """In a variable, Python's own numbers take no type of under 32 bits."""
    if isinstance(value, Composite):
        return Composite(value.tag, [_as_variable(item) for item in value.items])
    if isinstance(value, Tile):
        element = _as_variable(value.element)
        assert isinstance(element, Value | StoredWeak)
        return Tile(value.value, element)
    if isinstance(value, Weak) and value.type.usual is not F64:
        return value
    return with_min_32(value, True)


def assign(f: Frame, variable: Variable, value: Operand) -> None:
    """The variable takes the type of the value, whatever it had before."""
    what = f"variable '{variable.name}'"
    value = conform(f, _unbind(f, value), f.declared.get(variable), what)
    f.env[variable] = _as_variable(compute_now(f, value, variable))


def read_annotation(f: Frame, node: ast.expr | None) -> Annotation:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        with f.at(node):
            try:
                quoted = parse(node.value, "eval").body
            except SyntaxError:
                return None
        for part in ast.walk(quoted):
            ast.copy_location(part, node)
        node = quoted
    if node is None:
        return None
    f.in_annotation = True
    try:
        value = f.evaluate(node)
        with f.at(node):
            return understand(lower(value))
    finally:
        f.in_annotation = False


def conform(f: Frame, value: Operand, annotation: Annotation, what: str) -> Operand:
    """Converts a value as a store would, or checks that it is what is asked for."""
    kind = value.kind
    if annotation is None or value.is_none:
        return value
    if isinstance(annotation, Type):
        made = convert_named(f, value, annotation, what)
        # An int that an annotation gives a signed type is still Python's.
        if not isinstance(annotation, Scalar) or annotation.kind != "i":
            return unpack(f, made)
        made = derive(made, [value])
        made.keeps_64_bits = annotation is I64
        made.in_numpy = annotation if made.in_numpy is I32 else made.in_numpy
        return made
    if isinstance(annotation, ConstAnnotation):
        if (known := value.known_integer) is not None:
            return Literal(known)
        if leaves(value) or isinstance(value, Weak):
            raise Diagnostic(f"{what} must be known at compile time")
        return value
    if isinstance(annotation, ArrayAnnotation):
        if is_array(value) and (fitted := fit_array(value.array, annotation)):
            return retype(value, fitted)
    elif kind and kind in KINDS[annotation]:
        own = KINDS[annotation][-1]
        if own in ("i", kind):
            return value
        if isinstance(value, Literal):
            return Literal(annotation(value.value))
        return apply(f, python_number(own, [value]), [value], lambda _, same: same)
    name = getattr(annotation, "__name__", annotation)
    raise Diagnostic(f"{what} must be {name}, not {describe(value)}")
