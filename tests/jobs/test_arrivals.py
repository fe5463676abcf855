import numpy as np
import pandas as pd
import pytest

from reportgen.data.reading import read_table
from reportgen.jobs.watch.arrivals import Arrivals, Seen, find_arrivals
from reportgen.settings import Settings
from tests.jobs.nights import sales

OLD, NEW = sales(1, 1000), sales(2, 200)


def new_rows(before, after, time=None, time_given=False):
    old, new = (read_table(frame.reset_index(drop=True), Settings()) for frame in (before, after))
    names = [name for name in before if name != time]
    seen = Seen.from_bytes(Seen.of(old, names, time, Arrivals.whole(len(old))).to_bytes())
    marks = find_arrivals(new, seen, time, time_given).new
    return None if marks is None else sorted(after.revenue[marks])


def edited(frame, every):
    return frame.assign(price=frame.price + (np.arange(len(frame)) % every == 1))


def dated(frame, first):
    return frame.assign(day=pd.Timestamp("2030-01-01") + pd.to_timedelta(first + np.arange(len(frame)) // 200, "D"))


def coarse(frame):
    return frame[["region"]].assign(revenue=frame.revenue // 20)


@pytest.mark.parametrize(
    "after",
    [
        pd.concat([OLD, NEW]),
        pd.concat([NEW, OLD]),
        pd.concat([OLD, NEW]).sample(frac=1, random_state=0),
        pd.concat([OLD[200:], NEW]),
        pd.concat([OLD.drop(index=[5, 500]), NEW]).assign(exported="Tuesday"),
    ],
    ids=["appended", "newest first", "shuffled", "window", "some deleted"],
)
def test_new_rows_are_those_not_seen_before(after):
    assert new_rows(OLD, after) == sorted(NEW.revenue)


@pytest.mark.parametrize("after", [NEW, edited(OLD, 10), OLD.assign(price=OLD.price * 2)])
def test_a_fresh_table_or_one_revised_in_place_is_judged_whole(after):
    assert new_rows(OLD, after) is None


def test_a_date_tells_new_rows_from_edited_ones():
    after = pd.concat([dated(edited(OLD, 10), 0), dated(NEW, 6)])
    found = new_rows(dated(OLD, 0), after, "day")
    assert set(NEW.revenue) <= set(found)
    assert len(found) == 200 + 20  # and those edited on the last day


def test_a_named_time_serves_where_every_old_row_has_changed():
    after = pd.concat([dated(OLD.assign(price=OLD.price + 1), 0), dated(NEW, 6)])
    assert new_rows(dated(OLD, 0), after, "day", time_given=True) == sorted(NEW.revenue)


def test_rows_of_few_values_match_by_chance():
    assert new_rows(coarse(OLD), coarse(sales(3, 1200))) is None
    assert new_rows(coarse(OLD), coarse(pd.concat([OLD, NEW]))) == sorted(coarse(NEW).revenue)


@pytest.mark.parametrize("content", [b"", b"PK\x03\x04 cut short", b"text"])
def test_damaged_hashes_are_none(content):
    assert Seen.from_bytes(content) is None
