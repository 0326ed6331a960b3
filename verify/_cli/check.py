"""`tailproof check`: decide a file of claims, or both papers, and write the report."""

import json
import math
from pathlib import Path
from typing import Annotated

import typer

from theory._errors import InputError
from verify._cli.output import BAD_INPUT, JsonFlag, console, emit, finish, progress, say
from verify._kernel import Verdict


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
    as_json: JsonFlag = False,
) -> None:
    """Check claim files and write report.html.

    Exits 0 only when every claim gets the verdict that it expects.

    \b
    Example:
      tailproof check claims.toml --out report
      tailproof check --only wang/lemma-E.1
    """
    from theory._io.atomic import write_atomically
    from verify._claims.checking import check_claims
    from verify._claims.dependencies import select
    from verify._claims.loading import PAPERS, load_claims
    from verify._claims.store import LEDGER_FILE, REPORT_FILE, write_certificates
    from verify._cli.verdicts import print_verdicts
    from verify._isolation import available_cores
    from verify._report.errata import render_errata
    from verify._report.page import render_page
    from verify._report.records import junit_xml, report_record

    if timeout is not None and not 0 < timeout < math.inf:
        raise InputError("--timeout must be a positive number of seconds")
    chosen = load_claims(claims or PAPERS)
    if only:
        chosen = select(chosen, only)
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {out}: {error.strerror}") from None
    with progress("Checking", sum(c.statement is not None for c in chosen.values())) as advance:
        workers = jobs or available_cores()
        outcomes = check_claims(chosen, workers=workers, timeout=timeout, advance=advance)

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
    if mistakes := [outcome.claim.mistake for outcome in surprises if outcome.claim.mistake]:
        for mistake in mistakes:
            console(stderr=True).print(f"Error: {mistake}", soft_wrap=True)
        raise typer.Exit(BAD_INPUT)
    if surprises:
        is_open = all(outcome.verdict == Verdict.UNDECIDED for outcome in surprises)
        finish(Verdict.UNDECIDED if is_open else Verdict.REFUTED)
