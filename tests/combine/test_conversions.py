import numpy as np
import pytest

import statloom
from statloom.errors import NotFound
from tests.small_world import (
    DISTRICTS,
    ZONES,
    built,
    noise,
    put,
    put_districts,
    refusals,
    rows,
    verdicts,
)

PEOPLE = np.tile([100] * 9 + [1100], 12)


def test_a_parents_value_is_handed_down_only_through_a_lookup(tmp_path):
    put("outcome", rows(50 + noise(0)))
    put("rate", rows(np.arange(12) + 0.5, DISTRICTS))
    assert refusals(verdicts()["rate"]) == {"geography"}

    put_districts(tmp_path)

    assert "handed down" in verdicts()["rate"]["conversion"]
    assert built()["rate, 2020"].to_list() == np.repeat(np.arange(12) + 0.5, 10).tolist()


def test_rolling_up_sums_counts_weights_rates_and_refuses_medians(tmp_path):
    put_districts(tmp_path)
    put("outcome", rows(50 + noise(0, 12), DISTRICTS))
    put("fires", rows([np.nan, *np.arange(1, 120)], measure="Count"))
    put("poverty", rows(np.where(PEOPLE > 100, np.arange(120), 10), measure="Percent"))
    put("rent", rows(500 + noise(1), measure="Median"))
    assert refusals(verdicts()["poverty"]) == {"unit"}

    put("population", rows(PEOPLE, measure="Count"))
    frame = built()

    # The second district has 10 + ... + 19 = 145 fires among 2,000 people; the first lacks a part.
    assert frame["fires: per 1,000 people, 2020"].to_list()[:2] == [None, 72.5]
    assert frame["poverty: percent, 2020"][1] == pytest.approx((900 * 10 + 1100 * 19) / 2000)
    assert refusals(verdicts()["rent"]) == {"unit"}


def test_names_are_matched_to_codes_and_the_rest_reported(tmp_path):
    put_districts(tmp_path)
    put("outcome", rows(50 + noise(0, 12), DISTRICTS))
    names = [f"district {letter}" for letter in "LKJIHGFEDCB"] + ["Distrikt A"]
    put("rate", rows(np.arange(12) + 0.5, names))

    assert built()["rate, 2020"].to_list()[:3] == [None, 10.5, 9.5]
    assert "match no area: Distrikt A" in verdicts()["rate"]["reasons"][0]["message"]


def test_within_keeps_one_parents_areas(tmp_path):
    put("outcome", rows(50 + noise(0)))
    put("rate", rows(noise(1)))
    with pytest.raises(NotFound, match="areas add"):
        statloom.match("outcome", within="District B")

    put_districts(tmp_path)

    assert built(within="district b")["area"].to_list() == ZONES[10:20]
    assert built(within="D03")["area"].to_list() == ZONES[20:30]


def test_vintages_are_crossed_only_through_the_users_lookup(tmp_path):
    old = [f"S0100{number:04}" for number in range(1, 41)]
    new = [f"S0100{number}" for number in range(7001, 7041)]
    put("outcome", rows(50 + noise(0, 40), old))
    put("rate", rows(np.arange(40) + 0.5, new, measure="Ratio"))
    assert "different areas" in verdicts()["rate"]["reasons"][0]["message"]

    path = tmp_path / "crosswalk.csv"
    path.write_text(
        "\n".join(["dz_2001,dz_2011", *map(",".join, zip(old, new[::-1], strict=True))])
    )
    statloom.add_areas(path)

    assert "carried across" in verdicts()["rate"]["conversion"]
    assert built()["rate: ratio, 2020"][0] == 39.5


def test_two_numberings_from_one_are_not_the_same_areas():
    def numbered(n):
        return [str(number) for number in range(1, n + 1)]

    put("by-district", rows(noise(1, 30), numbered(30)))
    put("by-zone", rows(noise(2), numbered(120)))
    put("most-districts", rows(noise(3, 28), numbered(28)))

    found = verdicts("by-district")

    assert refusals(found["by-zone"]) == {"geography"}
    assert "same numbers" in found["by-zone"]["reasons"][0]["message"]
    assert found["most-districts"]["compatible"]
