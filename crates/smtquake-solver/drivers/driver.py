"""What the drivers share: output, and exits that keep our faults apart from the solver's."""

# Only built-in modules are imported, because every test pays for start-up.
from __future__ import annotations

import posix
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, NoReturn

FAULT_STATUS = 70


def write(text: str, stream: int = 1) -> None:
    """Write without a buffer, so that an answer survives a later crash."""
    data = text.encode(errors="replace")
    while data:
        data = data[posix.write(stream, data) :]


def finish(status: int = 0) -> NoReturn:
    """Skip destructors: Python frees objects in an order that can crash the library."""
    posix._exit(status)


def reject(message: str) -> NoReturn:
    """Stop as a solver does on input or an option that it refuses."""
    write('(error "' + message.replace('"', '""') + '")\n')
    finish(1)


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
