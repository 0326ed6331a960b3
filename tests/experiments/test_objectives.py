"""Each method against its definition, written out for one example at a time."""

import math

import numpy as np
import pytest
import torch

from experiments._engine.objective import Objective
from experiments._engine.schedule import Schedule

SIZES = (130, 20)
MARGINS = (-3.0, 0.0, 0.7, 1.0, 2.5, 40.0)


def logistic(z):
    return math.log1p(math.exp(-z))


def weight(label, exponent):
    return SIZES[label] ** -exponent / (sum(size ** (1 - exponent) for size in SIZES) / sum(SIZES))


def printed(own, other, label):
    z = own - other
    return weight(label, 1.5) * (1 / z if z >= 1 else logistic(z) / logistic(1))


def capped(own, other, label):
    stretch = (130 / 20) ** ((5 - 1) / (2 + 1)) if label else 1
    u = (own - other) / stretch
    return weight(label, 1) * stretch * (u**-2 / 2 if u > 1 else 1 / 2 + 1 - u) / 2


def vs(own, other, label, *, additive=0, multiplicative=0):
    def adjusted(logit, size):
        return (size / 130) ** multiplicative * logit + additive * math.log(size / 150)

    return logistic(adjusted(own, SIZES[label]) - adjusted(other, SIZES[1 - label]))


DEFINITIONS = {
    '"cross-entropy"\nexponent = 1': lambda a, b, y: weight(y, 1) * logistic(a - b),
    '"poly"\nexponent = 1.5': printed,
    '"poly-capped"\nexponent = 5\nalpha = 2': capped,
    '"logit-adjustment"\nadditive = 3': lambda *x: vs(*x, additive=3),
    '"cdt"\nmultiplicative = 0.5': lambda *x: vs(*x, multiplicative=0.5),
    '"vs"\nadditive = 3\nmultiplicative = 0.3': lambda *x: vs(*x, additive=3, multiplicative=0.3),
    '"ldam"\nmargin = 1': lambda a, b, y: logistic(a - b - (20 / SIZES[y]) ** 0.25),
    '"mine"\n[formulas]\nmine = "Max(0, 1 - z)^2"': lambda a, b, y: max(0, 1 - (a - b)) ** 2,
}


@pytest.fixture
def method(small_sweep):
    def build(text, **options):
        problem, runs = small_sweep(f'[[setting]]\nname = "it"\nlosses = {text}', **options)
        schedule = Schedule(problem, runs[0])
        return problem, schedule, Objective(runs[0].method, problem.dataset, schedule.examples)

    return build


def loss_of(objective, own, other, label, group=None):
    logits = torch.tensor([[other, own] if label else [own, other]], requires_grad=True)
    loss = objective(
        logits, torch.tensor([label]), torch.tensor([label if group is None else group])
    )
    return loss.item(), torch.autograd.grad(loss, logits)[0][0, label].item()


@pytest.mark.parametrize("text", DEFINITIONS)
def test_a_method_is_its_definition(method, text):
    *_, objective = method(text)
    for label in (0, 1):
        for margin in MARGINS:
            loss, slope = loss_of(objective, margin + 0.5, 0.5, label)
            assert loss == pytest.approx(
                DEFINITIONS[text](margin + 0.5, 0.5, label), rel=1e-5, abs=1e-6
            )
            assert math.isfinite(slope)


def test_the_papers_loss_has_its_kink_and_the_repair_has_none(method):
    def jump(text):
        *_, objective = method(text)
        return loss_of(objective, 1.0001, 0, 0)[1] - loss_of(objective, 0.9999, 0, 0)[1]

    assert jump('"poly"') == pytest.approx(1 / (1 + math.e) / logistic(1) - 1, abs=1e-3)
    assert jump('"poly-smooth"') == pytest.approx(0, abs=1e-3)


def test_capping_puts_the_large_weight_on_the_tail_alone(method):
    *_, objective = method('"poly-capped"\nexponent = 3')

    def minority_over_majority(margin):
        return loss_of(objective, margin, 0, 1)[1] / loss_of(objective, margin, 0, 0)[1]

    assert minority_over_majority(-5.0) == pytest.approx(130 / 20)
    assert minority_over_majority(100.0) == pytest.approx((130 / 20) ** 3, rel=1e-5)


def test_group_dro_shifts_weight_to_the_worse_group_and_samples_groups_evenly(method):
    problem, schedule, objective = method('"cross-entropy"\ngroup_dro = 0.5')
    logits, labels = torch.tensor([[2.0, 0], [1, 0], [1, 0]]), torch.tensor([0, 0, 1])
    means = np.array([(logistic(2) + logistic(1)) / 2, logistic(-1)])
    for steps in (1, 2):
        mixture = np.exp(0.5 * steps * means) / np.exp(0.5 * steps * means).sum()
        assert objective(logits, labels, labels).item() == pytest.approx(mixture @ means)
    drawn = np.concatenate([schedule.next_epoch()[0] for _ in range(30)])
    assert problem.dataset.splits["train"].groups[drawn].mean() == pytest.approx(0.5, abs=0.03)


def test_undersampling_keeps_one_balanced_sample_for_the_whole_run(method):
    problem, schedule, _ = method('"cross-entropy"\nundersample = true')
    first, second = (schedule.next_epoch()[0] for _ in range(2))
    assert set(first) == set(second)
    assert np.bincount(problem.dataset.splits["train"].groups[first]).tolist() == [20, 20]


def test_with_attributes_the_margin_is_adjusted_by_the_size_of_the_group(method, tmp_path):
    labels, kinds = np.repeat([0, 0, 1, 1], 50), np.repeat([0, 1, 0, 1], 50)
    np.savez(tmp_path / "four.npz", x=np.eye(200), y=labels, groups=kinds)
    head = """
        data = { path = "four.npz", train = [32, 16, 8, 2], validation = 1, test = 1 }
        model = { name = "mlp" }
        training = { epochs = 1, learning_rate = 0.1 }
    """
    *_, objective = method('"vs"\nadditive = 2\nmultiplicative = 0.5', head=head)
    for group, share in enumerate([1, 1 / 2, 1 / 4, 1 / 16]):
        expected = logistic(share**0.5 * 1.5 + 2 * math.log(share))
        assert loss_of(objective, 2.0, 0.5, group // 2, group)[0] == pytest.approx(expected)
