"""How complex the model should be: rivals on the same folds, fitting graphs and learning curves.

Every rival is tuned inside the folds (Varma and Simon, 2006). The graphs follow Provost and Fawcett (2013).
"""

import numpy as np

from reportgen.checks.base import Judgement, NotApplicable, remark
from reportgen.checks.layers import curve, layer, points
from reportgen.model.exploration import FEWEST_ROWS, Tuned
from reportgen.model.learning import learning_curves
from reportgen.model.scores import Score, r_squared, standard_error
from reportgen.model.study import Study
from reportgen.results import Chart, CheckResult, Finding, Layer, Panel, Row
from reportgen.settings import Thresholds

RIVALS = ("tree", "tree_by_leaf", "tree_pruned", "polynomial", "forward", "backward", "svm")
_GRAPHS = {"tree": "log", "polynomial": "integer", "forward": "integer"}
_LEAST_LIFT = 1e-4  # a tree with one leaf is the baseline, and beats it only by rounding error
_ROWS_WORTH_OF_LUCK = 15  # chance explains about as much as this many rows would, at the very most
_STILL_RISING = 0.05  # the share of the squared error that more rows must promise to remove


def measure(study: Study) -> CheckResult:
    exploration, sample = study.exploration, study.sample
    if not exploration.possible:
        raise NotApplicable("cannot-tune", rows=FEWEST_ROWS)
    tuned, logistic = exploration.tuned, study.design.logistic
    own = "logistic" if logistic else "linear"
    models = [_model_row("baseline", sample.scorer.baseline, sample), _model_row(own, sample.score, sample)]
    models += [
        _model_row(name, tuned[name].nested, sample)
        | {"size": tuned[name].grid[tuned[name].best], "flattered_score": tuned[name].flattered.value}
        | {"optimism": tuned[name].flattered.value - tuned[name].nested.value}
        for name in RIVALS
        if name in tuned
    ]
    forward, terms, budget = tuned["forward"], list(sample.design.spans), exploration.budget
    selection = [
        {"name": terms[term].name, "step": step, "train_skill": forward.training_skill[step]}
        | {"cv_skill": forward.held_out_skill[step]}
        for step, term in enumerate(forward.final.order, 1)
    ]
    width = len(sample.design.names) - sample.design.intercept
    lift, lift_se = study.score.gain_over(study.scorer.baseline)
    metrics = {
        "best_degree": tuned["polynomial"].grid[tuned["polynomial"].best] if "polynomial" in tuned else None,
        "best_leaves": tuned["tree"].grid[tuned["tree"].best],
        "best_terms": forward.best,
        "enough_terms": _enough(forward),
        "terms": len(terms),
        "steps": len(selection),
        "training_skill": r_squared(sample.design.y, sample.fit.fitted),
        "lift": lift,
        "lift_se": lift_se,
        "overall_p": np.nan if study.roles.time or study.roles.group else _overall_p(study),
        "rows": len(sample.design),
        "sampled": sample is not study,
        "columns_screened_to": budget.columns if width > (budget.columns or width) else None,
        "tree_columns": budget.tree_columns if width > (budget.tree_columns or width) else None,
    }
    tables = {"models": models, "selection": selection, "learning": learning_curves(sample.score, exploration)}
    return CheckResult(metrics=metrics, tables=tables)


def _overall_p(study: Study) -> float:
    fit = study.fit
    return fit.test(fit.null_deviance - fit.deviance, fit.rank - 1).p if study.design.intercept else np.nan


def _model_row(name: str, score: Score, sample: Study) -> Row:
    lift, lift_se = score.gain_over(sample.scorer.baseline)
    gain, gain_se = score.gain_over(sample.score)
    error = max(1 - sample.score.skill, 1e-9)
    return {
        "name": name, "cv_score": score.value, "cv_se": standard_error(score.by_fold), "cv_accuracy": score.accuracy,
        "fold_scores": score.by_fold, "lift": lift, "lift_se": lift_se,
        "gain": gain / error, "gain_se": gain_se / error,
    }  # fmt: skip


def _enough(tuned: Tuned) -> int:
    """The simplest candidate within one standard error of the best (Breiman and others, 1984)."""
    shortfall = tuned.fold_skills[:, [tuned.best]] - tuned.fold_skills
    within = [gap.mean() <= standard_error(gap) + 1e-12 for gap in shortfall.T[: tuned.best + 1]]
    return int(np.argmax([*within[:-1], True]))


