"""Tell from a column of area codes which level each belongs to.

A code alone does not say: `DE` is Germany among countries and Delaware among states. So the
scheme is chosen for the whole column, and each code gets a key that is the same however a
publisher spells it.

>>> places = identify(["AT", "AT13", "EU28", "FIZZ"])
>>> places["AT"], places["AT13"].level, places["EU28"].level == places["FIZZ"].level == AGGREGATE
(Place(key='AUT', level='countries'), 'NUTS 2 regions', True)
"""

import re
from collections.abc import Callable, Collection, Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from statloom.cubes.unknown_codes import levels_by_shape
from statloom.knowledge import facts

AGGREGATE = "aggregates"
COUNTRIES = "countries"
US_STATES = "US states"

GSS = re.compile(r"[EWSNKLM]\d{8}")
NUTS = re.compile(r"([A-Z]{2})([0-9A-Z]{1,3})")
SUBDIVISION = re.compile(r"([A-Z]{2})-[0-9A-Z]{1,3}")
CENSUS_PREFIX = re.compile(r"^\d{7}US")
FIPS_LEVELS = {5: "US counties", 11: "US census tracts", 12: "US block groups"}
# The share of a column that a scheme must explain before it is believed.
CONVINCING = 0.8


class Place(NamedTuple):
    key: str
    level: str


def identify(codes: Collection[str]) -> dict[str, Place]:
    """The key and level of each code in a column."""
    tidy = {code: code.strip().upper() for code in codes}
    distinct = set(tidy.values())
    places = {code: _gss(code) for code in distinct if GSS.fullmatch(code)}
    rest = distinct - places.keys()
    if rest:
        american, international = _american(rest), _international(rest)
        places |= american if len(american) >= len(international) else international
        rest -= places.keys()
        totals = {code for code in rest if code in ("T", "TOT", "TOTAL", "ALL", "_T", "WORLD")}
        places |= {code: Place(code, AGGREGATE) for code in totals}
        places |= {code: Place(code, level) for code, level in levels_by_shape(rest - totals)}
    return {code: places[tidy[code]] for code in codes}


def implied_parents(place: Place) -> list[Place]:
    """The areas that contain a place, nearest first, where its code says so."""
    key, level = place
    if level.startswith(("NUTS", "ITL")):
        regions = [_nuts(key[:length]) for length in range(len(key) - 1, 2, -1)]
        return [*regions, Place("GBR" if key[:2] == "TL" else country_keys()[key[:2]], COUNTRIES)]
    if level in FIPS_LEVELS.values():
        larger = [Place(key[:n], FIPS_LEVELS[n]) for n in (11, 5) if n < len(key)]
        return [*larger, _state(key[:2])]
    if level == US_STATES or level.startswith("subdivisions"):
        return [Place(country_keys()[key[:2]], COUNTRIES)]
    return []


def other_vintage(level: str, other: str) -> bool:
    """Whether two levels are the same kind of area, drawn in different years."""
    return level != other and re.sub(r"\d{4}", "", level) == re.sub(r"\d{4}", "", other)


@cache
def country_keys() -> dict[str, str]:
    """The three-letter code for each two- or three-letter one."""
    import pycountry

    iso = {code: c.alpha_3 for c in pycountry.countries for code in (c.alpha_2, c.alpha_3)}
    return iso | facts("areas")["country_codes"]


@lru_cache(maxsize=300_000)
def _gss(code: str) -> Place:
    code = facts("areas")["recoded"].get(code, code)
    number = int(code[3:])
    for first, last, name in _gss_levels().get(code[:3], ()):
        if first <= number <= last:
            return Place(code, name)
    return Place(code, AGGREGATE if code[:3] in ("K02", "K03", "K04") else f"{code[:3]} areas")


@cache
def _gss_levels() -> dict[str, list[tuple[int, int, str]]]:
    levels: dict[str, list[tuple[int, int, str]]] = {}
    for level in facts("areas")["gss"]:
        for prefix in level["prefixes"]:
            span = (level.get("first", 0), level.get("last", 999_999), level["name"])
            levels.setdefault(prefix, []).append(span)
    return levels


