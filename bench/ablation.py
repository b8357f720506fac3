"""What each part of the default mix buys. See docs/benchmark.md.

A few runs without one part vary more than most parts matter. So every part is left out of a third of 81
runs, and every two parts equally often. All runs then bear on each part, and no part's effect on another's.

Each finished run is kept under --out, so the same command goes on where it stopped.
"""

from __future__ import annotations

import argparse
import itertools
import math
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import mean

from fuzzers import Bench, Result

NAMES = [
    *("storm", "diver", "once4all", "opfuzz", "typefuzz", "fusion", "enumerate"),
    *("optimize", "rewrite", "horn", "interpolate"),
    *("canary", "negate", "incremental", "options", "scope", "skeletons"),
    *("scores", "favourites", "timeout-penalty", "retries", "resting", "skipping"),
]
# Each part, with the flags that leave it out.
PARTS = {
    **{name: ["--without", name] for name in NAMES},
    "self-checks": ["--self-check", "0"],
    "tier shares": ["--tier", "experimental"],
    "feedback": ["--feedback", "none"],
}
# Twice the standard error is about the 95% interval.
INTERVAL = 2


def design(seed: str) -> list[list[str]]:
    """The parts that each run leaves out: an orthogonal array, from the linear forms on four digits mod 3."""
    points = list(itertools.product(range(3), repeat=4))
    forms = [it for it in points if next(filter(None, it), 0) == 1]
    own = dict(zip(PARTS, random.Random(seed).sample(forms, len(PARTS)), strict=True))
    # A machine that slows down over the hours must not look like a part's effect.
    random.Random(seed).shuffle(points)
    return [
        [part for part, form in own.items() if sum(a * b for a, b in zip(form, point, strict=True)) % 3 == 1]
        for point in points
    ]


def effects(runs: list[list[str]], values: list[float]) -> tuple[dict[str, float], float]:
    """The mean with each part less that without it, and the margin of each such figure."""
    pairs = list(zip(runs, values, strict=True))
    gains = {
        part: mean(it for run, it in pairs if part not in run) - mean(it for run, it in pairs if part in run)
        for part in PARTS
    }
    with_all = mean(values) + sum(gains.values()) / 3
    squares = sum((it - with_all + sum(gains[part] for part in run)) ** 2 for run, it in pairs)
    variance = squares / (len(runs) - len(PARTS) - 1)
    return gains, INTERVAL * math.sqrt(variance * (3 + 3 / 2) / len(runs))


def first_triggers(summary: Result) -> dict[str, float]:
    """A bug's id is the same in every campaign once its trigger is reduced."""
    bugs = [it for it in summary["bugs"] if it["tier"] != "experimental" and (it["reduced"] or "site" in it)]
    return {it["id"]: it["found_at"] for it in bugs}


def measures(summaries: list[Result], seconds: float) -> dict[str, list[float]]:
    firsts = [first_triggers(it) for it in summaries]
    # A bug that one run alone lists may be another's duplicate.
    known = [bug for bug, count in Counter(bug for it in firsts for bug in it).items() if count > 1]
    all_measures = {
        f"bugs, of {len(known)} known": [float(len(it.keys() & known)) for it in firsts],
        # From each bug's first trigger to the run's end, so that an early bug counts for more.
        "bug-minutes": [sum(max(seconds - it.get(bug, seconds), 0) for bug in known) / 60 for it in firsts],
        "thousand edges": [(it["edges"] or 0) / 1000 for it in summaries],
    }
    return {name: values for name, values in all_measures.items() if any(values)}


class Ablation(Bench):
    def campaign(self, solver: str, number: int, left_out: list[str]) -> Result:
        flags = [flag for part in left_out for flag in PARTS[part]]
        words: list[object] = ["--solver", self.program(solver), "--rng-seed", number, *flags]
        return self.kept(f"{solver}/{number}", partial(self.ours, words, self.options.seconds, 1))

    def table(self) -> None:
        columns = {"Part": ["mean of all runs", "margin", *PARTS]}
        for solver in self.options.solvers:
            runs = design(solver)
            self.program(solver)
            with ThreadPoolExecutor(self.options.cores) as pool:
                summaries = list(pool.map(partial(self.campaign, solver), range(len(runs)), runs))
            for name, values in measures(summaries, self.options.seconds).items():
                gains, margin = effects(runs, values)
                cells = [f"**{it:+.1f}**" if abs(it) > margin else f"{it:+.1f}" for it in gains.values()]
                columns[f"{solver}: {name}"] = [f"{mean(values):.1f}", f"±{margin:.1f}", *cells]
        for row in [list(columns), ["---"] * len(columns), *zip(*columns.values(), strict=True)]:
            print(f"| {' | '.join(row)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--solvers", nargs="+", default=["z3@4.8.7", "z3@5.5.0+assertions"])
    parser.add_argument("--out", type=Path, default=Path("target/ablation"))
    parser.add_argument("--releases", type=Path, default=Path("target/fuzzers-releases"))
    parser.add_argument("--seconds", type=float, default=45)
    parser.add_argument("--cores", type=int, default=2)
    options = parser.parse_args()
    options.releases, out = options.releases.resolve(), options.out.resolve()
    Ablation(options, out, [], out).table()


if __name__ == "__main__":
    main()
