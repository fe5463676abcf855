"""What the advice rests on: other ways of fitting the model, and other models."""

from dataclasses import field
from typing import Literal

from reportgen.results.record import Measurement, Number, OptionalNumber, Record, Row
from reportgen.results.registry import FindingCode, Refit

RefitOutcome = Literal["same", "borderline", "lost", "gained", "reversed", "untestable"]


class RefittedTerm(Record):
    outcome: RefitOutcome
    p: Number


class TermSensitivity(Row):
    conclusion: Literal["positive", "negative", "unclear"]
    p: Number
    folds_agreeing: int
    refits: dict[Refit, RefittedTerm]


class JointEffect(Row):
    """Of numbers that move together, over the folds."""

    columns: list[str]
    same_units: bool
    weights: list[Number]
    total: Number
    total_low: Number
    total_high: Number
    member_low: Number
    member_high: Number
    member_swing: Number
    sign_changers: int

    @property
    def is_steadier(self) -> bool:
        """Than the members' separate shares of it."""
        return self.total_high - self.total_low < self.member_swing


class Sensitivity(Measurement):
    check = "sensitivity"
    unprinted = ("groups",)

    changed: dict[Refit, list[str]]  # for each refit, the coefficients whose conclusion it changes
    folds: int
    terms: list[TermSensitivity]
    groups: list[JointEffect]


class SettingsChange(Record):
    """The fields of Settings that adopt a remedy. A formula takes the place of the target."""

    formula: str | None = None
    keep_blanks: bool | None = None
    drop: list[str] | None = None


RemedyKind = Literal[
    "current", "ridge", "lasso", "elastic_net", "components", "intercept", "drop_leak", "drop_aliased", "drop_fewest",
    "one_per_group", "subset", "reshape", "reshape_all", "rescale_target",
]  # fmt: skip


class RemedyDetails(Record):
    """What it takes to name a remedy. Each kind has some of these."""

    columns: list[str] | None = None  # dropped, or for a subset kept
    added: list[str] | None = None
    column: str | None = None
    replaced: bool | None = None
    crossed: bool | None = None
    target: str | None = None
    penalty: int | float | None = None
    optimism: OptionalNumber = None
    code: str | None = None  # Python that fits a model which is no formula


class Remedy(RemedyDetails, Row):
    kind: RemedyKind
    cv_score: Number
    difference: Number
    difference_se: Number
    gain: Number  # as a share of the current model's error
    gain_se: Number
    better: bool
    beats_baseline: bool
    helps: bool = False
    coefficients: int
    answers: list[FindingCode]  # the finding codes that it is meant for, the chief one first
    removes: list[FindingCode]
    adds: list[FindingCode]
    settings: SettingsChange
    options: list[str]  # the same, as words of a command
    rows_regained: int


class PenalisedCoefficient(Row):
    ridge: Number
    lasso: Number
    elastic_net: OptionalNumber = None
    components: OptionalNumber = None


class Remedies(Measurement):
    check = "remedies"

    recommended: str | None
    rows: int
    sampled: bool
    candidates: list[Remedy]  # the current model first
    penalised: list[PenalisedCoefficient] = field(default_factory=list)

    def named(self, name: str | None) -> Remedy | None:
        return next((row for row in self.candidates if row.name == name), None)
