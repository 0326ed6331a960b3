"""`tailproof direction` on files."""

import json
from fractions import Fraction

import numpy as np
import pytest

from tests.tables.command import direction
from theory import InputError, limit_direction
from theory._directions import memory

X = [["2.5", "1"], ["1", "3"], ["3", "-1"], ["-1", "-2.1"], ["1", "-4"]]
Y, W = [1, 1, 1, 0, 0], ["1", "2", "1", "5", "8.5"]
EXPECTED = list(limit_direction(X, Y, weights=W, digits=15).decimals)


def csv(labels=Y, *, index=None, header="x 1,x2,label,w"):
    rows = [",".join([*x, str(label), w]) for x, label, w in zip(X, labels, W, strict=True)]
    lines = [header, *rows]
    if index:
        lines = [f"{cell},{line}" for cell, line in zip(index, lines, strict=True)]
    return "\n".join(lines) + "\n"


@pytest.fixture
def run(tmp_path):
    def run(content, *options):
        path = tmp_path / ("data.npz" if isinstance(content, dict) else "data.csv")
        if isinstance(content, dict):
            np.savez(path, **content)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return direction(path, *options)

    return run


def test_the_result_names_features_and_labels(run):
    result = run(csv(["Yes", "yes", "YES", "no", "no"]), "--label", "LABEL", "--weight", "w")
    assert result["direction"] == EXPECTED and 0 < float(result["radius"]) < 1e-15
    assert result["features"] == ["x 1", "x2"]
    assert (result["positive"], result["negative"]) == ("Yes", "no")


@pytest.mark.parametrize(
    "content",
    [
        csv(["+1", "1", "1.0", "-1", "-1"]),
        csv([10, 10, 10, 9, 9]),
        csv().replace(",", ";").replace(".", ","),
        "\ufeffMy data, exported\r\n\r\n" + csv(header=" X 1 ,X2, Label ,W").replace("\n", "\r\n"),
        csv(index=["", 0, 1, 2, 3, 4]),
        csv(index=["", 14, 3, 9, 2, 70]),
        csv(index=["Unnamed: 0", *"abcde"]),
        csv().replace(",", ";").replace(".", ",").replace(";1;1\n", ";1;1,000\n"),
        csv(index=["ID", 1, 2, 3, 4, 5]),
    ],
)
def test_other_spellings_give_the_same_direction(run, content):
    assert run(content, "--weight", "w")["direction"] == EXPECTED


def test_a_doubtful_index_needs_a_choice(run):
    content = csv(index=["patient_id", 7, 3, 9, 2, 70])
    with pytest.raises(InputError, match=r"--ignore 'patient_id'.*--keep"):
        run(content)
    result = run(content, "--weight", "w", "--ignore", "Patient ID")
    assert result["direction"] == EXPECTED and result["ignored"] == ["patient_id"]
    assert run(content, "--keep", "patient_id")["features"][0] == "patient_id"
    counted = "n,x,label\n" + "".join(f"{i},{(-1) ** i},{i % 2}\n" for i in range(10))
    with pytest.raises(InputError, match="'n' looks like a row index"):
        run(counted)


def test_options(run):
    flipped = run(csv(), "--weight", "w", "--positive", "0")
    assert [-Fraction(x) for x in flipped["direction"]] == list(map(Fraction, EXPECTED))
    assert (
        run(csv().encode("utf-16"), "--weight", "w", "--encoding", "utf-16")["direction"]
        == EXPECTED
    )
    for options, alpha in ((["--alpha", "0.1"], "0.1"), (["--max-margin"], "inf")):
        result = run(csv(), "--weight", "w", "--digits", "400", *options)
        expected = limit_direction(X, Y, weights=W, alpha=alpha, digits=400)
        assert result["direction"] == list(expected.decimals)
        assert Fraction(result["radius"]) == expected.radius > 0


def test_npz_files(run):
    matrix, weights = np.array(X, dtype=float), np.array(W, dtype=float)
    result = run({"X": matrix, "y": Y, "w": weights, "feature_names": ["a", "b"]}, "--weight", "w")
    assert result["direction"] == EXPECTED and result["features"] == ["a", "b"]
    columns = {"a": matrix[:, 0], "b": matrix[:, 1], "kind": list("yyynn"), "w": weights}
    assert run(columns, "--label", "kind", "--weight", "w")["direction"] == EXPECTED
    result = run({"data": np.c_[Y, matrix], "y": Y, "w": weights}, "--ignore", "x1")
    assert result["features"] == ["x2", "x3"] and result["ignored"] == ["x1", "w"]


