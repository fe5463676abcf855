"""Which of several independent estimates stand apart from the rest."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy import special

_BY_LUCK = 0.001
_MOST_DF = 1e6


class Estimate(NamedTuple):
    value: float
    se: float
    df: float


class Contrast(NamedTuple):
    others: float  # the mean of the other estimates that don't stand apart, weighted by precision
    p: float  # allows for the number of estimates
    apart: bool


def contrasts(estimates: Mapping[str, Estimate], alpha: float) -> dict[str, Contrast]:
    """The furthest is set aside and the rest are tested again, or one odd estimate would make them all look odd."""
    rest, apart, tests = dict(estimates), {}, len(estimates) if len(estimates) > 2 else 1
    agreeing = {name: Contrast(np.nan, np.nan, False) for name in rest}
    while len(rest) > 1:
        others, t, p = _against_the_rest(np.array(list(rest.values())))
        p = np.minimum(tests * p, 1)
        # Two are equally far from each other, and the more precise one stays as the reference.
        furthest = int(np.lexsort((-t, p))[0] if len(rest) > 2 else np.argmax([each.se for each in rest.values()]))
        if not p[furthest] < alpha:
            agreeing = {name: Contrast(float(others[k]), float(p[k]), False) for k, name in enumerate(rest)}
            break
        name = list(rest)[furthest]
        apart[name] = float(p[furthest])
        del rest[name]
    values, se, df = np.array(list(rest.values())).T
    centre = float(np.average(values, weights=_weights(se, df)))
    return {name: Contrast(centre, apart[name], True) if name in apart else agreeing[name] for name in estimates}


def _weights(se: np.ndarray, df: np.ndarray) -> np.ndarray:
    """The least precision that each plausibly has, since a few rows may agree closely by luck."""
    df = np.minimum(df, _MOST_DF)
    return (se.min() / se) ** 2 * special.chdtri(df, 1 - _BY_LUCK) / df


def _against_the_rest(estimates: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each, the others' mean, |t| and p. Welch's test, with Meier's (1953) allowance for estimated weights."""
    values, se, df = estimates.T
    unit = se.min()
    variances = (se / unit) ** 2
    weights = (1 - np.eye(len(se))) * _weights(se, df)
    shares = weights / weights.sum(axis=1, keepdims=True)
    others, variance = shares @ values, (shares**2 @ variances) * (1 + 4 * (shares * (1 - shares)) @ (1 / df))
    t = np.abs(values - others) / unit / np.sqrt(variances + variance)
    own_share = variances / (variances + variance)
    with np.errstate(divide="ignore"):
        welch_df = 1 / (own_share**2 / df + (1 - own_share) ** 2 * (shares**2 @ (1 / df)))
    # The furthest of several is often one whose own error is luckily small, which Welch's df would overlook.
    return others, t, 2 * special.stdtr(np.minimum(welch_df, df) if len(se) > 2 else welch_df, -t)
