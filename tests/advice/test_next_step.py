"""The one command is run exactly as printed, and must give just the warnings that it promised."""

import shlex

import numpy as np
import pandas as pd
import pytest

import reportgen
from benchmarks.warnings_small_defects import SMALL_DEFECTS, SMALL_PAIRS
from reportgen.render.document import Code
from reportgen.settings import command_words
from tests.advice.test_remedies import BASE, FLAWED
from tests.tables import EXAMPLES, linear, metrics, prose, table, warned

RNG = np.random.default_rng(3)
SHOP = np.arange(400) % 40
CURVED = FLAWED["curve"][1]
IN_SHOPS = CURVED.assign(shop=SHOP, y=CURVED.y + RNG.normal(0, 2, 40)[SHOP])
TANGLED = CURVED.assign(twin=CURVED.a + RNG.normal(0, 0.2, 400), y=CURVED.y + CURVED.b * RNG.normal(size=400))
TABLES = {name: (frame, {"target": "y"}) for name, (_, frame) in FLAWED.items()} | {
    "shops and a curve": (IN_SHOPS, {"target": "y"}),
    "three flaws": (TANGLED, {"target": "y", "drop": ["g"], "lang": "ko", "seed": 4, "reduced": "~ a"}),
}
TABLES |= {kind.label: kind.table(150, 0) for kind in (*SMALL_DEFECTS, *SMALL_PAIRS)}
ALWAYS_MENDED = {"leakage", "autocorrelation", "spurious-trend", "heteroscedasticity", "interaction"}


def commands_on_page_one(audit, interface="command"):
    blocks = audit.document(interface).blocks
    page = blocks[: [type(block).__name__ for block in blocks].index("PageBreak")]
    return [block.text for block in page if isinstance(block, Code)]


@pytest.mark.parametrize("name", TABLES)
def test_the_printed_command_gets_the_warnings_that_it_promised(name, run):
    frame, options = TABLES[name]
    frame.to_csv("my table.csv", index=False)
    shown = run("audit 'my table.csv' -o before.json", *command_words(options)).stdout
    before = reportgen.load("before.json")
    printed = [line.strip() for line in shown.splitlines() if line.startswith("  reportgen audit")]
    assert printed == commands_on_page_one(before)
    if before.next_step is None:
        # No option takes out a row, lifts a cap, or fits a family that does not exist.
        assert (printed, name in FLAWED, warned(before) & ALWAYS_MENDED) == ([], False, set())
        return
    assert shlex.split(printed[0]) == ["reportgen", "audit", "my table.csv", *before.next_step.options]
    assert run(printed[0].removeprefix("reportgen"), "-o", "after.json").exit_code == 0
    after, mended = reportgen.load("after.json"), table(before, "mending", "models").loc["mended"]
    assert warned(after) == set(before.next_step.stays)
    assert warned(before) - warned(after) == set(before.next_step.removes)
    assert (after.verdicts.coefficients, after.data.rows_used) == (mended.coefficients_verdict, mended.rows)
    assert metrics(after, "overfit")["cv_score"] == pytest.approx(metrics(before, "mending")["own_score"])
    coefficients = table(before, "mending", "coefficients").mended_estimate.dropna()
    np.testing.assert_allclose(table(after, "fit", "coefficients").estimate[coefficients.index], coefficients)


def test_several_flaws_are_ended_together():
    audit = reportgen.audit(TANGLED, "y")
    assert set(audit.next_step.removes) == {"nonlinearity", "collinearity", "heteroscedasticity"}
    assert (audit.next_step.stays, audit.next_step.settings["errors"]) == ([], "hc3")


def test_the_example_is_mended_whole():
    audit = reportgen.audit(EXAMPLES / "houses.csv", "price")
    assert (audit.next_step.removes, audit.next_step.stays) == (["nonlinearity", "collinearity"], [])
    assert audit.next_step.cv_score > metrics(audit, "overfit")["cv_score"] + 0.03


def test_in_python_it_is_a_call_that_does_the_same():
    frame = TANGLED.assign(unwanted=RNG.normal(size=400))
    [call] = commands_on_page_one(reportgen.audit(frame, "y", drop="unwanted", thresholds={"vif": 8}), "python")
    after = eval(call, {"reportgen": reportgen, "frame": frame})
    assert (warned(after), after.thresholds.vif, "unwanted" in after.model.predictors) == (set(), 8, False)


