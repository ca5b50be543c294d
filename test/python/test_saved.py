"""A saved kernel gives what the live one gives, or refuses the arguments."""

import dataclasses
import enum
import inspect
import pickle
import struct
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import sarek as sk

on_compiled = pytest.mark.parametrize(
    "device", ["cpu", "opencl", "vulkan", "cuda"], indirect=True
)


@pytest.fixture
def save(tmp_path):
    """Saves a kernel for each list of arguments, and loads it for the device."""

    def save(kernel, *calls):
        fresh, path = sk.kernel(kernel), tmp_path / "kernel.sarek"
        for arguments in calls:
            fresh.specialize(np.zeros(2), *arguments)

        fresh.save(path, arch=sk.device().backend)
        return pickle.loads(pickle.dumps(sk.load(path).kernel()))

    return save


def agree(saved, body, *arguments, **keywords):
    got, expected = np.zeros((2, 2))
    sk.kernel(body)[1, 1](expected, *arguments, **keywords)
    saved[1, 1](got, *arguments, **keywords)
    np.testing.assert_array_equal(got, expected)
    return got.tolist()


def refuses(saved, message, *arguments, **keywords):
    out = np.zeros(2)
    with pytest.raises(sk.LaunchError, match=message):
        saved[1, 1](out, *arguments, **keywords)
    assert not out.any()


def half(out, x, n):
    out[0], out[1] = x[0] // 2, n // 2


@on_compiled
def test_signs(device, save):
    signed, unsigned = np.int32([-6]), np.uint32([3e9])
    saved = save(half, (signed, 1))
    assert agree(saved, half, signed, -8) == [-3, -4]
    refuses(saved, r"'x': it was saved for Array\[i32, 1\], found .*u32", unsigned, 1)
    for n in 3_000_000_000, np.uint32(3e9), 2**63, 1.5, True:
        refuses(saved, "argument 'n': it was saved for ", signed, n)
    both = save(half, (signed, 1), (unsigned, np.uint32(1)), (signed, 2**40))
    assert agree(both, half, unsigned, np.uint32(3e9)) == [1.5e9, 1.5e9]
    assert agree(both, half, signed, 3_000_000_000) == [-3, 1.5e9]


def test_a_number_of_another_kind_serves_where_it_gives_the_same(cpu, save):
    def scale(out, x, a, b):
        out[0], out[1] = a * x[0], b * b

    x = np.float32([0.1])
    saved = save(scale, (x, 0.5, 0.5))
    for a in 3, 16777217, np.float32(0.3):
        agree(saved, scale, x, a, 0.1)
    refuses(saved, "'b': it was saved for float, found ", x, 0.5, 100_000)
    refuses(saved, "'b': it was saved for float, found f32", x, 0.5, np.float32(0.1))
    refuses(saved, "'a': it was saved for float, found f64", x, np.float64(0.3), 0.5)
    narrow = save(scale, (x, np.float32(1), np.float32(1)))
    agree(narrow, scale, x, 0.3, np.float32(0.1))
    refuses(narrow, "'b': it was saved for f32, found float", x, np.float32(1), 0.1)


def test_annotations_convert_as_they_did(cpu, save):
    def body(out, a: float, n: sk.u8):
        out[0], out[1] = a * a, n // 2

    saved = save(body, (0.5, 1))
    assert agree(saved, body, 100_000, np.int64(200)) == [1e10, 100]
    refuses(saved, "'n': -1 does not fit in u8", 0.5, -1)
    refuses(saved, "'n': it was saved for u8, found float", 0.5, 1.0)


class Point(NamedTuple):
    x: float
    y: float


class Turned(NamedTuple):
    y: float
    x: float


@sk.record
class Cell:
    key: sk.i8
    value: sk.f32


@on_compiled
def test_tuples_and_records(device, save):
    def body(out, point, pair, cell):
        out[0], out[1] = point.x + pair[0] // 2, pair[1] + cell.key * cell.value

    point, pair, cell = Point(0.1, 2.0), (-7, 0.3), Cell(-2, 1.5)
    saved = save(body, (point, pair, cell))
    agree(saved, body, point, pair, cell)
    agree(saved, body, point, pair, np.asarray(cell)[()])
    refuses(saved, r"'point': .*\(x=float, y=float\)", Turned(0.1, 2.0), pair, cell)
    refuses(saved, "'pair'", point, (np.uint32(3e9), 0.3), cell)
    refuses(saved, "'pair'", point, (-7, np.float32(0.3)), cell)
    other = np.zeros((), np.dtype([("key", "u1"), ("value", "f4")], align=True))[()]
    refuses(saved, "'cell'", point, pair, other)


def test_keywords_and_defaults(cpu, tmp_path):
    ORIGIN, UNIT = Point(0.1, -0.0), Cell(1, 2)

    def body(
        out, /, n=3, at=ORIGIN, bias=None, *, k: sk.Const[int] = 2, z=1j, c=UNIT, w
    ):
        out[0], out[1] = n * k + at.x + w, z.imag + c.value + (bias or 0)

    sk.kernel(body).save(tmp_path / "k.sarek", np.zeros(2), w=1.0, arch="cpu")
    saved = sk.load(tmp_path / "k.sarek").body
    assert [*inspect.signature(saved).parameters] == [
        *inspect.signature(body).parameters
    ]
    assert agree(saved, body, w=0.5) == [6.6, 3]
    agree(saved, body, 5, w=0.5, k=np.int8(2), z=2j, bias=None, c=Cell(0, 1))
    refuses(saved, "missing a required argument: 'w'")
    refuses(saved, "multiple values for argument 'n'", 1, n=2, w=0.5)
    refuses(saved, "too many positional", 1, ORIGIN, None, 2, w=0.5)
    refuses(saved, "'out'", out=None, w=0.5)
    refuses(saved, "unexpected keyword argument 'v'", w=0.5, v=1)
    refuses(saved, "'k': it was saved for constant 2, found constant 3", w=0.5, k=3)
    refuses(saved, "'bias': it was saved for constant None", w=0.5, bias=1)


