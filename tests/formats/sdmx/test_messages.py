import json

import pytest

from statloom.errors import Unreadable
from tests.formats.structured_support import read_one, read_text, rows

SPACE = 'xmlns="http://www.sdmx.org/resources/sdmxml/schemas/v2_1/message"'
HEADER = '<Header><Structure structureID="s" dimensionAtObservation="{}"><Structure>urn:sdmx:x=A:DSD(1.0)</Structure></Structure></Header>'  # noqa: E501


def message(body, varied="TIME_PERIOD", footer=""):
    content = f"{HEADER.format(varied)}<DataSet>{body}</DataSet>{footer}"
    return f"<StructureSpecificData {SPACE}>{content}</StructureSpecificData>"


def test_flat_observations_keep_units_multipliers_and_flags(tmp_path):
    body = """<Group REF_AREA="NA" UNIT_MULT="6"/>
    <Obs REF_AREA="NA" TIME_PERIOD="2020" OBS_VALUE="1" UNIT_MEASURE="USD" OBS_STATUS="A"/>
    <Obs REF_AREA="ZA" TIME_PERIOD="2020-Q1" OBS_VALUE="2" UNIT_MEASURE="USD" OBS_STATUS="E"/>"""
    cube = read_text(tmp_path, "a.xml", message(body, "AllDimensions"))

    assert rows(cube, "area", "period", "unit", "flag") == [
        ("NA", "2020", "USD (millions)", None),
        ("ZA", "2020-Q1", "USD", "E"),
    ]


def test_a_generic_series_may_vary_the_area(tmp_path):
    body = """<Series><SeriesKey><Value id="TIME_PERIOD" value="2020"/></SeriesKey>
    <Obs><ObsDimension value="FR"/><ObsValue value="3"/></Obs></Series>"""
    cube = read_text(tmp_path, "a.xml", message(body, "REF_AREA"))

    assert rows(cube, "area", "period", "value") == [("FR", "2020", 3)]


def test_a_version_3_structure_names_the_measures_and_the_attributes(tmp_path):
    def component(kind, id, more=""):
        concept = f"<ConceptIdentity>urn:sdmx:x=A:CS(1.0).{id}</ConceptIdentity>"
        return f'<{kind} id="{id}">{concept}{more}</{kind}>'

    codes = (
        "<LocalRepresentation><Enumeration>urn:sdmx:x=A:CL(1.0)</Enumeration></LocalRepresentation>"
    )
    (tmp_path / "a-structure.xml").write_text(
        f'<Structure {SPACE}><Codelist id="CL"><Code id="FR"><Name>France</Name></Code></Codelist>'
        f'<DataStructure id="DSD">{component("Dimension", "GEO", codes)}'
        f"{component('TimeDimension', 'TIME_PERIOD')}{component('Attribute', 'REMARK')}"
        f"{component('Measure', 'IN')}{component('Measure', 'OUT')}</DataStructure></Structure>"
    )
    body = '<Series GEO="FR" REMARK="x"><Obs TIME_PERIOD="2020" IN="1" OUT="2"/></Series>'
    (tmp_path / "a.xml").write_text(message(body))
    cube = read_one(tmp_path / "a.xml")

    assert (cube.dimensions, cube.labels["area"]) == ((), {"FR": "France"})
    assert rows(cube, "measure", "value") == [("IN", 1), ("OUT", 2)]


def test_a_cross_sectional_message_is_read(tmp_path):
    body = (
        '<Group TIME_PERIOD="2020"><Section GEO="FR"><BIRTHS SEX="F" value="7"/></Section></Group>'
    )
    cube = read_text(tmp_path, "a.xml", message(body))

    assert rows(cube, "area", "period", "SEX", "measure", "value") == [
        ("FR", "2020", "F", "BIRTHS", 7)
    ]


def test_a_footer_that_admits_a_cut_refuses_the_data(tmp_path):
    footer = (
        '<Footer><Message code="413" severity="Warning"><Text>Too large</Text></Message></Footer>'
    )

    with pytest.raises(Unreadable, match="Too large"):
        read_text(
            tmp_path, "a.xml", message('<Obs TIME_PERIOD="2020" OBS_VALUE="1"/>', footer=footer)
        )


def test_an_entity_never_brings_in_another_file(tmp_path):
    (secret := tmp_path / "secret.txt").write_text("hidden")
    text = message('<Obs TIME_PERIOD="2020" OBS_VALUE="1"/>').replace(
        "<Header>", "<Header><Name>&x;</Name>"
    )
    cube = read_text(
        tmp_path, "a.xml", f'<!DOCTYPE a [<!ENTITY x SYSTEM "{secret.as_uri()}">]>{text}'
    )

    assert cube.metadata.title is None


@pytest.mark.parametrize(
    "ends",
    [
        {"start": "2020-07-01T00:00:00Z", "end": "2021-06-30T23:59:59Z"},
        {"start": "2020-06-30T22:00:00Z", "end": "2021-06-30T21:59:59Z"},
        {"start": "2020-07-01", "end": "2021-06-30"},
    ],
)
def test_json_periods_cover_the_days_that_the_message_states(tmp_path, ends):
    time = {"id": "TIME_PERIOD", "values": [{"id": "2020-A1", **ends}]}
    structure = {"dimensions": {"observation": [time]}}
    text = json.dumps({"dataSets": [{"observations": {"0": [1]}}], "structure": structure})
    period = read_text(tmp_path, "a.json", text).periods["2020-A1"]

    assert (str(period.start), str(period.end)) == ("2020-07-01", "2021-06-30")


def test_json_defaults_and_group_attributes_reach_their_observations(tmp_path):
    structure = {
        "dimensions": {"observation": [{"id": "REF_AREA", "values": [{"id": "NA"}, {"id": "ZA"}]}]},
        "attributes": {
            "observation": [{"id": "OBS_STATUS", "default": "P", "values": [{"id": "E"}]}],
            "dimensionGroup": [{"id": "UNIT_MEASURE", "values": [{"id": "USD"}]}],
        },
    }
    dataset = {"observations": {"0": [1], "1": [2, 0]}, "dimensionGroupAttributes": {"1": [0]}}
    text = json.dumps({"data": {"dataSets": [dataset], "structures": [structure]}})

    assert rows(read_text(tmp_path, "a.json", text), "area", "unit", "flag") == [
        ("NA", None, "P"),
        ("ZA", "USD", "E"),
    ]


def test_each_dataset_of_a_message_keeps_its_own_multiplier(tmp_path):
    series = '<Series REF_AREA="{}"><Obs TIME_PERIOD="2020" OBS_VALUE="1"/></Series>'.format
    text = message(f'{series("FR")}</DataSet><DataSet UNIT_MULT="3">{series("DE")}')
    cube = read_text(tmp_path, "a.xml", text.replace("<DataSet>", '<DataSet UNIT_MULT="6">'))

    assert rows(cube, "area", "unit") == [("DE", "thousands"), ("FR", "millions")]
