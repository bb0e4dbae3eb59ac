"""Docstrings and signatures that name the model's own parameters."""

import inspect
from collections.abc import Callable
from typing import Any

from ._arguments import option_keyword
from ._description import DEFAULT_SIZES, PARAMETERS_BY_KEYWORD, parameter_help

SETTINGS = """\
agents, dim, dim_y: The agents at the start ({agents}), and the world's width ({dim}) and height (its width).
steps, seed: The step to run to ({steps}), and the seed of all draws ({seed}).
threads: How many threads to use; 0, for all cores, by default.
start_date, step_length: The date of step 0, and how long a step lasts, such as "6 hours".
params: Parameters as a dict, or from a JSON or TOML file. Keywords win over it.
init, layer, network, groups: What to start from in place of the set-up's, as a dict by name: files, DataFrames,
    arrays of cells or arrays of pairs. If the model has only one of that sort, the dict may be left out.
map: The regions and roads of a model with maps, as a dict by name: files or GeoDataFrames.
crs, map_crs, map_select: The world's projection; and by name, a file's coordinate system and the part of it to read.
edge_delimiter, edge_columns: How to read edge lists, such as "tab" and "from=2,to=3".
resume: Goes on from this checkpoint.
vectors: Caps the vector instructions of neighbour searches. Results stay the same.
progress: Whether to show a progress bar. By default, long calls do on a terminal and in a notebook.
""".format(**DEFAULT_SIZES)

EXPERIMENTS = """\
vary: By parameter or size, a list of values, or a range to draw from: `(low, high)` or `(low, high, "log")`.
    None stands for all values of a flag or a choice.
metric: The outputs to study, such as "sheep", "sheep:peak" or "sheep:mean:100:200". By default all final values.
series, every: Also keeps each run's metrics at every step, or every Nth.
keep_tables, keep_agents, varied_columns: Also keeps the logs, or the last agents, of all runs; with the varied values.
agent_limit: Ends a run with an error once it has more agents.
out, format, overwrite, rebuilt: Keeps the runs in this folder. The same call then makes only those that are missing.
"""


def describe(function: Callable[..., Any], options: type | None, *shared: str) -> None:
    """Spells out the `options` and the parameters, which `function` takes as `**keywords`."""
    own = inspect.cleandoc(function.__doc__ or "")
    function.__doc__ = "\n".join([own, *(text.rstrip() for text in shared), "", parameter_help()]).strip()
    defaults: dict[str, object] = {name: one.default for name, one in PARAMETERS_BY_KEYWORD.items()}
    names = options.__annotations__ if options else ()
    defaults = {option_keyword(name): DEFAULT_SIZES.get(name) for name in names} | defaults
    *leading, _ = inspect.signature(function).parameters.values()
    plain = [one.replace(annotation=one.empty) for one in leading]
    keywords = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
        for name, default in defaults.items()
        if all(name != one.name for one in leading)
    ]
    vars(function)["__signature__"] = inspect.Signature([*plain, *keywords])
