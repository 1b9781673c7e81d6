from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from statloom.cubes.period import month_span, standard_label
from statloom.cubes.period_labels import find_period, read_periods
from statloom.cubes.period_sequence import following, frequency, regular
from statloom.errors import Unsuitable

UK = "http://reference.data.gov.uk/id/"


def days(label, *neighbours, **options):
    period = read_periods([label, *neighbours], **options).periods[label]
    return f"{period.start} {period.end}"


def periods(*labels):
    return list(read_periods(labels).periods.values())


@pytest.mark.parametrize(
    ("interval", "labels"),
    {
        "2020-01-01 2020-12-31": ["2020", "2020.0", "2020 [p]", "YR2020", "mid-2020", "2020-A1"],
        "2020-04-01 2020-06-30": [
            *("2020-Q2", "2020Q2", "Q2 2020", "2020TII", "2020K2", "2nd quarter 2020"),
            *("Apr-Jun 2020", "2020/21 Q1", f"{UK}government-quarter/2020-2021/Q1"),
        ],
        "2020-02-01 2020-02-29": [
            *("2020-02", "2020M02", "202002", "Feb-20", "février 2020", "2020 FEB", "02/2020"),
            f"{UK}month/2020-02",
        ],
        "2020-07-01 2020-12-31": ["2020-S2", "2020H2"],
        "2019-12-30 2020-01-05": ["2020-W01", "2020W01"],
        "2020-03-05 2020-03-05": ["2020-03-05", "5 March 2020", "March 5, 2020", "2020M03D05"],
        "2019-04-01 2020-03-31": [
            *("FY20", "FY 19/20", "FY2020"),
            *("2019/20", "2019-20", "2019/2020", "FY2019-20", "year ending March 2020"),
            *("Apr 2019-Mar 2020", f"{UK}government-year/2019-2020", "2019-04-01/P1Y"),
        ],
        "1999-04-01 2000-03-31": ["1999/00"],
        "2008-01-01 2010-12-31": ["2008-2010", "2008 to 2010", "2008 – 2010"],
        "2011-04-01 2014-03-31": [
            "2011/12-2013/14",
            f"{UK}gregorian-interval/2011-04-01T00:00:00/P3Y",
        ],
    }.items(),
)
def test_each_spelling_gives_its_days(interval, labels):
    assert {label: days(label) for label in labels} == dict.fromkeys(labels, interval)


@pytest.mark.parametrize("label", ["Total", "2020-Q5", "2020M13", "2021-02-30", "12", "15-24", ""])
def test_other_text_is_not_a_period(label):
    assert read_periods([label]).unread == [label]


def test_neighbours_tell_months_from_years():
    assert days("2010-11", "2010-10", "2011-01") == "2010-11-01 2010-11-30"
    assert days("2010-11", "2011-12") == "2010-04-01 2011-03-31"
    assert days("2009-11", "2010-12", "2011-13") == "2009-01-01 2011-12-31"
    assert days("2001-02", "2001-03") == "2001-02-01 2001-02-28"


def test_two_years_are_a_school_year_or_pooled_or_else_end_late():
    assert days("2009-2010", context="school attendance") == "2009-08-01 2010-07-31"
    assert days("2009-2010", "2008-2010", context="school") == "2009-01-01 2010-12-31"
    assert days("2009-2010", year_start=7) == "2009-07-01 2010-06-30"
    assert days("2009-2010") == "2009-01-01 2010-12-31"
    assert "later end" in read_periods(["2009-2010"]).notes[0]
    assert not read_periods(["2009-2010", "2009"]).notes


def test_a_uri_outranks_its_label():
    uris = {"2009-2010": f"{UK}government-year/2009-2010"}
    assert days("2009-2010", uris=uris) == "2009-04-01 2010-03-31"


def test_first_and_last_days_stand_for_their_periods():
    assert days("2020-04-01", "2020-01-01", "2020-07-01") == "2020-04-01 2020-06-30"
    assert days("2020-12-31", "2019-12-31") == "2020-01-01 2020-12-31"
    assert days("2020-01-01", "2020-01-02") == "2020-01-01 2020-01-01"


def test_a_calendar_year_never_finds_a_financial_one():
    known = periods("2019/20", "2020/21")
    assert find_period("2019-2020", known).label == "2019/20"
    assert find_period("2019", known) is None


@pytest.mark.parametrize(
    ("known", "expected"),
    [
        (["2018", "2019"], ["2020", "2021"]),
        (["2001", "2011"], ["2021", "2031"]),
        (["2020Q2", "2020Q3"], ["2020Q4", "2021Q1"]),
        (["2010TII", "2010TIII"], ["2010TIV", "2011TI"]),
        (["2020M10", "2020M11"], ["2020M12", "2021M01"]),
        (["Oct-99", "Nov-99"], ["Dec-99", "Jan-00"]),
        (["2020 OCT", "2020 NOV"], ["2020 DEC", "2021 JAN"]),
        (["2017/2018", "2018/2019"], ["2019/2020", "2020/2021"]),
        (["2010-11", "2011-12"], ["2012-13", "2013-14"]),
        (["2016-2018", "2017-2019"], ["2018-2020", "2019-2021"]),
        (["2015/16-2017/18", "2016/17-2018/19"], ["2017/18-2019/20", "2018/19-2020/21"]),
        (["2019/20 Q2", "2019/20 Q3"], ["2019/20 Q4", "2020/21 Q1"]),
        (["2020-W51", "2020-W52"], ["2020-W53", "2021-W01"]),
        (["2020-10-01", "2020-11-01"], ["2020-12-01", "2021-01-01"]),
        (["2019-11-30", "2019-12-31"], ["2020-01-31", "2020-02-29"]),
        (["2020-02-27", "2020-02-28"], ["2020-02-29", "2020-03-01"]),
        (["2018-01-01", "2019-01-01"], ["2020-01-01", "2021-01-01"]),
        (["Jan-Mar 2020", "Apr-Jun 2020"], ["Jul-Sep 2020", "Oct-Dec 2020"]),
    ],
)
def test_following_periods_are_labelled_as_the_publisher_would(known, expected):
    assert [period.label for period in following(periods(*known), 2)] == expected


def test_gaps_are_filled_at_the_series_own_step():
    known = periods("2019-Q4", "2020-Q1", "2020-Q4")
    assert frequency(known).name == "quarterly"
    assert [p.label for p in regular(known)][2:] == ["2020-Q2", "2020-Q3", "2020-Q4"]


def test_years_and_quarters_are_not_one_series():
    with pytest.raises(Unsuitable, match="different lengths"):
        frequency(periods("2019", "2020-Q1"))


@given(
    st.integers(1950, 2090), st.sampled_from([(1, 12), (4, 12), (7, 3), (7, 6), (1, 36), (4, 36)])
)
def test_a_standard_label_reads_back_as_its_interval(year, shape):
    period = month_span(year, *shape)
    assert days(standard_label(period)) == f"{date(year, shape[0], 1)} {period.end}"


@given(st.lists(st.text("0129-/ QMWTP.", max_size=12), max_size=6))
def test_any_label_is_read_or_set_aside(labels):
    reading = read_periods(labels)
    assert {*reading.periods, *reading.unread} == set(labels)
    assert all(period.start <= period.end for period in reading.periods.values())


def test_a_financial_year_says_which_start_was_assumed():
    assumed, given = read_periods(["FY21"]), read_periods(["FY21"], year_start=10)

    assert "start in April" in assumed.notes[0]
    # The United States' fiscal year 2021 ended on 30 September 2021.
    assert (given.periods["FY21"].end, given.notes) == (date(2021, 9, 30), [])
