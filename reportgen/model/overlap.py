"""How far predictors repeat one another.

A predictor's own powers are taken together with it and interactions are set aside, since their overlap with their
parts depends only on where zero lies. That holds too for a column of the table that is a power, a product or a smooth
curve of others.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg, sparse, special

from reportgen.model.solvers.factorisation import Factorisation, triangle
from reportgen.thresholds import Thresholds

_CLOSE_CORRELATION = 0.9
_PROBE_ROWS = 200
_MOST_PROBED = 40
_FEWEST_CURVE_VALUES = 8
# A column is a curve of another when a cubic misses it by less than this share of what a straight line does.
_CURVE_MISS = 0.2


def generalised_vifs(r: np.ndarray, groups: Sequence[Sequence[int]]) -> list[float]:
    """det(M[g, g]) det(M⁻¹[g, g]) for each group g of columns (Fox and Monette, 1992); infinite for an empty one.

    `r` is triangular, of shape (p, p), and M = rᵀr is a Gram or a covariance matrix.
    """
    inverse = linalg.solve_triangular(r, np.eye(len(r)), check_finite=False)
    single = np.einsum("ij,ij->j", r, r) * np.einsum("ij,ij->i", inverse, inverse)

    def log_determinant(columns: np.ndarray) -> float:
        return 2 * float(np.log(np.abs(np.diagonal(triangle(columns)))).sum())

    def gvif(at: Sequence[int]) -> float:
        if len(at) < 2:
            return float(single[at[0]]) if at else np.inf
        return float(np.exp(min(log_determinant(r[:, at]) + log_determinant(inverse[list(at)].T), 700)))

    return [max(gvif(at), 1.0) for at in groups]


def _is_curve_of(values: np.ndarray, source: np.ndarray) -> bool:
    """Holds for a square that was rounded or rescaled, and not for a near-copy, whose difference is noise."""
    if len(np.unique(source)) < _FEWEST_CURVE_VALUES:
        return False
    powers = np.vander((source - source.mean()) / source.std(), 4, increasing=True)
    line, cubic = (np.abs(values - x @ np.linalg.lstsq(x, values, rcond=None)[0]) for x in (powers[:, :2], powers))
    # The median keeps one far row, which a cubic can always reach, from deciding.
    return all(typical(cubic) < _CURVE_MISS * typical(line) for typical in (np.linalg.norm, np.median))


@dataclass(frozen=True)
class Overlap:
    factors: Factorisation

    @property
    def saturated(self) -> bool:
        return len(self.factors.kept) == len(self.factors.design)

    @cached_property
    def _as_written(self) -> dict[str, list[int]]:
        spec = self.factors.spec
        usable = set(range(spec.width)) if self.saturated else set(self.factors.kept.tolist())
        orphans = {t.name: list(s) for t, s in spec.spans.items() if not set(t.columns) & spec.own_columns.keys()}
        columns = {name: [j for j in at if j in usable] for name, at in (spec.own_columns | orphans).items()}
        return {name: at for name, at in columns.items() if at}

    @cached_property
    def _vif_as_written(self) -> dict[str, float]:
        return self.vifs(self._as_written)

    @cached_property
    def columns(self) -> dict[str, list[int]]:
        """Each predictor's columns in the design."""
        columns = {name: list(at) for name, at in self._as_written.items()}
        for name, parts in self._derived().items():
            at = columns.pop(name)
            if len(parts) == 1 and parts[0] in columns:
                columns[parts[0]] += at
        return columns

    def _derived(self) -> dict[str, tuple[str, ...]]:
        """Table columns that are a power, a product or a curve of others."""
        design = self.factors.design
        ranked = sorted(self._vif_as_written, key=lambda name: -self._vif_as_written[name])[:_MOST_PROBED]
        rows = slice(None, None, max(1, len(design) // _PROBE_ROWS))
        table = design.table.columns
        values = {n: table[n].values[rows] for n in ranked if n in table and table[n].kind == "numeric"}
        derived: dict[str, tuple[str, ...]] = {}
        suspects = [name for name in values if self._vif_as_written[name] > 3 and len(np.unique(values[name])) > 2]
        if not suspects or len(values) < 2:
            return derived
        recipes = [(a,) * power for a in values for power in range(2, 7)] + list(itertools.combinations(values, 2))
        made = np.array([np.prod([values[part] for part in recipe], axis=0) for recipe in recipes])
        for name in suspects:
            for match in np.flatnonzero(np.abs(made - values[name]).max(axis=1) <= 5e-3 * values[name].std()):
                if name not in recipes[match] and derived.keys().isdisjoint(recipes[match]):
                    derived[name] = tuple(set(recipes[match]))
        closeness = dict(zip(values, np.nan_to_num(np.abs(np.corrcoef(list(values.values())))), strict=True))
        for name in [name for name in suspects if name not in derived]:
            for source, correlation in zip(values, closeness[name], strict=True):
                close = correlation >= _CLOSE_CORRELATION and source != name and source not in derived
                if close and _is_curve_of(values[name], values[source]):
                    derived[name] = (source,)
                    break
        return derived

    def _factor(self, columns: dict[str, list[int]]) -> tuple[np.ndarray, list[range]]:
        ends = list(itertools.accumulate(map(len, columns.values()), initial=0))
        order = [j for at in columns.values() for j in at]
        return triangle(self.factors.unit_columns[:, order]), [range(a, b) for a, b in itertools.pairwise(ends)]

    def vifs(self, columns: dict[str, list[int]]) -> dict[str, float]:
        """GVIF^(1/df) for each of some predictors among those, less what chance alone adds when columns are many."""
        if self.saturated or not columns:
            return {}
        r, spans = self._factor(columns)
        rows = len(self.factors.design)
        return {
            name: max(gvif ** (1 / len(span)) * (rows - 1 - len(r) + len(span)) / (rows - 1), 1.0)
            for name, span, gvif in zip(columns, spans, generalised_vifs(r, spans), strict=True)
        }

    @cached_property
    def vif(self) -> dict[str, float]:
        return self._vif_as_written if self.columns == self._as_written else self.vifs(self.columns)

    def correlations(self, names: Sequence[str]) -> np.ndarray:
        unit = self.factors.unit_columns[:, [self.columns[name][0] for name in names]]
        return unit.T @ unit

    def typical_correlation(self, names: Sequence[str]) -> float:
        """The median size of the correlations among some predictors; NaN unless all are numbers."""
        if len(names) < 2 or set(names) & set(self.factors.spec.categories):
            return np.nan
        return float(np.median(np.abs(self.correlations(names)[np.triu_indices(len(names), 1)])))

    def groups(self, limits: Thresholds) -> list[list[str]]:
        """Predictors that move together, the worst group first."""
        from scipy.sparse.csgraph import connected_components

        names = list(self.columns)
        links = self._close_pairs(limits) if self.saturated else self._partners(limits)
        if not links.size:
            return []
        graph = sparse.coo_array((np.ones(len(links)), links.T), shape=(len(names),) * 2)
        component = connected_components(graph, directed=False)[1]
        groups = [[names[k] for k in np.flatnonzero(component == c)] for c in np.unique(component[links.ravel()])]
        return sorted(groups, key=lambda members: (-max(self.vif.get(name, 0) for name in members), -len(members)))

    def _close_pairs(self, limits: Thresholds) -> np.ndarray:
        """Where VIFs don't exist: pairs that would reach the limit by themselves, and that chance can't explain."""
        unit = self.factors.unit_columns[:, [at[0] for at in self.columns.values()]].astype(np.float32)
        df, count = len(self.factors.design) - 2, unit.shape[1]
        t = special.stdtrit(df, limits.evidence / count**2)
        least = max(np.sqrt(1 - 1 / limits.vif), abs(t) / np.sqrt(df + t**2))
        pairs = np.vstack(
            [np.argwhere(np.abs(unit[:, at : at + 500].T @ unit[:, at:]) >= least) + at for at in range(0, count, 500)]
        )
        return pairs[pairs[:, 0] != pairs[:, 1]]

    def _partners(self, limits: Thresholds) -> np.ndarray:
        """Each inflated predictor, paired with those that carry most of its regression on the rest."""
        inflated = np.array([value >= limits.vif for value in self.vif.values()])
        if not inflated.any():
            return np.empty((0, 2), dtype=int)
        r, spans = self._factor(self.columns)
        inverse = linalg.solve_triangular(r, np.eye(len(r)), check_finite=False)
        precision, starts = inverse @ inverse.T, [span.start for span in spans]

        def by_predictor(matrix: np.ndarray) -> np.ndarray:
            largest = np.maximum.reduceat(np.maximum.reduceat(np.abs(matrix), starts), starts, axis=1)
            np.fill_diagonal(largest, 0)
            return largest

        weight = by_predictor(precision / np.diagonal(precision)[:, None])
        carries = weight >= 0.4 * weight.max(axis=1, keepdims=True)
        close = by_predictor(r.T @ r) >= _CLOSE_CORRELATION
        among_inflated = (carries | close) & inflated
        linked = np.where(among_inflated.any(axis=1, keepdims=True), among_inflated | close, carries)
        return np.argwhere(linked & inflated[:, None])
