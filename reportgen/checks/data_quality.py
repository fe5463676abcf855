"""Missing data, repeated rows, and values that are not what they seem."""

import numpy as np

from reportgen.checks.base import Judgement, remark
from reportgen.data.quality import find_sentinel, repeated_rows
from reportgen.data.table import Column
from reportgen.model.parallel import thread_map
from reportgen.model.study import Study
from reportgen.results import CheckResult, Finding, Row
from reportgen.settings import Thresholds

_ROWS_LISTED = 20


def measure(study: Study) -> CheckResult:
    used, summary, formula = study.design.table, study.extras.summary, study.design.formula
    assert summary is not None
    reasons = {column.name: column.reason.code for column in summary.columns if column.reason}
    # A counter added after the fact tells every row apart, copies included.
    repeats, expected = repeated_rows([c for name, c in used.columns.items() if reasons.get(name) != "row-counter"])
    modelled = [used.columns[name] for name in (*formula.target.columns, *formula.predictors)]
    numeric = [column for column in modelled if column.kind == "numeric"]
    codes = thread_map(lambda column: _code(column, used.row_numbers), numeric, len(used))
    unparsed = [
        {"name": c.name, "count": len(c.unparsed), "rows": list(c.unparsed)[:_ROWS_LISTED]}
        | {"values": list(dict.fromkeys(c.unparsed.values()))[:3]}
        for c in numeric
        if c.unparsed
    ]
    metrics = {
        "rows_read": summary.rows_read,
        "rows_used": summary.rows_used,
        "incomplete_columns": list(dict.fromkeys(n for note in summary.rows_left_out for n in note.params["columns"])),
        "emptiest_columns": [name for name, code in reasons.items() if code == "too-many-blanks"],
        "repeats": len(repeats),
        "repeats_by_chance": expected,
        "repeated_rows": used.row_numbers[repeats[:_ROWS_LISTED]],
    }
    return CheckResult(metrics=metrics, tables={"codes": [row for row in codes if row], "unparsed": unparsed})


def _code(column: Column, row_numbers: np.ndarray) -> Row | None:
    value = find_sentinel(column.values)
    if value is None:
        return None
    at = np.flatnonzero(column.values == value)
    return {"name": column.name, "text": column.label(at[0]), "count": len(at), "rows": row_numbers[at[:_ROWS_LISTED]]}


def judge(result: CheckResult, limits: Thresholds) -> Judgement:
    findings = [*_suspect(result), *_missing(result.metrics, limits), *_repeats(result.metrics, limits)]
    yield from findings
    if not findings:
        yield remark("clean")


def _suspect(result: CheckResult) -> Judgement:
    for variant in ("codes", "unparsed"):
        if table := result.tables[variant]:
            spellings = [text for row in table for text in row.get("values") or [row["text"]]]
            params = {"values": list(dict.fromkeys(spellings)), "count": sum(row["count"] for row in table)}
            params |= {"rows": table[0]["rows"], "row_count": table[0]["count"]}
            yield Finding("suspect-values", "warning", [row["name"] for row in table], params, variant)


def _missing(metrics: Row, limits: Thresholds) -> Judgement:
    lost, emptiest = metrics["rows_read"] - metrics["rows_used"], metrics["emptiest_columns"]
    share = lost / metrics["rows_read"]
    if lost:
        serious = share >= limits.missing_share
        params = {"count": lost, "share": share, "set_aside": emptiest}
        variant = "default" if serious else "few"
        yield Finding("missing-data", "warning" if serious else "info", metrics["incomplete_columns"], params, variant)
    elif emptiest:
        yield Finding("missing-data", "info", emptiest, variant="columns")


def _repeats(metrics: Row, limits: Thresholds) -> Judgement:
    repeats, chance = metrics["repeats"], metrics["repeats_by_chance"]
    if repeats > 3 * chance + 4 * np.sqrt(chance):
        share = repeats / metrics["rows_used"]
        serious = repeats > 2 and (repeats - chance) / metrics["rows_used"] >= limits.duplicate_share
        params = {"count": repeats, "share": share, "rows": metrics["repeated_rows"]}
        yield Finding("duplicate-rows", "warning" if serious else "info", [], params, "default" if serious else "few")
