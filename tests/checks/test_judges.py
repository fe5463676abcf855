"""Each judge, on a harmless table's measurement with a few numbers changed."""

from dataclasses import replace
from functools import cache
from math import nan

import pytest

from reportgen.checks.battery import BATTERY
from reportgen.results import FINDINGS, Finding
from reportgen.results.measurements.data import AliasedColumn, CollinearGroup, SuspectCode, UnparsedCells
from reportgen.results.measurements.fit import TestRow as Outcome
from reportgen.results.measurements.prediction import LearningPoint
from reportgen.results.measurements.residuals import Adjustment, PivotalRow, StrayRow, TrendedLink
from reportgen.results.measurements.scoring import Gap, Level, Shift
from reportgen.thresholds import Thresholds
from tests.source import remarks_of
from tests.tables import binary, counts, linear, study_of

CHECKS = {check.name: check for check in BATTERY}


@cache
def harmless(name):
    if name == "classification":
        study = study_of(binary(), target="won")
    elif name == "dispersion":
        study = study_of(counts(), target="n", exposure="t")
    elif name in ("confounding", "trend"):
        study = study_of(linear().assign(year=range(1780, 2020)), formula="y ~ a + b + g")
    else:
        study = study_of(linear(), target="y", reduced="~ a")
    return CHECKS[name].measure(study)


def first_row(table, **changes):
    return lambda m: {table: [replace(getattr(m, table)[0], **changes), *getattr(m, table)[1:]]}


def every_row(table, also=(), **changes):
    return lambda m: {table: [replace(row, **changes) for row in getattr(m, table)], **dict(also)}


def learning(trained, before, now):
    points = [LearningPoint(name="", rows=50, model=0.5, tree=tree) for tree in (before, now)]
    return {"training_skill": trained, "learning": points}


def shifted(**changes):
    level = Level(predicted=5, observed=5, size=0, is_ratio=False, p=1)
    shift = Shift(
        expected_score=0.7, score=0.6, chance_score=0, rows=200, skill=0.6, had_signal=True, error_ratio=1, error_p=1,
        level=level, link_kept=1, link_p=1, cause="relationship",
    )  # fmt: skip
    return {"scored": "test", "shift": replace(shift, **changes)}


REJECTING = [Outcome(name="", statistic=9, df=1, p=0.003)]
SEPARATED = {"separating": ["a"], "separation_by_chance": 1e-9, "separates": "outcomes"}
GROUP = [CollinearGroup(name="a", columns=["a", "b"], size=2, correlation=0.99, vif=40)]
ALIAS = [AliasedColumn(name="b", depends_on=["a"], columns=["a", "b"])]
EVENTS = {"events": 50, "slopes": 4, "events_per_coefficient": 12.5}
SKEWED = {"shapiro_p": 1e-5, "core_skew": 1.5}
IN_TIME = {"time": "day", "tests": REJECTING, "breusch_godfrey_p": 1e-5}
IN_PANEL = IN_TIME | {"autocorrelation": 0.9, "series": "firm"}
GAP = {"train_score": 0.8, "judged_score": 0.6, "error_ratio": 2, "error_ratio_of_others": 2}
HIDER = Adjustment(
    name="c", coefficient="a", before=-1, after=9, kept_share=-9, p_before=0.4, p_after=1e-9, adjusted_p=1e-9
)
ON_TEST = {"test_rows": 99, "test_score": 0.2}
REFOLDED = {"refolded_by": "shop", "refolded_kind": "grouped", "refolded_score": 0.3, "refolded_error_ratio": 2}
GIVEN = {"scored": "given", "own_fit": False}
OFF_LEVEL = Level(predicted=5, observed=7, size=0.8, is_ratio=False, p=1e-6)
CODES = [SuspectCode(name="a", text="-9", count=1, rows=[2])]
UNPARSED = [UnparsedCells(name="a", count=1, rows=[2], values=["x"])]
SLIGHT_CURVE = {"reset_confirmed_p": 1e-5, "reset_share": 0.02}
IN_GROUPS = {"tests": REJECTING, "group": "shop", "group_p": 0, "intraclass_correlation": 0.2, "groups": 30}
MOVER = {"dfbetas": 2, "adjusted_p": 1e-6}
ZIGZAG = ("nonlinearity", "warning", "codes")
MISFITS = ("counts", "proportion", "binary")
OTHER_SCALE = {"box_cox_power": 0, "box_cox_own_power": 1, "box_cox_p": 1e-4}
PILE = {"pile_rows": 20, "pile_neighbour_rows": 2}
IMPOSSIBLE = {"impossible_share": 0.1, "end_share": 0.1}
UNORDERED = {"kind": "rating", "unordered_share": 0.3, "unordered_p": 1e-9, "end_share": 0.3}


