"""Times cases at their usual size and at a multiple of it, and prints how they grow."""

import argparse
import statistics
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from lab import Lab, open_lab


@dataclass
class Trial:
    """Only `run` is on the clock. `prepare` comes before each run, and `check` gets its answer."""

    run: Callable[[], Any]
    check: Callable[[Any], object]
    prepare: Callable[[], object] = lambda: None


@dataclass
class Case:
    """One row. A case with no `unit` has nothing that grows."""

    label: str
    build: Callable[[Lab, int], Trial]
    usual: int = 1
    unit: str = ""


def sample(lab: Lab, label: str, trial: Trial) -> float:
    trial.prepare()
    with lab.scope():
        start = time.perf_counter()
        answer = trial.run()
        seconds = time.perf_counter() - start
    if not trial.check(answer):
        raise SystemExit(f"{label}: a wrong answer: {answer!r:.1000}")
    return seconds


def rounds(lab: Lab, label: str, trials: list[Trial], quick: bool) -> list[list[float]]:
    """Takes the trials in turn, so that a busy moment costs them alike."""
    seconds, least = (0.1, 1) if quick else (0.5, 3)
    for trial in trials:
        sample(lab, label, trial)
    taken: list[list[float]] = []
    end = time.perf_counter() + seconds
    while len(taken) < least or time.perf_counter() < end:
        taken.append([sample(lab, label, trial) for trial in trials])
    return taken


def row(case: Case, lab: Lab, options: argparse.Namespace) -> list[str]:
    sizes = [case.usual, case.usual * options.times] if case.unit else [case.usual]
    with lab.scope():
        trials = [case.build(lab, size) for size in sizes]
        taken = rounds(lab, case.label, trials, options.quick)
    pick = min if options.fastest else statistics.median
    millis = [1000 * pick(samples) for samples in zip(*taken, strict=True)]
    figures = [f"{it:,.{2 if it < 10 else 1}f}" for it in millis]
    if not case.unit:
        return [case.label, "", *figures, "", ""]
    ratio = f"{millis[1] / millis[0]:.1f}"
    return [case.label, f"{case.usual:,} {case.unit}", *figures, ratio]


def parse_options(title: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run SUITE", description=title)
    add = parser.add_argument
    add("--quick", action="store_true", help="fewer rounds")
    add("--rows", default="", metavar="TEXT", help="only rows with this in their label")
    add("--times", default=10, type=int, metavar="N", help="the multiple, if not 10")
    add("--fastest", action="store_true", help="minimums, for a busy machine")
    return parser.parse_args()


def main(title: str, cases: Iterable[Case]) -> None:
    options = parse_options(title)
    chosen = [case for case in cases if options.rows in case.label]
    if not chosen:
        raise SystemExit(f"No row has {options.rows!r} in its label.")
    print(f"\n## {title}\n")
    print(f"| | usual size | usual, ms | {options.times} times that, ms | ratio |")
    print("|---|---|--:|--:|--:|")
    with open_lab() as lab:
        for case in chosen:
            print(f"| {' | '.join(row(case, lab, options))} |", flush=True)
