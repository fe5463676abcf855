"""Rows at either end of a table that sum up all the rest."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile

import numpy as np
import pyarrow.compute as pc

from reportgen.data.raw import RawColumn, RawTable
from reportgen.data.table import Column

MOST_TOTALS = 8
SUM_TOLERANCE = 0.005  # of the sum, since its parts may be rounded
MEAN_TOLERANCE = 0.05  # standard deviations
SUM_WORDS = (
    "(?:grand |sub[- ]?|sous-)?total[es]?|sum|(?:zwischen|gesamt)?summe|(?:ins)?gesamt|(?:gesamt|teil)?ergebnis|totaal"
    "|all|overall|[합총소] *계|계|총합계?|전체|전국|요약|[小合総]計"
)
MEAN_WORDS = "average|avg|mean|평균"

_STATISTIC_WORDS = (
    r"sd|s\.d\.|std\.? ?(dev\.?)?|standard deviation|median|min(imum)?|max(imum)?|n|count"
    "|표준편차|중앙값|최[소솟대댓]값|개수"
)

_TOTAL = re.compile(f"(?i)({SUM_WORDS}|{MEAN_WORDS}):?")
_STATISTIC = re.compile(f"(?i)({_STATISTIC_WORDS}):?")


def labelled_totals(table: RawTable) -> dict[int, str]:
    """The positions of rows at either end that are called Total or the like, when no row between them is."""
    columns, count = list(table.columns), len(table.row_numbers)
    found: dict[int, str] = {}
    for column in [column for column in columns[:3] if column.is_text and count > 2]:
        for position in dict.fromkeys([0, *range(max(0, count - MOST_TOTALS), count)]):
            text = column.cells[position].as_py() or ""
            if _TOTAL.fullmatch(text.strip()) and pc.sum(pc.equal(column.cells, text)).as_py() == 1:
                found.setdefault(position, text)
        # Max is also a name and SD a state, so these count only in a closing block of several such rows.
        block = dict(takewhile(lambda row: _is_summary(row[1]), _from_the_end(column, min(MOST_TOTALS, count - 2))))
        found |= block if len(set(block.values())) == len(block) > 1 else {}
    return found


def _from_the_end(column: RawColumn, count: int) -> Iterator[tuple[int, str]]:
    last = len(column.cells) - 1
    return ((position, column.cells[position].as_py() or "") for position in range(last, last - count, -1))


def _is_summary(text: str) -> bool:
    return bool(_TOTAL.fullmatch(text.strip()) or _STATISTIC.fullmatch(text.strip()))


@np.errstate(over="ignore", invalid="ignore")
def sums_up(columns: Iterable[Column], position: int, others: list[int]) -> bool:
    """Whether a row holds a summary of the rest in at least half of the numeric cells that it fills."""
    agreements = []
    for column in columns:
        if column.kind == "numeric" and not np.isnan(value := column.values[position]):
            rest = np.delete(column.values, others)
            rest = rest[~np.isnan(rest)]
            if len(rest) > 1:
                summaries = [rest.mean()]
                if len(others) > 1:
                    summaries += [np.median(rest), rest.std(ddof=1), rest.min(), rest.max(), len(rest)]
                is_near = np.abs(np.subtract(summaries, value)).min() <= MEAN_TOLERANCE * rest.std()
                agreements.append(is_near or abs(value - rest.sum()) <= SUM_TOLERANCE * abs(value))
    return bool(agreements) and 2 * sum(agreements) >= len(agreements)


@np.errstate(over="ignore", invalid="ignore")
def ends_in_bare_sums(columns: Iterable[Column]) -> bool:
    """Whether the last row has no label, and exactly the sum of the rest in each of its two or more numbers."""
    sums = 0
    for column in columns:
        if column.label(-1):
            if column.kind != "numeric" or len(column.values) < 6 or column.values[-1] == 0:
                return False
            rest = column.values[:-1]
            if np.count_nonzero(rest > 0) < 3 or not np.isclose(column.values[-1], np.nansum(rest), 1e-9, 0):
                return False
            sums += 1
    return sums > 1
