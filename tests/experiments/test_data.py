import io
import os
import pickle
import re
import socket
import struct
import zlib
from urllib.error import URLError

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import experiments
from experiments._data import cifar, load_subsets
from experiments._data.drawing import _share_out
from experiments._sweep.reader import read_sweep
from experiments._sweep.spec import PARTS, Columns, DataSpec
from theory import InputError


def load(name, path, subset=0, **options):
    spec = DataSpec(name=name, path=path, **({"sizes": {}} | options))
    return load_subsets(spec, (subset,))[subset]


def sizes(dataset):
    return [dataset.group_sizes(part).tolist() for part in PARTS]


def refuses(message):
    return pytest.raises(InputError, match=re.escape(message))


def save_image(path, colour, size=(12, 10)):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", size, colour).save(path)


@given(st.integers(0, 60), st.lists(st.none() | st.integers(1, 40), min_size=1, max_size=3))
def test_parts_never_overdraw_their_pool_and_the_last_is_served_first(available, wanted):
    counts = _share_out(available, wanted)
    assert sum(counts) <= available
    assert sum(count > 0 for count in counts) == min(available, len(wanted))
    assert counts[-1] > 0 or available == 0
    assert all(size is None or count <= size for count, size in zip(counts, wanted, strict=True))
    if None not in wanted and sum(wanted) <= available:
        assert counts == wanted


def test_the_subset_has_its_own_seed_and_its_parts_are_disjoint(tmp_path):
    path = tmp_path / "a.npz"
    np.savez(path, X=np.arange(150.0)[:, None], y=np.repeat(["b", "a", "c"], [100, 25, 25]))
    first = load("own", path)
    assert first.group_names == ("a", "b", "c")
    assert sizes(first) == [[16, 64, 16], [4, 16, 4], [5, 20, 5]]
    drawn = np.concatenate([split.inputs[:, 0] for split in first.splits.values()])
    assert sorted(drawn) == list(range(150))
    assert first.mean == pytest.approx(first.splits["train"].inputs.mean())
    assert first.digest == load("own", path).digest != load("own", path, subset=1).digest
    short = load("own", path, sizes={"train": (50,)})
    assert "Too few examples" in short.notes[0]


def test_an_npz_may_bring_its_own_parts_groups_and_channel_order(tmp_path):
    images = np.random.default_rng(0).integers(255, size=(20, 5, 4, 3), dtype=np.uint8)
    y, g = np.arange(20) % 2, np.arange(20) // 2 % 2
    np.savez(
        tmp_path / "a.npz",
        x_train=images,
        y_train=y,
        g_train=g,
        x_test=images[:8],
        y_test=y[:8],
        g_test=g[:8],
    )
    first = images.transpose(0, 3, 1, 2)
    np.savez(
        tmp_path / "b.npz",
        train_images=first,
        train_labels=y[:, None] * 1.0,
        train_groups=g,
        X_Test=first[:8],
        Y_Test=y[:8],
        groups_test=g[:8],
    )
    one, other = load("own", tmp_path / "a.npz"), load("own", tmp_path / "b.npz")
    assert one.group_names == other.group_names == ("0/0", "0/1", "1/0", "1/1")
    assert sizes(one) == [[4] * 4, [1] * 4, [2] * 4]
    assert (one.digest, one.input_shape) == (other.digest, (3, 5, 4))


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"arr_0": np.eye(4)}, "holds arr_0. It needs x and y"),
        ({"x": np.eye(4), "y": np.eye(4)}, "one value for each of 4 examples"),
        ({"x": np.eye(4), "y": np.zeros(4)}, "two classes or more"),
        ({"x": np.eye(4), "y": [0.5, 1, 0, 1]}, "not a fraction"),
        ({"x": np.eye(4), "y": [0, np.nan, 0, 1]}, "label of example 1 is missing"),
        ({"x": np.diag([1, 1, np.inf, 1]), "y": [0, 1, 0, 1]}, "example 2 has a value"),
        ({"x": np.eye(2), "y": np.array([{}, {}])}, "Save numbers and text"),
        ({"x": np.eye(2), "y": [0, 1]}, "too few examples to form a validation set"),
        ({"x": np.zeros((4, 5, 5, 5)), "y": [0, 1, 0, 1]}, "one or three channels"),
        (
            {"x": np.eye(8), "y": [0, 1] * 4, "x_test": np.eye(8), "y_test": [2] * 8},
            "class 2 has no",
        ),
    ],
)
def test_a_bad_npz_is_explained(tmp_path, arrays, message):
    np.savez(tmp_path / "a.npz", **arrays)
    with refuses(message):
        load("own", tmp_path / "a.npz")


