"""A job's folder of runs. A run is written under a hidden name and renamed, so it appears whole or not at all."""

import os
import re
import shutil
import statistics
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal, Self

import pydantic

from reportgen.api import load
from reportgen.errors import ReportgenError
from reportgen.jobs.rendered import RenderedAudit, segment_path
from reportgen.render.files import write_atomically
from reportgen.results import AuditRecord, Verdicts, is_known
from reportgen.results.headline import prediction_score
from reportgen.results.standing import Concern, concerns, faults, segments_of, without_flapping

AUDIT_FILE = "audit.json"
_MANIFEST = "run.json"
_STAMP = "%Y-%m-%dT%H%M%SZ"
_RUN_NAME = r"\d{4}-\d\d-\d\dT\d{6}Z"
_LEFTOVER = re.compile(rf"\.{_RUN_NAME}\.(new|old)|\.[0-9a-f]{{12}}\.part")
_LATEST_FORMATS = ("pdf", "html", "docx", "zip")


def report_file(format_: str) -> str:
    return f"report.{format_}"


def run_name(started: datetime) -> str:
    return started.astimezone(UTC).strftime(_STAMP)


@dataclass(frozen=True)
class Baseline:
    """The last run's audits."""

    audit: AuditRecord
    segments: Mapping[str, AuditRecord] = field(default_factory=dict)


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

    @property
    def question(self) -> tuple[str, str, str | None]:
        """What the run explained. Scores of different questions can't be compared."""
        return self.family, self.target, self.exposure

    @classmethod
    def of(cls, name: str, product: RenderedAudit, earlier: list["Run"]) -> Self:
        audit = product.audit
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
            concerns=without_flapping(concerns(audit), [run.concerns for run in earlier]),
            faults=faults(audit),
            segments={row.name: row.slug for row in segments if row.slug},
        )


@dataclass(frozen=True)
class History:
    """Only the holder of the job's lock may change it."""

    folder: Path

    def _names(self) -> list[str]:
        """Of the folders named as runs are, newest first."""
        paths = self.folder.iterdir() if self.folder.is_dir() else ()
        return sorted((p.name for p in paths if re.fullmatch(_RUN_NAME, p.name) and not p.is_symlink()), reverse=True)

    def _manifest(self, name: str) -> Run | None:
        try:
            run = Run.model_validate_json((self.folder / name / _MANIFEST).read_bytes())
        except (OSError, ValueError):
            return None
        return run if run.name == name else None

    def _audits(self, run: Run) -> Baseline | None:
        path = self.folder / run.name / AUDIT_FILE
        try:
            return Baseline(load(path), {name: load(segment_path(path, slug)) for name, slug in run.segments.items()})
        except (ReportgenError, ValueError):
            return None

    def has(self, run: Run, file: str) -> bool:
        """Whether one of a run's files is there, at the size it was written."""
        try:
            return (self.folder / run.name / file).stat().st_size == run.files.get(file)
        except OSError:
            return False

    def runs(self) -> tuple[list[Run], list[str]]:
        """The sound runs, newest first, and the names of the damaged ones."""
        sound, damaged = [], []
        for name in self._names():
            run = self._manifest(name)
            if run and (self.has(run, AUDIT_FILE) or self._audits(run)):
                sound.append(run)
            else:
                damaged.append(name)
        return sound, damaged

    def baseline(self) -> tuple[Baseline | None, list[str]]:
        """The audits of the newest run that can be read, and the names of the damaged runs."""
        sound, damaged = self.runs()
        for run in sound:
            if audits := self._audits(run):
                return audits, damaged
            damaged.append(run.name)
        return None, damaged

    def next_name(self, earliest: str) -> str:
        """A free name from `earliest` on, which sorts after every run even when the clock was set back."""
        name = max(earliest, next(filter(self._manifest, self._names()), earliest))
        while (self.folder / name).exists():
            name = (datetime.strptime(name, _STAMP) + timedelta(seconds=1)).strftime(_STAMP)
        return name

    def add(self, run: Run, files: dict[Path, bytes]) -> None:
        draft = self.folder / f".{run.name}.new"
        try:
            for path, content in (files | {Path(_MANIFEST): run.model_dump_json(indent=1).encode()}).items():
                (draft / path).parent.mkdir(parents=True, exist_ok=True)
                with (draft / path).open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
            draft.rename(self.folder / run.name)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def refresh_latest(self) -> None:
        """Make latest.pdf and its kin copies of the newest report in which nothing failed."""
        good = [run for run in self.runs()[0] if not run.faults]
        for format_ in _LATEST_FORMATS:
            if run := next((run for run in good if self.has(run, report_file(format_))), None):
                content = (self.folder / run.name / report_file(format_)).read_bytes()
                latest = self.folder / f"latest.{format_}"
                if not latest.is_file() or latest.read_bytes() != content:
                    write_atomically(latest, content)

    def prune(self, keep: int) -> None:
        """Delete what is older than the newest `keep` sound runs, unless someone else made it or added to it."""
        sound = self.runs()[0]
        for name in self._names() if len(sound) >= keep else ():
            if name < sound[keep - 1].name and (run := self._manifest(name)) and not self._added_to(run):
                shutil.rmtree((self.folder / name).rename(self.folder / f".{name}.old"))

    def _added_to(self, run: Run) -> bool:
        folder = self.folder / run.name
        # File managers drop files of their own into every folder that they show.
        files = [p for p in folder.rglob("*") if not p.is_dir() and p.name not in (".DS_Store", "Thumbs.db")]
        return any(path.relative_to(folder).as_posix() not in {*run.files, _MANIFEST} for path in files)

    def sweep(self) -> None:
        """Clear away what a killed run left."""
        for path in list(self.folder.iterdir()):
            if _LEFTOVER.fullmatch(path.name):
                if path.is_dir():
                    shutil.rmtree(path, ignore_errors=True)
                else:
                    path.unlink()
