"""smtquake beside other fuzzers: tests a second, and distinct bugs. See docs/benchmark.md.

Each finished run is kept under --out, so that the same command takes up where it stopped.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import shlex
import shutil
import statistics
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import census
import command_peer
import edge_counter
import peers

SMTQUAKE = os.path.abspath(os.environ.get("SMTQUAKE", "target/release/smtquake"))
# Those that all three peers read.
LOGICS = ["LIA", "LRA", "NRA", "QF_LIA", "QF_LRA", "QF_NRA", "QF_S", "QF_SLIA"]
TARGETS = ["z3@4.8.14", "z3@5.5.0", "z3@5.5.0+assertions", "cvc5@1.4.2"]
# With its built-in seeds, as the peers that are generators have none, and with the seeds of the others.
OURS = ["smtquake", "smtquake-on-seeds"]
# What the census counts, but smtquake does not take for a bug.
UNCONFIRMED = "unconfirmed"
TIERS = ["supported", "option", "experimental", UNCONFIRMED]
# Of the triggers that look alike before reduction, this many of the smallest are reduced.
REDUCED_OF_ALIKE = 3
Result = dict[str, Any]


def smtquake(*words: object, home: Path, may_refuse: bool = False) -> Any:  # noqa: ANN401
    environment = {**os.environ, "SMTQUAKE_HOME": str(home)}
    run = subprocess.run(
        [SMTQUAKE, *map(str, words), "--json"], capture_output=True, env=environment, check=False
    )
    if run.returncode > 1 and may_refuse:
        return {}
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

    def later(self, release: str) -> list[census.Release]:
        family, version = release.split("+")[0].split("@")
        # Earlier bindings of cvc5 cannot run a file.
        least = max(version_key(version), [1, 0, 9])
        versions = smtquake("solvers", "available", family, home=self.options.releases)
        return [(it, self.program(f"{family}@{it}")) for it in versions if version_key(it) > least]

    def later_releases(self, target: str) -> list[census.Release]:
        return list(self.kept(f"later/{target}", lambda _: {"releases": self.later(target)})["releases"])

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

    def fuzz(self, tool: str, target: str, run: int, folder: Path) -> Result:
        """Its triggers as `bugs`, in the form of smtquake's summary, and its `edges`."""
        program, seconds, cores = self.program(target), 60 * self.options.minutes, self.options.cores
        if tool in OURS:
            seeds = [] if tool == "smtquake" else self.logics
            return self.ours([*seeds, "--solver", program, "--rng-seed", run], seconds, cores, folder)
        flags = ["--strings-exp", "--incremental"] if target.startswith("cvc5") else []
        command = [program, *flags, *census.model_check(program)]
        # A release is no second opinion on itself.
        is_newest_z3 = target.startswith("z3") and not self.later_releases(target)
        reference = self.program("cvc5@latest" if is_newest_z3 else "z3@latest")
        commands = {"smtfuzz": command_peer.smtfuzz(self.peer_programs), **dict(self.options.peer)}

        def on_one_core(folder: Path) -> object:
            if tool in commands:
                seeds = self.options.seeds.resolve()
                return command_peer.run(commands[tool], [command, [reference]], seeds, seconds, folder)
            solvers = [" ".join(command), reference]
            return peers.run(self.peer_programs / tool, solvers, self.logics, seconds, folder)

        with edge_counter.counting(program, folder) as edges, ThreadPoolExecutor(cores) as pool:
            efforts = list(pool.map(on_one_core, [folder / str(core) for core in range(cores)]))
        files = sorted(folder.glob("*/bugs/**/*.smt2"))
        bugs = [{"command": command, "file": str(file), "reduced": False} for file in files]
        return {"bugs": bugs, "edges": edges.count, "efforts": list(map(str, efforts))}

    def cause(self, bug: Result, target: str, folder: Path) -> str | None:
        """What no solver's output shows, such as a wrong rewrite, counts only if `check` proves it."""
        trigger, later = Path(bug["file"]), self.later_releases(target)

        def is_proved_on(program: str) -> bool:
            solver = f"it={shlex.join([program, *bug['command'][1:]])}"
            flags = ["--solver", solver, "--timeout", f"{census.SECONDS}s", "--save-witnesses", folder]
            checked = smtquake("check", trigger, *flags, home=self.out / "none", may_refuse=True)
            return any(it["proved"] and it["kind"] != "crash" for it in checked.get("findings", []))

        cause = census.identify(bug["command"], trigger, later)
        if cause or not bug.get("proved") or not is_proved_on(bug["command"][0]):
            return cause
        return census.by_fix(census.WRONG_RESULT, trigger, later, lambda it: not is_proved_on(it[1]))

    def reduced(self, bug: Result, folder: Path) -> Result:
        """A spare feature would cost a tier, and might give the wrong theory."""
        solver = f"it={shlex.join(bug['command'])}"
        flags = ["--solver", solver, "--timeout", f"{census.SECONDS}s", "--out", folder]
        added = smtquake("add", bug["file"], *flags, home=self.out / "none", may_refuse=True).get("bugs", [])
        as_it_is = {"tier": UNCONFIRMED, **bug}
        best: Result = min(added, key=lambda it: TIERS.index(it["tier"]), default=as_it_is)
        return best

    def distinct(self, bugs: list[Result], target: str, folder: Path) -> Result:
        """Each cause with its best tier, and with the triggers that show it."""
        alike = defaultdict(list)
        smallest_first = sorted(bugs, key=lambda it: os.path.getsize(it["file"]))
        for bug in (it for it in smallest_first if not it["reduced"]):
            trigger = Path(bug["file"])
            likeness = census.identify(bug["command"], trigger, self.later_releases(target))
            alike[likeness or census.theory(trigger)].append(bug)
        unreduced = [bug for group in alike.values() for bug in group[:REDUCED_OF_ALIKE]]
        bugs = [it for it in bugs if it["reduced"]]
        bugs += [self.reduced(bug, folder / str(number)) for number, bug in enumerate(unreduced)]
        tiers, triggers = {}, defaultdict(list)
        for bug in sorted(bugs, key=lambda it: -TIERS.index(it["tier"])):
            if cause := self.cause(bug, target, folder):
                tiers[cause] = bug["tier"]
                triggers[cause].append(bug["file"])
        return {"tiers": tiers, "triggers": triggers}

    def cell(self, tool: str, target: str, run: int) -> Result:
        name = f"{target}/{tool}/{run}"
        fuzzed = self.kept(f"runs/{name}", partial(self.fuzz, tool, target, run))
        return {**fuzzed, **self.kept(f"tiers/{name}", partial(self.distinct, fuzzed["bugs"], target))}

    def bugs(self) -> None:
        print(f"\n| Target | Tool | {' | '.join(TIERS)} | Supported or option, signals as one | Edges |")
        print(f"|---|---|{'---|' * (len(TIERS) + 2)}")
        for target in self.options.targets:
            for tool in [*self.options.tools, *dict(self.options.peer)]:
                runs = [self.cell(tool, target, run) for run in range(self.options.runs)]
                cells = [spread([len(causes(it, [tier])) for it in runs]) for tier in TIERS]
                cells.append(spread([census.count_cautiously(causes(it, TIERS[:2])) for it in runs]))
                cells.append(spread([it["edges"] for it in runs]) if runs[0]["edges"] else "")
                print(f"| {target} | {tool} | {' | '.join(cells)} |", flush=True)


def causes(counted: Result, tiers: list[str]) -> list[str]:
    return [cause for cause, tier in counted["tiers"].items() if tier in tiers]


def named_command(text: str) -> tuple[str, str]:
    name, command = text.split("=", 1)
    return name, command


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=Path, help="a folder of LOGIC/sat and LOGIC/unsat")
    parser.add_argument("--out", type=Path, default=Path("target/fuzzers"))
    parser.add_argument("--releases", type=Path, default=Path("target/fuzzers-releases"))
    parser.add_argument("--parts", nargs="+", default=["rates", "bugs"], choices=["rates", "bugs"])
    parser.add_argument("--targets", nargs="+", default=TARGETS)
    tools = [*peers.TOOLS, "smtfuzz", *OURS]
    parser.add_argument("--tools", nargs="*", default=tools, choices=tools)
    parser.add_argument("--peer", action="append", default=[], type=named_command, metavar="NAME=COMMAND")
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