@pytest.fixture
def photos(tmp_path):
    """Three classes by colour, and the rows of a table of groups for them."""
    rows = []
    for name, count in (("red", 12), ("green", 8), ("blue", 8)):
        for index in range(count):
            file = f"{name}/{name}{index}.{'PNG' if index % 3 else 'jpg'}"
            save_image(tmp_path / "photos" / file, name)
            rows.append((file, "indoors" if index % 2 else "outdoors"))
    (tmp_path / "photos/red/._red0.jpg").write_text("what macOS leaves")
    (tmp_path / "photos/red/Thumbs.db").write_text("what Windows leaves")
    return tmp_path / "photos", rows


def test_an_image_folder_with_three_classes_and_groups_trains(photos, pool, sweep_file, tmp_path):
    root, rows = photos
    (root / "groups.csv").write_text("file,group\n" + "\n".join(map(",".join, rows)))
    head = """
        seeds = 1
        data = { path = "photos", image_size = 4 }
        model = { name = "mlp" }
        training = { epochs = 20, learning_rate = 0.05 }
    """
    results = experiments.run(sweep_file(head=head), out=tmp_path / "out")
    assert len(results.filter(like="group:").columns) == 6
    assert (results[["accuracy", "worst_group_accuracy", "group:blue/indoors"]] == 1).all(axis=None)


def test_a_table_of_groups_as_people_save_it_gives_the_same_data(photos):
    root, rows = photos
    table = root / "groups.csv"
    table.write_text("file,group\n" + "\n".join(map(",".join, rows)))
    clean = load("own", root, image_size=4)
    lines = [
        f"{index};{group};" + (file.replace("/", "\\") if index % 2 else file.split("/")[1])
        for index, (file, group) in enumerate(reversed(rows))
    ]
    table.write_bytes("\r\n".join(["\ufeffMy photos", "", "; Group ;FILE", *lines, ";;"]).encode())
    assert load("own", root, image_size=4).digest == clean.digest
    table.write_text("file,group\n" + "\n".join(map(",".join, rows[1:])))
    with refuses("gives no group for 1 images"):
        load("own", root, image_size=4)


def test_an_image_folder_may_have_parts_and_odd_images(tmp_path):
    for part, count in (("Train", 5), ("val", 2), ("test", 1)):
        for index in range(count):
            save_image(tmp_path / part / "a" / f"{index}.png", "red", size=(30, 7))
            (tmp_path / part / "b").mkdir(exist_ok=True)
            Image.fromarray(np.full((9, 9), 2**15, np.uint16)).save(
                tmp_path / part / f"b/{index}.png"
            )
    dataset = load("own", tmp_path, image_size=6)
    assert sizes(dataset) == [[5, 5], [2, 2], [1, 1]]
    assert dataset.splits["test"].inputs[:, 0, 0].tolist() == [[2**16 - 1, 0, 0], [2**15] * 3]
    assert "8 of 16 images have more than 8 bits" in dataset.notes[0]
    (tmp_path / "test/a/0.png").write_text("not a picture")
    with refuses("cannot read the image"):
        load("own", tmp_path, image_size=6)


def save_16_bit_colour(path, level):
    """Pillow cannot write one."""

    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    rows = (b"\0" + struct.pack(">H", level) * 3 * 4) * 4
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 4, 4, 16, 2, 0, 0, 0))
    body = chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + header + body)


