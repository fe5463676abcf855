"""A matrix with a row for each row of the table, which is only ever read a block of rows at a time."""

from collections.abc import Callable
from functools import reduce
from typing import Any, TypeVar

import numpy as np

from reportgen.model.parallel import thread_map

Result = TypeVar("Result")
Sums = TypeVar("Sums", np.ndarray, tuple[Any, ...])

BLOCK_CELLS = 200_000  # small enough to stay in the processor's cache
FEWEST_BLOCK_ROWS = 256
# Blocks are summed in this many runs, whatever the number of threads, so that the digits never depend on the machine.
_RUNS = 8


class BlockMatrix:
    """An n × p matrix. Work on it is a function of (rows, x), where x holds those rows, and its results are merged."""

    def __init__(self, values: np.ndarray) -> None:
        self._values = values
        self.width, self.size = values.shape[1], values.size

    def __len__(self) -> int:
        return len(self._values)

    def _blocks(self, relative_size: float) -> list[slice]:
        rows = max(int(relative_size * BLOCK_CELLS) // max(self.width, 1), 2 * self.width, FEWEST_BLOCK_ROWS)
        return [slice(start, start + rows) for start in range(0, len(self), rows)]

    def map(self, work: Callable[[slice, np.ndarray], Result], relative_size: float = 1) -> list[Result]:
        """Each block's result, in order. Work that makes several copies of a block asks for smaller ones."""
        return thread_map(lambda rows: work(rows, self._values[rows]), self._blocks(relative_size))

    def sum(self, work: Callable[[slice, np.ndarray], Sums], relative_size: float = 1) -> Sums:
        """The sum over blocks of an array, or of each array in a tuple."""
        blocks = self._blocks(relative_size)
        length = -(-len(blocks) // _RUNS)

        def sum_run(start: int) -> Sums:
            return reduce(_add, (work(rows, self._values[rows]) for rows in blocks[start : start + length]))

        return reduce(_add, thread_map(sum_run, range(0, len(blocks), length)))

    def times(self, right: np.ndarray) -> np.ndarray:
        """X b, for b of shape (p,) or (p, k)."""
        product = np.empty((len(self), *right.shape[1:]), order="F")

        def fill(rows: slice, x: np.ndarray) -> None:
            product[rows] = (right.T @ x.T).T

        self.map(fill, relative_size=4)
        return product

    def cross(self, values: np.ndarray) -> np.ndarray:
        """Xᵀ v, for v of shape (n,) or (n, k)."""
        return self.sum(lambda rows, x: x.T @ values[rows], relative_size=4)

    def gram(self, weights: np.ndarray) -> np.ndarray:
        """Xᵀ diag(w) X, of shape (p, p)."""
        return self.sum(lambda rows, x: weighted_gram(x, weights[rows]))

    def column(self, position: int) -> np.ndarray:
        return self._values[:, position]

    def take(self, rows: np.ndarray | slice) -> np.ndarray:
        """Some rows as an ordinary array: a few that a check has singled out, or a sample."""
        return self._values[rows]

    def beside(self, columns: np.ndarray) -> "BlockMatrix":
        """[X A], for A of shape (n, k)."""
        return BlockMatrix(np.column_stack([self._values, columns]))


def weighted_gram(x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """xᵀ diag(weights) x, for one block."""
    scaled = x * np.sqrt(weights)[:, None]
    return scaled.T @ scaled


def _add(one: Any, other: Any) -> Any:
    return tuple(a + b for a, b in zip(one, other, strict=True)) if isinstance(one, tuple) else one + other
