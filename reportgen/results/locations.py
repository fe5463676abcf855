"""Files and databases as outputs name them: never by a path of the machine, or by a database's user or host."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any, TypeVar

from reportgen.results.audit import AuditRecord
from reportgen.results.measurements.advice import Mending, NextStep
from reportgen.results.notes import Note

A = TypeVar("A", bound=AuditRecord)

MASK = "***"

_PATH_OPTIONS = ("test", "templates")
_URL = re.compile(r"(?P<scheme>[^:/\\]{2,})://(?P<server>[^?]*@[^/?]*|[^/?]*)/?(?P<path>[^?]*).*", re.DOTALL)
_ABSOLUTE_PATH = re.compile(r"(?<![\w.:/\\])(?:[A-Za-z]:|\\)?[/\\](?:[^/\\\n'\"():,]+[/\\]+)+(?=[^\s/\\])")


def database_name(url: str) -> str:
    parts = _URL.fullmatch(url)
    return (_name(parts["path"]) if parts else _name(url)) or "database"


def shareable(location: str) -> str:
    """A path relative to the working folder, or else the name alone. A URL keeps its scheme and its database."""
    if not (url := _URL.fullmatch(location)):
        return _within_folder(location)
    if url["scheme"].startswith("sqlite"):
        return f"{url['scheme']}:///{_within_folder(url['path'])}"
    return f"{url['scheme']}://{MASK}/{_name(url['path'])}"


def without_machine(audit: A) -> A:
    """The audit as every output has it. In memory it keeps what was typed, so that its advice can be run."""
    source = audit.data.source
    if source.location:
        name = database_name(source.location) if _URL.fullmatch(source.location) else source.name
        source = replace(source, name=name, location=shareable(source.location))
    checks = {
        name: replace(check, reason=_without_folders(check.reason)) if check.reason else check
        for name, check in audit.checks.items()
    }
    audit = replace(audit, data=replace(audit.data, source=source), checks=checks)
    return with_options(audit, dict.fromkeys(_PATH_OPTIONS, shareable))


def with_options(audit: A, changes: Mapping[str, Callable[[str], str]]) -> A:
    """With some options' values rewritten, wherever the audit holds them."""
    by_flag = {f"--{name}": change for name, change in changes.items()}

    def options(values: Mapping[str, Any]) -> dict[str, Any]:
        return {name: changes[name](value) if name in changes else value for name, value in values.items()}

    def step(old: NextStep) -> NextStep:
        pairs = zip(["", *old.options], old.options, strict=False)
        words = [by_flag[before](word) if before in by_flag else word for before, word in pairs]
        return replace(old, options=words, settings=options(old.settings))

    checks = dict(audit.checks)
    if mending := audit.measured(Mending):
        mending = replace(mending, next_step=step(mending.next_step))
        checks[Mending.check] = replace(checks[Mending.check], measurement=mending)
    next_step = audit.next_step and step(audit.next_step)
    return replace(audit, options=options(audit.options), checks=checks, next_step=next_step)


def _name(path: str) -> str:
    """Windows' rules split at either kind of slash, and an audit may have been stored on another system."""
    return PureWindowsPath(path).name


def _within_folder(typed: str) -> str:
    spelt = PureWindowsPath(typed)
    if not (spelt.anchor or typed.startswith("~") or ".." in spelt.parts):
        return typed
    try:
        path, folder = Path(typed).expanduser(), Path.cwd()
        if spelt.anchor and not path.anchor:
            return spelt.name
        path = path.parent.resolve() / path.name
        # From the root, or from any other folder above the homes, a relative path tells as much as an absolute one.
        is_too_high = folder == folder.parent or folder in Path(os.path.expanduser("~")).parents  # noqa: PTH111
        return path.name if is_too_high else path.relative_to(folder.resolve()).as_posix()
    except (OSError, RuntimeError, ValueError):
        return spelt.name


def _without_folders(reason: Note) -> Note:
    """A library's error may name one of its files."""
    if "error" not in reason.params:
        return reason
    return replace(reason, params=reason.params | {"error": _ABSOLUTE_PATH.sub("", str(reason.params["error"]))})