def test_npz_files_take_the_options_for_features_gaps_and_classes(run):
    matrix = np.array([[*x, 7] for x in X] + [["nan", 1, 7]], dtype=float)
    options = ["--feature", "x1,x2", "--drop-incomplete", "--intercept", "--positive", "a"]
    result = run({"X": matrix, "y": list("aaabcc")}, *options)
    expected = limit_direction([[*x, 1] for x in X], Y, digits=15)
    assert result["direction"] == list(expected.decimals) and result["dropped"] == 1


def test_true_and_false_are_one_and_zero(run):
    numbers = run(csv(index=["flag", 1, 0, 1, 0, 0]))
    assert run(csv(index=["flag", "True", "False", "TRUE", "false", "FALSE"])) == numbers


@pytest.mark.parametrize("long", ["2.50000000000000000001", "0.1234567890123456", "1e-320"])
def test_digits_that_a_float_would_lose_are_kept(run, long):
    content = csv(index=["c", *"ababa"]).replace("2.5", long)
    result = run(content, "--weight", "w", "--digits", "400", "--categorical", "c", "--intercept")
    rows = [[1 - i % 2, i % 2, x.replace("2.5", long), z, 1] for i, (x, z) in enumerate(X)]
    assert result["direction"] == list(limit_direction(rows, Y, weights=W, digits=400).decimals)


def test_a_lack_of_memory_is_a_message(run, monkeypatch):
    monkeypatch.setattr(memory, "_SPARE_BYTES", 2**62)
    with pytest.raises(InputError, match="not enough memory"):
        run(csv())


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (
            csv() + "\n3,-1,0,1\n",
            ["--weight", "w"],
            r"rows 3 and 6 \(lines 4 and 8 of the file\) cannot be sep",
        ),
        (csv().replace(",8.5", ",0"), ["--weight", "w"], "row 5 .*'w': weights must be positive"),
        (csv().replace("-4", "1e999"), [], r"row 5 \(line 6\), column 'x2': .*too large"),
        (
            csv().replace("-4", "four"),
            [],
            r"row 5 \(line 6\), column 'x2': 'four' is not a number$",
        ),
        (csv(index=["name", *"abcde"]), [], "pass --ignore 'name'"),
        (csv([1] * 5), [], "single class"),
        (csv([1, 1, 1, "NaN", "NaN"]), [], "row 4 has no label"),
        (csv().replace("-4", "NA"), [], r"row 5 has no value \(line 6, column 'x2'.*--drop-incom"),
        (csv(index=["a", *"?????"]), ["--drop-incomplete"], "mostly gaps; pass --ignore 'a'"),
        (csv(), ["--feature", "x3"], "no column named 'x3'"),
        (csv(), ["--no-header"], "no column named 'label'"),
        ({"X": [[1.0], [np.nan]], "y": [0, 1]}, [], r"row 1 \(from 0\).*--drop-incomplete"),
        ({"X": np.eye(2), "y": [0, 1]}, ["--categorical", "x1"], "for tables"),
        (csv([0, 1, 2, 0, 1]), [], "3 labels"),
        (csv(), ["--label", "class"], "no column named 'class'.*--label"),
        (csv(), ["--weight", "label"], "both the labels and the weights"),
        (csv(), ["--positive", "cat"], "the labels are '0' and '1'"),
        (csv(), ["--alpha", "2", "--max-margin"], "not both"),
        (csv(), ["--alpha", "-1"], "alpha must be"),
        (csv().encode("utf-16"), [], "pass --encoding"),
        ({"X": np.ones((2, 2)), "kind": [0, 1]}, [], "no array named 'y' for --label"),
        ({"X": np.ones((2, 2)), "y": [0, 1]}, [], r"rows 0 and 1 \(from 0\)"),
        ({"X": np.ones((2, 2)), "y": [0, 1, 1]}, [], "2 rows"),
        ({"X": np.array([[{}]]), "y": [0]}, [], "not an .npz file of numbers"),
    ],
)
def test_bad_files_name_the_cause(run, content, options, message):
    with pytest.raises(InputError, match=message):
        run(content, *options)


def test_as_a_user_runs_it(tailproof, tmp_path):
    path = tmp_path / "data.csv"
    path.write_text(csv(list("bbbaa"), header="[red]x[/red],x2,label,w"))
    done = tailproof("direction", path, "--label", "label", "--weight", "w")
    assert done.returncode == 0 and "Positive label: 'b'" in done.stdout
    assert f"[red]x[/red]   {EXPECTED[0]}" in done.stdout
    missing = tailproof("direction", tmp_path / "absent.npz", "--json")
    assert missing.returncode == 2 and "cannot read" in json.loads(missing.stdout)["error"]
