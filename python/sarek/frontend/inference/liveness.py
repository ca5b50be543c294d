"""Liveness analysis, so that loops and branches carry only names that may be read."""

import ast
from collections.abc import Sequence
from typing import NamedTuple

from .scopes import walk

Names = frozenset[str]


class _Exits(NamedTuple):
    """What is live where a `break` and a `continue` lead."""

    broken: Names = frozenset()
    continued: Names = frozenset()


def overwritten(target: ast.AST) -> Names:
    if isinstance(target, ast.Tuple | ast.List):
        return frozenset().union(*map(overwritten, target.elts))
    return frozenset([target.id] if isinstance(target, ast.Name) else [])


class Liveness:
    def __init__(self, body: Sequence[ast.stmt]) -> None:
        self.after: dict[ast.AST, Names] = {}
        #: At the start of each iteration of a loop, and where it ends by itself.
        self.at_head: dict[ast.AST, Names] = {}
        self._reads: dict[ast.AST, Names] = {}
        self._block(body, frozenset(), _Exits(), record=True)

    def _read(self, node: ast.AST | None) -> Names:
        if node is None:
            return frozenset()
        if node not in self._reads:
            self._reads[node] = frozenset(
                part.id
                for part in walk([node])
                if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Load)
            )
        return self._reads[node]

    def _kill(self, live: Names, targets: Sequence[ast.AST]) -> Names:
        return live.difference(*map(overwritten, targets))

    def _block(
        self, body: Sequence[ast.stmt], live: Names, exits: _Exits, record: bool
    ) -> Names:
        for statement in reversed(body):
            if record:
                self.after[statement] = live
            live = self._statement(statement, live, exits, record)
        return live

    def _statement(
        self, node: ast.stmt, live: Names, exits: _Exits, record: bool
    ) -> Names:
        def block(body: Sequence[ast.stmt]) -> Names:
            return self._block(body, live, exits, record)

        match node:
            case ast.Break():
                return exits.broken
            case ast.Continue():
                return exits.continued
            case ast.Return():
                return self._read(node)
            case ast.Assign():
                return self._kill(live, node.targets) | self._read(node)
            case ast.AnnAssign() if node.value:
                return self._kill(live, [node.target]) | self._read(node)
            case ast.AugAssign():
                return live | overwritten(node.target) | self._read(node)
            case ast.If():
                return self._read(node.test) | block(node.body) | block(node.orelse)
            case ast.With():
                return block(node.body).union(*map(self._read, node.items))
            case ast.Match():
                found = live | self._read(node.subject)
                for case in node.cases:
                    found |= self._read(case.pattern) | self._read(case.guard)
                    found |= block(case.body)
                return found
            case ast.For() | ast.While():
                return self._loop(node, block(node.orelse), live, record)
        return live | self._read(node)

    def _loop(
        self, node: ast.For | ast.While, at_end: Names, after: Names, record: bool
    ) -> Names:
        # A second iteration can read nothing that the first could not.
        head = self._block(node.body, frozenset(), _Exits(after), record=False)
        if isinstance(node, ast.For):
            head = self._kill(head, [node.target]) | self._read(node.target)
        else:
            head |= self._read(node.test)
        head |= at_end
        if record:
            self.at_head[node] = head
            self._block(node.body, head, _Exits(after, head), record=True)
        return head | self._read(node.iter) if isinstance(node, ast.For) else head
