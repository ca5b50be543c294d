"""Translates a kernel: its parameters, and passes until its types are settled."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from ..errors import LaunchError

# Each of these registers the syntax or the functions that it translates.
from . import (  # noqa: F401
    assignments,
    builtin_functions,
    intrinsics,
    loops,
    math_functions,
    patterns,
    printing,
    statements,
)
from .annotations import Annotation, ArrayAnnotation, ConstAnnotation
from .calls import call
from .conversions import settle, unpack
from .frame import Frame, Instance, Session
from .function import Definition, Function, Translation
from .helpers import finish_function, read_signature, run_body
from .module import spell_name
from .problems import Pending, Place, Problem
from .stack import extra_frames
from .types import (
    FLOAT,
    PY_FLOAT,
    ArrayType,
    Constant,
    Kind,
    RecordType,
    Scalar,
    Type,
    tuple_type,
)
from .values import (
    NONE,
    Composite,
    Held,
    Operand,
    Value,
    Weak,
    is_none,
    leaves,
    rebuild,
)
from .variables import fit_array

#: Slots only widen, so passes end by themselves; this guards against a fault in that.
_MAX_PASSES = 1000

Result = TypeVar("Result")


def _infer(session: Session, function: Function, run: Callable[[], Result]) -> Result:
    """Repeats a pass until it has emitted all its code with the final types."""
    code = function.python.__code__
    place = Place(code.co_filename, code.co_firstlineno, 1)
    problem = Problem("the types of this function do not settle")
    for _ in range(_MAX_PASSES):
        session.start_pass()
        try:
            with extra_frames():
                result = run()
        except Problem as raised:
            session.problem = session.problem or raised
        except Pending:
            session.first_pending = session.first_pending or place
        except RecursionError:
            problem = Problem(
                "an expression of this function, or of its calls, is nested too deeply",
                "keep parts of it in variables",
            )
            break
        progress = session.progress
        if progress.is_stale or (session.has_failed and progress.has_learned):
            continue
        if progress.open_integers:
            for slot in progress.open_integers:
                slot.close_integer()
        elif not session.has_failed:
            return result
        else:
            problem = session.problem or Problem("this recursion never returns a value")
            place = session.first_pending or place
            break
    problem.place = problem.place or place
    raise problem.to_error() from None


def read_parameters(definition: Definition) -> list[Annotation]:
    session = Session()

    def run() -> list[Annotation]:
        scope = session.scope_of(definition)
        annotations = read_signature(session, definition, scope, {})
        return [annotations.get(parameter.arg) for parameter in scope.parameters]

    return _infer(session, definition, run)


def _accept(kind: Kind, annotation: Annotation) -> Kind | None:
    """The kind that an argument is passed as, if its annotation allows it."""
    if annotation is None or (isinstance(kind, Constant) and kind.value is None):
        return kind
    if isinstance(annotation, ConstAnnotation):
        if not isinstance(kind, Constant):
            return None
        value, wanted = kind.value, annotation.of
        is_number = hasattr(value, "__float__") and getattr(value, "ndim", 0) == 0
        if wanted is int:
            return (
                Constant(int(value))
                if is_number and hasattr(value, "__index__")
                else None
            )
        if wanted is float or wanted is bool:
            return Constant(wanted(value)) if is_number else None
        return kind
    if isinstance(annotation, ArrayAnnotation):
        return fit_array(kind, annotation) if isinstance(kind, ArrayType) else None
    given = (
        "f" if kind is PY_FLOAT else kind.kind if isinstance(kind, Scalar) else "none"
    )
    if annotation is int:
        return kind if given in "biu" else None
    if annotation is float:
        return kind if given == "f" else PY_FLOAT if given in "biu" else None
    if isinstance(annotation, Scalar):
        allowed = {"b": "b", "f": "biuf", "c": "biufc"}.get(annotation.kind, "biu")
        return annotation if given in allowed else None
    assert isinstance(annotation, Type)
    is_tuple = isinstance(kind, RecordType) and kind.is_tuple
    return (
        annotation if is_tuple or getattr(kind, "text", "") == annotation.text else None
    )


def _list_weak(kind: Kind) -> Operand | None:
    """The Python floats in an argument, as weak numbers with None between them."""
    if kind is PY_FLOAT or kind is FLOAT:
        return Weak("f", lambda b, wanted: b.new_value(wanted))
    if isinstance(kind, RecordType) and kind.is_tuple:
        return Composite(tuple, [_list_weak(member) or NONE for member in kind.members])
    return None


def _choose_widths(kind: Kind, floats: Operand) -> Any:
    if isinstance(floats, Composite) and isinstance(kind, RecordType):
        return tuple_type(
            map(_choose_widths, kind.members, floats.items), kind.tuple_class
        )
    return floats.value.type if isinstance(floats, Held) else kind


def _weaken(value: Operand, floats: Operand) -> Operand:
    if isinstance(floats, Composite) and isinstance(value, Composite):
        return Composite(value.tag, list(map(_weaken, value.items, floats.items)))
    return rebuild(floats, iter(leaves(value))) if isinstance(floats, Held) else value


def _receive(f: Frame, name: str, kind: Kind) -> tuple[Operand, Value | None]:
    """What a parameter holds, and the kernel's argument that it comes in."""
    if isinstance(kind, Constant):
        return f.lift(kind.value), None
    slot = f.instance.slot(("input", name), f"parameter '{name}'")
    floats = slot.assign(f, _list_weak(kind) or NONE)
    argument = f.new_value(_choose_widths(kind, floats), name)
    return _weaken(unpack(f, argument), floats), argument


