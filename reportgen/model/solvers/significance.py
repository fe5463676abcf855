"""The two tests that the others reduce to."""

from dataclasses import dataclass

import numpy as np
from scipy import special


@dataclass(frozen=True)
class Test:
    statistic: float
    df: int
    p: float


def f_test(explained: float, df: int, unexplained: float, df_residual: int) -> Test:
    """F = (explained / df) / (unexplained / df_residual)."""
    if df <= 0 or df_residual <= 0:
        return Test(np.nan, df, np.nan)
    statistic = float(np.divide(explained / df, unexplained / df_residual))
    return Test(statistic, df, float(special.fdtrc(df, df_residual, statistic)))


def chi_squared_test(statistic: float, df: int) -> Test:
    if df <= 0:
        return Test(np.nan, df, np.nan)
    return Test(max(statistic, 0), df, float(special.chdtrc(df, max(statistic, 0))))
