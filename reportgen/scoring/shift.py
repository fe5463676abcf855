"""Whether predictions hold on new rows as they did on others, and if not, what moved.

Three things are compared: the mean loss, the level, and how strongly the outcomes follow the predictions. Each test
allows for the chance in both sets of rows, so a model's own error of estimation raises no alarm.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from reportgen.model.spec.coding import numbers
from reportgen.results.measurements.scoring import Shift, ShiftCause
from reportgen.scoring.levels import Means, level_between, shortfall
from reportgen.scoring.metrics import link_of, score_of, skill_of
from reportgen.scoring.predictions import Estimate, Predictions
from reportgen.thresholds import Thresholds

_BINS = 8
_ROWS_COMPARED = 50_000
_MOVED = 0.2  # the share of the rows that would have to change bins
_DISPLACED = 0.6
_BEARING = 0.1  # a predictor's correlation with the predictions or their errors, under which its move is no cause
_EXPLAINED = 0.5
_HIGHEST_GINI = 0.99
_LEFT_BY_THE_LEVEL = 0.2  # of the added loss


def compare(
    expected: Predictions, new: Predictions, predictors: Sequence[str], limits: Thresholds, tries: int = 1
) -> Shift:
    """`tries` is the number of such comparisons that the p-values must allow for."""
    # A few new groups can't show how much groups differ, so they are taken to differ as the old ones did.
    fewer = np.sqrt(expected.groups / new.groups) if expected.groups and new.groups else 0
    df = expected.df if fewer else min(expected.df, new.df)

    def chance_of_rise(before: Estimate, after: Estimate, sides: int = 1) -> float:
        t = np.divide(after.value - before.value, np.hypot(before.se, np.maximum(after.se, fewer * before.se)))
        return float(min(sides * tries * special.stdtr(df, -abs(t) if sides == 2 else -t), 1)) if t == t else 1.0

    ratio, old_loss, new_loss = _loss_ratio(expected, new)
    old_bias, new_bias = expected.bias, new.bias
    # Few rows may happen to agree closely, or to hold no event.
    new_bias = new_bias._replace(se=max(new_bias.se, _usual_spread(expected, new) / np.sqrt(len(new))))
    typical, is_further_off = np.sqrt(np.mean(expected.even_errors**2)), abs(new_bias.value) > abs(old_bias.value)
    level_p = chance_of_rise(old_bias, new_bias, sides=2) if is_further_off else 1.0
    usual, expected_skill = Means.of(expected), skill_of(expected)
    level = level_between(Means.of(new), usual, new.family, typical, level_p)
    old_link, new_link = link_of(expected), link_of(new)
    new_link = new_link._replace(se=np.fmax(new_link.se, _usual_link_se(expected, new, old_link)))
    if not np.ptp(new.means) and not new.family.two_outcomes:  # as with an AUC of a half, no link is left
        new_link = Estimate(0, old_link.se * np.sqrt(len(expected) / len(new)))
    had_signal = bool(old_link.value > 3 * old_link.se)
    link_kept = new_link.value / old_link.value if had_signal else np.nan
    link_p = chance_of_rise(_weakness(old_link, new.family.two_outcomes), _weakness(new_link, new.family.two_outcomes))
    shift = Shift(
        expected_score=score_of(expected).value,
        score=score_of(new).value,
        chance_score=new.family.chance_score,
        rows=len(new),
        skill=skill_of(new),
        expected_skill=expected_skill,
        had_signal=had_signal and not expected_skill <= 0,
        error_ratio=ratio,
        error_p=chance_of_rise(old_loss, new_loss),
        better_p=chance_of_rise(new_loss, old_loss),
        level=level,
        link_kept=link_kept,
        link_p=link_p,
        usual_predicted=usual.predicted,
        usual_observed=usual.observed,
    )
    if not (fails(shift, limits) or _is_weaker(shift, limits)):
        return shift
    moves = _moves(expected, new, predictors, limits)
    shift = replace(shift, is_displaced=any(move.is_displaced for move in moves))
    if not fails(shift, limits):
        return shift
    return replace(
        shift,
        cause=_cause(expected, new, moves, shift, limits),
        moved=[move.name for move in moves],
        moved_before=moves[0].before if moves else None,
        moved_after=moves[0].after if moves else None,
    )


def _weakness(link: Estimate, two_outcomes: bool) -> Estimate:
    """The link, negated. An AUC is put on Fisher's scale, since one that is high by luck also looks too certain."""
    if not two_outcomes:
        return Estimate(-link.value, link.se)
    gini = np.clip(2 * link.value, -_HIGHEST_GINI, _HIGHEST_GINI)
    return Estimate(-np.arctanh(gini), 2 * link.se / (1 - gini**2))


