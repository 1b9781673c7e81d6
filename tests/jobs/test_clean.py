from datetime import date, datetime
from decimal import Decimal

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import statloom
from statloom.errors import Ambiguous
from tests.browsing import HOSTILE, serious_findings, watched_page

DIRTY = """Cars for sale
id,make,price,driven,zip,listed
1,Ford,"4,25,000","45,000 kms",01067,13/01/2024
2,FORD ,Ask For Price,10 miles,01067,01/02/2024
3,Ford,"80,000","20,000 kms",20095,02/02/2024
4,Kia,"90,000",n/a,20095,03/02/2024
"""


def customers(n, gaps=0):
    spend = [None if row < gaps else 100.0 + row % 977 for row in range(n)]
    return pl.DataFrame(
        {"id": range(n), "spend": spend, "age": [20 + row % 53 for row in range(n)]}
    )


def test_a_small_table_is_repaired_and_each_change_logged(cli, tmp_path):
    (tmp_path / "cars.csv").write_text(DIRTY)

    outcome = cli("clean", tmp_path / "cars.csv", "--out", tmp_path / "clean.csv", "--json")

    assert (tmp_path / "clean.csv").read_text().splitlines()[1:] == [
        "1,Ford,425000,45000.0,01067,2024-01-13",
        "2,Ford,90000,16.09344,01067,2024-02-01",
        "3,Ford,80000,20000.0,20095,2024-02-02",
        "4,Kia,90000,20000.0,20095,2024-02-03",
    ]
    in_row_4 = [
        (c["column"], c["old"], c["reason"]) for c in outcome.json["changes"] if c["row"] == 4
    ]
    assert ("price", "Ask For Price", "not a number") in in_row_4
    assert ("price", None, "the column's median") in in_row_4
    assert ("driven", "10 miles", "converted to km") in in_row_4
    assert pl.read_csv(tmp_path / "clean.changes.csv").height == len(outcome.json["changes"])
    assert (tmp_path / "cars.csv").read_text() == DIRTY


@pytest.mark.parametrize(
    ("gaps", "options", "rows", "left"),
    [
        (100, {}, 4900, 0),
        (101, {}, 5000, 101),
        (101, {"broken": "remove"}, 4899, 0),
        (101, {"broken": "repair"}, 5000, 0),
        (100, {"keep_gaps": "spend"}, 5000, 100),
        (2000, {"broken": "remove"}, 3000, 0),
    ],
)
def test_a_large_table_loses_over_two_per_cent_only_on_request(gaps, options, rows, left):
    result = statloom.clean(customers(5000, gaps), **options)

    assert (result.table.height, result.table["spend"].null_count()) == (rows, left)
    assert result.changes.filter(action="row removed").height == 5000 - rows


def test_duplicates_and_broken_rows_share_the_two_per_cent():
    table = customers(5000, gaps=60)

    assert statloom.clean(pl.concat([table, table[-60:]])).table.height == 5000


def test_copies_go_but_look_alikes_stay_unless_asked():
    table = customers(100)
    table = pl.concat([table, table[:1], table[1:2].with_columns(id=pl.lit(500, pl.Int64))])
    result = statloom.clean(table)

    assert result.changes.select("row", "reason").rows() == [
        (101, "the same as row 1, id included")
    ]
    assert result.findings.filter(action="look-alike")["row"].to_list() == [102]
    assert statloom.clean(table.drop("id")).table.height == 102
    assert statloom.clean(table, duplicates="remove").table.height == 100


def test_an_extreme_value_is_reported_and_touched_only_on_request():
    table = pl.DataFrame({"spend": [10, 12, 11, 13, 14, 15, 9000]})

    assert statloom.clean(table).findings["row"].to_list() == [7]
    assert statloom.clean(table).table.equals(table)
    assert statloom.clean(table, outliers="cap").table["spend"][-1] == 15
    assert statloom.clean(table, outliers="remove").table.height == 6


def test_another_currency_is_neither_merged_nor_guessed_at():
    result = statloom.clean(pl.DataFrame({"price": ["€1", "€2", "€3", "€4", "$5"]}))

    assert result.table["price"].to_list() == [1, 2, 3, 4, None]
    assert "mixes units" in result.remarks()[0]


def test_scaling_spares_ids_postcodes_and_ignored_columns():
    columns = {
        "id": [1, 2, 3],
        "zip": [10115, 20095, 10115],
        "x": [2, 4, 10],
        "y": [1, 2, 9],
        "k": 5,
    }
    table = pl.DataFrame(columns)

    assert statloom.clean(table, scale="min-max", ignore="y").table.row(1) == (2, 20095, 0.25, 2, 5)
    assert statloom.clean(table, drop_unused=True).table.columns == ["zip", "x", "y"]


