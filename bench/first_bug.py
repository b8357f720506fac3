"""The time to the first proved bug, for each `STRATEGY` or `STRATEGY+LAYER`.

A bug counts only if its seed alone does not show one. So on `identity`, a layer's bug needs that layer.
"""

from __future__ import annotations

import argparse
import json
import signal
import subprocess
import time
from pathlib import Path
from typing import Any

METHODS = "storm,diver,once4all,opfuzz,typefuzz,fusion,identity+canary,identity+options"


def first_bug(arguments: argparse.Namespace, method: str) -> str:
    strategy, _, layer = method.partition("+")
    program, folder = arguments.smtquake, str(Path(arguments.out) / method)
    solver = [f"--solver={name}" for name in arguments.solvers.split(",")]
    command = [program, "fuzz", *arguments.seeds, *solver, "--strategy", strategy, "--layer", layer or "none"]
    command += ["--time", arguments.time, "--jobs", "1", "--rng-seed", "1", "--no-reduce", "--json"]
    fuzz = subprocess.Popen([*command, "--out", folder], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    seen: set[str] = set()
    found: dict[str, Any] | None = None
    while found is None and fuzz.poll() is None:
        time.sleep(2)
        listed = subprocess.run([program, "bugs", folder, "--json"], capture_output=True, check=False)
        for bug in sorted(json.loads(listed.stdout or "[]"), key=lambda bug: bug["found_at"]):
            if found is None and bug["proved"] and bug["id"] not in seen:
                seen.add(bug["id"])
                alone = subprocess.run(
                    [program, "check", bug["seed"], *solver], capture_output=True, check=False
                )
                found = bug if alone.returncode == 0 else None
    fuzz.send_signal(signal.SIGINT)
    tests = json.loads(fuzz.communicate()[0])["tests"]
    outcome = f"{found['found_at']:.0f} s | {found['kind']} in {found['solver']}" if found else "none | "
    return f"| {method} | {outcome} | {tests} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", nargs="*", default=["crates/smtquake-files/seeds"])
    parser.add_argument("--smtquake", default="target/release/smtquake")
    parser.add_argument("--solvers", default="z3@4.8.7,cvc4")
    parser.add_argument("--methods", default=METHODS)
    parser.add_argument("--time", default="15m")
    parser.add_argument("--out", default="target/first-bug", help="must not hold earlier campaigns")
    arguments = parser.parse_args()
    print("| Method | First bug | Kind | Tests |\n|---|---|---|---|")
    for method in arguments.methods.split(","):
        print(first_bug(arguments, method), flush=True)


if __name__ == "__main__":
    main()
