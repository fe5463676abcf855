"""A fitted statsmodels result as a table and the options that fit the same model to it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from reportgen.data.reading import read_table
from reportgen.data.table import Table, tidy_text
from reportgen.errors import ReportgenError
from reportgen.global_state import single_threaded_blas
from reportgen.model.prepare import prepare
from reportgen.model.spec.terms import quoted
from reportgen.results import Note
from reportgen.settings import Settings
from reportgen.study import Study

_FAMILY_OF_MODEL = {"OLS": "linear", "WLS": "linear", "Logit": "logistic", "Poisson": "poisson"}
_FAMILY_OF_GLM = {("Gaussian", "identity"): "linear", ("Binomial", "logit"): "logistic", ("Poisson", "log"): "poisson"}
_ERRORS = {"nonrobust": "classic", "cluster": "cluster", "hac": "hac"} | {f"hc{k}": "hc3" for k in range(4)}
# Of a coefficient's standard error. statsmodels stops iterating far closer than this.
_SAME_COEFFICIENT = 1e-3
_SAME_ERROR = 0.01


@dataclass(frozen=True)
class Translation:
    table: Table
    options: dict[str, Any]
    lost_formula: bool = False  # it has one, but the design's columns had to be taken instead


def is_result(source: object) -> bool:
    return type(source).__module__.startswith("statsmodels.")


def translate(result: Any) -> Translation:
    """By its formula where reportgen reads that as statsmodels did, and otherwise by the columns of its design."""
    if not (hasattr(result, "params") and hasattr(result, "model")):
        raise ReportgenError("result-not-fitted", kind=type(result).__name__)
    family = _family(result.model)
    if result.model.exog is None:
        raise ReportgenError("result-without-data")
    refusal = None
    for frame, formula in _readings(result.model):
        frame, options = _with_structure(frame, result)
        options |= {"formula": formula, "family": family}
        try:
            has_another = getattr(result.model, "formula", formula) != formula
            return replace(_verified(frame, options, result), lost_formula=has_another)
        except ReportgenError as error:
            refusal = error
    assert refusal
    raise refusal


def _family(model: Any) -> str:
    kind = type(model).__name__
    if kind == "GLM":
        distribution, link = type(model.family).__name__, type(model.family.link).__name__.lower()
        family, kind = _FAMILY_OF_GLM.get((distribution, link)), f"GLM ({distribution}, {link})"
    else:
        family = _FAMILY_OF_MODEL.get(kind)
    if family is None:
        raise ReportgenError("result-other-model", kind=kind)
    return family


def _weights(model: Any) -> np.ndarray | None:
    """Precision weights, unless they are all equal. Any other kind is refused."""
    for name in ("freq_weights", "n_trials"):
        if (np.asarray(getattr(model, name, 1)) != 1).any():
            raise ReportgenError("result-weighted", name=name)
    # A GLM keeps its working weights under `weights`.
    name = "weights" if type(model).__name__ == "WLS" else "var_weights"
    if not np.ptp(values := np.asarray(getattr(model, name, 1), dtype=float)):
        return None
    if _family(model) != "linear":
        raise ReportgenError("result-weighted", name=name)
    return values


def _readings(model: Any) -> Iterator[tuple[pd.DataFrame, str]]:
    rows = _rows_used(model)
    if rows is not None and isinstance(model.formula, str):
        yield rows, model.formula
    yield _design_frame(model)


def _rows_used(model: Any) -> pd.DataFrame | None:
    """The frame that a formula was fitted to, whole where only blanks kept rows out."""
    frame = getattr(model.data, "frame", None)
    if not (hasattr(model, "formula") and isinstance(frame, pd.DataFrame)):
        return None
    dropped = getattr(model.data, "missing_row_idx", None) or []
    rows = frame.iloc[np.delete(np.arange(len(frame)), dropped)] if len(frame) > len(model.endog) else frame
    if len(rows) != len(model.endog):
        return None
    return rows if _has_own_arrays(model) else frame


def _has_own_arrays(model: Any) -> bool:
    return bool(_offsets(model)) or _weights(model) is not None


def _offsets(model: Any) -> list[np.ndarray]:
    """An exposure is kept as its log."""
    return [np.asarray(each) for name in ("offset", "exposure") if (each := getattr(model, name, None)) is not None]


def _design_frame(model: Any) -> tuple[pd.DataFrame, str]:
    target = tidy_text(str(model.endog_names if isinstance(model.endog_names, str) else model.endog_names[0]))
    names = [tidy_text(str(name)) for name in model.exog_names]
    if len({target, *names}) <= len(names):
        target, names = "y", [f"x{k}" for k in range(len(names))]
    x = np.asarray(model.exog, dtype=float)
    ones = np.flatnonzero((x == 1).all(axis=0))[:1]
    columns = {name: x[:, j] for j, name in enumerate(names) if j not in ones}
    frame = pd.DataFrame({target: np.asarray(model.endog, dtype=float)} | columns, index=model.data.row_labels)
    frame.index = frame.index.set_names([None] * frame.index.nlevels)
    return frame, f"{quoted(target)} ~ {' + '.join(map(quoted, columns))}{'' if ones.size else ' + 0'}"


def _with_structure(frame: pd.DataFrame, result: Any) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The exposure, weights, groups and order that the result holds as arrays, as columns."""
    model, options = result.model, dict[str, Any]()
    errors = _ERRORS.get(str(getattr(result, "cov_type", "nonrobust")).lower(), "classic")
    errors = "hc3" if errors == "classic" and _is_quasi(result) else errors
    arrays: dict[str, np.ndarray] = {}
    if (weights := _weights(model)) is not None:
        arrays["weights"] = weights
    if offsets := _offsets(model):
        if _family(model) != "poisson":
            raise ReportgenError("result-offset")
        arrays["exposure"] = np.exp(np.sum(np.broadcast_arrays(np.zeros(len(frame)), *offsets), axis=0))
    if errors == "hac":
        arrays["time"] = np.arange(len(frame))
    if errors == "cluster":
        groups = np.asarray(result.cov_kwds["groups"])
        errors = errors if groups.shape == (len(model.endog),) else "classic"
        if errors == "cluster":
            arrays["group"] = groups if len(groups) == len(frame) else _spread(groups, model, len(frame))
    for option, values in arrays.items():
        name = next((str(c) for c in frame if _holds(frame[c], values, option in ("exposure", "weights"))), None)
        if name is None:
            name = next(each for k in range(len(frame.columns) + 1) if (each := option + "_" * k) not in frame)
            frame = frame.assign(**{name: values})
        options[option] = name
    return frame, options | ({} if errors == "classic" else {"errors": errors})


