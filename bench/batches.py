"""What enumeration and batches bring: checks a second, agreement with fresh processes, and bugs.

See docs/benchmark.md. Each finished run is kept under --out, so the same command goes on where it stopped.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import select
import shutil
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from unittest.mock import patch

import peers
from fuzzers import LOGICS, SMTQUAKE, TIERS, Bench, Result, causes, spread

MARK = "smtquake-part"
SEPARATOR = f'(echo "{MARK}")'
# What a campaign gives one part of a batch.
PART_SECONDS = 0.05
ROWS = {
    "enumerate": ["--strategy", "enumerate"],
    "enumerate, bit-vectors": ["--strategy", "enumerate", "--logic", "QF_BV"],
    "enumerate, strings": ["--strategy", "enumerate", "--logic", "QF_SLIA", "--theory", "strings"],
    "rewrite": ["--strategy", "rewrite"],
    "rewrite, strings": ["--strategy", "rewrite", "--logic", "QF_SLIA", "--theory", "strings"],
    "default mix": [],
}


@dataclass
class Batch:
    """One recorded call, as far as the solver got in it."""

    arguments: list[str]
    head: str
    parts: list[str]
    outputs: list[str]


def recorded(folder: Path) -> Iterator[Batch]:
    for file in sorted(folder.glob("*.smt2")):
        facts, text = file.read_text().split("\n", 1)
        head, *parts = text.split(SEPARATOR)
        outputs = file.with_suffix(".out").read_text(errors="replace").split(MARK)[1:]
        if count := min(len(parts) - 1, len(outputs)):
            yield Batch(json.loads(facts[1:])["arguments"], head, parts[:count], outputs[:count])


def answer(output: str) -> str:
    found = re.search(r"^(sat|unsat)$", output, re.MULTILINE)
    return found[1] if found else ""


def replay(z3: str, batches: list[Batch], scratch: Path) -> float:
    """The seconds of a bare solver on them. It starts anew only after a hang, or for other options."""
    seconds = 0.0
    while batches:
        options = re.findall(r"set-option.*", batches[0].head)
        alike = 1
        while alike < len(batches) and re.findall(r"set-option.*", batches[alike].head) == options:
            alike += 1
        script = scratch / "bare.smt2"
        script.write_text("".join(SEPARATOR.join([it.head, *it.parts, "(reset)"]) for it in batches[:alike]))
        output, started = b"", time.monotonic()
        with subprocess.Popen([z3, script], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as solver:
            assert solver.stdout
            while select.select([solver.stdout], [], [], PART_SECONDS if output else 1)[0]:
                if not (more := os.read(solver.stdout.fileno(), 1 << 20)):
                    break
                output += more
                time.sleep(0.001)
            solver.kill()
        seconds += time.monotonic() - started
        marks = max(1, output.count(MARK.encode()))
        while batches and marks > len(batches[0].parts):
            marks -= len(batches.pop(0).parts) + 1
        if marks and batches:
            first = batches.pop(0)
            rest = Batch(first.arguments, first.head, first.parts[marks:], first.outputs[marks:])
            batches[:0] = [rest] if rest.parts else []
    return seconds


class Batches(Bench):
    def recording(self, words: list[object], seconds: float, folder: Path) -> Result:
        with patch.dict(os.environ, SMTQUAKE_RECORD=str(folder / "calls")):
            return self.ours(words, seconds, 1, folder)

    def beside_bare(self, words: list[object], z3: str, folder: Path) -> Result:
        summary = self.recording([*words, "--solver", z3, "--no-reduce"], self.options.seconds, folder)
        batches = list(recorded(folder / "calls"))
        parts = sum(len(it.parts) for it in batches)
        bare_rate = parts / replay(z3, batches, folder)
        shutil.rmtree(folder / "calls")
        return {**summary, "bare_rate": bare_rate}

    def rates(self) -> None:
        z3, seconds = self.program(self.options.newest), self.options.seconds

        def peer(tool: str, logic: Path, seconds: float) -> float:
            measure = partial(self.peer_rate, tool, z3, [logic], seconds)
            return float(self.kept(f"peer-rates/{tool}-{logic.name}-{seconds}", measure)["rate"])

        heats = [(tool, logic) for tool in peers.TOOLS for logic in self.logics]
        tool, logic = max(heats, key=lambda heat: peer(heat[0], heat[1], seconds / 6))
        fastest = peer(tool, logic, seconds)
        print(f"\nThe fastest peer is {tool} on {logic.name}, with {fastest:.1f} calls a second.\n")
        print("| A second | Checks | `simplify` | Goals | Times the peer | Bare solver | Share of that |")
        print("|---|---|---|---|---|---|---|")
        for name, words in ROWS.items():
            result = self.kept(f"rates/{name}", partial(self.beside_bare, list[object](words), z3))
            kinds = ["checks", "simplified", "goals"]
            rates = [result["batched"][f"distinct_{kind}"] / result["seconds"] for kind in kinds]
            cells = [f"{it:.0f}" for it in [*rates, sum(rates) / fastest, result["bare_rate"]]]
            print(f"| {name} | {' | '.join(cells)} | {sum(rates) / result['bare_rate']:.0%} |", flush=True)

    def jobs(self) -> None:
        words: list[object] = ["--solver", self.program(self.options.newest), "--no-reduce"]
        print(
            "\n| Jobs | Tests a second | Answers a second | Time-outs, % of solver time |\n|---|---|---|---|"
        )
        for jobs in (1, 2):
            runs = [
                self.kept(
                    f"jobs/{jobs}/{run}",
                    partial(self.ours, [*words, "--rng-seed", run], 2 * self.options.seconds, jobs),
                )
                for run in range(self.options.runs)
            ]
            cells = [
                [it["tests"] / it["seconds"] for it in runs],
                [it["checks"] / it["seconds"] for it in runs],
                [100 * it["timeout_seconds"] / it["solver_seconds"] for it in runs],
            ]
            print(f"| {jobs} | {' | '.join(map(spread, cells))} |", flush=True)

    def asked_afresh(self, program: str, count: int, folder: Path) -> Result:
        """Lists each opposite answer, to be looked up among the campaign's findings."""
        words: list[object] = ["--solver", program, "--strategy", "enumerate", "--layer", "none"]
        checks: list[tuple[Batch, str, str]] = []
        while len(checks) < count:
            shutil.rmtree(folder / "calls", ignore_errors=True)
            summary = self.recording([*words, "--no-reduce"], self.options.seconds, folder)
            for batch in recorded(folder / "calls"):
                said = zip(batch.parts, map(answer, batch.outputs), strict=True)
                checks += [(batch, part, word) for part, word in said if word]
        outcomes, opposite, script = Counter[str](), [], folder / "part.smt2"
        for batch, part, word in checks[:count]:
            script.write_text(batch.head + part)
            command = ["timeout", "1", program, *batch.arguments, str(script)]
            fresh = answer(subprocess.run(command, capture_output=True, text=True, check=False).stdout)
            outcomes["the same" if fresh == word else "opposite" if fresh else "no answer"] += 1
            opposite += [{"script": batch.head + part, "in_batch": word}] if fresh and fresh != word else []
        shutil.rmtree(folder / "calls")
        return {"outcomes": outcomes, "opposite": opposite, "bugs": summary["bugs"]}

    def agreement(self) -> None:
        program = self.program(self.options.agreeing)
        measure = partial(self.asked_afresh, program, self.options.checks)
        result = self.kept(f"agreement/{self.options.agreeing}", measure)
        print(f"\nAsked again in a fresh process of {self.options.agreeing}: {result['outcomes']}")
        for opposite in result["opposite"]:
            print(f"\nIn a batch, {opposite['in_batch']}:\n{opposite['script']}")

    def arms(self) -> dict[str, list[str]]:
        without = [SMTQUAKE, "fuzz", "--without", "enumerate", "--without", "rewrite"]
        return {"with": [SMTQUAKE, "fuzz"], "without": without}

    def campaign(self, target: str, run: int, arm: str) -> Result:
        words = ["--solver", self.program(target), "--rng-seed", str(run), "--jobs", "1", "--json"]

        def measure(folder: Path) -> Result:
            limits = ["--time", f"{60 * self.options.minutes}s", "--out", str(folder / "campaign")]
            environment = {**os.environ, "SMTQUAKE_HOME": str(self.out / "none")}
            command = [*self.arms()[arm], *words, *limits]
            return dict(json.loads(subprocess.run(command, capture_output=True, env=environment).stdout))

        return self.kept(f"campaigns/{target}/{run}/{arm}", measure)

    def campaigns(self) -> None:
        """The arms run at the same time, so that a busy machine slows both alike."""
        for run in range(self.options.runs):
            for target in self.options.targets:
                self.program(target)
                with ThreadPoolExecutor(len(self.arms())) as pool:
                    list(pool.map(partial(self.campaign, target, run), self.arms()))

    def counted(self, target: str, run: int, arm: str, folder: Path) -> Result:
        bugs = [it for it in self.campaign(target, run, arm)["bugs"] if it["tier"] != "experimental"]
        steps = [it for it in bugs if it["kind"] == "invalid-proof"]
        found = causes(self.distinct([it for it in bugs if it not in steps], target, folder), TIERS[:2])
        by_proofs = [it for it in bugs if {"proofs", "false-step"} & set(it["layers"])]
        counts = {"listed": bugs, "census": found, "false_steps": steps, "by_proofs": by_proofs}
        return {name: len(it) for name, it in counts.items()}

    def count(self, target: str, run: int, arm: str) -> Result:
        return self.kept(f"counts/{target}/{run}/{arm}", partial(self.counted, target, run, arm))

    def bugs(self) -> None:
        targets, runs = self.options.targets, range(self.options.runs)
        print(f"\n| Bugs outside the experimental tier | {' | '.join(targets)} | Sum |")
        print(f"|---|{'---|' * (len(targets) + 1)}")
        for count in ("listed", "census"):
            for arm in self.arms():
                counts = [[self.count(it, run, arm)[count] for run in runs] for it in targets]
                cells = [*counts, [sum(run) for run in zip(*counts, strict=True)]]
                print(f"| {count}, {arm} | {' | '.join(map(spread, cells))} |", flush=True)


def main() -> None:
    parts = ["rates", "jobs", "agreement", "campaigns", "bugs"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=Path, help="for the peers: a folder of LOGIC/sat and LOGIC/unsat")
    parser.add_argument("--out", type=Path, default=Path("target/batches"))
    parser.add_argument("--releases", type=Path, default=Path("target/fuzzers-releases"))
    parser.add_argument("--parts", nargs="+", default=parts, choices=parts)
    parser.add_argument("--newest", default="z3@5.5.0")
    parser.add_argument("--agreeing", default="z3@5.5.0")
    parser.add_argument("--targets", nargs="+", default=["z3@4.8.7", "z3@4.8.14", "cvc5@1.0.3"])
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--checks", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    options.releases, out = options.releases.resolve(), options.out.resolve()
    logics = [folder for name in LOGICS if (folder := options.seeds.resolve() / name).is_dir()]
    bench, cores = Batches(options, out, logics, peers.install(out / "peers")), os.sched_getaffinity(0)
    for part in options.parts:
        os.sched_setaffinity(0, sorted(cores)[: 1 if part == "rates" else None])
        getattr(bench, part)()


if __name__ == "__main__":
    main()
