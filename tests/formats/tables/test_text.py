import csv
import gzip
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from statloom.errors import NotFound, TooLarge, Unreadable
from statloom.formats.tables import decode, read_grids, read_table, scan_table
from statloom.values import parse_numbers

PLAIN = "country,fips,rate\nNA,01001,1.5\nCôte,01003,2000.25\nUS,01005,\nGB,01007,4\n"
HEADER, BODY = PLAIN.split("\n", 1)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", ";").replace(".", ",").replace("2000", "2.000"),
        "sep=|\n" + PLAIN.replace(",", "|"),
        PLAIN.replace("2000.25", '"2,000.25"'),
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace("\n", ",,\n"),
        PLAIN.replace("\n", "\n\n"),
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.encode("cp1252"),
        gzip.compress(PLAIN.encode(), mtime=0),
        "Rates by county\n\n" + PLAIN,
        "Rates, by county, 2020\n\n" + PLAIN,
        "Source:,Census,\nUpdated:,2020-01-01,\n" + PLAIN,
        "# one, two, three\n" + PLAIN,
        "\n" * 300 + PLAIN,
        PLAIN + "\nSource: Census, table 4, revised, 2020\nAll rates are provisional.\n",
        PLAIN + ",,\nRates for small counties are estimates,,\n",
        f"{HEADER}\n,,%\n{BODY}",
        PLAIN.replace("US,", f"{HEADER}\nUS,"),
        f"```csv\n{PLAIN}```\n",
    ],
)
def test_a_file_as_people_save_it_reads_as_the_plain_one(saved, content):
    table = read_table(saved(content))

    assert table.frame.columns == ["country", "fips", "rate"]
    assert table.frame["country"].to_list() == ["NA", "Côte", "US", "GB"]
    assert table.frame["fips"][0] == "01001"
    rates = parse_numbers(table.frame["rate"], table.notation).values
    assert rates.to_list() == [1.5, 2000.25, None, 4]


def test_what_is_skipped_is_told_and_rows_keep_their_numbers(saved):
    table = read_table(saved("Title\na,b\n1,2\n\n3,4\nNote: made up\n"))

    assert table.rows.to_list() == [3, 5]
    assert (table.title, table.footnotes) == (("Title",), ("Note: made up",))
    assert len(table.notes) == 3


@pytest.mark.parametrize(
    ("content", "columns", "first_row"),
    [
        ("price\n1,5\n2,25\n", ["price"], ("1,5",)),
        (",a\n0,5\n1,6\n", ["column_1", "a"], ("0", "5")),
        ("a,a,*\n1,2,3\n", ["a", "a_2", "(*)"], ("1", "2", "3")),
        ("area,2019,2020\nFife,1,2\nAyr,3,4\n", ["area", "2019", "2020"], ("Fife", "1", "2")),
        ("5.1,3.5,x\n4.9,3,x\n4.7,3.2,y\n", [f"column_{n}" for n in "123"], ("5.1", "3.5", "x")),
        ('"a","b"\n"1",5,6\n"2",7,8\n', ["column_1", "a", "b"], ("1", "5", "6")),
        ('tv,price\n32" LED,200\n40" LED,300\n', ["tv", "price"], ('32" LED', "200")),
        ("a b c\n1  2.5 3\n4 5 6\n", ["a", "b", "c"], ("1", "2.5", "3")),
        ("a;b\n" + "x;1,5\n" * 40 + "y, z;2,5\n", ["a", "b"], ("x", "1,5")),
        ("a,b\nx;y,1\nx;z,2\n", ["a", "b"], ("x;y", "1")),
        ("name;town\nLee, Ann;Ayr\nRoy, Bo;Fife\n", ["name", "town"], ("Lee, Ann", "Ayr")),
    ],
)
def test_awkward_shapes(saved, content, columns, first_row):
    frame = read_table(saved(content)).frame

    assert (frame.columns, frame.row(0)) == (columns, first_row)


def test_a_last_row_with_one_cell_is_still_a_row(saved):
    assert read_table(saved("name,price,km\nGolf,1,2\nPolo,3,4\nFord Ka,,\n")).frame.height == 3


def test_a_full_last_row_is_no_footnote_whatever_its_words(saved):
    assert read_table(saved("title,owner\nRoads,City\nCopyright claims,State\n")).frame.height == 2


def test_a_short_row_is_reported(saved):
    assert "too few cells" in read_table(saved("a,b,c\n1,2,3\n4,5\n7,8,9\n")).notes[0]


def test_a_row_of_empty_cells_can_be_kept_but_a_blank_line_never(saved):
    path = saved('a,b\n1,"x\n\ny"\n,\n\n3,z\n,\n')

    assert read_table(path, keep_empty=True).frame["a"].to_list() == ["1", None, "3", None]


def test_another_column_settles_a_number(saved):
    table = read_table(saved("price;rooms\n1.234;2,5\n"))

    assert parse_numbers(table.frame["price"], table.notation).values[0] == 1234


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "Row 3.*more cells"),
        ("a,b\n" + "1,2\n" * 500 + "3,4,5\n", "Row 502.*more cells"),
        ('a,b\n1,"open\n2,3\n', "row 2 and never closes"),
        ("<!DOCTYPE html><html>Not found</html>", "web page"),
        (bytes(range(128)) * 9, "not a table"),
        (gzip.compress(PLAIN.encode(), mtime=0)[:-9], "cut short"),
    ],
)
def test_damage_is_named(saved, content, cause):
    with pytest.raises(Unreadable, match=cause):
        read_table(saved(content))


def test_a_missing_file_and_a_mistyped_column_get_a_hint(saved, tmp_path):
    with pytest.raises(NotFound, match="does not exist"):
        read_table(tmp_path / "absent.csv")
    table = read_table(saved(PLAIN))
    with pytest.raises(NotFound, match="Did you mean 'rate'"):
        table.column("rat")
    assert table.column(" FIPS") == "fips"


def test_limits_of_expansion_and_width(saved):
    with pytest.raises(TooLarge, match="compressed"):
        read_table(saved(gzip.compress(b"0" * 2**20) * 70))
    with pytest.raises(TooLarge, match="columns"):
        read_table(saved("a," * 60_000 + "\n"))


def test_a_grid_keeps_the_title_block(saved):
    (grid,) = read_grids(saved("Births\n\n" + PLAIN))

    assert grid.head(3) == [["Births", "", ""], ["", "", ""], ["country", "fips", "rate"]]


def test_only_a_tidy_file_is_scanned(saved):
    path = saved(PLAIN, "odd [1].csv")

    assert scan_table(path).frame.collect().equals(read_table(path).frame)
    assert scan_table(saved("Title\n" + PLAIN)) is None
    assert scan_table(saved(PLAIN.encode("cp1252"))) is None


@given(st.text(min_size=1).filter(lambda text: text[0] != "\ufeff"))
@settings(max_examples=300)
def test_valid_utf8_is_never_taken_for_another_encoding(text):
    assert decode(text.encode()).text == text


@given(
    texts=st.lists(st.text('ab ,;\t"\né', max_size=6).map(lambda text: f"x{text}"), min_size=1),
    separator=st.sampled_from(",;\t"),
)
def test_cells_written_by_the_csv_module_come_back(tmp_path_factory, texts, separator):
    rows = [(str(n + 0.5), text, "end") for n, text in enumerate(texts)]
    written = io.StringIO()
    csv.writer(written, delimiter=separator).writerows([("n", "text", "last"), *rows])
    path = tmp_path_factory.mktemp("csv") / "table.csv"
    path.write_bytes(written.getvalue().encode())

    assert read_table(path).frame.rows() == rows
