"""Small tables in the shapes that publishers and their users give them."""

from datetime import date

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from statloom.cubes import ordering
from statloom.errors import Ambiguous, BadOption, NotFound, Unreadable
from statloom.formats.dispatch import read_frame, read_path
from statloom.formats.source import ReadOptions
from statloom.formats.tables import survey
from statloom.formats.tabular import large


@pytest.fixture
def read(tmp_path):
    def cubes(text, name="table.csv", saved_in="utf-8", **options):
        (tmp_path / name).write_text(text.replace("|", "\n"), encoding=saved_in)
        found = list(read_path(tmp_path / name, ReadOptions(scratch=tmp_path, **options)))
        return found[0] if len(found) == 1 else found

    return cubes


def cells(cube):
    """Each observation as its members, then its value, then its flag."""
    rows = cube.observations.collect().rows()
    return {
        " ".join(f"{c:g}" if isinstance(c, float) else c for c in r if c is not None) for r in rows
    }


LAYOUTS = {
    "Namibia's NA is a code": ("geo,year,value|NA,2020,1|ZA,2020,NA", {"NA 2020 1"}),
    "FIPS keeps its zero": (
        "fips,county,state,rate|01001,Autauga,AL,1.5|06001,Alameda,CA,3",
        {"01001 rate 1.5", "06001 rate 3"},
    ),
    "state and county numbers make one code": (
        "NAME,income,state,county|Autauga,5,01,001|Baldwin,6,01,003|Alameda,7,06,001",
        {"01001 income 5", "01003 income 6", "06001 income 7"},
    ),
    "namesakes in two states stay apart": (
        "State,County,n|Ohio,Lake,5|Ohio,Adams,7|Utah,Lake,9|Iowa,Polk,1",
        {"Lake, Ohio n 5", "Adams, Ohio n 7", "Lake, Utah n 9", "Polk, Iowa n 1"},
    ),
    "years, quarters and months stay apart": (
        "geo,time,value|AT,2020,1|AT,2020-Q1,2|AT,2020-01,3",
        {"AT 2020 1", "AT 2020-Q1 2", "AT 2020-01 3"},
    ),
    "a total is not summed with its parts": (
        "area,sex,value|A,All,9|A,Male,4|A,Female,5",
        {"A All 9", "A Male 4", "A Female 5"},
    ),
    "Eurostat's newer header, and the flag bu": (
        "freq,unit,geo\\TIME_PERIOD\t2020 \t2021 |A,PC,AT\t1.5 bu\t: c|A,PC,BE\t: \t0 ",
        {"AT 2020 A PC 1.5 bu", "AT 2021 A PC c", "BE 2021 A PC 0"},
    ),
    "Eurostat's columns in another order, and a remark": (
        "2021\t2020\tunit,geo\\time\tRemarks|1\t2 b\tPC,AT\tchecked|3\t:\tPC,BE\t",
        {"AT 2021 PC 1", "AT 2020 PC 2 b", "BE 2021 PC 3"},
    ),
    "a slice with its columns reversed": (
        "Measure (cell values):,Ratio,,|,,,|http://a.b/id/year/2021,http://a.b/id/year/2020,,|"
        "2021,2020,Zone,http://a.b/dimension#refArea|1,2,Fife,http://a.b/S12000047",
        {"S12000047 2021 1", "S12000047 2020 2"},
    ),
    "a space after each comma": (
        "area, sex, value|A, http://a.b/sex/male, 1|A, http://a.b/sex/female, 2",
        {"A male 1", "A female 2"},
    ),
    "SDMX-CSV with names in its cells": (
        "DATAFLOW,REF_AREA: Area,TIME_PERIOD: Time,OBS_VALUE,UNIT_MULT: Scale,OBS_STATUS: Status"
        "|X:F(1.0): Flow,NA: Namibia,2020,5,3: Thousands,E: Estimated",
        {"NA 2020 thousands 5 E"},
    ),
    "numbers that tell rows apart are a dimension": (
        "zone,rooms,homes|A,1,10|A,2,20|B,1,11|B,2,21",
        {"A 1 homes 10", "A 2 homes 20", "B 1 homes 11", "B 2 homes 21"},
    ),
    "year and month in two columns": (
        "Year,Month,Sales|2020,1,5|2020,12,6|2021,1,7",
        {"2020-M01 Sales 5", "2020-M12 Sales 6", "2021-M01 Sales 7"},
    ),
    "day-first dates": ("Date,n|13/01/2020,1|01/02/2020,2", {"2020-01-13 n 1", "2020-02-01 n 2"}),
    "a percent sign is the unit of its own slice": (
        "area,measure,value|A,rate,8%|B,rate,*|A,count,120",
        {"A rate % 8", "B rate % *", "A count 120"},
    ),
    "German": (
        "Kreis;Name;Jahr;Einwohner;Anteil (%)|01001;Flensburg;2020;89.934;3,1",
        {"01001 2020 Einwohner 89934", "01001 2020 Anteil (%) % 3.1"},
    ),
    "a multiplier joins the unit": (
        "REF_DATE,GEO,UOM,UOM_ID,SCALAR_FACTOR,SCALAR_ID,VALUE,STATUS"
        "|2020,Yukon,Persons,249,thousands,3,41,E",
        {"Yukon 2020 Persons (thousands) 41 E"},
    ),
    "a header over two rows": (
        "Council,Males,,Females,|,2019,2020,2019,2020|Fife,1,2,3,4|Angus,,,,8",
        {"Fife 2019 Males 1", "Fife 2020 Males 2", "Fife 2019 Females 3", "Fife 2020 Females 4"}
        | {"Angus 2020 Females 8"},
    ),
    "headings between the rows": (
        "Council,2019,2020|Males,,|Fife,1,2|Females,,|Fife,5,6",
        {"Fife 2019 Males 1", "Fife 2020 Males 2", "Fife 2019 Females 5", "Fife 2020 Females 6"},
    ),
    "an area written once for several rows": (
        "Council,Sex,n|Fife [note 2],Male,1|,Female,3|Angus,Male,5|,Female,7",
        {"Fife Male n 1", "Fife Female n 3", "Angus Male n 5", "Angus Female n 7"},
    ),
    "gaps in a first column of values are not filled": (
        "score,n,zone|5.9,1,A|,1,B|,2,C|4.1,1,D|,2,E",
        {"A score 5.9", "D score 4.1", "A n 1", "B n 1", "C n 2", "D n 1", "E n 2"},
    ),
    "a word in another case is the same member, a short code is not": (
        "area,sex,unit,value|A,Male,MW,1|B,Male,mW,2|C,MALE\u00a0,MW,3",
        {"A Male MW 1", "B Male mW 2", "C Male MW 3"},
    ),
    "dates that a spreadsheet shows as numbers": ("Date,n|43835,1", {"2020-01-05 n 1"}),
    "countries across the top": (
        "Year,France,Spain|2019,1,2",
        {"France 2019 1", "Spain 2019 2"},
    ),
    "a text measure beside a number": (
        "zone,class,price|S01006506,Urban,1|S01006507,Rural,2",
        {
            "S01006506 class Urban",
            "S01006507 class Rural",
            "S01006506 price 1",
            "S01006507 price 2",
        },
    ),
    "text is a category only where its measure has no numbers": (
        "zone,measure,value|A,kind,Urban|B,kind,Rural|A,n,4|B,n,withheld",
        {"A kind Urban", "B kind Rural", "A n 4", "B n withheld"},
    ),
    "a group with a name and no code": (
        "Entity,Code,Year,n|Chad,TCD,2000,1|Peru,PER,2000,2|Africa,,2000,3",
        {"TCD 2000 n 1", "PER 2000 n 2", "Africa 2000 n 3"},
    ),
    "a header over three rows, with the year on top": (
        "Code,2019,,,,2020|,Male,,Female,,Male|,n,Rate,n,Rate,n|S12000033,1,2,3,4,5|S12000034,,,,,6",
        {f"S12000033 2019 {m}" for m in ("Male n 1", "Male Rate 2", "Female n 3", "Female Rate 4")}
        | {"S12000033 2020 Male n 5", "S12000034 2020 Male n 6"},
    ),
    "groups of unlike sizes": (
        ",Jobs,,,Claims|Council,Level,Rate,CI,Level|Fife,1,2,3,4",
        {"Fife Jobs Level 1", "Fife Jobs Rate 2", "Fife Jobs CI 3", "Fife Claims Level 4"},
    ),
    "a last column that is in no group": (
        ",Men,,Women,,|Council,Old,Young,Old,Young,Total|Fife,1,2,3,4,10",
        {"Fife Men Old 1", "Fife Men Young 2", "Fife Women Old 3", "Fife Women Young 4"}
        | {"Fife Total 10"},
    ),
    "years over their quarters": (
        ",2019,,2020|Council,Q3,Q4,Q1|Fife,1,2,3",
        {"Fife 2019 Q3 1", "Fife 2019 Q4 2", "Fife 2020 Q1 3"},
    ),
    "months across the top, and years down the side": (
        "Year,Jan,Feb,Mar,Total|2019,1,2,3,6|2020,4,,,",
        {"2019-Jan 1", "2019-Feb 2", "2019-Mar 3", "2019 Total 6", "2020-Jan 4"},
    ),
    "a row that numbers the columns, and dots that lead the eye": (
        "State,Jobs,Homes|(1),(2),(3)|Ohio....,7,8|Utah…,9,",
        {"Ohio Jobs 7", "Ohio Homes 8", "Utah Jobs 9"},
    ),
    "a header wrapped over two rows": (
        ",Vacant,Second|Council,dwellings,homes|Fife,1,2",
        {"Fife Vacant dwellings 1", "Fife Second homes 2"},
    ),
    "values that look like years under a repeated header": (
        "Council,n,n|Fife,1987,2003|Angus,901,950",
        {"Fife n 1987", "Fife n (2) 2003", "Angus n 901", "Angus n (2) 950"},
    ),
    "countries over measures": (
        ",France,,Spain,|Year,Jobs,Homes,Jobs,Homes|2019,1,2,3,4",
        {"France 2019 Jobs 1", "France 2019 Homes 2", "Spain 2019 Jobs 3", "Spain 2019 Homes 4"},
    ),
    "a row of units": (
        "Council,Jobs,Share|,Thousands,%|Fife,1,2",
        {"Fife Jobs (Thousands) Thousands 1", "Fife Share (%) % 2"},
    ),
    "a unit above the header": (
        "Output,,|,,£ million|Council,2019,2020|Fife,1,",
        {"Fife 2019 £ million 1"},
    ),
    "a row of codes and a row of their meanings": (
        "GEO_ID,B1_001E,B1_001M|Geography,Median income,Its margin|"
        '0500000US01001,62,4|0500000US01003,"250,000+",(X)',
        {"0500000US01001 Median income 62", "0500000US01001 Its margin 4"}
        | {"0500000US01003 Median income 250,000+", "0500000US01003 Its margin X"},
    ),
    "a first row of values that look like years is data": (
        "Council,Births,Deaths|Fife,1987,2003|Angus,901,950",
        {"Fife Births 1987", "Fife Deaths 2003", "Angus Births 901", "Angus Deaths 950"},
    ),
    "Destatis": (
        "Bevölkerung: Kreise;;;|;;31.12.2020;31.12.2021|01001;Flensburg;4;5|01002;Kiel;6;.|____",
        {"01001 2020-12-31 4", "01001 2021-12-31 5", "01002 2020-12-31 6"},
    ),
    "Eurostat's data browser": (
        "Data extracted on 12/03/2024 from [ESTAT]|Sex,Males|Unit of measure,Percentage||"
        "TIME,2020,,2021,|GEO (Labels),,,,|Belgium,1.5,,2,p|France,:,c,3,||Special value|"
        ":,not available|Available flags:|p,provisional",
        {f"{a} Males Percentage {v}" for a, v in [("Belgium 2020", 1.5), ("Belgium 2021", "2 p")]}
        | {"France 2020 Males Percentage c", "France 2021 Males Percentage 3"},
    ),
    "an ONS time series": (
        "Title,Jobless|CDID,MGSX|Unit,%|Release date,13-02-2024|PreUnit,|2020,4.5|2020 Q1,4",
        {"2020 Jobless (%) % 4.5", "2020 Q1 Jobless (%) % 4"},
    ),
    "footnote marks on areas, periods and values": (
        "Council,2018,2019 1|Fife*,1,2¹|Angus 2,3,4 (2)|Moray¹,5,||Notes|1 New|2 Revised",
        {"Fife 2018 1", "Fife 2019 2 ¹", "Angus 2018 3", "Angus 2019 4 2", "Moray 2018 5"},
    ),
    "names indented by level": (
        "Code,Name,,n|E92000001,England,,3|E06000001,,Hartlepool,1|E06000002,,Redcar,2",
        {"E92000001 n 3", "E06000001 n 1", "E06000002 n 2"},
    ),
    "one area and one age in several spellings": (
        "area,year,age,value|Fife,2019,16-24,1|Fife,2020,16-24,2|FIFE,2021,16 \u2013 24,3",
        {"Fife 2019 16-24 1", "Fife 2020 16-24 2", "Fife 2021 16-24 3"},
    ),
    "countries that an agency has numbered": (
        "Area Code,Area,Value|2,Afghanistan,1|3,Albania,2",
        {"Afghanistan 1", "Albania 2"},
    ),
    "no area and no period": (
        "fuel,tonnes|Coal,1|Gas,2",
        {"Coal tonnes tonnes 1", "Gas tonnes tonnes 2"},
    ),
}


