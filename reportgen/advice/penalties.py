"""Candidates with a penalty: their scores, coefficients and paths."""

from collections.abc import Iterator

import numpy as np

from reportgen.advice.candidate import Candidate
from reportgen.advice.snippets import penalised_code
from reportgen.checks import overfit
from reportgen.checks.support.layers import curve
from reportgen.results import Chart, FindingCode, Layer, Panel
from reportgen.results.measurements.advice import PenalisedCoefficient, RemedyDetails, RemedyKind
from reportgen.study import Study

PENALISED: tuple[RemedyKind, ...] = ("ridge", "lasso", "elastic_net", "components")
_PATHS_DRAWN = 10
_PATHS_NAMED = 3


def penalised(study: Study) -> Iterator[Candidate]:
    exploration, spec = study.exploration, study.spec
    for name in PENALISED if exploration.possible else ():
        if tuned := exploration.tuned.get(name):
            assert tuned.final.coefficients is not None
            columns = len(exploration.whole.columns)
            screened_to = columns if columns < spec.width - spec.first_slope else None
            code = penalised_code(name, tuned.chosen, len(exploration.design), spec.target, screened_to)
            count = (
                tuned.chosen + 1 if name == "components" else np.count_nonzero(tuned.final.coefficients[:, tuned.best])
            )
            details = RemedyDetails(penalty=tuned.chosen, code=code, optimism=tuned.optimism)
            yield Candidate(name, name, ("overfit",), int(count), details=details, nested_score=tuned.nested)


def after_penalty(candidate: Candidate, study: Study, before: set[FindingCode]) -> set[FindingCode]:
    """A penalty can cure overfitting; the other findings are about the data and stay."""
    response, tuned = study.sample.design.response, study.exploration.tuned[candidate.name]
    fitted = tuned.final.predictions[:, tuned.best]
    gap = study.family.score(response, fitted) - tuned.nested.value
    unseen_loss = (1 - tuned.nested.skill) * study.sample.validation.scorer.null_loss
    ratio = unseen_loss / study.family.losses(response, fitted).mean()
    return before if overfit.overfits(gap, ratio, study.settings.thresholds) else before - {"overfit"}


def coefficient_table(study: Study) -> list[PenalisedCoefficient]:
    """In the data's units; the largest effects first, after the intercept."""
    training, spec = study.exploration.whole, study.sample.spec
    columns, weight = {}, np.zeros(len(training.columns))
    for name, tuned in study.exploration.tuned.items():
        if name in PENALISED and tuned.final.coefficients is not None:
            chosen = tuned.final.coefficients[:, tuned.best]
            slopes = chosen[1:] / training.sd / spec.scale[training.columns]
            means = training.mean * spec.scale[training.columns] + spec.centre[training.columns]
            columns[name], weight = np.r_[chosen[0] - means @ slopes, slopes], weight + np.abs(chosen[1:])
    names = ["Intercept", *(spec.names[j] for j in training.columns)]
    order = [0, *(1 + np.argsort(-weight, kind="stable"))]
    return [PenalisedCoefficient(name=names[k], **{name: values[k] for name, values in columns.items()}) for k in order]


def paths_chart(study: Study) -> Chart:
    return Chart([_path(study, name) for name in ("ridge", "lasso")])


def _path(study: Study, name: str) -> Panel:
    tuned, training = study.exploration.tuned[name], study.exploration.whole
    assert tuned.final.coefficients is not None
    paths = tuned.final.coefficients[1:] / study.family.effect_unit(study.sample.design.y)
    leading = np.lexsort((-np.abs(paths[:, -1]), -np.abs(paths[:, tuned.best])))[:_PATHS_DRAWN]
    lines = [curve(tuned.grid, paths[j], tone="muted") for j in leading[_PATHS_NAMED:]]
    lines += [
        curve(tuned.grid, paths[j], tone=tone, legend=f"column:{study.spec.names[training.columns[j]]}")
        for j, tone in zip(leading, ("main", "second", "third"), strict=False)
    ]
    return Panel(name, [*lines, Layer("vline", [tuned.chosen], tone="alert")], x_scale="log")
