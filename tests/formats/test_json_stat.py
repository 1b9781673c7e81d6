import json

import pytest

from statloom.errors import TooLarge, Unreadable
from tests.formats.structured_support import read_all, read_text, rows


def dataset(**members):
    return {
        "version": "2.0",
        "class": "dataset",
        "id": ["geo", "time"],
        "size": [2, 2],
        "dimension": {
            "geo": {"category": {"index": ["NA", "01001"]}},
            "time": {"category": {"index": {"2021": 1, "2020": 0}}},
        },
        "value": [1, 2, 3, 4],
    } | members


def cells(tmp_path, document):
    cube = read_text(tmp_path, "a.json", json.dumps(document))
    return rows(cube, "area", "period", "value", "flag")


def test_sparse_values_and_statuses_land_on_their_own_cells(tmp_path):
    assert cells(tmp_path, dataset(value={"1": 2.5, "2": 0}, status={"1": "bu", "3": "c"})) == [
        ("01001", "2020", 0, None),
        ("01001", "2021", None, "c"),
        ("NA", "2021", 2.5, "bu"),
    ]


@pytest.mark.parametrize("status", ["p", ["p"], ["p"] * 4, dict.fromkeys("0123", "p")])
def test_every_spelling_of_status_means_the_same(tmp_path, status):
    assert [row[3] for row in cells(tmp_path, dataset(status=status))] == ["p"] * 4


def test_a_marker_among_numbers_is_a_flag_and_words_are_categories(tmp_path):
    marked = cells(tmp_path, dataset(value=["1.5", "..", 3, None]))
    worded = read_text(tmp_path, "b.json", json.dumps(dataset(value=["urban"] * 3 + ["rural"])))

    assert [row[2:] for row in marked] == [(3, None), (1.5, None), (None, "..")]
    assert rows(worded, "category") == [("rural",), ("urban",), ("urban",), ("urban",)]


def test_a_collection_gives_each_embedded_dataset(tmp_path):
    items = [dataset(), {"class": "dataset", "href": "https://example.org/a"}, dataset()]
    (tmp_path / "c.json").write_text(json.dumps({"class": "collection", "link": {"item": items}}))

    assert [cube.id for cube in read_all(tmp_path / "c.json")] == ["c-1", "c-3"]


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"value": [1, 2, 3]}, "4 cells"),
        ({"value": {"4": 1}}, "outside"),
        ({"size": [4, 1]}, "sizes"),
    ],
)
def test_values_that_do_not_fit_the_dimensions_are_refused(tmp_path, members, cause):
    with pytest.raises(Unreadable, match=cause):
        cells(tmp_path, dataset(**members))


def test_a_vast_declared_size_is_refused_before_memory_is_spent(tmp_path):
    dimension = {name: {"category": {"index": list(range(1000))}} for name in "abc"}

    with pytest.raises(TooLarge, match="50,000,000"):
        cells(tmp_path, dataset(id=list("abc"), size=[1000] * 3, dimension=dimension))


def test_deep_nesting_is_refused(tmp_path):
    with pytest.raises(TooLarge, match="nested"):
        read_text(tmp_path, "a.json", '{"value": ' + "[" * 100_000)


@pytest.mark.parametrize(
    ("labels", "first"),
    [
        ({"2015": "2015 - 2019", "2016": "2016 - 2020"}, ("2015-01-01", "2019-12-31")),
        ({"202011": "2020W11", "202012": "2020W12"}, ("2020-03-09", "2020-03-15")),
        ({"202001": "2020Q1", "202002": "2020Q2"}, ("2020-01-01", "2020-03-31")),
        ({"202001": "January", "202002": "February"}, ("2020-01-01", "2020-01-31")),
    ],
)
def test_a_periods_label_outranks_a_code_that_is_a_mere_number(tmp_path, labels, first):
    document = dataset()
    document["dimension"]["time"] = {"category": {"index": list(labels), "label": labels}}
    period = min(read_text(tmp_path, "a.json", json.dumps(document)).periods.values())

    assert (str(period.start), str(period.end)) == first
