"""Tables of an audit, worded and rounded.

`tables.NAME.columns` in the catalogue lists a table's columns in order, with their headers, and `tables.NAME.cells`
words the codes that stand in cells. A table or a column that only one side knows of is an error.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from reportgen.render import numbers
from reportgen.render.compose.context import Context
from reportgen.render.document import Table
from reportgen.render.wording import Wording, joined
from reportgen.results.record import Record

MOST_ROWS = 15

_KEYS_BY_FORMAT: dict[Callable[[Any], str], str] = {
    numbers.p_value: "p adjusted_p p_after change_p detrended_p",
    numbers.count: "df df_residual rows count step coefficients missing as_event as_other size events",
    numbers.score: "cv_score new_score cv_se unnested_score",
    numbers.ratio: "ratio",
    partial(numbers.num, digits=2): "leverage cooks_distance",
    numbers.signed: "difference loss",
    numbers.pct: "share rate captured right cv_accuracy",
    numbers.short: "mean sd minimum median maximum observed expected",
    partial(numbers.fixed, decimals=2): "statistic vif gvif studentized dfbetas distance persistence lift",
    partial(numbers.fixed, decimals=3): "beta tolerance information_gain shapiro.statistic",
    partial(
        numbers.num, digits=4
    ): "estimate mended_estimate change_estimate sum_sq mean_sq deviance ridge lasso elastic_net components",
}
_FORMATS = {key: style for style, keys in _KEYS_BY_FORMAT.items() for key in keys.split()}


class Figures(str):
    """A cell that is already written, and is aligned as a number."""


Cells = Mapping[str, Any]


def cells(row: Record, **written: Any) -> Cells:
    """A record's fields by column, blank where it has no such field, and some that are written for the report."""
    return dict.fromkeys(vars(row), "") | row.as_dict() | written


def worded_table(
    context: Context,
    name: str,
    rows: Sequence[Record | Cells],
    wording: Wording | None = None,
    most: int = MOST_ROWS,
    total: int | None = None,
    highlighted: Iterable[int] = (),
    file_name: str | None = None,
) -> Iterator[Table]:
    """The table, if it has rows. Columns with nothing in them are left out."""
    wording, key = wording or context.wording, f"tables.{name}"
    if not rows:
        return
    # A line saying that one or two rows are missing takes as much room as they would.
    leading, total = rows if len(rows) <= most + 2 else rows[:most], total or len(rows)
    shown = [cells(row) if isinstance(row, Record) else row for row in leading]
    headers = {c: wording.line(f"{key}.columns.{c}") for c in wording.keys_under(f"{key}.columns")}
    columns = [c for c in headers if headers[c] and any(row[c] not in (None, [], "") for row in shown)]
    numeric = [any(isinstance(row[c], int | float | Figures) for row in shown) for c in columns]

    def cell(row: Cells, column: str) -> str:
        value = row[column]
        if isinstance(value, str):
            return wording.line(code) if wording.has(code := f"{key}.cells.{column}.{value}") else str(value)
        if isinstance(value, list):
            return wording.line("list.cell", items=value) if value else numbers.ABSENT
        return _FORMATS.get(f"{row.get('name')}.{column}", _FORMATS.get(column, numbers.num))(value)

    notes = [wording.phrase(f"{key}.note")] if wording.has(f"{key}.note") else []
    if len(shown) < total:
        notes.append(wording.phrase("report.more-rows", shown=len(shown), total=total))
    yield context.table(
        (file_name or name).replace(".", "-"),
        wording.line(f"{key}.title"),
        [(headers[column], is_number) for column, is_number in zip(columns, numeric, strict=True)],
        ([cell(row, column) for column in columns] for row in shown),
        joined(notes),
        (position for position in highlighted if position < len(shown)),
    )
