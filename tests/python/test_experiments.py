import os
import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import village
from pandas.testing import assert_frame_equal
from support import AWKWARD_TEXTS, python, report


def test_each_row_of_run_many_can_be_repeated_alone():
    table = pd.DataFrame({"wage": [1 / 3, 2, 2], "agents": [5, 6, 6], "stops": [True, False, False]}, index=[*"abc"])
    runs = village.run_many(table, replicates=2, steps=5)
    assert (runs.index.tolist(), runs.replicate.tolist()) == ([*"aabbcc"], [0, 1] * 3)
    assert runs.wage.tolist() == table.wage.repeat(2).tolist()
    for row in runs.itertuples():
        alone = village.run(wage=row.wage, agents=row.agents, stops=row.stops, seed=row.seed, steps=5)
        assert (row.state_hash, row.wealth) == (alone.state_hash, alone.final_metrics["wealth"])


def test_an_index_that_is_named_after_a_parameter_sets_it():
    table = pd.DataFrame({"wage": [0, 1], "scenario": ["low", "high"], "agents": 1}).set_index(["scenario", "wage"])
    runs = village.run_many(table)
    assert runs.wealth["high", 1] - runs.wealth["low", 0] == pytest.approx(6)


@pytest.mark.filterwarnings("ignore:every point ends in the same state")
def test_varied_values_keep_their_types():
    runs = village.sweep(vary={"motto": AWKWARD_TEXTS}).runs
    assert runs.motto.tolist() == AWKWARD_TEXTS
    assert village.run_many(runs[["motto"]]).motto.tolist() == AWKWARD_TEXTS
    vary = {"wage": (1, 3), "fault": ["none"], "stops": None, "fair": [pd.Timestamp("2026-05-01"), None]}
    runs = village.sweep(vary=vary | {"names": [["a", "b"]], "dim_y": range(2, 3)}).runs
    assert len(runs) == 8
    assert [str(runs[name].dtype) for name in vary] == ["float64", "category", "bool", "datetime64[s]"]
    assert runs.fair.isna().tolist()[:2] == [False, True]


def test_a_sweep_is_that_of_the_command_line():
    found = village.sweep(vary={"wage": [1, 2], "lambda_": "0:1:0.5"}, replicates=3, series=True, keep_tables=True)
    report(
        "sweep", "--vary=wage=1,2", "--vary=lambda=0:1:0.5", "--replicates=3", "--series", "--keep-tables", "--out=o"
    )
    for name in "summary", "series", "bands", "tables/sales":
        expected = pd.read_csv(f"o/{name}.csv")
        assert_frame_equal(found.tables[name], expected, check_dtype=False, obj=name)
    assert found.tables["tables/changes"].health.dtype == "category"
    assert found._repr_svg_() == Path("o/plot.svg").read_text()
    assert_frame_equal(pickle.loads(pickle.dumps(found)).summary, found.summary)


def test_failed_runs_are_rows_with_a_warning():
    with pytest.warns(village.ModelWarning, match="1 of 2 runs failed"):
        runs = village.run_many(pd.DataFrame({"fault": ["none", "panics"]}))
    assert runs.error.isna().tolist() == [True, False]
    assert "a goat has tripped" in runs.error[1]
    assert (str(runs.goats.dtype), runs.goats[0]) == ("Int64", 2)


def test_sensitivity_finds_the_one_parameter_that_matters():
    found = village.sensitivity(vary={"wage": (0, 10), "lambda": (0, 1)}, metric="wealth", samples=32)
    total = found.indices.set_index("parameter").total
    assert total["wage"] == pytest.approx(1, abs=0.2)
    assert total["lambda"] == 0


@pytest.mark.filterwarnings("ignore::village.ModelWarning")
def test_calibration_and_inference_find_the_wage():
    dated = {"start_date": "2026-03-01", "vary": {"wage": (0, 10)}}
    target = village.run(wage=4, start_date="2026-03-01").metrics.set_index("date").wealth
    fit = village.calibrate(target, budget=80, **dated)
    assert village.run(**fit.best).params["wage"] == pytest.approx(4, abs=0.1)
    assert fit.loss == fit.runs.loss.min()

    posterior = village.infer(target, likelihood="normal:1", prior={"wage": ("normal", 4, 2)}, budget=400, **dated)
    assert np.average(posterior.posterior.wage, weights=posterior.posterior.weight) == pytest.approx(4, abs=0.1)
    assert posterior.summary.low_95[0] < 4 < posterior.summary.high_95[0]
    drawn = village.sweep(posterior=posterior.posterior, replicates=5).runs.wage
    assert drawn.isin(posterior.posterior.wage).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: village.run_many(pd.DataFrame({"wage": [1, 200]})), "^<design>, row 1.*`wage` cannot be `200`"),
        (lambda: village.run_many(pd.DataFrame({"wage": [1, None]})), "^<design>, row 1"),
        (lambda: village.run_many(pd.DataFrame({"wages": [1]})), "did you mean `wage`?"),
        (lambda: village.run_many(pd.DataFrame({"wage": []})), "no rows"),
        (lambda: village.sweep(vary={"wage": []}), "is empty"),
        (lambda: village.sweep(vary={"wage": [1]}, wage=2), "keep one"),
        (lambda: village.calibrate(pd.DataFrame({"step": [99], "ill": [1]}), vary={"wage": (0, 1)}), "^<target>"),
    ],
)
def test_a_bad_experiment_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_folder_is_finished_by_the_same_build_and_refuses_another():
    goats = {"goats": pd.DataFrame({"id": [99], "x": [1], "y": [1]})}
    assert village.sweep(vary={"wage": [1, 2]}, init=goats, out="o").report["made"] == 2
    assert village.sweep(vary={"wage": [1, 2]}, init=goats, out="o", replicates=2).report["made"] == 2
    with pytest.raises(ValueError, match="has changed"):
        village.sweep(vary={"wage": [1, 2]}, init={"goats": goats["goats"] + 1}, out="o")

    village.sweep(vary={"wage": [1]}, out="p")
    shutil.copytree(Path(village.__file__).parent, "copy/village")

    def sweep_with_the_copy():
        code = "import village; village.sweep(vary={'wage': [1]}, out='p')"
        return python("-c", code, env=os.environ | {"PYTHONPATH": "copy"}).stderr

    assert sweep_with_the_copy() == ""
    with Path("copy/village", Path(village.village.__file__).name).open("ab") as library:
        library.write(b"rebuilt")
    assert "--rebuilt" in sweep_with_the_copy()
