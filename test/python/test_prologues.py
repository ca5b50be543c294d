"""Arithmetic in f64 among a kernel's arguments, which the host does for the device."""

import itertools
import math

import numpy as np
import pytest

import sarek as sk

F64_FEATURES = {"fp64", "float64", "denorm64", "rte64", "inf_nan64"}

# fmt: off
FLOATS = [0.0, -0.0, 1.0, -1.0, 0.5, 2.5, -3.5, 0.1, 1 / 3, 77.7, 1e-310, 1e-40,
          65519.9, 1 + 2.0**-11 + 2.0**-40, 2.0**31, -(2.0**63), 1e19, 1e300,
          math.inf, -math.inf, math.nan]
INTEGERS = [0, 1, -1, 3, -7, 64, 2**31, 2**53 + 1, -(2**63), 2**63 - 1]
# fmt: on


def list_lines(form, names):
    return [form.replace("@", name) for name in names.split()]


# Each entry is a type, and lines that make `%r` of `%a`, `%b`, `%m` and `%n`.
EXACT = [
    *(
        ("f64", line)
        for line in list_lines(
            "%r = arith.@ %a, %b : f64",
            "addf subf mulf divf remf minnumf maxnumf minimumf maximumf",
        )
        + list_lines(
            "%r = sarek.math @ %a : f64", "sqrt floor ceil trunc round rint abs"
        )
        + list_lines("%r = sarek.math @ %a, %b : f64", "fmin fmax copysign")
        + list_lines("%r = arith.@ %m : i64 to f64", "sitofp uitofp")
        + [
            "%r = arith.negf %a : f64",
            "%r = math.fma %a, %b, %a : f64",
            "%e = arith.trunci %m : i64 to i32\n%r = sarek.math ldexp %a, %e : f64",
            "%r, %e = sarek.math frexp %a : f64",
        ]
    ),
    *(
        ("i1", line)
        for line in list_lines(
            "%r = arith.cmpf @, %a, %b : f64",
            "oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno",
        )
    ),
    ("i32", "%f, %r = sarek.math frexp %a : f64"),
    *(
        (to, f"%r = arith.{op} %a : f64 to {to}")
        for op in ("fptosi", "fptoui")
        for to in ("i32", "i64")
    ),
    *((to, f"%r = arith.truncf %a : f64 to {to}") for to in ("f32", "f16", "bf16")),
    *(
        (
            "f64",
            f"%x = arith.truncf %a : f64 to {to}\n%y = arith.truncf %b : f64 to {to}\n"
            f"%z = {line} : {to}\n%r = arith.extf %z : {to} to f64",
        )
        for to in ("f32", "f16", "bf16")
        for line in ("arith.divf %x, %y", "math.fma %x, %y, %x")
    ),
]

ON_INTEGERS = [
    (
        "f64",
        f"%x = arith.{cut} %m : i64 to {to}\n%y = arith.{cut} %n : i64 to {to}\n"
        f"%one = arith.constant 1 : {to}\n%odd = arith.ori %y, %one : {to}\n"
        f"{line.replace('$T', to)}\n%r = arith.sitofp %z : {to} to f64",
    )
    for cut, to in (("bitcast", "i64"), ("trunci", "i32"))
    for line in list_lines(
        "%z = arith.@ %x, %y : $T",
        "addi subi muli minsi minui maxsi maxui andi xori shli shrsi shrui",
    )
    + list_lines(
        "%z = arith.@ %x, %odd : $T", "divsi divui remsi remui floordivsi ceildivsi"
    )
    + list_lines("%z = math.@ %x : $T", "absi ctpop ctlz cttz")
    + list_lines("%low, %z = arith.@ %x, %y : $T", "mulsi_extended mului_extended")
    + list_lines(
        "%c = arith.cmpi @, %x, %y : $T\n%z = arith.select %c, %x, %one : $T",
        "ne sle sgt ult uge",
    )
    + [
        "%z = math.ipowi %x, %y : $T",
        "%s, %c = arith.addui_extended %x, %y : $T, i1\n%z = arith.extui %c : i1 to $T",
    ]
]

