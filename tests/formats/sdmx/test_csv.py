"""What the SDMX-CSV field guide allows, and the samples do not show."""

import pytest

from statloom.errors import Ambiguous
from statloom.formats.tabular import large, sdmx_csv
from tests.formats.structured_support import read_text, rows


def read(folder, header, *lines, separator=",", **options):
    text = f"STRUCTURE STRUCTURE_ID ACTION {header}\n"
    text += "".join(f"dataflow A:F(1.0) I {line}\n" for line in lines)
    return read_text(folder, "a.csv", text.replace(" ", separator), **options)


@pytest.mark.parametrize("is_streamed", [False, True])
def test_attributes_on_rows_of_their_own_reach_the_observations(tmp_path, monkeypatch, is_streamed):
    if is_streamed:
        monkeypatch.setattr(large, "SCANNED_BYTES", 0)
        monkeypatch.setattr(large, "STREAMED_BYTES", 0)
        monkeypatch.setattr(sdmx_csv, "_ROWS_AT_A_TIME", 2)
    header = "REF_AREA TIME_PERIOD OBS_VALUE UNIT_MEASURE UNIT_MULT"
    lines = ("   EUR ", "FR ~   6", "FR 2020 1.5  ", "DE 2020 2500  ", "DE    3")

    assert rows(read(tmp_path, header, *lines, scratch=tmp_path), "area", "unit", "value") == [
        ("DE", "EUR (thousands)", 2500),
        ("FR", "EUR (millions)", 1.5),
    ]


def test_several_measures_may_take_the_place_of_obs_value(tmp_path):
    cube = read(tmp_path, "REF_AREA TIME_PERIOD IN OUT UNIT_MULT REMARK", "FR 2020 1.5 2 6 new")

    assert cube.dimensions == ()
    assert rows(cube, "measure", "unit", "value") == [
        ("IN", "millions", 1.5),
        ("OUT", "millions", 2),
    ]


def test_localised_numbers_are_never_guessed_at(tmp_path):
    table = (tmp_path, "REF_AREA TIME_PERIOD OBS_VALUE", "FR 2020 1,234")

    with pytest.raises(Ambiguous, match="--decimal"):
        read(*table, separator=";")
    assert rows(read(*table, separator=";", decimal="comma"), "value") == [(1.234,)]
    assert rows(read(*table, "DE 2020 2,5", separator=";"), "value") == [(1.234,), (2.5,)]


def test_dimensions_with_one_member_survive_any_order_of_columns(tmp_path):
    cube = read(tmp_path, "TIME_PERIOD SEX OBS_VALUE REF_AREA", "2020 M 1 FR")

    assert rows(cube, "area", "SEX") == [("FR", "M")]


def test_a_code_without_a_name_does_not_spoil_the_others(tmp_path):
    text = "DATAFLOW,REF_AREA: Area,TIME_PERIOD,OBS_VALUE\nF,FR: France,2020,1\nF,XK,2020,2\n"

    assert rows(read_text(tmp_path, "a.csv", text), "area") == [("FR",), ("XK",)]


def test_reporting_periods_count_from_the_reporters_first_day(tmp_path):
    lines = ("AU 2020-A1 1 --07-01", "AU 2020-Q3 2 --07-01", "FR 2020-Q3 3 --01-01")
    cube = read(tmp_path, "REF_AREA TIME_PERIOD OBS_VALUE REPORTING_YEAR_START_DAY", *lines)
    periods = {value: cube.periods[label] for label, value in rows(cube, "period", "value")}

    assert {value: (str(p.start), str(p.end)) for value, p in periods.items()} == {
        1: ("2020-07-01", "2021-06-30"),
        2: ("2021-01-01", "2021-03-31"),
        3: ("2020-07-01", "2020-09-30"),
    }


def test_a_spreadsheets_grouped_years_and_padded_flags_change_nothing(tmp_path):
    text = 'DATAFLOW,TIME_PERIOD,OBS_VALUE,OBS_STATUS\nF,"2,016",1, A\n'

    assert rows(read_text(tmp_path, "a.csv", text), "period", "flag") == [("2016", None)]
