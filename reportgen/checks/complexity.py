"""How complex the model should be: rivals on the same folds, fitting graphs and learning curves.

Every rival is tuned inside the folds (Varma and Simon, 2006). The graphs follow Provost and Fawcett (2013).
"""

from dataclasses import replace

import numpy as np

from reportgen.checks import needs
from reportgen.checks.base import Check, Judgement, remark
from reportgen.checks.support.layers import curve, layer, points, shown_rows
from reportgen.explore.exploration import Tuned
from reportgen.explore.learning import learning_curves
from reportgen.model.validation.cross_validation import Validation
from reportgen.model.validation.scores import Score, standard_error
from reportgen.results import Chart, Finding, Layer, Panel
from reportgen.results.charts import Scale
from reportgen.results.facts import BestScore
from reportgen.results.measurements.prediction import Complexity, RivalModel, SelectionStep
from reportgen.study import Access, Study
from reportgen.thresholds import Thresholds

RIVALS = ("tree", "tree_by_leaf", "tree_pruned", "polynomial", "forward", "backward", "svm")
_GRAPHS: dict[str, Scale] = {"tree": "log", "polynomial": "integer", "forward": "integer"}


def measure(study: Study) -> Complexity:
    exploration, sample = study.exploration, study.sample
    tuned, budget, own = exploration.tuned, exploration.budget, sample.validation
    models = [model_row("baseline", own.scorer.baseline, own), model_row(study.family.name, own.score, own)]
    models += [_rival_row(name, tuned[name], sample) for name in RIVALS if name in tuned]
    forward, terms = tuned["forward"], list(sample.spec.spans)
    selection = [
        SelectionStep(
            name=terms[term].name, step=k, train_skill=forward.training_skill[k], cv_skill=forward.held_out_skill[k]
        )
        for k, term in enumerate(forward.final.order, 1)
    ]
    width = sample.spec.width - sample.spec.first_slope
    lift, lift_se = study.validation.score.gain_over(study.validation.scorer.baseline)
    return Complexity(
        best_degree=tuned["polynomial"].chosen if "polynomial" in tuned else None,
        best_leaves=tuned["tree"].chosen,
        best_terms=forward.best,
        enough_terms=_enough(forward),
        terms=len(terms),
        steps=len(selection),
        training_skill=study.family.skill(sample.design.response, sample.fit.fitted),
        lift=lift,
        lift_se=lift_se,
        overall_p=overall_p(study),
        alpha=study.settings.alpha,
        rows=len(sample.design),
        sampled=sample is not study,
        columns_screened_to=budget.columns if width > (budget.columns or width) else None,
        tree_columns=budget.tree_columns if width > (budget.tree_columns or width) else None,
        models=models,
        selection=selection,
        learning=learning_curves(own.score, exploration),
    )


def shows_signal(study: Study) -> bool:
    """Beyond doubt, whatever the rivals score."""
    lift, lift_se = study.validation.score.gain_over(study.validation.scorer.baseline)
    limits = study.settings.thresholds
    return overall_p(study) < study.settings.alpha or lift > max(limits.lucky_lift_errors * lift_se, limits.least_lift)


def overall_p(study: Study) -> float:
    """Of the model against the mean alone, where rows are independent or the errors allow for their not being so."""
    fit = study.fit
    if study.settings.errors in ("cluster", "hac") and study.spec.intercept:
        return study.inference.overall.p
    if study.roles.placing or not study.spec.intercept:
        return np.nan
    return fit.test(fit.explained / fit.excess_variance, fit.rank - 1).p


def model_row(name: str, score: Score, own: Validation) -> RivalModel:
    lift, lift_se = score.gain_over(own.scorer.baseline)
    gain, gain_se = score.gain_over(own.score)
    error = max(1 - own.score.skill, 1e-9)
    return RivalModel(
        name=name,
        cv_score=score.value,
        cv_se=standard_error(score.by_fold),
        cv_accuracy=score.accuracy,
        fold_scores=score.by_fold.tolist(),
        lift=lift,
        lift_se=lift_se,
        gain=gain / error,
        gain_se=gain_se / error,
    )


def _rival_row(name: str, tuned: Tuned, sample: Study) -> RivalModel:
    row = model_row(name, tuned.nested, sample.validation)
    return replace(row, size=tuned.chosen, unnested_score=tuned.unnested.value, optimism=tuned.optimism)


def _enough(tuned: Tuned) -> int:
    """The simplest candidate within one standard error of the best (Breiman and others, 1984)."""
    shortfall = tuned.fold_skills[:, [tuned.best]] - tuned.fold_skills
    within = [gap.mean() <= standard_error(gap) + 1e-12 for gap in shortfall.T[: tuned.best + 1]]
    return int(np.argmax([*within[:-1], True]))


