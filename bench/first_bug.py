"""The time to the first proved bug, for each `STRATEGY` or `STRATEGY+LAYER`.

A bug counts only if its seed alone does not show one, and its trigger is still proved after `reduce`.
So on `identity`, a layer's bug needs that layer.
"""

from __future__ import annotations

import argparse
import json
import math
import signal
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any

METHODS = "storm,diver,once4all,opfuzz,typefuzz,fusion,identity+canary,identity+options"
FOUND_NOTHING, FOUND_A_BUG = 0, 1


def counts(program: str, solver: list[str], bug: dict[str, Any], reduced: Path) -> bool:
    def status(*arguments: str) -> int:
        return subprocess.run([program, *arguments, *solver], capture_output=True, check=False).returncode

    if status("check", bug["seed"]) != FOUND_NOTHING:
        return False
    status("reduce", bug["file"], str(reduced), "--kind", bug["kind"], "--max-time", "20s")
    return status("check", str(reduced)) == FOUND_A_BUG


def first_bug(arguments: argparse.Namespace, method: str, rng_seed: int) -> dict[str, Any] | None:
    strategy, _, layer = method.partition("+")
    program, folder = arguments.smtquake, Path(arguments.out) / f"{method}-{rng_seed}"
    solver = [f"--solver={name}" for name in arguments.solvers.split(",")]
    command = [program, "fuzz", *arguments.seeds, *solver, "--strategy", strategy, "--layer", layer or "none"]
    command += ["--time", arguments.time, "--jobs", "1", "--rng-seed", str(rng_seed), "--no-reduce"]
    fuzz = subprocess.Popen([*command, "--out", folder], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    seen: set[str] = set()
    found: dict[str, Any] | None = None
    has_ended = False
    while found is None and not has_ended:
        time.sleep(1)
        has_ended = fuzz.poll() is not None
        listed = subprocess.run([program, "bugs", folder, "--json"], capture_output=True, check=False)
        for bug in sorted(json.loads(listed.stdout or "[]"), key=lambda bug: bug["found_at"]):
            is_wanted = bug["proved"] and not (arguments.without_crashes and bug["kind"] == "crash")
            if found is None and is_wanted and bug["id"] not in seen:
                seen.add(bug["id"])
                found = bug if counts(program, solver, bug, Path(f"{folder}.smt2")) else None
    fuzz.send_signal(signal.SIGINT)
    fuzz.wait()
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", nargs="*", default=["crates/smtquake-files/seeds"])
    parser.add_argument("--smtquake", default="target/release/smtquake")
    parser.add_argument("--solvers", default="z3@4.8.7,cvc4")
    parser.add_argument("--methods", default=METHODS)
    parser.add_argument("--time", default="15m")
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--without-crashes", action="store_true", help="wait for a wrong result")
    parser.add_argument("--out", default="target/first-bug", help="must not hold earlier campaigns")
    arguments = parser.parse_args()
    print("| Method | Median | Runs |\n|---|---|---|")
    for method in arguments.methods.split(","):
        bugs = [first_bug(arguments, method, rng_seed) for rng_seed in range(1, arguments.runs + 1)]
        median = statistics.median(bug["found_at"] if bug else math.inf for bug in bugs)
        runs = ", ".join(f"{bug['kind']} at {bug['found_at']:.1f} s" if bug else "none" for bug in bugs)
        print(f"| {method} | {median:.1f} s | {runs} |", flush=True)


if __name__ == "__main__":
    main()
