"""Tables shaped like the usual teaching sets: following the command's advice must work."""

import gzip
import shlex

import pytest

from tests.tables.command import direction
from theory import InputError, limit_direction

PASSENGERS = """\
PassengerId,Survived,Name,Sex,Age,Ticket,Cabin,Owner's port
1,0,"Ash, Mr. Tom",male,22,A/5 2171,,S
2,1,"Birch, Mrs. Ida (""Idy"")",female,38,PC 1759,C85,C
3,1,"Cedar, Miss. Eve",female,26,310282,,S
4,1,"Elm, Mrs. Jo",female,35,113803,C123,S
5,0,"Fir, Mr. Al",male,35,373450,,S
6,0,"Hazel, Mr. Ed",male,,330877,,Q
7,0,"Larch, Mr. Bo",male,54,17463,E46,
8,0,"Oak, Master. Cy",male,2,349909,,C
"""
CENSUS = """\
39, State-gov, 77516, 0, 0, 40, <=50K
50, Private, 83311, 0, 0, 13, <=50K
38, Private, 215646, 0, 0, 40, <=50K
53, ?, 234721, 5178, 0, 40, >50K
28, Private, 338409, 14084, 0, 45, >50K
37, State-gov, 284582, 7688, 0, 40, >50K

"""
BIRDS = """\
"","species","island","bill","sex"
"1","Tern","North",39.1,"male"
"2","Tern","South",36.5,"female"
"3","Tern","North",NA,NA
"4","Gull","South",46.1,"female"
"5","Gull","North",50,"male"
"6","Skua","South",49.2,NA
"7","Skua","South",52.7,"male"
"""
FLOWERS = "5.1,0.2,low\n4.9,0.3,low\n6.4,1.5,mid\n5.5,1.3,mid\n6.3,2.5,high\n7.1,2.1,high\n"


@pytest.fixture
def run(tmp_path):
    def run(content, options=""):
        path = tmp_path / "data.csv"
        path.write_text(content)
        return direction(path, *shlex.split(options))

    return run


def refusal(run, content, options=""):
    with pytest.raises(InputError) as caught:
        run(content, options)
    return str(caught.value)


@pytest.mark.parametrize(
    ("content", "options", "features", "rows"),
    [
        (
            PASSENGERS,
            "--label survived",
            ["Sex=female", "Sex=male", "Age", "Owner's port=C", "Owner's port=S"],
            6,
        ),
        (CENSUS, "", ["1", "2=?", "2=Private", "2=State-gov", "3", "4", "5", "6"], 6),
        (CENSUS, "--label income --drop-incomplete", ["1", "2=Private", "2=State-gov", *"3456"], 5),
        (
            BIRDS,
            "--label species",
            ["island=North", "island=South", "bill", "sex=female", "sex=male"],
            5,
        ),
        (FLOWERS, "", ["1", "2"], 6),
        (FLOWERS, "--label low", ["1", "2"], 6),
    ],
    ids=["passengers", "census", "census, complete", "birds", "flowers", "flowers, by a value"],
)
def test_one_round_of_advice_is_enough(run, content, options, features, rows):
    advice = refusal(run, content, options).splitlines()[-1]
    result = run(content, f"{options} {advice} --intercept")
    assert result["features"] == [*features, "(intercept)"] and result["rows"] == rows


def test_the_options_give_the_direction_of_the_table_encoded_by_hand(run):
    options = "--label species --feature bill --categorical sex --drop-incomplete --positive tern"
    result = run(BIRDS, options + " --intercept")
    X = [[39.1, 0, 1, 1], [36.5, 1, 0, 1], [46.1, 1, 0, 1], [50, 0, 1, 1], [52.7, 0, 1, 1]]
    assert result["direction"] == list(limit_direction(X, [1, 1, 0, 0, 0], digits=15).decimals)
    assert (result["negative"], result["dropped"]) == ("Gull, Skua", 2)
    assert result["ignored"] == ["Unnamed: 0", "island"]


def test_a_slip_among_numbers_is_to_be_corrected_and_is_never_dropped(run):
    message = refusal(run, BIRDS.replace("46.1", "46.l"), "--label species --drop-incomplete")
    assert "row 4 (line 5), column 'bill': '46.l' is not a number" in message
    assert "Correct the file" in message and "--ignore 'bill'" not in message


def test_a_missing_label_option_offers_the_columns_with_few_values(run):
    assert "few values are 'species', 'island', 'sex'" in refusal(run, BIRDS)


def test_na_is_a_gap_in_the_labels_only_beside_two_others(run):
    assert run("x,label\n1,NA\n-1,EU\n")["positive"] == "NA"
    assert "row 3 has no label" in refusal(run, "x,label\n1,AS\n-1,EU\n2,NA\n")


def test_years_as_names_are_a_header(run):
    assert run("2019,2020,label\n1,2,a\n-1,-3,b\n")["features"] == ["2019", "2020"]


def test_data_that_is_not_separable_gets_a_way_forward(run):
    options = "--label species --feature bill --drop-incomplete --positive "
    assert refusal(run, BIRDS, options + "tern").endswith("is separable: pass --intercept")
    message = refusal(run, BIRDS, options + "skua")
    assert "An intercept does not help" in message and "change --positive" in message
    assert "PolyTailClassifier" in message

    content = "x,label\n?,0\n" + "".join(
        f"{x + 20 * (x > 20)},{int(x > 20 or x == 3)}\n" for x in range(40)
    )
    message = refusal(run, content, "--intercept --drop-incomplete")
    assert "fits all but row 5 (line 6 of the file)" in message
    content = "x,label\n" + "".join(
        f"{x // 5},{int((x >= 50) != (x % 5 == 0))}\n" for x in range(100)
    )
    assert "misclassifies 20 of the 100 rows (20%)" in refusal(run, content)


def test_a_compressed_table_is_not_taken_for_another_encoding(tmp_path):
    path = tmp_path / "data.csv.gz"
    path.write_bytes(gzip.compress(FLOWERS.encode()))
    with pytest.raises(InputError, match=r"is compressed; unpack it first$"):
        direction(path)
