"""Assignments: plain, annotated and augmented, and the unpacking of tuples."""

import ast

from ..calls.iteration import list_items
from ..calls.references import load, locate, store
from ..diagnostics import Diagnostic
from ..inference.frame import Frame, translates
from ..inference.variables import assign, read_annotation
from ..ir.operands import Composite, is_array
from ..ir.values import Operand
from .expressions import evaluate_operand, operate
from .lost_writes import check_not_lost


def _unpack(f: Frame, targets: list[ast.expr], value: Operand) -> list[Operand]:
    items = list_items(f, value)
    stars = [at for at, target in enumerate(targets) if isinstance(target, ast.Starred)]
    if len(items) < len(targets) - 1 if stars else len(items) != len(targets):
        raise Diagnostic(f"{len(items)} values cannot be unpacked into {len(targets)}")
    if stars:
        rest = slice(stars[0], len(items) - (len(targets) - 1 - stars[0]))
        items[rest] = [Composite(tuple, items[rest])]
    return items


def assign_target(f: Frame, target: ast.expr, value: Operand) -> None:
    with f.at(target):
        if isinstance(target, ast.Name):
            # By custom `_` is never read, so it may take values of any types.
            if target.id != "_" or "_" in f.scope.read_names:
                assign(f, f.scope.variables[target.id], value)
        elif isinstance(target, ast.Starred):
            assign_target(f, target.value, value)
        elif isinstance(target, ast.Tuple | ast.List):
            items = _unpack(f, target.elts, value)
            for part, item in zip(target.elts, items, strict=True):
                assign_target(f, part, item)
        else:
            store(f, locate(f, target), value)


@translates(ast.Assign)
def _assign(f: Frame, node: ast.Assign) -> None:
    value = f.evaluate(node.value)
    for target in node.targets:
        assign_target(f, target, value)
    check_not_lost(f, node)


@translates(ast.AnnAssign)
def _annotated(f: Frame, node: ast.AnnAssign) -> None:
    if isinstance(node.target, ast.Name):
        variable = f.scope.variables[node.target.id]
        f.declared[variable] = read_annotation(f, node.annotation)
    if node.value:
        assign_target(f, node.target, f.evaluate(node.value))
        check_not_lost(f, node)


@translates(ast.AugAssign)
def _augmented(f: Frame, node: ast.AugAssign) -> None:
    target = node.target
    held = f.evaluate(target) if isinstance(target, ast.Name) else locate(f, target)
    old = load(f, held)
    if is_array(old):
        raise Diagnostic("a whole array cannot be updated at once", "write a loop")
    new = operate(f, node.op, old, evaluate_operand(f, node.op, node.value))
    if isinstance(target, ast.Name):
        assign_target(f, target, new)
    else:
        store(f, held, new)
        check_not_lost(f, node)
