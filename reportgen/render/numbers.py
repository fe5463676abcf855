"""How numbers are written. A number that doesn't exist is a dash."""

import math
import re

ABSENT = "–"


def fixed(value: float | None, decimals: int = 2) -> str:
    if value is None or math.isnan(value):
        return ABSENT
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if abs(value) >= 1e13:
        return _scientific(value)
    return f"{value:z,.{decimals}f}".replace("-", "−")


def _scientific(value: float) -> str:
    mantissa, exponent = f"{value:.2e}".split("e")
    return f"{mantissa}e{int(exponent)}".replace("-", "−")


def num(value: float | None, digits: int = 3) -> str:
    """To some significant digits, keeping every whole digit."""
    if value is None or not math.isfinite(value) or value == 0:
        return fixed(value, 0)
    magnitude = math.floor(math.log10(abs(float(f"{value:.{digits - 1}e}"))))
    return _scientific(value) if magnitude < -5 else fixed(value, max(digits - 1 - magnitude, 0))


def short(value: float | None, digits: int = 4) -> str:
    """The same without trailing zeros, for values from the data."""
    text = num(value, digits)
    return text.rstrip("0").removesuffix(".") if "." in text and "e" not in text else text


def count(value: float | None) -> str:
    return fixed(value, 0)


def counted(value: float, noun: str) -> str:
    """With an English noun that agrees with it."""
    return f"{count(value)} {noun}{'' if count(value) == '1' else 's'}"


def pct(share: float | None) -> str:
    if share is None or not math.isfinite(share):
        return ABSENT
    percent = 100 * share
    if 0 < percent < 0.05 or 99.95 <= percent < 100 - 1e-7:
        return "<0.1%" if percent < 1 else ">99.9%"
    return fixed(percent, 1 if abs(percent) < 9.95 or 99 < percent < 99.95 else 0).removesuffix(".0") + "%"


def percent(share: float) -> str:
    """A threshold, with all its digits."""
    return f"{short(100 * share, 6)}%"


def correlation(value: float) -> str:
    """With enough digits to show how far it is from 1."""
    return fixed(value, 4 if abs(value) > 0.995 else 2)


def score(value: float | None, decimals: int = 3) -> str:
    """R² or AUC. How far below zero a hopeless one falls is of no interest."""
    if value is not None and abs(value) > 10:
        return "< −10" if value < 0 else "> 10"
    # Short of perfect must not read as perfect.
    return fixed(value, 4 if value is not None and 1 - 0.5 / 10**decimals <= value < 0.99995 else decimals)


def ratio(value: float | None) -> str:
    """An odds or rate ratio, with enough digits to show how far it is from 1."""
    if value is None or not 0 < abs(value - 1) < 0.1:
        return num(value)
    return fixed(value, min(1 - math.floor(math.log10(abs(value - 1))), 7))


def signed(value: float | None) -> str:
    text = num(value) if value is not None and abs(value) > 10 else fixed(value, 3)
    return f"+{text}" if value is not None and value >= 0.0005 else text


def p_value(p: float | None) -> str:
    return "< 0.001" if p is not None and p < 0.001 else fixed(p, 3)


def p_phrase(p: float | None) -> str:
    text = p_value(p)
    return f"p {text}" if text.startswith("<") else f"p = {text}"


def academic(text: str) -> str:
    """Without the leading zero, as APA style writes a number that can't pass 1."""
    return re.sub(r"(?<![\d,])0\.", ".", text, count=1)
