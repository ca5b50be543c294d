"""A generated kernel as a tree of statements, any of which can be left out."""

import random
from contextlib import contextmanager
from dataclasses import dataclass, field


@dataclass(eq=False)
class Statement:
    """Is free of races by itself, so that the rest is too without it."""

    # Text, and inner statements.
    lines: list = field(default_factory=list)
    # The same, for the functions that it calls.
    functions: list = field(default_factory=list)
    # Text that defines its values if it is left out.
    stand_ins: list = field(default_factory=list)

    @property
    def children(self):
        return [one for one in self.lines + self.functions if not isinstance(one, str)]

    def render(self, dropped=()):
        functions = []

        def expand(lines):
            text = []
            for line in lines:
                if isinstance(line, str):
                    text.append(line)
                elif line in dropped:
                    text += line.stand_ins
                else:
                    text += expand(line.lines)
                    functions.append(expand(line.functions))
            return text

        functions.append(expand([self]))
        return "".join(f"{line}\n" for lines in functions for line in lines)

    def shrink(self, fails):
        """The text without each statement that `fails(text)` does not need."""
        dropped = set()

        def visit(statement):
            for child in reversed(statement.children):
                if child in dropped:
                    continue
                if fails(self.render(dropped | {child})):
                    dropped.add(child)
                else:
                    visit(child)

        before = None
        while before != len(dropped):
            before = len(dropped)
            visit(self)
        return self.render(dropped)


class Writer:
    """Writes the statements of one kernel, with the random choices of its seed."""

    def __init__(self, seed, abilities):
        self.abilities = abilities
        self.random = random.Random(seed)
        self.current = Statement()
        self.lines = self.current.lines
        self.count = 0

    @contextmanager
    def writing(self, lines):
        outer, self.lines = self.lines, lines
        yield
        self.lines = outer

    def chance(self, probability):
        return self.random.random() < probability

    def word(self, words):
        return self.random.choice(words.split())

    def name(self):
        self.count += 1
        return f"%v{self.count}"

    def emit(self, text):
        name = self.name()
        self.lines.append(f"{name} = {text}")
        return name
