"""One change to the model, refitted on the same rows and folds."""

from dataclasses import dataclass, field
from typing import Self

from reportgen.model.validation.scores import Score
from reportgen.results import FindingCode
from reportgen.results.measurements.advice import RemedyDetails, RemedyKind
from reportgen.study import Study

Answers = tuple[FindingCode, ...]  # the findings that a candidate is meant for, the chief one first


@dataclass(frozen=True)
class Candidate:
    name: str
    kind: RemedyKind
    answers: Answers
    score: Score  # on the scale of the user's target
    coefficients: int
    study: Study | None = None  # None for a model that is not a formula
    details: RemedyDetails = field(default_factory=RemedyDetails)

    @classmethod
    def of(cls, study: Study, kind: RemedyKind, answers: Answers, details: RemedyDetails, name: str = "") -> Self:
        return cls(name or kind, kind, answers, study.validation.score, len(study.fit.columns), study, details)
