"""Missing data, repeated rows, and values that are not what they seem."""

import numpy as np

from reportgen.checks.base import Check, Judgement, remark
from reportgen.data.quality import find_sentinel, repeated_rows
from reportgen.data.table import Column
from reportgen.model.parallel import thread_map
from reportgen.results import Finding
from reportgen.results.facts import MissingRows, RepeatedRows, SuspectCells
from reportgen.results.measurements.data import DataQuality, SuspectCode, UnparsedCells
from reportgen.study import Access, Study
from reportgen.thresholds import Thresholds

_ROWS_LISTED = 20
_VALUES_LISTED = 3


def measure(study: Study) -> DataQuality:
    assert study.inputs
    used, summary = study.design.table, study.inputs.summary
    reasons = {column.name: column.reason.code for column in summary.columns if column.reason}
    # A counter added after the fact tells every row apart, copies included.
    repeats, expected = repeated_rows([c for name, c in used.columns.items() if reasons.get(name) != "row-counter"])
    numeric = [used.columns[name] for name, kind in study.spec.kinds.items() if kind == "numeric"]
    codes = thread_map(lambda column: _code(column, used.row_numbers), numeric, len(used))
    series = 1 if study.structure.group is None else int(study.structure.group.max()) + 1
    return DataQuality(
        rows_read=summary.rows_read,
        rows_used=summary.rows_used,
        series_starts=series if study.inputs.changes else None,
        incomplete_columns=list(dict.fromkeys(n for note in summary.rows_left_out for n in note.params["columns"])),
        emptiest_columns=[name for name, code in reasons.items() if code == "too-many-blanks"],
        unread_columns=[name for name, code in reasons.items() if code == "unread-measurement"] or None,
        repeats=len(repeats),
        repeats_by_chance=expected,
        repeated_rows=used.row_numbers[repeats[:_ROWS_LISTED]].tolist(),
        codes=[row for row in codes if row],
        unparsed=[_unparsed(column) for column in numeric if column.unparsed],
    )


def _code(column: Column, row_numbers: np.ndarray) -> SuspectCode | None:
    value = find_sentinel(column.values)
    if value is None:
        return None
    at = np.flatnonzero(column.values == value)
    rows = row_numbers[at[:_ROWS_LISTED]].tolist()
    return SuspectCode(name=column.name, text=column.label(at[0]), count=len(at), rows=rows)


def _unparsed(column: Column) -> UnparsedCells:
    rows, values = list(column.unparsed), list(dict.fromkeys(column.unparsed.values()))
    return UnparsedCells(name=column.name, count=len(rows), rows=rows[:_ROWS_LISTED], values=values[:_VALUES_LISTED])


def judge(m: DataQuality, limits: Thresholds) -> Judgement:
    findings = [
        *_suspect("codes", m.codes, [row.text for row in m.codes]),
        *_suspect("unparsed", m.unparsed, [text for row in m.unparsed for text in row.values]),
        *_unread(m),
        *_missing(m, limits),
        *_repeats(m, limits),
    ]
    yield from findings or [remark("clean")]


def _suspect(variant: str, table: list[SuspectCode] | list[UnparsedCells], values: list[str]) -> Judgement:
    if table:
        first, count = table[0], sum(row.count for row in table)
        facts = SuspectCells(values=list(dict.fromkeys(values)), count=count, rows=first.rows, row_count=first.count)
        yield Finding("suspect-values", "warning", [row.name for row in table], facts, variant)


def _unread(m: DataQuality) -> Judgement:
    if m.unread_columns:
        yield Finding("missing-data", "warning", m.unread_columns, MissingRows(), "unread")


def _missing(m: DataQuality, limits: Thresholds) -> Judgement:
    lost = max(m.rows_read - m.rows_used - (m.series_starts or 0), 0)
    facts = MissingRows(count=lost, share=lost / m.rows_read, set_aside=m.emptiest_columns)
    if lost and lost / m.rows_read >= limits.missing_share:
        yield Finding("missing-data", "warning", m.incomplete_columns, facts)
    elif lost:
        yield Finding("missing-data", "info", m.incomplete_columns, facts, "few")
    elif m.emptiest_columns:
        yield Finding("missing-data", "info", m.emptiest_columns, MissingRows(), "columns")


def _repeats(m: DataQuality, limits: Thresholds) -> Judgement:
    chance = m.repeats_by_chance
    if m.repeats > limits.duplicate_ratio * chance + limits.duplicate_errors * np.sqrt(chance):
        serious = m.repeats >= limits.duplicate_rows and (m.repeats - chance) / m.rows_used >= limits.duplicate_share
        facts = RepeatedRows(count=m.repeats, share=m.repeats / m.rows_used, rows=m.repeated_rows)
        yield Finding("duplicate-rows", "warning" if serious else "info", [], facts, "default" if serious else "few")


CHECK = Check(record=DataQuality, access=Access.PREDICTIONS, measure=measure, judge=judge, judges_remedies=False)
