"""Show a job's words on a page, where flags are labelled controls and commands are links."""

import re

from markupsafe import Markup, escape

from statloom.jobs.registry import JOBS
from statloom.web.arguments import slug
from statloom.web.layouts import label_of, layout

MENTION = re.compile(r"`statloom (?P<command>[^`]+)`|(?<![^\s(])--(?P<flag>[a-z]+(-[a-z]+)*)\b")
# Jobs that have a whole page to themselves.
PAGES = {
    **dict.fromkeys(("add", "list", "show"), "/data"),
    **dict.fromkeys(("match", "study"), "/study"),
    **dict.fromkeys(("areas add", "areas list", "areas remove"), "/data/areas"),
    "portal search": "/data/portals",
    "catalog add": "/catalogues",
}


def on_page(text: str) -> Markup:
    """
    >>> print(on_page("Give <b> a --year-start, or try `statloom areas add`."))
    Give &lt;b&gt; a <i>Year start</i>, or try <a href="/data/areas">Add a lookup or boundaries</a>.
    """
    pieces, end = [], 0
    for found in MENTION.finditer(text):
        pieces += [escape(text[end : found.start()]), _control(found)]
        end = found.end()
    return Markup().join([*pieces, escape(text[end:])])


def options_in(text: str) -> list[str]:
    """
    >>> options_in("Give --date-order dmy.")
    ['date_order']
    """
    return [each["flag"].replace("-", "_") for each in MENTION.finditer(text) if each["flag"]]


def _control(found: re.Match[str]) -> Markup:
    if found["flag"]:
        return Markup("<i>{}</i>").format(label_of(found["flag"].replace("-", "_")))
    for entry in JOBS:
        if f"{found['command']} ".startswith(f"{entry.command} "):
            address = PAGES.get(entry.command, f"/jobs/{slug(entry.command)}")
            return Markup('<a href="{}">{}</a>').format(address, layout(entry).title)
    return escape(found[0])
