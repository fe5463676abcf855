"""SPSS and Stata files, with their value labels."""

import re
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pandas as pd

from reportgen.data.files import Content, damage_reported
from reportgen.data.frames import from_series
from reportgen.data.ledger import Ledger
from reportgen.data.limits import check_shape
from reportgen.data.numbers import take_apart
from reportgen.data.raw import RawTable, cell_text, numbered
from reportgen.data.table import tidy_text
from reportgen.scratch import Scratch
from reportgen.settings import Settings

LABELLED_SHARE = 2 / 3  # of a column's distinct values; a scale often has labels at its ends only

_NO_ANSWER = re.compile(
    r"(?i)missing|refus|don.?t know|do not know|no answer|not applicable|^(dk|na|n/a|iap)$|무응답|모름"
)


def read_statistical(content: Content, settings: Settings) -> RawTable:
    frame, meta = _load(content, settings.encoding)
    ledger = Ledger()
    columns = []
    for name, series in frame.items():
        if labels := meta.variable_value_labels.get(name):
            is_target = name == tidy_text(settings.target or (settings.formula or "").partition("~")[0].strip("` "))
            is_scale = is_target and meta.variable_measure.get(name) in ("scale", "ordinal")
            series = _labelled(series, labels, is_scale, settings, ledger)
        columns.append(from_series(series))
    return RawTable(list(frame.columns), columns, numbered(len(frame)), content.source, ledger)


def _load(content: Content, encoding: str | None) -> tuple[pd.DataFrame, Any]:
    import pyreadstat

    read: Any = pyreadstat.read_sav if content.source.format == "sav" else pyreadstat.read_dta
    errors = (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError)
    with ExitStack() as copies, damage_reported(content.source, *errors):
        path = content.data
        if not isinstance(path, Path):
            path = copies.enter_context(Scratch()) / "table"
            path.write_bytes(content.read())
        meta = read(str(path), metadataonly=True, encoding=encoding)[1]
        check_shape(meta.number_rows or 0, meta.number_columns)
        return read(str(path), encoding=encoding)


def _labelled(
    series: pd.Series, labels: dict[Any, str], is_scale: bool, settings: Settings, ledger: Ledger
) -> pd.Series:
    """Categories in the order of their codes when most values have a label, and otherwise the numbers."""
    name = str(series.name)
    if (coded := series.isin([value for value in labels if cell_text(value) in settings.na])).any():
        ledger.column("na-values", name, coded.sum(), map(cell_text, series[coded].unique()))
        series = series.mask(coded)
    values = sorted(series.dropna().unique())
    worded = [value for value in values if value in labels and not take_apart(labels[value])]
    forced = name in map(tidy_text, settings.categorical)
    if forced or (len(worded) > LABELLED_SHARE * len(values) and not (is_scale and len(values) > 2)):
        names = {value: labels.get(value) or cell_text(value) for value in values}
        ledger.column("value-labels", name, series.count())
        return series.map(names).astype(pd.CategoricalDtype(list(dict.fromkeys(names.values()))))
    if unanswered := [value for value in worded if _NO_ANSWER.search(labels[value])]:
        coded = series.isin(unanswered)
        ledger.column("labelled-missing", name, coded.sum(), (labels[value] for value in unanswered))
        series = series.mask(coded)
    if len(worded) > len(unanswered):
        ledger.column("labels-ignored", name)
    return series
