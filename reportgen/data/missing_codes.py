"""Codes that can only mean a missing value, such as -200 among positive readings."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from reportgen.data.ledger import Ledger
from reportgen.data.quality import find_sentinel
from reportgen.data.table import Column, Table, spelt

_HIGHEST_CODE = -9  # a -1 often says "never" or "not yet", which is an answer
_FEWEST_VALUES = 5
_FEWEST_ROUND_CODES = 5
_FAMILY = 3  # codes so close are of one family, as -99, -98 and -97 are


def missing_codes(columns: Iterable[Column]) -> dict[str, float]:
    """By column. A code that one column proves is also missing wherever else it stands apart."""
    numeric = [column for column in columns if column.kind == "numeric"]
    lowest = {column.name: float(np.fmin.reduce(column.values)) for column in numeric}
    coded = [c for c in numeric if lowest[c.name] <= _HIGHEST_CODE and find_sentinel(c.values) == lowest[c.name]]
    proved = {lowest[column.name] for column in coded if _is_only_negative(column.values, lowest[column.name])}
    return {column.name: lowest[column.name] for column in coded if lowest[column.name] in proved}


def without_missing_codes(columns: dict[str, Column], ledger: Ledger) -> dict[str, Column]:
    """A column may have several, such as -99 and -98, each of which shows once the one below it has gone."""
    while codes := missing_codes(columns.values()):
        for name, code in codes.items():
            ledger.column("missing-codes", name, np.sum(columns[name].values == code), [spelt(code)])
        columns = columns | {name: _without(columns[name], [code]) for name, code in codes.items()}
    return columns


def codes_read_as_missing(table: Table) -> list[str]:
    return next((note.params["examples"] for note in table.notes if note.code == "missing-codes"), [])


def with_na(table: Table, codes: Iterable[str]) -> Table:
    """As --na would have read it."""
    numbers = list(map(float, codes))
    cleared = {name: _without(c, numbers) for name, c in table.columns.items() if numbers and c.kind == "numeric"}
    return replace(table, columns=table.columns | cleared)


def read_like(table: Table, fitted: Table) -> Table:
    """Without the codes that another table lost, but for the columns in which that one has them as values."""

    def cleared(column: Column) -> Column:
        own = fitted.columns.get(column.name)
        codes = [code for code in map(float, codes_read_as_missing(fitted)) if own and code not in own.values]
        return _without(column, codes) if codes and column.kind == "numeric" else column

    return replace(table, columns={name: cleared(column) for name, column in table.columns.items()})


def _without(column: Column, codes: list[float]) -> Column:
    return replace(column, values=np.where(np.isin(column.values, codes), np.nan, column.values))


def _is_only_negative(values: np.ndarray, code: float) -> bool:
    rest = values[values > code + _FAMILY]
    # A loss may well be a round sum, but hardly the same one many times.
    if code % 100 == 0 and np.sum(values == code) < _FEWEST_ROUND_CODES:
        return False
    return bool(rest.min() >= 0 and len(np.unique(rest)) >= _FEWEST_VALUES)
