"""Runs an SMT-LIB file through cvc5's Python bindings, as the cvc5 program would."""

from __future__ import annotations

import sys

sys.path.insert(0, __file__.rpartition("/")[0])
sys.path.insert(1, sys.path[0] + "/library")

import driver

SHORT_FLAGS = {"i": "--incremental", "m": "--produce-models", "q": "--quiet", "V": "--version"}
VERBOSITY_FLAGS = {"quiet": "-1", "verbose": "1"}
HELP_TITLES = (b"Most commonly-used cvc5 options:", b"Additional cvc5 options:")
EXPERT = " (EXPERTS only)"
# What each command line came to, since looking its options up takes longer than most tests.
PARSED: dict[tuple[str, ...], tuple[list[tuple[str, str]], str]] = {}


def expand_short_flags(arguments: list[str]) -> list[str]:
    """Turn `-iq` into `--incremental --quiet`."""
    expanded: list[str] = []
    for word in arguments:
        if word.startswith("-") and word[1:] and all(letter in SHORT_FLAGS for letter in word[1:]):
            expanded.extend(SHORT_FLAGS[letter] for letter in word[1:])
        else:
            expanded.append(word)
    return expanded


def split_arguments(arguments: list[str], is_switch: dict[str, bool]) -> tuple[list[tuple[str, str]], str]:
    """Return the options in order, and the input's path."""
    options: list[tuple[str, str]] = []
    paths: list[str] = []
    words = iter(arguments)
    for word in words:
        name, equals, value = word[2:].partition("=")
        if word == "-" or not word.startswith("-"):
            paths.append(word)
        elif not word.startswith("--"):
            driver.reject(f"Error in option parsing: unknown option {word}")
        elif name in VERBOSITY_FLAGS:
            options.append(("verbosity", VERBOSITY_FLAGS[name]))
        elif name in is_switch:
            if not equals:
                value = "true" if is_switch[name] else next(words, "")
            options.append((name, value))
        elif name.startswith("no-") and is_switch.get(name[3:]) and not equals:
            options.append((name[3:], "false"))
        else:
            driver.reject(f"Error in option parsing: unknown option {word}")
    if len(paths) > 1:
        driver.reject("Too many input files specified.")
    return options, paths[0] if paths and paths[0] != "-" else "/dev/stdin"


def raise_stack_limit() -> None:
    """The cvc5 program does this, so without it a deep term would crash only here."""
    import resource

    _, hard = resource.getrlimit(resource.RLIMIT_STACK)
    resource.setrlimit(resource.RLIMIT_STACK, (hard, hard))


def limit_time(milliseconds: int) -> None:
    """`--tlimit` belongs to the program, not the library. SIGALRM ends the process."""
    import signal

    signal.setitimer(signal.ITIMER_REAL, milliseconds / 1000)


def library_help() -> list[str]:
    """The program's help. It is in the library as a few C strings, but no binding returns it."""
    with open("/proc/self/maps", errors="surrogateescape") as maps:
        paths = {line[line.index("/") : -1] for line in maps if "/" in line}
    texts: list[str] = []
    for path in sorted(path for path in paths if "cvc5" in path.rpartition("/")[2]):
        with open(path, "rb") as library:
            content = library.read()
        for title in HELP_TITLES:
            if (start := content.find(title)) >= 0:
                texts.append(content[start : content.index(0, start)].decode(errors="replace"))
    return "\n".join(texts).splitlines()


def read_descriptions(lines: list[str]) -> dict[str, tuple[str, str]]:
    """The heading and the description of each option, without its argument and aliases."""
    entries: list[tuple[str, list[str]]] = []
    heading = ""
    for line in lines:
        if line.startswith("  --"):
            entries.append((heading, line.split()))
        elif line.startswith("    ") and entries:
            entries[-1][1].extend(line.split())
        elif line.endswith(":"):
            heading = line
    descriptions: dict[str, tuple[str, str]] = {}
    for heading, (flag, *words) in entries:
        while words[:1] == ["|"]:
            # A short flag's argument is a word of its own.
            del words[: 3 if "=" in flag and "=" not in words[1] else 2]
        about = " ".join(word for word in words if word != "[*]")
        descriptions[flag[2:].partition("=")[0]] = (heading, about)
    return descriptions


