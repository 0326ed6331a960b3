"""Whole sweeps, trained in this process."""

import errno
import json
import os
import sys

import pandas as pd
import pytest
import torch

import experiments
from experiments._dispatch.pool import WorkerLostError
from experiments._folder import holding
from experiments._report.results import _chosen
from experiments._sweep.reader import read_sweep
from experiments._work import RunState
from tests.experiments.conftest import ONE_SETTING
from theory import InputError
from theory._torch import margin_function


def test_without_a_gpu_the_command_runs_digits_and_says_how_to_run_more(
    command, pool, tmp_path, monkeypatch
):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    status, output, errors = command("run", "--out", tmp_path, "--seeds", 2, "--epochs", 3)
    assert status == 0
    assert " left" in errors and "tailproof-experiments run cifar10" in errors
    results = pd.read_csv(tmp_path / "results.csv")
    assert list(results["setting"].unique()) == ["No IW", "IW", "IW-Exp", "IW-ES", "IW-Exp-ES"]
    assert list(results["loss"].unique()) == ["cross-entropy", "poly"]
    assert len(results) == 5 * 2 * 2
    groups = results[["group:even", "group:odd"]]
    assert results["accuracy"].to_numpy() == pytest.approx(groups.mean(axis=1).to_numpy())
    assert (results["worst_group_accuracy"] == groups.min(axis=1)).all()
    page = (tmp_path / "report.html").read_text()
    assert all(part in page for part in ("Table 1", "Figure 3", "Figure 4", "Training curves"))
    assert page.count("<img") == 3
    assert r"\begin{tabular}" in (tmp_path / "table.tex").read_text()
    pd.testing.assert_frame_equal(
        experiments.summarize(tmp_path / "results.csv"),
        pd.read_csv(tmp_path / "table.csv"),
        check_dtype=False,
    )
    assert output.startswith(command("report", tmp_path / "results.csv")[1])
    record = json.loads(next((tmp_path / "runs").glob("*.json")).read_text())
    assert record["configuration"].keys() >= {"method", "seed", "subset", "data_hash", "model"}
    assert record["environments"][0].keys() >= {"device", "torch", "python", "tailproof"}


def test_more_seeds_train_only_the_new_ones(pool, sweep_file, tmp_path, no_pictures):
    path = sweep_file()
    experiments.run(path, out=tmp_path / "a", seeds=1)
    pool.trained()
    grown = experiments.run(path, out=tmp_path / "a", seeds=3)
    assert {run.seed for run in pool.trained()} == {1, 2}
    pd.testing.assert_frame_equal(grown, experiments.run(path, out=tmp_path / "b", seeds=3))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("epochs = 4", "epochs = 5"),
        ("0.05", "0.06"),
        ("[130, 20]", "[130, 21]"),
        ("test = 50", "test = 9"),
    ],
)
def test_a_changed_configuration_never_meets_old_results(
    command, pool, sweep_file, tmp_path, no_pictures, old, new
):
    path, out = sweep_file(), tmp_path / "out"
    text, before = path.read_text(), experiments.run(path, out=out)
    pool.trained()
    path.write_text(text.replace(old, new))
    assert "4 runs of other configurations" in command("run", path, "--out", out)[2]
    assert len(pool.trained()) == 4
    assert len(pd.read_csv(out / "results.csv")) == len(before)
    path.write_text(text)
    pd.testing.assert_frame_equal(experiments.run(path, out=out), before)
    assert not pool.trained()


def test_a_diverged_run_is_shown_and_harms_no_other(command, pool, sweep_file, tmp_path):
    calm = '[[setting]]\nname = "Calm"\n'
    wild = '[[setting]]\nname = "Wild"\nlearning_rate = 1e30\nearly_stopping = true\n'
    status, output, _ = command("run", sweep_file(wild + calm), "--out", tmp_path / "a")
    assert status == 0 and output.count("2 (2 diverged)") == 4
    assert "2 (2 diverged)" in (tmp_path / "a/report.html").read_text()
    results = pd.read_csv(tmp_path / "a/results.csv").set_index("setting")
    assert set(results.loc[["Wild", "Wild-ES"], "status"]) == {"diverged"}
    assert experiments.summarize(tmp_path / "a/results.csv")["diverged"].sum() == 8
    alone = experiments.run(sweep_file(calm), out=tmp_path / "b")
    assert results.loc["Calm", "accuracy"].tolist() == pytest.approx(alone["accuracy"].tolist())


def test_tuning_looks_at_validation_alone():
    results = pd.DataFrame(
        [
            (0, "a", 0.6, 0.9),
            (0, "b", 0.7, 0.1),
            (1, "a", 0.6, 0.1),
            (1, "a", 0.6, 0.1),
            (1, "b", 0.9, 0.9),
            (1, "b", None, None),
        ],
        columns=["subset", "candidate", "validation_accuracy", "accuracy"],
    ).assign(setting="s", loss="l")
    assert _chosen(results).tolist() == [False, True, True, True, False, False]


def test_a_tuned_sweep_on_several_subsets(pool, sweep_file, tmp_path):
    path = sweep_file(
        '[[setting]]\nname = "T"\nlosses = ["vs", "poly-capped"]\n'
        "learning_rate = [1e-9, 0.1]\nepochs = 12"
    )
    results = experiments.run(path, out=tmp_path, subsets=2)
    assert len(results) == 16
    assert set(results.loc[results["chosen"], "candidate"]) == {"learning_rate = 0.1"}
    summary = experiments.summarize(tmp_path / "results.csv")
    assert summary["runs"].tolist() == [4, 4] and summary["pairs"][1] == 2
    page = (tmp_path / "report.html").read_text()
    assert "Tuning on validation" in page and "Each data subset" in page


