"""`compare` beside a plain loop, and the pull-request job on an unchanged solver. See docs/benchmark.md."""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path
from typing import Any

SMTQUAKE = os.path.abspath(os.environ.get("SMTQUAKE", "target/release/smtquake"))
DECIDED = ("sat", "unsat")


def program(release: str) -> str:
    command = [SMTQUAKE, "solvers", "install", release, "--json"]
    return str(json.loads(subprocess.run(command, capture_output=True, check=True).stdout)[0]["program"])


def plain_answer(solver: str, file: str, seconds: int) -> str:
    run = subprocess.run(["prlimit", f"--cpu={seconds}", solver, file], capture_output=True, check=False)
    found = re.search(rb"^(sat|unsat|unknown)$", run.stdout, re.MULTILINE)
    return found[1].decode() if found else "none"


def change(answers: list[str]) -> list[str]:
    words = [it if it in DECIDED else "none" for it in answers]
    return words if words[0] != words[1] else []


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.out = options, options.out.resolve()
        self.files = sorted(str(it) for it in options.corpus.rglob("*.smt2"))

    def compare(
        self, name: str, corpus: Path, old: str, new: str, limit: int, *flags: str
    ) -> tuple[Any, float, int]:
        """Its results, its seconds, and its peak memory in megabytes."""
        shutil.rmtree(self.out / name, ignore_errors=True)
        self.out.mkdir(parents=True, exist_ok=True)
        solvers = ["--solver", f"old={old}", "--solver", f"new={new}", "--timeout", f"{limit}s"]
        command = [SMTQUAKE, "compare", str(corpus), *solvers, "--jobs", "2", "--out", str(self.out / name)]
        started, peak = time.monotonic(), 0
        with subprocess.Popen([*command, "--quiet", *flags], stdout=subprocess.DEVNULL) as run:
            while run.poll() is None:
                found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{run.pid}/status").read_text())
                peak = int(found[1]) >> 10 if found else peak
                time.sleep(0.02)
        return json.loads((self.out / name / "results.json").read_text()), time.monotonic() - started, peak

    def loop(self) -> None:
        """With no variations, the only extra runs are the repeats of suspects, whose time is taken off."""
        old, new, started = self.options.old, self.options.new, time.monotonic()
        solvers = [program(old), program(new)]
        plain = {
            file: [plain_answer(it, file, self.options.seconds) for it in solvers] for file in self.files
        }
        loop_seconds = time.monotonic() - started
        results, seconds, _ = self.compare(
            "loop", self.options.corpus, old, new, self.options.seconds, "--variations", "0"
        )
        repeats = (
            sum(run["seconds"] for it in results["files"] for runs in it["runs"] for run in runs[1:]) / 2
        )
        print(f"plain loop {loop_seconds:.0f} s; compare {seconds:.0f} s, of which repeats {repeats:.0f} s:")
        print(f"  {(seconds - repeats) / loop_seconds:.2f} of the loop's time; {results['classes']}")

        print(f"the loop sees {sum(bool(change(it)) for it in plain.values())} changed answers")
        differing = [
            it["file"]
            for it in results["files"]
            if change(it["checks"][0]["answers"]) != change(plain[it["file"]])
        ]
        self.with_more_time(differing)

    def with_more_time(self, files: list[str]) -> None:
        """A run that ends near the time limit falls on either side of it by chance."""
        old, new, seconds = self.options.old, self.options.new, 5 * self.options.seconds
        for file in files:
            plain = [plain_answer(program(it), file, seconds) for it in (old, new)]
            results, _, _ = self.compare("more-time", Path(file), old, new, seconds, "--variations", "0")
            ours = results["files"][0]["checks"][0]["answers"]
            print(f"  they differ on {file}; with {seconds} s the loop has {plain}, and compare {ours}")

    def itself(self) -> None:
        for run in range(3):
            results, _, _ = self.compare(
                f"itself{run}", self.options.corpus, self.options.new, self.options.new, self.options.seconds
            )
            print(f"{self.options.new} against itself: {results['classes']}", flush=True)

    def memory(self) -> None:
        (many := self.out / "many").mkdir(parents=True, exist_ok=True)
        for number in range(10_000):
            script = f"(set-logic QF_BV)(declare-const x (_ BitVec 16))(assert (bvugt x (_ bv{number} 16)))"
            (many / f"query-{number}.smt2").write_text(script + "(check-sat)")
        _, seconds, peak = self.compare(
            "memory", many, self.options.old, self.options.new, self.options.seconds
        )
        print(f"10,000 files: {seconds:.0f} s and {peak} MB")

    def pull_request(self) -> None:
        """The base is a copy, as a second build of the same source would be."""
        shutil.rmtree(folder := self.out / "pull-request", ignore_errors=True)
        folder.mkdir(parents=True)
        base = shutil.copy(solver := program(self.options.old), folder)
        for run in range(10):
            flags = [
                "--time",
                self.options.job_time,
                "--jobs",
                "1",
                "--out",
                str(folder / str(run)),
                "--json",
            ]
            command = [SMTQUAKE, "fuzz", "--solver", solver, "--base", str(base), *flags]
            job = subprocess.run(command, capture_output=True, check=False)
            print(
                f"exit status {job.returncode}, with {len(json.loads(job.stdout)['bugs'])} bugs", flush=True
            )


def main() -> None:
    parts = ["loop", "itself", "memory", "pull_request"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder of files with one check each")
    parser.add_argument("--out", type=Path, default=Path("target/compare"))
    parser.add_argument("--parts", nargs="+", default=parts, choices=parts)
    parser.add_argument("--old", default="z3@4.8.7")
    parser.add_argument("--new", default="z3@5.5.0")
    parser.add_argument("--seconds", type=int, default=1)
    parser.add_argument("--job-time", default="30s")
    bench = Bench(parser.parse_args())
    for part in bench.options.parts:
        getattr(bench, part)()


if __name__ == "__main__":
    main()