def _is_quasi(result: Any) -> bool:
    """Its errors were widened by a dispersion, for which robust ones are the nearest that reportgen has."""
    return _family(result.model) != "linear" and getattr(result, "scale", 1) != 1


def _spread(values: np.ndarray, model: Any, rows: int) -> np.ndarray:
    """Over all the frame's rows, with a blank in those that were dropped."""
    spread = np.full(rows, None, dtype=object)
    spread[np.delete(np.arange(rows), model.data.missing_row_idx)] = values
    return spread


def _holds(column: pd.Series, values: np.ndarray, roughly: bool) -> bool:
    if roughly:
        return column.dtype.kind in "if" and bool(
            np.allclose(column.to_numpy(float, na_value=np.nan), values, rtol=1e-12, atol=0)
        )
    return bool(column.dtype.kind != "f" and np.array_equal(column.to_numpy(object), values.astype(object)))


def _verified(frame: pd.DataFrame, options: dict[str, Any], result: Any) -> Translation:
    table = read_table(frame, Settings.parse(options))
    study = _study(table, options)
    if (other := study.spec.target.other_level) and np.array_equal(study.design.y, 1 - np.asarray(result.model.endog)):
        options = options | {"positive": other}
        study = _study(table, options)
    order = _matching_columns(study, result)
    theirs, own = np.asarray(result.params, dtype=float)[order], study.fit.estimates
    if aliased := [name for j, name in enumerate(study.spec.names) if j not in study.fit.kept]:
        raise ReportgenError("result-aliased", names=aliased)
    se = np.nan_to_num(study.inference.se)
    if (differing := np.flatnonzero(~(np.abs(own - theirs) <= _SAME_COEFFICIENT * se + 1e-7 * np.abs(own)))).size:
        j = differing[-1]
        raise ReportgenError("result-differs", name=study.spec.names[j], theirs=theirs[j], own=own[j])
    same_errors = np.allclose(se, np.asarray(getattr(result, "bse", se))[order], rtol=_SAME_ERROR, atol=0)
    kind = f"scale={result.scale:.3g}" if _is_quasi(result) else str(getattr(result, "cov_type", ""))
    notes = [] if same_errors or study.fit.perfect else [Note("other-errors", {"kind": kind})]
    source = replace(table.source, name="statsmodels", format="result")
    return Translation(replace(table, source=source, notes=(*table.notes, *notes)), options)


def _study(table: Table, options: dict[str, Any]) -> Study:
    settings = Settings.parse(options)
    with np.errstate(all="ignore"), single_threaded_blas():
        design, roles, inputs = prepare(table, settings)
        study = Study(design, settings, roles, inputs)
        study.inference.se  # noqa: B018, so that the fit is made under these settings
    return study


def _matching_columns(study: Study, result: Any) -> list[int]:
    """For each of reportgen's columns, the result's own with the same values. The two order their terms differently."""
    x, spec = np.asarray(result.model.exog, dtype=float), study.spec
    same_shape = x.shape == (len(study.design), spec.width)
    if not (same_shape and np.allclose(study.design.y, result.model.endog, rtol=1e-9, atol=0)):
        raise ReportgenError("result-other-design")
    probe = np.random.default_rng(0).normal(size=len(x))
    own, sizes = study.design.matrix.cross(probe) * spec.scale + spec.centre * probe.sum(), np.abs(probe) @ np.abs(x)
    gaps, order = np.abs(own[:, None] - probe @ x) / np.maximum(sizes, 1e-300), list[int]()
    for row in gaps:
        row[order] = np.inf
        order.append(int(row.argmin()))
        if row.min() > 1e-9:
            raise ReportgenError("result-other-design")
    return order
