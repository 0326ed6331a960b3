"""`tailproof replay`: have the kernel check stored certificates again."""

from pathlib import Path
from typing import Annotated

import typer

from verify._cli.output import JsonFlag, emit, progress, say

_SECONDS_EACH = 120


def replay(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="A folder written with --out, or a file in it.")
    ],
    as_json: JsonFlag = False,
) -> None:
    """Re-check stored certificates, without search.

    Exits 1 if one fails, or if the folder's report has a verdict that none backs.

    \b
    Example:
      tailproof replay out/verify
    """
    from verify._claims.store import read_certificates, replay_certificates, unbacked_verdicts
    from verify._isolation import available_cores

    records = read_certificates(folder)
    unbacked = unbacked_verdicts(folder, records)
    with progress("Replaying", len(records)) as advance:
        problems = replay_certificates(
            records, workers=available_cores(), seconds=_SECONDS_EACH, advance=advance
        )
    failures = [(r["id"], problem) for r, problem in zip(records, problems, strict=True) if problem]
    accepted = len(records) - len(failures)
    failures += unbacked.items()
    if as_json:
        emit({"accepted": accepted, "failed": [{"id": k, "reason": why} for k, why in failures]})
    else:
        say(*(f"{key}: {problem}" for key, problem in failures))
        say(f"Certificates accepted: {accepted} of {len(records)}.")
    raise typer.Exit(1 if failures else 0)
