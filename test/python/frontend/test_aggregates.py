"""Records, variants and structured arrays."""

import dataclasses

import numpy as np
import pytest
from support import run

import sarek as sk


@sk.record
class Vec:
    x: sk.f32
    y: sk.f32 = 0.0

    def __add__(self, other):
        return Vec(self.x + other.x, self.y + other.y)

    def __rmul__(self, factor):
        return Vec(factor * self.x, factor * self.y)

    def dot(self, other):
        return self.x * other.x + self.y * other.y

    @property
    def swapped(self):
        return Vec(y=self.x, x=self.y)

    @staticmethod
    def unit():
        return Vec(1, 1)


@sk.record
@dataclasses.dataclass
class Body:
    kind: sk.u8
    at: Vec
    history: sk.FixedArray[sk.i16, 3]
    mass: sk.f64
    span: tuple[sk.u32, bool]


@sk.variant
class Shape:
    class Circle:
        radius: sk.f32

    class Box:
        corner: Vec
        layer: sk.u8

    class Empty:
        pass

    def area(self):
        match self:
            case Shape.Circle(r):
                return 3 * r * r
            case Shape.Box(Vec(w, h), layer=200):
                return -w * h
            case Shape.Box(corner=c) if c.x > 0:
                return c.x * c.y
            case Shape.Box() | Shape.Empty():
                return 0


@sk.variant
class Number:
    whole: sk.i64
    ratio: tuple[sk.i32, sk.i32]
    none: None


def test_layout_is_numpys_aligned_one():
    vec, span = [("x", "f4"), ("y", "f4")], [("f0", "u4"), ("f1", "?")]
    fields = [("kind", "u1"), ("at", vec), ("history", "i2", 3), ("mass", "f8")]
    assert Body.dtype == np.dtype([*fields, ("span", span)], align=True)
    assert (Number.dtype.itemsize, Number.dtype.fields["ratio"][1]) == (16, 8)


def test_records_in_arrays_and_variables(device):
    @sk.kernel
    def step(bodies: sk.Array[Body], model):
        i = sk.global_id.x
        copy = bodies[i]
        other = copy
        other.at.x = 100
        bodies[i].history[i] += copy.kind
        bodies[i].at.y += copy.at.x
        bodies[i]["mass"] = bodies[i].span[0] // 2
        for k in range(3):
            other.history[k] = k + model.history[2 - k]
        if i == 1:
            other.span = 7, other.at == Vec(100, 2)
            bodies[i] = other

    first = Body(200, Vec(1, 2), (1, 2, 3), 0.5, (2**32 - 2, False))
    bodies = sk.encode([first, first], Body)
    step[1, 2](bodies, first)
    assert sk.decode(bodies, Body) == [
        Body(200, Vec(1, 3), (201, 2, 3), 2**31 - 1, (2**32 - 2, False)),
        Body(200, Vec(100, 2), (3, 3, 3), 0.5, (7, True)),
    ]


ORIGIN = Vec(10, 20)


def test_methods_and_operators(device):
    def compute(vs):
        total = Vec(0)
        for v in vs:
            total += 2 * v.swapped
        vs[0], vs[1].x = total + ORIGIN, vs[1].dot(Vec.unit())

    vs = np.array([(1, 2), (3, 4)], Vec.dtype)
    run(compute, vs)
    assert vs.tolist() == [(22, 28), (7, 4)]


def test_a_helper_gets_a_copy(device):
    def moved(v):
        v.x += 1
        return v

    def use(vs):
        v = vs[0]
        vs[1] = moved(v)
        vs[0] = v

    vs = np.zeros(2, Vec.dtype)
    vs[0] = np.array(Vec(5, 6))
    run(use, vs)
    assert vs.tolist() == [(5, 6), (6, 6)]


def test_structured_arrays_need_no_class(device):
    dtype = np.dtype([("odd name", "u2"), ("m", "f4", (2, 2))], align=True)

    def use(a):
        tile = sk.shared(2, a.dtype)
        t = sk.thread_id.x
        tile[t] = a[t]
        sk.barrier()
        a[t].m[t, 1] = tile[1 - t]["odd name"] + tile[t].m[0][0] + len(a[t].m)

    a = np.array([(60000, np.eye(2)), (5, 2 * np.eye(2))], dtype)
    run(use, a, threads=2)
    assert a["m"].tolist() == [[[1, 8], [0, 1]], [[2, 0], [0, 60004]]]


def test_variants(device):
    shapes = [
        Shape.Circle(2),
        Shape.Box(Vec(2, 3), 200),
        Shape.Box(Vec(2, 4), 1),
        Shape.Box(Vec(-2, 4), 1),
        Shape.Empty(),
    ]

    def measure(out, shapes, spare):
        i = sk.thread_id.x
        out[i] = shapes[i].area()
        if isinstance(shapes[i], Shape.Empty):
            shapes[i] = spare
        elif out[i] > 0:
            shapes[i] = Shape.Circle(out[i]) if i else Shape.Empty()

    out, array = np.zeros(5, np.float32), sk.encode(shapes, Shape)
    run(measure, out, array, Shape.Box(Vec(1, 1), 9), threads=5)
    assert out.tolist() == [shape.area() for shape in shapes] == [12, -6, 8, 0, 0]
    changed = [
        Shape.Empty(),
        shapes[1],
        Shape.Circle(8),
        shapes[3],
        Shape.Box(Vec(1, 1), 9),
    ]
    assert sk.decode(array, Shape) == changed


def test_variants_of_annotated_cases(device):
    def divide(a, b):
        if b == 0:
            return Number.none()
        return Number.ratio(a, b) if a % b else Number.whole(a // b)

    def use(numbers, out):
        i = sk.thread_id.x
        numbers[i] = number = divide(9, i)
        match number:
            case Number.whole(value):
                result = value
            case Number.ratio(a, b):
                result = 10 * a + b
            case Number.none():
                result = -1
        out[i] = result

    numbers, out = np.zeros(3, Number.dtype), np.zeros(3, np.int64)
    run(use, numbers, out, threads=3)
    assert sk.decode(numbers, Number) == [divide(9, i) for i in range(3)]
    assert out.tolist() == [-1, 9, 92]


def test_bad_declarations():
    with pytest.raises(sk.CompileError, match="field 'name' of 'Named'"):

        @sk.record
        class Named:
            name: str

    with pytest.raises(sk.CompileError, match="two cases"):

        @sk.variant
        class Lone:
            only: sk.i32

    with pytest.raises(OverflowError, match="300 does not fit in u8"):
        sk.encode([Shape.Box(Vec(0), 300)], Shape)
