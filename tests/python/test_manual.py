"""The code of the guide and of the notebook."""

import importlib.util
import os
import re
import sys
from pathlib import Path

import nbclient
import nbformat
import pytest
from gymnasium.utils.env_checker import check_env

DOCS = Path(__file__).parents[2] / "docs"
# Their examples run only where they are installed.
LARGE_LIBRARIES = ("SALib", "optuna", "pyabc")


@pytest.mark.filterwarnings("ignore")
def test_the_guide_runs(monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    missing = [name for name in LARGE_LIBRARIES if importlib.util.find_spec(name) is None]
    names = {}
    for code in re.findall(r"```python\n(.*?)```", (DOCS / "python.md").read_text("utf-8"), re.DOTALL):
        if not any(name in code for name in missing):
            exec(code, names)  # noqa: S102
    assert names["fit"].best["wolf_gain"] == pytest.approx(14, abs=3)
    check_env(names["Reserve"]())


@pytest.mark.filterwarnings("ignore")
def test_the_notebook_runs_and_shows_pictures(monkeypatch):
    # The kernel is found on the path.
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    notebook = nbclient.execute(nbformat.read(DOCS / "python.ipynb", as_version=4))
    shown = [kind for cell in notebook.cells for output in cell.get("outputs", []) for kind in output.get("data", {})]
    assert (shown.count("image/png"), shown.count("image/svg+xml")) == (3, 2)
