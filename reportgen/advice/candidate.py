"""One change to the model, refitted on the same rows and folds."""

from dataclasses import dataclass, field
from typing import Any, Self

from reportgen.model.scores import Score
from reportgen.model.study import Study


@dataclass(frozen=True)
class Candidate:
    name: str
    kind: str  # finds its wording
    answers: tuple[str, ...]  # the finding codes that it is meant for, the chief one first
    score: Score  # on the scale of the user's target
    coefficients: int
    study: Study | None = None  # None for a model that is not a formula
    params: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, study: Study, kind: str, answers: tuple[str, ...], name: str = "", **params: Any) -> Self:
        return cls(name or kind, kind, answers, study.score, len(study.fit.columns), study, params)
