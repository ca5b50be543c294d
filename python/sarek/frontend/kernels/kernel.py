"""Translates a kernel, and repeats passes until its types are settled."""

import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from ...errors import LaunchError
from ..annotations import Annotation, ConstAnnotation, accept
from ..calls.callees import call
from ..calls.helpers import finish_function, read_signature, run_body
from ..diagnostics import Diagnostic, Location, Pending
from ..dtypes import bound_ints
from ..function import Definition, Function, Translation
from ..inference.frame import Frame, FunctionInstance, Session
from ..inference.replay import Recording
from ..ir.module import spell_name
from ..ir.operands import Composite, Weak, is_tuple
from ..ir.values import Basis, Operand, Value
from ..library import (  # noqa: F401
    builtin_functions,
    complex_functions,
    intrinsics,
    math_functions,
    printing,
    tiles,
    warps,
)
from ..operations.conversions import cast, convert, settle
from ..operations.promotion import with_parts

# These modules, like those of `library`, register their handlers as they load.
from ..syntax import assignments, loops, patterns, statements  # noqa: F401
from ..types import F64, I32, I64, ArrayType, Kind, PythonNumber, Scalar, Type
from .parameters import receive

#: Slots only widen, so passes end by themselves; this guards against a fault in that.
_MAX_PASSES = 1000
#: Few functions need more passes than this. Later ones are recorded and replayed.
_PLAIN_PASSES = 16
#: Room on Python's stack for the most deeply nested branches that are allowed.
_EXTRA_FRAMES = 3000

Result = TypeVar("Result")


def _infer(session: Session, function: Function, run: Callable[[], Result]) -> Result:
    """Repeats a pass until it has emitted all its code with the final types."""
    location = Location.of_code(function.python.__code__)
    diagnostic = Diagnostic("the types of this function do not settle")
    for count in range(_MAX_PASSES):
        # The program may change the limit meanwhile, so only this share is taken back.
        sys.setrecursionlimit(sys.getrecursionlimit() + _EXTRA_FRAMES)
        try:
            if session.progress.is_stale:
                session.replay()
            session.start_pass()
            session.recording = Recording() if count >= _PLAIN_PASSES else None
            result = run()
        except Diagnostic as raised:
            session.diagnostic = session.diagnostic or raised
        except Pending:
            session.first_pending = session.first_pending or location
        except RecursionError:
            diagnostic = Diagnostic(
                "an expression of this function, or of its calls, is nested too deeply",
                "keep parts of it in variables",
            )
            break
        finally:
            sys.setrecursionlimit(sys.getrecursionlimit() - _EXTRA_FRAMES)
        progress = session.progress
        if progress.is_stale or (session.has_failed and progress.has_learned):
            continue
        if progress.open_integers:
            for slot in progress.open_integers:
                slot.close_integer()
        elif not session.has_failed:
            return result
        else:
            diagnostic = session.diagnostic or Diagnostic(
                "this recursion never returns a value"
            )
            location = session.first_pending or location
            break
    raise diagnostic.to_error(location) from None


def read_parameters(definition: Definition) -> list[Annotation]:
    session = Session()

    def run() -> list[Annotation]:
        scope = session.scope_of(definition)
        annotations = read_signature(session, definition, scope, {})
        return [annotations.get(parameter.arg) for parameter in scope.parameters]

    return _infer(session, definition, run)


def _spell_argument(f: Frame, argument: Value) -> str:
    type = argument.type
    element = type.element if isinstance(type, ArrayType) else type
    is_unsigned = isinstance(element, Scalar) and element.kind == "u"
    return f"{argument}: {f.spell(type)}" + " {sarek.unsigned}" * is_unsigned


