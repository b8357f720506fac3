"""How many generated cases the solver that they were made for reads, for each strategy and layer.

Every stated expectation is also held against the solver. For z3 and cvc5, `generate` writes the cases and one
process runs many, with `(reset)` between them. Options outlive a reset, so with those, and with other
solvers, a row is a campaign.
Cases and campaigns stay in `--out`, for a look at each contradiction.
"""

from __future__ import annotations

import argparse
import json
import re
import subprocess
from pathlib import Path
from typing import Any

STRATEGIES = "storm,diver,once4all,opfuzz,typefuzz,fusion,identity"
LAYERS = "none,canary,incremental,options"
BATCH = 100


def batches(
    arguments: argparse.Namespace, solver: list[str], flags: list[str], folder: Path
) -> dict[str, Any]:
    command = [arguments.smtquake, "generate", *flags, "--count", str(arguments.tests)]
    subprocess.run(command, capture_output=True, check=True)
    files = sorted(folder.glob("*.smt2"))
    summary: dict[str, Any] = {"tests": len(files), "rejected": 0, "expected": 0, "bugs": []}
    while files:
        texts = [file.read_text() for file in files[:BATCH]]
        script = "".join(f'(reset)\n{text}(echo "end of case")\n' for text in texts)
        command = ["timeout", "30", *solver]
        done = subprocess.run(command, input=script, capture_output=True, text=True, check=False)
        replies = re.split('"?end of case"?\n', done.stdout)[: len(texts)]
        # The last reply may be that of a case which hung or crashed.
        for file, text, reply in zip(files, texts, replies):
            expected = text.split("\n", 1)[0].split()[2:]
            answers = [line for line in reply.splitlines() if line in ("sat", "unsat", "unknown")]
            is_rejected = re.search(r'^(unsupported|\(error "(?!.*(canceled|timeout)))', reply, re.MULTILINE)
            summary["rejected"] += bool(is_rejected)
            summary["expected"] += expected[-1] != "unknown"
            # The time limit can cancel a `push`, and later answers are then about another script.
            if "(error" not in reply and any({*pair} == {"sat", "unsat"} for pair in zip(expected, answers)):
                summary["bugs"].append(file)
            if is_rejected or file in summary["bugs"]:
                file.with_suffix(".reply").write_text(reply)
        files = files[len(replies) :]
    return summary


def campaign(arguments: argparse.Namespace, flags: list[str], folder: Path) -> dict[str, Any]:
    command = [arguments.smtquake, "fuzz", *flags, "--tests", str(arguments.tests), "--jobs", "1"]
    command += ["--timeout", f"{arguments.milliseconds}ms", "--no-reduce", "--verbose", "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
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
    parser.add_argument("--milliseconds", type=int, default=200, help="for each check")
    parser.add_argument("--out", default="target/acceptance")
    arguments = parser.parse_args()
    listed = json.loads(subprocess.check_output([arguments.smtquake, "solvers", "--json"]))
    batch_flags = {
        "z3": f"-in -t:{arguments.milliseconds}",
        "cvc5": f"--incremental --strings-exp --fp-exp --tlimit-per={arguments.milliseconds}",
    }
    batched = [solver for solver in listed if solver["family"] in batch_flags]
    commands = {it["name"]: [it["program"], *batch_flags[it["family"]].split()] for it in batched}

    print("| Solver | Strategy | Layer | Cases | Read | With an expectation | Contradicted or bugs |")
    print("|---|---|---|---|---|---|---|")
    for solver in arguments.solver:
        for strategy in arguments.strategies.split(","):
            for layer in arguments.layers.split(","):
                folder = Path(arguments.out) / f"{solver}-{strategy}-{layer}".replace("/", "_")
                flags = [*arguments.seeds, "--solver", solver, "--strategy", strategy, "--layer", layer]
                flags += ["--rng-seed", "1", "--out", str(folder)]
                if solver in commands and layer != "options":
                    summary = batches(arguments, commands[solver], flags, folder)
                else:
                    summary = campaign(arguments, flags, folder)
                tests = max(summary["tests"], 1)
                read, expected = 1 - summary["rejected"] / tests, summary["expected"] / tests
                cells = [solver, strategy, layer, tests, f"{read:.1%}", f"{expected:.0%}"]
                cells.append(len(summary["bugs"]))
                print("| " + " | ".join(map(str, cells)) + " |", flush=True)


if __name__ == "__main__":
    main()
