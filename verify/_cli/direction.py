"""`tailproof direction`: the certified limit direction of a data file."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from theory._errors import InputError
from verify._cli.output import JsonFlag, emit, say

if TYPE_CHECKING:
    from theory._directions import NotSeparableError
    from theory._io.examples import Examples

_MOST_NAMED = 12  # rows or labels in one sentence


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


def _flag(name: str, text: str) -> Any:
    return typer.Option(name, help=text)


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
        str | None, _option("LABEL", "This class against the rest.  [default: the greater of two]")
    ] = None,
    ignore: Annotated[list[str] | None, _option("COL", "Not a feature. Repeatable.")] = None,
    keep: Annotated[
        list[str] | None, _option("COL", "A feature, though it looks like an index. Repeatable.")
    ] = None,
    decimal: Annotated[str | None, _option("MARK", "The decimal mark, if in doubt.")] = None,
    encoding: Annotated[str, _option("NAME", "The file's text encoding.")] = "utf-8-sig",
    feature: Annotated[
        list[str] | None, _option("COL", "Use only the columns named so. Repeatable.")
    ] = None,
    categorical: Annotated[
        list[str] | None, _option("COL", "One 0/1 feature for each of its values. Repeatable.")
    ] = None,
    drop_incomplete: Annotated[
        bool, _flag("--drop-incomplete", "Leave out the rows that have a gap, such as NA or ?.")
    ] = False,
    intercept: Annotated[bool, _flag("--intercept", "Add a feature that is always 1.")] = False,
    no_header: Annotated[
        bool, _flag("--no-header", "The first row is data. Columns go by numbers from 1.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Compute the direction that gradient descent ends in, with a certified error bound.

    The data must be separable by a hyperplane, which passes through the origin unless you pass
    --intercept. Columns with text or gaps are all reported at once, with the options they need.

    \b
    Example:
      tailproof direction data.csv --label class --weight w --alpha 2 --digits 50
    """
    from theory._directions import NotSeparableError, limit_direction
    from theory._io.examples import Choices, read_npz_examples, read_table_examples

    if max_margin and alpha is not None:
        raise InputError("pass either --alpha or --max-margin, not both")
    exponent = "inf" if max_margin else "1" if alpha is None else alpha
    choices = Choices(
        label=label,
        weight=weight,
        positive=positive,
        feature=feature or (),
        ignore=ignore or (),
        keep=keep or (),
        categorical=categorical or (),
        drop_incomplete=drop_incomplete,
        header=not no_header,
        decimal=decimal,
        encoding=encoding,
    )
    read = read_npz_examples if data.suffix.lower() == ".npz" else read_table_examples
    try:
        examples = read(data, choices)
        if intercept:
            examples = examples.with_intercept()
        signs, positive, negatives = examples.classes
        try:
            found = limit_direction(
                examples.features, signs, weights=examples.weights, alpha=exponent, digits=digits
            )
        except NotSeparableError as error:
            raise InputError(_not_separable(error, examples, intercept=intercept)) from None
    except MemoryError:
        raise InputError(
            f"there is not enough memory for {data}. Allow about 1 GB for 5,000,000 numbers, or "
            "use fewer rows, columns or digits"
        ) from None
    result = {
        "features": examples.names,
        "direction": found.decimals,
        "radius": f"{found.radius:e}",
        "positive": positive,
        "negative": ", ".join(negatives),
        "alpha": None if float(exponent) == math.inf else exponent,
        "margin": found.margin,
        "rows": len(signs),
        "dropped": examples.dropped,
        "ignored": examples.ignored,
    }
    if as_json:
        emit(result)
    else:
        say(*_report(result, negatives, weighted=weight is not None))


def _not_separable(error: "NotSeparableError", examples: "Examples", *, intercept: bool) -> str:
    """The rows to blame, how far from separable the data is, and what can be done."""
    from theory._directions.overlap import rows_in_the_way

    finding = error.finding(_name_rows(error.rows, examples))
    features, signs = examples.features.astype(float, copy=False), examples.classes.signs
    wrong = rows_in_the_way(features, signs).tolist()
    if not intercept and not wrong:
        return (
            f"{finding}.\nThe boundary passes through the origin. "
            "With an intercept the data is separable: pass --intercept"
        )
    lines = [f"{finding}.", *([] if intercept else ["An intercept does not help."])]
    if len(wrong) > _MOST_NAMED:
        lines.append(
            f"A logistic regression misclassifies {len(wrong):,} of the {len(signs):,} rows "
            f"({100 * len(wrong) / len(signs):.2g}%)."
        )
    elif wrong:
        lines.append(f"A boundary with an intercept fits all but {_name_rows(wrong, examples)}.")
    lines.append(
        "A limit direction needs separable data. To fit a classifier to this data with the same "
        "loss, use theory.PolyTailClassifier in Python."
    )
    if len(examples.classes.negatives) > 1:
        lines.append("Another class may be separable from the rest: change --positive.")
    return "\n".join(lines)


def _name_rows(indices: Sequence[int], examples: "Examples") -> str:
    from theory._directions.separation import listed

    rows = listed("row", examples.rows[list(indices)].tolist())
    if examples.lines is None:
        return f"{rows} (from 0)"
    if examples.lines[-1] == examples.rows[-1]:
        return rows
    return f"{rows} ({listed('line', examples.lines[list(indices)].tolist())} of the file)"


def _report(result: dict[str, Any], negatives: list[str], *, weighted: bool) -> list[str]:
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
    dropped = f" ({result['dropped']} dropped for gaps)" if result["dropped"] else ""
    rest = ", ".join(map(repr, negatives[:_MOST_NAMED]))
    rest += ", ..." if len(negatives) > _MOST_NAMED else ""
    plural = "s" if len(negatives) > 1 else ""
    return [
        f"{kind}, from {result['rows']} rows{dropped}",
        f"Positive label: {result['positive']!r}; negative label{plural}: {rest}",
        *([f"Left out: {', '.join(map(repr, result['ignored']))}"] if result["ignored"] else []),
        "\n".join(coefficients),
        f"Certified radius: {result['radius']}",
        f"Least margin: {result['margin']:.6g}",
    ]