@pytest.fixture(params=["small", "scanned", "streamed"])
def any_size(request, monkeypatch):
    """Take the file as one of each size is taken."""
    if request.param != "small":
        monkeypatch.setattr(large, "SCANNED_BYTES", 0)
    if request.param == "streamed":
        monkeypatch.setattr(large, "STREAMED_BYTES", 0)


@pytest.mark.parametrize(("text", "expected"), LAYOUTS.values(), ids=LAYOUTS)
def test_layout(read, any_size, text, expected):
    assert cells(read(text + "|")) == expected


@pytest.mark.parametrize(("text", "expected"), LAYOUTS.values(), ids=LAYOUTS)
def test_layout_without_a_last_line_end(read, text, expected):
    assert cells(read(text)) == expected


# Longer than the start from which a large file's layout is judged.
LONG = "zone,year,sex,value|" + "".join(
    f"Ward {zone},{year},{sex},7|" for zone in range(3000) for year in (2019, 2020) for sex in "MF"
)


@pytest.mark.parametrize(
    ("ending", "said"),
    [
        ("|Source: An Office, Its Unit, Its Team, 2021|", "not data: 'Source: An Office"),
        ("zone,year,sex,value|", "repeat the header were skipped: 12002"),
        ("Ward 3000,20", "cells"),
    ],
)
def test_last_rows_that_are_not_data_are_named(read, any_size, ending, said):
    cube = read(LONG + ending)

    assert cube.observations.collect()["value"].to_list() == [7] * 12_000
    assert said in " ".join(cube.notes)


