"""Audits and job histories as users have stored them. The files in tests/stored are never regenerated."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

import reportgen
from reportgen.data.reading import read_table
from reportgen.jobs.history import History
from reportgen.model.estimates import FittedModel
from reportgen.settings import Settings
from tests.jobs.nights import SALES, Shop
from tests.tables import binary, counts, linear

FOLDER = Path(__file__).parent / "stored"
STORED = sorted(path for path in FOLDER.rglob("*.json") if path.name not in ("run.json", "state.json"))

# What became of schema 1's names that the docs did not list: a new name, or None where others now give it.
MOVED = {
    "sample_size": {"rarer": "events"},
    "collinearity": {"predictors": "predictor_count", "several_df": None},
    "comparison": {"df_test": None},
    "leakage": {"logistic": None},
    "linearity": {"logistic": "fixed_dispersion", "largest_share": None, "shape": None},
    "independence": {"judged": None},
    "influence": {"logistic": None},
    "overfit": {"logistic": None, "folds": None},
    "complexity": {"flattered_score": "unnested_score"},
    "segments": {"segments": None},
}


def lost(before, after, moved):
    """The entries of one stored mapping that the other lacks."""
    kept = {moved.get(key, key): value for key, value in before.items() if moved.get(key, key)}
    return {key: value for key, value in kept.items() if key not in after or after[key] != value}


def with_refits_spread(row):
    refits = row.get("refits", {}).items()
    return row | {way: refit["outcome"] for way, refit in refits} | {f"{way}_p": refit["p"] for way, refit in refits}


def test_there_are_audits_of_every_schema_to_open():
    versions = {json.loads(path.read_bytes())["schema_version"] for path in STORED}
    assert versions == set(range(1, reportgen.audit(linear(30), "y").schema_version + 1))


@pytest.mark.parametrize("path", STORED, ids=lambda path: "/".join(path.relative_to(FOLDER).parts[-2:]))
def test_a_stored_audit_opens_whole_and_renders(path):
    stored, audit = json.loads(path.read_bytes()), reportgen.load(path)
    again = json.loads(audit.to_bytes("json"))
    for part in ("created", "versions", "options", "verdicts", "verdict_causes"):
        assert again[part] == stored[part]
    assert lost(stored["data"], again["data"], {"source": None}) == {}
    assert lost(stored["data"]["source"], again["data"]["source"], {}) == {}
    assert lost(stored["model"], again["model"], {}) == {}
    for before, after in zip(stored["findings"], again["findings"], strict=True):
        assert lost(before, after, {"params": None}) == {}
        assert (
            lost(after["params"], before["params"], {"events": "rarer"} if stored["schema_version"] == 1 else {}) == {}
        )
    assert list(again["checks"]) == list(stored["checks"])
    for name, before in stored["checks"].items():
        after, moved = again["checks"][name], MOVED.get(name, {}) if stored["schema_version"] == 1 else {}
        assert (after["status"], lost(before["metrics"], after["metrics"], moved)) == (before["status"], {})
        for table, rows in before["tables"].items():
            for old, new in zip(rows, after["tables"][table], strict=True):
                assert lost(old, with_refits_spread(new), moved) == {}
        for chart, drawn in before["charts"].items():
            assert [p["layers"] for p in after["charts"][chart]["panels"]] == [p["layers"] for p in drawn["panels"]]
    score = f"{stored['checks']['overfit']['metrics']['cv_score']:.3f}"
    assert all(score in str(audit.restyled(lang=lang).document()) for lang in ("en", "ko"))


def test_an_old_audit_keeps_its_thresholds_and_its_advice():
    audit = reportgen.load(FOLDER / "schema-1-thorough.json")
    assert (audit.thresholds.vif, audit.thresholds.evidence) == (5, 0.001)
    assert re.search(r'reportgen.audit\(.*target="y".*drop=\["(twin|a)"\]', str(audit.document()))
    assert FittedModel.restore(audit.model) is None


def test_a_job_goes_on_from_a_history_of_schema_1(tmp_path):
    shop = Shop(tmp_path)
    shop.configure(SALES + 'by = "region"\n')
    shutil.copytree(FOLDER / "schema-1-history", shop.output)
    old = {path: path.read_bytes() for path in (shop.output / "sales").glob("*Z/*")}
    last = json.loads((shop.runs()[-1] / "audit.json").read_bytes())
    result = shop.night(rows=120, price=13, regions=("east", "north"))
    assert (result.exit_code, result.stderr) == (0, "")
    runs, damaged = History(shop.output / "sales").runs()
    assert (len(runs), damaged) == (3, [])
    assert shop.audit()["checks"]["changes"]["metrics"]["previous"] == last["created"]
    assert reportgen.load(shop.runs()[-1] / "audit-east.json").checks["changes"].tables["coefficients"]
    assert all(path.read_bytes() == content for path, content in old.items())
    assert "drift" in shop.index()


def reloaded(audit, tmp_path, change=lambda stored: None):
    stored = json.loads(audit.to_bytes("json"))
    change(stored)
    (tmp_path / "a.json").write_text(json.dumps(stored), encoding="utf-8")
    return reportgen.load(tmp_path / "a.json")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda a: a["checks"]["linearity"]["metrics"].pop("reset_p"), "damaged at checks.linearity.reset_p"),
        (lambda a: a["checks"]["fit"]["tables"]["coefficients"][1].update(se="x"), "checks.fit.coefficients.1.se"),
        (lambda a: a["model"].update(family="cauchy"), "damaged at model.family"),
        (lambda a: a["checks"].pop("complexity"), "damaged at checks.complexity"),
        (lambda a: a["options"].update(lang="fr"), "damaged at options"),
        (lambda a: a.pop("checks"), "damaged at checks"),
        (lambda a: a.update(findings=[7]), "is damaged"),
        (lambda a: a.update(schema_version=1), "is damaged"),
    ],
)
def test_a_damaged_audit_is_refused_when_it_is_opened(change, message, tmp_path):
    with pytest.raises(reportgen.ReportgenError, match=message):
        reloaded(reportgen.audit(linear(60), "y"), tmp_path, change)


def test_a_value_that_only_served_a_sentence_is_not_needed(tmp_path):
    stored = json.loads((FOLDER / "schema-1-linear.json").read_bytes())
    share = stored["checks"]["linearity"]["metrics"].pop("largest_share")
    (tmp_path / "a.json").write_text(json.dumps(stored), encoding="utf-8")
    assert reportgen.load(tmp_path / "a.json").checks["linearity"].measurement.largest_share == share


def test_a_name_that_reads_as_a_number_stays_a_name(tmp_path):
    audit = reportgen.audit(linear(60).rename(columns={"a": "Infinity", "y": "NaN"}), "NaN")
    assert reloaded(audit, tmp_path) == audit


def glm(family, **more):
    return lambda formula, frame: smf.glm(formula, frame, family=family, **{k: frame[v] for k, v in more.items()})


@pytest.mark.parametrize(
    ("make", "ours", "options", "theirs", "model", "covariance"),
    [
        (linear, "y ~ poly(a, 2) + log(b) * g", {}, "y ~ a + I(a**2) + np.log(b) * g", smf.ols, "nonrobust"),
        (linear, "log(y) ~ g + a:g + 0", {"errors": "hc3"}, "np.log(y) ~ g + a:g + 0", smf.ols, "HC3"),
        (binary, "won ~ a + g", {}, "I(1 * (won == 'yes')) ~ a + g", glm(sm.families.Binomial()), "nonrobust"),
        (counts, "n ~ a + g", {"exposure": "t"}, "n ~ a + g", glm(sm.families.Poisson(), exposure="t"), "nonrobust"),
    ],
)
def test_a_stored_model_predicts_other_rows_with_their_errors(make, ours, options, theirs, model, covariance, tmp_path):
    frame, new = make(200), make(30, seed=9)
    restored = FittedModel.restore(reloaded(reportgen.audit(frame, formula=ours, **options), tmp_path).model)
    table = read_table(new.drop(columns=restored.spec.formula.target.columns[0]), Settings())
    more = {"exposure": new.t} if "exposure" in options else {}
    expected = model(theirs, frame).fit(cov_type=covariance).get_prediction(new, **more)
    np.testing.assert_allclose(restored.means(table), expected.predicted_mean, rtol=1e-6)
    se = np.linalg.norm(restored.spec.encode(table) @ restored.estimates.covariance_factor, axis=1)
    np.testing.assert_allclose(se, getattr(expected, "linpred", expected).se_mean, rtol=1e-5)


def test_a_model_gives_no_prediction_for_a_blank_or_an_unseen_level():
    model = FittedModel.restore(reportgen.audit(linear(), formula="y ~ a + g").model)
    new = pd.DataFrame({"a": [9, 9, 9, None], "g": ["east", "south", None, "east"]})
    assert np.isnan(model.means(read_table(new, Settings()))).tolist() == [False, True, True, True]


def test_the_docs_recipe_gives_the_coefficients_errors():
    audit = json.loads(reportgen.audit(linear(), "y").to_bytes("json"))
    spec, estimates = audit["model"]["spec"], audit["model"]["estimates"]
    se = np.array([np.linalg.norm(row) for row in estimates["covariance_factor"]]) / spec["scale"]
    np.testing.assert_allclose(se[1:], [row["se"] for row in audit["checks"]["fit"]["tables"]["coefficients"][1:]])
