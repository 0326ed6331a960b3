"""With the logistic formula the losses equal torch's own, for every kind of target and option."""

import itertools
import pickle

import pytest

from theory import InputError

torch = pytest.importorskip("torch")

from theory.nn import FormulaLoss, PolyTailLoss  # noqa: E402

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
REDUCTIONS = ("mean", "sum", "none")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def uniform(shape):
    return torch.rand(shape, dtype=torch.float64)


def logits_of(shape):
    return (12 * uniform(shape) - 6).requires_grad_()


def assert_same(ours, theirs, *inputs):
    torch.testing.assert_close(ours, theirs)
    upstream = uniform(ours.shape)
    gradients = (torch.autograd.grad(value, inputs, upstream) for value in (ours, theirs))
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize("shape", [(6, 2), (6, 7), (4, 3, 2, 5), (5,)])
@pytest.mark.parametrize("kind", ["indices", "ignored", "one-hot", "probabilities"])
def test_equals_cross_entropy(shape, kind):
    logits, axis = logits_of(shape), min(1, len(shape) - 1)
    target = uniform(shape).argmax(axis)
    options, inputs = {"ignore_index": -100}, [logits]
    if kind == "ignored" and axis:
        target[0], target[1], options["ignore_index"] = 1, 0, 1
    elif kind in ("one-hot", "probabilities"):
        sharpness = 1e9 if kind == "one-hot" else 3
        target = (sharpness * uniform(shape)).softmax(axis).requires_grad_()
        inputs.append(target)
    for weight, smoothing, reduction in itertools.product(
        (None, 3 * uniform(shape[axis])), (0, 0.2, 1), REDUCTIONS
    ):
        options |= {"weight": weight, "label_smoothing": smoothing, "reduction": reduction}
        theirs = torch.nn.CrossEntropyLoss(**options)(logits, target)
        if reduction == "mean" and weight is not None and not target.is_floating_point():
            options["reduction"] = "weighted_mean"
        ours = FormulaLoss("logistic", binary=None if axis else False, **options)(logits, target)
        assert_same(ours, theirs, *inputs)


@pytest.mark.parametrize("shape", [(), (6,), (6, 1), (3, 1, 4, 5), (6, 2), (6, 3), (3, 4, 5)])
@pytest.mark.parametrize("kind", ["soft", torch.float32, torch.int64, torch.uint8, torch.bool])
def test_equals_binary_cross_entropy(shape, kind):
    logits, target = logits_of(shape), uniform(shape)
    target = target if kind == "soft" else target.round().to(kind)
    choices = (None, 3 * uniform(shape[-1:]), 3 * uniform(shape))
    for weight, pos_weight, reduction in itertools.product(choices, choices, REDUCTIONS):
        options = {"weight": weight, "pos_weight": pos_weight, "reduction": reduction}
        ambiguous = pos_weight is None and shape[1:2] > (1,)
        ours = FormulaLoss("logistic", binary=ambiguous or None, **options)(logits, target)
        assert_same(ours, torch.nn.BCEWithLogitsLoss(**options)(logits, target.double()), logits)


def test_a_soft_target_averages_the_losses_of_both_classes():
    loss = PolyTailLoss(left="linear", weight=[1, 10], reduction="none")
    values = loss(torch.tensor([4.0, 4.0]), torch.tensor([0.05, 0.95]))
    assert values.tolist() == pytest.approx([0.05 * 10 / 4 + 0.95 * 6, 0.95 * 10 / 4 + 0.05 * 6])


@pytest.mark.parametrize("dtype", [torch.int64, torch.float32])
@pytest.mark.parametrize("smoothing", [0, 0.1])
def test_a_single_logit_is_two_classes_whatever_the_masks_shape(dtype, smoothing):
    logits, mask = logits_of((2, 1, 3, 4)), torch.tensor([0, 1, 255])[torch.randint(3, (2, 3, 4))]
    options = {"ignore_index": 255, "label_smoothing": smoothing}
    for target in (mask.to(dtype), mask[:, None].to(dtype)):
        both = torch.cat([torch.zeros_like(logits), logits], 1)
        expected = PolyTailLoss(weight=[1, 3], **options)(both, mask)
        assert_same(PolyTailLoss(pos_weight=3, **options)(logits, target), expected, logits)


@pytest.mark.parametrize("formula", ["poly", "exponential", "probit"])
def test_one_hot_targets_equal_indices_at_extreme_and_masked_logits(formula):
    logits = [[900, 0, -900], [40, 0, -torch.inf], [1, -torch.inf, -torch.inf], [2, 2, 2]]
    logits = torch.tensor(logits, dtype=torch.float64, requires_grad=True)
    loss, target = FormulaLoss(formula, reduction="none"), torch.tensor([0, 1, 0, 2])
    assert_same(loss(logits, torch.eye(3)[target]), loss(logits, target), logits)


def test_soft_targets_have_two_derivatives_and_work_compiled_and_under_vmap():
    logits, target = logits_of((5, 3)), uniform((5, 3)).softmax(1)
    loss = PolyTailLoss(label_smoothing=0.1, weight=[1, 2, 3], reduction="sum", binary=False)
    each = torch.vmap(torch.func.grad(loss))(logits.detach(), target)
    torch.testing.assert_close(each, torch.autograd.grad(loss(logits, target), logits)[0])
    assert torch.autograd.gradgradcheck(lambda x: loss(x, target), logits)
    for module in (loss, PolyTailLoss(weight=[1, 2], pos_weight=[1, 2, 3])):
        torch.compiler.reset()
        compiled = torch.compile(module, fullgraph=True, backend="aot_eager")
        assert_same(compiled(logits, target), module(logits, target), logits)


@pytest.mark.parametrize(
    ("target", "message"),
    [([[1.0, 1, 0], [0, 0, 1]], "binary=True"), ([-1.0, 1], "outside 0 to 1"), ([0, 255.0], "255")],
)
def test_targets_that_are_no_probabilities_are_pointed_out(target, message):
    target = torch.tensor(target)
    with pytest.warns(UserWarning, match=message):
        PolyTailLoss()(torch.zeros_like(target), target)


@pytest.mark.parametrize(
    ("options", "logits", "target", "message"),
    [
        ({}, (2, 2), torch.tensor([0.05, 0.95]), "class probabilities, as floats"),
        ({}, (2, 2), torch.eye(2).long(), "binary=True"),
        ({"pos_weight": 2}, (2, 2), torch.tensor([0, 1]), "give the classes a weight"),
        ({"pos_weight": [1, 2]}, (3,), torch.ones(3), "does not broadcast"),
        ({"pos_weight": -1}, (3,), torch.ones(3), "nonnegative"),
        ({"pos_weight": 2, "binary": False}, (3,), torch.ones(3), "for binary logits"),
        ({"binary": False}, (3, 1), torch.ones(3, 1), "single logit"),
        ({"label_smoothing": 1.5}, (3,), torch.ones(3), "from 0 to 1"),
    ],
)
def test_misuse_is_named_without_advice_that_rounds_targets(options, logits, target, message):
    with pytest.raises(InputError, match=message) as caught:
        PolyTailLoss(**options)(torch.zeros(logits), target)
    assert "long()" not in str(caught.value)


def test_a_pickle_without_the_options_for_soft_targets_still_works():
    loss = PolyTailLoss()
    del loss.label_smoothing, loss.binary, loss.pos_weight, loss._probabilities_checked
    assert pickle.loads(pickle.dumps(loss))(torch.tensor([4.0]), torch.tensor([1.0])) == 0.25