def test_footnotes_give_the_source_and_their_marks_go(read, any_size):
    cube = read(LONG + "Fife 1,2019,M,5|Fife,2020,M,6||Notes|1 Revised|Source: An Office|")

    assert {"Fife 2019 M 5", "Fife 2020 M 6"} < cells(cube)
    assert cube.metadata.publisher == "An Office"


def test_a_row_that_only_starts_like_the_header_is_data(read, any_size):
    assert "zone 2019 M 5" in cells(read(LONG + "zone,2019,M,5|"))


def test_a_stray_quotation_mark_never_swallows_rows(read, any_size):
    with pytest.raises(Unreadable, match="opens in row 11,602"):
        read(LONG.replace("Ward 2900,2019,M", '"Ward 2900,2019,M'))


def test_a_verdict_on_each_area_does_not_break_its_slice(read):
    rows = (
        f"E0600000{a},{y},{a}.5,{['Better', 'Worse'][(a + y) % 2]}"
        for a in range(9)
        for y in range(2010, 2015)
    )
    cube = read("|".join(["Area Code,Year,Value,Compared to England", *rows]))

    assert cube.dimensions == ()
    assert "E06000001 2010 1.5 Worse" in cells(cube)


@pytest.mark.parametrize(
    "text",
    [
        "Births,,|Council,2019,2020|Fife,1,2|Angus,3,4|,,|Deaths,,|Council,2019,2020|Fife,5,6|Angus,7,8",
        "Council,2019,2020,,Council,2019,2020|Fife,1,2,,Fife,5,6|Angus,3,4,,Angus,7,8",
    ],
)
def test_two_tables_on_one_sheet_are_two_cubes(read, text):
    first, second = read(text)

    assert (first.id, second.id) == ("table-1", "table-2")
    assert "Fife 2019 1" in cells(first)
    assert "Fife 2019 5" in cells(second)


