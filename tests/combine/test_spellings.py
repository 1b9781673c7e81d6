"""Measures and areas as publishers really write them."""

import numpy as np
import pytest

import statloom
from statloom.cubes.geography import Geography
from statloom.cubes.kinds import Kind, judge
from tests.small_world import built, noise, put, refusals, rows, verdicts


@pytest.mark.parametrize(
    ("measure", "unit", "kind"),
    [
        ("Population density (persons per square kilometre)", "", Kind.RATE),
        ("Number of doctors per 100,000 people", "", Kind.RATE),
        ("Median age of the population", "", Kind.QUANTILE),
        ("Number of households below 60% of the median", "", Kind.COUNT),
        ("Number of people paid under £10 per hour", "", Kind.COUNT),
        ("Average score in quintile 1", "", Kind.MEAN),
        ("Social rent", "Number", Kind.COUNT),
        ("", "THS_PER", Kind.COUNT),
        ("", "PC_LW95", Kind.BOUND),
    ],
)
def test_the_kind_of_whole_numbers_follows_their_words(measure, unit, kind):
    assert judge([measure, unit], [], whole=True, lowest=0) is kind


def test_counts_with_a_sentinel_still_become_rates():
    people, cases = np.full(120, 2000.0), np.arange(120.0)
    people[0] = cases[1] = -666666666
    put("outcome", rows(noise(0)))
    put("population", rows(people, measure="Count"))
    put("cases", rows(cases, measure="Count"))

    assert built()["cases: per 1,000 people, 2020"][:4].to_list() == [None, None, 1.0, 1.5]


@pytest.mark.parametrize("part", ["Population in poverty", "Population 65+", "pop_0_15"])
def test_a_part_of_the_population_is_no_base(part):
    put("outcome", rows(noise(0)))
    put("table", rows(np.arange(120) + 500, measure=part))
    put("cases", rows(np.arange(120), measure="Count"))

    assert refusals(verdicts()["cases"]) == {"unit"}


def test_short_names_in_capitals_are_not_codes():
    places = Geography().places(["FIFE", "ANGUS", "MORAY", "STIRLING", "HIGHLAND"])

    assert {place.level for place in places.values()} == {"council areas"}


def test_towns_that_share_their_names_with_countries_stay():
    towns = ["Lebanon", "Peru", *(f"Town {a}{b}" for a in "ABCD" for b in "wxyz")]

    assert len({place.level for place in Geography().places(towns).values()}) == 1


def test_a_lone_area_of_another_kind_is_named():
    put(
        "outcome", rows(noise(0, 17), ["Jordan", *(f"Town {a}{b}" for a in "ABCD" for b in "wxyz")])
    )

    assert any("Jordan" in note for note in statloom.match("outcome").remarks())


def test_codes_that_lost_their_leading_zero_still_match():
    numbers = range(9_900, 10_140, 2)
    put("outcome", rows(noise(0), [f"{number:05}" for number in numbers]))
    put("saved", rows(noise(1), [str(number) for number in numbers]))

    assert built()["saved, 2020"].to_list() == noise(1).tolist()


@pytest.mark.parametrize(
    ("codes", "key"),
    [
        (["51001", "51003", "51005", "51510", "51520", "51530"], "51001"),
        (["1400000US06075010100", "1400000US06075010200"], "06075010100"),
    ],
)
def test_virginia_and_the_tracts_of_one_county_are_fips(codes, key):
    place = Geography().places(codes)[codes[0]]

    assert (place.key, place.level[:2]) == (key, "US")


@pytest.mark.parametrize("typed", ["CA", "06", "California"])
def test_a_state_is_named_in_any_of_the_usual_ways(typed):
    counties = [f"{state}{number:03}" for state in ("06", "13") for number in range(1, 40, 2)]
    put("outcome", rows(noise(0, 40), counties))

    assert built(within=typed)["area"].to_list() == counties[:20]


def test_rare_events_without_a_unit_become_rates():
    people = np.round(np.exp(10 + noise(1)))
    put("outcome", rows(noise(0)))
    put("population", rows(people, measure="Count"))
    put("murders", rows(np.random.default_rng(0).poisson(4e-5 * people)))
    put("stars", rows(np.random.default_rng(0).poisson(2, 120)))

    assert {"murders: per 1,000 people, 2020", "stars, 2020"} <= set(built().columns)


def test_region_three_is_not_district_three(tmp_path):
    districts, regions = [str(n) for n in range(1, 121)], [str(n) for n in range(1, 13)]
    lines = [f"{district},{regions[at // 10]}" for at, district in enumerate(districts)]
    (tmp_path / "lookup.csv").write_text("\n".join(["district,region", *lines]))
    statloom.add_areas(tmp_path / "lookup.csv")
    put("outcome", rows(np.random.default_rng(0).poisson(500, 12), regions, measure="Count"))
    put("cases", rows(np.arange(120), districts, measure="Count"))
    put("local", rows(noise(0), districts))
    put("rain", rows(noise(1, 12), regions))

    # Region 3 holds districts 21 to 30, whose counts are 20 to 29.
    assert built().filter(area="3")["cases: count, 2020"].item() == 245
    assert built("local").filter(area="25")["rain, 2020"].item() == noise(1, 12)[2]


def test_an_area_that_totals_the_others_is_left_out():
    counts = np.random.default_rng(0).poisson(50, 40)
    put("outcome", rows(np.append(counts, counts.sum()), measure="Count"))

    assert built()["response"].to_list() == counts.tolist()


def test_a_second_spelling_of_an_area_is_reported():
    put("outcome", rows([1, 2, 3, 4], ["Ashton", "Oakham", "Elmsby", "Áshton"]))

    assert any("another spelling" in note for note in statloom.match("outcome").remarks())


def test_a_price_of_minus_one_is_missing_but_such_a_change_is_not():
    values = [-1, -9, *range(100, 218)]
    put("outcome", rows(values, measure="Median price"))
    put("moves", rows(np.append(values[:2], 100 + 5 * noise(0)[2:]), measure="Median change"))

    assert built().select("response", "moves: Median change, 2020").row(0) == (None, -1)


@pytest.mark.parametrize("with_numerator", [True, False])
def test_a_response_of_no_cases_is_missing_but_a_true_zero_stays(with_numerator):
    babies = np.append([0, 8], np.arange(118) + 10)
    fed = np.append([0, 0], np.arange(118) // 2 + 1)
    put(
        "outcome",
        rows(babies, measure="Count", fed="All"),
        *[rows(fed, measure="Count", fed="Breastfed")] * with_numerator,
        rows(100 * fed / np.maximum(babies, 1), measure="Percent", fed="Breastfed"),
    )

    assert built(where={"measure": "Percent"})["response"][:3].to_list() == [None, 0, 10]


@pytest.mark.parametrize(
    ("measure", "lowest", "highest"), [("Percentage vaccinated", 0, 100), ("Rank", 1, np.inf)]
)
def test_intervals_stay_within_what_the_response_can_be(measure, lowest, highest):
    put("outcome", rows(np.clip(np.round(50 + 45 * noise(0)), 1, 100), measure=measure))
    put("driver", rows(noise(0) + 0.7 * noise(1)))

    found = statloom.study("outcome", repeats=1, model="lasso").predictions

    assert found["lower"].min() == lowest
    assert found["upper"].max() <= highest
