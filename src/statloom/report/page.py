"""Render a template as one page that needs no network."""

import json
import re
from collections.abc import Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from statloom.files import to_json
from statloom.knowledge import facts
from statloom.report import charts, maps, tables, wording
from statloom.report.chart_parts import themed
from statloom.report.vega import vega_script

ASSETS = Path(__file__).with_name("assets")
STYLES = ("base.css", "parts.css")
SCRIPTS = ("common.js", "charts.js", "tables.js", "maps.js")
WORDING = ("number", "amount", "difference", "signed", "share", "count", "joined")


@dataclass
class Page:
    """What the macros have put on the page so far."""

    sections: dict[str, str] = field(default_factory=dict)
    terms: dict[str, str] = field(default_factory=dict)
    included: set[str] = field(default_factory=set)

    def add_section(self, title: str) -> str:
        """List a section in the contents, and return its anchor."""
        anchor = re.sub(r"\W+", "-", title.lower()).strip("-") or "section"
        if anchor in self.sections:
            anchor += f"-{len(self.sections)}"
        self.sections[anchor] = title
        return anchor

    def explain(self, term: str, explanation: str | None) -> str | None:
        """A term's explanation, which also goes into the page's glossary."""
        known = {name.casefold(): (name, text) for name, text in facts("glossary").items()}
        name, text = (
            (term, explanation) if explanation else known.get(term.casefold(), (term, None))
        )
        if text:
            self.terms[name] = text
        return text

    def include(self, key: str) -> bool:
        """True the first time that the page needs something."""
        is_new = key not in self.included
        self.included.add(key)
        return is_new


_page: ContextVar[Page] = ContextVar("page")


def render_page(template: str, **context: Any) -> str:
    """Render a template, named by its path below the `statloom` package."""
    token = _page.set(Page())
    try:
        return _environment().get_template(template).render(context)
    finally:
        _page.reset(token)


def assets(names: Iterable[str]) -> Markup:
    """Some of the package's own styles or scripts, joined."""
    return Markup("\n".join((ASSETS / name).read_text(encoding="utf-8") for name in names))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parents[1]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_function"] = _compact_json
    environment.policies["json.dumps_kwargs"] = {}
    words = {name: getattr(wording, name) for name in WORDING}
    environment.filters |= words | {"count": _count}
    environment.globals |= {
        "page": _page.get,
        "charts": charts,
        "themed": themed,
        "maps": maps,
        "tables": tables,
        "wording": wording,
        "assets": assets,
        "STYLES": STYLES,
        "SCRIPTS": SCRIPTS,
        "vega_script": lambda: Markup(vega_script()),
        "release": version("statloom"),
    }
    environment.globals["ui"] = environment.get_template("report/templates/ui.html").module
    return environment


def _count(subject: Any, *noun: str, **plural: str) -> Any:
    """Jinja's own `count` is a length, and stays so when no noun is given."""
    return wording.count(subject, *noun, **plural) if noun else len(subject)


def _compact_json(document: object) -> str:
    try:
        return json.dumps(document, separators=(",", ":"), ensure_ascii=False, allow_nan=False)
    except TypeError, ValueError:
        # Slower, but takes NumPy values and NaN.
        return to_json(document, indent=None)
