"""From a table and the options to the design of one model: which columns, which rows, and why not the others."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from reportgen.data.limits import MAX_LEVELS
from reportgen.data.missing_codes import read_like
from reportgen.data.reading import read_table
from reportgen.data.roles import choose_predictors
from reportgen.data.table import Table
from reportgen.errors import Phrase, ReportgenError
from reportgen.model.design import Design
from reportgen.model.differences import Changes, change_notes, named_changes, with_changes
from reportgen.model.estimator import Estimator
from reportgen.model.evident import finer_time, sorts_by_time, with_evident_structure
from reportgen.model.pooling import with_pooled_levels
from reportgen.model.response import Response
from reportgen.model.rows import blank_as_level, usable_rows
from reportgen.model.set_aside import set_aside
from reportgen.model.spec.coding import CategoryCoding, Coding, learn_coding
from reportgen.model.spec.formula import parse_formula
from reportgen.model.spec.model_spec import ModelSpec
from reportgen.model.spec.target import choose_target
from reportgen.model.spec.terms import Factor, Formula
from reportgen.model.structure import Roles
from reportgen.model.summaries import summarise_data
from reportgen.results import DataSummary, Note
from reportgen.results.data import Role
from reportgen.results.measurements.scoring import PredictionForm
from reportgen.results.private import POOLED
from reportgen.settings import Settings

FEWEST_ROWS = 3
_ROLE_OPTIONS: tuple[Role, ...] = ("id", "group", "time", "exposure", "weights")


@dataclass(frozen=True)
class TestTable:
    """The --test table, less the rows that are incomplete or have an unseen level."""

    table: Table
    response: Response
    rows_skipped: int
    rows_unseen: int = 0  # those of them that have an unseen level
    unseen_columns: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, complete: Table, rows_read: int, spec: ModelSpec, codings: list[Coding]) -> Self:
        """Of the complete rows, those that have no level new to the codings."""
        table, unseen = _with_known_levels(complete, codings, spec.blanks_are_levels)
        return cls(table, spec.target.response(table), rows_read - len(table), len(complete) - len(table), unseen)


@dataclass(frozen=True)
class Inputs:
    """What only the user's own model has: the table as read, and what to compare the model with."""

    as_read: Table
    whole: Table  # with the --categorical columns as categories, and a column for each diff()
    summary: DataSummary
    changes: Changes = field(default_factory=dict)
    reduced: Formula | None = None
    test: TestTable | None = None
    test_frame: object = None  # where the test table was given as one
    given: tuple[np.ndarray, PredictionForm] | None = None  # predictions to be judged as they are
    estimator: Estimator | None = None


def prepare(
    table: Table, settings: Settings, test: object = None, predictors: Sequence[str] | None = None
) -> tuple[Design, Roles, Inputs]:
    """`test` is a frame that stands in for the file that the settings name. With a target, `predictors` fixes them."""
    as_read, forced = table, {table.column(name).name for name in settings.categorical}
    table, roles, named = with_roles(table, settings)
    (text, changes), (reduced, _) = (named_changes(each or "", table) for each in (settings.formula, settings.reduced))
    table, exposure = with_changes(table, changes, roles), named.get("exposure")
    differenced = [name for factor in changes.values() for name in factor.columns]
    structural = {*named.values(), *changes, *differenced}
    formula, reasons = choose_formula(table, text, settings, structural, forced, predictors)
    reasons |= dict.fromkeys(differenced, Note("differenced"))
    used, left_out = complete_rows(table, formula, settings.blanks_are_levels, roles, named)
    if settings.private:
        used, lost = with_pooled_levels(used, formula)
        reasons |= dict.fromkeys(lost, Note("pooled"))
        formula = _with_terms(formula.without(set(lost)), reasons)
    roles = with_evident_structure(roles, used, formula)

    target = choose_target(formula.target, used, settings, exposure)
    codings = {factor: _usable_coding(factor, used) for factor in formula.factors}
    response = target.response(used)
    if exposure and np.ptp(response.per_exposure) <= 1e-12 * response.rate:
        raise ReportgenError("rate-constant", name=formula.target.name, exposure=exposure)
    design = Design.build(formula, target, used, response, codings, settings.blanks_are_levels)
    if not any(np.ptp(design.matrix.column(j)) for j in range(design.spec.width)):
        raise ReportgenError("no-predictor-varies")

    inputs = Inputs(
        as_read=as_read,
        whole=table,
        changes=changes,
        summary=summarise_data(
            table, design, {n: role for role, n in named.items()}, reasons, left_out, change_notes(changes, roles)
        ),
        reduced=parse_formula(reduced, table, formula) if reduced else None,
        test=_test_table(test, design, settings, changes, roles) if settings.test else None,
        test_frame=test,
    )
    if inputs.reduced:
        _require_smaller(inputs.reduced, formula)
    return design, roles, inputs


def with_roles(table: Table, settings: Settings) -> tuple[Table, Roles, dict[Role, str]]:
    """The table with the --categorical columns as categories, and the column that each option names."""
    table = with_categories(table, {table.column(name).name for name in settings.categorical})
    named = {role: table.column(name).name for role in _ROLE_OPTIONS if (name := getattr(settings, role))}
    roles = Roles(named.get("time"), named.get("group"), named.get("id"))
    if roles.time:
        if not sorts_by_time(time := table.columns[roles.time]):
            raise ReportgenError("time-order-unclear", name=time.name, labels=time.levels[:3])
        roles = roles if settings.predictions else replace(roles, finer_time=finer_time(time, table))
    return table, roles, named


