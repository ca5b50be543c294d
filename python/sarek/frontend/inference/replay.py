"""Runs further passes over only those steps whose inputs have changed.

A pass moves a type by one link along a chain that runs against the order of the text,
such as `a = b; b = c; c = x[i]` in a loop. So whole passes would take quadratic time.
Instead one pass is recorded as *steps*: its simple statements, and the places where a
variable's paths meet. A *round* does to the slots and widths what the next pass would,
but skips each step that would only repeat itself.

The code that rounds emit is dropped, and real passes follow until nothing changes.
They find whatever the steps leave out, such as the target of a `for` or a `case`.
Such values lag behind the rounds, so an integer's known range may differ from what
whole passes alone would find. Either way the last pass has checked it.
"""

from __future__ import annotations

import ast
import heapq
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field

from ..diagnostics import Diagnostic, Pending
from ..ir.operands import Unusable, form, leaves
from ..ir.values import Operand
from ..ir.widths import Width
from .scopes import Scope, Variable, walk
from .slots import Progress, Slot

SIMPLE_STATEMENTS = (ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Expr, ast.Return)
#: A helper with fewer nodes of syntax has no steps, and its caller translates it whole.
#: That way it sees at once when the ranges of its parameters widen.
_LEAST_RECORDED_NODES = 200


def has_steps(helper: Scope) -> bool:
    return helper.node_count >= _LEAST_RECORDED_NODES


def split_statement(statement: ast.stmt) -> list[ast.stmt]:
    """Makes a step of each pair in `a, b = b, c`, since one may hold a whole chain."""
    match statement:
        case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if (
            len(targets) == len(values)
            and all(isinstance(target, ast.Name) for target in targets)
            and not any(isinstance(value, ast.Starred) for value in values)
            and not any(isinstance(node, ast.NamedExpr) for node in walk(values))
        ):
            return [
                ast.copy_location(ast.Assign([target], value), statement)
                for target, value in zip(targets, values, strict=True)
            ]
    return [statement]


@dataclass(eq=False)
class Link:
    """The value that one step gives a variable, and the steps that read it."""

    value: Operand
    readers: list[int] = field(default_factory=list)

    def update(self, value: Operand) -> bool:
        """Returns whether the readers could tell the new value from the last."""
        last, self.value = self.value, value
        return _summarize(last) != _summarize(value)


def _summarize(value: Operand) -> Hashable:
    return form(value), tuple((leaf.type, leaf.bounds) for leaf in leaves(value))


@dataclass(eq=False)
class Step:
    #: Takes the values of `inputs`, and gives those of `outputs`.
    run: Callable[[list[Operand]], list[Operand]]
    inputs: Sequence[Link]
    outputs: Sequence[Link]
    #: Whether it gives its slots every value that they have been given in the pass.
    fills_slots: bool
    #: The slots, widths and results of functions that it has used.
    used: set[Hashable] = field(default_factory=set)


class Recording:
    """The steps of a pass, in their order."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self._links: dict[tuple[Variable, Operand], Link] = {}

    def find(self, variable: Variable, value: Operand) -> Link:
        """The link that brings this value. If no step made it, it never changes."""
        return self._links.get((variable, value)) or Link(value)

    def alias(self, variable: Variable, value: Operand, link: Link) -> None:
        """Notes that `value` is what `link` brings, in other SSA values."""
        self._links[variable, value] = link

    def add(
        self,
        run: Callable[[list[Operand]], list[Operand]],
        inputs: Sequence[Link],
        outputs: Mapping[Variable, Operand],
        *,
        fills_slots: bool = False,
    ) -> None:
        for link in inputs:
            link.readers.append(len(self.steps))
        links = {pair: Link(pair[1]) for pair in outputs.items()}
        self._links.update(links)
        self.steps.append(Step(run, inputs, list(links.values()), fills_slots))


class Replay:
    """Rounds that go on for as long as they learn what the recorded pass learned.

    That is one of three things, since a pass begins differently after each:

    - a retyped slot, after which all others are inferred afresh;
    - a wider type, after which all widths are;
    - a wider float, after which nothing is forgotten.
    """

    def __init__(self, progress: Progress, steps: Sequence[Step]) -> None:
        self._progress, self._steps = progress, steps
        self._restarts = progress.must_restart
        self._clears_widths = progress.has_new_types
        self._users: dict[Hashable, set[int]] = defaultdict(set)

    def run(self, start_round: Callable[[], None]) -> None:
        progress, due = self._progress, set(range(len(self._steps)))
        progress.start_pass()
        # No chain is longer. If more is left to learn, the next replay goes on.
        for _ in range(len(progress.widths)):
            start_round()
            progress.must_restart = progress.has_new_types = False
            due = self._run_round(due)
            learned = progress.must_restart, progress.has_new_types
            if not due or learned != (self._restarts, self._clears_widths):
                break
        progress.must_restart |= self._restarts
        progress.has_new_types |= self._clears_widths

    def _run_round(self, due: set[int]) -> set[int]:
        """Returns the steps that are due in the next round."""
        pending, later = sorted(due), set()
        while pending:
            at = heapq.heappop(pending)
            for other in self._run_step(at):
                if other <= at:
                    later.add(other)
                elif other not in due:
                    due.add(other)
                    heapq.heappush(pending, other)
        return later

    def _is_forgotten(self, subject: Hashable) -> bool:
        """Whether the next pass would begin by clearing it."""
        if isinstance(subject, Slot):
            return self._restarts and subject not in self._progress.retyped
        return isinstance(subject, Width) and self._clears_widths

    def _run_step(self, at: int) -> list[int]:
        """Returns the steps that see what it has changed."""
        progress, step = self._progress, self._steps[at]
        for subject in step.used:
            is_own = step.fills_slots or len(self._users[subject]) == 1
            if isinstance(subject, Slot) and is_own and self._is_forgotten(subject):
                subject.clear()
        progress.used, progress.changed = set(), set()
        try:
            values = step.run([link.value for link in step.inputs])
        except (Diagnostic, Pending):
            values = [Unusable() for _ in step.outputs]
        step.used |= progress.used
        for subject in progress.used:
            self._users[subject].add(at)

        affected: list[int] = []
        for link, value in zip(step.outputs, values, strict=True):
            affected += link.readers if link.update(value) else ()
        for subject in progress.changed:
            if not self._is_forgotten(subject):
                affected += self._users[subject]
            elif isinstance(subject, Width):
                subject.clear()
        return affected
