"""Holds z3 campaigns' groups against the releases that fix their triggers, and checks `bisect` and reports.

Each stored, reduced trigger is run with `smtquake check` on every installed z3 release after its own, until
one answers without the finding. Two triggers count as one bug if that release is the same and they share a
crash site, an option or tactic, or an operator outside `COMMON`; or if neither has any of those.
"""

from __future__ import annotations

import argparse
import json
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

COMMON = re.compile(
    r"set-.*|declare-.*|define-.*|get-.*|assert|check-sat.*|push|pop|then|let|_|!|as"
    r"|not|and|or|xor|=>|=|ite|distinct|<=?|>=?|\+|-|(str|seq)\.(\+\+|len|to.re)|fp|BitVec|FloatingPoint"
)
WRONG = {"wrong-unsat", "wrong-sat", "invalid-model"}


@dataclass
class Trigger:
    group: str
    file: Path
    record: dict[str, Any]
    fixed_in: str | None = None

    def causes(self) -> set[str]:
        if not self.record.get("site", "SIG").startswith("SIG"):
            return {self.record["site"]}
        text = self.file.read_text()
        declared = set(re.findall(r"\((?:declare|define)-\w+ (\S+)", text))
        heads = set(re.findall(r"\((?:_ )?([a-z*/^][^\s()]*|[*/^])", text)) - declared
        settings = re.findall(r"\(set-option :(\S+)", text) + re.findall(r"\(then ([^()]*) smt\)", text)
        found = {head for head in heads if (not COMMON.fullmatch(head) and len(head) != 1) or head in "*/^"}
        return (set(" ".join(settings).split()) - {"produce-models"}) or found or {"no operator"}


def run(program: str, *arguments: str) -> list[Any]:
    done = subprocess.run([program, *arguments, "--json"], capture_output=True, text=True, check=False)
    return [json.loads(line) for line in done.stdout.splitlines()]


def numbers(version: str) -> list[int]:
    return [int(number) for number in version.split(".")]


def status(checked: dict[str, Any], trigger: Trigger) -> str:
    kinds, kind = {found["kind"] for found in checked["findings"] if found["proved"]}, trigger.record["kind"]
    if kind in kinds:
        return "bad"
    answered = all(
        word in ("sat", "unsat", "unknown") for words in checked["answers"].values() for word in words
    )
    is_mended = not kinds or (kind == "wrong-unsat" and kinds == {"invalid-model"})
    return "good" if answered and is_mended else "skipped"


def statuses(program: str, release: str, triggers: list[Trigger]) -> list[str]:
    files = [str(trigger.file) for trigger in triggers]
    lines = run(program, "check", *files, "--solver", f"z3@{release}", "--timeout", "1s") if files else []
    return [status(checked, trigger) for checked, trigger in zip(lines, triggers, strict=True)]


def true_bugs(triggers: list[Trigger]) -> list[list[Trigger]]:
    bugs: list[list[Trigger]] = []
    for trigger in triggers:
        joined, apart = [trigger], []
        for bug in bugs:
            is_alike = (bug[0].record["kind"] in WRONG) == (trigger.record["kind"] in WRONG)
            shares = any(other.causes() & trigger.causes() for other in bug)
            if bug[0].fixed_in == trigger.fixed_in and is_alike and shares:
                joined += bug
            else:
                apart.append(bug)
        bugs = [*apart, joined]
    return bugs


