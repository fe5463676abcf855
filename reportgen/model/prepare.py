"""From a table and the options to the study of one model: which columns, which rows, and why not the others."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from reportgen.data.limits import MAX_LEVELS
from reportgen.data.reading import read_table
from reportgen.data.roles import choose_predictors
from reportgen.data.table import Column, Table
from reportgen.errors import Phrase, ReportgenError
from reportgen.model.account import summarise_data, summarise_model
from reportgen.model.coding import CategoryCoding, learn_coding
from reportgen.model.design import Design
from reportgen.model.formula import parse_formula
from reportgen.model.set_aside import set_aside
from reportgen.model.study import Extras, Roles, Study
from reportgen.model.target import Target, choose_target
from reportgen.model.terms import Factor, Formula
from reportgen.results import ModelSummary, Note
from reportgen.settings import Settings

BLANK = "(blank)"
FEWEST_ROWS = 3
_ROWS_LISTED = 20
_FEWEST_EVIDENT_DATES = 10


def prepare(table: Table, settings: Settings, test: pd.DataFrame | None = None) -> tuple[Study, ModelSummary]:
    """`test` stands in for the file that the settings name."""
    forced = {table.column(name).name for name in settings.categorical}
    table = _with_categories(table, forced)
    named = {role: table.column(name).name for role in ("id", "group", "time") if (name := getattr(settings, role))}
    formula, reasons = _choose_formula(table, settings, set(named.values()), forced)

    structure = [named[role] for role in ("time", "group") if role in named]
    used, left_out = usable_rows(table, formula, structure, settings.blanks_are_levels)
    if len(used) < FEWEST_ROWS:
        emptiest = max([*formula.target.columns, *formula.predictors], key=lambda n: table.columns[n].missing.sum())
        blanks = int(table.columns[emptiest].missing.sum())
        cause = Phrase("blank-in-rows", name=emptiest, blanks=blanks, rows=len(table)) if blanks else None
        raise ReportgenError("too-few-complete-rows", fewest=FEWEST_ROWS, rows=len(used), cause=cause)
    if "time" in named:
        _require_time_order(table.columns[named["time"]])

    target = choose_target(formula.target, used, settings)
    codings = {factor: learn_coding(factor, used) for factor in formula.factors}
    for coding in codings.values():
        if isinstance(coding, CategoryCoding) and len(coding.levels) < 2:
            raise ReportgenError("one-level", name=coding.factor.name)
        if isinstance(coding, CategoryCoding) and len(coding.levels) > MAX_LEVELS:
            raise ReportgenError("too-many-levels", name=coding.factor.name, count=len(coding.levels), most=MAX_LEVELS)
    design = Design.build(formula, used, target.values(used), target.logistic, codings)
    if (design.matrix[0] == design.matrix[-1]).all() and not np.ptp(design.matrix, axis=0).any():
        raise ReportgenError("no-predictor-varies")

    extras = Extras(
        whole=table,
        summary=summarise_data(table, design, {name: role for role, name in named.items()}, reasons, left_out),
        reduced=parse_formula(settings.reduced, table, formula) if settings.reduced else None,
        test=_test_rows(test, design, target, settings, forced) if settings.test else None,
    )
    if extras.reduced:
        _require_smaller(extras.reduced, formula)
    roles = Roles(**named, evident_time=None if "time" in named else _evident_time(used))
    return Study(design, settings, roles, extras), summarise_model(design, target)


def _with_categories(table: Table, names: set[str]) -> Table:
    return replace(table, columns={n: c.as_categorical() if n in names else c for n, c in table.columns.items()})


def _choose_formula(
    table: Table, settings: Settings, structural: set[str], forced: set[str]
) -> tuple[Formula, dict[str, Note]]:
    """The formula, and the reason for each column that was set aside."""
    reasons = {table.column(name).name: Note("dropped") for name in settings.drop}
    dropped = set(reasons)
    if settings.by:
        reasons[table.column(settings.by).name] = Note("segment")
    reserved = structural | set(reasons)
    if settings.formula:
        formula = parse_formula(settings.formula, table, [n for n in table.columns if n not in reserved]).without(
            dropped
        )
    elif settings.target:
        target = table.column(settings.target).name
        if table.columns[target].missing.all():
            raise ReportgenError("target-blank", name=target)
        selection = choose_predictors(table, target, reserved, forced)
        formula, reasons = Formula.additive(Factor.of(target), selection.predictors), reasons | selection.excluded
    else:
        raise ReportgenError("no-model-given")
    if clash := dropped.intersection(formula.target.columns):
        raise ReportgenError("target-dropped", name=clash.pop())
    if not formula.terms:
        raise ReportgenError("no-predictor-left", target=formula.target.name, detail=set_aside(reasons))
    return formula, reasons


def blank_as_level(column: Column) -> Column:
    if column.kind not in ("categorical", "text") or not column.missing.any():
        return column
    levels = column.levels if BLANK in column.levels else (*column.levels, BLANK)
    return replace(column, levels=levels, values=np.where(column.missing, np.int32(levels.index(BLANK)), column.values))


def usable_rows(table: Table, formula: Formula, structure: list[str], blank_levels: bool) -> tuple[Table, list[Note]]:
    if blank_levels:
        filled = {name: blank_as_level(table.columns[name]) for name in formula.predictors}
        table = replace(table, columns=table.columns | filled)
    usable, left_out = np.ones(len(table), dtype=bool), []
    for code, names in (
        ("no-target", formula.target.columns),
        ("incomplete", formula.predictors),
        ("unplaced", structure),
    ):
        lost, costs = np.zeros_like(usable), {}
        for name in names:
            if (missing := table.columns[name].missing & usable).any():
                lost, costs[name] = lost | missing, int(missing.sum())
        if costs:
            rows = table.row_numbers[lost]
            columns = sorted(costs, key=lambda name: -costs[name])
            left_out.append(Note(code, {"count": len(rows), "rows": rows[:_ROWS_LISTED].tolist(), "columns": columns}))
            usable &= ~lost
    return table if usable.all() else table.take(np.flatnonzero(usable)), left_out


def _require_time_order(column: Column) -> None:
    """Labels sort by time only when they share one shape that leads with its largest unit, as 2024Q1 does."""
    if column.kind in ("numeric", "date"):
        return
    shapes = {re.sub(r"\d", "0", level) for level in column.levels}
    if len(shapes) > 1 or not re.fullmatch(r"[^0]*(0{4}.*|0+[^0]*)", shapes.pop() if shapes else ""):
        raise ReportgenError("time-order-unclear", name=column.name, labels=column.levels[:3])


def _evident_time(table: Table) -> str | None:
    dates = [column for column in table.columns.values() if column.kind == "date"]
    if len(dates) != 1 or dates[0].missing.mean() > 0.05 or len(np.unique(dates[0].values)) < _FEWEST_EVIDENT_DATES:
        return None
    return dates[0].name


def _require_smaller(reduced: Formula, full: Formula) -> None:
    if reduced.target != full.target:
        raise ReportgenError("reduced-other-target", target=full.target.name)
    if extra := [name for name in reduced.predictors if name not in full.predictors]:
        raise ReportgenError("reduced-extra-column", name=extra[0])
    if not (reduced.terms or reduced.intercept):
        raise ReportgenError("reduced-empty")


def _test_rows(
    frame: pd.DataFrame | None, design: Design, target: Target, settings: Settings, forced: set[str]
) -> tuple[np.ndarray, np.ndarray, int]:
    """The --test table in the design's coordinates, less the rows that are incomplete or have an unseen level."""
    formula = design.formula
    try:
        source = str(settings.test) if frame is None else frame
        whole = _with_categories(read_table(source, replace(settings, sheet=None, query=None)), forced)
        for name in (*formula.target.columns, *formula.predictors):
            whole.column(name)
        if settings.by:
            whole = _in_same_segments(whole, design.table, settings.by)
        table = usable_rows(whole, formula, [], settings.blanks_are_levels)[0]
        seen = ~np.isnan(target.values(table))
        for coding in design.codings.values():
            if isinstance(coding, CategoryCoding):
                seen &= coding.codes(table) >= 0
        table = table.take(np.flatnonzero(seen))
        if len(table) < 2:
            raise ReportgenError("test-too-few-rows")
        return design.encode(table), target.values(table), len(whole) - len(table)
    except ReportgenError as error:
        raise ReportgenError("test-table-unusable", cause=error) from None


def _in_same_segments(table: Table, like: Table, by: str) -> Table:
    own, theirs = (blank_as_level(each.column(by).as_categorical()) for each in (table, like))
    wanted = np.isin(own.levels, [theirs.levels[code] for code in np.unique(theirs.values)])
    return table.take(np.flatnonzero(wanted[own.values]))
