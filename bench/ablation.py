"""What each part of the default mix buys: a campaign without it, beside one with all. See docs/benchmark.md.

Each finished run is kept under --out, so the same command goes on where it stopped.
"""

from __future__ import annotations

import argparse
import statistics
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from fuzzers import Bench, Result, spread

PARTS = [
    *("storm", "diver", "once4all", "opfuzz", "typefuzz", "fusion", "enumerate"),
    *("optimize", "rewrite", "horn", "interpolate"),
    *("canary", "incremental", "options", "scope", "skeletons"),
]
ARMS = {
    "nothing": [],
    **{name: ["--without", name] for name in PARTS},
    "self-checks": ["--self-check", "0"],
    "tier-shares": ["--tier", "experimental"],
    "feedback": ["--feedback", "none"],
    "learning": ["--uniform"],
}


def first_triggers(summary: Result) -> dict[str, float]:
    """A bug's id is the same in every campaign once its trigger is reduced."""
    bugs = [it for it in summary["bugs"] if it["tier"] != "experimental" and (it["reduced"] or "site" in it)]
    return {it["id"]: it["found_at"] for it in bugs}


class Ablation(Bench):
    def campaign(self, arm: str, run: int) -> Result:
        solver, seconds = self.options.solver, 60 * self.options.minutes
        words: list[object] = ["--solver", self.program(solver), "--rng-seed", run, *ARMS[arm]]
        return self.kept(f"{solver}/{arm}/{run}", partial(self.ours, words, seconds, 1))

    def table(self) -> None:
        arms, runs, seconds = self.options.arms, range(self.options.runs), 60 * self.options.minutes
        self.program(self.options.solver)
        with ThreadPoolExecutor(self.options.cores) as pool:
            started = {(arm, run): pool.submit(self.campaign, arm, run) for run in runs for arm in arms}
        results = {key: it.result() for key, it in started.items()}
        # A bug that one run alone lists may be another's duplicate.
        seen = Counter(bug for it in results.values() for bug in first_triggers(it))
        known = [bug for bug, count in seen.items() if count > 1]
        print(f"{len(known)} bugs are known. One that a run misses counts as found at its end.\n")
        print("| Left out | Known bugs found | Mean seconds to each | Edges |\n|---|---|---|---|")
        for arm in arms:
            firsts = [first_triggers(results[arm, run]) for run in runs]
            found = [float(len(it.keys() & known)) for it in firsts]
            waits = [statistics.mean([it.get(bug, seconds) for bug in known] or [seconds]) for it in firsts]
            edges = [results[arm, run]["edges"] for run in runs]
            print(f"| {arm} | {spread(found)} | {spread(waits, 1)} | {spread(edges) if all(edges) else ''} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--solver", default="z3@4.8.7", help="edges need an instrumented build")
    parser.add_argument("--arms", nargs="+", default=list(ARMS), choices=list(ARMS))
    parser.add_argument("--out", type=Path, default=Path("target/ablation"))
    parser.add_argument("--releases", type=Path, default=Path("target/fuzzers-releases"))
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    options.releases, out = options.releases.resolve(), options.out.resolve()
    Ablation(options, out, [], out).table()


if __name__ == "__main__":
    main()
