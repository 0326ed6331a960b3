import io
import shutil

import numpy as np
import pytest
from PIL import Image

sync_api = pytest.importorskip("playwright.sync_api")
BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "chrome"])), None)
pytestmark = pytest.mark.skipif(BROWSER is None, reason="needs Chromium on PATH")

MARKUP = "</title><script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"
CLAIMS = f"""
title = "{MARKUP}"
[[claim]]
id = "book {MARKUP}"
cite = "{MARKUP}"
[[claim]]
id = "lemma"
title = "`{MARKUP}`"
claim = "sqrt(1 + x) >= 1 + x/4"
given = ["x >= 0"]
expect = "refuted"
consequence = "{MARKUP}"
[[claim]]
id = "lemma/repaired"
repairs = "lemma"
claim = "sqrt(1 + x) >= 1 + x/4"
given = ["0 <= x <= 8"]
[[claim]]
id = "theorem"
claim = "exp(x) > 0"
uses = ["lemma", "book {MARKUP}"]
"""


@pytest.fixture(scope="module")
def report(tailproof, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    (folder / "claims.toml").write_text(CLAIMS)
    assert tailproof("check", folder / "claims.toml", "--out", folder).returncode == 0
    return folder / "report.html"


@pytest.fixture(scope="module")
def browser():
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER)


@pytest.fixture
def page(browser, report):
    page = browser.new_page(offline=True)
    complaints = []
    page.on("pageerror", lambda error: complaints.append(error))
    page.on("request", lambda r: r.url.startswith(report.as_uri()) or complaints.append(r.url))
    page.goto(report.as_uri())
    yield page
    page.close()
    assert complaints == []


def shown(page):
    return page.locator(".claim:visible > summary .id").all_inner_texts()


def test_it_leads_with_the_theorems_and_what_they_rest_on(page):
    sections = page.eval_on_selector_all("main > section", "all => all.map(s => s.id)")
    assert sections == ["results", "errata", "graph", "unchecked", "claims"]
    results = page.locator("#results").text_content()
    assert all(word in results for word in ("theorem", "cited", "lemma/repaired"))
    assert "Witness" in page.locator("#errata").inner_text()
    assert page.locator("#graph rect").count() == 3


def test_filters(page):
    page.check("input[value=refuted]")
    assert shown(page) == ["lemma"]
    page.click(".count.last_step")
    assert shown(page) == ["theorem"]
    page.click(".count.proved")
    assert shown(page) == ["lemma/repaired"]
    page.fill("input[name=words]", "REPAIRED")
    assert shown(page) == ["lemma/repaired"]
    page.click("#results a:text-is('theorem')")
    assert "theorem" in shown(page)


def test_fractions_are_typeset(page):
    above, below = (part.bounding_box() for part in page.locator("#errata mfrac > *").all()[:2])
    assert above["y"] + above["height"] <= below["y"] + 1


def test_users_text_stays_text(page, report):
    assert page.evaluate("window.ran") is None
    assert MARKUP in page.locator("header").inner_text()
    assert page.locator("img").count() == 0
    assert "Consequence: \\</title\\>\\<script\\>" in report.with_name("errata.md").read_text()


def test_it_fits_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_a_radical_covers_a_fraction(browser, decided, displays):
    shown = (("claim", "sqrt(g^2/T) > 0"),)
    page = browser.new_page(device_scale_factor=2)
    page.set_content(displays(decided(("lemma", "refuted", {"shown": shown})))[2])
    page.evaluate("document.fonts.ready")
    root, fraction = (page.locator(f"#errata {tag}") for tag in ("msqrt", "mfrac"))
    picture = np.asarray(Image.open(io.BytesIO(root.screenshot())).convert("L"))
    sign = picture[:, : 2 * int(fraction.bounding_box()["x"] - root.bounding_box()["x"])]
    inked_rows = (sign < 160).any(axis=1).sum()
    assert inked_rows > 0.85 * 2 * fraction.bounding_box()["height"]
