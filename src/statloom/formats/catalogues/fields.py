"""Read a field however a portal shaped it: text, a list, a named thing, or one a language."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from statloom.knowledge import facts

_LANGUAGE = re.compile(r"[a-z]{2}([-_][A-Za-z]{2,4})?")
_NAME_KEYS = ("title", "display_name", "label", "prefLabel", "name", "@value", "value", "@id", "id")


class Languages:
    """Chooses among translations, and remembers which there were."""

    def __init__(self, wanted: str | None, offered: Iterable[str] = ()) -> None:
        self.wanted = wanted.lower()[:2] if wanted else None
        self.offered = Counter(offered)
        self.offered.pop("", None)

    def survey(self, values: Iterable[Any]) -> Languages:
        for value in filter(_is_translated, values):
            self.offered.update(key[:2] for key, text in value.items() if text)
        return self

    @property
    def order(self) -> list[str]:
        """The language asked for, English, no stated language, then the commonest."""
        commonest = sorted(self.offered, key=lambda code: (-self.offered[code], code))
        return [*filter(None, [self.wanted]), "en", "", *commonest]

    def choose(self, translations: dict[str, Any]) -> Any:
        by_code = {key[:2]: value for key, value in translations.items() if value}
        found = (by_code[code] for code in self.order if code in by_code)
        return next(found, next(iter(by_code.values()), None))

    def notes(self) -> tuple[str, ...]:
        if not self.offered or (len(self.offered) == 1 and self.wanted in (None, *self.offered)):
            return ()
        chosen = next(code for code in self.order if code in self.offered)
        return (
            f"The records are in {', '.join(sorted(self.offered))}. They were read in {chosen} "
            "where they have it; --language chooses another.",
        )

    def texts(self, value: Any, depth: int = 0) -> list[str]:
        """Each text that the value holds."""
        if isinstance(value, str):
            return [value] if value.strip() else []
        if depth > 8 or value is None or isinstance(value, bool):
            return []
        if isinstance(value, list):
            return [text for item in value for text in self.texts(item, depth + 1)]
        if not isinstance(value, dict):
            return [str(value)]
        named = next((value[key] for key in _NAME_KEYS if value.get(key)), None)
        return self.texts(self.choose(value) if _is_translated(value) else named, depth + 1)

    def text(self, *values: Any) -> str:
        """The first text in any of the values."""
        return next((text for value in values for text in self.texts(value)), "")


def _is_translated(value: Any) -> bool:
    # "id" is Indonesian, but alone it is far more often an identifier.
    keys = set(value) if isinstance(value, dict) else set()
    return bool(keys - {"id"}) and all(map(_LANGUAGE.fullmatch, keys))


def best_download(files: Iterable[tuple[str, str]]) -> str:
    """Of (address, format) pairs, the address that `statloom add` is likeliest to read."""
    described = [(url, f"{kind} {url.rpartition('.')[2]}".lower()) for url, kind in files if url]
    preferred = facts("catalogues")["downloads"]["preferred"]
    return next((url for kind in preferred for url, text in described if kind in text), "")
