"""The defects planted in small tables, alone and in pairs. Each returns its test of being clear."""

from functools import partial

import numpy as np
from scipy import signal, special

from benchmarks.warnings_evidence import Fit
from benchmarks.warnings_small_tables import CLEAR, SIZES, Alteration, Condition, Lacks, SmallDraft, SmallKind
from benchmarks.warnings_tables import CURVES, SKEWED_ERRORS, standardised

UNREMARKABLE = 0.05  # a p-value above this shows nothing
IMPOSSIBLE_SHARE = 0.05
CLEAR_VIF = 20


def lone_row(draft: SmallDraft) -> Condition:
    """As in Anscombe's fourth set, a predictor is constant but for one row."""
    marked = draft.random.permutation(draft.rows) == 0
    usual = draft.random.integers(2, 20)
    draft.columns["far"] = usual + marked * draft.random.integers(5, 30)
    draft.shift += marked * draft.size(6, 10)
    return lambda fit: fit.p_of("far") < CLEAR


def far_row_makes_slope(draft: SmallDraft) -> Condition:
    """A predictor has no effect, but one row holds 85% to 98% of its variance and lies 8 to 15 error SDs up or down."""
    marked = draft.random.permutation(draft.rows) == 0
    share = draft.random.uniform(0.85, 0.98)
    draft.columns["far"] = np.where(marked, np.sqrt(draft.rows * share / (1 - share)), draft.normal())
    draft.shift += marked * draft.size(8, 15)
    return lambda fit: fit.p_of("far") < CLEAR and fit.on_rows(~marked).p_of("far") > UNREMARKABLE


def central_outlier(draft: SmallDraft) -> Condition:
    """The row of least leverage is 6 to 10 error SDs off."""
    leverage = np.square(np.linalg.qr(draft.fit().design).Q).sum(axis=1)
    marked = np.arange(draft.rows) == leverage.argmin()
    draft.errors[marked] = draft.size(6, 10)
    return Lacks([marked])


def off_the_line(draft: SmallDraft, cluster: bool) -> Condition:
    """Rows far out on a predictor lie 6 to 12 error SDs off the line, on the side that flattens or reverses it."""
    far, marked = draft.far_rows(round(draft.rows * draft.random.uniform(0.08, 0.14)) if cluster else 1)
    slope = draft.size(0.7, 1.5)
    draft.shift += slope * far - marked * np.sign(slope * far) * draft.random.uniform(6, 12)
    return Lacks([marked])


def serial_errors(draft: SmallDraft, year_is_used: bool = False) -> Condition:
    """AR(1) of 0.6 to 0.85, or 0.8 to 0.95 in a latent score. Three tables in ten are not in order of year."""
    correlation = draft.random.uniform(*((0.8, 0.95) if draft.logistic else (0.6, 0.85)))
    shocks = np.r_[draft.errors[0], draft.errors[1:] * np.sqrt(1 - correlation**2)]
    draft.errors = signal.lfilter([1], [1, -correlation], shocks)
    if year_is_used:
        draft.add("year", draft.years())
    else:
        draft.unused["year"] = draft.years()
    draft.shuffled = draft.random.uniform() < 0.3
    return lambda fit: fit.p_serial() < CLEAR


def group_effects(draft: SmallDraft, numeric: bool = False) -> Condition:
    """Groups hold 40% to 75% of the error variance, or 60% to 85% in a latent score."""
    groups = draft.groups()
    share = draft.random.uniform(*((0.6, 0.85) if draft.logistic else (0.4, 0.75)))
    draft.errors = np.sqrt(share) * draft.normal()[groups] + np.sqrt(1 - share) * draft.errors
    draft.name_groups(groups, numeric)
    draft.shuffled = draft.random.uniform() < 0.3
    return lambda fit: fit.p_groups(groups) < CLEAR


