"""One run of a job, from its table to all that is stored of it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from reportgen.api import Call
from reportgen.data.table import Table
from reportgen.jobs.following import Following, as_watched
from reportgen.jobs.history import MEMORY_FILE, Past
from reportgen.jobs.pool import Pool
from reportgen.jobs.rendered import JobResult, RenderedAudit, render_audit
from reportgen.jobs.segments import render_segments
from reportgen.jobs.watch.arrivals import Arrivals, Seen, find_arrivals
from reportgen.jobs.watch.memory import Memory
from reportgen.jobs.watch.night import watched_names
from reportgen.jobs.watch.profiles import time_column
from reportgen.jobs.watch.tracks import tracks_of
from reportgen.render.links import segment_path
from reportgen.results.measurements.runs import Changes
from reportgen.results.standing import segments_of


def audit_tonight(call: Call, past: Past, run: str, started: str, paths: Sequence[Path], pool: Pool) -> JobResult:
    following = Following(run, past.whole, Arrivals.whole(len(call.table)), 1 + len(past.segments))
    call, settings = following.as_the_baseline(call), call.settings
    table = as_watched(call)
    time = time_column(table, settings)
    arrivals = find_arrivals(table, Seen.from_bytes(past.seen), time, time_given=bool(settings.time))
    if past.whole and past.whole.new_baseline:
        arrivals = replace(arrivals, spoilt=np.zeros(len(table), bool))
    audit, memory = replace(following, arrivals=arrivals).follow(call, replace(call.examine(), created=started))
    positions: dict[str, np.ndarray] = {}

    def following_of(name: str, rows: Table) -> Following:
        positions[name] = table.positions_of(rows.row_numbers)
        return replace(following, earlier=past.segments.get(name), arrivals=arrivals.take(positions[name]))

    rendered = render_segments(call, audit, paths, pool, following_of) if settings.by else render_audit(audit, paths)
    rendered = replace(rendered, memory=memory)

    spoilt = arrivals.spoilt.copy()
    for at, own in [(np.arange(len(table)), memory), *((positions[n], s.memory) for n, s in rendered.segments.items())]:
        if arrivals.new is not None and _is_in_other_units(own):
            spoilt[at] |= arrivals.judged[at]
    seen = Seen.of(table, watched_names(table, audit, memory), time, replace(arrivals, spoilt=spoilt))
    memories = {None: memory} | {name: segment.memory for name, segment in rendered.segments.items()}
    # Rows that a crash kept from being judged are still new tomorrow.
    was_judged = Changes.check not in audit.checks or audit.checks[Changes.check].status == "ran"
    return JobResult(_with_memory_files(rendered), seen.to_bytes() if was_judged else past.seen, tracks_of(memories))


def _is_in_other_units(memory: Memory | None) -> bool:
    return memory is not None and any((f.code, f.variant) == ("changed-units", "default") for f in memory.faults)


def _with_memory_files(rendered: RenderedAudit) -> RenderedAudit:
    memories = {Path(MEMORY_FILE): rendered.memory} | {
        segment_path(Path(MEMORY_FILE), row.slug): rendered.segments[row.name].memory
        for row in segments_of(rendered.audit)
        if row.slug
    }
    files = {path: memory.model_dump_json().encode() for path, memory in memories.items() if memory}
    return replace(rendered, files=rendered.files | files)
