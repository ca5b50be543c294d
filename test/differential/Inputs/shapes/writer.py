"""Writes indices, arrays and loops in few words."""

import math
import random
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from launch import BasicLaunch
from source import Statement, Writer

DTYPES = {"f32": np.float32, "i32": np.int32, "i8": np.uint8, "f64": np.float64}


class Array(NamedTuple):
    name: str
    element: str
    shape: tuple
    # "rows", "columns", or "gaps" for every other element of the rows.
    layout: str
    # Integers are below this.
    limit: int

    @property
    def type(self):
        sizes = "?x" * len(self.shape)
        strides = ", ".join("?" * len(self.shape))
        layout = "" if self.layout == "rows" else f", strided<[{strides}], offset: ?>"
        return f"memref<{sizes}{self.element}{layout}>"


class Launch(BasicLaunch):
    def __init__(self, seed):
        super().__init__(seed)
        self.arrays = []

    def choose_plan(self):
        """Mostly the plans that the rankers would propose."""
        chance = random.Random(f"shape {self.seed}")
        if chance.random() < 0.2:
            return super().choose_plan()
        joins = "plain plain blocks=1x4 blocks=2x2 neighbours=1x2 blocks=1x8"
        others = "plain plain vectors=1 vectors=2 vectors=4 stream serial"
        parts = self.choose_reshaping(chance, 0.6)
        return "+".join([*parts, *(chance.choice(w.split()) for w in (joins, others))])

    def make_arguments(self, memory):
        numbers, views = np.random.default_rng(self.seed), []
        for name, element, shape, layout, limit in self.arrays:
            size = math.prod(shape) * (2 if layout == "gaps" else 1)
            if element[0] == "f":
                values = numbers.uniform(-1, 1, size)
            else:
                values = numbers.integers(0, limit, size)
            whole = memory.place(name, values.astype(DTYPES[element]))
            if layout == "columns":
                views.append(whole.reshape(shape[::-1]).T)
            else:
                views.append(whole[:: 2 if layout == "gaps" else 1].reshape(shape))
        return views


class Index:
    """An `index` value, whose operators write ops."""

    def __init__(self, writer, name):
        self.writer, self.name = writer, name

    def __str__(self):
        return self.name

    def op(self, name, other, flipped=False):
        a, b = self, self.writer.index(other)
        a, b = (b, a) if flipped else (a, b)
        return Index(self.writer, self.writer.emit(f"arith.{name} {a}, {b} : index"))

    def test(self, predicate, other):
        other = self.writer.index(other)
        return self.writer.emit(f"arith.cmpi {predicate}, {self}, {other} : index")

    def __add__(self, other):
        return self.op("addi", other)

    def __sub__(self, other):
        return self.op("subi", other)

    def __rsub__(self, other):
        return self.op("subi", other, flipped=True)

    def __mul__(self, other):
        return self.op("muli", other)

    def __floordiv__(self, other):
        return self.op("divsi", other)

    def __mod__(self, other):
        return self.op("remsi", other)


class ShapeWriter(Writer):
    def __init__(self, seed, abilities):
        super().__init__(seed, abilities)
        self.launch = Launch(seed)
        self.launches = [self.launch]

    def pick(self, *choices):
        return self.random.choice(choices)

    def index(self, value):
        if isinstance(value, Index):
            return value
        return Index(self, self.emit(f"arith.constant {value} : index"))

    def id(self, name, axis):
        return Index(self, self.emit(f"sarek.{name} {axis}"))

    def array(self, element, *shape, limit=100):
        layout = self.pick(*["rows"] * 8, "columns", "gaps")
        name = f"%a{len(self.launch.arrays)}"
        self.launch.arrays.append(Array(name, element, shape, layout, limit))
        return self.launch.arrays[-1]

    def size(self, array, axis):
        """The size as a constant, or as the launch gives it."""
        if self.chance(0.5):
            return self.index(array.shape[axis])
        at = self.index(axis)
        return Index(self, self.emit(f"memref.dim {array.name}, {at} : {array.type}"))

    def place(self, array, at):
        subscripts = ", ".join(str(self.index(one)) for one in at)
        return f"{array.name}[{subscripts}] : {array.type}"

    def load(self, array, *at):
        return self.emit(f"memref.load {self.place(array, at)}")

    def store(self, value, array, *at):
        self.lines.append(f"memref.store {value}, {self.place(array, at)}")

    def real(self, name, *operands):
        return self.emit(f"arith.{name} {', '.join(operands)} : f32")

    def number(self, value):
        return self.emit(f"arith.constant {float(value)} : f32")

    def load_real(self, array, *at):
        value = self.load(array, *at)
        cast = {"i8": "uitofp", "i32": "sitofp", "f64": "truncf"}.get(array.element)
        if not cast:
            return value
        return self.emit(f"arith.{cast} {value} : {array.element} to f32")

    def both(self, *conditions):
        first, *rest = conditions
        for other in rest:
            first = self.emit(f"arith.andi {first}, {other} : i1")
        return first

    @contextmanager
    def statement(self):
        statement = Statement()
        self.lines.append(statement)
        with self.writing(statement.lines):
            yield

    @contextmanager
    def when(self, condition):
        self.lines.append(f"scf.if {condition} {{")
        yield
        self.lines.append("}")

    def either(self, condition, taken, other):
        """Gives `taken()` if the condition holds, and else `other`."""
        result = self.emit(f"scf.if {condition} -> f32 {{")
        value = taken()
        self.lines.append(f"scf.yield {value} : f32 }} else {{")
        self.lines.append(f"scf.yield {other} : f32 }}")
        return result

    def head(self, begin, end, step):
        begin, end, step = map(self.index, (begin, end, step))
        counter = Index(self, self.name())
        return counter, f"scf.for {counter} = {begin} to {end} step {step}"

    @contextmanager
    def loop(self, begin, end, step=1):
        counter, head = self.head(begin, end, step)
        self.lines.append(head + " {")
        yield counter
        self.lines.append("}")

    def fold(self, begin, end, start, body, step=1):
        """Passes an f32 through `body(counter, value)` in each trip."""
        counter, head = self.head(begin, end, step)
        carried = self.name()
        result = self.emit(f"{head} iter_args({carried} = {start}) -> f32 {{")
        value = body(counter, carried)
        self.lines.append(f"scf.yield {value} : f32 }}")
        return result

    def add_product(self, total, a, b):
        return self.real("addf", total, self.real("mulf", a, b))
