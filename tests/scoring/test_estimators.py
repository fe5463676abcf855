"""A user's scikit-learn estimator."""

import pickle
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_predict, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeRegressor

import reportgen
from tests.tables import binary, finding, linear, metrics, prose, table, warned

FOLDS = KFold(10, shuffle=True, random_state=0)


def pipeline(last):
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    return make_pipeline(make_column_transformer((OneHotEncoder(), ["g"]), (numbers, ["a", "b"])), last)


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas])
def test_a_pipeline_is_scored_as_scikit_learn_scores_it_with_its_blanks(convert):
    frame, tested, model = linear(), linear(seed=1), pipeline(Ridge(30))
    frame.loc[::9, "a"] = np.nan
    audit = reportgen.audit(convert(frame), "y", model=model, test=convert(tested))
    assert audit.data.rows_used == len(frame)
    assert metrics(audit, "overfit")["cv_score"] == pytest.approx(
        r2_score(frame.y, cross_val_predict(model, frame, frame.y, cv=FOLDS))
    )
    assert metrics(audit, "scoring")["r2"] == pytest.approx(model.fit(frame, frame.y).score(tested, tested.y))
    assert (audit.verdicts.coefficients, audit.model.predictors) == (None, ["a", "b", "g"])


def test_a_classifier_keeps_the_users_labels():
    frame, model = binary(), pipeline(LogisticRegression(class_weight={"yes": 1.1, "no": 1}))
    audit = reportgen.audit(frame, "won", model=model)
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    expected = cross_val_score(model, frame, frame.won, cv=folds, scoring="roc_auc").mean()
    assert metrics(audit, "overfit")["cv_score"] == pytest.approx(expected)


def test_the_users_objects_are_never_changed_and_the_audit_repeats():
    frame = linear()
    for model in (RandomForestRegressor(5), Ridge().fit(frame[["b", "a"]], frame.y)):
        before, copy = pickle.dumps(model), frame.copy()
        first, second = (reportgen.audit(frame, "y", model=model, folds=3) for _ in range(2))
        assert pickle.dumps(model) == before
        assert metrics(first, "overfit") == metrics(second, "overfit")
        pd.testing.assert_frame_equal(frame, copy)
    assert first.model.predictors == ["b", "a"]


def test_a_tree_that_learns_noise_loses_to_the_plain_regression():
    audit = reportgen.audit(linear(), "y", model=DecisionTreeRegressor())
    models = table(audit, "complexity", "models")
    assert models.cv_score["linear"] == pytest.approx(metrics(reportgen.audit(linear(), "y"), "overfit")["cv_score"])
    assert warned(audit) >= {"overfit"}
    assert len(table(audit, "complexity", "learning")) == 4


def test_a_forest_that_beats_it_is_not_blamed_for_fitting_its_own_rows():
    frame = linear(500)
    audit = reportgen.audit(
        frame.assign(y=frame.y + 8 * np.sin(frame.b * 1.5)), "y", model=RandomForestRegressor(20), folds=5
    )
    assert "overfit" not in warned(audit)
    assert table(audit, "worth", "predictors").kind[["b", "a", "c"]].tolist() == ["useful", "useful", "useless"]


def test_a_model_that_recognises_its_subjects_is_not_sound():
    rng = np.random.default_rng(0)
    subject = np.repeat(np.arange(40), 8)
    frame = pd.DataFrame({"subject": subject, "height": rng.normal(size=40)[subject] + rng.normal(0, 0.001, 320)})
    frame["y"] = rng.normal(size=40)[subject] + rng.normal(0, 0.3, 320)
    found = finding(reportgen.audit(frame, "y", model=KNeighborsRegressor(3)), "overfit")
    assert (found.variant, found.columns) == ("new-groups", ["subject"])
    assert (
        reportgen.audit(frame, "y", model=KNeighborsRegressor(3), group="subject").verdicts.predictions == "unreliable"
    )


def test_a_leak_counts_only_where_the_pipeline_uses_it():
    frame = linear().assign(copy=lambda f: 2 * f.y)
    assert "leakage" in warned(reportgen.audit(frame, "y", model=Ridge()))
    assert warned(reportgen.audit(frame, "y", model=pipeline(Ridge()))) == set()


def test_free_text_reaches_a_pipeline_that_reads_it():
    frame = linear()
    frame["note"] = [f"row {k} was seen on the {side} side" for k, side in enumerate(frame.pop("g"))]
    model = make_pipeline(
        make_column_transformer((CountVectorizer(min_df=5), "note"), remainder="passthrough"), Ridge()
    )
    assert table(reportgen.audit(frame, "y", model=model), "worth", "predictors").kind["note"] == "useful"


def test_a_classifier_without_chances_is_given_some_and_the_report_says_so():
    frame, tested = binary().drop(columns="g"), binary(seed=1)
    audit = reportgen.audit(frame, "won", model=LinearSVC(), test=tested)
    scores = LinearSVC().fit(frame[["a", "b", "c"]], frame.won).decision_function(tested[["a", "b", "c"]])
    assert metrics(audit, "scoring")["auc"] == pytest.approx(roc_auc_score(tested.won, scores), abs=1e-3)
    assert "Platt" in prose(audit)


