#!/usr/bin/env python3
"""Checks published crates with riffle: compat/published/run.py [--loom] [NAME...]

Cargo fetches each crate. A copy under target/published gets a manifest that names riffle in place
of loom, or has its imports changed. A planted bug must be caught, and the rest must pass.
With --loom the suites run on loom itself, to compare the times. MOST_CPU_SECONDS limits each
test program.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
WORK = ROOT / "target" / "published"
FACADE = json.dumps(str(ROOT / "compat" / "loom"))
LOOM = f'loom = {{ package = "riffle-loom", path = {FACADE}, features = ["futures"] }}'
REAL_LOOM = 'loom = { version = "0.7", features = ["futures"] }'
CHECK = json.dumps(str(ROOT / "crates" / "check"))
RIFFLE = f'riffle = {{ package = "riffle-check", path = {CHECK} }}'
QUARANTINE = "#[global_allocator] static ALLOCATOR: loom::Quarantine = loom::Quarantine;"
MOST_CPU_SECONDS = int(os.environ.get("MOST_CPU_SECONDS", "600"))
PROFILE = """
[profile.dev]
opt-level = 1
debug = false
lto = "off"
[profile.dev.build-override]
opt-level = 0
"""
VERSIONS = {
    "bytes": "1.12.2",
    "concurrent-queue": "2.5.0",
    "crossbeam-epoch": "0.9.21",
    "crossbeam-utils": "0.8.23",
    "diatomic-waker": "0.2.3",
    "event-listener": "5.4.2",
    "haphazard": "0.1.8",
    "left-right": "0.11.8",
    "loom": "0.7.3",
    "multishot": "0.3.2",
    "oneshot": "0.2.1",
    "parking": "2.2.1",
    "st3": "0.4.1",
    "threadpool": "1.8.1",
    "tokio": "1.55.1",
}


@dataclass(frozen=True)
class Edit:
    file: str
    pattern: str
    replacement: str


@dataclass(frozen=True)
class Trial:
    name: str
    crate: str
    dependencies: list[str]
    edition: str = "2021"
    # The crate's own test files, or else one of ours from this folder.
    tests: list[str] = field(default_factory=list)
    our_test: str | None = None
    # Or else its unit tests whose names have this word.
    unit_tests: str | None = None
    # Tests with this word in their names take too long.
    skipped: str | None = None
    # Set by a build script, since RUSTFLAGS would rebuild riffle.
    cfgs: list[str] = field(default_factory=list)
    # Stands in for src/lib.rs, where only some modules are checked.
    library: str | None = None
    edits: list[Edit] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)
    # Tests that must fail: for a planted bug, or for a reason in docs/from-loom.md.
    failures: frozenset[str] = frozenset()
    # Tests that allow a few milliseconds of real time, and so fail on a busy machine.
    timed: frozenset[str] = frozenset()


def planted(trial: Trial, bugs: list[Edit], failures: set[str]) -> Trial:
    edits = trial.edits + bugs
    return replace(trial, name=f"{trial.name}-planted", edits=edits, failures=frozenset(failures))


THREADPOOL = Trial(
    "threadpool",
    "threadpool",
    [RIFFLE, 'num_cpus = "1"'],
    edition="2018",
    our_test="threadpool.rs",
    edits=[Edit("src/lib.rs", r"^use std::(sync|thread)", r"use riffle::std::\1")],
)
CROSSBEAM = Trial(
    "crossbeam",
    "crossbeam-utils",
    [RIFFLE],
    our_test="crossbeam.rs",
    library="""
        mod primitive { pub use riffle::std::sync; }
        #[path = "sync/parker.rs"] pub mod parker;
        #[path = "sync/wait_group.rs"] pub mod wait_group;
    """,
    edits=[Edit("src/sync/parker.rs", r"^use std::time", "use riffle::std::time")],
)
LOOM_TESTS = """arc atomic atomic_int atomic_relaxed condvar deadlock double_panic_in_drop fence futures
    litmus mpsc mutex rwlock rwlock_regression1 smoke spec thread_api thread_local unsafe_cell yield"""
TRIALS = [
    Trial("parking", "parking", [LOOM], tests=["loom"], cfgs=["loom", 'feature="loom"']),
    Trial(
        "oneshot",
        "oneshot",
        [LOOM],
        edition="2024",
        tests=["loom", "sync", "future", "raw"],
        cfgs=["oneshot_loom", 'feature="std"', 'feature="async"', 'feature="loom"'],
        timed=frozenset(
            {
                "recv_deadline_time_should_elapse",
                "recv_timeout_time_should_elapse",
                "send_recv_different_threads",
            }
        ),
    ),
    THREADPOOL,
    planted(
        THREADPOOL,
        [Edit("src/lib.rs", r'\*self\s+\.empty_trigger\s+\.lock\(\)\s+\.expect\("[^"]*"\);', "")],
        {"join_waits_for_the_job"},
    ),
    CROSSBEAM,
    planted(
        CROSSBEAM,
        [
            Edit("src/sync/parker.rs", r"drop\(self\.lock\.lock\(\)\.unwrap\(\)\);", ""),
            Edit("src/sync/wait_group.rs", r"(fetch_sub\(1, Ordering::)Release", r"\1Relaxed"),
        ],
        {"a_parker_is_woken", "a_wait_group_orders_the_work"},
    ),
    Trial(
        "concurrent-queue",
        "concurrent-queue",
        [LOOM, 'crossbeam-utils = { version = "0.8", default-features = false }', 'fastrand = "2"'],
        tests=["loom"],
        cfgs=["loom", 'feature="std"', 'feature="loom"'],
        environment={"LOOM_MAX_PREEMPTIONS": "2"},
    ),
    Trial("crossbeam-utils", "crossbeam-utils", [LOOM], cfgs=["crossbeam_loom", 'feature="std"']),
    Trial(
        "crossbeam-epoch",
        "crossbeam-epoch",
        [LOOM, 'try-crossbeam-utils = { path = "../crossbeam-utils" }'],
        tests=["loom"],
        cfgs=["crossbeam_loom", 'feature="std"', 'feature="alloc"'],
        edits=[
            Edit("src/lib.rs", r"^extern crate loom_crate as loom;", "extern crate loom;"),
            Edit("tests/loom.rs", r"^use loom_crate as loom;", ""),
        ],
        skipped="treiber_stack",
        environment={"LOOM_MAX_PREEMPTIONS": "2"},
    ),
    Trial("bytes", "bytes", [LOOM], unit_tests="fuzz::", cfgs=["loom", 'feature="std"']),
    Trial(
        "diatomic-waker",
        "diatomic-waker",
        [LOOM, 'waker-fn = "1"'],
        unit_tests="tests::",
        cfgs=["diatomic_waker_loom", 'feature="alloc"'],
        environment={"LOOM_MAX_PREEMPTIONS": "1"},
    ),
    Trial(
        "event-listener",
        "event-listener",
        [LOOM, 'parking = "2"', 'pin-project-lite = "0.2"', 'waker-fn = "1"'],
        tests=["loom"],
        cfgs=["loom", 'feature="std"', 'feature="loom"'],
    ),
    Trial(
        "haphazard",
        "haphazard",
        [LOOM],
        tests=["loom"],
        cfgs=["loom", 'feature="std"'],
        edits=[Edit("tests/loom.rs", r"^use loom::thread;", f"use loom::thread;\n{QUARANTINE}")],
        skipped="folly_cleanup",
        environment={"LOOM_MAX_PREEMPTIONS": "2"},
    ),
    Trial(
        "left-right",
        "left-right",
        [LOOM, 'crossbeam-utils = "0.8"', 'slab = "0.4"'],
        edition="2018",
        tests=["loom"],
        cfgs=["loom"],
    ),
    Trial("multishot", "multishot", [LOOM], unit_tests="tests::", cfgs=["multishot_loom"]),
    Trial(
        "st3",
        "st3",
        [LOOM, 'crossbeam-utils = "0.8"'],
        tests=["loom"],
        cfgs=["st3_loom"],
        environment={"LOOM_MAX_PREEMPTIONS": "3"},
    ),
    Trial(
        "loom-tests",
        "loom",
        [LOOM, 'futures-util = { version = "0.3", default-features = false }'],
        edition="2018",
        tests=LOOM_TESTS.split(),
        cfgs=['feature="futures"'],
        library="",
        failures=frozenset(
            {
                "double_panic_at_branch_max",
                "lazy_static_arc_shutdown",
                "try_unwrap_multithreaded",
            }
        ),
    ),
]


def write(path: Path, text: str) -> None:
    """Leaves an unchanged file alone, so that cargo does not build it again."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists() or path.read_text() != text:
        path.write_text(text)