def describe_option(name: str, about: str, info: dict[str, object]) -> str:
    """One line in the form of the program's help, with the modes and the default added."""
    is_expert = info.get("isExpert") or "expert" in str(info.get("category")).lower()
    if is_expert and EXPERT not in about:
        about += EXPERT
    default, modes = str(info.get("default")), info.get("modes")
    if info.get("type") is bool:
        return f"  --{name} {about} [*] (default: {default.lower()})\n"
    if isinstance(modes, list):
        return f"  --{name}=MODE {about}; modes: {', '.join(modes)} (default: {default})\n"
    return f"  --{name}={'N' if info.get('type') is int else 'ARG'} {about} (default: {default})\n"


class Solver:
    """One solver, set up by the program's arguments."""

    def __init__(self, arguments: list[str]) -> None:
        import cvc5  # type: ignore[import-not-found, unused-ignore]

        self.cvc5 = cvc5
        self.owner = cvc5.TermManager() if hasattr(cvc5, "TermManager") else None
        self.solver = cvc5.Solver() if self.owner is None else cvc5.Solver(self.owner)
        self.symbols = cvc5.SymbolManager(self.solver if self.owner is None else self.owner)
        if tuple(arguments) not in PARSED:
            words = expand_short_flags([word for word in arguments if word != driver.SERVE_FLAG])
            mentioned = {word[2:].partition("=")[0] for word in words}
            is_switch = {
                name: self.solver.getOptionInfo(name).get("type") is bool
                for name in self.solver.getOptionNames()
                if name in mentioned or f"no-{name}" in mentioned
            }
            PARSED[tuple(arguments)] = split_arguments(words, is_switch)
        self.options, self.path = PARSED[tuple(arguments)]
        self.set_options()
        if "tlimit" in dict(self.options):
            limit_time(int(self.solver.getOption("tlimit")))

    def set_options(self) -> None:
        # The library starts in incremental mode and the program does not.
        for name, value in [("incremental", "false"), *self.options]:
            try:
                self.solver.setOption(name, value)
            except RuntimeError as refusal:
                driver.reject(f"Error in option parsing: {refusal}")

    def __call__(self, source: str, is_file: bool = False) -> int:
        """Run a file or a text, and return the program's exit status."""
        parse_only = dict(self.options).get("parse-only") == "true"
        parser = self.cvc5.InputParser(self.solver, self.symbols)
        try:
            if is_file:
                parser.setFileInput(self.cvc5.InputLanguage.SMT_LIB_2_6, source)
            else:
                parser.setStringInput(self.cvc5.InputLanguage.SMT_LIB_2_6, source, "script")
            while not (command := parser.nextCommand()).isNull():
                name = command.getCommandName()
                if name == "exit":
                    break
                if parse_only and name.startswith(("check-", "get-")):
                    continue
                output = command.invoke(self.solver, self.symbols)
                driver.write(output)
                # A query that fails changes nothing, so the script can go on.
                if output.startswith("(error") and not name.startswith("get-"):
                    return 1
                if name == "reset":
                    self.set_options()
        except RuntimeError as refusal:
            driver.complain(f"Parse Error: {refusal}")
            return 1
        return 0

    def __del__(self) -> None:
        # Each points into the next.
        self.symbols = None
        self.solver = None


def main(arguments: list[str]) -> None:
    import cvc5  # type: ignore[import-not-found, unused-ignore]

    if "--version" in expand_short_flags(arguments):
        # Early bindings have no `__version__`.
        version = getattr(cvc5, "__version__", None) or cvc5.Solver().getVersion()
        driver.write(f"This is cvc5 version {version.decode() if isinstance(version, bytes) else version}\n")
        return
    if not hasattr(cvc5, "InputParser"):
        raise ImportError("these bindings have no parser, so they cannot run a file")

    raise_stack_limit()
    if driver.SERVE_FLAG in arguments:
        driver.serve(Solver, arguments)
    elif "--help" in arguments:
        solver = Solver([])
        descriptions = read_descriptions(library_help())
        sections: dict[str, list[str]] = {}
        for name in solver.solver.getOptionNames():
            info = solver.solver.getOptionInfo(name)
            if info.get("name", name) == name:
                heading, about = descriptions.get(name, ("Other options:", ""))
                sections.setdefault(heading, []).append(describe_option(name, about, info))
        driver.write("\n".join(f"{heading}\n{''.join(lines)}" for heading, lines in sections.items()))
        driver.finish()
    else:
        solver = Solver(arguments)
        driver.finish(solver(solver.path, is_file=True))


driver.run(main)
