"""A CSV file or a DataFrame as the data of a sweep."""

import numpy as np
import pandas as pd
import pytest

import experiments
from experiments._data import load_subsets
from experiments._sweep.reader import read_sweep
from theory import InputError


@pytest.fixture
def loans():
    """Nobody repays who rents and earns little. Some incomes and some homes are not known."""
    random, count = np.random.default_rng(0), 200
    income = random.normal(50_000, 15_000, count).round(2)
    home = random.choice(["rent", "own", "with family"], count)
    frame = pd.DataFrame(
        {
            "customer": [f"C-{number}" for number in range(count)],
            "income": np.where(random.random(count) < 0.05, np.nan, income),
            "home": np.where(random.random(count) < 0.05, None, home),
            "insured": random.random(count) < 0.5,
            "region": random.choice(["north", "south"], count),
        }
    )
    return frame.assign(outcome=np.where((home == "rent") & (income < 55_000), "lost", "repaid"))


def dataset_of(data, **columns):
    spec = read_sweep("own-table", data=data, columns={"label": "outcome"} | columns).data
    return load_subsets(spec, (0,))[0]


def test_from_a_csv_to_predictions(command, pool, loans, tmp_path, no_pictures):
    file, out = tmp_path / "loans.csv", tmp_path / "out"
    loans.to_csv(file, index=False)
    options = ("--label", "outcome", "--group", "region", "--keep-weights", "--seeds", 1)
    status, _, errors = command("run", "--data", file, *options, "--out", out)
    assert status == 0
    assert "seldom repeats: 'customer'" in errors and "training median: 'income'" in errors
    results = pd.read_csv(out / "results.csv")
    assert len(results.filter(like="group:").columns) == 4 and (results["auroc"] > 0.9).all()
    model = experiments.load(out, setting="IW", loss="poly-smooth")
    with np.load(model.logits_file) as kept:
        found = model(loans.iloc[kept["test_examples"]]).detach()
        np.testing.assert_allclose(found, kept["test_logits"], atol=1e-4)
    predicted = model.predict(file)
    assert (predicted == loans["outcome"]).mean() > 0.9
    assert (predicted == model.predict(loans[["insured", "home", "income"]])).all()
    new = [
        {"income": 20_000, "home": "Rent", "insured": True},
        {"income": 90_000, "home": "own", "insured": False},
        {"income": None, "home": "boat", "insured": None},
    ]
    assert model.predict(new).tolist()[:2] == ["lost", "repaid"]
    for one_row in (new[0], pd.Series(new[0]), {name: [value] for name, value in new[0].items()}):
        assert model.predict(one_row).tolist() == ["lost"]
    with pytest.raises(InputError, match="income"):
        model.predict(loans.drop(columns="income"))
    with pytest.raises(InputError, match="pass a DataFrame"):
        model.predict(np.zeros((2, 3)))

    pool.trained()
    experiments.run("own-table", data=loans, label="outcome", group="region", seeds=1, out=out)
    assert not pool.trained()


@pytest.mark.parametrize(
    "saved",
    [
        {"index": True},
        {"sep": ";", "decimal": ",", "encoding": "utf-8-sig", "lineterminator": "\r\n"},
        {"sep": "\t", "na_rep": "NA"},
        {"na_rep": "?", "quoting": 1},
    ],
)
def test_a_file_as_people_save_it_is_the_same_data(loans, tmp_path, saved):
    loans.to_csv(tmp_path / "loans.csv", **{"index": False} | saved)
    assert dataset_of(tmp_path / "loans.csv").digest == dataset_of(loans).digest


def test_a_table_without_a_label_asks_for_one(command, loans, tmp_path):
    loans.to_csv(tmp_path / "loans.csv")
    status, _, errors = command("run", "--data", tmp_path / "loans.csv", "--out", tmp_path)
    assert status == 2 and "with --label" in errors


def test_nothing_is_learnt_from_held_out_rows(loans):
    loans["part"] = ["train", "Train", "train", "val", "test"] * 40
    before, held_out = dataset_of(loans, split="part"), loans["part"].isin(["val", "test"])
    loans.loc[held_out, ["income", "home"]] = 1e9, "castle"
    after = dataset_of(loans, split="part")
    assert before.encoding == after.encoding
    assert before.encoding.medians[0] == loans["income"][~held_out].median()
    assert np.array_equal(before.splits["train"].inputs, after.splits["train"].inputs)
    assert after.identifiers["test"].tolist() == list(range(4, 200, 5))


def test_groups_may_be_known_for_validation_and_test_only(pool, loans, tmp_path, no_pictures):
    loans["part"] = ["train", "train", "train", "val", "test"] * 40
    loans.loc[loans["part"] == "train", "region"] = None
    x, y = loans[["income"]].fillna(0).to_numpy(), loans["outcome"].to_numpy()
    arrays = {"x": x, "y": y, "x_val": x[3::5], "y_val": y[3::5], "g_val": loans["region"][3::5]}
    arrays |= {"x_test": x[4::5], "y_test": y[4::5], "g_test": loans["region"][4::5]}
    table = {"data": loans, "label": "outcome", "group": "region"}
    for options in ({"data": arrays}, table, table | {"split": "part"}):
        results = experiments.run("own-table", out=tmp_path, seeds=1, epochs=1, **options)
        assert results.filter(like="group:").columns[0] == "group:lost/north"
        assert len(results.filter(like="group:").columns) == 4
    dataset = dataset_of(loans, group="region", split="part")
    trained = np.flatnonzero(dataset.group_sizes("train"))
    assert [dataset.group_names[group] for group in trained] == ["lost", "repaid"]
    loans.loc[4, "region"] = None
    with pytest.raises(InputError, match="1 examples of the test part have no group"):
        dataset_of(loans, group="region", split="part")


def test_columns_can_be_left_out_or_read_as_categories(loans):
    loans["branch"] = [10, 20, 30, 40] * 50
    encoding = dataset_of(loans, ignore=["home"], categorical=["branch"]).encoding
    assert "home" not in encoding.categories and "branch" not in encoding.numeric
    assert encoding.categories["branch"] == ["10", "20", "30", "40"]


@pytest.mark.parametrize(
    ("change", "columns", "message"),
    [
        ({}, {"label": "outcom"}, "outcome"),
        ({}, {"label": None}, "Name the column of classes with --label"),
        ({}, {"label": "income"}, "not a fraction"),
        ({}, {"group": "outcome"}, "must be different columns"),
        ({}, {"split": "region"}, "is not train, validation or test"),
        ({"outcome": "lost"}, {}, "two classes or more"),
        ({"income": [*range(199), "12o"]}, {}, "position 199.*--categorical 'income'"),
        ({"income": [*range(150), *[np.inf] * 50]}, {}, "infinite"),
    ],
)
def test_a_bad_table_is_explained(loans, change, columns, message):
    with pytest.raises(InputError, match=message):
        dataset_of(loans.assign(**change), **columns)
