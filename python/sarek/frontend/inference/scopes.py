"""Python's scoping rules: which variable a name in a function stands for."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

from ..source import Syntax, find_defaults, parse

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


class Variable:
    def __init__(self, name: str) -> None:
        self.name = name
        #: Whether an inner function reads it, and whether the body assigns to it.
        self.is_captured = False
        self.is_assigned = False


def walk(roots: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """The nodes that run in one function, in the order of the text."""
    pending = list(roots)[::-1]
    while pending:
        node = pending.pop()
        yield node
        if isinstance(node, FUNCTIONS):
            pending += reversed(find_defaults(node).values())
        else:
            pending += list(ast.iter_child_nodes(node))[::-1]


def root_of(target: ast.AST) -> ast.AST:
    while isinstance(target, ast.Attribute | ast.Subscript):
        target = target.value
    return target


def bound_names(roots: Iterable[ast.AST], *, members: bool = False) -> list[str]:
    """The names that are assigned; with `members`, also `p` in `p.x = 1`."""
    found = []
    for node in walk(roots):
        if isinstance(node, ast.FunctionDef | ast.MatchAs) and node.name:
            found.append(node.name)
        elif isinstance(getattr(node, "ctx", None), ast.Store):
            target = root_of(node) if members else node
            if isinstance(target, ast.Name):
                found.append(target.id)
    return list(dict.fromkeys(found))


class Scope:
    """A function's text and its variables. The parent is a function around it."""

    def __init__(self, tree: Syntax, parent: Scope | None = None) -> None:
        self.tree, self.parent = tree, parent
        self.name = getattr(tree, "name", "lambda")
        self.body: list[ast.stmt]
        if isinstance(tree, ast.Lambda):
            self.body = [ast.copy_location(ast.Return(tree.body), tree.body)]
        else:
            self.body = tree.body
        #: From the decorator of a function that is defined in a kernel.
        self.max_depth: int | None = None
        given = tree.args
        listed = [*given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs]
        #: In the order of the signature.
        self.parameters = [one for one in [*listed, given.kwarg] if one]
        self.defaults = find_defaults(tree)
        assigned = bound_names(self.body)
        names = [parameter.arg for parameter in self.parameters] + assigned
        self.variables = {name: Variable(name) for name in names}
        for name in assigned:
            self.variables[name].is_assigned = True
        nodes = list(walk(self.body))
        self.node_count = len(nodes)
        self.returns_value = any(isinstance(n, ast.Return) and n.value for n in nodes)
        self.read_names = {
            node.id
            for node in ast.walk(tree)
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
        }
        self.children = {n: Scope(n, self) for n in nodes if isinstance(n, FUNCTIONS)}

        used = [self.resolve(node.id) for node in nodes if isinstance(node, ast.Name)]
        used += [
            variable for child in self.children.values() for variable in child.free
        ]
        #: The variables of enclosing functions that this one, or one inside, reads.
        self.free: list[Variable] = [
            variable
            for variable in dict.fromkeys(used)
            if variable and self.variables.get(variable.name) is not variable
        ]
        for variable in self.free:
            variable.is_captured = True
        #: The variables that a closure may read when this function uses it.
        self.captured = [v for v in self.variables.values() if v.is_captured]
        self.captured += self.free

    def resolve(self, name: str) -> Variable | None:
        """None for a global, a builtin, or a name that the host's closure holds."""
        if name in self.variables:
            return self.variables[name]
        return self.parent.resolve(name) if self.parent else None


EMPTY_SCOPE = Scope(parse("lambda: None", "eval").body)
