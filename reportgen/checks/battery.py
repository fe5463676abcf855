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
    overfit,
    sample_size,
    target_range,
    trend,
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
    classification.CHECK,
    complexity.CHECK,
    worth.CHECK,
)
