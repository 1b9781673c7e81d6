import numpy as np
import pytest

import statloom
from tests.small_world import DISTRICTS, built, noise, put, put_districts, refusals, rows, verdicts

LEVEL = np.repeat(noise(9, 12), 10)
VALUE = np.exp(10 + 0.4 * noise(0) + 0.4 * LEVEL)


@pytest.fixture(autouse=True)
def outcome():
    earlier = rows(VALUE * np.exp(0.3 * noise(7)), period="2018", measure="Mean")
    put(
        "outcome",
        rows(VALUE, measure="Mean"),
        earlier,
        rows(noise(8), measure="Median"),
        dataset="urn:sales",
    )
    put("honest", rows(np.log(VALUE) + 0.3 * noise(1)))


RESPONSE = {"period": 2020, "where": {"measure": "Mean"}}


def leaks(**options):
    return {id for id, each in verdicts(**RESPONSE, **options).items() if "leak" in refusals(each)}


def test_the_responses_dataset_is_left_out_under_any_name():
    put("download", rows(noise(2)), dataset="urn:sales")
    put("outcome-upper-quartile", rows(noise(3)))
    put("old-copy", rows(VALUE * np.exp(0.3 * noise(7)), period="2018"))

    assert leaks() == {"outcome", "download", "outcome-upper-quartile", "old-copy"}


def test_near_copies_are_left_out_with_their_other_periods():
    put("thousands", rows(np.round(VALUE / 1000, 1)), rows(noise(2), period="2019"))
    put("order", rows(np.argsort(np.argsort(-VALUE)) + 0.5))
    put("estimate", rows(VALUE * (1 + 0.08 * noise(3))))

    assert leaks() == {"outcome", "thousands", "order", "estimate"}


def test_only_the_leaking_column_of_a_table_is_left_out():
    put("table", rows(VALUE + 1, measure="worth"), rows(noise(2), measure="rainfall"))

    assert built(**RESPONSE).columns[2:] == ["honest, 2020", "table: rainfall, 2020"]


def test_a_pair_whose_ratio_rebuilds_the_response_is_broken_up():
    below = np.exp(noise(2))
    put("above", rows(VALUE * below))
    put("below", rows(below))

    assert leaks() == {"outcome", "above"}


def test_a_parents_published_average_is_a_leak(tmp_path):
    put_districts(tmp_path)
    put("districts", rows(VALUE.reshape(12, 10).mean(axis=1) * 1.01, DISTRICTS))

    assert leaks() == {"outcome", "districts"}


def test_users_can_add_a_known_derivation(tmp_path, monkeypatch):
    rule = (
        '[[derivation]]\nresponse = ["outcome"]\nfeature = ["honest"]\nwhy = "it is our own index"'
    )
    (tmp_path / "derivations.toml").write_text(rule)
    monkeypatch.setenv("STATLOOM_KNOWLEDGE", str(tmp_path))

    assert "it is our own index" in verdicts(**RESPONSE)["honest"]["reasons"][0]["message"]


def test_include_overrides_with_a_caution_but_never_admits_the_response_itself():
    result = statloom.features("outcome", **RESPONSE, include="outcome")

    assert set(result.frame.columns[3:]) == {"outcome: mean, 2018", "outcome: median, 2020"}
    assert any("give the answer away" in note for note in result.remarks())


def test_history_admits_only_the_responses_earlier_periods():
    assert built(**RESPONSE, with_history=True).columns[2:] == [
        "honest, 2020",
        "outcome: mean, 2018",
    ]


def test_a_leaking_cube_cannot_come_back_through_a_ratio():
    with pytest.raises(statloom.StatloomError, match="own dataset"):
        built(**RESPONSE, ratio="outcome:measure=Mean/honest")


def test_another_edition_of_the_responses_file_is_history():
    put("crime-2020", rows(noise(2)))
    put("crime-2019", rows(noise(2) + 0.5 * noise(3), period="2019"))

    assert refusals(verdicts("crime-2020")["crime-2019"]) == {"leak"}
    assert "crime-2019, 2019" in built("crime-2020", with_history=True).columns


def test_a_stripped_copy_of_another_statistic_is_the_responses_dataset():
    put("figures", rows(noise(8)))

    assert leaks() == {"outcome", "figures"}


def test_an_included_near_copy_carries_a_caution():
    put("thousands", rows(np.round(VALUE / 1000, 1)))

    result = statloom.features("outcome", include=["thousands", "honest"], **RESPONSE)

    assert [caution.split()[0] for caution in result.built.cautions] == ["thousands"]


