"""What the script must know to read the user's table as the audit did, worked out from the audit's reading notes."""

import itertools
import re
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from reportgen.results import AuditRecord, ColumnSummary

_BLANK = "(blank)"
_WORKBOOKS = ("xlsx", "xlsb", "xls", "ods")
_ROWS_THAT_ARE_NOT_DATA = ("unit-rows", "comment-rows", "repeated-headers", "total-rows", "footnotes")
_PACKAGES = dict.fromkeys(_WORKBOOKS, "python-calamine") | {
    "parquet": "pyarrow",
    "feather": "pyarrow",
    "sav": "pyreadstat",
    "dta": "pyreadstat",
    "sql": "sqlalchemy",
}
_DATE_LEVEL = re.compile(r"\d{4}-\d\d-\d\d(T[\d:.]+)?")


class Respelling(NamedTuple):
    """A step from numbers as people write them to numbers that pandas reads."""

    purpose: str
    columns: list[str]
    pattern: str
    replacement: str


class _Notes:
    """The reading notes, as they bear on some columns."""

    def __init__(self, audit: AuditRecord) -> None:
        self.params = {note.code: note.params for note in audit.data.reading}

    def get(self, code: str, key: str) -> list[Any]:
        return self.params.get(code, {}).get(key, [])

    def affected(self, code: str, among: list[str]) -> list[str]:
        """A note lists only its first few columns, so one that was cut short may concern any."""
        listed = self.get(code, "columns")
        cut_short = bool(listed) and self.params[code]["n"] > len(listed)
        return [name for name in among if cut_short or name in listed]


def reading_values(audit: AuditRecord) -> dict[str, Any]:
    source, notes = audit.data.source, _Notes(audit)
    segment = notes.params.get("segment")
    structure = {role: _column_given_as(role, audit) for role in ("time", "group")}
    wanted = {*audit.model.target.columns, *audit.model.predictors, *structure.values()}
    used = [c for c in audit.data.columns if c.name in wanted or (segment and c.name == segment["column"])]
    levels = _levels(audit, segment)
    kinds = {column.name: _written_as(column, levels.get(column.name, [])) for column in used}
    numbers, dates, labels = ([name for name in kinds if kinds[name] == kind] for kind in ("number", "date", "label"))
    named = [name for name in labels if name in levels]
    respellings = _respellings(notes, numbers, audit.options.get("decimal"))
    return structure | {
        "source": source,
        "laid_out": source.format in ("csv", *_WORKBOOKS),
        "package": _PACKAGES.get(source.format),
        "location": None if source.location == "-" else source.location,
        "query": audit.options.get("query"),
        "columns": _positions(audit, notes, set(kinds)),
        "ascii_names": all(text.isascii() for text in itertools.chain(kinds, *levels.values())),
        "skipped_lines": _skipped_lines(audit, notes),
        "value_labelled": notes.affected("value-labels", list(kinds)),
        "unanswered": notes.affected("labelled-missing", numbers),
        "unanswered_labels": notes.get("labelled-missing", "examples"),
        "numbers": numbers,
        "durations": notes.affected("durations", numbers),
        "respellings": respellings,
        "strays": notes.get("not-numbers", "examples") if respellings else [],
        "infinite": bool(notes.affected("not-numbers", numbers)),
        "missing_numbers": _missing_numbers(audit.options.get("na", ())),
        "dates": dates,
        "month_first": bool(notes.affected("month-first-assumed", dates)),
        "labels": labels,
        "untidy_labels": bool(notes.affected("labels-merged", labels)),
        "folded": [n for n in named if notes.affected("labels-merged", [n]) or set(levels[n]) & {"True", "False"}],
        "levels": {name: [_typed(level, kinds[name]) for level in found] for name, found in levels.items()},
        "blank": _BLANK,
        "blank_levels": [name for name in levels if _BLANK in levels[name]],
        "unnamed_labels": [name for name in labels if name not in levels],
        "blank_marks": ["", *_label_blanks(audit, notes)],
        "blank_segment": segment["column"] if segment and segment["segment"] == _BLANK else None,
    }


def _column_given_as(role: str, audit: AuditRecord) -> str | None:
    """From the check that used it, since a column that is also a predictor is listed only as that."""
    metrics = audit.checks["independence"].metrics
    if role not in audit.options:
        return None
    listed = (column.name for column in audit.data.columns if column.role == role)
    return next(listed, None) or metrics.get(role) or audit.options[role]


