"""Translates the functions that kernels call, once for each list of argument types."""

import ast
from collections.abc import Hashable

from ..annotations import Annotation, ConstAnnotation
from ..diagnostics import Diagnostic, Pending, unsupported
from ..function import Function
from ..inference.frame import Frame, FunctionInstance, Session
from ..inference.scopes import EMPTY_SCOPE, Scope, Variable, root_of, walk
from ..inference.variables import assign, conform, list_closures, read_annotation
from ..ir.builder import names
from ..ir.module import quote, spell_name
from ..ir.operands import NONE, Composite, describe, form, leaves, renew
from ..ir.values import Operand, Value
from ..types import RecordType, Type

#: Calls within calls. Recursion on constants that does not end is stopped here.
_MAX_NESTING = 32


def read_signature(
    session: Session,
    function: Function,
    scope: Scope,
    captured: dict[Variable, Operand],
) -> dict[str, Annotation]:
    """The annotation of each parameter that has one, and of "return"."""
    nodes = {parameter.arg: parameter.annotation for parameter in scope.parameters}
    nodes["return"] = getattr(scope.tree, "returns", None)
    known = {} if scope.parent else function.annotations
    missing = {name: node for name, node in nodes.items() if node and name not in known}
    if not missing:
        return known
    # Annotations see the scope around a function. What they emit is dropped.
    around = Frame(session, FunctionInstance(session, function, scope))
    around.scope = scope.parent or EMPTY_SCOPE
    around.env = dict(captured)
    return known | {
        name: read_annotation(around, node) for name, node in missing.items()
    }


def call_helper(
    f: Frame,
    function: Function,
    scope: Scope,
    values: list[Operand],
    captured: dict[Variable, Operand],
) -> Operand:
    session = f.session
    annotations = read_signature(session, function, scope, f.env | captured)
    inputs: dict[Variable, Operand] = {}
    outline: list[Hashable] = []
    for parameter, value in zip(scope.parameters, values, strict=True):
        annotation = annotations.get(parameter.arg)
        if parameter is not scope.tree.args.vararg:
            value = conform(
                f, value, annotation, f"'{parameter.arg}' of '{scope.name}'"
            )
        inputs[scope.variables[parameter.arg]] = value
        outline.append(form(value, roughly=not isinstance(annotation, ConstAnnotation)))
    inputs |= captured
    outline += [form(value, roughly=True) for value in captured.values()]
    instance = _find_instance(
        session, function, scope, list(inputs.values()), tuple(outline)
    )

    for variable, value in inputs.items():
        slot = instance.slot(("input", variable), f"parameter '{variable.name}'")
        # What a recursion changes differs from frame to frame.
        is_passed_on = instance is f.instance and _is_same(value, f.inputs[variable])
        varies = instance in session.stack and not is_passed_on
        inputs[variable] = slot.assign(f, value, varies=varies)
    if instance not in session.symbols:
        if len(session.stack) > _MAX_NESTING:
            raise Diagnostic(f"calls are nested more than {_MAX_NESTING} deep")
        session.callers.append(f.location)
        try:
            _emit_helper(session, instance, inputs, annotations)
        finally:
            session.callers.pop()
    session.progress.used.add(instance)
    if instance.result is None:
        raise Pending
    operands = [leaf for value in inputs.values() for leaf in leaves(value)]
    result = renew(f, instance.result)
    results = leaves(result)
    types = f"({f.types(operands)}) -> ({f.types(results)})"
    f.emit(
        f"sarek.call @{session.symbols[instance]}({names(operands)}) : {types}", results
    )
    return result


def _is_same(first: Operand, second: Operand) -> bool:
    """Whether the same SSA values carry both."""
    return names(leaves(first)) == names(leaves(second))


def _find_instance(
    session: Session,
    function: Function,
    scope: Scope,
    values: list[Operand],
    outline: Hashable,
) -> FunctionInstance:
    """Finds or makes the instance that a call refers to.

    A recursive call widens the parameters of the running instance, and makes no new
    one. That way `max_depth` counts every frame.
    """
    for instance in reversed(session.stack):
        is_same = instance.function is function and instance.scope is scope
        if is_same and instance.outline == outline:
            return instance
    key = function, scope, outline, tuple(map(form, values))
    if key not in session.instances:
        instance = session.instances[key] = FunctionInstance(session, function, scope)
        instance.outline, instance.arguments = outline, values
        instance.result = None if scope.returns_value else NONE
    return session.instances[key]


