"""Rows inside a table that sum up the rows above or below them."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.data.numbers import take_apart
from reportgen.data.raw import Cells, RawColumn, RawTable
from reportgen.data.totals import MEAN_TOLERANCE, MEAN_WORDS, SUM_TOLERANCE, SUM_WORDS

LABEL_COLUMNS = 6
END_ROWS = 2_000  # the first or the last group has its subtotal among these, however long the table is
LONG_TABLE_ROWS = 10_000
MANY_SUSPECTS = 20
AGREEING_SHARE = 0.75
FEWEST_TO_AGREE = 3  # fewer rows than this may match in one column by chance

_WORDS = f"{SUM_WORDS}|{MEAN_WORDS}"
_LABEL = re.compile(rf"(?i)(?:.*[\s(_-])?({_WORDS})[\s:)]*|\s*({_WORDS})[\s:(_-].*")
_UNMISTAKABLE = re.compile(r"(?i)sub.?totals?|zwischensumme|sous-total|[소합] *계|小計")


@dataclass(frozen=True)
class Suspects:
    """The rows that have the same word, such as Total, in the same column. The word is empty for a blank."""

    word: str
    labels: dict[int, str]  # by position

    @property
    def is_unmistakable(self) -> bool:
        return bool(_UNMISTAKABLE.fullmatch(self.word))


def find_suspects(table: RawTable) -> list[Suspects]:
    found, columns = [], list(table.columns)
    for cells in (column.cells for column in columns[:LABEL_COLUMNS] if column.is_text):
        is_long = len(cells) > LONG_TABLE_ROWS
        if not is_long or _is_worth_a_search(cells, columns):
            found += _labelled(cells)
        if not is_long and 1 < len(blanks := _where(pc.equal(pc.fill_null(cells, ""), ""))) <= len(cells) / 3:
            found.append(Suspects("", dict.fromkeys(blanks, "")))
    return found


def confirmed(suspects: list[Suspects], numbers: list[np.ndarray]) -> list[int]:
    """The positions of the suspects whose numbers bear them out. A label is never enough: Average is also a grade."""
    labelled = {position for rows in suspects if rows.word for position in rows.labels}
    found: set[int] = set()
    for rows in suspects if numbers else []:
        apart = np.array(sorted(labelled | rows.labels.keys()))
        for upward in (True, False):
            found.update(_borne_out(rows, apart, numbers, upward))
    return sorted(found)


def _labelled(cells: Cells) -> list[Suspects]:
    """The rows whose label begins or ends with a word like Total."""
    distinct, by_word = pc.unique(cells), defaultdict(list)
    for label in distinct.filter(pc.match_substring_regex(distinct, _WORDS, ignore_case=True)).to_pylist():
        if match := _LABEL.fullmatch(label):
            by_word[(match[1] or match[2]).casefold()].append(label)
    rows = {word: _where(pc.is_in(cells, pa.array(labels, cells.type))) for word, labels in by_word.items()}
    return [Suspects(word, dict(zip(at, cells.take(at).to_pylist(), strict=True))) for word, at in rows.items()]


def _is_worth_a_search(cells: Cells, columns: list[RawColumn]) -> bool:
    """Whether the ends of a long column have suspects, other than a common level that its first rows already clear."""
    first, last = _labelled(cells[:END_ROWS]), _labelled(cells[-END_ROWS:])
    common = {rows.word for rows in first if len(rows.labels) >= MANY_SUSPECTS and not rows.is_unmistakable}
    if not common or any(rows.word not in common for rows in first + last):
        return bool(first or last)
    texts = (text for column in columns if column.is_text for text in column.cells[:MANY_SUSPECTS].to_pylist())
    if any(text and take_apart(text) for text in texts):
        return True  # some numbers can't be compared until they are read
    starts = (column.cells[:END_ROWS] for column in columns if not column.is_text)
    return bool(confirmed(first, [start.to_numpy(zero_copy_only=False).astype(float) for start in starts]))


def _where(mask: Cells) -> list[int]:
    return np.flatnonzero(mask.to_numpy(zero_copy_only=False)).tolist()


def _borne_out(rows: Suspects, apart: np.ndarray, numbers: list[np.ndarray], upward: bool) -> list[int]:
    """Most of the rows must agree with their groups in the same column, and all on the same side."""
    positions, last = np.array(sorted(rows.labels)), len(numbers[0]) - 1
    if not upward:  # the same question of the table upside down
        apart, numbers = last - apart[::-1], [values[::-1] for values in numbers]
    at = positions if upward else last - positions
    starts = _group_starts(apart, last)[:, np.searchsorted(apart, at)]
    sums, means, trivial, filled = np.stack([_agreement(values, apart, starts, at) for values in numbers], axis=1)
    if not rows.word:
        means[:] = False
    elif len(positions) > 1:  # the middle of three grades is the mean of the others in every group
        means &= np.array([len(np.unique(values[at])) > 1 for values in numbers])[:, None]
    agree = sums | (means & (2 * (sums | means).sum(axis=0) > filled.sum(axis=0)))
    if len(positions) < FEWEST_TO_AGREE or not rows.word:
        agree &= 2 * agree.sum(axis=0) >= filled.sum(axis=0)
    if agree.sum() < 2 and not rows.is_unmistakable:
        return []
    proves = (agree | trivial).mean(axis=1) >= AGREEING_SHARE
    proves &= 2 * agree.sum(axis=1) >= len(positions)
    found = positions[(agree | trivial)[proves].any(axis=0)].tolist()
    # A subtotal may be off, as when one of its rows is withheld, and still be called just what the others are.
    usual = {label for label, count in Counter(rows.labels[p] for p in found).items() if label and count > 1}
    return found + [position for position, label in rows.labels.items() if label in usual]


def _group_starts(apart: np.ndarray, last: int) -> np.ndarray:
    """Where the rows that each suspect may sum up begin: its own group, and the group of groups that it closes.

    The second of two suspects in a row closes all that follows the last such second, and one at the end closes all.
    """
    starts = np.zeros((3, len(apart)), int)
    ends: list[int] = []  # for each depth, the position after the latest suspect that deep
    depth = own = 0
    for k, position in enumerate(apart.tolist()):
        depth = depth + 1 if k and apart[k - 1] == position - 1 else 0
        if k and not depth:
            own = apart[k - 1] + 1
        if depth == len(ends):
            ends.append(0)
        starts[:, k] = own, ends[depth], 0 if last - position == len(apart) - 1 - k else own
        ends[depth] = position + 1
    return starts


@np.errstate(all="ignore")
def _agreement(values: np.ndarray, apart: np.ndarray, starts: np.ndarray, at: np.ndarray) -> np.ndarray:
    """Whether each value is its group's sum, is its mean, is a sum too easy to prove anything, and counts at all."""
    known = ~np.isnan(values)
    known[apart] = False
    details = np.where(known, values, 0.0)

    def over_group(terms: np.ndarray) -> np.ndarray:
        running = np.append(0, np.cumsum(terms))
        return running[at] - running[starts]

    value, count, total = values[at], over_group(known), over_group(details)
    centred = np.where(known, values - details.sum() / max(1, known.sum()), 0.0)
    spread = np.sqrt(np.maximum(over_group(centred**2) / count - (over_group(centred) / count) ** 2, 0))
    is_sum = (np.abs(value - total) <= SUM_TOLERANCE * np.abs(value)) & (value != 0)
    is_mean = np.abs(value - total / count) <= MEAN_TOLERANCE * spread + 1e-9 * np.abs(value)
    varies = (count > 1) & (spread > 1e-6 * np.abs(centred).max())
    is_key = is_mean & (count > 1) & ~varies  # as the group's year is
    adds = varies & (over_group(details != 0) > 1)
    tests = [is_sum & adds, is_mean & varies, is_sum & ~adds]
    return np.array([*(test.any(axis=0) for test in tests), ~np.isnan(value) & ~is_key[0]])
