"""One QR factorisation, taken fold by fold.

The triangular factor R of [X y] holds all that least squares needs from the rows, and the factors of several blocks
merge by one more small QR. So the full fit and every training set cost a single pass over the data.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg

from reportgen.model.design import Design
from reportgen.model.parallel import thread_map
from reportgen.model.solvers.cholesky import cholesky, solve_factored
from reportgen.model.spec.model_spec import ModelSpec
from reportgen.model.validation.folds import Blocks, Folds

# The part of a unit column that the earlier ones leave unexplained. NIST's Filip problem has a real one of 6e-8.
RANK_TOLERANCE = 1e-10


def triangle(rows: np.ndarray) -> np.ndarray:
    """Upper-triangular R, of shape (min(n, p), p), with RᵀR = AᵀA for A of shape (n, p)."""
    return np.asarray(np.linalg.qr(rows, mode="r"))


def independent_columns(r: np.ndarray, tolerance: np.ndarray) -> np.ndarray:
    """The columns of triangular `r` that are no combination of earlier ones; like R, it keeps the earliest."""
    kept = list(range(r.shape[1]))
    rotation = None
    while True:
        pivots = np.abs(np.diagonal(r))
        weak = np.flatnonzero(pivots <= tolerance[kept[: len(pivots)]])
        if not weak.size:
            return np.array(kept[: len(pivots)], dtype=int)
        # Once only rounding noise is left below the weak pivot, every later column is dependent too.
        first = int(weak[0])
        if (np.linalg.norm(r[first:, first:], axis=0) <= tolerance[kept[first:]]).all():
            return np.array(kept[:first], dtype=int)
        if rotation is None:
            rotation, r = np.eye(len(r), order="F"), np.array(r, order="F")
        rotation, r = linalg.qr_delete(rotation, r, first, which="col", overwrite_qr=True, check_finite=False)
        del kept[first]


def solve(r: np.ndarray, intercept: bool) -> np.ndarray:
    """Least squares from the factor of [X y]. Where X lacks rank: the shortest solution on standardised columns."""
    width = r.shape[1] - 1
    pivots = np.abs(np.diagonal(r)[:width])
    lengths = np.linalg.norm(r[:, :width], axis=0)
    if len(pivots) == width and (pivots > RANK_TOLERANCE * lengths).all():
        return linalg.solve_triangular(r[:width, :width], r[:width, width], check_finite=False)
    # Below the intercept's row, R describes the centred columns.
    first = 1 if intercept else 0
    x, y = r[first:, first:width], r[first:, width]
    spread = np.linalg.norm(x, axis=0)
    spread[spread <= RANK_TOLERANCE * lengths[first:]] = np.inf
    slopes = _shortest(x / spread, y) / spread if x.size else np.zeros(x.shape[1])
    return np.r_[(r[0, width] - r[0, 1:width] @ slopes) / r[0, 0], slopes] if intercept else slopes


def _shortest(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """x⁺y: of all the least-squares solutions, the one of least length."""
    if 2 * len(x) < x.shape[1]:
        # Far more columns than rows: unless rows nearly repeat, their small Gram matrix loses no digits that matter.
        gram = x @ x.T
        if (lower := cholesky(gram, 1e-3 * np.sqrt(gram.max()))) is not None:
            return solve_factored(lower, y) @ x
    return linalg.lstsq(x, y, cond=RANK_TOLERANCE, lapack_driver="gelsy", check_finite=False)[0]


@dataclass(frozen=True)
class Factorisation:
    design: Design
    folds: Folds

    @property
    def spec(self) -> ModelSpec:
        return self.design.spec

    @cached_property
    def y_centre(self) -> float:
        return self.design.response.mean(self.design.y) if self.spec.intercept else 0.0

    @cached_property
    def by_block(self) -> dict[int, np.ndarray]:
        """For each block of the folds, a matrix with the same Gram matrix as its rows of [X y], each times √weight."""
        design, blocks = self.design, sorted(self.folds.blocks)

        def factor_run(run: slice, x: np.ndarray) -> list[np.ndarray]:
            order = np.argsort(self.folds.block[run], kind="stable")
            columns = np.empty((self.spec.width + 1, len(order)))
            x.T.take(order, axis=1, out=columns[:-1], mode="clip")
            columns[-1] = design.y[run][order] - self.y_centre
            if (root_weights := design.response.root_weights) is not None:
                columns *= root_weights[run][order]
            edges = np.searchsorted(self.folds.block[run][order], blocks[1:])
            return [triangle(part) if len(part) > len(columns) else part for part in np.split(columns.T, edges)]

        runs = design.matrix.map(factor_run, relative_size=3)
        merged = thread_map(lambda parts: _merge(list(parts)), list(zip(*runs, strict=True)), design.matrix.size // 10)
        return dict(zip(blocks, merged, strict=True))

    def of(self, blocks: Blocks, columns: np.ndarray) -> np.ndarray:
        """The factor of some blocks' rows, for some columns of X and for y."""
        return triangle(np.vstack([self.by_block[block] for block in sorted(blocks)])[:, np.r_[columns, -1]])

    @cached_property
    def whole(self) -> np.ndarray:
        return self.of(self.folds.blocks, np.arange(self.spec.width))

    @property
    def total_weight(self) -> float:
        return len(self.design) * self.design.response.mean_weight

    @cached_property
    def tolerance(self) -> np.ndarray:
        """For each column, the length that counts as none. Values far from zero carry more rounding noise."""
        noise = 20 * np.finfo(float).eps * np.abs(self.spec.centre) / self.spec.scale
        return np.clip(noise, RANK_TOLERANCE, 1e-3) * np.sqrt(self.total_weight)

    @cached_property
    def kept(self) -> np.ndarray:
        return independent_columns(self.whole[:, :-1], self.tolerance)

    @cached_property
    def reduced(self) -> np.ndarray:
        """The factor of the kept columns and y."""
        return self.whole if len(self.kept) == self.spec.width else triangle(self.whole[:, np.r_[self.kept, -1]])

    @cached_property
    def whitener(self) -> np.ndarray:
        """W = R⁻¹, of shape (p, rank), so that X W is orthonormal and spans X. An aliased column's row is zero."""
        rank = len(self.kept)
        whitener = np.zeros((self.spec.width, rank))
        whitener[self.kept] = linalg.solve_triangular(self.reduced[:rank, :rank], np.eye(rank), check_finite=False)
        return whitener

    @cached_property
    def unit_columns(self) -> np.ndarray:
        """Stand-ins for the columns of X and y, whose inner products are correlations. Needs an intercept."""
        centred = self.whole[1:]
        lengths = np.linalg.norm(centred, axis=0)
        return centred / np.where(lengths > np.r_[self.tolerance, 0], lengths, np.inf)

    @cached_property
    def coordinates(self) -> np.ndarray:
        """(X W)ᵀ [X y], of shape (rank, p + 1): every column, and y, in that orthonormal basis."""
        rank = len(self.kept)
        if rank == self.spec.width:
            return self.whole[:rank]
        return (self.whole[:, :-1] @ self.whitener).T @ self.whole

    @cached_property
    def aliases(self) -> dict[int, list[int]]:
        """For each aliased column, the kept columns that reproduce it."""
        aliased = np.setdiff1d(np.arange(self.spec.width), self.kept)
        weights = np.abs(self.whitener @ self.coordinates[:, aliased])
        return {
            int(j): np.flatnonzero(w > 1e-6 * max(w.max(), 1)).tolist() for j, w in zip(aliased, weights.T, strict=True)
        }

    @cached_property
    def entangled(self) -> set[int]:
        return {j for column, partners in self.aliases.items() for j in (column, *partners)}


def _merge(parts: list[np.ndarray]) -> np.ndarray:
    stacked = np.vstack(parts)
    return triangle(stacked) if len(stacked) > stacked.shape[1] else stacked
