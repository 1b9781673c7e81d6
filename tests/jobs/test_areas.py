import json

import pytest

import statloom
from statloom.errors import Conflict, Unsuitable
from statloom.workspace.areas import boundaries_for, geography_of
from statloom.workspace.store import Workspace
from tests.small_world import noise, put, put_districts, rows


def test_the_real_lookups_and_boundaries_have_the_counts_in_their_sources(shared):
    added = {each.id: each.levels for each in statloom.add_areas(shared / "cubes/geography").added}
    workspace = Workspace.open()

    assert added["datazone2011lookup"]["data zones (2011)"] == 6976
    assert added["datazone2011lookup"]["council areas"] == 32
    assert list(added["lookup-2001-to-2011-dzs-based-on-centroid"]) == [
        "data zones (2001)",
        "data zones (2011)",
    ]
    assert added["dz2001-by-council"] == {"data zones (2001)": 6500}
    assert geography_of(workspace).name("S01006506") == "Culter - 01"
    # Fife's boundary is filed under its old code, and Vienna's in Web Mercator metres.
    assert list(boundaries_for(workspace, ["S12000047"])) == ["S12000047"]
    vienna = boundaries_for(workspace, ["AT13"])["AT13"].centroid
    assert (vienna.x, vienna.y) == pytest.approx((16.4, 48.2), abs=0.2)


def test_a_different_lookup_never_silently_replaces_one(tmp_path):
    put_districts(tmp_path)
    path = tmp_path / "districts.csv"
    assert not statloom.add_areas(path).added[0].changed

    path.write_text(path.read_text().replace("District A", "Northside"))

    with pytest.raises(Conflict, match="--replace"):
        statloom.add_areas(path)
    statloom.add_areas(path, replace=True)
    assert geography_of(Workspace.open()).name("D01") == "Northside"


def test_a_table_of_numbers_is_no_lookup(tmp_path):
    (tmp_path / "heights.csv").write_text("x,y\n1.5,2.5\n3.5,4.5\n")

    with pytest.raises(Unsuitable, match="not a lookup"):
        statloom.add_areas(tmp_path / "heights.csv")


def test_an_area_in_several_features_is_one_outline(tmp_path):
    def square(code, x):
        ring = [[x, 0], [x + 1, 0], [x + 1, 1], [x, 1], [x, 0]]
        return {
            "type": "Feature",
            "properties": {"code": code},
            "geometry": {"type": "Polygon", "coordinates": [ring]},
        }

    features = [square("A1", 0), square("A1", 5), square("A2", 9)]
    (tmp_path / "isles.geojson").write_text(
        json.dumps({"type": "FeatureCollection", "features": features})
    )
    statloom.add_areas(tmp_path / "isles.geojson")

    assert boundaries_for(Workspace.open(), ["A1", "A3"])["A1"].area == 2


def test_lookups_are_listed_and_removed(tmp_path, cli):
    assert cli("areas", "list", "--json").json["areas"] == []
    put_districts(tmp_path)

    (listed,) = cli("areas", "list", "--json").json["areas"]

    assert (listed["id"], sorted(listed["levels"].values())) == ("districts", [12, 120])
    assert "Did you mean 'districts'" in cli("areas", "remove", "district").err
    assert cli("areas", "remove", "Districts").status == 0
    assert not statloom.list_areas().kept and (tmp_path / "districts.csv").exists()


def test_a_damaged_lookup_is_named_and_mended_by_adding_it_again(tmp_path, cli):
    put("outcome", rows(noise(1)))
    put_districts(tmp_path)
    stored = tmp_path / "workspace/lookups/districts.parquet"
    stored.write_bytes(stored.read_bytes()[:300])

    assert "districts.parquet is damaged" in cli("match", "outcome").err
    assert "districts.parquet is damaged" in cli("areas", "list").err
    put_districts(tmp_path)
    assert cli("match", "outcome").status == 0