class Side(enum.Enum):
    LEFT, RIGHT = 1, 2


@on_compiled
def test_constants_choose_the_code(device, save):
    def body(out, n: sk.Const[int], T, side, bias):
        out[0], out[1] = T(n * 0.1), side.value + (0 if bias is None else bias)

    calls = [
        (1, sk.f32, Side.LEFT, None),
        (2, sk.f32, Side.LEFT, None),
        (2, sk.f64, Side.RIGHT, None),
        (2, sk.f64, Side.RIGHT, 5),
    ]
    saved = save(body, *calls)
    assert len({tuple(agree(saved, body, *call)) for call in calls}) == 4
    refuses(saved, "'n': it was saved for constant 1 or constant 2, ", 3, *calls[0][1:])
    refuses(saved, "'side'", 1, sk.f32, Side.RIGHT, None)


def test_functions_and_objects_are_known_by_their_contents(cpu, save):
    @dataclasses.dataclass
    class Settings:
        scale: int

    def make(k):
        return lambda a: a * k[0]

    def body(out, f, settings: sk.Const):
        out[0] = f(settings.scale)

    factors, settings = [2], Settings(3)
    f = make(factors)
    saved = save(body, (f, settings))
    assert agree(saved, body, make([2]), Settings(3)) == [6, 0]
    assert agree(saved, body, f, settings) == [6, 0]
    refuses(saved, "'f'", lambda a: a, settings)
    settings.scale = 4
    refuses(saved, "'settings'", f, settings)
    factors[0], settings.scale = 5, 3
    refuses(saved, "'f'", f, settings)


def test_a_class_as_a_constant(cpu, save):
    class Settings:
        _scale = 2

    def body(out, settings):
        out[0] = settings._scale

    saved = save(body, (Settings,))
    assert agree(saved, body, Settings) == [2, 0]
    Settings._scale = 3
    refuses(saved, "'settings': it was saved for constant Settings #", Settings)


PROGRAM = """
import sys, numpy as np, sarek as sk
STEP = int(sys.argv[2])

@sk.func
def step(a): return a + STEP

@sk.kernel
def apply(out, f, mode="add"): out[0] = f(1) if mode == "add" else 0

out = np.zeros(1)
if sys.argv[1] == "save":
    apply.save("apply.sarek", out, step, arch="cpu")
else:
    sk.load("apply.sarek")[1, 1](out, step)
    print(out[0])
"""


def test_another_process(run_python):
    run_python(PROGRAM, "save", 2)
    assert run_python(PROGRAM, "load", 2).stdout == "3.0\n"
    assert (
        "saved for constant step #"
        in run_python(PROGRAM, "load", 3, check=False).stderr
    )


def test_layouts(cpu, save):
    def body(out, x):
        out[0] = x.size

    x = np.zeros(4, "u1")
    refuses(save(body, (x,)), "'x': it was saved for a dense", x[::2])
    saved = save(body, (x[::2],))
    assert agree(saved, body, x) == [4, 0]
    refuses(saved, r"axis past 2\^31", np.broadcast_to(x[0], 2**32))


def test_kernels_of_one_name(cpu, tmp_path):
    def make(T, offset=0):
        @sk.kernel
        def put(out, a: T):
            out[0] = a + offset

        put.specialize(np.zeros(1, T.dtype), 1)
        return put

    path, out = tmp_path / "put.sarek", np.zeros(1, "u1")
    sk.save(path, make(sk.i8), make(sk.u8), make(sk.u8), arch="cpu")
    sk.load(path).put[1, 1](out, 200)
    assert out[0] == 200
    with pytest.raises(sk.LaunchError, match="two kernels named 'put' that take"):
        sk.save(path, make(sk.i8), make(sk.i8, 1))


@pytest.mark.parametrize("word", [b'"variants"', b'"symbol": "half"', b'"kind": 1'])
def test_a_section_that_makes_no_sense(cpu, save, tmp_path, word):
    save(half, (np.int32([1]), 1))
    data = (tmp_path / "kernel.sarek").read_bytes()
    body = data[24:].replace(word, word[:-2] + b"9" + word[-1:])
    damaged = data[:12] + struct.pack("<I", zlib.crc32(body)) + data[16:24] + body
    with pytest.raises(sk.LaunchError, match="parameters of 'half' cannot be read"):
        sk.Module(damaged, "damaged.sarek")


def test_a_bundle_without_the_section(cpu):
    """The first release saved `out[0] = x[0] * k + a` with the constant k = 3."""
    saved = sk.load(Path(__file__).with_name("Inputs") / "version1.sarek").scale
    out = np.zeros(1, np.float32)
    saved[1, 1](out, np.float32([2]), 0.5)
    assert out[0] == 6.5