INEXACT = [
    ("f64", line)
    for line in list_lines(
        "%r = sarek.math @ %a : f64",
        "sin cos tan asin acos atan sinh cosh tanh rsqrt cbrt exp exp2 exp10 expm1 "
        "log log2 log10 log1p erf erfc asinh acosh atanh gamma lgamma",
    )
    + list_lines(
        "%r = sarek.math @ %a, %b : f64", "atan2 pow hypot remainder nextafter"
    )
]

WIDTHS = {"i1": 1, "i32": 32, "i64": 64, "f16": 16, "bf16": 16, "f32": 32, "f64": 64}


def write_table(table):
    """Kernels that store each result's bits: `given` takes the operands as arguments,
    and `loaded` from arrays. All NaNs are stored alike."""
    text, calls = "", ""
    for i, (kind, lines) in enumerate(table):
        bits = f"i{WIDTHS[kind]}"
        text += f"""
sarek.func private @f{i}(%a: f64, %b: f64, %m: i64, %n: i64) -> i64 {{
  {lines}
  %bits = arith.bitcast %r : {kind} to {bits}
  %wide = arith.{"bitcast" if bits == "i64" else "extui"} %bits : {bits} to i64
"""
        if "f" in kind:
            text += f"""  %nan = arith.cmpf uno, %r, %r : {kind}
  %mark = arith.constant -1 : i64
  %marked = arith.select %nan, %mark, %wide : i64
  sarek.return %marked : i64
}}"""
        else:
            text += "  sarek.return %wide : i64\n}"
        calls += f"""
  %r{i} = sarek.call @f{i}(%a, %b, %m, %n) : (f64, f64, i64, i64) -> i64
  %i{i} = arith.constant {i} : index
  memref.store %r{i}, %out[%i{i}] : memref<?xi64>"""
    return f"""{text}
sarek.kernel @given(%out: memref<?xi64>, %a: f64, %b: f64, %m: i64, %n: i64) {{{calls}
}}
sarek.kernel @loaded(%out: memref<?xi64>, %x: memref<f64>, %y: memref<f64>,
                     %m: i64, %n: i64) {{
  %a = memref.load %x[] : memref<f64>
  %b = memref.load %y[] : memref<f64>{calls}
}}"""


def without_f64(kernel, device, path, *arguments):
    """The kernel as a device without f64 gets it, where the back end has such ones."""
    if device.backend not in ("opencl", "vulkan"):
        return kernel
    features = device.arch.split("+")
    arch = "+".join(each for each in features if each not in F64_FEATURES)
    kernel.save(path / "k.sarek", *arguments, arch=arch)
    return sk.load(path / "k.sarek")[kernel.__name__]


def compare_table(table, cases, device, path, reference):
    module = sk.Module(write_table(table), "table.mlir")
    found, expected = np.zeros((2, len(table)), np.int64)
    kernel = without_f64(module.given, device, path, found, *cases[0])
    for a, b, m, n in cases:
        kernel[1, 1](found, a, b, m, n)
        with sk.device(reference):
            module.loaded[1, 1](expected, np.array(a), np.array(b), m, n)
        wrong = [table[i][1] for i in np.flatnonzero(found != expected)]
        assert not wrong, (a, b, m, n)


FLOAT_CASES = [
    (a, b, m, 0)
    for (a, b), m in zip(itertools.product(FLOATS, FLOATS), itertools.cycle(INTEGERS))
]


def test_exact_ops_give_the_interpreters_bits(device, tmp_path):
    for half in EXACT[::2], EXACT[1::2]:
        compare_table(half, FLOAT_CASES, device, tmp_path, "interpreter")


def test_integers_on_the_way_to_f64(device, tmp_path):
    cases = [(0.0, 0.0, m, n) for m, n in itertools.product(INTEGERS, INTEGERS)]
    compare_table(ON_INTEGERS, cases, device, tmp_path, "interpreter")


def test_math_functions_give_the_bits_that_they_give_on_elements(device, tmp_path):
    reference = "interpreter" if device.backend == "interpreter" else "cpu"
    compare_table(INEXACT, FLOAT_CASES, device, tmp_path, reference)


