"""What a user of Python wrote and stored with the second release. `.ci/python` builds the wheel that it needs."""

import pickle
import shutil
from pathlib import Path

import clinics
import geopandas as gpd
import pytest

STORED = Path(__file__).parent / "stored"
FILES = {name: f"{name}.geojson" for name in ("districts", "roads", "clinics")}


@pytest.fixture(autouse=True)
def among_stored_files(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "stored"))


@pytest.mark.parametrize(("closed", "metres"), [("", 1000), ("bridge", 1075), ("central", 1600)])
def test_the_way_to_care_on_the_sketch_is_as_worked_out(closed, metres):
    assert clinics.run(closed=closed, steps=1).final_metrics["access"] == pytest.approx(metres, abs=0.01)


def test_a_town_from_geopandas_is_run_steered_and_read_back():
    maps = {name: gpd.read_file(file) for name, file in FILES.items()}
    run = clinics.run(map=maps, steps=60, seed=1)
    assert run.final_metrics["residents"] == 200

    sim = clinics.Simulation(map=maps, seed=1)
    sim.step(60)
    assert sim.state_hash == run.state_hash
    sim.set(closed="central")
    sim.step(20)
    assert sim.metric("access") > run.final_metrics["access"]

    districts = gpd.GeoDataFrame.from_features(sim.map("districts"), crs="EPSG:4326")
    assert districts.visits.sum() == sim.metric("visits") > 0
    assert districts.normalize().geom_equals_exact(maps["districts"].normalize(), 1e-6).all()


def test_a_sweep_gives_the_same_ways():
    runs = clinics.sweep(vary={"closed": ["", "bridge", "central"]}, replicates=2, steps=5).runs
    assert list(runs.access) == pytest.approx([1000, 1075, 1600] * 2, abs=0.01)


def tables(folder: str) -> dict[Path, bytes]:
    files = (file for file in Path(folder).rglob("*") if file.suffix in (".csv", ".geojson"))
    return {file.relative_to(folder): file.read_bytes() for file in files}


def test_a_checkpoint_goes_on_without_the_map_files():
    """The run was saved at step 20, with the bridge closed."""
    changes = {10: {"closed": "bridge"}, 30: {"closed": "central"}}
    recording = {"every": 5, "agents_every": 20, "fields_every": 20}
    whole = clinics.run(map=FILES, seed=3, steps=40, set_at=changes, out="whole", **recording)
    for file in FILES.values():
        Path(file).unlink()
    resumed = clinics.run(resume="run.krab", checkpoint="run.krab", steps=40, out="out")
    assert resumed.state_hash == whole.state_hash == "b344df8088fe38c3"
    assert tables("out") == tables("whole")


def test_a_pickled_simulation_goes_on():
    """It was pickled at step 20, after all residents had been sent home."""
    sim = pickle.loads(Path("simulation.pickle").read_bytes())
    assert set(sim.agents("residents").stage) == {"AtHome"}
    sim.step(20)
    assert sim.state_hash == "a657dc315a5bdd0d"
