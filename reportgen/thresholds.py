"""Where a measurement becomes a finding. docs/checks.md gives the reason for each."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Thresholds:
    # Evidence
    evidence: float = 0.001  # the p-value that a single test must be under
    search_evidence: float = 0.01  # the same for a search over predictors, after allowing for their number
    interaction_evidence: float = 0.003  # the same for a search over pairs of them
    power_evidence: float = 0.002  # of Box and Cox's test, which then lets a test at alpha count
    doubt: float = 0.1  # errors that correlate enough to matter are inconclusive under this p-value
    clear_errors: float = 2  # the standard errors by which one score must differ from another
    borderline_factor: float = 2  # a p-value between alpha / its square and alpha times it has only drifted
    many_rows: float = 200  # on fewer, a test that is aimed at one flaw needs less evidence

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
    leak_overlap: float = 2.2  # the rows by which a real category's ranges of the target would have overlapped
    leak_gap: float = 6  # ranges meet when they are fewer steps apart than this, as the values beside them lie
    rows_per_coefficient: float = 3
    ample_rows_per_coefficient: float = 10
    spare_rows_per_coefficient: float = 20
    residual_df: float = 5
    critical_residual_df: float = 3  # on fewer, residuals have no shape to speak of
    events_per_coefficient: float = 3
    rare_share: float = 0.05
    uneven_share: float = 0.2  # under this, accuracy flatters a model that always guesses the commoner outcome
    separation_by_chance: float = 0.002

    pile_share: float = 0.02
    pile_rows: float = 5
    pile_ratio: float = 3  # against the commonest value nearby
    impossible_share: float = 0.02  # of the predictions
    impossible_margin: float = 0.05  # in standard deviations of the target
    end_share: float = 0.4  # of the rows, at one end of a short scale
    unordered_share: float = 0.1  # of a contrast between classes that their codes can't express

    # The model
    vif: float = 10
    condition_index: float = 30
    curve_share: float = 0.05
    curve_share_logistic: float = 0.015  # of the deviance, for any family whose dispersion is fixed
    curve_share_of_explained: float = 0.1
    swaying_dffits: float = 1  # a curve must hold without a row that moves the fit so far
    dominant_curve_share: float = 0.7
    drowning_share: float = 0.3  # beside a missed shape of this size, errors that look fine prove nothing
    zigzag: float = 1.2  # a category's steps add up to this many times their range, where a steady effect gives 1
    spread_ratio: float = 1.7
    dispersion: float = 1.3
    power_shift: float = 0.5  # how far Box and Cox's best power must lie from the model's own
    skew: float = 0.7
    kurtosis: float = 5
    normality_rows: float = 50  # on fewer, tests that don't reject are inconclusive
    autocorrelation: float = 0.25
    intraclass_correlation: float = 0.1
    design_effect: float = 1.7  # less likeness matters too, where large groups multiply a slope's variance so much
    fewest_groups: float = 8  # on fewer, clustered errors are themselves unreliable
    persistent_errors: float = 0.7  # from this autocorrelation on, so are Newey and West's
    wandering_errors: float = 0.5
    trending: float = 0.7  # a predictor's autocorrelation
    confounder_leak_r2: float = 0.95
    weakened_share: float = 0.5  # of a coefficient, lost to an unused column
    resized_ratio: float = 1.5  # a significant coefficient that changes so many times is another conclusion
    dfbetas: float = 1
    pivotal_error_ratio: float = 2  # a row fixes a slope when its standard error is so many times larger without it
    stray_evidence: float = 0.002  # after allowing for the number of rows
    stray_share: float = 0.01  # of the unexplained variation; among many rows, less is lost in the crowd
    stray_gap: float = 1.3  # stray rows lie so many times further out than any other
    unlikely_outcome: float = 2.2  # a deviance residual, for the rows of a cluster that stands apart
    step_share: float = 0.3  # of which rows are stray, told by the predictors, that makes them a step instead
    outlier_share: float = 0.1  # of the unexplained variation
    least_outlier_sds: float = 5
    outlier_sds: float = 15  # gross, however many rows there are
    curve_part_of_residual: float = 0.5  # that excuses a row; a curve through the others falls short at its far end
    outlier_evidence: float = 0.005  # after allowing for the rows that could move a coefficient

    # Prediction
    overfit_gap: float = 0.05
    overfit_ratio: float = 1.5
    thin_rows_per_coefficient: float = 7  # with more, such a ratio may be chance, until it reaches the next
    sure_overfit_ratio: float = 2
    mild_overfit_ratio: float = 1.15
    critical_overfit_share: float = 0.5  # of the training score's lead over guessing, lost on unseen rows
    test_rows: float = 30  # on fewer, a score is too noisy to decide a verdict
    test_events: float = 5
    new_data_evidence: float = 0.005  # for each way in which predictions can fail on new rows
    new_error_ratio: float = 1.5  # of the mean losses
    link_kept: float = 0.75  # of the calibration slope, or of the AUC's lead over a half
    level_shift: float = 0.5  # in typical errors
    level_ratio: float = 1.5  # of odds or rates
    segment_error_ratio: float = 2
    segment_link_kept: float = 0.5
    calibration_share: float = 0.1  # of the squared error
    weak_r2: float = 0.2
    weak_auc: float = 0.65
    strong_score: float = 0.9  # from here on, a wrong shape leaves the predictions usable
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
    bearable_loss_rescaled: float = 0.25  # the same for a target on another scale
    tied_gain: float = 0.1  # the most by which a simpler remedy may trail the best

    # Between runs
    drift_evidence: float = 0.001  # for a night's columns together, and again for its relationship
    drift_shift: float = 0.2  # Cohen's d for a mean, and his h for the shares of categories
    drift_distance: float = 0.15  # Kuiper's V
    critical_drift: float = 1  # in the same units as drift_shift
    blank_shift: float = 0.4  # Cohen's h: from none to 4% of the rows, or from 10% to 25%
    volume_ratio: float = 2
    coefficient_change: float = 0.25  # of the coefficient
    score_change: float = 0.005

    def evidence_on(self, rows: int) -> float:
        """`evidence`, eased on few rows as far as half of `search_evidence`, since no test has much power there."""
        return max(self.evidence, min(self.evidence * (self.many_rows / rows) ** 2, self.search_evidence / 2))

    @property
    def leak_r2_together(self) -> float:
        """A few predictors together must leave a tenth of what one alone may."""
        return 1 - (1 - self.leak_r2) / 10

    @property
    def least_curve_share_logistic(self) -> float:
        return self.curve_share_logistic / 3