def complete_rows(
    table: Table, formula: Formula, blanks_are_levels: bool, roles: Roles, named: dict[Role, str]
) -> tuple[Table, list[Note]]:
    """As `usable_rows`, but too few are refused."""
    companions = [name for role, name in named.items() if role in ("exposure", "weights")]
    if named.get("exposure") in formula.target.columns:
        raise ReportgenError("exposure-is-target", name=named["exposure"])
    if named.get("weights") in formula.target.columns:
        raise ReportgenError("weights-are-target", name=named["weights"])
    used, left_out = usable_rows(table, formula, blanks_are_levels, roles.placing, companions)
    if len(used) < FEWEST_ROWS:
        needed = [*formula.target.columns, *formula.predictors, *companions]
        emptiest = max(needed, key=lambda name: table.columns[name].missing.sum())
        blanks = int(table.columns[emptiest].missing.sum())
        cause = Phrase("blank-in-rows", name=emptiest, blanks=blanks, rows=len(table)) if blanks else None
        raise ReportgenError("too-few-complete-rows", fewest=FEWEST_ROWS, rows=len(used), cause=cause)
    return used, left_out


def _usable_coding(factor: Factor, table: Table) -> Coding:
    coding = learn_coding(factor, table)
    if isinstance(coding, CategoryCoding) and len(coding.levels) < 2:
        raise ReportgenError("one-level", name=factor.name)
    if isinstance(coding, CategoryCoding) and len(coding.levels) > MAX_LEVELS:
        raise ReportgenError("too-many-levels", name=factor.name, count=len(coding.levels), most=MAX_LEVELS)
    return coding


def with_categories(table: Table, names: set[str]) -> Table:
    return replace(table, columns={n: c.as_categorical() if n in names else c for n, c in table.columns.items()})


def choose_formula(
    table: Table,
    text: str,
    settings: Settings,
    structural: set[str],
    forced: set[str],
    fixed: Sequence[str] | None = None,
) -> tuple[Formula, dict[str, Note]]:
    """The formula, and the reason for each column that was set aside."""
    reasons = {table.column(name).name: Note("dropped") for name in settings.drop}
    dropped = set(reasons)
    if settings.by:
        reasons[table.column(settings.by).name] = Note("segment")
    reserved = structural | set(reasons)
    if text:
        formula = parse_formula(text, table, [n for n in table.columns if n not in reserved]).without(dropped)
    elif settings.target:
        target = table.column(settings.target).name
        if table.columns[target].missing.all():
            raise ReportgenError("target-blank", name=target)
        selection = choose_predictors(table, target, reserved, forced)
        selection = selection if fixed is None else selection.fixed_at([n for n in fixed if n not in reserved])
        formula, reasons = Formula.additive(Factor.of(target), selection.predictors), reasons | selection.excluded
    else:
        raise ReportgenError("no-model-given")
    if clash := dropped.intersection(formula.target.columns):
        raise ReportgenError("target-dropped", name=clash.pop())
    return _with_terms(formula, reasons), reasons


def _with_terms(formula: Formula, reasons: dict[str, Note]) -> Formula:
    if not formula.terms:
        raise ReportgenError("no-predictor-left", target=formula.target.name, detail=set_aside(reasons))
    return formula


def _require_smaller(reduced: Formula, full: Formula) -> None:
    if reduced.target != full.target:
        raise ReportgenError("reduced-other-target", target=full.target.name)
    if extra := [name for name in reduced.predictors if name not in full.predictors]:
        raise ReportgenError("reduced-extra-column", name=extra[0])
    if not (reduced.terms or reduced.intercept):
        raise ReportgenError("reduced-empty")


def _test_table(frame: object, design: Design, settings: Settings, changes: Changes, roles: Roles) -> TestTable:
    spec = design.spec
    try:
        whole = read_table(str(settings.test) if frame is None else frame, replace(settings, sheet=None, query=None))
        whole = read_like(whole, design.table)
        if settings.by:
            whole = in_same_segments(whole, design.table, settings.by)
        complete = with_outcomes(with_changes(whole, changes, roles), spec)
        test = TestTable.of(complete, len(whole), spec, list(spec.codings.values()))
        spec.encode(test.table)  # so that a value the formula can't take is refused here, with its cause
        return test
    except ReportgenError as error:
        raise ReportgenError("test-table-unusable", cause=error) from None


def _with_known_levels(table: Table, codings: list[Coding], blanks_are_levels: bool) -> tuple[Table, list[str]]:
    """A test table's rows that have no level new to the codings, and the columns in which the others have one."""
    categories = {coding.factor.columns[0]: coding for coding in codings if isinstance(coding, CategoryCoding)}
    filled = {name: blank_as_level(table.columns[name]) for name in categories if blanks_are_levels}
    is_new = {name: c.codes(replace(table, columns=table.columns | filled)) < 0 for name, c in categories.items()}
    known = table.take(np.flatnonzero(~np.any([np.zeros(len(table), dtype=bool), *is_new.values()], axis=0)))
    if len(known) < 2:
        raise ReportgenError("test-too-few-rows")
    return known, [name for name, marks in is_new.items() if marks.any()]


def with_outcomes(table: Table, spec: ModelSpec) -> Table:
    """The complete rows, read as the model's own were."""
    for name in spec.formula.target.columns:
        table.column(name)
    table = usable_rows(
        spec.read_alike(table), spec.formula, spec.blanks_are_levels, companions=spec.target.companions
    )[0]
    return table.take(np.flatnonzero(~np.isnan(spec.target.values(table))))


def in_same_segments(table: Table, like: Table, by: str) -> Table:
    own, theirs = (blank_as_level(each.column(by).as_categorical()) for each in (table, like))
    segments = [level if level in theirs.levels else POOLED for level in own.levels]
    wanted = np.isin(segments, [theirs.levels[code] for code in np.unique(theirs.values)])
    return table.take(np.flatnonzero(wanted[own.values]))
