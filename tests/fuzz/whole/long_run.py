"""`make fuzz` for whole proofs, in chunks that are saved as they finish. See docs/fuzzing.md."""

import argparse
import json
import sys
from collections import Counter
from itertools import count
from pathlib import Path

from tests.fuzz.whole import campaign
from tests.fuzz.whole.claims import TOPICS

_GROUPS = 40  # in one chunk


def _chunk(topic, seed, folder):
    path = folder / f"{seed} whole {topic}.json".replace(" ", "-")
    if not path.exists():
        path.with_suffix(".part").write_text(json.dumps(vars(campaign.run(topic, seed, _GROUPS))))
        path.with_suffix(".part").replace(path)
    return campaign.Tally(**json.loads(path.read_text()))


def _table(counts):
    verdicts = ("claims", "proved", "refuted", "undefined", "undecided")
    total = sum(counts.values(), Counter())
    rows = [["", *verdicts], ["---", *["---:"] * len(verdicts)]]
    for topic, own in (counts | {"all": total}).items():
        rows.append([topic, *(f"{own[verdict]:,}" for verdict in verdicts)])
    others = [f"{label}: {total[label]:,}" for label in sorted(total.keys() - set(verdicts))]
    return "\n".join([*(f"| {' | '.join(row)} |" for row in rows), "", *others])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("out/fuzz"), help="folder for the chunks")
    parser.add_argument("--seed", default="0", help="another seed gives other claims")
    parser.add_argument("--total", type=int, default=10_000, help="claims in all, at least")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    counts, failures = {topic: Counter() for topic in TOPICS}, 0
    for turn in count():
        if sum(own["claims"] for own in counts.values()) >= options.total:
            break
        for topic in TOPICS:
            tally = _chunk(topic, f"{options.seed} {turn}", options.out)
            counts[topic].update(tally.counts)
            failures += len(tally.failures)
            print(
                f"{topic}: {tally.counts['claims']} claims", *tally.failures, sep="\n", flush=True
            )
    print(f"\n{_table(counts)}\nfailures: {failures}")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
