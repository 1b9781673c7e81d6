import json

import pytest

from statloom.errors import Unreadable
from tests.formats.structured_support import read_one, rows
from tests.portals.servers import Answer, serve

COLUMNS = [
    {"name": "zone", "titles": {"en": "Area"}},
    {"name": "day", "titles": "Date", "datatype": {"base": "date", "format": "M/d/yyyy"}},
    {
        "name": "value",
        "titles": "Value",
        "null": "-999",
        "datatype": {"base": "number", "format": {"decimalChar": ",", "groupChar": "."}},
    },
]
OBSERVATION = {"virtual": True, "propertyUrl": "rdf:type", "valueUrl": "qb:Observation"}
TABLE = "Area;Date;Value\n01001;1/2/2020;1.234,5\n01003;1/2/2020;-999\n01005;1/2/2020;2.000\n"


def describe(folder, table=TABLE, **members):
    folder.mkdir(exist_ok=True)
    (folder / "a.csv").write_text(table)
    document = {"@context": "http://www.w3.org/ns/csvw", "url": "a.csv", "dc:title": "Rain"}
    document |= {"tableSchema": {"columns": COLUMNS}} | members
    (folder / "a.csv-metadata.json").write_text(json.dumps(document))
    return folder / "a.csv"


@pytest.mark.parametrize("virtual", [[], [OBSERVATION]])
def test_declared_formats_and_nulls_are_obeyed_with_or_without_the_cube_vocabulary(
    tmp_path, virtual
):
    cube = read_one(describe(tmp_path, tableSchema={"columns": COLUMNS + virtual}))

    assert (cube.id, cube.metadata.title) == ("a", "Rain")
    assert rows(cube, "area", "value") == [("01001", 1234.5), ("01005", 2000)]
    assert [str(period.start) for period in cube.periods.values()] == ["2020-01-02"]


def test_a_table_without_a_header_takes_its_names_from_the_schema(tmp_path):
    path = describe(tmp_path, TABLE.partition("\n")[2], dialect={"header": False})

    assert rows(read_one(path), "area", "value") == [("01001", 1234.5), ("01005", 2000)]


def test_a_table_with_other_columns_than_described_is_refused(tmp_path):
    with pytest.raises(Unreadable, match="expects Area, Date, Value"):
        read_one(describe(tmp_path, "Area,Value\n01001,1\n"))


def test_references_cannot_leave_the_folder(tmp_path):
    (tmp_path / "other.csv").write_text(TABLE)
    with serve(lambda request: Answer(TABLE)) as server:
        for members in (
            {"url": "../other.csv"},
            {"url": "%2e%2e/other.csv"},
            {"url": str(tmp_path / "other.csv")},
            {"url": f"{server.url}/other.csv"},
            {"tableSchema": f"{server.url}/schema.json"},
        ):
            described = describe(tmp_path / "in", **members).with_suffix(".csv-metadata.json")
            with pytest.raises(Unreadable, match="outside its folder"):
                read_one(described)
    assert not server.requests


@pytest.mark.parametrize("virtual", [[], [OBSERVATION]])
def test_a_declared_delimiter_leaves_the_decimal_point_and_a_grouped_year_is_a_year(
    tmp_path, virtual
):
    columns = [COLUMNS[0], {"titles": "Year"}, {"titles": "Value", "datatype": "number"}]
    members = {"dialect": {"delimiter": ";"}, "tableSchema": {"columns": columns + virtual}}
    path = describe(tmp_path, "Area;Year;Value\nFR;2,016;1.234\n", **members)

    assert rows(read_one(path), "period", "value") == [("2016", 1.234)]
    assert rows(read_one(path, decimal="comma"), "value") == [(1234,)]
