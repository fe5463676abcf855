"""What is kept of a run beside its reports, so that the index and the messages need open nothing else."""

import statistics
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from typing import Literal, Self

import pydantic

from reportgen.jobs.rendered import JobResult
from reportgen.jobs.watch.memory import Track
from reportgen.render.compose.context import Context
from reportgen.render.compose.findings import said, title_of
from reportgen.render.document import plain
from reportgen.render.wording import spans
from reportgen.results import FINDINGS, SEVERITIES, AuditRecord, FindingCode, Severity, Verdicts, is_known
from reportgen.results.headline import prediction_score
from reportgen.results.measurements.runs import Changes
from reportgen.results.standing import (
    Concern,
    concerns,
    faults,
    segments_of,
    without_flapping,
)

_GRADUAL = ("drift", "changed-relationship")


class Notice(pydantic.BaseModel, frozen=True):
    """One warning in words. It never quotes a cell, since it may leave the machine."""

    code: FindingCode
    segment: str | None
    severity: Severity
    muted: bool
    columns: list[str]
    title: str
    sentence: str


class Ending(pydantic.BaseModel, frozen=True):
    """A fault that the data has recovered from."""

    code: FindingCode
    segment: str | None
    columns: list[str]


class Run(pydantic.BaseModel, frozen=True):
    """A run's manifest: the proof that reportgen made its folder, and all that the index shows of it."""

    made_by: Literal["reportgen"]
    name: str
    started: pydantic.AwareDatetime
    files: dict[str, int]  # each one's size
    family: str
    target: str
    exposure: str | None = None
    rows: int
    score: float | None  # with segments, the median of theirs
    target_mean: float | None
    verdicts: Verdicts
    concerns: list[Concern]
    faults: list[str]
    segments: dict[str, str]  # the slug of each that was audited
    baseline: str | None = None  # the run that the next is measured against
    notices: list[Notice] = []
    endings: list[Ending] = []
    tracks: list[Track] = []

    @property
    def question(self) -> tuple[str, str, str | None]:
        """What the run explained. Scores of different questions can't be compared."""
        return self.family, self.target, self.exposure

    @property
    def has_news(self) -> bool:
        return bool(self.endings) or any(concern.is_news for concern in self.concerns)

    @property
    def is_good(self) -> bool:
        return not self.faults and not any(concern.is_of_a_job for concern in self.concerns)

    @classmethod
    def of(cls, name: str, result: JobResult, earlier: list["Run"]) -> Self:
        """`earlier` are newest first."""
        product, audit = result.rendered, result.rendered.audit
        audits = {None: audit} | {segment: each.audit for segment, each in product.segments.items()}
        notices = [notice for segment, each in audits.items() for notice in _notices(each, segment)]
        standing = without_flapping(concerns(audit), [run.concerns for run in earlier])
        standing = _without_echoes(standing, notices, earlier[0].notices if earlier else [], audit.model.target.columns)
        target = next(column for column in audit.data.columns if column.role == "target")
        events = target.levels.get(audit.model.event or "")
        segments, own = segments_of(audit), prediction_score(audit.checks, audit.thresholds)
        every = [row.cv_score for row in segments] or [own.value if own else None]
        scores = [score for score in every if score is not None and is_known(score)]
        return cls(
            made_by="reportgen",
            name=name,
            started=datetime.fromisoformat(audit.created),
            files={path.as_posix(): len(content) for path, content in product.files.items()},
            family=audit.model.family,
            target=target.name,
            exposure=audit.model.exposure,
            rows=audit.data.rows_used,
            score=statistics.median(scores) if scores else None,
            target_mean=events / audit.data.rows_used if events else target.mean,
            verdicts=audit.verdicts,
            concerns=standing,
            faults=faults(audit),
            segments={row.name: row.slug for row in segments if row.slug},
            baseline=product.memory.baseline.run if product.memory else None,
            notices=notices,
            endings=[ending for segment, each in audits.items() for ending in _endings(each, segment, standing)],
            tracks=result.tracks,
        )


def _without_echoes(
    standing: list[Concern], notices: list[Notice], last: list[Notice], target: list[str]
) -> list[Concern]:
    """A gradual change shows in the segments one by one, and in all the rows, but it is one piece of news."""

    def is_echo(now: Notice) -> bool:
        elsewhere = [was for was in last if was.code in _GRADUAL and was.segment != now.segment]
        alike = [was for was in elsewhere if was.code == now.code]
        is_no_worse = any(SEVERITIES.index(was.severity) >= SEVERITIES.index(now.severity) for was in alike)
        follows = bool(elsewhere) and now.code == "drift" and set(now.columns) <= set(target)
        return follows or (is_no_worse and set(now.columns) <= {name for was in alike for name in was.columns})

    echoes = {(notice.code, notice.segment) for notice in notices if notice.code in _GRADUAL and is_echo(notice)}
    return [replace(c, change="recurring") if c.is_news and (c.code, c.segment) in echoes else c for c in standing]


def _notices(audit: AuditRecord, segment: str | None) -> Iterator[Notice]:
    """Other findings' sentences name rows and their values, so those are told by their columns alone."""
    wording = Context.of(audit).wording
    for finding in audit.findings:
        if finding.reaches("warning") and (finding.kind.of_a_job or not segments_of(audit)):
            found = (
                said(wording, finding, "found")
                if finding.kind.of_a_job
                else wording.phrase("jobs.columns", columns=finding.columns)
            )
            yield Notice(
                code=finding.code,
                segment=segment,
                severity=finding.severity,
                muted=finding.muted,
                columns=finding.columns,
                title=title_of(wording, finding),
                sentence=plain(spans(found)).strip(),
            )


def _endings(audit: AuditRecord, segment: str | None, standing: list[Concern]) -> Iterator[Ending]:
    """A gradual change has ended only when it is gone from every segment."""
    changes, codes = audit.measured(Changes), {concern.code for concern in standing}
    ended = (
        {r.name: r for r in changes.findings if r.change in ("eased", "resolved") and not r.muted} if changes else {}
    )
    for code, kind in FINDINGS.items():
        if code in ended and kind.of_a_job and not (code in _GRADUAL and code in codes):
            yield Ending(code=code, segment=segment, columns=ended[code].columns)
