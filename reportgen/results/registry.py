"""Every kind of finding, and all that the rest of the program needs to know about it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from reportgen.results import facts
from reportgen.results.facts import Facts

Severity = Literal["info", "warning", "critical"]
SEVERITIES: tuple[Severity, ...] = ("info", "warning", "critical")
Verdict = Literal["sound", "caution", "unreliable"]
Question = Literal["coefficients", "predictions"]
QUESTIONS: tuple[Question, ...] = ("coefficients", "predictions")

# Under "full" a warning means caution and a critical finding unreliable. "caution" never goes further than caution,
# "fatal" always does, and "if-critical" means caution for a critical finding only.
Weight = Literal["full", "caution", "fatal", "if-critical"]
# The ways of fitting again that say whether a finding changes a conclusion.
Refit = Literal["robust_errors", "dependent_errors", "robust_fit", "without_rows"]

FindingCode = Literal[
    "changed-columns", "new-blanks", "changed-units", "row-count",
    "not-converged", "leakage", "perfect-fit", "too-few-rows", "separation", "no-signal", "overfit", "suspect-values",
    "fails-on-new-data", "weak-segment",
    "spurious-trend", "confounding", "wrong-family", "censored-target", "aliased", "nonlinearity", "interaction",
    "influential-rows", "outlier", "collinearity", "autocorrelation", "heteroscedasticity", "overdispersion",
    "non-normal", "miscalibration", "imbalance", "missing-data", "duplicate-rows", "changed-relationship", "drift",
    "stale-data",
]  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class FindingKind:
    facts: type[Facts]
    variants: tuple[str, ...] = ("default",)  # each has its own wording

    # The verdicts that it weighs on.
    coefficients: Weight | None = None
    predictions: Weight | None = None
    notes_on_predictions: tuple[str, ...] = ()  # variants that call for caution, even as notes

    # What it is told with.
    brings: tuple[FindingCode, ...] = ()  # known consequences, which join its story
    cause_rank: int | None = None  # of several causes that bring one finding, the lowest tells it
    brings_in_column: tuple[FindingCode, ...] = ()  # the same, where both name one column
    symptoms: tuple[str, ...] = ()  # variants that name no cause, and so never lead a story that another could
    own_causes: tuple[str, ...] = ()  # variants that no wrong shape explains
    of_shape: bool = False  # one face of a wrong shape, so told with others that the same remedy ends

    # What mends it.
    tested_by: Refit | None = None
    unproven: tuple[str, ...] = ()  # variants that are notes, unless that refit changes a conclusion
    answered_by: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by variant, the --errors that do
    worth_easing: bool = False  # a better score is worth having even if the warning stays

    # When it is news in a scheduled job.
    about_columns: bool = False  # one more column makes it worse; others only name the column most affected
    of_a_job: bool = False  # found against a baseline; told each time that it comes, and when it ends
    breaks_data: bool = False  # a fault of the feed, beside which no advice on the model is given


_ROBUST = ("hc3", "cluster", "hac")


def _of_broken_data(*variants: str, weight: Weight = "full") -> FindingKind:
    return FindingKind(
        facts=facts.Departure,
        variants=variants,
        coefficients=weight,
        predictions=weight,
        of_a_job=True,
        breaks_data=True,
    )


# In the order in which findings of equal severity are told.
FINDINGS: dict[FindingCode, FindingKind] = {
    "changed-columns": _of_broken_data("rewritten", "gone", "retyped", "left", "level-new", "level-gone", "new"),
    "new-blanks": _of_broken_data("default", "filled"),
    "changed-units": _of_broken_data("default", "remain"),
    "row-count": _of_broken_data("few", "many", "few-new", "many-new", "shrunk", weight="caution"),
    "not-converged": FindingKind(facts=Facts, coefficients="fatal", predictions="fatal"),
    "leakage": FindingKind(
        facts=facts.Leak,
        variants=("default", "binary", "order", "together", "ranges", "flawless"),
        coefficients="full",
        predictions="full",
        brings=(
            "perfect-fit", "separation", "nonlinearity", "heteroscedasticity", "overdispersion", "non-normal",
            "influential-rows", "outlier", "interaction", "miscalibration",
        ),
        cause_rank=1,
        about_columns=True,
    ),
    "perfect-fit": FindingKind(
        facts=Facts, variants=("default", "saturated"), coefficients="full", predictions="caution"
    ),
    "too-few-rows": FindingKind(
        facts=facts.RowCounts,
        variants=("default", "saturated", "events", "modest", "modest-events"),
        coefficients="full",
        predictions="full",
        brings=("perfect-fit", "separation", "overfit", "miscalibration"),
        cause_rank=2,
    ),
    "separation": FindingKind(
        facts=facts.SeparatedRows,
        variants=("complete", "quasi", "saturated", "small", "zeros", "few-zeros"),
        coefficients="full",
        predictions="caution",
        brings=("miscalibration",),
        cause_rank=5,
        about_columns=True,
    ),
    "no-signal": FindingKind(
        facts=facts.BestScore,
        variants=("default", "faint", "given", "reversed"),
        coefficients="caution",
        predictions="fatal",
        brings=("overfit", "miscalibration", "weak-segment"),
        cause_rank=3,
    ),
    "overfit": FindingKind(
        facts=facts.ScoreGap,
        variants=("default", "mild", "one-row", "ordered", "grouped", "new-groups", "later-rows", "test"),
        predictions="full",
        notes_on_predictions=("one-row",),
        brings=("miscalibration",),
        cause_rank=4,
        worth_easing=True,
    ),
    "suspect-values": FindingKind(
        facts=facts.SuspectCells,
        variants=("codes", "unparsed"),
        coefficients="full",
        predictions="full",
        brings_in_column=("nonlinearity", "influential-rows", "outlier", "heteroscedasticity", "censored-target"),
        about_columns=True,
    ),
    "fails-on-new-data": FindingKind(
        facts=facts.NewRows,
        variants=("predictors", "level", "relationship", "past", "unseen", "incomplete", "copies", "repeats"),
        predictions="full",
        brings=("miscalibration", "weak-segment"),
        cause_rank=8,
    ),
    "spurious-trend": FindingKind(
        facts=facts.SharedTrend,
        variants=("default", "steady"),
        coefficients="full",
        predictions="full",
        brings=(
            "autocorrelation", "overfit", "nonlinearity", "interaction", "heteroscedasticity", "non-normal",
            "fails-on-new-data",
        ),
        cause_rank=6,
        about_columns=True,
    ),
    "confounding": FindingKind(
        facts=facts.Confounder,
        variants=("default", "removed", "weakened", "hidden"),
        coefficients="full",
        brings_in_column=("autocorrelation",),
        about_columns=True,
    ),
    "wrong-family": FindingKind(
        facts=facts.Misfit,
        variants=("counts", "proportion", "rating", "classes", "binary"),
        coefficients="full",
        predictions="caution",
        brings=("non-normal", "heteroscedasticity", "outlier"),
        cause_rank=7,
    ),
    "censored-target": FindingKind(
        facts=facts.Pile, variants=("cap", "floor"), coefficients="full", predictions="caution"
    ),
    "aliased": FindingKind(facts=facts.Aliases, coefficients="full", about_columns=True),
    "nonlinearity": FindingKind(
        facts=facts.CurveShare,
        variants=("default", "overall", "codes"),
        symptoms=("overall",),
        coefficients="full",
        predictions="full",
        brings_in_column=("influential-rows", "heteroscedasticity", "autocorrelation"),
        of_shape=True,
        worth_easing=True,
        about_columns=True,
    ),
    "interaction": FindingKind(
        facts=facts.Product, coefficients="full", predictions="caution", of_shape=True, worth_easing=True
    ),
    "influential-rows": FindingKind(
        facts=facts.InfluentialRows,
        variants=("default", "together", "alone", "agreeing", "curve", "spread"),
        coefficients="full",
        predictions="if-critical",
        notes_on_predictions=("together",),
        own_causes=("together", "alone"),
        brings=("outlier",),
        of_shape=True,
        tested_by="without_rows",
    ),
    "outlier": FindingKind(
        facts=facts.Outliers,
        variants=("default", "mild"),
        coefficients="full",
        of_shape=True,
        tested_by="without_rows",
    ),
    "collinearity": FindingKind(
        facts=facts.Inflation, variants=("default", "saturated"), coefficients="full", about_columns=True
    ),
    "autocorrelation": FindingKind(
        facts=facts.ErrorCorrelation,
        variants=("default", "persistent", "panel", "clustered", "few-groups", "answered"),
        coefficients="full",
        tested_by="dependent_errors",
        answered_by={"default": ("cluster", "hac"), "panel": ("cluster",), "clustered": ("cluster",)},
    ),
    "heteroscedasticity": FindingKind(
        facts=facts.UnevenSpread,
        variants=("default", "answered"),
        coefficients="full",
        of_shape=True,
        tested_by="robust_errors",
        answered_by={"default": _ROBUST},
    ),
    "overdispersion": FindingKind(
        facts=facts.ExcessVariance,
        variants=("default", "large-counts", "unproven", "answered"),
        coefficients="full",
        of_shape=True,
        tested_by="robust_errors",
        answered_by={"default": _ROBUST, "large-counts": _ROBUST, "unproven": _ROBUST},
        unproven=("unproven",),
    ),
    "non-normal": FindingKind(
        facts=facts.ResidualShape,
        variants=("skewed", "tails"),
        coefficients="full",
        of_shape=True,
        tested_by="robust_fit",
    ),
    "miscalibration": FindingKind(
        facts=facts.WorstGroup, variants=("default", "rate", "numbers"), predictions="full", of_shape=True
    ),
    "weak-segment": FindingKind(
        facts=facts.WeakSegment, variants=("biased", "noisy", "unlinked", "unpredicted"), predictions="caution"
    ),
    "imbalance": FindingKind(facts=facts.RareOutcome, predictions="caution"),
    "missing-data": FindingKind(
        facts=facts.MissingRows, variants=("default", "few", "columns", "unread"), coefficients="caution"
    ),
    "duplicate-rows": FindingKind(
        facts=facts.RepeatedRows, variants=("default", "few"), coefficients="caution", predictions="caution"
    ),
    "changed-relationship": FindingKind(
        facts=facts.Departure,
        variants=("coefficient", "level", "loss", "link"),
        coefficients="caution",
        predictions="full",
        of_a_job=True,
    ),
    "drift": FindingKind(
        facts=facts.Departure, variants=("default", "shape", "shares"), predictions="caution", of_a_job=True
    ),
    "stale-data": FindingKind(facts=facts.Since, variants=("default", "values"), predictions="caution", of_a_job=True),
}  # fmt: skip
FINDING_CODES = tuple(FINDINGS)
