import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold

from reportgen.model.validation.folds import make_folds
from tests.tables import study_of

Y = np.random.default_rng(0).integers(0, 2, 203).astype(float)
TIME = np.random.default_rng(1).integers(0, 60, 203)
GROUP = np.arange(203) % 17


def test_shuffled_folds_are_those_of_scikit_learn():
    folds = make_folds(Y, 7, 42, False, None, None)
    for split, (_, test) in zip(folds.outer, KFold(7, shuffle=True, random_state=42).split(Y), strict=True):
        np.testing.assert_array_equal(folds.rows(split.test), test)


@pytest.mark.parametrize("count", [2, 3, 10])
@pytest.mark.parametrize(
    "structure", [(False, None, None), (True, None, None), (False, TIME, None), (False, None, GROUP)]
)
def test_tuning_never_sees_the_rows_that_score_it(count, structure):
    folds = make_folds(Y, count, 0, *structure)
    assert len(folds.outer) == count
    for outer, inner in zip(folds.outer, folds.inner, strict=True):
        assert inner
        assert not outer.train & outer.test
        assert all(split.train | split.test <= outer.train and not split.train & split.test for split in inner)


def test_ordered_folds_predict_only_the_future():
    folds = make_folds(Y, 5, 0, False, TIME, None)
    assert all(TIME[folds.rows(s.train)].max() < TIME[folds.rows(s.test)].min() for s in folds.outer)


def test_grouped_folds_keep_groups_whole():
    folds = make_folds(Y, 5, 0, False, None, GROUP)
    assert all(set(GROUP[folds.rows(s.train)]).isdisjoint(GROUP[folds.rows(s.test)]) for s in folds.outer)


def shops(seed=0):
    """Shops differ, and nothing else matters."""
    rng = np.random.default_rng(seed)
    shop = np.arange(600) % 20
    level = rng.normal(size=20)[shop]
    return pd.DataFrame({"shop": shop, "n": rng.poisson(5 * np.exp(level)), "won": level + rng.logistic(size=600) > 0})


@pytest.mark.parametrize(("target", "family"), [("n", "linear"), ("n", "poisson"), ("won", "logistic")])
def test_a_level_that_is_held_out_whole_teaches_its_fold_nothing(target, family):
    study = study_of(shops().eval("site = shop"), formula=f"{target} ~ C(shop)", family=family, group="site")
    assert study.family.skill(study.design.response, study.fit.fitted) > 0.1
    assert study.validation.score.skill < 0


def test_groups_with_coefficients_of_their_own_are_not_held_out_whole():
    study = study_of(shops(), formula="n ~ C(shop)", group="shop")
    assert (study.folds.kind, study.validation.score.skill > 0.5) == ("shuffled", True)


@pytest.mark.parametrize("family", ["linear", "poisson"])
def test_a_coefficient_that_rests_on_one_group_has_no_clustered_error(family):
    study = study_of(shops(), formula="n ~ C(shop)", family=family, group="shop", errors="cluster")
    assert np.isnan(study.inference.se).all()
