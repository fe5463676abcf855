"""The fixed battery, in the order of the report."""

from typing import Any

from reportgen.checks import (
    anova,
    classification,
    collinearity,
    comparison,
    complexity,
    data_quality,
    dispersion,
    fit,
    independence,
    influence,
    leakage,
    linearity,
    normality,
    overfit,
    sample_size,
    variance,
    worth,
)
from reportgen.checks.base import Check

BATTERY: tuple[Check[Any], ...] = (
    fit.CHECK,
    anova.CHECK,
    comparison.CHECK,
    data_quality.CHECK,
    leakage.CHECK,
    sample_size.CHECK,
    collinearity.CHECK,
    linearity.CHECK,
    dispersion.CHECK,
    variance.CHECK,
    normality.CHECK,
    independence.CHECK,
    influence.CHECK,
    overfit.CHECK,
    classification.CHECK,
    complexity.CHECK,
    worth.CHECK,
)