def _usual_spread(expected: Predictions, new: Predictions) -> float:
    if new.family.two_outcomes:
        return float(np.sqrt(new.family.variance(new.means).mean()))
    return float(expected.even_errors.std() * np.sqrt(expected.response.mean_weight / new.response.mean_weight))


def _usual_link_se(expected: Predictions, new: Predictions, old_link: Estimate) -> float:
    """What the old rows' noise would give the new ones. Their own says little where they are few."""
    if not new.family.two_outcomes:
        return _usual_spread(expected, new) / np.sqrt(len(new) * new.means.var())
    before, after = (np.sum(1 / np.array([len(side) for side in p.by_outcome], dtype=float)) for p in (expected, new))
    return float(old_link.se * np.sqrt(after / before))


def _loss_ratio(expected: Predictions, new: Predictions) -> tuple[float, Estimate, Estimate]:
    """The ratio of the mean losses, and the log of each."""
    floor = 1e-12 * expected.family.null_loss(expected.response)
    before, after = expected.mean_of(expected.losses), new.mean_of(new.losses)
    # Larger weights on the new rows may be only another unit, so they never add to the loss.
    unit = min(1, expected.response.mean_weight / new.response.mean_weight)
    after = Estimate(unit * after.value, unit * after.se)
    old, now = max(before.value, floor), max(after.value, floor)
    # Losses are skewed, so few rows that lack the rare large ones understate their own error.
    spreads = before.se / old * np.sqrt(len(expected)), after.se / now * np.sqrt(len(new))
    old_se, new_se = (
        max(own / np.sqrt(len(p)), min(other / np.sqrt(len(p)), 1) if len(p) < len(rest) else 0)
        for p, rest, own, other in ((expected, new, *spreads), (new, expected, *spreads[::-1]))
    )
    return now / old, Estimate(np.log(old), old_se), Estimate(np.log(now), new_se)


def fails(shift: Shift, limits: Thresholds) -> bool:
    return (
        is_less_accurate(shift, limits)
        or (shift.level.matters(limits) and shift.level.p < limits.new_data_evidence)
        or (_is_weaker(shift, limits) and (shift.skill <= 0 or shift.is_displaced))
    )


def is_less_accurate(shift: Shift, limits: Thresholds) -> bool:
    errors_grew = shift.error_ratio >= limits.new_error_ratio and shift.error_p < limits.new_data_evidence
    return errors_grew or _link_fell(shift, limits)


def _is_weaker(shift: Shift, limits: Thresholds) -> bool:
    """Clearly, in some way. Alone that is no failure, since any score is lower on rows whose outcomes vary less."""
    is_clear = min(shift.error_p, shift.level.p, shift.link_p) < limits.new_data_evidence
    return is_clear and shift.had_signal and shift.skill <= limits.link_kept * (shift.expected_skill or 0)


def lost_most(shift: Shift, limits: Thresholds) -> bool:
    """Of the lead over guessing."""
    lost, lead = shift.expected_score - shift.score, shift.expected_score - shift.chance_score
    return shift.had_signal and (shift.skill <= 0 or lost > limits.critical_overfit_share * lead)


def is_in_doubt(shift: Shift, limits: Thresholds) -> bool:
    """Whether the new rows look far worse, though chance could do that. A few rows' own score means little."""
    is_doubled = shift.error_ratio >= limits.sure_overfit_ratio
    return is_doubled or (shift.rows >= limits.test_rows and lost_most(shift, limits))


def _link_fell(shift: Shift, limits: Thresholds) -> bool:
    return shift.link_kept <= limits.link_kept and shift.link_p < limits.new_data_evidence


@dataclass(frozen=True)
class _Move:
    name: str
    before: float | None
    after: float | None
    distance: float
    bears: bool  # on the predictions or their errors
    explained: float  # the share of the added harm that its move accounts for

    @property
    def is_displaced(self) -> bool:
        return self.bears and self.distance >= _DISPLACED


def _harm(p: Predictions) -> np.ndarray:
    """Each row's loss. A chance near a half is meant to have a large one, so that part is taken off."""
    return p.losses - p.family.variance(p.means) if p.family.two_outcomes else p.losses


