import csv
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import clevercsv
import pytest
from clevercsv.consistency import ConsistencyDetector

from reportgen.data import delimited
from reportgen.errors import ReportgenError

LONG_FIELD = f"x,note\n1,{'a' * 200_000}\n2,b\n3,c\n"
NEEDS_SNIFFING = 'x;note\n1;"a, b"\n2;c, d\n3;e\n'


@pytest.fixture(autouse=True)
def callers_limits():
    before = csv.field_size_limit(5_000), clevercsv.field_size_limit(6_000)
    yield
    csv.field_size_limit(before[0])
    clevercsv.field_size_limit(before[1])


def test_the_first_reader_to_leave_takes_nothing_from_the_second_and_the_limit_comes_back(read, monkeypatch):
    inside = {name: threading.Event() for name in ("first.csv", "second.csv")}
    released = {name: threading.Event() for name in inside}
    as_utf8 = delimited.as_utf8

    def held(content, encoding):
        inside[content.source.name].set()
        assert released[content.source.name].wait(30)
        return as_utf8(content, encoding)

    monkeypatch.setattr(delimited, "as_utf8", held)
    with ThreadPoolExecutor(2) as pool:
        readings = {}
        for name in inside:
            readings[name] = pool.submit(read, LONG_FIELD, name)
            assert inside[name].wait(30)
        for name, reading in readings.items():
            released[name].set()
            assert len(reading.result()) == 3
    assert csv.field_size_limit() == 5_000


def test_sniffing_on_several_threads_leaves_clevercsvs_limit_alone(read, monkeypatch):
    scores, undisturbed = ConsistencyDetector.compute_consistency_scores, []

    def slowly(self, data, dialects):
        time.sleep(0.05)
        undisturbed.append(clevercsv.field_size_limit() == len(data) + 1)
        return scores(self, data, dialects)

    monkeypatch.setattr(ConsistencyDetector, "compute_consistency_scores", slowly)
    with ThreadPoolExecutor(4) as pool:
        tables = list(pool.map(lambda n: read(NEEDS_SNIFFING + "4;f\n" * n, f"{n}.csv"), range(4)))
    assert [len(table) for table in tables] == [3, 4, 5, 6]
    assert undisturbed == [True] * 4
    assert (csv.field_size_limit(), clevercsv.field_size_limit()) == (5_000, 6_000)


def test_the_limit_comes_back_after_an_error(read):
    with pytest.raises(ReportgenError, match="--delimiter"):
        read(LONG_FIELD, delimiter="two")
    assert csv.field_size_limit() == 5_000
