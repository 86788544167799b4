#!/usr/bin/env python3
"""Breaks the checker on purpose, in a copy, and fails unless the tests notice each time.

The mutants are in tests/mutants, in a file for each engine. A file has `suites`, the test binaries
to try in turn, and a `[[mutant]]` table for each mistake:

    name   what goes wrong
    file   the file, from the root of the workspace
    right  text that the file has exactly once; any white space matches any other
    wrong  what replaces it
    hint   optional: the suite and the test that is likely to notice, to be run first

Needs Python 3.11.
"""

import argparse
import os
import re
import signal
import subprocess
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

ROOT: Path = Path(__file__).resolve().parent.parent
# The copy stays between runs, so that only what has changed is built again.
COPY: Path = ROOT / "target" / "mutants"
CARGO_TEST: list[str] = ["cargo", "test", "--no-default-features", "--test"]
# A mutant may make a test loop for ever, which counts as noticing it.
PATIENCE_SECONDS: int = 900


@dataclass
class Mutant:
    engine: str
    suites: list[str]
    name: str
    file: str
    right: str
    wrong: str
    hint: str = ""

    def applied_to(self, source: str) -> str:
        """Raises ValueError unless the mutant fits in exactly one place."""
        pattern = r"\s+".join(re.escape(word) for word in self.right.split())
        mutated, count = re.subn(pattern, lambda _: self.wrong, source)
        if count != 1:
            raise ValueError(f"{self.right!r} is in {self.file} {count} times, not once")
        return mutated


def load() -> list[Mutant]:
    mutants = []
    for path in sorted((ROOT / "tests" / "mutants").glob("*.toml")):
        table = tomllib.loads(path.read_text())
        mutants += [Mutant(path.stem, table["suites"], **fields) for fields in table["mutant"]]
    return mutants


def all_apply(mutants: list[Mutant]) -> bool:
    misfits = 0
    for mutant in mutants:
        try:
            mutant.applied_to((ROOT / mutant.file).read_text())
        except (OSError, ValueError) as cause:
            print(f"{mutant.engine}: {mutant.name}: {cause}", file=sys.stderr)
            misfits += 1
    return misfits == 0


def update_copy() -> None:
    """Writes only the files that differ, since cargo goes by their times."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.run(listing, cwd=ROOT, check=True, capture_output=True, text=True).stdout
    wanted = {COPY / name: ROOT / name for name in names.split("\0") if (ROOT / name).is_file()}
    for copy, original in wanted.items():
        content = original.read_bytes()
        if not copy.is_file() or copy.read_bytes() != content:
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(content)
    for folder in ("compat", "crates", "models", "src", "tests"):
        for stale in set((COPY / folder).rglob("*.rs")) - wanted.keys():
            stale.unlink()


def run(command: list[str]) -> tuple[bool, str]:
    """Whether the command succeeded in time, and what it printed."""
    environment = {**os.environ, "PROPTEST_MAX_SHRINK_ITERS": "0"}
    with subprocess.Popen(
        command,
        cwd=COPY,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            output, _ = process.communicate(timeout=PATIENCE_SECONDS)
            return process.returncode == 0, output
        except subprocess.TimeoutExpired:
            return False, "it did not end"
        finally:
            # Ending cargo alone would leave its test running.
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def tests_of(suite: str) -> list[str]:
    """Builds a suite, and names its tests."""
    is_built, output = run([*CARGO_TEST, suite, "--", "--list"])
    if not is_built:
        sys.exit(output)
    return [line.removesuffix(": test") for line in output.splitlines() if line.endswith(": test")]


def first_failure(suite: str, word: str = "") -> str | None:
    """Runs the tests whose names have `word`, one by one, and stops at the first that fails."""
    for test in tests_of(suite):
        if word in test:
            has_passed, _ = run([*CARGO_TEST, suite, "--", "--include-ignored", "--exact", test])
            if not has_passed:
                return f"{suite} {test}"
    return None


def noticing_test(mutant: Mutant) -> str | None:
    path = COPY / mutant.file
    source = path.read_text()
    path.write_text(mutant.applied_to(source))
    try:
        if mutant.hint and (test := first_failure(*mutant.hint.split())):
            return test
        for suite in mutant.suites:
            if test := first_failure(suite):
                return test
        return None
    finally:
        path.write_text(source)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("words", nargs="*", help="take only mutants with one in their name or engine")
    parser.add_argument("--check", action="store_true", help="only see that every mutant applies")
    arguments = parser.parse_args()
    mutants = load()
    if arguments.words:
        mutants = [it for it in mutants if any(word in f"{it.engine} {it.name}" for word in arguments.words)]
    if not mutants:
        sys.exit("no mutant has such a name")
    if not all_apply(mutants):
        sys.exit(1)
    if arguments.check:
        print(f"all {len(mutants)} mutants apply")
        return

    update_copy()
    survivors = 0
    noticing: set[str] = set()
    for mutant in mutants:
        test = noticing_test(mutant)
        print(f"{mutant.engine}: {mutant.name}\n    noticed by {test or 'NOBODY'}", flush=True)
        if test is None:
            survivors += 1
        else:
            noticing.add(test)
    # A test that fails anyway has noticed nothing. The others need not be run.
    for test in sorted(noticing):
        if first_failure(*test.split()):
            sys.exit(f"{test} fails without a mutant")
    sys.exit(1 if survivors else 0)


if __name__ == "__main__":
    main()
