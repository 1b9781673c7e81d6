"""Match datasets to a list of categories of which the portal has no examples."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from statloom.catalogues.reduction import Embed
from statloom.catalogues.terms import count_letter_groups, tf_idf
from statloom.catalogues.texts import split_words
from statloom.catalogues.weighing import UNCHECKED_CONFIDENCE
from statloom.knowledge import facts

THEME_ADDRESS = "http://publications.europa.eu/resource/authority/data-theme/"
LETTER_CHARACTERS = 600
SHARPNESS = 12


class Theme(NamedTuple):
    label: str
    # What it covers, by language.
    topics: Mapping[str, Sequence[str]]


def eu_themes() -> dict[str, Theme]:
    themes = {}
    for code, known in facts("data_themes").items():
        topics = {language: each for language, each in known.items() if language != "label"}
        topics["en"] = [known["label"], *topics.get("en", ())]
        themes[THEME_ADDRESS + code] = Theme(known["label"], topics)
    return themes


def listed_themes(lines: Sequence[str]) -> dict[str, Theme]:
    """Themes from lines of `Name` or `Name: what it covers`.

    >>> listed_themes(["Health: hospitals"])
    {'Health': Theme(label='Health', topics={'': ['Health: hospitals']})}
    """
    names = {line.partition(": ")[0].strip(): line.strip() for line in lines if line.strip()}
    return {name: Theme(name, {"": [line]}) for name, line in names.items()}


def match_themes(
    texts: Sequence[str], themes: Mapping[str, Theme], embed: Embed
) -> tuple[np.ndarray, list[list[str]]]:
    """A confidence for each text and theme, and the topic of that theme to which it is closest.

    With no examples there is nothing to calibrate on, so confidences are kept low.
    """
    listed = [
        (place, language, topic)
        for place, theme in enumerate(themes.values())
        for language, topics in theme.topics.items()
        for topic in topics
    ]
    places, languages, topics = map(np.array, zip(*listed, strict=True))
    meaning = embed(texts) @ embed([" ".join(each) for each in split_words(topics.tolist())]).T
    # To an English model, any German topic is close to any German text.
    for language in set(languages):
        meaning[:, languages == language] -= meaning[:, languages == language].mean(axis=1)[:, None]
    counts = count_letter_groups([*(text[:LETTER_CHARACTERS] for text in texts), *topics.tolist()])
    letters = tf_idf(counts, np.arange(counts.shape[0]))
    likeness = meaning + 2 * (letters[: len(texts)] @ letters[len(texts) :].T).toarray()
    parts = [(likeness[:, places == at], topics[places == at]) for at in range(len(themes))]
    scores = np.column_stack([np.sort(part)[:, -2:].mean(axis=1) for part, _ in parts])
    closest = [own[part.argmax(axis=1)].tolist() for part, own in parts]
    return softmax(SHARPNESS * scores, axis=1) * UNCHECKED_CONFIDENCE, closest