SHAPES = """
!v = memref<?xf32>
!Model = !sarek.record<Model, rate: f64, vol: f64>

sarek.func private @drift(%model: !Model, %v: f32) -> f64 {
  %rate = sarek.get %model["rate"] : !Model
  %vol = sarek.get %model["vol"] : !Model
  %zero = arith.constant 0.0 : f64
  %flat = arith.cmpf ole, %vol, %zero : f64
  scf.if %flat {
    sarek.return %rate : f64
  }
  %known = arith.cmpf ord, %v, %v : f32
  sarek.assert %known, "an element is NaN"
  %half = arith.constant 0.5 : f64
  %part = arith.mulf %half, %vol : f64
  %square = arith.mulf %part, %vol : f64
  %sum = arith.addf %rate, %square : f64
  sarek.return %sum : f64
}

sarek.kernel @helper(%y: !v, %model: !Model) {
  %i = sarek.global_id x
  %v = memref.load %y[%i] : !v
  %drift = sarek.call @drift(%model, %v) : (!Model, f32) -> f64
  %narrow = arith.truncf %drift : f64 to f32
  %new = arith.mulf %narrow, %v : f32
  memref.store %new, %y[%i] : !v
}

// Adds a / (len(y) * block * grid + k), as often as its id says.
sarek.kernel @sizes(%y: !v, %a: f64, %k: i32) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %four = arith.constant 4 : index
  %i = sarek.global_id x
  %trips = arith.remui %i, %four : index
  scf.for %trip = %zero to %trips step %one {
    %n = memref.dim %y, %zero : !v
    %block = sarek.block_dim x
    %grid = sarek.grid_dim x
    %threads = arith.muli %block, %grid : index
    %product = arith.muli %n, %threads : index
    %whole = arith.index_cast %product : index to i64
    %real = arith.sitofp %whole : i64 to f64
    %offset = arith.sitofp %k : i32 to f64
    %sum = arith.addf %real, %offset : f64
    %root = math.sqrt %sum : f64
    %share = arith.divf %a, %root : f64
    %narrow = arith.truncf %share : f64 to f32
    %v = memref.load %y[%i] : !v
    %new = arith.addf %v, %narrow : f32
    memref.store %new, %y[%i] : !v
  }
}

// The thread's id chooses among f64 values in every way that there is.
!Weights = !sarek.array<3 x f64>
sarek.kernel @chosen(%y: !v, %weights: !Weights, %a: f64) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %two = arith.constant 2 : index
  %three = arith.constant 3 : index
  %i = sarek.global_id x
  %k = arith.remui %i, %three : index
  %weight = sarek.get %weights[%k] : !Weights
  %square = arith.mulf %a, %a : f64
  %x, %other = scf.for %trip = %zero to %k step %one
      iter_args(%p = %weight, %q = %square) -> (f64, f64) {
    scf.yield %q, %p : f64, f64
  }
  %array = sarek.local : memref<2xf64>
  memref.store %x, %array[%zero] : memref<2xf64>
  memref.store %a, %array[%one] : memref<2xf64>
  %side = arith.remui %i, %two : index
  %taken = memref.load %array[%side] : memref<2xf64>
  %narrow = arith.truncf %taken : f64 to f32
  memref.store %narrow, %y[%i] : !v
}

// No thread divides by zero.
sarek.kernel @guarded(%y: !v, %a: f64, %k: i32) {
  %i = sarek.global_id x
  %v = memref.load %y[%i] : !v
  %nothing = arith.constant 0.0 : f32
  %negative = arith.cmpf olt, %v, %nothing : f32
  scf.if %negative {
    %hundred = arith.constant 100 : i32
    %quotient = arith.divsi %hundred, %k : i32
    %real = arith.sitofp %quotient : i32 to f64
    %product = arith.mulf %real, %a : f64
    %narrow = arith.truncf %product : f64 to f32
    memref.store %narrow, %y[%i] : !v
  }
}

sarek.kernel @scale(%y: !v, %x: !v, %a: f64) {
  %i = sarek.global_id x
  %v = memref.load %x[%i] : !v
  %root = math.sqrt %a : f64
  %narrow = arith.truncf %root : f64 to f32
  %new = arith.mulf %narrow, %v : f32
  memref.store %new, %y[%i] : !v
}

sarek.pipeline @twice(%y: !v, %x: !v, %a: f64) {
  %zero = arith.constant 0 : index
  %n = memref.dim %x, %zero : !v
  %t = sarek.temp(%n) : !v
  %b = arith.addf %a, %a : f64
  sarek.launch @scale grid [%n] block [1] (%t, %x, %a) : !v, !v, f64
  sarek.launch @scale grid [%n] block [1] (%y, %t, %b) : !v, !v, f64
}
"""


