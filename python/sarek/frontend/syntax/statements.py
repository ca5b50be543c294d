"""The statements that are neither assignments, loops nor `match`."""

import ast

from ... import language
from ..calls.helpers import record_result
from ..diagnostics import Diagnostic
from ..inference.branches import Merge, branch, list_edges, run_arm
from ..inference.frame import Frame, translates
from ..inference.variables import assign, conform
from ..ir.module import quote
from ..ir.operands import NONE, Static, leaves
from ..operations.conversions import as_operand, convert
from ..operations.host_values import lower
from ..types import BOOL
from .expressions import define_closure, test


@translates(ast.Pass)
def _pass(f: Frame, node: ast.Pass) -> None:
    pass


@translates(ast.Expr)
def _expression(f: Frame, node: ast.Expr) -> None:
    value = f.evaluate(node.value)
    if isinstance(value, Static) and not isinstance(node.value, ast.Constant):
        if value.value is language.superstep:
            raise Diagnostic("a superstep is written 'with sk.superstep():'")
        if callable(value.value):
            raise Diagnostic("this names a function, but does not call it", "add '()'")


@translates(ast.If)
def _if(f: Frame, node: ast.If) -> None:
    then, otherwise = (lambda: f.run(node.body)), (lambda: f.run(node.orelse))
    branch(f, test(f, node.test), then, otherwise, live=f.liveness.after[node])


@translates(ast.Return)
def _return(f: Frame, node: ast.Return) -> None:
    if None in f.loops:
        raise Diagnostic("'return' cannot leave a superstep")
    value = f.evaluate(node.value) if node.value else NONE
    if f.is_kernel and not value.is_none:
        raise Diagnostic("a kernel cannot return a value", "write it to an array")
    what = f"the result of '{f.scope.name}'"
    value = conform(f, value, f.result_annotation, what)
    varies = f.is_divergent or bool(f.loops)
    stored = f.instance.slot("result", what).assign(f, value, varies=varies)
    if not all(array.shared for array in f.find_arrays_made_in(f.scope.tree, stored)):
        hint = "let the caller make it and pass it in, or return a tuple"
        raise Diagnostic("a local array ends with the function that made it", hint)
    record_result(f, stored)
    f.exit("return", leaves(stored))
    f.is_reachable = False


@translates(ast.Assert)
def _assert(f: Frame, node: ast.Assert) -> None:
    condition = test(f, node.test)
    if condition is True:
        return
    message = ast.unparse(node.test)
    if isinstance(node.msg, ast.JoinedStr):
        # A fault carries no values, so the fields stay as they were written.
        parts = node.msg.values
        message = "".join(
            str(part.value) if isinstance(part, ast.Constant) else ast.unparse(part)
            for part in parts
        )
    elif node.msg:
        with f.at(node.msg):
            message = f.dependencies.ask(str, lower(f.evaluate(node.msg)))
    f.emit(f"sarek.assert {convert(f, as_operand(condition), BOOL)}, {quote(message)}")
    f.is_reachable = condition is not False


@translates(ast.With)
def _with(f: Frame, node: ast.With) -> None:
    item = node.items[0]
    is_superstep = f.evaluate(item.context_expr).static is language.superstep
    if not is_superstep or item.optional_vars or len(node.items) > 1:
        raise Diagnostic("'with' is supported only as 'with sk.superstep():'")
    outer = f.env
    f.loops.append(None)
    arm = run_arm(f, outer, lambda: f.run(node.body))
    f.loops.pop()
    merge = Merge(f, outer, list_edges(f, [arm]), f.liveness.after[node], varies=False)
    with f.inside(arm.block):
        f.emit("sarek.yield" + f.typed(merge.operands(arm.env or {})))
    arrow = f" -> {f.types(merge.results)}" if merge.results else ""
    f.nest(merge.results, f"sarek.superstep{arrow} {{", arm.block, "}")
    f.env = merge.env


@translates(ast.FunctionDef)
def _define(f: Frame, node: ast.FunctionDef) -> None:
    for decorator in node.decorator_list:
        options = decorator if isinstance(decorator, ast.Call) else None
        named = f.evaluate(options.func if options else decorator)
        with f.at(decorator):
            if named.static is not language.func:
                raise Diagnostic("inside a kernel, the only decorator is @sk.func")
            for keyword in options.keywords if options else ():
                depth = f.evaluate(keyword.value).known_integer or 0
                if keyword.arg != "max_depth" or not 0 < depth < 2**31:
                    raise Diagnostic(
                        "here sk.func takes only a positive, constant max_depth"
                    )
                f.scope.children[node].max_depth = depth
    assign(f, f.scope.variables[node.name], define_closure(f, node))
