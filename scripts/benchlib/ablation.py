"""What each part of the design is worth, and how much of a step is serial. See benches/design."""

import json
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median

from .measure import Case, Failure, Row
from .suites import FLOCK, WSG, resized, shrunk

Timings = dict[str, float]

# What is compared, the rung without it, the rung with it, and the phases that are timed in each.
# A phase with a minus before it is taken off.
COMPARISONS = [
    ("one thread : all threads", "one_thread", ["steps"], "design", ["steps"]),
    ("one lock for the grid : a lock word per bag", "one_lock", ["fill"], "word_per_bag", ["fill"]),
    (
        "a Mutex<Vec> per bag : a lock word per bag",
        "mutex_per_bag",
        ["clear", "fill"],
        "word_per_bag",
        ["clear", "fill"],
    ),
    ("serial clear : parallel clear", "serial_clear", ["clear"], "word_per_bag", ["clear"]),
    ("serial regrowth : parallel", "serial_grass", ["regrow"], "design", ["regrow"]),
    ("serial grazing : parallel", "serial_grass", ["graze"], "design", ["graze"]),
    ("hunt by atomic counters : pairs from bags", "atomic_hunt", ["hunt"], "design", ["hunt"]),
    ("hunt by counts and lots : pairs from bags", "counts_hunt", ["hunt", "rebuild wolves bags"], "design", ["hunt"]),
    ("bevy's Commands : row recycling", "commands", ["replay"], "design", ["settle"]),
    ("spawn buffers alone : row recycling", "spawn_buffers", ["replay"], "design", ["settle"]),
    ("unsorted rows : sorted rows", "unsorted", ["steps", "-sort rows"], "design", ["steps"]),
    ("Flockers, scalar : widest vectors", "flock_scalar", ["fly"], "flock_design", ["fly"]),
    ("Flockers, 128-bit : widest vectors", "flock_128", ["fly"], "flock_design", ["fly"]),
]


def run(binary: Path, threads: int, repeats: int, shrink: int) -> Iterator[tuple[str, list[Row]]]:
    """Yields the tables `ablation` and `serial_share`."""

    def take_turns(turns: list[tuple[str, Case]]) -> dict[tuple[str, Case], list[Timings]]:
        timings = defaultdict(list)
        for rung, case in turns * repeats:
            command = [binary, rung, *shrunk(replace(case, threads=threads), shrink).positionals()]
            done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
            if done.returncode != 0:
                raise Failure(f"the rung {rung} failed; it says why above")
            timings[rung, case].append(json.loads(done.stdout)["phases"])
        return timings

    names = dict.fromkeys(rung for _, without, _, with_it, _ in COMPARISONS for rung in (without, with_it))
    timings = take_turns([(rung, FLOCK if rung.startswith("flock") else WSG) for rung in names])
    by_rung = {rung: runs for (rung, _), runs in timings.items()}
    yield "ablation", [compare(by_rung, *comparison) for comparison in COMPARISONS]

    million = [
        ("flock_serial_share", replace(resized(FLOCK, 1_000_000), steps=48)),
        # The first steps double the population, and the later ones hold it there.
        ("serial_share", replace(resized(WSG, 500_000), steps=24)),
        ("serial_share", replace(resized(WSG, 500_000), steps=120)),
    ]
    yield "serial_share", [serial_share(shrunk(case, shrink), runs) for (_, case), runs in take_turns(million).items()]


def compare(
    timings: dict[str, list[Timings]], what: str, without: str, its_phases: list[str], with_it: str, phases: list[str]
) -> Row:
    def seconds(rung: str, phases: list[str]) -> float:
        return median(sum(-run[p[1:]] if p[0] == "-" else run[p] for p in phases) for run in timings[rung])

    slow, design = seconds(without, its_phases), seconds(with_it, phases)
    timed = " + ".join(phases)
    return {"comparison": what, "timed": timed, "rung_seconds": slow, "design_seconds": design, "ratio": slow / design}


def serial_share(case: Case, runs: list[Timings]) -> Row:
    share = median(run["serial"] / run["last"] for run in runs)
    return {
        "model": case.model,
        "agents": case.agents,
        "dim": case.dim,
        "over_steps": f"{case.steps - 23} to {case.steps}",
        "serial_percent": 100 * share,
        "projected_speedup_on_64": 1 / (share + (1 - share) / 64),
    }
