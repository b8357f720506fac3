"""smtquake's own share of a campaign's CPU time, and its peak memory. Arguments go to `smtquake fuzz`.

Ours is the program and its watchdog shell; the rest of the process tree is solvers.
"""

from __future__ import annotations

import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path


def watchdog_seconds(process: Path) -> float:
    """The CPU time of the one child that is a shell."""
    for task in (process / "task").iterdir():
        for child in (task / "children").read_text().split():
            name, _, rest = Path(f"/proc/{child}/stat").read_text().rpartition(")")
            if name.endswith("(sh"):
                return sum(map(int, rest.split()[11:13])) / os.sysconf("SC_CLK_TCK")
    return 0.0


def main() -> None:
    program = os.environ.get("SMTQUAKE", "target/release/smtquake")
    fuzz = subprocess.Popen([program, "fuzz", "--json", *sys.argv[1:]], stdout=subprocess.PIPE, text=True)
    process, peak_kilobytes, watchdog = Path(f"/proc/{fuzz.pid}"), 0, 0.0
    output = None
    while output is None:
        try:
            status = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
            peak_kilobytes = int(status["VmHWM"].split()[0])
            watchdog = max(watchdog, watchdog_seconds(process))
        except (OSError, KeyError):
            time.sleep(0.01)  # A process ended while we read about it.
        try:
            output, _ = fuzz.communicate(timeout=1)
        except subprocess.TimeoutExpired:
            continue
    summary, children = json.loads(output), resource.getrusage(resource.RUSAGE_CHILDREN)
    own, whole = summary["own_cpu_seconds"] + watchdog, children.ru_utime + children.ru_stime + watchdog
    print(f"{summary['tests']} tests, {summary['rejected']} rejected, {len(summary['bugs'])} bugs")
    print(
        f"own CPU: {own:.1f} s of {whole:.1f} s, {own / whole:.1%}; the watchdog has {watchdog:.1f} s of it"
    )
    print(f"own peak memory: {peak_kilobytes / 1024:.0f} MB")


if __name__ == "__main__":
    main()