def run_body(
    f: Frame, inputs: dict[Variable, Operand], declared: dict[str, Annotation]
) -> None:
    """Translates a function's statements, given its parameters' stored values."""
    scope, session = f.scope, f.session
    with f.at(scope.tree):
        if isinstance(scope.tree, ast.AsyncFunctionDef):
            raise unsupported(scope.tree)
    for node in walk(scope.body):
        # These change the meaning of a function even where they do not run.
        if isinstance(node, ast.Yield | ast.YieldFrom | ast.Global | ast.Nonlocal):
            with f.at(node):
                raise unsupported(node)
    for closure in list_closures(Composite(tuple, list(inputs.values()))):
        if any(scope.variables.get(v.name) is v for v in closure.captured):
            raise Diagnostic(
                "a function cannot pass itself a closure over its variables"
            )
    f.inputs, f.env = inputs, dict(inputs)
    f.result_annotation = declared.get("return")
    session.stack.append(f.instance)
    try:
        for parameter in scope.parameters:
            variable = scope.variables[parameter.arg]
            if variable.is_assigned:
                annotation = declared.get(parameter.arg)
                if isinstance(annotation, Type):
                    f.declared[variable] = annotation
                with f.at(parameter):
                    assign(f, variable, inputs[variable])
        f.run(scope.body)
        if f.is_reachable and not f.is_kernel:
            with f.at(scope.tree):
                record_result(f, NONE, is_implicit=True)
    finally:
        session.stack.pop()


def record_result(f: Frame, stored: Operand, *, is_implicit: bool = False) -> None:
    """Notes the form of a returned value. All of a function's returns must agree."""
    known, progress = f.instance.result, f.session.progress
    if known and f.types(leaves(known)) != f.types(leaves(stored)):
        progress.is_stale = True
    if known is None or form(known) != form(stored):
        rough = form(stored, roughly=True)
        if known and f.has_returned and form(known, roughly=True) != rough:
            name = f"'{f.scope.name}' returns {describe(known)}"
            if is_implicit:
                raise Diagnostic(f"{name}, but may reach its end without a 'return'")
            raise Diagnostic(f"{name} elsewhere, but {describe(stored)} here")
        progress.has_learned = True
        progress.changed.add(f.instance)
        progress.is_stale |= known is not None
    f.instance.result, f.has_returned = stored, True


def _check_receiver(f: Frame, inputs: dict[Variable, Operand]) -> None:
    """Refuses a method that changes `self`, which is a copy, and does not return it."""
    receiver = {variable.name: value for variable, value in inputs.items()}.get("self")
    if not isinstance(receiver, Value) or not isinstance(receiver.type, RecordType):
        return
    nodes = list(walk(f.scope.body))
    returned = walk(node for node in nodes if isinstance(node, ast.Return))
    bases = [node.value for node in nodes if isinstance(node, ast.Attribute)]
    if any(
        getattr(node, "id", "") == "self" and node not in bases for node in returned
    ):
        return
    for node in nodes:
        is_store = isinstance(getattr(node, "ctx", None), ast.Store)
        root = root_of(node)
        if is_store and root is not node and getattr(root, "id", "") == "self":
            with f.at(node):
                hint = "records are values: return self, and assign the result"
                raise Diagnostic("this changes only a copy of the record", hint)


def _emit_helper(
    session: Session,
    instance: FunctionInstance,
    inputs: dict[Variable, Operand],
    annotations: dict[str, Annotation],
) -> None:
    f = Frame(session, instance)
    symbol = spell_name(session.module.new_symbol(f.scope.name))
    session.symbols[instance] = symbol
    own = {variable: renew(f, x, variable.name) for variable, x in inputs.items()}
    _check_receiver(f, own)
    run_body(f, own, annotations)
    results = leaves(instance.result or NONE)
    if results and not f.block.has_exited:
        f.exit("return", f.undefined(results))

    parameters = [leaf for stored in own.values() for leaf in leaves(stored)]
    listed = ", ".join(f"{leaf}: {f.spell(leaf.type)}" for leaf in parameters)
    head = f"sarek.func private @{symbol}({listed})"
    head += f" -> ({f.types(results)})" if results else ""
    finish_function(f, head + _spell_options(f))


def _spell_options(f: Frame) -> str:
    if f.scope.parent:
        return f" max_depth {f.scope.max_depth}" if f.scope.max_depth else ""
    function = f.function
    options = f" max_depth {function.max_depth}" if function.max_depth else ""
    options += f" intrinsic {function.intrinsic}" if function.intrinsic else ""
    native = [
        f"{spell_name(name)} = {quote(code)}" for name, code in function.native.items()
    ]
    return options + (f" native {{{', '.join(native)}}}" if native else "")


def finish_function(f: Frame, head: str) -> None:
    lines = [f"{head} {{", *f.block.render(1), f"}} {f.module.locate(f.location)}"]
    f.module.functions.append("\n".join(lines))
