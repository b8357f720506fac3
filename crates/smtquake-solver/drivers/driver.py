"""What the drivers share: output, and exits that keep our faults apart from the solver's."""

# Only built-in modules are imported, because every test pays for start-up.
from __future__ import annotations

import posix
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, NoReturn

FAULT_STATUS = 70
SERVE_FLAG = "--smtquake-serve"
SCRIPT_END = b'(echo "smtquake-done'
ARGUMENTS = ";smtquake-arguments"
RESET = "(reset)\n"


def write(text: str, stream: int = 1) -> None:
    """Write without a buffer, so that an answer survives a later crash."""
    data = text.encode(errors="replace")
    while data:
        data = data[posix.write(stream, data) :]


def finish(status: int = 0) -> NoReturn:
    """Skip destructors: Python frees objects in an order that can crash the library."""
    posix._exit(status)


def complain(message: str) -> None:
    write('(error "' + message.replace('"', '""') + '")\n')


def reject(message: str) -> NoReturn:
    """Stop as a solver does on input or an option that it refuses."""
    complain(message)
    finish(1)


def serve(start: Callable[[list[str]], Callable[[str], int]], arguments: list[str]) -> None:
    """Run the scripts on standard input. Each ends in an `echo`, and a `reset` before that ends its solver.

    `start` makes a solver from arguments. Calling that with commands gives the program's exit status.
    """
    pending, extra, solver = bytearray(), [], None
    while block := posix.read(0, 1 << 16):
        pending += block
        end = pending.rfind(SCRIPT_END, -100) if pending.endswith(b'")\n') else -1
        if end < 0:
            continue
        script, mark = pending[:end].decode(), pending[end:].decode().split('"')[1]
        pending.clear()
        is_reset = script.endswith(RESET)
        script = script[: -len(RESET)] if is_reset else script
        if script.startswith(ARGUMENTS):
            extra = script[:-1].split("\0")[1:]
        elif script:
            solver = solver or start(arguments + extra)
            if solver(script) and not is_reset:
                finish(1)
        if is_reset:
            solver = None
        write(mark + "\n")


def run(main: Callable[[list[str]], None]) -> NoReturn:
    """Run a driver, and report any Python exception as our own fault."""
    try:
        main(sys.argv[1:])
    except BaseException as fault:
        try:
            write(f"smtquake driver fault: {fault!r}\n", stream=2)
        finally:
            finish(FAULT_STATUS)
    finish()
