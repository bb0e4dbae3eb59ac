import datetime
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import village
import wolfsheepgrass
from pandas.testing import assert_frame_equal
from support import AWKWARD_TEXTS, command_line, report


def test_two_models_work_side_by_side_and_a_seed_keeps_its_meaning():
    assert wolfsheepgrass.run(agents=1000, dim=100, steps=5).state_hash == "a37c51ce3607c2cc"
    assert list(village.run().metrics)[:3] == ["step", "villagers", "goats"]
    assert wolfsheepgrass.ModelError is not village.ModelError


@pytest.mark.parametrize("threads", [1, 3])
def test_a_run_is_that_of_the_command_line(threads):
    run = village.run(agents=40, dim=9, dim_y=5, steps=7, seed=2**63 + 1, wage=2.25, lambda_=0.5, threads=threads)
    printed = report(2, 40, 9, 7, "--dim-y=5", f"--seed={2**63 + 1}", "--set=wage=2.25", "--set=lambda=0.5", "--out=o")
    assert (run.state_hash, run.final_metrics, run.params) == (
        printed["state_hash"],
        printed["metrics"],
        printed["params"],
    )
    assert (run.steps, run.seed) == (7, 2**63 + 1)
    assert_frame_equal(run.metrics, pd.read_csv("o/metrics.csv"), check_exact=True)


def test_changes_in_mid_run_are_those_of_a_simulation():
    sim = wolfsheepgrass.Simulation(agents=500, dim=40)
    sim.step(3)
    sim.set(wolf_gain=2)
    sim.step(4)
    assert wolfsheepgrass.run(agents=500, dim=40, steps=7, set_at={3: {"wolf_gain": 2}}).state_hash == sim.state_hash


def test_columns_keep_their_types():
    villagers = village.run(agents_every=3, start_date="2026-03-01").tables["villagers"]
    types = {"step": "int64", "date": "datetime64[s]", "id": "uint64", "x": "int32", "health": "category"}
    types |= {"wealth": "float64", "height": "float32", "is_adult": "bool", "rank": "Int8", "token": "uint64"}
    assert {name: str(villagers[name].dtype) for name in types} == types
    assert list(villagers.health.cat.categories) == ["Well", "Ill", "Immune"]
    assert villagers.date.iloc[-1] == pd.Timestamp("2026-03-07")
    assert villagers["rank"].isna().tolist()[:2] == [False, True]
    assert villagers.gifts.tolist()[:3] == [[], [7], [7, 7]]
    assert villagers.errand.tolist()[:2] == ["Idle", {"Fetching": {"litres": 3}}]


def test_logs_counters_and_histograms_agree_with_the_agents():
    tables = village.run(agents_every=1).tables
    villagers = tables["villagers"]
    assert tables["sales"].groupby("step").size().to_dict() == {2: 30, 4: 30, 6: 30}
    ill = villagers[villagers.step == 6].health.eq("Ill").sum()
    assert tables["changes"].query("health == 'Ill'")["count"].sum() == ill > 0
    counts = tables["columns"].query("step == 6 and 0 <= low < 8")["count"]
    assert counts.tolist() == np.bincount(villagers[villagers.step == 6].x, minlength=8).tolist()


def test_an_undefined_metric_is_missing():
    run = village.run(agents=0)
    assert run.final_metrics["wealth"] is None
    assert run.metrics.wealth.isna().all()


@pytest.mark.parametrize("calendar", [{}, {"start_date": "2026-03-01", "step_length": "6 hours"}])
def test_tables_from_a_folder_are_those_from_memory(calendar):
    options = {"agents_every": 3, "fields_every": 6, "names": AWKWARD_TEXTS, **calendar}
    in_memory, in_files = village.run(**options).tables, village.run(out="study", **options).tables
    assert in_memory["villagers"].name.tolist()[: len(AWKWARD_TEXTS)] == AWKWARD_TEXTS
    # A layer of one number is written as rasters.
    assert set(in_files) == set(in_memory) - {"grain"}
    for name, table in in_files.items():
        assert_frame_equal(table, in_memory[name], check_exact=True, obj=name)


