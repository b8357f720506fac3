"""Plants six faults of different rarity in one stand-in for z3, and says which of them a campaign lists.

python3 bench/planted.py MINUTES [FLAGS OF fuzz…]
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

PROGRAM = os.environ.get("SMTQUAKE", "target/release/smtquake")
# A script with all the words of a row is called unsat. So all six have one kind, and the first
# has a wide form.
FAULTS = [
    ["(+ "],
    ["(mod "],
    ["(str.indexof "],
    ["(bvsrem "],
    ["(fp.sqrt "],
    ["(bvashr ", "(bvnand "],
]


def stand_in(log: Path) -> str:
    lines = ["#!/bin/sh", 'for file; do :; done; [ -f "$file" ] || exec z3 "$@"', 'script=$(cat "$file")']
    for number, words in enumerate(FAULTS):
        tests = " && ".join(f"case $script in *'{word}'*) ;; *) false ;; esac" for word in words)
        lines.append(f"{tests} && {{ echo {number} >> {log}; echo unsat; exit; }}")
    return "\n".join([*lines, 'exec z3 "$@"', ""])


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        solver, log = folder / "planted", folder / "log"
        solver.write_text(stand_in(log))
        solver.chmod(0o755)
        flags = [
            "--solver",
            str(solver),
            "--time",
            f"{float(sys.argv[1]) * 60}",
            "--out",
            str(folder / "out"),
        ]
        fuzzed = subprocess.run(
            [PROGRAM, "fuzz", "--json", *flags, *sys.argv[2:]], stdout=subprocess.PIPE, check=False
        )
        summary, runs = json.loads(fuzzed.stdout), log.read_text().split()
        listed: list[list[str]] = [[] for _ in range(len(FAULTS) + 1)]
        for bug in summary["bugs"]:
            text = Path(bug["file"]).read_text()
            causes = [number for number, words in enumerate(FAULTS) if all(word in text for word in words)]
            state = "" if bug["reduced"] else ", not reduced"
            listed[causes[0] if causes else -1].append(
                f"{bug['kind']} {bug['form']} at {bug['found_at']:.0f} s{state}"
            )
    for number, words in enumerate(FAULTS):
        entries = "; ".join(listed[number]) or "NOTHING"
        print(f"{''.join(words)}: in {runs.count(str(number))} runs; listed as {entries}")
    print(f"of z3 itself: {'; '.join(listed[-1]) or 'none'}")
    print(
        f"{len(summary['bugs'])} bugs in {summary['tests']} tests; {summary.get('queued', 0)} findings queued"
    )


if __name__ == "__main__":
    main()