def test_both_models_are_scored_on_folds_that_keep_each_group_whole():
    audit, grouped = reportgen.audit(IN_SHOPS, "y"), reportgen.audit(IN_SHOPS, "y", group="shop")
    honest = metrics(grouped, "overfit")["cv_score"]
    assert table(audit, "mending", "models").cv_score["current"] == pytest.approx(honest)
    assert table(audit, "remedies", "candidates").cv_score["current"] == pytest.approx(honest)
    assert honest != pytest.approx(metrics(audit, "overfit")["cv_score"])
    assert (audit.next_step.settings["group"], audit.next_step.settings["errors"]) == ("shop", "cluster")


def multiplicative(rng):
    a, b = rng.lognormal(size=(2, 200))
    return pd.DataFrame({"a": a, "b": b, "y": a**1.5 * b**0.5 * rng.lognormal(0, 0.2, 200)})


def rates(rng):
    a, b = rng.uniform(0, 1, (2, 120))
    return pd.DataFrame({"a": a, "b": b, "y": 1 / (1 + 4 * a + 2 * b + rng.normal(0, 0.25, 120))})


def years(rng):
    year = rng.integers(1990, 2020, 300)
    return pd.DataFrame({"built": year, "y": (year - 2003) ** 2 / 20 + rng.normal(size=300)})


def codes(rng):
    code = rng.integers(1, 6, 300)
    return pd.DataFrame({"kind": code, "y": np.array([0, 3, -1, 2, -2, 1])[code] + rng.normal(size=300)})


def small_counts(rng):
    a = rng.normal(size=300)
    return pd.DataFrame({"a": a, "y": rng.poisson(np.exp(0.8 * a))})


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (multiplicative, ["--formula", "log(y) ~ log(a) + log(b)"]),
        (rates, ["--formula", "I(1 / y) ~ a + b"]),
        (years, ["--formula", "y ~ center(built) + I(center(built)**2)"]),
        (codes, ["--target", "y", "--categorical", "kind"]),
        (small_counts, ["--target", "y", "--family", "poisson"]),
    ],
)
def test_it_makes_the_textbooks_move(make, options):
    assert reportgen.audit(make(np.random.default_rng(0)), "y").next_step.options == options


def test_a_sound_model_has_none_and_an_accepted_warning_is_left_alone():
    assert reportgen.audit(linear(), "y").next_step is None
    assert reportgen.audit(CURVED, "y", mute="nonlinearity").next_step is None


def test_only_a_label_is_added_as_a_confounder_and_with_a_caveat():
    level = (BASE.a - BASE.a.mean()).round().clip(-3, 3)
    x = level + RNG.normal(0, 1.5, 400)
    frame = pd.DataFrame({"x": x, "z": level, "y": 3 * level - x + RNG.normal(size=400)})
    as_number = reportgen.audit(frame, formula="y ~ x")
    assert ("confounding" in warned(as_number), as_number.next_step) == (True, None)
    labelled = frame.assign(z="L" + level.astype(int).astype(str))
    as_label = reportgen.audit(labelled, formula="y ~ x")
    assert as_label.next_step.settings == {"formula": "y ~ x + z"}
    assert "only if you judge that z belongs" in prose(as_label)
    dropped = reportgen.audit(labelled, "y", drop="z")
    assert ("confounding" in warned(dropped), dropped.next_step) == (True, None)


def test_a_test_frame_is_left_to_the_caller():
    fitted, tested = CURVED.iloc[60:], CURVED.head(60)
    audit = reportgen.audit(fitted, "y", test=tested)
    [call] = commands_on_page_one(audit, "python")
    after = eval(call, {"reportgen": reportgen, "frame": fitted, "test_frame": tested})
    assert (warned(after), metrics(after, "overfit")["test_rows"]) == (set(), 60)
    assert warned(reportgen.audit(fitted, **audit.next_step.settings)) == set()


def test_a_trial_that_would_be_refused_loses_no_report():
    frame = IN_SHOPS.assign(shop=np.where(np.arange(400) < 9, np.nan, SHOP), q=["u"] * 5 + ["v"] * 395)
    assert "autocorrelation" in warned(reportgen.audit(frame, formula="y ~ a + b + q"))


def test_the_page_names_no_folder_outside_the_working_one(run, tmp_path):
    CURVED.to_csv(tmp_path / "t.csv", index=False)
    assert str(tmp_path / "t.csv") in run("audit -o a.json --target y", tmp_path / "t.csv").stdout
    assert commands_on_page_one(reportgen.load("a.json"))[0].startswith("reportgen audit t.csv ")