def test_growth_is_left_out_when_history_would_complete_it():
    put("growth", rows(np.exp(-0.3 * noise(7))))

    assert "growth" not in leaks()
    assert "growth" in leaks(with_history=True)


def test_including_a_table_of_indicators_leaves_out_the_responses_own():
    put(
        "table",
        rows(noise(2), measure="crime rate"),
        rows(noise(3), measure="crime rate", period="2019"),
        rows(noise(4), measure="rainfall"),
    )

    frame = built("table", period=2020, where={"measure": "crime rate"}, include=["table"])

    assert [name for name in frame.columns if "table" in name] == ["table: rainfall, 2020"]


def test_a_strong_feature_and_a_steady_one_are_no_rebuilding_pair():
    people = np.round(np.exp(11 + noise(2)))
    put("homes", rows(np.round(0.4 * people * np.exp(0.05 * noise(3))), measure="Count"))
    put("people", rows(people, measure="Count"))
    put("steady", rows(70 + 0.5 * noise(4)))

    assert verdicts("homes")["people"]["compatible"]


def test_one_huge_area_does_not_make_leaks_of_features_that_lack_it():
    put("density", rows(np.append(1e5, 50 + 10 * noise(2)[1:])))
    put("first", rows(np.append(np.nan, noise(3)[1:])))

    assert verdicts("density")["first"]["compatible"]


def test_a_ratio_is_found_though_the_response_has_zeros():
    rate, below = np.maximum(noise(2) + 1, 0), np.exp(noise(3))
    put("incidence", rows(rate))
    put("above", rows(rate * below))
    put("below", rows(below))

    assert refusals(verdicts("incidence")["above"]) == {"leak"}


def test_parts_that_add_up_to_the_response_are_left_out():
    parts = np.round(np.exp(4 + 0.5 * np.array([noise(seed) for seed in (2, 3, 4)])))
    put("offences", rows(parts.sum(axis=0), measure="Count"))
    put("types", *(rows(p, measure="Count", type=t) for p, t in zip(parts, "abc", strict=True)))

    assert refusals(verdicts("offences")["types"]) == {"leak"}


def test_the_score_behind_a_flag_written_as_numbers_is_left_out():
    put("flag", rows((noise(2) > 0).astype(float)))
    put("score", rows(noise(2)))

    assert refusals(verdicts("flag")["score"]) == {"leak"}


def test_the_population_sheet_of_a_workbook_on_gdp_is_no_derivation():
    put("gdp-table-1", rows(noise(2)))
    put("gdp-table-2", rows(noise(3)))
    put("gdp-table-3", rows(np.arange(120) + 900), title="Total resident population, persons")

    found = verdicts("gdp-table-1")

    assert (refusals(found["gdp-table-2"]), refusals(found["gdp-table-3"])) == ({"leak"}, set())


def test_dividing_by_one_column_of_a_table_leaves_its_others_in():
    put("table", rows(np.arange(120) + 900, measure="people"), rows(noise(2), measure="rainfall"))

    frame = built(**RESPONSE, per="table:measure=people")

    assert [name for name in frame.columns if "table" in name] == ["table: rainfall, 2020"]


def test_an_extract_of_an_earlier_period_is_the_responses_dataset():
    put("extract", rows((VALUE * np.exp(0.3 * noise(7)))[:100], period="2018"))

    assert leaks() == {"outcome", "extract"}


def test_history_reaches_back_to_the_last_census():
    put("census", rows(noise(2)), rows(noise(3), period="2010"))

    assert "census, 2010" in built("census", period=2020, with_history=True).columns


def test_parts_are_found_among_subtotals_and_other_indicators():
    a, b, c = (50 + 5 * noise(seed) for seed in (2, 3, 4))
    put("burden", rows(a + b + c))
    parts = {"a": a, "b": b, "c": c, "d": 50 + 5 * noise(5), "e": 50 + 5 * noise(6)}
    put("table", *(rows(values, measure=name) for name, values in parts.items()))

    kept = [name for name in built("burden").columns if name.startswith("table")]

    assert kept == ["table: d, 2020", "table: e, 2020"]


def test_parts_in_files_of_their_own_are_found():
    parts = {name: 50 + 5 * noise(seed) for seed, name in enumerate(["rent", "fuel", "food"], 2)}
    put("burden", rows(sum(parts.values())))
    for name, values in parts.items():
        put(name, rows(values))

    found = verdicts("burden")

    assert {id for id in found if "leak" in refusals(found[id])} == {"burden", *parts}