def fetch(versions: dict[str, str] = VERSIONS) -> dict[str, Path]:
    """The folder of each crate's source."""
    folder = WORK / "fetch"
    wanted = "".join(f'{name} = "={version}"\n' for name, version in versions.items())
    header = '[package]\nname = "fetch"\nedition = "2021"\n[workspace]\n[dependencies]\n'
    write(folder / "Cargo.toml", header + wanted)
    write(folder / "src" / "lib.rs", "")
    output = subprocess.check_output(["cargo", "metadata", "--format-version=1"], cwd=folder)
    return {it["name"]: Path(it["manifest_path"]).parent for it in json.loads(output)["packages"]}


def test_files(trial: Trial) -> list[str]:
    return ["ours"] if trial.our_test else trial.tests


def prepare(trial: Trial, source: Path) -> None:
    paths = [*source.glob("src/**/*.rs"), *source.glob("tests/**/*.rs"), *source.glob("*.md")]
    files = {path.relative_to(source).as_posix(): path.read_text() for path in paths}
    for edit in trial.edits:
        text, count = re.subn(edit.pattern, edit.replacement, files[edit.file], flags=re.MULTILINE)
        if count == 0:
            sys.exit(f"{trial.name}: nothing in {edit.file} matches {edit.pattern}")
        files[edit.file] = text
    if trial.library is not None:
        files["src/lib.rs"] = trial.library
    if trial.our_test:
        files["tests/ours.rs"] = (HERE / trial.our_test).read_text()
    prints = "".join(f"println!({json.dumps('cargo:rustc-cfg=' + cfg)});" for cfg in trial.cfgs)
    files["build.rs"] = f"fn main() {{ {prints} }}"
    library = "subject" if trial.library is not None else trial.crate.replace("-", "_")
    files["Cargo.toml"] = "\n".join(
        [
            f'[package]\nname = "try-{trial.name}"\nedition = "{trial.edition}"\nautotests = false',
            f'[lib]\nname = "{library}"\ntest = {json.dumps(bool(trial.unit_tests))}\ndoctest = false',
            '[lints.rust]\nunexpected_cfgs = "allow"\ndeprecated = "allow"',
            *(f'[[test]]\nname = "{name}"' for name in test_files(trial)),
            "[dependencies]",
            *trial.dependencies,
        ]
    )
    for name, text in files.items():
        write(WORK / trial.name / name, text)


