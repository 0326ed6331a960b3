import pytest

from theory import InputError
from theory._io import tables
from theory._io.tables import read_table, spreadsheet_text

CLEAN = "first name,score\nann,1.5\nbob,-1200.25\n"


@pytest.fixture
def table_of(tmp_path):
    def read(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return read


@pytest.mark.parametrize("expect", [[], ["score"]])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " | "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,\n  \n"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("-", "−"),
        "\ufeff" + CLEAN,
        "sep=,\n" + CLEAN,
        "Scores; spring term\n\n" + CLEAN,
        "\n" * 200 + "Scores,\n" + CLEAN,
        " First_Name , SCORE \n ann , 15e-1 \nbob,-1200.250",
        '"first name","score"\n"ann","1.5"\n"bob","-1,200.25"\n',
        'first name,score\nann,"1,5"\nbob,"-1.200,25"\n',
        *[f"first name;score\nann;1,500\nbob;-1{space}200,250\n" for space in " \u00a0\u202f"],
        "first name,score\nann,1.5\nbob,-1'200.25\n",
        ",first name,score\n0,ann,1.5\n1,bob,-1200.25\n",
        '"first name","score"\n"1","ann",1.5\n"2","bob",-1200.25\n',
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(table_of, text, expect):
    table = table_of(text, expect=expect)
    assert table.column("first name") == ["ann", "bob"]
    assert table.numbers("score").tolist() == [1.5, -1200.25]
    assert "Score" in table and "rank" not in table


def test_expected_names_tell_the_header_from_a_title_of_its_own_shape(table_of):
    table = table_of("Exported by,Ann\n" + CLEAN, expect=["score"])
    assert table.names == ["first name", "score"] and table.lines == [3, 4]


def test_without_a_header_columns_go_by_number(table_of):
    table = table_of("| a title\n\n0, 0, ?\n1, 2, x\n", header=False)
    assert table.names == ["1", "2", "3"] and table.lines == [3, 4]
    assert table.column("3") == ["?", "x"]


def test_every_digit_is_kept(table_of):
    digits = "1234567890" * 4
    assert table_of(f"a;b\n0,{digits};7\n").decimals([0, 1]).tolist() == [[f"0.{digits}", "7"]]


def test_names_that_look_missing_stay_text(table_of):
    assert table_of("a,b\nNA,1\nNone,2\n").column("a") == ["NA", "None"]


@pytest.mark.parametrize(
    ("text", "point", "comma"), [("1,234", 1234, 1.234), ("1.234", 1.234, 1234)]
)
def test_an_ambiguous_mark_needs_the_option(table_of, text, point, comma):
    content = f"a;b\n5;{text}\n"
    with pytest.raises(InputError, match=r"row 1 \(line 2\), column 'b'.*pass --decimal"):
        table_of(content).numbers("b")
    assert table_of(content, decimal=".").numbers("b") == [point]
    assert table_of(content, decimal=",").numbers("b") == [comma]
    assert table_of(content + "0,5;1\n").numbers("b")[0] == comma


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,2\n\n3,\n", r"row 2 \(line 4\), column 'b': the cell is empty"),
        ("a,b\n1,2\n3\n", r"row 2 \(line 3\), column 'b': the cell is empty"),
        *[
            (f"a,b\n1,{x}\n", f"column 'b': '{x}' is not a number")
            for x in ("n/a", "nan", "1_0", "5%", "1 2", "1 2345")
        ],
        ("a;b\n1;0,5\n2;0.5\n", r"row 2 .*'0.5' is not a number with ',' as the decimal mark"),
        ("a,b\n1,2\n3,4,5\n", "line 3: there are more cells"),
        ("a,b\n7,5,2\n3,5,1\n", "line 2: there are more cells"),
        ("a,b\n" + "1,2\n" * 200 + "1,2,3\n", "too many cells.*line 202"),
        ('a,b\n1,"2\n3,4\n', "open quote"),
        ("a,c\n1,2\n", "no column named 'b'; its columns are 'a', 'c'"),
        ("b,b\n1,2\n", "2 columns are named 'b'"),
        ("B,_b\n1,2\n", "more than one column"),
        ("1.5,2\n3,4\n", "add a header row"),
        ("a b\n1 2\n", "no commas, semicolons or tabs"),
        ("a,b\n", "no rows"),
        (" \n", "is empty"),
        ("a,b\n1,2\n".encode("utf-16"), "not UTF-8"),
        ("é,b\n1,2\n".encode("cp1252"), "not UTF-8"),
    ],
)
def test_a_bad_file_names_its_cause(table_of, content, message):
    with pytest.raises(InputError, match=message):
        table_of(content).numbers("b")


def test_a_file_past_the_limit_is_refused(table_of, monkeypatch):
    monkeypatch.setattr(tables, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="limit of 10 bytes"):
        table_of(CLEAN)


def test_formulas_stay_text_in_a_spreadsheet():
    for name in ("=1+1", "+x", "-x", "@x", "\t=x"):
        assert spreadsheet_text(name) == "'" + name
    assert spreadsheet_text("a=b") == "a=b"
