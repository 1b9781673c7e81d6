import json

import pandas as pd
import pytest

from statloom.errors import NotFound, Unreadable
from statloom.formats.catalogues.catalogue import Reading
from statloom.formats.catalogues.reading import read_catalogue

# From the data's SOURCES.md: datasets, categories, distinct tags, uncategorised.
PUBLISHED = {
    "canada-2021.csv.gz": (87_731, 19, 8_304, 0),
    "us-socrata-2017.csv.gz": (6_299, 183, 6_183, 690),
    "germany-municipal-2020.csv.gz": (3_506, 65, 0, 14),
    "nyc-2026.json.gz": (3_012, 11, 3_400, 102),
    "scotland.csv.gz": (1_417, 16, 319, 127),
    "cdc-2025.data.json.gz": (1_359, 53, 1_446, 68),
    "zurich-2024.json.gz": (796, 10, 455, 0),
    "formats/canada-2013.ckan.jsonl.gz": (501, 18, 695, 0),
    "formats/depositar-2023.ckanapi.jsonl.gz": (1_839, 43, 1_267, 1_491),
    "formats/ckan-package_search.json.gz": (10, 1, None, 9),
    "formats/socrata-discovery.json.gz": (7, None, None, None),
    "formats/belgium-finance.dcat-ap.rdf.gz": (136, 6, None, 0),
    "formats/opendatasoft-2015.dcat.ttl.gz": (186, 15, None, 0),
}
EXPECTED = [("a", "Air, 2020", ["air", "no2"], ["Nature", "Health"]), ("b", "Büses", ["bus"], [])]


def read(tmp_path, content, name="catalogue.csv", encoding="utf-8", **reading):
    text = content if isinstance(content, str) else json.dumps(content)
    (tmp_path / name).write_bytes(text.encode(encoding))
    return read_catalogue(tmp_path / name, Reading(**reading))


def rows(catalogue):
    return catalogue.datasets.select("id", "title", "tags", "categories").rows()


@pytest.mark.parametrize("name", PUBLISHED)
def test_real_catalogues_have_their_published_counts(shared, name):
    catalogue = read_catalogue(shared / "catalogs" / name)

    found = list(catalogue.counts().values())
    assert all(wanted in (None, got) for wanted, got in zip(PUBLISHED[name], found, strict=False))
    assert catalogue.datasets["id"].is_unique().all()


