import re

import pytest

from experiments._sweep.reader import preset_files, read_sweep
from theory import InputError
from theory._losses import as_loss, paper_loss

SETTING = '[[setting]]\nname = "a"\n'


@pytest.mark.parametrize("preset", preset_files())
def test_every_preset_reads(preset):
    assert read_sweep(preset.upper()).runs()


def test_cifar10_is_the_papers_protocol():
    sweep = read_sweep("cifar10")
    assert len(sweep.runs()) == 60
    assert sweep.data.sizes == {"train": (4000, 400), "validation": (1000, 100)}
    assert {
        (cell.setting, cell.method.exponent, cell.method.learning_rate, cell.method.momentum)
        for cell in sweep.cells
    } == {("No IW", 0, 0.001, 0.9), ("IW", 1, 0.001, 0.9), ("IW-Exp", 1.5, 0.008, 0)}
    assert {(cell.loss, cell.method.formula) for cell in sweep.cells} == {
        ("cross-entropy", None),
        ("poly", paper_loss().formula.text),
    }
    assert {(cell.method.epochs, cell.method.batch_size) for cell in sweep.cells} == {(400, 64)}


def test_the_gray_preset_has_celebas_protocol():
    gray, celeba = read_sweep("cifar10-gray"), read_sweep("celeba")
    assert (gray.cells, gray.data.sizes, gray.model) == (
        celeba.cells,
        celeba.data.sizes,
        "resnet50",
    )
    assert celeba.data.sizes["train"] == (1446, 1308, 468, 33)


def test_options_replace_the_file_and_lists_make_a_grid(sweep_file):
    path = sweep_file(
        SETTING + 'losses = ["cross-entropy", "vs"]\nadditive = [1, 2]\nepochs = [5, 6]'
    )
    assert [cell.candidate for cell in read_sweep(path).cells][1:4] == [
        "epochs = 6",
        "epochs = 5, additive = 1",
        "epochs = 5, additive = 2",
    ]
    sweep = read_sweep(path, epochs=9, seeds=3, subsets=2)
    assert [cell.method.epochs for cell in sweep.cells] == [9, 9, 9]
    assert len(sweep.runs()) == 3 * 3 * 2


def test_a_file_as_people_type_it_is_the_same_sweep(sweep_file):
    path = sweep_file(SETTING + 'losses = ["cross-entropy"]\nlearning_rate = 1\nepochs = 2')
    clean = read_sweep(path)
    path = sweep_file(
        '[[Setting]]\nName = "a"\nLosses = "Cross Entropy"\nLearning-Rate = 1.0\nepochs = 2.0'
    )
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert repr(read_sweep(path)) == repr(clean)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no [[setting]]"),
        (SETTING + "exponnent = 1", "did you mean 'exponent'"),
        (SETTING + 'losses = "focal"', "no loss called 'focal'"),
        (SETTING + "learning_rate = 0", "'learning_rate' must be a positive number"),
        (SETTING + "learning_rate = nan", "'learning_rate' must be a positive number"),
        (SETTING + 'learning_rate = "0,1"', "'learning_rate' must be"),
        (SETTING + "learning_rate = 0,1", "not valid TOML"),
        (SETTING + "momentum = [0.9, 1]", "below 1"),
        (SETTING + "batch_size = 1.5", "whole number"),
        (SETTING + "epochs = []", "whole number"),
        (SETTING + "additive = 2", "goes with logit-adjustment, vs"),
        (SETTING + "group_dro = 0.1\nexponent = 1", "learns its own weights"),
        (SETTING + SETTING, "both train cross-entropy"),
        (SETTING + 'early_stopping = true\n[[setting]]\nname = "a-ES"', "adds a row"),
        (SETTING + '[formulas]\nPoly = "z"', "already a loss called Poly"),
        (SETTING + '[formulas]\nmine = "exp(-x)"', "mine: "),
        (SETTING + "[formulas]\nmine = \"__import__('os')\"", "mine: "),
        (SETTING + 'losses = "mine"\n[formulas]\nmine = "exp(-c*z)"', "from a key of its name"),
        (SETTING + 'c = 1\n[formulas]\nmine = "exp(-c*z) + C"', "differ only in letter case"),
        (
            SETTING + 'losses = "mine"\n[[setting]]\nc = 1\n[formulas]\nmine = "exp(-c*z)"',
            "such as c = 2",
        ),
        (SETTING + 'c = 1\n[formulas]\nmine = "exp(-c*z)"', "'c' has no effect here"),
        (SETTING + '[formulas]\nmine = "exp(-momentum*z)"', "rename it here"),
        (SETTING + 'optimizer = "adam"', "adamw"),
        (SETTING + "[engine]\nconcurrent_runs = 33", "from 1 to 24"),
        (SETTING + f"exponent = {list(range(101))}\nepochs = {list(range(1, 101))}", "limit"),
    ],
)
def test_a_mistake_is_named(sweep_file, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read_sweep(sweep_file(text))


def test_a_newer_format_and_an_unknown_name_are_refused(sweep_file):
    with pytest.raises(InputError, match="upgrade tailproof"):
        read_sweep(sweep_file(head="format = 2"))
    with pytest.raises(InputError, match="Did you mean cifar10"):
        read_sweep("cifar-10")


def test_the_small_preset_is_the_papers_comparison_on_several_subsets():
    small, whole = read_sweep("cifar10-small"), read_sweep("cifar10")
    assert small.data.sizes["train"] == (1000, 100) and len(small.subsets) >= 5
    for ours, papers in zip(small.cells, whole.cells, strict=True):
        assert (ours.setting, ours.loss, ours.rules) == (papers.setting, papers.loss, papers.rules)
        assert ours.method.exponent == papers.method.exponent


def test_a_parameter_is_a_whole_name_and_its_value_keeps_its_sign(sweep_file):
    values = 'losses = "mine"\ne = -2\nex = 1e-7\n[formulas]\n'
    (cell,) = read_sweep(sweep_file(SETTING + values + 'mine = "e^2 * exp(-z) + 3e-1 / ex"')).cells
    assert as_loss(cell.method.formula)(0) == pytest.approx(4 + 3e6)
