"""Type-2 hypotheses: each term after all the others, except those that contain it (Fox and Weisberg, 2019)."""

from dataclasses import dataclass

import numpy as np

from reportgen.model.solvers.factorisation import Factorisation, independent_columns, triangle
from reportgen.model.spec.terms import Term


@dataclass(frozen=True)
class Hypothesis:
    """Orthonormal directions in the design's basis. `own` has one for each degree of freedom that can be tested."""

    own: np.ndarray
    containing: np.ndarray  # what the terms that contain this one add; ruled out of both models


def type_two(factors: Factorisation) -> dict[Term, Hypothesis]:
    spans, entangled = factors.spec.spans, factors.entangled
    interactions = [term for term in spans if len(term.factors) > 1]
    hypotheses = {}
    for term, span in spans.items():
        containing = [j for other in interactions if other.contains(term) for j in spans[other]]
        if entangled.isdisjoint([*containing, *span]):
            # A column's row of the whitener is the direction that only it can reach.
            basis = np.linalg.qr(factors.whitener[[*containing, *span]].T)[0]
            hypotheses[term] = Hypothesis(basis[:, len(containing) :], basis[:, : len(containing)])
        else:
            hypotheses[term] = _by_ranks(factors, span, containing)
    return hypotheses


def _by_ranks(factors: Factorisation, span: range, containing: list[int]) -> Hypothesis:
    """Under aliasing, a term has as many degrees of freedom as it adds to the rank."""
    others = np.setdiff1d(np.arange(factors.spec.width), [*span, *containing])
    order = np.r_[others, span].astype(int)
    kept = independent_columns(triangle(factors.coordinates[:, order]), factors.tolerance[order])
    basis = np.linalg.qr(factors.coordinates[:, order[kept]], mode="complete")[0]
    return Hypothesis(basis[:, np.count_nonzero(kept < len(others)) : len(kept)], basis[:, len(kept) :])
