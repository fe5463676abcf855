"""Lengths of time as people write them: 1:42:07, 2h 50m, 3시간 20분, and a database's 1 day, 2:00:00."""

import re

_LEAST_SHARE = 0.8
_CLOCK = re.compile(r"(?:(-?\d+) days?,? \+?)?(-?)(\d{1,4}):([0-5]\d)(?::([0-5]\d))?([.,]\d+)?")
_SECONDS_IN = {
    86_400: "d|days?|일",
    3_600: "h|hrs?|hours?|시간",
    60: "m|mins?|minutes?|분",
    1: "s|secs?|seconds?|초",
}
_WORDS = re.compile("".join(rf"(?:(\d+(?:\.\d+)?) ?(?:{names}),? ?)?" for names in _SECONDS_IN.values()), re.IGNORECASE)


def as_numbers_of_time(texts: list[str]) -> dict[str, str]:
    """Each in hours. Where no cell shows hours, it is in minutes, so that 1:30 is 1.5 whichever it means."""
    clocks = {text: match for text in texts if (match := _CLOCK.fullmatch(text))}
    words = {text: match for text in texts if (match := _WORDS.fullmatch(text))}
    units = {size for match in words.values() for size, part in zip(_SECONDS_IN, match.groups(), strict=True) if part}
    if len(clocks) >= _LEAST_SHARE * len(texts):
        # Beside 1:02:10, the 58:30 is minutes and seconds.
        has_hours = any(match[5] for match in clocks.values())
        return {text: _spelt(_clock_hours(match, has_hours)) for text, match in clocks.items()}
    if len(words) < _LEAST_SHARE * len(texts) or len(units) < 2:  # one unit is taken off as any other is
        return {}
    unit = min(max(units), 3_600)
    return {
        text: _spelt(
            sum(size * float(part or 0) for size, part in zip(_SECONDS_IN, match.groups(), strict=True)) / unit
        )
        for text, match in words.items()
    }


def _clock_hours(match: re.Match[str], has_hours: bool) -> float:
    days, sign, *parts, fraction = match.groups("")
    values = [float(part) for part in parts if part]
    values[-1] += float(fraction.replace(",", ".") or 0)
    values = [0, *values] if has_hours and len(values) == 2 else values
    hours = sum(value / 60**place for place, value in enumerate(values))
    return 24 * float(days or 0) + (-hours if sign else hours)


def _spelt(value: float) -> str:
    return repr(float(value))
