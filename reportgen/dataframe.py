"""A table as reportgen reads it, for use outside an audit."""

from collections.abc import Iterable
from typing import Literal, Never

import numpy as np
import pandas as pd

from reportgen.api import PathLike, entry_point
from reportgen.data.reading import read_table
from reportgen.data.table import Column
from reportgen.errors import ReportgenError, suggestion
from reportgen.settings import Settings


def read(
    data: PathLike | pd.DataFrame,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: Literal[".", ","] | None = None,
    header_row: int | None = None,
    na: str | float | Iterable[str | float] = (),
    query: str | None = None,
    categorical: str | Iterable[str] = (),
    group: str | None = None,
    by: str | None = None,
    id: str | None = None,
    target: str | None = None,
    lang: Literal["en", "ko"] = "en",
    **misspelt: Never,
) -> pd.DataFrame:
    """The table that `audit` reads with the same keywords, as in read("sales.xlsx", sheet="2024").

    Numbers are floats, dates are datetimes, and labels are categories in reportgen's order. A blank is NaN or NaT.

    The last few keywords matter because a column's role can decide its type: 01234 keeps its zero in a `categorical`,
    `group`, `by` or `id` column, and a labelled SPSS or Stata scale keeps its numbers as the `target`.

    Raises:
        ReportgenError: The data or an option can't be used, or a keyword is none of these.
    """
    options = dict(locals())
    del options["data"], options["misspelt"]
    with entry_point(lang):
        for key in misspelt:
            raise ReportgenError("no-such-option", name=key, offer=suggestion(key, options))
        settings = Settings.parse(options)
        table = read_table(data, settings)
        for name in filter(None, (settings.group, settings.by, settings.id, settings.target)):
            table.column(name)  # refuses a misspelt name
        forced = [table.column(name).as_categorical() for name in settings.categorical]
        columns = table.columns | {column.name: column for column in forced}
        return pd.DataFrame({name: _values(column) for name, column in columns.items()})


def _values(column: Column) -> np.ndarray | pd.Categorical:
    if column.kind in ("numeric", "date"):
        return column.values
    return pd.Categorical.from_codes(column.values, list(column.levels))