def test_a_table_that_another_run_has_replaced_is_refused():
    first = village.run(out="study")
    village.run(out="study", seed=1, overwrite=True)
    with pytest.raises(OSError, match="has changed since"):
        first.tables["metrics"]


def test_values_of_every_sort_reach_the_model():
    Path("prices.csv").write_text("1,2\n3,4.5\n")
    run = village.run(
        wage=np.float32(0.5),
        stops=np.True_,
        every=np.int64(3),
        every_=2,
        motto=" a=b, none ",
        fair=datetime.date(2026, 5, 1),
        prices=Path("prices.csv"),
        names=np.array(["x,y", "z"]),
        params={"lambda": 1, "wage": 9},
    )
    expected = {"wage": 0.5, "stops": True, "every": 3, "motto": " a=b, none ", "fair": "2026-05-01", "lambda": 1}
    assert run.params | expected | {"names": ["x,y", "z"]} == run.params
    assert (run.final_metrics["prices"], run.metrics.step.tolist()) == (10.5, [0, 2, 4])
    assert village.run(params=run.params).state_hash == run.state_hash


@pytest.mark.parametrize(
    ("keywords", "arguments"),
    [
        ({"wage": 101}, ["--set=wage=101"]),
        ({"wage": float("nan")}, ["--set=wage=nan"]),
        ({"fault": "often"}, ["--set=fault=often"]),
        ({"agents": -1}, ["--agents=-1"]),
        ({"steps": 2.5}, ["--steps=2.5"]),
        ({"threads": 5000}, ["--threads=5000"]),
        ({"start_date": "2026-02-30"}, ["--start-date=2026-02-30"]),
        ({"resume": "missing.krab"}, ["--resume=missing.krab"]),
        ({"init": {"cows": "cows.csv"}}, ["--init=cows=cows.csv"]),
    ],
)
def test_a_bad_value_has_the_message_of_the_command_line(keywords, arguments):
    with pytest.raises(ValueError) as raised:
        village.run(**keywords)
    assert command_line(*arguments).stderr.startswith(f"error: {raised.value}\n")


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"wages": 1}, "there is no parameter `wages`; did you mean `wage`?"),
        ({"agent": 1}, "did you mean `agents`?"),
        ({"motto": None}, "`motto` cannot be of type NoneType"),
        ({"prices": pd.DataFrame()}, "give the path of a file"),
        ({"init": {"goats": 3}}, "<init goats> cannot be of type int"),
    ],
)
def test_a_wrong_name_or_type_is_a_type_error(keywords, message):
    with pytest.raises(TypeError, match=message):
        village.run(**keywords)


def test_a_checkpoint_goes_on_in_python_and_on_the_command_line():
    village.run(steps=3, seed=4, wage=3, checkpoint="half.krab")
    whole = village.run(steps=6, seed=4, wage=3).state_hash
    assert village.run(resume="half.krab", steps=6).state_hash == whole
    assert report("--resume=half.krab", "--steps=6")["state_hash"] == whole


def test_pictures_are_written():
    village.run(png="last.png", plot="metrics.svg")
    assert Path("last.png").read_bytes().startswith(b"\x89PNG")
    assert "wealth" in Path("metrics.svg").read_text()


def test_a_run_can_be_pickled():
    for run in village.run(), village.run(out="study"):
        copy = pickle.loads(pickle.dumps(run))
        assert copy.state_hash == run.state_hash
        assert_frame_equal(copy.tables["sales"], run.tables["sales"])


def test_tables_offer_the_arrow_stream_interface():
    pyarrow = pytest.importorskip("pyarrow")
    changes = village.run().tables["changes"]
    table = pyarrow.RecordBatchReader.from_stream(changes).read_all()
    assert table["count"].to_pylist() == changes["count"].tolist()
    assert pyarrow.types.is_dictionary(table["health"].type)
