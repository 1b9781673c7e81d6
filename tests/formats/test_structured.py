"""Real files, with counts and spot values from their publishers' own copies."""

import gzip
import random
import shutil

import pytest

from statloom.cubes.cube import Cube
from statloom.errors import NotFound, StatloomError
from tests.formats.structured_support import read_all, read_one, rows, values_at

NOT_SOUGHT = "Personal nicht gesucht/Suchprozess noch nicht abgeschlossen/weiss nicht"
SWISS = ("41-43", "Berufslehre", NOT_SOUGHT, "2004Q2")
WINE = ("2003-04", "made-wine", "over-5-5-abv", "ex-ship", "clearances")
SAMPLES = [
    ("rdf-qb/w3c-example.ttl", 24, ("newport_00pr", "M", "2005-2007"), 77.1),
    ("rdf-qb/w3c-example.jsonld", 24, ("newport_00pr", "M", "2005-2007"), 77.1),
    ("rdf-qb/abbrv-cube.ttl", 6, ("y1", "x3"), 3),
    ("rdf-qb/mt-cube.ttl", 12, ("y2", "x2", "measure1"), 5),
    ("rdf-qb/cubeWithMultipleAttributesMeasures.ttl", 3, ("Germany", "Y2002"), 5),
    ("rdf-qb/esif", 4 * 3, ("8", "amountTotal", "EUR"), 40883683),
    ("rdf-qb/scot-healthy-life-expectancy", 152, ("Scotland", "1988", "female", "upper"), 69.5),
    ("rdf-qb/scot-employment", 384, ("S12000020", "2017-Q3", "male"), 23800),
    ("rdf-qb/scoreboard-part-2-dimensional.ttl", 57, ("Finland", "2009"), 0.9535556222),
    ("rdf-qb/EUROSTAT.tps00001.sdmx.rdf", 455, ("ES", "2008"), 45283259),
    ("rdf-qb/data_apro_mt_lsequi.rdf", 1057, ("NL", "1963", "PE0000", "1000HD"), 144),
    ("cube-link/biotopes.ttl", 12 * 5, ("tot", "1", "biotopescount"), 7092),
    ("cube-link/co2-emissions.ttl", 68 * 2, ("2001", "01", "CO2 Emissions (rounded)"), 22.743),
    ("csvw/ons-anxiety", 4496, ("e10000031", "2011-2012"), 3.05),
    ("csvw/hmrc-alcohol-bulletin", 9799, WINE, 1785.26),
    ("csvw/hmrc-alcohol-bulletin/alcohol-bulletin.csv", 9799, WINE, 1785.26),
    ("csvw/pivoted", 2, ("exports-monetary-value", "Pounds (Millions)", "2021"), 80),
    ("csvw/table2qb-regional-trade", 44, ("3-mineral-fuels", "import", "gbp-total"), 19767),
    ("sdmx-ml/EUROSTAT.tps00001.sdmx.xml", 455, ("Spain", "2008"), 45283259),
    ("sdmx-ml/EUROSTAT.tps00001.sdmx.generic.xml", 455, ("ES", "2008"), 45283259),
    ("sdmx-ml/ecb-usd-eur.xml", 252, ("2006-01", "USD"), 1.210313636363636),
    ("sdmx-ml/Example_Eurostat_2.1.xml", 1, ("BE", "Y_GE1990", "2009", "PC"), 43.75),
    ("sdmx-ml/imf-weo.xml", 1, ("SVK", "2018", "XDC"), 94669000000),
    ("sdmx-ml/statcan-34100158.zip", 5863, ("Canada", "1990-01", "latest"), 276.428),
    ("sdmx-ml/statcan-34100158.zip", 5863, ("Canada", "2019-01", "latest"), 200.484),
    ("sdmx-json/oecd-part2.json", 7, ("HUN", "SE"), 0.840296698679152),
    ("sdmx-json/ecb-series.json", 4, ("NZD", "2013-01-21"), 1.5925),
    ("sdmx-json/ecb-flat.json", 4, ("NZD", "2013-01-21"), 1.5925),
    ("sdmx-json/v2-agri.json", 12, ("ASIKHM001", "2014", "Tones (thousands)"), 350.154),
    ("json-stat/statswe.json", 1120, ("25", "23-28", "50-54", "1", "1973"), 32),
    ("json-stat/QS104EW.json", 3, ("Males", "2011", "K04000001"), 27573376),
    ("json-stat/oecd.json", 432, ("HU", "2003", "%"), 5.860132523),
    ("json-stat/galicia-2.0.json", 3956, ("C", "100", "female", "2001", "36"), 56),
    ("json-stat/us-labor.json", 12880, ("21163", "empl", "2012"), 11131),
    ("px/14001.px", 5804, ("Cantabria", "De 49", "Esposas", "Viudos/as"), 1),
    ("px/EPA_es_1.px", 2327, ("Ambos sexos", "De 55 y mas anos", "Inactivos", "2010TII"), 9953.7),
    (
        "px/px-x-0602000000_107.px",
        60800,
        (*SWISS, "Gewichtung nach Anzahl der Beschäftigten"),
        44.4846,
    ),
    ("px/BEXSTA_windows_1252.px", 5263, ("T", "Women", "58", "Main settlements", "2023"), 130),
    ("px/TUX01.px", 396, ("Qasigiannguit", "1990"), 1300),
]
DAMAGED = [
    "rdf-qb/w3c-example.ttl",
    "rdf-qb/w3c-example.jsonld",
    "rdf-qb/mt-cube.ttl",
    "rdf-qb/EUROSTAT.tps00001.sdmx.rdf",
    "rdf-qb/scot-healthy-life-expectancy",
    "cube-link/biotopes.ttl",
    "csvw/pivoted",
    "csvw/table2qb-regional-trade",
    "sdmx-ml/Example_Eurostat_2.1.xml",
    "sdmx-ml/imf-weo.xml",
    "sdmx-ml/statcan-34100158.zip",
    "sdmx-json/ecb-series.json",
    "sdmx-json/v2-agri.json",
    "json-stat/statswe.json",
    "json-stat/QS104EW.json",
    "px/TUX01.px",
]


