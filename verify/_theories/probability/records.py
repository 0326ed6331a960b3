"""A claim about finite probability and its certificate, as they are stored."""

from typing import Literal

from msgspec import field

from verify._kernel.step import Record

Inequality = Literal["Chebyshev", "Markov", "Cantelli", "Hoeffding", "Chernoff"]


class Statement(Record, frozen=True):
    """`outcomes` gives each outcome's probability, and `samples` each sample's size."""

    claim: str
    outcomes: dict[str, str]
    samples: dict[str, str]
    given: tuple[str, ...] = ()
    integer: tuple[str, ...] = ()


class Comparison(Record, frozen=True):
    """Its left side minus its right is a multiple of X - threshold, by a factor of this sign."""

    threshold: str
    factor: Literal["positive", "negative"]


class TailBound(Record, frozen=True):
    """An inequality for the probability that X is at the threshold or beyond it, on one side.

    Chebyshev's may also cover the other side, from an `opposite` threshold on.
    """

    inequality: Inequality
    threshold: str
    side: Literal["upper", "lower"]
    weight: str
    opposite: str | None = None


class Partition(Record, frozen=True):
    """How the events without a closed form are all about one statistic, X.

    `statistic` gives each count's rational coefficient in X, and the `thresholds` rise. Each of
    the `comparisons` in those events, and each link of the claim in `bounds`, is under its text.
    """

    statistic: dict[str, str]
    thresholds: tuple[str, ...]
    comparisons: dict[str, Comparison]
    bounds: dict[str, tuple[TailBound, ...]] = field(default_factory=dict)


class ExactPrefix(Record, frozen=True):
    """The values of an integer from `start` to before `stop`, which are taken one at a time.

    The hypotheses allow no smaller value and, if the prefix `is_everything`, no larger one.
    """

    variable: str
    start: int
    stop: int
    is_everything: bool = False
    # By the value, where a sample is still too large to sum.
    partitions: dict[str, Partition] = field(default_factory=dict)


class Certificate(Record, frozen=True):
    """A proof has a `point` that meets the hypotheses. A refutation has a `witness` instead."""

    point: dict[str, str] | None = None
    prefix: ExactPrefix | None = None
    partition: Partition | None = None
    witness: dict[str, str] | None = None
