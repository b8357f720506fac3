"""smtquake beside opfuzz, typefuzz and yinyang: tests a second, and distinct bugs. See docs/benchmark.md.

Each finished run is kept under --out, so that the same command takes up where it stopped.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import census
import peers

SMTQUAKE = os.path.abspath(os.environ.get("SMTQUAKE", "target/release/smtquake"))
# Those that all three peers read.
LOGICS = ["LIA", "LRA", "NRA", "QF_LIA", "QF_LRA", "QF_NRA", "QF_S", "QF_SLIA"]
OURS = {
    "smtquake": [],
    "no-canary": ["--without", "canary"],
    "no-skeletons": ["--without", "skeletons"],
    "uniform": ["--uniform"],
}
Result = dict[str, Any]


def smtquake(*words: object, home: Path) -> Any:  # noqa: ANN401
    environment = {**os.environ, "SMTQUAKE_HOME": str(home)}
    run = subprocess.run(
        [SMTQUAKE, *map(str, words), "--json"], capture_output=True, env=environment, check=False
    )
    if run.returncode > 1:
        raise RuntimeError(run.stderr.decode())
    return json.loads(run.stdout)


def version_key(version: str) -> list[int]:
    return [int(number) for number in version.split(".")]


def spread(values: list[float], digits: int = 0) -> str:
    return f"{statistics.median(values):.{digits}f} ({min(values):.{digits}f}-{max(values):.{digits}f})"


@dataclass
class Bench:
    options: argparse.Namespace
    out: Path
    logics: list[Path]
    peer_programs: Path

    def kept(self, name: str, measure: Callable[[Path], Result]) -> Result:
        folder = self.out / name
        record = folder / "result.json"
        if not record.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            record.write_text(json.dumps(measure(folder)))
        result: Result = json.loads(record.read_text())
        return result

    def program(self, release: str) -> str:
        """PyPI has no program for cvc5 1.0.3, so that one is Debian's."""
        if release == "cvc5@1.0.3":
            found = [it for it in smtquake("solvers", home=self.out / "none") if it["name"] == "cvc5"]
            assert found and found[0]["version"] == "1.0.3", "cvc5 1.0.3 must be on PATH"
            return str(found[0]["program"])
        return str(smtquake("solvers", "install", release, home=self.options.releases)[0]["program"])

    def later(self, release: str) -> list[tuple[str, str]]:
        family, version = release.split("@")
        # Earlier bindings of cvc5 cannot run a file.
        least = max(version_key(version), [1, 0, 9])
        versions = smtquake("solvers", "available", family, home=self.options.releases)
        return [(it, self.program(f"{family}@{it}")) for it in versions if version_key(it) > least]

    def ours(self, words: list[object], seconds: float, jobs: int, folder: Path) -> Result:
        """It sees no other release, as it would on a maintainer's machine."""
        limits = ["--time", seconds, "--jobs", jobs, "--out", folder / "campaign"]
        summary: Result = smtquake("fuzz", *words, *limits, home=self.out / "none")
        return {**summary, "rate": summary["tests"] / summary["seconds"]}

    def peer_rate(self, tool: str, z3: str, logics: list[Path], seconds: float, folder: Path) -> Result:
        """Two of them insist on a second solver. It is z3 again, and each call counts as a test."""
        effort = peers.run(self.peer_programs / tool, [z3, z3], logics, seconds, folder)
        return {"rate": effort.calls / max(effort.seconds, 1)}

    def bare_rate(self, z3: str, seconds: float, folder: Path) -> Result:
        """Cases are made beforehand, nothing is judged, and a time-out costs a tenth of a second."""
        cases = ["--count", 5000, "--rng-seed", 1, "--solver", z3, "--out", self.out / "cases"]
        self.kept("cases", lambda _: smtquake("generate", *self.logics, *cases, home=self.out / "none"))
        files = sorted((self.out / "cases").glob("*.smt2"), key=lambda file: hash((file, folder)))
        started, tests = time.monotonic(), 0
        while time.monotonic() - started < seconds:
            with contextlib.suppress(subprocess.TimeoutExpired):
                subprocess.run([z3, files[tests % len(files)]], capture_output=True, timeout=0.1)
            tests += 1
        return {"rate": tests / (time.monotonic() - started)}

    def rates(self) -> None:
        z3, seconds = self.program(self.options.targets[0]), self.options.rate_seconds

        def row(name: str, measure: Callable[[Path], Result]) -> None:
            rates = [self.kept(f"rates/{name}/{run}", measure)["rate"] for run in range(self.options.runs)]
            print(f"| {name} | {spread(rates)} |", flush=True)

        def heat(pair: tuple[str, Path]) -> float:
            measure = partial(self.peer_rate, pair[0], z3, [pair[1]], seconds / 5)
            return float(self.kept(f"rates/heats/{pair[0]}-{pair[1].name}", measure)["rate"])

        print(f"\n| Tests a second on {self.options.targets[0]}, one core | |\n|---|---|")
        fastest, logic = max(((tool, logic) for tool in peers.TOOLS for logic in self.logics), key=heat)
        row(f"{fastest} on {logic.name}", partial(self.peer_rate, fastest, z3, [logic], seconds))
        for tool in peers.TOOLS:
            row(f"{tool} on all", partial(self.peer_rate, tool, z3, self.logics, seconds))
        if "smtquake" in self.options.tools:
            for name, logics in ((logic.name, [logic]), ("all", self.logics)):
                words = [*logics, "--solver", z3, "--no-reduce"]
                row(f"smtquake on {name}", partial(self.ours, words, seconds, 1))
            row("a bare loop on all", partial(self.bare_rate, z3, seconds))

    def triggers(self, tool: str, target: str, folder: Path) -> Result:
        """Each as the solver's command, then the file."""
        program, seconds, cores = self.program(target), 60 * self.options.minutes, self.options.cores
        if tool in OURS:
            summary = self.ours([*self.logics, "--solver", program, *OURS[tool]], seconds, cores, folder)
            return {**summary, "triggers": [[*bug["command"], bug["file"]] for bug in summary["bugs"]]}
        flags = ["--strings-exp", "--incremental"] if target.startswith("cvc5") else []
        command = [program, *flags, *census.model_check(program)]
        solvers = [" ".join(command), self.program("z3@latest")]
        run = partial(peers.run, self.peer_programs / tool, solvers, self.logics, seconds)
        with ThreadPoolExecutor(cores) as pool:
            list(pool.map(run, [folder / str(core) for core in range(cores)]))
        return {"triggers": [[*command, str(file)] for file in sorted(folder.glob("*/bugs/*.smt2"))]}

    def distinct(self, tool: str, target: str, run: int, folder: Path) -> Result:
        triggers = self.kept(f"runs/{target}/{tool}/{run}", partial(self.triggers, tool, target))["triggers"]
        later = self.kept(f"later/{target}", lambda _: {"releases": self.later(target)})["releases"]
        bugs = [census.identify(trigger[:-1], Path(trigger[-1]), later) for trigger in triggers]
        return {"bugs": sorted({bug for bug in bugs if bug}), "triggers": bugs}

    def bugs(self) -> None:
        targets, runs = self.options.targets, range(self.options.runs)
        print(f"\n| Distinct bugs | {' | '.join(targets)} | Sum |\n|---|{'---|' * (len(targets) + 1)}")
        for tool in self.options.tools:

            def found(target: str, run: int, tool: str = tool) -> list[str]:
                measure = partial(self.distinct, tool, target, run)
                return list(self.kept(f"counts/{target}/{tool}/{run}", measure)["bugs"])

            bugs = [[found(target, run) for run in runs] for target in targets]
            for label, count in ((tool, len), (f"{tool}, signals as one", census.count_cautiously)):
                counts = [[float(count(run)) for run in target] for target in bugs]
                cells = [*counts, [sum(run) for run in zip(*counts, strict=True)]]
                print(f"| {label} | {' | '.join(map(spread, cells))} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=Path, help="a folder of LOGIC/sat and LOGIC/unsat")
    parser.add_argument("--out", type=Path, default=Path("target/fuzzers"))
    parser.add_argument("--releases", type=Path, default=Path("target/fuzzers-releases"))
    parser.add_argument("--parts", nargs="+", default=["rates", "bugs"], choices=["rates", "bugs"])
    parser.add_argument("--targets", nargs="+", default=["z3@4.8.7", "z3@4.8.14", "cvc5@1.0.3"])
    parser.add_argument("--tools", nargs="+", default=[*peers.TOOLS, *OURS], choices=[*peers.TOOLS, *OURS])
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--rate-seconds", type=float, default=120)
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    options.releases, out = options.releases.resolve(), options.out.resolve()
    logics = [folder for name in LOGICS if (folder := options.seeds.resolve() / name).is_dir()]
    bench = Bench(options, out, logics, peers.install(out / "peers"))
    cores = sorted(os.sched_getaffinity(0))
    for name, part, count in (("rates", bench.rates, 1), ("bugs", bench.bugs, options.cores)):
        if name in options.parts:
            os.sched_setaffinity(0, cores[:count])
            part()


if __name__ == "__main__":
    main()
