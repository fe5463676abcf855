"""One name for each column from a header of several rows."""

import re
from collections import Counter

PLAIN_ANSWER = re.compile(r"(Open-Ended )?Response|(주관식 |개방형 )?응답")  # what SurveyMonkey puts under a question


def joined_names(rows: list[list[str]], main: int) -> tuple[list[str], set[int]]:
    """The names in the main row, and which other rows were needed to tell apart those that are blank or repeated."""
    if len(rows) == 1:
        return rows[0], set()
    width = max(map(len, rows[main:]))
    labels = _spread([[cell.strip() for cell in [*row, *[""] * width][:width]] for row in rows])
    above, below = list(reversed(range(main))), list(range(main + 1, len(rows)))
    nearest = [next((i for i in [main, *above, *below] if labels[i][j]), main) for j in range(width)]
    parts = [{i} for i in nearest]

    def names() -> list[str]:
        return [" ".join(dict.fromkeys(labels[i][j] for i in sorted(used))) for j, used in enumerate(parts)]

    for i in [*below, *above]:
        counts = Counter(so_far := names())
        for j, name in enumerate(so_far):
            if counts[name] > 1 and labels[i][j]:
                parts[j].add(i)
    return names(), set().union(*parts) - {main}


def _spread(rows: list[list[str]]) -> list[list[str]]:
    """A group's name also belongs to the columns on its right, until another begins in its row or above."""
    spread = [list(row) for row in rows]
    for i, row in enumerate(spread):
        for j, cell in enumerate(row):
            if i and rows[i - 1][j] and PLAIN_ANSWER.fullmatch(cell):
                row[j] = ""
            elif j and not any(upper[j] for upper in rows[: i + 1]) and any(lower[j] for lower in rows[i + 1 :]):
                row[j] = row[j - 1]
    return spread
