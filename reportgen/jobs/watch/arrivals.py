"""Which of tonight's rows are new, from a hash of each row that the last run saw."""

import io
import zipfile
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from reportgen.data.quality import row_hashes
from reportgen.data.table import Column, Table
from reportgen.model.spec.coding import numbers

FULL_BATCH = 60  # fewer new rows are judged again with the next night's
_LEAST_KEPT = 0.2  # of the last run's rows
_LOW_VARIETY = 0.1  # where this share of the rows repeat, a match may be chance


@dataclass(frozen=True)
class Arrivals:
    """Each array marks rows of tonight's table."""

    new: np.ndarray | None  # None where the table is judged whole
    waiting: np.ndarray  # new on an earlier night, which had too few
    spoilt: np.ndarray  # came while a column was in other units
    has_earlier_rows: bool = False  # whether any of the last run's were recognised

    @classmethod
    def whole(cls, rows: int) -> Self:
        return cls(None, np.zeros(rows, bool), np.zeros(rows, bool))

    def take(self, positions: np.ndarray) -> Self:
        new = None if self.new is None else self.new[positions]
        return replace(self, new=new, waiting=self.waiting[positions], spoilt=self.spoilt[positions])

    @property
    def judged(self) -> np.ndarray:
        return np.ones(len(self.waiting), bool) if self.new is None else self.new | self.waiting

    @property
    def count(self) -> int | None:
        return None if self.new is None else int(self.new.sum())

    @property
    def is_short(self) -> bool:
        return self.new is not None and self.judged.sum() < FULL_BATCH


@dataclass(frozen=True)
class Seen:
    """The last run's rows. A hash has 32 bits, which can confirm a guessed row but not give one back."""

    columns: np.ndarray
    hashes: np.ndarray
    waiting: np.ndarray
    spoilt: np.ndarray
    latest: np.ndarray  # the last time, or NaN
    had_earlier_rows: np.ndarray

    @classmethod
    def of(cls, table: Table, names: list[str], time: str | None, arrivals: Arrivals) -> Self:
        hashes = _hashes(table, names)
        if time and _repeat_share(hashes) > _LOW_VARIETY:
            hashes = _hashes(table, names := [*names, time])
        latest = np.fmax.reduce(numbers(table.columns[time])) if time else np.nan
        return cls(
            np.array(names),
            hashes,
            arrivals.judged & arrivals.is_short,
            arrivals.spoilt,
            np.array(latest),
            np.array(arrivals.has_earlier_rows),
        )

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        np.savez_compressed(file, **vars(self))
        return file.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self | None:
        """None when it is damaged, and the table is then judged whole."""
        try:
            return cls(**np.load(io.BytesIO(content)))
        except (EOFError, OSError, TypeError, ValueError, zipfile.BadZipFile):
            return None


def find_arrivals(table: Table, seen: Seen | None, time: str | None, time_given: bool) -> Arrivals:
    """A table may be all new, grow, slide along as a window, or be revised in place. The first and last are whole."""
    whole = Arrivals.whole(len(table))
    if seen is None:
        return whole
    times = numbers(table.columns[time]) if time else np.full(len(table), np.nan)
    names = seen.columns.tolist()
    if set(names) <= table.columns.keys():
        hashes = _hashes(table, names)
        source = pd.Index(_numbered(seen.hashes)).get_indexer(_numbered(hashes))
        if (source >= 0).sum() >= _LEAST_KEPT * len(seen.hashes):
            kept = Arrivals(None, seen.waiting[source] & (source >= 0), seen.spoilt[source] & (source >= 0), True)
            return replace(kept, new=_new_among(hashes, source, times, seen))
    if len(table) >= len(seen.spoilt):  # rows that can't be recognised are probably where they were
        whole.spoilt[: len(seen.spoilt)] = seen.spoilt
    later = times > seen.latest
    keeps_earlier = np.sum(times <= seen.latest) >= _LEAST_KEPT * len(seen.hashes)
    # Old rows that change every night are the table's nature. If they change once, they are to be judged.
    always_changes = time_given and keeps_earlier and not seen.had_earlier_rows
    return replace(whole, new=later) if always_changes and later.any() else whole


def _new_among(hashes: np.ndarray, source: np.ndarray, times: np.ndarray, seen: Seen) -> np.ndarray | None:
    """`source` is each row's position in the last run's table, or -1."""
    unseen, before = source < 0, len(seen.hashes)
    if np.sum(unseen & (times > seen.latest)) > unseen.sum() / 2:
        return unseen & ~(times < seen.latest)  # earlier rows that were edited are not tonight's
    if _repeat_share(seen.hashes) > _LOW_VARIETY:
        is_extended = any(np.array_equal(end, seen.hashes) for end in (hashes[:before], hashes[-before:]))
        return unseen if is_extended else None
    kept = source[~unseen]
    has_slid = np.ptp(kept) + 1 == len(kept) and (kept != np.flatnonzero(~unseen)).any()
    return unseen if has_slid or before - len(kept) <= unseen.sum() / 2 else None


def digest_of(table: Table, names: list[str]) -> str:
    return f"{len(table)}-{_wide_hashes(table, names).sum():x}"


def _wide_hashes(table: Table, names: list[str]) -> np.ndarray:
    def comparable(column: Column) -> Column:
        """Dates are read with a unit that suits the night's values."""
        return replace(column, values=column.values.astype("datetime64[us]")) if column.kind == "date" else column

    return row_hashes([comparable(table.columns[name]) for name in names])


def _hashes(table: Table, names: list[str]) -> np.ndarray:
    return (_wide_hashes(table, names) >> np.uint64(32)).astype(np.uint32)


def _numbered(hashes: np.ndarray) -> np.ndarray:
    """Equal rows are told apart by their order, so that a third copy is new where two were seen."""
    copies = pd.Series(hashes).groupby(hashes, sort=False).cumcount().to_numpy(np.uint64)
    return hashes.astype(np.uint64) << np.uint64(32) | copies


def _repeat_share(hashes: np.ndarray) -> float:
    return float(pd.Series(hashes).duplicated(keep=False).mean())
