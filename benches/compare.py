#!/usr/bin/env python3
"""Runs riffle beside SPIN, stateright, loom and shuttle, and prints a Markdown table.

Needs Linux, spin, gcc and cargo. Name sections to run only those.
"""

import functools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterable

ROOT: Path = Path(__file__).resolve().parent.parent
PEERS: Path = ROOT / "benches" / "peers"
RIFFLE: str = str(ROOT / "target" / "release" / "riffle")
MINUTE: float = 60.0
VARIANTS: tuple[str, str] = ("five", "four")
FAULTS: tuple[str, ...] = ("no-wake", "racy-claim", "wait-once", "hold-both", "spin")
DEADLOCK_ALONE: str = "--only no-deadlock --no-reduce"


@dataclass
class Measured:
    output: str
    seconds: float
    peak_bytes: int

    def number(self, pattern: str) -> float:
        found = re.search(pattern, self.output)
        if found is None:
            sys.exit(f"no {pattern!r} in:\n{self.output}")
        return float(found.group(1))


def measure(command: list[str], cores: int = 1, limit: float = 600.0) -> Measured:
    allowed = sorted(os.sched_getaffinity(0))[-cores:]
    started = time.perf_counter()
    child = subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: os.sched_setaffinity(0, allowed),
    )
    timer = threading.Timer(limit, child.kill)
    timer.start()
    assert child.stdout is not None
    output = child.stdout.read()
    usage = os.wait4(child.pid, 0)[2]
    timer.cancel()
    return Measured(output, time.perf_counter() - started, usage.ru_maxrss * 1024)


def fastest(runs: Iterable[Measured]) -> Measured:
    return min(runs, key=lambda run: run.seconds)


def best_of(times: int, command: list[str]) -> Measured:
    return fastest(measure(command) for _ in range(times))


def verify(arguments: str) -> list[str]:
    return [RIFFLE, "verify", *arguments.split(), "--json"]


def first_check(run: Measured, verdict: str | None = "holds") -> dict[str, int]:
    document = json.loads(run.output)
    if verdict is not None and document["verdict"] != verdict:
        sys.exit(f"expected {verdict}:\n{run.output}")
    return document["checks"][0]


@functools.cache
def pan(model: str, spin_flags: str, gcc_flags: str, pan_flags: str) -> Measured:
    """Times the search alone, not SPIN's two compilations."""
    shutil.copy(PEERS / "promela" / model, ".")
    subprocess.run(["spin", *spin_flags.split(), "-a", model], check=True, stdout=subprocess.DEVNULL)
    subprocess.run(["gcc", "-O2", "-w", *gcc_flags.split(), "-o", "pan", "pan.c"], check=True)
    run = best_of(2, ["./pan", "-n", *pan_flags.split()])
    if run.number(r"errors: (\d+)") != 0 or "too small" in run.output:
        sys.exit(f"SPIN did not prove {model}:\n{run.output}")
    return run


def peer(name: str, arguments: str) -> list[str]:
    return [str(PEERS / "target" / "release" / name), *arguments.split()]


def row(work: str, ours: str, theirs: str, ratio: str) -> None:
    print(f"| {work} | {ours} | {theirs} | {ratio} |", flush=True)


def philosophers() -> None:
    def ours(count: int, jobs: int) -> Measured:
        return measure(verify(f"philosophers --count {count} {DEADLOCK_ALONE} --engine explore --jobs {jobs}"), jobs)

    # These take turns, since the machine's speed drifts.
    turns = [(ours(14, 1), ours(14, 2)) for _ in range(9)]
    one, two = (fastest(runs) for runs in zip(*turns))
    large = fastest(ours(16, 1) for _ in range(2))
    stateright = best_of(2, peer("sr_phil", "bfs 14"))
    spin = pan("phil.pml", "-DN=14", "-DSAFETY -DNOREDUCE -DBFS", "-w24")
    states, transitions = first_check(one)["states"], first_check(one)["transitions"]
    counts = (stateright.number(r"states=(\d+)"), stateright.number(r"edges=(\d+)"))
    if counts != (states, transitions) or one.output != two.output:
        sys.exit("the searches of 14 philosophers disagree")
    row(
        f"14 philosophers, {states:,} states, one core",
        f"{one.seconds:.2f} s",
        f"stateright {stateright.seconds:.1f} s, SPIN {spin.seconds:.1f} s",
        f"{min(stateright.seconds, spin.seconds) / one.seconds:.1f} times as fast",
    )
    row(
        "peak memory there, bytes a state",
        f"{one.peak_bytes / states:.1f}",
        f"stateright {stateright.peak_bytes / states:.0f}, SPIN {spin.peak_bytes / states:.0f}",
        f"{min(stateright.peak_bytes, spin.peak_bytes) / one.peak_bytes:.1f} times as small",
    )
    row("the same on two cores", f"{two.seconds:.2f} s", "", f"{one.seconds / two.seconds:.2f} times one core")
    slower = large.seconds / first_check(large)["transitions"] / (one.seconds / transitions)
    row("16 philosophers, one core", f"{large.seconds:.1f} s", "", f"{slower:.2f} times the time a transition")


