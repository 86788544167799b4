#!/usr/bin/env python3
"""Runs tokio's loom suite on riffle and on loom, and then with each ordering weakened in turn.

It fails if riffle misses a mutant that loom catches, or fails a test that loom passes.
tokio is built once for each checker, and a variable picks the mutant. Results
are kept for as long as the test program stays the same, so a run that is stopped goes on where it was.
"""

import argparse
import json
import os
import re
import resource
import shutil
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from run import HERE, LOOM, REAL_LOOM, ROOT, WORK, fetch, write

FOLDER = WORK / "tokio"
CHECKERS = {"riffle": LOOM, "loom": REAL_LOOM}
FEATURES = ["fs", "io-util", "net", "rt", "rt-multi-thread", "sync", "time", "test-util"]
DEPENDENCIES = """
bytes = "1"
libc = "0.2"
mio = { version = "1", features = ["os-poll", "os-ext", "net"] }
mockall = "0.13"
pin-project-lite = "0.2"
socket2 = { version = "0.6", features = ["all"] }
tokio-test = "0.4"
futures = { version = "0.3", default-features = false, features = ["std"] }
futures-test = "0.3"
"""
# As in tokio's own CI: optimised, with debug assertions.
PROFILE = """
[profile.dev]
opt-level = 3
debug = false
[profile.dev.build-override]
opt-level = 0
"""
# These only help the tests, and take long to optimise.
HELPERS = ["tokio", "tokio-stream", "futures-util", "futures-test", "bytes", "mio", "socket2", "mockall"]
# An ordering that is an argument of a call.
ORDERING = re.compile(r"\b(?:\w+::)*(?:Acquire|Release|AcqRel|SeqCst)(?=[,)])")
NOT_CODE = re.compile(r"\s*(//|(pub\S* )?use )|.*fence\(")
MOST_BYTES = 4 << 30


@dataclass(frozen=True)
class Result:
    verdict: str
    seconds: float
    reached: list[int]


def add_switches(name: str, text: str, places: list[str]) -> str:
    """Lets a variable weaken each ordering outside the tests, and adds its place to the list."""
    code, mark, tests = re.split(r"(^#\[cfg\(.*\btest\b.*\)\]\nmod \w+ \{|\Z)", text, maxsplit=1, flags=re.MULTILINE)
    lines = code.split("\n")
    for index, line in enumerate(lines):
        matches = [] if NOT_CODE.match(line) else list(ORDERING.finditer(line))
        for match in reversed(matches):
            switch = f"crate::weakened::ordering({len(places)}, {match[0]})"
            places.append(f"{name}:{index + 1}:{match.start() + 1} {match[0].split(':')[-1]}")
            lines[index] = lines[index][: match.start()] + switch + lines[index][match.end() :]
    return "\n".join(lines) + mark + tests


def prepare(source: Path) -> list[str]:
    """Writes a package for each checker, and gives the places of the mutants."""
    places: list[str] = []
    for path in sorted(source.glob("src/**/*.rs")):
        name, text = path.relative_to(source).as_posix(), path.read_text()
        if name == "src/lib.rs":
            text += "\nmod weakened;\n"
        elif "histogram" in name:
            # Its tests need proptest, and have no threads.
            text = text.replace("#[cfg(test)]\nmod test", "#[cfg(any())]\nmod test")
        elif "tests" not in name:
            text = add_switches(name, text, places)
        write(FOLDER / name, text)
    write(FOLDER / "src/weakened.rs", (HERE / "weakened.rs").read_text())
    cfgs = ["loom", "tokio_unstable", *(f'feature="{name}"' for name in FEATURES)]
    prints = "".join(f"println!({json.dumps('cargo:rustc-cfg=' + cfg)});" for cfg in cfgs)
    for checker, dependency in CHECKERS.items():
        write(FOLDER / checker / "build.rs", f"fn main() {{ {prints} }}")
        write(
            FOLDER / checker / "Cargo.toml",
            f'[package]\nname = "tokio-on-{checker}"\nedition = "2021"\n[lib]\npath = "../src/lib.rs"\n'
            f'[lints.rust]\nwarnings = "allow"\n[dependencies]\n{dependency}{DEPENDENCIES}',
        )
    plain = "".join(f"[profile.dev.package.{name}]\nopt-level = 0\n" for name in HELPERS)
    members = json.dumps(list(CHECKERS))
    write(FOLDER / "Cargo.toml", f'[workspace]\nresolver = "2"\nmembers = {members}\n{PROFILE}{plain}')
    if not (FOLDER / "Cargo.lock").exists():
        shutil.copy(ROOT / "Cargo.lock", FOLDER)
    return places


