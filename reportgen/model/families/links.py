"""Links between a row's mean μ and its linear predictor η."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Link:
    predictor: Callable[[np.ndarray], np.ndarray]  # η from μ, kept finite at the ends of μ's range
    mean: Callable[[np.ndarray], np.ndarray]  # μ from η


def _same(values: np.ndarray) -> np.ndarray:
    return values


def _log_odds(chance: np.ndarray) -> np.ndarray:
    inside = np.clip(chance, 1e-12, 1 - 1e-12)
    return np.log(inside / (1 - inside))


def _chance(log_odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.clip(log_odds, -700, 700)))


def _log(mean: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(mean, 1e-100))


def _exp(log_mean: np.ndarray) -> np.ndarray:
    return np.exp(np.clip(log_mean, -300, 300))  # its square must not overflow either


IDENTITY = Link(_same, _same)
LOGIT = Link(_log_odds, _chance)
LOG = Link(_log, _exp)
