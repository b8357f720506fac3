"""Runs an SMT-LIB file through Bitwuzla's Python bindings, as the bitwuzla program would."""

from __future__ import annotations

import sys

sys.path.insert(0, __file__.rpartition("/")[0])
sys.path.insert(1, sys.path[0] + "/library")

import driver

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

# The program handles these itself, and the library does not know them.
OWN_FLAGS = ("--lang=smt2", "--lang", "smt2", driver.SERVE_FLAG)
GET_STATISTICS = "(get-info :all-statistics)\n"


def describe_option(name: str, about: str, default: object, modes: Callable[[], list[str]]) -> str:
    """One line in the form of the program's help."""
    if isinstance(default, bool):
        return f"  --{name} [{str(default).lower()}] {about}\n"
    if isinstance(default, int):
        return f"  --{name} <n> [{default}] {about}\n"
    if default and modes():
        return f"  --{name} <M> [{default}] {about} {{{', '.join(modes())}}}\n"
    return f"  --{name} <...> [{default}] {about}\n"


class Solver:
    """One solver, set up by the program's arguments."""

    def __init__(self, arguments: list[str]) -> None:
        import bitwuzla  # type: ignore[import-not-found, unused-ignore]

        self.refusal = bitwuzla.BitwuzlaException
        options = bitwuzla.Options()
        flags: list[str] = []
        paths: list[str] = []
        words = (word for word in arguments if word not in OWN_FLAGS)
        try:
            for word in words:
                if not word.startswith("-"):
                    paths.append(word)
                    continue
                flags.append(word)
                name = word.lstrip("-")
                if options.is_valid(name) and not options.is_bool(options.option(name)):
                    flags.append(next(words, ""))
            if len(paths) > 1:
                driver.reject("more than one input file")
            if flags:
                options.set_args(*flags)
            self.path = paths[0] if paths else "/dev/stdin"
            self.options, self.terms = options, bitwuzla.TermManager()
            self.parser = bitwuzla.Parser(self.terms, options)
        except self.refusal as refusal:
            driver.reject(str(refusal))

    def __call__(self, source: str, is_file: bool = False) -> int:
        """Run a file or a text, and return the program's exit status."""
        try:
            # The library's parser runs the commands and prints their results.
            self.parser.parse(source if is_file else source.replace(GET_STATISTICS, ""), False, is_file)
            if not is_file and source.endswith(GET_STATISTICS):
                counts = self.parser.bitwuzla().statistics()
                driver.write("".join(f"{name} {count}\n" for name, count in counts.items()))
        except self.refusal as refusal:
            driver.complain(str(refusal))
            return 1
        return 0

    def __del__(self) -> None:
        # It points into the term manager.
        self.parser = None


def main(arguments: list[str]) -> None:
    import bitwuzla  # type: ignore[import-not-found, unused-ignore]

    if "--version" in arguments or "-V" in arguments:
        driver.write(f"{bitwuzla.version()}\n")
        return
    if "--copyright" in arguments or "-c" in arguments:
        driver.write(f"{bitwuzla.copyright()}\n")
        return

    if "--help" in arguments:
        options = bitwuzla.Options()
        driver.write("Bitwuzla options:\n")
        for option in bitwuzla.Option:
            if option.name != "NUM_OPTS":
                info = bitwuzla.OptionInfo(options, option)
                driver.write(describe_option(info.lng(), info.description(), info.dflt(), info.modes))
        return

    if driver.SERVE_FLAG in arguments:
        driver.serve(Solver, arguments)
        return
    solver = Solver(arguments)
    driver.finish(solver(solver.path, is_file=True))


driver.run(main)
