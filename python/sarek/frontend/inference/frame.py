"""The state of a translation and of one function in it, and the tables of handlers.

The tables are the only way by which a lower layer calls a higher one. `Frame.evaluate`
finds the handler for a piece of syntax, and `BUILT_INS` has those for functions.
"""

from __future__ import annotations

import ast
import copy
import functools
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

from ..annotations import Annotation
from ..dependencies import Dependencies
from ..diagnostics import Diagnostic, Location, Pending, unsupported
from ..function import Function
from ..ir.builder import Block, Builder
from ..ir.module import Module
from ..ir.operands import Composite, Unusable, leaves
from ..ir.values import Operand
from ..ir.widths import Width
from ..operations.host_values import lift
from ..source import SourceError
from ..types import ArrayType
from .liveness import Liveness, overwritten
from .replay import (
    SIMPLE_STATEMENTS,
    Link,
    Recording,
    Replay,
    has_steps,
    split_statement,
)
from .scopes import Scope, Variable, bound_names, walk
from .slots import Progress, Slot

#: The stored value of each variable that is certainly assigned.
Env = dict[Variable, Operand]


class Edge(NamedTuple):
    """A path into a merge. Conversions that it needs are emitted later, into `gap`."""

    gap: Block
    env: Env
    location: Location


class LoopExits:
    """The paths that leave one iteration of a loop."""

    def __init__(self) -> None:
        self.breaks: list[Edge] = []
        self.continues: list[Edge] = []


def location_of(function: Function, node: Any) -> Location:
    source = function.source
    return Location(
        source.file, node.lineno, source.column(node.lineno, node.col_offset)
    )


class FunctionInstance:
    """A function for one list of argument types, with what passes have inferred."""

    def __init__(self, session: Session, function: Function, scope: Scope) -> None:
        self.function, self.scope = function, scope
        self._progress = session.progress
        self._slots: dict[Hashable, Slot] = {}
        self.widths: dict[Hashable, Width] = {}
        #: Why a variable cannot be carried between iterations, by the loop's slot.
        self.uncarried: dict[Slot, str] = {}
        #: A stored value of the form that it returns, once that is known.
        self.result: Operand | None = None
        #: The arguments without their numbers' types, which recursion may widen.
        self.outline: Hashable = None
        #: The instance's key holds addresses of these, so they must stay alive.
        self.arguments: Sequence[Operand] = ()

    def slot(self, key: Hashable, name: str, changes: bool = False) -> Slot:
        if key not in self._slots:
            self._slots[key] = Slot(self._progress, name, changes)
        return self._slots[key]


class Session:
    """The translation of one kernel."""

    def __init__(self, *, fma: bool = True, fast_math: bool = False) -> None:
        self.fma, self.fast_math = fma, fast_math
        self.progress = Progress()
        self.instances: dict[Hashable, FunctionInstance] = {}
        self._scopes: dict[ast.AST, Scope] = {}
        self._liveness: dict[tuple[Scope, type], Liveness] = {}
        self.dependencies = Dependencies()
        self._followed: set[Function] = set()
        self.start_pass()

    def start_pass(self) -> None:
        self.module = Module()
        self.progress.start_pass()
        self.symbols: dict[FunctionInstance, str] = {}
        #: The functions being translated, outermost first, and their calls.
        self.stack: list[FunctionInstance] = []
        self.callers: list[Location] = []
        self.diagnostic: Diagnostic | None = None
        self.first_pending: Location | None = None
        #: Takes the steps of this pass, if they are to be replayed.
        self.recording: Recording | None = None

    def replay(self) -> None:
        """Infers what further passes would, if this one was recorded."""
        recording, self.recording = self.recording, None
        recorded = {i: name for i, name in self.symbols.items() if has_steps(i.scope)}

        def start_round() -> None:
            # A function that has no recorded steps is translated once in each round.
            self.module, self.symbols = Module(), recorded.copy()

        if recording:
            Replay(self.progress, recording.steps).run(start_round)

    @property
    def has_failed(self) -> bool:
        return bool(self.diagnostic or self.first_pending)

    def scope_of(self, function: Function) -> Scope:
        if function not in self._followed:
            self._followed.add(function)
            function.refresh()
            self.dependencies.follow(function)
        try:
            tree = function.source.tree
        except SourceError as error:
            diagnostic = Diagnostic(str(error))
            if not self.stack:
                diagnostic.location = Location.of_code(function.python.__code__)
            raise diagnostic from None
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


def implements(*functions: object, given: Any = None) -> Callable[[Handler], Handler]:
    """Registers a handler `(frame, *arguments)` for calls of these host functions.

    A handler that serves several functions takes one more parameter before the frame.
    It receives `given`, or the function that was called if `given` is `...`.
    """

    def register(handler: Handler) -> Handler:
        for function in functions:
            bound = functools.partial(handler, function if given is ... else given)
            BUILT_INS[id(function)] = handler if given is None else bound
        return handler

    return register


def _run_again(
    statement: ast.stmt,
    inputs: Sequence[Variable],
    outputs: Sequence[Variable],
    f: Frame,
    values: Sequence[Operand],
) -> list[Operand]:
    f.env = dict(zip(inputs, values, strict=True))
    f.evaluate(statement)
    return [f.env.get(variable, Unusable()) for variable in outputs]