def _emit_kernel(
    f: Frame, definition: Definition, kinds: Sequence[Kind], symbol: str
) -> Translation:
    f.is_kernel, session, scope = True, f.session, f.scope
    name = session.module.new_symbol(scope.name)
    for starred in filter(None, [scope.tree.args.vararg, scope.tree.args.kwarg]):
        with f.at(starred):
            raise Diagnostic("a kernel cannot take a varying number of arguments")
    if len(kinds) != len(scope.parameters):
        counts = f"{len(scope.parameters)} arguments, not {len(kinds)}"
        raise LaunchError(f"kernel '{name}' takes {counts}")
    annotations = read_signature(session, definition, scope, {})
    inputs, arguments = {}, []
    for parameter, given in zip(scope.parameters, kinds, strict=True):
        annotation = annotations.get(parameter.arg)
        kind = accept(given, annotation)
        if kind is None:
            wanted = (
                annotation.of if isinstance(annotation, ConstAnnotation) else annotation
            )
            raise LaunchError(
                f"argument '{parameter.arg}' of kernel '{name}' must be "
                f"{getattr(wanted, '__name__', wanted)}, not {given}"
            )
        with f.at(parameter):
            inputs[scope.variables[parameter.arg]], argument = receive(
                f, parameter.arg, kind, given
            )
        arguments.append(argument)
    run_body(f, inputs, annotations)

    listed = ", ".join(
        _spell_argument(f, argument) for argument in arguments if argument
    )
    name = symbol or name
    head = f"sarek.kernel @{spell_name(name)}({listed})"
    head += f" block {list(definition.block)}" if definition.block else ""
    head += f" warp_size {definition.warp_size}" if definition.warp_size else ""
    finish_function(f, head)
    parameters = [argument.type if argument else None for argument in arguments]
    guards = list(session.dependencies.guards.values())
    return Translation(session.module.render(), name, parameters, guards)


def translate(
    definition: Definition, kinds: Sequence[Kind], symbol: str
) -> Translation:
    session = Session(fma=definition.fma, fast_math=definition.fast_math)

    def run() -> Translation:
        scope = session.scope_of(definition)
        instance = session.instances.setdefault(
            "kernel", FunctionInstance(session, definition, scope)
        )
        return _emit_kernel(Frame(session, instance), definition, kinds, symbol)

    return _infer(session, definition, run)


def _outside() -> None:
    """Stands in for the calling kernel when only a function's result type is wanted."""


def _as_element(f: Frame, value: Operand, narrows: bool) -> Value:
    """A result, in the type that NumPy would give an array of such results."""
    if is_tuple(value):
        members = [_as_element(f, item, narrows) for item in value.items]
        return settle(f, Composite(tuple, members))
    if isinstance(value, Weak) and value.basis is Basis.THREAD and value.kind != "i":
        part = F64 if value.type.is_numpy else value.type.usual
        return convert(f, value, with_parts(value.kind, part))
    made = settle(f, value)
    if made.in_numpy:
        # An i64 that stands for an i32 may hold a result that an i32 would not.
        keeps_type = not narrows or made.in_numpy is I32
        return made if keeps_type else cast(f, made, made.in_numpy)
    return cast(f, made, I64) if made.type is I32 else made


def infer_result(
    callee: Any, kinds: Sequence[Kind], ints: Sequence[int]
) -> Type | None:
    session, outside = Session(), Function(_outside)
    instance = FunctionInstance(session, outside, session.scope_of(outside))

    def make(f: Frame, at: int, kind: Kind) -> Operand:
        is_python = isinstance(kind, PythonNumber)
        basis = Basis.ARGUMENTS if is_python else Basis.WIDE_DATA
        value = receive(f, f"x{at}", kind, kind, basis)[0]
        if isinstance(value, Value) and is_python and ints:
            value.within(*bound_ints(ints))
        return value

    def run() -> Type | None:
        f = Frame(session, instance)
        arguments = [make(f, at, kind) for at, kind in enumerate(kinds)]
        result = call(f, f.lift(callee), arguments, {})
        found = None if result.is_none else _as_element(f, result, bool(ints)).type
        if isinstance(found, ArrayType):
            raise Diagnostic("expected a function that returns a value, not an array")
        return found

    has_code = isinstance(callee, Function)
    return _infer(session, callee if has_code else outside, run)
