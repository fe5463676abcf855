"""Cross-validation folds. Rows fall into blocks, and every split, outer or inner, is a choice of blocks."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.results.measurements.prediction import FoldKind

Blocks = frozenset[int]

_INNER_GROUPS = 5
_WARM_UP_BLOCKS = 3


@dataclass(frozen=True)
class Split:
    train: Blocks
    test: Blocks


@dataclass(frozen=True)
class Folds:
    kind: FoldKind
    block: np.ndarray  # each row's block
    outer: list[Split]
    inner: list[list[Split]]  # for each outer split, splits that never touch its test rows

    @property
    def blocks(self) -> Blocks:
        return frozenset().union(*(split.train | split.test for split in self.outer))

    def mask(self, blocks: Blocks) -> np.ndarray:
        chosen = np.zeros(max(self.blocks) + 1, dtype=bool)
        chosen[list(blocks)] = True
        return chosen[self.block]

    def rows(self, blocks: Blocks) -> np.ndarray:
        return np.flatnonzero(self.mask(blocks))

    def take(self, rows: np.ndarray) -> "Folds":
        return replace(self, block=self.block[rows])


def make_folds(
    y: np.ndarray, count: int, seed: int, stratify: bool, time: np.ndarray | None, group: np.ndarray | None
) -> Folds:
    """scikit-learn's folds for the same count and seed, so that anyone can repeat the scores."""
    if time is not None:
        return _ordered(time, count)
    from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold

    kind: FoldKind
    if group is not None:
        kind, splitter, most = "grouped", GroupKFold, len(np.unique(group))
        if most < 2:
            raise ReportgenError("one-group")
    elif stratify:
        kind, splitter, most = "stratified", StratifiedKFold, int(min(y.sum(), len(y) - y.sum()))
    else:
        kind, splitter, most = "shuffled", KFold, len(y)
    count = max(2, min(count, most))
    block = np.empty(len(y), dtype=np.int16)
    for fold, (_, test) in enumerate(splitter(count, shuffle=True, random_state=seed).split(y, y, group)):
        block[test] = fold
        if count == 2:
            block[test[1::2]] += 2
    if count == 2:
        # Each half is halved again, or there would be nothing to tune on.
        halves = [Split(frozenset({1, 3}), frozenset({0, 2})), Split(frozenset({0, 2}), frozenset({1, 3}))]
        return Folds(kind, block, halves, [[_leaving(frozenset({b}), s.train) for b in s.train] for s in halves])

    everything = frozenset(range(count))
    groups = [frozenset(range(start, count, _INNER_GROUPS)) for start in range(min(count, _INNER_GROUPS))]
    # Tuning for a fold avoids its whole group, so ten fits, one for each pair of groups, tune every fold.
    inner = [
        [_leaving(other, everything - own) for other in groups if other != own]
        for own in (groups[fold % _INNER_GROUPS] for fold in range(count))
    ]
    return Folds(kind, block, [_leaving(frozenset({fold}), everything) for fold in range(count)], inner)


def holdout_rows(count: int, share: float, seed: int, time: np.ndarray | None, group: np.ndarray | None) -> np.ndarray:
    """The latest rows, or whole groups, or scikit-learn's `train_test_split`. All of them where none would be left."""
    from sklearn.model_selection import GroupShuffleSplit, train_test_split

    rows = np.arange(count)
    if time is not None:
        return rows[time > np.quantile(time, 1 - share, method="lower")]
    try:
        if group is None:
            return train_test_split(rows, test_size=share, random_state=seed)[1]
        return next(GroupShuffleSplit(1, test_size=share, random_state=seed).split(rows, groups=group))[1]
    except ValueError:
        return rows


def _leaving(test: Blocks, among: Blocks) -> Split:
    return Split(among - test, test)


def _ordered(time: np.ndarray, count: int) -> Folds:
    """The later half is cut into folds, each predicted from all that came before. Equal times stay together."""
    shares = np.r_[np.linspace(0, 0.5, _WARM_UP_BLOCKS + 1)[1:], np.linspace(0.5, 1, count + 1)[1:-1]]
    ordered = np.sort(time)
    starts = ordered[(shares * len(time)).astype(int)]
    if ordered[0] == ordered[-1]:
        raise ReportgenError("one-time")
    cuts = np.unique(np.r_[starts[starts > ordered[0]], ordered[-1:] if starts[-1] == ordered[0] else starts[:0]])
    steps = [Split(frozenset(range(block)), frozenset({block})) for block in range(1, len(cuts) + 1)]
    first = min(int(np.searchsorted(cuts, starts[_WARM_UP_BLOCKS - 1])), len(steps) - 1)
    inner = [steps[:position] for position in range(first, len(steps))]
    return Folds("ordered", np.searchsorted(cuts, time, side="right").astype(np.int16), steps[first:], inner)
