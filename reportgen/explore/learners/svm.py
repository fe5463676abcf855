"""Linear support vector machines."""

import numpy as np

from reportgen.explore.training import ModelPath, Training, with_ones

COSTS = np.logspace(-3, 1, 5)


def linear_svm(training: Training, seed: int) -> ModelPath:
    if not training.centred_y.any():
        return training.path(np.tile(training.null_coefficients(len(training.xy))[:, None], len(COSTS)))
    path = [_machine(training, cost, seed) for cost in COSTS]
    if not training.family.least_squares:
        path = [_rescaled(training, coefficients[1:]) for coefficients in path]
    return training.path(np.column_stack(path))


def _machine(training: Training, cost: float, seed: int) -> np.ndarray:
    """Its intercept and slopes."""
    from sklearn.svm import LinearSVC, LinearSVR

    if training.family.two_outcomes:
        classifier = LinearSVC(C=cost, dual=False, random_state=seed).fit(training.x, training.response.y)
        return np.r_[classifier.intercept_, classifier.coef_[0]]
    spread = training.centred_y.std()
    machine = LinearSVR(C=cost, epsilon=0.1, loss="squared_epsilon_insensitive", dual=False, random_state=seed)
    machine.fit(training.x, training.centred_y / spread)
    return np.r_[training.response.rate + spread * machine.intercept_[0], spread * machine.coef_]


def _rescaled(training: Training, slopes: np.ndarray) -> np.ndarray:
    """Platt's (1999) scaling: the family's own fit of the margins turns them into means."""
    margins = with_ones((training.x @ slopes)[:, None])
    shift, stretch = training.likelihood_fit(margins, np.zeros(2))
    return np.r_[shift, stretch * slopes]
