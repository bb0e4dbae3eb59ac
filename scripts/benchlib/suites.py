"""What is timed."""

from dataclasses import replace
from math import isqrt

from .measure import Case

OURS = "krab"
NAMES = ["headline", "large", "strong", "weak", "size", "extremes"]

FLOCK = Case("flockers", 2, 32_000, 565, 200)
WSG = Case("wolfsheepgrass", 2, 128_000, 1131, 200)


def resized(case: Case, agents: int) -> Case:
    """The case with this many agents at the same density."""
    return replace(case, agents=agents, dim=max(1, isqrt(case.dim**2 * agents // case.agents)))


def shrunk(case: Case, shrink: int) -> Case:
    return case if shrink == 1 or case.agents == 0 else resized(case, max(1, case.agents // shrink))


def thread_ladder(most: int) -> list[int]:
    return sorted({2**power for power in range(most.bit_length())} | {most})


def groups(suite: str, max_threads: int, shrink: int) -> list[list[Case]]:
    """The suite's cases. Those of one group are compared with each other, and so take turns."""
    ladder, both = thread_ladder(max_threads), (FLOCK, WSG)
    all_groups = {
        "headline": [[FLOCK], [WSG]],
        "large": [[Case(FLOCK.model, 2, 1_000_000, 3162, 20)], [Case(WSG.model, 2, 2_000_000, 5000, 20)]],
        "strong": [[replace(case, threads=n) for n in ladder] for case in both],
        "weak": [[replace(resized(case, n * case.agents), threads=n) for n in ladder] for case in both],
        "size": [
            [replace(resized(case, 10**power), threads=max_threads, steps=10) for power in range(4, 8)] for case in both
        ],
        "extremes": [
            [Case(WSG.model, 2, agents, 2, 20) for agents in (200_000, 400_000)],
            [Case(WSG.model, 2, agents, 10_000, 20) for agents in (0, 1000)],
            # With no agents, a step is all overhead.
            *([Case(case.model, n, agents, 32, 20_000) for agents in (0, 100) for n in (1, 2)] for case in both),
        ],
    }
    return [[shrunk(case, shrink) for case in group] for group in all_groups[suite]]
