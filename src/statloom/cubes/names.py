"""The names of cubes and dimensions, and the codes inside URIs."""

import re
import unicodedata
from collections.abc import Collection
from pathlib import PurePath
from urllib.parse import unquote

ROLES = ("area", "period", "measure", "unit", "value", "category", "flag")
LONGEST_ID = 120
_FORMAT_SUFFIXES = re.compile(
    r"(\.(csv|tsv|tab|txt|xlsx|xlsm|xlsb|xls|ods|parquet|pq|json|jsonld|json-stat|jsonstat|ttl|nt"
    r"|geojson|topojson|topo|nq|n3|trig|rdf|xml|px|gz|bz2|xz|zst|zip))+$",
    re.IGNORECASE,
)
_URI = re.compile(r"https?://\S+", re.IGNORECASE)


def slug(text: str) -> str:
    """Lower case, with hyphens for all punctuation, and short enough to be a file's name.

    >>> slug("SIMD16 indicator_data (v2)")
    'simd16-indicator-data-v2'
    """
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).lower())
    return "-".join(words).encode()[:LONGEST_ID].decode(errors="ignore").strip("-")


def spaced(text: str) -> str:
    """In lower case, with a space wherever a capital starts a word.

    >>> spaced("refArea"), spaced("GDPPerHead"), spaced("LSOAs")
    ('ref area', 'gdp per head', 'lsoas')
    """
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})", " ", text).casefold()


def file_stem(path: PurePath | str) -> str:
    """A file's name without its format and compression suffixes.

    >>> file_stem("data/API_SP.DYN.TFRT.IN.csv.gz")
    'API_SP.DYN.TFRT.IN'
    """
    name = PurePath(path).name
    return _FORMAT_SUFFIXES.sub("", name) or name


def is_uri(text: str) -> bool:
    return _URI.fullmatch(text) is not None


def uri_tail(text: str) -> str:
    """The code that ends a URI. Other text is left as it is.

    >>> uri_tail("http://statistics.gov.scot/id/statistical-geography/S12000005")
    'S12000005'
    """
    return unquote(re.split(r"[/#]", text.rstrip("/#"))[-1]) if is_uri(text) else text


def dimension_name(name: str, taken: Collection[str] = ()) -> str:
    """The publisher's name for a dimension, changed only if it would be mistaken for another.

    >>> dimension_name("category"), dimension_name("sex", ["sex"])
    ('category_2', 'sex_2')
    """
    # Polars reads a name between ^ and $ as a pattern, and * as every column.
    name = " ".join(name.split()).lstrip("^*") or "dimension"
    used = {each.casefold() for each in (*ROLES, *taken)}
    chosen, count = name, 1
    while chosen.casefold() in used:
        count += 1
        chosen = f"{name}_{count}"
    return chosen