def test_places_within_a_region_are_the_areas(read):
    cube = read(
        "|".join(["rownames,Place,Region,n", *(f"{n},Town {n},R{n % 3},7" for n in range(1, 25))])
    )

    assert {"Town 1 n 7", "Town 24 n 7"} < cells(cube)
    assert len(cells(cube)) == 24


def test_an_id_for_each_row_is_not_a_dimension(read):
    rows = (f"obs/{a}-{y},Z{a},{y},1" for a in range(20) for y in (2019, 2020))

    assert read("|".join(["obs,zone,year,value", *rows])).dimensions == ()


def test_a_date_that_reads_two_ways_names_the_option(read):
    text = "Date,n|01/02/2020,1|03/04/2020,2"
    with pytest.raises(Ambiguous, match="--date-order"):
        read(text)

    assert list(read(text, date_order="mdy").periods) == ["2020-01-02", "2020-03-04"]


def test_the_year_may_come_from_the_name_but_not_from_a_download_date(read):
    assert list(read("zone,n|A,1", "census_2011.csv").periods) == ["2011"]
    assert list(read("zone,n|A,1", "census_2011.csv", period="2010").periods) == ["2010"]
    assert not read("zone,n|A,1", "census-2024-03-05.csv").periods


def test_options_overrule_every_guess(read):
    text = "who,when,year,what,a,b|p,2020,1999,x,1,2|q,2020,1998,x,3,4"
    options = {"area_column": "WHO", "period_column": "when", "measure_column": "what"}
    cube = read(text, value_column=("b",), dimension=("year",), unit="kg", **options)

    assert cells(cube) == {"p 2020 1999 x: b kg 2", "q 2020 1998 x: b kg 4"}
    assert "'a'" in cube.understood["left out"]
    with pytest.raises(NotFound, match="Did you mean 'who'"):
        read(text, area_column="whom")
    with pytest.raises(BadOption, match="two roles"):
        read(text, area_column="who", ignore=("who",))


