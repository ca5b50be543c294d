"""Refuses a change to a copy of a record that nothing then reads.

In Python and in Numba, `q = a[i]; q.x = 1` changes the array. Here it cannot.
"""

import ast
from collections.abc import Sequence

from ..diagnostics import Diagnostic
from ..inference.frame import Frame
from ..inference.liveness import Liveness, Names, overwritten
from ..inference.scopes import Scope, root_of, walk
from ..ir.operands import is_array
from ..ir.values import Value
from ..types import RecordType

#: Ends a read that serves only to change the same record.
_INWARD = "?"


def _root(read: str) -> str:
    return read.removesuffix(_INWARD).partition(".")[0]


def _list_targets(node: ast.AST | None) -> list[ast.expr]:
    if isinstance(node, ast.Tuple | ast.List):
        return [target for part in node.elts for target in _list_targets(part)]
    if isinstance(node, ast.Assign):
        return [target for part in node.targets for target in _list_targets(part)]
    if isinstance(node, ast.AugAssign | ast.AnnAssign):
        return [node.target]
    is_stored = isinstance(getattr(node, "ctx", None), ast.Store)
    return [node] if is_stored and isinstance(node, ast.expr) else []


class _FieldLiveness(Liveness):
    """Tells a read of `q.x`, which is "q.x", from a read of all of "q"."""

    def _read(self, node: ast.AST | None) -> Names:
        parts = list(walk([node] if node else []))
        members = [t for t in _list_targets(node) if not isinstance(t, ast.Name)]
        written = [root_of(target) for target in members]
        changed = {getattr(root, "id", "") for root in written}
        is_inward = len(changed) == 1 and members == _list_targets(node)
        fields = {p.value: p.attr for p in parts if isinstance(p, ast.Attribute)}
        return frozenset(
            part.id
            + (f".{fields[part]}" if part in fields else "")
            + _INWARD * (is_inward and part.id in changed)
            for part in parts
            if isinstance(part, ast.Name)
            and isinstance(part.ctx, ast.Load)
            and part not in written
        )

    def _kill(self, live: Names, targets: Sequence[ast.AST]) -> Names:
        names = frozenset().union(*map(overwritten, targets))
        return frozenset(read for read in live if _root(read) not in names)


def _is_built_here(scope: Scope, name: str) -> bool:
    """Whether the variable only ever holds what calls return, and so no copy."""
    built = [
        target
        for node in walk(scope.body)
        if isinstance(node, ast.Assign)
        for target, value in _pair(node.targets[0], node.value)
        if isinstance(value, ast.Call)
    ]
    return all(parameter.arg != name for parameter in scope.parameters) and all(
        node in built
        for node in walk(scope.body)
        if isinstance(node, ast.Name)
        and node.id == name
        and isinstance(node.ctx, ast.Store)
    )


def _pair(target: ast.expr, value: ast.expr) -> list[tuple[ast.expr, ast.expr]]:
    if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
        return list(zip(target.elts, value.elts, strict=False))
    return [(target, value)]


def _first_field(target: ast.expr) -> str | None:
    while isinstance(target, ast.Attribute | ast.Subscript):
        if isinstance(target.value, ast.Name):
            return getattr(target, "attr", None)
        target = target.value
    return None


def _is_lost(
    f: Frame, node: ast.stmt, target: ast.expr, name: str, held: Value
) -> bool:
    live = f.session.liveness_of(f.scope, _FieldLiveness).after[node]
    reads = {read for read in live if _root(read) == name}
    if all(read.endswith(_INWARD) for read in reads):
        return True
    field = _first_field(target)
    if field is None or not isinstance(held.type, RecordType):
        return False
    others = {f"{name}.{other}" for other in held.type.names if other != field}
    is_unread = {read.removesuffix(_INWARD) for read in reads} <= others
    return is_unread and not _is_built_here(f.scope, name)


def check_not_lost(f: Frame, node: ast.stmt) -> None:
    """Looks at an assignment that has just been translated."""
    for target in _list_targets(node):
        root = root_of(target)
        variable = f.scope.variables.get(getattr(root, "id", ""))
        if root is target or not variable or variable.is_captured:
            continue
        held = f.env[variable]
        if not isinstance(held, Value) or is_array(held):
            continue
        if _is_lost(f, node, target, variable.name, held):
            with f.at(target):
                raise Diagnostic(
                    f"'{variable.name}' is a copy, and nothing reads this change",
                    "to change an array, assign to its element: 'a[i].field = ...'",
                )