def test_a_folder_in_use_is_left_alone(command, pool, sweep_file, tmp_path):
    with holding(tmp_path / "out"):
        status, _, errors = command("run", sweep_file(), "--out", tmp_path / "out")
    assert status == 2 and "another command is using" in errors
    assert not pool.jobs


@pytest.mark.parametrize("writes", [0, 2, 5])
def test_a_full_disk_is_a_clear_error_and_loses_nothing(
    command, pool, sweep_file, tmp_path, monkeypatch, no_pictures, writes
):
    path, room = sweep_file(), [None] * writes

    def fsync(descriptor):
        if not room:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        room.pop()

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        status, _, errors = command("run", path, "--out", tmp_path / "a")
    assert status == 2 and "No space left on device" in errors
    resumed = experiments.run(path, out=tmp_path / "a")
    pd.testing.assert_frame_equal(resumed, experiments.run(path, out=tmp_path / "b"))
    assert {file.suffix for file in (tmp_path / "a/runs").iterdir()} == {".json"}


def test_a_damaged_or_newer_record_is_refused(pool, sweep_file, tmp_path, no_pictures):
    path = sweep_file()
    experiments.run(path, out=tmp_path)
    record = next((tmp_path / "runs").glob("*.json"))
    record.write_text(record.read_text().replace('"format": 1', '"format": 2'))
    with pytest.raises(InputError, match="upgrade tailproof"):
        experiments.run(path, out=tmp_path)
    record.write_text("{")
    with pytest.raises(InputError, match="delete it to train that run again"):
        experiments.run(path, out=tmp_path)


def test_a_run_that_kills_every_worker_stops_the_sweep(pool, sweep_file, tmp_path):
    def die(worker, problem, job):
        raise WorkerLostError("it ended")

    pool.advance = die
    with pytest.raises(InputError, match="4 workers in a row were lost"):
        experiments.run(sweep_file(), out=tmp_path)


def test_a_missing_extra_gives_the_install_command(command, sweep_file, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, "experiments._dispatch.cluster", raising=False)
    status, output, _ = command(
        "run", sweep_file(), "--out", tmp_path, "--scheduler", "x", "--json"
    )
    assert status == 2 and "pip install '.[cluster]'" in json.loads(output)["error"]


def test_a_preset_can_be_printed_and_every_command_has_an_example(command):
    assert "cifar10-gray" in command("presets")[1]
    assert 'name = "digits"' in command("presets", "digits")[1]
    for name in ("run", "report", "presets"):
        assert (
            f"  tailproof-experiments {name} " in command(name, "--help")[1].partition("Example")[2]
        )


def test_selection_by_the_worst_group_chooses_epochs_and_candidates(
    pool, sweep_file, tmp_path, no_pictures
):
    setting = '[[setting]]\nname = "a"\nlosses = "poly"\nepochs = 30\nearly_stopping = true\n'
    path = sweep_file(setting + 'selection = "worst-group"\nexponent = 2')
    results = experiments.run(path, out=tmp_path, keep_weights=True)
    for file in tmp_path.glob("runs/*.json"):
        record = json.loads(file.read_text())
        row = results.query(f"setting == 'a-ES' and seed == {record['configuration']['seed']}")
        curve = record["validation_worst_group"]
        assert row["epoch"].item() == curve.index(max(curve)) + 1
        assert row["validation_worst_group_accuracy"].item() == max(curve)
    state = RunState(
        run=pool.trained().pop(), validation_accuracy=[0.9, 0.8], validation_worst_group=[0.2, 0.7]
    )
    assert state.best_epoch == 2
    grid = pd.DataFrame({"candidate": ["x", "y"], "validation_accuracy": [0.9, 0.8]}).assign(
        setting="s", loss="l", subset=0, validation_worst_group_accuracy=[0.2, 0.7]
    )
    assert _chosen(grid).tolist() == [False, True]


def test_a_grid_varies_a_formulas_parameter(pool, sweep_file, tmp_path, no_pictures):
    path = sweep_file(
        '[formulas]\nfocal = "log(1 + exp(-z)) / (1 + exp(z))^gamma"\n'
        '[[setting]]\nname = "a"\nlosses = ["cross-entropy", "focal"]\ngamma = [0, 2.5]'
    )
    results = experiments.run(path, out=tmp_path, seeds=1).set_index("candidate")
    assert results.index.tolist() == ["", "gamma = 0", "gamma = 2.5"]
    plain, same, other = results["auroc"]
    assert plain == pytest.approx(same) != other
    z, formula = torch.linspace(-3, 3, 7), read_sweep(path).cells[-1].method.formula
    expected = -((1 - z.sigmoid()) ** 2.5) * z.sigmoid().log()
    torch.testing.assert_close(margin_function(formula)(z), expected)


def test_a_cluster_with_no_worker_left_stops_the_sweep(pool, sweep_file, tmp_path):
    pool.workers = lambda: [] if pool.jobs else ["here"]
    path = sweep_file(ONE_SETTING + "[engine]\nwait_seconds = 0.01")
    with pytest.raises(InputError, match=r"has had no worker for 0.01 s .* resumes the sweep"):
        experiments.run(path, out=tmp_path)
    assert any(tmp_path.glob("runs/*.npz"))
