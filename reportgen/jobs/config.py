"""The job file, checked as a whole before anything runs."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any, Literal

import pydantic

from reportgen.data.database_url import VARIABLE
from reportgen.errors import Phrase, ReportgenError, in_language, suggestion
from reportgen.jobs.names import is_folder_name
from reportgen.render.outputs import FORMATS
from reportgen.settings import Settings
from reportgen.validation import objection

DEFAULT_OUTPUT = "reports"
_TOP_KEYS = ("output", "keep", "defaults", "jobs")
_MODEL_KEYS = {"target", "formula"}
_URL_START = re.compile(r"[A-Za-z][\w+.-]*://|\$\{\w+\}")


def _known_format(name: str) -> str:
    if f".{name}" not in FORMATS:
        raise ValueError(Phrase("job-format-unknown", formats=[extension[1:] for extension in FORMATS]))
    return name


def is_notification_url(url: str) -> bool:
    return bool(_URL_START.match(url))


def _notification_url(url: str) -> str:
    if not is_notification_url(url):
        raise ValueError(Phrase("job-notify-not-url"))
    return url


def _not_stdin(data: str) -> str:
    if data in ("", "-"):
        raise ValueError(Phrase("job-data-invalid"))
    return data


_OneOrMore = pydantic.BeforeValidator(lambda value: [value] if isinstance(value, str) else value)


class Job(pydantic.BaseModel, frozen=True, hide_input_in_errors=True):
    """One audit, and what to do with it. `data` and `notify` may hold secrets."""

    name: str
    settings: pydantic.InstanceOf[Settings]
    data: Annotated[str, pydantic.AfterValidator(_not_stdin), pydantic.Field(repr=False)]
    formats: Annotated[tuple[Annotated[str, pydantic.AfterValidator(_known_format)], ...], _OneOrMore] = ("pdf", "html")
    keep: Annotated[int, pydantic.Field(ge=1, strict=True)] = 30
    time_limit: Annotated[float, pydantic.Field(gt=0, le=1_000_000, strict=True)] | None = None  # seconds
    overdue_after: Annotated[float, pydantic.Field(gt=0, le=100_000, strict=True)] | None = None  # hours
    notify: Annotated[
        tuple[Annotated[str, pydantic.AfterValidator(_notification_url)], ...], _OneOrMore, pydantic.Field(repr=False)
    ] = ()
    attach: Annotated[bool, pydantic.Field(strict=True)] = True
    notify_on: Literal["failure", "news", "always"] = "news"


_JOB_KEYS = Job.model_fields.keys() - {"name", "settings"}
_OPTION_KEYS = {option.name for option in fields(Settings)}


@dataclass(frozen=True)
class JobFile:
    path: Path  # absolute, as `output` is
    output: Path
    jobs: dict[str, Job]
    lang: str | None = None  # for errors that are no one job's

    def select(self, names: Iterable[str]) -> list[Job]:
        """The jobs named, or all of them when none is."""
        wanted = dict.fromkeys(unicodedata.normalize("NFC", name) for name in names)
        for name in wanted:
            if name not in self.jobs:
                offer = suggestion(name, self.jobs) or Phrase("the-jobs-are", names=list(self.jobs))
                raise ReportgenError("no-such-job", file=self.path.name, name=name, offer=offer)
        return [self.jobs[name] for name in wanted or self.jobs]

    @property
    def variables(self) -> list[str]:
        """The environment variables that the jobs need."""
        texts = [text for job in self.jobs.values() for text in (job.data, job.settings.test or "", *job.notify)]
        return sorted({name for text in texts for name in VARIABLE.findall(text)})


class _Mistake(Exception):
    def __init__(self, key: str, problem: Phrase) -> None:
        self.key, self.problem = key, problem


def load_jobs(path: Path) -> JobFile:
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ReportgenError("job-file-unreadable", path=str(path), detail=error.strerror) from None
    except UnicodeDecodeError:
        raise ReportgenError("job-file-not-utf8", path=str(path)) from None
    except tomllib.TOMLDecodeError as error:
        raise ReportgenError("job-file-not-toml", path=str(path), detail=error) from None

    jobs: dict[str, Job] = {}
    mistakes, faulty = list(_outline_mistakes(tables)), []
    for name in () if mistakes else tables["jobs"]:
        try:
            job = _job(name, tables, jobs)
            jobs[job.name] = job
        except _Mistake as mistake:
            mistakes.append(mistake)
            faulty.append(name)
    if mistakes:
        lines = [Phrase("job-file-mistake", file=path.name, key=each.key, problem=each.problem) for each in mistakes]
        with in_language(_language(tables, faulty)):
            # A mistake in the defaults turns up once for each job.
            raise ReportgenError("job-file-invalid", mistakes=list({repr(line): line for line in lines}.values()))
    path = path.absolute()
    return JobFile(path, path.parent / Path(tables.get("output", DEFAULT_OUTPUT)).expanduser(), jobs, _language(tables))


def _language(tables: dict[str, Any], names: Sequence[str] = ()) -> str | None:
    """The language that the jobs named, or all, have in common; else that of the defaults. Nothing is checked yet."""

    def table(value: Any) -> dict[str, Any]:
        return value if isinstance(value, dict) else {}

    default, jobs = table(tables.get("defaults")).get("lang"), table(tables.get("jobs"))
    langs = [table(jobs[name]).get("lang", default) for name in names or jobs]
    return langs[0] if langs and langs.count(langs[0]) == len(langs) else default


def _outline_mistakes(tables: dict[str, Any]) -> Iterable[_Mistake]:
    for key in tables:
        if key not in _TOP_KEYS:
            misplaced = key.replace("-", "_") in _JOB_KEYS | _OPTION_KEYS
            advice = Phrase("job-key-misplaced") if misplaced else suggestion(key, _TOP_KEYS)
            yield _Mistake(key, Phrase("no-such-top-key", offer=advice))
    if not isinstance(tables.get("output", ""), str):
        yield _Mistake("output", Phrase("job-output-not-path"))
    if not isinstance(tables.get("defaults", {}), dict):
        yield _Mistake("defaults", Phrase("job-key-not-table", key="defaults"))
    if not isinstance(tables.get("jobs"), dict) or not tables["jobs"]:
        yield _Mistake("jobs", Phrase("no-jobs"))


def _job(name: str, tables: dict[str, Any], earlier: dict[str, Job]) -> Job:
    own, where = tables["jobs"][name], f"jobs.{name}"
    name = unicodedata.normalize("NFC", name)
    if not isinstance(own, dict):
        raise _Mistake(where, Phrase("job-key-not-table", key=where))
    if not is_folder_name(name):
        raise _Mistake(where, Phrase("job-name-invalid"))
    if name.casefold() in map(str.casefold, earlier):
        raise _Mistake(where, Phrase("job-name-clash"))

    values, origins = _merged(tables, where, own)
    try:
        job = Job(name=name, settings=_settings(values, origins), **{k: values[k] for k in values.keys() & _JOB_KEYS})
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        key = str(first["loc"][0])
        raise _Mistake(origins.get(key, f"{where}.{key}"), objection(first)) from None
    if not (job.settings.target or job.settings.formula):
        raise _Mistake(f"{where}.target", Phrase("job-without-model"))
    return job


def _merged(tables: dict[str, Any], where: str, own: dict[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    """A job's values over the defaults, and the full key that each was written under."""
    defaults = tables.get("defaults", {})
    if own.keys() & _MODEL_KEYS:
        defaults = {key: value for key, value in defaults.items() if key not in _MODEL_KEYS}
    top = {"keep": tables["keep"]} if "keep" in tables else {}
    values: dict[str, Any] = {}
    origins = {}
    for prefix, table in (("", top), ("defaults.", defaults), (f"{where}.", own)):
        for written, value in table.items():
            key = written.replace("-", "_")
            if key not in _JOB_KEYS | _OPTION_KEYS:
                offer = suggestion(key, _JOB_KEYS | _OPTION_KEYS)
                raise _Mistake(prefix + written, Phrase("no-such-job-key", offer=offer))
            both_tables = isinstance(value, dict) and isinstance(values.get(key), dict)
            values[key], origins[key] = values[key] | value if both_tables else value, prefix + written
    return values, origins


def _settings(values: dict[str, Any], origins: dict[str, str]) -> Settings:
    options = {key: value for key, value in values.items() if key in _OPTION_KEYS}
    if (refusal := _refusal(options)) is None:
        return Settings.parse(options)
    # Some rules span two options, so the key to blame is the one without which the refusal goes.
    blamed = next(key for key in options if repr(_refusal(options | {key: None})) != repr(refusal))
    raise _Mistake(origins[blamed], refusal)


def _refusal(options: dict[str, Any]) -> ReportgenError | None:
    try:
        Settings.parse(options)
    except ReportgenError as error:
        return error
    return None
