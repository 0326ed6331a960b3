"""`tailproof check`: decide a file of claims, or both papers, and write the report."""

import json
import math
from pathlib import Path
from typing import Annotated

import typer

from theory._errors import InputError
from verify._cli.failures import internal_error_message
from verify._cli.output import (
    BAD_INPUT,
    INTERNAL_ERROR,
    JsonFlag,
    console,
    emit,
    finish,
    progress,
    say,
)
from verify._findings.verdicts import Verdict


def check(
    claims: Annotated[
        list[Path] | None,
        typer.Argument(
            help="Claim files, or folders of them. None: both papers.", show_default=False
        ),
    ] = None,
    out: Annotated[Path, typer.Option(help="Folder for the report.")] = Path("out/verify"),
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Only this claim, those below it and what they use."),
    ] = None,
    junit: Annotated[Path | None, typer.Option(help="Also write JUnit XML to this file.")] = None,
    timeout: Annotated[
        float | None, typer.Option(help="Seconds for each claim that states no timeout.")
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Claims checked at once. Default: one a core.")
    ] = None,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Search for every claim, ignoring stored certificates.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Check claim files and write report.html.

    Exits 0 only when every claim gets the verdict that it expects. Certificates that are
    already in the folder are offered to the kernel first, so a second run searches only for what
    changed.

    \b
    Example:
      tailproof check claims.toml --out report
      tailproof check --only wang/lemma-E.1
    """
    from theory._io.atomic import write_atomically
    from verify._claims.advising import with_advice
    from verify._claims.checking import check_claims
    from verify._claims.dependencies import select
    from verify._claims.loading import PAPERS, load_claims
    from verify._cli.verdicts import print_verdicts
    from verify._formats.store import (
        LEDGER_FILE,
        REPORT_FILE,
        earlier_certificates,
        write_certificates,
    )
    from verify._report.errata import render_errata
    from verify._report.page import render_page
    from verify._report.records import junit_xml, report_record
    from verify._runtime.isolation import available_cores

    if timeout is not None and not 0 < timeout < math.inf:
        raise InputError("--timeout must be a positive number of seconds")
    _refuse_to_overwrite(out, junit)
    chosen = load_claims(claims or PAPERS)
    if only:
        chosen = select(chosen, only)
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {out}: {error.strerror}") from None
    with progress("Checking", sum(c.statement is not None for c in chosen.values())) as advance:
        workers = jobs or available_cores()
        stored = [] if fresh else earlier_certificates(out)
        outcomes = check_claims(
            chosen, workers=workers, timeout=timeout, stored=stored, advance=advance
        )
    outcomes = with_advice(outcomes, workers=workers, timeout=timeout)

    record = report_record(outcomes)
    write_certificates(out, {key: o.finding for key, o in outcomes.items()}, file_name=LEDGER_FILE)
    write_atomically(out / REPORT_FILE, json.dumps(record, indent=1, ensure_ascii=False) + "\n")
    write_atomically(out / "report.html", render_page(outcomes))
    write_atomically(out / "errata.md", render_errata(outcomes))
    if junit:
        write_atomically(junit, junit_xml(outcomes))
    if as_json:
        emit(record)
    else:
        print_verdicts(outcomes)
        say(f"Report: {out / 'report.html'}")

    surprises = [outcome for outcome in outcomes.values() if not outcome.as_expected]
    mistakes = [f"Error: {o.claim.mistake}" for o in surprises if o.claim.mistake]
    failures = [
        internal_error_message(f"claim {o.claim.id!r}: {o.failure}") for o in surprises if o.failure
    ]
    if mistakes or failures:
        console(stderr=True).print("\n".join(mistakes + failures), soft_wrap=True)
        raise typer.Exit(INTERNAL_ERROR if failures else BAD_INPUT)
    if surprises:
        is_open = all(outcome.verdict == Verdict.UNDECIDED for outcome in surprises)
        finish(Verdict.UNDECIDED if is_open else Verdict.REFUTED)


def _refuse_to_overwrite(out: Path, junit: Path | None) -> None:
    from theory._io.overwriting import refuse_foreign_files

    marks = {
        "certificates.json": r'\A\{\s*"format": \d+,\s*"certificates"',
        "report.json": r'\A\{\s*"format": \d+,\s*"tailproof"',
        "report.html": "Written by tailproof",
        "errata.md": "Written by `tailproof check`",
    }
    refuse_foreign_files({out / name: mark for name, mark in marks.items()}, option="--out")
    if junit is None:
        return
    # In `--junit *.toml` the shell makes the first claim file the option's value.
    if junit.suffix.lower() == ".toml" or junit.resolve() in [(out / n).resolve() for n in marks]:
        raise InputError(f"--junit takes the XML file to write, such as junit.xml, not {junit}")
    refuse_foreign_files({junit: '<testsuite name="tailproof"'}, option="--junit")
