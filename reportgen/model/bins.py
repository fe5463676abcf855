"""Cutting numbers into groups of about one size."""

import numpy as np


def equal_bins(values: np.ndarray, count: int) -> np.ndarray:
    """Each value's bin, numbered from 0 with none empty; equal values share one."""
    # At random, since every kth row of a table laid out in cycles may miss most of them.
    sample = values if len(values) < 40_000 else values[np.random.default_rng(0).integers(len(values), size=20_000)]
    edges = np.unique(np.quantile(sample, np.linspace(0, 1, count + 1)[1:-1], method="lower"))
    return np.searchsorted(edges[edges < sample.max()], values)
