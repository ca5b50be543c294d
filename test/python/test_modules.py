"""Kernels from other sources, and the code and bundles that kernels give."""

import ast
import pickle
from pathlib import Path

import numpy as np
import pytest

import sarek as sk
from sarek.frontend.type_parser import parse_type

MLIR = """
!T = !sarek.var<T>
sarek.kernel @fill<T: number>(%x: memref<?x!T>, %value: !T) block [4, 1, 1] {
  %i = sarek.global_id x
  memref.store %value, %x[%i] : memref<?x!T>
}
!Pair = !sarek.record<Pair, key: ui8, value: f32>
sarek.kernel @put(%x: memref<!Pair>, %pair: !Pair) {
  memref.store %pair, %x[] : memref<!Pair>
}
"""
PAIR = np.dtype([("key", "u1"), ("value", "f4")], align=True)

EXTERNAL = {
    "cuda": (
        "scale.cu",
        """extern "C" __global__ void scale(float *y, const float *x, float a) {
             y[threadIdx.x] = a * x[threadIdx.x] + OFFSET; }""",
    ),
    "opencl": (
        "scale.cl",
        """kernel void scale(global float *y, global const float *x, float a) {
             y[get_global_id(0)] = a * x[get_global_id(0)] + OFFSET; }""",
    ),
    "vulkan": (
        "scale.comp",
        """#version 450
           layout(local_size_x = 4) in;
           layout(binding = 0) buffer Y { float y[]; };
           layout(binding = 1) readonly buffer X { float x[]; };
           layout(push_constant) uniform P { float a; };
           void main() {
             uint i = gl_GlobalInvocationID.x; y[i] = a * x[i] + OFFSET; }""",
    ),
}


@sk.kernel
def axpy(y, x, a):
    i = sk.global_id.x
    if i < len(y):
        y[i] += a * x[i]


def test_mlir(device, tmp_path):
    (tmp_path / "größe.mlir").write_text(MLIR)
    module = pickle.loads(pickle.dumps(sk.load(tmp_path / "größe.mlir")))
    assert list(module) == ["fill", "put"]
    for dtype, value in (np.float32, 0.1), (np.uint8, 200), (np.int64, -3):
        x = np.zeros(8, dtype)
        module.fill.over(8)(x, value)
        assert (x == dtype(value)).all()
    pair = np.zeros((), PAIR)
    module["put"][1, 1](pair, (7, 1.5))
    assert pair.tolist() == (7, 1.5)


PIPELINE = """
sarek.kernel @add(%out: memref<?xf32>, %x: memref<?xf32>, %a: f32) {
  %i = sarek.global_id x
  %v = memref.load %x[%i] : memref<?xf32>
  %w = arith.addf %v, %a : f32
  memref.store %w, %out[%i] : memref<?xf32>
}
sarek.pipeline @twice(%out: memref<?xf32>, %x: memref<?xf32>, %a: f32) {
  %n = arith.constant 8 : index
  %t = sarek.temp(%n) : memref<?xf32>
  sarek.launch @add grid [2] block [4] (%t, %x, %a)
      : memref<?xf32>, memref<?xf32>, f32
  sarek.launch @add grid [2] block [4] (%out, %t, %a)
      : memref<?xf32>, memref<?xf32>, f32
}
"""


def test_a_pipeline(device):
    twice = pickle.loads(pickle.dumps(sk.Module(PIPELINE).twice))
    out, x = np.zeros(8, np.float32), np.arange(8, dtype=np.float32)
    assert "add" in twice.explain(out, x, 1.5) and not out.any()
    twice(out, x, 1.5)
    assert (out == x + 3).all()
    with pytest.raises(sk.LaunchError, match="expected 3 arguments"):
        twice(out, x)


