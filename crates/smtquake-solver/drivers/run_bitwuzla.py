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
    """One line in the form of cvc5's help."""
    if isinstance(default, bool):
        return f"  --{name} {about} [*] (default: {str(default).lower()})\n"
    if isinstance(default, int):
        return f"  --{name}=N {about} (default: {default})\n"
    if default and modes():
        return f"  --{name}=MODE {about}; modes: {', '.join(modes())} (default: {default})\n"
    return f"  --{name}=ARG {about}\n"


def serve(script: str, flags: list[str]) -> None:
    """Run one of many scripts, on a solver of its own."""
    import bitwuzla  # type: ignore[import-not-found, unused-ignore]

    options, terms = bitwuzla.Options(), bitwuzla.TermManager()
    if flags:
        options.set_args(*flags)
    parser = bitwuzla.Parser(terms, options)
    try:
        parser.parse(script.replace(GET_STATISTICS, "") + "\n", False, False)
        if script.endswith(GET_STATISTICS):
            counts = parser.bitwuzla().statistics()
            driver.write("".join(f"{name} {count}\n" for name, count in counts.items()))
    except bitwuzla.BitwuzlaException as refusal:
        driver.complain(str(refusal))
    # It points into the term manager.
    del parser


def main(arguments: list[str]) -> None:
    import bitwuzla  # type: ignore[import-not-found, unused-ignore]

    if "--version" in arguments or "-V" in arguments:
        driver.write(f"{bitwuzla.version()}\n")
        return
    if "--copyright" in arguments or "-c" in arguments:
        driver.write(f"{bitwuzla.copyright()}\n")
        return

    options = bitwuzla.Options()
    if "--help" in arguments:
        driver.write("Bitwuzla options:\n")
        for option in bitwuzla.Option:
            if option.name != "NUM_OPTS":
                info = bitwuzla.OptionInfo(options, option)
                driver.write(describe_option(info.lng(), info.description(), info.dflt(), info.modes))
        return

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
        if driver.SERVE_FLAG in arguments:
            for script in driver.scripts():
                serve(script, flags)
            return
        terms = bitwuzla.TermManager()
        parser = bitwuzla.Parser(terms, options)
        # The library's parser runs the commands and prints their results.
        parser.parse(paths[0] if paths else "/dev/stdin", False, True)
    except bitwuzla.BitwuzlaException as refusal:
        driver.reject(str(refusal))
    driver.finish()


driver.run(main)