class Suite:
    """tokio's tests, built for one checker."""

    def __init__(self, checker: str, preemptions: int) -> None:
        command = ["cargo", "test", "--lib", "--no-run", "--package", f"tokio-on-{checker}"]
        command += ["--message-format=json-render-diagnostics", "--target-dir", str(ROOT / "target")]
        messages = map(json.loads, subprocess.check_output(command, cwd=FOLDER).splitlines())
        self.program: str = [it["executable"] for it in messages if it.get("executable")][-1]
        self.folder = FOLDER / "results" / f"{checker}-{Path(self.program).stat().st_mtime_ns}-{preemptions}"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.environment = {"LOOM_MAX_PREEMPTIONS": str(preemptions), "LOOM_MAX_BRANCHES": "10000", "RUST_BACKTRACE": "0"}

    def tests(self) -> list[str]:
        listing = subprocess.check_output([self.program, "--list"], text=True)
        return re.findall(r"^(.*): test$", listing, re.MULTILINE)

    def log(self, test: str, mutant: int | None = None) -> Path:
        return self.folder / f"{test.replace('::', '-')}-{mutant}.txt"

    def run(self, test: str, seconds: int, mutant: int | None = None) -> Result:
        """The verdict is `passes`, `fails`, or `slow` after so many seconds of CPU time."""
        log = self.log(test, mutant)
        kept, reached = log.with_suffix(".json"), log.with_suffix(".reached")
        if kept.exists():
            result = Result(**json.loads(kept.read_text()))
            if result.verdict != "slow" or result.seconds > seconds - 0.5:
                return result

        def limit() -> None:
            resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds + 1))
            resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

        reached.write_text("")
        environment = {**os.environ, **self.environment, "WEAKENED": str(mutant), "REACHED": str(reached)}
        with log.open("w") as output:
            command = [self.program, "--exact", test]
            child = subprocess.Popen(command, env=environment, stdout=output, stderr=output, preexec_fn=limit)  # noqa: PLW1509
            _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        verdict = {0: "passes", -signal.SIGXCPU: "slow"}.get(child.returncode, "fails")
        result = Result(verdict, usage.ru_utime + usage.ru_stime, [*map(int, reached.read_text().split())])
        kept.write_text(json.dumps(vars(result)))
        reached.unlink()
        return result


def compare_verdicts(riffle: Suite, loom: Suite, tests: list[str], seconds: int) -> bool:
    is_right = True
    both: list[tuple[float, float]] = []
    for test in tests:
        ours, theirs = riffle.run(test, seconds), loom.run(test, seconds)
        is_wrong = ours.verdict == "fails" and theirs.verdict != "fails"
        note = f"; UNEXPECTED, see {riffle.log(test)}" if is_wrong else ""
        times = f"riffle {ours.verdict} in {ours.seconds:.2f} s, loom {theirs.verdict} in {theirs.seconds:.2f} s"
        print(f"{test}: {times}{note}", flush=True)
        is_right &= not is_wrong
        if ours.verdict == theirs.verdict == "passes":
            both.append((ours.seconds, theirs.seconds))
    our_sum, their_sum = (sum(times[side] for times in both) for side in (0, 1))
    print(f"{len(both)} of {len(tests)} pass on both: riffle in {our_sum:.1f} s, loom in {their_sum:.1f} s")
    return is_right


def compare_mutants(riffle: Suite, loom: Suite, tests: list[str], places: list[str], seconds: int, quick: float) -> bool:
    """Uses the tests that pass on both within `quick` seconds."""
    plain = {test: [suite.run(test, seconds) for suite in (loom, riffle)] for test in tests}
    usable = [it for it in tests if {run.verdict for run in plain[it]} == {"passes"} and max(run.seconds for run in plain[it]) <= quick]
    usable.sort(key=lambda test: sum(run.seconds for run in plain[test]))
    outcomes: list[tuple[bool, bool]] = []
    for mutant, place in enumerate(places):
        reaching = [test for test in usable if any(mutant in run.reached for run in plain[test])]
        if not reaching:
            continue
        ours, theirs = (
            next((test for test in reaching if suite.run(test, seconds, mutant).verdict == "fails"), None)
            for suite in (riffle, loom)
        )
        note = f"; MISSED, see {loom.log(theirs, mutant)}" if theirs and not ours else ""
        print(f"{mutant} {place}: riffle {ours or 'passes'}, loom {theirs or 'passes'}{note}", flush=True)
        outcomes.append((ours is not None, theirs is not None))
    both, only_ours, missed = (outcomes.count(it) for it in [(True, True), (True, False), (False, True)])
    print(f"{len(usable)} tests reach {len(outcomes)} of {len(places)} mutants")
    print(f"both catch {both}, only riffle {only_ours}, only loom {missed}")
    return missed == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filter", nargs="?", default="loom|::time|watch", help="only the tests whose names match this pattern")
    parser.add_argument("--preemptions", type=int, default=2, help="the bound of both checkers")
    parser.add_argument("--seconds", type=int, default=60, help="the CPU time of one test")
    parser.add_argument("--mutants", type=float, metavar="SECONDS", help="try the mutants, on the tests that pass so soon")
    options = parser.parse_args()
    places = prepare(fetch()["tokio"])
    riffle, loom = (Suite(checker, options.preemptions) for checker in CHECKERS)
    tests = [test for test in loom.tests() if re.search(options.filter, test)]
    is_right = compare_verdicts(riffle, loom, tests, options.seconds)
    if options.mutants is not None:
        is_right &= compare_mutants(riffle, loom, tests, places, options.seconds, options.mutants)
    return 0 if is_right and tests else 1


if __name__ == "__main__":
    sys.exit(main())
