"""Weights that are kept, and the models that `experiments.load` makes of them."""

import numpy as np
import pytest
import torch
from PIL import Image
from sklearn.metrics import roc_auc_score

import experiments
from theory import InputError

pytestmark = pytest.mark.usefixtures("pool", "no_pictures")

OWN = """
seeds = 1
model = { name = "mlp" }
training = { epochs = 6, learning_rate = 0.1, batch_size = 16, keep_weights = true }
"""


@pytest.fixture
def rows():
    """Three named classes, in units far from those that a network likes."""
    y = np.repeat(["well", "ill", "cured"], [60, 30, 20])
    noise = np.random.default_rng(0).normal(size=(len(y), 3))
    return {"x": 5000 + 300 * (noise + 2 * (y[:, None] == np.unique(y))), "y": y}


def assert_scored_model(model, inputs, accuracy):
    """`inputs` gives examples, as the user has them, for the identifiers in the logits' file."""
    with np.load(model.logits_file) as kept:
        for part in ("validation", "test"):
            x, logits = inputs(kept[f"{part}_examples"]), kept[f"{part}_logits"]
            np.testing.assert_allclose(model(x).detach(), logits, atol=1e-4)
            assert model.predict(x).tolist() == kept["classes"][logits.argmax(1)].tolist()
        right, groups = model.predict(x) == kept["test_labels"], kept["test_groups"]
    assert np.mean([right[groups == name].mean() for name in set(groups)]) == pytest.approx(
        accuracy
    )


def test_each_row_of_the_results_has_its_own_model(sweep_file, tmp_path, rows):
    results = experiments.run(sweep_file(head=OWN), data=rows, out=tmp_path, seeds=2)
    weights = set()
    for row in results.itertuples():
        model = experiments.load(tmp_path, setting=row.setting, loss=row.loss, seed=row.seed)
        assert isinstance(model, torch.nn.Module) and not model.training
        assert_scored_model(model, rows["x"].__getitem__, row.accuracy)
        weights.add(float(model.network[1].weight.detach().sum()))
        with np.load(model.logits_file) as kept:
            chances = torch.tensor(kept["test_logits"]).double().softmax(1)
            expected = roc_auc_score(kept["test_labels"], chances, multi_class="ovr")
        assert row.auroc == pytest.approx(expected)
    assert len(weights) == len(results.drop_duplicates(["loss", "seed", "epoch"])) > 4
    assert len(list(tmp_path.glob("weights/*.safetensors"))) == len(results)


def test_a_model_takes_lists_and_tensors_and_passes_gradients(sweep_file, tmp_path, rows):
    experiments.run(sweep_file(head=OWN), data=rows | {"y": rows["y"] == "ill"}, out=tmp_path)
    model = experiments.load(tmp_path, setting="iw", loss="Cross Entropy")
    x = torch.tensor(rows["x"], requires_grad=True)
    assert model.predict(x).dtype == bool
    assert model.predict(x).tolist() == model.predict(rows["x"].tolist()).tolist()
    model(x).sum().backward()
    assert x.grad.any()
    for wrong in (rows["x"][0], rows["x"][:, :2]):
        with pytest.raises(InputError, match=r"shape \(3,\)|an example a row"):
            model.predict(wrong)


def test_a_model_of_image_files_takes_files_pictures_and_arrays(sweep_file, tmp_path):
    root, random = tmp_path / "photos", np.random.default_rng(0)
    for index in range(20):
        (root / "ab"[index % 2]).mkdir(parents=True, exist_ok=True)
        pixels = random.integers(100 + 100 * (index % 2), size=(15, 20, 3), dtype=np.uint8)
        Image.fromarray(pixels).save(root / "ab"[index % 2] / f"{index}.png")
    head = OWN.replace('"mlp"', '"small-cnn"') + "data = { image_size = 12 }"
    row = experiments.run(sweep_file(head=head), data=root, out=tmp_path / "out").iloc[0]
    model = experiments.load(tmp_path / "out", setting=row.setting, loss=row.loss)
    for form in (str, Image.open, lambda path: np.asarray(Image.open(path))):
        assert_scored_model(model, lambda names, f=form: [f(root / n) for n in names], row.accuracy)
    assert len(model.predict(root / "a")) == 10


def test_a_model_of_image_arrays_resizes_them_as_training_did(sweep_file, tmp_path):
    x = np.random.default_rng(0).integers(255, size=(20, 1, 6, 6), dtype=np.uint8)
    path = sweep_file(head=OWN + "data = { image_size = 4 }")
    row = experiments.run(path, data={"x": x, "y": [7, 9] * 10}, out=tmp_path).iloc[0]
    model = experiments.load(tmp_path, setting=row.setting, loss=row.loss)
    assert_scored_model(model, x.__getitem__, row.accuracy)
    with pytest.raises(InputError, match="trained on uint8 images, and these are float64"):
        model.predict(x / 255)


def test_asking_later_trains_only_what_lacks_weights(command, pool, sweep_file, tmp_path):
    some = '[[setting]]\nname = "a"\nkeep_weights = true\n[[setting]]\nname = "b"\nexponent = 1'
    path, out = sweep_file(some), tmp_path / "out"
    experiments.run(path, out=out, seeds=1)
    before = (out / "results.csv").read_bytes()
    pool.trained()
    with pytest.raises(InputError, match=r"b, poly, seed 0 are not kept. Run the same sweep with"):
        experiments.load(out, setting="b", loss="poly")
    errors = command("run", path, "--out", out, "--seeds", 1, "--keep-weights")[2]
    assert "2 finished runs are trained again" in errors
    assert [run.method.exponent for run in pool.trained()] == [1, 1]
    assert (out / "results.csv").read_bytes() == before

    experiments.run(path, out=out, seeds=1)
    experiments.load(out, setting="b", loss="poly").logits_file.unlink()
    assert not pool.trained()
    experiments.run(path, out=out, seeds=1, keep_weights=True)
    assert len(pool.trained()) == 1


def test_a_grid_gives_the_model_that_validation_chose(sweep_file, tmp_path):
    path = sweep_file('[[setting]]\nname = "a"\nlosses = "poly"\nlearning_rate = [1e30, 0.1]')
    experiments.run(path, out=tmp_path, seeds=1, keep_weights=True)
    chosen = experiments.load(tmp_path).logits_file
    assert chosen == experiments.load(tmp_path, candidate="learning_rate = 0.1").logits_file
    with pytest.raises(InputError, match="diverged, so it has no model"):
        experiments.load(tmp_path, candidate="learning_rate = 1e+30")


def test_what_cannot_be_loaded_is_explained(sweep_file, tmp_path):
    def refused(message, **options):
        with pytest.raises(InputError, match=message):
            experiments.load(tmp_path / "out", **options)

    refused("there is no folder")
    experiments.run(sweep_file(), out=tmp_path / "out", seeds=1)
    refused("has no kept weights")
    experiments.run(sweep_file(), out=tmp_path / "out", seeds=1, keep_weights=True)
    refused("pass setting=, one of 'IW', 'IW-ES'")
    refused("no seed 5 here; choose from 0", setting="IW", loss="poly", seed=5)
    for file in tmp_path.glob("out/weights/*.safetensors"):
        file.write_bytes(file.read_bytes()[:100])
    refused("cannot read .*safetensors", setting="IW", loss="poly")
    experiments.run(sweep_file(), out=tmp_path / "out", seeds=1, epochs=1)
    refused("are not kept", setting="IW", loss="poly")
    index = tmp_path / "out/weights/index.json"
    index.write_text(index.read_text().replace('"format": 1', '"format": 2'))
    refused("upgrade tailproof")
