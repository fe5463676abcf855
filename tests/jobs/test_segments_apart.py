import json
import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import special, stats

import reportgen
from reportgen.jobs.contrasts import Estimate, contrasts
from reportgen.render.document import Bullets, Paragraph, plain

STORES = ("east", "north", "south", "west")
FAMILIES = {"linear": sm.families.Gaussian(), "logistic": sm.families.Binomial(), "poisson": sm.families.Poisson()}


def shops(family="linear", lift=0.0, tilt=0.0, rows=400):
    """North is lifted, and south is tilted about the overall mean of x. West differs only in having a larger x."""
    random, store = np.random.default_rng(1), np.repeat(STORES, rows)
    x = random.normal(10 + (store == "west"), 1)
    usual = 0.5 * (x - 10)
    true = usual + lift * (store == "north") + tilt * (store == "south") * (x - x.mean())
    link = FAMILIES[family].link
    draw = {"linear": random.normal, "logistic": lambda mean: random.binomial(1, mean), "poisson": random.poisson}
    return pd.DataFrame({"store": store, "x": x, "y": draw[family](link.inverse(true)), "guess": link.inverse(usual)})


def overview(frame, **options):
    return reportgen.audit_by(frame, "store", workers=1, **options).overview


def levels_of(audit):
    return audit.table("segments", "levels").set_index("name")


def said(audit, lang="en"):
    blocks = audit.restyled(lang=lang).document().blocks
    texts = [
        text for b in blocks if isinstance(b, Paragraph | Bullets) for text in getattr(b, "items", None) or [b.text]
    ]
    return " ".join(map(plain, texts)).replace("\xa0", " ")


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("model", [{"formula": "y ~ x"}, {"target": "y", "predictions": "guess"}], ids=["fit", "given"])
def test_a_level_and_a_slope_are_each_put_down_to_the_right_segment(family, model):
    frame, link = shops(family, lift=0.8, tilt=-0.8), FAMILIES[family].link
    audit = overview(frame, family=family, **model)
    levels, apart = levels_of(audit), audit.table("segments", "apart")
    assert (levels.index[levels.differs].tolist(), apart.segment.tolist()) == (["north"], ["south"])

    frame["z"] = frame.x if "formula" in model else link(frame.guess)
    for name, rows in frame.groupby("store"):
        if family == "linear":
            fit = smf.ols("y ~ z", rows).fit(cov_type="nonrobust" if "formula" in model else "HC3")
        else:
            fit = smf.glm("y ~ z", rows, family=FAMILIES[family]).fit(
                cov_type="nonrobust" if "formula" in model else "HC0"
            )
        expected = fit.t_test([1, frame.z.mean()])
        assert levels.estimate[name] == pytest.approx(expected.effect.item(), abs=1e-6)
        # Counts are widened for overdispersion, and statsmodels has no HC3 for a likelihood.
        assert levels.se[name] == pytest.approx(expected.sd.item(), rel=1e-6 if family == "linear" else 0.08)
        assert name != "south" or apart.estimate[0] == pytest.approx(fit.params.z)
    assert levels.gap["north"] == pytest.approx(0.8 if family == "linear" else np.exp(0.8), rel=0.25)
    assert re.search(r"is higher in north than in east, south and west: [\d.%]+ in north, against", said(audit))
    assert re.search(r"is −0\.\d+ in south, against [\d.]+ in east, north and west", said(audit))
    assert "north 집단의" in said(audit, "ko")


def test_segments_of_one_population_are_alike_whatever_their_predictors():
    assert "No segment differs from the others in level or in any effect" in said(overview(shops(), formula="y ~ x"))


def test_levels_are_compared_across_different_codings():
    frame = shops(lift=-1).assign(kind=np.tile(list("abbc"), 400))
    frame["y"] += 5 * (frame.kind == "a")
    frame = frame[(frame.store != "east") | (frame.kind != "a")]  # east has another reference level
    levels = levels_of(overview(frame, formula="y ~ poly(x, 2) + kind"))
    assert levels.index[levels.differs].tolist() == ["north"]
    for name, rows in frame.groupby("store"):
        fit = smf.ols("y ~ x + I(x**2) + kind", rows).fit()
        expected = fit.predict(pd.DataFrame({"x": frame.x.mean(), "kind": list("bbc")})).mean()
        assert levels.expected[name] == pytest.approx(expected, abs=1e-3)


