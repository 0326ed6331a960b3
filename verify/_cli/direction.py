"""`tailproof direction`: the certified limit direction of a data file."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from theory._errors import InputError
from verify._cli.output import JsonFlag, emit, say

if TYPE_CHECKING:
    from theory._io.examples import Examples


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


def direction(
    data: Annotated[Path, typer.Argument(metavar="DATA", help="A CSV, TSV or .npz file.")],
    label: Annotated[
        str | None, _option("COL", "The column of labels.  [default: label; y in an .npz]")
    ] = None,
    weight: Annotated[str | None, _option("COL", "The column of positive weights.")] = None,
    alpha: Annotated[str | None, _option("A", "The loss decays as z^-A.  [default: 1]")] = None,
    max_margin: Annotated[
        bool, typer.Option("--max-margin", help="The limit for exponential tails instead.")
    ] = False,
    digits: Annotated[int, _option("N", "Certify the direction to within 10^-N.")] = 15,
    positive: Annotated[
        str | None, _option("LABEL", "The positive class.  [default: the greater label]")
    ] = None,
    ignore: Annotated[list[str] | None, _option("COL", "Not a feature. Repeatable.")] = None,
    keep: Annotated[
        list[str] | None, _option("COL", "A feature, though it looks like an index. Repeatable.")
    ] = None,
    decimal: Annotated[str | None, _option("MARK", "The decimal mark, if in doubt.")] = None,
    encoding: Annotated[str, _option("NAME", "The file's text encoding.")] = "utf-8-sig",
    as_json: JsonFlag = False,
) -> None:
    """Compute the direction that gradient descent ends in, with a certified error bound.

    The data must be separable by a hyperplane through the origin.

    \b
    Example:
      tailproof direction data.csv --label class --weight w --alpha 2 --digits 50
    """
    from theory._directions import NotSeparableError, limit_direction
    from theory._io.examples import read_npz_examples, read_table_examples, two_classes

    if max_margin and alpha is not None:
        raise InputError("pass either --alpha or --max-margin, not both")
    exponent = "inf" if max_margin else "1" if alpha is None else alpha
    if data.suffix.lower() == ".npz":
        examples = read_npz_examples(data, label=label or "y", weight=weight, ignore=ignore or [])
    else:
        examples = read_table_examples(
            data,
            label=label or "label",
            weight=weight,
            ignore=ignore or [],
            keep=keep or [],
            decimal=decimal,
            encoding=encoding,
        )
    signs, negative, positive = two_classes(examples.labels, positive)
    try:
        found = limit_direction(
            examples.features, signs, weights=examples.weights, alpha=exponent, digits=digits
        )
    except NotSeparableError as error:
        raise InputError(error.message(_name_rows(error.rows, examples))) from None
    result = {
        "features": examples.names,
        "direction": found.decimals,
        "radius": f"{found.radius:e}",
        "positive": positive,
        "negative": negative,
        "alpha": None if float(exponent) == math.inf else exponent,
        "margin": found.margin,
        "rows": len(signs),
        "ignored": examples.ignored,
    }
    if as_json:
        emit(result)
    else:
        say(*_report(result, weighted=weight is not None))


def _name_rows(rows: tuple[int, ...], examples: "Examples") -> str:
    from theory._directions.separation import listed

    if examples.lines is None:
        return f"{listed('row', rows)} (from 0)"
    lines = listed("line", [examples.lines[row] for row in rows])
    return f"{listed('row', [row + 1 for row in rows])} ({lines} of the file)"


def _report(result: dict[str, Any], *, weighted: bool) -> list[str]:
    if result["alpha"] is None:
        kind = "Max-margin direction" + (" (weights do not change it)" if weighted else "")
    else:
        kind = f"Limit direction for alpha = {result['alpha']}, {'' if weighted else 'un'}weighted"
    names = [name if name.isprintable() else repr(name) for name in result["features"]]
    width = min(40, max(map(len, names)))
    coefficients = [
        f"  {name:<{width}}  {'' if value.startswith('-') else ' '}{value}"
        for name, value in zip(names, result["direction"], strict=True)
    ]
    return [
        f"{kind}, from {result['rows']} rows",
        f"Positive label: {result['positive']!r}; negative label: {result['negative']!r}",
        *([f"Left out: {', '.join(map(repr, result['ignored']))}"] if result["ignored"] else []),
        "\n".join(coefficients),
        f"Certified radius: {result['radius']}",
        f"Least margin: {result['margin']:.6g}",
    ]