@pytest.fixture(scope="module")
def shapes():
    return sk.Module(SHAPES, "shapes.mlir")


def test_a_record_in_a_helper_that_returns_early(device, shapes, tmp_path):
    x = np.arange(8, dtype=np.float32)
    kernel = without_f64(shapes.helper, device, tmp_path, x, (0.0, 0.0))
    for rate, vol in (0.1, 0.3), (0.1, -0.3), (-0.045, 0.3 + 1e-9):
        y = x.copy()
        kernel[2, 4](y, (rate, vol))
        assert (y == (rate + 0.5 * vol * vol if vol > 0 else rate) * x).all()


def add_shares(count, threads, a, k):
    y = np.zeros(count, np.float32)
    for trip in range(3):
        y[:threads][np.arange(threads) % 4 > trip] += a / math.sqrt(count * threads + k)
    return y


def test_sizes_in_a_loop_that_varies(device, shapes, tmp_path):
    y = np.zeros(64, np.float32)
    kernel = without_f64(shapes.sizes, device, tmp_path, y, 0.0, 0)
    for count, grid, block in (64, 2, 32), (100, 5, 4), (100, 3, 7):
        y = np.zeros(count, np.float32)
        kernel[grid, block](y, 0.7, -3)
        assert (y == add_shares(count, grid * block, 0.7, -3)).all()


def test_specialized_code_follows_each_float(device, shapes):
    count = 1 << (8 if device.backend == "interpreter" else 18)
    for a, k in [(a, 5) for a in (0.1, 0.2, 0.3, 0.4, 0.5)] + [(0.5, 6), (0.6, 7)]:
        y = sk.zeros(count)
        shapes.sizes[count // 64, 64](y, a, k)
        assert (y.numpy() == add_shares(count, count, a, k)).all()


def test_threads_choose_among_arguments(device, shapes, tmp_path):
    y, weights, a = np.zeros(12, np.float32), (0.1, 0.2, 0.3), 0.7
    without_f64(shapes.chosen, device, tmp_path, y, weights, a)[1, 12](y, weights, a)
    expected = [
        a if i % 2 else a * a if i % 3 == 1 else weights[i % 3] for i in range(12)
    ]
    assert (y == np.float32(expected)).all()


def test_only_a_thread_that_divides_by_zero_faults(device, monkeypatch):
    monkeypatch.setenv("SAREK_CHECK", "1")
    kernel = sk.Module(SHAPES, "shapes.mlir").guarded
    y = np.ones(4, np.float32)
    kernel[1, 4](y, 0.1, 0)
    assert (y == 1).all()
    y[2] = -1
    kernel[1, 4](y, 0.1, 7)
    assert (y == np.float32([1, 1, 14 * 0.1, 1])).all()
    with pytest.raises(sk.KernelError, match="division by zero"):
        kernel[1, 4](-y, 0.1, 0)


def test_a_pipeline_replays_with_other_floats(device, shapes):
    x = np.arange(16, dtype=np.float32)
    source, y = sk.to_device(x), sk.zeros(16)
    for a in 0.3, 0.3, 0.3, 0.7, 0.7, 0.3:
        shapes.twice(y, source, a)
        assert (y.numpy() == math.sqrt(a + a) * (math.sqrt(a) * x)).all()


@pytest.mark.parametrize("format", ["core", "ptx", "glsl", "msl", "remarks"])
def test_a_launchs_code_has_no_f64(cpu, shapes, format):
    x = np.zeros(8, np.float32)
    code = shapes.scale[1, 8].show(format, x, x, 2.0)
    assert code and "f64" not in code and "double" not in code
