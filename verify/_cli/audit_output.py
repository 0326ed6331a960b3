"""An audit as JSON, as text for the terminal, and as certificates."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from verify._audit.audit import LossAudit
from verify._cli.output import STYLES
from verify._findings import Finding
from verify._findings.verdicts import Verdict

_ANSWERS = {True: "yes", False: "no", None: "unknown"}
_LABELS = {"vanishes": "tends to 0", "tail_class": "in a tail class"}


def certificates(audit: LossAudit) -> dict[str, Finding]:
    repaired = audit.repair.audit.findings() if audit.repair else {}
    return audit.findings() | {f"repaired/{key}": found for key, found in repaired.items()}


def _plain(value: Any) -> Any:
    """Without the backticks that mark formulas for the report."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return value.replace("`", "") if isinstance(value, str) else value


def _finding(found: Finding) -> dict[str, Any]:
    facts = {key.replace(" ", "_"): value for key, value in found.evidence.facts.items()}
    return {"verdict": found.verdict, "summary": found.summary, "witness": found.witness, **facts}


def as_json(audit: LossAudit) -> dict[str, Any]:
    repair = audit.repair and {
        "constants": [asdict(change) for change in audit.repair.constants],
        **as_json(audit.repair.audit),
    }
    fields = {
        "formula": audit.formula,
        "given": audit.given,
        "properties": {key: _finding(found) for key, found in audit.properties.items()},
        "smooth": _finding(audit.smooth),
        "smoothness": audit.smoothness,
        "tail": asdict(audit.tail),
        "tail_function": _finding(audit.tail_function),
        "tail_class": _finding(audit.tail_class),
        "weights": asdict(audit.weights),
        "theorems": {key: asdict(theorem) for key, theorem in audit.theorems.items()},
        "repair": repair,
    }
    return _plain(fields)


def _rows(audit: LossAudit) -> Iterator[tuple[str, str | Text, str]]:
    said: set[str] = set()
    for key, found in audit.findings().items():
        note = "" if found.verdict is Verdict.PROVED else found.summary
        if found.verdict is Verdict.UNDECIDED and note in said:
            note = "As above."
        said.add(note)
        if found.verdict is Verdict.PROVED:
            note = {"smooth": _smoothness(audit), "tail_class": found.summary}.get(key, "")
        label = _LABELS.get(key, key.replace("_", " "))
        yield label, Text(found.verdict, STYLES[found.verdict]), note
    tail = audit.tail
    notes = [f"alpha = {tail.alpha}." * bool(tail.alpha)]
    if tail.leading_term not in (None, "0"):
        notes.append(f"For large z it behaves as {tail.leading_term}.")
    yield "tail", tail.kind or "unknown", " ".join(notes).strip()
    yield "weights survive", _ANSWERS[audit.weights.survive], audit.weights.reason
    for key, theorem in audit.theorems.items():
        answer = {True: "applies", False: "does not apply", None: "unknown"}[theorem.applies]
        yield key, answer, theorem.reason


def _smoothness(audit: LossAudit) -> str:
    if audit.smoothness is None:
        return "There is a best constant, but no enclosure of it was proved."
    low, high = audit.smoothness
    return f"The best constant is {high if low == high else f'between {low} and {high}'}."


def as_text(audit: LossAudit, *, title: str = "Loss") -> Iterator[RenderableType]:
    yield f"{title}: {audit.formula}"
    if audit.given:
        yield f"Given: {', '.join(audit.given)}"
    table = Table(box=None, show_header=False, pad_edge=False)
    table.add_column(no_wrap=True)
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for label, answer, note in _rows(audit):
        table.add_row(label, answer, Text(_plain(note)))
    yield from ("", table)
    if audit.repair:
        yield ""
        for change in audit.repair.constants:
            yield (
                f"Repair: left of z = {change.join}, replace f(z) by c1*f(c2*z) + c3 with "
                f"c1 = {change.factor}, c2 = {change.scale}, c3 = {change.offset}."
            )
        yield from as_text(audit.repair.audit, title="Repaired")
    elif audit.joins and audit.properties["differentiable"].verdict is Verdict.REFUTED:
        yield from ("", "No repair: no positive rescaling of the left parts was found that fits.")
