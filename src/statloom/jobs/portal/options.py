"""The options with which `add` takes datasets from a portal."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from statloom.jobs.options import Options, option
from statloom.portals.directory import PROTOCOLS


def token_option() -> Any:
    return option(
        None,
        help="The portal's API token. It goes to that host alone, and is not kept.",
        role="secret",
    )


def protocol_option() -> Any:
    return option(None, help="What the address speaks, if it is not obvious.", choices=PROTOCOLS)


@dataclass(frozen=True)
class PortalOptions(Options):
    dataset: tuple[str, ...] = option((), help="A dataset to take from the portal, by its id.")
    mentioning: str | None = option(
        None, help="Take the portal's datasets that mention these words."
    )
    for_: str | None = option(
        None,
        help="Take the portal's datasets that could predict this cube, "
        "which --period, --where and --level pin down.",
    )
    where: Mapping[str, str] = option(
        (), help="DIMENSION=MEMBER: the slice of --for, or else the part of a dataset to fetch."
    )
    level: str | None = option(None, help="The level of areas at which --for is to be predicted.")
    protocol: str | None = protocol_option()
    token: str | None = token_option()
