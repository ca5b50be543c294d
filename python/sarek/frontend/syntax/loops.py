"""`for` and `while`, with `break`, `continue` and `else`.

A loop without early exits becomes `scf.for` or `scf.while`, and any other a
`sarek.loop`.
"""

import ast
import copy
from collections.abc import Callable, Iterable, Sequence

from ..calls.iteration import Counter, count, is_written_out, try_list_items
from ..diagnostics import Diagnostic
from ..inference.branches import (
    Merge,
    branch,
    find_links,
    record_meeting,
    store_again,
    store_all,
)
from ..inference.frame import Edge, Env, Frame, LoopExits, translates
from ..inference.replay import Link
from ..inference.scopes import Variable, bound_names, walk
from ..inference.slots import Slot
from ..ir.builder import Block
from ..ir.operands import Unusable, describe, form, is_array, leaves, rebuild, renew
from ..ir.values import Operand, Value
from ..operations.comparisons import Condition
from ..operations.conversions import constant
from ..types import BOOL
from .assignments import assign_target
from .expressions import evaluate_collection, test


def _has_exits(body: Iterable[ast.AST]) -> bool:
    """Whether a `break` or `continue` belongs to the loop with this body."""
    for node in body:
        if isinstance(node, ast.Break | ast.Continue):
            return True
        parts = ast.iter_child_nodes(node)
        inner = node.orelse if isinstance(node, ast.For | ast.While) else parts
        if _has_exits(x for x in inner if not isinstance(x, ast.expr)):
            return True
    return False