def _spell_argument(f: Frame, argument: Value) -> str:
    type = argument.type
    element = type.element if isinstance(type, ArrayType) else type
    is_unsigned = isinstance(element, Scalar) and element.kind == "u"
    return f"{argument}: {f.spell(type)}" + " {sarek.unsigned}" * is_unsigned


def _emit_kernel(
    session: Session, instance: Instance, definition: Definition, kinds: Sequence[Kind]
) -> Translation:
    f = Frame(session, instance)
    f.is_kernel, scope = True, instance.scope
    name = session.module.new_symbol(scope.name)
    for starred in filter(None, [scope.tree.args.vararg, scope.tree.args.kwarg]):
        with f.at(starred):
            raise Problem("a kernel cannot take a varying number of arguments")
    if len(kinds) != len(scope.parameters):
        counts = f"{len(scope.parameters)} arguments, not {len(kinds)}"
        raise LaunchError(f"kernel '{name}' takes {counts}")
    annotations = read_signature(session, definition, scope, {})
    inputs, arguments = {}, []
    for parameter, given in zip(scope.parameters, kinds, strict=True):
        annotation = annotations.get(parameter.arg)
        kind = _accept(given, annotation)
        if kind is None:
            wanted = (
                annotation.of if isinstance(annotation, ConstAnnotation) else annotation
            )
            raise LaunchError(
                f"argument '{parameter.arg}' of kernel '{name}' must be "
                f"{getattr(wanted, '__name__', wanted)}, not {given}"
            )
        with f.at(parameter):
            inputs[scope.variables[parameter.arg]], argument = _receive(
                f, parameter.arg, kind
            )
        arguments.append(argument)
    run_body(f, inputs, annotations)

    listed = ", ".join(
        _spell_argument(f, argument) for argument in arguments if argument
    )
    head = f"sarek.kernel @{spell_name(name)}({listed})"
    head += f" block {list(definition.block)}" if definition.block else ""
    head += f" warp_size {definition.warp_size}" if definition.warp_size else ""
    finish_function(f, head)
    parameters = [argument.type if argument else None for argument in arguments]
    guards = list(session.dependencies.guards.values())
    return Translation(session.module.render(), name, parameters, guards)


def translate(definition: Definition, kinds: Sequence[Kind]) -> Translation:
    session = Session(fma=definition.fma, fast_math=definition.fast_math)

    def run() -> Translation:
        scope = session.scope_of(definition)
        instance = session.instances.setdefault(
            "kernel", Instance(session, definition, scope)
        )
        return _emit_kernel(session, instance, definition, kinds)

    translation = _infer(session, definition, run)
    for place, message in session.warnings.items():
        warnings.warn_explicit(message, UserWarning, place.file, place.line)
    return translation


def _outside() -> None:
    """Stands for the kernel when only a result's type is asked for."""


def infer_result(callee: Any, kinds: Sequence[Kind]) -> Type | None:
    session, outside = Session(), Function(_outside)
    instance = Instance(session, outside, session.scope_of(outside))

    def run() -> Type | None:
        f = Frame(session, instance)
        arguments = [_receive(f, f"x{at}", kind)[0] for at, kind in enumerate(kinds)]
        result = call(f, f.lift(callee), arguments, {})
        found = None if is_none(result) else settle(f, result).type
        if isinstance(found, ArrayType):
            raise Problem("expected a function that returns a value, not an array")
        return found

    has_code = isinstance(callee, Function)
    return _infer(session, callee if has_code else outside, run)
