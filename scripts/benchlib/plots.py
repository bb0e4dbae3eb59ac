"""One picture for each suite that has a shape to show."""

from collections.abc import Callable
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .measure import Row
from .suites import OURS

TITLES = {"flockers": "Flockers", "wolfsheepgrass": "WolfSheepGrass"}
# Okabe and Ito's colours, which colour-blind readers can tell apart.
OUR_COLOUR, PEER_COLOURS = "#0072B2", ["#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9"]


def draw(folder: Path, summaries: dict[str, list[Row]], hardware: str) -> None:
    panels = {"headline": bars, "large": bars, "strong": strong, "weak": weak, "size": size}
    for suite in summaries.keys() & panels.keys():
        figure = Figure(figsize=(9, 3.2), layout="constrained")
        for axes, (model, title) in zip(figure.subplots(1, len(TITLES)), TITLES.items()):
            axes.set_title(title, loc="left")
            axes.spines[["top", "right"]].set_visible(False)
            panels[suite](axes, [row for row in summaries[suite] if row["model"] == model and row["seconds"]])
        figure.supxlabel(f"Medians of whole-process time. {hardware}", fontsize=8, color="#555555")
        figure.savefig(folder / f"{suite}.png", dpi=100)


def bars(axes: Axes, rows: list[Row]) -> None:
    rows = sorted(rows, key=lambda row: -row["seconds"])
    colours = [OUR_COLOUR if row["program"] == OURS else "#999999" for row in rows]
    drawn = axes.barh([row["program"] for row in rows], [row["seconds"] for row in rows], color=colours)
    axes.bar_label(drawn, fmt="%.2f s", padding=3)
    axes.margins(x=0.18)
    axes.set_xlabel("seconds for {threads} {agents} {dim} {steps}".format_map(rows[0]))


def lines(axes: Axes, rows: list[Row], x: str, y: Callable[[Row, Row], float | None], label: str) -> None:
    """A line for each program. `y` is given a row and that program's first row."""
    for nth, program in enumerate(dict.fromkeys(row["program"] for row in rows)):
        own = [row for row in rows if row["program"] == program]
        colour = OUR_COLOUR if program == OURS else PEER_COLOURS[(nth - 1) % len(PEER_COLOURS)]
        axes.plot([row[x] for row in own], [y(row, own[0]) for row in own], "o-", color=colour, label=program)
    axes.set(xlabel=x, ylabel=label, ylim=(0, 1.1 * axes.get_ylim()[1]))
    if x == "threads":
        axes.set_xticks(sorted({row[x] for row in rows}))
    axes.legend(frameon=False)


def strong(axes: Axes, rows: list[Row]) -> None:
    threads = sorted({row["threads"] for row in rows})
    axes.plot(threads, threads, ":", color="#999999", label="ideal")
    lines(axes, rows, "threads", lambda row, first: first["seconds"] / row["seconds"], "speed-up over one thread")


def weak(axes: Axes, rows: list[Row]) -> None:
    lines(axes, rows, "threads", lambda row, _: row["seconds"], "seconds, at equal agents per thread")


def size(axes: Axes, rows: list[Row]) -> None:
    axes.set_xscale("log")
    lines(axes, rows, "agents", lambda row, _: row["ns_per_agent_step"], "ns per agent-step")
