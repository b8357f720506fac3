"""Runs `smtquake reduce` beside `ddsmt --strategy hybrid`, with the same triggers, command and flags.

The triggers come from campaigns: `smtquake fuzz --no-reduce --out DIR`. See docs/benchmark.md.
"""

import argparse
import contextlib
import ctypes
import hashlib
import json
import os
import re
import resource
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import geometric_mean

TOKEN = re.compile(r';[^\n]*|("(?:[^"]|"")*"|\|[^|]*\||[()]|[^\s();"|]+)')
CRASH_SITE = re.compile(r"Line: \d+|[\w./-]+\.(?:cpp|cc|h|c):\d+")
MODEL_COMPLAINT = re.compile(r"an invalid model was generated|ERRORS SATISFYING ASSERTIONS WITH MODEL")
MODEL_CHECKS = {"z3": "model_validate=true", "cvc": "--check-models"}
# Each tool gets this in front of the solver, so that one counter counts for both.
COUNTER = '#!/bin/sh\necho >> "$1"\nshift\nexec "$@"\n'
PR_SET_CHILD_SUBREAPER = 36
THEORIES = {
    "strings": r"\((str|re)\.",
    "sequences": r"\(seq\.",
    "bit-vectors": r"BitVec",
    "floats": r"\(fp\.|Float",
    "arrays": r"\(Array ",
    "datatypes": r"declare-datatype",
    "quantifiers": r"\((forall|exists) ",
    "integers": r"\bInt\b",
    "reals": r"\bReal\b",
}


@dataclass(frozen=True)
class Trigger:
    file: Path
    kind: str
    command: list[str]


@dataclass(frozen=True)
class Task:
    """How a user of ddSMT would keep the bug: a command, what to compare, and perhaps a second solver."""

    command: list[str]
    flags: list[str]
    reference: list[str] | None = None


@dataclass(frozen=True)
class Result:
    seconds: float
    cpu_seconds: float
    calls: int
    tokens: int
    finished: bool
    still_shows: bool


@dataclass(frozen=True)
class Cap:
    seconds: float
    calls: int


def count_tokens(file: Path) -> int:
    return sum(1 for token in TOKEN.findall(file.read_text(errors="replace")) if token)


def run_solver(command: list[str], file: Path, seconds: float) -> subprocess.CompletedProcess[str] | None:
    try:
        return subprocess.run(
            [*command, str(file)],
            capture_output=True,
            text=True,
            errors="replace",
            timeout=seconds,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return None


def match_flags(run: subprocess.CompletedProcess[str], pattern: re.Pattern[str]) -> list[str] | None:
    if found := pattern.search(run.stderr):
        return ["--ignore-out", "--match-err", found[0]]
    if found := pattern.search(run.stdout):
        return ["--ignore-err", "--match-out", found[0]]
    return None


def choose_task(trigger: Trigger, references: list[list[str]], seconds: float) -> Task | None:
    """None if the bug cannot be told from the solvers' output alone, in time."""
    command = trigger.command
    if trigger.kind == "invalid-model":
        checks = [flag for name, flag in MODEL_CHECKS.items() if name in Path(command[0]).name]
        command = [*command, *(flag for flag in checks if flag not in command)]
    run = run_solver(command, trigger.file, seconds)
    if run is None:
        return None
    if flags := match_flags(run, MODEL_COMPLAINT):
        return Task(command, flags)
    if trigger.kind == "crash":
        flags = match_flags(run, CRASH_SITE) or (["--ignore-output"] if run.returncode < 0 else None)
        return Task(command, flags) if flags else None
    for reference in references if run.returncode == 0 else []:
        other = run_solver(reference, trigger.file, seconds)
        answers = zip(run.stdout.split(), other.stdout.split()) if other and other.returncode == 0 else []
        if any({own, theirs} == {"sat", "unsat"} for own, theirs in answers):
            return Task(command, ["--ignore-err"], reference)
    return None


def still_shows(task: Task, original: Path, result: Path) -> bool:
    """Runs the result as a maintainer would, outside of both reducers."""
    for command in filter(None, [task.command, task.reference]):
        before, after = (run_solver(command, file, 20) for file in (original, result))
        if before is None or after is None or before.returncode != after.returncode:
            return False
        if task.reference and before.stdout != after.stdout:
            return False
        if len(task.flags) == 3 and task.flags[2] not in after.stdout + after.stderr:
            return False
    return True


def reap_children() -> float:
    """Waits for all our descendants, and returns the CPU seconds of every one so far."""
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(tool: list[str], trigger: Trigger, task: Task, out: Path, cap: Cap) -> Result:
    counter, log = out.with_name(f"{out.stem}.sh"), out.with_suffix(".calls")
    counter.write_text(COUNTER)
    counter.chmod(0o755)
    log.write_text("")
    out.unlink(missing_ok=True)
    counted = [str(counter), str(log)]
    cross_check = ["--cross-check", shlex.join([*counted, *task.reference])] if task.reference else []
    command = [*tool, *task.flags, *cross_check, str(trigger.file), str(out), *counted, *task.command]
    cpu_before, started = reap_children(), time.monotonic()
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True
    ) as run:
        while (
            run.poll() is None and time.monotonic() - started < cap.seconds and log.stat().st_size < cap.calls
        ):
            with contextlib.suppress(subprocess.TimeoutExpired):
                run.wait(0.2)
        seconds, finished = time.monotonic() - started, run.poll() == 0
        with contextlib.suppress(ProcessLookupError):
            os.killpg(run.pid, signal.SIGKILL)
    cpu_seconds = reap_children() - cpu_before
    # ddSMT writes nothing when it finds no smaller case.
    result = out if out.exists() else trigger.file
    shows = still_shows(task, trigger.file, result)
    return Result(seconds, cpu_seconds, log.stat().st_size, count_tokens(result), finished, shows)


