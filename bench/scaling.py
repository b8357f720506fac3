"""What ten times the input costs `parse`, `eval` and `generate`, in processor time and peak memory."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

SMTQUAKE = os.path.abspath(os.environ.get("SMTQUAKE", "target/release/smtquake"))
ONE = "(declare-const x0 Int)"
MODEL = "((define-fun x0 () Int 1))"


def many(size: int) -> tuple[str, str]:
    script = "".join(
        f"(declare-const x{n} Int)(assert (< x{n // 2} (+ x{n} {n + 1})))\n" for n in range(size)
    )
    return script, "(" + "".join(f"(define-fun x{n} () Int 1)\n" for n in range(size)) + ")"


def wide(size: int) -> tuple[str, str]:
    return f"{ONE}(assert (and {' '.join(f'(< x0 {n + 2})' for n in range(size))}))", MODEL


def deep(size: int) -> tuple[str, str]:
    return f"{ONE}(assert {''.join(f'(and (< x0 {n + 2}) ' for n in range(size))}true{')' * size})", MODEL


def lets(size: int) -> tuple[str, str]:
    bindings = "".join(f"(let ((x{n + 1} (- (+ x{n} x{n}) x{n}))) " for n in range(size))
    return f"{ONE}(assert {bindings}(> x{size} 0){')' * size})", MODEL


def definitions(size: int) -> tuple[str, str]:
    chain = "".join(f"(define-fun x{n + 1} () Int (+ x{n} 1))\n" for n in range(size))
    return f"{ONE}{chain}(assert (> x{size} 0))", MODEL


def scopes(size: int) -> tuple[str, str]:
    return ONE + "".join(f"(push 1)(assert (< x0 {n + 2}))(check-sat)(pop 1)\n" for n in range(size)), MODEL


def text(size: int) -> tuple[str, str]:
    return f'{ONE}(assert (< x0 (str.len "{"abcdefghij" * size}")))', MODEL


def cost(words: list[str], folder: str) -> tuple[float, float]:
    """The least of three runs. GNU time gives the memory, since our own child would inherit our peak."""
    costs = []
    for _ in range(3):
        command = ["time", "--quiet", "--format=%M", "--output=peak", SMTQUAKE, *words]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as run:
            _, status, usage = os.wait4(run.pid, 0)
            # A strategy may have no use for a shape, as STORM has none for one deep atom.
            assert status == 0 or b"no seed can be used" in run.communicate()[1], words
        costs.append((usage.ru_utime + usage.ru_stime, float(Path(folder, "peak").read_text())))
    return min(costs)


def main() -> None:
    size = int(sys.argv[1]) if sys.argv[1:] else 10_000
    generate = ["generate", "a.smt2", "--count", "3", "--rng-seed", "1", "--out", "cases", "--strategy"]
    commands = {"parse": ["parse", "a.smt2"], "eval": ["eval", "a.smt2", "--model", "a.model"]}
    commands |= {name: [*generate, name] for name in ["storm", "diver", "once4all", "opfuzz", "typefuzz"]}
    print(f"| time, memory | {' | '.join(commands)} |\n|---|{'---|' * len(commands)}")
    shapes: list[Callable[[int], tuple[str, str]]] = [many, wide, deep, lets, definitions, scopes, text]
    for shape in shapes:
        costs = []
        with tempfile.TemporaryDirectory() as folder:
            for script, model in (shape(size), shape(10 * size)):
                Path(folder, "a.smt2").write_text(script)
                Path(folder, "a.model").write_text(model)
                costs.append([cost(words, folder) for words in commands.values()])
        cells = [f"{b[0] / a[0]:.1f}, {b[1] / a[1]:.1f}" for a, b in zip(*costs, strict=True)]
        print(f"| {shape.__name__} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
