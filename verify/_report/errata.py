"""What stands and what is wrong, as Markdown to paste into a referee's report."""

import re
from collections.abc import Iterator
from itertools import groupby

from verify._report import entries, wording
from verify._report.opening import Opening
from verify._report.overview import Erratum, Overview
from verify._report.standing import Outcomes
from verify._report.text import counted, one_line, quoted, split_quoted
from verify._report.wording import Line


def render_errata(outcomes: Outcomes) -> str:
    overview = Overview(outcomes)
    opening = Opening(overview)
    blocks = [
        "# Errata",
        f"Written by `tailproof check`. {wording.run_words(overview)}",
        *_opening(overview, opening),
        "## Errors that matter" + (", in full" if opening.listed else ""),
        wording.severity_key(overview) or "None was found.",
        *_entries(overview, overview.serious),
        *_minor(overview),
        *_details(overview, opening),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _opening(overview: Overview, opening: Opening) -> Iterator[str]:
    for document in opening.documents:
        yield f"## {_prose(document.title)}"
        if document.note:
            yield f"Note: {_prose(document.note)}"
        if document.results:
            yield "What stands:"
        yield "\n".join(
            f"- {_standing(overview, result.key)} {_prose(opening.beside(result))}".rstrip()
            for result in document.results
        )
        if document.errors:
            yield "Errors that matter:"
        yield "\n".join(f"- {_tags(e)} {_prose(entries.heading(e))}" for e in document.errors)
    yield opening.left_out


def _standing(overview: Overview, key: str) -> str:
    return f"{_code(key)}: **{_prose(overview.standings[key].words)}**."


def _details(overview: Overview, opening: Opening) -> Iterator[str]:
    if opening.is_brief:
        yield "## What the results assume and rest on"
        for result in opening.results:
            yield _standing(overview, result.key)
            yield "\n".join(f"- {_line(line)}" for line in result.details)


def _minor(overview: Overview) -> Iterator[str]:
    if overview.minor:
        yield "## Slips and corners"
    for severity, errata in overview.minor.items():
        summary = f"{counted(len(errata), severity)}: {wording.SEVERITIES[severity]}"
        yield f"<details><summary>{summary}</summary>"
        yield from _entries(overview, errata)
        yield "</details>"


def _entries(overview: Overview, errata: list[Erratum]) -> Iterator[str]:
    has_titles = len(overview.documents) > 1
    for title, group in groupby(errata, lambda erratum: erratum.outcome.claim.document):
        if has_titles:
            yield f"### {_prose(title)}"
        for erratum in group:
            claim = erratum.outcome.claim
            level = "####" if has_titles else "###"
            yield f"{level} {_tags(erratum)} {_code(claim.id)} {_prose(claim.title)}".rstrip()
            yield "\n".join(f"- {_line(line)}" for line in entries.entry_lines(overview, erratum))


def _tags(erratum: Erratum) -> str:
    return f"**{', '.join([erratum.tag, *entries.cautions(erratum)])}:**"


def _line(line: Line) -> str:
    if line.are_formulas:
        return f"{_prose(line.label)}: {', '.join(map(_code, line.items))}"
    return f"{line.label}: {_prose(line.text)}"


def _code(text: str) -> str:
    return quoted(one_line(text)) if text.strip() else " "


def _prose(text: str) -> str:
    """Formulas stay code spans, and nothing else is read as markup."""
    # Two spans that touch would make a run of backticks, which closes neither.
    pieces = split_quoted(re.sub("`(?=`)", "` ", one_line(text)))
    return "".join(
        _code(piece) if is_quoted else re.sub(r"[\\`*_<>\[\]&#|~$]", r"\\\g<0>", piece)
        for piece, is_quoted in pieces
    )