def _convincing(codes: Collection[str], read: Callable[[str], Place | None]) -> dict[str, Place]:
    places = {code: place for code in codes if (place := read(code))}
    return places if len(places) >= CONVINCING * len(codes) else {}


def _international(codes: Collection[str]) -> dict[str, Place]:
    if not any(code[:2].isalpha() for code in codes):
        return {}
    aggregate = re.compile("|".join(facts("areas")["aggregate_codes"]))
    with_regions = set(facts("areas")["nuts_countries"].split())
    countries = country_keys()
    # FRA is France among ISO codes, and the overseas departments beside FR1 and FRB.
    has_regions = any(code[:2] in with_regions and re.search(r"\d", code[2:]) for code in codes)

    def read(code: str) -> Place | None:
        region = NUTS.fullmatch(code)
        if has_regions and region and region[1] in with_regions:
            no_place = set(region[2]) in ({"Z"}, {"X"}) or code == "TLB"
            return Place(code, AGGREGATE) if no_place else _nuts(code)
        if code in countries:
            return Place(countries[code], COUNTRIES)
        if aggregate.fullmatch(code):
            return Place(code, AGGREGATE)
        if (part := SUBDIVISION.fullmatch(code)) and part[1] in countries:
            return Place(code, US_STATES if part[1] == "US" else f"subdivisions of {part[1]}")
        return None

    places = _convincing(codes, read)
    regions = [code for code, place in places.items() if place.level.startswith("NUTS")]
    # DE001, DE002, ... is someone's own numbering: no NUTS 1 code but a lone region is 0.
    numbered = sum(code[2] == "0" and code.isalnum() and code[2:].isdigit() for code in regions)
    is_own_numbering = len({code[:2] for code in regions}) == 1 and numbered > 40
    return {} if is_own_numbering else places


def _nuts(code: str) -> Place:
    # The United Kingdom's own successor to NUTS has the same shape.
    scheme = "ITL" if code[:2] == "TL" else "NUTS"
    return Place("EL" + code[2:] if code[:2] == "GR" else code, f"{scheme} {len(code) - 2} regions")


def _american(codes: Collection[str]) -> dict[str, Place]:
    states = facts("areas")["fips_states"]
    postal = set(states.values())
    # Other countries number their districts too; only FIPS gives nearly all counties odd numbers.
    numbers = {code: _fips(code) for code in codes}
    counties = {fips[:5] for fips in numbers.values() if len(fips) > 2 and fips[2:5] != "000"}
    # Virginia's independent cities, numbered from 510, are the exception.
    odd = [int(county) % 2 == 1 for county in counties if not "51510" <= county <= "51840"]
    is_fips = len(odd) > 2 and _share(odd) > CONVINCING
    is_fips = is_fips or any(CENSUS_PREFIX.match(code) for code in codes)
    is_fips = is_fips or (len(codes) >= 48 and all(fips in states for fips in numbers.values()))

    def read(code: str) -> Place | None:
        fips = numbers[code]
        if code in postal:
            return Place(f"US-{code}", US_STATES)
        if code in ("US", "USA") or (is_fips and fips in ("00", "00000")):
            return Place("USA", COUNTRIES)
        if not is_fips or fips[:2] not in states:
            return None
        return _state(fips[:2]) if fips[2:] in ("", "000") else Place(fips, FIPS_LEVELS[len(fips)])

    places = _convincing(codes, read)
    only_countries = all(code in country_keys() for code in codes)
    return {} if only_countries else places


def _fips(code: str) -> str:
    """The digits of a possible FIPS code, with the zero that a spreadsheet drops."""
    digits = CENSUS_PREFIX.sub("", code)
    width = {1: 2, 2: 2, 4: 5, 5: 5, 10: 11, 11: 11, 12: 12}.get(len(digits))
    return digits.zfill(width) if width and digits.isascii() and digits.isdigit() else ""


def _state(fips: str) -> Place:
    return Place(f"US-{facts('areas')['fips_states'][fips]}", US_STATES)


def _share(flags: Iterable[bool]) -> float:
    counted = list(flags)
    return sum(counted) / len(counted)
