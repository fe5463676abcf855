"""What is measured on unseen rows, of the model and of its rivals."""

from typing import Literal

from reportgen.results.record import Measurement, Number, OptionalNumber, Record, Row, is_known
from reportgen.thresholds import Thresholds

FoldKind = Literal["shuffled", "stratified", "grouped", "ordered"]


class FoldScore(Row):
    rows: int
    train_score: Number
    cv_score: Number


class UnseenError(Record):
    """What overfitting is judged on: leave-one-out where rows are interchangeable, and the folds otherwise."""

    judged_score: Number
    beats_baseline: bool
    error_ratio: Number  # the error on unseen rows against that on the model's own
    error_ratio_of_others: OptionalNumber = None  # without `worst_row`
    worst_row: str | None = None
    loo_r2: OptionalNumber = None


class FurtherScores(Record):
    """The measures that suit the target: a number, or two outcomes."""

    cv_rmse: OptionalNumber = None
    cv_log_loss: OptionalNumber = None
    cv_brier: OptionalNumber = None
    cv_accuracy: OptionalNumber = None
    train_accuracy: OptionalNumber = None
    majority_rate: OptionalNumber = None


class Holdout(Record):
    holdout_rows: int | None = None
    holdout_train_score: OptionalNumber = None
    holdout_score: OptionalNumber = None


class TestScores(Record):
    test_rows: int | None = None
    test_rows_skipped: int | None = None
    test_score: OptionalNumber = None
    test_error_ratio: OptionalNumber = None  # this and the next were stored by 0.1.0
    test_error_ratio_se: OptionalNumber = None


class Refolded(Record):
    """An estimator's score on folds that keep to a time or a group which no option named."""

    refolded_by: str | None = None
    refolded_kind: FoldKind | None = None
    refolded_score: OptionalNumber = None
    refolded_error_ratio: OptionalNumber = None


class Overfit(Refolded, TestScores, Holdout, FurtherScores, UnseenError, Measurement):
    check = "overfit"
    unprinted = ("folds",)

    train_score: Number
    cv_score: Number
    cv_se: Number
    gap: Number
    chance_score: float  # what guessing scores
    fold_kind: FoldKind
    small_folds: bool
    columns_per_row: float
    of_estimator: bool | None = None
    folds: list[FoldScore]

    def is_weak(self, limits: Thresholds) -> bool:
        """Guessing has an AUC of a half, and any other score of zero."""
        return self.judged_score < (limits.weak_auc if self.chance_score else limits.weak_r2)

    @property
    def se_is_telling(self) -> bool:
        """A standard error as wide as the score's whole range says nothing."""
        return self.cv_se < 1


class ConfusionRow(Row):
    as_event: int
    as_other: int
    right: Number


class CalibrationGroup(Row):
    rows: int
    predicted: float
    observed: float


class Classification(Measurement):
    check = "classification"
    unprinted = ("calibration",)

    calibration_error: Number
    calibration_statistic: Number
    calibration_p: Number
    accuracy: float
    majority_rate: float
    alpha: float
    # Of chances that reportgen did not fit.
    skill: OptionalNumber = None
    predicted_rate: OptionalNumber = None
    observed_rate: OptionalNumber = None
    odds_factor: OptionalNumber = None  # between those two, and at least 1
    rate_p: OptionalNumber = None
    confusion: list[ConfusionRow]
    calibration: list[CalibrationGroup]

    @property
    def rejects(self) -> bool:
        return self.calibration_p < self.alpha

    @property
    def error_in_points(self) -> float:
        return 100 * self.calibration_error


class RivalModel(Row):
    cv_score: Number
    cv_se: Number
    cv_accuracy: Number
    fold_scores: list[Number]
    lift: Number  # in skill, over the baseline
    lift_se: Number
    gain: Number  # over the user's model, as a share of its error
    gain_se: Number
    size: int | float | None = None  # the setting that tuning chose
    unnested_score: OptionalNumber = None  # scored on the rows that chose that setting
    optimism: OptionalNumber = None


class SelectionStep(Row):
    step: int
    train_skill: Number
    cv_skill: Number


class LearningPoint(Row):
    rows: int
    model: Number
    tree: Number


Conclusion = Literal["too_simple", "about_right", "too_complex", "no_signal", "misshapen", "swayed", "faded", "unknown"]


class Complexity(Measurement):
    check = "complexity"
    unprinted = ("selection", "learning")

    conclusion: Conclusion = "unknown"  # settled once every check has been judged
    best_degree: int | None
    best_leaves: int | None
    best_terms: int
    enough_terms: int
    terms: int
    steps: int
    training_skill: Number
    lift: Number
    lift_se: Number
    overall_p: Number
    alpha: float | None = None
    rows: int
    sampled: bool
    columns_screened_to: int | None
    tree_columns: int | None
    models: list[RivalModel]  # the baseline, the user's model, and then the rivals
    selection: list[SelectionStep]
    learning: list[LearningPoint]

    @property
    def largest_optimism(self) -> float:
        """A rival that is worse than guessing has no score to flatter."""
        return max((row.optimism or 0 for row in self.models if is_known(row.optimism) and row.cv_score > 0), default=0)

    @property
    def of_estimator(self) -> bool:
        """Its only rival is the plain regression, so no tree was grown."""
        return self.best_leaves is None


Worthiness = Literal["useful", "related", "redundant", "useless", "unrelated"]


class PredictorWorth(Row):
    information_gain: Number
    related_p: Number
    loss: Number
    loss_se: Number
    kind: Worthiness


class Worth(Measurement):
    check = "worth"

    rows: int
    sampled: bool
    by_shuffling: bool | None = None
    predictors: list[PredictorWorth]
