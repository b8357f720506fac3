"""Measures `smtquake reduce` on a 10 MB input and on a term nested 100,000 deep."""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

NEEDLE = "(mod "
DEPTH = 100_000


def wide() -> str:
    def assertion(n: int) -> str:
        operator = NEEDLE if n == 31_337 else "(* "
        formula = f"(or (< v{n} 7) (= (+ 1 {operator}v{n} (- v{n // 2} 3))) 12))"
        return f"(declare-fun v{n} () Int)\n(assert {formula})\n"

    return "".join(map(assertion, range(110_000))) + "(check-sat)\n"


def deep() -> str:
    return f"(declare-const n Int)\n(assert (< 0 {'(+ n ' * DEPTH}{NEEDLE}n 7){')' * DEPTH}))\n(check-sat)\n"


def deep_lets() -> str:
    bindings = "".join(f"(let ((t{n + 1} (+ t{n} 1))) " for n in range(DEPTH))
    formula = f"(let ((t0 {NEEDLE}n 7))) {bindings}(< 0 t{DEPTH}){')' * DEPTH})"
    return f"(declare-const n Int)\n(assert {formula})\n(check-sat)\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--smtquake", default="smtquake")
    smtquake = parser.parse_args().smtquake
    for make in (wide, deep, deep_lets):
        with tempfile.TemporaryDirectory() as folder:
            source, result = Path(folder, "in.smt2"), Path(folder, "out.smt2")
            source.write_text(make())
            # The command costs next to nothing, so that the figures are the reducer's own.
            command = [smtquake, "reduce", "-q", "--json", str(source), str(result), "grep", "-qF", NEEDLE]
            with subprocess.Popen(command, stdout=subprocess.PIPE) as run:
                _, _, usage = os.wait4(run.pid, 0)
                summary = json.loads(run.communicate()[0])
        print(
            f"{make.__name__}: {summary['bytes_in']} to {summary['bytes_out']} bytes,",
            f"{summary['solver_calls']} calls, {usage.ru_utime + usage.ru_stime:.1f} CPU seconds,",
            f"{usage.ru_maxrss // 1024} MB",
            flush=True,
        )


if __name__ == "__main__":
    main()
