"""Models of the user's own, timm's, and perceptrons of any size."""

import pickle

import numpy as np
import pytest
import torch
from torch import nn

import experiments
from experiments._networks import initial_network
from experiments._own_model import OwnFunction
from experiments._pretrained import load_model
from experiments._work import Model, Problem
from tests.experiments.conftest import SMALL_SWEEP
from theory import InputError

pytestmark = pytest.mark.usefixtures("no_pictures")

ONE_RUN = '[[setting]]\nname = "a"\nlosses = "poly"\nkeep_weights = true\n'
MODULE = """
from torch import nn

class Net(nn.Module):
    def __init__(self, inputs, classes):
        super().__init__()
        self.body, self.head = nn.Linear(inputs, 8), nn.Linear(8, classes)

    def forward(self, x):
        return 2 * self.head(self.body(x).relu())

def build(input_shape, classes):
    return Net(input_shape[0], classes)
"""


@pytest.fixture
def with_model(sweep_file):
    def write(lines):
        head = SMALL_SWEEP.replace('name = "mlp"', lines).replace("seeds = 2", "seeds = 1")
        return sweep_file(ONE_RUN, head=head)

    return write


@pytest.fixture
def module(tmp_path):
    (tmp_path / "nets").mkdir()
    (tmp_path / "nets/mine.py").write_text(MODULE)
    return tmp_path / "nets/mine.py"


@pytest.mark.parametrize(
    ("old", "new", "is_another_model"),
    [
        ("from torch", "# A comment.\nunused = 1\nfrom torch", False),
        ("8", "9", True),
        ("relu", "tanh", True),
        ("2 *", "3 *", True),
        (
            "\n\n    def forward",
            "\n        nn.init.zeros_(self.head.bias)\n\n    def forward",
            True,
        ),
    ],
)
def test_a_changed_model_never_meets_old_results(
    pool, with_model, module, tmp_path, old, new, is_another_model
):
    path = with_model('name = "nets.mine:build"')
    before = experiments.run(path, out=tmp_path / "out")
    pool.trained()
    module.write_text(MODULE.replace(old, new))
    experiments.run(path, out=tmp_path / "out")
    assert len(pool.trained()) == is_another_model
    module.write_text(MODULE)
    assert experiments.run(path, out=tmp_path / "out").equals(before) and not pool.trained()


def test_a_named_model_is_loaded_unless_its_code_has_changed(pool, with_model, module, tmp_path):
    experiments.run(with_model('name = "nets.mine:build"'), out=tmp_path / "out")
    assert type(experiments.load(tmp_path / "out").network).__name__ == "Net"
    for old, new in (("relu", "tanh"), ("8", "9")):
        module.write_text(MODULE.replace(old, new))
        with pytest.raises(InputError, match="is not the model that was trained"):
            experiments.load(tmp_path / "out")


def test_a_function_is_called_with_the_shape_and_the_classes(pool, with_model, tmp_path):
    def build(input_shape, classes):
        assert (input_shape, classes) == ((64,), 2)
        return nn.Sequential(nn.LazyLinear(5), nn.BatchNorm1d(5), nn.Dropout(), nn.Linear(5, 2))

    results = experiments.run(with_model(""), model=build, out=tmp_path)
    assert results["status"].tolist() == ["finished"]
    with pytest.raises(InputError, match="was given build as model=; pass that to load"):
        experiments.load(tmp_path)
    assert experiments.load(tmp_path, model=build).network[1].num_batches_tracked == 4 * 3


def test_frozen_and_unused_parameters_stay_as_they_were(pool, with_model, tmp_path):
    def build(input_shape, classes):
        network = nn.Sequential(nn.Linear(64, 4).requires_grad_(False), nn.Linear(4, classes))
        network.unused = nn.Parameter(torch.ones(1))
        nn.init.constant_(network[0].bias, 0.5)
        return network

    path = with_model("")
    path.write_text(path.read_text() + "weight_decay = 0.1")
    experiments.run(path, model=build, out=tmp_path)
    network = experiments.load(tmp_path, model=build).network
    assert network.unused == 1 and (network[0].bias == 0.5).all()


