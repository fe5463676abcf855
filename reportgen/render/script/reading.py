"""How the script reads the user's table: with pandas where that gives the audit's table, and else with reportgen."""

import itertools
import re
import unicodedata
from datetime import datetime, timedelta
from typing import Any

from reportgen.render.script.fitting import arithmetic
from reportgen.results import AuditRecord, ColumnSummary, Note, Source
from reportgen.results.measurements.residuals import Independence
from reportgen.settings import options_in

_BLANK = "(blank)"
_WORKBOOKS = ("xlsx", "xlsb", "xls", "ods")
# pandas goes by a file's name, where reportgen goes by its first bytes.
_PLAIN_ENDINGS = {
    "csv": (".csv", ".tsv", ".txt", ".csv.gz", ".tsv.gz"),
    **{format: (f".{format}",) for format in (*_WORKBOOKS, "parquet", "feather")},
}
# The script keeps only complete rows, and makes a blank of whatever is neither a number nor a level.
_HARMLESS_NOTES = {
    "segment", "other-sheets", "title-rows", "empty-rows", "hidden-rows", "total-kept", "subtotals-kept",
    "missing-marks",
}  # fmt: skip
_HARMLESS_BY_POSITION = {"empty-columns", "blank-names", "repeated-names"}


def reading_values(audit: AuditRecord) -> dict[str, Any]:
    source, model = audit.data.source, audit.model
    segment = next((note.params for note in audit.data.reading if note.code == "segment"), {})
    structure = {role: _column_given_as(role, audit) for role in ("time", "group")}
    independence = audit.measured(Independence) if audit.options.get("errors") == "hac" else None
    structure["finer_time"] = independence.finer_time if independence else None
    wanted = {
        *model.target.columns,
        *model.predictors,
        model.exposure,
        model.weights,
        segment.get("column"),
        *structure.values(),
    }
    changes = [note.params for note in audit.data.reading if note.code == "changes"]
    wanted = wanted.union(*(c["columns"] + c["order"] for c in changes)) - {change["name"] for change in changes}
    used = [column for column in audit.data.columns if column.name in wanted]
    levels = _levels(audit)
    plain = _pandas_suffices(audit, used, levels, segment)
    held_as = {c.name: "numeric" if plain and _are_numbers(levels.get(c.name, [])) else c.kind for c in used}
    blanks_are_levels = audit.options.get("keep_blanks") or "formula" not in audit.options
    labels = [name for name in levels if held_as[name] in ("categorical", "text")]
    return structure | {
        "source": source,
        "changes": [change | {"expression": arithmetic(change["expression"], change["name"])} for change in changes],
        "location": None if source.location == "-" or "***" in (source.location or "") else source.location,
        "plain": plain,
        "rows_used": audit.data.rows_used,
        "is_workbook": source.format in _WORKBOOKS,
        "reading_options": _reading_options(audit),
        "columns": _positions(audit, wanted),
        "ascii_names": all(text.isascii() for text in itertools.chain(held_as, *levels.values())),
        "numbers": [name for name in held_as if held_as[name] == "numeric"],
        "dates": [name for name in held_as if held_as[name] == "date"],
        "labels": [name for name in held_as if held_as[name] == "categorical"],
        "booleans": [name for name in labels if set(levels[name]) - {_BLANK} <= {"True", "False"}],
        "levels": {name: [_typed(level, held_as[name]) for level in found] for name, found in levels.items()},
        "categories": [c.name for c in used if c.name in levels and c.kind in ("categorical", "text")],
        "blank": _BLANK,
        "blank_levels": [name for name in model.predictors if blanks_are_levels and _BLANK in levels.get(name, [])],
        "segment_column": segment.get("column"),
        "segment": _typed(segment["segment"], held_as[segment["column"]]) if segment else None,
    }


