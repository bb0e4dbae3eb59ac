"""DataFrames and arrays in place of files."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import village
from pandas.testing import assert_frame_equal
from support import AWKWARD_TEXTS, report


def test_agents_come_back_as_they_were_given():
    first = village.Simulation(names=AWKWARD_TEXTS)
    first.step(3)
    given = {kind: first.agents(kind) for kind in ("villagers", "goats")}
    second = village.Simulation(init=given, seed=9)
    for kind, table in given.items():
        assert_frame_equal(second.agents(kind), table, check_exact=True)


def test_tables_give_the_run_that_files_give():
    goats = pd.DataFrame({"id": [50, 40], "x": [1, 2], "y": [0, 2]})
    trust = pd.DataFrame({"source": [0, 1], "target": [1, 2], "weight": [0.1, 1 / 3]})
    clubs = pd.DataFrame({"members": [[0, 1], [2]], "row": [5, 6]})
    grain = np.arange(12).reshape(3, 4)
    villagers = village.Simulation(agents=3, dim=3).agents("villagers")
    village.run(agents=3, dim=3, steps=0, agents_every=1, out="start")
    for name, table in {"goats": goats, "trust": trust, "clubs": clubs}.items():
        table.to_csv(f"{name}.csv", index=False)
    # A file has the top row first.
    np.savetxt("grain.csv", grain[::-1], fmt="%d", delimiter=",")

    init = {"goats": goats, "villagers": villagers}
    run = village.run(init=init, network=trust, groups=clubs, layer={"grain": grain})
    files = ["--init=goats=goats.csv", "--init=villagers=start/villagers.csv", "--layer=grain=grain.csv"]
    assert run.state_hash == report(*files, "--network=trust.csv", "--groups=clubs.csv")["state_hash"]
    assert run.final_metrics["ties"] == 2


def test_a_layer_is_indexed_by_y_and_then_x_and_sets_the_size():
    grain = np.arange(15, dtype=">u2").reshape(5, 3).T
    sim = village.Simulation(layer={"grain": grain})
    assert sim.metric("grain_at_2_1") == grain[1, 2]
    assert np.array_equal(sim.layer("grain"), grain)
    assert "5 by 3" in repr(sim)


def test_cells_without_data_take_the_default_with_a_warning():
    for grain in np.where(np.eye(3), np.nan, 4), np.ma.masked_array(np.full((3, 3), 4), np.eye(3)):
        with pytest.warns(village.ModelWarning, match="3 cells have no data") as caught:
            sim = village.Simulation(layer={"grain": grain})
        assert caught[0].filename == __file__
        assert np.array_equal(sim.layer("grain"), 4 - 4 * np.eye(3))


def test_a_network_may_be_pairs_names_or_several_files():
    pairs = village.Simulation(network=[(0, 1), (2, 1)]).network()
    assert pairs[["from", "to"]].values.tolist() == [[0, 1], [2, 1]]
    Path("a.txt").write_text("0 1\n")
    Path("b.txt").write_text("2 1\n")
    assert_frame_equal(village.Simulation(network=["a.txt", "b.txt"]).network(), pairs)
    run = village.run(network=pd.DataFrame({"from": ["Bo", "NA"], "to": ["Al", "Al"]}))
    assert run.tables["names"].name.tolist() == ["Al", "Bo", "NA"]


def test_a_table_of_another_library_is_taken():
    pyarrow = pytest.importorskip("pyarrow")
    goats = pyarrow.table({"id": [70], "x": [3], "y": [4]})
    assert village.Simulation(init={"goats": goats}).agents("goats").loc[70].tolist() == [3, 4]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"init": {"goats": pd.DataFrame({"x": [1, 99], "y": [1, 1]})}}, "<init goats>, row 1.*`x`"),
        ({"init": {"goats": pd.DataFrame({"x": [1.5], "y": [1]})}}, "row 0.*1.5"),
        ({"init": {"goats": pd.DataFrame({"x": [1, None], "y": [1, 1]})}}, "row 1.*empty"),
        ({"init": {"goats": pd.DataFrame({"x": [1]})}}, "`y`"),
        ({"init": {"goats": pd.DataFrame({"id": [7, 7], "x": [1, 1], "y": [1, 1]})}}, "row 1.*`7` is also on row 0"),
        ({"init": pd.DataFrame({"x": [1], "y": [1]})}, "villagers.*goats"),
        ({"layer": {"grain": [[1, 2], [3, -4]]}}, r"<layer grain>, cell \[1, 1\].*-4"),
        ({"layer": {"grain": np.zeros(4)}}, r"shape \(4,\)"),
        ({"layer": {"grain": np.zeros((0, 4))}}, "no cells"),
        ({"layer": {"grain": np.zeros((3, 3))}, "dim": 4}, "DIM_X is 4"),
        ({"network": np.zeros((3, 3))}, "a pair for each edge"),
        ({"groups": pd.DataFrame({"members": [[999]], "row": [1]})}, "999"),
    ],
)
def test_a_table_gets_the_checks_of_a_file(keywords, message):
    with pytest.raises(ValueError, match=message):
        village.run(**keywords)
