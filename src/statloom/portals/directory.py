"""Work out from a short name or a pasted link which portal, and which dataset, is meant."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from statloom.errors import BadOption, NotFound, choices_hint
from statloom.knowledge import facts
from statloom.portals.addresses import is_url, without_secrets

PROTOCOLS = ("file", "sparql", "ckan", "socrata", "sdmx", "pxweb1", "pxweb2", "worldbank")

_SOCRATA_ID = r"(?P<dataset>[a-z0-9]{4}-[a-z0-9]{4})"
_ID = r"(?P<dataset>[^/]+)"
_PART = r"(?P<part>[^/]*)"
_SDMX_ROOT = r"(?P<root>.*/(sdmx[^/]*|rest|service)(/v?[\d.]+)?)"
# Each protocol's paths. A sure one is taken at its word, and the others are checked by asking.
_PATHS = [
    ("ckan", True, r"(?P<root>.*)/api(/3|(/3)?/action(/package_\w+)?)"),
    ("ckan", True, r"(?P<root>.*)/api(/3)?/action/(?P<resource>datastore_search|resource_show)"),
    ("worldbank", True, rf"(?P<root>.*/v2)(/\w\w)?(/countr(y|ies)/{_PART})?/indicators?(/{_ID})?"),
    ("pxweb2", True, rf"(?P<root>.*/v2[\w-]*)/tables(/{_ID}(/data|/metadata)?)?"),
    ("socrata", True, rf"(?P<root>)/(resource|api/id)/{_SOCRATA_ID}(\.json|\.csv)?"),
    ("socrata", True, rf"(?P<root>)/(?P<page>d|api(/v3)?/views)/{_SOCRATA_ID}(/\w+\.(csv|json))?"),
    ("socrata", True, r"(?P<root>)/api/catalog/v1"),
    ("sdmx", True, rf"(?P<root>.*)/data/dataflow/(?P<dataset>[^/]+/[^/]+/[^/]+)(/{_PART})?"),
    ("sdmx", True, rf"{_SDMX_ROOT}/data/{_ID}(/{_PART})?(/all)?"),
    ("sdmx", True, rf"(?P<root>.*)/data/(?P<dataset>[\w.]+,[\w@$.,-]+)(/{_PART})?(/all)?"),
    ("sdmx", True, rf"(?P<root>.*?)(/structure)?/dataflow(/(?P<agency>[^/]+)(/{_ID}(/[^/]+)?)?)?"),
    ("sparql", True, r"(?P<root>.*/sparql)(\.csv|\.json)?"),
    ("pxweb1", False, r"(?P<root>.*/(api/v[01]|v1/doris)(/.*)?)"),
    ("ckan", False, rf"(?P<root>.*?)(/\w\w)?/dataset/{_ID}(/resource/{_PART})?"),
    ("socrata", False, rf"(?P<root>)(?P<page>/[^/]+){{1,3}}/{_SOCRATA_ID}(/\w+|/explore/.*)?"),
]
# The page of a table or a folder, which names its folders as DATABASE__FOLDER__FOLDER.
_PXWEB_PAGE = re.compile(
    r"(?P<app>.*)/pxweb/(?P<database>\w\w/[^/]+)/(?P<folders>[^/]+)(?P<table>/[^/]+)?"
)
_FILE_NAME = re.compile(
    r".*(\.(csv|tsv|txt|xls.?|ods|parquet|json(ld)?|ttl|nt|nq|trig|rdf|xml|px|gz|zip)|/download)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Location:
    """A portal, and perhaps one dataset on it."""

    protocol: str
    url: str
    # What the ids of its cubes begin with.
    name: str
    dataset: str | None = None
    # What narrows the dataset: an SDMX key, a CKAN resource, a list of countries.
    part: str | None = None
    parameters: Mapping[str, str] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)


def is_short_name(text: str) -> bool:
    return text.partition(":")[0].lower() in facts("portals")


def site_of(address: str) -> str | None:
    """The host and port to which an address leads, or None if it is no address."""
    if not is_url(address) and not is_short_name(address):
        return None
    return urlsplit(without_secrets(next(candidates(address))[0].url)).netloc


def candidates(address: str, protocol: str | None = None) -> Iterator[tuple[Location, bool]]:
    """What an address may be, likeliest first, and whether that is sure without asking."""
    address = address.strip() if protocol else _behind_page(address.strip())
    if not is_url(address):
        yield _by_short_name(address), True
        return
    try:
        parts = urlsplit(address)
        host = parts.hostname or ""
    except ValueError as error:
        raise BadOption(f"{without_secrets(address)} is not a valid address: {error}.") from None
    site, path = f"{parts.scheme}://{parts.netloc}", parts.path.rstrip("/")
    parameters = dict(parse_qsl(parts.query))
    name = re.sub(r"^(www|api)\.", "", host)
    whole = Location("file", address, name)
    is_file = bool(_FILE_NAME.fullmatch(path))
    for each in PROTOCOLS if protocol is None else ():
        location = Location(each, site + path, name, parameters=parameters)
        if (known := with_settings(location)) is not location:
            yield known, True
    if page := _PXWEB_PAGE.match(path):
        folders = "/".join(page["folders"].split("__")[1:])
        table = f"{page['app']}/api/v1/{page['database']}/{folders}{page['table'] or ''}"
        yield Location("pxweb1", site + table.replace("//", "/").rstrip("/"), name), False
    for each, sure, pattern in _PATHS:
        found = re.fullmatch(pattern, path)
        # A link that carries its own SPARQL query is a download of that query's result.
        if found and protocol in (None, each) and not (each == "sparql" and "query" in parameters):
            location = _located(each, found, site, name, parameters)
            # A file may merely lie under a path that looks like a service's.
            yield (
                with_settings(location),
                bool(protocol) or (sure and not (is_file and each == "sdmx")),
            )
    for each in [protocol] if protocol else [] if is_file or parameters else PROTOCOLS[1:]:
        location = with_settings(Location(each, site + path, name, parameters=parameters))
        yield (whole if each == "file" else location), bool(protocol)
    yield whole, True


def _behind_page(link: str) -> str:
    """The short name or download for which a well-known web page stands, or else the link."""
    spelled = re.sub("(?i)%(5B|5D|40|2B|24)", lambda escape: unquote(escape[0]), link)
    for page, address in facts("pages").items():
        if found := re.match(rf"https?://(?:www\.)?{page}", spelled):
            return found.expand(address)
    return link


def _located(
    protocol: str, path: re.Match[str], site: str, name: str, parameters: Mapping[str, str]
) -> Location:
    given = {key: unquote(text) for key, text in path.groupdict().items() if text}
    dataset, part, settings = given.get("dataset"), given.get("part"), {}
    if protocol == "ckan":
        dataset = dataset or parameters.get("id") or parameters.get("resource_id")
        part = dataset if "resource" in given else part
    if agency := given.get("agency"):
        dataset = f"{agency},{dataset}" if dataset and dataset != "all" else None
        settings = {"agency": agency}
    # A page's parameters are for the browser, and would be taken for filters.
    kept = {} if "page" in given else parameters
    return Location(protocol, site + path["root"], name, dataset, part, kept, settings)


def _by_short_name(address: str) -> Location:
    name, _, dataset = address.partition(":")
    if (settings := facts("portals").get(name.lower())) is None:
        raise NotFound(
            f"{name!r} is not a file, an http or https address, or a portal's short name. "
            + choices_hint(name, facts("portals"))
        )
    if settings.get("protocol") not in PROTOCOLS or "url" not in settings:
        raise BadOption(f"In portals.toml, {name} needs a url and a protocol such as sdmx.")
    protocol, part = settings["protocol"], ""
    if protocol in ("sdmx", "ckan"):
        dataset, _, part = dataset.partition("/")
    url = settings["url"].rstrip("/")
    return Location(
        protocol, url, name.lower(), dataset.rstrip(",") or None, part or None, settings=settings
    )


def with_settings(location: Location) -> Location:
    """The location with its portal's short name and settings, if it has them."""
    for name, settings in facts("portals").items():
        if (settings.get("protocol"), settings.get("url")) == (location.protocol, location.url):
            return replace(location, name=name, settings={**settings, **location.settings})
    return location
