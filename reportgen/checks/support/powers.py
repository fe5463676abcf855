"""Box and Cox's (1964) best power of the target.

A wrong scale shows as a little curve, a little skew and a little unevenness at once. On few rows no test of one of
them is convincing, but this test of all three is.
"""

import numpy as np

from reportgen.model.solvers.significance import chi_squared_test
from reportgen.results.measurements.residuals import BestPower
from reportgen.study import Study
from reportgen.thresholds import Thresholds

_POWERS = np.arange(-8, 13) / 4
_OWN_POWERS = {"": 1, "sqrt(x)": 0.5, "log(x)": 0, "log2(x)": 0, "log10(x)": 0}
_MOST_ROWS = 1000  # on more, each test has power enough by itself


def best_power(study: Study) -> BestPower:
    return study.once("best power", lambda: _profile(study))


def _profile(study: Study) -> BestPower:
    """The likelihood ratio against the model's own power, from the residuals of (y / geometric mean)^λ / λ."""
    fit, target = study.fit, study.spec.target.factor
    own = _OWN_POWERS.get("" if target.form == "plain" else target.name.replace(target.columns[0], "x"))
    if own is None or not (study.family.normal_errors and study.spec.intercept) or len(study.design) > _MOST_ROWS:
        return BestPower()
    if (y := study.design.y if own == 1 else study.design.table.columns[target.columns[0]].values).min() <= 0:
        return BestPower()
    logs = np.log(y) - np.log(y).mean()
    scaled = np.column_stack([np.expm1(power * logs) / power if power else logs for power in _POWERS])
    scaled = fit.weighted(scaled)
    squares = np.nan_to_num(np.sum((scaled - fit.expand(fit.project(scaled))) ** 2, axis=0), nan=np.inf)
    test = chi_squared_test(fit.df_residual * float(np.log(squares[own == _POWERS][0] / squares.min())), 1)
    return BestPower(box_cox_power=_POWERS[squares.argmin()], box_cox_own_power=own, box_cox_p=test.p)


def needs_another_scale(m: BestPower, limits: Thresholds) -> bool:
    if m.box_cox_power is None or m.box_cox_p is None:
        return False
    return (
        m.box_cox_p < limits.power_evidence and abs(m.box_cox_power - (m.box_cox_own_power or 0)) >= limits.power_shift
    )
