"""How many short tables in each encoding are read rightly, beside charset-normalizer.

The tables have 3 to 100 rows of ISO 3166 names, a year and a number.
"""

import gettext
import random
from contextlib import suppress

import charset_normalizer
import pycountry

from benchmarks.harness import print_table
from statloom.formats.tables import decode

TABLES = 200
WESTERN = ("FR", "DE", "ES", "PT", "SE", "NO", "DK", "CH", "BR")
SCRIPTS = {"cp1251": "ru", "cp1253": "el", "cp1255": "he", "cp1256": "ar"}
SCRIPTS |= {"cp932": "ja", "cp949": "ko", "gb18030": "zh_CN"}
SIGNS = ("Price (£)", "£ million", "GDP (€)", "Area (km²)", "°C", "µg/m³")
draw = random.Random(7)


def regions(*countries):
    return sorted(s.name for c in countries for s in pycountry.subdivisions.get(country_code=c))


def countries_in(language):
    words = gettext.translation("iso3166-1", pycountry.LOCALES_DIR, [language])
    return sorted(words.gettext(country.name) for country in pycountry.countries)


def table(names, *more, value="Value"):
    rows = [*draw.sample(names, min(draw.choice([3, 8, 30, 100]), len(names))), *more]
    lines = (f"{name};{draw.randint(2010, 2022)};{draw.random() * 1000:.1f}" for name in rows)
    return "\r\n".join([f"Area;Year;{value}", *lines])


def cases():
    english = [name for name in regions("GB", "US") if name.isascii()]
    accented = [name for name in regions(*WESTERN) if not name.isascii()]
    scripts = {encoding: countries_in(language) for encoding, language in SCRIPTS.items()}
    for _ in range(TABLES):
        yield "English with one accent", table(english, draw.choice(accented)), "cp1252"
        yield "English with one sign", table(english, value=draw.choice(SIGNS)), "cp1252"
        yield "Western European", table(regions(draw.choice(WESTERN))), "cp1252"
        yield "Turkish", table(regions("TR")), "cp1254"
        encoding = draw.choice(list(scripts))
        yield "Other scripts", table(scripts[encoding]), encoding


def by_peer(data):
    allowed = ["utf_8", "cp1252", "cp1254", *SCRIPTS]
    return str(charset_normalizer.from_bytes(data, cp_isolation=allowed).best())


def main():
    results = {}
    for kind, text, own in cases():
        for name, encoding in () if text.isascii() else ((kind, own), ("UTF-8", "utf-8")):
            with suppress(UnicodeEncodeError):
                data = text.encode(encoding)
                right = (decode(data).text == text, by_peer(data) == text)
                results.setdefault(name, []).append(right)
    rows = [
        (name, len(each), *(f"{sum(side) / len(each):.1%}" for side in zip(*each, strict=True)))
        for name, each in results.items()
    ]
    print_table(["Tables", "Number", "Statloom", "charset-normalizer"], rows)


if __name__ == "__main__":
    main()