def _pandas_suffices(
    audit: AuditRecord, used: list[ColumnSummary], levels: dict[str, list[str]], segment: dict[str, Any]
) -> bool:
    """Whatever is not known to be the same in pandas, such as a kind of note that is new, counts against it."""
    source, names = audit.data.source, {column.name for column in used}
    by_position = source.header_row is not None
    if segment:
        # Only one of the column's levels is on record, which leaves open what else pandas would take for it.
        kind = next(column.kind for column in used if column.name == segment["column"])
        if segment["segment"] in (_BLANK, "True", "False") or (
            kind != "numeric" and _are_numbers([segment["segment"]])
        ):
            return False
        levels = levels | {segment["column"]: [segment["segment"]]}
    forced = set(map(_tidy, audit.options.get("categorical", ())))
    return (
        _is_plain_file(source)
        and all(_is_harmless(note, names, by_position) for note in audit.data.reading)
        and all(_is_plain_column(column, levels.get(column.name), column.name in forced) for column in used)
        # Reading composes the accents of stored names and categories without a note.
        and (by_position or all(text.isascii() for text in itertools.chain(names, *levels.values())))
    )


def _is_plain_file(source: Source) -> bool:
    if not source.name.lower().endswith(_PLAIN_ENDINGS.get(source.format, ())):
        return False
    if source.format == "csv":
        return source.header_row == 1 and source.delimiter in (",", ";", "\t", "|")
    return source.header_row != 0


def _is_harmless(note: Note, used: set[str], by_position: bool) -> bool:
    if note.code in _HARMLESS_BY_POSITION:
        return by_position
    listed = note.params.get("columns", [])
    # A note lists only its first few columns, so one that was cut short may concern any.
    return note.code in _HARMLESS_NOTES or (len(listed) == note.params.get("n") and used.isdisjoint(listed))


def _is_plain_column(column: ColumnSummary, levels: list[str] | None, forced: bool) -> bool:
    """Dates and free text are tidied without a note, and only a model's own levels have their order on record."""
    if column.kind != "categorical":
        return column.kind == "numeric" and (levels is None or _are_numbers(levels))
    if levels is None:
        return False
    return _are_numbers(levels) or not (forced or any(re.match(r"\d{4}-\d\d-\d\d", level) for level in levels))


def _are_numbers(levels: list[str]) -> bool:
    """Such levels are matched by value, since 4 may be written 4.0. pandas rounds longer ones in its own way."""
    known = [level for level in levels if level != _BLANK]
    return bool(known) and all(len(text) <= 15 and re.fullmatch(r"-?(0|[1-9]\d*)(\.\d*[1-9])?", text) for text in known)


def _reading_options(audit: AuditRecord) -> dict[str, Any]:
    """The keywords of `reportgen.read`. Their names come from here, and never from a stored audit."""
    source, target = audit.data.source, audit.model.target
    names = [*options_in("Reading"), "categorical", "group", "by", "id", "lang"]
    options = {name: audit.options[name] for name in names if name in audit.options}
    has_codes = any(note.code == "missing-codes" for note in audit.data.reading)
    if (has_codes or source.format in ("sav", "dta")) and target.form == "plain":
        options["target"] = target.columns[0]
    if source.format in ("dataframe", "result"):
        options |= {"encoding": "utf-8", "delimiter": ",", "header_row": 1}  # as to_csv writes it
    return options


def _tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def _column_given_as(role: str, audit: AuditRecord) -> str | None:
    """A column that is also a predictor is listed only as that."""
    if role not in audit.options:
        return None
    return next((column.name for column in audit.data.columns if column.role == role), _tidy(audit.options[role]))


def _levels(audit: AuditRecord) -> dict[str, list[str]]:
    model = audit.model
    factors = (factor for term in model.terms for factor in term.factors)
    levels = {factor.columns[0]: factor.levels for factor in factors if factor.levels}
    if model.event is not None and model.target.form in ("plain", "category"):
        levels[model.target.columns[0]] = [str(model.other_level), model.event]
    return levels


def _typed(level: str, kind: str) -> str | float:
    """A level as the script's column holds it: dates are days from 1970."""
    if level == _BLANK or kind in ("categorical", "text"):
        return level
    if kind == "date":
        return (datetime.fromisoformat(level) - datetime(1970, 1, 1)) / timedelta(days=1)
    return int(level) if level.removeprefix("-").isdecimal() else float(level)


def _positions(audit: AuditRecord, wanted: set[str | None]) -> dict[int, str]:
    """Names are tidied without a note, so only its place is sure to find a column in the file."""
    gaps = {gap for note in audit.data.reading if note.code == "empty-columns" for gap in note.params["gaps"]}
    places = (place for place in itertools.count() if place not in gaps)
    return {place: c.name for c, place in zip(audit.data.columns, places, strict=False) if c.name in wanted}
