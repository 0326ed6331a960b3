import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from experiments import summarize
from experiments._report.statistics import holm
from theory import InputError

BASE, BETTER = [0.60, 0.55, 0.58, 0.62], [0.63, 0.56, 0.62, 0.625]
# Table 1 of Wang et al.: No IW, IW, IW-Exp, IW-ES, IW-Exp-ES.
PUBLISHED = {
    ("cifar10", "cross-entropy"): [0.605, 0.578, 0.574, 0.625, 0.612],
    ("cifar10", "poly"): [0.564, 0.604, 0.630, 0.634, 0.635],
    ("celeba", "cross-entropy"): [0.796, 0.793, 0.787, 0.849, 0.851],
    ("celeba", "poly"): [0.785, 0.807, 0.827, 0.840, 0.859],
}


def per_seed(base=BASE, better=BETTER, **columns):
    rows = [
        {"setting": "IW", "loss": loss, "seed": seed, "accuracy": accuracy, **columns}
        for loss, values in (("poly", better), ("cross-entropy", base))
        for seed, accuracy in enumerate(values)
    ]
    return pd.DataFrame(rows)


def test_the_papers_seeds_give_its_means_and_the_corrected_p_values(command, shared_file):
    status, output, _ = command("report", shared_file("wang_table1_per_seed.csv"), "--json")
    table = pd.DataFrame(json.loads(output)["table"]).set_index(["dataset", "loss", "setting"])
    assert status == 0
    for names, means in PUBLISHED.items():
        found = [table["mean"][*names, s] for s in ("No IW", "IW", "IW-Exp", "IW-ES", "IW-Exp-ES")]
        assert found == pytest.approx(means, abs=0.00051)
    corrected = {
        ("celeba", "IW"): 0.0178,
        ("celeba", "IW-ES"): 0.7506,
        ("celeba", "IW-Exp-ES"): 0.2139,
        ("cifar10", "IW-ES"): 0.0264,
        ("cifar10", "IW-Exp-ES"): 0.0019,
    }
    assert {key: round(table["p"][key[0], "poly", key[1]], 4) for key in corrected} == corrected


def test_tests_are_paired_by_seed_and_agree_with_scipy():
    row = summarize(per_seed().sample(frac=1, random_state=0)).set_index("loss").loc["poly"]
    assert row["p"] == pytest.approx(stats.ttest_rel(BETTER, BASE, alternative="greater").pvalue)
    assert (row["gain_low"], row["gain_high"]) == pytest.approx(
        stats.ttest_rel(BETTER, BASE).confidence_interval()
    )
    assert (row["low"], row["high"]) == pytest.approx(
        stats.ttest_1samp(BETTER, 0).confidence_interval()
    )
    reverse = summarize(per_seed(), baseline="Poly").set_index("loss").loc["cross-entropy"]
    assert reverse["p"] == pytest.approx(1 - row["p"])


def test_holm_steps_down_and_passes_over_tests_not_made():
    adjusted = holm(np.array([0.04, np.nan, 0.01, 0.03, 0.6, 0.005]))
    np.testing.assert_allclose(adjusted, [0.09, np.nan, 0.04, 0.09, 0.6, 0.025])


def test_a_diverged_run_is_counted_and_loses_its_pair():
    row = summarize(per_seed(better=[np.nan, *BETTER[1:]])).iloc[0]
    assert (row["runs"], row["diverged"], row["pairs"]) == (4, 1, 3)
    assert row["p"] == pytest.approx(
        stats.ttest_rel(BETTER[1:], BASE[1:], alternative="greater").pvalue
    )


@pytest.mark.parametrize("better", [[0.7], [value + 0.01 for value in BASE], [np.nan] * 4])
def test_no_p_value_is_made_up_where_the_gains_have_no_spread(better):
    assert summarize(per_seed(better=better))[["p", "p_holm"]].isna().all(axis=None)


def test_with_several_subsets_they_are_the_samples():
    gains = [0.01, 0.03, 0.08]
    parts = [per_seed(better=np.add(BASE, gain), subset=index) for index, gain in enumerate(gains)]
    row = summarize(pd.concat(parts)).iloc[0]
    assert (row["runs"], row["pairs"]) == (12, 3)
    assert row["p"] == pytest.approx(stats.ttest_1samp(gains, 0, alternative="greater").pvalue)


def test_a_table_as_people_save_it_gives_the_same_statistics(tmp_path):
    saved = per_seed().assign(
        accuracy=lambda t: [f"{100 * a:g} %".replace(".", ",") for a in t["accuracy"]]
    )
    saved.loc[1, "loss"] = "Poly "
    saved["seed"] = saved["seed"].astype(str).where(saved.index != 2, "2,0")
    text = saved.rename(columns=str.upper).to_csv(sep=";", lineterminator="\r\n")
    (tmp_path / "a.csv").write_text(f"My runs\r\n\r\n{text};;;;\r\n", "utf-8-sig", newline="")
    pd.testing.assert_frame_equal(summarize(tmp_path / "a.csv"), summarize(per_seed()))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.56", "", r"row 2 \(line 3\), column 'accuracy': the cell is empty"),
        ("0.56", "good", "'good' is not a number"),
        ("0.56", "1e999", "too large"),
        ("0.56", "56", "mixes fractions and percentages"),
        ("poly,1", "poly,0", "two rows have setting IW, loss poly, seed 0"),
        ("seed", "run", "no column named 'seed'"),
    ],
)
def test_a_bad_table_is_explained(tmp_path, old, new, message):
    (tmp_path / "a.csv").write_text(per_seed().to_csv(index=False).replace(old, new))
    with pytest.raises(InputError, match=message):
        summarize(tmp_path / "a.csv")


def test_names_stay_text_everywhere(command, tmp_path):
    name = "=<script>$\\x_[/b]$ 5%"
    per_seed().replace({"poly": name, "IW": name}).to_csv(tmp_path / "a.csv")
    status, output, _ = command("report", tmp_path / "a.csv", "--out", tmp_path)
    assert status == 0 and name in output
    assert "<script>" not in (tmp_path / "report.html").read_text()
    assert pd.read_csv(tmp_path / "table.csv")["loss"][0] == "'" + name
    assert r"\$\textbackslash{}x\_{[}/b]\$ 5\%" in (tmp_path / "table.tex").read_text()


@pytest.mark.parametrize("top", [1, 100])
def test_an_interval_stays_within_what_an_accuracy_can_be(top):
    summary = summarize(per_seed([0.35 * top, 0.6 * top], [0.9 * top, 0.3 * top]))
    assert summary[["low", "high"]].to_numpy().tolist() == [[0, top], [0, top]]
    assert summary[["gain_low", "gain_high"]].iloc[0].tolist() == [-top, top]