def reversed_sign(draft: SmallDraft, by_category: bool = False) -> Condition:
    """The slope must be clear both ways: without the unused column, and with the other sign beside it."""
    codes = draft.balanced(draft.random.integers(2, 4) if draft.logistic else draft.random.integers(3, 6))
    cause = standardised(codes if by_category else draft.normal())
    draft.unused["z"] = draft.labels(codes) if by_category else cause
    link = draft.random.uniform(0.7, 0.85)
    draft.columns["c"] = link * cause + np.sqrt(1 - link**2) * draft.normal()
    slope = draft.size(0.8, 1.1) if draft.logistic else draft.size(1, 1.6)
    overturned = draft.random.uniform(*((1.9, 2.4) if draft.logistic else (2.2, 3)))  # multiples of the slope
    draft.shift += slope * (draft.columns["c"] - overturned / link * cause)

    def clear(fit: Fit) -> bool:
        adjusted = fit.plus(draft.unused["z"])
        reverses = fit.slope("c") * adjusted.slope("c") < 0
        return reverses and max(fit.p_of("c"), adjusted.p_of("c")) < CLEAR and not adjusted.separated

    return clear


def random_walks(draft: SmallDraft, drift: bool, given: bool) -> Condition:
    """The slope and the residuals' autocorrelation are both clear, Durbin-Watson is under R², and the changes are
    unrelated. Where HAC errors are given, the slope keeps p < 0.01 under them."""
    draft.columns = {name: 100 + draft.walk(drift) for name in "ab"[: draft.random.integers(1, 3)]}
    draft.target = 100 + draft.walk(drift)
    draft.unused["year"] = draft.years()
    draft.options |= {"time": "year", "errors": "hac"} if given else {}
    return lambda fit: (
        max(fit.p_of("a"), fit.p_serial()) < CLEAR
        and fit.durbin_watson() < fit.result.rsquared
        and fit.in_differences().p_overall() > UNREMARKABLE
        and (not given or fit.p_newey_west("a") < 0.01)
    )


def zigzag(draft: SmallDraft) -> Condition:
    levels = draft.random.integers(4, 7)
    codes = draft.balanced(levels)
    draft.columns["k"] = 1 + codes
    draft.shift += draft.size(0.9, 1.4) * ((-1) ** np.arange(levels) * draft.random.uniform(0.7, 1.3, levels))[codes]
    return Lacks([codes == level for level in range(2, levels)])


def interaction(draft: SmallDraft, with_category: bool) -> Condition:
    """The product's SD is 0.8 to 1.4 error SDs."""
    u = draft.straight("u", 5 + draft.draw("normal", "uniform"))
    if not with_category:
        product = u * draft.straight("v", 5 + draft.draw("normal", "uniform"))
        draft.shift += draft.size(0.8, 1.4) * product
        return Lacks([product])
    codes = draft.balanced(draft.random.integers(2, 4))
    draft.columns["kind"] = draft.labels(codes)
    draft.shift += (draft.size(0.3, 0.8) + draft.size(0.8, 1.4) * u) * standardised(codes)
    return Lacks([u * (codes == level) for level in range(1, codes.max() + 1)])


def censored(draft: SmallDraft, at_top: bool) -> Condition:
    share = draft.random.uniform(0.15, 0.3)
    limit = np.round(np.quantile(draft.y, 1 - share if at_top else share))
    draft.target = (np.minimum if at_top else np.maximum)(draft.y, limit)
    return lambda fit: 0.15 <= np.mean(fit.y == limit) <= 0.3


def _fitted_outside(low: float, high: float) -> Condition:
    return lambda fit: fit.share_fitted_outside(low, high) >= IMPOSSIBLE_SHARE


def small_counts(draft: SmallDraft) -> Condition:
    rate = np.exp(draft.random.uniform(0.8, 1.3) * draft.signal)
    draft.target = draft.random.poisson(draft.random.uniform(0.6, 2.5) * rate / rate.mean())
    return _fitted_outside(0, np.inf)


def bounded_proportions(draft: SmallDraft) -> Condition:
    trials = draft.random.choice([20, 25, 40, 50])
    chance = special.expit(draft.size(0, 1.5) + draft.random.uniform(2, 3.5) * draft.signal)
    draft.target = draft.random.binomial(trials, chance) / trials
    return lambda fit: bool(np.isin(fit.y, (0, 1)).any()) and _fitted_outside(0, 1)(fit)


