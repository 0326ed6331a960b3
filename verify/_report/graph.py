"""Lay out which statements use which: columns by depth, one drawing a connected group."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean

from verify._claims.dependencies import reachable
from verify._report.overview import Outcomes, statement_of

BOX_WIDTH, BOX_HEIGHT = 150, 26
_COLUMN, _ROW, _LABEL_LENGTH = 215, 38, 20


@dataclass(frozen=True)
class Box:
    id: str
    label: str
    x: float
    y: float


@dataclass(frozen=True)
class Drawing:
    boxes: list[Box]
    arrows: list[tuple[Box, Box]]
    width: float
    height: float


def drawings(outcomes: Outcomes) -> list[Drawing]:
    """Steps and repairs are folded into the statement that they sit below."""
    uses: dict[str, list[str]] = defaultdict(list)
    neighbours: dict[str, list[str]] = defaultdict(list)
    for key, outcome in outcomes.items():
        user = statement_of(key, outcomes)
        for used in (statement_of(other, outcomes) for other in outcome.claim.uses):
            # Folding can close a loop that the claims themselves do not have.
            if used not in uses[user] and user not in reachable([used], uses.__getitem__):
                uses[user].append(used)
                neighbours[user].append(used)
                neighbours[used].append(user)
    found: list[Drawing] = []
    drawn: set[str] = set()
    for key in outcomes:
        if neighbours[key] and key not in drawn:
            group = reachable([key], neighbours.__getitem__)
            drawn.update(group)
            found.append(_draw({member: uses[member] for member in group}))
    return found


def _draw(uses: dict[str, list[str]]) -> Drawing:
    columns: list[list[str]] = []
    left = dict(uses)
    while left:
        columns.append([key for key in left if not any(used in left for used in uses[key])])
        for key in columns[-1]:
            del left[key]
    rows = max(map(len, columns))
    boxes: dict[str, Box] = {}
    for index, column in enumerate(columns):
        column.sort(key=lambda key: fmean([boxes[used].y for used in uses[key]] or [0]))
        for row, key in enumerate(column):
            label = key.rpartition("/")[2]
            label = label if len(label) <= _LABEL_LENGTH else label[: _LABEL_LENGTH - 1] + "…"
            y = (row + 0.5) * rows / len(column) * _ROW - BOX_HEIGHT / 2
            boxes[key] = Box(key, label, 1 + index * _COLUMN, round(y, 1))
    arrows = []
    for key, direct in uses.items():
        implied = reachable(
            [further for used in direct for further in uses[used]], uses.__getitem__
        )
        arrows += [(boxes[used], boxes[key]) for used in direct if used not in implied]
    return Drawing(
        list(boxes.values()), arrows, (len(columns) - 1) * _COLUMN + BOX_WIDTH + 2, rows * _ROW
    )
