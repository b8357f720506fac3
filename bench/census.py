"""Counts the distinct bugs among any fuzzer's triggers, without smtquake's grouping.

A crash counts by its site, which gdb gives for a bare signal. Wrong results, and crashes with no site, are
told apart by the release that first fixes them. Where that does not, all of one kind in one theory are one.
"""

from __future__ import annotations

import bisect
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

SECONDS = 3
# A version and its program.
Release = tuple[str, str]
# A wrong answer, a false model and a wrong rewrite may well have one cause.
WRONG_RESULT = "wrong result"
SITES = re.compile(r"Fatal failure within .* at (\S+:\d+)|File: (\S+\s+Line: \d+)|Failed to verify: (.*)")
BAD_MODEL = re.compile(
    r"an invalid model was generated|ERRORS SATISFYING ASSERTIONS|[cC]heckModel(?!.*cannot check)"
)
# cvc5 reports every step without a proof in one place, so these count once for each theory that it names.
PROOF_GAP = "The proof was incomplete"
THEORY_OF_GAP = re.compile(r"ARITH|ARRAYS|BOOL|BUILTIN|BV|DATATYPES|QUANTIFIERS|SETS|STRINGS|UF")
NO_BUG = re.compile(r"Unimplemented code|Expected result|bad_alloc|out of memory|interrupted by")
FRAME = re.compile(r"^#\d+ +(?:0x\w+ in )?(.+?) \(.*?(?: from (\S+))?$", re.MULTILINE)
SYSTEM = re.compile(r"/lib(c|m|gmp|stdc\+\+|gcc_s|pthread)[.-]")
REFUSAL = re.compile(r"^\(error(?!.*(model|[cC]annot get|core is not)).*|^unsupported", re.MULTILINE)
# A trigger is of the first theory that it uses.
THEORIES = {
    "finite fields": r"\bff\.|FiniteField",
    "sets and bags": r"\((set|bag|rel)\.|\((Set|Bag|FiniteSet) ",
    "floating point": r"\bfp\.|to_fp|Float",
    "strings and sequences": r"\b(str|seq|re)\.|String|\(Seq ",
    "datatypes": r"declare-datatype",
    "arrays": r"\(Array ",
    "bit-vectors": r"BitVec|#[bx]|\(_ bv",
    "arithmetic": r"\b(Int|Real)\b|[ (]\d",
    "core": r"",
}


@dataclass(frozen=True)
class Outcome:
    answers: tuple[str, ...] = ()
    crash: str | None = None
    has_bad_model: bool = False


def model_check(program: str) -> list[str]:
    return ["model_validate=true"] if Path(program).name == "z3" else ["--check-models"]


def outcome(command: list[str], trigger: Path, seconds: float = SECONDS) -> Outcome:
    try:
        run = subprocess.run(
            [*command, str(trigger)],
            capture_output=True,
            timeout=seconds,
            stdin=subprocess.DEVNULL,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return Outcome()
    text = (run.stdout + b"\n" + run.stderr).decode(errors="replace")
    answers = tuple(re.findall(r"^(sat|unsat|unknown)(?: \(\w+\))?$", REFUSAL.split(text)[0], re.MULTILINE))
    has_bad_model, crash = bool(BAD_MODEL.search(text)) and not REFUSAL.search(text), None
    if not BAD_MODEL.search(text) and not NO_BUG.search(text):
        site = SITES.search(text)
        crash = next(filter(None, site.groups())) if site else "" if run.returncode < 0 else None
        if crash and PROOF_GAP in text:
            theory_of_gap = THEORY_OF_GAP.search(text.partition(PROOF_GAP)[2])
            crash += f" for {theory_of_gap[0] if theory_of_gap else 'some step'}"
    return Outcome(answers, crash, has_bad_model)


def first_opposite(one: Outcome, other: Outcome) -> int | None:
    """The first check at which one says sat and the other unsat."""
    pairs = enumerate(zip(one.answers, other.answers, strict=False))
    return next((check for check, pair in pairs if set(pair) == {"sat", "unsat"}), None)


def faulting_function(command: list[str], trigger: Path) -> str | None:
    """The innermost named function that is the solver's own."""
    # With its debug symbols, a frame of the system's C library would not name that library.
    debugger = ["gdb", "-nx", "-batch", "-iex", "set debug-file-directory"]
    debugger += ["-ex", "run", "-ex", "backtrace 30", "--args"]
    run = subprocess.run(
        ["timeout", str(10 * SECONDS), *debugger, *command, str(trigger)],
        capture_output=True,
        stdin=subprocess.DEVNULL,
        check=False,
    )
    frames = FRAME.findall(run.stdout.decode(errors="replace"))
    own = (name for name, library in frames if name != "??" and not SYSTEM.search(library))
    return next((name.split("(")[0] for name in own), None)


def theory(trigger: Path) -> str:
    text = re.sub(r";.*", "", trigger.read_text(errors="replace"))
    return next(name for name, pattern in THEORIES.items() if re.search(pattern, text))


def by_fix(kind: str, trigger: Path, later: list[Release], is_fixed: Callable[[Release], bool]) -> str:
    fix = bisect.bisect_left(later, True, key=is_fixed)
    fate = f"fixed in {later[fix][0]}" if fix < len(later) else "not fixed"
    return f"{kind} in {theory(trigger)}, {fate}"


def identify(command: list[str], trigger: Path, later: list[Release]) -> str | None:
    """What the solvers' own output shows, or `None`. `later` holds the later releases, oldest first."""
    plain = [word for word in command if word not in model_check(command[0])]
    for own in (plain, plain + model_check(command[0])):

        def on(release: Release, own: list[str] = own) -> Outcome:
            return outcome([release[1], *own[1:]], trigger)

        first = outcome(own, trigger)
        if first.crash:
            return f"crash at {' '.join(first.crash.split())}"
        if first.crash is not None and (function := faulting_function(own, trigger)):
            return f"signal in {function}"
        wrong = first_opposite(first, on(later[-1])) if later else None

        def is_fixed(release: Release, first: Outcome = first, wrong: int | None = wrong) -> bool:
            now = on(release)
            if first.crash is not None:
                return now.crash is None
            if wrong is not None:
                return now.answers[wrong : wrong + 1] != (first.answers[wrong],)
            return not now.has_bad_model

        if first.crash is not None or wrong is not None or first.has_bad_model:
            return by_fix(WRONG_RESULT if first.crash is None else "signal", trigger, later, is_fixed)
    return None


def count_cautiously(bugs: list[str]) -> int:
    """One fault in memory can strike in many places, so this takes all bare signals for one bug."""
    return len({"signal" if bug.startswith("signal") else bug for bug in bugs})
