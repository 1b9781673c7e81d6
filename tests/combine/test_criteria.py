import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import statloom
from statloom.errors import Ambiguous, NotFound
from tests.small_world import ZONES, built, noise, put, refusals, rows, verdicts


@pytest.fixture(autouse=True)
def outcome():
    put("outcome", rows(50 + noise(0), measure="Mean"))


def periods_used(cube, **options):
    features = statloom.features("outcome", **options).to_dict()["features"]
    return sorted(feature["period"] for feature in features if feature["cube"] == cube)


def test_features_end_within_three_years_before_the_response():
    put("rate", *(rows(noise(year), period=str(year)) for year in range(2014, 2023)))

    assert periods_used("rate") == ["2017", "2018", "2019", "2020"]
    assert periods_used("rate", years_back=0) == ["2020"]


def test_a_financial_year_that_ends_after_the_response_is_not_a_feature():
    put("rate", rows(noise(1), period="2019/20"), rows(noise(2), period="2020/21"))

    assert periods_used("rate") == ["2019/20"]


def test_a_cube_with_nothing_recent_gives_its_latest_earlier_edition():
    put("census", *(rows(noise(year), period=str(year)) for year in (2001, 2011, 2021)))

    assert periods_used("census") == ["2011"]


@pytest.mark.parametrize("period", ["2021", None])
def test_a_later_or_unstated_period_is_refused(period):
    put("rate", rows(noise(1), period=period))

    assert refusals(verdicts()["rate"]) == {"period"}


def test_a_file_that_switches_vintage_is_judged_slice_by_slice():
    redrawn = [f"Z{number}" for number in range(5001, 5121)]
    put("rate", rows(noise(1), period="2018"), rows(noise(2), redrawn, period="2020"))

    assert periods_used("rate") == ["2018"]


def test_other_areas_and_a_small_overlap_are_refused():
    put("elsewhere", rows(noise(1), [f"Y{n:04}" for n in range(120)]))
    put("corner", rows(noise(2, 30)))

    found = verdicts()

    assert refusals(found["elsewhere"]) == refusals(found["corner"]) == {"geography"}
    assert "only 30 of the 120" in found["corner"]["reasons"][0]["message"]


def test_the_same_numbers_for_places_with_other_names_do_not_match():
    codes = [str(n) for n in range(101, 121)]
    named = lambda word: {"area": {code: f"{word}{chr(int(code) - 4)}" for code in codes}}  # noqa: E731
    put("north", rows(noise(1, 20), codes), labels=named("Fjord"))
    put("south", rows(noise(2, 20), codes), labels=named("Playa"))
    put("fjords", rows(noise(3, 20), codes), labels=named("Fjord"))

    found = verdicts("north")

    assert not found["south"]["compatible"]
    assert found["fjords"]["compatible"]


def test_confidence_limits_and_deciles_of_a_rank_are_not_features():
    rank = np.argsort(noise(1)) + 1
    put(
        "survey",
        *(
            rows(noise(n), measure=m)
            for n, m in enumerate(["Percent", "95% Lower Confidence Limit, Percent"], 1)
        ),
    )
    put("index", rows(rank, measure="Rank"), rows(np.ceil(rank / 12), measure="Decile"))

    assert built().columns[2:] == ["index: rank, 2020", "survey: percent, 2020"]


def test_categories_become_indicators():
    put("setting", rows(["urban", "rural", "rural"] * 40))

    frame = built()

    assert frame["setting: is urban, 2020"].to_list()[:3] == [1, 0, 0]


def test_constant_duplicate_and_mostly_empty_features_are_dropped_and_named():
    put("flat", rows(np.full(120, 2.5)))
    put("first", rows(noise(1)))
    put("second", rows(noise(1)))

    result = statloom.features("outcome")

    assert result.built.cubes_used == ["first"]
    assert "2 features are dropped: 1 constant, 1 duplicate." in result.remarks()


def test_gaps_are_filled_and_no_area_is_dropped():
    put("rate", rows([np.nan] * 20 + list(np.arange(100) + 0.5)))

    frame = statloom.features("outcome").frame

    assert frame["area"].to_list() == ZONES
    assert frame["rate, 2020"][0] == 50


def test_a_response_that_is_not_pinned_down_lists_its_choices():
    put(
        "prices",
        *(
            rows(noise(1), period=p, measure=m)
            for p in ("2019", "2020")
            for m in ("Mean", "Median")
        ),
    )

    with pytest.raises(Ambiguous, match=r"(?s)--period: 2020, 2019.*measure=…: Mean, Median"):
        statloom.match("prices")
    with pytest.raises(NotFound, match="Did you mean 'Median'"):
        statloom.match("prices", period=2020, where={"measure": "Medain"})
    assert (
        statloom.match("prices", period=2020, where={"MEASURE": "median"}).response.period.label
        == "2020"
    )


def test_no_feature_ever_ends_after_the_response():
    labels = ["2015", "2016/17", "2017-Q3", "2016-2019", "2018", "2019/20", "2019-11", "2021"]
    put("mixed", *(rows(noise(n), period=label) for n, label in enumerate(labels, 1)))
    put("yearly", *(rows(noise(year), period=str(year)) for year in range(2015, 2023)))

    @given(st.integers(2015, 2022), st.integers(0, 6))
    def check(year, years_back):
        features = statloom.features("yearly", period=year, years_back=years_back).built.features
        assert features
        assert all(f.summary.period_of(f.slice).end.year <= year for f in features)

    check()


@pytest.mark.parametrize("quick", [False, True])
def test_a_damaged_cube_is_not_left_out_in_silence(tmp_path, quick):
    put("wanted", rows(noise(1)))
    put("torn", rows(noise(2)))
    (tmp_path / "workspace/cubes/torn.json").write_text("{")

    assert any("torn is damaged" in n for n in statloom.match("wanted", quick=quick).remarks())
