"""How many of a solver's models `check` decides, in each logic of a corpus laid out as `LOGIC/sat/FILE`."""

from __future__ import annotations

import argparse
import json
import subprocess
from pathlib import Path


def undecided_and_all(arguments: argparse.Namespace, folder: Path) -> tuple[list[str], int]:
    command = [arguments.smtquake, "check", str(folder), "--solver", arguments.solver, "--json"]
    checked = subprocess.run([*command, "--timeout", arguments.timeout], capture_output=True, check=False)
    files = [json.loads(line) for line in checked.stdout.splitlines()]
    with_model = [file for file in files if ["sat"] in file["answers"].values()]
    undecided = [
        f"{file['file']}: {unjudged['reason']}"
        for file in with_model
        for unjudged in file["unjudged"]
        if unjudged["what"] == "sat"
    ]
    return undecided, len(with_model)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--smtquake", default="target/release/smtquake")
    parser.add_argument("--solver", default="z3@5.5.0")
    parser.add_argument("--timeout", default="1s")
    parser.add_argument("--logics", default="*", help="a pattern of folder names")
    parser.add_argument("--verbose", action="store_true", help="name each undecided model")
    arguments = parser.parse_args()
    print("| Logic | Models | Decided |\n|---|---|---|")
    for folder in sorted(arguments.corpus.glob(f"{arguments.logics}/sat")):
        undecided, count = undecided_and_all(arguments, folder)
        print(f"| {folder.parent.name} | {count} | {count - len(undecided)} |", flush=True)
        if arguments.verbose and undecided:
            print("\n".join(undecided))


if __name__ == "__main__":
    main()
