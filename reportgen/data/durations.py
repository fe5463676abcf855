"""Lengths of time as people write them: 1:42:07, 2h 50m, 3시간 20분, and a database's 1 day, 2:00:00."""

import re
import statistics

_LEAST_SHARE = 0.8
_CLOCK = re.compile(r"(?:(-?\d+) days?,? \+?)?(-?)(\d{1,4}):([0-5]\d)(?::([0-5]\d))?([.,]\d+)?")
_BARE = re.compile(r"\d+(?:[.,]\d+)?")
_MINUTES_IN = {1_440: "d|days?|일", 60: "h|hrs?|hours?|시간", 1: "m|mins?|minutes?|분", 1 / 60: "s|secs?|seconds?|초"}
_WORDS = re.compile("".join(rf"(?:(\d+(?:\.\d+)?) ?(?:{names}),? ?)?" for names in _MINUTES_IN.values()), re.IGNORECASE)


def as_numbers_of_time(texts: list[str], is_scale: bool) -> dict[str, str]:
    """Each in minutes, so that two files agree. Alone, 1:30 is 1.5 whether it means hours or minutes.

    `is_scale` says that a few values repeat, as the ratios 1:10 and 1:20 or the terms 7d and 3m do.
    """
    minutes = _clocks(texts, is_scale) or _words(texts, is_scale)
    return {text: repr(float(value)) for text, value in minutes.items()}


def _clocks(texts: list[str], is_scale: bool) -> dict[str, float]:
    clocks = {text: match for text in texts if (match := _CLOCK.fullmatch(text))}
    seconds = {text: float(text.replace(",", ".")) for text in texts if _BARE.fullmatch(text)}
    if len(clocks) + len(seconds) < _LEAST_SHARE * len(texts) or len(clocks) < min(3, len(texts) / 5 + 1):
        return {}
    long = {text: 60 * _in_first_unit(match) for text, match in clocks.items() if match[5]}
    short = {text: _in_first_unit(match) for text, match in clocks.items() if not match[5]}
    if any(value >= 60 for value in seconds.values()):
        return {}
    if is_scale and not long and any(int(match[4]) % 15 for match in clocks.values()):
        return {}
    # Beside 1:02:10 the 58:30 is minutes and seconds, but beside 13:15:20 the 9:00 is hours and minutes.
    if long and short and statistics.median(long.values()) > 20 * statistics.median(short.values()):
        short = {text: 60 * value for text, value in short.items()}
    return long | short | {text: value / 60 for text, value in seconds.items()}


def _in_first_unit(match: re.Match[str]) -> float:
    days, sign, *parts, fraction = match.groups("")
    values = [float(part) for part in parts if part]
    values[-1] += float(fraction.replace(",", ".") or 0)
    total = sum(value / 60**place for place, value in enumerate(values))
    return 24 * float(days or 0) + (-total if sign else total)


def _words(texts: list[str], is_scale: bool) -> dict[str, float]:
    found = (match for text in texts if (match := _WORDS.fullmatch(text)))
    parts = {m[0]: {size: float(n) for size, n in zip(_MINUTES_IN, m.groups(), strict=True) if n} for m in found}
    # One unit throughout is taken off as any other is.
    if len(parts) < _LEAST_SHARE * len(texts) or len(set().union(*parts.values())) < 2:
        return {}
    if is_scale and all(len(each) == 1 for each in parts.values()):
        return {}
    return {text: sum(size * count for size, count in each.items()) for text, each in parts.items()}