def _levels(audit: AuditRecord, segment: dict[str, Any] | None) -> dict[str, list[str]]:
    model = audit.model
    factors = (factor for term in model.terms for factor in term.factors)
    levels = {factor.columns[0]: factor.levels for factor in factors if factor.levels}
    if model.event is not None and model.target.form in ("plain", "category"):
        levels[model.target.columns[0]] = [str(model.other_level), model.event]
    if segment and segment["segment"] != _BLANK:
        levels[segment["column"]] = [segment["segment"]]
    return levels


def _written_as(column: ColumnSummary, levels: list[str]) -> str:
    """A category made from numbers or dates is matched by value, since its level 4 may be written 4.0."""
    known = [level for level in levels if level != _BLANK]
    if column.kind == "numeric" or (known and all(map(_is_shortest_spelling, known))):
        return "number"
    return "date" if column.kind == "date" or (known and all(map(_DATE_LEVEL.fullmatch, known))) else "label"


def _is_shortest_spelling(level: str) -> bool:
    return bool(re.fullmatch(r"-?\d+(\.\d+)?(e[-+]\d+)?", level)) and repr(float(level)).removesuffix(".0") == level


def _typed(level: str, kind: str) -> str | float:
    """A level as the script's column holds it: dates are days from 1970."""
    if level == _BLANK or kind == "label":
        return level
    if kind == "date":
        return (datetime.fromisoformat(level) - datetime(1970, 1, 1)) / timedelta(days=1)
    return int(level) if level.removeprefix("-").isdecimal() else float(level)


def _positions(audit: AuditRecord, notes: _Notes, wanted: set[str]) -> dict[int, str]:
    gaps = set(notes.get("empty-columns", "gaps"))
    places = (place for place in itertools.count() if place not in gaps)
    return {place: c.name for c, place in zip(audit.data.columns, places, strict=False) if c.name in wanted}


def _skipped_lines(audit: AuditRecord, notes: _Notes) -> int | list[int]:
    """As pandas takes them: a count from the top, or positions from zero. Other strays go for want of a target."""
    above = audit.data.source.header_row or notes.params.get("no-header", {"row": 1})["row"] - 1
    below = sorted(row - 1 for code in _ROWS_THAT_ARE_NOT_DATA for row in notes.get(code, "rows"))
    return [*range(above), *below] if below else above


def _respellings(notes: _Notes, numbers: list[str], decimal: str | None) -> list[Respelling]:
    commas, grouped = notes.affected("decimal-comma", numbers), notes.affected("thousands", numbers)
    separators = {found[1] for text in notes.get("thousands", "examples") if (found := re.search(r"\d([.,])", text))}
    # A column of whole numbers has no decimal comma to show that its points mark thousands.
    all_dotted = decimal == "," or ("." in separators and (commas or "," not in separators))
    dotted = [name for name in grouped if all_dotted or name in commas]
    negative = notes.affected("negatives", numbers)
    steps = [
        Respelling("percentages among fractions", notes.affected("percent-as-fraction", numbers), r"\s*%", "e-2"),
        Respelling("currency and unit signs", notes.affected("units", numbers), r"m[23]$|Rs\.|[^\d.,()+−–-]", ""),
        Respelling("thousands separators", [name for name in grouped if name not in dotted], r"[,'’\s]", ""),
        Respelling("thousands separators", dotted, r"[.'’\s]", ""),
        Respelling("decimal commas", commas, ",", "."),
        Respelling(
            "negatives such as (3), 3- and −3", negative, r"^\s*[(−–]([\d.]+)\)?\s*$|^\s*([\d.]+)-\s*$", r"-\1\2"
        ),
    ]
    return [step for step in steps if step.columns]


def _missing_numbers(marks: list[str]) -> list[float]:
    plain = (re.sub(r",(?=\d{3}\b)", "", mark).replace(",", ".").strip() for mark in marks)
    return [float(text) for text in plain if re.fullmatch(r"[-+]?\d+\.?\d*([eE][-+]?\d+)?", text)]


def _label_blanks(audit: AuditRecord, notes: _Notes) -> list[str]:
    """Only what programs write: "?" and "-" are missing among numbers, but are labels among labels."""
    written = [mark for mark in notes.get("missing-marks", "examples") if any(map(str.isalpha, mark))]
    return list(dict.fromkeys([*([] if "na-kept" in notes.params else ["NA"]), *written, *audit.options.get("na", ())]))