def test_frames_and_parquet_give_what_the_csv_does(tmp_path):
    columns = {"zone": ["01", "NA"], "year": [2019.0, 2020.0], "value": [1.5, 2]}
    pl.DataFrame(columns).write_parquet(tmp_path / "t.parquet")
    cubes = [
        read_frame(pl.DataFrame(columns), ReadOptions()),
        read_frame(pd.DataFrame(columns).set_index("zone"), ReadOptions()),
        *read_path(tmp_path / "t.parquet", ReadOptions()),
    ]
    dated = pl.DataFrame({"month": [date(2020, 1, 1), date(2020, 2, 1)], "n": [1, 2]})

    assert [cells(cube) for cube in cubes] == [{"01 2019 1.5", "NA 2020 2"}] * 3
    assert read_frame(dated, ReadOptions()).periods["2020-02-01"].kind == "month"


def test_a_workbooks_cover_gives_its_licence_and_no_cube(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        book.add_worksheet("Cover").write(0, 0, "Free under the Open Government Licence v3.0.")
        sheet = book.add_worksheet("Table 1")
        rows = [["Table 1: Output, 2021, £ million [note 1]"], [], ["Region", "Value"], ["Fife", 4]]
        for number, row in enumerate([*rows, ["Angus", "[c]"], [], ["Source: An Office"]]):
            sheet.write_row(number, 0, row)
    (cube,) = read_path(tmp_path / "book.xlsx", ReadOptions())

    assert cells(cube) == {"Fife 2021 £ million 4", "Angus 2021 £ million c"}
    assert (cube.metadata.title, cube.metadata.publisher) == (
        "Output, 2021, £ million",
        "An Office",
    )
    assert cube.metadata.licence == "Open Government Licence v3.0"


@pytest.mark.parametrize(
    ("opening", "ending", "encoding"),
    [
        ("", "", "utf-8"),
        ("", "|,,,,|Source: An Office,,,,", "utf-8"),
        ("", "|zone,year,sex,council,value|Z1,2010,Male,Fife,1", "utf-8"),
        ('"Births|by zone"||', "", "utf-8-sig"),
        ("", "|Z1,2010,Männer,Fife,1", "cp1252"),
        ("Births|", "", "utf-16"),
    ],
)
def test_a_streamed_file_gives_what_it_would_in_memory(
    read, monkeypatch, opening, ending, encoding
):
    # Its first rows hold one sex and one year, and its last row contradicts its first.
    rows = [
        f"Z{zone},{year},{sex},{'Fife' if zone % 2 else 'Angus'},{zone + year}.5"
        for sex in ("Male", "Female")
        for year in range(2000, 2010)
        for zone in range(20)
    ]
    lines = ["zone,year,sex,council,value", *rows, "Z0,2000,Male,Angus,1"]
    text = opening + "|".join(lines) + ending
    whole = read(text, saved_in=encoding)
    monkeypatch.delattr("statloom.formats.tabular.reading.read_grids")
    monkeypatch.setattr(large, "SCANNED_BYTES", 0)
    monkeypatch.setattr(large, "STREAMED_BYTES", 0)
    monkeypatch.setattr(survey, "SAMPLED_ROWS", 10)
    monkeypatch.setattr("statloom.formats.tabular.plan.CELLS_AT_A_TIME", 70)
    monkeypatch.setattr(ordering, "ROWS_IN_MEMORY", 100)
    streamed = read(text, saved_in=encoding)

    assert (streamed.dimensions, streamed.metadata.title) == (("sex",), whole.metadata.title)
    assert cells(streamed) == cells(whole)
    assert "Z0 2000 Male conflict" in cells(streamed)


def test_streamed_sdmx_gives_what_it_would_in_memory(read, monkeypatch):
    rows = [f"X:F(1.0),{sex},NR,A{n},2020,{n},e" for sex in "FM" for n in range(30)]
    text = "|".join(["DATAFLOW,sex,unit,geo,TIME_PERIOD,OBS_VALUE,OBS_FLAG", *rows])
    whole = read(text)
    monkeypatch.setattr(large, "SCANNED_BYTES", 0)
    monkeypatch.setattr(large, "STREAMED_BYTES", 0)
    monkeypatch.setattr("statloom.formats.tabular.sdmx_csv._ROWS_AT_A_TIME", 25)
    streamed = read(text)

    assert (cells(streamed), streamed.metadata) == (cells(whole), whole.metadata)
    assert streamed.labels["sex"] == {"F": "Females", "M": "Males"}
