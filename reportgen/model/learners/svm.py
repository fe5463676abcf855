"""Linear support vector machines."""

import numpy as np

from reportgen.model.training import Family, Training, with_ones

COSTS = np.logspace(-3, 1, 5)


def linear_svm(training: Training, seed: int) -> Family:
    from sklearn.svm import LinearSVC, LinearSVR

    spread = training.y.std()
    if not spread:
        return training.family(np.tile(training.null_coefficients(len(training.xy))[:, None], len(COSTS)))
    path = []
    for cost in COSTS:
        if training.logistic:
            slopes = LinearSVC(C=cost, dual=False, random_state=seed).fit(training.x, training.y).coef_[0]
            # Platt's (1999) scaling turns margins into probabilities.
            shift, stretch = training.logistic_fit(with_ones((training.x @ slopes)[:, None]), np.zeros(2))
            path.append(np.r_[shift, stretch * slopes])
        else:
            machine = LinearSVR(C=cost, epsilon=0.1, loss="squared_epsilon_insensitive", dual=False, random_state=seed)
            machine.fit(training.x, (training.y - training.y_mean) / spread)
            path.append(np.r_[training.y_mean + spread * machine.intercept_[0], spread * machine.coef_])
    return training.family(np.column_stack(path))