def starvation() -> None:
    for variant in VARIANTS:
        run = best_of(3, verify(f"quadra --variant {variant}"))
        first_check(run)
        hand = "-DFOUR" if variant == "four" else ""
        spin = pan("quadra.pml", f"-DN=4 -DLIVE {hand}", "-DNFAIR=3", "-a -f -m2000000 -w23")
        row(
            f"quadra, hand of {variant}: all of `verify`, one core",
            f"{run.seconds:.2f} s",
            f"SPIN {spin.seconds:.1f} s, for one player's starvation",
            f"{spin.seconds / run.seconds:.0f} times as fast",
        )


def tables() -> None:
    """The explorer alone, at the largest table that takes it only seconds."""
    for variant in VARIANTS:
        run = measure(verify(f"quadra --players 6 --variant {variant} --engine explore"), cores=2)
        first_check(run)
        row(f"quadra, 6 players, hand of {variant}, any deal, two cores", summary(run), "", "")


def summary(run: Measured) -> str:
    document = json.loads(run.output)
    check = document["checks"][0]
    # Random runs count no states.
    states = max(int(check.get("states_exact", 0)) for check in document["checks"])
    size = f"{states:.3g} states, {run.peak_bytes >> 20:,} MiB"
    return f"{document['verdict']} by {check['engine']}, {run.seconds:.2f} s, {size}"


def diagrams() -> None:
    """The symbolic engine where the explorer and SPIN can still keep up."""
    philosophers = f"philosophers --count 14 {DEADLOCK_ALONE}"
    works = [("14 philosophers, deadlock", philosophers, ("phil.pml", "-DN=14", "-DSAFETY -DNOREDUCE -DBFS", "-w24"))]
    for variant in VARIANTS:
        hand = "-DFOUR" if variant == "four" else ""
        promela = ("quadra.pml", f"-DN=4 -DLIVE {hand}", "-DNFAIR=3", "-a -f -m2000000 -w23")
        works.append((f"quadra, 4 players, hand of {variant}, starvation", f"quadra --variant {variant} --only no-starvation", promela))
    for work, arguments, promela in works:
        symbolic = best_of(3, verify(f"{arguments} --engine symbolic"))
        explicit = best_of(3, verify(f"{arguments} --engine explore"))
        counts = {first_check(run)["states"] for run in (symbolic, explicit)}
        if DEADLOCK_ALONE in arguments and len(counts) != 1:
            sys.exit(f"the engines count {work} differently")
        spin = pan(*promela)
        row(
            f"{work}, one core",
            f"symbolic {symbolic.seconds:.3f} s",
            f"explorer {explicit.seconds:.2f} s, SPIN {spin.seconds:.1f} s",
            f"{explicit.seconds / symbolic.seconds:.1f} and {spin.seconds / symbolic.seconds:.0f} times as fast",
        )


