#!/usr/bin/env python3
"""Runs `cargo riffle test` on the test suites of published crates, just as the registry has them.

It prints a table of the verdicts, and then each test that is violated or refused. Any other flags
go to riffle, such as `--max-delay 0`.
"""

import argparse
import json
import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path
from typing import TypedDict

from run import ROOT, WORK, fetch

CRATES = {
    "once_cell": "1.21.4",
    "concurrent-queue": "2.5.0",
    "flume": "0.11.1",
    "parking_lot": "0.12.5",
    "crossbeam-deque": "0.8.8",
}
VERDICTS = ["holds", "holds-within-bound", "nothing-found", "violated", "incomplete", "refused"]


class Test(TypedDict, total=False):
    name: str
    target: str
    verdict: str
    reason: str
    trace: str


def check(name: str, source: Path, riffle: str, flags: list[str]) -> list[Test]:
    folder = WORK / "unmodified" / name
    if not folder.exists():
        shutil.copytree(source, folder)
        # Or cargo would take it for a member of riffle's workspace.
        with (folder / "Cargo.toml").open("a") as manifest:
            manifest.write("\n[workspace]\n")
    environment = {**os.environ, "CARGO_TARGET_DIR": str(WORK / "unmodified/target")}
    command = [riffle, "test", "--tests", "--json", *flags]
    done = subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.PIPE, check=False)
    tests: list[Test] = json.loads(done.stdout)["tests"]
    return [test for test in tests if test["verdict"] != "ignored"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--riffle", default=str(ROOT / "target/release/riffle"))
    parser.add_argument("--only", choices=CRATES, action="append", help="a crate [default: all]")
    options, flags = parser.parse_known_args()
    crates = {name: CRATES[name] for name in options.only or CRATES}
    sources = fetch(crates)
    results = {name: check(name, sources[name], options.riffle, flags) for name in crates}
    print(f"| Crate | Tests | {' | '.join(VERDICTS)} |\n|---|{'--:|' * (len(VERDICTS) + 1)}")
    for name, tests in results.items():
        counts = Counter(test["verdict"] for test in tests)
        print(f"| {name} {crates[name]} | {len(tests)} | {' | '.join(str(counts[it]) for it in VERDICTS)} |")
    for name, tests in results.items():
        for test in tests:
            if test["verdict"] in VERDICTS[3:]:
                print(name, test["target"], test["name"], test["verdict"], test.get("trace") or test.get("reason"))


if __name__ == "__main__":
    main()