def read_triggers(source: Path, smtquake: str, copies: Path) -> Iterator[Trigger]:
    if source.is_dir():
        listing = subprocess.run([smtquake, "bugs", str(source), "--json"], capture_output=True, check=False)
        bugs = json.loads(listing.stdout)
    else:
        bugs = [json.loads(line) for line in source.read_text().splitlines()]
    for bug in bugs:
        text = Path(bug.get("original") or bug["file"]).read_text()
        if bug["kind"].startswith("wrong"):
            # After unsat it is an error, and after sat it prints what no smaller case would print again.
            text = text.replace("(get-model)\n", "")
        file = copies / f"{hashlib.sha256(text.encode()).hexdigest()[:10]}.smt2"
        file.write_text(text)
        yield Trigger(file, bug["kind"], bug["command"])


Row = tuple[Trigger, Result, Result]


def ratio(rows: list[Row], figure: Callable[[Result], float]) -> str:
    means = [max(figure(ours), 1e-9) / max(figure(theirs), 1e-9) for _, ours, theirs in rows]
    return f"{geometric_mean(means):.3f}" if means else "-"


def summarize(rows: list[Row]) -> None:
    kinds = [trigger.kind for trigger, _, _ in rows]
    texts = [trigger.file.read_text(errors="replace") for trigger, _, _ in rows]
    large = sum(len(text) > 20_000 for text in texts)
    print(
        f"{len(rows)} triggers, {large} over 20 KB:",
        *(f"{kinds.count(kind)} {kind}" for kind in sorted(set(kinds))),
    )
    print(
        "theories:",
        *(name for name, mark in THEORIES.items() if any(re.search(mark, text) for text in texts)),
    )
    # A capped run of ddSMT counts as if it had ended there, but its unfinished result is not held against it.
    whole = [row for row in rows if row[2].finished]
    print("geometric mean of ours / ddSMT's:")
    print(
        f"  wall time {ratio(rows, lambda it: it.seconds)}  CPU time {ratio(rows, lambda it: it.cpu_seconds)}"
    )
    print(f"  solver calls {ratio(rows, lambda it: it.calls)}")
    print(f"  tokens {ratio(whole, lambda it: it.tokens)}, over the {len(whole)} that ddSMT finished")
    print(
        f"no larger: {sum(ours.tokens <= theirs.tokens for _, ours, theirs in whole)} of those {len(whole)}"
    )
    for name, results in [("ours", [row[1] for row in rows]), ("ddSMT", [row[2] for row in rows])]:
        finished, showing = sum(it.finished for it in results), sum(it.still_shows for it in results)
        print(f"{name}: {finished} finished, {showing} still show the bug")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sources", nargs="+", type=Path, help="campaign folders, or JSON lines of file, kind, command"
    )
    parser.add_argument(
        "--out", type=Path, required=True, help="for results; ddSMT's are reused by later runs"
    )
    parser.add_argument(
        "--reference",
        required=True,
        action="append",
        help="a solver that answers right, to cross-check wrong answers",
    )
    parser.add_argument("--smtquake", default="smtquake")
    parser.add_argument("--ddsmt", default="ddsmt")
    parser.add_argument("--jobs", default="1")
    parser.add_argument("--max-time", type=float, default=600, help="seconds for one reduction")
    parser.add_argument("--max-calls", type=int, default=20_000, help="solver calls for one reduction")
    parser.add_argument("--solver-limit", type=float, default=5, help="skip triggers that take more seconds")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    common = ["--strategy", "hybrid", "--jobs", arguments.jobs]
    cap = Cap(arguments.max_time, arguments.max_calls)
    # Orphans come to us, so that the CPU time of a capped run's workers is counted too.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    rows = []
    arguments.out.mkdir(parents=True, exist_ok=True)
    triggers = [
        it for source in arguments.sources for it in read_triggers(source, arguments.smtquake, arguments.out)
    ]
    for trigger in triggers:
        task = choose_task(trigger, [shlex.split(it) for it in arguments.reference], arguments.solver_limit)
        if task is None:
            print(
                f"skipped {trigger.file}: the solvers' output does not show its {trigger.kind}",
                file=sys.stderr,
            )
            continue
        key = hashlib.sha256(repr((task, common)).encode() + trigger.file.read_bytes()).hexdigest()[:10]
        folder = arguments.out.resolve() / key
        folder.mkdir(parents=True, exist_ok=True)
        saved = folder / "ddsmt.json"
        if not saved.exists():
            result = measure([arguments.ddsmt, *common], trigger, task, folder / "ddsmt.smt2", cap)
            saved.write_text(json.dumps(asdict(result)))
        theirs = Result(**json.loads(saved.read_text()))
        ours = measure([arguments.smtquake, "reduce", *common], trigger, task, folder / "ours.smt2", cap)
        rows.append((trigger, ours, theirs))
        print(
            f"{key} {trigger.kind:13} {trigger.file.stat().st_size:6} B",
            f"CPU seconds {ours.cpu_seconds:5.1f}/{theirs.cpu_seconds:<5.1f}",
            f"calls {ours.calls:4}/{theirs.calls:<5} tokens {ours.tokens:4}/{theirs.tokens:<4}",
            "" if theirs.finished else "ddSMT did not finish",
            flush=True,
        )
    if not rows:
        sys.exit("no trigger could be used")
    summarize(rows)


if __name__ == "__main__":
    main()