@pytest.mark.parametrize(
    ("suffix", "save", "levels"),
    [
        ("png", np.uint16, (1000, 3000)),
        ("png", np.uint16, (10, 200)),
        ("tif", np.int32, (-70_000, 70_000)),
        ("tif", np.float32, (0.25, 0.75)),
        ("png", save_16_bit_colour, (1000, 1001)),
    ],
)
def test_deep_images_keep_every_bit(tmp_path, suffix, save, levels):
    for name, level in zip("ab", levels, strict=True):
        (tmp_path / name).mkdir()
        for path in (tmp_path / name / f"{index}.{suffix}" for index in range(3)):
            if save is save_16_bit_colour:
                save(path, level)
            else:
                Image.fromarray(np.full((4, 4), level, save)).save(path)
    dataset = load("own", tmp_path, image_size=2)
    assert dataset.splits["test"].inputs[:, 0, 0, 0].tolist() == list(levels)
    scaled = (dataset.splits["test"].inputs - dataset.mean) / dataset.sd
    assert scaled[:, 0, 0, 0].tolist() == [-1, 1]


def test_arrays_that_are_not_used_are_named(tmp_path):
    extra = {"attribute": np.arange(20) // 10, "sample_weight": np.ones(20)}
    np.savez(tmp_path / "a.npz", x=np.eye(20), y=np.arange(20) % 2, **extra)
    assert "not used: attribute, sample_weight." in load("own", tmp_path / "a.npz").notes[0]
    grouped = load("own", tmp_path / "a.npz", columns=Columns(group="attribute"))
    assert len(grouped.group_names) == 4 and "not used: sample_weight." in grouped.notes[0]


def make_celeba(root, *, kaggle):
    """Each face's colour spells its attributes, inside a border that the crop must remove."""
    faces = [
        (blond, male, part)
        for part, count in enumerate((4, 2, 2))
        for blond in (-1, 1)
        for male in (-1, 1)
        for _ in range(count)
    ]
    folder = root / "img_align_celeba" / ("img_align_celeba" if kaggle else "")
    folder.mkdir(parents=True)
    attributes, partition = [], []
    for index, (blond, male, part) in enumerate(faces, 1):
        pixels = np.zeros((218, 178, 3), np.uint8)
        pixels[20:198] = (150 + 50 * blond, 150 + 50 * male, 100 + index)
        Image.fromarray(pixels).save(folder / f"{index:06}.jpg", "PNG")
        attributes.append([f"{index:06}.jpg", -1, blond, male])
        partition.append([f"{index:06}.jpg", part])
    names = ["5_o_Clock_Shadow", "Blond_Hair", "Male"]
    if kaggle:
        tables = {
            "list_attr_celeba.csv": [["image_id", *names], *attributes],
            "list_eval_partition.csv": [["image_id", "partition"], *partition],
        }
    else:
        tables = {
            "list_attr_celeba.txt": [[len(faces)], [*names, ""], *attributes],
            "list_eval_partition.txt": partition,
        }
    for name, rows in tables.items():
        lines = (",".join(map(str, r)) if kaggle else " ".join(f"{c:2}" for c in r) for r in rows)
        (root / name).write_text("\r\n".join(lines) + "\r\n")
    return root


def test_both_celeba_layouts_give_the_same_faces(tmp_path):
    asked = {"train": (4, 3, 2, 1), "validation": (2,), "test": (1,)}
    official = load("celeba", make_celeba(tmp_path / "a", kaggle=False), sizes=asked)
    kaggle = load("celeba", make_celeba(tmp_path / "b", kaggle=True), sizes=asked)
    assert official.digest == kaggle.digest
    assert official.group_names == ("dark/female", "dark/male", "blond/female", "blond/male")
    assert sizes(official) == [[4, 3, 2, 1], [2] * 4, [1] * 4]
    for split, first, last in zip(official.splits.values(), (1, 17, 25), (16, 24, 32), strict=True):
        corner = split.inputs[:, 0, 0]
        assert (split.inputs == corner[:, None, None]).all()
        assert (2 * (corner[:, 0] == 200) + (corner[:, 1] == 200) == split.groups).all()
        assert ((first <= corner[:, 2] - 100) & (corner[:, 2] - 100 <= last)).all()


def test_a_missing_or_corrupt_celeba_says_what_to_put_where(tmp_path):
    with refuses("--data is missing"):
        load("celeba", None)
    with refuses("has no list_attr_celeba.txt or list_attr_celeba.csv"):
        load("celeba", tmp_path)
    root, page = (
        make_celeba(tmp_path, kaggle=False),
        "<!DOCTYPE html>\n<title>Quota exceeded</title>",
    )
    (root / "img_align_celeba").rename(root / "elsewhere")
    (root / "img_align_celeba.zip").write_text(page)
    with refuses("is not a zip archive; a failed download saves a quota page"):
        load("celeba", root)
    for name in ("list_eval_partition.txt", "list_attr_celeba.txt"):
        (root / name).write_text(page)
        with pytest.raises(InputError, match=f"{name} is damaged.*quota.*in one folder"):
            load("celeba", root)


def make_cifar(folder):
    folder.mkdir(parents=True)
    random = np.random.default_rng(0)
    batches = [random.integers(255, size=(10, 3072), dtype=np.uint8) for _ in cifar.BATCHES]
    for name, data in zip(cifar.BATCHES, batches, strict=True):
        (folder / name).write_bytes(pickle.dumps({"data": data, "labels": list(range(10))}, 4))
    return np.concatenate(batches).reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1)


