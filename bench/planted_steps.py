"""Makes one step of a real proof false, by a small change to its conclusion. z3 confirms that it is false."""

from __future__ import annotations

import random
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

sys.setrecursionlimit(1_000_000)

# An atom, or a list of trees.
Tree = Any
TOKEN = re.compile(r';[^\n]*|"(?:[^"]|"")*"|\|[^|]*\||[()]|[^\s()]+')
PAIRS = "< <=, > >=, + -, and or, bvadd bvsub, bvule bvult, bvsle bvslt, bvand bvor, bvshl bvlshr, true false"
SWAPS = {a: b for pair in PAIRS.split(", ") for a, b in (pair.split(), pair.split()[::-1])}
# These promise no implication.
LEFT_ALONE = re.compile(
    r"asserted|hypothesis|lemma|sk|.*~|nnf-.*|.*-def|seq.proof|trust|skolemize|proof-bind"
)
DECLARATIONS = (
    "declare-fun",
    "declare-const",
    "declare-sort",
    "declare-datatypes",
    "define-fun",
    "define-sort",
)
TRIES = 12


@dataclass
class Step:
    rule: str
    premises: list[Tree]
    # The list that holds the conclusion, and its place there.
    holder: list[Tree]
    place: int
    names: dict[str, Tree]
    variables: list[Tree]


@dataclass
class Planted:
    proof: str
    rule: str
    change: str


def parse(text: str) -> list[Tree]:
    stack: list[list[Tree]] = [[]]
    for token in TOKEN.findall(text):
        if token == "(":
            stack.append([])
        elif token == ")":
            stack[-2].append(stack.pop())
        else:
            stack[-1].append(token + "\n" if token.startswith(";") else token)
    return stack[0]


def show(tree: Tree) -> str:
    out, stack = [], [tree]
    while stack:
        top = stack.pop()
        if isinstance(top, str):
            out.append(top)
        else:
            stack += [")", *reversed(top), "("]
    return " ".join(out).replace("( ", "(")


def z3_steps(term: Tree, names: dict[str, Tree], variables: list[Tree]) -> Iterator[Step]:
    while isinstance(term, list) and term[0] == "let":
        for name, value in term[1]:
            if name.startswith("@") or (value[0] == "lambda"):
                yield from z3_steps(value, names, variables)
            names[name] = value
        term = term[2]
    if isinstance(term, str):
        return
    if term[0] == "lambda":
        yield from z3_steps(term[2], dict(names), variables + term[1])
        return
    for premise in term[1:-1]:
        yield from z3_steps(premise, names, variables)
    premises = [(names[it] if isinstance(it, str) else it)[-1] for it in term[1:-1]]
    yield Step(term[0] if isinstance(term[0], str) else term[0][1], premises, term, -1, names, variables)


def cpc_steps(commands: list[Tree]) -> Iterator[Step]:
    names = {it[1]: it[3] for it in commands if it[0] == "define" and it[1].startswith("@")}
    stated = {it[1]: it[2] for it in commands if it[0] in ("assume", "assume-push", "step")}
    for command in (it for it in commands if it[0] == "step"):
        premises = command[6] if command[5:6] == [":premises"] else []
        if all(it in stated for it in premises):
            yield Step(command[4], [stated[it] for it in premises], command, 2, names, [])


def changed(term: Tree, names: dict[str, Tree], rng: random.Random) -> tuple[Tree, str] | None:
    """Moves a numeral by one, or swaps an operator or a constant, somewhere along a random path."""
    if isinstance(term, str):
        if term in names:
            return changed(names[term], names, rng)
        number = re.fullmatch(r"(-?\d+)(\.0|/\d+)?", term)
        new = f"{int(number[1]) + 1}{number[2] or ''}" if number else SWAPS.get(term)
        if term.startswith("#b"):
            new = term[:-1] + "10"[int(term[-1])]
        return (new, f"{term} to {new}") if new else None
    if term[0] in ("_", "let", "forall", "exists", "@var"):
        return None
    for place in rng.sample(range(len(term)), len(term)):
        if found := changed(term[place], names, rng):
            return [*term[:place], found[0], *term[place + 1 :]], found[1]
    return None


def is_false(step: Step, conclusion: Tree, declarations: str, z3: str) -> bool:
    claim: Tree = ["and", "true", *step.premises, ["not", conclusion]]
    used = set(TOKEN.findall(show(claim)))
    for name, value in reversed(step.names.items()):
        if name in used:
            used |= set(TOKEN.findall(show(value)))
            claim = ["let", [[name, value]], claim]
    text = re.sub(r"(?<= )(-?\d+)/(\d+)(?= )", r"(/ (to_real \1) \2.0)", show(claim))
    text = re.sub(r"(?<= )-(\d+)(?=[ )])", r"(- \1)", text)
    variables = "".join(show(["declare-const", *it]) for it in step.variables)
    script = f"{declarations}{variables}(assert {text})(check-sat)"
    if re.search(r"\((div|mod|/) [^()]* 0(\.0)? \)", text):
        return False
    return subprocess.run([z3, "-T:1", "-in"], input=script, capture_output=True, text=True).stdout == "sat\n"


def plant(proof: str, script: Path, z3: str, rng: random.Random) -> Planted | None:
    reply = parse(proof)[0]
    commands = [it for it in parse(script.read_text()) + reply if isinstance(it, list)]
    declarations = "".join(show(it) for it in commands if it[0] in DECLARATIONS and not is_cpc(reply, it))
    root = next((it[1] for it in reply if it[0] == "proof"), None)
    steps = z3_steps(root, {}, []) if root else cpc_steps([it for it in reply if isinstance(it, list)])
    candidates = [it for it in steps if not LEFT_ALONE.fullmatch(it.rule)]
    for step in rng.sample(candidates, min(TRIES, len(candidates))):
        found = changed(step.holder[step.place], step.names, rng)
        if found and is_false(step, found[0], declarations, z3):
            step.holder[step.place] = found[0]
            return Planted(show(reply), step.rule, found[1])
    return None


def is_cpc(reply: list[Tree], command: Tree) -> bool:
    """Whether it is one of the script's declarations, as cvc5 states them again."""
    return reply[-1][0] != "proof" and any(it is command for it in reply if it[0] == command[0])
