"""How many generated cases the solver that they were made for reads, for each strategy and layer.

Each row is one campaign of `--tests` cases with no reduction, so every stated expectation is also held
against the solver. Campaign folders stay in `--out`, for a look at each finding.
"""

from __future__ import annotations

import argparse
import json
import subprocess
from pathlib import Path
from typing import Any

STRATEGIES = "storm,diver,once4all,opfuzz,typefuzz,fusion,identity"
LAYERS = "none,canary,incremental,options"


def campaign(arguments: argparse.Namespace, solver: str, strategy: str, layer: str) -> dict[str, Any]:
    folder = Path(arguments.out) / f"{solver}-{strategy}-{layer}".replace("/", "_")
    command = [arguments.smtquake, "fuzz", *arguments.seeds, "--solver", solver, "--strategy", strategy]
    command += ["--layer", layer, "--tests", str(arguments.tests), "--timeout", arguments.timeout]
    command += ["--jobs", str(arguments.jobs), "--rng-seed", "1", "--no-reduce", "--verbose", "--json"]
    done = subprocess.run([*command, "--out", str(folder)], capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1):
        raise SystemExit(done.stderr)
    (folder / "log.txt").write_text(done.stderr)
    summary: dict[str, Any] = json.loads(done.stdout)
    return summary


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", nargs="*", help="default: the built-in seeds")
    parser.add_argument("--smtquake", default="target/release/smtquake")
    parser.add_argument("--solver", action="append", required=True)
    parser.add_argument("--strategies", default=STRATEGIES)
    parser.add_argument("--layers", default=LAYERS)
    parser.add_argument("--tests", type=int, default=2000)
    parser.add_argument("--timeout", default="300ms")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--out", default="target/acceptance")
    arguments = parser.parse_args()

    print("| Solver | Strategy | Layer | Cases | Read | With an expectation | Time-outs | Bugs |")
    print("|---|---|---|---|---|---|---|---|")
    for solver in arguments.solver:
        for strategy in arguments.strategies.split(","):
            for layer in arguments.layers.split(","):
                summary = campaign(arguments, solver, strategy, layer)
                tests = max(summary["tests"], 1)
                read, expected = 1 - summary["rejected"] / tests, summary["expected"] / tests
                cells = [solver, strategy, layer, tests, f"{read:.1%}", f"{expected:.0%}"]
                cells += [summary["timeouts"], len(summary["bugs"])]
                print("| " + " | ".join(map(str, cells)) + " |", flush=True)


if __name__ == "__main__":
    main()
