"""Agents that act one at a time: parallel rounds and plain ones, beside hand-written programs."""

import json
from collections.abc import Iterator
from math import isqrt
from pathlib import Path
from statistics import median

from .measure import Row
from .pairs import Command, compare, take_turns

PROGRAMS = ["civilviolence", "opinions", "schelling"]


def run(
    ours: dict[str, Path], yardsticks: dict[str, Path], repeats: int, shrink: int, timeout: int
) -> Iterator[tuple[str, list[Row]]]:
    """Yields the tables `rounds`, `rounds_serial_share` and `rounds_by_size`."""
    dim, people = isqrt(1136**2 // shrink), 1_000_000 // shrink
    town, crowd, shuffled = f"2 0 {dim} 5", f"2 {people} 100 10", " --set schedule=shuffled"
    tiled_turns = Command(yardsticks["turns"], town, {"TILE": str(min(64, dim // 2)), "SLICES": "4"})
    plain_opinions = Command(yardsticks["opinions"], f"1 {people} 0 10")
    pairs = [
        (Command(ours["civilviolence"], town), tiled_turns),
        (Command(ours["civilviolence"], town + shuffled), Command(yardsticks["turns"], f"1 0 {dim} 5")),
        (Command(ours["opinions"], crowd), plain_opinions),
        (Command(ours["opinions"], crowd + shuffled), plain_opinions),
    ]
    yield "rounds", [compare(own, other, repeats, timeout) for own, other in pairs]

    rungs = [f"tiles_serial_share {town}", f"partners_serial_share {crowd}"]
    shares: list[Row] = []
    for rung, runs in zip(rungs, take_turns([Command(ours["ablation"], rung) for rung in rungs], repeats, timeout)):
        phases = [json.loads(process.printed)["phases"] for process in runs]
        shares.append({"run": rung, "serial_percent": 100 * median(one["serial"] / one["last"] for one in phases)})
    yield "rounds_serial_share", shares

    # Both make the same number of steps, because later steps have fewer moves.
    sizes = [people // 10, people]
    towns = [Command(ours["schelling"], f"1 {agents} {isqrt(agents * 5 // 4)} 10 --json") for agents in sizes]
    costs = []
    for runs in take_turns(towns, repeats, timeout):
        results = [json.loads(process.printed) for process in runs]
        costs.append(median(1e9 * result["step_seconds"] / result["agent_steps"] for result in results))
    yield (
        "rounds_by_size",
        [{"run": str(town), "ns_per_turn": cost, "over_smallest": cost / costs[0]} for town, cost in zip(towns, costs)],
    )
