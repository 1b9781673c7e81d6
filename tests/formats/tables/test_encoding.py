import pytest

import statloom
from statloom.errors import BadOption, Unreadable
from statloom.formats.tables import decode, read_table

PLACES = {
    "cp1250": ["Województwo", "Łódzkie", "Śląskie", "Małopolskie", "Świętokrzyskie"],
    "cp1251": ["Регион", "Москва", "Самарская область", "Пермский край"],
    "cp1252": ["Gemeinde", "München", "Köln", "Gießen", "Düsseldorf"],
    "cp1253": ["Περιφέρεια", "Αττική", "Κρήτη", "Θεσσαλία", "Ήπειρος"],
    "cp1254": ["İl", "İstanbul", "Şanlıurfa", "Muğla", "Çanakkale"],
    "shift_jis": ["都道府県", "北海道", "東京都", "大阪府", "沖縄県"],
    "gbk": ["地区", "北京市", "广东省", "黑龙江省", "内蒙古自治区"],
    "cp949": ["시도", "서울특별시", "부산광역시", "경기도"],
}


def saved(folder, encoding):
    header, *places = PLACES[encoding]
    lines = [f"{header};2020;2021", *(f"{p};{n},5;{n}" for n, p in enumerate(places))]
    path = folder / "places.csv"
    path.write_bytes("\r\n".join(lines).encode(encoding))
    return path


@pytest.mark.parametrize("encoding", sorted(PLACES.keys() - {"cp1250"}))
def test_windows_encodings_give_the_words_that_were_saved(tmp_path, encoding):
    table = read_table(saved(tmp_path, encoding))

    assert [table.frame.columns[0], *table.frame.to_series()] == PLACES[encoding]
    assert "--encoding" in table.notes[0]
    assert repr(next(w for w in PLACES[encoding] if not w.isascii())) in table.notes[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "cp1252"])
def test_an_accent_that_comes_late_is_kept(tmp_path, encoding):
    path = tmp_path / "late.csv"
    path.write_bytes(("town,n\n" + "Leeds,1\n" * 50_000 + "Zürich,2\n").encode(encoding))
    table = read_table(path)

    assert table.frame["town"][-1] == "Zürich"
    assert len(table.notes) == (encoding == "cp1252")


@pytest.mark.parametrize("cell", ["£930", "Value (£000)", "km²", "Corrèze", "Bragança", "µg/m³"])
def test_one_western_sign_among_english_names_is_kept(cell):
    text = f"Area,Year,{cell}\r\nCumbria,2019,1.5\r\nOregon,2020,22.1\r\nPowys,2021,3.0\r\n"

    assert decode(text.encode("cp1252")).text == text


def test_the_option_gives_a_code_page_that_is_never_guessed(tmp_path):
    path = saved(tmp_path, "cp1250")
    added = statloom.add_cubes(path, encoding="cp1250", workspace=tmp_path / "w").cubes[0]

    assert "cp1250 for Central Europe" in read_table(path).notes[0]
    assert "Łódzkie" in added.members["area"]
    assert not any("--encoding" in note for note in added.notes)


def test_a_wrong_or_unknown_encoding_is_refused(tmp_path):
    with pytest.raises(Unreadable, match="not text in utf-8"):
        read_table(saved(tmp_path, "cp1251"), encoding="utf-8")
    with pytest.raises(BadOption, match="--encoding cannot be 'klingon'"):
        read_table(saved(tmp_path, "cp1251"), encoding="klingon")
