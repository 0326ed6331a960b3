"""The torch losses, as a user calls them."""

import copy
import pickle

import numpy as np
import pytest

from theory._errors import InputError
from theory._losses import as_loss, poly_tail

torch = pytest.importorskip("torch")

from theory._torch import margin_function  # noqa: E402
from theory.nn import FormulaLoss, PolyTailLoss  # noqa: E402

LOSSES = {
    "default": poly_tail(),
    "paper": poly_tail(left="paper"),
    "linear": poly_tail(0.5, 0, "linear"),
    "exponential": poly_tail(2.5, 3, "exponential"),
    **{name: as_loss(name) for name in ("logistic", "probit", "squared-hinge")},
    "matsushita": as_loss("(sqrt(1 + z^2) - z)/2"),
    "focal": as_loss("log(1 + exp(-z))/(1 + exp(z))^2"),
    "gaussian": as_loss("Piecewise((1 - z, z < 0), (exp(-z - z^2), True))"),
    "steps": as_loss("Piecewise((0.1, z < 0), (0.3, True))"),
}


def batch(classes=4, shape=(6,), dtype=torch.float64):
    generator = torch.Generator().manual_seed(0)
    logits = 3 * torch.randn(shape[0], classes, *shape[1:], generator=generator)
    return logits.to(dtype).requires_grad_(), torch.randint(classes, shape, generator=generator)


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
def test_values_and_gradients_agree_with_mpmath_over_the_whole_range(name, dtype):
    loss, largest = LOSSES[name], torch.finfo(dtype).max
    sizes = [0, torch.finfo(dtype).tiny, 0.5, 1, 3, 30, 200, largest**0.5, largest]
    margins = torch.tensor(sizes + [-size for size in sizes], dtype=dtype, requires_grad=True)
    values = margin_function(loss)(margins)
    (slopes,) = torch.autograd.grad(values.sum(), margins)
    assert values.dtype == torch.promote_types(dtype, torch.float32)
    for order, found in enumerate((values, slopes)):
        exact = [float(loss.precise(point, order=order)) for point in margins.tolist()]
        expected = torch.tensor(exact, dtype=torch.float64).to(found.dtype)
        limits = torch.finfo(found.dtype)
        torch.testing.assert_close(found, expected, rtol=max(limits.eps, 1e-11), atol=limits.tiny)


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("left", ["logistic", "linear", "exponential", "paper"])
def test_first_and_second_derivatives_pass_gradcheck(classes, left):
    logits, target = batch(classes)
    loss = PolyTailLoss(alpha=0.7, left=left, weight=torch.arange(1.0, classes + 1))
    assert torch.autograd.gradcheck(lambda x: loss(x, target), logits)
    assert torch.autograd.gradgradcheck(lambda x: loss(x, target), logits)


@pytest.mark.parametrize("reduction", ["mean", "sum", "none"])
@pytest.mark.parametrize(("classes", "shape"), [(2, (6,)), (7, (6,)), (3, (4, 2, 5))])
def test_the_logistic_formula_is_cross_entropy(classes, shape, reduction):
    logits, target = batch(classes, shape)
    target[0] = -100
    ours = FormulaLoss("logistic", reduction=reduction)(logits, target)
    theirs = torch.nn.CrossEntropyLoss(reduction=reduction)(logits, target)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(x.sum(), logits) for x in (ours, theirs)))


def test_weights_survive_a_batch_of_one_class():
    logits, target = torch.tensor([[0.0, 4.0], [0.0, 2.0]]), torch.tensor([1, 1])
    loss = PolyTailLoss(weight=[1, 10])
    assert loss(logits, target).item() == pytest.approx(10 * (1 / 4 + 1 / 2) / 2)
    assert loss(logits, target, np.array([2, 0])).item() == pytest.approx(10 * (2 / 4) / 2)


