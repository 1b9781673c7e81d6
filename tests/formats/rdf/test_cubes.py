import json

import pytest

from statloom.errors import StatloomError, TooLarge, Unreadable
from tests.formats.structured_support import read_all, read_one, read_text, rows
from tests.portals.servers import Answer, serve

PREFIXES = """@prefix qb: <http://purl.org/linked-data/cube#> . @prefix : <http://example.org/> .
@prefix attribute: <http://purl.org/linked-data/sdmx/2009/attribute#> .
@prefix cube: <https://cube.link/> . @prefix sh: <http://www.w3.org/ns/shacl#> .
"""
STRUCTURE = """:d qb:structure [ qb:component [ qb:dimension :geo ], [ qb:measure :pay ],
    [ qb:measure :kind ], [ qb:attribute attribute:obsStatus ],
    [ qb:attribute attribute:unitMeasure ; qb:componentAttachment qb:MeasureProperty ],
    [ qb:attribute attribute:unitMult ; qb:componentAttachment qb:MeasureProperty ] ] .
:pay attribute:unitMeasure :EUR ; attribute:unitMult 3 .
"""
XML = """<?xml version="1.0"?><!DOCTYPE r [{entities}]>
<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://example.org/"
 xmlns:qb="http://purl.org/linked-data/cube#"><qb:Observation>
<geo>&x;</geo><value>1</value></qb:Observation></r:RDF>"""


def test_each_measure_keeps_its_own_unit_and_its_own_kind_of_value(tmp_path):
    text = '[] qb:dataSet :d ; :geo :NA ; :pay 2.5 ; :kind :rural ; attribute:obsStatus "bu" .'
    cube = read_text(tmp_path, "a.ttl", PREFIXES + STRUCTURE + text)

    assert rows(cube, "area", "measure", "unit", "value", "category", "flag") == [
        ("NA", "kind", None, None, "rural", "bu"),
        ("NA", "pay", "EUR (thousands)", 2.5, None, "bu"),
    ]


def test_two_values_for_one_cell_are_reported_not_averaged(tmp_path):
    text = "".join(f"[] qb:dataSet :d ; :geo :{area} ; :pay 1 .\n" for area in "ABC")
    cube = read_text(
        tmp_path, "a.ttl", f"{PREFIXES}{STRUCTURE}{text}[] qb:dataSet :d ; :geo :D ; :pay 1, 3 ."
    )

    assert rows(cube, "area", "value", "flag")[-1] == ("D", None, "conflict")


def test_members_whose_iris_end_alike_stay_apart(tmp_path):
    text = "".join(
        f"[] qb:dataSet :d ; :group <http://example.org/{list}/1> ; :value {value} .\n"
        for list, value in (("age", 1), ("sex", 2))
    )

    assert rows(read_text(tmp_path, "a.ttl", PREFIXES + text), "group") == [("age/1",), ("sex/1",)]


def test_observations_spread_over_files_make_one_cube_named_for_the_folder(tmp_path):
    (folder := tmp_path / "pay").mkdir()
    (folder / "structure.ttl").write_text(PREFIXES + STRUCTURE)
    for area in "AB":
        (folder / f"{area}.ttl").write_text(
            f"{PREFIXES}_:o qb:dataSet :d ; :geo :{area} ; :pay 1 ."
        )
    cube = read_one(folder)

    assert (cube.id, rows(cube, "area")) == ("pay", [("A",), ("B",)])


def test_a_damaged_part_is_reported_and_the_cube_says_that_it_may_be_short(tmp_path):
    (tmp_path / "a.ttl").write_text(f"{PREFIXES}[] qb:dataSet :d ; :geo :A ; :pay 1 .")
    (tmp_path / "b.ttl").write_text(f"{PREFIXES}[] qb:dataSet :d ; :geo")
    cube, skipped = read_all(tmp_path)

    assert "b.ttl" in cube.notes[-1]
    assert "not valid RDF" in skipped.reason


def test_several_datasets_in_a_file_append_their_keys(tmp_path):
    text = (
        "[] qb:dataSet :births ; :geo :A ; :value 1 . [] qb:dataSet :deaths ; :geo :A ; :value 2 ."
    )
    (tmp_path / "vital.ttl").write_text(PREFIXES + text)

    assert [cube.id for cube in read_all(tmp_path / "vital.ttl")] == [
        "vital-births",
        "vital-deaths",
    ]


def test_cube_links_undefined_is_missing(tmp_path):
    text = """:c cube:observationSet [ cube:observation [ :geo :A ; :n 1 ],
        [ :geo :B ; :n ""^^cube:Undefined ], [ :geo cube:Undefined ; :n 3 ] ] ;
      cube:observationConstraint [ sh:property [ a cube:KeyDimension ; sh:path :geo ],
        [ a cube:MeasureDimension ; sh:path :n ] ] ."""

    assert rows(read_text(tmp_path, "a.ttl", PREFIXES + text), "area", "value") == [
        ("A", 1),
        (None, 3),
    ]


def test_an_xml_files_own_entities_work_but_none_reaches_outside(tmp_path):
    (secret := tmp_path / "secret.txt").write_text("hidden")
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))

    own = read_text(tmp_path, "a.rdf", XML.format(entities='<!ENTITY x "NA">'))
    assert rows(own, "area") == [("NA",)]
    for entities in (
        f'<!ENTITY x SYSTEM "{secret.as_uri()}">',
        f'<!ENTITY e0 "ha">{laughs}<!ENTITY x "&e9;">',
    ):
        with pytest.raises(Unreadable):
            read_text(tmp_path, "a.rdf", XML.format(entities=entities))


def test_a_context_may_lie_beside_the_file_but_is_never_fetched(tmp_path):
    context = {"@context": {"@vocab": "http://example.org/"}}
    (folder := tmp_path / "in").mkdir()
    for place in (folder, tmp_path):
        (place / "context.json").write_text(json.dumps(context))

    def read(reference):
        observation = {"@type": "http://purl.org/linked-data/cube#Observation", "value": 1}
        return read_text(folder, "a.jsonld", json.dumps({"@context": reference, **observation}))

    assert rows(read("context.json"), "value") == [(1,)]
    with serve(lambda request: Answer(context)) as server:
        for reference in (server.url, "../context.json", {"@version": 1.1, "@import": server.url}):
            with pytest.raises(StatloomError):
                read(reference)
    assert not server.requests


def test_deep_json_ld_is_refused(tmp_path):
    with pytest.raises(TooLarge, match="nested"):
        read_text(tmp_path, "a.jsonld", '{"http://a": ' * 200 + "1" + "}" * 200)


def test_without_a_structure_a_multiplier_is_kept_and_a_needed_status_is_a_dimension(tmp_path):
    observation = """[] a <http://purl.org/linked-data/cube#Observation>; :value {0};
        :maritalStatus :s{0}; :unitMult 6; :obsStatus "e" .""".format
    text = f"@prefix : <http://example.org/> . {observation(1)} {observation(2)}"

    assert rows(read_text(tmp_path, "a.ttl", text), "maritalStatus", "unit", "value", "flag") == [
        ("s1", "millions", 1, "e"),
        ("s2", "millions", 2, "e"),
    ]


@pytest.mark.parametrize("damage", [b"\0", b"\xe9"])
def test_a_byte_that_turtle_forbids_is_a_clear_error(tmp_path, damage):
    with pytest.raises(Unreadable, match=r"NUL|UTF-8"):
        read_text(
            tmp_path, "a.nt", b"<http://e.org/a%b> <http://e.org/b> <http://e.org/c> ." % damage
        )