def test_cifars_folder_its_download_and_an_npz_agree(tmp_path, monkeypatch):
    root = tmp_path / "tailproof"
    x, y = make_cifar(root / cifar.FOLDER), np.arange(60) % 10
    np.savez(tmp_path / "a.npz", x_train=x[:50], y_train=y[:50], x_test=x[50:], y_test=y[50:])
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr("torchvision.datasets.CIFAR10", lambda root, download: None)
    found = [
        load("cifar10", path) for path in (root, root / cifar.FOLDER, tmp_path / "a.npz", None)
    ]
    assert len({dataset.digest for dataset in found}) == 1
    assert (found[0].splits["test"].inputs == x[[53, 55]]).all()


def test_a_missing_or_corrupt_cifar_says_what_to_put_where(tmp_path, monkeypatch):
    def offline(root, download):
        raise URLError("no route")

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr("torchvision.datasets.CIFAR10", offline)
    with refuses(f"Fetch {cifar.URL} and put it in {tmp_path / 'tailproof'}"):
        load("cifar10", None)
    make_cifar(tmp_path / "c")
    for content in (b"<html>", pickle.dumps(os.getcwd), pickle.dumps({"data": [1]})):
        (tmp_path / "c/data_batch_2").write_bytes(content)
        with refuses("data_batch_2 is missing or damaged"):
            load("cifar10", tmp_path / "c")
    whole = io.BytesIO()
    np.savez(whole, x=np.eye(30))
    (tmp_path / "cut.npz").write_bytes(whole.getvalue()[:500])
    with refuses("damaged or not an .npz"):
        load("cifar10", tmp_path / "cut.npz")


def test_a_server_that_falls_silent_ends_the_download(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("experiments._downloads.SILENT_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/cifar.tar.gz"
        monkeypatch.setattr("torchvision.datasets.CIFAR10.url", url)
        with refuses("cannot download CIFAR-10 (timed out)"):
            load("cifar10", None)
    assert socket.getdefaulttimeout() is None


def test_the_real_cats_and_dogs_have_the_papers_sizes(shared_file):
    path = shared_file("cifar10_cats_dogs.npz")
    plain, gray = (
        load_subsets(read_sweep(name, data=path).data, (0,))[0]
        for name in ("cifar10", "cifar10-gray")
    )
    assert sizes(plain) == [[4000, 400], [1000, 100], [1000, 1000]]
    assert sizes(gray) == [[1446, 1308, 468, 33], [180] * 4, [180] * 4]
    assert gray.input_shape == (3, 224, 224)
    train = gray.splits["train"]
    colourless = np.ptp(train.inputs, axis=3).max(axis=(1, 2)) == 0
    assert colourless[train.groups % 2 == 1].all()
    assert colourless[train.groups % 2 == 0].mean() < 0.05
