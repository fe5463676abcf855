"""Nested scores against plain scikit-learn pipelines on the same folds."""

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.linear_model import ElasticNet, Lasso, LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.tree import DecisionTreeRegressor

from tests.tables import binary, linear, noise, study_of


def sparse_truth():
    frame = noise(120, 12, seed=5)
    return frame.assign(y=frame.y + frame.x0 - 0.5 * frame.x1)


def nested_r2(study, steps, grid):
    x, y, folds = study.exploration.sample.x[:, 1:], study.design.y, study.folds
    predicted = np.empty(len(y))
    for outer, inner in zip(folds.outer, folds.inner, strict=True):
        splits = [(folds.rows(split.train), folds.rows(split.test)) for split in inner]
        search = GridSearchCV(Pipeline(steps), grid, cv=splits, scoring="neg_mean_squared_error", refit=False).fit(x, y)
        train, test = folds.rows(outer.train), folds.rows(outer.test)
        predicted[test] = Pipeline(steps).set_params(**search.best_params_).fit(x[train], y[train]).predict(x[test])
    return r2_score(y, predicted)


@pytest.mark.parametrize(
    ("name", "model", "tolerance"),
    [("ridge", Ridge(), 1e-9), ("lasso", Lasso(tol=1e-8), 1e-3), ("elastic_net", ElasticNet(tol=1e-8), 1e-3)],
)
def test_nested_penalised_scores(name, model, tolerance):
    study = study_of(sparse_truth(), target="y", folds=4, thorough=name == "elastic_net")
    tuned = study.exploration.tuned[name]
    expected = nested_r2(study, [("scale", StandardScaler()), ("model", model)], {"model__alpha": tuned.grid})
    assert tuned.nested.value == pytest.approx(expected, abs=tolerance)


def test_nested_tree_score():
    frame = noise(200, 1)
    study = study_of(frame.assign(y=0.4 * frame.y + np.sin(2 * frame.x0)), target="y", folds=6)
    tuned = study.exploration.tuned["tree"]
    steps = [("tree", DecisionTreeRegressor(min_samples_leaf=5, random_state=0))]
    assert tuned.nested.value == pytest.approx(nested_r2(study, steps, {"tree__max_leaf_nodes": tuned.grid[1:]}))


def test_nested_polynomial_score_and_best_degree():
    frame = noise(80, 1)
    study = study_of(frame.assign(y=0.5 * frame.y + frame.x0**2), target="y", folds=5)
    tuned = study.exploration.tuned["polynomial"]
    steps = [
        ("powers", PolynomialFeatures(include_bias=False)),
        ("scale", StandardScaler()),
        ("fit", LinearRegression()),
    ]
    assert tuned.nested.value == pytest.approx(nested_r2(study, steps, {"powers__degree": tuned.grid}), abs=1e-6)
    assert tuned.grid[tuned.best] in (2, 3)


def test_principal_components():
    study = study_of(sparse_truth(), target="y", folds=3, thorough=True)
    tuned, x = study.exploration.tuned["components"], study.exploration.sample.x[:, 1:]
    model = make_pipeline(StandardScaler(), PCA(int(tuned.grid[3])), LinearRegression()).fit(x, study.design.y)
    np.testing.assert_allclose(tuned.final.predictions[:, 3], model.predict(x), atol=1e-7)


@pytest.mark.parametrize("name", ["ridge", "lasso"])
def test_penalised_logistic_paths(name):
    study = study_of(binary(), target="won")
    tuned, x, y = study.exploration.tuned[name], study.exploration.sample.x[:, 1:], study.design.y
    for k in (3, 6):
        own = {"C": 1 / tuned.grid[k]} if name == "ridge" else {"C": 1 / (tuned.grid[k] * len(y)), "l1_ratio": 1}
        model = LogisticRegression(**own, solver="saga", tol=1e-9, max_iter=9999).fit(x, y)
        np.testing.assert_allclose(tuned.final.coefficients[:, k], np.r_[model.intercept_, model.coef_[0]], atol=2e-3)


def test_selection_takes_the_best_term_at_each_step_in_both_directions():
    study = study_of(sparse_truth(), target="y", folds=3, thorough=True)
    x, y, chosen = study.exploration.sample.x[:, 1:], study.design.y, []
    for _ in range(5):
        fits = {j: LinearRegression().fit(x[:, [*chosen, j]], y).score(x[:, [*chosen, j]], y) for j in range(12)}
        chosen.append(max(fits, key=fits.get))
    assert list(study.exploration.tuned["forward"].final.order[:5]) == chosen
    assert list(study.exploration.tuned["backward"].final.order[:2]) == [0, 1]


def test_an_interaction_enters_only_after_its_parts():
    frame = linear()
    study = study_of(
        frame.assign(y=frame.y + 9 * frame.c * (frame.b - 5)), formula="y ~ a + b*c", thorough=True, folds=3
    )
    for direction in ("forward", "backward"):
        order = [list(study.spec.spans)[k].name for k in study.exploration.tuned[direction].final.order]
        assert order.index("b:c") > max(order.index("b"), order.index("c"))


@pytest.mark.parametrize("seed", range(3))
def test_nothing_scores_on_pure_noise(seed):
    tuned = study_of(noise(150, 40, seed), target="y").exploration.tuned
    assert max(model.nested.value for model in tuned.values()) < 0.03


def test_the_budget_samples_only_the_exploratory_models():
    study = study_of(noise(30_000, 2), target="y")
    assert (len(study.design), len(study.sample.design)) == (30_000, 10_000)
    assert len(study_of(noise(30_000, 2), target="y", thorough=True).sample.design) == 30_000
