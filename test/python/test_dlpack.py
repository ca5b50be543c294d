"""Arrays that pass to and from other libraries without a copy, in stream order."""

import ctypes
import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import sarek as sk

on_cuda = pytest.mark.parametrize("device", ["cuda"], indirect=True)
COUNT = 1 << 20


@sk.kernel
def double(out, x):
    i = sk.global_id.x
    if i < len(out):
        out[i] = x[i] * 2


class Wrapper:
    """An array that offers nothing but DLPack."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class OldWrapper(Wrapper):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


def test_any_producer(device):
    memory = np.arange(16, dtype=np.float32)
    double.over(4)(OldWrapper(memory[:8:2]), Wrapper(memory[:11:-1]))
    assert memory[:8].tolist() == [30, 1, 28, 3, 26, 5, 24, 7]
    assert sk.to_device(Wrapper(memory[::5])).numpy().tolist() == [30, 5, 10, 15]


def test_refusals(cpu):
    frozen = np.broadcast_to(np.float32(1), 4)
    out = np.zeros(4, np.float32)
    double.over(4)(out, Wrapper(frozen))
    assert (out == 2).all()
    for array, message in [
        (frozen, "read-only"),
        (np.zeros(4, ">f4"), "could not be exported.*byte order"),
    ]:
        with pytest.raises(sk.LaunchError, match=f"argument 'out'.*{message}"):
            double.over(4)(Wrapper(array), out)
    with pytest.raises(BufferError, match="no type"):
        np.from_dlpack(sk.zeros(1, np.dtype([("a", "f4")])))


class Header(ctypes.Structure):
    """The start of DLManagedTensorVersioned."""

    _fields_ = (
        ("version", ctypes.c_uint32 * 2),
        ("owner", ctypes.c_void_p * 2),
        ("flags", ctypes.c_uint64),
        ("data", ctypes.c_void_p),
    )


def read_header(array, **options):
    capsule = array.__dlpack__(max_version=(1, 0), **options)
    signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    get_pointer = signature(("PyCapsule_GetPointer", ctypes.pythonapi))
    header = Header.from_address(get_pointer(capsule, b"dltensor_versioned"))
    return Header.from_buffer_copy(header)


def test_an_export_follows_the_specification(device):
    vector = sk.zeros(4, sk.bf16)
    assert read_header(vector).flags == 0
    assert read_header(vector, copy=True).flags == 2
    assert read_header(vector, copy=True, dl_device=(1, 0)).flags == 2
    assert read_header(vector[2:2]).data is None
    assert np.from_dlpack(sk.zeros((3, 4))[:, :0], device="cpu").shape == (3, 0)
    with pytest.raises(BufferError):
        vector.__dlpack__(dl_device=(4, 0))
    with pytest.raises(ValueError, match="stream"):
        vector.__dlpack__(stream=-2)


def test_a_producers_copy_is_not_written(cpu):
    class Copying(Wrapper):
        def __dlpack__(self, **options):
            return self.array.__dlpack__(**options, copy=True)

    x = np.ones(4, np.float32)
    double.over(4)(x, Copying(x))
    assert (x == 2).all()
    with pytest.raises(sk.LaunchError, match=r"argument 'out'.*only a copy"):
        double.over(4)(Copying(x), x)


def test_a_pipeline_exports_no_stale_values(cpu):
    @sk.pipeline
    def peek(vector):
        double.over(4)(vector, vector)
        return np.from_dlpack(outer).tolist()

    outer = sk.zeros(4).fill(1)
    assert peek(outer) == [2] * 4


def test_an_export_stays_in_step(device):
    vector = sk.to_device(np.arange(6, dtype=np.float32), "cpu")
    shared = np.from_dlpack(vector[::-2])
    for value in 10, 20:
        shared[0] = value
        double.over(6)(vector, vector)
        assert shared[0] == vector[5] == 2 * value
    assert np.from_dlpack(vector, copy=True).ctypes.data != shared.ctypes.data
    del vector
    gc.collect()
    sk.empty(6).fill(-1)
    assert shared.tolist() == [40, 12, 4]


def test_a_vector_overlaps_its_export(device):
    @sk.kernel
    def swap_in(a, b):
        a[0] = 1
        b[0] = 2
        a[1] = a[0]

    vector = sk.zeros(2, sk.i32, "cpu")
    swap_in[1, 1](vector, np.from_dlpack(vector))
    assert list(vector) == [2, 2]


def test_a_vector_of_any_device_reaches_the_host(device):
    vector = sk.zeros(3, sk.i32).fill(4)
    assert np.from_dlpack(vector, device="cpu").tolist() == [4, 4, 4]


@pytest.mark.parametrize("device", ["cpu", "cuda"], indirect=True)
def test_pytorch(device, torch):
    for dtype in torch.float32, torch.bfloat16, torch.float16, torch.int64:
        x = torch.arange(12, device=device.backend).to(dtype).reshape(4, 3)
        out = torch.zeros_like(x)
        double.over(4)(out[:, 2], x[:, 1])
        assert out[:, 2].tolist() == [2, 8, 14, 20] and not out[:, :2].any()
        vector = sk.to_device(x)
        assert torch.equal(torch.from_dlpack(vector), x)
        assert torch.equal(
            torch.from_dlpack(sk.map(lambda a: a + a, vector.T)), 2 * x.T
        )
    weights = torch.nn.Parameter(torch.ones(4, device=device.backend))
    with torch.no_grad():
        assert sk.reduce("add", weights) == 4
    tensor = torch.from_dlpack(vector)
    tensor += 1
    assert vector[0, 0] == 1
    tensor += 1
    assert vector[0, 0] == 2
    with pytest.raises(sk.LaunchError, match="lazy view"):
        sk.map(abs, torch.ones(2, dtype=torch.complex64).conj())


@on_cuda
def test_pytorch_side_stream(device, torch):
    x, out = torch.zeros(COUNT, device="cuda"), torch.zeros(COUNT, device="cuda")
    double.over(COUNT)(out, x)
    torch.cuda.synchronize()
    for value, own in enumerate([device, sk.Stream(), device], 1):
        with torch.cuda.stream(torch.cuda.Stream()), own:
            torch.cuda._sleep(50_000_000)
            x.fill_(value)
            double.over(COUNT)(out, x)
            assert (out == 2 * value).all().item()


@sk.kernel
def slow_fill(x, value):
    total = 0.0
    for _ in range(200_000):
        total = total * 0.5 + 1
    x[sk.global_id.x] = value * total / 2


@on_cuda
def test_pytorch_waits_for_a_slow_kernel(device, torch):
    side = torch.cuda.Stream()
    x, vector = torch.zeros(256, device="cuda"), sk.zeros(256)
    torch.cuda.synchronize()
    for value, own in enumerate([device, sk.Stream(), sk.Stream(wrap=side)] * 2, 1):
        with torch.cuda.stream(side), own:
            slow_fill[1, 256](x, value)
            assert x.sum().item() == 256 * value
            slow_fill[1, 256](vector, value)
            assert torch.from_dlpack(vector).sum().item() == 256 * value


@on_cuda
def test_an_export_that_a_side_stream_still_reads(device, torch):
    """The stream that reads need not be the one that the export named."""
    side, copies = torch.cuda.Stream(), []
    sk.zeros(COUNT).fill(1)
    for value in range(40):
        tensor = torch.from_dlpack(sk.empty(COUNT).fill(value))
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            torch.cuda._sleep(5_000_000)
            copies.append(tensor.clone())
        del tensor
    torch.cuda.synchronize()
    assert [copy.unique().tolist() for copy in copies] == [[n] for n in range(40)]


@on_cuda
def test_a_thread_keeps_its_context(device):
    driver, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()

    def work():
        vector = sk.zeros(4, device=device).fill(1)
        double.over(4)(vector, vector)
        total = sk.reduce("add", vector)
        driver.cuCtxGetCurrent(ctypes.byref(context))
        return total, context.value

    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(work).result() == (8, None)


@on_cuda
def test_cupy(device):
    cupy = pytest.importorskip("cupy")
    for value in 1, 2, 3:
        with cupy.cuda.Stream(non_blocking=True):
            x = cupy.zeros(256, "f4")
            slow_fill[1, 256](x, value)
            x += 1
            vector = sk.map(lambda a: a * 2, x[::-2])
            shared = cupy.from_dlpack(vector)
            assert shared.sum() == 256 * (value + 1)
            assert shared.data.ptr == cupy.from_dlpack(vector).data.ptr
        gc.collect()
        sk.synchronize()
    with sk.device("cpu"), pytest.raises(sk.LaunchError, match="is on cuda:0, but"):
        double.over(256)(x, x)


@pytest.mark.parametrize("device", ["cpu", "cuda"], indirect=True)
def test_jax(device, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax = pytest.importorskip("jax")
    with jax.default_device(jax.devices(device.backend)[0]):
        x, out = jax.numpy.arange(8.0), sk.empty(8)
        double.over(8)(out, x)
        assert (jax.numpy.from_dlpack(out) == 2 * x).all()
        with pytest.raises(sk.LaunchError, match="immutable"):
            double.over(8)(x, out)
