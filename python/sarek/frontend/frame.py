"""The state of a translation, and of one function in it. Dispatches on syntax."""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from .annotations import Annotation
from .builder import Builder
from .dependencies import Dependencies
from .function import Function
from .host_values import lift
from .liveness import Liveness
from .module import Module
from .problems import Pending, Place, Problem, unsupported
from .scopes import Scope, Variable, bound_names, walk
from .slots import Progress, Slot
from .source import SourceError
from .types import ArrayType
from .values import Operand, Unusable, leaves
from .widths import Width

if TYPE_CHECKING:
    from .loops import Loop

#: The stored value of each variable that is certainly assigned.
Env = dict[Variable, Operand]


def place_of(function: Function, node: Any) -> Place:
    source = function.source
    return Place(source.file, node.lineno, source.column(node.lineno, node.col_offset))


class Instance:
    """A function for one list of argument types. It lasts from pass to pass."""

    def __init__(self, session: Session, function: Function, scope: Scope) -> None:
        self.function, self.scope = function, scope
        self._progress = session.progress
        self._slots: dict[Hashable, Slot] = {}
        self._widths: dict[Hashable, Width] = {}
        #: Why a variable cannot be carried from trip to trip, by the loop's slot.
        self.unsteady: dict[Slot, str] = {}
        #: A stored value of the form that it returns, once that is known.
        self.result: Operand | None = None
        #: The arguments without their numbers' types, which recursion may widen.
        self.outline: Hashable = None
        #: Keeps alive what its key knows by address.
        self.arguments: Sequence[Operand] = ()

    def slot(self, key: Hashable, name: str, changes: bool = False) -> Slot:
        if key not in self._slots:
            self._slots[key] = Slot(self._progress, name, changes)
        return self._slots[key]

    def width(self, key: Hashable) -> Width:
        if key not in self._widths:
            self._widths[key] = Width(self._progress)
        return self._widths[key]


class Session:
    """The translation of one kernel."""

    def __init__(self, *, fma: bool = True, fast_math: bool = False) -> None:
        self.fma, self.fast_math = fma, fast_math
        self.progress = Progress()
        self.instances: dict[Hashable, Instance] = {}
        self._scopes: dict[ast.AST, Scope] = {}
        self._liveness: dict[tuple[Scope, type], Liveness] = {}
        self.dependencies = Dependencies()
        self._followed: set[Function] = set()
        self.start_pass()

    def start_pass(self) -> None:
        self.module = Module()
        self.progress.start_pass()
        self.symbols: dict[Instance, str] = {}
        #: The functions being translated, outermost first, and their calls.
        self.stack: list[Instance] = []
        self.callers: list[Place] = []
        self.problem: Problem | None = None
        self.first_pending: Place | None = None

    @property
    def has_failed(self) -> bool:
        return bool(self.problem or self.first_pending)

    def scope_of(self, function: Function) -> Scope:
        if function not in self._followed:
            self._followed.add(function)
            function.refresh()
            self.dependencies.follow(function)
        try:
            tree = function.source.tree
        except SourceError as error:
            problem = Problem(str(error))
            code = function.python.__code__
            if not self.stack:
                problem.place = Place(code.co_filename, code.co_firstlineno, 1)
            raise problem from None
        if tree not in self._scopes:
            self._scopes[tree] = Scope(tree)
        return self._scopes[tree]

    def liveness_of(self, scope: Scope, kind: type[Liveness] = Liveness) -> Liveness:
        if (scope, kind) not in self._liveness:
            self._liveness[scope, kind] = kind(scope.body)
        return self._liveness[scope, kind]


Handler = TypeVar("Handler", bound=Callable[..., Any])
_HANDLERS: dict[type[ast.AST], Callable[[Frame, Any], Any]] = {}


def translates(*nodes: type[ast.AST]) -> Callable[[Handler], Handler]:
    """Registers a function `(frame, node)` for these kinds of syntax."""

    def register(handler: Handler) -> Handler:
        _HANDLERS.update(dict.fromkeys(nodes, handler))
        return handler

    return register


