"""How honest the chances of two outcomes are, on the rows that the scoring check judges.

Calibration compares predicted and observed rates in ten groups, as Hosmer and Lemeshow (1980) do.
"""

from dataclasses import replace

import numpy as np
from scipy import special

from reportgen.checks import needs
from reportgen.checks.base import Check, Judgement, NotApplicable, remark
from reportgen.checks.support import unseen
from reportgen.checks.support.layers import layer
from reportgen.checks.support.score_charts import roc_panel
from reportgen.model.solvers.significance import chi_squared_test
from reportgen.results import Chart, Finding, Panel, Severity
from reportgen.results.facts import WorstGroup
from reportgen.results.measurements.prediction import Classification
from reportgen.scoring.calibration import calibration_groups, confusion
from reportgen.scoring.levels import Means, shortfall
from reportgen.scoring.metrics import skill_of
from reportgen.study import Access, Study
from reportgen.thresholds import Thresholds


def measure(study: Study) -> Classification:
    if (p := unseen.judged_once_each(study)).form != "chances":
        raise NotApplicable("not-chances")
    groups = calibration_groups(p)
    expected, observed, size = np.array([(row.predicted, row.observed, row.rows) for row in groups]).T
    # The variance at the midpoint keeps one surprise in a group of near-certain rows from deciding the test.
    middle = np.clip((observed + expected) / 2, 1e-6, 1 - 1e-6)
    noise = p.level_widening * middle * (1 - middle) / size
    test = chi_squared_test(float(np.sum((observed - expected) ** 2 / noise)), len(size))
    m = Classification(
        calibration_error=np.sqrt(max(np.average((observed - expected) ** 2 - noise, weights=size), 0)),
        calibration_statistic=test.statistic,
        calibration_p=test.p,
        accuracy=np.mean((p.means > 0.5) == p.y),
        majority_rate=max(p.y.mean(), 1 - p.y.mean()),
        alpha=study.settings.alpha,
        confusion=confusion(p),
        calibration=groups,
    )
    if study.access == Access.COEFFICIENTS:
        return m
    means, se = Means.of(p), max(p.mean_of(p.errors).se, np.sqrt(noise @ size**2) / len(p))
    return replace(
        m,
        skill=skill_of(p),
        predicted_rate=means.predicted,
        observed_rate=means.observed,
        odds_factor=np.exp(abs(shortfall(means, p.family))),
        rate_p=2 * special.ndtr(-abs(means.observed - means.predicted) / se),
    )


def judge(m: Classification, limits: Thresholds) -> Judgement:
    severity: Severity = "critical" if m.skill is not None and m.skill <= 0 else "warning"
    if m.calibration_p < limits.evidence and m.calibration_error >= limits.calibration_error:
        worst = max(m.calibration, key=lambda row: abs(row.observed - row.predicted))
        facts = WorstGroup(error=m.calibration_error, predicted=worst.predicted, observed=worst.observed)
        yield Finding("miscalibration", severity, [], facts)
    # A rare event's rate can be several times off, and still by few points.
    elif (m.odds_factor or 1) >= limits.level_ratio and (m.rate_p or 0) < limits.evidence:
        facts = WorstGroup(error=m.calibration_error, predicted=m.predicted_rate or 0, observed=m.observed_rate or 0)
        yield Finding("miscalibration", severity, [], facts, "rate")
    else:
        yield remark("slight" if m.rejects else "calibrated")
    yield remark("accuracy")


def plot(study: Study, m: Classification, findings: list[Finding]) -> dict[str, Chart]:
    expected, observed, size = np.array([(row.predicted, row.observed, row.rows) for row in m.calibration]).T
    margin, top = 2 * np.sqrt(expected * (1 - expected) / size), min(1.2 * max(*expected, *observed), 1)
    calibration = [
        layer(
            "band", expected, low=np.maximum(expected - margin, 0), high=np.minimum(expected + margin, 1), tone="muted"
        ),
        layer("line", [0, top], [0, top], tone="muted"),
        layer("line", expected, observed, marked=True),
    ]
    return {"classification": Chart([roc_panel(unseen.judged(study)), Panel("calibration", calibration)])}


CHECK = Check(
    record=Classification,
    access=Access.PREDICTIONS,
    needs=(needs.two_outcomes, needs.a_solution),
    measure=measure,
    judge=judge,
    plot=plot,
)
