"""How often a test table raises `fails-on-new-data`, and with which cause.

python -m benchmarks.new_data [--seed N] [--draws N] [--workers N]
"""

import argparse
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import reportgen
from benchmarks.warnings_markdown import markdown, share

FAMILIES = ("linear", "logistic", "poisson")
SIZES = ((100, 30), (100, 1000), (400, 100), (400, 400), (2000, 2000))  # rows fitted, and rows tested
CHANGED_SIZE = (400, 400)


@dataclass(frozen=True)
class Population:
    """The linear predictor has an SD of `strength` error SDs, log-odds or half log-rates."""

    family: str
    weights: np.ndarray
    strength: float
    heavy_tails: bool

    @classmethod
    def draw(cls, random: np.random.Generator, family: str) -> "Population":
        weights = random.uniform(0.4, 1, random.integers(2, 6))
        return cls(family, weights / np.linalg.norm(weights), random.uniform(0.9, 2), random.uniform() < 0.3)

    def rows(self, random: np.random.Generator, count: int, level: float = 0, link: float = 1) -> pd.DataFrame:
        x, kind = random.normal(size=(count, len(self.weights))), random.integers(3, size=count)
        predictor = link * (self.strength * x @ self.weights + 0.4 * (kind - 1)) + level
        if self.family == "linear":
            y = predictor + (random.standard_t(5, count) if self.heavy_tails else random.normal(size=count))
        elif self.family == "logistic":
            y = (predictor - 0.7 + random.logistic(size=count) > 0).astype(int)
        else:
            y = random.poisson(np.exp(1 + predictor / 2))
        return pd.DataFrame(x + 5).add_prefix("x").assign(kind=np.array(list("abc"))[kind], y=y)


Change = Callable[[Population, np.random.Generator, int], pd.DataFrame]
CHANGES: dict[str, Change] = {
    "predictors": lambda p, random, rows: p.rows(random, rows).assign(x0=lambda frame: 2.2 * frame.x0),
    "level": lambda p, random, rows: p.rows(random, rows, level=1.3),
    "relationship": lambda p, random, rows: p.rows(random, rows, link=0.2),
}


def new_warnings(family: str, size: tuple[int, int], seed: int, change: str | None = None) -> dict[str, str]:
    """The variant of each warning that the test table's own rows raise."""
    random = np.random.default_rng([seed, *size, FAMILIES.index(family)])
    population = Population.draw(random, family)
    fitted = population.rows(random, size[0])
    tested = CHANGES[change](population, random, size[1]) if change else population.rows(random, size[1])
    audit = reportgen.audit(fitted, "y", family=family, test=tested)
    own = (f for f in audit.findings if f.check in ("scoring", "classification") and f.reaches("warning"))
    return {finding.code: finding.variant for finding in own}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--draws", type=int, default=100)
    parser.add_argument("--workers", type=int, default=1)
    arguments = parser.parse_args()
    seeds, run = range(arguments.seed, arguments.seed + arguments.draws), Parallel(arguments.workers)

    def quiet(family: str, size: tuple[int, int]) -> str:
        return share(not warned for warned in run(delayed(new_warnings)(family, size, seed) for seed in seeds))

    def causes(family: str, change: str) -> str:
        found = run(delayed(new_warnings)(family, CHANGED_SIZE, seed, change) for seed in seeds)
        named = Counter(warned.get("fails-on-new-data") for warned in found)
        return f"{len(found) - named[None]} ({named[change]})"

    lines = ([f"{fitted:,} + {tested:,}", *(quiet(f, (fitted, tested)) for f in FAMILIES)] for fitted, tested in SIZES)
    print(markdown(["Quiet, by rows fitted + tested", *FAMILIES], lines), end="\n\n")
    print(markdown(["Warned (with this cause)", *FAMILIES], ([c, *(causes(f, c) for f in FAMILIES)] for c in CHANGES)))


if __name__ == "__main__":
    main()
