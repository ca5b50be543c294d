"""Assignments: plain, annotated and augmented, and the unpacking of tuples."""

from __future__ import annotations

import ast

from .expressions import evaluate_operand, operate
from .frame import Frame, translates
from .iteration import list_items
from .places import load, locate, store
from .problems import Problem
from .scopes import root_of
from .values import Composite, Operand, Value, is_array
from .variables import assign, read_annotation


def _unpack(f: Frame, targets: list[ast.expr], value: Operand) -> list[Operand]:
    items = list_items(f, value)
    stars = [at for at, target in enumerate(targets) if isinstance(target, ast.Starred)]
    if len(items) < len(targets) - 1 if stars else len(items) != len(targets):
        raise Problem(f"{len(items)} values cannot be unpacked into {len(targets)}")
    if stars:
        rest = slice(stars[0], len(items) - (len(targets) - 1 - stars[0]))
        items[rest] = [Composite(tuple, items[rest])]
    return items


def assign_target(
    f: Frame, target: ast.expr, value: Operand, *, varies: bool = False
) -> None:
    with f.at(target):
        if isinstance(target, ast.Name):
            # By custom `_` is never read, so it may take values of any types.
            if target.id != "_" or "_" in f.scope.read_names:
                assign(f, f.scope.variables[target.id], value, varies=varies)
        elif isinstance(target, ast.Starred):
            assign_target(f, target.value, value, varies=varies)
        elif isinstance(target, ast.Tuple | ast.List):
            items = _unpack(f, target.elts, value)
            for part, item in zip(target.elts, items, strict=True):
                assign_target(f, part, item, varies=varies)
        else:
            store(f, locate(f, target), value)


def _warn_if_lost(f: Frame, node: ast.stmt, target: ast.expr) -> None:
    """In Python and in Numba, `q = a[i]; q.x = 1` would have changed the array."""
    root = root_of(target)
    variable = f.scope.variables.get(getattr(root, "id", ""))
    if root is target or not variable or f.is_live(variable, f.liveness.after[node]):
        return
    held = f.env[variable]
    if isinstance(held, Value) and not is_array(held):
        f.session.warnings[f.place] = (
            f"'{variable.name}' is a copy, and is not read after this change; "
            "to change an array, assign to its element, as in 'a[i].field = ...'"
        )


@translates(ast.Assign)
def _assign(f: Frame, node: ast.Assign) -> None:
    value = f.evaluate(node.value)
    for target in node.targets:
        assign_target(f, target, value)
        _warn_if_lost(f, node, target)


@translates(ast.AnnAssign)
def _annotated(f: Frame, node: ast.AnnAssign) -> None:
    if isinstance(node.target, ast.Name):
        variable = f.scope.variables[node.target.id]
        f.instance.declared[variable] = read_annotation(f, node.annotation)
    if node.value:
        assign_target(f, node.target, f.evaluate(node.value))


@translates(ast.AugAssign)
def _augmented(f: Frame, node: ast.AugAssign) -> None:
    target = node.target
    place = f.evaluate(target) if isinstance(target, ast.Name) else locate(f, target)
    old = load(f, place)
    if is_array(old):
        raise Problem("a whole array cannot be updated at once", "write a loop")
    new = operate(f, node.op, old, evaluate_operand(f, node.op, node.value))
    if isinstance(target, ast.Name):
        assign_target(f, target, new, varies=True)
    else:
        store(f, place, new)
        _warn_if_lost(f, node, target)