def judge(m: Complexity, limits: Thresholds) -> Judgement:
    # The best of several noisy scores clears one standard error too easily, unless the model's own test agrees.
    doubted = m.overall_p > limits.search_evidence

    def beats_baseline(lift: float, lift_se: float) -> bool:
        errors = limits.lucky_lift_errors if doubted and lift * m.rows < limits.lucky_rows else 1
        return bool(lift > max(errors * lift_se, limits.least_lift))

    if not (beats_baseline(m.lift, m.lift_se) or any(beats_baseline(row.lift, row.lift_se) for row in m.models[1:])):
        faint = m.overall_p < (m.alpha or limits.search_evidence)
        best = BestScore(best=max(row.cv_score for row in m.models[1:]))
        yield Finding("no-signal", "info" if faint else "warning", [], best, "faint" if faint else "default")
        return
    if m.largest_optimism >= limits.noticeable_optimism:
        yield remark("optimism")
    if m.terms > 1:
        order = [row.name for row in m.selection[: m.enough_terms]]
        if m.enough_terms < m.steps:
            yield remark("selection", order=order)
        else:
            yield remark("selection-unfinished" if m.steps < m.terms else "selection-all", order=order)
    if len(m.learning) > 1 and m.of_estimator:
        before, now = m.learning[-2:]
        rises = now.model - before.model > limits.rising_gain * max(1 - now.model, limits.least_error)
        yield remark("more-rows-model" if rises else "more-rows-no")
    elif len(m.learning) > 1:
        before, now = m.learning[-2:]
        # A linear model's limit lies about midway between its training and held-out skill: steadier than its curve.
        model_rises = (m.training_skill - now.model) / 2 > limits.rising_gain * max(1 - now.model, limits.least_error)
        if now.tree - before.tree > limits.rising_gain * max(1 - now.tree, limits.least_error):
            yield remark("more-rows-model-tree" if model_rises else "more-rows-tree")
        else:
            yield remark("more-rows-model" if model_rises else "more-rows-neither")


def plot(study: Study, m: Complexity, findings: list[Finding]) -> dict[str, Chart]:
    tuned = study.exploration.tuned
    graphs = [_fitting_graph(name, tuned[name], scale) for name, scale in _GRAPHS.items() if name in tuned]
    graphs = [panel for panel in graphs if len(panel.layers[0].x) > 2 or panel.name == "polynomial"]
    if len(study.spec.formula.predictors) == 1 and "polynomial" in tuned:
        graphs[[panel.name for panel in graphs].index("polynomial") + 1 :] = [_curves(study, tuned["polynomial"])]
    sizes, own, tree = np.array([(row.rows, row.model, row.tree) for row in m.learning]).T
    lines = [
        curve(sizes, own, tone="main", legend="model", marked=True),
        curve(sizes, tree, tone="second", legend="tree", marked=True),
    ]
    return {"models": models_chart(m, lines)} | ({"fitting": Chart(graphs)} if graphs else {})


def models_chart(m: Complexity, learning_curves: list[Layer]) -> Chart:
    scores = np.array([row.fold_scores for row in m.models])
    places, known = np.indices(scores.shape)[0], np.isfinite(scores)
    means = np.maximum([row.cv_score for row in m.models], -1)
    layers = [
        layer("points", np.maximum(scores[known], -1), places[known], tone="muted"),
        layer("intervals", means, range(len(m.models)), means, means),
    ]
    panels = [Panel("models", layers, rows=[row.name for row in m.models])]
    if len(m.learning) > 1:
        panels.append(Panel("learning", learning_curves, y_limits=_limits(learning_curves)))
    return Chart(panels, {"clipped": bool((scores[known] < -1).any())})


def _limits(lines: list[Layer]) -> list[float]:
    """Scores far below zero would flatten the part of the graph that matters."""
    values = [value for line in lines for value in line.y]
    return [-0.5, max(max(values), 0) + 0.1] if min(values) < -0.5 else []


def _fitting_graph(name: str, tuned: Tuned, scale: Scale) -> Panel:
    lines = [
        curve(tuned.grid, tuned.training_skill, tone="muted", legend="train_score"),
        curve(tuned.grid, tuned.held_out_skill, legend="cv_score"),
    ]
    size = tuned.chosen
    spot = layer("points", [size], [tuned.held_out_skill[tuned.best]], labels=[str(size)], tone="alert")
    return Panel(name, [*lines, spot], x_scale=scale, y_limits=_limits(lines))


def _curves(study: Study, tuned: Tuned) -> Panel:
    """The simplest, the best and the most complex polynomial, over the points."""
    sample, [name] = study.sample, study.spec.formula.predictors
    plain, y, shown = study.exploration.plain, sample.design.response.per_exposure, shown_rows(sample)[:600]
    x = plain.x[:, 1] * plain.spec.scale[1] + plain.spec.centre[1]
    grid, fitted = study.exploration.polynomial_curves(200)
    tones = {len(tuned.grid) - 1: "third", 0: "muted", tuned.best: "second"}
    lines = [
        layer("line", grid, fitted[:, k], tone=tone, legend=f"degree:{k + 1}") for k, tone in sorted(tones.items())
    ]
    limits = [y.min() - 0.25 * np.ptp(y), y.max() + 0.25 * np.ptp(y)]
    return Panel("curves", [points(x[shown], y[shown]), *lines], {"column": name}, y_limits=limits)


CHECK = Check(
    record=Complexity,
    access=Access.COEFFICIENTS,
    needs=(needs.a_solution, needs.inner_folds),
    measure=measure,
    judge=judge,
    plot=plot,
    judges_remedies=False,
)
