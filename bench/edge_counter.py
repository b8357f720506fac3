"""Counts the edges of an instrumented solver that another fuzzer runs, as smtquake counts its own.

The variables are those of crates/smtquake-solver/src/instrument/runtime.c.
"""

from __future__ import annotations

import os
import subprocess
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

# A counter has eight bits and wraps, so it is read often.
READING_SECONDS = 2
NONZERO = bytes([0] + [1] * 255)


@dataclass
class Edges:
    """Those that the solver runs on an empty script are left out. `None` if it counts no edges."""

    count: int | None = None


@contextmanager
def counting(program: str, folder: Path) -> Iterator[Edges]:
    """Counts for each process of `program` that this one starts meanwhile, also through a fuzzer."""
    edges, modules, counters = Edges(), folder / "modules", folder / "counters"

    def run_empty_script() -> None:
        subprocess.run([program, os.devnull], capture_output=True, stdin=subprocess.DEVNULL, check=False)

    def read() -> int:
        return int.from_bytes(counters.read_bytes().translate(NONZERO), "little")

    modules.touch()
    with patch.dict(os.environ, SMTQUAKE_DESCRIBE=str(modules)):
        run_empty_script()
    layout, size = str(counters), 0
    for line in modules.read_text().splitlines():
        _, _, module_size, module = line.split(" ", 3)
        layout, size = f"{layout}\n{module_size} {module}\n{size}", size + int(module_size)
    counters.write_bytes(bytes(size))
    has_ended = threading.Event()

    def reached() -> int:
        bits = 0
        while not has_ended.wait(READING_SECONDS):
            bits |= read()
        return bits | read()

    with patch.dict(os.environ, SMTQUAKE_COUNTERS=layout), ThreadPoolExecutor(1) as pool:
        run_empty_script()
        start_up, watching = read(), pool.submit(reached)
        try:
            yield edges
        finally:
            has_ended.set()
    edges.count = (watching.result() & ~start_up).bit_count() if size else None
