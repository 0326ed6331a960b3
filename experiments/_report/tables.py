"""A summary as text for people, as LaTeX, and as CSV."""

import re
from typing import Any, NamedTuple

import pandas as pd

from experiments._report.results import AUROC, GROUP_PREFIX, selection_score
from theory._io.tables import spreadsheet_text

ABSENT = "–"
_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
    ABSENT: "--",
}


class TextTable(NamedTuple):
    columns: list[str]
    rows: list[list[str]]
    names: int
    """How many columns at the left hold names and not numbers."""


def comparison_table(summary: pd.DataFrame) -> TextTable:
    rows = [
        [
            _runs(row),
            _mean(row),
            _range(row["low"], row["high"]),
            *([""] * 4 if pd.isna(row["baseline"]) else _comparison(row)),
        ]
        for row in summary.to_dict("records")
    ]
    columns = ["Runs", "Accuracy ± s.e.", "95% CI", "Gain", "95% CI of gain", "p", "Holm p"]
    return _named(summary, columns, rows)


def detail_table(summary: pd.DataFrame) -> TextTable | None:
    titles = {
        "train_accuracy": "Training accuracy",
        "interpolating": "Runs at 100%",
        "mean": "Balanced test",
        "worst_group_accuracy": "Worst group",
        AUROC: "AUROC",
    } | {key: key.removeprefix(GROUP_PREFIX) for key in summary if key.startswith(GROUP_PREFIX)}
    keys = [key for key in titles if key in summary]
    rows = [
        [
            f"{row[key]} of {row['runs']}" if key == "interpolating" else _number(row[key])
            for key in keys
        ]
        for row in summary.to_dict("records")
    ]
    return _named(summary, [titles[key] for key in keys], rows) if len(keys) > 1 else None


def tuning_table(results: pd.DataFrame) -> TextTable | None:
    """Every candidate. Test accuracy is left out, since it had no say."""
    if not {"candidate", "chosen", "validation_accuracy"} <= set(results):
        return None
    tuned = results[results["candidate"] != ""]
    keys = ["setting", "loss", "candidate"]
    rows = [
        [
            *map(str, names),
            _number(selection_score(runs).mean()),
            f"{runs['accuracy'].isna().sum()} of {len(runs)}",
            ", ".join(map(str, runs.loc[runs["chosen"], "subset"].unique())),
        ]
        for names, runs in tuned.groupby(keys, sort=False)
    ]
    columns = ["Setting", "Loss", "Candidate", "Validation", "Diverged", "Chosen on subset"]
    return TextTable(columns, rows, len(keys))


def baselines_in_words(summary: pd.DataFrame) -> str:
    baselines = " or ".join(map(str, summary["baseline"].dropna().unique()))
    words = f"Gains are over {baselines} in the same setting." if baselines else ""
    if (summary["baseline"].notna() & summary["p"].isna()).any():
        words += " No test is made where fewer than two seeds pair up, or the gains do not vary."
    return words


def as_latex(table: TextTable) -> str:
    def line(cells: list[str]) -> str:
        plain = (re.sub(r"\s+", " ", cell).translate(str.maketrans(_LATEX)) for cell in cells)
        return " & ".join(plain) + r" \\"

    alignment = "l" * table.names + "r" * (len(table.columns) - table.names)
    lines = [r"% Needs \usepackage{booktabs}", rf"\begin{{tabular}}{{{alignment}}}", r"\toprule"]
    lines += [line(table.columns), r"\midrule", *map(line, table.rows)]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def as_csv(frame: pd.DataFrame) -> str:
    safe = frame.copy()
    for key in frame.select_dtypes(exclude=["number", "bool"]):
        safe[key] = frame[key].map(lambda text: spreadsheet_text(str(text)), na_action="ignore")
    return safe.to_csv(index=False, lineterminator="\n")


def _named(summary: pd.DataFrame, columns: list[str], rows: list[list[str]]) -> TextTable:
    """Put each row's names before it, leaving out those that repeat the row above."""
    keys = [key for key in ("dataset", "subset", "setting", "loss") if key in summary]
    keys = [key for key in keys if summary[key].ne("").any()]
    names = summary[keys].astype(str)
    shown = names.where((names != names.shift()).cummax(axis=1), "").to_numpy().tolist()
    titles = [key.capitalize() for key in keys]
    return TextTable(titles + columns, [a + b for a, b in zip(shown, rows, strict=True)], len(keys))


def _number(value: float, sign: str = "") -> str:
    return ABSENT if pd.isna(value) else f"{value:{sign}z.3f}"


def _range(low: float, high: float, sign: str = "") -> str:
    return ABSENT if pd.isna(low) else f"{_number(low, sign)} to {_number(high, sign)}"


def _runs(row: dict[Any, Any]) -> str:
    return f"{row['runs']} ({row['diverged']} diverged)" if row["diverged"] else str(row["runs"])


def _mean(row: dict[Any, Any]) -> str:
    if row["diverged"] == row["runs"]:
        return "diverged"
    error = "" if pd.isna(row["standard_error"]) else f" ± {_number(row['standard_error'])}"
    return _number(row["mean"]) + error


def _comparison(row: dict[Any, Any]) -> list[str]:
    chances = [
        ABSENT if pd.isna(p) else "<0.0001" if p < 0.0001 else f"{p:.4f}"
        for p in (row["p"], row["p_holm"])
    ]
    return [_number(row["gain"], "+"), _range(row["gain_low"], row["gain_high"], "+"), *chances]
