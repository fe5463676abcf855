"""What every part of one report shares: the audit, its wording, and the numbering of sections, tables and figures."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from reportgen.render.document import Badge, Figure, Heading, Status, Table, Text
from reportgen.render.options import Interface, OptionSpelling
from reportgen.render.wording import Wording, as_code
from reportgen.results import AuditRecord, Finding, ModelSummary, Severity, Verdict
from reportgen.results.headline import prediction_score
from reportgen.results.measurements.data import SampleSize
from reportgen.results.measurements.scoring import Scoring
from reportgen.settings import Settings

STATUS_OF_SEVERITY: dict[Severity, Status] = {"info": "info", "warning": "caution", "critical": "problem"}
STATUS_OF_VERDICT: dict[Verdict, Status] = {"sound": "passed", "caution": "caution", "unreliable": "problem"}
_CODED_EVENTS = ("0", "1", "2", "True", "False", "Y", "N")


def about_model(wording: Wording, model: ModelSummary) -> Wording:
    return wording.of_family(model.family).sharing(
        target=model.target.name,
        event=model.event,
        # "The odds of 1" says nothing, so a coded event keeps its column's name.
        happening=f"{model.target.name} = {model.event}" if model.event in _CODED_EVENTS else model.event,
        other_level=model.other_level,
        exposure=model.exposure,
        weights=model.weights,
        has_coefficients=model.has_coefficients,
        given_column=model.predictions,
        scored_rows="",  # known once the audit is whole; only titles use it before then, and those are not drawn
        one_term=len(model.terms) == 1,
    )


@dataclass
class Context:
    audit: AuditRecord
    wording: Wording
    spelling: OptionSpelling
    alpha: float
    told: list[Finding] = field(default_factory=list)  # findings whose whole story has been given
    drawn: set[str] = field(default_factory=set)  # the figures already shown
    command_given: bool = False  # whether the next step's has been printed
    _counts: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of(cls, audit: AuditRecord, interface: Interface = "command") -> "Context":
        alpha, spelling = audit.options.get("alpha", Settings.alpha), OptionSpelling(interface, audit.options)
        wording = about_model(Wording(audit.options.get("lang", Settings.lang)), audit.model).sharing(
            alpha=alpha,
            private=audit.options.get("private", False),
            level=1 - alpha,
            errors=audit.options.get("errors", Settings.errors),
            limits=audit.thresholds,
            events=size.events if (size := audit.measured(SampleSize)) else None,
            option=lambda name: as_code(spelling.name(name)),
            options=lambda **change: as_code(spelling.change(change)),
        )
        scoring, score = audit.measured(Scoring), prediction_score(audit.checks, audit.thresholds)
        scored = scoring.scored if scoring else "folds"
        wording = wording.sharing(
            scored_rows=wording.phrase(f"scoring.rows.{scored}"),
            new_score_name=wording.phrase(f"scoring.score.{scored}"),
            score_name=wording.phrase(f"scoring.score.{score.scored if score else scored}"),
        )
        return cls(audit, wording, spelling, alpha)

    def badge(self, status: Status) -> Badge:
        return Badge(status, self.wording.line(f"status.{status}"))

    def _next(self, kind: str) -> int:
        self._counts[kind] += 1
        return self._counts[kind]

    def section(self, title: str, anchor: str) -> Heading:
        self._counts["subsection"] = 0
        return Heading(title, 1, anchor, str(self._next("section")))

    def subsection(self, title: str, anchor: str, badge: Badge | None = None) -> Heading:
        return Heading(title, 2, anchor, f"{self._counts['section']}.{self._next('subsection')}", badge)

    def table(
        self,
        name: str,
        title: str,
        columns: Sequence[tuple[str, bool]],
        rows: Iterable[Sequence[str]],
        note: Text = (),
        highlighted: Iterable[int] = (),
    ) -> Table:
        """`columns` pairs each header with whether its cells are numbers."""
        label = self.wording.line("report.table", n=self._next("table"))
        header, numeric = zip(*columns, strict=True)
        return Table(name, label, title, header, numeric, tuple(map(tuple, rows)), note, frozenset(highlighted))

    def numbered(self, figure: Figure) -> Figure:
        self.drawn.add(figure.name)
        return replace(figure, label=self.wording.line("report.figure", n=self._next("figure")))