#: By the address of a host function: what a call of it in a kernel does.
BUILT_INS: dict[int, Callable[..., Operand]] = {}


def implements(*functions: object) -> Callable[[Handler], Handler]:
    """Registers a function `(frame, *arguments)` for calls of these host functions."""

    def register(handler: Handler) -> Handler:
        BUILT_INS.update(dict.fromkeys(map(id, functions), handler))
        return handler

    return register


class Frame(Builder):
    """One function, while one pass emits it."""

    def __init__(self, session: Session, instance: Instance) -> None:
        self.session, self.instance = session, instance
        self.function, self.scope = instance.function, instance.scope
        self.dependencies = session.dependencies
        super().__init__(session.module, place_of(self.function, self.scope.tree))
        self.liveness = session.liveness_of(self.scope)
        self.env: Env = {}
        #: False once no thread can get here.
        self.is_reachable = True
        #: The loops around this point; None stands for a superstep.
        self.loops: list[Loop | None] = []
        #: The trips that this point is in, of loops that are written out.
        self.trips: tuple[int, ...] = ()
        #: Whether it lies in a branch that only part of a launch takes.
        self.is_divergent = False
        #: What annotations have said of the variables so far.
        self.declared: dict[Variable, Annotation] = {}
        #: The stored values that the function was entered with.
        self.inputs: Env = {}
        self.is_kernel = False
        self.result_annotation: Annotation = None
        self.has_returned = False
        self.in_annotation = False

    @contextmanager
    def at(self, node: ast.AST) -> Iterator[None]:
        """Locates the ops and errors that arise inside."""
        outer, self.place = self.place, place_of(self.function, node)
        try:
            yield
        except Problem as problem:
            if problem.place is None:
                problem.place = self.place
                problem.callers = self.session.callers[::-1]
            raise
        finally:
            self.place = outer

    def evaluate(self, node: ast.AST) -> Operand:
        with self.at(node):
            if type(node) not in _HANDLERS:
                raise unsupported(node)
            result: Operand = _HANDLERS[type(node)](self, node)
            return result

    def run(self, statements: Sequence[ast.stmt]) -> None:
        """Goes on after an error, as a later line may widen the type behind it."""
        for statement in statements:
            if not self.is_reachable:
                return
            env, depth = dict(self.env), len(self.loops)
            try:
                self.evaluate(statement)
                continue
            except Problem as problem:
                self.session.problem = self.session.problem or problem
            except Pending:
                place = place_of(self.function, statement)
                self.session.first_pending = self.session.first_pending or place
            self.env, self.loops = env, self.loops[:depth]
            for name in bound_names([statement]):
                env[self.scope.variables[name]] = Unusable()
            returns = any(isinstance(node, ast.Return) for node in walk([statement]))
            # Without an error it was a recursive call, whose type other paths tell.
            self.is_reachable = not returns and self.session.problem is not None

    def slot(self, key: Hashable, name: str, changes: bool = False) -> Slot:
        """Each copy of a loop's body that is written out has slots of its own."""
        return self.instance.slot((key, self.trips), name, changes)

    def width(self, key: Hashable) -> Width:
        """The width of a float that is kept at the present place."""
        return self.instance.width((key, self.place, self.trips))

    def lift(self, value: Any) -> Operand:
        return lift(self, self.session.dependencies, value)

    def find_arrays_made_in(self, node: Any, stored: Operand) -> list[ArrayType]:
        """The arrays in a value that may have been allocated within `node`."""
        lines = range(node.lineno, node.end_lineno + 1)
        return [
            leaf.type
            for leaf in leaves(stored)
            if isinstance(leaf.type, ArrayType)
            for file, line in leaf.type.allocations
            if file == self.place.file and line in lines
        ]

    def is_live(self, variable: Variable, names: frozenset[str] | None) -> bool:
        return names is None or variable.is_captured or variable.name in names
