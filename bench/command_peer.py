"""Runs any fuzzer that is a shell command, and judges the scripts that it writes. See docs/benchmark.md."""

from __future__ import annotations

import contextlib
import os
import shlex
import signal
import subprocess
import time
from pathlib import Path

import census

SOLVER_SECONDS = 1
# Python takes longer to start than smtfuzz to write a script, so each start forks for fifty of them.
SMTFUZZ = """
import os, sys
from smtfuzz.smtfuzz import main
for number in range(50):
    if not os.fork():
        sys.stdout = open(f"scripts/{number}.smt2", "w")
        sys.argv = ["smtfuzz", "--seed", str(int.from_bytes(os.urandom(4), "big")), "--cntsize", "20"]
        sys.argv += ["--strategy", ["noinc", "bool", "cnf", "ncnf", "CNFexp"][number % 5]]
        sys.exit(main())
    os.wait()
"""


def smtfuzz(programs: Path) -> str:
    return shlex.join([str(programs / "python"), "-c", SMTFUZZ])


def is_suspect(script: Path, solver: list[str], reference: list[str]) -> bool:
    own = census.outcome(solver, script, SOLVER_SECONDS)
    if own.crash is not None or own.has_bad_model:
        return True
    # The solver has checked its own models, so only an unsat needs a second opinion.
    if "unsat" not in own.answers:
        return False
    return census.first_opposite(own, census.outcome(reference, script, SOLVER_SECONDS)) is not None


def run_once(command: str, variables: dict[str, str], seconds: float, folder: Path) -> bool:
    """Whether it ended well, or ran until it was stopped."""
    with (folder / "peer.log").open("wb") as log:
        peer = subprocess.Popen(
            ["sh", "-c", command],
            cwd=folder,
            env={**os.environ, **variables},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    with contextlib.suppress(subprocess.TimeoutExpired):
        peer.wait(seconds)
    with contextlib.suppress(ProcessLookupError):
        os.killpg(peer.pid, signal.SIGKILL)
    return peer.wait() <= 0


def run(command: str, solvers: list[list[str]], seeds: Path, seconds: float, folder: Path) -> int:
    """Fuzzes on one core, and returns how many scripts were judged. Triggers go to `folder`/bugs."""
    for name in ("scripts", "bugs"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    solver, reference = solvers
    variables = {"SOLVER": shlex.join(solver), "REFERENCE": shlex.join(reference), "SEEDS": str(seeds)}
    judged, end = 0, time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        ended_well = run_once(command, variables, left, folder)
        scripts = sorted((folder / "scripts").rglob("*.smt2"))
        # A peer that cannot run must not count as one that found nothing.
        if not (ended_well or scripts or judged or any((folder / "bugs").iterdir())):
            raise RuntimeError(f"{command} failed: {(folder / 'peer.log').read_text(errors='replace')}")
        for script in scripts:
            if time.monotonic() < end:
                judged += 1
                if is_suspect(script, solver, reference):
                    script.rename(folder / "bugs" / f"script-{judged}.smt2")
            script.unlink(missing_ok=True)
    return judged
