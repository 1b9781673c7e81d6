"""What a header says about its column, in the words of knowledge/roles.toml.

>>> is_area_name("refArea"), is_area_name("Area type"), is_period_name("Año")
(True, False, True)
"""

import re
import unicodedata
from functools import lru_cache

from statloom.cubes.names import spaced
from statloom.knowledge import facts

_BRACKETS = re.compile(r"\(((?:[^()]|\([^()]*\))*)\)|\[([^\[\]]*)\]")
_GLUED_ON = re.compile(r"(?<=..)(?:code|name|label|cd|nm)$")
_LONGEST_HEADER = 500


@lru_cache(maxsize=8192)
def words(header: str) -> tuple[str, ...]:
    """A header's words, without what stands in brackets.

    >>> words("LAD21CD"), words("FinancialYear (April)")
    (('lad', '21', 'cd'), ('financial', 'year'))
    """
    text = _BRACKETS.sub(" ", header[:_LONGEST_HEADER])
    text = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return tuple(re.findall(r"[^\W\d_]+|\d+", spaced(text)))


def is_named(header: str, role: str, listed: str = "names") -> bool:
    """Whether the whole header is one of a role's names, however its words are joined."""
    return "".join(words(header)) in _joined(tuple(facts("roles")[role][listed]))


def has_word(header: str, role: str, listed: str = "words") -> bool:
    return not set(words(header)).isdisjoint(facts("roles")[role][listed])


def stem(header: str) -> str:
    """What "Country Code" and "Country Name" have in common.

    >>> stem("Country Code"), stem("countryname"), stem("LAD21CD"), stem("postcode")
    ('country', 'country', 'lad 21', 'postcode')
    """
    area = facts("roles")["area"]
    kept = [w for w in words(header) if w not in area["code_words"] + area["name_words"]]
    kept = [w[:-2] if w.endswith("id") and w[:-2] in area["words"] else w for w in kept]
    return " ".join(w if w in area["words"] else _GLUED_ON.sub("", w) for w in kept)


def is_code_name(header: str) -> bool:
    return has_word(header, "area", "code_words")


def is_area_name(header: str) -> bool:
    return _names_role(header, "area")


def is_period_name(header: str) -> bool:
    return _names_role(header, "period")


def is_measure_name(header: str) -> bool:
    return is_named(header, "measure") or is_named(stem(header), "measure")


def is_unit_name(header: str) -> bool:
    return is_named(header, "unit") or is_named(stem(header), "unit")


def is_unit(text: str) -> bool:
    """Whether a cell says no more than a unit, as "£ million" does."""
    text = re.sub(r"(?i)^in ", "", text.strip("()[] "))
    return len(text.split()) <= 3 and bool(re.match(facts("roles")["unit"]["pattern"], text))


def stated_unit(text: str) -> str | None:
    """The unit that a header gives in brackets, or by being nothing else.

    >>> stated_unit("Value (GBP)"), stated_unit("tonnes"), stated_unit("Smokers (ages 15+)")
    ('GBP', 'tonnes', None)
    """
    text = text[:_LONGEST_HEADER].strip()
    pattern = facts("roles")["unit"]["pattern"]
    bracketed = [round or square for round, square in _BRACKETS.findall(text)]
    units = [each.strip() for each in bracketed if re.search(pattern, each)]
    if units:
        return units[-1]
    if re.search(
        r"^(per ?cent(age)?|pct)\b(?! point)|\b(?<!\d )(percent|pct)$",
        " ".join(words(text.replace("%", " percent "))),
    ):
        return "%"
    return text if re.fullmatch(pattern, text) else None


def _names_role(header: str, role: str) -> bool:
    if is_named(header, role) or is_named(stem(header), role):
        return True
    run_together = stem(header).replace(" ", "").removesuffix("id")
    known = has_word(header, role) or run_together in facts("roles")[role]["words"]
    return known and not has_word(header, role, "not_with")


@lru_cache(maxsize=64)
def _joined(names: tuple[str, ...]) -> frozenset[str]:
    return frozenset(name.replace(" ", "") for name in names)
