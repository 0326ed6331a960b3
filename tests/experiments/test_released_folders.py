"""Folders that release 146b95b wrote, and output folders that hold a user's own files."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import experiments
from experiments._folder import Folder
from experiments._run import load_problems
from experiments._sweep.reader import read_sweep

STORED = Path(__file__).parents[1] / "stored" / "runs-146b95b"
SWEEP = STORED / "sweep.toml"
STOPPED_AFTER = 2
RELEASED = pd.read_csv(STORED / "finished" / "results.csv")


def records(out):
    return {file.name: file.read_bytes() for file in out.glob("runs/*.json")}


def test_a_finished_folder_opens_without_training(pool, tmp_path):
    out = shutil.copytree(STORED / "finished", tmp_path / "out")
    results = experiments.run(SWEEP, out=out)
    assert not pool.jobs and records(out) == records(STORED / "finished")
    pd.testing.assert_frame_equal(results.drop(columns="auroc"), RELEASED)
    assert results["auroc"].isna().all()
    assert experiments.summarize(out / "results.csv")["runs"].sum() == len(RELEASED)


def test_an_interrupted_folder_resumes_where_it_stopped(pool, tmp_path, no_pictures):
    out = shutil.copytree(STORED / "interrupted", tmp_path / "out")
    results = experiments.run(SWEEP, out=out)
    first_met = {state.run: state.epoch for job in reversed(pool.jobs) for state in job.states}
    assert sorted(first_met.values()) == [0, STOPPED_AFTER]
    assert records(STORED / "interrupted").items() <= records(out).items()
    assert records(out).keys() == records(STORED / "finished").keys()
    for name, record in records(STORED / "finished").items():
        found = json.loads(records(out)[name])["train_loss"]
        np.testing.assert_allclose(found, json.loads(record)["train_loss"], rtol=1e-4)
    np.testing.assert_allclose(results["accuracy"], RELEASED["accuracy"], atol=0.011)


def test_a_released_folder_can_be_asked_for_its_weights(pool, tmp_path, no_pictures):
    out = shutil.copytree(STORED / "interrupted", tmp_path / "out")
    experiments.run(SWEEP, out=out, keep_weights=True)
    model = experiments.load(out, setting="IW-ES", loss="cross-entropy")
    assert model.classes.tolist() == ["even", "odd"]


def made_data(folder):
    """Arrays with groups, and the same as a folder of images."""
    x = (np.arange(40 * 8 * 8 * 3) ** 2 % 251).astype(np.uint8).reshape(40, 8, 8, 3)
    y, groups = np.array(["dog", "cat"] * 20), np.arange(40) // 2 % 2
    np.savez(folder / "images.npz", x=x, y=y, groups=groups)
    np.savez(folder / "rows.npz", x=x[:, 0, :, 0] / 4, y=np.arange(40) % 3 * 5.0)
    for index, (pixels, name) in enumerate(zip(x, y, strict=True)):
        (folder / "photos" / name).mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(folder / "photos" / name / f"{index}.png")
    (folder / "photos.toml").write_text(
        'data = { path = "photos", image_size = 8 }\nmodel = { name = "resnet18" }\n'
        '[[setting]]\nname = "a"\nlosses = "vs"\nepochs = 1\nlearning_rate = 1\n'
    )


@pytest.mark.parametrize(
    ("sweep", "data", "released_name"),
    [
        ("digits", None, "fc2faaad9894fe802c8e"),
        ("own-arrays", "images.npz", "f6593af6a7c5aaa53e18"),
        ("own-arrays", "rows.npz", "a89025bb4fb354b2421b"),
        ("photos.toml", None, "573ebed56934f802ebd8"),
    ],
)
def test_runs_keep_their_released_names(tmp_path, monkeypatch, sweep, data, released_name):
    monkeypatch.chdir(tmp_path)
    made_data(tmp_path)
    read = read_sweep(sweep, data=data)
    result, _ = Folder(tmp_path, load_problems(read))._paths(read.runs()[-1])
    assert result.stem == released_name


@pytest.mark.parametrize(
    "name", ["results.csv", "table.csv", "table.tex", "report.html", "weights/index.json"]
)
def test_a_users_own_file_stops_the_sweep_before_it_trains(command, pool, tmp_path, name):
    mine = tmp_path / name
    mine.parent.mkdir(exist_ok=True)
    mine.write_text("a year of work")
    status, _, errors = command("run", SWEEP, "--out", tmp_path)
    assert status == 2 and name in errors and not pool.jobs
    assert mine.read_text() == "a year of work" and len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize("name", ["table.csv", "table.tex", "report.html"])
def test_report_leaves_a_users_own_file_alone(command, tmp_path, name):
    (tmp_path / name).write_text("a year of work")
    status, _, errors = command("report", STORED / "finished/results.csv", "--out", tmp_path)
    assert status == 2 and "tailproof did not write" in errors
    assert [file.read_text() for file in tmp_path.iterdir()] == ["a year of work"]


def test_a_users_other_files_may_share_the_folder(pool, tmp_path, no_pictures):
    mine = [tmp_path / name for name in (".lock", "notes.md", "runs/a.json", "weights/best.pt")]
    for file in mine:
        file.parent.mkdir(exist_ok=True)
        file.write_text("mine")
    for _ in range(2):
        experiments.run(SWEEP, out=tmp_path, keep_weights=True, epochs=1)
    assert {file.read_text() for file in mine} == {"mine"}