def test_a_function_reaches_a_worker_that_cannot_import_it(module, tmp_path):
    sent = pickle.dumps(OwnFunction.named("nets.mine:build", tmp_path))
    module.unlink()
    assert pickle.loads(sent)((3,), 2)(torch.ones(1, 3)).shape == (1, 2)


def unseeded(input_shape, classes):
    layer = nn.Linear(64, classes)
    nn.init.constant_(layer.bias, np.random.default_rng().random())
    return layer


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (nn.Linear(64, 2), "so that each seed gets a new one; this is a Linear"),
        (lambda shape, classes: None, "must return a torch.nn.Module, not a NoneType"),
        (lambda shape, classes: nn.Linear(64, 1), "one logit for each class"),
        (lambda shape, classes: nn.Linear(3, 2), r"fails on inputs of shape \(64,\)"),
        (lambda shape: None, "TypeError"),
        (unseeded, "builds another network each time"),
        ("nets.absent:build", "No module named"),
        ("nets.mine:make", "has no function make"),
        ("nets/mine.py:build", "as package.module:function"),
    ],
)
def test_a_model_that_cannot_train_is_explained(with_model, module, tmp_path, model, message):
    with pytest.raises(InputError, match=message):
        experiments.run(with_model(""), model=model, out=tmp_path / "out")


def test_linear_and_hidden_layers_are_models_of_their_own(pool, with_model, tmp_path):
    widths = {
        'name = "linear"': [2],
        'name = "mlp"': [64, 2],
        'name = "mlp"\nhidden = [7, 5]': [7, 5, 2],
    }
    for lines, expected in widths.items():
        experiments.run(with_model(lines), out=tmp_path)
        assert len(pool.trained()) == 1
        layers = experiments.load(tmp_path).network
        assert [layer.out_features for layer in layers[1::2]] == expected
    with pytest.raises(InputError, match="'hidden' goes with the model mlp"):
        experiments.run(with_model('name = "linear"\nhidden = 3'), out=tmp_path)


def test_a_timm_model_trains_and_comes_back(pool, sweep_file, tmp_path):
    x = np.random.default_rng(0).integers(255, size=(12, 32, 32, 3), dtype=np.uint8)
    path = sweep_file(ONE_RUN, head="seeds = 1\ntraining = { epochs = 1, learning_rate = 0.01 }")
    experiments.run(path, data={"x": x, "y": [0, 1] * 6}, model="test_vit", out=tmp_path)
    model = experiments.load(tmp_path)
    with np.load(model.logits_file) as kept:
        found = model(x[kept["test_examples"]]).detach()
        np.testing.assert_allclose(found, kept["test_logits"], atol=1e-4)


def test_timms_weights_get_pixels_on_the_scale_that_they_expect(image_sweep, monkeypatch):
    import timm

    trained = timm.create_model("test_vit", img_size=32).eval()
    monkeypatch.setattr("experiments._timm.pretrained_tensors", lambda *_: trained.state_dict())
    dataset = image_sweep("mlp")[0].dataset
    model = load_model(Model(name="test_vit.r160_in1k"), None, dataset)
    network = initial_network(Problem(dataset, model), 0).eval()
    network.head = trained.head
    pixels = torch.tensor(dataset.splits["test"].inputs)
    ours = ((pixels - torch.tensor(dataset.mean)) / torch.tensor(dataset.sd)).permute(0, 3, 1, 2)
    assert trained.pretrained_cfg["mean"] == trained.pretrained_cfg["std"] == (0.5,) * 3
    torch.testing.assert_close(network(ours), trained(pixels.permute(0, 3, 1, 2) / 127.5 - 1))
