from urllib.error import URLError

import pytest
import torch
from safetensors.torch import save_file
from torchvision import models

from experiments import _pretrained
from experiments._networks import initial_network
from experiments._work import Model, Problem
from theory import InputError


def load_model(name, weights, dataset):
    return _pretrained.load_model(Model(name=name), weights, dataset)


@pytest.fixture
def dataset(image_sweep):
    return image_sweep("mlp")[0].dataset


def test_weights_from_every_source_fill_all_but_the_head(dataset, tmp_path, monkeypatch):
    name = "squeezenet1_1"
    trained = models.get_model(name, num_classes=3).state_dict()
    imagenet = models.get_model(name).state_dict() | {
        k: v for k, v in trained.items() if "features" in k
    }
    torch.save(trained, tmp_path / "a.pth")
    save_file(imagenet, tmp_path / "a.safetensors")
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_: tmp_path / "a.safetensors")
    monkeypatch.setattr(models._api, "load_state_dict_from_url", lambda *_, **__: imagenet)
    sources = [str(tmp_path / "a.pth"), "timm/made.up", "imagenet"]
    loaded = [load_model(name, source, dataset) for source in sources]
    assert len({model.digest for model in loaded}) == 1
    assert load_model(name, "none", dataset).digest is None
    first, second = (initial_network(Problem(dataset, loaded[0]), s).state_dict() for s in (0, 1))
    assert torch.equal(first["features.0.weight"], trained["features.0.weight"])
    assert not torch.equal(first["classifier.1.weight"], second["classifier.1.weight"])


def test_a_failed_download_says_what_to_put_where(dataset, monkeypatch):
    def offline(*arguments, **options):
        raise URLError("no route")

    monkeypatch.setattr(models._api, "load_state_dict_from_url", offline)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    with pytest.raises(InputError, match=r"Fetch https://.*\.pth and save it as .*checkpoints"):
        load_model("squeezenet1_1", "imagenet", dataset)
    with pytest.raises(InputError, match=r"Fetch model\.safetensors from .* as --weights"):
        load_model("mlp", "timm/resnet50.a1_in1k", dataset)


@pytest.mark.parametrize(
    ("model", "weights", "message"),
    [
        ("resnet-50", None, "such as resnet50"),
        ("mlp", "imagenet", "no weights IMAGENET1K_V1 for mlp"),
        ("mlp", "absent/file.pth", "there is no weights file"),
        ("mlp", "page.pth", "is damaged"),
        ("mlp", "other.pth", "are not those of mlp"),
    ],
)
def test_a_wrong_model_or_file_is_explained(
    dataset, tmp_path, monkeypatch, model, weights, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "page.pth").write_text("<html>")
    torch.save({"1.weight": torch.zeros(2)}, "other.pth")
    with pytest.raises(InputError, match=message):
        load_model(model, weights, dataset)


def test_a_network_that_cannot_take_the_data_is_explained(image_sweep, small_sweep):
    with pytest.raises(InputError, match="set image_size"):
        image_sweep("paper-cnn", side=8)
    with pytest.raises(InputError, match="needs images"):
        load_model("paper-cnn", None, small_sweep()[0].dataset)


def test_pretrained_inceptions_rescale_their_inputs(image_sweep, tmp_path):
    dataset = image_sweep("mlp", side=16)[0].dataset
    untrained = models.googlenet(aux_logits=False, init_weights=False)
    torch.save(untrained.state_dict(), tmp_path / "a.pth")
    model = load_model("googlenet", str(tmp_path / "a.pth"), dataset)
    assert initial_network(Problem(dataset, model), 0).transform_input
