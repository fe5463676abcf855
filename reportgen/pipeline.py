"""From a table to the record of its audit: the stages, in order."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

import numpy as np
import pandas as pd
import scipy

from reportgen.advice.diagnosis import Listener, diagnose
from reportgen.advice.mending import mend
from reportgen.advice.remedies import try_remedies
from reportgen.advice.review import advised
from reportgen.advice.verdicts import give_verdicts
from reportgen.checks.base import guarded
from reportgen.data.table import Table
from reportgen.global_state import quiet_libraries, single_threaded_blas
from reportgen.model.design import Design
from reportgen.model.estimator import UserModel
from reportgen.model.pooling import require_enough_rows
from reportgen.model.prepare import Inputs, prepare
from reportgen.model.prepare_outside import prepare_estimator, prepare_predictions
from reportgen.model.spec.stored import summarise_spec
from reportgen.model.structure import Roles
from reportgen.results import SCHEMA_VERSION, AuditRecord, CheckResult, Finding, ModelSummary, measured
from reportgen.results.measurements.advice import Mending
from reportgen.results.private.withholding import withheld
from reportgen.results.storage import as_plain
from reportgen.settings import Settings
from reportgen.study import Study
from reportgen.version import __version__

Observer = Callable[[str, CheckResult, ModelSummary], None]


def examine(
    table: Table,
    settings: Settings,
    observer: Observer | None = None,
    test: object = None,
    user_model: UserModel | None = None,
    predictors: Sequence[str] | None = None,
) -> AuditRecord:
    """`observer` hears of each check as it ends. `test` is the test table, where it was given as a frame."""
    # Degenerate data divides by zero on purpose; the checks turn what results into words. The work is shared out in
    # whole blocks and folds, which BLAS's own threads would only contend with.
    with quiet_libraries(), np.errstate(all="ignore"), single_threaded_blas():
        design, roles, inputs = _prepared(table, settings, test, user_model, predictors)
        if settings.private:
            require_enough_rows(design)
        study = Study(design, settings, roles, inputs, inputs.estimator)
        model = _described(study, user_model)
        checks, findings = _review(study, lambda name, result: observer(name, result, model) if observer else None)
        fitted = study.model.summary() if checks["fit"].status == "ran" else model
    verdicts, causes = give_verdicts(findings, checks, settings.thresholds)
    record = AuditRecord(
        schema_version=SCHEMA_VERSION,
        created=datetime.now().astimezone().isoformat(timespec="seconds"),
        versions=_versions(),
        options=as_plain(settings.changed()),
        thresholds=settings.thresholds,
        data=as_plain(inputs.summary),
        model=fitted,
        verdicts=verdicts,
        verdict_causes=causes,
        findings=findings,
        checks=checks,
        next_step=mending.next_step if (mending := measured(checks, Mending)) else None,
    )
    return withheld(record) if settings.private else record


def _prepared(
    table: Table, settings: Settings, test: object, user_model: UserModel | None, predictors: Sequence[str] | None
) -> tuple[Design, Roles, Inputs]:
    if user_model:
        settings.require_without_coefficients("model=")
        return prepare_estimator(table, settings, user_model, test)
    return prepare_predictions(table, settings) if settings.predictions else prepare(table, settings, test, predictors)


def _described(study: Study, user_model: UserModel | None) -> ModelSummary:
    model = summarise_spec(study.spec)
    if user_model and study.estimator:
        return replace(model, estimator=user_model.name, predictors=list(study.estimator.labels), spec=None)
    return replace(model, predictions=model.predictors[0], spec=None) if study.settings.predictions else model


def _review(study: Study, listener: Listener) -> tuple[dict[str, CheckResult], list[Finding]]:
    """The battery, and then the advice that rests on it."""
    diagnosis = diagnose(study, listener)
    checks = dict(diagnosis.checks)
    for name, advise in (("remedies", try_remedies), ("mending", mend)):
        checks[name] = guarded(partial(advise, diagnosis)).result
        listener(name, checks[name])
    return checks, advised(diagnosis.findings, checks)


def _versions() -> dict[str, str]:
    import platform

    import sklearn
    import statsmodels

    libraries = {"NumPy": np, "SciPy": scipy, "pandas": pd, "statsmodels": statsmodels, "scikit-learn": sklearn}
    return {"reportgen": __version__, "Python": platform.python_version()} | {
        name: library.__version__ for name, library in libraries.items()
    }