def measure_groups(program: str, folder: Path, releases: list[str]) -> list[Trigger]:
    records = [json.loads(path.read_text()) for path in sorted(folder.glob("bugs/*/bug.json"))]
    triggers = [
        Trigger(bug["id"], folder / "bugs" / bug["id"] / f"{trigger['name']}.smt2", trigger)
        for bug in records
        for trigger in bug["triggers"]
        if bug["reduced"] and trigger["proved"] and "original" in trigger
    ]
    for release in releases:
        left = [it for it in triggers if not it.fixed_in and numbers(it.record["release"]) < numbers(release)]
        for trigger, verdict in zip(left, statuses(program, release, left), strict=True):
            trigger.fixed_in = release if verdict == "good" else None
    groups, bugs = {trigger.group for trigger in triggers}, true_bugs(triggers)
    mixed = [group for group in groups if len({it.fixed_in for it in triggers if it.group == group}) > 1]
    waiting = sum(not bug["reduced"] for bug in records)
    print(f"{folder}: {sum(bug['count'] for bug in records)} findings, {len(triggers)} reduced triggers kept")
    print(f"  {len(groups)} groups for {len(bugs)} bugs: {len(groups) / len(bugs):.2f} each")
    print(f"  {len(mixed)} groups mix fixes: {len(mixed) / len(groups):.1%} {sorted(mixed)}")
    print(f"  {waiting} more groups wait for reduction, {len(records) - waiting - len(groups)} lack proof")
    return triggers


def compare_bisect(program: str, triggers: list[Trigger], releases: list[str]) -> None:
    table = {release: statuses(program, release, triggers) for release in releases}
    agreeing = 0
    for position, trigger in enumerate(triggers):
        bad = next(release for release in releases if table[release][position] == "bad")
        later = releases[releases.index(bad) :]
        fixed = next((f"z3@{release}" for release in later if table[release][position] == "good"), None)
        flags = ["--releases", "z3", "--timeout", "1s", "--kind", trigger.record["kind"]]
        [bisected] = run(program, "bisect", str(trigger.file), *flags)
        agreeing += (bisected["first_bad"], bisected["first_fixed"]) == (f"z3@{bad}", fixed)
        print(
            f"  {trigger.group}: {bad} to {fixed}; ours {bisected['first_bad']} to {bisected['first_fixed']}"
        )
    print(f"bisect agrees with a run over all {len(releases)} releases on {agreeing} of {len(triggers)} bugs")


def paste_commands(program: str, folder: Path) -> None:
    """A report's command shows its bug if it prints what was stored, addresses and process numbers aside."""
    bugs, [written] = run(program, "bugs", str(folder))[0], run(program, "report", str(folder))
    failing = []
    for bug, report in zip(bugs, written["reports"], strict=True):
        block = re.search(r"^(`+)sh\n(.*?)\n\1$", Path(report).read_text(), re.MULTILINE | re.DOTALL)
        with tempfile.TemporaryDirectory() as empty:
            command = ["timeout", "20", "sh", "-c", block.group(2) if block else "false"]
            done = subprocess.run(command, cwd=empty, capture_output=True, check=False)
        has_died = done.returncode not in (0, 1, 124) or b"ASSERTION" in done.stderr + done.stdout
        is_same = Path(bug["file"]).with_suffix(".out").read_bytes() == done.stdout + done.stderr
        if not (is_same or has_died if bug["kind"] == "crash" else is_same):
            failing.append(bug["id"])
    print(f"  {len(bugs) - len(failing)} of {len(bugs)} reports' commands show their bug {failing}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("campaigns", nargs="+", type=Path)
    parser.add_argument("--smtquake", default="target/release/smtquake")
    parser.add_argument("--bisect", type=int, default=10, help="how many bugs to bisect")
    arguments = parser.parse_args()
    listed = run(arguments.smtquake, "solvers")[0]
    releases = [solver["version"] for solver in listed if solver["name"].startswith("z3@")]
    triggers = []
    for folder in arguments.campaigns:
        triggers += measure_groups(arguments.smtquake, folder, releases)
        paste_commands(arguments.smtquake, folder)
    one_each = list({trigger.group: trigger for trigger in triggers}.values())
    if arguments.bisect:
        compare_bisect(
            arguments.smtquake,
            one_each[:: max(len(one_each) // arguments.bisect, 1)][: arguments.bisect],
            releases,
        )


if __name__ == "__main__":
    main()