class Frame(Builder):
    """The state of one function while one pass emits it."""

    def __init__(self, session: Session, instance: FunctionInstance) -> None:
        self.session, self.instance = session, instance
        self.function, self.scope = instance.function, instance.scope
        start = location_of(self.function, self.scope.tree)
        super().__init__(session.module, start, session.dependencies)
        self.liveness = session.liveness_of(self.scope)
        is_recorded = not session.stack or has_steps(self.scope)
        self.recording = session.recording if is_recorded else None
        self.env: Env = {}
        #: False once no thread can get here.
        self.is_reachable = True
        #: The loops around this point; None stands for a superstep.
        self.loops: list[LoopExits | None] = []
        #: For each unrolled loop around this point, the number of the iteration.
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
        outer, self.location = self.location, location_of(self.function, node)
        try:
            yield
        except Diagnostic as diagnostic:
            if diagnostic.location is None:
                diagnostic.location = self.location
                diagnostic.callers = self.session.callers[::-1]
            raise
        finally:
            self.location = outer

    def evaluate(self, node: ast.AST) -> Operand:
        with self.at(node):
            if type(node) not in _HANDLERS:
                raise unsupported(node)
            result: Operand = _HANDLERS[type(node)](self, node)
            return result

    def run(self, statements: Sequence[ast.stmt]) -> None:
        """Translates statements. It goes on after an error, which may prove false.

        A later line can widen the type that caused it.
        """
        for statement in statements:
            if not self.is_reachable:
                return
            env, depth = dict(self.env), len(self.loops)
            try:
                self.evaluate(statement)
                self._record_statement(statement, env)
                continue
            except Diagnostic as diagnostic:
                self.session.diagnostic = self.session.diagnostic or diagnostic
            except Pending:
                location = location_of(self.function, statement)
                self.session.first_pending = self.session.first_pending or location
            self.env, self.loops = dict(env), self.loops[:depth]
            for name in bound_names([statement]):
                self.env[self.scope.variables[name]] = Unusable()
            self._record_statement(statement, env)
            returns = any(isinstance(node, ast.Return) for node in walk([statement]))
            # Without an error it was a recursive call, whose type other paths tell.
            self.is_reachable = not returns and self.session.diagnostic is not None

    def record(
        self,
        action: Callable[[Frame, list[Operand]], list[Operand]],
        inputs: Sequence[Link],
        outputs: Env,
        *,
        fills_slots: bool = False,
    ) -> None:
        """Records a step, whose `action` is given a copy of this frame as it is now."""
        session, saved = self.session, copy.copy(self)
        saved.loops, saved.declared = list(self.loops), dict(self.declared)
        stack, callers = list(session.stack), list(session.callers)

        def run(values: list[Operand]) -> list[Operand]:
            session.stack, session.callers = list(stack), list(callers)
            f = copy.copy(saved)
            f.block, f.is_reachable = Block(), True
            return action(f, values)

        assert self.recording
        self.recording.add(run, inputs, outputs, fills_slots=fills_slots)

    def _record_statement(self, statement: ast.stmt, before: Env) -> None:
        recording = self.recording
        if not recording or not isinstance(statement, SIMPLE_STATEMENTS):
            return

        def find_inputs(part: ast.stmt) -> dict[Variable, Link]:
            names = [node.id for node in ast.walk(part) if isinstance(node, ast.Name)]
            stored = (
                overwritten(part.targets[0]) if isinstance(part, ast.Assign) else ()
            )
            for name in stored:
                names.remove(name)
            variables = [v for v in map(self.scope.resolve, names) if v in before]
            # One of them may hold a closure, which reads variables of its own.
            if any(isinstance(before[v], Composite) for v in variables):
                variables += self.scope.captured
            return {v: recording.find(v, before[v]) for v in variables if v in before}

        # Every part reads the variables as they were before the whole statement.
        parts = {part: find_inputs(part) for part in split_statement(statement)}
        for part, inputs in parts.items():
            bound = map(self.scope.variables.get, bound_names([part], members=True))
            outputs = {v: self.env[v] for v in bound if v in self.env}
            action = functools.partial(_run_again, part, list(inputs), list(outputs))
            self.record(action, list(inputs.values()), outputs)

    def slot(self, key: Hashable, name: str, changes: bool = False) -> Slot:
        """The slot for a key. Each copy of an unrolled loop's body has its own."""
        return self.instance.slot((key, self.trips), name, changes)

    def width(self, key: Hashable) -> Width:
        """The width of a float that is kept at the present place."""
        widths, key = self.instance.widths, (key, self.location, self.trips)
        if key not in widths:
            widths[key] = self.session.progress.new_width()
        self.session.progress.used.add(widths[key])
        return widths[key]

    def lift(self, value: Any) -> Operand:
        return lift(self, self.dependencies, value)

    def find_arrays_made_in(self, node: Any, stored: Operand) -> list[ArrayType]:
        """The arrays in a value that may have been allocated within `node`."""
        lines = range(node.lineno, node.end_lineno + 1)
        return [
            leaf.type
            for leaf in leaves(stored)
            if isinstance(leaf.type, ArrayType)
            for file, line in leaf.type.allocations
            if file == self.location.file and line in lines
        ]

    def is_live(self, variable: Variable, names: frozenset[str] | None) -> bool:
        return names is None or variable.is_captured or variable.name in names
