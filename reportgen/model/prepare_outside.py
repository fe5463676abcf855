"""The design for a model that reportgen does not fit: a column of its predictions, or the user's estimator."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from reportgen.data.frames import as_pandas, is_frame
from reportgen.data.reading import read_table
from reportgen.data.roles import choose_predictors
from reportgen.data.table import Column, Table
from reportgen.errors import ReportgenError, first_few
from reportgen.model.design import Design
from reportgen.model.estimator import Estimator, UserModel
from reportgen.model.evident import first_period, with_evident_structure
from reportgen.model.pooling import with_pooled_levels
from reportgen.model.prepare import (
    Inputs,
    TestTable,
    choose_formula,
    complete_rows,
    in_same_segments,
    with_roles,
)
from reportgen.model.rows import blank_as_level, usable_rows
from reportgen.model.spec.coding import Coding, NumericCoding, learn_coding
from reportgen.model.spec.target import Target, choose_target
from reportgen.model.spec.terms import Factor, Formula
from reportgen.model.structure import Roles
from reportgen.model.summaries import summarise_data
from reportgen.results import Note
from reportgen.results.data import Role
from reportgen.results.measurements.scoring import PredictionForm
from reportgen.settings import Settings

_SHARE_IN_RANGE = 0.95  # a few stray cells must not turn chances into a mere ranking
_NUMBERS_AFTER_ALL = ("code", "row-counter", "identifier", "too-many-blanks")
_SEGMENTS_AFTER_ALL = ("code", "many-levels", "too-many-blanks", "constant-in-used-rows")


def prepare_predictions(table: Table, settings: Settings) -> tuple[Design, Roles, Inputs]:
    """The design's one column holds the predictions."""
    as_read, (table, roles, named) = table, with_roles(table, settings)
    target_name, name = table.column(str(settings.target)).name, table.column(str(settings.predictions)).name
    if name == target_name:
        raise ReportgenError("predictions-are-target", name=name)
    formula, exposure = Formula.additive(Factor.of(target_name), [name]), named.get("exposure")
    used, left_out = complete_rows(table, formula, False, roles, named)
    target = choose_target(formula.target, used, settings, exposure)
    values, form = _as_predictions(used, name, target)

    reasons = {table.column(each).name: Note("dropped") for each in settings.drop}
    reserved = {name, *reasons, *(column for role, column in named.items() if role != "group")}
    time = roles.time or first_period(used, {target_name, *reserved})
    forced = {table.column(each).name for each in (*settings.categorical, settings.by, roles.group) if each}
    chosen = choose_predictors(used, target_name, reserved | {time or name}, forced)
    segments = [*chosen.predictors, *(n for n, reason in chosen.excluded.items() if reason.code in _SEGMENTS_AFTER_ALL)]
    codes = [n for n in segments if n in forced or (n in chosen.excluded and chosen.excluded[n].code == "code")]
    roles = replace(roles, evident_time=None if roles.time else time, segments=tuple(segments), codes=tuple(codes))

    numeric = replace(used, columns=used.columns | {name: Column(name, "numeric", values)})
    design = Design.build(formula, target, numeric, target.response(used), {}, blanks_are_levels=False)
    named_roles: dict[str, Role] = dict.fromkeys(segments, "segment")
    named_roles |= {column: role for role, column in named.items()}
    named_roles |= {time: "time"} if time else {}
    summary = summarise_data(table, design, named_roles, reasons | chosen.excluded, left_out, [], {name: "predictions"})
    return design, roles, Inputs(as_read, table, summary, given=(values, form))


def _as_predictions(table: Table, name: str, target: Target) -> tuple[np.ndarray, PredictionForm]:
    column = table.columns[name]
    if target.family.two_outcomes and len(np.unique(column.values[:1000])) <= 2 and column.kind != "date":
        calls = replace(target, factor=Factor.of(name)).values(table)
        if not np.isnan(calls).any():
            return calls, "calls"
    if column.kind != "numeric":
        shown = first_few([column.label(k) for k in np.unique(column.values, return_index=True)[1][:4]], 3)
        raise ReportgenError("predictions-not-numbers", name=name, labels=shown)
    values = column.values
    if not target.family.two_outcomes:
        if target.family.takes_exposure and (negative := np.flatnonzero(values < 0)).size:
            raise ReportgenError("predicted-count-negative", name=name, row=table.row_numbers.item(negative[0]))
        return values, "numbers"
    if np.isin(values, (0, 1)).all():
        return values, "calls"
    return values, "chances" if np.mean((values >= 0) & (values <= 1)) >= _SHARE_IN_RANGE else "ranks"


