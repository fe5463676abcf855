"""The fixed battery, in the order of the report."""

from typing import Any

from reportgen.checks import (
    anova,
    classification,
    collinearity,
    comparison,
    complexity,
    confounding,
    data_quality,
    dispersion,
    fit,
    independence,
    influence,
    interaction,
    leakage,
    linearity,
    normality,
    of_estimators,
    overfit,
    sample_size,
    scoring,
    target_range,
    trend,
    variance,
    worth,
)
from reportgen.checks.base import Check
from reportgen.study import Study

BATTERY: tuple[Check[Any], ...] = (
    fit.CHECK,
    anova.CHECK,
    comparison.CHECK,
    data_quality.CHECK,
    leakage.CHECK,
    target_range.CHECK,
    sample_size.CHECK,
    collinearity.CHECK,
    confounding.CHECK,
    linearity.CHECK,
    interaction.CHECK,
    dispersion.CHECK,
    variance.CHECK,
    normality.CHECK,
    independence.CHECK,
    trend.CHECK,
    influence.CHECK,
    overfit.CHECK,
    scoring.CHECK,
    classification.CHECK,
    complexity.CHECK,
    worth.CHECK,
)
_FOR_AN_ESTIMATOR: dict[str, Check[Any]] = {c.name: c for c in (of_estimators.COMPLEXITY, of_estimators.WORTH)}


def battery_for(study: Study) -> list[Check[Any]]:
    return [_FOR_AN_ESTIMATOR.get(check.name, check) if study.estimator else check for check in BATTERY]
