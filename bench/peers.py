"""Runs the fuzzers of the `yinyang` package at their best: restarted whenever they die or stall."""

from __future__ import annotations

import os
import random
import re
import select
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

TOOLS = ("opfuzz", "typefuzz", "yinyang")
PACKAGES = ("yinyang==0.3.0", "smtfuzz==0.2")
STALL_SECONDS = 10.0
# yinyang takes one logic and one answer at a time, so it moves on after this long.
FUSION_SECONDS = 10.0
PERFORMED = re.compile(rb"Performed (\d+) solver calls")


@dataclass
class Effort:
    """Solver calls, and the seconds up to the last report of them."""

    calls: int = 0
    seconds: float = 0.0


def install(folder: Path) -> Path:
    """Returns the folder of the programs."""
    if not all((folder / "bin" / name).exists() for name in ("opfuzz", "smtfuzz")):
        subprocess.run(["python3", "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin" / "pip", "install", "--quiet", *PACKAGES], check=True)
    return folder / "bin"


def run(program: Path, solvers: list[str], logics: list[Path], seconds: float, folder: Path) -> Effort:
    """Fuzzes on one core. Triggers go to `folder`/bugs."""
    folder.mkdir(parents=True, exist_ok=True)
    effort, end = Effort(), time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        if program.name == "yinyang":
            seeds = random.choice([half for logic in logics for half in sorted(logic.iterdir())])
            words, left = ["-o", seeds.name, solvers[0], str(seeds)], min(left, FUSION_SECONDS)
        else:
            words = [";".join(solvers), *map(str, logics)]
        once = run_once([str(program), "-t", "1", "-i", "30", "-n", *words], left, folder)
        effort = Effort(effort.calls + once.calls, effort.seconds + once.seconds)
    return effort


def run_once(command: list[str], seconds: float, folder: Path) -> Effort:
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, start_new_session=True
    ) as peer:
        assert peer.stdout
        effort, started = Effort(), time.monotonic()
        while (left := min(started + seconds - time.monotonic(), STALL_SECONDS)) > 0:
            text = (
                os.read(peer.stdout.fileno(), 1 << 16)
                if select.select([peer.stdout], [], [], left)[0]
                else b""
            )
            if not text:
                break
            for calls in PERFORMED.findall(text):
                effort = Effort(int(calls), time.monotonic() - started)
        os.killpg(peer.pid, signal.SIGKILL)
    return effort