def test_mistakes(cpu, tmp_path):
    module, x = sk.Module(MLIR), np.zeros(4, np.uint8)
    for mistake, message in [
        (lambda: sk.load(tmp_path / "absent.mlir"), "cannot read .*absent.mlir"),
        (lambda: module["fil"], "no 'fil' kernel; it has fill, put"),
        (lambda: module[1, 1], "needs the name"),
        (lambda: module.fill[1](x), "expected 2 arguments, found 1"),
        (lambda: module.fill[1](x, value=1), "no keywords"),
        (lambda: module.fill[1](x, 256), "argument 1: 256 does not fit in u8"),
        (lambda: module.fill[1](x, "a"), "argument 1"),
        (lambda: module.put[1, 1](x, (1, 2)), "argument 0: expected an array of"),
        (lambda: module.put[1, 1](1, (1, 2)), "argument 0: expected an array of"),
        (lambda: module.fill[1](np.broadcast_to(x, 4), 1), "argument 0.*read-only"),
    ]:
        with pytest.raises(sk.LaunchError, match=message):
            mistake()
    with pytest.raises(sk.CompileError, match="bad.mlir:2:3: error"):
        sk.Module("sarek.kernel @k() {\n  nonsense\n}", "bad.mlir")
    with pytest.raises(sk.Error, match="noise.sarek"):
        sk.Module(bytes(range(256)), "noise.sarek")


@pytest.mark.parametrize("device", EXTERNAL, indirect=True)
def test_other_languages(device, tmp_path):
    name, source = EXTERNAL[device.backend]
    (tmp_path / name).write_text(source)
    module = sk.load(tmp_path / name, defines={"OFFSET": 1})
    for y in np.zeros(4, np.float32), sk.zeros(4):
        module[1, 4](y, np.broadcast_to(np.arange(4, dtype=np.float32), 4), 2.5)
        assert list(y) == [1, 3.5, 6, 8.5]


def test_show(cpu):
    x = np.zeros(4, np.float32)
    for name, expected in [
        ("mlir", "sarek.kernel"),
        ("core", "math.fma"),
        ("ptx", "fma.rn.f32"),
        ("opencl", "fma("),
        ("glsl", "#version"),
        ("msl", "metal"),
        ("llvm", "define "),
        ("assembly", "axpy"),
        ("spirv", b"\x03\x02\x23\x07"),
    ]:
        assert expected in axpy.show(name, x, x + 1, a=2.0), name
    assert "ntid 64" in axpy[1, 64].show("ptx", x, x + 1, 2.0)
    with pytest.raises(sk.LaunchError, match="the formats are mlir, "):
        axpy.show("sass", x, x, 2.0)
    assert not x.any()


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    path = tmp_path_factory.mktemp("bundle") / "axpy.sarek"
    fresh = sk.kernel(axpy.definition.python)
    with pytest.raises(sk.LaunchError, match="has met no arguments"):
        fresh.save(path)
    with sk.device("cpu"):
        fresh[1, 32](np.zeros(1, "f4"), np.zeros(1, "f4"), 1.0)
        fresh[1, 32](np.zeros(2, "i4"), np.zeros(2, "i4"), 1)
        fresh[1, 32](np.zeros(2, "i4"), np.zeros(4, "i4")[::2], 1)
    fresh.save(path)
    return path


@pytest.mark.parametrize("device", ["cpu", "opencl", "vulkan", "cuda"], indirect=True)
def test_bundles(device, bundle):
    module = sk.load(bundle)
    for dtype in np.float32, np.int32:
        y = np.ones(40, dtype)
        module.axpy[2, 32](y, np.arange(40, dtype=dtype), 2)
        np.testing.assert_array_equal(y, 1 + 2 * np.arange(40))
    module.axpy[5, 8](y, y.copy()[::-1], 1)
    assert (y == 80).all()


@pytest.mark.parametrize(
    "text",
    ["c64", "[2][3]u8", "(i32,(bool,f16))", '{x:f32,"a, \\"b\\"":[2]i8}', "<a:f64,b>"],
)
def test_spellings(text):
    assert parse_type(text).text == text


def test_the_stub_matches_the_extension():
    def names(body):
        for node in body:
            if isinstance(node, ast.AnnAssign):
                yield node.target.id
            elif isinstance(node, ast.FunctionDef | ast.ClassDef):
                yield node.name

    def public(names):
        return {name for name in names if not name.startswith(("__", "_Size"))}

    stub = ast.parse(Path(sk.__file__).with_name("_native.pyi").read_text())
    assert public(names(stub.body)) == public(vars(sk._native))
    for node in stub.body:
        if isinstance(node, ast.ClassDef):
            assert public(names(node.body)) == public(
                vars(getattr(sk._native, node.name))
            )
