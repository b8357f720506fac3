"""The peak memory of each command on the costliest shapes of script, just within the limits on size.

Each run has 4 GB of address space. Arguments name the shapes and commands to run; the default is all.
"""

from __future__ import annotations

import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

SMTQUAKE = os.path.abspath(os.environ.get("SMTQUAKE", "target/release/smtquake"))
ADDRESS_SPACE = 4_000_000 * 1024
START = "(declare-const x Int)(declare-const p Bool)"
# It answers at once, so that only our own memory is measured.
SOLVER = """#!/bin/sh
for file; do :; done
if [ -f "$file" ] && [ "$(wc -c <"$file")" -gt 100000 ]; then
  echo sat; cat "$(dirname "$0")/solver.model"
else exec z3 "$@"; fi
"""
MODEL = "((define-fun x () Int 1)(define-fun p () Bool true))"


def atoms(size: int) -> str:
    return f"(assert (and {'p ' * size}))"


def numerals(size: int) -> str:
    return f"(assert (< {' '.join(f'{n}' for n in range(size))}))"


def nesting(size: int) -> str:
    return f"(assert {'(not ' * (size // 2 * 2)}p{')' * (size // 2 * 2)})"


def declarations(size: int) -> str:
    return "".join(f"(declare-const x{n} Int)" for n in range(size)) + "(assert p)"


def assertions(size: int) -> str:
    return "(assert p)" * size


def string(size: int) -> str:
    return f'(assert (< x (str.len "{"a" * size}")))'


# Each shape, with about the largest size for a script, for a seed and for a file to reduce.
SHAPES: list[tuple[Callable[[int], str], dict[str, int]]] = [
    (atoms, {"script": 7_999_000, "seed": 1_999_000, "reduced": 1_999_000}),
    (numerals, {"script": 1_500_000, "seed": 380_000, "reduced": 1_999_000}),
    (nesting, {"script": 1_500_000, "seed": 380_000, "reduced": 999_000}),
    (declarations, {"script": 820_000, "seed": 205_000, "reduced": 499_000}),
    (assertions, {"script": 2_666_000, "seed": 666_000, "reduced": 666_000}),
    (string, {"script": 67_000_000, "seed": 16_700_000, "reduced": 134_000_000}),
]
# Each command, and which of those limits it has.
COMMANDS = {
    "parse": ("parse --print a.smt2", "script"),
    "eval": ("eval a.smt2 --model solver.model", "script"),
    "check": ("check a.smt2 --solver ./z3", "script"),
    "reduce": ("reduce --max-calls 6 a.smt2 out.smt2 wc -c", "reduced"),
    "generate": ("generate a.smt2 --count 6 --rng-seed 1 --out cases", "seed"),
    "fuzz": ("fuzz a.smt2 --solver ./z3 --jobs 2 --tests 12 --time 20 --no-reduce", "seed"),
}


def cap_memory() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))


def peak(words: str, script: str) -> str:
    """In MB. GNU time gives it, since our own child would inherit our peak."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.smt2").write_text(f"{START}{script}(check-sat)")
        Path(folder, "solver.model").write_text(MODEL)
        Path(folder, "z3").write_text(SOLVER)
        Path(folder, "z3").chmod(0o755)
        command = ["time", "--quiet", "--format=%M", "--output=peak", SMTQUAKE, *words.split()]
        run = subprocess.run(
            command,
            cwd=folder,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            preexec_fn=cap_memory,
            check=False,
        )
        megabytes = int(Path(folder, "peak").read_text()) // 1000
    if run.returncode in (0, 1):
        return str(megabytes)
    return f"{megabytes} (status {run.returncode}: {run.stderr.decode().strip()[-120:]!r})"


def main() -> None:
    named = set(sys.argv[1:])
    commands = [name for name in COMMANDS if name in named] or list(COMMANDS)
    shapes = [shape for shape in SHAPES if shape[0].__name__ in named] or SHAPES
    print(f"| MB | {' | '.join(commands)} |\n|---|{'---|' * len(commands)}")
    for shape, sizes in shapes:
        runs = [COMMANDS[name] for name in commands]
        cells = [peak(words, shape(sizes[limit])) for words, limit in runs]
        print(f"| {shape.__name__} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
