import pytest

from verify._claims.dependencies import link, repairs_of
from verify._claims.model import Claim, Outcome
from verify._cli.verdicts import print_verdicts
from verify._findings import Finding
from verify._findings.verdicts import Verdict
from verify._report.errata import render_errata
from verify._report.page import render_page


@pytest.fixture
def decided():
    """Outcomes with no search, from rows of an id, a verdict and the claim's keys."""

    def outcomes(*rows):
        claims = link({key: Claim(key, document="Draft", **keys) for key, _, keys in rows})
        repairs = repairs_of(claims)
        found = {}
        for key, verdict, _ in rows:
            finding = Finding(Verdict(verdict), f"The finding on {key}.")
            found[key] = Outcome(claims[key], finding, 0.0, (), tuple(repairs[key]))
        return found

    return outcomes


@pytest.fixture
def displays(capsys):
    """What the terminal, the errata and the page say."""

    def shown(outcomes):
        print_verdicts(outcomes)
        terminal = " ".join(capsys.readouterr().out.split())
        return terminal, render_errata(outcomes), render_page(outcomes)

    return shown