def user_model(estimator: Any, source: object, table: Table) -> UserModel:
    """`table` was read from `source`."""
    if not is_frame(source):
        return UserModel(estimator)
    frame = as_pandas(source)
    names = list(table.columns)[len(table.columns) - frame.shape[1] :]  # after those of its index
    return UserModel(estimator, frame, pd.Index(table.row_numbers), dict(zip(names, frame.columns, strict=True)))


def prepare_estimator(
    table: Table, settings: Settings, model: UserModel, test: object = None
) -> tuple[Design, Roles, Inputs]:
    """The design is that of the plain regression on the estimator's columns, which is its rival."""
    as_read, (table, roles, named) = table, with_roles(table, settings)
    forced = {table.column(name).name for name in settings.categorical}
    plain, reasons = choose_formula(table, settings.formula or "", settings, set(named.values()), forced)
    if any(len(term.factors) > 1 for term in plain.terms) or any(f.form != "plain" for f in plain.factors):
        raise ReportgenError("estimator-formula-not-plain")
    if forced and model.takes_own_columns:
        raise ReportgenError("estimator-categorical")
    given = _columns_given(model, table, plain, reasons, settings)
    needed = [name for name in given if not (model.takes_blanks or table.columns[name].levels)]
    used, left_out = complete_rows(table, Formula.additive(plain.target, needed), True, roles, named)
    roles = with_evident_structure(roles, used, plain)
    family = settings.family or ("logistic" if model.is_classifier else "linear")
    if model.is_classifier != (family == "logistic") or (model.is_classifier and not _has_two_values(used, plain)):
        raise ReportgenError("estimator-family", estimator=model.name, name=plain.target.name)
    target = choose_target(plain.target, used, replace(settings, family=family), None)

    estimator = _on_rows(model, used, given, target, settings)
    if model.picks_columns and len(ignored := estimator.ignored()) < len(given):
        reasons |= dict.fromkeys(ignored, Note("not-in-estimator"))
        given = [name for name in given if name not in ignored]
    # The estimator is the user's own, and none of its levels is shown. The rival's are.
    shown, lost = with_pooled_levels(used, plain) if settings.private else (used, [])
    design = _rival_design(shown, [name for name in given if name not in lost], plain, reasons, target)
    test_table, test_x = (
        _test_rows(test, model, design, used, estimator, given, settings) if settings.test else (None, None)
    )
    estimator = replace(estimator, labels={name: estimator.labels[name] for name in given}, test_x=test_x)

    reasons |= {n: Note("not-in-estimator") for n in plain.predictors if n not in given}
    notes = [Note("platt")] if model.lacks_chances else []
    notes += [Note("one-hot", {"columns": labels})] if (labels := _labels_to_encode(model, used, given)) else []
    named_roles = {column: role for role, column in named.items()}
    summary = summarise_data(table, design, named_roles, reasons, left_out, notes, dict.fromkeys(given, "predictor"))
    return design, roles, Inputs(as_read, table, summary, test=test_table, estimator=estimator)


def _has_two_values(table: Table, formula: Formula) -> bool:
    return formula.target.form != "plain" or len(np.unique(table.columns[formula.target.name].values)) <= 2


def _columns_given(
    model: UserModel, table: Table, plain: Formula, reasons: dict[str, Note], settings: Settings
) -> list[str]:
    """Those that it was fitted to before; or for a Pipeline every column that no option takes."""
    if settings.formula:
        return plain.predictors
    dropped = {name for name, reason in reasons.items() if reason.code == "dropped"}
    if (known := getattr(model.estimator, "feature_names_in_", None)) is not None:
        names = [name for each in known if (name := table.column(str(each)).name) not in dropped]
        if plain.target.name in names:
            raise ReportgenError("target-among-predictors", name=plain.target.name)
        return names
    if model.picks_columns:
        return [n for n in model.labels or table.columns if n not in dropped and n not in plain.target.columns]
    gappy = {name for name, reason in reasons.items() if reason.code == "too-many-blanks" and model.takes_blanks}
    return [name for name in table.columns if name in gappy or name in plain.predictors]


def _labels_to_encode(model: UserModel, table: Table, names: list[str]) -> list[str]:
    return [] if model.takes_own_columns else [name for name in names if table.columns[name].levels]


def _frame_of(model: UserModel, table: Table, names: list[str], settings: Settings) -> pd.DataFrame:
    """The user's own columns for an estimator that prepares its input, and otherwise the columns as they were read."""
    labels = model.labels or {}
    if not (model.takes_own_columns and set(names) <= labels.keys()) or model.frame is None or model.row_names is None:
        return pd.DataFrame({name: _cells(table.column(name)) for name in names})
    frame = model.frame.iloc[model.row_names.get_indexer(table.row_numbers)][[labels[name] for name in names]]
    return frame.mask(np.column_stack([table.columns[name].missing for name in names])) if settings.na else frame