def adjusted(kept_share, p=1e-5, p_after=0.5):
    row = Adjustment(
        name="z", coefficient="a", before=1, after=kept_share, kept_share=kept_share, p_after=p_after, adjusted_p=p
    )
    return {"columns": [row]}


def trended(change_p=0.5, p=1e-5, detrended_p=1e-5, **whole):
    link = TrendedLink(
        name="a", columns=["a"], persistence=0.95, estimate=1, classic_p=1e-5, p=p, change_estimate=1,
        change_p=change_p, detrended_p=detrended_p,
    )  # fmt: skip
    return {"links": [link], "autocorrelation": 0.9, "unit_root_p": 0.4} | whole


def strays(count, dfbetas, distance=8, share=0.3):
    rows = [StrayRow(name=str(k), row=k, observed=9, expected=1, distance=distance) for k in range(count)]
    moved = {"stray_dfbetas": dfbetas, "stray_coefficient": "a", "stray_share": share}
    return {"strays": rows, "stray_rows": list(range(count))} | moved


def pivotal(confirmed):
    return {
        "pivotal": [PivotalRow(name="9", row=9, coefficient="a", columns=["a"], error_ratio=5, confirmed=confirmed)]
    }


# A finding is (code, severity, variant), and a remark its code.
CASES = [
    ("fit", {"converged": False}, ("not-converged", "critical", "default")),
    ("fit", {"perfect": True}, ("perfect-fit", "critical", "default")),
    ("fit", {"perfect": True}, "exact"),
    ("fit", {"perfect": True, "saturated": True}, ("perfect-fit", "critical", "saturated")),
    ("fit", {"perfect": True, "saturated": True, "columns": 999}, "minimum-norm"),
    ("fit", {"centred": False}, "uncentred"),
    ("fit", SEPARATED, ("separation", "critical", "quasi")),
    ("fit", SEPARATED, "penalised"),
    ("fit", SEPARATED | {"perfect": True}, ("separation", "critical", "complete")),
    ("fit", SEPARATED | {"perfect": True, "saturated": True}, ("separation", "critical", "saturated")),
    ("fit", SEPARATED | {"separation_by_chance": 0.1}, ("separation", "info", "small")),
    ("fit", SEPARATED | {"separation_by_chance": 0.1}, "penalised-few"),
    ("fit", SEPARATED | {"separates": "zeros"}, ("separation", "critical", "zeros")),
    ("fit", SEPARATED | {"separates": "zeros", "separation_by_chance": 0.1}, ("separation", "info", "few-zeros")),
    ("comparison", {"p": 0.04}, "differs"),
    ("comparison", {"p": 0.06}, "suffices"),
    ("comparison", {"p": nan}, "untestable"),
    ("data_quality", {}, "clean"),
    ("data_quality", {"rows_read": 270}, ("missing-data", "warning", "default")),
    ("data_quality", {"rows_read": 260}, ("missing-data", "info", "few")),
    ("data_quality", {"emptiest_columns": ["z"]}, ("missing-data", "info", "columns")),
    ("data_quality", {"repeats": 5}, ("duplicate-rows", "warning", "default")),
    ("data_quality", {"repeats": 4}, ("duplicate-rows", "info", "few")),
    ("data_quality", {"repeats": 40, "repeats_by_chance": 10}, "clean"),
    ("data_quality", {"codes": CODES}, ("suspect-values", "warning", "codes")),
    ("data_quality", {"unparsed": UNPARSED}, ("suspect-values", "warning", "unparsed")),
    ("leakage", {"r2": 0.9995}, ("leakage", "critical", "default")),
    ("leakage", {"r2": 0.9995, "predictors": 1}, "none"),
    ("leakage", {"r2": 0.99, "left_to_others": 0.01, "r2_of_others": 0.5}, ("leakage", "critical", "default")),
    ("leakage", {"r2": 0.99, "left_to_others": 0.5, "r2_of_others": 0.5}, "none"),
    ("leakage", {"same_order": True}, ("leakage", "critical", "order")),
    ("leakage", {"auc": 0.9995}, ("leakage", "critical", "binary")),
    ("leakage", {"r2_of_few": 0.99995}, ("leakage", "critical", "together")),
    ("leakage", {"ranged": "g", "ranged_overlap": 9, "ranged_r2": 0.6}, ("leakage", "critical", "ranges")),
    ("leakage", {"ranged": "g", "ranged_overlap": 0.1, "ranged_r2": 0.9}, "none"),
    ("target_range", {}, "free"),
    ("target_range", PILE | {"pile_value": 1, "highest": 1}, ("censored-target", "warning", "cap")),
    ("target_range", PILE | {"pile_value": 0, "highest": 1}, ("censored-target", "warning", "floor")),
    ("target_range", PILE | {"pile_neighbour_rows": 9}, "free"),
    ("target_range", {"kind": "rating", "impossible_share": 0.01, "end_share": 0.1}, "harmless"),
    *(("target_range", IMPOSSIBLE | {"kind": kind}, ("wrong-family", "warning", kind)) for kind in MISFITS),
    ("target_range", {"kind": "rating", "end_share": 0.6}, ("wrong-family", "warning", "rating")),
    ("target_range", UNORDERED, ("wrong-family", "warning", "classes")),
    ("confounding", {}, "steady"),
    ("confounding", adjusted(-0.2, p_after=0.01), ("confounding", "warning", "default")),
    ("confounding", adjusted(-0.2), ("confounding", "warning", "removed")),
    ("confounding", adjusted(0.3, p=0.2), "inconclusive"),
    ("confounding", adjusted(0.3), ("confounding", "info", "weakened")),
    ("confounding", adjusted(-0.2, p=0.2), "inconclusive"),
    ("interaction", {}, "additive"),
    ("interaction", first_row("pairs", adjusted_p=1e-4, share=0.1), ("interaction", "warning", "default")),
    ("interaction", first_row("pairs", adjusted_p=0.1, share=0.1), "inconclusive"),
    ("interaction", first_row("pairs", adjusted_p=1e-4, share=0.02), "slight"),
    ("trend", {}, "untrended"),
    ("trend", trended(), ("spurious-trend", "critical", "default")),
    ("trend", trended(p=0.2), ("spurious-trend", "warning", "default")),
    ("trend", trended(change_p=0.001), "confirmed"),
    ("trend", trended(unit_root_p=1e-4), "anchored"),
    ("trend", trended(detrended_p=0.4, autocorrelation=0.1, time_p=1e-9), ("spurious-trend", "critical", "steady")),
    ("sample_size", {}, "ample"),
    ("sample_size", EVENTS, "ample-events"),
    ("sample_size", {"df_residual": 0}, ("too-few-rows", "critical", "saturated")),
    ("sample_size", {"df_residual": 2}, ("too-few-rows", "critical", "default")),
    ("sample_size", {"rows_per_coefficient": 2.9}, ("too-few-rows", "warning", "default")),
    ("sample_size", {"rows_per_coefficient": 9}, ("too-few-rows", "info", "modest")),
    ("sample_size", EVENTS | {"events_per_coefficient": 2}, ("too-few-rows", "warning", "events")),
    ("sample_size", EVENTS | {"events_per_coefficient": 5}, ("too-few-rows", "info", "modest-events")),
    ("sample_size", EVENTS | {"rarer_share": 0.04}, ("imbalance", "warning", "default")),
    ("sample_size", EVENTS | {"rarer_share": 0.15}, ("imbalance", "info", "default")),
    ("collinearity", {}, "low"),
    ("collinearity", {"groups": GROUP}, ("collinearity", "warning", "default")),
    ("collinearity", {"groups": GROUP, "saturated": True}, ("collinearity", "critical", "saturated")),
    ("collinearity", {"aliased": ALIAS}, ("aliased", "warning", "default")),
    ("collinearity", {"aliased": ALIAS}, "rest-low"),
    ("collinearity", {"predictor_count": 1}, "lone"),
    ("collinearity", {"saturated": True}, "saturated"),
    ("collinearity", {"max_vif": 12}, "by-construction"),
    ("collinearity", {"condition_index": 31}, "condition-index"),
    ("linearity", {}, "straight"),
    ("linearity", first_row("curvature", adjusted_p=0.001, share=0.06), ("nonlinearity", "warning", "default")),
    ("linearity", first_row("curvature", adjusted_p=0.001, share=0.8), ("nonlinearity", "critical", "default")),
    ("linearity", first_row("curvature", p=1e-5, adjusted_p=0.001, share=0.04), "slight"),
    ("linearity", first_row("curvature", p=1e-3, adjusted_p=0.02, share=0.06), "weak-evidence"),
    ("linearity", {"reset_confirmed_p": 1e-5, "reset_share": 0.06}, ("nonlinearity", "warning", "overall")),
    ("linearity", SLIGHT_CURVE | {"fixed_dispersion": True}, ("nonlinearity", "warning", "overall")),
    ("linearity", first_row("curvature", adjusted_p=0, share=0.2, shape="levels"), ZIGZAG),
    ("linearity", first_row("curvature", p=0.1, adjusted_p=0.6, share=0.72), "inconclusive"),
    ("dispersion", {"ratio": 1.1, "p": 0.3}, "as-assumed"),
    ("dispersion", {"ratio": 1.4, "p": 1e-4}, ("overdispersion", "warning", "default")),
    ("dispersion", {"ratio": 1.1, "weighted_ratio": 3, "p": 1e-4}, ("overdispersion", "warning", "large-counts")),
    ("dispersion", {"ratio": 1.4, "p": 0.2}, "inconclusive"),
    ("dispersion", {"ratio": 1.4, "p": 0.2}, ("overdispersion", "info", "unproven")),
    ("dispersion", {"ratio": 1.2, "weighted_ratio": 1.2, "p": 1e-9}, "slight"),
    ("dispersion", {"ratio": 0.5, "p_under": 1e-9}, "under"),
    ("variance", {}, "even"),
    ("variance", {"spread_p": 0.001, "spread_ratio": 1.8}, ("heteroscedasticity", "warning", "default")),
    ("variance", {"spread_p": 0.001, "spread_ratio": 1.6, "white_p": 0.01}, "slight"),
    ("variance", {"spread_p": 0.1, "spread_ratio": 1.8, "white_p": 0.01}, "weak-evidence"),
    ("variance", {"straightened": True}, "curve"),
    ("variance", {"spread_p": 0.5, "spread_ratio": 3}, "inconclusive"),
    ("variance", {"spread_ratio": nan}, "unmeasured"),
    ("normality", {}, "normal"),
    ("normality", OTHER_SCALE | {"shapiro_p": 0.02, "core_skew": 1.5}, ("non-normal", "warning", "skewed")),
    ("normality", {"tests": REJECTING, "kurtosis": 204}, "outermost"),
    ("normality", {"rows": 30}, "inconclusive"),
    ("normality", SKEWED, ("non-normal", "warning", "skewed")),
    ("normality", {"shapiro_p": nan, "jarque_bera_p": 0, "core_kurtosis": 6}, ("non-normal", "warning", "tails")),
    ("normality", SKEWED | {"explained_by": "curve"}, "curve"),
    ("normality", SKEWED | {"explained_by": "uneven"}, "uneven"),
    ("normality", {"tests": REJECTING}, "slight"),
    ("normality", {"tests": REJECTING, "core_skew": 1.5}, "weak-evidence"),
    ("independence", {"durbin_watson": 0.2}, "no-order"),
    ("independence", IN_TIME | {"autocorrelation": -0.3}, ("autocorrelation", "warning", "default")),
    ("independence", IN_TIME | {"autocorrelation": 0.2}, "slight"),
    ("independence", IN_TIME, "durbin-watson"),
    ("independence", {"tests": [replace(REJECTING[0], p=0.5)]}, "independent"),
    ("independence", IN_GROUPS, ("autocorrelation", "warning", "clustered")),
    ("independence", IN_GROUPS | {"groups": 5}, ("autocorrelation", "warning", "few-groups")),
    ("independence", IN_GROUPS | {"group_p": 0.03}, "inconclusive"),
    ("independence", IN_TIME | {"autocorrelation": 0.9}, ("autocorrelation", "warning", "persistent")),
    ("independence", IN_PANEL | {"series_count": 20}, ("autocorrelation", "warning", "panel")),
    ("independence", IN_PANEL | {"series_count": 5}, ("autocorrelation", "warning", "default")),
    ("influence", {}, "none"),
    ("influence", {"outlier_p": 0.02, "outlier_share": 0.3}, "inconclusive"),
    ("influence", {"outlier_p": 0.02, "outlier_share": 0.03}, "no-cluster"),
    ("influence", strays(4, dfbetas=5), ("influential-rows", "warning", "together")),
    ("influence", strays(1, dfbetas=0.2), ("outlier", "warning", "default")),
    ("influence", strays(1, dfbetas=0.2, share=0.02), ("outlier", "info", "mild")),
    ("influence", strays(1, dfbetas=0.2, share=0.02, distance=20), ("outlier", "warning", "default")),
    ("influence", pivotal(confirmed=False), ("influential-rows", "critical", "alone")),
    ("influence", pivotal(confirmed=True), "none"),
    ("influence", {"pinned": 1}, "pinned"),
    ("influence", {"widened": True}, "widened"),
    ("influence", first_row("rows", **MOVER), ("influential-rows", "warning", "default")),
    ("influence", first_row("rows", dfbetas=2, adjusted_p=0.5), ("influential-rows", "info", "agreeing")),
    ("influence", first_row("rows", **MOVER, explained_by="curve"), ("influential-rows", "info", "curve")),
    ("influence", first_row("rows", **MOVER, explained_by="spread"), ("influential-rows", "info", "spread")),
    ("overfit", {}, "holds"),
    ("overfit", {}, "scores"),
    ("overfit", {"beats_baseline": False}, "weak"),
    ("overfit", GAP, ("overfit", "warning", "default")),
    ("overfit", GAP | {"judged_score": 0.3}, ("overfit", "critical", "default")),
    ("overfit", GAP | {"fold_kind": "ordered"}, ("overfit", "warning", "ordered")),
    ("overfit", GAP | {"fold_kind": "grouped"}, ("overfit", "warning", "grouped")),
    ("overfit", GAP | {"error_ratio_of_others": 1}, ("overfit", "info", "one-row")),
    ("overfit", GAP | {"error_ratio": 1.2}, ("overfit", "info", "mild")),
    ("confounding", {"columns": [HIDER]}, ("confounding", "warning", "hidden")),
    ("overfit", {}, "holds"),
    ("overfit", GAP | {"of_estimator": True, "columns_per_row": 0.5}, ("overfit", "info", "mild")),
    ("overfit", REFOLDED, ("overfit", "warning", "new-groups")),
    ("overfit", REFOLDED | {"refolded_kind": "ordered"}, ("overfit", "warning", "later-rows")),
    ("overfit", REFOLDED | {"refolded_error_ratio": 1.2}, "holds"),
    ("scoring", shifted(error_ratio=1.6, error_p=1e-4), ("fails-on-new-data", "warning", "relationship")),
    ("scoring", shifted(link_kept=0.2, link_p=1e-4, score=0.1), ("fails-on-new-data", "critical", "relationship")),
    ("scoring", shifted(level=OFF_LEVEL, cause="level"), ("fails-on-new-data", "warning", "level")),
    ("scoring", shifted(level=OFF_LEVEL, cause="predictors"), ("fails-on-new-data", "warning", "predictors")),
    ("scoring", shifted(error_ratio=1.4, error_p=1e-9), "holds"),
    ("scoring", shifted(error_ratio=2.5, error_p=0.05), "inconclusive"),
    ("scoring", shifted(error_ratio=0.3, better_p=1e-9), "easier"),
    ("scoring", shifted() | {"scored": "given"}, "steady"),
    ("scoring", {"scored": "test", "rows_unseen": 40}, ("fails-on-new-data", "warning", "unseen")),
    ("scoring", {"scored": "test", "rows_incomplete": 99}, ("fails-on-new-data", "warning", "incomplete")),
    ("scoring", {"scored": "test", "copied_share": 0.5}, ("fails-on-new-data", "warning", "copies")),
    ("scoring", shifted(error_ratio=2, error_p=1e-9, recovered="2010"), ("fails-on-new-data", "warning", "past")),
    ("scoring", {"scored": "test", "repeated_share": 0.5}, ("fails-on-new-data", "warning", "repeats")),
    ("scoring", shifted() | {"known_group_share": 1}, "known-groups"),
    ("scoring", {"scored": "test", "rows_unseen": 4}, "skipped"),
    ("data_quality", {"unread_columns": ["size"]}, ("missing-data", "warning", "unread")),
    ("scoring", {"rows_out_of_range": 1}, "out-of-range"),
    ("scoring", {"gap": Gap(column="g", label="a", rows=9, blank_share=1)}, ("weak-segment", "warning", "unpredicted")),
    ("scoring", {"scored": "test", "constant_columns": ["a"]}, "constant"),
    ("scoring", {"scored": "test", "rows": 20}, "few-rows"),
    ("scoring", {}, "numbers"),
    ("scoring", {"form": "chances"}, "ranking"),
    ("scoring", {"form": "ranks"}, "ranks"),
    ("scoring", {"form": "calls"}, "calls"),
    ("scoring", {"segments": []}, "even-segments"),
    ("scoring", every_row("segments", error_p=0.01), "uneven-segments"),
    ("scoring", every_row("segments", GIVEN, level=OFF_LEVEL), ("weak-segment", "warning", "biased")),
    ("scoring", every_row("segments", GIVEN, excess_ratio=2.5, excess_p=0), ("weak-segment", "warning", "noisy")),
    ("scoring", every_row("segments", GIVEN, link_kept=0.1, link_p=0), ("weak-segment", "warning", "unlinked")),
    ("scoring", GIVEN | {"r2": 1}, ("leakage", "warning", "flawless")),
    ("scoring", GIVEN | {"link_z": 1}, ("no-signal", "warning", "given")),
    ("scoring", GIVEN | {"link_z": -4}, ("no-signal", "warning", "reversed")),
    ("scoring", GIVEN | {"calibration_share": 0.2, "calibration_p": 0}, ("miscalibration", "warning", "numbers")),
    ("classification", {"odds_factor": 3, "rate_p": 0, "skill": -0.1}, ("miscalibration", "critical", "rate")),
    ("complexity", {"best_leaves": None} | learning(0.5, nan, nan), "more-rows-no"),
    ("overfit", ON_TEST, "test"),
    ("overfit", {"holdout_score": 0.7}, "holdout"),
    ("classification", {"calibration_p": 0.5}, "calibrated"),
    ("classification", {}, "accuracy"),
    ("classification", {"calibration_p": 1e-5, "calibration_error": 0.06}, ("miscalibration", "warning", "default")),
    ("classification", {"calibration_p": 1e-5, "calibration_error": 0.04}, "slight"),
    ("complexity", every_row("models", {"lift": 0, "overall_p": 0.5}, lift=0), ("no-signal", "warning", "default")),
    ("complexity", every_row("models", {"lift": 0}, lift=0), ("no-signal", "info", "faint")),
    ("complexity", every_row("models", optimism=0.01), "optimism"),
    ("complexity", {"enough_terms": 2}, "selection"),
    ("complexity", {"enough_terms": 4}, "selection-all"),
    ("complexity", {"enough_terms": 4, "terms": 9}, "selection-unfinished"),
    ("complexity", learning(0.51, 0.4, 0.4), "more-rows-neither"),
    ("complexity", learning(0.7, 0.4, 0.4), "more-rows-model"),
    ("complexity", learning(0.51, 0.2, 0.4), "more-rows-tree"),
    ("complexity", learning(0.7, 0.2, 0.4), "more-rows-model-tree"),
    *(("worth", first_row("predictors", kind=kind), kind) for kind in sorted(remarks_of("worth"))),
]  # fmt: skip


