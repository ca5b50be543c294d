"""Emits branches, and merges the variables where paths of control meet again."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from ..diagnostics import Diagnostic, Pending
from ..ir.builder import Block, Builder
from ..ir.operands import (
    Literal,
    Unusable,
    Weak,
    WeakType,
    describe,
    form,
    hull,
    is_array,
    leaves,
    renew,
)
from ..ir.values import Basis, Operand, Value
from ..operations.conversions import convert
from ..operations.promotion import common
from ..types import Scalar
from .frame import Edge, Env, Frame
from .replay import Link
from .scopes import Variable
from .slots import Slot

Path = Callable[[], Operand | None]


def store_all(
    f: Frame, slot: Slot, variable: Variable, edges: Sequence[Edge], *, varies: bool
) -> Operand:
    """Converts a variable to one form on all paths.

    Returns its value on the first path, or an Unusable if the paths do not agree.
    """
    values = [edge.env[variable] for edge in edges]
    first = values[0]
    for value in values:
        if isinstance(value, Unusable):
            return value
    for value in values:
        try:
            slot.accept(value, varies=varies)
        except Diagnostic:
            return Unusable(_describe_conflict(first, value))
    for edge in edges:
        with f.inside(edge.gap, edge.location):
            edge.env[variable] = slot.store(f, edge.env[variable])
    for edge, value in zip(edges, values, strict=True):
        if form(edge.env[variable]) != form(edges[0].env[variable]):
            return Unusable(_describe_conflict(first, value))
    return edges[0].env[variable]


def find_links(f: Frame, variable: Variable, edges: Sequence[Edge]) -> list[Link]:
    """What brings a variable along each path, if the pass is being recorded."""
    recording = f.recording
    return [recording.find(variable, e.env[variable]) for e in edges if recording]


def store_again(
    f: Frame, slot: Slot, variable: Variable, values: Sequence[Operand], *, varies: bool
) -> Operand:
    """Does in a replay what `store_all` did, with a value for each path."""
    edges = [Edge(f.block, {variable: value}, f.location) for value in values]
    return renew(f, store_all(f, slot, variable, edges, varies=varies), variable.name)


def record_meeting(
    f: Frame,
    slot: Slot,
    variable: Variable,
    links: Sequence[Link],
    result: Operand,
    *,
    varies: bool,
) -> None:
    """Records that a slot made `result` of what the links bring, if there are any."""

    def run(f: Frame, values: list[Operand]) -> list[Operand]:
        return [store_again(f, slot, variable, values, varies=varies)]

    if links:
        f.record(run, links, {variable: result}, fills_slots=True)


class Merge:
    """The variables after several paths meet, and what each path must hand over.

    `varies` says that not all of a launch takes the same path. `key` tells apart the
    merges of one statement.
    """

    def __init__(
        self,
        f: Frame,
        outer: Env,
        edges: Sequence[Edge],
        live: frozenset[str] | None,
        *,
        varies: bool,
        key: Hashable = None,
    ) -> None:
        self.env: Env = dict(edges[0].env) if edges else {}
        self.results: list[Value] = []
        self._changed: list[Variable] = []
        # Most variables are the same on all paths, and must cost next to nothing.
        touched = {v for e in edges for v, x in e.env.items() if outer.get(v) is not x}
        touched.update(*(self.env.keys() - edge.env.keys() for edge in edges[1:]))
        for variable in [v for v in self.env if v in touched]:
            is_assigned = all(variable in edge.env for edge in edges)
            if not is_assigned or not f.is_live(variable, live):
                del self.env[variable]
                continue
            before = outer.get(variable)
            # The slot is given the value from before the paths first.
            ordered = sorted(edges, key=lambda edge: edge.env[variable] is not before)
            slot = f.slot((f.location, key, variable), f"variable '{variable.name}'")
            links = find_links(f, variable, ordered)
            stored = store_all(f, slot, variable, ordered, varies=varies)
            self.env[variable] = self.add(f, variable, stored)
            record_meeting(f, slot, variable, links, self.env[variable], varies=varies)

    def add(self, f: Frame, variable: Variable, stored: Operand) -> Operand:
        """Makes results for a variable that all paths have in this form."""
        if isinstance(stored, Unusable):
            return stored
        merged = renew(f, stored, variable.name)
        self.results += leaves(merged)
        self._changed.append(variable)
        return merged

    def operands(self, env: Env) -> list[Value]:
        return [leaf for variable in self._changed for leaf in leaves(env[variable])]


def _describe_conflict(first: Operand, second: Operand) -> str:
    one, other = describe(first), describe(second)
    if one == other and is_array(first):
        return "is a shared array on one path and not on another"
    if one == other:
        return f"would be a {one} that is chosen at run time"
    return f"is {one} on one path and {other} on another"


class Arm(NamedTuple):
    block: Block
    #: None if no thread reaches the end.
    env: Env | None
    result: Operand | None


def run_arm(f: Frame, outer: Env, path: Path) -> Arm:
    f.env, f.is_reachable = dict(outer), True
    with f.inside(Block()) as block:
        try:
            result = path()
        except Pending:
            # The other arm of a recursive function may tell what it returns.
            f.session.first_pending = f.session.first_pending or f.location
            return Arm(block, None, None)
    return Arm(block, f.env if f.is_reachable else None, result)


def list_edges(f: Frame, arms: Sequence[Arm]) -> list[Edge]:
    return [Edge(arm.block, arm.env, f.location) for arm in arms if arm.env is not None]


def _choose_weakly(condition: Value, first: Operand, second: Operand) -> Operand | None:
    """`1 if c else 0` takes its type from its use, as its literals would."""
    if not isinstance(first, Literal | Weak) or not isinstance(second, Literal | Weak):
        return None
    target = common([first, second])
    if not isinstance(target, WeakType) or target.kind != "i":
        return None

    def make(b: Builder, wanted: Scalar) -> Value:
        return b.select(
            condition, convert(b, first, wanted), convert(b, second, wanted)
        )

    target = target._replace(basis=max(target.basis, condition.basis))
    chosen = Weak(target, make, [first, second])
    chosen.bounds = hull([first, second])
    return chosen


def _merge_results(
    f: Frame, arms: Sequence[Arm], slot: Slot, merge: Merge, varies: bool
) -> Operand:
    """Passes the value of a conditional expression as one more variable."""
    carrier, edges = Variable(""), list_edges(f, arms)
    if not edges:
        raise Pending
    for arm in arms:
        if arm.env is not None and arm.result:
            slot.accept(arm.result, varies=varies)
            arm.env[carrier] = arm.result
    stored = store_all(f, slot, carrier, edges, varies=varies)
    if isinstance(stored, Unusable):
        raise Diagnostic(f"this expression {stored.reason}")
    return merge.add(f, carrier, stored)


def branch(
    f: Frame,
    condition: Value | bool,
    then: Path,
    otherwise: Path,
    *,
    live: frozenset[str] | None = None,
    slot: Slot | None = None,
) -> Operand | None:
    """Emits an `if`. With a `slot`, each path gives a value, which this merges."""
    if isinstance(condition, bool):
        return then() if condition else otherwise()
    outer, was_divergent = f.env, f.is_divergent
    varies = condition.basis is not Basis.ARGUMENTS
    f.is_divergent |= varies
    try:
        arms = run_arm(f, outer, then), run_arm(f, outer, otherwise)
    finally:
        f.is_divergent = was_divergent
    f.is_reachable = any(arm.env is not None for arm in arms)
    f.env = outer
    if not slot and any(arm.block.has_exited for arm in arms):
        _emit_guard(f, condition, arms)
        return None

    def can_select() -> bool:
        return all(arm.block.is_speculable and arm.env is not None for arm in arms)

    if slot and can_select() and arms[0].env == outer == arms[1].env:
        assert arms[0].result and arms[1].result
        if weak := _choose_weakly(condition, arms[0].result, arms[1].result):
            f.splice(arms[0].block)
            f.splice(arms[1].block)
            return weak
    merge = Merge(f, outer, list_edges(f, arms), live, varies=varies)
    result = _merge_results(f, arms, slot, merge, varies) if slot else None
    if slot and can_select():
        _emit_selects(f, condition, arms, merge)
    else:
        _emit_if(f, condition, arms, merge)
    f.env = merge.env
    return result


def _emit_guard(f: Frame, condition: Value, arms: tuple[Arm, Arm]) -> None:
    """Emits an `if` of which one arm exits, so that the other can follow it."""
    leaving, staying = arms
    if not leaving.block.has_exited:
        staying, leaving = arms
        f.nest([], f"scf.if {condition} {{", "} else {", leaving.block, "}")
    else:
        f.nest([], f"scf.if {condition} {{", leaving.block, "}")
    f.splice(staying.block)
    f.env = staying.env or {}


def _emit_selects(
    f: Frame, condition: Value, arms: Sequence[Arm], merge: Merge
) -> None:
    for arm in arms:
        f.splice(arm.block)
    columns = [merge.operands(arm.env or {}) for arm in arms]
    for result, first, second in zip(merge.results, *columns, strict=True):
        result.name = _select(f, condition, first, second).name


def _select(f: Frame, condition: Value, first: Value, second: Value) -> Value:
    """`and` and `or` are spelled as such, for the analyses that look at guards."""
    if second.name == condition.name:
        return f.simple("arith.andi", condition, first)
    if first.name == condition.name:
        return f.simple("arith.ori", condition, second)
    return f.select(condition, first, second)


def _emit_if(f: Frame, condition: Value, arms: Sequence[Arm], merge: Merge) -> None:
    results = merge.results
    for arm in arms if results else ():
        with f.inside(arm.block):
            values = (
                f.undefined(results) if arm.env is None else merge.operands(arm.env)
            )
            f.emit("scf.yield" + f.typed(values))
    head = f"scf.if {condition}" + (f" -> ({f.types(results)})" if results else "")
    tail: list[str | Block] = ["} else {", arms[1].block] if arms[1].block.lines else []
    f.nest(results, head + " {", arms[0].block, *tail, "}")
