"""The recent course of whatever has stood apart from the baseline, for the index to plot."""

from reportgen.jobs.watch.column_readings import as_share
from reportgen.jobs.watch.memory import Memory, Track, key_of, parts_of

_MOST = 6
_SHARES = ("blanks", "pile", "share", "new-levels")


def tracks_of(memories: dict[str | None, Memory | None]) -> list[Track]:
    """By segment, with the whole table first. A reading is plotted once, from the first place that shows it."""
    tracks: dict[str, Track] = {}
    for segment, memory in memories.items():
        for key in (_plotted(key) for night in reversed(memory.recent) for key in night.shown) if memory else ():
            if memory and key not in tracks and key in memory.first_week[0].readings:
                tracks[key] = _track(memory, key, segment)
    return list(tracks.values())[:_MOST]


def _plotted(key: str) -> str:
    measure, name, _ = parts_of(key)
    return (
        key_of("mean", name) if measure == "shape" else key_of("score") if measure in ("level", "loss", "link") else key
    )


def _track(memory: Memory, key: str, segment: str | None) -> Track:
    measure, name, level = parts_of(key)
    shown = as_share if measure in _SHARES else float
    return Track(
        measure=measure,
        name=name,
        level=level,
        segment=segment,
        is_share=measure in _SHARES,
        usual=shown(memory.first_week[0].readings[key].value),
        values={night.run: shown(night.readings[key].value) for night in memory.recent if key in night.readings},
    )