class Loop(LoopExits):
    """The variables that a loop carries between iterations, and its exits."""

    def __init__(self, f: Frame, node: ast.For | ast.While) -> None:
        super().__init__()
        self.f, self.node, self.outer = f, node, f.env
        head = [node.target] if isinstance(node, ast.For) else [node.test]
        parts = [*head, *node.body]
        rebound = set(bound_names(parts))
        self._changing = [
            variable
            for name in bound_names(parts, members=True)
            if (variable := f.scope.variables.get(name))
            and (name in rebound or not is_array(f.env.get(variable, Unusable())))
        ]
        #: The variables at the start of an iteration.
        self.head: Env = dict(f.env)
        for variable in self._changing:
            self.head.pop(variable, None)
        #: In a recorded pass, what brings each variable into the loop, and to `head`.
        self._entries: dict[Variable, list[Link]] = {}
        self._links: dict[Variable, Link] = {}
        self.carried: list[Variable] = []
        self.initial: list[Value] = []
        self.arguments: list[Value] = []
        for variable in self._list_live():
            slot = self._slot(variable)
            if slot in f.instance.uncarried:
                self.head[variable] = Unusable(f.instance.uncarried[slot])
            elif variable in f.env:
                stored = slot.assign(f, f.env[variable], varies=True)
                self._carry(variable, stored, leaves(stored))
                entry = Edge(f.block, f.env, f.location)
                self._entries[variable] = find_links(f, variable, [entry])
                self._record_head(variable, self._entries[variable])
        f.env = dict(self.head)

    def _slot(self, variable: Variable) -> Slot:
        changes = variable in self.outer
        return self.f.slot(
            (self.node, variable), f"variable '{variable.name}'", changes
        )

    def _list_live(self) -> list[Variable]:
        live = self.f.liveness.at_head[self.node]
        return [
            variable for variable in self._changing if self.f.is_live(variable, live)
        ]

    def _carry(self, variable: Variable, stored: Operand, initial: list[Value]) -> None:
        self.head[variable] = renew(self.f, stored, variable.name)
        self.carried.append(variable)
        self.initial += initial
        self.arguments += leaves(self.head[variable])

    def _record_head(self, variable: Variable, links: list[Link]) -> None:
        f, head = self.f, self.head[variable]
        if recording := f.recording:
            record_meeting(f, self._slot(variable), variable, links, head, varies=True)
            self._links[variable] = recording.find(variable, head)

    def _record_next(self, variable: Variable, links: list[Link]) -> None:
        """Records the end of an iteration, which gives the value after the loop."""
        f, slot, head = self.f, self._slot(variable), self.head[variable]

        def run(f: Frame, values: list[Operand]) -> list[Operand]:
            entry, head, *ends = values
            slot.assign(f, entry, varies=True)
            stored = store_again(f, slot, variable, ends, varies=True)
            is_alike = form(stored, roughly=True) == form(head, roughly=True)
            return [stored if is_alike and form(stored) != form(head) else head]

        if recording := f.recording:
            inputs = [*self._entries[variable], self._links[variable], *links]
            # Paths that have left the loop hold `head` itself, so a copy stands in.
            after = copy.copy(head)
            f.record(run, inputs, {variable: after}, fills_slots=True)
            self._links[variable] = recording.find(variable, after)

    def run_body(self, block: Block, prologue: Callable[[], None]) -> None:
        """Translates the body. Reaching its end counts as a `continue`."""
        f = self.f
        f.loops.append(self)
        with f.inside(block):
            prologue()
            f.run(self.node.body)
            if f.is_reachable:
                self.continues.append(Edge(f.leave_gap(), f.env, f.location))
        f.loops.pop()

    def close(self, has_trips: bool) -> None:
        """Converts the variables at the end of an iteration to their first form."""
        f, edges = self.f, self.continues
        for variable in self.carried if edges else ():
            if f.find_arrays_made_in(self.node, self.head[variable]):
                raise Diagnostic(
                    f"'{variable.name}' would keep an array from one trip to the next, "
                    "but each trip reuses its memory",
                    "make the arrays before the loop, and swap them",
                )
            self._carry_to_next(variable)
        # After a loop that certainly runs, what every iteration assigns is assigned.
        for variable in self._list_live() if has_trips and edges else ():
            if variable not in self.outer and all(variable in e.env for e in edges):
                slot, links = self._slot(variable), find_links(f, variable, edges)
                stored = store_all(f, slot, variable, edges, varies=True)
                self._carry(variable, stored, f.undefined(leaves(stored)))
                self._record_head(variable, links)

    def _carry_to_next(self, variable: Variable) -> None:
        f, slot, head = self.f, self._slot(variable), self.head[variable]
        for edge in self.continues:
            edge.env.setdefault(variable, Unusable())
        self._record_next(variable, find_links(f, variable, self.continues))
        stored = store_all(f, slot, variable, self.continues, varies=True)
        if form(stored) == form(head):
            return
        progress = f.session.progress
        if form(stored, roughly=True) == form(head, roughly=True):
            # The slot has widened. The rest of this pass does better with its new type.
            self.head[variable] = stored
        if not progress.is_stale and not f.session.has_failed:
            reason = stored.reason if isinstance(stored, Unusable) else ""
            change = f"{describe(head)}, then {describe(stored)}"
            reason = reason or f"changes its type from trip to trip: {change}"
            f.instance.uncarried[slot] = reason
            progress.note_new_type()
        for edge in self.continues:
            edge.env[variable] = self.head[variable]

    def operands(self, env: Env) -> list[Value]:
        return [leaf for variable in self.carried for leaf in leaves(env[variable])]

    def bindings(self, arguments: Sequence[Value], initial: Sequence[Value]) -> str:
        return ", ".join(f"{a} = {b}" for a, b in zip(arguments, initial, strict=True))

    def on(self, values: Sequence[Value]) -> Env:
        """The variables at the loop's head, with other SSA values in their place."""
        carriers = iter(values)
        env = self.head | {v: rebuild(self.head[v], carriers) for v in self.carried}
        self.link_to_head(env)
        return env

    def link_to_head(self, env: Env) -> None:
        """Tells a recording that `env` has the variables of the head, as it is now."""
        if recording := self.f.recording:
            for variable, link in self._links.items():
                if leaves(env[variable]):
                    # A path that breaks may hold the same value, by an earlier link.
                    env[variable] = copy.copy(env[variable])
                    recording.alias(variable, env[variable], link)

    def copy_arguments(self) -> list[Value]:
        return [
            self.f.new_value(argument.type) for argument in self.operands(self.head)
        ]

    def yield_from(self, body: Block) -> None:
        """Ends the body of an `scf` loop."""
        f = self.f
        with f.inside(body):
            values = (
                self.operands(self.continues[0].env)
                if self.continues
                else self.arguments
            )
            f.emit("scf.yield" + f.typed(values))