def run(trial: Trial) -> bool:
    """Whether exactly the expected tests fail. The output is kept in the trial's folder."""
    environment = {"CARGO_TARGET_DIR": str(ROOT / "target"), **trial.environment, **os.environ}
    log = WORK / trial.name / "output.txt"
    command = ["cargo", "test", "--no-fail-fast", "--package", f"try-{trial.name}"]
    command += ["--", trial.unit_tests or "", *(["--skip", trial.skipped] if trial.skipped else [])]
    command = ["sh", "-c", f'ulimit -t {MOST_CPU_SECONDS} && exec "$@"', "sh", *command]
    with log.open("w") as output:
        subprocess.run(command, cwd=WORK, env=environment, stdout=output, stderr=output, check=False)
    text = log.read_text()
    passed = sum(map(int, re.findall(r"^test result: \S+ (\d+) passed", text, re.MULTILINE)))
    failed = set(re.findall(r"^---- (\S+) stdout ----$", text, re.MULTILINE))
    has_ended = text.count("\ntest result: ") == max(len(test_files(trial)), 1)
    seconds = sum(map(float, re.findall(r"^test result: .* finished in ([\d.]+)s$", text, re.MULTILINE)))
    is_expected = has_ended and bool(passed or failed) and failed - trial.timed == trial.failures
    verdict = "as expected" if is_expected else f"UNEXPECTED, see {log}"
    print(f"{trial.name}: {passed} passed in {seconds:.1f} s, failed {sorted(failed)}: {verdict}", flush=True)
    return is_expected


def on_real_loom(trial: Trial) -> Trial:
    dependencies = [REAL_LOOM if line == LOOM else line for line in trial.dependencies]
    edits = [edit for edit in trial.edits if QUARANTINE not in edit.replacement]
    return replace(trial, dependencies=dependencies, edits=edits, failures=frozenset())


def main(arguments: list[str]) -> int:
    names = [argument for argument in arguments if argument != "--loom"]
    trials = {trial.name: trial for trial in TRIALS}
    if "--loom" in arguments:
        trials = {it.name: on_real_loom(it) for it in TRIALS if LOOM in it.dependencies}
    if unknown := set(names) - trials.keys():
        sys.exit(f"no trial named {', '.join(sorted(unknown))}; there are {', '.join(trials)}")
    sources = fetch()
    members = json.dumps(list(trials))
    write(WORK / "Cargo.toml", f'[workspace]\nresolver = "2"\nmembers = {members}\n{PROFILE}')
    if not (WORK / "Cargo.lock").exists():
        shutil.copy(ROOT / "Cargo.lock", WORK)
    for trial in trials.values():
        prepare(trial, sources[trial.crate])
    # One without tests is only another's dependency.
    tested = [name for name, trial in trials.items() if test_files(trial) or trial.unit_tests]
    results = [run(trials[name]) for name in names or tested]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
