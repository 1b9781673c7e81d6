"""Check each address that a request is about to reach."""

import ipaddress
from collections.abc import Callable, Mapping
from typing import Any

import httpx2

from statloom.portals import addresses
from statloom.portals.addresses import UnsafeLink, without_secrets


def parsed(
    text: str, params: Mapping[str, Any] | None = None, base: httpx2.URL | None = None
) -> httpx2.URL:
    try:
        url = base.join(text) if base else httpx2.URL(text.strip())
        usable = url.scheme in ("http", "https") and url.host and (url.port or 0) < 65_536
    except httpx2.InvalidURL, ValueError:
        usable = False
    if not usable:
        raise UnsafeLink(
            f"{without_secrets(text)[:200]!r} is not an http or https address, "
            "and Statloom follows no other kind."
        )
    return url.copy_merge_params(params) if params else url


def check_link(url: httpx2.URL, public_only: bool) -> bool:
    """Refuse a hop inwards, and say whether all later hops must be public."""
    known = addresses.resolve(url.host)
    inward = [address for address in known if not addresses.is_public(address)]
    if inward and (public_only or any(address.is_link_local for address in inward)):
        raise _private_hop(url)
    return not inward


def peer_check(url: httpx2.URL) -> Callable[[str, dict[str, Any]], None]:
    """Check the address really reached, since a name can change its answer between look-ups."""
    direct = False

    def trace(event: str, info: dict[str, Any]) -> None:
        nonlocal direct
        if event == "connection.connect_tcp.started":
            # Otherwise the peer is the user's own proxy.
            direct = info["host"] == url.raw_host.decode()
        elif event == "connection.connect_tcp.complete" and direct:
            stream = info["return_value"]
            peer = ipaddress.ip_address(stream.get_extra_info("server_addr")[0])
            if not addresses.is_public(peer):
                stream.close()
                raise _private_hop(url)

    return trace


def _private_hop(url: httpx2.URL) -> UnsafeLink:
    return UnsafeLink(
        f"The portal points to {without_secrets(str(url))}, which is on a private network, so "
        "it was not followed. If you trust that address, add it yourself."
    )