def test_from_a_file_blanks_stay_only_for_an_estimator_that_takes_them(tmp_path):
    frame = linear()
    frame.loc[:9, "a"] = np.nan
    frame.to_csv(tmp_path / "t.csv", index=False)
    models = (HistGradientBoostingRegressor(max_iter=10), Ridge())
    audits = [reportgen.audit(tmp_path / "t.csv", "y", model=model, folds=3, holdout=0.2) for model in models]
    assert [audit.data.rows_used for audit in audits] == [240, 230]
    audits[0].save(tmp_path / "a.zip", lang="ko")
    assert "reproduce.py" not in zipfile.ZipFile(tmp_path / "a.zip").namelist()


def test_each_segment_fits_its_own_clone():
    frame = linear(450)
    west = reportgen.audit_by(frame, "g", "y", model=make_pipeline(StandardScaler(), Ridge()), workers=1).segments[
        "west"
    ]
    own = frame[frame.g == "west"]
    expected = cross_val_predict(make_pipeline(StandardScaler(), Ridge()), own[["a", "b", "c"]], own.y, cv=FOLDS)
    assert metrics(west, "overfit")["cv_score"] == pytest.approx(r2_score(own.y, expected))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "model.pkl"}, "No model is ever loaded"),
        ({"model": Ridge}, "takes a scikit-learn estimator"),
        ({"model": LogisticRegression()}, "does not suit"),
        ({"model": Ridge(), "errors": "hc3"}, "--errors can't be used"),
        ({"model": Ridge(alpha=-1)}, "The estimator raised InvalidParameterError"),
        ({"model": Ridge(), "target": None, "formula": "y ~ log(a)"}, "only lists columns"),
        ({"model": Ridge(), "test": linear().drop(columns="a")}, "no column 'a'"),
    ],
)
def test_what_cannot_be_audited_is_refused(options, message):
    with pytest.raises(reportgen.ReportgenError, match=message):
        reportgen.audit(linear(), **{"target": "y"} | options)


def test_a_frozen_model_is_refused_since_it_has_seen_the_rows():
    frame = binary().drop(columns="g")
    frozen = FrozenEstimator(LogisticRegression().fit(frame[["a", "b", "c"]], frame.won))
    with pytest.raises(reportgen.ReportgenError, match="frozen"):
        reportgen.audit(frame, "won", model=CalibratedClassifierCV(frozen))


def test_a_missing_value_code_reaches_a_pipeline_as_a_blank():
    blank = linear().assign(a=lambda frame: frame.a.mask(frame.index < 10))
    coded = reportgen.audit(blank.fillna(-999), "y", model=pipeline(Ridge()), na=-999)
    assert metrics(coded, "overfit") == metrics(reportgen.audit(blank, "y", model=pipeline(Ridge())), "overfit")


def test_a_handful_of_rows_earns_no_yes():
    assert "sound" not in {
        reportgen.audit(linear(8, seed), formula="y ~ a + b", model=Ridge()).verdicts.predictions for seed in range(8)
    }


def test_a_new_level_is_not_silently_coded_as_none():
    tested = linear(seed=1).replace({"g": {"west": "WEST"}})
    assert finding(reportgen.audit(linear(), "y", model=Ridge(), test=tested), "fails-on-new-data").variant == "unseen"


def test_a_rare_flag_counts_as_used_and_a_dropped_column_is_not_asked_of_the_test_table():
    frame = linear(5000).assign(flag=lambda f: 1 * (f.index < 3))
    model = make_pipeline(make_column_transformer(("passthrough", ["a", "flag"])), Ridge())
    audit = reportgen.audit(frame, "y", model=model, test=frame[["y", "flag", "a"]], folds=2)
    assert audit.model.predictors == ["a", "flag"]
    assert metrics(audit, "scoring")["r2"] == pytest.approx(model.fit(frame, frame.y).score(frame, frame.y))


def test_an_estimator_that_names_its_categories_gets_the_users_frame():
    frame = linear().assign(kind=lambda rows: pd.Categorical(np.where(rows.c > rows.c.median(), "high", "low")))
    model = HistGradientBoostingRegressor(categorical_features=["kind"], max_iter=15)
    audit = reportgen.audit(frame, formula="y ~ a + kind", model=model)
    own = model.fit(frame[["a", "kind"]], frame.y).score(frame[["a", "kind"]], frame.y)
    assert metrics(audit, "overfit")["train_score"] == pytest.approx(own)


def test_a_test_table_of_the_same_subjects_does_not_overrule_folds_by_subject():
    rng, subject = np.random.default_rng(0), np.repeat(np.arange(30), 12)
    frame = pd.DataFrame({"subject": subject, "trait": rng.normal(size=30)[subject], "x": rng.normal(size=360)})
    frame["y"] = rng.normal(0, 3, 30)[subject] + rng.normal(size=360)
    fitted, tested = frame[frame.index % 3 > 0], frame[frame.index % 3 == 0]
    audit = reportgen.audit(
        fitted, formula="y ~ trait + x", group="subject", test=tested, model=RandomForestRegressor(10)
    )
    assert metrics(audit, "scoring")["r2"] > 0.7
    assert audit.verdicts.predictions == "unreliable"