def test_a_row_of_totals_is_not_a_customer():
    result = statloom.clean(pl.DataFrame({"who": ["a", "b", "c", "Total"], "spend": [1, 2, 4, 7]}))

    assert result.table.height == 3
    assert "total of the others" in result.remarks()[0]


def test_typed_columns_pass_through(tmp_path):
    table = pl.DataFrame(
        {
            "flag": [True, False, True],
            "day": [date(2024, 1, n) for n in (1, 2, 3)],
            "at": pl.Series([datetime(2024, 1, 1, n) for n in (1, 2, 3)]).dt.replace_time_zone(
                "CET"
            ),
            "money": [Decimal("1.10"), Decimal("2.20"), Decimal("0.05")],
            "tags": [["a"], ["b", "c"], []],
            "big": [2**62 + n for n in (1, 5, 3)],
            "small": pl.Series([0.1, 0.2, 0.7], dtype=pl.Float32),
        }
    )

    for suffix in ("csv", "xlsx", "parquet"):
        assert statloom.clean(table, out=tmp_path / f"out.{suffix}").table.equals(table)


def test_an_open_date_stops_the_job_until_it_is_settled():
    table = pl.DataFrame({"day": ["01/02/2024", "03/04/2024"]})

    with pytest.raises(Ambiguous, match="--date-order"):
        statloom.clean(table)
    assert statloom.clean(table, date_order="mdy").table["day"][0] == date(2024, 1, 2)


def test_neither_table_nor_log_may_land_on_the_input(cli, tmp_path):
    source = tmp_path / "cars.changes.csv"
    source.write_text(DIRTY)

    for out in (source, tmp_path / "cars.csv"):
        assert cli("clean", source, "--out", out, "--json").json["error"]["code"] == "conflict"
    assert source.read_text() == DIRTY


CELLS = ["1", "2.5", "3 kg", "500 g", "€4", "NA", "", "Ab", "ab ", "2024-01-13", "-999", None]


@settings(max_examples=30)
@given(st.lists(st.tuples(*[st.sampled_from(CELLS)] * 2), min_size=1, max_size=12))
def test_every_cell_that_differs_is_in_the_log(rows):
    table = pl.DataFrame(rows, schema={"a": pl.String, "b": pl.String}, orient="row")
    result = statloom.clean(table, duplicates="keep")
    logged = set(result.changes.select("row", "column").rows())

    for name in table.columns:
        for row, (old, new) in enumerate(zip(table[name], result.table[name], strict=True), 1):
            same = old == new or old == str(new) or (isinstance(new, float) and old == f"{new:g}")
            assert same or (row, name) in logged


def test_real_listings(shared):
    folder = shared / "tables" / "regression"
    cars = statloom.clean(folder / "quikr-cars.csv.gz", keep_gaps="Price").table
    rents = statloom.clean(folder / "immonet-rents.csv.gz").table

    assert cars.select("Price", "kms_driven")[:3].rows() == [
        (80000, 45000),
        (425000, 40),
        (None, 22000),
    ]
    assert cars["year"].max() < 2030
    assert rents.select("price", "area", "rooms")[:2].rows() == [(560, 54, 2.5), (279.18, 34, 2)]


def test_the_report_keeps_text_as_text(browser, tmp_path):
    table = pl.DataFrame({HOSTILE: [HOSTILE, HOSTILE.upper(), HOSTILE, "b"]})
    statloom.clean(table, report=tmp_path)

    with watched_page(browser, tmp_path.as_uri()) as page:
        page.goto((tmp_path / "report.html").as_uri())
        assert "respelt" in page.inner_text("main")
        assert not serious_findings(page)


def test_births_lie_in_the_past_and_a_members_number_is_never_guessed():
    table = pl.DataFrame(
        {
            "Date of birth": ["13/04/61", "14/05/1970", "15/06/05", "16/07/80"],
            "Member no": [7, None, 2, 9],
            "Smoker": ["Yes", "Y", "Yes", "No"],
        }
    )

    cleaned = statloom.clean(table).table

    assert cleaned["Date of birth"].dt.year().to_list() == [1961, 1970, 2005, 1980]
    assert cleaned["Member no"].to_list() == [7, None, 2, 9]
    assert cleaned["Smoker"].to_list() == ["Yes", "Yes", "Yes", "No"]
