import copy
import pickle

import numpy as np
import pandas as pd
import pytest
import village
from pandas.testing import assert_frame_equal
from support import report


def test_steps_make_the_same_run_however_they_are_cut():
    sim = village.Simulation(seed=3, start_date="2026-03-01")
    sim.step()
    sim.step(0)
    sim.step(5)
    run = village.run(seed=3, start_date="2026-03-01", agents_every=6)
    assert (sim.steps, sim.state_hash, sim.metrics()) == (6, run.state_hash, run.final_metrics)
    assert sim.date == pd.Timestamp("2026-03-07")
    last = run.tables["villagers"].query("step == 6").drop(columns=["step", "date"]).set_index("id")
    assert_frame_equal(sim.agents("villagers"), last)
    assert repr(sim) == "<village.Simulation: step 6 (2026-03-07), 32 agents, 8 by 8, seed 3>"


def test_a_model_may_stop_itself():
    sim = village.Simulation(stops=True)
    sim.step(9)
    assert (sim.steps, sim.stopped) == (4, True)


def test_recording_gives_the_tables_of_a_run():
    tables, expected = village.Simulation().record(6, agents_every=2), village.run(agents_every=2).tables
    assert list(tables) == list(expected)
    for name, table in tables.items():
        assert_frame_equal(table, expected[name], obj=name)


def test_each_sort_of_table_can_be_read():
    sim = village.Simulation(dim=4, dim_y=3)
    sim.step(2)
    assert sim.layer("grain").tolist() == [[100 * y + x for x in range(4)] for y in range(3)]
    assert (sim.layer("soil").shape, sim.layer("soil").dtype.names) == ((3, 4), ("water", "is_fenced"))
    assert sim.table("litter").values.tolist() == [[1, 0, -4]]
    assert len(sim.network()) == sim.metric("ties")
    assert sorted(sim.groups().members.sum()) == list(range(30))
    assert sim.table("sales").seller.tolist() == list(range(30))
    assert sim.table("columns")["count"].sum() == 30


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda sim: sim.agents("goat"), "did you mean `goats`?"),
        (lambda sim: sim.agents(), "say which kind; there are: villagers, goats"),
        (lambda sim: sim.layer("litter"), "sparse layer"),
        (lambda sim: sim.metric("welth"), "did you mean `wealth`?"),
        (lambda sim: sim.step(-1), "`steps` cannot be -1"),
        (lambda sim: sim.record(1, every=0), "`every` cannot be 0"),
        (lambda sim: sim.set(wage=2, lambda_=7), "`lambda` cannot be `7`"),
        (lambda sim: sim.set_agents("goats", pd.DataFrame({"id": [30, 31], "x": [1, 8]})), "row 1.*`x`"),
        (lambda sim: sim.set_agents("goats", pd.DataFrame({"id": [0], "x": [1]})), "none of `goats` has the id 0"),
        (lambda sim: sim.set_agents("goats", pd.DataFrame({"id": [30, 30], "x": [1, 2]})), "also in row 0"),
        (lambda sim: sim.set_agents("goats", pd.DataFrame({"x": [1, 2]})), "`id`"),
        (lambda sim: sim.set_agents("villagers", sim.agents("villagers").assign(welth=1)), "did you mean `wealth`?"),
        (lambda sim: sim.set_agents("villagers", sim.agents("villagers").assign(health="Sick")), "Sick"),
        (lambda sim: sim.set_layer("grain", np.zeros((8, 7))), "give 8 rows of 8"),
        (lambda sim: sim.set_layer("grain", np.full((8, 8), 0.5)), "0.5"),
    ],
)
def test_a_refused_call_changes_nothing(call, message):
    sim = village.Simulation()
    with pytest.raises(ValueError, match=message):
        call(sim)
    sim.step(6)
    assert sim.state_hash == village.run().state_hash


def test_a_changed_parameter_makes_the_branch_that_a_checkpoint_would():
    sim = village.Simulation(seed=2)
    sim.step(3)
    before = sim.metric("wealth")
    sim.set(wage=10, lambda_=0)
    sim.step(3)
    assert sim.metric("wealth") == pytest.approx(before + 30)
    assert sim.params["wage"] == 10
    report("--seed=2", "--steps=3", "--checkpoint=half.krab")
    assert sim.state_hash == report("--resume=half.krab", "--steps=6", "--set=wage=10", "--set=lambda=0")["state_hash"]


def test_written_columns_change_only_their_cells_and_the_model_sees_them():
    sim = village.Simulation(lambda_=1)
    expected = sim.agents("villagers")
    chosen = expected.iloc[[20, 3, 4]][["health", "wealth", "x"]].assign(health="Immune", wealth=0.1, x=7)
    sim.set_agents("villagers", chosen)
    expected.loc[chosen.index, chosen.columns] = chosen.astype(expected.dtypes[chosen.columns])
    assert_frame_equal(sim.agents("villagers"), expected, check_exact=True)
    sim.set_agents("villagers", expected.wealth * 0)
    sim.step()
    assert (sim.metric("ill"), sim.metric("wealth")) == (27, 1.5)


def test_writing_back_what_was_read_changes_nothing():
    sim = village.Simulation()
    sim.step(2)
    sim.set_agents("villagers", sim.agents("villagers"))
    for name in "grain", "soil":
        sim.set_layer(name, sim.layer(name))
    sim.step(4)
    assert sim.state_hash == village.run().state_hash


def test_layers_can_be_written():
    sim = village.Simulation(dim=4, dim_y=3)
    grain, soil = sim.layer("grain"), sim.layer("soil")
    grain[1, 2], soil["water"][2, 0] = 7, 0.25
    assert sim.metric("grain_at_2_1") == 102
    sim.set_layer("grain", grain)
    sim.set_layer("soil", soil)
    sim.set_layer("litter", np.eye(3, 4) * [0, 0, 5, 0])
    assert sim.metric("grain_at_2_1") == 7
    assert np.array_equal(sim.layer("soil"), soil)
    assert sim.table("litter").values.tolist() == [[2, 2, 5]]


def test_a_steered_simulation_can_be_pickled_copied_and_saved():
    sim = village.Simulation(seed=5, threads=2)
    sim.step(8)
    sim.set(wage=4)
    sim.set_layer("grain", np.ones((8, 8)))
    sim.save("steered.krab")
    copies = [pickle.loads(pickle.dumps(sim)), copy.copy(sim), village.Simulation(resume="steered.krab")]
    for one in sim, *copies:
        one.step(2)
    expected = report("--resume=steered.krab", "--steps=10")["state_hash"]
    assert [one.state_hash for one in (sim, *copies)] == [expected] * 4


def test_a_checkpoint_of_another_run_is_replaced_only_on_request():
    sim, edited = village.Simulation(), village.Simulation()
    sim.save("run.krab")
    sim.step()
    sim.save("run.krab")
    edited.set_layer("grain", np.ones((8, 8)))
    with pytest.raises(ValueError, match="another run"):
        edited.save("run.krab")
    edited.save("run.krab", overwrite=True)
    assert village.Simulation(resume="run.krab").state_hash == edited.state_hash


def test_a_notebook_gets_a_picture():
    assert village.Simulation()._repr_png_().startswith(b"\x89PNG")