def _moves(expected: Predictions, new: Predictions, predictors: Sequence[str], limits: Thresholds) -> list[_Move]:
    old, now = (p.take(np.arange(0, len(p), 1 + len(p) // _ROWS_COMPARED)) for p in (expected, new))
    shared = [name for name in predictors if name in old.table.columns and name in now.table.columns]
    moves = (_move(old, now, name, limits.search_evidence / len(shared)) for name in shared)
    return sorted(filter(None, moves), key=lambda m: (not m.is_displaced, -round(min(m.explained, 1), 1), -m.distance))


def _move(old: Predictions, new: Predictions, name: str, level: float) -> _Move | None:
    """Had only this predictor moved, each of its bins would keep its harm. A new bin is blamed for all its own."""
    before, after = old.column(name), new.column(name)
    if before.levels:
        after, position = after.as_categorical(), {label: k for k, label in enumerate(before.levels)}
        recoded = np.array([*(position.get(label, len(position)) for label in after.levels), -1])[after.values]
        bins, means, bears = (before.values + 1, recoded + 1), (None, None), True
    elif after.kind != before.kind or before.missing.all() or after.missing.all():
        return None
    else:
        values = [numbers(column) for column in (before, after)]
        edges = np.unique(np.nanquantile(values[0], np.linspace(0, 1, _BINS + 1)))
        edges[0] = np.nextafter(edges[0], -np.inf)
        bins = tuple(np.where(np.isnan(each), 0, 1 + np.searchsorted(edges, each)) for each in values)  # type: ignore[assignment]
        means = (None, None) if before.kind == "date" else tuple(float(np.nanmean(each)) for each in values)  # type: ignore[assignment]
        bears = _bears_on(values[0], old.means) or _bears_on(values[1], new.errors)
    counts = np.array([np.bincount(each, minlength=max(bins[0].max(), bins[1].max()) + 1) for each in bins])
    shares = counts / counts.sum(axis=1, keepdims=True)
    distance = np.abs(shares[1] - shares[0]).sum() / 2
    if _chance_of_counts(counts[:, counts.any(axis=0)]) >= level:
        return None
    harms = [np.bincount(each, _harm(p), counts.shape[1]) for each, p in zip(bins, (old, new), strict=True)]
    usual, added = _harm(old).mean(), _harm(new).mean() - _harm(old).mean()
    foreseen = shares[1] @ np.nan_to_num(np.where(counts[0] > 0, harms[0] / counts[0], harms[1] / counts[1]))
    is_harmless = added <= 2 * new.mean_of(_harm(new)).se
    explained = 0 if not bears else 1 if is_harmless else (foreseen - usual) / added
    # A few rows far out of range move little, and may still do all the harm.
    matters = distance >= _MOVED or (not is_harmless and explained >= _EXPLAINED)
    return _Move(name, *means, distance, bears, explained) if matters else None


def _bears_on(values: np.ndarray, other: np.ndarray) -> bool:
    known = ~np.isnan(values)
    return bool(abs(np.corrcoef(values[known], other[known])[0, 1]) >= max(_BEARING, 3 / np.sqrt(known.sum())))


def _chance_of_counts(counts: np.ndarray) -> float:
    """Pearson's test that two rows of counts have the same shares."""
    even = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    return float(special.chdtrc(counts.shape[1] - 1, np.sum((counts - even) ** 2 / even)))


def _cause(expected: Predictions, new: Predictions, moves: list[_Move], shift: Shift, limits: Thresholds) -> ShiftCause:
    if not np.ptp(new.y):
        return "level"
    level, before = shift.level, Means.of(expected)
    outcomes_stayed = abs(level.observed - before.observed) < _EXPLAINED * abs(level.predicted - before.predicted)
    if any(m.explained >= _EXPLAINED or (m.bears and (outcomes_stayed or m.is_displaced)) for m in moves[:1]):
        return "predictors"
    if not shift.level.p < limits.new_data_evidence or _link_fell(shift, limits):
        return "relationship"
    family = new.family
    levelled = family.link.mean(family.link.predictor(new.means) + shortfall(Means.of(new), family))
    usual, harm, left = (_harm(p).mean() for p in (expected, new, new.with_means(levelled)))
    is_bearable = left - usual < (limits.new_error_ratio - 1) * expected.losses.mean()
    is_mostly_level = left - usual <= _LEFT_BY_THE_LEVEL * (harm - usual)
    return "level" if family.two_outcomes or is_bearable or is_mostly_level else "relationship"
