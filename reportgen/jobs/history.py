"""A job's folder of runs. A run is written under a hidden name and renamed, so it appears whole or not at all."""

import os
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

from reportgen.api import load
from reportgen.errors import OutputError, ReportgenError
from reportgen.jobs.manifest import Run
from reportgen.jobs.watch.memory import Memory
from reportgen.render.files import reason_for, write_atomically
from reportgen.render.links import copied_out_of, segment_path
from reportgen.results import AuditRecord

AUDIT_FILE = "audit.json"
MEMORY_FILE = "watch.json"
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
class Stored:
    """What one run kept of the whole table, or of one segment."""

    run: str
    audit: AuditRecord
    memory: Memory | None


@dataclass(frozen=True)
class Earlier:
    last: Stored
    new_baseline: Stored | None = None  # one that was accepted since, or the first good run of an older history


@dataclass(frozen=True)
class Past:
    """All that a run needs of those before it."""

    whole: Earlier | None = None
    segments: Mapping[str, Earlier] = field(default_factory=dict)
    seen: bytes = b""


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

    def _stored(self, run: Run) -> dict[str | None, Stored] | None:
        """By segment, with None for the whole table."""

        def stored(slug: str | None) -> Stored:
            audit, memory = (
                segment_path(Path(file), slug) if slug else Path(file) for file in (AUDIT_FILE, MEMORY_FILE)
            )
            folder, has_memory = self.folder / run.name, memory.name in run.files
            kept = Memory.model_validate_json((folder / memory).read_bytes()) if has_memory else None
            return Stored(run.name, load(folder / audit), kept)

        try:
            return {None: stored(None)} | {name: stored(slug) for name, slug in run.segments.items()}
        except (OSError, ReportgenError, ValueError):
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
            if run and (self.has(run, AUDIT_FILE) or self._stored(run)):
                sound.append(run)
            else:
                damaged.append(name)
        return sound, damaged

    def past(self, accepted: str | None) -> tuple[Past, list[str]]:
        """From the newest run that can be read, with the names of the damaged runs."""
        sound, damaged = self.runs()
        for position, run in enumerate(sound):
            if last := self._stored(run):
                last = self._with_absent_segments(last, sound[position + 1 :])
                chosen = self._new_baseline(sound[position:], accepted)
                earlier = {name: Earlier(stored, chosen.get(name)) for name, stored in (chosen | last).items()}
                seen = self._seen_file(run.name)
                segments = {name: each for name, each in earlier.items() if name is not None}
                return Past(earlier[None], segments, seen.read_bytes() if seen.is_file() else b""), damaged
            damaged.append(run.name)
        return Past(), damaged

    def _with_absent_segments(self, last: dict[str | None, Stored], older: list[Run]) -> dict[str | None, Stored]:
        """A segment that misses some nights is still measured against its baseline when it comes back."""
        for run in older:
            if run.segments.keys() - last.keys():
                last = (self._stored(run) or {}) | last
        return last

    def _new_baseline(self, runs: list[Run], accepted: str | None) -> dict[str | None, Stored]:
        """Empty where the newest of these runs already has the right one."""
        candidates = [run for run in runs if run.name == accepted]
        if runs[0].baseline is None:
            candidates += [run for run in reversed(runs) if run.question == runs[0].question and run.is_good]
        return next(filter(None, map(self._stored, candidates)), {})

    def _seen_file(self, run: str) -> Path:
        return self.folder / f"seen-{run}.npz"

    def remember_rows(self, run: str, seen: bytes) -> None:
        """They are large, so only those of the run before are kept as well, in case this one is damaged."""
        write_atomically(self._seen_file(run), seen)
        files = sorted(path for path in self.folder.iterdir() if re.fullmatch(rf"seen-{_RUN_NAME}\.npz", path.name))
        for path in files[:-2]:
            path.unlink()

    def can_be_read(self, run: Run) -> bool:
        return self._stored(run) is not None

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

    def refresh_latest(self) -> list[OutputError]:
        """Make latest.pdf and its kin copies of the newest report in which nothing failed, and say which can't be."""
        good, errors = [run for run in self.runs()[0] if not run.faults], []
        for format_ in _LATEST_FORMATS:
            if run := next((run for run in good if self.has(run, report_file(format_))), None):
                latest = self.folder / f"latest.{format_}"
                try:
                    content = (self.folder / run.name / report_file(format_)).read_bytes()
                    content = copied_out_of(run.name, content) if run.segments else content
                    if not latest.is_file() or latest.read_bytes() != content:
                        write_atomically(latest, content)
                except OSError as error:
                    errors.append(OutputError("output-not-written", path=latest, reason=reason_for(error)))
        return errors

    def prune(self, keep: int) -> None:
        """Delete what is older than the newest `keep` sound runs: not the baseline, nor what someone added to."""
        sound = self.runs()[0]
        for name in self._names() if len(sound) >= keep else ():
            is_old = name < sound[keep - 1].name and name != sound[0].baseline
            if is_old and (run := self._manifest(name)) and not self._added_to(run):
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
