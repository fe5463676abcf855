"""A predictor taken alone, against a target that has an exposure. Raw counts would mostly show the exposure."""

from dataclasses import replace

import numpy as np
from scipy import special

from reportgen.model.response import Response
from reportgen.model.solvers.factorisation import Factorisation
from reportgen.study import Study


def rate_factors(study: Study) -> Factorisation:
    """The factorisation with an intercept, of the target per unit of exposure."""
    centred, response = study.centred, study.design.response
    if response.exposure is None:
        return centred
    return Factorisation(replace(centred.design, response=Response(response.per_exposure)), centred.folds)


def rate_information(study: Study, classes: np.ndarray) -> tuple[float, float]:
    """(G - df) / (2 n log 2) bits, and a p-value, where G is the deviance that a rate for each class removes.

    G is divided by the excess variance that is left within the classes.
    """
    response, family = study.design.response, study.family
    classes = np.unique(classes, return_inverse=True)[1]
    rates = np.bincount(classes, response.y) / np.bincount(classes, response.at_rate(1))
    means, df = response.times_exposure(rates[classes]), len(rates) - 1
    pearson = np.nansum((response.y - means) ** 2 / family.variance(means))
    fall = len(response) * family.null_loss(response) - family.loss(response.y, means).sum()
    g = max(fall, 0) / max(pearson / max(len(response) - len(rates), 1), 1)
    return max(g - df, 0) / (2 * len(response) * np.log(2)), float(special.chdtrc(df, g)) if df else 1.0