def _emit_for(f: Frame, node: ast.For, counter: Counter) -> None:
    loop, body = Loop(f, node), Block()
    index = f.new_value(counter.step.type, getattr(node.target, "id", ""))
    loop.run_body(body, lambda: assign_target(f, node.target, counter.item(index)))
    loop.close(counter.has_trips)
    loop.yield_from(body)
    results = loop.copy_arguments()
    head = f"scf.for {index} = {counter.start} to {counter.stop} step {counter.step}"
    if results:
        head += f" iter_args({loop.bindings(loop.arguments, loop.initial)})"
        head += f" -> ({f.types(results)})"
    tail = f"}} {{sarek.unroll = {counter.unroll}}}" if counter.unroll else "}"
    f.nest(results, f"{head} : {f.spell(index.type)} {{", body, tail)
    f.env = loop.on(results)
    f.is_reachable = bool(loop.continues) or not counter.has_trips
    f.run(node.orelse)


def _emit_while(f: Frame, loop: Loop, before: Block, condition: Value) -> None:
    with f.inside(before):
        f.emit(f"scf.condition({condition}){f.typed(loop.arguments)}")
    body, passed = Block(), loop.copy_arguments()
    f.env = loop.on(passed)
    loop.run_body(body, lambda: None)
    loop.close(has_trips=False)
    before_arguments, loop.arguments = loop.arguments, passed
    loop.yield_from(body)
    results, types = loop.copy_arguments(), f"({f.types(passed)})"
    bindings = loop.bindings(before_arguments, loop.initial)
    head = f"scf.while ({bindings}) : {types} -> {types} {{"
    label = (
        f"^body({', '.join(f'{value}: {f.spell(value.type)}' for value in passed)}):"
    )
    f.nest(results, head, before, "} do {", label, body, "}")
    f.env, f.is_reachable = loop.on(results), True
    f.run(loop.node.orelse)


def _exit_unless(f: Frame, condition: Condition) -> list[Edge]:
    """Emits the test at the start of an iteration. Returns the path that exits."""
    if isinstance(condition, bool):
        return []
    edge = Edge(Block(), dict(f.env), f.location)
    f.nest([], f"scf.if {condition} {{", "} else {", edge.gap, "}")
    return [edge]


def _finish_loop(
    f: Frame, loop: Loop, body: Block, ends: list[Edge], counter: Sequence[Value] = ()
) -> None:
    """Writes a `sarek.loop`. `counter` is its argument, first value and next value."""
    node = loop.node
    for edge in loop.continues:
        with f.inside(edge.gap, edge.location):
            f.exit("continue", [*counter[2:], *loop.operands(edge.env)])
    arguments = [*counter[:1], *loop.arguments]
    if not body.has_exited and not any(
        edge.gap in body.lines for edge in loop.continues
    ):
        with f.inside(body):
            f.exit("continue", arguments)

    # With an `else`, the two ways out may leave different variables assigned.
    is_split = bool(node.orelse and ends and loop.breaks)
    groups = [ends, loop.breaks] if is_split else [ends + loop.breaks]
    live = f.liveness.after[node] | (
        f.liveness.at_head[node] if node.orelse else frozenset()
    )
    merges = [
        Merge(f, loop.outer, group, live, varies=True, key=at)
        for at, group in enumerate(groups)
    ]
    flag = [f.new_value(BOOL)] if is_split else []
    for group, own in zip(groups, merges, strict=True):
        for edge in group:
            with f.inside(edge.gap, edge.location):
                values = [constant(f, group is ends, BOOL) for _ in flag]
                for merge in merges:
                    values += (
                        merge.operands(edge.env)
                        if merge is own
                        else f.undefined(merge.results)
                    )
                f.exit("break", values)
    results = flag + [result for merge in merges for result in merge.results]
    bindings = loop.bindings(arguments, [*counter[1:2], *loop.initial])
    types = f"({f.types(arguments)}) -> ({f.types(results)})"
    f.nest(results, f"sarek.loop ({bindings}) : {types} {{", body, "}")

    def resume(merge: Merge, statements: Sequence[ast.stmt]) -> None:
        f.env = dict(merge.env)
        f.run(statements)

    f.is_reachable = bool(ends or loop.breaks)
    if is_split:
        f.env = loop.outer
        paths = (
            (lambda: resume(merges[0], node.orelse)),
            (lambda: resume(merges[1], [])),
        )
        branch(f, flag[0], *paths, live=f.liveness.after[node])
    else:
        resume(merges[0], node.orelse if ends else [])