def test_one_logit_an_example_and_one_example_alone():
    loss, scores, target = (
        PolyTailLoss(reduction="none"),
        torch.tensor([4.0, -2]),
        torch.tensor([1, 0]),
    )
    assert loss(scores, target).tolist() == loss(scores[:, None], target).tolist() == [0.25, 0.5]
    assert loss(scores, torch.tensor(0)).item() == pytest.approx(1 / 6)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32])
def test_the_widest_margins_are_not_clamped(classes, dtype):
    largest = torch.finfo(dtype).max
    logits = torch.tensor([[-largest] + [largest] * (classes - 1)], dtype=dtype, requires_grad=True)
    value = PolyTailLoss(alpha=0.25, left="linear")(logits, torch.tensor([0]))
    value.backward()
    assert value.item() == pytest.approx(largest / 2, rel=1e-4)
    assert logits.grad.tolist() == [[-0.25] + [0.25 / (classes - 1)] * (classes - 1)]


def test_classes_masked_with_minus_infinity_do_not_count():
    logits = torch.tensor([[2, 0, -torch.inf], [1, -torch.inf, -torch.inf]], requires_grad=True)
    values = PolyTailLoss(reduction="none")(logits, torch.tensor([0, 0]))
    values.sum().backward()
    assert values.tolist() == [0.5, 0]
    assert logits.grad.tolist() == [[-0.25, 0.25, 0], [0, 0, 0]]


def test_nan_logits_are_not_hidden():
    assert FormulaLoss("squared-hinge")(torch.tensor([[0, torch.nan]]), torch.tensor([1])).isnan()


def test_autocast_gives_float32():
    model, (features, target) = torch.nn.Linear(4, 4), batch(dtype=torch.float32)
    with torch.autocast("cpu", dtype=torch.bfloat16):
        value = PolyTailLoss()(model(features), target)
    value.backward()
    assert value.dtype == torch.float32 and model.weight.grad.isfinite().all()
    assert value.item() == pytest.approx(PolyTailLoss()(model(features), target).item(), rel=0.05)


@pytest.mark.parametrize(
    "formula", ["poly", "probit", "squared-hinge", "gamma(2 + sin(z)) + Phi_inv(sigmoid(z/9))"]
)
def test_compiles_to_one_graph(formula):
    logits, target = batch(dtype=torch.float32)
    loss = FormulaLoss(formula, weight=[1.0, 2, 3, 4])
    torch.compiler.reset()
    values = [
        f(logits, target) for f in (loss, torch.compile(loss, fullgraph=True, backend="aot_eager"))
    ]
    torch.testing.assert_close(*values)
    torch.testing.assert_close(*(torch.autograd.grad(value, logits) for value in values))


def test_per_example_gradients_by_vmap():
    (logits, target), loss = batch(), PolyTailLoss(reduction="sum")
    each = torch.vmap(torch.func.grad(loss))(logits.detach(), target)
    torch.testing.assert_close(each, torch.autograd.grad(loss(logits, target), logits)[0])


def test_copies_and_pickles():
    (logits, target), loss = batch(), PolyTailLoss(alpha=2, weight=[1.0, 2, 3, 4])
    for twin in (copy.deepcopy(loss), pickle.loads(pickle.dumps(loss))):
        assert twin(logits, target) == loss(logits, target)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x, y: PolyTailLoss(reduction="average"), "reduction"),
        (lambda x, y: PolyTailLoss(weight=[1, -1]), "nonnegative"),
        (lambda x, y: PolyTailLoss(weight=[1] * 6)(x, y), "6 entries for 4 classes"),
        (lambda x, y: PolyTailLoss()(x, y.float()), "class indices"),
        (lambda x, y: PolyTailLoss()(x, y[:, None]), "do not fit"),
        (lambda x, y: PolyTailLoss()(x, y, torch.ones(6, 1)), "sample_weight has shape"),
    ],
)
def test_misuse_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call(*batch())


@pytest.mark.parametrize("label", [-1, 2])
def test_a_label_that_is_no_class_is_an_error(label):
    with pytest.raises(RuntimeError, match="out of bounds"):
        PolyTailLoss()(torch.zeros(1, 2), torch.tensor([label]))
