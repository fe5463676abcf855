"""SPSS, Stata and SAS files."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pandas as pd

from reportgen.data.files import Content, damage_reported
from reportgen.data.frames import from_series
from reportgen.data.ledger import Ledger
from reportgen.data.limits import check_shape
from reportgen.data.raw import RawTable, numbered
from reportgen.data.stored_dates import with_dates
from reportgen.data.table import tidy_text
from reportgen.data.value_labels import Codes
from reportgen.scratch import Scratch
from reportgen.settings import Settings

FORMATS = {"sav": "read_sav", "dta": "read_dta", "sas7bdat": "read_sas7bdat", "xpt": "read_xport"}  # in pyreadstat


def read_statistical(content: Content, settings: Settings) -> RawTable:
    frame, meta = _load(content, settings.encoding)
    ledger, target = Ledger(), _target(list(frame.columns), settings)
    columns = []
    for name, series in frame.items():
        series = with_dates(series, meta.original_variable_types.get(name) or "", content.source.format)
        labels, measure = meta.variable_value_labels.get(name, {}), meta.variable_measure.get(name, "unknown")
        columns.append(from_series(Codes(series, labels, measure, name == target).read(settings, ledger)))
    return RawTable(list(frame.columns), columns, numbered(len(frame)), content.source, ledger)


def _target(names: list[str], settings: Settings) -> str | None:
    typed = tidy_text(settings.target or (settings.formula or "").partition("~")[0].strip("` "))
    return typed if typed in names else next((name for name in names if name.casefold() == typed.casefold()), None)


def _load(content: Content, encoding: str | None) -> tuple[pd.DataFrame, Any]:
    import pyreadstat

    read = getattr(pyreadstat, FORMATS[content.source.format])
    errors = (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError)
    with ExitStack() as copies, damage_reported(content.source, *errors):
        path = content.data
        if not isinstance(path, Path):
            path = copies.enter_context(Scratch()) / "table"
            path.write_bytes(content.read())
        meta = read(str(path), metadataonly=True, encoding=encoding)[1]
        check_shape(meta.number_rows or 0, meta.number_columns)
        return read(str(path), encoding=encoding)
