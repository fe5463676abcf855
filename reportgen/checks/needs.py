"""What a check can ask of a study. Each need gives the reason that it is not met, or None."""

from collections.abc import Callable, Iterable

from reportgen.explore.exploration import FEWEST_ROWS
from reportgen.results import Note
from reportgen.study import Access, Study

Need = Callable[[Study], Note | None]

_FEWEST_ROWS_TO_RANK = 20


def first_unmet(access: Access, needs: Iterable[Need], study: Study) -> Note | None:
    if study.access < access:
        return Note("no-coefficients")
    return next(filter(None, (need(study) for need in needs)), None)


def normal_errors(study: Study) -> Note | None:
    return None if study.family.normal_errors else Note("not-assumed")


def free_target(study: Study) -> Note | None:
    """One that the model takes for a measurement."""
    return None if study.family.normal_errors else Note("other-family")


def two_outcomes(study: Study) -> Note | None:
    return None if study.family.two_outcomes else Note("other-family")


def assumed_dispersion(study: Study) -> Note | None:
    return None if study.family.dispersion == "assumed" else Note("other-family")


def a_solution(study: Study) -> Note | None:
    """Where there is a fit, it converged."""
    return None if study.access < Access.COEFFICIENTS or study.fit.converged else Note("not-converged")


def tests(study: Study) -> Note | None:
    """A solution, with degrees of freedom to spare."""
    return Note("saturated") if study.fit.saturated else a_solution(study)


def residuals(study: Study) -> Note | None:
    """Enough of them, and more than rounding error, to have a shape."""
    fit = study.fit
    if reason := tests(study):
        return reason
    if fit.perfect:
        return Note("separated" if fit.separated_rows.all() else "perfect")
    if fit.df_residual < study.settings.thresholds.critical_residual_df:
        return Note("few-residuals", {"df": fit.df_residual})
    return None


def coefficients(study: Study) -> Note | None:
    """And a solution for them."""
    return first_unmet(Access.COEFFICIENTS, [a_solution], study)


def rows_to_rank_predictors(study: Study) -> Note | None:
    return None if len(study.design) >= _FEWEST_ROWS_TO_RANK else Note("few-rows", {"rows": _FEWEST_ROWS_TO_RANK})


def several_predictors(study: Study) -> Note | None:
    return None if len(study.spec.formula.predictors) > 1 else Note("lone-predictor")


def inner_folds(study: Study) -> Note | None:
    return None if study.exploration.possible else Note("cannot-tune", {"rows": FEWEST_ROWS})


def reduced_model(study: Study) -> Note | None:
    return None if study.inputs and study.inputs.reduced else Note("not-asked")
