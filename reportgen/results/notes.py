"""What an audit has to say, as codes and values. The catalogues have the words."""

from dataclasses import dataclass, field
from typing import Any, TypedDict

from reportgen.results.facts import Facts
from reportgen.results.registry import FINDINGS, SEVERITIES, FindingCode, FindingKind, Severity

# Remarks that keep a check from showing as passed. Some say that a flaw is large but unproven, and some that it is
# another finding's doing.
UNPROVEN = (
    "inconclusive", "weak-evidence", "weak", "unmeasured", "outermost", "related-rows", "drowned", "few-rows", "easier",
    "known-groups",
)  # fmt: skip
NOT_JUDGED = ("no-order",)
# Remarks that any of several checks may make, on taking a second look.
ON_A_SECOND_LOOK = ("stray-rows", "behind-rows", "behind-shape", "related-rows", "drowned")
STRAY_ROWS, BEHIND_STRAY_ROWS, BEHIND_A_SHAPE, RELATED_ROWS, DROWNED = ON_A_SECOND_LOOK
EXPLAINED_BY: dict[str, tuple[FindingCode, ...]] = {
    STRAY_ROWS: ("influential-rows", "outlier"),
    "outermost": ("influential-rows", "outlier"),
    "curve": ("nonlinearity", "interaction"),
    "uneven": ("heteroscedasticity",),
}


class RemarkParams(TypedDict, total=False):
    """What a check's remark may need beyond its measurement."""

    columns: list[str]
    terms: list[str]
    order: list[str]
    position: int  # of a row in one of the check's tables
    share: float
    winner: str
    score: float


@dataclass(frozen=True)
class Note:
    """Something to be said, as a catalogue key and the values that fill it in."""

    code: str
    params: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Finding:
    """A problem, or a fact worth knowing. `variant` picks among the wordings of one code."""

    code: FindingCode
    severity: Severity
    columns: list[str] = field(default_factory=list)
    params: Facts = field(default_factory=Facts)
    variant: str = "default"
    check: str = ""
    cause: FindingCode | None = None  # the finding that this one is told with
    remedy: str | None = None  # the name of the tested candidate that removes it
    changed_terms: list[str] | None = None  # coefficients whose conclusion it changes; None when not tested
    muted: bool = False

    def __post_init__(self) -> None:
        if self.variant not in self.kind.variants or not isinstance(self.params, self.kind.facts):
            raise ValueError(f"{self.code} has no variant {self.variant!r} with {type(self.params).__name__}")

    @property
    def kind(self) -> FindingKind:
        return FINDINGS[self.code]

    def reaches(self, severity: Severity) -> bool:
        return SEVERITIES.index(self.severity) >= SEVERITIES.index(severity)
