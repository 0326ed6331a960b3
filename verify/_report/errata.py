"""The errata alone, as Markdown to paste into a referee's report."""

import re

from verify._claims.model import Outcome
from verify._report import overview
from verify._report.overview import Outcomes


def render_errata(outcomes: Outcomes) -> str:
    found = overview.errata(outcomes)
    lines = [
        "# Errata",
        "",
        "Written by `tailproof check` from the claim files. Each entry is false as stated, by a",
        "witness that the kernel checked. A false step does not make its lemma false: see the",
        "consequence. `report.html` has every hypothesis and the evidence.",
    ]
    for document in dict.fromkeys(outcome.claim.document for outcome in found):
        lines += ["", f"## {_prose(document)}"]
        for outcome in found:
            if outcome.claim.document == document:
                lines += ["", *_entry(outcome, outcomes)]
    return "\n".join(lines) + "\n"


def _entry(outcome: Outcome, outcomes: Outcomes) -> list[str]:
    claim, witness = outcome.claim, outcome.finding.witness or {}
    repairs = overview.repairs(outcome, outcomes)
    items = {
        "Where": _prose(claim.source),
        "Says": _prose(claim.says),
        "Claim": ", ".join(
            _code(text) for label, text in claim.shown if label in ("claim", "loss")
        ),
        "Witness": ", ".join(_code(f"{name}: {value}") for name, value in witness.items()),
        "Repair": "; ".join(
            f"{_prose(r.claim.title or r.claim.id)} ({r.verdict})" for r in repairs
        ),
        "Consequence": _prose(claim.consequence),
    }
    heading = f"### {_code(claim.id)} {_prose(claim.title)}".rstrip()
    return [heading, "", *(f"- {label}: {text}" for label, text in items.items() if text)]


def _code(text: str) -> str:
    return "`" + " ".join(text.replace("`", "'").split()) + "`"


def _prose(text: str) -> str:
    """Formulas stay code spans, and nothing else is read as markup."""
    return "".join(
        _code(piece) if is_quoted else re.sub(r"[\\`*_<>\[\]&]", r"\\\g<0>", piece)
        for piece, is_quoted in overview.split_quoted(" ".join(text.split()))
    )
