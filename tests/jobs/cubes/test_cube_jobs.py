import json
import subprocess
import sys

import polars as pl
import pytest

import statloom
from statloom.errors import Conflict

PRICES = "zone,year,kind,value\n01,2020,Flat,1.5\nNA,2020,=1+1,2 e\n01,2021,Flat,*\n"


@pytest.fixture
def write(tmp_path):
    def file(name, text=PRICES):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return file


def stored(tmp_path):
    files = (path for path in (tmp_path / "workspace").rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if path.suffix != ".lock"}


def statuses(outcome):
    return {cube["id"]: cube["status"] for cube in outcome.json["cubes"]}


def test_add_says_what_it_understood(cli, write):
    added = cli("add", write("House Prices.csv"))

    assert "Added house-prices: 2 observations" in added.out
    assert "from column 'zone'" in added.out
    assert "licence    unknown" in cli("show", "house-prices").out
    assert cli("list", "--json").json["cubes"][0]["n_observations"] == 2


def test_adding_again_changes_nothing(cli, write, tmp_path):
    cli("add", write("a/prices.csv"), "--title", "Prices")
    before = stored(tmp_path)

    for path in (tmp_path / "a/prices.csv", tmp_path / "a", write("b/prices.csv")):
        assert statuses(cli("add", path, "--json")) == {"prices": "unchanged"}
    assert stored(tmp_path) == before


def test_a_different_file_takes_its_folders_name_and_keeps_it(cli, write):
    cli("add", write("a/prices.csv"))
    other = write("b/prices.csv", PRICES.replace("1.5", "9"))
    added = cli("add", other, "--json")

    assert statuses(added) == {"b-prices": "added"}
    assert "already called prices" in added.json["notes"][-1]
    assert statuses(cli("add", other, "--json")) == {"b-prices": "unchanged"}
    assert statuses(cli("add", other, "--replace", "--json")) == {"b-prices": "updated"}
    assert 1.5 in statloom.export_cube("prices").frame["value"]


def test_a_changed_file_or_a_taken_id_needs_replace(cli, write):
    cli("add", write("prices.csv"))
    changed = write("prices.csv", PRICES.replace("1.5", "9"))

    assert cli("add", changed, "--json").json["error"]["code"] == "conflict"
    assert "--replace" in cli("add", write("x.csv", "zone,n\nA,1\n"), "--id", "prices").err
    assert 1.5 in statloom.export_cube("prices").frame["value"]
    assert statuses(cli("add", changed, "--replace", "--json")) == {"prices": "updated"}
    assert 9.0 in statloom.export_cube("prices").frame["value"]


def test_one_bad_file_is_reported_and_the_rest_go_in(cli, write, tmp_path):
    for name, text in {
        "good.csv": PRICES,
        "empty.csv": "",
        "notes.md": "# Hi",
        "x.xlsx": "?",
    }.items():
        write(f"in/{name}", text)
    added = cli("add", tmp_path / "in", "--json")

    assert (added.status, statuses(added)) == (0, {"good": "added"})
    assert len(added.json["skipped"]) == 3
    assert cli("add", tmp_path / "in/empty.csv").status == 1


def test_a_folders_period_goes_only_to_tables_without_one(cli, write, tmp_path):
    write("in/undated.csv", "zone,n\nA,1\n"), write("in/census_2011.csv", "zone,n\nA,2\n")
    cubes = cli("add", tmp_path / "in", "--period", "2016", "--json").json["cubes"]

    assert {c["id"]: c["last_period"] for c in cubes} == {"census-2011": "2011", "undated": "2016"}


def test_corrections_accumulate(cli, write):
    path = write("t.csv", "place,era,n\nA,2020,1\nB,2020,2\nA,2021,3\n")
    cli("add", path, "--title", "Counts", "--area-column", "none")
    cli("add", path, "--unit", "kg")
    cli("correct", "t", "--area-column", "place")
    path.unlink()
    cli("correct", "t", "--licence", "CC0")
    shown = cli("show", "t", "--preview", "--json").json

    assert (shown["title"], shown["licence"], shown["members"]["unit"]) == ("Counts", "CC0", ["kg"])
    assert shown["preview"]["series"] == [
        {"period": "2020", "value": 1},
        {"period": "2021", "value": 3},
    ]
    assert "no longer there" in cli("correct", "t", "--ignore", "era").err