def piled_rating(draft: SmallDraft) -> Condition:
    """About 40% to 60% of the rows are at one end of a scale of 1 to 4 or 5."""
    draft.r2 = max(draft.r2, 0.6)
    top, score = draft.random.integers(4, 6), standardised(draft.latent)
    steps = np.ceil((score - np.quantile(score, draft.random.uniform(0.4, 0.6))) / draft.random.uniform(0.35, 0.55))
    rating = np.clip(1 + steps, 1, top).astype(int)
    draft.target = rating if draft.random.integers(2) else top + 1 - rating
    return _fitted_outside(1, top)


def coded_classes(draft: SmallDraft) -> Condition:
    """Each of 2 to 4 predictors ranks the classes in its own order. The test is of lack of fit: the first predictor's
    class means lie on no straight line in the code."""
    classes = draft.random.integers(3, 5)
    codes = draft.balanced(classes)
    draft.target = 1 + codes
    draft.columns = {
        f"x{k}": draft.normal() + draft.random.uniform(1, 2.5) * draft.random.permutation(classes)[codes]
        for k in range(draft.random.integers(2, 5))
    }
    by_code = Fit(draft.columns["x0"], {}).plus(codes)
    return lambda fit: by_code.p_adding(*(codes == level for level in range(2, classes))) < CLEAR


def target_in_ranges(draft: SmallDraft) -> None:
    """Clear as it is made. The ranges are labelled in half of the tables and numbered in the rest."""
    ranges = draft.random.integers(2, 5)
    shares = (np.arange(1, ranges) + draft.random.uniform(-0.35, 0.35, ranges - 1)) / ranges
    codes = np.digitize(draft.y, np.quantile(draft.y, shares))
    draft.columns["band"] = draft.labels(codes) if draft.random.integers(2) else codes


def needs_log(draft: SmallDraft) -> Condition:
    draft.target = 20 * np.exp(draft.random.uniform(0.7, 1.1) * standardised(draft.latent))
    return lambda fit: fit.p_power(0) < CLEAR


def needs_reciprocal(draft: SmallDraft) -> Condition:
    """The target's greatest value is 6 to 15 times its least."""
    position = (draft.latent - draft.latent.min()) / np.ptp(draft.latent)
    draft.target = 100 / (1 + position * draft.random.uniform(5, 14))
    return lambda fit: fit.p_power(-1) < CLEAR


def curve(draft: SmallDraft) -> Condition:
    """What no straight line can take of the curve has an SD of 0.8 to 1.4 error SDs."""
    a = draft.straight("a", draft.draw("normal", "uniform"))
    shape = standardised(CURVES[draft.random.choice(list(CURVES))](a))
    bend = standardised(shape - a * np.mean(a * shape))
    draft.shift += draft.size(0.8, 1.4) * bend
    return Lacks([bend])


def uneven(draft: SmallDraft, in_groups: bool) -> Condition:
    """The error SD differs 3- to 5-fold between two groups, or 6- to 10-fold from end to end of a uniform predictor."""
    driver = draft.balanced(2) if in_groups else draft.draw("uniform")
    draft.straight("w", driver)
    spread = draft.random.uniform(*((3, 5) if in_groups else (6, 10))) ** driver
    draft.errors = draft.errors * spread / np.sqrt(np.mean(spread**2))
    return lambda fit: fit.p_spread(driver) < CLEAR


def skewed(draft: SmallDraft) -> Condition:
    draft.errors = standardised(SKEWED_ERRORS[draft.random.choice(list(SKEWED_ERRORS))](draft.random, draft.rows))
    return lambda fit: fit.p_skew() < CLEAR


def collinear(draft: SmallDraft) -> Condition:
    first = draft.straight("p", draft.normal(), 0.3, 0.6)
    draft.columns["q"] = first + draft.normal() / np.sqrt(draft.random.choice([25, 50, 500]))
    return lambda fit: fit.vif("q") >= CLEAR_VIF


def _defect(name: str, alter: Alteration, *codes: str) -> SmallKind:
    return SmallKind(name, (alter,), (frozenset(codes),))


def _pair(first: SmallKind, second: SmallKind) -> SmallKind:
    """A defect that is placed by the predictors, or that recasts the target, must come second."""
    name = f"{first.name} + {second.name}"
    return SmallKind(name, first.alterations + second.alterations, first.defects + second.defects)


def _logistic(kind: SmallKind, sizes: tuple[int, ...] = SIZES) -> SmallKind:
    return SmallKind(kind.name, kind.alterations, kind.defects, logistic=True, sizes=sizes)


