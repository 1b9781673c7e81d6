import pytest

from statloom.errors import TooLarge, Unreadable
from tests.formats.structured_support import read_text, rows

HEADER = """CHARSET="ANSI";
TITLE="Jobs; by "
"region";
STUB="region";
HEADING="contents","when";
CONTVARIABLE="contents";
VALUES("region")="Åland","Other, north";
VALUES[en]("region")="Aland","Other";
CODES("region")="01","02";
VALUES("contents")="Jobs","Pay";
VALUES("when")="last quarter","first quarter";
TIMEVAL("when")=TLIST(Q1, "20194"-"20201");
UNITS="various";
UNITS("Jobs")="persons";
UNITS("Pay")="euro";
"""


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
def test_contents_units_and_a_time_range_are_read_in_any_encoding(tmp_path, encoding):
    text = HEADER + 'DATA=\r\n1 2 3 4\r\n5\t".."\t7.5\t-8;\r\n'
    cube = read_text(tmp_path, "a.px", text.encode(encoding))

    assert cube.metadata.title == "Jobs; by region"
    assert cube.labels["area"] == {"01": "Åland", "02": "Other, north"}
    assert rows(cube, "area", "measure", "unit", "period", "value", "flag")[4:] == [
        ("02", "Jobs", "persons", "2019-Q4", 5, None),
        ("02", "Jobs", "persons", "2020-Q1", None, ".."),
        ("02", "Pay", "euro", "2019-Q4", 7.5, None),
        ("02", "Pay", "euro", "2020-Q1", -8, None),
    ]


@pytest.mark.parametrize(("keys", "row"), [("CODES", '"02"'), ("VALUES", '"Other, north"')])
def test_a_keyed_file_omits_its_rows_of_zeros(tmp_path, keys, row):
    cube = read_text(tmp_path, "a.px", f'{HEADER}KEYS("region")={keys};\nDATA=\n{row},5 6 7 8;')

    # Statistics Sweden, "Data in the PX-file": rows that hold only zeros are left out.
    assert rows(cube, "area", "value") == [("01", 0)] * 4 + [("02", n) for n in (5, 6, 7, 8)]
    assert "omits 4 cells" in cube.notes[0]


def test_mandatory_notes_are_passed_on(tmp_path):
    notes = """CELLNOTEX("Åland","*","last quarter")="Break#in series";
    VALUENOTEX("contents","Pay")="Break in series";
    CELLNOTEX[fi]("Åland","*","last quarter")="Katko";
    CELLNOTE("Åland","*","*")="Optional";
    """
    cube = read_text(tmp_path, "a.px", f"{HEADER}{notes}DATA=1 2 3 4 5 6 7 8;")

    assert cube.notes == (
        "The publisher notes, of Åland last quarter, contents Pay: Break in series",
    )


def test_a_declared_code_page_is_obeyed_unless_the_file_is_utf_8(tmp_path):
    text = 'CODEPAGE="iso-8859-15";STUB="a";VALUES("a")="Šiauliai €";DATA=1;\r\n\x1a'

    assert rows(read_text(tmp_path, "a.px", text.encode("iso-8859-15")), "a") == [("Šiauliai €",)]
    assert rows(read_text(tmp_path, "a.px", text.encode()), "a") == [("Šiauliai €",)]


def test_a_byte_order_mark_may_precede_the_declaration_of_utf_8(tmp_path):
    text = '\ufeffCODEPAGE="utf-8";STUB="a";VALUES("a")="Åland";DATA=1;'

    assert rows(read_text(tmp_path, "a.px", text), "a") == [("Åland",)]


def test_english_names_tell_a_variables_role(tmp_path):
    text = """STUB="sveitarfélag";STUB[en]="municipality";
    VALUES("sveitarfélag")="Akranes";VALUES[en]("municipality")="Other";DATA=1;"""

    assert rows(read_text(tmp_path, "a.px", text), "area") == [("Akranes",)]


def test_readable_years_outrank_a_timeval_in_another_order(tmp_path):
    text = 'STUB="t";VALUES("t")="2021","2020";TIMEVAL("t")=TLIST(A1),"2020","2021";DATA=1 2;'

    assert rows(read_text(tmp_path, "a.px", text), "period", "value") == [("2020", 2), ("2021", 1)]


def test_members_with_the_same_name_stay_apart(tmp_path):
    text = 'MATRIX="a";STUB="kind";VALUES("kind")="Other","Other";DATA=1 2;'

    assert rows(read_text(tmp_path, "a.px", text), "kind", "value") == [
        ("Other (2)", 2),
        ("Other", 1),
    ]


@pytest.mark.parametrize("data", ["1 2 3 4 5 6 7\n", "1 2 3 4 5 6 7 8"])
def test_a_file_cut_short_is_refused(tmp_path, data):
    with pytest.raises(Unreadable, match="cut short"):
        read_text(tmp_path, "a.px", f"{HEADER}DATA=\n{data}")


def test_a_vast_declared_size_is_refused(tmp_path):
    members = ",".join(f'"{n}"' for n in range(1000))
    values = "".join(f'VALUES("{name}")={members};' for name in "abc")

    with pytest.raises(TooLarge):
        read_text(tmp_path, "a.px", f'STUB="a","b","c";{values}DATA=1;')
