"""The harmless kinds of small table: those of the larger benchmark, and a look-alike for each defect."""

from functools import partial

import numpy as np

from benchmarks.warnings_small_tables import SIZES, Alteration, Condition, SmallDraft, SmallKind
from benchmarks.warnings_tables import HARMLESS, standardised


def unused_year(draft: SmallDraft) -> None:
    draft.unused["year"] = draft.years()


def used_year(draft: SmallDraft) -> None:
    draft.add("year", draft.years())


def idle_groups(draft: SmallDraft, numeric: bool) -> None:
    draft.name_groups(draft.groups(), numeric)


def far_on_the_line(draft: SmallDraft, cluster: bool) -> None:
    far, _ = draft.far_rows(round(draft.rows * draft.random.uniform(0.08, 0.14)) if cluster else 1)
    draft.shift += draft.size(0.7, 1.5) * far


def large_counts(draft: SmallDraft) -> None:
    mean = draft.random.uniform(300, 3000)
    draft.target = draft.random.poisson(mean + np.sqrt(mean) * (draft.latent - draft.errors))


def _well_inside(low: float, high: float) -> Condition:
    margin = (high - low) / 10
    return lambda fit: fit.share_fitted_outside(low + margin, high - margin) == 0


def middling_rating(draft: SmallDraft) -> Condition:
    low, high = [(1, 5), (1, 7), (0, 10)][draft.random.integers(3)]
    draft.r2 = min(draft.r2, 0.6)
    score = (low + high) / 2 + standardised(draft.latent) * (high - low) / 5.5
    draft.target = np.clip(np.round(score), low, high).astype(int)
    return _well_inside(low, high)


def middling_proportion(draft: SmallDraft) -> Condition:
    centre, spread = draft.random.uniform(0.4, 0.6), draft.random.uniform(0.05, 0.1)
    draft.target = np.clip(centre + spread * standardised(draft.latent), 0, 1).round(3)
    return _well_inside(0, 1)


def unused_cause(draft: SmallDraft) -> None:
    draft.unused["z"] = draft.normal()
    draft.shift += draft.size(0.7, 1.5) * draft.unused["z"]


def unused_twin(draft: SmallDraft) -> None:
    a = draft.straight("a", draft.normal())
    draft.unused["z"] = 10 + 2.54 * (a + draft.random.uniform(0.02, 0.25) * draft.normal())


def unused_leak(draft: SmallDraft) -> None:
    draft.unused["later"] = draft.y + draft.random.uniform(0.01, 0.1) * draft.y.std() * draft.normal()


def true_trend(draft: SmallDraft, given: bool = False) -> None:
    draft.straight("a", draft.walk(drift=True), 0.7, 1.5 if draft.logistic else 3)
    draft.unused["year"] = draft.years()
    draft.options |= {"time": "year", "errors": "hac"} if given else {}


def straight_whole_numbers(draft: SmallDraft) -> None:
    draft.straight("k", 1 + draft.balanced(draft.random.integers(4, 7)))


def strong_category(draft: SmallDraft) -> None:
    codes = draft.balanced(draft.random.integers(2, 4 if draft.logistic else 5))
    draft.columns["band"] = draft.labels(codes)
    draft.shift += codes * (draft.size(0.8, 1.3) if draft.logistic else draft.size(2, 3.5))


def rounded_target(draft: SmallDraft) -> None:
    draft.r2 = min(draft.r2, 0.8)
    draft.target = np.round(30 + draft.random.uniform(2, 3.5) * standardised(draft.latent)).astype(int)


def _linear(name: str, alter: Alteration) -> SmallKind:
    return SmallKind(name, (alter,))


def _both(name: str, alter: Alteration) -> list[SmallKind]:
    return [_linear(name, alter), SmallKind(name, (alter,), logistic=True)]


SMALL_HARMLESS = [
    *(SmallKind(kind.name, (kind.alter,), logistic=kind.logistic) for kind in HARMLESS if kind.rows[0] <= min(SIZES)),
    *_both("an unused year, independent errors", unused_year),
    *_both("year as a predictor, independent errors", used_year),
    *_both("a group label with no effect", partial(idle_groups, numeric=False)),
    *_both("a subject code with no effect", partial(idle_groups, numeric=True)),
    *_both("a far row on the line", partial(far_on_the_line, cluster=False)),
    *_both("a far cluster on the line", partial(far_on_the_line, cluster=True)),
    _linear("large counts", large_counts),
    _linear("a rating, fitted well in range", middling_rating),
    _linear("a proportion, fitted well in range", middling_proportion),
    *_both("an unused independent cause", unused_cause),
    *_both("an unused twin of a predictor", unused_twin),
    *_both("an unused leak", unused_leak),
    *_both("a trending predictor with a true link", true_trend),
    _linear("a trending predictor with a true link, HAC errors", partial(true_trend, given=True)),
    *_both("whole numbers with a straight effect", straight_whole_numbers),
    *_both("a strong category", strong_category),
    _linear("a rounded target", rounded_target),
]