def test_a_segment_with_one_value_of_a_predictor_is_left_out():
    frame = shops().assign(z=np.tile([0.0, 1, 2, 3.5], 400))
    frame.loc[frame.store == "east", "z"] = 9
    audit = overview(frame.assign(y=frame.y + frame.z), formula="y ~ x + z")
    assert levels_of(audit).differs.to_dict() == dict.fromkeys(STORES[1:], False)
    assert "east could not be estimated there" in said(audit)


def test_segments_that_share_no_level_of_a_category_are_not_compared():
    frame = shops(lift=1)
    audit = overview(frame.assign(till=frame.store + np.tile(["1", "2"], 800)), formula="y ~ x + till")
    assert "Fewer than two segments could be estimated" in said(audit)


def test_related_rows_widen_the_errors_or_else_are_warned_of():
    frame = shops(lift=3).assign(till=np.arange(1600) // 20)
    frame["y"] += np.random.default_rng(2).normal(size=80)[frame.till]
    plain_errors = overview(frame, formula="y ~ x", group="till")
    assert "chance may explain more" in said(plain_errors)
    for model in ({"formula": "y ~ x", "errors": "cluster"}, {"target": "y", "predictions": "guess"}):
        audit = overview(frame, group="till", **model)
        assert levels_of(audit).se["east"] > 2 * levels_of(plain_errors).se["east"]
        assert "chance may explain more" not in said(audit)


def test_a_small_gap_between_large_levels_can_be_read():
    frame = shops(lift=1)
    text = said(overview(frame.assign(y=frame.y + 5000), formula="y ~ x"))
    assert re.search(r"5,001\.\d in north, against 5,000\.\d", text)


def test_an_overview_stored_without_levels_claims_nothing_of_them(tmp_path):
    stored = json.loads(overview(shops(lift=1, tilt=1), formula="y ~ x").to_bytes("json"))
    check = stored["checks"]["segments"]
    del check["metrics"]["contrasted"], check["tables"]["apart"], check["tables"]["levels"]
    (tmp_path / "old.json").write_text(json.dumps(stored), encoding="utf-8")
    text = said(reportgen.load(tmp_path / "old.json"))
    assert "The effect of x differs" in text
    assert not re.search("stands apart|same predictor values", text)


def test_two_estimates_are_compared_by_welchs_test():
    found = contrasts({"a": Estimate(0, 0.1, 29), "b": Estimate(1, 0.3, 9)}, 0.05)
    welch = stats.ttest_ind_from_stats(0, 0.1 * 30**0.5, 30, 1, 0.3 * 10**0.5, 10, equal_var=False)
    assert (found["a"].apart, found["b"]) == (False, (0, pytest.approx(welch.pvalue), True))


def test_far_estimates_do_not_make_the_others_look_odd():
    values = {"a": 0.1, "b": -0.1, "c": 0, "far": 1000, "near": -8}
    found = contrasts({name: Estimate(value, 1, np.inf) for name, value in values.items()}, 0.05)
    assert [name for name in found if found[name].apart] == ["far", "near"]
    assert found["near"][:2] == pytest.approx((0, 5 * 2 * special.ndtr(-8 / (4 / 3) ** 0.5)))


@pytest.mark.parametrize("sizes", [[30, 30], [12] * 20, [4] * 30, [3] * 10 + [200] * 3, [5, 8, 30, 300, 1000]])
def test_false_alarms_keep_to_alpha_however_many_the_segments(sizes):
    random = np.random.default_rng(0)

    def is_alarm():
        samples = {str(k): random.normal(size=n) for k, n in enumerate(sizes)}
        means = {k: Estimate(y.mean(), y.std(ddof=1) / len(y) ** 0.5, len(y) - 1) for k, y in samples.items()}
        return any(contrast.apart for contrast in contrasts(means, 0.05).values())

    assert np.mean([is_alarm() for _ in range(1500)]) < 0.07
