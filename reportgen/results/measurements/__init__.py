"""One record for each check. Their fields are the stored format of `checks` in the JSON."""

from reportgen.results.measurements.advice import Mending, Remedies, Sensitivity
from reportgen.results.measurements.data import Collinearity, DataQuality, Leakage, SampleSize, TargetRange
from reportgen.results.measurements.fit import Anova, Comparison, FitSummary
from reportgen.results.measurements.prediction import Classification, Complexity, Overfit, Worth
from reportgen.results.measurements.residuals import (
    Confounding,
    Dispersion,
    Independence,
    Influence,
    Interaction,
    Linearity,
    Normality,
    Trend,
    Variance,
)
from reportgen.results.measurements.runs import Changes
from reportgen.results.measurements.scoring import Scoring
from reportgen.results.measurements.segments import Segments
from reportgen.results.record import Measurement

_RECORDS: tuple[type[Measurement], ...] = (
    FitSummary, Anova, Comparison, DataQuality, Leakage, TargetRange, SampleSize, Collinearity, Confounding, Linearity,
    Interaction, Variance, Dispersion, Normality, Independence, Trend, Influence, Overfit, Classification, Complexity,
    Worth, Sensitivity, Remedies, Mending, Changes, Segments, Scoring,
)  # fmt: skip
MEASUREMENTS = {record.check: record for record in _RECORDS}