@pytest.fixture
def samples(shared):
    return shared / "cubes" / "formats"


@pytest.mark.parametrize(("name", "count", "members", "value"), SAMPLES)
def test_each_sample_has_its_count_and_spot_value(samples, name, count, members, value):
    cube = read_one(samples / name)

    assert cube.observations.collect()["value"].count() == count
    assert values_at(cube, *members) == [value]


def test_a_bundle_gives_a_cube_for_each_key(samples):
    oecd, canada = read_all(samples / "json-stat" / "oecd-canada.json")

    assert (oecd.id, canada.id) == ("oecd-canada-oecd", "oecd-canada-canada")
    assert (len(rows(oecd, "value")), len(rows(canada, "value"))) == (432, 120)
    assert values_at(oecd, "HU", "2003") == [5.860132523]
    assert values_at(canada, "29", "M", "PERCENT") == [7.2]


def test_a_folder_keeps_unrelated_cubes_apart_and_joins_a_cubes_parts(samples):
    cubes = {cube.id: cube for cube in read_all(samples / "rdf-qb")}

    # These two use the same IRIs for different cubes.
    assert (len(rows(cubes["abbrv-cube"], "value")), len(rows(cubes["mt-cube"], "value"))) == (
        6,
        12,
    )
    assert cubes["eurostat-tps00001-sdmx"].labels["area"]["ES"] == "Spain"
    assert "open-government-licence" in cubes["scot-healthy-life-expectancy"].metadata.licence


def test_attributes_are_not_dimensions_even_without_a_structure(samples):
    cube = read_one(samples / "sdmx-ml" / "imf-weo.xml")

    assert cube.dimensions == ("INDICATOR", "FREQUENCY")
    assert "International Monetary Fund" in cube.metadata.licence


def test_revised_values_are_kept_apart_from_the_latest(samples):
    releases = rows(read_one(samples / "sdmx-ml" / "statcan-34100158.zip"), "release")

    assert releases.count(("latest",)) == 13 * 388  # areas by months


def test_a_government_year_is_known_through_its_code_list(samples):
    period = read_one(samples / "csvw" / "ons-anxiety").periods["2011-2012"]

    assert (str(period.start), str(period.end)) == ("2011-04-01", "2012-03-31")


def test_options_move_a_role_to_another_dimension(samples):
    path = samples / "json-stat" / "galicia-2.0.json"

    assert "residence" in read_one(path, area_column="place of birth").dimensions
    assert {"birth", "residence"} <= set(read_one(path, area_column="none").dimensions)
    with pytest.raises(NotFound, match="residence"):
        read_one(path, area_column="residense")


@pytest.mark.parametrize("name", [n for n in DAMAGED if "." in n and not n.endswith(".zip")])
def test_a_file_is_known_by_its_content_whatever_its_name(samples, tmp_path, name):
    copy = tmp_path / "download.gz"
    copy.write_bytes(gzip.compress((samples / name).read_bytes()))

    assert rows(read_one(copy), "value") == rows(read_one(samples / name), "value")


def damaged(data, generator):
    if generator.random() < 0.3:
        return data[: generator.randrange(len(data))]
    changed = bytearray(data)
    for _ in range(generator.choice([1, 1, 3, 10])):
        letters = generator.choice([range(256), b'0123456789az"<>{}[],;:. -'])
        changed[generator.randrange(len(changed))] = generator.choice(letters)
    return bytes(changed)


@pytest.mark.parametrize("name", DAMAGED)
def test_damaged_copies_give_a_cube_or_a_clear_error(samples, tmp_path, name, copies=12):
    generator = random.Random(name)
    copy = tmp_path / name.rpartition("/")[2]
    (shutil.copytree if (samples / name).is_dir() else shutil.copy)(samples / name, copy)
    originals = {p: p.read_bytes() for p in (sorted(copy.iterdir()) if copy.is_dir() else [copy])}
    for _ in range(copies):
        path = generator.choice(list(originals))
        path.chmod(0o644)
        path.write_bytes(damaged(originals[path], generator))
        try:
            for found in read_all(copy):
                assert rows(found, "value") if isinstance(found, Cube) else found.reason
        except StatloomError as error:
            assert len(str(error)) > 20
        path.write_bytes(originals[path])
