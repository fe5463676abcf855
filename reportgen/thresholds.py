"""Where a measurement becomes a finding. docs/checks.md gives the reason for each."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Thresholds:
    # Evidence
    evidence: float = 0.001  # the p-value that a single test must be under
    search_evidence: float = 0.01  # the same for a search over predictors, after allowing for their number
    clear_errors: float = 2  # the standard errors by which one score must differ from another
    borderline_factor: float = 2  # a p-value that stays under this multiple of alpha has only drifted across it
    many_rows: float = 200

    # The data
    missing_share: float = 0.10
    duplicate_share: float = 0.02
    duplicate_rows: float = 3
    duplicate_ratio: float = 3  # of the repeats that chance would give
    duplicate_errors: float = 4  # and this many of their standard deviations beyond that
    leak_r2: float = 0.999
    leak_r2_screening: float = 0.98  # enough when the column also makes the other predictors idle
    leak_r2_binary: float = 0.85
    leak_r2_exact: float = 1 - 1e-7
    leak_auc: float = 0.999
    leak_idle_share: float = 0.2  # beside a copy, the others explain less than this share of what is left
    leak_weak_share: float = 0.05  # and without it, if they are significant, at least this share of the whole
    leak_events: float = 15  # fewer could be ranked perfectly by chance
    leak_ordered_values: float = 20  # and fewer could be in the target's order
    rows_per_coefficient: float = 3
    ample_rows_per_coefficient: float = 10
    spare_rows_per_coefficient: float = 20
    residual_df: float = 5
    critical_residual_df: float = 3  # on fewer, residuals have no shape to speak of
    events_per_coefficient: float = 3
    rare_share: float = 0.05
    uneven_share: float = 0.2  # under this, accuracy flatters a model that always guesses the commoner outcome
    separation_by_chance: float = 0.002

    # The model
    vif: float = 10
    condition_index: float = 30
    curve_share: float = 0.05
    curve_share_logistic: float = 0.015  # of the deviance, for any family whose dispersion is fixed
    curve_share_of_explained: float = 0.1
    swaying_dffits: float = 1  # a curve must hold without a row that moves the fit so far
    dominant_curve_share: float = 0.7
    spread_ratio: float = 1.7
    dispersion: float = 1.3
    skew: float = 0.7
    kurtosis: float = 5
    normality_rows: float = 50  # on fewer, tests that don't reject are inconclusive
    autocorrelation: float = 0.25
    intraclass_correlation: float = 0.1
    dfbetas: float = 1
    curve_part_of_residual: float = 0.5  # that excuses a row; a curve through the others falls short at its far end
    outlier_evidence: float = 0.005  # after allowing for the rows that could move a coefficient

    # Prediction
    overfit_gap: float = 0.05
    overfit_ratio: float = 1.5
    mild_overfit_ratio: float = 1.15
    critical_overfit_share: float = 0.5  # of the training score's lead over guessing, lost on unseen rows
    test_rows: float = 30
    weak_r2: float = 0.2
    weak_auc: float = 0.65
    calibration_error: float = 0.05
    least_lift: float = 1e-4  # a tree with one leaf is the baseline, and beats it only by rounding error
    lucky_rows: float = 15  # chance explains about as much as this many rows would, at the very most
    lucky_lift_errors: float = 2.5
    unrelated_loss_errors: float = 3  # by which dropping a predictor must hurt, if nothing else speaks for it
    noticeable_optimism: float = 0.0005

    # Shares of the prediction error
    noticeable_loss: float = 0.002
    worthwhile_gain: float = 0.02
    least_error: float = 0.01  # of the baseline's; a share of less than this is not worth more rows
    rising_gain: float = 0.05
    decisive_gain: float = 0.06
    bearable_loss: float = 0.06  # the most that ending a warning may cost, however noisy the score
    tied_gain: float = 0.1  # the most by which a simpler remedy may trail the best

    # Between runs
    drift_evidence: float = 0.001  # for a whole run, after allowing for the number of columns
    drift_shift: float = 0.2  # Cohen's d for a mean, and his h for the shares of categories
    drift_distance: float = 0.15  # Kuiper's V
    score_change: float = 0.005

    @property
    def leak_r2_together(self) -> float:
        """A few predictors together must leave a tenth of what one alone may."""
        return 1 - (1 - self.leak_r2) / 10

    @property
    def least_curve_share_logistic(self) -> float:
        return self.curve_share_logistic / 3