def test_metadata_is_used_only_when_asked_for(cli, write, tmp_path):
    record = {"title": "T", "publisher": {"name": "P"}, "distribution": [{"license": "L"}]}
    write("in/prices.csv"), write("in-metadata/prices.json", json.dumps(record))

    assert cli("add", tmp_path / "in", "--json").json["cubes"][0]["title"] is None
    (cube,) = cli("add", tmp_path / "in", "--metadata", tmp_path / "in-metadata", "--json").json[
        "cubes"
    ]
    assert (cube["title"], cube["publisher"], cube["licence"]) == ("T", "P", "L")


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx", "tsv"])
@pytest.mark.parametrize(
    "text", [PRICES, "zone,class,n\nA,Urban,1\nB,Rural,2\n", "fuel,n\nGas,1\n"]
)
def test_an_export_reads_back_the_same(cli, write, tmp_path, suffix, text):
    cli("add", write("t.csv", text))
    cli("export", "t", "--out", tmp_path / f"back-1999.{suffix}")
    cli("add", tmp_path / f"back-1999.{suffix}")

    assert statloom.export_cube("back-1999").frame.equals(statloom.export_cube("t").frame)


def test_export_has_the_fixed_columns_and_spares_the_source(cli, write, tmp_path):
    cli("add", source := write("t.csv"))
    cli("export", "t", "--out", tmp_path / "out.csv")

    assert (
        (tmp_path / "out.csv").read_text().startswith("area,period,kind,measure,unit,value,flag\n")
    )
    assert cli("export", "t", "--out", source).status == 1
    assert source.read_text() == PRICES


def test_remove_leaves_nothing_of_the_cube(cli, write, tmp_path):
    cli("add", source := write("prices.csv"))

    assert "Did you mean 'prices'" in cli("remove", "price").err
    assert cli("remove", "../workspace").status == 1
    assert cli("remove", "prices").status == 0
    assert [path.name for path in stored(tmp_path)] == ["workspace.json"]
    assert source.exists()


def test_a_frame_never_replaces_another_silently():
    statloom.add_cubes(pl.DataFrame({"zone": ["A"], "n": [1]}), id="mine")
    with pytest.raises(Conflict):
        statloom.add_cubes(pl.DataFrame({"zone": ["A"], "n": [2]}), id="mine")


def test_list_and_show_load_no_frame_library(cli, write):
    cli("add", write("prices.csv"))
    script = (
        "import sys, statloom; statloom.list_cubes().to_json();"
        "statloom.show_cube('prices').summary();"
        "print({'polars', 'numpy'} & set(sys.modules))"
    )

    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_edinburgh_with_its_metadata(cli, shared):
    folder = shared / "cubes/edinburgh-dz2001"
    added = cli("add", folder, "--metadata", f"{folder}-metadata", "--json").json
    cubes = {cube["id"]: cube for cube in added["cubes"]}

    assert (len(cubes), added["skipped"]) == (24, [])
    assert [cubes[id]["n_observations"] for id in ("births", "dwellings-rooms")] == [43914, 66429]
    assert cubes["house-prices"]["publisher"] == "Scottish Government"
    assert cli("show", "school-attendance", "--json").json["period_kinds"] == ["split year"]


def test_an_export_with_names_reads_back_with_names_and_no_more_dimensions(write, tmp_path):
    statloom.add_cubes(
        write("homes.csv", "Area code,Area name,n\nS12000047,Fife,1\nS12000041,Angus,2")
    )
    statloom.export_cube("homes", names=True, out=tmp_path / "named.csv.gz")
    (again,) = statloom.add_cubes(tmp_path / "named.csv.gz").cubes

    assert again.dimensions == ()
    assert again.member_labels["area"] == {"S12000041": "Angus", "S12000047": "Fife"}
