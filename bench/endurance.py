"""Whether a campaign can be left alone: `kills` at random moments, and `memory` over a long run.

    python3 bench/endurance.py kills 100 --solver z3@4.8.7
    python3 bench/endurance.py memory 60 --solver z3@latest --out DIR

The number is the kills or the minutes. The other arguments go to `smtquake fuzz`.
"""

from __future__ import annotations

import contextlib
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SMTQUAKE = os.environ.get("SMTQUAKE", "target/release/smtquake")


def survivors(scratch: Path) -> int:
    """The processes that were started with this temporary folder."""
    count = 0
    for environment in Path("/proc").glob("[0-9]*/environ"):
        with contextlib.suppress(OSError):
            count += f"TMPDIR={scratch}\0".encode() in environment.read_bytes()
    return count


def kills(count: int, arguments: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        out, scratch = Path(folder, "out"), Path(folder, "tmp")
        scratch.mkdir()
        printed: set[str] = set()
        lost: set[str] = set()
        left_running = left_files = 0
        for _ in range(count):
            with subprocess.Popen(
                [SMTQUAKE, "fuzz", "--out", str(out), *arguments],
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                text=True,
                env={**os.environ, "TMPDIR": str(scratch)},
            ) as fuzz:
                time.sleep(random.uniform(0, 5))
                fuzz.kill()
                printed.update(re.findall(r"^bug (\w+):", fuzz.communicate()[0], re.MULTILINE))
            deadline = time.monotonic() + 2
            while survivors(scratch) and time.monotonic() < deadline:
                time.sleep(0.05)
            left_running += survivors(scratch)
            left_files += len(list(scratch.iterdir()))
            listed = subprocess.run([SMTQUAKE, "bugs", out, "--json"], capture_output=True, check=False)
            bugs = [bug for bug in json.loads(listed.stdout or "[]") if Path(bug["file"]).is_file()]
            lost |= printed - {name for bug in bugs for name in [bug["id"], *bug["aliases"]]}
        print(f"{count} kills: {len(lost)} of {len(printed)} printed bugs lost")
        print(f"{left_running} processes and {left_files} temporary files left")


def memory(minutes: int, arguments: list[str]) -> None:
    """Each line is a sixth of the run. The solvers' processes come and go, so they are left out."""
    command = [SMTQUAKE, "fuzz", "--json", "--time", f"{minutes}m", *arguments]
    with tempfile.TemporaryFile() as output, subprocess.Popen(command, stdout=output) as fuzz:
        process, started = Path(f"/proc/{fuzz.pid}"), time.monotonic()
        sixths: list[list[tuple[float, int]]] = [[] for _ in range(6)]
        while fuzz.poll() is None and (sixth := int((time.monotonic() - started) / (10 * minutes))) < 6:
            pages = int((process / "statm").read_text().split()[1])
            sixths[sixth].append((pages * os.sysconf("SC_PAGESIZE") / 1e6, len(os.listdir(process / "fd"))))
            time.sleep(1)
    for number, samples in enumerate(filter(None, sixths), 1):
        megabytes, files = zip(*samples, strict=True)
        mean = statistics.mean(megabytes)
        print(f"{number}: {mean:.1f} MB, at most {max(megabytes):.1f}; {max(files)} open files")


if __name__ == "__main__":
    {"kills": kills, "memory": memory}[sys.argv[1]](int(sys.argv[2]), sys.argv[3:])
