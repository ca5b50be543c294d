"""PyTorch's autograd hears of a kernel's writes, and loses no gradient to a kernel."""

import pytest

import sarek as sk

pytestmark = pytest.mark.parametrize(
    "device", ["cpu", "interpreter", "opencl", "vulkan", "cuda"], indirect=True
)


@sk.kernel
def add(out, x):
    i = sk.global_id.x
    if i < len(out):
        out[i] += x[i]


@sk.func
def square(a):
    return a * a


@sk.pipeline
def add_square(out, x):
    add.over(len(out))(out, sk.map(square, x))


@pytest.fixture
def ones(torch, device):
    place = "cuda" if device.backend == "cuda" else "cpu"
    return lambda *shape, **options: torch.ones(*shape, device=place, **options)


WRITES = {
    "launch": lambda out, x: add.over(4)(out, x),
    "view": lambda out, x: add.over(2)(out[::2], x),
    "map": lambda out, x: sk.map(square, x, out=out),
    "map of rows": lambda out, x: sk.map(square, x.view(2, 2), out=out.view(2, 2)),
    "scan": lambda out, x: sk.scan("add", x, out=out),
    "reduce": lambda out, x: sk.reduce("add", x, out=out[:1]),
    "pipeline": add_square,
}


@pytest.mark.parametrize("write", WRITES)
def test_a_write_spoils_a_saved_tensor(ones, write):
    w, saved, x = ones(4, requires_grad=True), ones(4), 2 * ones(4)
    loss, other = (w * saved).sum(), (w * x).sum()
    WRITES[write](saved, x)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    other.backward()
    assert w.grad.tolist() == [2] * 4


@pytest.mark.parametrize("write", WRITES)
def test_a_tensor_that_requires_a_gradient(torch, ones, write):
    w, plain = ones(4, requires_grad=True), ones(4)
    for arguments in (plain, 2 * w), (w, plain):
        with pytest.raises(sk.LaunchError, match="requires a gradient"):
            WRITES[write](*arguments)
    assert w.sum() == plain.sum() == 4
    with torch.no_grad():
        WRITES[write](w, 2 * plain)
    with torch.inference_mode():
        WRITES[write](inferred := ones(4), 2 * plain)
    WRITES[write](plain, 2 * ones(4, requires_grad=True).detach())
    assert w.tolist() == inferred.tolist() == plain.tolist() != [1] * 4


def test_new_results(torch, ones):
    w = ones(4, requires_grad=True)
    for use in (
        lambda: sk.map(square, w),
        lambda: sk.reduce("add", w),
        lambda: sk.to_device(w),
        lambda: sk.zeros(4).copy_from(w),
    ):
        with pytest.raises(sk.LaunchError, match="requires a gradient"):
            use()
        with torch.no_grad():
            use()
    dual = torch.autograd.forward_ad
    with dual.dual_level():
        assert sk.reduce("add", ones(4)) == 4
        with pytest.raises(sk.LaunchError, match="requires a gradient"):
            sk.map(square, dual.make_dual(ones(4), ones(4)))


def test_a_first_value_that_requires_a_gradient(ones):
    first = ones((), requires_grad=True)
    with pytest.raises(sk.LaunchError, match="requires a gradient"):
        sk.reduce("add", ones(4), first)
    assert sk.reduce("add", ones(4), first.detach()) == 5


def test_what_runs_nothing(ones):
    w = ones(4, requires_grad=True)
    add.over(4).compile(w, w)
    assert "add" in add.show("mlir", w, w) and w._version == 0


def test_a_pipeline_that_turns_gradients_off(torch, ones):
    @sk.pipeline
    def update(w, step):
        with torch.no_grad():
            add.over(4)(w, step)

    w = ones(4, requires_grad=True)
    update(w, ones(4))
    assert w.tolist() == [2] * 4 and w._version > 0


def test_a_function_with_its_own_gradient(torch, ones):
    class Square(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            context.save_for_backward(x)
            return sk.map(square, x, out=torch.empty_like(x))

        @staticmethod
        def backward(context, seed):
            (x,) = context.saved_tensors
            return sk.map(lambda s, a: 2 * s * a, seed, x, out=torch.empty_like(x))

    w = (3 * ones(4)).requires_grad_()
    (Square.apply(w) + w).sum().backward()
    assert w.grad.tolist() == [7] * 4
