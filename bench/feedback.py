"""What edges cost and bring on an instrumented z3: the rate of tests, the edges reached, and `--changed`."""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

Json = dict[str, Any]

# Each is in another theory.
FUNCTIONS = {
    "seq_rewriter::mk_seq_replace(": "src/ast/rewriter/seq_rewriter.cpp",
    "bv_rewriter::mk_bv_srem_core(": "src/ast/rewriter/bv_rewriter.cpp",
    "fpa2bv_converter::mk_sqrt(": "src/ast/fpa/fpa2bv_converter.cpp",
    "theory_array_base::assert_extensionality_core(": "src/smt/theory_array_base.cpp",
    "tangents::tangent_lemma(": "src/math/lp/nla_tangent_lemmas.cpp",
}


def smtquake(arguments: argparse.Namespace, *words: str, folder: Path | None = None) -> Json:
    program = Path(arguments.smtquake).resolve()
    run = subprocess.run([program, *words, "--json"], capture_output=True, check=False, cwd=folder, text=True)
    if not run.stdout:
        raise SystemExit(run.stderr)
    printed = json.loads(run.stdout)
    return printed if isinstance(printed, dict) else {"list": printed}


def fuzz(arguments: argparse.Namespace, name: str, *flags: str, folder: Path | None = None) -> Json:
    out = arguments.out.resolve() / name
    solver = () if "--solver" in flags else ("--solver", arguments.solver)
    summary = smtquake(
        arguments, "fuzz", *solver, "--jobs", "1", "--no-reduce", "--out", str(out), *flags, folder=folder
    )
    out.with_suffix(".json").write_text(json.dumps(summary))
    return summary


def cost(arguments: argparse.Namespace) -> None:
    """Runs the same quick cases on the build, and on a copy in which smtquake sees no counters."""
    program = next(
        it["program"] for it in smtquake(arguments, "solvers")["list"] if it["name"] == arguments.solver
    )
    silent, cases = arguments.out.resolve() / "z3", str(arguments.out / "cases")
    # The runtime then states too few bytes for its edges, and they are passed over.
    silent.write_bytes(Path(program).read_bytes().replace(b"%s %zu %zu %s\0", b"%s %zu %hu %s\0"))
    silent.chmod(0o755)
    recipe = ["--strategy", "storm,diver,once4all", "--count", "600", "--rng-seed", "1"]
    smtquake(arguments, "generate", "--solver", arguments.solver, *recipe, "--out", cases)
    for case in Path(cases).glob("*.smt2"):
        if (
            subprocess.run(["timeout", "0.06", program, case], capture_output=True, check=False).returncode
            != 0
        ):
            case.unlink()
    print("| Edges | Tests a second | smtquake's own milliseconds for a test |\n|---|---|---|")
    for run in range(arguments.runs):
        for label, solver, feedback in [("read", program, "edges"), ("unread", str(silent), "none")]:
            flags = ["--solver", solver, "--feedback", feedback, "--strategy", "identity", "--rng-seed", "1"]
            summary = fuzz(arguments, f"cost-{label}-{run}", cases, *flags)
            tests, own = summary["tests"], 1000 * summary["own_cpu_seconds"]
            print(f"| {label} | {tests / summary['seconds']:.1f} | {own / tests:.2f} |", flush=True)


def edges(arguments: argparse.Namespace) -> None:
    of_seeds = fuzz(arguments, "seeds", "--strategy", "identity", "--layer", "none")["edges"]
    print(f"The seeds reach {of_seeds} edges.\n")
    print("| Feedback | Edges beyond those | Median | Tests |\n|---|---|---|---|")

    def campaign(kind: str, run: int) -> Json:
        return fuzz(
            arguments, f"{kind}-{run}", "--feedback", kind, "--time", arguments.time, "--rng-seed", str(run)
        )

    kinds = arguments.feedback.split(",")
    with ThreadPoolExecutor(arguments.cores) as pool:
        started = [
            {kind: pool.submit(campaign, kind, run + 1) for kind in kinds} for run in range(arguments.runs)
        ]
    for kind in kinds:
        summaries = [run[kind].result() for run in started]
        beyond = [it["edges"] - of_seeds for it in summaries]
        tests = [it["tests"] for it in summaries]
        print(f"| {kind} | {beyond} | {statistics.median(beyond):.0f} | {tests} |")


def checkout(source: Path, folder: Path, functions: list[str]) -> Path:
    """A repository in which the line that names each of these functions has changed since HEAD."""
    folder.mkdir()
    texts = {function: (source / FUNCTIONS[function]).read_bytes() for function in functions}
    for function, text in texts.items():
        (folder / FUNCTIONS[function]).parent.mkdir(parents=True, exist_ok=True)
        (folder / FUNCTIONS[function]).write_bytes(text.replace(function.encode(), b"old_name(", 1))
    author = ["-c", "user.name=bench", "-c", "user.email=bench@example.org"]
    for words in [["init", "-q"], ["add", "."], [*author, "commit", "-qm", "base"]]:
        subprocess.run(["git", *words], cwd=folder, check=True)
    for function, text in texts.items():
        (folder / FUNCTIONS[function]).write_bytes(text)
    return folder


def changed(arguments: argparse.Namespace) -> None:
    def tests(name: str, functions: list[str], feedback: str) -> dict[str, int]:
        folder = checkout(arguments.source, arguments.out / f"checkout-{name}", functions)
        flags = ["--changed", "HEAD", "--feedback", feedback, "--time", arguments.time, "--rng-seed", "1"]
        summary = fuzz(arguments, f"changed-{name}", *flags, folder=folder)
        return {file["path"]: file["lines"][0]["tests"] for file in summary["changed"]}

    with ThreadPoolExecutor(arguments.cores) as pool:
        default = pool.submit(tests, "default", list(FUNCTIONS), "edges")
        together = pool.submit(tests, "together", list(FUNCTIONS), "changes")
        alone = [
            pool.submit(tests, str(number), [function], "changes")
            for number, function in enumerate(FUNCTIONS)
        ]
    print("| Function | Default campaign | Changed alone | All five changed |\n|---|---|---|---|")
    for (function, path), own in zip(FUNCTIONS.items(), alone):
        counts = " | ".join(str(run.result()[path]) for run in [default, own, together])
        print(f"| `{function[:-1]}` | {counts} |")


def main() -> None:
    parts = {"cost": cost, "edges": edges, "changed": changed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--smtquake", default="target/release/smtquake")
    parser.add_argument("--solver", default="z3@5.5.0+assertions")
    parser.add_argument("--source", type=Path, help="for `changed`: the folder with z3's src/")
    parser.add_argument("--feedback", default="none,edges", help="for `edges`")
    parser.add_argument("--time", default="10m")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--out", type=Path, required=True, help="a new folder")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True)
    parts[arguments.part](arguments)


if __name__ == "__main__":
    main()
