"""From a table to the record of its audit."""

from collections.abc import Callable
from datetime import datetime

import numpy as np
import pandas as pd
import scipy

from reportgen.advice.review import review
from reportgen.advice.verdicts import give_verdicts
from reportgen.data.table import Table
from reportgen.global_state import quiet_libraries, single_threaded_blas
from reportgen.model.prepare import prepare
from reportgen.results import SCHEMA_VERSION, AuditRecord, CheckResult, ModelSummary
from reportgen.results.plain import as_plain
from reportgen.settings import Settings
from reportgen.version import __version__

Observer = Callable[[str, CheckResult, ModelSummary], None]


def examine(
    table: Table, settings: Settings, observer: Observer | None = None, test: pd.DataFrame | None = None
) -> AuditRecord:
    """`observer` hears of each check as it ends."""
    # Degenerate data divides by zero on purpose; the checks turn what results into words. The work is shared out in
    # whole blocks and folds, which BLAS's own threads would only contend with.
    with quiet_libraries(), np.errstate(all="ignore"), single_threaded_blas():
        study, model = prepare(table, settings, test)
        checks, findings = review(study, lambda name, result: observer(name, result, model) if observer else None)
    verdicts, causes = give_verdicts(findings, checks)
    assert study.extras.summary is not None
    return AuditRecord(
        schema_version=SCHEMA_VERSION,
        created=datetime.now().astimezone().isoformat(timespec="seconds"),
        versions=_versions(),
        options=as_plain(settings.changed()),
        data=as_plain(study.extras.summary),
        model=model,
        verdicts=verdicts,
        verdict_causes=causes,
        findings=findings,
        checks=checks,
    )


def _versions() -> dict[str, str]:
    import platform

    import sklearn
    import statsmodels

    libraries = {"NumPy": np, "SciPy": scipy, "pandas": pd, "statsmodels": statsmodels, "scikit-learn": sklearn}
    return {"reportgen": __version__, "Python": platform.python_version()} | {
        name: library.__version__ for name, library in libraries.items()
    }
