"""Rates as Markdown tables."""

from collections.abc import Iterable, Sequence
from statistics import fmean


def share(outcomes: Iterable[bool]) -> str:
    known = list(outcomes)
    return f"{fmean(known):.1%}" if known else "–"


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]], ends_in_text: bool = False) -> str:
    lines = [header, ["---", *["---:"] * (len(header) - 2), "---" if ends_in_text else "---:"], *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