def large() -> None:
    """What only the symbolic engine can do. Where no engine is named, riffle chooses."""
    works = [(f"quadra --players 8 --variant {variant}", "holds") for variant in VARIANTS]
    works += [(f"quadra --players 16 --variant {variant} --engine symbolic", "holds") for variant in VARIANTS]
    for engine in ("", " --engine symbolic"):
        works += [(f"quadra --players 8 --fault {fault}{engine}", "violated") for fault in FAULTS]
    works += [
        (f"philosophers --count 64 {DEADLOCK_ALONE}", "holds"),
        (f"philosophers --count 64 {DEADLOCK_ALONE} --engine symbolic", "holds"),
        ("philosophers --count 32 --only no-starvation --fairness strong", "holds"),
        ("philosophers --count 32 --only no-starvation --fairness weak", "violated"),
        ("queue --producers 16 --consumers 16 --capacity 4 --only no-deadlock", "holds"),
    ]
    for arguments, verdict in works:
        run = measure(verify(arguments))
        first_check(run, verdict)
        row(f"`verify {arguments}`", summary(run), "", "")


def choice() -> None:
    """What it costs to leave the choice of engine to riffle."""
    works = ["quadra", "bingo", "quadra --players 6", "quadra --players 8"]
    works += [f"quadra --players 8 --fault {fault}" for fault in FAULTS]
    works += ["barber --customers 5 --seats 3", "readers-writers --readers 3 --writers 2 --only no-deadlock"]
    for arguments in works:
        chosen = fastest(measure(verify(arguments), cores=2) for _ in range(3))
        patience = f"--timeout {int(2 * chosen.seconds) + 1}"
        alone = [verify(f"{arguments} --engine {engine} {patience}") for engine in ("explore", "symbolic")]
        runs = [measure(command, cores=2) for command in alone * 3]
        answers = [run for run in runs if json.loads(run.output)["verdict"] != "incomplete"]
        if answers:
            better = fastest(answers)
            ratio = f"{chosen.seconds / better.seconds:.2f} times the time"
            row(f"`verify {arguments}`", summary(chosen), summary(better), ratio)
        else:
            row(f"`verify {arguments}`", summary(chosen), "neither engine is done in twice the time", "")


def largest() -> None:
    for players in (4, 8, 16, 24, 32, 40):
        arguments = f"quadra --players {players}"
        row(f"`verify {arguments}`", summary(measure(verify(f"{arguments} --timeout {4 * MINUTE}"), cores=2)), "", "")


def one_move() -> None:
    run = best_of(3, verify("quadra --moves 1"))
    first_check(run, "holds-within-bound")
    loom = measure(peer("loom_quadra", "five 4 1 none"), limit=MINUTE + 5)
    outcome = f"{loom.seconds:.1f} s" if loom.output.startswith("ok") else f"not done in {loom.seconds:.0f} s"
    row("quadra, one move each, every schedule, both variants", f"{run.seconds:.3f} s", f"loom, hand of five: {outcome}", "")


def simulator() -> None:
    """The two sides take turns, since the machine's speed drifts."""
    bench = ["cargo", "bench", "-q", "--manifest-path", str(ROOT / "Cargo.toml"), "--bench", "simulator"]
    ours = dict.fromkeys(VARIANTS, 0.0)
    shuttle = dict(ours)
    for _ in range(15):
        run = measure(bench)
        for variant in VARIANTS:
            theirs = measure(peer("shuttle_quadra", f"{variant} 4 10 3000"))
            ours[variant] = max(ours[variant], run.number(rf"{variant} per_sec=(\d+)"))
            shuttle[variant] = max(shuttle[variant], theirs.number(r"exec_per_sec=(\d+)"))
    for variant in VARIANTS:
        row(
            f"simulated matches a second, hand of {variant}",
            f"{ours[variant]:,.0f}",
            f"shuttle {shuttle[variant]:,.0f}",
            f"{ours[variant] / shuttle[variant]:.1f} times as many",
        )


SECTIONS: dict[str, Callable[[], None]] = {
    section.__name__: section
    for section in (philosophers, starvation, simulator, one_move, tables, diagrams, large, choice, largest)
}


def main() -> None:
    wanted = sys.argv[1:] or list(SECTIONS)
    if not set(wanted) <= set(SECTIONS):
        sys.exit(f"choose among {', '.join(SECTIONS)}")
    subprocess.run(["cargo", "build", "--release", "--bin", "riffle", "--bench", "simulator"], cwd=ROOT, check=True)
    subprocess.run(["cargo", "build", "--release"], cwd=PEERS, check=True)
    print("| Work | riffle | Peers | Ratio |\n|---|---|---|---|", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in wanted:
            SECTIONS[name]()


if __name__ == "__main__":
    main()
