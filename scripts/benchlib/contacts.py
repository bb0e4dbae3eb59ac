"""Models with groups, networks, mail and events, beside a hand-written program or another build of krab."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

from .measure import Row
from .pairs import Command, compare, take_turns

PROGRAMS = ["outbreak", "virusnetwork", "boltzmann"]
DAYS = 180


def run(
    ours: dict[str, Path], yardsticks: dict[str, Path], baseline: Path | None, repeats: int, shrink: int, timeout: int
) -> Iterator[tuple[str, list[Row]]]:
    """Yields the tables `contacts` and `contacts_by_size`. `baseline` is a folder with the programs of another build."""
    people = 1_000_000 // shrink
    by_hand = Command(yardsticks["outbreak"], f"2 {people} 0 {DAYS}")
    pairs: list[tuple[Command, Command | None]] = [
        (Command(ours[name], f"2 {people} --steps {DAYS}"), by_hand) for name in ("outbreak", "plain_outbreak")
    ]
    for name, arguments in [("virusnetwork", f"2 {people}"), ("boltzmann", f"2 {people} --steps 30")]:
        pairs.append((Command(ours[name], arguments), Command(baseline / name, arguments) if baseline else None))
    yield "contacts", [compare(own, other, repeats, timeout) for own, other in pairs]

    sizes = [people, 30 * people]
    regions = [Command(ours["outbreak"], f"2 {size} --steps {DAYS}") for size in sizes]
    runs = take_turns(regions, repeats, timeout)
    costs = [1e9 * median(one.seconds for one in processes) / (size * DAYS) for size, processes in zip(sizes, runs)]
    rows: list[Row] = [
        {
            "run": str(region),
            "ns_per_person_day": cost,
            "over_smallest": cost / costs[0],
            "peak_mib": median(one.peak_mib for one in processes),
        }
        for region, cost, processes in zip(regions, costs, runs)
    ]
    yield "contacts_by_size", rows