def _emit_counted_loop(f: Frame, node: ast.For, counter: Counter) -> None:
    loop, body = Loop(f, node), Block()
    index = f.new_value(counter.step.type, getattr(node.target, "id", ""))
    with f.inside(body):
        ends = _exit_unless(f, f.compare("slt", index, counter.stop))
        following = f.simple("arith.addi", index, counter.step)
        if counter.step.range[1] + counter.stop.range[1] - 1 > index.scalar.high:
            room = f.simple("arith.subi", counter.stop, index)
            following = f.select(
                f.compare("ugt", room, counter.step), following, counter.stop
            )
    loop.run_body(body, lambda: assign_target(f, node.target, counter.item(index)))
    loop.close(counter.has_trips)
    ends[0].env.update(loop.head)
    loop.link_to_head(ends[0].env)
    _finish_loop(f, loop, body, ends, [index, counter.start, following])


@translates(ast.For)
def _for(f: Frame, node: ast.For) -> None:
    iterable = (
        evaluate_collection(f, node.iter)
        if isinstance(node.iter, ast.List)
        else f.evaluate(node.iter)
    )
    has_exits = _has_exits(node.body)
    with f.at(node.iter):
        is_listed = not has_exits and is_written_out(iterable)
        items = try_list_items(f, iterable) if is_listed else None
        counter = count(f, iterable) if items is None else None
    if counter:
        (_emit_counted_loop if has_exits else _emit_for)(f, node, counter)
        return
    outer = f.trips
    try:
        for trip, item in enumerate(items or ()):
            if f.is_reachable:
                f.trips = *outer, trip
                assign_target(f, node.target, item)
                f.run(node.body)
    finally:
        f.trips = outer
    f.run(node.orelse)


@translates(ast.While)
def _while(f: Frame, node: ast.While) -> None:
    loop = Loop(f, node)
    with f.inside(Block()) as start:
        condition = test(f, node.test)
    assigns = any(isinstance(part, ast.NamedExpr) for part in walk([node.test]))
    if isinstance(condition, Value) and not assigns and not _has_exits(node.body):
        _emit_while(f, loop, start, condition)
    elif condition is False:
        f.env = loop.outer
        test(f, node.test)
        f.run(node.orelse)
    else:
        with f.inside(start):
            ends = _exit_unless(f, condition)
        loop.run_body(start, lambda: None)
        loop.close(has_trips=False)
        _finish_loop(f, loop, start, ends)


@translates(ast.Break, ast.Continue)
def _leave(f: Frame, node: ast.Break | ast.Continue) -> None:
    loop, is_break = f.loops[-1], isinstance(node, ast.Break)
    if loop is None:
        raise Diagnostic(
            f"'{'break' if is_break else 'continue'}' cannot leave a superstep"
        )
    (loop.breaks if is_break else loop.continues).append(
        Edge(f.leave_gap(), f.env, f.location)
    )
    f.block.has_exited, f.is_reachable = True, False