@pytest.mark.parametrize(
    "text",
    [
        'id,title,tags,category\na,"Air, 2020",Air|NO2,Nature|Health\nb,Büses,bus,\n',
        'ID;Title;Keywords;Theme\na;Air, 2020;"air; no2";"Nature; Health"\nb;Büses;bus;N/A\n',
        'Our data\n\nDataset ID,Name,Tag(s),Categories\na,"Air, 2020","air, no2",Nature;Health\n'
        ",,,\nb,Büses,bus,Uncategorised\n",
        "id\ttitle\ttags\tcategory\na\tAir, 2020\t['air', 'no2']\t['Nature', 'Health']\n"
        "b\tBüses\t['bus']\t[]\n",
        '[{"id": "a", "title": "Air, 2020", "tags": ["air", "no2"], "category": "Nature|Health"},\n'
        '{"id": "b", "title": "Büses", "tags": ["bus"], "category": null}]',
        '{"id": "a", "title": "Air, 2020", "tags": "air;no2", "category": ["Nature", "Health"]}\n\n'
        '{"id": "b", "title": "Büses", "tags": "bus"}\n',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_inventory_reads_alike_however_it_was_saved(tmp_path, text, encoding):
    assert rows(read(tmp_path, text, encoding=encoding)) == EXPECTED


def test_a_data_frame_is_an_inventory():
    frame = pd.DataFrame(EXPECTED, columns=["id", "title", "tags", "categories"])

    assert rows(read_catalogue(frame)) == EXPECTED


def test_a_comma_in_a_category_or_a_listed_tag_is_no_separator(tmp_path):
    records = [{"title": "A", "tags": ["x, y", "z"], "category": "Food, Drink and Tobacco"}]

    assert rows(read(tmp_path, records)) == [("A", "A", ["x, y", "z"], ["Food, Drink and Tobacco"])]


def test_categories_that_differ_in_case_are_one(tmp_path):
    catalogue = read(tmp_path, "title,category\na,Health\nb,HEALTH\nc,Health\n")

    assert catalogue.uses("categories") == {"Health": 3}


def test_repeated_ids_keep_every_row(tmp_path):
    catalogue = read(tmp_path, "id,title\nx,a\nx,b\nx#2,c\n")

    assert catalogue.datasets["id"].to_list() == ["x", "x#3", "x#2"]
    assert "more than once" in catalogue.notes[0]


def test_columns_can_be_named(tmp_path):
    text = "was,wo\nTrees,Green\n"

    assert rows(read(tmp_path, text, columns={"title": "WAS", "categories": "wo"}))[0][1:] == (
        ("Trees", [], ["Green"])
    )
    with pytest.raises(NotFound, match="Did you mean 'was'"):
        read(tmp_path, text, columns={"title": "wass"})


@pytest.mark.parametrize(
    ("language", "title", "tag"), [(None, "Ice", "cold"), ("fr", "Glace", "froid")]
)
def test_multilingual_ckan_fields_follow_the_language(tmp_path, language, title, tag):
    record = {
        "id": "1",
        "title_translated": {"fr": "Glace", "en": "Ice"},
        "keywords": {"en": ["cold"], "fr": ["froid"]},
        "subject": ["nature_and_environment"],
    }
    catalogue = read(tmp_path, {"success": True, "result": record}, language=language)

    assert rows(catalogue) == [("1", title, [tag], ["nature_and_environment"])]


def test_dcat_as_json_ld(tmp_path):
    context = {"dcat": "http://www.w3.org/ns/dcat#", "dct": "http://purl.org/dc/terms/"}
    theme = "http://publications.europa.eu/resource/authority/data-theme/HEAL"
    dataset = {"@id": "http://x.test/1", "@type": "dcat:Dataset", "dct:title": "Beds"}
    dataset |= {"dcat:keyword": ["Care"], "dcat:theme": {"@id": theme}}
    catalogue = read(tmp_path, {"@context": context, "@graph": [dataset]})

    assert rows(catalogue) == [("http://x.test/1", "Beds", ["care"], [theme])]
    assert catalogue.label(theme) == "Health"


def test_markup_and_broken_characters_leave_plain_text(tmp_path):
    records = [{"title": "cut \ud83d", "description": "<p>a &amp; b</p> x < 3", "tags": ["\ud83d"]}]

    assert read(tmp_path, records).datasets.select("title", "description").row(0) == (
        ("cut ?", "a & b x < 3")
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("<!DOCTYPE html><p>Sign in", "web page"),
        ('{"success": false, "error": {"message": "Denied"}}', "Denied"),
        ('{"success": true, "result": ["a", "b"]}', "package_list"),
        ('{"dataset": []}', "no datasets"),
        ('{"title": "a"}\n{"title": "b"}\n{"tit', "Line 3"),
        ('// saved\n{"title": "a", "x": 1}\n{"title": "b", "x": 2}', "not valid JSON"),
        ("area,value\nS1,2\n", "no column of titles"),
        ("<a> <b> .", "not valid RDF"),
    ],
)
def test_what_is_no_catalogue_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(Unreadable, match=cause):
        read(tmp_path, content)


@pytest.mark.parametrize(
    "content",
    [
        "Title,Theme 1,Theme 2,Tag1,Tag2\nA & B,Care,,x,y\nC,Roads,,y,\nD,Care,Roads,,\nE,,,,\n",
        'title,category,tags\nA & B,Care,"x, y"\nC,Roads,y\nD,"Care, Roads",\nE,Unknown,\n',
        "title,theme,tags\nA &amp; B,Care,x&nbsp;;y\nC,Roads,y\nD,Care;Roads,\nE,(blank),\n",
    ],
)
def test_lists_as_spreadsheets_hold_them(tmp_path, content):
    assert read(tmp_path, content).datasets.select("title", "categories", "tags").rows() == [
        ("A & B", ["Care"], ["x", "y"]),
        ("C", ["Roads"], ["y"]),
        ("D", ["Care", "Roads"], []),
        ("E", [], []),
    ]


def test_tags_parted_in_two_ways_get_a_note(tmp_path):
    assert "'c, d' are kept whole" in read(tmp_path, 'title,tags\nA,a|b\nB,"c, d"\n').notes[0]
