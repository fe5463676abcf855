"""Candidates with a penalty: their scores, coefficients and paths."""

from collections.abc import Iterator

import numpy as np

from reportgen.advice.adoption import scikit_learn_lines
from reportgen.advice.candidate import Candidate
from reportgen.checks import overfit
from reportgen.checks.layers import curve
from reportgen.model.scores import plain_score
from reportgen.model.study import Study
from reportgen.results import Chart, Layer, Panel, Row

PENALISED = ("ridge", "lasso", "elastic_net", "components")
_PATHS_DRAWN = 10
_PATHS_NAMED = 3


def penalised(study: Study) -> Iterator[Candidate]:
    exploration = study.exploration
    for name in PENALISED if exploration.possible else ():
        if tuned := exploration.tuned.get(name):
            assert tuned.final.coefficients is not None
            size, screened = tuned.grid[tuned.best], len(exploration.whole.columns)
            is_screened = screened < len(exploration.design.names) - exploration.design.intercept
            code = scikit_learn_lines(
                name, size, len(exploration.design), study.design.logistic, screened * is_screened
            )
            count = int(size) + 1 if name == "components" else np.count_nonzero(tuned.final.coefficients[:, tuned.best])
            params = {"penalty": size, "code": code, "optimism": tuned.flattered.value - tuned.nested.value}
            yield Candidate(name, name, ("overfit",), tuned.nested, int(count), params=params)


def after_penalty(candidate: Candidate, study: Study, before: set[str]) -> set[str]:
    """A penalty can cure overfitting; the other findings are about the data and stay."""
    design, tuned = study.sample.design, study.exploration.tuned[candidate.name]
    fitted = tuned.final.predictions[:, tuned.best]
    gap = plain_score(design.y, fitted, design.logistic) - candidate.score.value
    ratio = (1 - candidate.score.skill) * study.sample.scorer.variance / np.mean((design.y - fitted) ** 2)
    return before if overfit.overfits(gap, ratio, study.settings.thresholds) else before - {"overfit"}


def coefficient_table(study: Study) -> list[Row]:
    """In the data's units; the largest effects first, after the intercept."""
    training, design = study.exploration.whole, study.sample.design
    columns, weight = {}, np.zeros(len(training.columns))
    for name, tuned in study.exploration.tuned.items():
        if name in PENALISED and tuned.final.coefficients is not None:
            chosen = tuned.final.coefficients[:, tuned.best]
            slopes = chosen[1:] / training.sd / design.scale[training.columns]
            means = training.mean * design.scale[training.columns] + design.centre[training.columns]
            columns[name], weight = np.r_[chosen[0] - means @ slopes, slopes], weight + np.abs(chosen[1:])
    names = ["Intercept", *(design.names[j] for j in training.columns)]
    order = [0, *(1 + np.argsort(-weight, kind="stable"))]
    return [{"name": names[k]} | {name: values[k] for name, values in columns.items()} for k in order]


def paths_chart(study: Study) -> Chart:
    return Chart([_path(study, name) for name in ("ridge", "lasso")])


def _path(study: Study, name: str) -> Panel:
    tuned, training, design = study.exploration.tuned[name], study.exploration.whole, study.sample.design
    assert tuned.final.coefficients is not None
    paths = tuned.final.coefficients[1:] / (1 if design.logistic else design.y.std())
    leading = np.lexsort((-np.abs(paths[:, -1]), -np.abs(paths[:, tuned.best])))[:_PATHS_DRAWN]
    lines = [curve(tuned.grid, paths[j], tone="muted") for j in leading[_PATHS_NAMED:]]
    lines += [
        curve(tuned.grid, paths[j], tone=tone, legend=f"column:{design.names[training.columns[j]]}")
        for j, tone in zip(leading, ("main", "second", "third"), strict=False)
    ]
    return Panel(name, [*lines, Layer("vline", [float(tuned.grid[tuned.best])], tone="alert")], x_scale="log")
