"""A model with maps takes and gives GeoDataFrames."""

import pickle
from pathlib import Path

import commuters
import geopandas as gpd
import pytest

FIXTURES = Path(__file__).parents[2] / "krab-geo/tests/fixtures"
FILES = {"zones": FIXTURES / "zones.shp", "roads": FIXTURES / "streets.zip"}


def test_geodataframes_make_the_run_of_their_files():
    frames = {
        "zones": gpd.read_file(FIXTURES / "mercator.geojson"),
        "roads": gpd.read_file(FIXTURES / "village.gpkg", layer="roads"),
    }
    files = {"zones": FIXTURES / "mercator.geojson", "roads": FIXTURES / "village.gpkg"}
    options = {"agents": 50, "steps": 3, "weight": "people", "crs": 32633}
    assert commuters.run(map=frames, **options).state_hash == commuters.run(map=files, **options).state_hash


def test_a_frame_without_a_coordinate_system_needs_one_stated():
    zones = gpd.read_file(FILES["zones"]).to_crs(32633).set_crs(None, allow_override=True)
    with pytest.raises(ValueError, match="no coordinate system"):
        commuters.run(map={"zones": zones})
    assert commuters.run(map={"zones": zones}, map_crs={"zones": 32633}).final_metrics["zone_area"] == pytest.approx(
        232_500
    )


def test_results_line_up_with_the_inputs_and_survive_steering():
    sim = commuters.Simulation(agents=200, map=FILES, weight="people")
    people, zones = sim.agents(), gpd.GeoDataFrame.from_features(sim.map("zones"), crs=4326)
    homes = gpd.GeoDataFrame(geometry=gpd.points_from_xy(people.longitude, people.latitude), crs=4326)
    assert set(homes.sjoin(gpd.read_file(FILES["zones"]).to_crs(4326)).name) == {"Süd", "=NA()"}
    assert zones.jobs.tolist() == pytest.approx([200 * 120 / 165, 200 * 45 / 165, 0])

    copy = pickle.loads(pickle.dumps(sim))
    sim.set_agents("people", people)
    for one in (sim, copy):
        one.set(seconds=7)
        one.step(3)
    assert sim.state_hash == copy.state_hash