def said(name, changes, limits=None):
    m = harmless(name)
    m = replace(m, **changes(m) if callable(changes) else changes)
    judgement = CHECKS[name].judge(m, limits or Thresholds())
    return [(item.code, item.severity, item.variant) if isinstance(item, Finding) else item.code for item in judgement]


@pytest.mark.parametrize(("name", "changes", "expected"), CASES, ids=[f"{case[0]}: {case[2]}" for case in CASES])
def test_a_judge_says(name, changes, expected):
    assert expected in said(name, changes)


@pytest.mark.parametrize("name", [name for name, check in CHECKS.items() if check.judge])
def test_a_harmless_measurement_gets_no_finding(name):
    assert [item for item in said(name, {}) if isinstance(item, tuple)] == []


@pytest.mark.parametrize(
    ("name", "changes", "limit"),
    [
        ("dispersion", {"ratio": 1.4, "p": 1e-4}, {"dispersion": 1.5}),
        ("dispersion", {"ratio": 1.4, "p": 1e-4}, {"search_evidence": 1e-5}),
        ("data_quality", {"repeats": 60, "repeats_by_chance": 10}, {"duplicate_ratio": 5}),
        ("sample_size", EVENTS | {"rarer_share": 0.15}, {"uneven_share": 0.1}),
        ("scoring", shifted(error_ratio=1.6, error_p=1e-4), {"new_error_ratio": 2}),
        ("scoring", shifted(level=OFF_LEVEL), {"level_shift": 1}),
        ("normality", SKEWED, {"skew": 2}),
    ],
)
def test_a_finding_goes_when_its_threshold_is_moved_past_it(name, changes, limit):
    [found] = [item for item in said(name, changes) if isinstance(item, tuple)]
    assert found not in said(name, changes, Thresholds(**limit))


def test_the_cases_reach_every_finding_and_remark_that_a_judge_has():
    findings = {(expected[0], expected[2]) for _, _, expected in CASES if isinstance(expected, tuple)}
    # Scheduled jobs raise their own, and the choice of errors makes a finding "answered".
    every = {(code, variant) for code, kind in FINDINGS.items() if not kind.of_a_job for variant in kind.variants}
    every.remove(("overfit", "test"))  # only in audits that 0.1.0 stored
    assert {pair for pair in every if pair[1] != "answered"} == findings
    conclusions = {
        "about-right",
        "too-simple",
        "too-straight",
        "too-complex",
        "no-signal",
        "misshapen",
        "leaking",
        "swayed",
        "faded",
        "loses-to-regression",
        "holds-its-own",
    }
    remarks = {(name, code) for name in CHECKS for code in remarks_of(name) - conclusions}
    assert remarks == {(name, expected) for name, _, expected in CASES if isinstance(expected, str)}
