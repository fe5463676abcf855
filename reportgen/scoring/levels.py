"""Whether one set of rows is predicted too high or too low, beyond what other rows are."""

from typing import NamedTuple

import numpy as np

from reportgen.model.families import Family
from reportgen.results.measurements.scoring import Level
from reportgen.scoring.predictions import Predictions


class Means(NamedTuple):
    predicted: float
    observed: float
    rows: int

    @classmethod
    def of(cls, p: Predictions) -> "Means":
        return cls(p.response.mean(p.means), p.response.mean(p.y), len(p))


def level_between(own: Means, others: Means, family: Family, typical_error: float, p: float) -> Level:
    """The gap is read as the family's effects are: as a difference, here in typical errors, or as a ratio."""
    gap = abs(shortfall(own, family) - shortfall(others, family))
    is_ratio = family.effects != "difference"
    size = np.exp(gap) if is_ratio else np.divide(gap, typical_error)
    return Level(predicted=own.predicted, observed=own.observed, size=size, is_ratio=is_ratio, p=p)


def shortfall(means: Means, family: Family) -> float:
    """Observed less predicted, on the scale of the link. Half an event keeps that finite where there are none."""
    values = np.array([means.observed, means.predicted])
    if family.effects != "difference":
        values = np.clip(values, 0.5 / means.rows, 1 - 0.5 / means.rows if family.two_outcomes else np.inf)
    observed, predicted = family.link.predictor(values)
    return float(observed - predicted)
