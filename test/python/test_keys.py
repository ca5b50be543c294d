"""A function given as an argument runs its own code, never that of a similar one."""

import dataclasses
import functools

import numpy as np
import pytest

import sarek as sk

X = np.array([1000.1])
NARROW, WIDE = np.float32(X[0]) ** 2, X[0] ** 2


@sk.kernel
def apply(out, f, x):
    out[0] = f(x[0])


def launch(f):
    out = np.zeros(1)
    apply[1, 1](out, f, X)
    return out[0]


@pytest.fixture(params=["map", "kernel"])
def call(request):
    return launch if request.param == "kernel" else lambda f: sk.map(f, X)[0]


def test_annotations(device, call):
    def make(T):
        def square(a: T):
            return a * a

        return square

    assert [call(make(T)) for T in (sk.f32, sk.f64, sk.f32)] == [NARROW, WIDE, NARROW]


def test_the_annotation_of_a_result(cpu):
    def make(T):
        def same(a) -> T:
            return a

        return same

    assert [sk.map(make(T), X).dtype for T in (sk.f32, sk.f64)] == ["f4", "f8"]


def test_postponed_annotations(cpu, call):
    results = []
    for T in sk.f32, sk.f64:  # noqa: B007

        def square(a: "T"):  # noqa: B023
            return a * a

        results.append(call(square))
    assert results == [NARROW, WIDE]


def test_an_annotation_that_is_changed(cpu, call):
    def square(a):
        return a * a

    assert call(square) == WIDE
    square.__annotations__["a"] = sk.f32
    assert call(square) == NARROW


def test_a_partial_and_a_comparison(device):
    @dataclasses.dataclass
    class Mode:
        order: int

    def times(x, k):
        return x * k

    scale, mode, fast = functools.partial(times, k=2), Mode(1), Mode(1)

    @sk.kernel
    def read(out):
        out[0] = scale(1)
        out[1] = mode == fast

    out = np.zeros(2)
    read[1, 1](out)
    assert out.tolist() == [2, 1] and sk.map(scale, X) == 2 * X
    scale.keywords["k"], mode.order = 5, 2
    read[1, 1](out)
    assert out.tolist() == [5, 0] and sk.map(scale, X) == 5 * X


def test_the_function_of_a_fold(cpu):
    def combine(a, b, *, picks_last):
        return b if picks_last else a

    pick, x = functools.partial(combine, picks_last=True), np.int32([1, 2, 3])
    assert (sk.reduce(pick, x), sk.scan(pick, x).tolist()) == (3, [1, 2, 3])
    pick.keywords["picks_last"] = False
    assert (sk.reduce(pick, x), sk.scan(pick, x).tolist()) == (1, [1, 1, 1])


@pytest.mark.parametrize("question", range(5))
def test_functions_that_differ_only_in_who_they_are(cpu, question):
    first, second = [lambda a: a for _ in range(2)]
    second.__name__, table = "second", {first: 1, second: 0}

    @sk.kernel
    def which(out, f):
        if question == 0:
            out[0] = f is first
        elif question == 1:
            out[0] = f == first
        elif question == 2:
            out[0] = f in (first,)
        elif question == 3:
            out[0] = table[f]
        else:
            out[0] = f.__name__ != "second"

    out = np.zeros(1)
    for f in first, second, first:
        which[1, 1](out, f)
        assert out[0] == (f is first)


def test_a_kernels_own_defaults(cpu):
    def put(out, a=1, *, b=10):
        out[0] = a + b

    kernel, out = sk.kernel(put), np.zeros(1)
    kernel[1, 1](out)
    put.__defaults__, put.__kwdefaults__["b"] = (2,), 20
    kernel[1, 1](out=out)
    assert out[0] == 22


def test_functions_that_are_alike_share_their_code(cpu):
    class Scale:
        def twice(self, a):
            return 2 * a

    kernel, scale, out = sk.kernel(apply.definition.python), Scale(), np.zeros(1)
    for _ in range(3):

        def first(a: "sk.f64", rows: sk.Array[sk.f32] = None):
            return a

        kernel[1, 1](out, first, X)
        kernel[1, 1](out, scale.twice, X)
    assert len(kernel._specializations) == 2
