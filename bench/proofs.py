"""False steps in proofs: the steps that are tried, planted faults that are caught, and bugs.

See docs/benchmark.md. Each finished run is kept under --out, so the same command goes on where it stopped.
"""

from __future__ import annotations

import argparse
import json
import random
import re
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import planted_steps
from batches import Batches
from fuzzers import SMTQUAKE, Result, spread

# The rules of propositional logic, equality and scopes. All others are rewrites or theory lemmas.
STRUCTURAL = re.compile(
    r"asserted|assume|hypothesis|lemma|mp~?|refl|symm|trans\*?|monotonicity|quant-intro|and.elim|not.or.elim|sk"
    r"|unit-resolution|iff.*|commutativity|def-axiom|nnf-.*|intro-def|apply-def|true-axiom|.*cong|.*resolution"
    r"|eq_resolve|reordering|factoring|modus_ponens|and_intro|process_scope|cnf_.*|contra|split|skolemize"
    r"|(not_)?(implies|equiv|xor|ite)_elim\d?|not_not_elim|not_and|(true|false)_(intro|elim)"
)


def with_proof(file: Path, folder: Path) -> Path:
    text = file.read_text(errors="replace").replace("(exit)", "")
    (script := folder / "input.smt2").write_text(f"(set-option :produce-proofs true)\n{text}\n(get-proof)\n")
    return script


def check(script: Path, solver: str) -> Result:
    """A solver that answers within two seconds gets ten times that to print its proof."""
    flags = ["--solver", f"it={solver}", "--json", "--save-witnesses", str(script.parent)]
    for timeout in ("2s", "20s"):
        run = subprocess.run([SMTQUAKE, "check", script, *flags, "--timeout", timeout], capture_output=True)
        result = dict(json.loads(run.stdout))
        if result["answers"].get("it") != ["unsat"] or "reasoning" in result:
            break
    return result


class Proofs(Batches):
    def files(self) -> list[Path]:
        return sorted(self.options.corpus.glob("*/unsat/*.smt2"))

    def checked(self, solver: str, file: Path) -> Result:
        name = f"corpus/{solver}/{file.parents[1].name}-{file.stem}"
        return self.kept(name, lambda folder: check(with_proof(file, folder), self.program(solver)))

    def corpus(self) -> None:
        for solver in self.options.newest:
            self.program(solver)
            with ThreadPoolExecutor(2) as pool:
                results = list(pool.map(partial(self.checked, solver), self.files()))
            proved = [it for it in results if it["answers"].get("it") == ["unsat"]]
            read = [it["reasoning"]["it"] for it in proved if "reasoning" in it]
            steps, tried, why, symbols = Counter[str](), Counter[str](), Counter[str](), Counter[str]()
            for counts in read:
                why.update(counts["unjudged"])
                symbols.update(counts["unknown_symbols"])
                for rule, count in counts["rules"].items():
                    kind = "other steps" if STRUCTURAL.fullmatch(rule) else "rewrites and lemmas"
                    steps[kind] += count["steps"]
                    tried[kind] += count["tried"]
            unread = Counter(it["unjudged"][-1]["reason"] for it in proved if "reasoning" not in it)
            print(f"\n{solver}: {len(proved)} of {len(results)} files are answered unsat within two seconds.")
            print(f"{len(read)} proofs are read. The others: {dict(unread)}")
            for kind, count in steps.items():
                print(f"{tried[kind]} of {count} {kind} are tried ({tried[kind] / count:.1%}).")
            print(f"Not tried: {dict(why)}\nUnknown symbols: {symbols.most_common(12)}")
            for result in results:
                for finding in result["findings"]:
                    print(f"{result['file']}: {finding['kind']}: {finding['evidence']}")

    def plant(self, solver: str, file: Path, folder: Path) -> Result:
        """The stand-in is the solver, but for the one script on which it prints the changed proof."""
        program, script = self.program(solver), with_proof(file, folder)
        flags = ["--proof-print-conclusion"] if solver.startswith("cvc5") else []
        run = subprocess.run(["prlimit", "--cpu=1", program, *flags, script], capture_output=True, text=True)
        answer, _, proof = run.stdout.partition("\n")
        if answer != "unsat" or run.returncode or len(proof) > 1 << 20:
            return {}
        planted = planted_steps.plant(proof, script, self.program("z3@5.5.0"), random.Random(file.name))
        if not planted:
            return {}
        (folder / "reply").write_text(f"unsat\n{planted.proof}\n")
        replay = f'grep -qs get-proof -- "$last" && exec cat {folder}/reply'
        stand_in = folder / "solver"
        stand_in.write_text(f'#!/bin/sh\nfor last; do :; done\n{replay}\nexec {program} "$@"')
        stand_in.chmod(0o755)
        steps = [it["step"]["rule"] for it in check(script, str(stand_in))["findings"] if "step" in it]
        return {"rule": planted.rule, "change": planted.change, "caught": steps}

    def planted(self) -> None:
        for solver in self.options.newest:
            files, results = self.files(), list[Result]()
            random.Random(1).shuffle(files)
            while files and len(results) < self.options.proofs // len(self.options.newest):
                name = f"{files[-1].parents[1].name}-{files[-1].stem}"
                result = self.kept(f"planted/{solver}/{name}", partial(self.plant, solver, files.pop()))
                results += [{**result, "name": name}] if result else []
            missed = [it for it in results if not it["caught"]]
            print(f"\n{solver}: {len(results) - len(missed)} of {len(results)} are caught. Missed:")
            print("\n".join(f"  {it['name']}: {it['rule']}, {it['change']}" for it in missed), flush=True)

    def bugs(self) -> None:
        targets, runs = self.options.targets, range(self.options.runs)
        print(f"\n| Distinct bugs | {' | '.join(targets)} |\n|---|{'---|' * len(targets)}")
        for arm in self.arms():
            for count in ("listed", "census", "false_steps", "by_proofs"):
                cells = [spread([self.count(it, run, arm)[count] for run in runs]) for it in targets]
                print(f"| {count}, {arm} | {' | '.join(cells)} |", flush=True)

    def arms(self) -> dict[str, list[str]]:
        return {"proofs": [SMTQUAKE, "fuzz", "--proofs", "50"], "with": [SMTQUAKE, "fuzz"]}


def main() -> None:
    parts = ["corpus", "planted", "campaigns", "bugs"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder of LOGIC/unsat")
    parser.add_argument("--out", type=Path, default=Path("target/batches"))
    parser.add_argument("--releases", type=Path, default=Path("target/fuzzers-releases"))
    parser.add_argument("--parts", nargs="+", default=parts, choices=parts)
    parser.add_argument("--newest", nargs="+", default=["z3@5.5.0", "cvc5@1.4.2"])
    parser.add_argument("--targets", nargs="+", default=["z3@4.8.7", "z3@4.8.14", "cvc5@1.0.3"])
    parser.add_argument("--proofs", type=int, default=200)
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    options.releases, out = options.releases.resolve(), options.out.resolve()
    bench = Proofs(options, out, [], out)
    for part in options.parts:
        getattr(bench, part)()


if __name__ == "__main__":
    main()
