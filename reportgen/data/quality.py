"""Measures of data quality: codes that stand for missing values, and repeated rows."""

import re

import numpy as np
import pandas as pd

from reportgen.data.table import Column, spelt

GAP_RATIO = 3  # how much wider than the neighbouring values' spread the gap to a code must be
SAMPLE_ROWS = 2_000
RARE_MATCH = 0.3  # lower breaks more of the dependence; higher hides more true copies
SHUFFLED_ROWS = 20_000  # a small table is shuffled several times, to about this many rows

# 99, 9998, 999.9, 888, -9, -1, and the ends of the machine's integers and floats.
_NINES = re.compile(r"-?(9+[6-9](\.9+)?|8{2,}|7{2,}|3276[78]|65535|214748364[78]|[\d.]+e\+[23]\d)|-[1789](\.9+)?")
_ROUND = re.compile(r"-[1-9]0{2,}")
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def find_sentinel(values: np.ndarray) -> float | None:
    """A value at either end that is spelt like a missing-value code and stands far from all the rest."""
    if not len(values):
        return None
    for end, side in ((np.fmin.reduce(values), -1), (np.fmax.reduce(values), 1)):
        if _is_code(end) and _stands_apart(side * values[~np.isnan(values)], side):
            return float(end)
    return None


def _is_code(value: float) -> bool:
    return bool(_NINES.fullmatch(spelt(value)) or _ROUND.fullmatch(spelt(value)))


def _stands_apart(values: np.ndarray, side: int) -> bool:
    """Judge the largest of the values, which were multiplied by `side`."""
    distinct = np.unique(values)
    code, size = distinct[-1], len(distinct) - 1
    while size and code - distinct[size - 1] <= 3 and _is_code(side * distinct[size - 1]):
        size -= 1  # codes come in families: 97 refused, 98 don't know, 99 no answer
    rest = distinct[:size]
    is_round = bool(_ROUND.fullmatch(spelt(side * code)))
    if len(rest) < (10 if is_round or abs(code) == 1 else 2):
        return False
    gap, spread = distinct[size] - rest[-1], rest[-1] - rest[0]
    repeated = np.count_nonzero(values > rest[-1]) > 2
    only_negative = side < 0 < code and rest[-1] <= 0
    if only_negative and repeated:
        return bool(gap > GAP_RATIO * (rest[-1] - rest[-6:][0]))
    if side > 0 and np.mean(rest % 10 == 9) > 0.5:
        return False  # prices
    if repeated and not is_round:
        # A heavy tail thins out gradually, so its last values are as far from each other as from its end.
        tail = rest[-1] - rest[-max(6, len(rest) // 10) :][0]
        return bool(gap > GAP_RATIO * tail and gap > spread / 2)
    return bool(gap > (1 if only_negative else GAP_RATIO) * spread)


def repeated_rows(columns: list[Column]) -> tuple[np.ndarray, float]:
    """The positions of rows that repeat an earlier one, and the number of repeats to expect by chance.

    Chance is measured by shuffling the most varied columns, as a block, against the others. Unlike a product of
    each column's frequencies, this keeps most of the dependence that makes discrete rows coincide.
    """
    if not columns:
        return np.empty(0, np.intp), 0.0
    block, others = _split(columns)
    count = len(columns[0].values)
    left, right = _row_hashes(block, count), _row_hashes(others, count) * _MULTIPLIER
    if not _count_repeats(left ^ right):
        positions = np.empty(0, np.intp)
    else:
        positions = np.flatnonzero(pd.Series(left ^ right).duplicated().to_numpy())
    generator = np.random.default_rng(0)
    rounds = min(50, max(1, SHUFFLED_ROWS // max(1, count)))
    if not others:  # there is nothing to shuffle against, so every repeat may be chance
        return positions, float(len(positions))
    return positions, float(np.mean([_count_repeats(generator.permutation(left) ^ right) for _ in range(rounds)]))


def shared_rows(known: list[Column], new: list[Column]) -> tuple[float, float]:
    """The share of the new rows that equal a known one; and, for what chance gives, that of the known rows."""
    own, theirs = row_hashes(known), row_hashes(new)
    return float(pd.Series(theirs).isin(own).mean()), float(pd.Series(own).duplicated(keep=False).mean())


def repeats_among(known: list[Column], new: list[Column]) -> tuple[np.ndarray, float]:
    """The new rows that repeat an earlier new one, and at most how many chance gives, by how often known rows match."""
    own, theirs = row_hashes(known), row_hashes(new)
    pairs, new_pairs = (len(each) * (len(each) - 1) / 2 for each in (own, theirs))
    # No match among so many pairs still leaves room for a few.
    chance = (_match_chance(own) + 3 / pairs) * new_pairs
    return np.flatnonzero(pd.Series(theirs).duplicated().to_numpy()), chance


def row_hashes(columns: list[Column]) -> np.ndarray:
    """One for each row, which is the same in any table that holds the row."""
    return _row_hashes(list(map(_by_label, columns)), len(columns[0].values))


def _by_label(column: Column) -> Column:
    """Two tables number their levels differently, and one may hold its numbers in single precision."""
    if column.kind == "numeric":
        return Column(column.name, "numeric", column.values.astype(np.float32).astype(float))
    if not column.levels:
        return column
    hashes = pd.util.hash_array(np.array([*column.levels, ""], dtype=object)).view(np.int64)
    return Column(column.name, "numeric", hashes[column.values])


def _split(columns: list[Column]) -> tuple[list[Column], list[Column]]:
    """The fewest of the most varied columns on which two rows seldom match, and the rest."""
    rows = slice(None, None, max(1, len(columns[0].values) // SAMPLE_ROWS))
    samples = [Column(column.name, column.kind, column.values[rows]) for column in columns]
    count = len(samples[0].values)
    order = sorted(range(len(columns)), key=lambda j: _match_chance(samples[j].values))
    size, hashes = 0, np.zeros(count, np.uint64)
    while size < len(order) and (not size or _match_chance(hashes) > RARE_MATCH):
        hashes = hashes * _MULTIPLIER ^ _row_hashes([samples[order[size]]], count)
        size += 1
    return [columns[j] for j in order[:size]], [columns[j] for j in order[size:]]


def _match_chance(values: np.ndarray) -> float:
    counts = np.unique(values, return_counts=True)[1]
    return float((counts * (counts - 1)).sum() / max(1, len(values) * (len(values) - 1)))


def _row_hashes(columns: list[Column], count: int) -> np.ndarray:
    """64 bits for each row: among ten million rows, a false match has a chance of three in a million."""
    hashes = np.zeros(count, np.uint64)
    for start in range(0, count, 1 << 15):  # blocks that stay in the processor's cache
        part = hashes[start : start + (1 << 15)]
        for column in columns:
            part ^= _bits(column.values[start : start + len(part)])
            part ^= part >> np.uint64(32)
            part *= _MULTIPLIER
            part ^= part >> np.uint64(29)
    return hashes


def _bits(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind != "f":
        return values.astype(np.int64).view(np.uint64)
    plain = values + 0.0  # -0.0 becomes 0.0
    plain[np.isnan(plain)] = np.nan  # NaN has many bit patterns
    return plain.view(np.uint64)


def _count_repeats(hashes: np.ndarray) -> int:
    ordered = np.sort(hashes)
    return int(np.count_nonzero(ordered[1:] == ordered[:-1]))
