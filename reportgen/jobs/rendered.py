"""An audit with its reports as bytes, so that whichever process made them, the caller's alone writes them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from reportgen.api import Audit
from reportgen.jobs.watch.memory import Memory, Track
from reportgen.render.renderer import Renderer


@dataclass(frozen=True)
class RenderedAudit:
    audit: Audit
    files: dict[Path, bytes] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    memory: Memory | None = None  # in a job
    segments: dict[str, "RenderedAudit"] = field(default_factory=dict)  # their files are among these


@dataclass(frozen=True)
class JobResult:
    rendered: RenderedAudit
    seen: bytes  # the hashes of its rows
    tracks: list[Track]


def render_audit(audit: Audit, paths: Sequence[Path]) -> RenderedAudit:
    """The content of each path, and of any file that goes with one, such as Markdown's figures."""
    with Renderer(paths) as renderer:
        rendering = audit.render_with(renderer)
    return RenderedAudit(audit, rendering.files(), rendering.warnings)
