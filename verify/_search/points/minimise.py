"""Local minimisation of a merit whose only interesting level is zero.

Library minimisers stop at an absolute tolerance and stumble at the wall around the hypotheses.
These stop as soon as the merit cannot fall by a useful fraction of itself, so they give up after a
few steps on a minimum that is plainly positive and follow one near zero down to the last bit.
"""

from collections.abc import Callable, Sequence

_GOLDEN = 0.381966
_USEFUL = 1e-4
_WALL = 1e8
_EXPANSIONS = 7
_STEPS = 90

Sample = tuple[float, float]


def along_line(merit: Callable[[float], float], start: float, step: float) -> Sample:
    """The offset and merit of a local minimum near offset 0, where the merit is `start`."""
    near, best = (step, merit(step)), (0.0, start)
    if near[1] < start:
        near, best = best, near
    for _ in range(_EXPANSIONS):
        offset = best[0] + 2 * (best[0] - near[0])
        far = (offset, merit(offset))
        if far[1] >= best[1]:
            return _narrow(merit, *sorted([near, best, far]))
        near, best = best, far
    return best


def _narrow(merit: Callable[[float], float], low: Sample, best: Sample, high: Sample) -> Sample:
    seen, trust_parabola = [low, best, high], True
    for _ in range(_STEPS):
        below, above = best[0] - low[0], high[0] - best[0]
        if min(below, above) <= 0 or below + above < 1e-15 or best[1] == 0:
            break
        # What a convex merit could still gain, judged from each neighbour on this side of a wall.
        gains = [
            (neighbour[1] - best[1]) * ratio
            for neighbour, ratio in ((low, above / below), (high, below / above))
            if neighbour[1] < _WALL * max(best[1], 1e-4)
        ]
        if max(gains, default=best[1]) < _USEFUL * best[1]:
            break
        seen = sorted(seen, key=lambda sample: sample[1])[:3]
        offset = _vertex(*seen) if trust_parabola else None
        was_parabolic = offset is not None and low[0] < offset < high[0] and offset != best[0]
        if offset is None or not was_parabolic:
            offset = best[0] + _GOLDEN * (above if above > below else -below)
        seen.append(new := (offset, merit(offset)))
        trust_parabola = not was_parabolic or new[1] < best[1] / 2
        if new[1] < best[1]:
            low, best, high = (low, new, best) if offset < best[0] else (best, new, high)
        else:
            low, high = (new, high) if offset < best[0] else (low, new)
    return best


def _vertex(a: Sample, b: Sample, c: Sample) -> float | None:
    p, q = (a[0] - b[0]) * (a[1] - c[1]), (a[0] - c[0]) * (a[1] - b[1])
    return a[0] - ((a[0] - b[0]) * p - (a[0] - c[0]) * q) / (2 * (p - q)) if p != q else None


def powell(
    merit: Callable[[Sequence[float]], float], point: Sequence[float], value: float, sweeps: int
) -> tuple[Sequence[float], float]:
    """Powell's conjugate directions, which follow the narrow valley of a nearly tight claim."""
    count = len(point)
    directions = [[0.3 * (i == j) for j in range(count)] for i in range(count)]

    def descend(direction: list[float]) -> float:
        nonlocal point, value
        origin, before = point, value

        def moved(offset: float) -> list[float]:
            return [x + offset * d for x, d in zip(origin, direction, strict=True)]

        offset, value = along_line(lambda offset: merit(moved(offset)), value, 1.0)
        point = moved(offset)
        direction[:] = [d * min(4, max(0.1, abs(offset))) for d in direction]
        return before - value

    for _ in range(sweeps if count else 0):
        origin, before = point, value
        gains = [descend(direction) for direction in directions]
        if value == 0 or before - value <= 10 * _USEFUL * before:
            break
        if count > 1:
            del directions[gains.index(max(gains))]
            directions.append([x - y for x, y in zip(point, origin, strict=True)])
            descend(directions[-1])
    return point, value