def _cells(column: Column) -> np.ndarray:
    return np.array([*column.levels, np.nan], dtype=object)[column.values] if column.levels else column.values


def _on_rows(model: UserModel, table: Table, names: list[str], target: Target, settings: Settings) -> Estimator:
    x, y, event = _frame_of(model, table, names, settings), target.values(table), None
    if model.is_classifier:
        # Parameters such as class_weight name the user's own labels.
        name, is_event = target.factor.name, y == 1
        if model.frame is not None and model.row_names is not None and name in (model.labels or {}):
            own = model.frame[(model.labels or {})[name]].iloc[model.row_names.get_indexer(table.row_numbers)]
            pair = np.array([own.iloc[is_event.argmin()], own.iloc[is_event.argmax()]])
        else:
            is_text = target.factor.form == "plain" and table.columns[name].levels
            pair = np.array([target.other_level, target.event] if is_text else [0, 1])
        pair = np.array([0, 1]) if pair.dtype.kind == "f" and (pair % 1).any() else pair
        y, event = pair[is_event.astype(int)], pair[1].item() if pair.dtype != object else pair[1]
    prototype = model.prototype(settings.seed, _labels_to_encode(model, table, names))
    return Estimator(prototype, x, y, event, dict(zip(names, x.columns, strict=True)))


def _rival_design(table: Table, given: list[str], plain: Formula, reasons: dict[str, Note], target: Target) -> Design:
    """Of the columns that a regression can take. A blank number counts as the median."""

    def is_usable(name: str) -> bool:
        column, code = table.columns[name], reasons[name].code if name in reasons else None
        varies = len(np.unique(column.values[~column.missing])) > 1
        return varies and (name in plain.predictors or (column.kind == "numeric" and code in _NUMBERS_AFTER_ALL))

    formula = Formula.additive(plain.target, list(filter(is_usable, given)))
    if not formula.terms:
        raise ReportgenError("no-predictor-varies")
    categories = Formula.additive(plain.target, [name for name in formula.predictors if table.columns[name].levels])
    table = usable_rows(table, categories, blanks_are_levels=True)[0]
    codings: dict[Factor, Coding] = {
        factor: learn_coding(factor, table)
        if factor.name in categories.predictors
        else NumericCoding(factor, blank=NumericCoding(factor).median(table))
        for factor in formula.factors
    }
    return Design.build(formula, target, table, target.response(table), codings, blanks_are_levels=True)


def _test_rows(
    frame: object,
    model: UserModel,
    design: Design,
    fitted: Table,
    estimator: Estimator,
    used: list[str],
    settings: Settings,
) -> tuple[TestTable, pd.DataFrame]:
    """`used` are the columns that bear on the estimator's predictions. The test table may lack any other."""
    spec = design.spec
    try:
        source = str(settings.test) if frame is None else frame
        whole = read_table(source, replace(settings, sheet=None, query=None))
        theirs = user_model(model.estimator, source, whole)
        whole = in_same_segments(whole, design.table, settings.by) if settings.by else whole
        columns = {name: whole.column(name) for name in (*spec.formula.target.columns, *used)}
        labels = {name: columns[name].as_categorical() for name in used if design.table.columns[name].levels}
        whole = replace(whole, columns=whole.columns | labels)
        needed = Formula.additive(
            spec.formula.target, [] if model.takes_blanks else [n for n in used if n not in labels]
        )
        complete = usable_rows(whole, needed, blanks_are_levels=False)[0]
        complete = complete.take(np.flatnonzero(~np.isnan(spec.target.values(complete))))
        # A Pipeline has its own rule for a new level. The columns of 0 and 1 that reportgen makes have none.
        names = [name for name in _labels_to_encode(model, fitted, used) if name in spec.kinds]
        fitted = replace(fitted, columns={name: blank_as_level(fitted.columns[name]) for name in names})
        encoded = [learn_coding(Factor.of(name), fitted) for name in names]
        test = TestTable.of(complete, len(whole), spec, encoded)
        x = _frame_of(theirs, test.table, used, settings).set_axis([estimator.labels[name] for name in used], axis=1)
        unused = estimator.x.drop(columns=x.columns).iloc[np.zeros(len(x), dtype=int)]
        x = pd.concat([each.reset_index(drop=True) for each in (x, unused)], axis=1)[estimator.x.columns].set_axis(
            x.index
        )
        estimator.whole(x)  # so that what it can't take is refused here
        return test, x
    except ReportgenError as error:
        raise ReportgenError("test-table-unusable", cause=error) from None
