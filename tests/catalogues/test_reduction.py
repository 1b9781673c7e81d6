import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from statloom.catalogues.mapping import mapping_frame, replacements, with_decisions
from statloom.catalogues.reduction import Merge, merge_as_published, merge_by_meaning
from statloom.catalogues.word_vectors import read_word_vectors
from statloom.errors import Conflict, Unreadable
from statloom.progress import silent
from tests.catalogues.samples import model

# Unit vectors at these angles: 30 degrees apart is a cosine of 0.87, and 60 degrees of 0.5.
ANGLES = {"car": 0, "auto": 30, "van": -30, "truck": 60, "air": 120, "water": 180, "quality": 240}


def on_a_circle(words):
    angles = np.radians([ANGLES[word] for word in words])
    return np.column_stack([np.cos(angles), np.sin(angles)])


def targets(merges):
    return {tag: merge.target for tag, merge in merges.items()}


def by_meaning(*tags):
    return targets(merge_by_meaning(tags, model().embed, model().knows, 0.8))


def test_the_papers_rule_merges_tags_that_share_a_word():
    merges = merge_as_published(["water quality", "air quality"], on_a_circle, 0.8)

    assert targets(merges) == {"air quality": "water quality"}


def test_the_papers_rule_checks_each_group_and_never_chains():
    merges = merge_as_published(["car", "auto", "van", "truck"], on_a_circle, 0.8)

    assert merges == {"auto": Merge("car", pytest.approx(3**0.5 / 2), "paper")}


@given(st.lists(st.lists(st.sampled_from(list(ANGLES)), min_size=1, max_size=2), max_size=12))
def test_under_the_papers_rule_every_two_tags_of_a_group_are_alike(drawn):
    tags = list(dict.fromkeys(" ".join(words) for words in drawn))
    merged = targets(merge_as_published(tags, on_a_circle, 0.8))

    assert not set(merged) & set(merged.values())
    for tag, target in merged.items():
        for other in [target, *(each for each in merged if merged[each] == target)]:
            assert (on_a_circle(tag.split()) @ on_a_circle(other.split()).T).max() > 0.8


@pytest.mark.parametrize(
    "pair",
    [
        "air quality=air-quality",
        "health care=healthcare",
        "library=libraries",
        "covid-19=covid19",
        "schüler=schueler",
        "gemeinde=gemeinden",
        "bicycle lanes=bike lanes",
        "household spending=household expenditures",
        "date of birth=birth date",
        "flu=influenza",
        "labour market=labor market",
        "census data=census",
    ],
)
def test_tags_that_mean_the_same_merge(pair):
    first, second = pair.split("=")

    assert by_meaning(first, second) == {second: first}


@pytest.mark.parametrize(
    "pair",
    [
        "water quality=air quality",
        "census 2011=census 2021",
        "pm2.5=pm25",
        "age 65=age 65+",
        "male life expectancy=female life expectancy",
        "grain imports=grain exports",
        "employment rate=unemployment rate",
        "fatal injuries=non-fatal injuries",
        "north dakota=south dakota",
        "glasgow city schools=edinburgh city schools",
        "houston crime statistics=dallas crime statistics",
        "hepatitis=hepatitis a",
        "school bus=bus school",
        "aid=aids",
    ],
)
def test_opposites_years_and_places_never_merge(pair):
    assert by_meaning(*pair.split("=")) == {}


@pytest.mark.parametrize(
    "pair",
    [
        "agriculture=crops",
        "cattle=livestock",
        "nurse=nurseries",
        "employment=employers",
        "mental health=mental illness",
        "information technology=technology",
    ],
)
def test_tags_that_are_only_related_stay_apart(pair):
    assert by_meaning(*pair.split("=")) == {}


def test_opposites_are_found_at_the_end_of_a_compound():
    def all_alike(texts):
        return np.array([[1.0, 0.0] if "energie" in text else [0.0, 1.0] for text in texts])

    tags = ["energieverbrauch", "energieproduktion", "energiekonsum"]

    merges = merge_by_meaning(tags, all_alike, lambda word: True, 0.8)
    assert targets(merges) == {"energiekonsum": "energieverbrauch"}


def test_glove_files_are_read_with_their_oddities(tmp_path):
    path = tmp_path / "glove.txt"
    path.write_text("the 1 0\ncar . . 9 9\ncar 3 4\nCar 1 1\n")

    assert read_word_vectors(path, ["car", "zzz"], silent) == pytest.approx(
        np.array([[0.6, 0.8], [0, 0]])
    )
    path.write_text("id,title\n1,a\n")
    with pytest.raises(Unreadable, match="GloVe"):
        read_word_vectors(path, ["car"], silent)


def test_the_keeper_overrules_the_rule_and_nothing_chains():
    merges = {"autos": Merge("car", 0.9, "meaning"), "lorry": Merge("truck", 0.9, "meaning")}
    proposed = mapping_frame(dict.fromkeys(["car", "truck", "autos", "lorry"], 1), merges)

    def in_force(verdicts):
        return replacements(with_decisions(proposed, verdicts))

    assert in_force({"autos": {"car": False}}) == {"lorry": "truck"}
    assert in_force({"truck": {"car": True}}) == {"autos": "car", "truck": "car"}
    with pytest.raises(Conflict, match="never chain"):
        in_force({"lorry": {"truck": True}, "truck": {"car": True}})