def judge(result: CheckResult, limits: Thresholds) -> Judgement:
    m, models = result.metrics, result.tables["models"]
    # The best of several noisy scores clears one standard error too easily, unless the model's own test agrees.
    doubted = m["overall_p"] > limits.search_evidence

    def beats_baseline(row: Row) -> bool:
        errors = 2.5 if doubted and row["lift"] * m["rows"] < _ROWS_WORTH_OF_LUCK else 1
        return bool(row["lift"] > max(errors * row["lift_se"], _LEAST_LIFT))

    if not any(map(beats_baseline, [m, *models[1:]])):
        faint = m["overall_p"] < limits.search_evidence
        best = max(row["cv_score"] for row in models[1:])
        yield Finding("no-signal", "info" if faint else "warning", [], {"best": best}, "faint" if faint else "default")
        return
    yield remark("optimism", largest=max(row.get("optimism", 0) for row in models))
    if m["terms"] > 1:
        order = [row["name"] for row in result.tables["selection"]]
        yield remark(
            "selection"
            if m["enough_terms"] < len(order)
            else "selection-unfinished"
            if len(order) < m["terms"]
            else "selection-all",
            order=order[: m["enough_terms"]],
        )
    if len(learning := result.tables["learning"]) > 1:
        before, now = learning[-2:]
        # A linear model's limit lies about midway between its training and held-out skill: steadier than its curve.
        gains = {"model": (m["training_skill"] - now["model"]) / 2, "tree": now["tree"] - before["tree"]}
        rising = [key for key, gain in gains.items() if gain > _STILL_RISING * max(1 - now[key], 0.01)]
        yield remark(f"more-rows-{'-'.join(rising) or 'neither'}")


def plot(study: Study, result: CheckResult, findings: list[Finding]) -> dict[str, Chart]:
    tuned, models = study.exploration.tuned, result.tables["models"]
    graphs = [_fitting_graph(name, tuned[name], scale) for name, scale in _GRAPHS.items() if name in tuned]
    graphs = [panel for panel in graphs if len(panel.layers[0].x) > 2 or panel.name == "polynomial"]
    if len(study.design.formula.predictors) == 1 and "polynomial" in tuned:
        graphs[[panel.name for panel in graphs].index("polynomial") + 1 :] = [_curves(study, tuned["polynomial"])]

    scores = np.array([row["fold_scores"] for row in models])
    places, known = np.indices(scores.shape)[0], np.isfinite(scores)
    means = np.maximum([row["cv_score"] for row in models], -1)
    layers = [
        layer("points", np.maximum(scores[known], -1), places[known], tone="muted"),
        layer("intervals", means, range(len(models)), means, means),
    ]
    panels = [Panel("models", layers, rows=[row["name"] for row in models])]
    if len(learning := result.tables["learning"]) > 1:
        sizes = np.array([row["rows"] for row in learning])
        lines = [
            curve(sizes, np.array([row[key] for row in learning]), tone=tone, legend=key, marked=True)
            for key, tone in (("model", "main"), ("tree", "second"))
        ]
        panels.append(Panel("learning", lines, y_limits=_limits(lines)))
    charts = {"models": Chart(panels, {"clipped": bool((scores[known] < -1).any())})}
    return charts | ({"fitting": Chart(graphs)} if graphs else {})


def _limits(lines: list[Layer]) -> list[float]:
    """Scores far below zero would flatten the part of the graph that matters."""
    values = [value for line in lines for value in line.y]
    return [-0.5, max(max(values), 0) + 0.1] if min(values) < -0.5 else []


def _fitting_graph(name: str, tuned: Tuned, scale: str) -> Panel:
    lines = [
        curve(tuned.grid, tuned.training_skill, tone="muted", legend="train_score"),
        curve(tuned.grid, tuned.held_out_skill, legend="cv_score"),
    ]
    size = tuned.grid[tuned.best]
    spot = layer("points", [size], [tuned.held_out_skill[tuned.best]], labels=[str(size)], tone="alert")
    return Panel(name, [*lines, spot], x_scale=scale, y_limits=_limits(lines))  # type: ignore[arg-type]


def _curves(study: Study, tuned: Tuned) -> Panel:
    """The simplest, the best and the most complex polynomial, over the points."""
    sample, [name] = study.sample, study.design.formula.predictors
    plain, y = study.exploration.plain, sample.design.y
    x = plain.matrix[:, 1] * plain.scale[1] + plain.centre[1]
    grid, fitted = study.exploration.polynomial_curves(200)
    tones = {len(tuned.grid) - 1: "third", 0: "muted", tuned.best: "second"}
    lines = [
        layer("line", grid, fitted[:, k], tone=tone, legend=f"degree:{k + 1}") for k, tone in sorted(tones.items())
    ]
    limits = [y.min() - 0.25 * np.ptp(y), y.max() + 0.25 * np.ptp(y)]
    return Panel(
        "curves", [points(x[sample.shown[:600]], y[sample.shown[:600]]), *lines], {"column": name}, y_limits=limits
    )
