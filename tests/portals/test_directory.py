"""Pasted links are recognised from their text alone; nothing here opens a connection."""

import pytest

from statloom.errors import NotFound
from statloom.portals.directory import candidates

ESTAT = "https://ec.europa.eu/eurostat"
EXPLORER = "https://data-explorer.oecd.org/vis?lc=en&"
FLOW = "OECD.SDD.TPS,DSD_RHPI_TARGET@DF_RHPI_TARGET,1.0"


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("eurostat:nama_10r_2gdp", "sdmx eurostat nama_10r_2gdp"),
        ("ecb:EXR/M.USD.EUR.SP00.A", "sdmx ecb EXR M.USD.EUR.SP00.A"),
        ("WorldBank:SP.DYN.LE00.IN", "worldbank worldbank SP.DYN.LE00.IN"),
        (f"{ESTAT}/databrowser/view/tps00001/default/table?lang=en", "sdmx eurostat tps00001"),
        (f"{ESTAT}/api/dissemination/sdmx/2.1/data/tps00001/?format=TSV", "sdmx eurostat tps00001"),
        (f"{ESTAT}/api/dissemination/sdmx/2.1", "sdmx eurostat"),
        (f"https://sdmx.oecd.org/public/rest/data/{FLOW}/COU.GBR..", f"sdmx oecd {FLOW} COU.GBR.."),
        ("https://data.worldbank.org/indicator/SP.POP.TOTL", "worldbank worldbank SP.POP.TOTL"),
        ("https://api.worldbank.org/v2/country/na/indicator/SP.X", "worldbank worldbank SP.X na"),
        ("https://api.data.gov.scot/api/3/action/package_show?id=fire", "ckan scotland fire"),
        ("https://open.canada.ca/data/en/dataset/ab/resource/cd", "ckan canada ab cd"),
        ("https://api.data.gov.scot/resource/3d9a31a5/download", "file data.gov.scot"),
        ("https://data.cityofnewyork.us/Transport/Cabs/8wbx-tsch", "socrata nyc 8wbx-tsch"),
        ("https://statistikdatabasen.scb.se/api/v2/tables/TAB1/data", "pxweb2 sweden TAB1"),
        ("https://px.test/PxWeb/api/v1/en/db/a.px", "pxweb1 px.test"),
        ("https://px.test/PxWeb/pxweb/en/db/db__pop/a.px/", "pxweb1 px.test"),
        ("https://px.test/PxWeb/pxweb/en/db/db__pop/", "pxweb1 px.test"),
        (f"{ESTAT}/databrowser/view/TPS00001%24DEFAULTVIEW/default", "sdmx eurostat TPS00001"),
        (
            f"{EXPLORER}df%5Bid%5D=DSD_CRS%40DF_CRS&df%5Bag%5D=OECD.A",
            "sdmx oecd OECD.A,DSD_CRS@DF_CRS",
        ),
        (
            f"{EXPLORER}df[ag]=A&df[id]=B&df[vs]=1.0&dq=FRA%2BITA..A&pd=%2C",
            "sdmx oecd A,B,1.0 FRA+ITA..A",
        ),
        ("https://data.ecb.europa.eu/data/datasets/FM/FM.B.U2.EUR?chart=1", "sdmx ecb FM B.U2.EUR"),
        ("https://www.ssb.no/en/statbank/table/06655/", "pxweb2 norway 06655"),
        ("https://data.gov.scot/dataset/fire", "ckan scotland fire"),
        ("https://c.test/api/3/action/datastore_search?resource_id=r&limit=5", "ckan c.test r r"),
        (
            "https://s.test/api/views/8wbx-tsch/rows.csv?accessType=DOWNLOAD",
            "socrata s.test 8wbx-tsch",
        ),
        ("https://s.test/es/Salud/Casos/8wbx-tsch/data_preview", "socrata s.test 8wbx-tsch"),
        ("https://linked.test/sparql", "sparql linked.test"),
        ("https://linked.test/sparql.csv?query=SELECT", "file linked.test"),
        ("https://www.files.test/a.csv.gz", "file files.test"),
    ],
)
def test_a_link_names_its_protocol_portal_and_dataset(address, expected):
    found, _ = next(candidates(address))

    assert (
        " ".join(filter(None, [found.protocol, found.name, found.dataset, found.part])) == expected
    )


@pytest.mark.parametrize(
    ("page", "address"),
    [
        (
            "ourworldindata.org/grapher/gdp?tab=map&country=~USA",
            "ourworldindata.org/grapher/gdp.csv",
        ),
        ("ourworldindata.org/grapher/gdp.csv?v=1", "ourworldindata.org/grapher/gdp.csv?v=1"),
        ("github.com/a/b/blob/main/c%20d.csv#L2", "github.com/a/b/raw/main/c%20d.csv"),
        ("px.test/W/pxweb/en/db/db__a__b/t.px/table/layout1/", "px.test/W/api/v1/en/db/a/b/t.px"),
        ("px.test/pxweb/de/db/-/t.px/", "px.test/api/v1/de/db/t.px"),
    ],
)
def test_a_page_leads_to_its_data(page, address):
    assert next(candidates(f"https://{page}"))[0].url == f"https://{address}"


def test_a_mistyped_short_name_gets_a_hint():
    with pytest.raises(NotFound, match="Did you mean 'eurostat'"):
        next(candidates("eurostats:x"))
