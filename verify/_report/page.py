"""One HTML file that needs no network."""

import base64
from importlib.metadata import version
from itertools import groupby

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from verify._findings import Cell, Figure
from verify._report import graph, overview
from verify._report.mathml import typeset
from verify._report.overview import Outcomes


def render_page(outcomes: Outcomes) -> str:
    anchors = {key: f"claim-{position}" for position, key in enumerate(outcomes, 1)}

    def link(key: str) -> Markup:
        if key not in anchors:
            return escape(key)
        return Markup('<a class="id" href="#{}">{}</a>').format(anchors[key], key)

    def quoted(text: str) -> Markup:
        if text in anchors:
            return link(text)
        return Markup("<code>{}</code>").format(text) if text.startswith("--") else typeset(text)

    def prose(value: Cell) -> Markup:
        """What stands in backticks is a claim's id or a formula; the rest is plain text."""
        pieces = overview.split_quoted(f"{value:.6g}" if isinstance(value, float) else str(value))
        return Markup().join(quoted(piece) if is_quoted else piece for piece, is_quoted in pieces)

    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"link": link, "prose": prose, "typeset": typeset, "uri": _data_uri}
    environment.globals |= {"overview": overview, "graph": graph, "grouped": _grouped}
    return environment.get_template("report.html").render(
        outcomes=outcomes,
        anchors=anchors,
        documents=list(dict.fromkeys(outcome.claim.document for outcome in outcomes.values())),
        version=version("tailproof"),
    )


def _grouped(shown: tuple[tuple[str, str], ...]) -> list[tuple[str, list[str]]]:
    return [(label, [text for _, text in run]) for label, run in groupby(shown, lambda s: s[0])]


def _data_uri(figure: Figure) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(figure.svg.encode()).decode()