def _both(kind: SmallKind, logistic_sizes: tuple[int, ...] = SIZES) -> list[SmallKind]:
    return [kind, _logistic(kind, logistic_sizes)]


_LARGER = SIZES[1:]
_ROWS = ("influential-rows", "outlier")
_SCALE = ("heteroscedasticity", "non-normal", "nonlinearity")
_DEPENDENT = "autocorrelation"

_OUTLIER = _defect("a gross outlier in the middle", central_outlier, *_ROWS)
_CLUSTER = _defect("a masked cluster", partial(off_the_line, cluster=True), *_ROWS)
_SERIAL = _defect("AR(1) beside an unused year", serial_errors, _DEPENDENT)
_GROUPS = _defect("group effects beside a label", group_effects, _DEPENDENT)
_REVERSED = _defect("a sign reversed by a number", reversed_sign, "confounding")
_ZIGZAG = _defect("a zigzag code", zigzag, "nonlinearity")
_BY_CATEGORY = _defect("number × category", partial(interaction, with_category=True), "interaction")
_BY_NUMBER = _defect("number × number", partial(interaction, with_category=False), "interaction")
_CAP = _defect("a cap", partial(censored, at_top=True), "censored-target")
_CURVE = _defect("a curve", curve, "nonlinearity")
_TWO_SPREADS = _defect("unequal spread in two groups", partial(uneven, in_groups=True), "heteroscedasticity")
_FAN = _defect("spread growing with a predictor", partial(uneven, in_groups=False), "heteroscedasticity")
_SKEWED = _defect("skewed errors", skewed, "non-normal")
_COLLINEAR = _defect("collinearity", collinear, "collinearity")

SMALL_DEFECTS = [
    _defect("a predictor constant but for one row", lone_row, "influential-rows"),
    _defect("a far row that makes a slope", far_row_makes_slope, "influential-rows"),
    _OUTLIER,
    *_both(_defect("a stray row, far out", partial(off_the_line, cluster=False), *_ROWS)),
    *_both(_CLUSTER),
    *_both(_SERIAL),
    _defect("AR(1) with year as a predictor", partial(serial_errors, year_is_used=True), _DEPENDENT),
    *_both(_GROUPS),
    *_both(_defect("group effects beside a subject code", partial(group_effects, numeric=True), _DEPENDENT)),
    *_both(_REVERSED, _LARGER),
    *_both(_defect("a sign reversed by a category", partial(reversed_sign, by_category=True), "confounding"), _LARGER),
    *(
        _defect(
            "random walks" + " with drift" * drift + ", HAC errors" * given,
            partial(random_walks, drift=drift, given=given),
            "spurious-trend",
        )
        for drift in (False, True)
        for given in (False, True)
    ),
    *_both(_ZIGZAG),
    *_both(_BY_CATEGORY),
    *_both(_BY_NUMBER),
    _CAP,
    _defect("a floor", partial(censored, at_top=False), "censored-target"),
    _defect("small counts", small_counts, "wrong-family"),
    _defect("proportions that reach the bounds", bounded_proportions, "wrong-family"),
    _defect("a rating piled at one end", piled_rating, "wrong-family"),
    _defect("unordered classes coded 1 to k", coded_classes, "wrong-family"),
    _defect("the target cut into ranges", target_in_ranges, "leakage"),
    _defect("a target that needs a log", needs_log, *_SCALE),
    _defect("a target that needs a reciprocal", needs_reciprocal, *_SCALE),
    *_both(_CURVE),
    _TWO_SPREADS,
    _FAN,
    _SKEWED,
    *_both(_COLLINEAR),
]
SMALL_PAIRS = [
    _pair(_CURVE, _OUTLIER),
    _pair(_CURVE, _TWO_SPREADS),
    _pair(_SERIAL, _CURVE),
    _pair(_BY_NUMBER, _OUTLIER),
    *_both(_pair(_GROUPS, _BY_CATEGORY), _LARGER),
    _pair(_ZIGZAG, _FAN),
    _pair(_COLLINEAR, _CAP),
    _pair(_CLUSTER, _COLLINEAR),
    _pair(_REVERSED, _COLLINEAR),
    _logistic(_pair(_CURVE, _COLLINEAR)),
]
