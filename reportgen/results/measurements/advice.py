"""What the advice rests on: other ways of fitting the model, and other models."""

from collections.abc import Mapping
from dataclasses import field
from typing import Any, Literal

from reportgen.choices import Errors, FamilyName
from reportgen.results.measurements.prediction import FoldKind
from reportgen.results.record import Measurement, Number, OptionalNumber, Record, Row
from reportgen.results.registry import FindingCode, Refit, Verdict

RefitOutcome = Literal["same", "borderline", "lost", "gained", "reversed", "resized", "untestable"]


class RefittedTerm(Record):
    outcome: RefitOutcome
    p: Number
    estimate: OptionalNumber = None


class TermSensitivity(Row):
    conclusion: Literal["positive", "negative", "unclear"]
    estimate: OptionalNumber = None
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
    na: list[str] | None = None
    keep_blanks: bool | None = None
    drop: list[str] | None = None
    categorical: list[str] | None = None
    family: FamilyName | None = None
    time: str | None = None
    group: str | None = None
    errors: Errors | None = None

    def applied_to(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """All the options of the changed audit. A reduced model belongs to the old formula."""
        change, result = self.as_dict(), dict(options)
        for name in ("target", "reduced") if self.formula else ("reduced",) if self.drop else ():
            result.pop(name, None)
        for name, value in change.items():
            result[name] = [*result.get(name, ()), *value] if isinstance(value, list) else value
        return result


RemedyKind = Literal[
    "current", "ridge", "lasso", "elastic_net", "components", "intercept", "drop_leak", "drop_aliased", "drop_fewest",
    "one_per_group", "subset", "reshape", "reshape_all", "rescale_target", "log_both", "categorical", "centre",
    "family", "add_column", "differences", "by_time", "by_group", "errors", "missing_codes",
]  # fmt: skip


class RemedyDetails(Record):
    """What it takes to name a remedy. Each kind has some of these."""

    columns: list[str] | None = None  # dropped, or for a subset kept
    added: list[str] | None = None
    column: str | None = None
    values: list[str] | None = None
    replaced: bool | None = None
    crossed: bool | None = None
    target: str | None = None
    family: FamilyName | None = None
    errors: Errors | None = None
    penalty: int | float | None = None
    optimism: OptionalNumber = None
    code: str | None = None  # Python that fits a model which is no formula


class Remedy(RemedyDetails, Row):
    kind: RemedyKind
    cv_score: Number
    new_score: OptionalNumber = None  # on the test table or the holdout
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
    folds_follow: str | None = None  # a time or group that these folds keep to, though the audit's own don't
    candidates: list[Remedy]  # the current model first
    penalised: list[PenalisedCoefficient] = field(default_factory=list)

    def named(self, name: str | None) -> Remedy | None:
        return next((row for row in self.candidates if row.name == name), None)


class NextStep(Record):
    """The one command to run next."""

    options: list[str]  # everything that follows DATA
    settings: dict[str, Any]  # the same, as keywords
    removes: list[FindingCode]
    stays: list[FindingCode]  # every warning that it raises
    cv_score: Number


class Step(RemedyDetails, Row):
    kind: RemedyKind
    removes: list[FindingCode]


class ModelOutcome(Row):
    formula: str
    rows: int
    cv_score: Number
    new_score: OptionalNumber = None  # on the test table or the holdout, where the two models' are of one quantity
    coefficients_verdict: Verdict | None
    predictions_verdict: Verdict
    warnings: list[FindingCode]


class CoefficientPair(Row):
    estimate: OptionalNumber = None
    p: OptionalNumber = None
    mended_estimate: OptionalNumber = None
    mended_p: OptionalNumber = None


class Mending(Measurement):
    """The user's model beside the mended one."""

    check = "mending"

    next_step: NextStep
    family: FamilyName  # this and the next three are the mended model's
    target: str
    fold_kind: FoldKind
    own_score: Number  # as its own audit gives it
    comparable: bool  # whether the two models' scores are of one quantity
    finished: bool  # False where the search ran out of its budget
    steps: list[Step]
    models: list[ModelOutcome]  # the user's, and then the mended one
    coefficients: list[CoefficientPair]

    @property
    def chose_terms(self) -> bool:
        return any(step.kind == "subset" for step in self.steps)
