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
    coefficients: int
    study: Study | None = None  # None for a model that is not a formula
    details: RemedyDetails = field(default_factory=RemedyDetails)
    nested_score: Score | None = None  # for one that was chosen with the target, whose own score is too kind

    @classmethod
    def of(cls, study: Study, kind: RemedyKind, answers: Answers, details: RemedyDetails, name: str = "") -> Self:
        return cls(name or kind, kind, answers, len(study.fit.columns), study, details)
