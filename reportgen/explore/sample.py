"""The seeded sample on which rival models are tried, and the limits on their size."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from reportgen.model.design import Design
from reportgen.model.families import Family
from reportgen.model.response import ALL_ROWS, Response
from reportgen.model.spec.model_spec import ModelSpec
from reportgen.settings import Settings

_SAMPLE_CELLS = 160_000
_SAMPLE_ROWS = (2_000, 10_000)
_ROWS_A_COLUMN = 10
_EVENTS = 200
_MOST_ROWS_FOR_RARE_EVENTS = 50_000


@dataclass(frozen=True)
class Budget:
    """None lifts a limit."""

    columns: int | None
    tree_columns: int | None
    curved_columns: int | None
    leaves: int
    steps: int

    @classmethod
    def of(cls, family: Family, settings: Settings) -> Self:
        if settings.thorough:
            return cls(None, None, None, leaves=1024, steps=200)
        columns, steps = (600, 30) if family.least_squares else (100, 20)
        return cls(columns, 20, 20, leaves=128, steps=steps)


@dataclass(frozen=True)
class Sample:
    """A sample's design as one ordinary array, which the learners need."""

    spec: ModelSpec
    x: np.ndarray  # (rows, width)
    response: Response

    @classmethod
    def of(cls, design: Design) -> Self:
        return cls(design.spec, design.matrix.take(ALL_ROWS), design.response)

    def __len__(self) -> int:
        return len(self.response)


def sample_rows(design: Design, settings: Settings) -> np.ndarray | None:
    """The positions of a seeded sample; None when all the rows are within the budget."""
    width, family = design.spec.width, design.spec.family
    size = min(max(_SAMPLE_CELLS // width, _SAMPLE_ROWS[0], _ROWS_A_COLUMN * width), _SAMPLE_ROWS[1])
    if events := family.events(design.y):
        size = max(size, min(_EVENTS * len(design) // events, _MOST_ROWS_FOR_RARE_EVENTS))
    size = round(size, -2)
    if settings.thorough or len(design) <= 1.25 * size:
        return None
    generator = np.random.default_rng(settings.seed)
    if not events:
        return np.sort(generator.choice(len(design), size, replace=False))
    # Rows with and without an event keep their shares, so that the sample is never without either.
    has_event = design.y > 0
    with_event = int(np.clip(round(size * has_event.mean()), min(2, has_event.sum()), size - 2))
    counts = {False: size - with_event, True: with_event}
    draws = [generator.choice(np.flatnonzero(has_event == kind), n, replace=False) for kind, n in counts.items()]
    return np.sort(np.concatenate(draws))
